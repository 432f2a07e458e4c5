"""Linear models, whose predictions on a plane are z₀ + x·a + y·b: after three products, features are free."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from isoloss.compute.surfaces import budget, intercepts
from isoloss.compute.surfaces.blocks import Job
from isoloss.compute.surfaces.heights import Heights, Pair, cells
from isoloss.compute.surfaces.penalty import FEW_WEIGHTS, penalty_job
from isoloss.objective import losses
from isoloss.objective.linear import LinearProblem
from isoloss.objective.penalties import as_norm_mix
from isoloss.objective.precision import precision_of
from isoloss.objective.pytrees import box, unbox

# Arrays of one number a row that a point keeps alive while its intercept is sought.
_ARRAYS_A_POINT = 4
# About how many passes over the rows each way of finding the intercept takes.
_PASSES = {None: 1, "order": 8, "logistic": 16, "newton": 16, "scan": 256}


class LinearHeights(Heights):
    """Any per-row loss, with the intercept held or refitted."""

    problem: LinearProblem

    def at(self, points: np.ndarray) -> Pair:
        return self._with_penalty(self._job.run(self._with_shifts(points))[:, 0], *points.T)

    def vectors_at(self, points: np.ndarray) -> np.ndarray:
        flat = self.section.vectors_at(points)
        if self.section.refits_only_intercept:
            flat[:, -1] += self._job.run(self._with_shifts(points))[:, 1]
        return flat

    def grid(self, x: np.ndarray, y: np.ndarray, first: int) -> Iterator[Pair]:
        points = cells(x, y)

        def take(start: int, stop: int) -> np.ndarray:
            return self._with_shifts(points(start, stop))

        for block in self._job.stream(take, first, x.size * y.size, shard=True):
            yield self._with_penalty(block[:, 0], *points(first, first + len(block)).T)
            first += len(block)

    @cached_property
    def _search(self) -> str | None:
        """How the intercept is found."""
        if not self.section.refits_only_intercept:
            return None
        if any(self.problem.row_loss is loss for loss in (losses.absolute, losses.hinge)):
            return "order"
        if self.problem.row_loss is losses.logistic:
            return "logistic"
        return "newton" if is_convex(self.problem) else "scan"

    def _with_shifts(self, points: np.ndarray) -> np.ndarray:
        """Points with a third column: the shift of the intercept, where NumPy finds it."""
        shifts = np.zeros(len(points))
        if self._search == "order":
            targets = self.problem.data.y
            rank = np.sum(targets > 0) if self.problem.row_loss is losses.hinge else len(targets) / 2
            shifts = intercepts.by_order(self.section.scores, targets, points, rank)
        return np.column_stack([points, shifts])

    def _with_penalty(self, loss: np.ndarray, x: np.ndarray, y: np.ndarray) -> Pair:
        """`x` and `y` broadcast to the shape of `loss`."""
        if self.problem.penalty is None:
            return loss.ravel(), loss.ravel()
        mix, frame = as_norm_mix(self.problem.penalty), self.section.weight_frame
        moving = frame[1:].any(axis=0)
        if mix is None or moving.sum() > FEW_WEIGHTS:
            points = np.stack(np.broadcast_arrays(x, y), axis=-1).reshape(-1, 2)
            return loss.ravel() + self._penalty_job.run(points), loss.ravel()
        with np.errstate(over="ignore", invalid="ignore"):
            penalty = mix.terms(frame[0, ~moving]).sum()
            for origin, u, v in frame.T[moving]:
                # Leaving out a zero term keeps a grid's axes one-dimensional.
                penalty = penalty + mix.terms(origin + (u * x if u else 0) + (v * y if v else 0))
            return (loss + penalty).astype(loss.dtype, copy=False).ravel(), loss.ravel()

    @cached_property
    def _penalty_job(self) -> Job:
        return penalty_job(self.problem, self.problem.penalty, self.section.weight_frame, self.memory)

    @cached_property
    def _job(self) -> Job:
        problem, targets = self.problem, self.problem.data.y
        chunk, threads = budget.share_out(_ARRAYS_A_POINT * 8 * len(targets), self.memory)
        centers = np.zeros_like(targets) if problem.is_classifier else targets
        arguments = (box(problem.row_loss), self.section.scores, targets, centers)
        passes = _PASSES[self._search]
        kernel = _RowKernel(self._search, problem.code_digest)
        return Job(kernel, arguments, problem.params, chunk, passes * len(targets), threads)


@dataclass(frozen=True)
class _RowKernel:
    """From points to the mean loss and the shift of the intercept."""

    search: str | None
    code_digest: str

    def __call__(self, arguments: tuple[Any, ...], points: jax.Array) -> jax.Array:
        boxed, (origin, u, v), targets, centers = arguments

        def loss(predictions: jax.Array, targets: jax.Array) -> jax.Array:
            return unbox(boxed)(predictions, targets).astype(predictions.dtype)

        scores = origin + points[:, :1] * u + points[:, 1:2] * v
        shifts = points[:, 2]
        if self.search == "newton":
            shifts = intercepts.of_convex_loss(loss, scores, targets)
        elif self.search == "logistic":
            shifts = intercepts.of_logistic_loss(scores, targets)
        elif self.search == "scan":
            shifts = jax.vmap(lambda row: intercepts.of_any_loss(loss, row, targets, centers))(scores)
        if self.search is not None:
            scores += shifts[:, None]
        total = intercepts.totals(jax.vmap(loss, (0, None))(scores, targets))
        return jnp.stack([total / len(targets), shifts], axis=1)


def is_convex(problem: LinearProblem) -> bool:
    """Whether the loss's slopes can be trusted to lead to its minimum, tried over many scales."""
    if losses.is_builtin(problem.row_loss):
        return True
    with precision_of(problem.params):
        return bool(_lies_above_its_tangents(problem))


@jax.jit
def _lies_above_its_tangents(problem: LinearProblem) -> jax.Array:
    targets = problem.data.y
    sizes = (1e-3 + jnp.std(targets)) * jnp.geomspace(1e-3, 1e3, 64)
    offsets = jnp.concatenate([-sizes[::-1], sizes])

    def probe(offset: jax.Array) -> tuple[jax.Array, jax.Array]:
        at = offset + (0 * targets if problem.is_classifier else targets)
        return jax.jvp(lambda at: problem.row_loss(at, targets).astype(at.dtype), (at,), (jnp.ones_like(at),))

    def compare(pair: jax.Array) -> jax.Array:
        (left, left_slope), (right, right_slope) = probe(pair[0]), probe(pair[1])
        width = pair[1] - pair[0]
        slack = jnp.sqrt(jnp.finfo(left.dtype).eps) * (jnp.abs(left) + jnp.abs(right) + width)
        holds = (left_slope * width <= right - left + slack) & (right - left - slack <= right_slope * width)
        return jnp.all(holds | jnp.isposinf(left) | jnp.isposinf(right))

    return jax.lax.map(compare, jnp.stack([offsets[:-1], offsets[1:]], axis=1)).all()
