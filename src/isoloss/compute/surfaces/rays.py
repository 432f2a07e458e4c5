"""Where rays leave a region."""

from collections.abc import Callable

import numpy as np

Inside = Callable[[np.ndarray], np.ndarray]


def compass(count: int) -> np.ndarray:
    """Unit directions, anticlockwise. With a multiple of four, some lie exactly on the axes."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.where(np.abs(directions) < 1e-12, 0, directions)


def reach(
    inside: Inside, starts: np.ndarray, directions: np.ndarray, shortest: float, longest: float, steps: int
) -> np.ndarray:
    """How far each ray stays inside: 0 if less than `shortest`, infinity if more than `longest`.

    Positive floats sort as their bits do, so bisecting the bits serves every scale, and 63 steps are exact.
    """

    def holds(bits: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            return inside(starts + bits.view(np.float64)[:, None] * directions)

    first, last = (np.full(len(directions), float(length)).view(np.int64) for length in (shortest, longest))
    low, width = first, int(last[0] - first[0])
    for _ in range(min(steps, width.bit_length())):
        width = (width + 1) // 2
        low = low + width * holds(low + width)
    return np.where(holds(last), np.inf, np.where(low == first, 0, low.view(np.float64)))
