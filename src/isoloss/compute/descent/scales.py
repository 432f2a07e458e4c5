"""How curved, how noisy and how long the way down is: what default rates are made from."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from isoloss.compute import hessians, vectors
from isoloss.compute.solvers import row_losses, solve
from isoloss.objective import losses
from isoloss.objective.linear import LinearProblem
from isoloss.objective.penalties import as_norm_mix
from isoloss.objective.precision import precision_of
from isoloss.objective.problem import Problem
from isoloss.objective.pytrees import PyTree

# Larger tables are judged by a random sample, together with their longest rows, which decide stability.
_SAMPLED_ROWS = 2048
_LONGEST_ROWS = 256
# A corner of the loss is measured as if rounded over this share of the predictions' whole change.
_ROUNDED_OVER = 0.25
# An exact fit's residuals count as this share of the targets, so that differences stay above rounding.
_LEAST_RESIDUAL = 1e-6


class Scales(NamedTuple):
    steepest: float  # the largest curvature on the way to the optimum
    flattest: float
    at_start: float  # the largest curvature where the run begins
    distance: float  # the furthest that any one parameter has to go
    typical_row: float = 0.0  # the curvature of one row's loss alone
    worst_row: float = 0.0
    noise: float = 0.0  # the variance of one row's gradient at the optimum
    drop: float = 0.0  # how far J falls


def scales_of(problem: Problem, start: PyTree) -> Scales:
    return _of_linear(problem, start) if isinstance(problem, LinearProblem) else _of_any(problem, start)


def _of_any(problem: Problem, start: PyTree) -> Scales:
    value, gradient, curvature = hessians.steepness(problem, start)
    reach = max(float(np.abs(vectors.flatten(start)).max()), 1.0)
    slope = float(np.linalg.norm(gradient))
    if not math.isfinite(value + slope):
        raise ValueError("J and its gradient must be finite at the start, got NaN or infinity")
    # Where J is straight, take the curvature at which a step would stay within reach.
    steepest = max(curvature if math.isfinite(curvature) else 0.0, 2 * slope / reach) or 1.0
    is_small = len(gradient) <= 16  # every parameter of a small model travels; a network's each move a little
    return Scales(steepest, steepest / 100, steepest, reach if is_small else 0.15 * reach)


def _of_linear(problem: LinearProblem, start: PyTree) -> Scales:
    X, y = problem.data
    lengths = np.einsum("ij,ij->i", X, X) + problem.has_intercept
    rows, shares, sample = _sample(lengths)
    sampled = problem if len(sample) == len(y) else problem.replace(data=(X[sample], y[sample]))
    solution = solve(sampled)
    origin = vectors.flatten(start)
    optimum = vectors.flatten(solution.params) if solution.converged else origin
    design = np.column_stack([X[rows], np.full(len(rows), float(problem.has_intercept))])
    slopes = _slopes(problem if sampled is problem else problem.replace(data=(X[rows], y[rows])))

    before, after = design @ origin, design @ optimum
    travel = math.sqrt(shares @ (after - before) ** 2)
    # A run that starts at the optimum, or has none, still meets the loss at the scale of its residuals.
    residual = max(float(np.median(np.abs(y[rows] - after))), _LEAST_RESIDUAL * float(np.abs(y[rows]).max()))
    spread = 1.0 if problem.is_classifier else residual or 1.0
    width = _ROUNDED_OVER * max(travel, spread)

    def bend(low: np.ndarray, high: np.ndarray, width: float = width) -> np.ndarray:
        return np.abs(slopes(high + width) - slopes(low - width)) / (high - low + 2 * width)

    on_the_way = bend(np.minimum(before, after), np.maximum(before, after))
    at_end = bend(after, after)
    # A classifier's loss bends within a margin of 1, however far away its optimum is.
    at_start = bend(before, before, 1.0 if problem.is_classifier else width)
    mix = as_norm_mix(problem.penalty)
    ridge = 2 * mix.l2 if mix is not None else _penalty_curvature(problem, origin, optimum)
    spectra = [
        _spectrum(design * np.sqrt(shares * bends)[:, None]) for bends in (on_the_way, at_end, at_start)
    ]
    steepest = max(spectra[0][-1], spectra[1][-1])
    if steepest == 0:  # every row is on a straight part of the loss
        steepest = _spectrum(design * np.sqrt(shares)[:, None])[-1] / (width / _ROUNDED_OVER) or 1.0
    # The intercept gets no curvature from the penalty, and directions without any do not slow a run.
    curved = spectra[1][spectra[1] > 1e-12 * steepest]
    flattest = curved[0] + ridge if curved.size else steepest
    if problem.has_intercept:
        flattest = min(flattest, float(shares @ at_end) or flattest)

    gradients = design * slopes(after)[:, None]
    noise = float(shares @ np.sum((gradients - shares @ gradients) ** 2, axis=1))
    row_curvatures = lengths[rows] * np.maximum(on_the_way, at_end)
    return Scales(
        steepest + ridge,
        flattest,
        spectra[2][-1] + ridge,
        max(float(np.abs(optimum - origin).max()), _ROUNDED_OVER * spread / math.sqrt(lengths.mean() or 1.0)),
        float(shares @ row_curvatures),
        float(row_curvatures.max()),
        noise,
        drop=float(
            shares @ (on_the_way * (after - before) ** 2) + ridge * np.sum((optimum - origin)[:-1] ** 2)
        )
        / 2,
    )


def _sample(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Some rows, the share of the table that each stands for, and those among them that are random."""
    count = len(lengths)
    if count <= _SAMPLED_ROWS + _LONGEST_ROWS:
        return np.arange(count), np.full(count, 1 / count), np.arange(count)
    others, longest = np.split(np.argpartition(lengths, -_LONGEST_ROWS), [-_LONGEST_ROWS])
    drawn = np.random.default_rng(0).choice(others, _SAMPLED_ROWS, replace=False)
    shares = np.repeat([len(others) / _SAMPLED_ROWS, 1.0], [_SAMPLED_ROWS, _LONGEST_ROWS]) / count
    return np.concatenate([drawn, longest]), shares, drawn


def _spectrum(rows: np.ndarray) -> np.ndarray:
    return np.linalg.eigvalsh(rows.T @ rows if rows.shape[1] <= len(rows) else rows @ rows.T)


def _slopes(problem: LinearProblem) -> Callable[[np.ndarray], np.ndarray]:
    """Each row's slope in its prediction. The solvers' NumPy twins of the losses need no compiling."""
    twin = row_losses.loss_of(problem) if losses.is_builtin(problem.row_loss) else None
    return (
        twin.slopes if twin else _derivative(problem, lambda scores: problem.row_loss(scores, problem.data.y))
    )


def _penalty_curvature(problem: Problem, origin: np.ndarray, optimum: np.ndarray) -> float:
    """The secant across ±the larger of the two points, which steps over any cusp at zero."""
    reach = np.full(len(origin) - 1, np.abs([origin[:-1], optimum[:-1]]).max() or 1.0)
    slopes = _derivative(problem, problem.penalty)
    return float(np.nan_to_num(np.abs(slopes(reach) - slopes(-reach)) / (2 * reach)).max())


def _derivative(problem: Problem, function: Callable[[Any], Any]) -> Callable[[np.ndarray], np.ndarray]:
    def at(values: np.ndarray) -> np.ndarray:
        with precision_of(problem.params):
            return np.array(jax.grad(lambda point: jnp.sum(function(point)))(jnp.asarray(values)))

    return at
