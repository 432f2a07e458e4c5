"""Lines of text whose numbers change in every frame. Setting them afresh would take a fifth of the frame."""

import functools
import math
import re
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text

from isoloss.draw import text

PHASES = 4  # places within a pixel at which a piece is kept, so that digits stay evenly spaced
_PIECES = re.compile(r"[0-9]|[^0-9]+")


class Counter(Artist):
    """Draws a level `line` on its baseline, from the kept pixels of each digit and each run of words."""

    def __init__(self, line: Text) -> None:
        super().__init__()
        self.line = line
        line.set_animated(True)  # so that its owner leaves it out

    def draw(self, renderer: Any) -> None:
        line = self.line
        if not self.get_visible():
            return
        own: Any = getattr(self.figure.canvas, "renderer", None)
        if renderer is not own:
            line.draw(renderer)
            return
        size, is_bold = float(line.get_fontsize()), line.get_fontweight() == "bold"
        pieces = _PIECES.findall(line.get_text())
        edges = np.cumsum([0, *(_advance(piece, is_bold) for piece in pieces)]) * size * renderer.dpi
        x, y = line.get_transform().transform(line.get_position())
        x -= edges[-1] / 2 if line.get_horizontalalignment() == "center" else 0
        margin, context = _margin(size, renderer.dpi), renderer.new_gc()
        for piece, edge in zip(pieces, edges, strict=False):
            left, phase = divmod(round((x + edge) * PHASES), PHASES)
            pixels = _pixels(piece, size, is_bold, line.get_color(), renderer.dpi, phase)
            renderer.draw_image(context, left - margin, round(y) - margin, pixels)


@functools.lru_cache(maxsize=1024)
def _advance(piece: str, is_bold: bool) -> float:
    """Inches for each point of size. Between two bars, a piece's own side bearings and spaces count."""
    return text.width(f"|{piece}|", 1.0, is_bold) - text.width("||", 1.0, is_bold)


def _margin(size: float, dpi: float) -> int:
    return math.ceil(0.3 * size * dpi / 72)  # holds a descender


@functools.lru_cache(maxsize=1024)
def _pixels(piece: str, size: float, is_bold: bool, color: str, dpi: float, phase: int) -> np.ndarray:
    margin = _margin(size, dpi)
    width, height = math.ceil(_advance(piece, is_bold) * size * dpi) + 2 * margin, 5 * margin
    renderer = RendererAgg(width, height, dpi)
    context = renderer.new_gc()
    context.set_foreground(color)
    renderer.draw_text(context, margin + phase / PHASES, height - margin, piece, text.font(size, is_bold), 0)
    return np.array(renderer.buffer_rgba())[::-1].copy()
