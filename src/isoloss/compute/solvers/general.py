"""The general route: a local minimum of any problem, with bounded effort and an honest verdict."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import jax
import numpy as np

from isoloss import progress
from isoloss.compute.solvers import concave
from isoloss.compute.solvers.landscape import Landscape
from isoloss.compute.solvers.quasi_newton import FEW_PARAMETERS, Visit, bfgs, norm, proximal_bfgs
from isoloss.compute.solvers.verdict import Neighborhood
from isoloss.objective.precision import precision_of
from isoloss.objective.problem import Problem
from isoloss.results.solution import Solution

# Evaluations × rows × parameters spent by default, and the range that the evaluations are held to.
WORK, LEAST_EVALUATIONS, MOST_EVALUATIONS = 3e10, 200, 20_000
ESCAPES = 8
# A curvature within this share of the greatest may be zero.
SOFT = 1e-3
# A search that has moved this many times the size of its start is not coming back.
FAR = 1e15

NO_MINIMUM = "J keeps falling as the parameters move away, so it seems to have no minimum"
NOT_FINITE = "J or its gradient is not finite at the starting parameters"
NOT_REACHED = "the search ended where J still slopes; these are the lowest parameters that it found"
OUT_OF_EFFORT = "no minimum was reached within max_evaluations; these are the lowest parameters found"
NOT_UNIQUE = "the minimum is not unique: the objective is level around it"


def solve_generally(problem: Problem, evaluations: int | None, units: np.ndarray | None = None) -> Solution:
    """`units` are the parameters' likely sizes, where those are known to differ."""
    size = sum(leaf.size for leaf in jax.tree.leaves(problem.params))
    affordable = WORK / (size * max(problem.rows or 1, 100))
    evaluations = evaluations or int(np.clip(affordable, LEAST_EVALUATIONS, MOST_EVALUATIONS))
    # A search steps into overflow on purpose, and takes it as too long a step.
    with (
        precision_of(problem.params),
        progress.track("Solving", evaluations) as advance,
        np.errstate(all="ignore"),
    ):
        landscape = Landscape(problem, evaluations, advance)
        search = _Search(landscape, np.ones(size) if units is None else units)
        is_concave = concave.applies(problem.penalty) and landscape.value(landscape.start) < math.inf
        found = _with_concave_penalty(search, problem) if is_concave else search.minimum(landscape.start)
        return replace(found, params=landscape.params(found.params))


class _Search:
    def __init__(self, landscape: Landscape, units: np.ndarray) -> None:
        self.landscape, self._units = landscape, units
        self._is_small = len(units) <= FEW_PARAMETERS
        self.runs_away = False

    def minimum(self, start: np.ndarray) -> Solution:
        landscape = self.landscape
        point = landscape.proximal(start, 0.0)
        if landscape.value(point) == math.inf:
            # A norm has no gradient at zero, where most models start.
            nudge = 1e-3 * self._units * np.random.default_rng(0).uniform(0.5, 1, len(point))
            point, unmoved = landscape.proximal(point + nudge, 0.0), point
            if landscape.value(point) == math.inf:
                return Solution(unmoved, math.nan, False, message=NOT_FINITE)
        least_scale = 0.1 * norm(point)
        for _ in range(ESCAPES):
            point, value, _ = self.descend(point)
            if self.runs_away or landscape.evaluations_left <= 0:
                return Solution(point, value, False, message=NO_MINIMUM if self.runs_away else OUT_OF_EFFORT)
            scale = max(norm(point), least_scale) or 1.0
            nearby = Neighborhood(landscape, point, scale)
            directions, curvature = nearby.softest_directions()
            rounding = 64 * landscape.epsilon * (abs(value) + nearby.steepness * scale)
            lower = nearby.lower_point(directions, value - rounding, curves_down=curvature < -SOFT)
            if lower is not None:
                point = lower
            elif nearby.is_stationary():
                if (
                    curvature < SOFT
                    and self._is_small
                    and self._has_twin(point, value, 0.03 * scale * directions[0])
                ):
                    return Solution(point, value, True, False, NOT_UNIQUE)
                return Solution(point, value, True)
        return Solution(point, landscape.value(point), False, message=NOT_REACHED)

    def descend(self, point: np.ndarray) -> Visit:
        """Go downhill until nothing more is gained."""
        landscape = self.landscape
        if landscape.is_plain:
            return self._follow(bfgs(landscape.differentiate, point, self._units, landscape.epsilon), point)
        if not self._is_small:
            return self._follow(proximal_bfgs(landscape, point), point)
        steepness = norm(landscape.differentiate(point)[1])
        best = self._follow(itertools.islice(proximal_bfgs(landscape, point), 100 + 5 * len(point)), point)
        nearby = Neighborhood(landscape, best.point, norm(best.point) or 1.0)
        if (
            self.runs_away
            or norm(nearby.slope() * self._units)
            <= landscape.epsilon**0.65 * nearby.steepness * self._units.min()
        ):
            return best
        # The proximal method stalls at a kink of the user's own, and crawls on badly scaled parameters.
        wall = 10 * (
            max(steepness, nearby.steepness) + norm(landscape.l1 * np.ones(landscape.is_weight.sum()))
        )
        visits = bfgs(partial(landscape.with_kinks, wall=wall), best.point, self._units, landscape.epsilon)
        point = landscape.proximal(self._follow(visits, best.point).point, 0.0)
        polished = self._follow(itertools.islice(proximal_bfgs(landscape, point), 50), point)
        return self._without_crumbs(min(best, polished, key=lambda visit: visit.value))

    def _follow(self, visits: Iterator[Visit], start: np.ndarray) -> Visit:
        """The last visit, noting whether the slope faded away while the parameters kept moving."""
        landscape, epsilon = self.landscape, self.landscape.epsilon
        last, steepest, faded = Visit(start, landscape.value(start), math.inf), 0.0, None
        is_far = False
        for last in visits:
            steepest = max(steepest, last.steepness)
            if faded is None and last.steepness <= epsilon**0.4 * steepest:
                faded = last
            is_far = norm(last.point / self._units) > FAR * (norm(start / self._units) + 1) or last.value < -(
                epsilon**-4
            )
            if is_far or last.steepness <= epsilon**2 * steepest or landscape.evaluations_left <= 0:
                break
        self.runs_away = is_far
        scale = max(norm(last.point), norm(start))
        if faded is not None and norm(drift := last.point - faded.point) > 1e-3 * scale:
            beyond = landscape.proximal(last.point + drift * (scale / norm(drift)), 0.0)
            is_free = norm(beyond - last.point) > 0.5 * scale
            self.runs_away |= is_free and landscape.value(beyond) <= faded.value
        return last

    def _without_crumbs(self, visit: Visit) -> Visit:
        """Zero the weights that BFGS brought to the kink of |w| but not exactly onto it."""
        landscape, sizes = self.landscape, np.abs(visit.point / self._units)
        is_crumb = landscape.is_weight & (sizes <= landscape.epsilon**0.5 * max(sizes.max(), 1e-3))
        point = landscape.proximal(np.where(is_crumb, 0.0, visit.point), 0.0)
        # Projecting may put back a rounding error.
        point = np.where(is_crumb & (np.abs(point) <= landscape.epsilon**0.8 * norm(point)), 0.0, point)
        value = landscape.value(point)
        is_no_worse = value <= visit.value + landscape.epsilon**0.7 * abs(visit.value)
        return Visit(point, value, visit.steepness) if is_no_worse else visit

    def _has_twin(self, point: np.ndarray, value: float, shift: np.ndarray) -> bool:
        """Whether a search from a little way off comes to rest elsewhere, just as low."""
        for start in (self.landscape.proximal(point + side * shift, 0.0) for side in (1, -1)):
            other = self.descend(start)
            rounding = self.landscape.epsilon * (
                16 * abs(value) + 1e-3 * abs(self.landscape.value(point + norm(shift)) - value)
            )
            if norm(other.point - point) > norm(shift) / 2 and abs(other.value - value) <= rounding:
                return True
        return False


def _with_concave_penalty(search: _Search, problem: Problem) -> Solution:
    landscape = search.landscape
    is_weight = landscape.is_weight
    # Steep enough to hold any weight at zero.
    steep = 1e3 * (norm(landscape.differentiate(landscape.start * ~is_weight)[1]) + problem.penalty.strength)

    def fit(spans: np.ndarray, start: Solution | None) -> tuple[np.ndarray, Solution]:
        landscape.l1 = np.minimum(1 / spans, steep)
        found = search.descend(landscape.start if start is None else start.params)
        loss = found.value - landscape.rest(found.point)
        return found.point[is_weight], Solution(
            found.point, loss, landscape.evaluations_left > 0 and not search.runs_away
        )

    count = int(is_weight.sum())
    return concave.minimize(fit, problem.penalty, count, most_for_all=3, tolerance=landscape.epsilon**0.5)
