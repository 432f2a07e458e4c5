"""A user's own convex per-row loss, given what the exact route asks of a built-in one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from isoloss.objective.precision import device_has_float64
from isoloss.objective.pytrees import unbox

# Enough halvings to narrow an interval to the last bit of a float64.
BISECTIONS = 56
SAMPLED_ROWS = 64


def _derivatives(loss: Any, predictions: jax.Array, targets: jax.Array) -> tuple[Any, ...]:
    slope = jax.grad(lambda point: jnp.sum(unbox(loss)(point, targets)))
    return unbox(loss)(predictions, targets), *jax.jvp(slope, (predictions,), (jnp.ones_like(predictions),))


def _of_envelope(loss: Any, predictions: jax.Array, targets: jax.Array, width: Any) -> tuple[Any, ...]:
    """The same for the Moreau envelope, min over p of loss(p) + (p − prediction)² / (2·width)."""

    def slope(point: jax.Array) -> jax.Array:
        return _derivatives(loss, point, targets)[1]

    def halve(_: int, ends: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        middle = (ends[0] + ends[1]) / 2
        is_past = middle + width * slope(middle) > predictions
        return jnp.where(is_past, ends[0], middle), jnp.where(is_past, middle, ends[1])

    far = predictions - width * slope(predictions)
    low, high = jax.lax.fori_loop(
        0, BISECTIONS, halve, (jnp.minimum(far, predictions), jnp.maximum(far, predictions))
    )
    values, below, curvatures = _derivatives(loss, low, targets)
    above = slope(high)
    slopes = jnp.clip((predictions - low) / width, below, above)
    is_kink = above - below > 1e-6 * jnp.abs(below)
    return (
        values + width / 2 * slopes**2,
        slopes,
        jnp.where(is_kink, 1 / width, curvatures / (1 + width * curvatures)),
    )


@partial(jax.jit, static_argnums=0)
def _evaluate(code_digest: str, loss: Any, predictions: Any, targets: Any, width: Any) -> jax.Array:
    """The digest tells `jit` when a function has changed through a global that it reads."""
    parts = (
        _derivatives(loss, predictions, targets)
        if width is None
        else _of_envelope(loss, predictions, targets, width)
    )
    return jnp.stack(parts)


@dataclass(frozen=True)
class UsersLoss:
    evaluate: Callable[..., jax.Array]
    targets: np.ndarray
    has_kink: bool = False
    # The typical distance of a prediction from its target, and the loss's slope there.
    size: float = 1.0
    steepness: float = 1.0
    shift: Any = 0.0
    width: float | None = None
    is_built_in = False

    def _parts(self, predictions: np.ndarray) -> np.ndarray:
        with jax.enable_x64(True):
            return np.asarray(self.evaluate(predictions + self.shift, self.targets, self.width))

    def values(self, predictions: np.ndarray) -> np.ndarray:
        return self._parts(predictions)[0]

    def slopes(self, predictions: np.ndarray) -> np.ndarray:
        return self._parts(predictions)[1]

    def curvatures(self, predictions: np.ndarray, damping: float) -> np.ndarray:
        """Rows where the loss is straight get `damping` times a curvature that would be cautious."""
        bend = self.size if self.width is None else self.width * self.steepness
        return np.maximum(
            self._parts(predictions)[2],
            damping * self.steepness / (bend + np.abs(predictions - self.targets)),
        )

    def best_constant(self) -> float:
        # The targets may be on another scale than the predictions, as counts are in Poisson regression.
        guesses = (0.0, float(np.median(self.targets)))
        return min(guesses, key=lambda guess: self.values(np.full(len(self.targets), guess)).mean())

    def rounded(self, slopes: np.ndarray, width: float) -> "UsersLoss":
        return replace(self, has_kink=False, shift=width * slopes, width=width)

    def fades(self, predictions: np.ndarray) -> bool:
        """Whether some row is far along a tail that keeps falling, as it is when there is no minimum."""
        _, slopes, curvatures = np.abs(self._parts(predictions))
        return bool(((slopes > 0) & (slopes + self.size * curvatures < 1e-5 * self.steepness)).any())


def if_convex(loss: Any, code_digest: str, targets: np.ndarray) -> UsersLoss | None:
    """The boxed `loss`, if on a sample of rows its slope never falls over a wide range of predictions."""
    if not device_has_float64():
        return None
    whole = UsersLoss(partial(_evaluate, code_digest, loss), targets)
    size = float(np.abs(targets - np.median(targets)).mean()) or 1.0
    rows = np.linspace(0, len(targets) - 1, min(len(targets), SAMPLED_ROWS)).astype(int)
    # Evaluating whole columns keeps to one compiled shape, and suits a loss that holds a weight for each row.
    reach = np.geomspace(1e-3, 30, 12 if len(targets) > 10_000 else 40)
    grid = size * np.concatenate([-reach[::-1], reach])
    values, slopes, curvatures = np.stack([whole._parts(targets + shift)[:, rows] for shift in grid], axis=1)
    with np.errstate(all="ignore"):
        falls = np.diff(slopes, axis=0) < -1e-9 * np.abs(slopes[1:])
        if np.isnan(values).any() or falls.any() or (curvatures < -1e-9 * np.abs(slopes) / size).any():
            return None
        start = np.full(len(targets), whole.best_constant())
        steepness = float(np.abs(whole.slopes(start)).mean())
    if not 0 < steepness < np.inf:
        return None
    return replace(whole, has_kink=not curvatures.any(), size=size, steepness=steepness)
