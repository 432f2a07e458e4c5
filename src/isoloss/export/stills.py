"""PDF, SVG and PNG files, the same bytes on every run."""

import io
from typing import Any

from matplotlib.figure import Figure

from isoloss.draw.theme import own_settings
from isoloss.export.formats import STILL_FORMATS
from isoloss.results.atomic import PathLike, check_destination, replacing

_UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def write_still(figure: Figure, path: PathLike) -> None:
    destination = check_destination(path, STILL_FORMATS)
    with replacing(destination) as scratch:
        scratch.write_bytes(render(figure, destination.suffix.lower()[1:]))


def render(figure: Figure, kind: str) -> bytes:
    """In memory, since matplotlib reports a disk that fills under a PDF as an error of zlib's."""
    file = io.BytesIO()
    # Flat slides compress nearly as well at zlib's level 3, in half the time of its default.
    options: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
    with own_settings():
        figure.savefig(file, format=kind, metadata=_UNDATED[kind], **options)
    return file.getvalue()
