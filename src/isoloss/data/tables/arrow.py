"""Arrow to NumPy and back, through buffers: Arrow's own converters import pandas wherever it is installed."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = pa.ChunkedArray | pa.Array


def to_numpy(values: Any, dtype: type) -> np.ndarray:
    """Values without nulls, converted by Arrow; text is parsed."""
    stored = np.dtype(np.uint8 if dtype is bool else dtype)
    converted = pc.cast(values, pa.from_numpy_dtype(stored))
    parts = [
        np.frombuffer(chunk.buffers()[1], stored, len(chunk), chunk.offset * stored.itemsize)
        for chunk in _chunks(converted)
    ]
    return (parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, stored), *parts])).view(dtype)


def from_numpy(values: np.ndarray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def from_strings(strings: Iterable[str]) -> pa.Array:
    encoded = [string.encode() for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def distinct(cells: Cells) -> tuple[list[str], np.ndarray]:
    """The different cells, and for each cell its index among them."""
    found = pc.unique(cells)
    return found.to_pylist(), to_numpy(pc.index_in(cells, value_set=found), np.int32)


def may_hold(cells: Cells, *fragments: bytes) -> bool:
    """A quick look for fragments in all the cells run together, to spare a search of each."""
    stored = (chunk.buffers()[2].to_pybytes() for chunk in _chunks(cells) if chunk.buffers()[2])
    return any(fragment in text for text in stored for fragment in fragments)


def texts_at(cells: Cells, rows: np.ndarray) -> list[str]:
    # Arrow's `take` first joins all the chunks, which a few rows are not worth.
    few = len(rows) * 500 < len(cells)
    picked = (
        [cells[row].as_py() for row in rows.tolist()] if few else cells.take(from_numpy(rows)).to_pylist()
    )
    return [text.strip() for text in picked]


def _chunks(values: Cells) -> list[pa.Array]:
    return [chunk for chunk in getattr(values, "chunks", [values]) if len(chunk)]
