"""What the text of one cell means."""

import math
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

# Compared in lower case. The second set could be class labels, so it counts only among numbers.
MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "?", "#n/a", "<na>", "\\n"}
MISSING_NUMBER = MISSING | {"none", "nil", "missing", "-nan", "-", "--", "–", "—", "−", ".", "..", "...", "…"}

# The typeset minus, the dashes typed for it, and the spaces that typesetters put between thousands.
_PLAIN_SIGNS = str.maketrans("−–‐‑－＋．，’\u00a0\u2009\u202f", "-----+.,'   ")
_OTHER_MARK = {".": ",", ",": "."}


def plain_pattern(mark: str) -> str:
    """A number without separators between thousands."""
    return rf"[+-]?(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:[eE][+-]?\d+)?"


_PLAIN = {mark: re.compile(plain_pattern(mark)) for mark in ".,"}
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other}' ])\d{{3}}(?:\1\d{{3}})*(?:[{mark}]\d*)?")
    for mark, other in _OTHER_MARK.items()
}
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Amounts such as $5, 12% or (3.5), and numbers run together by a wrong separator: never names or labels.
_NUMBER_LIKE = re.compile(r"[-+(<>~]?[$€£¥]? ?[-+]?[.,]?\d[\d.,]*(?:[ \t;|]+[-+]?\d[\d.,]*)* ?[%$€£¥)]?")
_DOTTED_DATE = re.compile(r"\d+\.\d\d?\.\d+")


class DecimalMark(NamedTuple):
    """`source` says who settled the mark: the user, the table's own numbers, or nobody."""

    mark: str
    source: Literal["given", "table", "default"]


def number(cell: str, mark: str) -> float | None:
    """The value of a stripped cell: NaN if it is missing, and None if it is text."""
    if cell.lower() in MISSING_NUMBER:
        return math.nan
    cell = cell.translate(_PLAIN_SIGNS)
    if _PLAIN[mark].fullmatch(cell):
        return float(cell.replace(mark, "."))
    if grouped := _GROUPED[mark].fullmatch(cell):
        return float(cell.replace(grouped[1], "").replace(mark, "."))
    return math.inf if cell.lower().lstrip("+-") in ("inf", "infinity", "∞") else None


def kind(cell: str) -> Literal["missing", "number", "word"]:
    """What a stripped cell is meant as, whichever the decimal mark."""
    if cell.lower() in MISSING_NUMBER:
        return "missing"
    if number(cell, ".") is not None or number(cell, ",") is not None:
        return "number"
    is_amount = _NUMBER_LIKE.fullmatch(cell.translate(_PLAIN_SIGNS)) and not _DOTTED_DATE.fullmatch(cell)
    return "number" if is_amount else "word"


def is_ambiguous(cell: str) -> bool:
    """Whether it is like 1,250, which may be a little over one or over a thousand."""
    return bool(AMBIGUOUS.fullmatch(cell.translate(_PLAIN_SIGNS)))


def needs_other_mark(cell: str, mark: str) -> bool:
    return number(cell, mark) is None and number(cell, _OTHER_MARK[mark]) is not None


def decimal_mark(sample: Iterable[str]) -> DecimalMark:
    """The mark that these cells prove, by numbers that can be read in only one way."""
    marked = [cell for cell in set(sample) if "," in cell or "." in cell]
    commas = sum(needs_other_mark(cell, ".") for cell in marked if "," in cell or cell.count(".") > 1)
    count = sum if commas else any  # without a rival, one proof is enough
    points = count(needs_other_mark(cell, ",") for cell in marked)
    return DecimalMark(
        "," if commas > points else ".", "table" if bool(points) != bool(commas) else "default"
    )
