"""Any problem as a function of one vector: a part to differentiate, and a part with a proximal step."""

import math
from collections.abc import Callable
from operator import itemgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

from isoloss.compute import vectors
from isoloss.compute.rows import is_mean_over_rows
from isoloss.objective import constraints
from isoloss.objective.constraints import L1Ball
from isoloss.objective.penalties import Lq, as_norm_mix
from isoloss.objective.problem import Problem
from isoloss.objective.pytrees import PyTree

# Rows × parameters in one call, which bounds the memory that a gradient takes.
CELLS_AT_ONCE = 2**29
LEAST_ROWS_AT_ONCE = 1024
DYKSTRA_ITERATIONS = 500


def _is_max_norm(problem: Problem) -> bool:
    return type(problem.penalty) is Lq and problem.penalty.q == math.inf and problem.constraint is None


def _differentiable_part(problem: Problem, point: jax.Array, batch: PyTree) -> jax.Array:
    params, penalty = ravel_pytree(problem.params)[1](point), problem.penalty
    loss = problem.loss(params, batch)
    if penalty is None or _is_max_norm(problem) or (type(penalty) is Lq and penalty.q < 1):
        return loss
    mix, weights = as_norm_mix(penalty), problem.weights(params)
    return loss + (penalty(weights) if mix is None else mix.l2 * jnp.sum(weights * weights))


@jax.jit
def _project(problem: Problem, weights: jax.Array) -> jax.Array:
    shape = problem.weights(problem.params).shape
    return jnp.ravel(problem.constraint.project(weights.reshape(shape)))


_with_gradient = jax.jit(jax.value_and_grad(_differentiable_part, argnums=1))
_project_on_diamond = jax.jit(L1Ball.project)


class Landscape:
    """Points are float64 vectors, and the problem sees them in its own dtypes. Use inside `precision_of`."""

    def __init__(self, problem: Problem, evaluations: int, advance: Callable[[int], None]) -> None:
        leaves = jax.tree.leaves(problem.params)
        self._like = problem.params
        self._dtype = jnp.result_type(*leaves)
        self.epsilon = max(float(jnp.finfo(jnp.result_type(leaf)).eps) for leaf in leaves)
        self.start, self.is_weight = vectors.flatten(problem.params), vectors.penalized_entries(problem)
        mix = as_norm_mix(problem.penalty)
        # The strength of |w|: one number, or one for each weight.
        self.l1: Any = 0.0 if mix is None else float(mix.l1)
        self._max_norm = float(problem.penalty.strength) if _is_max_norm(problem) else 0.0
        self.constraint = problem.constraint
        self._problem = jax.device_put(problem)
        self._batches = _batches(problem, max(LEAST_ROWS_AT_ONCE, CELLS_AT_ONCE // len(self.start)))
        self.evaluations_left, self._advance = evaluations, advance

    @property
    def is_plain(self) -> bool:
        """Whether all of J is differentiated, so that the proximal step does nothing."""
        return self.constraint is None and not np.any(self.l1) and not self._max_norm

    def params(self, point: np.ndarray) -> PyTree:
        return vectors.unflatten(point + 0.0, self._like)

    def differentiate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The differentiable part and its gradient. The value is infinite where either is not finite."""
        self.evaluations_left -= 1
        self._advance(1)
        value, gradient, cast = 0.0, np.zeros(len(point)), point.astype(self._dtype)
        for share, batch in self._batches:
            part, slope = _with_gradient(self._problem, cast, batch)
            value, gradient = value + share * float(part), gradient + share * np.asarray(slope, float)
        return (value if math.isfinite(value) and np.isfinite(gradient).all() else math.inf), gradient

    def rest(self, point: np.ndarray) -> float:
        """The part of the penalty that `differentiate` leaves out."""
        sizes = np.abs(point[self.is_weight])
        return float(np.sum(self.l1 * sizes) + self._max_norm * sizes.max(initial=0))

    def value(self, point: np.ndarray) -> float:
        return self.differentiate(point)[0] + self.rest(point)

    def with_kinks(self, point: np.ndarray, wall: float) -> tuple[float, np.ndarray]:
        """All of J, plus `wall` times the distance from the constraint, and a subgradient."""
        value, gradient = self.differentiate(point)
        if self.is_plain:
            return value, gradient
        weights = point[self.is_weight]
        is_largest = np.arange(len(weights)) == np.abs(weights).argmax()
        gradient[self.is_weight] += (self.l1 + self._max_norm * is_largest) * np.sign(weights)
        outside = point - self.proximal(point, 0.0)
        distance = float(np.linalg.norm(outside))
        if distance <= 4 * self.epsilon * np.linalg.norm(weights):
            return value + self.rest(point), gradient
        return value + self.rest(point) + wall * distance, gradient + wall / distance * outside

    def proximal(self, point: np.ndarray, rate: float) -> np.ndarray:
        """The allowed point that minimises rate·rest + half the squared distance from `point`."""
        if self.is_plain:
            return point
        weights, moved = point[self.is_weight], point.copy()
        if self._max_norm:
            ball = L1Ball(min(rate * self._max_norm, float(np.abs(weights).sum())))
            largest = np.abs(weights - np.asarray(_project_on_diamond(ball, weights))).max()
            moved[self.is_weight] = np.clip(weights, -largest, largest)
        elif constraints.is_builtin(self.constraint) or not np.any(self.l1):
            moved[self.is_weight] = self._projected(_shrink(weights, rate * self.l1))
        else:
            moved[self.is_weight] = self._dykstra(weights, rate * self.l1)
        return moved

    def _projected(self, weights: np.ndarray) -> np.ndarray:
        if self.constraint is None:
            return weights
        return np.asarray(_project(self._problem, weights.astype(self._dtype)), float)

    def _dykstra(self, weights: np.ndarray, threshold: Any) -> np.ndarray:
        """Shrinking and then projecting is exact for a ball, but another set needs the two alternated."""
        pushed, rounding = np.zeros(len(weights)), 16 * self.epsilon * np.abs(weights).max()
        for _ in range(DYKSTRA_ITERATIONS):
            shrunk = _shrink(weights - pushed, threshold)
            inside = self._projected(shrunk + pushed)
            pushed += shrunk - inside
            if np.abs(shrunk - inside).max() <= rounding:
                break
        return np.where(np.abs(inside) <= rounding, 0.0, inside)


def _batches(problem: Problem, at_once: int) -> list[tuple[float, PyTree]]:
    """Parts of the data, each with its share of the rows. None stands for all of it."""
    rows = problem.rows or 1
    if rows <= at_once or not is_mean_over_rows(problem):
        return [(1.0, None)]
    return [
        (
            min(at_once, rows - first) / rows,
            jax.tree.map(itemgetter(slice(first, first + at_once)), problem.data),
        )
        for first in range(0, rows, at_once)
    ]


def _shrink(weights: np.ndarray, threshold: Any) -> np.ndarray:
    return np.sign(weights) * np.maximum(np.abs(weights) - threshold, 0.0)
