"""Minima, regularisation paths, and the link between a strength and a radius."""

from isoloss.compute.solvers.affine import solve_affine
from isoloss.compute.solvers.dispatch import solve

__all__ = ["solve", "solve_affine"]
