"""The objective's second derivatives in all its parameters, by automatic differentiation."""

import math
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.flatten_util import ravel_pytree

from isoloss import checks
from isoloss.compute import vectors
from isoloss.objective.precision import precision_of, working_dtype
from isoloss.objective.problem import Problem, require_problem
from isoloss.objective.pytrees import PyTree

# Up to this many parameters, forming the Hessian takes fewer products than Lanczos iteration would.
_SMALL = 64
# The most parameters whose whole Hessian is formed: 200 MB of float64.
_MOST_DENSE = 5000
# Enough power iterations to come within a few per cent of the largest eigenvalue.
_POWER_STEPS = 20


@dataclass(frozen=True, eq=False)
class Curvature:
    """J near a point, to second order. `eigenvalues` are largest first; `axes[i]` goes with the i-th."""

    point: np.ndarray
    value: float
    gradient: np.ndarray
    hessian: np.ndarray
    eigenvalues: np.ndarray
    axes: np.ndarray

    @property
    def condition_number(self) -> float:
        """The largest eigenvalue over the smallest, by size; infinite if some direction is flat."""
        sizes = np.abs(self.eigenvalues)
        rounding = sizes.max() * np.finfo(sizes.dtype).eps
        return float(sizes.max() / sizes.min()) if sizes.min() > rounding else math.inf

    @property
    def largest_stable_rate(self) -> float:
        """2/λmax: above it, plain full-batch descent is thrown away from here."""
        return 2 / float(self.eigenvalues[0]) if self.eigenvalues[0] > 0 else math.inf

    def quadratic(self, points: Any) -> np.ndarray:
        """The local quadratic approximation of J at `points[..., parameters]`."""
        offsets = np.asarray(points) - self.point
        return self.value + offsets @ self.gradient + np.sum(offsets @ self.hessian * offsets, axis=-1) / 2


def curvature(problem: Problem, params: PyTree = None) -> Curvature:
    """The gradient and Hessian of J at `params`, by default `problem.params`.

    Parameters are flattened leaf by leaf, as `jax.flatten_util.ravel_pytree` does. For a linear model
    that is the weights, then the intercept if the model has one.
    """
    params = _point(problem, params)
    size = vectors.parameter_count(problem)
    checks.within_limit("the number of parameters in a whole Hessian", size, _MOST_DENSE)
    point = _flat(params)
    with precision_of(params):
        rows = [_second_order(problem, params, np.eye(1, point.size, i, point.dtype)[0]) for i in range(size)]
    value, gradient, _ = rows[0]
    hessian = np.array([np.asarray(row)[:size] for _, _, row in rows])
    return _decompose(point[:size], float(value), np.array(gradient)[:size], hessian)


def curvature_along(problem: Problem, params: PyTree, tangents: np.ndarray, point: np.ndarray) -> Curvature:
    """The same in coordinates that move the flat parameters along `tangents`, and are `point` at `params`."""
    with precision_of(params):
        along = [_second_order(problem, params, axis.astype(working_dtype(params))) for axis in tangents]
    value, gradient, _ = along[0]
    hessian = tangents @ np.array([product for _, _, product in along]).T
    return _decompose(point, float(value), tangents @ np.asarray(gradient), hessian)


def top_eigenpairs(problem: Problem, params: PyTree, count: int) -> tuple[np.ndarray, list[PyTree]]:
    """The `count` largest eigenvalues of J's Hessian, and their unit eigenvectors shaped like `params`."""
    params = _point(problem, params)
    size = vectors.parameter_count(problem)
    if checks.whole_number("count", count) > size:
        raise ValueError(f"count must be at most the number of parameters, {size}; got {count}")
    if size <= max(_SMALL, count + 1):
        local = curvature(problem, params)
        eigenvalues, axes = local.eigenvalues[:count], local.axes[:count]
    else:
        eigenvalues, axes = _lanczos(problem, params, size, count)
    unused = _flat(params).size - size
    return eigenvalues, [vectors.unflatten(np.pad(axis, (0, unused)), params) for axis in axes]


def steepness(problem: Problem, params: PyTree) -> tuple[float, np.ndarray, float]:
    """J, its flat gradient, and roughly the Hessian's largest eigenvalue by size, by power iteration."""
    direction = np.random.default_rng(0).normal(size=_flat(params).size).astype(_flat(params).dtype)
    size = float(np.linalg.norm(direction))
    with precision_of(params):
        on_device = jax.device_put((problem, params))
        for _ in range(_POWER_STEPS):
            value, gradient, direction = map(np.asarray, _second_order(*on_device, direction / size))
            size = float(np.linalg.norm(direction.astype(float)))
            if not 0 < size < math.inf:
                break
    return float(value), gradient.astype(float), size


def _flat(params: PyTree) -> np.ndarray:
    return vectors.flatten(params).astype(working_dtype(params))


def _point(problem: Problem, params: PyTree) -> PyTree:
    require_problem(problem)
    point = problem.params if params is None else problem.like_params(params, "params")
    if not np.isfinite(_flat(point)).all():
        raise ValueError("params must be finite, got NaN or infinity")
    return point


@jax.jit
def _second_order(problem: Problem, params: PyTree, direction: jax.Array) -> tuple[jax.Array, ...]:
    """J, its flat gradient, and the Hessian times `direction`."""
    flat, unravel = ravel_pytree(params)
    value_and_gradient = jax.value_and_grad(lambda point: problem.objective(unravel(point)))
    (value, gradient), (_, product) = jax.jvp(value_and_gradient, (flat,), (direction.astype(flat.dtype),))
    return value, gradient.astype(direction.dtype), product.astype(direction.dtype)


def _decompose(point: np.ndarray, value: float, gradient: np.ndarray, hessian: np.ndarray) -> Curvature:
    _require_finite(hessian)
    hessian = (hessian + hessian.T) / 2
    eigenvalues, columns = np.linalg.eigh(hessian)
    return Curvature(point, value, gradient, hessian, eigenvalues[::-1], vectors.oriented(columns.T[::-1]))


def _lanczos(problem: Problem, params: PyTree, size: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    from scipy.sparse.linalg import LinearOperator, eigsh

    point = _flat(params)
    with precision_of(params):
        on_device = jax.device_put((problem, params))

        def times(vector: np.ndarray) -> np.ndarray:
            direction = np.pad(vector.ravel(), (0, point.size - size)).astype(point.dtype)
            return _require_finite(np.array(_second_order(*on_device, direction)[2])[:size])

        first = np.random.default_rng(0).normal(size=size).astype(point.dtype)
        if not times(first).any():  # ARPACK cannot start on a Hessian of zeros.
            return np.zeros(count, point.dtype), np.eye(count, size, dtype=point.dtype)
        operator = LinearOperator((size, size), matvec=times, dtype=point.dtype)
        # An eigenvalue's error is about the square of this tolerance on its vector.
        tolerance = math.sqrt(np.finfo(point.dtype).eps)
        eigenvalues, columns = eigsh(operator, count, which="LA", v0=first, tol=tolerance)
    order = np.argsort(-eigenvalues)
    return eigenvalues[order], vectors.oriented(columns.T[order])


def _require_finite(second_derivatives: np.ndarray) -> np.ndarray:
    if not np.isfinite(second_derivatives).all():
        raise ValueError("J must have finite second derivatives at this point, got NaN or infinity")
    return second_derivatives
