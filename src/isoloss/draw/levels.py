"""Which contours to draw."""

from collections.abc import Sequence

import numpy as np

RINGS = 8
# How many times the 97th percentile of the heights exceeds their median. A bowl gives 2.5 to 10.
STEEP, SHALLOW = 12.0, 2.0


def choose_levels(grids: Sequence[np.ndarray]) -> np.ndarray:
    """Rising levels for all `grids`, which space a bowl's rings evenly. A flat surface has none."""
    values = np.concatenate([np.ravel(grid[:: 1 + len(grid) // 100]) for grid in grids]).astype(float)
    values = values[np.isfinite(values)]
    if not values.size:
        return np.empty(0)
    lowest = min(float(np.min(grid, where=np.isfinite(grid), initial=np.inf)) for grid in grids)
    heights = values - lowest
    bottom, median, top = np.percentile(heights, [0.5, 50, 97])
    top = top or heights.max()
    rounding = 16 * np.finfo(np.result_type(grids[0], np.float32)).eps * abs(lowest)
    if top <= rounding:
        return np.empty(0)
    rings = np.arange(1, RINGS + 3) / RINGS
    if median > 0 and top / median > STEEP:
        bottom = max(bottom, median * 1e-3)
        chosen = bottom * (top / bottom) ** ((rings - rings[0]) / (1 - rings[0]))
    else:
        chosen = top * rings ** (1 if top < SHALLOW * median else 2)
    return np.unique(lowest + chosen[chosen < heights.max()])
