"""The objective on a grid."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Surface:
    """`values[j, i]` is J at `(x[i], y[j])`, as `contour` takes it; `loss` is J without the penalty."""

    x: np.ndarray
    y: np.ndarray
    values: np.ndarray
    loss: np.ndarray
    x_name: str = "x"
    y_name: str = "y"
    description: str = ""
