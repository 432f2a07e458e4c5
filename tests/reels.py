"""Small films drawn with Pillow, for the tests of the writers."""

import errno
import signal
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image, ImageDraw

from isoloss.export.frames import Frame

BANDS = [(255, 255, 255), (246, 246, 246), (240, 240, 240), (228, 228, 228), (20, 22, 26), (0, 0, 0)]
PATH_COLORS = [(0, 114, 178), (213, 94, 0), (0, 158, 115)]
OVERSAMPLING = 2


def slides(count, width=240, height=136, seed=0):
    """Grey bands, with anti-aliased paths that grow and a clock that ticks."""
    size = np.array([width, height]) * OVERSAMPLING
    image = Image.new("RGBA", tuple(size.tolist()))
    draw = ImageDraw.Draw(image)
    for number, color in enumerate(BANDS):
        draw.rectangle([number * size[0] // len(BANDS), 0, *size], color)
    walks = (np.random.default_rng(seed).normal(0, 0.02, (3, count + 1, 2)).cumsum(axis=1) + 0.5) * size
    pictures = []
    for step in range(count):
        for walk, color in zip(walks, PATH_COLORS, strict=True):
            draw.line(walk[step : step + 2].ravel().tolist(), color, width=7)
        draw.rectangle([0, 0, 70, 30], "white")
        draw.text((2, 2), str(step), "black", font_size=24)
        pictures.append(np.array(image.reduce(OVERSAMPLING)))
    return pictures


def flat(color, width=32, height=32):
    return np.full((height, width, 4), (*color, 255), np.uint8)


def noise(count, width=96, height=64):
    return list(
        np.random.default_rng(0).integers(0, 256, (count, height, width, 4), np.uint8) | flat((0, 0, 0), 1, 1)
    )


def reused(pictures, hints=False):
    """Frames in one buffer, which is wiped at the end. Hints overlap and stick out of the picture."""
    buffer = pictures[0].copy()
    for picture in pictures:
        rows, columns = np.nonzero((picture != buffer).any(axis=2))
        boxes = [(-30, -5, 0, 9)]
        if len(rows):
            top, bottom, left, right = rows.min(), rows.max() + 1, columns.min(), columns.max() + 1
            boxes += [(top + 3, bottom + 999, left, right), (top - 999, top + 5, left - 9, right + 999)]
        buffer[...] = picture
        yield Frame(buffer, 1, boxes if hints else None)
    buffer[...] = 0


def failing(items, error):
    yield from items
    raise error


@contextmanager
def old_file_survives(path):
    path.write_bytes(b"old")
    yield
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


@contextmanager
def disk_fills_after(size):
    """Expect the OSError of a write that the system refuses once a file has `size` bytes."""
    resource = pytest.importorskip("resource", reason="needs a limit on the size of files")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        with pytest.raises(OSError) as raised:
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert raised.value.errno == errno.EFBIG
