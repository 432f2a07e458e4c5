"""A linear model's minimum on a line, a plane or any other flat set of parameters."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from isoloss.compute.solvers import row_losses
from isoloss.compute.solvers.design import Design
from isoloss.compute.solvers.dispatch import solve, solve_design
from isoloss.compute.solvers.linear import solve_exactly
from isoloss.compute.solvers.quadratic import Shrinkage
from isoloss.objective.constraints import L1Ball, L2Ball
from isoloss.objective.linear import LinearProblem
from isoloss.objective.penalties import Lq, as_norm_mix
from isoloss.objective.precision import precision_of
from isoloss.objective.problem import Problem
from isoloss.objective.pytrees import traced_fields
from isoloss.results.solution import LinearParams, Solution

MISSES = "no point of this slice satisfies the constraint"
# How far outside the constraint rounding may leave a point, relative to its size.
SLACK = 1e-9


def solve_affine(problem: LinearProblem, origin: LinearParams, directions: LinearParams) -> Solution:
    """The minimum of J over origin + Σ cₖ·directions[k], under the constraint. Its `params` is c."""
    base = np.append(origin.weights, origin.intercept).astype(float)
    basis = np.column_stack([directions.weights, directions.intercept]).astype(float)
    is_free = np.asarray(basis.any(axis=0))
    spans_axes = (
        is_free.sum()
        == len(basis)
        == np.linalg.matrix_rank(basis[:, is_free] / np.abs(basis).max(axis=0)[is_free])
    )
    found = _along_axes(problem, np.where(is_free, 0.0, base), is_free) if spans_axes else None
    if found is None:
        return _obliquely(problem, base, basis)
    return replace(found, params=np.linalg.solve(basis[:, is_free].T, found.params - base[is_free]) + 0.0)


@traced_fields
@dataclass(frozen=True)
class _Restricted:
    """The loss at base + c·basis, or with a wall J plus that times the distance from the constraint."""

    problem: Any
    base: Any
    basis: Any
    wall: Any = None
    is_split: bool = field(default=False, metadata={"static": True})

    def __call__(self, coefficients: Any) -> jax.Array:
        point = self.base + (jnp.concatenate(coefficients) if self.is_split else coefficients) @ self.basis
        params = LinearParams(point[:-1], point[-1])
        if self.wall is None:
            return self.problem.loss(params)
        return self.problem.objective(params) + self.wall * _distance(self.problem.constraint, params.weights)


def _distance(constraint: Any, weights: Any) -> Any:
    if constraint is None:
        return 0.0
    squared = jnp.sum(jnp.square(weights - constraint.project(jax.lax.stop_gradient(weights))))
    return jnp.where(squared > 0, jnp.sqrt(jnp.where(squared > 0, squared, 1.0)), 0.0)


def _design(
    problem: LinearProblem, columns: np.ndarray, has_intercept: bool, frozen: np.ndarray
) -> Design | None:
    loss = row_losses.loss_of(problem)
    offset = problem.data.X @ frozen[:-1] + frozen[-1] * problem.has_intercept
    return None if loss is None else Design(columns, loss, has_intercept, offset)


def _along_axes(problem: LinearProblem, frozen: np.ndarray, is_free: np.ndarray) -> Solution | None:
    """The free parameters' values, if frozen weights only add to the penalty and use up radius."""
    if is_free[:-1].all() and (is_free[-1] or not problem.has_intercept):
        whole = solve(problem)
        return replace(whole, params=np.append(*whole.params)[is_free])
    penalty, ball, weights = problem.penalty, problem.constraint, frozen[:-1]
    mix = as_norm_mix(penalty)
    if mix is not None:
        spent = float(mix.terms(weights).sum())
    elif type(penalty) is Lq and penalty.q < math.inf:
        spent = penalty.strength * float(np.sum(np.abs(weights) ** penalty.q))
    else:
        return None
    misses = False
    if type(ball) in (L1Ball, L2Ball):
        room, whole = ball.room(weights), ball.radius**ball.power
        # What rounding leaves of a radius that is all used up would give weights of 1e-16, not zeros.
        radius = ball.radius_left(weights) if room > 1e-14 * whole else 0.0
        misses, ball = room < -SLACK * whole, type(ball)(radius)
    elif ball is not None:
        return None
    design = _design(problem, problem.data.X[:, is_free[:-1]], problem.has_intercept and is_free[-1], frozen)
    found = None if design is None else solve_design(design, problem.replace(constraint=ball))
    if found is not None:
        values = np.append(*found.params)[: is_free.sum()]
    else:
        loss = _Restricted(
            problem, frozen, 1.0 * (np.flatnonzero(is_free)[:, None] == np.arange(len(frozen))), is_split=True
        )
        start = (np.zeros(is_free[:-1].sum()), np.zeros(int(is_free[-1])))
        regularizers = {"penalty": penalty, "constraint": ball} if start[0].size else {}
        found = solve(Problem(loss, start, penalized=(True, False), **regularizers))
        values = np.concatenate(found.params)
    found = replace(found, params=values, value=found.value + spent)
    return replace(found, converged=False, message=MISSES) if misses else found


def _obliquely(problem: LinearProblem, base: np.ndarray, basis: np.ndarray) -> Solution:
    if problem.penalty is None and problem.constraint is None:
        columns = problem.data.X @ basis[:, :-1].T + basis[:, -1] * problem.has_intercept
        design = _design(problem, columns, False, base)
        if design is not None:
            found = solve_exactly(design, Shrinkage())
            if found.converged or design.loss.is_built_in:
                return replace(found, params=found.params.weights)
    # Past the constraint's multiplier, a steeper wall no longer moves the minimum.
    for wall in (1e1, 1e4, 1e7, 1e10):
        found = solve(Problem(_Restricted(problem, base, basis, wall), np.zeros(len(basis))))
        weights = (base + found.params @ basis)[:-1]
        with precision_of(problem.params):
            distance = float(_distance(problem.constraint, weights))
        found = replace(found, value=found.value - wall * distance)
        if distance <= SLACK * (np.linalg.norm(weights) + np.linalg.norm(base[:-1])) + 1e-14:
            return found
    return replace(found, converged=False, message=MISSES)
