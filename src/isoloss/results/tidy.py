"""A grid as CSV, one row a cell."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from isoloss import progress
from isoloss.results.atomic import replacing

_HEIGHT_NAMES = ("objective", "loss")
_FORMULA_STARTS = ("=", "+", "-", "@")  # a spreadsheet runs a cell that starts with one, even in quotes


def write_grid(destination: Path, names: Sequence[str], arrays: Sequence[np.ndarray]) -> None:
    """`names` are those of the axes, and `arrays` are x, y, J and the loss."""
    header = [f"'{name}" if name.lstrip().startswith(_FORMULA_STARTS) else name for name in names]
    if len({*header, *_HEIGHT_NAMES}) < 4:
        header = [f"{name} ({axis})" for name, axis in zip(header, "xy", strict=True)]
    # Excel needs a byte order mark to read UTF-8, and other programs are better off without one.
    encoding = "ascii" if "".join(header).isascii() else "utf-8-sig"
    x, y, values, loss = (np.asarray(array, float) for array in arrays)
    x_texts = list(map(repr, x.tolist()))
    with (
        replacing(destination) as scratch,
        scratch.open("w", encoding=encoding, newline="") as file,
        progress.track("Writing the table", len(y)) as advance,
    ):
        csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow([*header, *_HEIGHT_NAMES])
        for row, y_text in enumerate(map(repr, y.tolist())):
            cells = zip(x_texts, values[row].tolist(), loss[row].tolist(), strict=True)
            file.write("".join([f"{x_text},{y_text},{value!r},{bare!r}\n" for x_text, value, bare in cells]))
            advance(1)
