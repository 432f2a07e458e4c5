"""How problems and their parts pass through `jit`: numbers are traced, and code is static."""

import dataclasses
from contextlib import suppress
from typing import Any, TypeVar

import jax
import numpy as np

from isoloss import checks

PyTree = Any
Class = TypeVar("Class", bound=type)


def traced_fields(cls: Class) -> Class:
    """Register a dataclass as a pytree, so that a new value of a field compiles nothing.

    Rebuilding skips the constructor, whose checks would reject the stand-ins that JAX passes.
    """
    fields = dataclasses.fields(cls)
    static = [field.name for field in fields if field.metadata.get("static")]
    traced = [field.name for field in fields if field.name not in static]

    def flatten(instance: Any) -> tuple[list[Any], tuple[Any, ...]]:
        return [getattr(instance, name) for name in traced], tuple(getattr(instance, name) for name in static)

    def unflatten(constants: tuple[Any, ...], leaves: Any) -> Any:
        instance: Any = object.__new__(cls)
        vars(instance).update(zip(static + traced, (*constants, *leaves), strict=True))
        return instance

    jax.tree_util.register_pytree_node(cls, flatten, unflatten)
    return cls


def check_field(instance: Any, name: str, **bounds: Any) -> None:
    """Check a frozen dataclass's number and store it as a float, so that 1 and 1.0 share compiled code."""
    value = getattr(instance, name)
    if not is_traced(value):
        vars(instance)[name] = checks.real_number(f"{type(instance).__name__}'s {name}", value, **bounds)


@jax.tree_util.register_static
class Opaque:
    """Any Python object as a pytree without leaves."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self._key: Any = id(value)
        if not any(map(is_numeric, jax.tree.leaves(value))):
            # A frozen dataclass claims to be hashable even when it holds an array.
            with suppress(TypeError):
                self._key = (hash(value), type(value), value)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Opaque) and self._key == other._key


def box(part: Any) -> Any:
    """Make a function or a user's object fit to be an argument of `jit`."""
    return part if all(map(is_numeric, jax.tree.leaves(part))) else Opaque(part)


def unbox(part: Any) -> Any:
    return part.value if isinstance(part, Opaque) else part


def is_traced(tree: PyTree) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def is_numeric(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array | np.ndarray | np.number | float | int) and not isinstance(leaf, bool)


def trainable(params: PyTree) -> PyTree:
    """`params` with floating arrays for numbers, and None for the rest (an Equinox model's activations)."""

    def as_floating(leaf: Any) -> Any:
        if not is_numeric(leaf):
            return None
        if is_traced(leaf):
            return leaf
        array = np.asarray(leaf)
        return array if jax.numpy.issubdtype(array.dtype, np.floating) else array.astype(np.float64)

    return jax.tree.map(as_floating, params)
