"""A column of text as numbers, classes or labels."""

import re
import unicodedata
from contextlib import suppress
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isoloss.data.arrays import ClassNames
from isoloss.data.names import listing
from isoloss.data.tables import arrow
from isoloss.data.tables import cells as grammar
from isoloss.data.tables.layout import SEPARATOR_HINT

DECIMAL_HINT = "say which is the decimal mark with decimal='.' or ',' (--decimal)"
_COMMON_GAPS = arrow.from_strings([*grammar.MISSING_NUMBER, *map(str.upper, grammar.MISSING_NUMBER)])
_Masked: TypeAlias = tuple[arrow.Cells, arrow.Cells | None]  # cells, and which are not gaps


class Column:
    """`sample` is some of the stripped cells, from all over the column. A missing value is NaN."""

    def __init__(
        self,
        name: str,
        cells: arrow.Cells,
        sample: list[str],
        lines: np.ndarray,
        decimal: grammar.DecimalMark,
    ) -> None:
        self.name, self.cells, self.sample, self.lines, self.decimal = name, cells, sample, lines, decimal
        self.values = np.empty(0)
        self.word_rows = self.unusual_rows = np.empty(0, np.int64)
        self.kind: Literal["numbers", "text", "empty"] = "text"

    def parse(self) -> None:
        """Set `kind` and, for a column that is mostly numbers, `values` and `word_rows`."""
        kinds = {grammar.kind(cell) for cell in self.sample[:1]}
        if kinds != {"number"}:
            kinds = set(map(grammar.kind, set(self.sample)))
        if "word" in kinds and "number" not in kinds:
            return
        # Most columns hold only plain numbers and gaps, and need no look at each cell's form.
        if self.decimal.mark == "." or not arrow.may_hold(self.cells, b"."):
            with suppress(pa.ArrowInvalid):
                self.values = self._parse_usual()
        words = self._parse_unusual() if not self.values.size else 0
        numbers = len(self.values) - np.count_nonzero(np.isnan(self.values)) + len(self.word_rows) - words
        self.kind = "text" if words > numbers else "numbers" if numbers else "empty"

    def numbers(self, used: np.ndarray, separator: str) -> np.ndarray:
        """The values, once it is certain that each of the `used` rows holds a finite number or none."""
        for row in self.word_rows[used[self.word_rows]][:1]:
            text = self.text(row)
            hint = (
                f"; {SEPARATOR_HINT}" if set(text) & set(" ;\t|") and grammar.kind(text) == "number" else ""
            )
            hint = f"; {DECIMAL_HINT}" if grammar.needs_other_mark(text, self.decimal.mark) else hint
            raise self.error(row, f"expected a number, got {text[:60]!r}{hint}")
        for row in np.flatnonzero(np.isinf(self.values))[:1]:
            raise self.error(row, f"expected a finite number, got {self.text(row)!r}")
        if (row := self._ambiguous_row(separator)) is not None:
            raise self.error(row, f"{self.text(row)!r} may be thousands or a fraction; {DECIMAL_HINT}")
        return self.values

    def classes(self, used: np.ndarray) -> tuple[np.ndarray, ClassNames]:
        """Two labels as 0 and 1, the later in sort order being 1."""
        labels, codes = self.labels
        counts = np.bincount(codes[used], minlength=len(labels))
        found = [code for code in np.flatnonzero(counts) if labels[code]]
        if len(found) != 2:
            rarest = min(found, key=lambda code: counts[code])
            row = int(np.argmax((codes == rarest) & used))
            raise self.error(
                row,
                f"expected numbers or two classes, got {labels[rarest][:60]!r}; the column holds "
                f"{len(found):,}: {listing((labels[code][:60] for code in found), most=8)}",
            )
        return (codes == found[1]).astype(np.float64), (labels[found[0]], labels[found[1]])

    @cached_property
    def labels(self) -> tuple[list[str], np.ndarray]:
        """The sorted labels, "" for a missing one, and each row's index among them."""
        found, codes = arrow.distinct(self.cells)
        tidy = [unicodedata.normalize("NFC", text.strip()) for text in found]
        tidy = ["" if text.lower() in grammar.MISSING else text for text in tidy]
        positions = {label: position for position, label in enumerate(sorted({"", *tidy}))}
        return list(positions), np.array([positions[label] for label in tidy])[codes]

    def text(self, row: int) -> str:
        return self.cells[int(row)].as_py().strip()

    def error(self, row: int, problem: str) -> ValueError:
        column = self.name if re.fullmatch(r"column \d+", self.name) else f"column {self.name!r}"
        return ValueError(f"line {self.lines[row]}, {column}: {problem}")

    def _plain_numbers(self, cells: arrow.Cells, is_plain: arrow.Cells | None) -> np.ndarray:
        if self.decimal.mark != ".":
            cells = pc.replace_substring(cells, self.decimal.mark, ".")
        if is_plain is None or pc.all(is_plain).as_py():
            return arrow.to_numpy(cells, np.float64)
        values = np.full(len(cells), np.nan)
        values[arrow.to_numpy(is_plain, bool)] = arrow.to_numpy(cells.filter(is_plain), np.float64)
        return values

    def _parse_usual(self) -> np.ndarray:
        """Chunk by chunk, moving on to a dearer way to find gaps only once a cheaper one has failed."""
        values, start, ways = np.empty(len(self.cells)), 0, [_without_gaps, _with_empty_cells, _with_marks]
        for chunk in self.cells.chunks:
            while True:
                try:
                    values[start : start + len(chunk)] = self._plain_numbers(*ways[0](chunk))
                    break
                except pa.ArrowInvalid:
                    ways = ways[1:]
                    if not ways:
                        raise
            start += len(chunk)
        return values

    def _parse_unusual(self) -> int:
        """Parse a column that holds more than plain numbers; count the cells that are nothing like one."""
        mark, cells = self.decimal.mark, pc.utf8_trim_whitespace(self.cells)
        is_plain = pc.match_substring_regex(cells, f"^{grammar.plain_pattern(mark)}$")
        self.values = self._plain_numbers(cells, is_plain)
        self.unusual_rows = np.flatnonzero(~arrow.to_numpy(is_plain, bool))
        found, codes = arrow.distinct(cells.filter(pc.invert(is_plain)))
        numbers = [grammar.number(text, mark) for text in found]
        self.values[self.unusual_rows] = np.array(numbers, np.float64)[codes]
        self.word_rows = self.unusual_rows[np.array([number is None for number in numbers], bool)[codes]]
        is_word = [
            number is None and grammar.kind(text) == "word"
            for text, number in zip(found, numbers, strict=True)
        ]
        return int(np.count_nonzero(np.array(is_word, bool)[codes]))

    def _ambiguous_row(self, separator: str) -> int | None:
        """A row like 1,250 that the rest of the table does not settle."""
        mark, source = self.decimal
        if source == "given":
            return None
        # Even 1.250 needs evidence between semicolons, which go with decimal commas, or beside a plain 980.
        has_hundreds = separator != "," and any(len(cell) == 3 and cell.isdecimal() for cell in self.sample)
        if source == "default" and (separator == ";" or mark == "," or has_hundreds):
            found = arrow.to_numpy(
                pc.match_substring_regex(self.cells, rf"^\s*{grammar.AMBIGUOUS.pattern}\s*$"), bool
            )
            if found.any():
                return int(found.argmax())
        rows = self.unusual_rows[~np.isnan(self.values[self.unusual_rows])]
        texts = arrow.texts_at(self.cells, rows)
        grouped = {
            text: row for text, row in zip(texts[::-1], rows[::-1], strict=True) if ",."[mark == ","] in text
        }
        doubtful = [row for text, row in grouped.items() if grammar.is_ambiguous(text)]
        if not doubtful or len(doubtful) < len(grouped):
            return None
        # Among fractions, a lone 1,250 may well be a slip for 1.250.
        return int(min(doubtful)) if source == "default" or np.nanmax(self.values % 1) > 0 else None


def _without_gaps(cells: arrow.Cells) -> _Masked:
    return cells, None


def _with_empty_cells(cells: arrow.Cells) -> _Masked:
    return cells, pc.cast(pc.binary_length(cells), pa.bool_())


def _with_marks(cells: arrow.Cells) -> _Masked:
    cells = pc.ascii_trim_whitespace(cells) if arrow.may_hold(cells, b" ") else cells
    return cells, pc.invert(pc.is_in(cells, _COMMON_GAPS))
