"""Many pictures stored as their distinct square tiles, which are packed into sheets of WebP.

Any picture can be put together without decoding the others, and what pictures share is stored once.
"""

import hashlib
import io
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from isoloss.export.frames import check_pixels, packed
from isoloss.export.palette import Palette, Runs, count_colors

TILE_SIDE = 16
# A sheet of a million pixels decodes within one refresh of the screen.
SHEET_COLUMNS = 64
TILES_PER_SHEET = SHEET_COLUMNS**2


class Quality(NamedTuple):
    colors: int | None  # None keeps them all
    tile_side: int


# Best first. Colours go before pixels, and compression is always lossless: lossy WebP smudges text and
# shows the seams between tiles.
QUALITIES = (
    Quality(None, 16),
    Quality(255, 16),
    Quality(96, 16),
    Quality(48, 16),
    Quality(32, 16),
    Quality(32, 12),
    Quality(32, 10),
    Quality(32, 8),
)
# Greater effort takes far longer to save a few per cent.
WEBP_EFFORT = {"method": 1, "quality": 25}

# A few sheets foretell the size of all. A quality foretold to overshoot by more than the margin is skipped.
TRIAL_SHEETS, TRIAL_MARGIN = 4, 1.1
# Each thread holds a few copies of a sheet.
MOST_THREADS = 8


class Mosaic:
    """The pictures added so far.

    `changes` has a list for each picture, of two numbers for each tile that differs from the previous
    picture's: how far its place is past the last such tile's, and 0 for the next new tile or else 1 + the
    number of an earlier one.
    """

    def __init__(self) -> None:
        self.shape: tuple[int, ...] = ()
        self.changes: list[list[int]] = []
        self._latest: np.ndarray | None = None
        self._numbers: dict[bytes, int] = {}
        self._loose_tiles: list[bytes] = []
        self._sheets: list[Runs] = []

    def add(self, pixels: np.ndarray) -> None:
        pixels = check_pixels(pixels, self.shape or None)
        self.shape = pixels.shape
        colors = np.pad(packed(pixels), [(0, -side % TILE_SIDE) for side in pixels.shape[:2]], mode="edge")
        tiles = colors.reshape(-1, TILE_SIDE, colors.shape[1] // TILE_SIDE, TILE_SIDE)
        differs = np.ones(tiles.shape, bool) if self._latest is None else tiles != self._latest
        self._latest = tiles
        changed = np.any(differs.any(axis=1), axis=2)
        steps = np.diff(np.flatnonzero(changed), prepend=0).tolist()
        change = []
        for step, tile in zip(steps, tiles.swapaxes(1, 2)[changed], strict=True):
            change += [step, self._store(tile.tobytes())]
        self.changes.append(change)

    def _store(self, tile: bytes) -> int:
        digest = hashlib.sha256(tile).digest()
        if digest in self._numbers:
            return self._numbers[digest] + 1
        self._numbers[digest] = len(self._numbers)
        self._loose_tiles.append(tile)
        if len(self._loose_tiles) == TILES_PER_SHEET:
            self._close_sheet()
        return 0

    def _close_sheet(self) -> None:
        tiles = self._loose_tiles + self._loose_tiles[-1:] * (-len(self._loose_tiles) % SHEET_COLUMNS)
        grid = np.frombuffer(b"".join(tiles), "<u4").reshape(-1, SHEET_COLUMNS, TILE_SIDE, TILE_SIDE)
        self._sheets.append(Runs.of(grid.swapaxes(1, 2)))
        self._loose_tiles = []

    def encodings(self, budget: int) -> Iterator[tuple[int, list[bytes]]]:
        """Yield a tile's side and the sheets, best first, at each quality that might fit `budget` bytes.

        The lowest quality is always among them. No picture may be added afterwards.
        """
        if self._loose_tiles:
            self._close_sheet()
        count = len(self._sheets)
        trials = sorted({(2 * trial + 1) * count // (2 * TRIAL_SHEETS) for trial in range(TRIAL_SHEETS)})
        others = [number for number in range(count) if number not in trials]
        histogram = cache(lambda: count_colors(self._sheets))
        for quality in QUALITIES:
            palette = Palette(histogram(), quality.colors) if quality.colors else None
            encode = partial(self._encode, palette=palette, tile_side=quality.tile_side)
            sheets = encode(trials)
            foretold = sum(map(len, sheets.values())) * count / len(trials)
            if foretold <= TRIAL_MARGIN * budget or quality == QUALITIES[-1]:
                sheets |= encode(others)
                yield quality.tile_side, [sheets[number] for number in range(count)]

    def _encode(self, numbers: list[int], palette: Palette | None, tile_side: int) -> dict[int, bytes]:
        # Interrupting `map` cancels the sheets not yet begun.
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
            encoded = pool.map(lambda number: _webp(self._sheets[number], palette, tile_side), numbers)
            return dict(zip(numbers, encoded, strict=True))


def _webp(sheet: Runs, palette: Palette | None, tile_side: int) -> bytes:
    if tile_side != TILE_SIDE:
        sheet = _shrunk(sheet, tile_side)
    if palette is None:
        rgb = sheet.colors.view(np.uint8).reshape(-1, 4)[:, :3]
    else:
        rgb = palette.rgb[palette.indices(sheet.colors)]
    pixels = np.repeat(rgb, sheet.lengths, axis=0).reshape(-1, SHEET_COLUMNS * tile_side, 3)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "WEBP", lossless=True, **WEBP_EFFORT)
    return file.getvalue()


def _shrunk(sheet: Runs, tile_side: int) -> Runs:
    """Average over each new pixel's exact area, so that no tile bleeds into its neighbour on the sheet."""
    import av

    pixels = np.repeat(sheet.colors, sheet.lengths).view(np.uint8).reshape(-1, SHEET_COLUMNS * TILE_SIDE, 4)
    height, width = (side * tile_side // TILE_SIDE for side in pixels.shape[:2])
    frame = av.VideoFrame.from_numpy_buffer(pixels, format="rgba")
    return Runs.of(packed(frame.reformat(width, height, interpolation="AREA").to_ndarray()))
