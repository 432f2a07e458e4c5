"""Rows that sum up the others, and are not data."""

import re

import numpy as np
import pyarrow.compute as pc

from isoloss.data.tables import arrow
from isoloss.data.tables.column import Column

_LABEL = re.compile(
    r"(?:(?:grand|sub|overall)[ -]?)?(?:totals?|totale?|totaal|sum|summe|suma|gesamt|mean|average|avg)\W*",
    re.IGNORECASE,
)
_MOST_ROWS = 4  # of summaries under one table
_LEAST_SUMMED = 3  # fewer rows add up to the next too often by chance
_TOLERANCE = 1e-3  # a spreadsheet sums values that it shows rounded


def summary_rows(columns: list[Column], chosen: list[Column], count: int) -> list[int]:
    """The labelled totals and means that end the table. One that is less certain is an error."""
    numeric = [column for column in chosen if column.kind == "numbers"]
    labelled: list[int] = []
    for row in range(count - 1, max(count - 1 - _MOST_ROWS, 1), -1):
        if any(_is_label(column, row) for column in columns):
            labelled.append(row)
        elif any(column.text(row) for column in columns):
            break
    end = min(labelled, default=count)
    for row in labelled:
        if not any(_agrees(column.values[row], column.values[:end], or_mean=True) for column in numeric):
            raise _error(columns, row, "is labelled as a total or a mean, but does not match the rows above")
    filled = [column for column in numeric if not np.isnan(column.values[end - 1])]
    summed = sum(_is_sum_above(column.values[:end]) for column in filled) if end > _LEAST_SUMMED else 0
    if summed >= max(2, len(filled) / 2):
        raise _error(columns, end - 1, "holds the sums of the rows above")
    for column in columns:
        if column.kind == "text" and (total := _first_total(column, end)) is not None:
            parts = (slice(total), slice(total + 1, end))
            if numeric and any(_sums(numeric, total, part) for part in parts):
                raise _error(columns, total, "is a total of other rows")
    return labelled[::-1]


def _is_label(column: Column, row: int) -> bool:
    text = column.text(row)
    # A class may be called "average" too, but then other rows have it.
    return bool(_LABEL.fullmatch(text)) and column.sample.count(text) <= 1


def _first_total(column: Column, end: int) -> int | None:
    if not arrow.may_hold(column.cells, b"otal", b"OTAL"):
        return None
    found = arrow.to_numpy(pc.match_substring(column.cells, "total", ignore_case=True), bool)[:end]
    return int(found.argmax()) if found.any() else None


def _is_sum_above(values: np.ndarray) -> bool:
    # In a truth table the last row is a sum by chance, but it does not stand out as a total does.
    return _agrees(values[-1], values[:-1]) and abs(values[-1]) > np.nanmax(np.abs(values[:-1]))


def _sums(columns: list[Column], row: int, part: slice) -> bool:
    return all(_agrees(column.values[row], column.values[part]) for column in columns)


def _agrees(value: float, others: np.ndarray, *, or_mean: bool = False) -> bool:
    known = np.isfinite(others)
    count = np.count_nonzero(known)
    with np.errstate(over="ignore", invalid="ignore"):
        total = others.sum() if count == len(others) else others[known].sum()
        if count < 2 or not (total or or_mean):
            return False
        # A mean is often shown with few digits.
        is_mean = or_mean and abs(value - total / count) <= 10 * _TOLERANCE * abs(value)
        return bool(is_mean or abs(value - total) <= _TOLERANCE * abs(value))


def _error(columns: list[Column], row: int, finding: str) -> ValueError:
    column = next(column for column in columns if column.text(row))
    return column.error(row, f"this row {finding}; delete it or, if it is data, move it to another place")
