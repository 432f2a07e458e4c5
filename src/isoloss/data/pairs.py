"""Two features of any data set, fit for a picture of their two weights."""

import numpy as np

from isoloss import checks
from isoloss.data.choosing import sample, strongest
from isoloss.data.dataset import Dataset

FEWEST_ROWS = 4  # two weights and an intercept fit any three rows exactly
MOST_COMPARED = 500  # of a wider table, only the strongest features are paired up
SAME = 1 - 1e-9  # a correlation above this is one feature in two units, but for rounding


def two_features(data: Dataset, *, rows: int | None = None, seed: int = 0) -> Dataset:
    """The two strongest features, standardised, on a random sample if there are more than `rows` rows.

    The result's name says what was chosen. Data on which least squares has no single answer is refused.
    """
    pair, total, choices = strongest(data, 2), len(data.y), []
    if len(data.feature_names) > 2:
        choices.append(f"strongest 2 of {len(data.feature_names):,} features")
    if rows is not None and total > checks.whole_number("rows", rows, least=FEWEST_ROWS):
        pair = sample(pair, rows, seed=seed)
        choices.append(f"sampled from {total:,} rows, seed {seed}")
    pair = pair.standardized()
    _require_a_bowl(pair)
    if choices:
        pair.name = f"{data.name or 'data'} ({', '.join(choices)})"
    return pair


def most_collinear(data: Dataset) -> Dataset:
    """The two features most correlated with each other, standardised. The result's name says so."""
    count = len(data.feature_names)
    scaled = strongest(data, int(np.clip(count, 2, MOST_COMPARED))).standardized()
    varying = np.flatnonzero(scaled.X.any(axis=0))
    if len(varying) < 2:
        raise ValueError(f"expected at least 2 features that vary, got {len(varying)}")
    if not np.ptp(data.y):
        raise ValueError(f"expected column {data.target_name!r} to vary, got one value")
    first, second = varying[np.array(np.triu_indices(len(varying), 1))]
    best = np.argmax(np.abs(scaled.X.T @ scaled.X)[first, second])
    pair = scaled.select([int(first[best]), int(second[best])])
    if count > 2:
        pair.name = f"{data.name or 'data'} (most collinear 2 of {len(scaled.feature_names):,} features)"
    return pair


def _require_a_bowl(pair: Dataset) -> None:
    count = len(pair.y)
    if count < FEWEST_ROWS:
        raise ValueError(f"expected at least {FEWEST_ROWS} rows, got {count}")
    for name, column in zip((pair.target_name, *pair.feature_names), (pair.y, *pair.X.T), strict=True):
        if not np.ptp(column):
            raise ValueError(f"expected column {name!r} to vary, got one value in the {count:,} rows used")
    first, second = pair.feature_names
    if abs(np.mean(pair.X.prod(axis=1))) > SAME:
        raise ValueError(f"expected two different features, but {first!r} and {second!r} are collinear")
    if np.abs(np.corrcoef(pair.y, pair.X.T)[0, 1:]).max() < 1 - SAME:
        raise ValueError(f"expected {first!r} or {second!r} to be correlated with the target; neither is")
