"""The precision in which a problem is computed, set for a block and never globally."""

from collections.abc import Iterator
from contextlib import contextmanager

import jax
import numpy as np

from isoloss.objective.pytrees import PyTree


def device_has_float64() -> bool:
    device = jax.config.values["jax_default_device"] or jax.default_backend()
    return getattr(device, "platform", device) != "tpu"


@contextmanager
def precision_of(params: PyTree) -> Iterator[None]:
    """Compute in float64 if the parameters and the device have it, and never multiply in TF32."""
    is_double = any(leaf.dtype == np.float64 for leaf in jax.tree.leaves(params))
    with jax.enable_x64(is_double and device_has_float64()), jax.default_matmul_precision("highest"):
        yield


def to_numpy(tree: PyTree) -> PyTree:
    """Results leave as NumPy, because a JAX float64 array decays to float32 outside `precision_of`."""
    return jax.tree.map(np.array, tree)
