"""Rows set aside: one split, folds, and bootstrap samples. Rows of one group always stay together."""

import heapq
from typing import NamedTuple

import numpy as np

from isoloss import checks, limits
from isoloss.data.dataset import Dataset, require_dataset


class Split(NamedTuple):
    """A part whose share is 0 is None."""

    train: Dataset
    validation: Dataset | None
    test: Dataset | None


def split(data: Dataset, *, validation: float = 0.2, test: float = 0.2, seed: int = 0) -> Split:
    """Random training, validation and test rows. Standardised data is rescaled by its training rows."""
    shares = [
        checks.real_number(name, share, least=0, most=1)
        for name, share in (("test", test), ("validation", validation))
    ]
    if sum(shares) >= 1:
        raise ValueError(f"validation + test must be below 1 to leave training rows, got {sum(shares):g}")
    units, order = _shuffled_units(data, seed)
    _require_units(data, len(order), 1 + sum(map(bool, shares)), "parts")
    sizes, parts, first = np.bincount(units)[order], [], 0
    for index, share in enumerate(shares):
        # The count whose rows come nearest the share, leaving at least one for each part still to come.
        most = len(order) - first - 1 - np.count_nonzero(shares[index + 1 :])
        count = 1 + np.abs(np.cumsum(sizes[first:][:most]) - share * len(units)).argmin() if share else 0
        parts.append(np.isin(units, order[first : first + count]))
        first += count
    train = data.take(~(parts[0] | parts[1]))
    train = train.standardized() if data.is_standardized else train
    return Split(train, *(data.take(rows).scaled_like(train) if rows.any() else None for rows in parts[::-1]))


def folds(data: Dataset, count: int = 5, *, seed: int = 0) -> list[tuple[np.ndarray, np.ndarray]]:
    """Pairs of row indices, (training, held out). Every row is held out once."""
    units, order = _shuffled_units(data, seed, by_class=True)
    _require_units(data, len(order), checks.whole_number("the number of folds", count, least=2), "folds")
    checks.within_limit("folds × rows", count * len(units), limits.TABLE_CELLS)
    fold_of = np.empty(len(order), int)
    if data.groups is None:
        fold_of[order] = np.arange(len(order)) % count
    else:
        # Largest group first, each to the fold with the fewest rows so far.
        sizes, loads = np.bincount(units), [(0, fold) for fold in range(count)]
        for unit in order[np.argsort(-sizes[order], kind="stable")]:
            load, emptiest = loads[0]
            fold_of[unit] = emptiest
            heapq.heapreplace(loads, (load + int(sizes[unit]), emptiest))
    return [
        (np.flatnonzero(fold_of[units] != fold), np.flatnonzero(fold_of[units] == fold))
        for fold in range(count)
    ]


def bootstrap(data: Dataset, count: int, *, seed: int = 0) -> list[Dataset]:
    """`count` samples of the rows, or of whole groups, drawn with replacement."""
    units, order = _shuffled_units(data, seed)
    checks.within_limit(
        "samples × cells", checks.whole_number("count", count) * data.X.size, limits.TABLE_CELLS
    )
    random = np.random.default_rng([seed, 1])
    draws = (np.bincount(random.choice(order, len(order)), minlength=len(order)) for _ in range(count))
    return [data.take(np.repeat(np.arange(len(units)), times[units])) for times in draws]


def _shuffled_units(data: Dataset, seed: int, *, by_class: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group (itself, without groups), and those in random order.

    Two classes are spread evenly through the order or, `by_class`, put one after the other.
    """
    require_dataset(data)
    random = np.random.default_rng(checks.whole_number("seed", seed, least=0))
    if data.groups is not None:
        labels, units = np.unique(data.groups.astype(str), return_inverse=True)
        return units, random.permutation(len(labels))
    order = random.permutation(len(data.y))
    is_high = data.y[order] == data.y.max()
    if len(np.unique(data.y)) == 2:
        ranks = np.where(is_high, np.cumsum(is_high), np.cumsum(~is_high))
        places = (ranks - 0.5) / np.where(is_high, is_high.sum(), (~is_high).sum())
        order = order[np.argsort(is_high if by_class else places, kind="stable")]
    return np.arange(len(order)), order


def _require_units(data: Dataset, available: int, needed: int, parts: str) -> None:
    if available < needed:
        unit = "rows" if data.groups is None else "groups"
        raise ValueError(f"{needed} {parts} need at least {needed} {unit}, got {available}")
