"""Rows of features with their targets."""

from dataclasses import dataclass

import numpy as np


@dataclass(eq=False)
class Dataset:
    X: np.ndarray
    y: np.ndarray
    feature_names: tuple[str, ...] = ()
    target_name: str = "y"
    name: str = ""
    class_names: tuple[str, str] | None = None
    is_standardized: bool = False

    def __post_init__(self) -> None:
        self.y = np.asarray(self.y, float)
        self.X = np.asarray(self.X, float).reshape(len(self.y), -1)
        self.feature_names = self.feature_names or tuple(f"x{i + 1}" for i in range(self.X.shape[1]))

    def signs(self) -> np.ndarray:
        return np.where(self.y == self.y.max(), 1.0, -1.0)

    def standardized(self) -> "Dataset":
        return Dataset(
            (self.X - self.X.mean(0)) / self.X.std(0),
            self.y,
            self.feature_names,
            self.target_name,
            self.name,
            self.class_names,
            True,
        )
