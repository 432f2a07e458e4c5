"""Gradients and Hessians of the objective, by automatic differentiation."""

import math
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.flatten_util import ravel_pytree

from isoloss import checks, progress
from isoloss.compute.surfaces import Plane, Slice, grids, vectors
from isoloss.objective.precision import precision_of
from isoloss.objective.problem import Problem, require_problem
from isoloss.objective.pytrees import PyTree

# Up to this many parameters, forming the Hessian takes fewer products than Lanczos iteration would.
_SMALL = 64
# The most parameters whose whole Hessian is formed: 200 MB of float64.
_MOST_DENSE = 5000
# Enough power iterations to come within a few per cent of the largest eigenvalue.
_POWER_STEPS = 20
# How refitted parameters move is measured across this share of the window, to either side.
_NUDGE = 1e-5
# Gradients are taken for about this many numbers (points × parameters) at a time.
_CHUNK_NUMBERS = 2**20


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


@dataclass(frozen=True, eq=False)
class GradientField:
    """`dx[j, i]` and `dy[j, i]` are J's slopes at `(x[i], y[j])`, as `quiver` takes them: uphill."""

    x: np.ndarray
    y: np.ndarray
    dx: np.ndarray
    dy: np.ndarray


def gradient_field(
    problem: Problem | Slice,
    plane: Plane | None = None,
    *,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    resolution: int | tuple[int, int] = 21,
    hidden: str | None = None,
) -> GradientField:
    """The gradient of the surface that `surface` gives for the same arguments, or of a `Slice`."""
    columns, rows = grids.checked_resolution(resolution)
    if isinstance(problem, Slice) and (plane is not None or hidden is not None):
        raise ValueError("a Slice has its own plane and hidden parameters; give those only with a Problem")
    view = problem if isinstance(problem, Slice) else Slice(problem, plane, hidden=hidden)
    x = grids.axis("xlim", view.window()[0] if xlim is None else xlim, columns)
    y = grids.axis("ylim", view.window()[1] if ylim is None else ylim, rows)
    points = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    chunk = max(1, _CHUNK_NUMBERS // vectors.parameter_count(view.problem))
    slopes = []
    with progress.track("Differentiating", len(points)) as advance:
        for part in np.split(points, range(chunk, len(points), chunk)):
            with precision_of(view.problem.params):
                gradients = vectors.flatten(_gradients(view.problem, view.params_at(part)), (len(part),))
            slopes.append(np.einsum("nap,np->an", _tangents(view, part, np.ptp(points, axis=0)), gradients))
            advance(len(part))
    return GradientField(x, y, *np.concatenate(slopes, axis=1).reshape(2, rows, columns))


def slice_curvature(view: Slice, point: Any) -> Curvature:
    """The 2×2 curvature of the drawn surface at `point`, with hidden parameters refitted as it has them."""
    if np.shape(point) != (2,):
        raise ValueError(f"point must be a pair (x, y), got {point!r}")
    point = np.array([checks.real_number("point", part) for part in point])
    params = view.params_at(point)
    spans = np.ptp(view.window([point]), axis=1) if view.hidden_note else np.ones(2)
    tangents = _tangents(view, point[None], spans)[0]
    with precision_of(params):
        along = [_second_order(view.problem, params, axis.astype(_flat(params).dtype)) for axis in tangents]
    value, gradient, _ = along[0]
    # J is level along refitted parameters, so the bending of their path adds nothing.
    hessian = tangents @ np.array([product for _, _, product in along]).T
    return _decompose(point, float(value), tangents @ np.asarray(gradient), hessian)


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
    is_double = any(leaf.dtype == np.float64 for leaf in jax.tree.leaves(params))
    return vectors.flatten(params).astype(np.float64 if is_double else np.float32)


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


@jax.jit
def _gradients(problem: Problem, stacked: PyTree) -> PyTree:
    return jax.lax.map(jax.grad(problem.objective), stacked)


def _tangents(view: Slice, points: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """`[point, axis, parameter]`: how the parameters move with x and y. A solver's output is differenced."""
    axes = np.stack([vectors.flatten(view.plane.u), vectors.flatten(view.plane.v)])
    nudges = _NUDGE * np.diag(spans)
    around = points[:, None, None] + np.stack([nudges, -nudges], axis=1)
    ahead, behind = np.moveaxis(vectors.flatten(view.params_at(around), around.shape[:-1]), 2, 0)
    return np.where(axes.any(axis=0), axes, (ahead - behind) / (2 * _NUDGE * spans[:, None]))


def _decompose(point: np.ndarray, value: float, gradient: np.ndarray, hessian: np.ndarray) -> Curvature:
    _require_finite(hessian)
    hessian = (hessian + hessian.T) / 2
    eigenvalues, columns = np.linalg.eigh(hessian)
    return Curvature(point, value, gradient, hessian, eigenvalues[::-1], _signed(columns.T[::-1]))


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
    return eigenvalues[order], _signed(columns.T[order])


def _signed(axes: np.ndarray) -> np.ndarray:
    """Make each axis's largest entry positive, so that every machine draws the same picture."""
    return axes * np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1))


def _require_finite(second_derivatives: np.ndarray) -> np.ndarray:
    if not np.isfinite(second_derivatives).all():
        raise ValueError("J must have finite second derivatives at this point, got NaN or infinity")
    return second_derivatives
