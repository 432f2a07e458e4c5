"""The one place where a shortcut is chosen."""

from dataclasses import dataclass

import jax
import numpy as np

from isoloss import progress
from isoloss.compute.surfaces import budget, quadratic, vectors
from isoloss.compute.surfaces.heights import Heights, OnPlane, problem_job
from isoloss.compute.surfaces.linear import LinearHeights, mixed_norms
from isoloss.compute.surfaces.refit import RefittedHeights
from isoloss.compute.surfaces.section import Section
from isoloss.objective.linear import LinearProblem
from isoloss.objective.penalties import as_norm_mix
from isoloss.objective.problem import Problem, require_problem
from isoloss.objective.pytrees import PyTree


def heights_of(section: Section, memory: int) -> Heights:
    if quadratic.can_tilt(section):
        return quadratic.QuadraticHeights(section, memory)
    if section.refitted.any() and not section.refits_only_intercept:
        return RefittedHeights(section, memory)
    if isinstance(section.problem, LinearProblem):
        return LinearHeights(section, memory)
    return Heights(section, memory)


def objective_at(problem: Problem, params: PyTree, *, memory: float | str | None = None) -> np.ndarray:
    """J on all rows for many sets of parameters, whose leaves share leading axes."""
    params, leading = vectors.stacked_like(require_problem(problem), params, "params")
    count = int(np.prod(leading))
    leaves = [leaf.reshape(count, *leaf.shape[len(leading) :]) for leaf in jax.tree.leaves(params)]

    def take(start: int, stop: int) -> np.ndarray:
        part = [leaf[start:stop] for leaf in leaves]
        return vectors.flatten(part, (len(part[0]),))

    if count == 0:
        return np.zeros(leading)
    mix = as_norm_mix(problem.penalty)
    if isinstance(problem, LinearProblem) and quadratic.is_squared(problem) and mix is not None:
        flat = take(0, count)
        with np.errstate(over="ignore", invalid="ignore"):
            values = quadratic.squared_losses(problem, flat) + mixed_norms(mix, flat[:, :-1]).sum(axis=1)
        return values.reshape(leading)
    pieces = []
    with progress.track("Evaluating the path", count) as advance:
        for block in problem_job(_OfVectors, problem, None, budget.in_bytes(memory)).stream(take, 0, count):
            pieces.append(block[:, 0])
            advance(len(block))
    return np.concatenate(pieces).reshape(leading)


@dataclass(frozen=True)
class _OfVectors(OnPlane):
    def params(self, problem: Problem, plane: PyTree, item: jax.Array) -> PyTree:
        return vectors.unflatten(item, problem.params)
