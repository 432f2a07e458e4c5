"""J(params) = mean loss + penalty(weights), for any model."""

import copy
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from isoloss import checks
from isoloss.data.dataset import Dataset
from isoloss.objective import constraints, penalties
from isoloss.objective.digests import digest_of
from isoloss.objective.layouts import check_rows, is_typed_list, numeric_leaves, penalized_leaves, shaped_like
from isoloss.objective.pytrees import Opaque, PyTree, box, is_numeric, is_traced, trainable, unbox
from isoloss.objective.trial import trial


class Batch(NamedTuple):
    """Rows of a `Dataset`, as a loss function gets them."""

    X: Any
    y: Any


class Problem:
    """Any differentiable model.

    `loss_fn(params)`, or with data `loss_fn(params, batch)`, returns the mean loss. `data` is a `Dataset`
    or a pytree of arrays with rows first. `penalized` is a mask as in optax: by default the whole of a
    single array, else the leaves of two or more dimensions. `training_loss(params, batch, key)`, if given,
    is the noisy loss (with dropout, say) that `descend` follows. `window` is the `(xlim, ylim)` that pictures
    of the default plane show unless told otherwise.

    A problem is a pytree whose leaves are its numbers, so it can be an argument of `jit`, `vmap` or `grad`.
    """

    # A subclass adds its own attributes to these, which say what passes through `jit` and how.
    _TRACED: tuple[str, ...] = ("params", "data", "loss_fn", "training_loss", "penalty", "constraint")
    _STATIC: tuple[str, ...] = ("_mask", "_fixed_leaves", "_structure", "code_digest")
    # Words for captions stay outside `jit`, or each new one would recompile.
    dataset: Dataset | None = None
    name: str = ""
    window: tuple[tuple[float, float], tuple[float, float]] | None = None

    def __init__(
        self,
        loss_fn: Callable[..., Any],
        params: PyTree,
        *,
        data: Dataset | PyTree = None,
        penalty: Callable[[Any], Any] | None = None,
        constraint: Any = None,
        penalized: PyTree = None,
        training_loss: Callable[..., Any] | None = None,
        name: str = "",
        window: tuple[tuple[float, float], tuple[float, float]] | None = None,
    ) -> None:
        if not callable(loss_fn):
            raise TypeError(f"loss_fn must be a function of the parameters, got {loss_fn!r}")
        self.loss_fn, self.training_loss, self.name = loss_fn, training_loss, name
        if window is not None:
            if not isinstance(window, tuple | list | np.ndarray) or len(window) != 2:
                raise TypeError(f"window must be a pair (xlim, ylim), got {window!r}")
            self.window = checks.interval("window", window[0]), checks.interval("window", window[1])
        self.penalty: Any = penalty
        self.constraint = constraint
        self.params = trainable(params)
        self._structure: Any = jax.tree.structure(params)
        leaves = jax.tree.leaves(params)
        self._fixed_leaves = tuple(None if is_numeric(leaf) else Opaque(leaf) for leaf in leaves)
        self._mask = penalized_leaves(params, penalized)
        self._set_data(data)
        self._check()

    def __init_subclass__(cls) -> None:
        jax.tree_util.register_pytree_node_class(cls)

    def objective(self, params: PyTree) -> jax.Array:
        """J: the mean loss on all rows plus the penalty. A constraint adds nothing."""
        return self.loss(params) + self.penalty_value(params)

    def loss(self, params: PyTree, batch: PyTree = None, key: jax.Array | None = None) -> jax.Array:
        """The mean loss on `batch`, by default all rows. With a `key`, the training loss if there is one."""
        model = self._whole_model(params)
        # As JAX arrays, the rows can be indexed by traced values and take the caller's precision.
        rows = jax.tree.map(jnp.asarray, self.data if batch is None else batch)
        if key is not None and self.training_loss is not None:
            return self.training_loss(model, rows, key)
        return self.loss_fn(model) if self.data is None else self.loss_fn(model, rows)

    def penalty_value(self, params: PyTree) -> Any:
        return 0.0 if self.penalty is None else self.penalty(self.weights(params))

    def weights(self, params: PyTree) -> jax.Array:
        """What a penalty or constraint sees: the one penalised leaf, or several joined into a vector."""
        chosen = list(itertools.compress(numeric_leaves(params), self._mask))
        return jnp.asarray(chosen[0]) if len(chosen) == 1 else jnp.concatenate([*map(jnp.ravel, chosen)])

    def with_weights(self, params: PyTree, weights: jax.Array) -> PyTree:
        """`params` with its penalised leaves taken from `weights`: the inverse of `weights`."""
        leaves, structure = jax.tree.flatten(params)
        flat, offset = jnp.ravel(weights), 0
        for index in np.flatnonzero(self._mask):
            leaf = jnp.asarray(leaves[index])
            leaves[index] = flat[offset : offset + leaf.size].reshape(leaf.shape).astype(leaf.dtype)
            offset += leaf.size
        return jax.tree.unflatten(structure, leaves)

    @property
    def penalized(self) -> PyTree:
        """A bool for each leaf of `params`, fit to be an optax mask."""
        return jax.tree.unflatten(jax.tree.structure(self.params), self._mask)

    @property
    def rows(self) -> int | None:
        return None if self.data is None else len(jax.tree.leaves(self.data)[0])

    def replace(self, **changes: Any) -> Self:
        """A copy with other `params`, `data`, `penalty` or `constraint`, any of which may be traced."""
        other = copy.copy(self)
        for name, value in changes.items():
            checks.one_of("what is replaced", name, ("params", "data", "penalty", "constraint"))
            if name == "data":
                other._set_data(value)
            else:
                setattr(other, name, self.like_params(value, "params") if name == "params" else value)
        other._check()
        return other

    def like_params(self, tree: PyTree, name: str) -> PyTree:
        """`tree` with the structure and dtypes of `params`, or an error that says how it differs."""
        if isinstance(tree, list | tuple) and jax.tree_util.treedef_is_leaf(jax.tree.structure(self.params)):
            tree = jnp.asarray(tree) if is_traced(tree) else np.asarray(tree)
        return jax.tree.map(
            lambda leaf, own: leaf if is_traced(leaf) else leaf.astype(own.dtype),
            shaped_like(self.params, tree, name)[0],
            self.params,
        )

    def describe_loss(self) -> str:
        name = getattr(self.loss_fn, "__name__", "")
        return self.name or (name if name.isidentifier() else "loss")

    def describe_objective(self) -> str:
        text = f"J = {self.describe_loss()}"
        if self.penalty is not None:
            text += f" + {penalties.describe(self.penalty)}"
        if self.constraint is not None:
            text += f" with {constraints.describe(self.constraint)}"
        return text

    def describe_data(self) -> str:
        if self.data is None:
            return ""
        parts = [f"n = {self.rows:,}"]
        if self.dataset is not None:
            parts = [
                self.dataset.name,
                *parts,
                "standardised" if self.dataset.is_standardized else "raw units",
            ]
        return ", ".join(filter(None, parts))

    def describe(self) -> str:
        return "; ".join(filter(None, [self.describe_objective(), self.describe_data()]))

    def __repr__(self) -> str:
        return f"<Problem: {'traced' if is_traced(self) else self.describe()}>"

    def tree_flatten(self) -> tuple[list[Any], tuple[Any, ...]]:
        traced = [getattr(self, name) for name in self._TRACED]
        return [*traced[:2], *map(box, traced[2:])], tuple(getattr(self, name) for name in self._STATIC)

    @classmethod
    def tree_unflatten(cls, static: tuple[Any, ...], traced: Any) -> Self:
        problem = object.__new__(cls)
        vars(problem).update(zip(cls._STATIC + cls._TRACED, (*static, *map(unbox, traced)), strict=True))
        return problem

    def _whole_model(self, params: PyTree) -> PyTree:
        if not any(self._fixed_leaves):
            return jax.tree.map(jnp.asarray, params, is_leaf=lambda node: self._structure.num_nodes == 1)
        numbers = map(jnp.asarray, numeric_leaves(params))
        return self._structure.unflatten(
            fixed.value if fixed else next(numbers) for fixed in self._fixed_leaves
        )

    def _set_data(self, data: Dataset | PyTree) -> None:
        if isinstance(data, Dataset):
            self.dataset, self.data = data, self._batch_of(data)
            return
        self.dataset = None
        if hasattr(data, "columns"):  # a data frame
            data = {name: data[name] for name in data.columns}
        self.data = jax.tree.map(
            lambda leaf: leaf if is_traced(leaf) else np.asarray(leaf), data, is_leaf=is_typed_list
        )
        if data is not None:
            check_rows(self.data)

    def _batch_of(self, dataset: Dataset) -> Batch:
        return Batch(dataset.X, dataset.y)

    def _has_users_code(self) -> bool:
        return True

    def _check(self) -> None:
        leaves = jax.tree.leaves(self.params)
        if not any(leaf.size for leaf in leaves):
            raise ValueError("params must hold at least one number, got none")
        if not is_traced(leaves) and not all(np.isfinite(leaf).all() for leaf in leaves):
            raise ValueError("params must be finite, got NaN or infinity")
        if self.penalty is not None and (not callable(self.penalty) or isinstance(self.penalty, type)):
            hint = "; pass a ball as constraint=" if hasattr(self.penalty, "project") else ""
            raise TypeError(f"penalty must be a function such as L1(0.1), got {self.penalty!r}{hint}")
        if self.constraint is not None and not hasattr(self.constraint, "project"):
            raise TypeError(
                f"constraint must have .project(weights), as L1Ball(1) has; got {self.constraint!r}"
            )
        if not any(self._mask) and (self.penalty is not None or self.constraint is not None):
            raise ValueError(
                "no parameter is penalised: by default only leaves of two or more dimensions are; "
                "pass penalized=True, or a mask shaped like params"
            )
        self.code_digest = ""  # which a problem needs in order to be traced
        if self._has_users_code():
            self.code_digest = digest_of(trial(self))


jax.tree_util.register_pytree_node_class(Problem)


def require_problem(value: Any) -> Problem:
    if not isinstance(value, Problem):
        raise TypeError(f"expected a Problem, as linear_regression(data) gives; got {type(value).__name__}")
    return value
