"""Choosing a strength by cross-validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from isoloss import progress
from isoloss.compute.selection import splits
from isoloss.compute.selection.resampling import fit_rows
from isoloss.compute.selection.scores import check_metric, linear_errors, require_linear
from isoloss.compute.solvers.paths import chosen_strengths, in_penalized_form
from isoloss.data.dataset import Dataset
from isoloss.objective.linear import LinearProblem
from isoloss.results.solution import LinearParams


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """`errors` (held-out) and `training_errors` are shaped (folds, strengths), and leave out the penalty."""

    strengths: np.ndarray
    errors: np.ndarray
    training_errors: np.ndarray
    metric: str

    @property
    def mean(self) -> np.ndarray:
        return self.errors.mean(axis=0)

    @property
    def standard_error(self) -> np.ndarray:
        """Of the mean over folds. It is 0 for a single fold, which says nothing of the spread."""
        count = len(self.errors)
        return self.errors.std(axis=0, ddof=int(count > 1)) / np.sqrt(count)

    @property
    def best_index(self) -> int:
        """Where the mean error is least; of several, the strongest."""
        return int(np.lexsort((-self.strengths, self.mean))[0])

    @property
    def best_strength(self) -> float:
        return float(self.strengths[self.best_index])

    @property
    def one_standard_error_strength(self) -> float:
        """The strongest whose mean error is within one standard error of the best."""
        ceiling = (self.mean + self.standard_error)[self.best_index]
        return float(self.strengths[self.mean <= ceiling].max())


def cross_validate(
    problem: LinearProblem,
    strengths: Any = None,
    *,
    folds: Any = 5,
    seed: int = 0,
    metric: str = "loss",
    count: int = 100,
) -> CrossValidation:
    """Held-out error at each strength of the problem's kind of penalty; without one, at strength 0 alone.

    `folds` is a number, or pairs of row indices (training, held out). If the problem's data is standardised,
    each fold is standardised anew by its own training rows.
    """
    problem = require_linear(problem)
    check_metric(problem, metric)
    if strengths is not None or problem.penalty is not None or problem.constraint is not None:
        problem = in_penalized_form(problem)
        strengths = chosen_strengths(problem, strengths, count)
    X, y = problem.data
    if isinstance(folds, str) or not hasattr(folds, "__iter__"):
        pairs = splits.folds(problem.dataset or Dataset(X, y), folds, seed=seed)
    else:
        pairs = _checked(list(folds), len(y))
    errors = []
    with progress.track("Cross-validating", len(pairs)) as advance:
        for number, (training, held_out) in enumerate(pairs, start=1):
            weights, intercepts = fit_rows(problem, X[training], y[training], strengths, f"fold {number}")
            params = LinearParams(np.atleast_2d(weights), np.atleast_1d(intercepts))
            errors.append(
                [
                    linear_errors(problem.replace(data=(X[rows], y[rows])), params, metric)
                    for rows in (held_out, training)
                ]
            )
            advance(1)
    held, trained = np.swapaxes(errors, 0, 1)
    return CrossValidation(np.zeros(1) if strengths is None else strengths, held, trained, metric)


def _checked(pairs: list[Any], rows: int) -> list[tuple[np.ndarray, np.ndarray]]:
    expected = f"folds must be a number, or pairs (training, held out) of indices into {rows:,} rows"
    try:
        indices = [
            (np.arange(rows)[np.asarray(first)], np.arange(rows)[np.asarray(second)])
            for first, second in pairs
        ]
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{expected}: {error}") from None
    if not indices or not all(part.ndim == 1 and part.size for pair in indices for part in pair):
        raise ValueError(f"{expected}; got an empty list, or a number where a list belongs")
    if any(np.intersect1d(*pair).size for pair in indices):
        raise ValueError(f"{expected}; got a row that is both trained on and held out")
    return indices
