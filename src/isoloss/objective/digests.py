"""Fingerprints of users' code, which tell a function from its earlier self and from its look-alikes."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from isoloss.objective.pytrees import is_traced


def digest_of(traced: Any) -> str:
    """A fingerprint of what `jax.make_jaxpr` gave, which changes with any value that the code read."""
    digest = hashlib.sha256(re.sub(r"0x[0-9a-f]+", "", str(traced.jaxpr)).encode())
    for constant in _constants(traced):
        digest.update(_as_bytes(constant))
    return digest.hexdigest()


def _constants(part: Any) -> Iterator[Any]:
    """The values that a program's text leaves out, those of a `jit` inside it too."""
    if isinstance(part, tuple | list):
        for item in part:
            yield from _constants(item)
    elif hasattr(part, "eqns"):
        yield from getattr(part, "consts", ())
        for equation in part.eqns:
            yield from (used.val for used in equation.invars if hasattr(used, "val"))
            yield from _constants([*equation.params.values()])


def _as_bytes(constant: Any) -> bytes:
    if is_traced(constant):
        return str(id(constant)).encode()
    is_key = isinstance(constant, jax.Array) and jax.dtypes.issubdtype(constant.dtype, jax.dtypes.prng_key)
    if not is_key:
        return np.asarray(constant).tobytes()
    with jax.ensure_compile_time_eval():
        return np.asarray(jax.random.key_data(constant)).tobytes()
