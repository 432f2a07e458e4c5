"""Linear and logistic regression."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from isoloss.data.dataset import Dataset, require_dataset
from isoloss.objective import constraints, losses, penalties
from isoloss.objective.losses import RowLoss
from isoloss.objective.problem import Batch, Problem
from isoloss.objective.pytrees import PyTree, box, is_traced, traced_fields, unbox
from isoloss.results.solution import LinearParams


@traced_fields
@dataclass(frozen=True)
class _MeanRowLoss:
    row_loss: Any
    has_intercept: bool = field(metadata={"static": True})

    def predict(self, params: LinearParams, X: Any) -> jax.Array:
        scores = jnp.matmul(jnp.asarray(X), jnp.asarray(params.weights), precision="highest")
        return scores + params.intercept if self.has_intercept else scores

    def __call__(self, params: LinearParams, batch: Batch) -> jax.Array:
        X, y = batch
        per_row = unbox(self.row_loss)(self.predict(params, X), y)
        if jnp.shape(per_row) != jnp.shape(y):
            raise ValueError(
                f"loss must return one value a row, shape {jnp.shape(y)}; got {jnp.shape(per_row)}"
            )
        return jnp.mean(per_row)


class LinearProblem(Problem):
    """The mean of `row_loss(X·weights + intercept, y)`. A classifier's `data.y` holds ±1."""

    _STATIC = (*Problem._STATIC, "is_classifier")
    loss_fn: _MeanRowLoss

    def __init__(
        self, data: Dataset, loss: str | RowLoss, *, intercept: bool, is_classifier: bool, **regularizers: Any
    ) -> None:
        self.is_classifier = is_classifier
        super().__init__(
            _MeanRowLoss(box(losses.resolve(loss)), bool(intercept)),
            LinearParams(np.zeros(require_dataset(data).X.shape[1]), np.zeros(())),
            data=data,
            penalized=LinearParams(weights=True, intercept=False),
            **regularizers,
        )

    @property
    def row_loss(self) -> RowLoss:
        return unbox(self.loss_fn.row_loss)

    @property
    def has_intercept(self) -> bool:
        return self.loss_fn.has_intercept

    @property
    def feature_names(self) -> tuple[str, ...]:
        if self.dataset is not None:
            return tuple(self.dataset.feature_names)
        return tuple(f"x{index + 1}" for index in range(self.params.weights.size))

    def predict(self, params: LinearParams, X: Any) -> jax.Array:
        """X·weights + intercept: for a classifier, the score z."""
        return self.loss_fn.predict(params, X)

    def describe_loss(self) -> str:
        return f"mean {losses.describe(self.row_loss)}"

    def _batch_of(self, dataset: Dataset) -> Batch:
        return Batch(dataset.X, dataset.signs() if self.is_classifier else dataset.y)

    def _set_data(self, data: Dataset | PyTree) -> None:
        super()._set_data(data if isinstance(data, Dataset) else Batch(*data))
        X, y = self.data
        if X.ndim != 2 or y.ndim != 1:
            raise ValueError(f"expected X shaped (rows, features) and y (rows,), got {X.shape} and {y.shape}")
        if self.dataset is None:
            X, y = (part if is_traced(part) else part.astype(float, copy=False) for part in (X, y))
            has_labels = self.is_classifier and not is_traced(y) and (np.abs(y) != 1).any()
            self.data = Batch(X, as_signs(y) if has_labels else y)
        features = X.shape[1]
        if features != self.params.weights.size:
            self.params = LinearParams(np.zeros(features), np.zeros(()))

    def _has_users_code(self) -> bool:
        regularizers_are_ours = penalties.is_builtin(self.penalty) and constraints.is_builtin(self.constraint)
        return not (losses.is_builtin(self.row_loss) and regularizers_are_ours)


def as_signs(labels: np.ndarray) -> np.ndarray:
    """Two labels, in an array of any shape, as ±1."""
    return Dataset(np.zeros(labels.size), labels.ravel()).signs().reshape(labels.shape)


def linear_regression(
    data: Dataset,
    *,
    loss: str | RowLoss = "squared",
    penalty: Callable[[Any], Any] | None = None,
    constraint: Any = None,
    intercept: bool = True,
) -> LinearProblem:
    """J = mean loss(X·w + b, y) + penalty(w). The intercept b is never penalised."""
    needs_classes = losses.needs_classes(losses.resolve(loss))
    return LinearProblem(
        data, loss, intercept=intercept, is_classifier=needs_classes, penalty=penalty, constraint=constraint
    )


def logistic_regression(
    data: Dataset,
    *,
    loss: str | RowLoss = "logistic",
    penalty: Callable[[Any], Any] | None = None,
    constraint: Any = None,
    intercept: bool = True,
) -> LinearProblem:
    """As `linear_regression`, for any two labels: the later in sort order reaches the loss as +1."""
    return LinearProblem(
        data, loss, intercept=intercept, is_classifier=True, penalty=penalty, constraint=constraint
    )
