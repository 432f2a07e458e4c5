"""A plane set against one problem: what it moves, and what it hides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isoloss import checks
from isoloss.compute import vectors
from isoloss.compute.surfaces.plane import Plane
from isoloss.objective.linear import LinearProblem
from isoloss.objective.problem import Problem


@dataclass(frozen=True, eq=False)
class Section:
    """`frame` has the rows origin, u and v, flat. `refitted` marks the entries that are minimised over."""

    problem: Problem
    frame: np.ndarray
    refitted: np.ndarray

    @classmethod
    def of(cls, problem: Problem, plane: Plane, hidden: str | None) -> "Section":
        if hidden is not None:
            checks.one_of("hidden", hidden, ("frozen", "refit"))
        frame = np.stack([vectors.flatten(part) for part in (plane.origin, plane.u, plane.v)])
        if not np.isfinite(frame).all():
            raise ValueError("the plane's origin and directions must be finite, got NaN or infinity")
        count = vectors.parameter_count(problem)
        frame[:, count:] = 0
        refitted = (frame[1] == 0) & (frame[2] == 0)
        if hidden == "refit" and (~refitted).sum() > np.linalg.matrix_rank(_unit_rows(frame[1:])):
            raise ValueError(
                'hidden="refit" needs axes that are single parameters, as Plane.of gives; '
                f"these move {(~refitted).sum():,} parameters together"
            )
        refitted[count:] = False
        if hidden != "refit":
            refitted[:-1] = False
            refitted[-1] &= hidden is None and isinstance(problem, LinearProblem)
        return cls(problem, frame, refitted)

    @cached_property
    def plane(self) -> Plane:
        return Plane(*(vectors.unflatten(row, self.problem.params) for row in self.frame))

    @cached_property
    def penalized(self) -> np.ndarray:
        return vectors.penalized_entries(self.problem)

    @cached_property
    def moved(self) -> np.ndarray:
        return (self.frame[1] != 0) | (self.frame[2] != 0)

    @cached_property
    def entries(self) -> tuple[int | None, int | None]:
        """For each axis, the entry whose value its coordinate is, if there is one."""

        def entry(axis: int) -> int | None:
            moved = np.flatnonzero(self.frame[axis])
            is_exact = len(moved) == 1 and np.array_equal(self.frame[:, moved[0]], np.eye(3)[axis])
            return int(moved[0]) if is_exact else None

        return entry(1), entry(2)

    @cached_property
    def weight_frame(self) -> np.ndarray:
        return self.frame[:, self.penalized]

    @cached_property
    def weight_indices(self) -> tuple[int | None, ...]:
        return tuple(
            int(self.penalized[:entry].sum()) if entry is not None and self.penalized[entry] else None
            for entry in self.entries
        )

    @cached_property
    def refits_weights(self) -> bool:
        return bool((self.refitted & self.penalized).any())

    @cached_property
    def refits_only_intercept(self) -> bool:
        return isinstance(self.problem, LinearProblem) and bool(self.refitted[-1]) and not self.refits_weights

    @cached_property
    def held(self) -> int:
        """How many dimensions are neither in the plane nor refitted."""
        return vectors.parameter_count(self.problem) - 2 - int(self.refitted.sum())

    @cached_property
    def is_flat(self) -> bool:
        """Whether u and v fail to span a plane."""
        return bool(np.linalg.matrix_rank(_unit_rows(self.frame[1:, self.moved])) < 2)

    def vectors_at(self, points: np.ndarray) -> np.ndarray:
        """Flat parameters on the plane itself, before anything is refitted."""
        return self.frame[0] + points @ self.frame[1:]

    def coordinates(self, flat: np.ndarray) -> np.ndarray:
        """The nearest points of the plane."""
        if None not in self.entries:
            return flat[..., np.array(self.entries)]
        return (flat - self.frame[0]) @ self._dual

    @cached_property
    def _dual(self) -> np.ndarray:
        axes = self.frame[1:]
        return np.linalg.pinv(_unit_rows(axes)) / np.abs(axes).max(axis=1)

    @cached_property
    def scores(self) -> np.ndarray:
        """A linear model's predictions are scores[0] + x·scores[1] + y·scores[2]."""
        used = np.flatnonzero(self.frame[:, :-1].any(axis=0))
        X = self.problem.data.X
        weights, columns = (self.frame[:, used], X[:, used]) if len(used) <= 2 else (self.frame[:, :-1], X)
        return weights @ columns.T + self.frame[:, -1:]


def _unit_rows(axes: np.ndarray) -> np.ndarray:
    sizes = np.abs(axes).max(axis=1, keepdims=True, initial=0)
    return axes / np.where(sizes > 0, sizes, 1)
