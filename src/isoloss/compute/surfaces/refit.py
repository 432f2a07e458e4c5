"""Hidden parameters that are minimised over at every point."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from isoloss.compute import vectors
from isoloss.compute.surfaces import budget, restricted
from isoloss.compute.surfaces.blocks import Job
from isoloss.compute.surfaces.heights import Heights, Pair, cells
from isoloss.compute.surfaces.section import Section
from isoloss.compute.surfaces.stacked import heights_of_vectors
from isoloss.objective import constraints
from isoloss.objective.penalties import as_norm_mix
from isoloss.objective.precision import working_dtype
from isoloss.objective.problem import Problem

_MOST_STEPS = 1000
# L-BFGS keeps ten pairs of vectors and a gradient's worth of activations, beside the loss's own.
_MEMORY_FACTOR = 32
# About how many losses' worth of work one search is.
_WORK_FACTOR = 200


class RefittedHeights(Heights):
    """Any problem: the solver runs at every point. Under a ball, hidden weights share what is left of it."""

    # Points between two reports of progress.
    _BAND = 16

    def __init__(self, section: Section, memory: int) -> None:
        if not constraints.is_builtin(section.problem.constraint):
            name = type(section.problem.constraint).__name__
            raise ValueError(f'hidden="refit" needs L1Ball, L2Ball or no constraint, got {name}')
        super().__init__(section, memory)

    def vectors_at(self, points: np.ndarray) -> np.ndarray:
        flat = self.section.vectors_at(points)
        for row in np.flatnonzero(np.isfinite(flat).all(axis=1)):
            flat[row] = restricted.solve_over(self.problem, flat[row], self.section.refitted).params
        return flat

    def at(self, points: np.ndarray) -> Pair:
        def take(start: int, stop: int) -> np.ndarray:
            return flat[start:stop]

        flat = self.vectors_at(points)
        return heights_of_vectors(self.problem, take, len(flat), self.memory)

    def grid(self, x: np.ndarray, y: np.ndarray, first: int) -> Iterator[Pair]:
        take, total = cells(x, y), x.size * y.size
        for start in range(first, total, self._BAND):
            yield self.at(take(start, min(start + self._BAND, total)))


def is_smooth(problem: Problem) -> bool:
    """Whether the regulariser has no kink or wall. The user's loss is taken to be differentiable."""
    mix = as_norm_mix(problem.penalty)
    return problem.constraint is None and mix is not None and mix.l1 == 0


class SmoothlyRefittedHeights(Heights):
    """L-BFGS at every point inside the compiled kernel, each from the plane's own hidden parameters."""

    def vectors_at(self, points: np.ndarray) -> np.ndarray:
        flat = self.section.vectors_at(points)
        flat[:, self.section.refitted] = self._search(wants_params=True).run(points)
        return flat

    @cached_property
    def _job(self) -> Job:
        return self._search(wants_params=False)

    def _search(self, wants_params: bool) -> Job:
        footprint = budget.footprint(self.problem, self.memory, may_split=False)
        threads = budget.share_out(_MEMORY_FACTOR * footprint.point_bytes, self.memory)[1]
        dtype = working_dtype(self.problem.params)
        arguments = (self.problem, self.section.frame.astype(dtype), np.flatnonzero(self.section.refitted))
        return Job(
            _Search(wants_params), arguments, self.problem.params, 1, _WORK_FACTOR * footprint.work, threads
        )


@dataclass(frozen=True)
class _Search:
    wants_params: bool

    def __call__(self, arguments: tuple[Problem, jax.Array, jax.Array], points: jax.Array) -> jax.Array:
        problem, frame, entries = arguments
        base, optimizer = frame[0] + points[0].astype(frame.dtype) @ frame[1:], optax.lbfgs()

        def whole(hidden: jax.Array) -> Any:
            return vectors.unflatten(base.at[entries].set(hidden), problem.params)

        def objective(hidden: jax.Array) -> jax.Array:
            return problem.objective(whole(hidden)).astype(base.dtype)

        def step(search: tuple[Any, ...]) -> tuple[Any, ...]:
            hidden, state, _ = search
            value, gradient = optax.value_and_grad_from_state(objective)(hidden, state=state)
            move, state = optimizer.update(
                gradient, state, hidden, value=value, grad=gradient, value_fn=objective
            )
            is_lower = optax.tree.get(state, "value") < value
            return jnp.where(is_lower, hidden + move, hidden), state, is_lower

        def goes_on(search: tuple[Any, ...]) -> jax.Array:
            return search[2] & (optax.tree.get(search[1], "count") < _MOST_STEPS)

        hidden = jax.lax.while_loop(goes_on, step, (base[entries], optimizer.init(base[entries]), True))[0]
        if self.wants_params:
            return hidden[None]
        return jnp.stack([objective(hidden), problem.loss(whole(hidden))])[None]
