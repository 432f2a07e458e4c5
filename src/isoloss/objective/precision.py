"""The precision in which a problem is computed, set for a block and never globally."""

from collections.abc import Iterator
from contextlib import contextmanager

import jax
import numpy as np

from isoloss.objective.pytrees import PyTree


def platform() -> str:
    """The kind of device that work goes to: "cpu", "gpu" or "tpu"."""
    device = jax.default_device.value or jax.default_backend()
    return getattr(device, "platform", device)


def device_has_float64() -> bool:
    return platform() != "tpu"


def working_dtype(params: PyTree) -> type[np.floating]:
    """The type of a flat vector that holds all of `params`, and is at least float32."""
    return np.float64 if any(leaf.dtype == np.float64 for leaf in jax.tree.leaves(params)) else np.float32


@contextmanager
def precision_of(params: PyTree) -> Iterator[None]:
    """Compute in float64 if the parameters and the device have it, and never multiply in TF32."""
    is_double = working_dtype(params) is np.float64
    with jax.enable_x64(is_double and device_has_float64()), jax.default_matmul_precision("highest"):
        yield
