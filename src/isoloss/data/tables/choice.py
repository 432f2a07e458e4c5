"""Which columns are the target, the features and the groups."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from isoloss import checks
from isoloss.data.names import find_name, listing, matching
from isoloss.data.tables.column import Column
from isoloss.data.tables.layout import SEPARATOR_HINT

ColumnKey = str | int

_ROW_NUMBER_NAME = re.compile(
    r"(?i:|#|id|idx|index|no\.?|nr\.?|obs|rows?|row[ ._]?(names?|number|num|no|id)"
    r"|subject|participant|patient|respondent|case|observation|record"
    r"|unnamed: \d+|\.{3}1|.*[ ._]id)"
    r"|.*[a-z](Id|ID)"
)
_LEAST_COUNTED_ROWS = 10  # in a shorter table without names, 1, 2, 3, … is as likely to be data


class Choice(NamedTuple):
    target: Column
    features: list[Column]
    groups: Column | None
    notes: list[str]


def choose(
    columns: list[Column],
    header: list[str] | None,
    target: ColumnKey | None,
    features: ColumnKey | Sequence[ColumnKey] | None,
    groups: ColumnKey | None,
) -> Choice:
    names = [(header and header[index]) or column.name for index, column in enumerate(columns)]
    y, by = (None if key is None else columns[_index(key, names)] for key in (target, groups))
    X = None if features is None else [columns[_index(key, names)] for key in _keys(features, names)]
    if y and y in (X or ()):
        raise ValueError(f"column {y.name!r} cannot be both the target and a feature")
    if y and X:
        return Choice(y, X, by, [])
    taken = {y, by, *(X or ())}
    spare = [column for column in columns if column not in taken]
    counters = [column for column in _row_numbers(columns, header) if column not in taken]
    numeric = [column for column in spare if column.kind == "numbers" and column not in counters]
    if len(numeric) == (y is None) and X is None and counters and (header is None or all(header)):
        numeric, counters = [*counters, *numeric], []  # there is nothing else to fit on
    if len(numeric) < (y is None) + (X is None):
        text = [column.name for column in spare if column.kind == "text"]
        raise ValueError(
            f"expected a target and at least one feature, but too few of {listing(names)} hold numbers"
            + (f"; name a text column of two classes to use it, and {SEPARATOR_HINT}" if text else "")
        )
    notes = []
    if y is None:
        y = numeric.pop()
        notes.append(f"The target is {y.name!r}, the last numeric column.")
    if X is None:
        named = {column for column, name in zip(columns, header or names, strict=True) if name}
        for reason, skipped in {
            "row numbers": counters,
            "text": [column for column in spare if column.kind == "text"],
            "empty": [column for column in spare if column.kind == "empty" and column in named],
        }.items():
            if skipped:
                notes.append(f"Not used, being {reason}: {listing(column.name for column in skipped)}.")
    return Choice(y, X or numeric, by, notes)


def _keys(features: ColumnKey | Sequence[ColumnKey], names: list[str]) -> list[ColumnKey]:
    if isinstance(features, str):
        features = [features] if matching(features, names) else features.split(",")
    keys: list[Any] = list(features) if np.iterable(features) else [features]
    for index in range(len(keys) - 1, 0, -1):  # put together a name that was split at its own comma
        pair = keys[index - 1 : index + 1]
        if all(isinstance(key, str) for key in pair) and not all(matching(str(key), names) for key in pair):
            joined = [glue.join(map(str, pair)) for glue in (",", ", ")]
            keys[index - 1 : index + 1] = [name for name in joined if matching(name, names)][:1] or pair
    if not keys:
        raise ValueError("features must name at least one column, got none")
    return keys


def _index(key: ColumnKey, names: list[str]) -> int:
    if isinstance(key, str) and (matching(key, names) or not key.strip().isdecimal()):
        return find_name(key, names)
    number = (
        int(key) if isinstance(key, str) else checks.whole_number("a column's number", key, least=-(2**63))
    )
    if not 1 <= number <= len(names):
        raise ValueError(f"there is no column {number}. The columns, numbered from 1, are {listing(names)}")
    return number - 1


def _row_numbers(columns: list[Column], header: list[str] | None) -> list[Column]:
    if header is None:
        return columns[:1] if _counts_up(columns[0]) else []
    found = [
        column
        for column, name in zip(columns, header, strict=True)
        if _ROW_NUMBER_NAME.fullmatch(name) and _is_distinct_whole_numbers(column)
    ]
    # R calls its row numbers X once they have been saved and read back.
    is_from_r = header[0] == "X" and not matching("y", header) and _counts_up(columns[0])
    return [columns[0], *found] if is_from_r else found


def _known(column: Column) -> np.ndarray:
    return column.values[np.isfinite(column.values)] if column.kind == "numbers" else np.empty(0)


def _is_distinct_whole_numbers(column: Column) -> bool:
    values = _known(column)
    return bool(values.size and (values == values.round()).all() and np.diff(np.sort(values)).all())


def _counts_up(column: Column) -> bool:
    values = _known(column)
    return len(values) >= _LEAST_COUNTED_ROWS and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
