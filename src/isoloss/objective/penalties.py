"""Penalties on the weights, `penalty(weights)`."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from isoloss import checks
from isoloss.objective.losses import magnitude
from isoloss.objective.pytrees import check_field, traced_fields


def figures(value: float) -> str:
    """Three significant figures, as 4500 rather than 4.5e+03."""
    return f"{float(f'{value:.3g}'):g}"


@dataclass(frozen=True)
class Penalty:
    """What the built-in penalties share: a strength λ, which may be traced."""

    strength: Any

    def __post_init__(self) -> None:
        check_field(self, "strength", least=0)

    def with_strength(self, strength: Any) -> Self:
        return dataclasses.replace(self, strength=strength)


class NormMix(Penalty):
    """l1·Σ|w| + l2·Σw²: the family whose optimum has exact zeros and a path."""

    l1_ratio: Any

    @property
    def l1(self) -> Any:
        return self.strength * self.l1_ratio

    @property
    def l2(self) -> Any:
        return self.strength * (1 - self.l1_ratio)

    def __call__(self, weights: ArrayLike) -> jax.Array:
        weights = jnp.asarray(weights)
        return jnp.sum(self.l1 * magnitude(weights) + self.l2 * weights * weights)

    def terms(self, weights: np.ndarray) -> np.ndarray:
        """Each weight's share of the penalty, in NumPy, which spares small calls a compilation."""
        sizes = np.abs(weights)
        return sizes * (self.l1 + self.l2 * sizes)


@traced_fields
@dataclass(frozen=True)
class L1(NormMix):
    """λ Σ|w|."""

    l1_ratio = 1.0

    def __str__(self) -> str:
        return f"{figures(self.strength)} Σ|w|"


@traced_fields
@dataclass(frozen=True)
class L2(NormMix):
    """λ Σw², with no half."""

    l1_ratio = 0.0

    def __str__(self) -> str:
        return f"{figures(self.strength)} Σw²"


@traced_fields
@dataclass(frozen=True)
class ElasticNet(NormMix):
    """λ (ρ Σ|w| + (1 − ρ) Σw²), where ρ is `l1_ratio`."""

    l1_ratio: Any = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_field(self, "l1_ratio", least=0, most=1)

    def __str__(self) -> str:
        return f"{figures(self.strength)} ({self.l1_ratio:.3g} Σ|w| + {1 - self.l1_ratio:.3g} Σw²)"


@traced_fields
@dataclass(frozen=True)
class Lq(Penalty):
    """λ Σ|w|^q, and λ max|w| for q = ∞. It is not convex below q = 1."""

    q: float = field(metadata={"static": True})

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.q != math.inf:
            checks.real_number("Lq's q", self.q, positive=True)

    def __call__(self, weights: ArrayLike) -> jax.Array:
        sizes = magnitude(jnp.asarray(weights))
        if self.q == math.inf:
            return self.strength * jnp.max(sizes)
        # The inner `where` keeps the infinite slope at 0 out of the gradient.
        powers = jnp.where(sizes == 0, 0.0, jnp.where(sizes == 0, 1.0, sizes) ** self.q)
        return self.strength * jnp.sum(powers)

    def __str__(self) -> str:
        return f"{figures(self.strength)} " + ("max|w|" if self.q == math.inf else f"Σ|w|^{self.q:g}")


def is_builtin(penalty: Any) -> bool:
    """Whether its formula is known, as that of none is. A subclass may have changed it."""
    return penalty is None or type(penalty) in (L1, L2, ElasticNet, Lq)


def as_norm_mix(penalty: Any) -> NormMix | None:
    """The penalty as l1·Σ|w| + l2·Σw² if it is one (no penalty is the mix of zeros), else None."""
    if penalty is None:
        return L2(0.0)
    if type(penalty) is Lq and penalty.q in (1, 2):
        return (L1 if penalty.q == 1 else L2)(penalty.strength)
    return penalty if type(penalty) in (L1, L2, ElasticNet) else None


def describe(penalty: Any) -> str:
    name = getattr(penalty, "__name__", "")
    return str(penalty) if is_builtin(penalty) else f"{name if name.isidentifier() else 'penalty'}(w)"
