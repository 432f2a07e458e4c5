"""Squared loss, where one QR factorisation stands for all the rows and refitting only tilts the plane."""

from collections.abc import Iterator

import numpy as np

from isoloss.compute.surfaces.heights import Pair
from isoloss.compute.surfaces.linear import LinearHeights
from isoloss.compute.surfaces.section import Section
from isoloss.objective import losses
from isoloss.objective.linear import LinearProblem
from isoloss.objective.penalties import as_norm_mix
from isoloss.objective.problem import Problem

# Cells worked on at once: their temporaries stay in cache.
_BAND_CELLS = 2**16
# Numbers factorised at once, so that the data is never copied whole.
_PART_NUMBERS = 2**21


def is_squared(problem: Problem) -> bool:
    return isinstance(problem, LinearProblem) and problem.row_loss is losses.squared


def can_tilt(section: Section) -> bool:
    """Whether the refitted parameters are an affine function of the point."""
    mix = as_norm_mix(section.problem.penalty)
    is_ridge = mix is not None and mix.l1 == 0 and section.problem.constraint is None
    return is_squared(section.problem) and (is_ridge or not section.refits_weights)


class QuadraticHeights(LinearHeights):
    """Runs in NumPy: what is left of the work takes less time than a compilation."""

    def __init__(self, section: Section, memory: int) -> None:
        problem, frame = section.problem, section.frame.copy()
        if section.refits_weights:
            frame[:, :-1][:, section.refitted[:-1]] = _refitted_weights(section)
        scores = Section(problem, frame, section.refitted).scores
        columns = np.stack([scores[1], scores[2], scores[0] - problem.data.y])
        if section.refitted[-1]:
            means = columns.mean(axis=1)
            columns -= means[:, None]
            frame[[1, 2, 0], -1] -= means
        super().__init__(Section(problem, frame, np.zeros_like(section.refitted)), memory)
        self._factor = np.zeros((3, 3))
        self._factor[: len(scores[0])] = np.linalg.qr(columns.T, mode="r") / np.sqrt(len(scores[0]))

    def at(self, points: np.ndarray) -> Pair:
        return self._heights(*points.T)

    def grid(self, x: np.ndarray, y: np.ndarray, first: int) -> Iterator[Pair]:
        band = max(1, _BAND_CELLS // x.size)
        for row in range(first // x.size, y.size, band):
            yield self._heights(x, y[row : row + band, None])

    def _heights(self, x: np.ndarray, y: np.ndarray) -> Pair:
        first, second, third = self._factor
        with np.errstate(over="ignore", invalid="ignore"):
            loss = first[0] * x + (first[1] * y + first[2])
            loss *= loss
            loss += (second[1] * y + second[2]) ** 2 + third[2] ** 2
        return self._with_penalty(loss, x, y)


def _refitted_weights(section: Section) -> np.ndarray:
    """The hidden weights' rows of the frame: ridge regressions of what the plane leaves on their columns."""
    problem, hidden = section.problem, section.refitted[:-1]
    frame = np.where(section.refitted, 0, section.frame)
    left = -Section(problem, frame, section.refitted).scores.T
    left[:, 0] += problem.data.y
    columns = problem.data.X[:, hidden]
    if section.refitted[-1]:
        # A constant column must centre to exact zeros, or scaling would inflate its rounding error.
        columns = columns - columns[0]
        columns, left = columns - columns.mean(axis=0), left - left.mean(axis=0)
    ridge = len(left) * as_norm_mix(problem.penalty).l2  # type: ignore[union-attr]
    if ridge > 0:
        basis, sizes, turn = np.linalg.svd(columns, full_matrices=False)
        return (left.T @ basis * (sizes / (sizes**2 + ridge))) @ turn
    lengths = np.linalg.norm(columns, axis=0)
    lengths[lengths == 0] = 1
    return np.linalg.lstsq(columns / lengths, left)[0].T / lengths


def squared_losses(problem: LinearProblem, flat: np.ndarray) -> np.ndarray:
    """The mean squared loss of each row of `flat`, which holds weights and then the intercept."""
    X, y = problem.data
    weights, intercept = flat[:, :-1], flat[:, -1] * problem.has_intercept
    means, width = X.mean(axis=0), X.shape[1] + 1
    step = max(_PART_NUMBERS // width, 1)
    is_worth_factorizing = len(flat) > width and len(y) > width
    loss = np.zeros(len(flat))
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(y), step):
            part = np.column_stack([X[start : start + step] - means, y[start : start + step] - y.mean()])
            part = np.asarray(np.linalg.qr(part, mode="r")) if is_worth_factorizing else part
            for first in range(0, len(flat), count := max(_PART_NUMBERS // len(part), 1)):
                residuals = weights[first : first + count] @ part[:, :-1].T - part[:, -1]
                loss[first : first + count] += np.einsum("ij,ij->i", residuals, residuals)
        return loss / len(y) + (weights @ means + intercept - y.mean()) ** 2
