"""The objective as a function of a plane's two coordinates."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isoloss import checks
from isoloss.compute import solvers, vectors
from isoloss.compute.surfaces import budget, grids, minimum, projection, window
from isoloss.compute.surfaces.ball import CrossSection, Region, cross_section
from isoloss.compute.surfaces.checkpoint import Checkpoint
from isoloss.compute.surfaces.entries import entry_name
from isoloss.compute.surfaces.heights import Heights
from isoloss.compute.surfaces.plane import Plane, Window, shaped_for
from isoloss.compute.surfaces.section import Section
from isoloss.compute.surfaces.shortcuts import heights_of
from isoloss.objective.linear import LinearProblem
from isoloss.objective.problem import Problem, require_problem
from isoloss.objective.pytrees import PyTree
from isoloss.results.atomic import PathLike
from isoloss.results.solution import Solution
from isoloss.results.surface import Surface
from isoloss.results.trajectory import Trajectory

Resolution = int | tuple[int, int]
# Odd, so that the middle of a symmetric window is a cell. The coarser is for planes through large models.
FINE_RESOLUTION, COARSE_RESOLUTION = 201, 51


class Slice:
    """A problem on a plane. All results are NumPy.

    Outside the plane, a linear model's intercept is refitted at every point and the rest is held.
    `hidden="frozen"` holds it all, and `hidden="refit"` minimises J over it all. `solution`, the
    problem's own, spares solving it again. `memory` bounds the working memory: bytes, or "2 GB".
    """

    def __init__(
        self,
        problem: Problem,
        plane: Plane | None = None,
        *,
        hidden: str | None = None,
        solution: Solution | None = None,
        memory: float | str | None = None,
    ) -> None:
        self.problem, self._solution = require_problem(problem), solution
        self._memory = budget.in_bytes(memory)
        if hidden is not None:
            checks.one_of("hidden", hidden, ("frozen", "refit"))
        self.plane = self._default_plane(hidden) if plane is None else shaped_for(problem, plane)
        self._section = Section.of(problem, self.plane, hidden)
        if self._section.is_flat:
            raise ValueError("the plane's u and v must be two different directions; use isoloss.line for one")
        named = [None if entry is None else entry_name(problem, entry) for entry in self._section.entries]
        self.x_name, self.y_name = self.plane.x_name or named[0] or "x", self.plane.y_name or named[1] or "y"
        self._minima: dict[bool, Solution] = {}

    @property
    def weight_indices(self) -> tuple[int | None, ...]:
        """For each axis, the index into the flat penalised weights that it is exactly, else None."""
        return self._section.weight_indices

    @property
    def refits_weights(self) -> bool:
        return self._section.refits_weights

    @property
    def is_complete(self) -> bool:
        """Whether no weight is hidden, so that the problem's optima lie on the slice."""
        section = self._section
        hides_intercept = isinstance(self.problem, LinearProblem) and self.problem.has_intercept
        return vectors.parameter_count(self.problem) - (hides_intercept and not section.moved[-1]) == 2

    @cached_property
    def hidden_note(self) -> str:
        """What became of the parameters outside the plane, in a few words for a caption."""
        section, problem = self._section, self.problem
        if section.held + section.refitted.sum() == 0:
            return ""
        if not isinstance(problem, LinearProblem):
            return f"other parameters {'refitted' if section.refitted.any() else 'held fixed'}"
        notes, held = [], "held at the solution" if self.plane.is_at_solution else "held fixed"
        if problem.has_intercept and not section.moved[-1]:
            notes.append("intercept refitted" if section.refitted[-1] else f"intercept {held}")
        others = section.held + int(section.refitted.sum()) - len(notes)
        if others:
            kind = "direction" if None in section.entries else "weight"
            fate = "refitted" if section.refits_weights else held
            notes.append(f"{others:,} other {kind}{'s' * (others > 1)} {fate}")
        return ", ".join(notes)

    def surface(
        self,
        xlim: tuple[float, float] | None = None,
        ylim: tuple[float, float] | None = None,
        resolution: Resolution | None = None,
        *,
        checkpoint: PathLike | None = None,
    ) -> Surface:
        """J on a grid, by default over `window()`."""
        if resolution is None:
            is_cheap = self.is_complete or (
                isinstance(self.problem, LinearProblem) and not self.refits_weights
            )
            resolution = FINE_RESOLUTION if is_cheap else COARSE_RESOLUTION
        columns, rows = grids.checked_resolution(resolution)
        x = None if xlim is None else grids.axis("xlim", xlim, columns)
        y = None if ylim is None else grids.axis("ylim", ylim, rows)
        if x is None or y is None:
            xlim, ylim = self.window()
            x = grids.axis("xlim", xlim, columns) if x is None else x
            y = grids.axis("ylim", ylim, rows) if y is None else y
        saved = None if checkpoint is None else Checkpoint(checkpoint, self._section, x, y)
        values, loss = grids.fill(self._heights, x, y, saved)
        description = "; ".join(filter(None, [self.problem.describe(), self.hidden_note]))
        return Surface(x, y, values, loss, x_name=self.x_name, y_name=self.y_name, description=description)

    def evaluate(self, points: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """J and the loss at `points[..., 2]`."""
        flat, leading = _as_points(points)
        values, loss = self._heights.at(flat)
        return values.reshape(leading), loss.reshape(leading)

    def params_at(self, points: ArrayLike) -> PyTree:
        """The whole parameters at `points[..., 2]`, hidden ones included, with the same leading axes."""
        flat, leading = _as_points(points)
        found = self._heights.vectors_at(flat)
        return vectors.unflatten(found.reshape(*leading, found.shape[-1]), self.problem.params)

    def coordinates(self, params: PyTree) -> np.ndarray:
        """The nearest points `[..., 2]` of the plane to `params`, which may have leading axes."""
        return self._section.coordinates(
            vectors.flatten(*vectors.stacked_like(self.problem, params, "params"))
        )

    def solution(self) -> Solution:
        """The optimum of the whole problem, which need not lie on the slice. It is solved once."""
        if self._solution is None:
            self._solution = solvers.solve(self.problem)
        return self._solution

    def minimum(self, free: bool = False) -> Solution:
        """The minimum on this slice, whose `params` is the point (x, y); if `free`, that of the bare loss."""
        free = bool(free) and (self.problem.penalty is not None or self.problem.constraint is not None)
        if free not in self._minima:
            self._minima[free] = minimum.lowest_point(self._section, self._heights, self.solution, free)
        return self._minima[free]

    def project(self, trajectory: Trajectory) -> projection.Projection:
        return projection.project(self._section, self._heights, trajectory)

    def window(self, points: ArrayLike = (), margin: float = 0.08) -> Window:
        """(xlim, ylim) that hold the ball, the touching contour, both optima and the finite `points`."""
        flat = _as_points(points)[0]
        margin = checks.real_number("margin", margin, least=0)
        return window.automatic(
            self, self._section, lambda: self._cross_section, flat[np.isfinite(flat).all(axis=1)], margin
        )

    def touching_contour(self) -> np.ndarray | None:
        """A convex loss's contour through `minimum()`, found without a grid; None if it does not close."""
        return window.exact_contour(self, self._section)

    def ball(self, xlim: tuple[float, float], ylim: tuple[float, float]) -> Region | None:
        """The constraint's ball, or the penalty's level set through the minimum, as this plane cuts it."""
        limits = checks.interval("xlim", xlim), checks.interval("ylim", ylim)
        return None if self._cross_section is None else self._cross_section.region(limits)

    @cached_property
    def _heights(self) -> Heights:
        return heights_of(self._section, self._memory)

    @cached_property
    def _cross_section(self) -> CrossSection | None:
        return cross_section(self._section, self._heights, lambda: self.minimum().params)

    def _default_plane(self, hidden: str | None) -> Plane:
        problem = self.problem
        holds_some = isinstance(problem, LinearProblem) and (
            (hidden is None and problem.params.weights.size > 2)
            or (hidden == "frozen" and vectors.parameter_count(problem) > 2)
        )
        return Plane.default(problem, params=self.solution() if holds_some else problem.params)


def surface(
    problem: Problem,
    plane: Plane | None = None,
    *,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    resolution: Resolution | None = None,
    hidden: str | None = None,
    memory: float | str | None = None,
    checkpoint: PathLike | None = None,
) -> Surface:
    """J on a grid: `values[j, i]` is at `(x[i], y[j])`. See `Slice` for `hidden` and `memory`.

    `resolution` is the points a side, or (nx, ny). With a `checkpoint` file (.npz), the same call resumes
    where it was killed.
    """
    if resolution is not None:
        grids.checked_resolution(resolution)
    for name, ends in {"xlim": xlim, "ylim": ylim}.items():
        if ends is not None:
            checks.interval(name, ends)
    view = Slice(problem, plane, hidden=hidden, memory=memory)
    return view.surface(xlim, ylim, resolution, checkpoint=checkpoint)


def _as_points(points: Any) -> tuple[np.ndarray, tuple[int, ...]]:
    array = np.asarray(points, np.float64)
    if array.shape == (0,):
        array = array.reshape(0, 2)
    if array.shape[-1:] != (2,):
        raise ValueError(f"points must be pairs (x, y), of the shape (..., 2); got the shape {array.shape}")
    return array.reshape(-1, 2), array.shape[:-1]
