"""Every convex loss, as a short series of exactly solved least-squares problems."""

import math
from typing import Literal, NamedTuple

import numpy as np

from isoloss.compute.solvers.design import Design
from isoloss.compute.solvers.least_squares import EPSILON, compress
from isoloss.compute.solvers.line_search import step_length
from isoloss.compute.solvers.quadratic import Minimum, Shrinkage, minimize_quadratic
from isoloss.compute.solvers.row_losses import Clipped, Logistic, RowLoss, Squared
from isoloss.compute.solvers.users_loss import UsersLoss

# Ten is usual. Hundreds are needed only for separable classes in a huge ball.
NEWTON_ITERATIONS = 500
# A user's loss that takes longer than this has a kink among its curves.
SMOOTH_ITERATIONS = 60
MULTIPLIER_ITERATIONS = 60
# Predictions this many times the size of the targets mean that the loss has no lower bound.
FAR = 1e15
# The relative error left in the optimality conditions.
TOLERANCE = 1e-13
# Less would make the steps along straight parts of a loss inaccurate.
LEAST_DAMPING = 1e-6
# Below this mean slope the loss is zero for every purpose, and squares of it would underflow.
VANISHED = 1e-120

Status = Literal["converged", "separable", "one class", "stalled"]
# A long table is weighted and compressed this many cells at a time, while they are in the cache.
BLOCK_CELLS = 2**17


class Fit(NamedTuple):
    weights: np.ndarray
    level: float
    multiplier: float = 0.0
    status: Status = "converged"
    # For a loss with a kink, each row's slope at the minimum: the subgradient that proves it one.
    slopes: np.ndarray | None = None


def fit(design: Design, shrinkage: Shrinkage, start: Fit | None = None) -> Fit:
    loss = design.loss
    if start is None:
        level = loss.best_constant() - np.mean(design.offset) if design.has_intercept else 0.0
        start = Fit(np.zeros(design.count), float(level))
    if isinstance(loss, Squared):
        matrix, target, level = design.least_squares
        found = _minimize_model(matrix, target, shrinkage, start, design.noise)
        return Fit(found.weights, level, found.multiplier, "converged" if found.converged else "stalled")
    if isinstance(loss, Logistic) and design.has_intercept and np.ptp(loss.targets) == 0:
        return start._replace(status="one class")
    if isinstance(loss, UsersLoss):
        # Its steps may overflow on the way, which the line search and the status both allow for.
        with np.errstate(all="ignore"):
            return _fit_users_loss(design, loss, shrinkage, start)
    if isinstance(loss, Clipped) and loss.has_kink:
        return _method_of_multipliers(design, loss, shrinkage, start)
    return _newton(design, loss, shrinkage, start, damping=1.0)


def _fit_users_loss(design: Design, loss: UsersLoss, shrinkage: Shrinkage, start: Fit) -> Fit:
    if not loss.has_kink:
        found = _newton(design, loss, shrinkage, start, damping=1.0, iterations=SMOOTH_ITERATIONS)
        if shrinkage == Shrinkage() and loss.fades(design.predict(found.weights, found.level)):
            return found._replace(status="stalled")
        if found.status == "converged":
            return found
    return _method_of_multipliers(design, loss, shrinkage, start)


def _minimize_model(
    matrix: np.ndarray, target: np.ndarray, shrinkage: Shrinkage, start: Fit, noise: float
) -> Minimum:
    if shrinkage.radius == 0:
        return Minimum(np.zeros(matrix.shape[1]))
    return minimize_quadratic(matrix, target, shrinkage, Minimum(start.weights, start.multiplier), noise)


def _method_of_multipliers(
    design: Design, loss: Clipped | UsersLoss, shrinkage: Shrinkage, start: Fit
) -> Fit:
    """Round off the kink, and shift each target by its last slope until the rounding changes nothing.

    This is the augmented Lagrangian method. For a piecewise linear loss it ends at the exact minimum.
    """
    errors = np.abs(design.predict(start.weights, start.level) - loss.targets)
    size = float(np.abs(loss.targets - start.level - design.offset).mean() + errors.mean()) or 1.0
    # Narrower still, and rounding error in the predictions would show in the slopes.
    widest = size / 4 / (loss.steepness if isinstance(loss, UsersLoss) else 1.0)
    narrowest = widest / (25 * design.rows)
    slopes = np.zeros(design.rows) if start.slopes is None else start.slopes
    width, found = widest, start
    for round_number in range(MULTIPLIER_ITERATIONS):
        rounded = loss.rounded(slopes, width)
        found = _newton(design, rounded, shrinkage, found, damping=1e-2 if round_number else 1.0)
        if found.status == "stalled" and not loss.is_built_in:
            break
        predictions = design.predict(found.weights, found.level)
        previous, slopes = slopes, rounded.slopes(predictions)
        rounding = (
            16 * EPSILON * (np.abs(design.columns) @ np.abs(found.weights) + np.abs(loss.targets)).max()
        )
        if width * np.abs(slopes - previous).max() <= TOLERANCE * size + rounding:
            return found._replace(slopes=slopes)
        # Rows that all but touch the kink take many rounds to leave it, unless it narrows further.
        is_slow = round_number > 12 and round_number % 4 == 0
        width = max(width / 10, narrowest) if width > narrowest else width / (10 if is_slow else 1)
    return found._replace(slopes=slopes, status="stalled")


def _newton(
    design: Design,
    loss: RowLoss,
    shrinkage: Shrinkage,
    found: Fit,
    damping: float,
    iterations: int = NEWTON_ITERATIONS,
) -> Fit:
    """Proximal Newton. It ends on a whole step, so the zeros of the last model's minimum are kept."""
    may_run_away = isinstance(loss, Logistic) and shrinkage == Shrinkage()
    predictions = design.predict(found.weights, found.level)
    slopes = loss.slopes(predictions)
    for _ in range(iterations):
        curvatures = loss.curvatures(predictions, damping)
        if not np.isfinite(curvatures @ slopes) or np.abs(predictions).max() > FAR * (
            1 + np.abs(loss.targets).max()
        ):
            break
        goal = _minimum_of_model(design, shrinkage, found, slopes, curvatures)
        step, rise = goal.weights - found.weights, goal.level - found.level
        change = design.columns @ step + rise
        new_slopes = loss.slopes(predictions + change)
        if may_run_away and (
            _separates(loss.targets * change)
            or (loss.targets * (predictions + change - design.offset)).min() > 1e-6
        ):
            return goal._replace(status="separable")
        # What the model got wrong about the slopes is all that is left of the optimality conditions.
        error = np.abs(new_slopes - slopes - curvatures * change).sum()
        terms = design.spreads @ np.abs(goal.weights) + abs(goal.level)
        allowed = TOLERANCE * np.abs(new_slopes).sum() + 4 * EPSILON * (
            curvatures @ (np.abs(predictions) + terms)
        )
        is_running = may_run_away and np.abs(change).max() > 0.5
        is_rounding = np.abs(change).max() <= 64 * EPSILON * terms
        if (
            isinstance(loss, Logistic)
            and np.abs(new_slopes).mean() < VANISHED
            and not shrinkage.value(goal.weights)
        ):
            return _out_to_the_ball(goal, shrinkage)
        if (error <= allowed < math.inf and not is_running) or is_rounding:
            return goal
        length = step_length(loss, shrinkage, found.weights, step, predictions, change, not may_run_away)
        if length == 0:
            # No step lowers J any more: the columns' rounding error is all that is left.
            return goal if error <= 1e5 * allowed < math.inf else found._replace(status="stalled")
        damping = (
            max(LEAST_DAMPING, damping / 30)
            if length > 0.5
            else min(1.0, damping * (3 if length < 0.1 else 1))
        )
        if length != 1:
            goal = goal._replace(weights=found.weights + length * step, level=found.level + length * rise)
        found, predictions = goal, predictions + length * change
        slopes = new_slopes if length == 1 else loss.slopes(predictions)
    return found._replace(status="stalled")


def _out_to_the_ball(found: Fit, shrinkage: Shrinkage) -> Fit:
    """Separated classes push the weights as far as they may go, though J no longer shows the gain."""
    if shrinkage.radius == math.inf or not found.weights.any():
        return found
    factor = shrinkage.radius / shrinkage.ball_norm(found.weights)
    return Fit(found.weights * factor, found.level * factor, found.multiplier)


def _separates(gains: np.ndarray) -> bool:
    """Whether a step widens some margins and narrows none, so that it could be repeated for ever."""
    return bool(gains.max() > 0.5 and gains.min() > -1e-10 * gains.max())


def _minimum_of_model(
    design: Design, shrinkage: Shrinkage, at: Fit, slopes: np.ndarray, curvatures: np.ndarray
) -> Fit:
    """Weighted least squares on the loss's quadratic model, with the intercept eliminated."""
    roots = np.sqrt(curvatures / (2 * design.rows))
    center, rise = np.zeros(design.count), 0.0
    if design.has_intercept:
        center, rise = curvatures @ design.columns / curvatures.sum(), -slopes.sum() / curvatures.sum()
    targets = (-slopes / curvatures - rise) * roots

    def weighted(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        block = design.columns[rows] - center
        block *= roots[rows, None]
        return compress(block, targets[rows])

    height = max(BLOCK_CELLS // max(design.count, 1), 50 * design.count)
    blocks = [weighted(slice(first, first + height)) for first in range(0, design.rows, height)]
    matrix, target = (
        blocks[0] if len(blocks) == 1 else compress(*map(np.concatenate, zip(*blocks, strict=True)))
    )
    found = _minimize_model(matrix, target + matrix @ at.weights, shrinkage, at, design.noise)
    level = at.level + rise - center @ (found.weights - at.weights)
    return Fit(found.weights, float(level), found.multiplier, "converged" if found.converged else "stalled")
