"""Which strengths matter: the one that removes every weight, and the one that matches a radius."""

import math

import jax
import numpy as np

from isoloss.compute.solvers.design import Design
from isoloss.compute.solvers.dispatch import solve
from isoloss.compute.solvers.linear import design_of, mean_loss, shrinkage_of
from isoloss.compute.solvers.newton import Fit, fit
from isoloss.compute.solvers.quadratic import Shrinkage
from isoloss.compute.vectors import flat_weights
from isoloss.objective.constraints import L1Ball, L2Ball
from isoloss.objective.penalties import L1, Lq, as_norm_mix
from isoloss.objective.precision import precision_of
from isoloss.objective.problem import Problem, require_problem
from isoloss.objective.pytrees import PyTree
from isoloss.results.solution import Solution

# Dinkelbach's method ends exactly, usually within ten.
RATIO_ITERATIONS = 50


def max_strength(problem: Problem) -> float:
    """λmax: the least strength of the problem's penalty (L1 if it has none) at which every weight is 0.

    It is infinite for L2, which never removes a weight.
    """
    penalty = require_problem(problem).penalty
    mix = as_norm_mix(L1(1.0) if penalty is None else penalty)
    if type(penalty) is Lq and 1 < penalty.q < math.inf:
        return math.inf
    if mix is None:
        raise ValueError(f"max_strength needs an L1, L2 or ElasticNet penalty, or none; got {penalty}")
    if mix.l1_ratio == 0:
        return math.inf
    design = design_of(problem)
    if design is not None:
        return largest_pull(design) / mix.l1_ratio
    empty = solve(problem.replace(penalty=None, constraint=L1Ball(0.0)))
    return float(np.abs(_weights_and_gradient(problem, empty.params)[1]).max()) / mix.l1_ratio


def empty_fit(design: Design) -> tuple[Fit, np.ndarray]:
    """The best model without weights, and each row's slope there."""
    empty = fit(design, Shrinkage(l1_radius=0.0))
    if empty.slopes is not None:
        return empty, empty.slopes
    return empty, design.loss.slopes(design.predict(empty.weights, empty.level))


def largest_pull(design: Design) -> float:
    """λmax for L1: the fastest that the loss can fall from zero, per unit of ‖w‖₁."""
    empty, slopes = empty_fit(design)
    steepest = float(np.abs(slopes @ design.columns).max(initial=0)) / design.rows
    if empty.slopes is None or steepest == 0:
        return steepest
    # Rows on a kink can share their slopes in many ways, so that was only a bound. Each lasso below λmax
    # gives a better estimate from beneath: its gain over zero, divided by its norm (Dinkelbach, 1967).
    at_zero, strength, trial = mean_loss(design, empty), 0.0, steepest / 2
    for _ in range(RATIO_ITERATIONS):
        found = fit(design, Shrinkage(l1=trial))
        gain, norm = at_zero - mean_loss(design, found), float(np.abs(found.weights).sum())
        if gain > trial * norm + 1e-13 * abs(at_zero):
            strength = trial = gain / norm
        elif strength or not trial:
            break
        else:
            trial = trial / 4 if trial > 1e-3 * steepest else 0.0
    return strength


def radius_for(problem: Problem) -> float:
    """The radius of the ball that has the same minimum as the problem's L1, L2 or Lq penalty.

    Any constraint that the problem already has comes on top.
    """
    penalty = require_problem(problem).penalty
    mix = None if penalty is None else as_norm_mix(penalty)
    order = penalty.q if type(penalty) is Lq else mix and {1.0: 1, 0.0: 2}.get(mix.l1_ratio)
    if not order:
        raise ValueError(f"radius_for needs a problem with an L1, L2 or Lq penalty, got {penalty}")
    return float(np.linalg.norm(flat_weights(problem, _minimum(problem).params), order))


def strength_for(problem: Problem) -> float:
    """The strength of L1 (for an L1Ball) or L2 (for an L2Ball) that has the same minimum as the ball.

    It is 0 if the ball holds the free minimum. Any penalty that the problem already has comes on top.
    """
    ball = require_problem(problem).constraint
    if type(ball) not in (L1Ball, L2Ball):
        raise ValueError(f"strength_for needs a problem constrained to an L1Ball or L2Ball, got {ball}")
    is_diamond, mix = type(ball) is L1Ball, as_norm_mix(problem.penalty)
    if ball.radius == 0:
        present = mix.l1 if mix else 0.0
        return max(0.0, max_strength(problem.replace(penalty=None)) - present) if is_diamond else math.inf
    design, shrinkage = design_of(problem), shrinkage_of(problem)
    if (
        design is not None
        and shrinkage is not None
        and (found := fit(design, shrinkage)).status == "converged"
    ):
        return found.multiplier
    weights, gradient = _weights_and_gradient(problem, _minimum(problem).params, with_penalty=True)
    norm = float(np.linalg.norm(weights, ball.power))
    if norm < ball.radius * (1 - 1e-5):
        return 0.0
    return max(0.0, float(-gradient @ weights) / (norm if is_diamond else 2 * norm**2))


def _minimum(problem: Problem) -> Solution:
    found = solve(problem)
    if not found.converged:
        raise ValueError(f"expected a problem with a minimum, but {found.message}")
    return found


def _weights_and_gradient(
    problem: Problem, params: PyTree, *, with_penalty: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    with precision_of(params):
        gradient = jax.grad(problem.objective if with_penalty else problem.loss)(params)
        return flat_weights(problem, params), flat_weights(problem, gradient)
