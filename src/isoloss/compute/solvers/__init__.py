"""Minima, regularisation paths, and the link between a strength and a radius."""

from isoloss.compute.solvers.affine import solve_affine
from isoloss.compute.solvers.dispatch import solve
from isoloss.compute.solvers.paths import RegularizationPath, regularization_path
from isoloss.compute.solvers.strengths import max_strength, radius_for, strength_for

__all__ = [
    "RegularizationPath",
    "max_strength",
    "radius_for",
    "regularization_path",
    "solve",
    "solve_affine",
    "strength_for",
]
