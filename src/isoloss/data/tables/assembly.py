"""From a grid of text to a data set."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from isoloss.data.arrays import coding_note
from isoloss.data.dataset import Dataset
from isoloss.data.names import counted, listing
from isoloss.data.tables import arrow
from isoloss.data.tables.cells import DecimalMark, decimal_mark
from isoloss.data.tables.choice import Choice
from isoloss.data.tables.column import Column
from isoloss.data.tables.grid import Grid
from isoloss.data.tables.layout import lines_phrase
from isoloss.data.tables.totals import summary_rows

# The decimal mark, and which columns are plainly text, are judged on about this many cells.
_SAMPLED_CELLS = 2000
_LEAST_SAMPLED_ROWS = 20


def parsed_columns(grid: Grid, header: list[str] | None, decimal: str | None) -> list[Column]:
    count = len(grid.lines)
    size = min(count, max(_LEAST_SAMPLED_ROWS, _SAMPLED_CELLS // len(grid.columns)))
    rows = np.sort(np.random.default_rng(0).choice(count, size, replace=False))
    samples = [arrow.texts_at(cells, rows) for cells in grid.columns]
    mark = (
        DecimalMark(decimal, "given") if decimal else decimal_mark(cell for some in samples for cell in some)
    )
    columns = [
        Column(name, cells, sample, grid.lines, mark)
        for name, cells, sample in zip(_names(header, len(samples)), grid.columns, samples, strict=True)
    ]
    # Threads gain only where a column outweighs the cost of handing it over.
    with ThreadPoolExecutor() as pool:
        list((pool.map if count > _SAMPLED_CELLS else map)(Column.parse, columns))
    return columns


def assemble(columns: list[Column], choice: Choice, name: str, separator: str, notes: list[str]) -> Dataset:
    modelled = [*choice.features, choice.target]
    chosen = [*modelled, choice.groups] if choice.groups else modelled
    lines = choice.target.lines
    used = np.ones(len(lines), bool)
    notes = [*notes, *choice.notes]
    if summaries := summary_rows(columns, modelled, len(lines)):
        used[summaries] = False
        notes.append(f"Left out the total or mean on {lines_phrase(lines[summaries].tolist())}.")
    for column in chosen:
        if column.kind == "empty":
            raise ValueError(f"column {column.name!r} has no values")
    values = {column: column.numbers(used, separator) for column in modelled if column.kind == "numbers"}
    gaps = {column: _gaps(column, column in modelled) for column in chosen}
    incomplete = np.flatnonzero(used & np.logical_or.reduce(list(gaps.values())))
    used[incomplete] = False
    dropped = _not_blank(columns, incomplete)
    for_want_of = [column.name for column in gaps if gaps[column][dropped].any()]
    if not used.any():
        raise ValueError(f"every row lacks a value in one of {listing(for_want_of)}; choose other features")
    classes = {}
    for column in modelled:
        if column.kind == "text":
            values[column], classes[column] = column.classes(used)
            notes.append(coding_note(column.name, classes[column]))
    if dropped.size:
        notes.append(
            f"Dropped {counted(dropped.size, 'row')} with no value in {listing(for_want_of)} "
            f"({lines_phrase(lines[dropped].tolist())})."
        )
    rows = slice(None) if used.all() else used
    return Dataset(
        np.stack([values[column][rows] for column in choice.features]).T,
        values[choice.target][rows],
        [column.name for column in choice.features],
        choice.target.name,
        name,
        classes.get(choice.target),
        np.array(choice.groups.labels[0])[choice.groups.labels[1][rows]] if choice.groups else None,
        dropped_rows=dropped.size,
        notes=notes,
        lines=lines[rows],
    )


def _gaps(column: Column, is_modelled: bool) -> np.ndarray:
    return np.isnan(column.values) if is_modelled and column.kind == "numbers" else column.labels[1] == 0


def _not_blank(columns: list[Column], rows: np.ndarray) -> np.ndarray:
    blank = rows
    for column in columns:
        if blank.size:
            blank = blank[np.array([not text for text in arrow.texts_at(column.cells, blank)])]
    return np.setdiff1d(rows, blank, assume_unique=True)


def _names(header: list[str] | None, width: int) -> list[str]:
    """A different name for each column."""
    uses = Counter(header or ())
    return [
        f"column {number}" if not name else name if uses[name] == 1 else f"{name} (column {number})"
        for number, name in enumerate(header or [""] * width, 1)
    ]
