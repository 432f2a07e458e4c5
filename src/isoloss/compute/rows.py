"""Whether a problem's rows can be taken in parts."""

import jax
import jax.numpy as jnp
import numpy as np

from isoloss.objective.precision import precision_of
from isoloss.objective.problem import Problem

# Rows that a loss is tried on, whole and in two parts, to see whether it is a mean over rows.
_TRIAL_ROWS = 12
_NUDGE = 0.01


def is_mean_over_rows(problem: Problem) -> bool:
    """A root mean square, or batch normalisation, would change if it were taken in parts."""
    if not problem.code_digest:
        return True
    chosen = np.linspace(0, (problem.rows or 1) - 1, _TRIAL_ROWS).astype(int)
    with precision_of(problem.params):
        whole, parts = map(np.asarray, _whole_and_parts(problem, chosen))
    return bool(np.isclose(whole, parts, rtol=100 * np.finfo(np.result_type(whole, "f4")).eps, atol=0))


@jax.jit
def _whole_and_parts(problem: Problem, chosen: jax.Array) -> tuple[jax.Array, jax.Array]:
    # Away from `params`, which may be all zeros, where every row gets the same prediction.
    def nudged(leaf: jax.Array) -> jax.Array:
        return leaf + (_NUDGE * jnp.sin(1.0 + jnp.arange(leaf.size))).reshape(leaf.shape).astype(leaf.dtype)

    params = jax.tree.map(nudged, problem.params)

    def loss(rows: jax.Array) -> jax.Array:
        return problem.loss(params, jax.tree.map(lambda leaf: leaf[rows], problem.data))

    third = len(chosen) // 3
    return loss(chosen), (loss(chosen[:third]) + 2 * loss(chosen[third:])) / 3
