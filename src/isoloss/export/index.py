"""A folder of lessons as one PDF deck, and as an offline page of links."""

from collections.abc import Mapping, Sequence
from html import escape
from importlib import resources
from pathlib import Path
from string import Template
from typing import NamedTuple
from urllib.parse import quote

from isoloss.results.atomic import replacing

_LINKS = {".html": "Try it", ".mp4": "MP4", ".gif": "GIF", ".pdf": "PDF", ".png": "PNG", ".txt": "Notes"}


class Entry(NamedTuple):
    name: str
    headline: str = ""
    caption: str = ""
    alt: str = ""
    files: Sequence[str] = ()
    failure: str = ""
    seconds: float = 0.0


def write_deck(path: Path, slides: Mapping[str, Path]) -> None:
    """Join one-page PDFs, with a bookmark for each."""
    from pypdf import PdfWriter

    deck = PdfWriter()
    for name, slide in slides.items():
        deck.append(slide, outline_item=name)
    with replacing(path) as scratch:
        deck.write(scratch)


def write_index(path: Path, entries: Sequence[Entry]) -> None:
    template = Template((resources.files(__package__) / "assets" / "index.html").read_text(encoding="utf-8"))
    built = sum(not entry.failure for entry in entries)
    deck = f'<a href="deck.pdf">All {built} slides as one PDF</a>' if built else ""
    page = template.substitute(deck=deck, lessons="\n".join(map(_card, entries)))
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _card(entry: Entry) -> str:
    name = f"<p class=name>{escape(entry.name)}</p>"
    if entry.failure:
        return f"<li>{name}<h2>Not built</h2><p>{escape(entry.failure)}</p></li>"
    links = "".join(
        f'<a href="{quote(entry.name + kind)}">{words}</a>'
        for kind, words in _LINKS.items()
        if entry.name + kind in entry.files
    )
    picture = quote(f"{entry.name}.png")
    return (
        f'<li><a href="{picture}"><img src="{picture}" alt="{escape(entry.alt)}" loading="lazy"></a>'
        f"{name}<h2>{escape(entry.headline)}</h2><p>{escape(entry.caption)}</p>"
        f'<nav aria-label="Files of {escape(entry.name)}">{links}</nav></li>'
    )
