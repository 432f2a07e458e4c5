"""Where a table starts, under its titles, and what its columns are called."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from isoloss import checks, limits
from isoloss.data.names import counted
from isoloss.data.tables.cells import kind, number
from isoloss.data.tables.source import HEAD_LINES, Line, Source

SKIP_HINT = "skip_rows (--skip-rows) skips lines above the table"
SEPARATOR_HINT = "separator (--separator) sets what lies between cells"
_PROFILE_ROWS = 20  # enough to tell which columns hold numbers
_YEARS = range(1800, 2200)
_UNIT_OR_RULE = re.compile(r"\(\D.*\)|\[.*\]|:?[-=_]{3,}:?")


class Layout(NamedTuple):
    names: list[str] | None  # "" where the header leaves a column unnamed
    width: int
    first: Line  # of the data
    notes: list[str]


class _Row:
    def __init__(self, line: Line, cells: list[str]) -> None:
        self.line, self.cells = line, cells
        self.filled = [cell for cell in cells if cell]

    @cached_property
    def kinds(self) -> list[str]:
        return [kind(cell) for cell in self.cells]

    def count(self, wanted: str, columns: list[int]) -> int:
        return sum(self.kinds[column] == wanted for column in columns if column < len(self.cells))

    @property
    def is_units(self) -> bool:
        words = [cell for cell, found in zip(self.cells, self.kinds, strict=True) if found == "word"]
        units = sum(bool(_UNIT_OR_RULE.fullmatch(word)) for word in words)
        return set(self.filled) == {"-"} or (2 * units > len(words) and "number" not in self.kinds)


def find_layout(source: Source, *, start_is_given: bool) -> Layout:
    rows = list(islice(_rows(source), HEAD_LINES))
    if not rows:
        after = f" after line {source.skip_rows:,}" if source.skip_rows else ""
        raise ValueError(f"expected a table, but the file is empty{after}")
    lower = [row for row in rows[1:] if len(row.cells) > 1 and not row.line.is_comment][
        -_PROFILE_ROWS:
    ] or rows
    with_numbers = [row for row in lower if "number" in row.kinds] or lower
    width = Counter(len(row.cells) for row in with_numbers).most_common(1)[0][0]
    body = [row for row in with_numbers if len(row.cells) == width]
    numeric = [column for column in range(width) if _holds_numbers(body, column)]
    if len(rows) == 1 and not numeric:
        raise ValueError(f"expected rows of numbers, got only line {rows[0].line.number}")
    if width < 2:
        raise ValueError(f"expected at least two columns, got one; {SEPARATOR_HINT}")
    numeric = numeric or list(range(width))
    data_start = next((index for index, row in enumerate(rows) if _is_data(row, numeric)), 1)
    header = _header(rows[:data_start], width, numeric)
    if header is None:
        for row in rows[data_start : data_start + 1]:
            if len(row.cells) != width:
                raise ragged(row.line.number, len(row.cells), width)
        start = _headless_start(rows, data_start, numeric, start_is_given)
        titles, names = rows[:start], None
    else:
        start = rows.index(header) + 1
        titles, names = rows[: start - 1], _names(header, width, body)
        while start < len(rows) and rows[start].is_units:
            titles.append(rows[start])
            start += 1
    if start == len(rows):
        raise ValueError(f"expected rows of numbers below line {rows[-1].line.number}, got none")
    notes = (
        [f"Skipped {lines_phrase([row.line.number for row in titles])}, above the data."] if titles else []
    )
    if header and names and not names[0] and len(header.cells) < width:
        notes.append(
            f"Line {header.line.number} is one name short, so the first column is taken as row names."
        )
    if header and "number" in header.kinds:
        notes.append(f"Line {header.line.number} is taken as the column names, though it holds numbers.")
    return Layout(names, width, rows[start].line, notes)


def lines_phrase(numbers: list[int], most: int = 5) -> str:
    more = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:most]))}{more}"


def ragged(
    line: int, cells: int, width: int, hint: str = f"; {SKIP_HINT}, and {SEPARATOR_HINT}"
) -> ValueError:
    return ValueError(f"line {line} has {counted(cells, 'cell')}, but the other rows have {width:,}{hint}")


def _rows(source: Source) -> Iterator[_Row]:
    consumed: list[Line] = []

    def texts() -> Iterator[str]:
        for line in source.lines():
            consumed.append(line)
            yield line.text

    try:
        for cells in csv.reader(texts(), delimiter=source.separator):
            checks.within_limit("the number of columns", len(cells), limits.COLUMNS)
            row = _Row(consumed[0], [cell.strip() for cell in cells])
            consumed.clear()
            if row.filled:
                yield row
    except csv.Error:
        raise ValueError(f"line {consumed[0].number} has an endless cell; is a quote left open?") from None


def _holds_numbers(rows: list[_Row], column: int) -> bool:
    kinds = Counter(row.kinds[column] for row in rows)
    return kinds["number"] >= max(1, kinds["word"])


def _is_data(row: _Row, numeric: list[int]) -> bool:
    has_numbers = not row.count("word", numeric) and 2 * row.count("number", numeric) > len(numeric)
    return has_numbers and not _has_numbered_names(row)


def _has_numbered_names(row: _Row) -> bool:
    """Whether it is like `country,2019,2020`, or the `,0,1,2` that pandas writes for unnamed columns."""
    numbers = _counting(row)
    is_from_pandas = not row.cells[0] and numbers == list(range(max(2, len(row.cells) - 1)))
    return is_from_pandas or ("word" in row.kinds and _are_years(numbers))


def _counting(row: _Row) -> list[int]:
    """The row's numbers if they count up evenly, as numbered columns do, else nothing."""
    cells = [cell for cell, found in zip(row.cells, row.kinds, strict=True) if found == "number"]
    numbers = [int(cell) for cell in cells] if all(cell.isdecimal() for cell in cells) else []
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    return numbers if steps == {1} or (len(steps) == 1 and len(numbers) > 2 and min(steps) > 0) else []


def _are_years(numbers: list[int]) -> bool:
    return bool(numbers) and all(year in _YEARS for year in numbers)


def _header(above: list[_Row], width: int, numeric: list[int]) -> _Row | None:
    """The row above the data that names the most columns."""

    def named(row: _Row) -> int:
        cells = _without_label(row, width)
        is_words = row.count("word", numeric) > row.count("number", numeric) or (
            _has_numbered_names(row) or (_counting(row) and "word" in row.kinds)
        )
        fits = (
            len(cells) == width if row.line.is_comment else len(cells) >= width - 1 and not any(cells[width:])
        )
        is_title = len(row.filled) == 1 and row.cells[0]
        return len(set(cells) - {""}) if is_words and fits and not (is_title or row.is_units) else 0

    scores = [named(row) for row in above]
    if not any(scores):
        return None
    *rivals, header = (row for row, score in zip(above, scores, strict=True) if score == max(scores))
    if rivals and rivals[-1].line.number == header.line.number - 1 and not rivals[-1].line.is_comment:
        first = rivals[-1].line.number
        raise ValueError(
            f"lines {first} and {first + 1} both look like column names; delete one, "
            f"or pass skip_rows={first} (--skip-rows {first}) to use the second"
        )
    return header


def _without_label(header: _Row, width: int) -> list[str]:
    """The cells without the "#" that NumPy writes before names, or a label such as "Data:"."""
    first, *rest = header.cells
    if len(rest) == width and rest[-1] and (first == "#" or first.endswith(":")):
        return rest
    return [first.removeprefix("# ") if header.line.is_comment else first, *rest]


def _names(header: _Row, width: int, body: list[_Row]) -> list[str]:
    cells = _without_label(header, width)[:width]
    names = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells]
    if len(names) == width:
        return names
    if not any(row.cells[-1] for row in body):
        return [*names, ""]
    # R leaves its row names out of the header.
    labels = [row.cells[0] for row in body]
    steps = [int(b) - int(a) for a, b in pairwise(labels)] if all(map(str.isdecimal, labels)) else [0]
    rise = min(steps, default=0) > 0 and 2 * steps.count(1) >= len(steps)
    are_text = all(row.kinds[0] == "word" or row.line.text.startswith('"') for row in body)
    if len(set(labels)) == len(labels) and (rise or are_text):
        return ["", *names]
    raise ragged(header.line.number, len(names), width)


def _headless_start(rows: list[_Row], data_start: int, numeric: list[int], start_is_given: bool) -> int:
    """The index of the first row of a table without names. Only what cannot be data is passed over."""
    for index, (row, following) in enumerate(pairwise(rows[: data_start + 1])):
        stands_apart = following.line.number > row.line.number + 1 and "number" not in row.kinds
        if row.line.is_comment or stands_apart or (len(row.filled) == 1 and row.kinds[0] == "word"):
            continue
        if len(row.cells) != len(rows[data_start].cells):
            raise ragged(row.line.number, len(row.cells), len(rows[data_start].cells))
        if words := [column for column in numeric if row.kinds[column] == "word"]:
            raise ValueError(
                f"line {row.line.number}, column {words[0] + 1}: expected all names or all numbers, "
                f"got {row.cells[words[0]]!r} among numbers; {SKIP_HINT}"
            )
        return index
    if data_start < len(rows) - 1 and not start_is_given:
        first, numbers = rows[data_start], _counting(rows[data_start])
        next_rows = rows[data_start + 1 : data_start + _PROFILE_ROWS]
        # A curve such as cos(x) may well begin 0, 1, but then x rises.
        x = [number(row.cells[0], ".") or 0.0 for row in [first, *next_rows]]
        are_positions = numbers[:2] in ([0, 1], [1, 2]) and (
            len(numbers) > 2 or (not x[0] and x != sorted(x))
        )
        below = [cell for row in next_rows for cell in row.filled]
        are_unlike = 2 * sum(not cell.lstrip("-").isdecimal() for cell in below) > len(below)
        if (are_positions or _are_years(numbers)) and are_unlike:
            line = first.line.number
            raise ValueError(
                f"line {line} may be numbered column names or data; pass skip_rows={line} "
                f"(--skip-rows {line}) to leave it out, or {line - 1} to keep it"
            )
    return data_start
