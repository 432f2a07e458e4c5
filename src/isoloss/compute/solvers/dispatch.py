"""The one place that chooses between the exact route and the general one."""

from dataclasses import replace

import numpy as np

from isoloss import checks, limits
from isoloss.compute.solvers import concave
from isoloss.compute.solvers.design import Design
from isoloss.compute.solvers.general import NO_MINIMUM, solve_generally
from isoloss.compute.solvers.linear import SEPARABLE, design_of, shrinkage_of, solve_concave, solve_exactly
from isoloss.compute.solvers.row_losses import Squared
from isoloss.objective.linear import LinearProblem
from isoloss.objective.problem import Problem, require_problem
from isoloss.objective.pytrees import is_traced
from isoloss.results.solution import LinearParams, Solution


def solve(problem: Problem, *, max_evaluations: int | None = None) -> Solution:
    """The minimum of J under the problem's constraint, or with `converged` false the reason for none.

    A linear model with a convex loss and a built-in penalty is solved exactly. Anything else gets a search
    for a local minimum from `problem.params`, of about `max_evaluations` gradients at most.
    """
    if is_traced(require_problem(problem)):
        raise TypeError(
            "solve needs a problem of plain numbers, got a traced one: call it outside jit and grad"
        )
    if max_evaluations is not None:
        checks.whole_number("max_evaluations", max_evaluations, most=limits.STEPS)
    if not isinstance(problem, LinearProblem):
        return solve_generally(problem, max_evaluations)
    design = design_of(problem)
    exact = None if design is None else solve_design(design, problem)
    return exact or _search_linear(problem, max_evaluations)


def solve_design(design: Design, problem: Problem) -> Solution | None:
    """The exact route under the problem's penalty and constraint, or None if it cannot take them."""
    shrinkage = shrinkage_of(problem)
    if shrinkage is not None:
        found = solve_exactly(design, shrinkage)
    elif concave.applies(problem.penalty) and problem.constraint is None:
        found = solve_concave(design, problem.penalty)
    else:
        return None
    # A user's loss may have no minimum, or be less convex than it looked; the general route can tell.
    return found if found.converged or design.loss.is_built_in else None


def _search_linear(problem: LinearProblem, evaluations: int | None) -> Solution:
    """The general route on centred columns of known spread, so that raw units do it no harm."""
    X, y = problem.data
    design = Design(X, Squared(y), problem.has_intercept)
    centered, means, units = np.zeros(X.shape), np.zeros(X.shape[1]), np.ones(X.shape[1] + 1)
    centered[:, design.varies], means[design.varies] = design.columns, design.means
    units[:-1][design.varies] = 1 / design.spreads
    weights, intercept = problem.params
    inner = problem.replace(data=(centered, y), params=LinearParams(weights, intercept + means @ weights))
    found = solve_generally(inner, evaluations, units)
    weights, level = found.params
    found = replace(
        found, params=LinearParams(weights, np.array((level - means @ weights) * problem.has_intercept + 0.0))
    )
    if found.message == NO_MINIMUM and problem.is_classifier and found.value >= 0:
        return replace(found, message=SEPARABLE)
    if (
        not problem.has_intercept
        and not found.unique
        and np.linalg.matrix_rank(centered * units[:-1]) == len(weights)
    ):
        # The parameters hold an intercept that the model never reads, so J is level along it.
        return replace(found, unique=True, message="")
    return found
