"""Balls that the weights must stay inside."""

from dataclasses import dataclass
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from isoloss.objective.losses import magnitude
from isoloss.objective.penalties import figures
from isoloss.objective.pytrees import check_field, traced_fields


@dataclass(frozen=True)
class Ball:
    """The weights whose norm is at most `radius`, which may be traced."""

    radius: Any
    power: ClassVar[int]

    def __post_init__(self) -> None:
        check_field(self, "radius", least=0)

    def room(self, held: np.ndarray) -> np.ndarray:
        """What the weights `held[..., k]` leave of radius**power; negative if they lie outside."""
        return self.radius**self.power - np.sum(np.abs(held) ** self.power, axis=-1)

    def radius_left(self, held: np.ndarray) -> np.ndarray:
        """The radius of the ball that they leave for the other weights."""
        return np.maximum(self.room(held), 0) ** (1 / self.power)

    def norm(self, weights: ArrayLike) -> jax.Array:
        raise NotImplementedError

    def project(self, weights: ArrayLike) -> jax.Array:
        """The nearest point of the ball."""
        raise NotImplementedError


@traced_fields
@dataclass(frozen=True)
class L1Ball(Ball):
    """‖w‖₁ ≤ t: the diamond."""

    power = 1

    def norm(self, weights: ArrayLike) -> jax.Array:
        return jnp.sum(magnitude(jnp.asarray(weights)))

    def project(self, weights: ArrayLike) -> jax.Array:
        # Not optax's projection, which divides by the radius and so is NaN for a ball of radius 0.
        weights = jnp.asarray(weights)
        sizes = magnitude(weights)
        largest_first = jnp.sort(sizes.ravel())[::-1]
        counts = jnp.arange(1, sizes.size + 1).astype(sizes.dtype)
        threshold = jnp.max((jnp.cumsum(largest_first) - self.radius) / counts)
        shrunk = jnp.where(sizes > threshold, weights - jnp.sign(weights) * threshold, 0.0)
        return jnp.where(threshold > 0, shrunk, weights)

    def __str__(self) -> str:
        return f"‖w‖₁ ≤ {figures(self.radius)}"


@traced_fields
@dataclass(frozen=True)
class L2Ball(Ball):
    """‖w‖₂ ≤ t: the circle."""

    power = 2

    def norm(self, weights: ArrayLike) -> jax.Array:
        return jnp.sqrt(jnp.sum(jnp.square(jnp.asarray(weights))))

    def project(self, weights: ArrayLike) -> jax.Array:
        weights = jnp.asarray(weights)
        outside = self.norm(weights) > self.radius
        # The norm has no gradient at 0, so take it only of points outside.
        return jnp.where(
            outside, weights * (self.radius / self.norm(jnp.where(outside, weights, 1.0))), weights
        )

    def __str__(self) -> str:
        return f"‖w‖₂ ≤ {figures(self.radius)}"


def is_builtin(constraint: Any) -> bool:
    """Whether its shape is known, as that of none is. A subclass may have changed it."""
    return constraint is None or type(constraint) in (L1Ball, L2Ball)


def describe(constraint: Any) -> str:
    return str(constraint) if is_builtin(constraint) else f"w in {type(constraint).__name__}"
