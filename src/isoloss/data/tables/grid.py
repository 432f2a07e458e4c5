"""The rows under the header, split into columns of text."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from isoloss import limits
from isoloss.data.arrays import check_size
from isoloss.data.tables import arrow
from isoloss.data.tables.cells import kind
from isoloss.data.tables.layout import Layout, lines_phrase, ragged
from isoloss.data.tables.source import Source

_FOOTER_BYTES = 4096  # notes under a table are sought within these
_BLOCK_BYTES = 2**20  # what one thread parses at a time, unless rows are long
_LINE_END = r"\r\n?|\n"


class Grid(NamedTuple):
    columns: list[arrow.Cells]
    lines: np.ndarray  # of each row in the file
    notes: list[str]


def read_grid(source: Source, layout: Layout) -> Grid:
    content, start = source.content, layout.first.offset
    end, footnotes = _end_of_data(source, start)
    if end - start > min(limits.TABLE_CELLS, limits.ROWS * layout.width):  # else too short to pass a limit
        breaks = content.count(b"\n", start, end) or content.count(b"\r", start, end)
        check_size(breaks, layout.width)
    has_quotes = content.find(b'"', start, end) >= 0
    irregular: list[Any] = []
    # A copy that Arrow owns: its threads may let go of this while Python exits, and would then abort the
    # process if they needed the interpreter to do so.
    rows = pa.allocate_buffer(end - start)
    memoryview(rows).cast("B")[:] = memoryview(content)[start:end]

    def skip_if_empty(row: Any) -> str:
        irregular.append(row)
        return "skip" if _is_empty(row.text, source.separator) else "error"

    def parse(handler: Any) -> pa.Table:
        names = [str(index) for index in range(layout.width)]
        block = min(max(_BLOCK_BYTES, 200 * len(layout.first.text)), 2**30)
        return pyarrow.csv.read_csv(
            rows,
            # Only a single thread knows the number of an irregular row.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=handler is None, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=source.separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )

    try:
        table = parse(None)
    except pa.ArrowInvalid:
        try:
            table = parse(skip_if_empty)
        except pa.ArrowInvalid as error:
            if not irregular or _is_empty(irregular[-1].text, source.separator):
                raise ValueError(
                    f"the rows cannot be split into cells; is a quote left open? ({error})"
                ) from None
            row = irregular[-1]
            earlier = content.count(b"\n", start, content.find(row.text.encode(), start))
            line = layout.first.number + max(row.number - 1, earlier)
            raise (
                _open_quote(line)
                if row.text.count('"') % 2
                else ragged(line, row.actual_columns, layout.width, hint="")
            ) from None
    check_size(table.num_rows, layout.width)
    lines = np.arange(layout.first.number, layout.first.number + table.num_rows + len(irregular))
    if irregular:
        lines = np.delete(lines, [row.number - 1 for row in irregular])
    if has_quotes:
        _count_breaks_in_cells(table.columns, lines, source.separator)
    notes = [f"Skipped {text!r}, below the data." for text in footnotes]
    if comments := [layout.first.number + row.number - 1 for row in irregular if row.text.startswith("#")]:
        notes.append(f"Skipped the comment on {lines_phrase(comments)}.")
    return Grid(table.columns, lines, notes)


def _is_empty(text: str, separator: str) -> bool:
    return not text.replace(separator, "").strip() or text.startswith("# ")


def _end_of_data(source: Source, start: int) -> tuple[int, list[str]]:
    """Where the rows end, and the lines of plain words under them, such as a credit."""
    end, footnotes = len(source.content), list[str]()
    for line in reversed(source.content[max(start, end - _FOOTER_BYTES) :].splitlines(keepends=True)[1:]):
        text = line.decode(errors="replace").rstrip(source.separator + " \t\r\n\x1a")
        is_one_cell = re.fullmatch(f'"[^"]*"|[^"{re.escape(source.separator)}]*', text)
        if text and not (is_one_cell and kind(text.strip('" ')) == "word"):
            break
        end -= len(line)
        footnotes = [text, *footnotes] if text else footnotes
    return end, footnotes


def _count_breaks_in_cells(columns: list[arrow.Cells], lines: np.ndarray, separator: str) -> None:
    """Move `lines` on past quoted line breaks, and refuse a cell that has swallowed other rows."""
    for cells in columns:
        if not arrow.may_hold(cells, b"\n", b"\r"):
            continue
        breaks = arrow.to_numpy(pc.count_substring_regex(cells, _LINE_END), np.int64)
        lines += np.cumsum(breaks) - breaks
        rows = np.flatnonzero(breaks)
        for row, text in zip(rows, arrow.texts_at(cells, rows), strict=True):
            later = re.split(_LINE_END, text, maxsplit=1)[-1]
            parts = later.split(separator)
            if len(parts) >= len(columns) and any(kind(part.strip()) == "number" for part in parts):
                raise _open_quote(lines[row])


def _open_quote(line: int) -> ValueError:
    return ValueError(f"line {line} opens a quote that it does not close")
