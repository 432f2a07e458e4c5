import jax
import jax.numpy as jnp
import numpy as np
import pytest
from known import table_s, table_t

import isoloss as iso

value_and_gradient = jax.jit(jax.value_and_grad(iso.Problem.objective, argnums=1))
LAYER = {"kernel": np.full((2, 2), 2.0), "bias": np.ones(2)}


def at(problem, weights, intercept):
    value, gradient = value_and_gradient(
        problem, iso.LinearParams(np.array(weights, float), float(intercept))
    )
    return [value, *gradient.weights, gradient.intercept]


def nothing(params, batch=None):
    return 0.0


def test_table_t():
    np.testing.assert_allclose(at(iso.linear_regression(table_t()), [0.5, 3], 10), [12.5, -5, 5, 0])
    ridge = iso.linear_regression(table_t(), penalty=iso.L2(1))
    np.testing.assert_allclose(at(ridge, [0, 0], 10), [9.25, -6, -1, 0])
    np.testing.assert_allclose(at(ridge, [1, 0], 11), [6.25, -2, -1, 2])


def test_log_loss_at_zero_and_far_away():
    problem = iso.logistic_regression(table_s())
    np.testing.assert_allclose(at(problem, [0], 0), [np.log(2), -0.5, 0])
    np.testing.assert_allclose(at(problem, [-1000], 0), [1000, -1, 0])
    np.testing.assert_allclose(at(problem, [1000], 0), [0, 0, 0])


@pytest.mark.parametrize(
    ("params", "penalized", "expected"),
    [(LAYER, None, 8), (LAYER, True, 10), (LAYER, {"kernel": False, "bias": True}, 2), (np.ones(3), None, 3)],
)
def test_which_leaves_are_penalised(params, penalized, expected):
    assert iso.Problem(nothing, params, penalty=iso.L1(1), penalized=penalized).objective(params) == expected


def test_a_loss_that_reads_a_global_sees_its_new_value():
    def loss(params):
        return jnp.sum((params - centre) ** 2)

    for centre in (1.0, 2.0):
        assert value_and_gradient(iso.Problem(loss, np.zeros(1)), np.zeros(1))[0] == centre**2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss_fn": lambda params: params}, "one number"),
        ({"params": np.array([np.nan])}, "finite"),
        ({"params": {"b": np.ones(2)}, "penalty": iso.L2(1)}, "no parameter is penalised"),
        ({"data": (np.ones(3), np.ones(4))}, "same number of rows"),
        ({"data": np.array([1, np.inf])}, "row at index 1"),
        ({"penalty": iso.L1Ball(1)}, "constraint="),
        ({"constraint": iso.L1(1)}, "project"),
        ({"window": (0, 1)}, "pair"),
        ({"window": ((0, 1), (1, 1))}, "empty window"),
    ],
)
def test_bad_problems_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        iso.Problem(**{"loss_fn": nothing, "params": np.ones(2)} | options)
