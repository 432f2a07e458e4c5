"""The exact route: a linear model with a convex loss, whose penalty and ball are built in."""

from dataclasses import replace

import numpy as np

from isoloss.compute.solvers import concave, row_losses
from isoloss.compute.solvers.design import Design
from isoloss.compute.solvers.newton import Fit, fit
from isoloss.compute.solvers.quadratic import Shrinkage
from isoloss.compute.solvers.uniqueness import is_unique
from isoloss.objective import constraints
from isoloss.objective.constraints import L1Ball
from isoloss.objective.linear import LinearProblem
from isoloss.objective.penalties import Lq, as_norm_mix
from isoloss.objective.problem import Problem
from isoloss.results.solution import Solution

SEPARABLE = (
    "the classes are separable, so the loss keeps falling as the weights grow and has no minimum; "
    "a penalty or a ball gives it one"
)
_WHY_NOT_CONVERGED = {
    "separable": SEPARABLE,
    "one class": "all the rows are of one class, so the loss keeps falling as the intercept grows",
    "stalled": "the solver stopped short of the optimality conditions; the columns may be nearly dependent",
}


def shrinkage_of(problem: Problem) -> Shrinkage | None:
    """The problem's penalty and ball, or None if the exact route cannot take them."""
    mix, ball = as_norm_mix(problem.penalty), problem.constraint
    if mix is None or not constraints.is_builtin(ball):
        return None
    radius = (
        {} if ball is None else {"l1_radius" if type(ball) is L1Ball else "l2_radius": float(ball.radius)}
    )
    return Shrinkage(float(mix.l1), float(mix.l2), **radius)


def design_of(problem: Problem) -> Design | None:
    """The problem's rows, or None unless it is a linear model with a convex loss."""
    if not isinstance(problem, LinearProblem):
        return None
    loss = row_losses.loss_of(problem)
    return None if loss is None else Design(problem.data.X, loss, problem.has_intercept)


def mean_loss(design: Design, found: Fit) -> float:
    return float(design.loss.values(design.predict(found.weights, found.level)).mean())


def best_fit(design: Design, shrinkage: Shrinkage, start: Fit | None = None) -> Fit:
    found = fit(design, shrinkage, start)
    if found.slopes is None or shrinkage.l1 == 0 or not found.weights.any():
        return found
    # At exactly λmax a loss with a kink is level from zero outwards, and zero is the answer expected.
    empty = fit(design, Shrinkage(l1_radius=0.0))
    value = mean_loss(design, found) + shrinkage.value(found.weights)
    is_level = mean_loss(design, empty) <= value * (1 + 1e-13)
    return found._replace(weights=empty.weights, level=empty.level) if is_level else found


def solve_exactly(design: Design, shrinkage: Shrinkage) -> Solution:
    found = best_fit(design, shrinkage)
    params = design.in_own_units(found.weights, found.level)
    value = mean_loss(design, found) + shrinkage.value(params.weights)
    if found.status != "converged":
        return Solution(params, value, False, message=_WHY_NOT_CONVERGED[found.status])
    if is_unique(design, shrinkage, found):
        return Solution(params, value, True)
    return Solution(
        params, value, True, False, f"the minimum is not unique: {_why_not_unique(design, value)}"
    )


def solve_concave(design: Design, penalty: Lq) -> Solution:
    def weighted_fit(spans: np.ndarray, start: Solution | None) -> tuple[np.ndarray, Solution]:
        factors = np.sign(spans) if start is None else spans
        kept, weights = factors > 0, np.zeros(design.count)
        warm = (
            None
            if start is None
            else start.params._replace(weights=start.params.weights[kept] / factors[kept])
        )
        found = fit(design.rescaled(factors), Shrinkage(l1=float(start is not None)), warm)
        weights[kept] = found.weights * factors[kept]
        found = found._replace(weights=weights)
        return weights, Solution(found, mean_loss(design, found), found.status == "converged")

    # All 64 sets of six weights take as long as a picture does; all those of a large table do not.
    most_for_all = 6 if design.rows <= 10_000 else 3
    best = concave.minimize(weighted_fit, penalty, design.count, most_for_all=most_for_all, tolerance=1e-10)
    return replace(best, params=design.in_own_units(best.params.weights, best.params.level, share=False))


def _why_not_unique(design: Design, value: float) -> str:
    if design.duplicates:
        return "some columns are duplicates, and share their weight equally"
    if design.count + design.has_intercept > design.rows:
        return "there are more parameters than rows"
    if isinstance(design.loss, row_losses.Clipped) and np.ndim(design.loss.low) and value < 1e-12:
        return "the classes are separable, so every wide enough margin has no hinge loss"
    if design.varies.all() and not isinstance(design.loss, row_losses.Squared | row_losses.Logistic):
        return "the objective is level around it"
    if not design.varies.all():
        return "a constant column could take any weight, and is given 0"
    return "some columns are combinations of others"
