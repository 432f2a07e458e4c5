"""A workbook's sheet as text, so that it is read by the same rules as any other table."""

import csv
import io
import re
import zipfile
from typing import Any

from isoloss import checks, limits
from isoloss.data.arrays import check_size
from isoloss.data.names import listing, matching
from isoloss.data.tables.cells import is_ambiguous

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip file (xlsx, ods), and the older xls
SEPARATOR = "\t"
_LAST_CELL = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_PROLOGUE_BYTES = 4096  # a sheet declares its size within these


def sheet_text(content: bytes, sheet: str | int | None, mark: str) -> tuple[bytes, list[str]]:
    """The sheet with one line a row, and notes."""
    import python_calamine as calamine

    try:
        if content.startswith(SIGNATURES[0]):
            _check_declared_size(content)
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            names = book.sheet_names
            shown = [
                one.name for one in book.sheets_metadata if one.visible == calamine.SheetVisibleEnum.Visible
            ]
            wanted = shown if sheet is None else [_named(sheet, names)]
            candidates = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
            chosen = next((one for one in candidates if one.height and one.width > 1), None)
            if chosen is None:
                raise ValueError(f"expected a table of two columns or more, got none in {listing(wanted)}")
            check_size(chosen.height, chosen.width)
            rows = chosen.to_python(skip_empty_area=False)
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"expected a workbook, but it cannot be opened: {error}") from None
    text = io.StringIO()
    csv.writer(text, delimiter=SEPARATOR).writerows([_as_text(cell, mark) for cell in row] for row in rows)
    note = f"Read the sheet {chosen.name!r} of {listing(names)}; sheet (--sheet) chooses another."
    return text.getvalue().encode(), [note] if sheet is None and len(shown) > 1 else []


def _named(sheet: str | int, names: list[str]) -> str:
    if isinstance(sheet, str) and (found := matching(sheet, names)):
        return names[found[0]]
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise ValueError(f"there is no sheet {sheet!r}. The sheets, numbered from 1, are {listing(names)}")


def _check_declared_size(content: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could exhaust memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        checks.within_limit("the unpacked size in bytes", unpacked, limits.FILE_BYTES)
        for name in archive.namelist():
            with archive.open(name) as part:
                last = _LAST_CELL.search(part.read(_PROLOGUE_BYTES)) if "worksheets/" in name else None
            if last:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last[1])))
                cells = f"the number of cells up to {last[1].decode()}{last[2].decode()}"
                checks.within_limit(cells, columns * int(last[2]), limits.TABLE_CELLS)


def _as_text(cell: Any, mark: str) -> str:
    if not isinstance(cell, float):
        return " ".join(str(cell).split())
    text = repr(cell).removesuffix(".0").replace(".", mark)
    return text + "0" if is_ambiguous(text) else text  # 1.1250 cannot be taken for thousands
