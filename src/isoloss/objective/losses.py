"""Per-row losses, `loss(prediction, target)`. Class targets are ±1."""

from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import optax
from jax.typing import ArrayLike

from isoloss import checks
from isoloss.objective.pytrees import check_field, traced_fields

RowLoss = Callable[..., jax.Array]


def magnitude(value: ArrayLike) -> jax.Array:
    """|value|, with the least-norm subgradient 0 at 0, where `jnp.abs` has slope 1."""
    return jnp.sign(value) * value


def squared(prediction: ArrayLike, target: ArrayLike) -> jax.Array:
    """(y − ŷ)², with no half."""
    return jnp.square(jnp.subtract(target, prediction))


def absolute(prediction: ArrayLike, target: ArrayLike) -> jax.Array:
    """|y − ŷ|."""
    return magnitude(jnp.subtract(target, prediction))


@traced_fields
@dataclass(frozen=True)
class Huber:
    """r²/2 where |r| ≤ δ, else δ(|r| − δ/2), for r = y − ŷ: Huber's own form, as in SciPy and optax."""

    delta: float = 1.0

    def __post_init__(self) -> None:
        check_field(self, "delta", positive=True)

    def __call__(self, prediction: ArrayLike, target: ArrayLike) -> jax.Array:
        return optax.losses.huber_loss(1.0 * jnp.subtract(target, prediction), delta=self.delta)


huber = Huber()


def logistic(prediction: ArrayLike, target: ArrayLike) -> jax.Array:
    """log(1 + exp(−s·z)), without overflow."""
    return jax.nn.softplus(-jnp.multiply(target, prediction))


def hinge(prediction: ArrayLike, target: ArrayLike) -> jax.Array:
    """max(0, 1 − s·z)."""
    return jax.nn.relu(1.0 - jnp.multiply(target, prediction))


BY_NAME: dict[str, RowLoss] = {
    "squared": squared,
    "absolute": absolute,
    "huber": huber,
    "logistic": logistic,
    "hinge": hinge,
}


def resolve(loss: str | RowLoss) -> RowLoss:
    if isinstance(loss, str):
        return BY_NAME[checks.one_of("loss", loss.lower(), BY_NAME)]
    if not callable(loss) or isinstance(loss, type):
        raise TypeError(f"loss must be a name or a function loss(prediction, target), got {loss!r}")
    return loss


def is_builtin(loss: RowLoss) -> bool:
    return type(loss) is Huber or any(loss is known for known in BY_NAME.values())


def needs_classes(loss: RowLoss) -> bool:
    """Whether it means nothing unless the targets are ±1."""
    return loss is logistic or loss is hinge


def describe(loss: RowLoss) -> str:
    if type(loss) is Huber:
        return f"Huber loss (δ = {loss.delta:.3g})"
    name = getattr(loss, "__name__", "").removesuffix("_loss")
    return f"{name if name.isidentifier() else 'custom'} loss"
