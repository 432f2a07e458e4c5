"""Polynomial features."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from isoloss import checks, limits
from isoloss.data.arrays import check_size

MOST_DEGREE = 1000  # 2 to a slightly higher power overflows float64
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def monomials(X: np.ndarray, names: Sequence[str], degree: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """Every product of 1 to `degree` columns, by rising degree, with its name."""
    degree = checks.whole_number("degree", degree, most=MOST_DEGREE)
    rows, features = X.shape
    count = math.comb(features + degree, degree) - 1
    if count > limits.COLUMNS:
        raise ValueError(
            f"degree {degree} of {features:,} features gives more columns than the limit of "
            f"{limits.COLUMNS:,}; lower the degree or choose fewer features"
        )
    check_size(rows, count)
    columns = np.empty((count, rows))
    columns[:features] = X.T
    positions: dict[tuple[int, ...], int] = {(index,): index for index in range(features)}
    for order in range(2, degree + 1):
        for factors in combinations_with_replacement(range(features), order):
            positions[factors] = position = len(positions)
            with np.errstate(over="ignore"):
                np.multiply(columns[positions[factors[:-1]]], columns[factors[-1]], out=columns[position])
            if np.isinf(columns[position]).any():
                raise ValueError(f"{_name(factors, names)} overflows; lower the degree or rescale the data")
    return np.ascontiguousarray(columns.T), (*names, *(_name(key, names) for key in positions if key[1:]))


def _name(factors: tuple[int, ...], names: Sequence[str]) -> str:
    return "·".join(
        (names[index] if names[index].isidentifier() else f"({names[index]})")
        + (str(power).translate(_SUPERSCRIPTS) if power > 1 else "")
        for index, power in Counter(factors).items()
    )
