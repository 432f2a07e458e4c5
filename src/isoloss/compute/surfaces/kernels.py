"""The objective on a plane, as pure JAX: the definition against which every shortcut is tested."""

from typing import Any

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from isoloss.compute.surfaces.plane import Plane, shaped_for
from isoloss.objective.problem import Problem, require_problem
from isoloss.objective.pytrees import PyTree


def grid_values(problem: Problem, plane: Plane, x: ArrayLike, y: ArrayLike, *, chunk: int = 16) -> jax.Array:
    """`values[j, i]` is J at origin + x[i]·u + y[j]·v, with nothing refitted.

    It runs in the caller's precision under `jit`, `vmap` and `grad`, `chunk` points at a time.
    """
    spanning = jax.tree.map(jnp.asarray, shaped_for(require_problem(problem), plane))
    x, y = jnp.asarray(x), jnp.asarray(y)
    if x.ndim != 1 or y.ndim != 1:
        raise ValueError(f"x and y must be vectors of coordinates, got the shapes {x.shape} and {y.shape}")

    # Recomputing a point for its gradient keeps memory bounded under `grad` too.
    @jax.checkpoint
    def value(point: jax.Array) -> jax.Array:
        return problem.objective(spanning.at(*point))

    points = jnp.stack(jnp.meshgrid(x, y), axis=-1).reshape(-1, 2)
    with jax.default_matmul_precision("highest"):
        return jax.lax.map(value, points, batch_size=chunk).reshape(len(y), len(x))


def loss_in_parts(problem: Problem, params: PyTree, part_rows: int | None) -> jax.Array:
    """The mean loss, from `part_rows` rows at a time."""
    rows = problem.rows
    if rows is None or part_rows is None or part_rows >= rows:
        return problem.loss(params)

    def total(start: Any, count: int) -> jax.Array:
        part = jax.tree.map(lambda leaf: jax.lax.dynamic_slice_in_dim(leaf, start, count), problem.data)
        return problem.loss(params, part) * (count / rows)

    whole, left = divmod(rows, part_rows)
    loss = jax.lax.map(lambda index: total(index * part_rows, part_rows), jnp.arange(whole)).sum()
    return loss + total(rows - left, left) if left else loss
