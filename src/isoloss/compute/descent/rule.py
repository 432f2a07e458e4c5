"""One step of any optimiser, made to respect the corners of L1 and the edge of a ball."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from isoloss.compute.descent.optimizers import Optimizer
from isoloss.objective.linear import LinearProblem
from isoloss.objective.penalties import L2, NormMix, as_norm_mix
from isoloss.objective.problem import Problem
from isoloss.objective.pytrees import PyTree, traced_fields

# A weight bound for a ball's corner is put there once it is this small beside the largest: too near to see.
_NEGLIGIBLE = 0.005


class BatchLoss(NamedTuple):
    """The loss on one batch, without the penalty. Only line searches call `value`."""

    value: Callable[[PyTree], Any]
    value_and_gradient: Callable[[PyTree], tuple[Any, PyTree]]


@traced_fields
@dataclass(frozen=True)
class Rule:
    """How a gradient becomes a step. `probe` is the ε of a ball's gradient mapping, if that is used."""

    optimizer: Optimizer
    weight_decay: Any = None
    dropout: Any = None
    probe: Any = None
    subgradient: bool = field(default=False, metadata={"static": True})

    def corners(self, problem: Problem) -> NormMix | None:
        """The penalty, if it has an L1 part at whose corners steps must stop."""
        mix = as_norm_mix(problem.penalty)
        return None if self.subgradient or isinstance(mix, L2) else mix

    def needs_probe(self, problem: Problem) -> bool:
        """Whether a plain projected step would miss the optimum."""
        is_plain = self.subgradient or self.optimizer.scales_all_weights_alike
        return problem.constraint is not None and not is_plain

    def with_rate(self, rate: Any) -> "Rule":
        return replace(self, optimizer=self.optimizer.with_rate(rate))

    def initial_state(self, params: PyTree) -> PyTree:
        return self.optimizer.build().init(params)

    def step(
        self, problem: Problem, params: PyTree, state: PyTree, loss: BatchLoss, number: Any
    ) -> tuple[PyTree, PyTree]:
        value, gradient = loss.value_and_gradient(params)
        if problem.penalty is not None:
            penalty, slope = jax.value_and_grad(problem.penalty_value)(params)
            value, gradient = value + penalty, optax.tree.add(gradient, slope)

        corners = self.corners(problem)
        if corners is not None:
            downhill = -_least_norm(problem.weights(params), problem.weights(gradient), corners.l1)
            gradient = problem.with_weights(gradient, -downhill)
        if self.probe is not None:
            # Adaptive optimisers rescale each weight, so a gradient that pushes on the ball would slide them
            # along it, past the optimum. The gradient mapping is zero there, and so is any rescaling of it.
            weights = problem.weights(params)
            target = problem.constraint.project(weights - self.probe * problem.weights(gradient))
            gradient = problem.with_weights(gradient, (weights - target) / self.probe)

        updates, new_state = self.optimizer.build().update(
            gradient,
            state,
            params,
            value=value,
            grad=gradient,
            value_fn=lambda point: loss.value(point) + problem.penalty_value(point),
        )
        moved: Any = optax.apply_updates(params, updates)
        if isinstance(problem, LinearProblem) and not problem.has_intercept:
            moved = moved._replace(intercept=params.intercept)

        if corners is not None or problem.constraint is not None or self.weight_decay is not None:
            old, new = problem.weights(params), problem.weights(moved)
            if self.weight_decay is not None:
                new = new - self.optimizer.rate_at(number) * self.weight_decay * old
            if corners is not None:
                # The orthant rules of OWL-QN: stop at zero, and leave zero only downhill.
                side = jnp.where(old == 0, downhill, old)
                new = jnp.where((corners.l1 > 0) & (jnp.sign(new) * jnp.sign(side) <= 0), 0.0, new)
            if problem.constraint is not None:
                new = problem.constraint.project(new)
            if self.probe is not None:
                has_arrived = (new * old <= 0) | (jnp.abs(new) <= _NEGLIGIBLE * jnp.max(jnp.abs(new)))
                new = jnp.where((target == 0) & has_arrived, 0.0, new)
            moved = problem.with_weights(moved, new)
        # A loop needs the same types in every step, and optax widens some.
        return moved, jax.tree.map(lambda now, before: jnp.asarray(now, before.dtype), new_state, state)


def _least_norm(weights: jax.Array, gradient: jax.Array, l1: Any) -> jax.Array:
    """The smallest subgradient of J. At a zero weight, `gradient` holds only the smooth part."""
    return jnp.where(weights == 0, gradient - jnp.clip(gradient, -l1, l1), gradient)
