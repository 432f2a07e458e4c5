"""A problem's minimum over some entries of its parameters, with the others held."""

from dataclasses import dataclass, field, replace
from typing import Any

import jax
import numpy as np

from isoloss.compute import solvers, vectors
from isoloss.objective.linear import LinearProblem
from isoloss.objective.penalties import as_norm_mix
from isoloss.objective.precision import working_dtype
from isoloss.objective.problem import Problem
from isoloss.objective.pytrees import traced_fields
from isoloss.results.solution import Solution


def solve_over(problem: Problem, base: np.ndarray, free: np.ndarray) -> Solution:
    """Its `params` is the whole flat vector. Free weights get what the held ones leave of a built-in ball."""
    penalized, flat, ball = vectors.penalized_entries(problem), base.copy(), problem.constraint
    left = None if ball is None else float(ball.radius_left(base[penalized & ~free]))
    if left == 0:
        flat[free & penalized], free = 0, free & ~penalized
    if not free.any():
        return Solution(flat, np.nan, True)
    weights, others = np.flatnonzero(free & penalized), np.flatnonzero(free & ~penalized)
    if isinstance(problem, LinearProblem):
        flat[free] = 0
        spanning = (vectors.unflatten(part, problem.params) for part in (flat, np.eye(len(flat))[free]))
        found = solvers.solve_affine(problem if len(weights) else problem.replace(constraint=None), *spanning)
        flat[free] = found.params
        return replace(found, params=flat)
    # The solver gives exact zeros only for a penalty that it can see.
    is_separable = as_norm_mix(problem.penalty) is not None
    dtype = working_dtype(problem.params)
    entries = np.concatenate([weights, others])
    parts = {True: flat[weights].astype(dtype), False: flat[others].astype(dtype)}
    found = solvers.solve(
        Problem(
            _Restricted(problem, flat.astype(dtype), entries, is_separable),
            [part for part in parts.values() if part.size],
            penalty=problem.penalty if is_separable and len(weights) else None,
            constraint=type(ball)(left) if ball is not None and len(weights) else None,
            penalized=[is_weight for is_weight, part in parts.items() if part.size],
        )
    )
    flat[entries] = vectors.flatten(found.params)
    return replace(found, params=flat)


@traced_fields
@dataclass(frozen=True)
class _Restricted:
    problem: Problem
    base: Any
    entries: Any
    leaves_out_penalty: bool = field(metadata={"static": True})

    def __call__(self, parts: list[jax.Array]) -> jax.Array:
        flat = jax.numpy.asarray(self.base).at[self.entries].set(jax.numpy.concatenate(parts))
        params = vectors.unflatten(flat, self.problem.params)
        return self.problem.loss(params) if self.leaves_out_penalty else self.problem.objective(params)
