"""The built-in losses as Newton's method sees them: in NumPy, with derivatives in the prediction."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from isoloss.compute.solvers.users_loss import UsersLoss, if_convex
from isoloss.objective import losses
from isoloss.objective.linear import LinearProblem


@dataclass(frozen=True)
class Squared:
    targets: np.ndarray
    is_built_in, has_kink = True, False

    def values(self, predictions: np.ndarray) -> np.ndarray:
        return np.square(predictions - self.targets)

    def slopes(self, predictions: np.ndarray) -> np.ndarray:
        return 2 * (predictions - self.targets)

    def curvatures(self, predictions: np.ndarray, damping: float) -> np.ndarray:
        return np.full(len(predictions), 2.0)

    def best_constant(self) -> float:
        return float(self.targets.mean())


@dataclass(frozen=True)
class Logistic:
    targets: np.ndarray
    is_built_in, has_kink = True, False

    def values(self, predictions: np.ndarray) -> np.ndarray:
        margins = self.targets * predictions
        return np.log1p(_decay(margins)) + np.maximum(-margins, 0.0)

    def slopes(self, predictions: np.ndarray) -> np.ndarray:
        margins = self.targets * predictions
        decay = _decay(margins)
        return -self.targets * np.where(margins > 0, decay, 1.0) / (1 + decay)

    def curvatures(self, predictions: np.ndarray, damping: float) -> np.ndarray:
        margins = self.targets * predictions
        decay = _decay(margins)
        # A row far on the wrong side has a slope but no curvature, and would ask for an endless step.
        return np.maximum(
            decay / np.square(1 + decay), 1e-3 * damping / (1 + np.abs(margins)) * (margins < 0)
        )

    def best_constant(self) -> float:
        positives = int(np.count_nonzero(self.targets > 0))
        return float(np.log(max(positives, 1) / max(len(self.targets) - positives, 1)))


def _decay(margins: np.ndarray) -> np.ndarray:
    """exp(−|margin|), held above 1e-260 so that products of it do not underflow."""
    return np.exp(-np.minimum(np.abs(margins), 600.0))


@dataclass(frozen=True)
class Clipped:
    """The loss whose slope is (prediction − target) / width, clipped to [low, high].

    That is Huber's loss, and for a width of 0 the absolute loss or the hinge.
    """

    targets: np.ndarray
    low: Any
    high: Any
    width: float
    is_built_in = True

    @property
    def has_kink(self) -> bool:
        return self.width == 0

    def rounded(self, slopes: np.ndarray, width: float) -> "Clipped":
        return replace(self, targets=self.targets - width * slopes, width=width)

    def values(self, predictions: np.ndarray) -> np.ndarray:
        slopes = self.slopes(predictions)
        return slopes * (predictions - self.targets - self.width / 2 * slopes)

    def slopes(self, predictions: np.ndarray) -> np.ndarray:
        errors = predictions - self.targets
        return np.minimum(
            np.maximum(errors / self.width if self.width else np.sign(errors), self.low), self.high
        )

    def curvatures(self, predictions: np.ndarray, damping: float) -> np.ndarray:
        """Rows on a straight part get `damping` times the curvature of a parabola that lies above them."""
        free = (predictions - self.targets) / self.width
        beyond = np.maximum(free - self.high, self.low - free) / (self.high - self.low)
        return np.where(beyond <= 0, 1.0, damping / (1 + 2 * np.abs(beyond))) / self.width

    def best_constant(self) -> float:
        return float(np.median(self.targets))


RowLoss = Squared | Logistic | Clipped | UsersLoss


def loss_of(problem: LinearProblem) -> RowLoss | None:
    """The problem's loss on its targets, or None if it is not convex."""
    loss, targets = problem.row_loss, np.asarray(problem.data.y, float)
    if loss is losses.squared:
        return Squared(targets)
    if loss is losses.absolute:
        return Clipped(targets, -1.0, 1.0, width=0.0)
    if type(loss) is losses.Huber:
        return Clipped(targets, -float(loss.delta), float(loss.delta), width=1.0)
    if loss is losses.hinge:
        return Clipped(targets, np.minimum(-targets, 0.0), np.maximum(-targets, 0.0), width=0.0)
    if loss is losses.logistic:
        return Logistic(targets)
    return if_convex(problem.loss_fn.row_loss, problem.code_digest, targets)
