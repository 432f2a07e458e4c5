"""Grids and descent as pure JAX functions, for use under your own `jit`, `vmap` and `grad`."""

from isoloss.compute.descent.kernel import descent_path
from isoloss.compute.surfaces import grid_values

__all__ = ["descent_path", "grid_values"]
