"""The lowest point of a section, from a solver."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from isoloss.compute import solvers, vectors
from isoloss.compute.surfaces import ball, quadratic, restricted
from isoloss.compute.surfaces.heights import Heights
from isoloss.compute.surfaces.section import Section
from isoloss.objective import constraints
from isoloss.objective.linear import LinearProblem
from isoloss.objective.problem import Problem
from isoloss.results.solution import Solution

# A search that ends this many times farther out than it began is running away.
_RUNAWAY = 1e6
# The simplex's first edges, as a share of the scale, and its last.
_FIRST_EDGE, _LAST_EDGE = 0.1, 1e-9
# A trespass costs this many times the objective's size, which keeps the simplex inside a constraint.
_TRESPASS_COST = 1e4


def lowest_point(
    section: Section, heights: Heights, solution: Callable[[], Solution], free: bool
) -> Solution:
    """`solution` gives the whole problem's; it is called only where that may lie on the section."""
    problem = section.problem
    if section.held == 0 and not free:
        return _as_point(section, solution())
    target = problem.replace(penalty=None, constraint=None) if free else problem
    if section.refits_weights and free:
        if quadratic.can_tilt(section):
            return _of_linear_model(target, heights.section)
        start = _as_point(section, solution()).params
        return _by_simplex(lambda points: heights.at(points)[1], start)
    if section.held == 0:
        return _as_point(section, solvers.solve(target))
    if isinstance(problem, LinearProblem):
        is_oblique = None in section.entries
        if is_oblique and not free and np.array_equal(vectors.flatten(solution().params), section.frame[0]):
            return _as_point(section, solution())
        return _of_linear_model(target, section)
    start = section.coordinates(vectors.flatten(problem.params))
    if None not in section.entries and constraints.is_builtin(target.constraint):
        if target.constraint is not None and ball.constraint_gauge(section, heights.memory)[1] < 0:
            return Solution(start, np.nan, False, message="this plane does not meet the constraint's ball")
        found = _as_point(section, restricted.solve_over(target, section.vectors_at(start), section.moved))
    else:
        found = _by_simplex(_height_within(target, section, heights, start, free), start)
    return replace(found, value=float(heights.at(found.params[None])[free][0]))


def _as_point(section: Section, solution: Solution) -> Solution:
    return replace(solution, params=section.coordinates(vectors.flatten(solution.params)))


def _of_linear_model(problem: Problem, section: Section) -> Solution:
    axes = section.frame[1:]
    if section.refitted[-1]:
        axes = np.vstack([axes, section.refitted])
    origin, directions = (vectors.unflatten(part, problem.params) for part in (section.frame[0], axes))
    found = solvers.solve_affine(problem, origin, directions)  # type: ignore[arg-type]
    return replace(found, params=np.asarray(found.params[:2], np.float64))


def _height_within(
    problem: Problem, section: Section, heights: Heights, start: np.ndarray, free: bool
) -> ball.Gauge:
    if problem.constraint is None:
        return lambda points: heights.at(points)[free]
    gauge, level, *_ = ball.constraint_gauge(section, heights.memory)
    cost = _TRESPASS_COST * (1 + abs(float(heights.at(start[None])[0][0]))) / (abs(level) or 1)
    return lambda points: heights.at(points)[0] + cost * np.maximum(gauge(points) - level, 0)


def _by_simplex(height: ball.Gauge, start: np.ndarray) -> Solution:
    """Nelder–Mead, which needs only the values that are compiled already, and does not mind kinks."""
    from scipy.optimize import minimize

    scale = np.abs(start).max() or 1.0

    def value(point: np.ndarray) -> float:
        # A wall far out ends a search that has no minimum to find.
        is_near = np.abs(point).max() <= 2 * _RUNAWAY * scale
        return float(np.nan_to_num(height(point[None])[0], nan=np.inf)) if is_near else np.finfo(float).max

    point = start
    # A simplex can collapse against a kink short of the minimum, so it starts afresh once.
    for _ in range(2):
        simplex = point + _FIRST_EDGE * scale * np.eye(3, 2)
        options = {"initial_simplex": simplex, "xatol": _LAST_EDGE * scale, "fatol": np.inf, "maxiter": 1000}
        found = minimize(value, point, method="Nelder-Mead", options=options)
        point = found.x
    converged = bool(found.success and np.abs(point).max() < _RUNAWAY * scale)
    return Solution(point, float(found.fun), converged, message="" if converged else "no minimum was found")
