"""How far to go along a Newton step."""

import math
from collections.abc import Callable

import numpy as np

from isoloss.compute.solvers.least_squares import EPSILON
from isoloss.compute.solvers.quadratic import Shrinkage
from isoloss.compute.solvers.row_losses import RowLoss


def step_length(
    loss: RowLoss,
    shrinkage: Shrinkage,
    weights: np.ndarray,
    step: np.ndarray,
    predictions: np.ndarray,
    change: np.ndarray,
    may_extend: bool,
) -> float:
    """1 if the whole step is downhill, more if J is still falling fast there, else the best length."""

    def value(length: float) -> float:
        return loss.values(predictions + length * change).mean() + shrinkage.value(weights + length * step)

    def slope(length: float) -> float:
        of_loss = loss.slopes(predictions + length * change) @ change / len(change)
        return float(np.fmin(of_loss, math.inf)) + shrinkage.slope(weights + length * step, step)

    # Just inside each end, so that a weight that is zero there has its sign.
    first, last = slope(1e-12), slope(1 - 1e-12)
    if last <= 0:
        length = 1.0
        while may_extend and last < first / 4 < 0 and length < 1e6:
            if shrinkage.ball_norm(weights + 2 * length * step) > shrinkage.radius or slope(2 * length) >= 0:
                break
            length *= 2
        return length
    if value(1) <= value(0) * (1 + 8 * EPSILON) + min(first, 0.0) / 4:
        return 1.0
    return _root_of_increasing(slope, first, last) if first < 0 else 0.0


def _root_of_increasing(function: Callable[[float], float], at_zero: float, at_one: float) -> float:
    """The Illinois method on [0, 1], to a hundredth of the value at 0."""
    ends, values, last_side = [0.0, 1.0], [at_zero, at_one], -1
    for _ in range(60):
        # An exponential slope would hold the secant at one end.
        share = max(values[0] / (values[0] - values[1]), 0.03)
        guess = ends[0] + share * (ends[1] - ends[0])
        value = function(guess)
        if abs(value) <= -1e-2 * at_zero or math.isclose(*ends, rel_tol=1e-6):
            break
        side = int(value > 0)
        ends[side], values[side] = guess, value
        if side == last_side:
            values[1 - side] /= 2
        last_side = side
    return guess
