"""A text file as UTF-8 bytes with a known separator."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

HEAD_LINES = 200  # the header is sought in this many lines that are not blank
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|", " "]
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_SNIFFED_CHARACTERS = 4000
_LINE = re.compile(rb"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")


class Line(NamedTuple):
    number: int
    offset: int
    text: str

    @property
    def is_comment(self) -> bool:
        return self.text.startswith(("# ", "##", "```")) and not self.text.startswith("# of ")


class Source(NamedTuple):
    content: bytes
    separator: str
    skip_rows: int = 0

    def lines(self) -> Iterator[Line]:
        found = islice(enumerate(_LINE.finditer(self.content), 1), self.skip_rows, None)
        return (Line(number, line.start(), line[0].decode(errors="replace")) for number, line in found)


def checked_separator(separator: str) -> str:
    if not isinstance(separator, str):
        raise TypeError(f"separator must be a character, got {separator!r}")
    character = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(character) != 1 or not character.isascii() or character.isalnum() or character in '"\r\n\0':
        raise ValueError(f"separator must be one punctuation mark, 'tab' or 'space'; got {separator!r}")
    return character


def text_source(content: bytes, separator: str | None, skip_rows: int) -> Source:
    content = _as_utf8(content)
    if not skip_rows and (declared := re.match(rb'"?sep=([,;\t|])"?[\r\n]', content)):  # Excel's convention
        separator, skip_rows = separator or declared[1].decode(), 1
    separator = separator or _sniff(Source(content, "", skip_rows))
    return Source(_without_padding(content, separator.encode()), separator, skip_rows)


def _as_utf8(content: bytes) -> bytes:
    import chardet

    examined = _SNIFFED_CHARACTERS if content.isascii() else len(content)  # a first accent may come late
    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=examined)["encoding"]
    if encoding is None:
        raise ValueError("expected a text table (CSV, TSV or spaces) or a workbook, got binary data")
    try:
        return content if encoding == "utf-8" else content.decode(encoding).encode()
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start:,} is not {encoding} text; save the file as UTF-8") from None


def _sniff(source: Source) -> str:
    import clevercsv

    filled = (line.text for line in source.lines() if line.text.strip() and not line.is_comment)
    sample: list[str] = []
    # From the bottom of the head upwards, since titles mislead.
    for text in reversed(list(islice(filled, HEAD_LINES))):
        if len(sample) > 2 and sum(map(len, sample)) > _SNIFFED_CHARACTERS:
            break
        squeezed = re.sub("[ \0]+", " ", text[:_SNIFFED_CHARACTERS]).strip(" \r\n")
        sample.insert(0, re.sub(r" ?([,;\t|]) ?", r"\1", squeezed))
    dialect = clevercsv.Sniffer().sniff("\n".join(sample), delimiters=_SEPARATORS) if sample else None
    return (dialect and dialect.delimiter) or " "


def _without_padding(content: bytes, separator: bytes) -> bytes:
    """Remove the spaces that would make empty cells, or hide an opening quote."""
    if separator == b" ":
        content = content.replace(b"\t", b" ")
        while b"  " in content:
            content = content.replace(b"  ", b" ")
        for end in (b"\n", b"\r"):
            content = content.replace(end + b" ", end).replace(b" " + end, end)
        return content.strip(b" ")
    if b'"' in content and b" " in content:
        return re.sub(re.escape(separator) + b' +"', lambda _: separator + b'"', content)
    return content
