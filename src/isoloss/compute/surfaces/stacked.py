"""The objective for many whole sets of parameters."""

from dataclasses import dataclass

import jax
import numpy as np

from isoloss import progress
from isoloss.compute import vectors
from isoloss.compute.surfaces import budget, quadratic
from isoloss.compute.surfaces.blocks import Take
from isoloss.compute.surfaces.heights import OnPlane, Pair, problem_job
from isoloss.objective.linear import LinearProblem
from isoloss.objective.penalties import as_norm_mix
from isoloss.objective.problem import Problem, require_problem
from isoloss.objective.pytrees import PyTree


def objective_at(problem: Problem, params: PyTree, *, memory: float | str | None = None) -> np.ndarray:
    """J on all rows for many sets of parameters, whose leaves share leading axes."""
    params, leading = vectors.stacked_like(require_problem(problem), params, "params")
    count = int(np.prod(leading))
    leaves = [leaf.reshape(count, *leaf.shape[len(leading) :]) for leaf in jax.tree.leaves(params)]

    def take(start: int, stop: int) -> np.ndarray:
        part = [leaf[start:stop] for leaf in leaves]
        return vectors.flatten(part, (len(part[0]),))

    return heights_of_vectors(problem, take, count, budget.in_bytes(memory))[0].reshape(leading)


def heights_of_vectors(problem: Problem, take: Take, count: int, memory: int) -> Pair:
    """J and the loss of the `count` flat vectors that `take` gives."""
    if count == 0:
        return np.zeros(0), np.zeros(0)
    mix = as_norm_mix(problem.penalty)
    if isinstance(problem, LinearProblem) and quadratic.is_squared(problem) and mix is not None:
        flat = take(0, count)
        with np.errstate(over="ignore", invalid="ignore"):
            loss = quadratic.squared_losses(problem, flat)
            return loss + mix.terms(flat[:, :-1]).sum(axis=1), loss
    pieces = []
    with progress.track("Evaluating the objective", count) as advance:
        for block in problem_job(_OfVectors, problem, None, memory).stream(take, 0, count):
            pieces.append(block)
            advance(len(block))
    values, loss = np.concatenate(pieces).T.copy()
    return values, loss


@dataclass(frozen=True)
class _OfVectors(OnPlane):
    def params(self, problem: Problem, extra: PyTree, item: jax.Array) -> PyTree:
        return vectors.unflatten(item, problem.params)
