"""Quick text for frames, where the same words come back with other digits.

Shaping and rasterising a line takes about a millisecond, more than the rest of most frames. DejaVu's digits
have one width and no kerning, so a line can be stamped together from pieces that were each drawn once.
"""

import functools
import math
import re
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties

PHASES = 4  # positions within a pixel, along each side, for which a piece is drawn
REMEMBERED = 4096
_PIECES = re.compile(r"[0-9]|[^0-9]+")
_TO_ZEROS = str.maketrans("123456789", "0" * 9)
# Latin, Greek, Cyrillic and symbols: scripts in which a digit does not reorder or reshape its neighbours.
_SIMPLE = re.compile("[ -\u02ff\u0370-\u052f\u1d00-\u1eff\u2010-\u2027\u2070-\u2bff]+")


class Lettering:
    """A stand-in for a renderer, to give to `Text.draw`."""

    def __init__(self, renderer: RendererAgg) -> None:
        self._renderer = renderer
        self._plain = renderer.new_gc()
        self._measured = functools.lru_cache(REMEMBERED)(renderer.get_text_width_height_descent)
        self._stamp = functools.lru_cache(REMEMBERED)(self._new_stamp)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._renderer, name)

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        # Only a digit at either end changes how far the ink reaches.
        alike = s if ismath or len(s) < 3 else s[0] + s[1:-1].translate(_TO_ZEROS) + s[-1]
        return self._measured(alike, prop, ismath)

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if ismath or angle or gc.get_clip_rectangle() is not None or not _SIMPLE.fullmatch(s):
            self._renderer.draw_text(gc, x, y, s, prop, angle, ismath, mtext)
            return
        zeros, color = s.translate(_TO_ZEROS), tuple(gc.get_rgb())
        bars = self._measured("||", prop, False)[0]
        row, down = divmod(round(y * PHASES), PHASES)
        for piece in _PIECES.finditer(s):
            # Between bars, spaces and side bearings count.
            advance = self._measured(f"|{zeros[: piece.start()]}|", prop, False)[0] - bars
            column, across = divmod(round((x + advance) * PHASES), PHASES)
            pixels, em = self._stamp(piece[0], prop, color, across, down)
            self._renderer.draw_image(
                self._plain, column - em // 2, self._renderer.height - row - em // 2, pixels
            )

    def _new_stamp(
        self, piece: str, prop: FontProperties, color: Any, across: int, down: int
    ) -> tuple[np.ndarray, int]:
        """The piece, bottom row first, with half an em to the left of its origin and half below."""
        dpi = self._renderer.dpi
        em = math.ceil(prop.get_size_in_points() * dpi / 72) + 2
        width = math.ceil(self._measured(f"|{piece}|", prop, False)[0]) + em // 2
        sheet = RendererAgg(width, em + em // 2, dpi)
        pen = sheet.new_gc()
        pen.set_foreground(color, isRGBA=True)
        sheet.draw_text(pen, em // 2 + across / PHASES, em + down / PHASES, piece, prop, 0)
        return np.asarray(sheet.buffer_rgba())[::-1].copy(), em
