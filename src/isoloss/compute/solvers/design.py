"""A linear model's rows, made ready for solving once however many strengths follow."""

import copy
from functools import cached_property
from typing import Any

import numpy as np

from isoloss.compute.solvers.least_squares import EPSILON, column_norms, compress
from isoloss.compute.solvers.row_losses import RowLoss, Squared
from isoloss.data.scaling import ROUNDING
from isoloss.results.solution import LinearParams

# Columns are never taken for dependent on weaker evidence than half the digits.
MOST_NOISE = 1e-8
# Beyond this size or its inverse, sums of a column's squares leave the range of float64.
LARGEST = 1e130


class Design:
    """Predictions are `columns·weights + level + offset`, with constant columns left out.

    With an intercept the columns are centred, so `level` is the prediction at their means.
    """

    def __init__(
        self, X: np.ndarray, loss: RowLoss, has_intercept: bool, offset: np.ndarray | float = 0.0
    ) -> None:
        X = np.array(X, dtype=float, order="F")
        self.loss, self.has_intercept, self.offset = loss, has_intercept, offset
        highest, lowest = X.max(axis=0), X.min(axis=0)
        sizes = np.maximum(highest, -lowest)
        self.varies = highest - lowest > ROUNDING * sizes if has_intercept else sizes > 0
        extreme = sizes[self.varies & ((sizes > LARGEST) | (sizes < 1 / LARGEST))]
        if extreme.size:
            raise ValueError(
                f"each feature's size must be between {1 / LARGEST:g} and {LARGEST:g}, "
                f"got {extreme[0]:.3g}; standardise the data first"
            )
        self.columns = X if self.varies.all() else X[:, self.varies]
        self.rows, self.count = self.columns.shape
        self.means = np.zeros(self.count)
        for _ in range(2 * has_intercept):  # The second pass removes the rounding error of the first.
            means = self.columns.mean(axis=0)
            self.columns -= means
            self.means += means
        self.spreads = column_norms(self.columns) / np.sqrt(self.rows)
        # Centring keeps the rounding error of a large mean, beside a spread that may be small.
        lost = np.max(np.abs(self.means) / self.spreads, initial=0)
        self.noise = min(MOST_NOISE, 2 * EPSILON * (8 + np.sqrt(self.count) + lost))

    def rescaled(self, factors: np.ndarray) -> "Design":
        """The same model in the weights divided by `factors`, without the columns whose factor is 0."""
        other, kept = copy.copy(self), factors > 0
        other.columns, other.count = self.columns[:, kept] * factors[kept], int(kept.sum())
        other.means, other.spreads = (self.means * factors)[kept], (self.spreads * factors)[kept]
        if isinstance(self.loss, Squared):
            matrix, target, level = self.least_squares
            other.least_squares = matrix[:, kept] * factors[kept], target, level
        return other

    def predict(self, weights: np.ndarray, level: float) -> np.ndarray:
        return self.columns @ weights + (level + self.offset)

    @cached_property
    def least_squares(self) -> tuple[np.ndarray, np.ndarray, float]:
        """A, c and the best level, where ‖A·w − c‖² is the mean squared error at that level."""
        targets = self.loss.targets - self.offset
        level = float(targets.mean()) if self.has_intercept else 0.0
        matrix, target = compress(self.columns, targets - level)
        return matrix / np.sqrt(self.rows), target / np.sqrt(self.rows), level

    @cached_property
    def duplicates(self) -> list[list[int]]:
        """Each group of identical columns."""
        alike: dict[tuple[float, float], list[int]] = {}
        for index, key in enumerate(zip(self.columns[0].tolist(), self.spreads.tolist(), strict=True)):
            alike.setdefault(key, []).append(index)
        same: dict[int, list[int]] = {}
        for index in (index for group in alike.values() if len(group) > 1 for index in group):
            same.setdefault(hash(self.columns[:, index].tobytes()), []).append(index)
        return [group for group in same.values() if len(group) > 1]

    def in_own_units(self, weights: np.ndarray, level: Any, *, share: bool = True) -> LinearParams:
        """A weight for every column of X, and the intercept. Duplicates `share` their weight equally."""
        weights = weights.copy()
        for group in self.duplicates if share else ():
            weights[..., group] = weights[..., group].mean(axis=-1, keepdims=True)
        whole = np.zeros((*weights.shape[:-1], len(self.varies)))
        whole[..., self.varies] = weights
        # Adding 0.0 turns −0.0 into 0.0.
        return LinearParams(whole + 0.0, np.array(level - weights @ self.means + 0.0))
