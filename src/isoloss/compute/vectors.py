"""Parameters as flat NumPy vectors."""

from typing import Any

import jax
import numpy as np

from isoloss.objective.layouts import shaped_like
from isoloss.objective.linear import LinearProblem
from isoloss.objective.problem import Problem
from isoloss.objective.pytrees import PyTree, trainable


def flatten(tree: PyTree, leading: tuple[int, ...] = ()) -> np.ndarray:
    """All leaves joined along a last axis, in float64. `leading` is the shape of the axes that they share."""
    leaves = [np.asarray(leaf) for leaf in jax.tree.leaves(tree)]
    rows = [leaf.reshape(*leading, int(np.prod(leaf.shape[len(leading) :]))) for leaf in leaves]
    return np.concatenate(rows, axis=-1, dtype=np.float64, casting="unsafe")


def unflatten(vectors: Any, like: PyTree) -> PyTree:
    """The inverse of `flatten`, with the shapes and dtypes of `like`. `vectors` may be traced."""
    leaves, structure = jax.tree.flatten(like)
    ends = np.cumsum([leaf.size for leaf in leaves])
    parts = [
        vectors[..., end - leaf.size : end].reshape(vectors.shape[:-1] + leaf.shape).astype(leaf.dtype)
        for leaf, end in zip(leaves, ends, strict=True)
    ]
    return jax.tree.unflatten(structure, parts)


def stacked_like(problem: Problem, params: PyTree, name: str) -> tuple[PyTree, tuple[int, ...]]:
    """Check `params`, whose leaves may share leading axes, and return it as NumPy with those axes' shape."""
    return shaped_like(problem.params, trainable(params), name, stacked=True)


def parameter_count(problem: Problem) -> int:
    """How many entries of the flat vector count: a model without an intercept ignores the last."""
    total = sum(leaf.size for leaf in jax.tree.leaves(problem.params))
    return total - (isinstance(problem, LinearProblem) and not problem.has_intercept)


def penalized_entries(problem: Problem) -> np.ndarray:
    """Which entries of the flat vector are weights."""
    sizes = [leaf.size for leaf in jax.tree.leaves(problem.params)]
    return np.repeat(jax.tree.leaves(problem.penalized), sizes)


def flat_weights(problem: Problem, params: PyTree, leading: tuple[int, ...] = ()) -> np.ndarray:
    return flatten(params, leading)[..., penalized_entries(problem)]


def oriented(directions: np.ndarray) -> np.ndarray:
    """Eigenvectors, each with its largest entry positive, so that every machine draws the same picture."""
    largest = np.abs(directions).argmax(axis=-1, keepdims=True)
    return directions * np.sign(np.take_along_axis(directions, largest, axis=-1))
