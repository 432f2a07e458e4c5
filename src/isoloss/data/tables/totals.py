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
    if end > _LEAST_SUMMED and len(filled) > 1 and _sums(filled, end - 1, slice(end - 1)):
        raise _error(columns, end - 1, "holds the sums of the rows above")
    for column in columns:
        if column.kind == "text" and (row := _first_total(column, end)) is not None:
            parts = (slice(row), slice(row + 1, end))
            if len(numeric) > 0 and any(_sums(numeric, row, part) for part in parts):
                raise _error(columns, row, "is a total of other rows")
    return labelled[::-1]


def _is_label(column: Column, row: int) -> bool:
    text = column.text(row)
    # A class may be called "average" too, but then other rows have it.
    return bool(_LABEL.fullmatch(text)) and column.sample.count(text) <= 1


def _first_total(column: Column, end: int) -> int | None:
    stored = (chunk.buffers()[2].to_pybytes() for chunk in column.cells.chunks if chunk.buffers()[2])
    if not any(b"total" in text.lower() for text in stored):
        return None
    found = arrow.to_numpy(pc.match_substring(column.cells, "total", ignore_case=True), bool)[:end]
    return int(found.argmax()) if found.any() else None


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
