"""What a benchmark row is, and how its sides are timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

CASES = {}


@dataclass
class Race:
    """The same work done two ways.

    Each side is called with a round number, from which it takes fresh data or a fresh window, so that a
    warm call has seen the shapes but not the values. `agree` raises unless two answers of a round match.
    """

    ours: Callable[[int], object]
    theirs: Callable[[int], object]
    agree: Callable[[object, object], None]
    floor: Callable[[int], object] | None = None  # the same shortcut in NumPy, for this one case
    rounds: int = 5
    their_rounds: int = 3
    notes: list[str] = field(default_factory=list)


@dataclass
class Case:
    work: str
    alternative: str
    target: float
    prepare: Callable[[], Race]


def case(name, *, work, alternative, target):
    """Register a function that prepares a `Race`. `target` is how many times faster isoloss must be."""

    def register(prepare):
        CASES[name] = Case(work, alternative, target, prepare)
        return prepare

    return register


def time_side(side, rounds):
    """The first call's seconds and answer, then the best of `rounds` warm calls."""
    seconds, first_answer = [], None
    for round_number in range(rounds + 1):
        began = time.perf_counter()
        answer = side(round_number)
        seconds.append(time.perf_counter() - began)
        if round_number == 0:
            first_answer = answer
    return seconds[0], first_answer, min(seconds[1:], default=seconds[0])
