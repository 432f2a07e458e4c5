"""Rows given as arrays, one class, no intercept, and low precision."""

import jax.numpy as jnp
import numpy as np
import optax
import pytest
from known import correlated, sklearn_logistic, table_t
from numpy.testing import assert_allclose

import isoloss as iso
from isoloss.compute.derivatives import slice_curvature


@pytest.mark.parametrize("first_label", [0, 1])
def test_labels_in_arrays_reach_a_classifiers_loss_as_signs(first_label):
    X, y = (data := correlated(classes=True)).X, data.y + first_label
    problem = iso.logistic_regression(iso.Dataset(X, y))
    best = iso.solve(problem)
    assert_allclose(iso.solve(problem.replace(data=(X, y))).value, best.value)
    assert_allclose(
        [iso.selection.error(problem, best.params, rows) for rows in ((X, y), problem.data)], best.value
    )
    low = y == first_label
    expected = np.logaddexp(0, X[low] @ best.params.weights + best.params.intercept).mean()
    assert_allclose(iso.selection.error(problem, best.params, (X[low], y[low])), expected)


def test_a_column_of_targets_is_refused_before_it_broadcasts():
    data = table_t()
    with pytest.raises(ValueError, match=r"y \(rows,\)"):
        iso.linear_regression(data).replace(data=(data.X, data.y[:, None]))


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_has_no_hinge_loss_once_the_intercept_is_refitted(label):
    data = correlated(classes=True)
    problem = iso.logistic_regression(data.take(data.y == label), loss="hinge")
    assert_allclose(iso.Slice(problem).evaluate([[1, 2], [-3, 1]])[0], 0, atol=1e-14)


@pytest.mark.parametrize("steps", [1, 5])
def test_a_straight_path_without_an_intercept_has_a_principal_plane(steps):
    problem = iso.linear_regression(table_t(), intercept=False)
    path = iso.descend(problem, optax.sgd(0.1), steps=steps)
    assert_allclose(iso.Slice(problem, iso.Plane.principal(path)).project(path).plane_values, path.values)


def test_the_curvature_of_a_refitted_float32_surface():
    def loss(w):
        return 1 + w[0] ** 2 + 2 * w[1] ** 2 + 50 * (w[2] - 100 - w[0] - w[1]) ** 2

    problem = iso.Problem(loss, np.array([1, 1, 100], np.float32))
    view = iso.Slice(problem, iso.Plane.of(problem, 0, 1), hidden="refit")
    assert_allclose(slice_curvature(view, (0.3, 0.7)).hessian, [[2, 0], [0, 4]], atol=1e-3)


def test_a_bfloat16_model_descends():
    problem = iso.Problem(lambda w: jnp.sum(w * w), jnp.ones(2, jnp.bfloat16))
    path = iso.descend(problem, optax.sgd(0.25), steps=6)
    assert path.values.astype(float).tolist() == [2 / 4**step for step in range(7)]
    assert not path.diverged


def test_a_long_sorted_table_is_solved_in_blocks_to_scikit_learns_answer():
    data = correlated(rows=40_000, features=8, classes=True)
    # Sorted, and with a column that is constant within most blocks.
    order = np.argsort(data.X[:, 0])
    X, y = np.column_stack([data.X[order], np.arange(40_000) % 39_000 < 500]), data.y[order]
    found = iso.solve(iso.logistic_regression(iso.Dataset(X, y), penalty=iso.L2(1e-4)))
    oracle = sklearn_logistic(X, y, 1e-4, solver="newton-cholesky")
    np.testing.assert_allclose(found.params.weights, oracle.coef_[0], atol=1e-9)
