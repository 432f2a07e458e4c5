"""The minimum as a function of the penalty's strength."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import jax
import numpy as np

from isoloss import checks, limits, progress
from isoloss.compute.solvers import homotopy, ridge
from isoloss.compute.solvers.design import Design
from isoloss.compute.solvers.dispatch import solve
from isoloss.compute.solvers.linear import best_fit, design_of, mean_loss, shrinkage_of
from isoloss.compute.solvers.newton import Fit
from isoloss.compute.solvers.quadratic import Shrinkage
from isoloss.compute.solvers.row_losses import Squared
from isoloss.compute.solvers.strengths import empty_fit, max_strength
from isoloss.compute.vectors import flat_weights
from isoloss.objective.constraints import L1Ball, L2Ball
from isoloss.objective.penalties import L1, L2, Penalty, as_norm_mix
from isoloss.objective.problem import Problem, require_problem
from isoloss.results.solution import LinearParams

# With more weights alive than this there are so many knots that a grid of warm starts is quicker.
MOST_FOR_KNOTS = 64
# How far below λmax the default grid reaches, as in glmnet: less far when the lasso could interpolate.
DEPTH, WIDE_DEPTH = 1e-4, 1e-2

SomeProblem = TypeVar("SomeProblem", bound=Problem)


@dataclass(frozen=True, eq=False)
class RegularizationPath:
    """`params` (each leaf), `values` (J) and `converged` have one entry for each of `strengths`."""

    strengths: np.ndarray
    params: Any
    values: np.ndarray
    converged: np.ndarray
    problem: Problem = field(repr=False)

    @property
    def knots(self) -> np.ndarray:
        """The strengths, from λmax to 0, between which a squared-loss lasso is straight; else empty."""
        return self._corners[0]

    @property
    def knot_params(self) -> LinearParams | None:
        return self._corners[1]

    @cached_property
    def entry_order(self) -> tuple[int, ...]:
        """The weights' indices, in the order in which they first leave zero as the strength falls."""
        if self.knot_params is not None:
            weights = self.knot_params.weights
        else:
            weights = flat_weights(self.problem, self.params, self.strengths.shape)[
                np.argsort(-self.strengths)
            ]
        first = (weights != 0).argmax(axis=0)
        sizes = np.abs(weights[first, np.arange(len(first))])
        return tuple(int(index) for index in np.lexsort((-sizes, first)) if sizes[index])

    @cached_property
    def _corners(self) -> tuple[np.ndarray, LinearParams | None]:
        design = design_of(self.problem)
        if design is None or _squared_loss_ratio(design, self.problem) != 1:
            return np.zeros(0), None
        matrix, target, level = design.least_squares
        knots = homotopy.lasso_knots(matrix, target, design.noise)
        return knots.strengths, design.in_own_units(knots.weights, level)


def regularization_path(problem: Problem, strengths: Any = None, *, count: int = 100) -> RegularizationPath:
    """The minimum at each strength of the problem's kind of penalty, or of the one that matches its ball.

    By default the strengths are `count`, evenly spaced in their logarithm, from strong to weak.
    """
    problem = in_penalized_form(problem)
    strengths = chosen_strengths(problem, strengths, count)
    design = design_of(problem)
    found = None if design is None else exact_path(design, problem, strengths)
    if found is None:
        with progress.track("Solving along the path", len(strengths)) as advance:
            records = []
            for strength in strengths:
                one = solve(problem.replace(penalty=problem.penalty.with_strength(strength)))
                records.append((one.params, one.value, one.converged))
                advance(1)
        found = jax.tree.map(lambda *leaves: np.array(leaves), *records)
    params, values, converged = found
    return RegularizationPath(strengths, params, values, converged, problem)


def in_penalized_form(problem: SomeProblem) -> SomeProblem:
    ball = require_problem(problem).constraint
    if problem.penalty is None and type(ball) in (L1Ball, L2Ball):
        return problem.replace(penalty=L1(1.0) if type(ball) is L1Ball else L2(1.0), constraint=None)
    if not isinstance(problem.penalty, Penalty):
        raise ValueError(
            f"expected a built-in penalty, such as L1(1), whose strength can vary; got {problem.penalty}"
        )
    return problem


def chosen_strengths(problem: Problem, strengths: Any, count: int) -> np.ndarray:
    if strengths is None:
        return np.geomspace(
            *_useful_range(problem), checks.whole_number("count", count, least=2, most=limits.RUNS)
        )
    given = np.atleast_1d(strengths)
    if given.ndim != 1 or not given.size:
        raise ValueError(f"strengths must be a list of at least one number, got shape {given.shape}")
    checks.within_limit("the number of strengths", len(given), limits.RUNS)
    return np.array([checks.real_number("a strength", strength, least=0) for strength in given.tolist()])


def _useful_range(problem: Problem) -> tuple[float, float]:
    """From a strength that removes (nearly) everything to one that changes (nearly) nothing."""
    mix, design = as_norm_mix(problem.penalty), design_of(problem)
    if mix is not None and mix.l1_ratio > 0:
        top = max_strength(problem) or 1.0
        depth = WIDE_DEPTH if design is not None and design.count >= design.rows else DEPTH
        return top, top * depth * mix.l1_ratio
    if mix is None or design is None or not design.count:
        middle = max_strength(problem.replace(penalty=None)) or 1.0
        return 1e2 * middle, DEPTH * middle
    # Ridge acts on an eigendirection once λ nears its curvature. The ratio below is 1 for the squared loss.
    empty, slopes = empty_fit(design)
    at_zero = mean_loss(design, empty)
    bend = float(np.mean(slopes**2)) / (4 * at_zero) if at_zero > 0 and slopes.any() else 1.0
    curvatures = bend * np.linalg.svd(design.least_squares[0], compute_uv=False) ** 2
    softest = curvatures[curvatures > 1e-10 * bend * design.spreads.min() ** 2].min()
    return 1e2 * curvatures[0], min(1e-2 * softest, DEPTH * curvatures[0])


def _squared_loss_ratio(design: Design, problem: Problem) -> float | None:
    """The penalty's share of L1, if the loss is squared and there is no constraint."""
    mix = as_norm_mix(problem.penalty)
    return mix.l1_ratio if mix and isinstance(design.loss, Squared) and problem.constraint is None else None


def exact_path(
    design: Design, problem: Problem, strengths: np.ndarray
) -> tuple[LinearParams, np.ndarray, np.ndarray] | None:
    """The parameters, J and convergence on `design`'s rows, or None if the exact route cannot give them."""
    unit = shrinkage_of(problem.replace(penalty=problem.penalty.with_strength(1.0)))
    if unit is None:
        return None
    weights, levels = np.zeros((len(strengths), design.count)), np.zeros(len(strengths))
    losses, converged = np.zeros(len(strengths)), np.zeros(len(strengths), bool)
    ratio = _squared_loss_ratio(design, problem)
    if ratio is not None:
        matrix, target, levels[:] = design.least_squares
        if ratio == 0 and ridge.suits(matrix):
            weights, converged = ridge.ridge_weights(matrix, target, strengths), strengths > 0
        elif ratio == 1 and min(matrix.shape) <= MOST_FOR_KNOTS:
            weights = homotopy.lasso_knots(matrix, target, design.noise).at(strengths)
            converged = homotopy.holds(matrix, target, weights, strengths) & (strengths > 0)
        losses = np.square(target - weights @ matrix.T).sum(axis=1)
    for index, found in _warm_started(design, unit, strengths, np.flatnonzero(~converged)):
        if found.status == "stalled" and not design.loss.is_built_in:
            return None
        weights[index], levels[index] = found.weights, found.level
        losses[index], converged[index] = mean_loss(design, found), found.status == "converged"
    params = design.in_own_units(weights, levels)
    penalties = unit.l1 * np.abs(params.weights).sum(axis=1) + unit.l2 * np.square(params.weights).sum(axis=1)
    return params, losses + strengths * penalties, converged


def _warm_started(
    design: Design, unit: Shrinkage, strengths: np.ndarray, wanted: np.ndarray
) -> Iterator[tuple[int, Fit]]:
    found = None
    with progress.track("Solving along the path", len(wanted)) as advance:
        for index in wanted[np.argsort(-strengths[wanted])]:
            found = best_fit(design, unit.scaled(float(strengths[index])), found)
            yield index, found
            advance(1)
