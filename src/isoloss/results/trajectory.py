"""The record of one descent."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Each leaf of `params` has a leading axis of records, the start first; `values` is J on all rows.

    `steps` and `epochs` say when each record was made. If `diverged`, they end at the last finite one.
    """

    params: Any
    values: np.ndarray
    steps: np.ndarray
    epochs: np.ndarray
    diverged: bool = False
    batch_size: int | None = None  # None: all rows
    seed: int | None = None  # None: nothing was random
    learning_rate: float | None = None  # the first step's; None if unknown
    scheduled: bool = False  # whether the rate changes along the way
    method: str = "plain"  # plain, penalised, projected, subgradient or recorded
    description: str = ""
