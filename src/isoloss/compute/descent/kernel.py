"""Descent as a pure JAX function."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree

from isoloss import checks, limits
from isoloss.compute.descent import loop, optimizers
from isoloss.compute.descent.batch_losses import Exact
from isoloss.compute.descent.batches import Batching, RowStream, check_seed
from isoloss.compute.descent.plan import checked_rule
from isoloss.objective.problem import Problem, require_problem
from isoloss.objective.pytrees import Opaque, PyTree

# The root of Adam's second moment has no derivative at 0. This gives it one, and is far below Adam's ε².
_SMOOTH_ADAM = functools.partial(optax.adam, eps_root=1e-30)
# Enough power iterations for a ball's probe, which needs only the size of the largest curvature.
_POWER_STEPS = 10


def descent_path(
    problem: Problem,
    optimizer: Any = "sgd",
    *,
    steps: int,
    learning_rate: Any = None,
    start: PyTree = None,
    batch_size: int | None = None,
    seed: int = 0,
    replacement: bool = False,
    subgradient: bool = False,
    weight_decay: Any = None,
    dropout: Any = None,
) -> PyTree:
    """The parameters at the start and after every step, as JAX arrays with a leading axis of `steps + 1`.

    These are `descend`'s steps in one `lax.scan`, in the caller's precision, under `jit`, `vmap` and `grad`.
    The problem, `start` (whole parameters, by default `problem.params`), `learning_rate`, `weight_decay`
    and `dropout` may be traced. Nothing is checked for divergence.
    """
    chosen = optimizers.resolve(optimizer, learning_rate)
    if chosen.needs_rate:
        raise ValueError("descent_path needs a learning_rate, or an optimiser that has one; got neither")
    if chosen.source.value is optax.adam:
        chosen = dataclasses.replace(chosen, source=Opaque(_SMOOTH_ADAM))
    rule = checked_rule(require_problem(problem), chosen, subgradient, weight_decay, dropout)
    batching = Batching.checked(problem.rows, batch_size, replacement)
    steps = checks.whole_number("steps", steps, least=0, most=limits.STEPS)
    ends = batching.rows_seen(np.arange(steps + 1))
    seen = max(int(ends[-1]), batching.size) if batching.is_random else 0
    checks.within_limit("the number of rows in all batches", seen, np.iinfo(np.int32).max)
    order = RowStream(batching, check_seed(seed)).take(seen).astype(np.int32)
    places = np.array([np.arange(steps), ends[:-1] * batching.is_random, np.diff(ends)], np.int32)

    params = problem.params if start is None else problem.like_params(start, "start")
    # A scan keeps its types, so start in the precision that the steps will have.
    params = jax.tree.map(lambda leaf: jnp.asarray(leaf).astype(jnp.result_type(leaf)), params)
    with jax.default_matmul_precision("highest"):
        if rule.needs_probe(problem):
            probe = batching.size / batching.rows / _largest_curvature(problem, params)
            rule = dataclasses.replace(rule, probe=probe)
        return _scan(problem, rule, params, order, np.uint32(seed), tuple(places), reader=Exact.of(batching))


@functools.partial(jax.jit, static_argnames="reader")
def _scan(
    problem: Problem, rule: Any, start: PyTree, order: Any, seed: Any, places: Any, *, reader: Exact
) -> PyTree:
    # Recomputing each step for its gradient spares storing its batch.
    @functools.partial(jax.checkpoint, prevent_cse=False)
    def step(carry: Any, place: Any) -> tuple[Any, PyTree]:
        carry = loop.step(problem, rule, reader, carry, order, seed, place)
        return carry, carry[0]

    _, later = jax.lax.scan(step, (start, rule.initial_state(start)), places)
    return jax.tree.map(lambda first, rest: jnp.concatenate([first[None], rest]), start, later)


def _largest_curvature(problem: Problem, params: PyTree) -> jax.Array:
    """By power iteration; 1 where J is straight."""
    flat, unravel = ravel_pytree(params)
    _, times = jax.linearize(jax.grad(lambda point: problem.objective(unravel(point))), flat)

    def iterate(direction: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        product = times(direction)
        square = jnp.sum(product**2)
        size = jnp.sqrt(jnp.where(square > 0, square, 1))
        return product / size, size

    first = jnp.asarray(np.random.default_rng(0).normal(size=flat.size), flat.dtype)
    return jax.lax.scan(iterate, first, length=_POWER_STEPS)[1][-1]
