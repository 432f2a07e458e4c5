import numpy as np
import optax
import pytest
from known import correlated, table_t

import isoloss as iso


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "nesterov", "adam", "adagrad"])
@pytest.mark.parametrize(
    "regularizer",
    [
        {"penalty": iso.L1(0.4)},
        {"penalty": iso.ElasticNet(0.8)},
        {"constraint": iso.L1Ball(1)},
        {"constraint": iso.L2Ball(0.6)},
    ],
    ids=str,
)
def test_full_batch_ends_at_the_solution_with_its_zeros(optimizer, regularizer):
    zeros = 0
    for seed in range(12):
        problem = iso.linear_regression(correlated(seed, features=5), **regularizer)
        start = iso.LinearParams(np.random.default_rng(seed).normal(size=5), 0.0)
        # At a fixed rate Adam bursts away from any optimum now and then, once its second moment has decayed.
        steps = 1000 if optimizer == "adam" else 3000
        end = iso.descend(problem, optimizer, start=start, steps=steps).params.weights[-1]
        expected = iso.solve(problem).params.weights
        np.testing.assert_allclose(end, expected, atol=1e-7)
        np.testing.assert_array_equal(end == 0, expected == 0)
        zeros += np.sum(expected == 0)
    assert zeros or isinstance(regularizer.get("constraint"), iso.L2Ball)


def test_l1_holds_a_weight_at_exactly_zero_and_the_subgradient_does_not():
    problem = iso.linear_regression(table_t(), penalty=iso.L1(2))
    path = iso.descend(problem, optax.sgd(0.05), steps=300)
    np.testing.assert_allclose(path.params.weights[[1, -1]], [[0.2, 0], [2, 0]])
    assert not path.params.weights[:, 1].any()
    plain = iso.descend(problem, optax.sgd(0.05), steps=300, subgradient=True)
    assert plain.params.weights[1:, 1].all()
    assert (path.method, plain.method) == ("penalised", "subgradient")


def test_a_weight_crosses_zero_freely_without_l1():
    path = iso.descend(
        iso.linear_regression(table_t(), penalty=iso.L2(1)), optax.sgd(0.1), start=(-0.5, 0), steps=1
    )
    np.testing.assert_allclose(path.params.weights[1], [0.3, 0.1])


def test_plain_descent_in_a_ball_is_textbook_projection():
    path = iso.descend(
        iso.linear_regression(table_t(), constraint=iso.L2Ball(2)), optax.sgd(0.1), start=(-1, 1.5)
    )
    for before, after in zip(path.params.weights, path.params.weights[1:], strict=False):
        free = before - 0.2 * (before - [3, 0.5])
        np.testing.assert_allclose(after, free * min(1, 2 / np.linalg.norm(free)))
    assert path.method == "projected"


def test_adam_on_small_batches_hovers_at_the_balls_edge():
    problem = iso.linear_regression(correlated(features=5), constraint=iso.L1Ball(0.5))
    path = iso.descend(problem, "adam", batch_size=4, epochs=100)
    norms = np.abs(path.params.weights).sum(axis=1)
    assert norms.max() <= 0.5 + 1e-12
    assert norms[500:].mean() > 0.47


def test_weight_decay_is_l2_under_plain_descent_only():
    bare, ridge = iso.linear_regression(table_t()), iso.linear_regression(table_t(), penalty=iso.L2(1))
    decayed = iso.descend(bare, optax.sgd(0.05), weight_decay=2, steps=200)
    penalised = iso.descend(ridge, optax.sgd(0.05), steps=200)
    np.testing.assert_allclose(np.column_stack(decayed.params), np.column_stack(penalised.params))
    adam = iso.descend(ridge, optax.adam(0.05), steps=600)
    np.testing.assert_allclose(adam.params.weights[-1], [1.5, 0.25], atol=1e-6)
    adamw = iso.descend(bare, optax.adam(0.05), weight_decay=2, steps=600)
    optaxs = iso.descend(bare, optax.adamw(0.05, weight_decay=2, mask=bare.penalized), steps=600)
    np.testing.assert_allclose(adamw.params.weights, optaxs.params.weights, atol=1e-12)
    assert abs(adamw.params.weights[-1, 0] - 1.5) > 0.5
