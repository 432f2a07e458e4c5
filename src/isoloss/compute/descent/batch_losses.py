"""The loss on one batch inside a compiled loop, where the batch's size is only known at run time."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import lax

from isoloss.compute.descent.batches import Batching
from isoloss.compute.descent.rule import BatchLoss, Rule
from isoloss.objective.dropout import dropped_out
from isoloss.objective.linear import LinearProblem
from isoloss.objective.problem import Problem
from isoloss.objective.pytrees import PyTree

# A tile of this size costs little more than a single row does.
_TILE_ROWS = 32
_TILE_NUMBERS = 1024
# This many tiles take about as long as one compilation.
_CHEAP_TILES = 200_000


@dataclass(frozen=True)
class Exact:
    """Hands the problem's own loss each batch whole. `sizes` are those that occur; none means all rows."""

    sizes: tuple[int, ...]

    @classmethod
    def of(cls, batching: Batching) -> "Exact":
        return cls(tuple(sorted({batching.size, batching.last_size})) if batching.is_random else ())

    @property
    def reads_order(self) -> bool:
        return bool(self.sizes)

    def loss(self, problem: Problem, order: Any, offset: Any, size: Any, key: Any, dropout: Any) -> BatchLoss:
        def on_rows(count: int | None, params: PyTree) -> Any:
            batch, noise = problem.data, key
            if count is not None:
                batch = _take(batch, lax.dynamic_slice_in_dim(order, offset, count))
            if dropout is not None:
                noise, mask_key = jax.random.split(key)
                batch = batch._replace(X=dropped_out(batch.X, dropout, mask_key))
            return problem.loss(params, batch, noise)

        def by_size(function: Any) -> Any:
            if len(self.sizes) < 2:
                return lambda params: function(self.sizes[0] if self.sizes else None, params)
            short, whole = (functools.partial(function, count) for count in self.sizes)
            return lambda params: lax.cond(size == self.sizes[0], short, whole, params)

        return BatchLoss(by_size(on_rows), by_size(jax.value_and_grad(on_rows, argnums=1)))


@dataclass(frozen=True)
class Tiled:
    """A linear model's loss is a sum over rows, so tiles of one width make up a batch of any size."""

    width: int
    reads_order = True

    def loss(self, problem: Any, order: Any, offset: Any, size: Any, key: Any, dropout: Any) -> BatchLoss:
        def on_tile(params: PyTree, begin: Any) -> Any:
            positions = begin + jnp.arange(self.width, dtype=begin.dtype)
            # Places past the end repeat the batch's last row, and count for nothing.
            X, y = _take(problem.data, _take(order, offset + jnp.minimum(positions, size - 1)))
            per_row = problem.row_loss(problem.predict(params, X), y)
            return jnp.sum(jnp.where(positions < size, per_row, 0)) / size

        def value_and_gradient(params: PyTree) -> tuple[Any, PyTree]:
            def add_tile(carry: Any) -> Any:
                begin, total = carry
                return begin + self.width, optax.tree.add(total, jax.value_and_grad(on_tile)(params, begin))

            nothing = (jnp.zeros_like(params.intercept), optax.tree.zeros_like(params))
            return lax.while_loop(lambda carry: carry[0] < size, add_tile, (jnp.zeros_like(size), nothing))[1]

        return BatchLoss(lambda params: value_and_gradient(params)[0], value_and_gradient)


Reader = Exact | Tiled


def choose_reader(problem: Problem, rule: Rule, batching: Batching, steps: int, runs: int) -> Reader:
    """Tiles where they are sound and waste less time than compiling for this batch size would."""
    # A line search differentiates the loss, which a loop of unknown length does not allow.
    may_search = rule.optimizer.name in (None, "lbfgs")
    if not isinstance(problem, LinearProblem) or rule.dropout is not None or may_search:
        return Exact.of(batching)
    width = max(1, min(_TILE_ROWS, _TILE_NUMBERS // problem.params.weights.size))
    is_snug = width <= 2 * batching.size <= 8 * width
    tiles = steps * runs * math.ceil(batching.size / width)
    return Tiled(width) if tiles <= _CHEAP_TILES or (is_snug and runs == 1) else Exact.of(batching)


def _take(data: PyTree, rows: Any) -> PyTree:
    def take(leaf: Any) -> Any:
        return jnp.asarray(leaf).at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False)

    return jax.tree.map(take, data)
