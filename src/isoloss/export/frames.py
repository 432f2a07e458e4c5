"""The frames that films are made of, and which of their pixels change."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from isoloss import limits
from isoloss.checks import real_number, whole_number, within_limit

Box = tuple[int, int, int, int]  # top, bottom, left, right, as in pixels[top:bottom, left:right]

# A frame every 100 seconds is a slide show, and no screen shows a thousand a second.
SLOWEST_FPS, FASTEST_FPS = 0.01, 1000


class Frame(NamedTuple):
    """One picture of a film.

    `pixels` is opaque RGBA, (height, width, 4) uint8, and may be overwritten once the next frame is asked
    for. It is shown for `repeats` ticks. Outside `boxes`, which may overlap or stick out of the picture,
    nothing has changed since the previous frame; None means that anything may have.
    """

    pixels: np.ndarray
    repeats: int = 1
    boxes: Sequence[Box] | None = None


def check_fps(fps: Any) -> float:
    return real_number("fps", fps, least=SLOWEST_FPS, most=FASTEST_FPS)


def check_pixels(pixels: Any, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Return contiguous RGBA pixels, which must have `shape` if that is given."""
    array = np.ascontiguousarray(pixels)
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 4 or not array.size:
        raise ValueError(
            f"a frame must be a (height, width, 4) array of uint8, got {array.shape} of {array.dtype}"
        )
    if shape not in (None, array.shape):
        raise ValueError(f"frames must all have one size: expected the shape {shape}, got {array.shape}")
    within_limit("a frame's longer side", max(array.shape), limits.PIXELS_PER_SIDE)
    return array


def checked(frames: Iterable[Frame | tuple]) -> Iterator[Frame]:
    """Yield at least one well-formed frame, all of one size."""
    shape = None
    for item in frames:
        frame = Frame(*item)
        pixels = check_pixels(frame.pixels, shape)
        shape = pixels.shape
        yield Frame(pixels, whole_number("repeats", frame.repeats), frame.boxes)
    if shape is None:
        raise ValueError("a film needs at least one frame, got none")


def packed(pixels: np.ndarray) -> np.ndarray:
    """View (height, width, 4) bytes as (height, width) words, with red in the lowest byte."""
    return pixels.view("<u4")[..., 0]


class Screen:
    """A private copy of the latest frame, which tells what each new frame alters."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels.copy()
        self.colors = packed(self.pixels)

    def show(self, frame: Frame) -> np.ndarray:
        """Take on `frame`, and return the flat positions of the pixels that changed, each once."""
        height, width = self.colors.shape
        colors = packed(frame.pixels)
        found = [np.empty(0, np.intp)]
        for top, bottom, left, right in [(0, height, 0, width)] if frame.boxes is None else frame.boxes:
            top, left = max(top, 0), max(left, 0)
            box = np.s_[top : max(bottom, top), left : max(right, left)]
            differs = colors[box] != self.colors[box]
            positions = np.flatnonzero(differs)
            if not len(positions):
                continue
            if skipped_per_row := width - differs.shape[1]:
                positions += positions // differs.shape[1] * skipped_per_row
            positions += top * width + left
            self.colors[box] = colors[box]
            found.append(positions)
        return np.concatenate(found)
