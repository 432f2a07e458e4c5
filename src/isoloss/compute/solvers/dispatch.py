"""The one place that chooses between the exact route and the general one."""

import math
from dataclasses import replace

import numpy as np

from isoloss.compute.solvers import row_losses
from isoloss.compute.solvers.design import Design
from isoloss.compute.solvers.general import solve_generally
from isoloss.compute.solvers.linear import design_of, shrinkage_of, solve_exactly
from isoloss.objective.linear import LinearProblem
from isoloss.objective.problem import Problem, require_problem
from isoloss.results.solution import LinearParams, Solution


def solve(problem: Problem) -> Solution:
    """The minimum of J under the problem's constraint."""
    shrinkage = shrinkage_of(require_problem(problem))
    design = None if shrinkage is None else design_of(problem)
    if shrinkage is None or design is None:
        return solve_generally(problem)
    return solve_exactly(design, shrinkage)


def solve_affine(problem: LinearProblem, origin: LinearParams, directions: LinearParams) -> Solution:
    """The minimum over origin + Σ cₖ·directions[k], under the constraint. Its `params` is c."""
    base = np.append(origin.weights, origin.intercept).astype(float)
    basis = np.column_stack([directions.weights, directions.intercept]).astype(float)
    shrinkage = shrinkage_of(problem)
    loss = row_losses.in_numpy(problem.row_loss, np.asarray(problem.data.y, float))
    moved = np.abs(basis).argmax(axis=1)
    is_free = np.isin(np.arange(len(base)), moved)
    if shrinkage is None or loss is None or not np.count_nonzero(basis) == is_free.sum() == len(basis):

        def objective(c):
            point = base + c @ basis
            return problem.objective(LinearParams(point[:-1], point[-1]))

        return solve_generally(Problem(objective, np.zeros(len(basis))))
    X, frozen = problem.data.X, np.where(is_free, 0.0, base)
    offset = X @ frozen[:-1] + frozen[-1] * problem.has_intercept
    design = Design(X[:, is_free[:-1]], loss, problem.has_intercept and is_free[-1], offset)
    used = shrinkage.ball_norm(frozen[:-1])
    room = replace(
        shrinkage,
        l1_radius=max(0.0, shrinkage.l1_radius - used),
        l2_radius=math.sqrt(max(0.0, shrinkage.l2_radius**2 - used**2)),
    )
    found = solve_exactly(design, room)
    point = np.zeros(len(base))
    point[:-1][is_free[:-1]], point[-1] = found.params
    coefficients = (point - base)[moved] / basis[np.arange(len(basis)), moved] + 0.0
    return replace(found, params=coefficients, value=found.value + shrinkage.value(frozen[:-1]))
