"""The objective along a line."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from isoloss import checks, limits
from isoloss.compute import solvers, vectors
from isoloss.compute.surfaces import budget, directions, grids
from isoloss.compute.surfaces.entries import entry_index, entry_name
from isoloss.compute.surfaces.plane import Plane
from isoloss.compute.surfaces.section import Section
from isoloss.compute.surfaces.shortcuts import heights_of
from isoloss.objective.linear import LinearProblem
from isoloss.objective.problem import Problem, require_problem
from isoloss.objective.pytrees import PyTree

# A little past each of two models shows whether it sits in a dip.
_BETWEEN_MODELS = (-0.25, 1.25)


@dataclass(frozen=True, eq=False)
class Line:
    """`values[i]` is J at `x[i]`; `loss` is J without the penalty."""

    x: np.ndarray
    values: np.ndarray
    loss: np.ndarray
    x_name: str
    description: str


def line(
    problem: Problem,
    start: PyTree = None,
    end: PyTree = None,
    *,
    parameter: Any = None,
    direction: PyTree = None,
    xlim: tuple[float, float] | None = None,
    resolution: int = 151,
    hidden: str | None = None,
    memory: float | str | None = None,
) -> Line:
    """J from `start` (x = 0) to `end` (x = 1), along a `direction`, or as one `parameter` takes the value x.

    With none of these: the only parameter, a linear model's first weight, or a random direction. `start`
    is by default a linear model's solution, or the problem's own `params`. Between two models nothing is
    refitted; elsewhere `hidden` is as for `surface`.
    """
    is_linear = isinstance(require_problem(problem), LinearProblem)
    given = [
        name
        for name, value in {"end": end, "parameter": parameter, "direction": direction}.items()
        if value is not None
    ]
    if len(given) > 1:
        raise ValueError(f"a line takes one of end, parameter and direction, got {' and '.join(given)}")
    count = checks.whole_number("resolution", resolution, least=2, most=limits.GRID_CELLS)
    x = None if xlim is None else grids.axis("xlim", xlim, count)
    budget_bytes = budget.in_bytes(memory)
    if not given and (is_linear or vectors.parameter_count(problem) == 1):
        parameter = 0
    entry = None if parameter is None else entry_index(problem, parameter)
    start = directions.center(problem, start)
    origin, ends = vectors.flatten(start), (-1.0, 1.0)
    if entry is not None:
        step, name = 1.0 * (np.arange(origin.size) == entry), entry_name(problem, entry)
        ends = _round_parameter(problem, origin[entry]) if x is None else ends
        origin[entry] = 0
    elif end is not None:
        step, name = vectors.flatten(problem.like_params(end, "end")) - origin, "from start to end"
        ends, hidden = _BETWEEN_MODELS, hidden or "frozen"
    elif direction is not None:
        step, name = vectors.flatten(problem.like_params(direction, "direction")), "along the direction"
    else:
        step, name = directions.filter_normalized(start, np.random.default_rng(0), None), "random direction"
    section = Section.of(problem, Plane(origin, step, np.zeros_like(step)), hidden)
    x = grids.axis("xlim", ends, count) if x is None else x
    values, loss = grids.fill(heights_of(section, budget_bytes), x, np.zeros(1))[:, 0]
    note = "; intercept refitted" if section.refits_only_intercept else "; other parameters refitted"
    return Line(x, values, loss, name, problem.describe() + note * bool(section.refitted.any()))


def _round_parameter(problem: Problem, value: float) -> tuple[float, float]:
    """Limits centred on the minimum, where that is known, that reach a little past where descent starts."""
    start = 0.0
    if not isinstance(problem, LinearProblem) and vectors.parameter_count(problem) == 1:
        found = solvers.solve(problem)
        start, value = value, vectors.flatten(found.params)[0] if found.converged else value
    half = _BETWEEN_MODELS[1] * (abs(value - start) or abs(value) or 1.0)
    return value - half, value + half
