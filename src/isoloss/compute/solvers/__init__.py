"""Minima, regularisation paths, and the link between a strength and a radius."""

from isoloss.compute.solvers.dispatch import solve, solve_affine

__all__ = ["solve", "solve_affine"]
