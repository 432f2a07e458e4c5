"""Linear and logistic regression."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from isoloss.data.dataset import Dataset
from isoloss.objective import losses
from isoloss.objective.constraints import L1Ball, L2Ball
from isoloss.objective.losses import RowLoss
from isoloss.objective.penalties import L1, L2, ElasticNet, Lq
from isoloss.objective.problem import Batch, Problem
from isoloss.objective.pytrees import PyTree, box, traced_fields, unbox
from isoloss.results.solution import LinearParams


@traced_fields
@dataclass(frozen=True)
class _MeanRowLoss:
    row_loss: Any
    has_intercept: bool = field(metadata={"static": True})

    def predict(self, params: LinearParams, X: Any) -> jax.Array:
        scores = jnp.matmul(X, params.weights, precision="highest")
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
        if not isinstance(data, Dataset):
            raise TypeError(
                f"data must be a Dataset(X, y) or come from read_table, got {type(data).__name__}"
            )
        self.is_classifier = is_classifier
        super().__init__(
            _MeanRowLoss(box(losses.resolve(loss)), bool(intercept)),
            LinearParams(np.zeros(data.X.shape[1]), np.zeros(())),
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
        features = self.data.X.shape[1]
        if features != self.params.weights.size:
            self.params = LinearParams(np.zeros(features), np.zeros(()))

    def _has_users_code(self) -> bool:
        built_in = (type(None), L1, L2, ElasticNet, Lq, L1Ball, L2Ball)
        regularizers_are_ours = type(self.penalty) in built_in and type(self.constraint) in built_in
        return not (losses.is_builtin(self.row_loss) and regularizers_are_ours)


def linear_regression(
    data: Dataset,
    *,
    loss: str | RowLoss = "squared",
    penalty: Callable[[Any], Any] | None = None,
    constraint: Any = None,
    intercept: bool = True,
) -> LinearProblem:
    """J = mean loss(X·w + b, y) + penalty(w). The intercept b is never penalised."""
    # These two mean nothing unless the targets are ±1.
    needs_classes = losses.resolve(loss) in (losses.logistic, losses.hinge)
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
