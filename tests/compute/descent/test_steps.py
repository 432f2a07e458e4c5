"""Each step against a loop written out in NumPy."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from known import compilations, correlated, public_table, table_t

import isoloss as iso
from isoloss.compute.descent import batch_rows

DATA = correlated()
ZERO = iso.LinearParams(np.zeros(2), 0.0)


def flat(path):
    return np.column_stack(path.params)


def by_hand(data, batches, update):
    design, points = np.column_stack([data.X, np.ones(len(data.y))]), [np.zeros(data.X.shape[1] + 1)]
    for step, rows in enumerate(batches):
        gradient = 2 * design[rows].T @ (design[rows] @ points[-1] - data.y[rows]) / len(rows)
        points.append(points[-1] - update(step, gradient))
    return np.array(points)


def own_problem(data):
    def loss(params, batch):
        return jnp.mean((batch.X @ params.weights + params.intercept - batch.y) ** 2)

    return iso.Problem(loss, ZERO, data=data)


@pytest.mark.parametrize("make", [iso.linear_regression, own_problem])
@pytest.mark.parametrize(("size", "replacement"), [(None, False), (1, False), (45, False), (7, True)])
def test_steps_follow_the_seeds_batches(make, size, replacement):
    options = {"epochs": 3, "seed": 5, "replacement": replacement}
    path = iso.descend(make(DATA), optax.sgd(0.02), start=ZERO, batch_size=size, **options)
    batches = batch_rows(60, size, **options)
    np.testing.assert_allclose(flat(path), by_hand(DATA, batches, lambda _, g: 0.02 * g), atol=1e-13)
    residuals = path.params.weights @ DATA.X.T + path.params.intercept[:, None] - DATA.y
    np.testing.assert_allclose(path.values, np.mean(residuals**2, axis=1), rtol=1e-12)
    np.testing.assert_allclose(path.epochs[1:], np.cumsum([len(rows) for rows in batches]) / 60)
    assert (path.batch_size, path.seed) == (size, None if size is None else 5)


def test_an_epoch_has_every_row_once_and_keeps_its_short_batch():
    batches = batch_rows(10, 4, epochs=2, seed=1)
    assert [len(rows) for rows in batches] == [4, 4, 2, 4, 4, 2]
    first, second = np.concatenate(batches).reshape(2, 10)
    assert sorted(first) == sorted(second) == list(range(10))
    assert list(first) != list(second)
    assert len(set(np.concatenate(batch_rows(100, 10, epochs=1, replacement=True)))) < 100


@pytest.mark.parametrize(("replacement", "every"), [(False, 1), (True, 7), (False, 5000)])
def test_long_runs_cross_segments_unchanged(replacement, every):
    options = {"steps": 9001, "replacement": replacement}
    problem = iso.linear_regression(DATA)
    path = iso.descend(problem, optax.sgd(1e-4), start=ZERO, batch_size=25, record_every=every, **options)
    assert list(path.steps) == [*range(0, 9001, every), 9001]
    expected = by_hand(DATA, batch_rows(60, 25, **options), lambda _, g: 1e-4 * g)
    np.testing.assert_allclose(flat(path), expected[path.steps], atol=1e-12)


def test_adam_keeps_its_state_across_segments():
    moments = np.zeros((2, 3))

    def adam(step, gradient):
        moments[:] = [0.9 * moments[0] + 0.1 * gradient, 0.999 * moments[1] + 0.001 * gradient**2]
        return (
            0.001
            * moments[0]
            / (1 - 0.9 ** (step + 1))
            / (np.sqrt(moments[1] / (1 - 0.999 ** (step + 1))) + 1e-8)
        )

    path = iso.descend(iso.linear_regression(DATA), optax.adam(0.001), start=ZERO, steps=5000, batch_size=8)
    np.testing.assert_allclose(flat(path), by_hand(DATA, batch_rows(60, 8, steps=5000), adam), atol=1e-10)


def test_a_schedule_sets_each_steps_rate_even_after_a_global_changes():
    def schedule(step):
        return peak * jnp.where(step < 2, 1.0, 0.5)

    for peak in (0.125, 0.0625):
        path = iso.descend(iso.linear_regression(DATA), learning_rate=schedule, start=ZERO, steps=4)
        rates = peak * np.array([1, 1, 0.5, 0.5])
        expected = by_hand(DATA, batch_rows(60, None, steps=4), lambda step, g, rates=rates: rates[step] * g)
        np.testing.assert_allclose(flat(path), expected, atol=1e-13)
        assert (path.learning_rate, path.scheduled) == (peak, True)


def test_ngs_first_exercise():
    table = np.loadtxt(public_table("ex1data1.txt"), delimiter=",")
    problem = iso.linear_regression(iso.Dataset(table[:, :1], table[:, 1]))
    path = iso.descend(problem, optax.sgd(0.005), steps=1500)
    np.testing.assert_allclose(flat(path)[-1], [1.1664, -3.6303], atol=5e-5)


def test_starts():
    problem = iso.linear_regression(table_t())
    np.testing.assert_allclose(flat(iso.descend(problem, steps=0)), [[0, 0, 10]])
    np.testing.assert_allclose(flat(iso.descend(problem, start=(1, 2), steps=0)), [[1, 2, 10]])
    line = iso.linear_regression(table_t().select([0]))
    np.testing.assert_allclose(flat(iso.descend(line, start=[1, 2], steps=0)), [[2, 1]])


def test_a_model_without_an_intercept_keeps_it_at_zero():
    problem = iso.linear_regression(DATA.select([0]), intercept=False)
    path = iso.descend(problem, steps=200)
    assert not path.params.intercept.any()
    np.testing.assert_allclose(path.params.weights[-1], np.linalg.lstsq(DATA.X[:, :1], DATA.y)[0])


def test_a_batch_larger_than_the_table_is_all_rows():
    path = iso.descend(iso.linear_regression(DATA), batch_size=1000)
    assert (path.batch_size, path.seed, path.steps[-1]) == (None, None, 30)


def test_new_numbers_compile_nothing():
    iso.descend(iso.linear_regression(DATA, penalty=iso.L1(0.1)))
    with compilations() as seen:
        problem = iso.linear_regression(correlated(seed=3), penalty=iso.L2(0.3))
        iso.descend(problem, optax.sgd(0.03), start=(1, 2), batch_size=8, seed=4, epochs=3)
        iso.descend(problem, "sgd", learning_rate=0.001, batch_size=1, steps=5000)
        iso.descend(problem, optax.sgd, batch_size=41, record_every=3)
    assert seen == []


def test_float32_parameters_stay_float32_and_see_the_same_batches():
    problem = own_problem(DATA)
    single = iso.Problem(problem.loss_fn, jax.tree.map(np.float32, ZERO), data=DATA)
    paths = [iso.descend(each, "adam", learning_rate=0.05, batch_size=45) for each in (single, problem)]
    assert paths[0].params.weights.dtype == np.float32
    np.testing.assert_allclose(flat(paths[0]), flat(paths[1]), atol=1e-4)
    assert not jax.config.jax_enable_x64


def test_dropout_is_on_average_a_weighted_ridge():
    problem, share = iso.linear_regression(DATA), 0.3
    path = iso.descend(problem, optax.sgd(0.01), dropout=share, steps=6000)
    design = np.column_stack([DATA.X, np.ones(60)])
    ridge = share / (1 - share) * np.diag([*np.sum(DATA.X**2, axis=0), 0])
    expected = np.linalg.solve(design.T @ design + ridge, design.T @ DATA.y)
    np.testing.assert_allclose(flat(path)[1000:].mean(axis=0), expected, atol=0.01)
    assert path.seed == 0


def test_a_training_loss_gets_a_new_key_at_each_step():
    def noisy(params, batch, key):
        return params * jax.random.normal(key)

    problem = iso.Problem(lambda params: params**2, np.array(0.0), training_loss=noisy)
    first, again, other = (iso.descend(problem, optax.sgd(1.0), steps=500, seed=seed) for seed in (0, 0, 1))
    assert np.diff(first.params).std() == pytest.approx(1, abs=0.1)
    np.testing.assert_array_equal(first.params, again.params)
    assert not np.array_equal(first.params, other.params)
    np.testing.assert_allclose(first.values, first.params**2)


def test_checkpoints_become_a_path():
    points = [iso.LinearParams(np.array([w, 0.5]), 10.0) for w in (0.0, 2.0, 3.0)]
    path = iso.from_checkpoints(iso.linear_regression(table_t()), points, steps=[0, 10, 50])
    np.testing.assert_allclose(path.values, [9, 1, 0], atol=1e-12)
    assert (list(path.steps), path.method, path.diverged) == ([0, 10, 50], "recorded", False)
    with pytest.raises(ValueError, match="one number for each of 3"):
        iso.from_checkpoints(iso.linear_regression(table_t()), points, steps=[0, 1])
    with pytest.raises(ValueError, match="checkpoint 1 must"):
        iso.from_checkpoints(iso.linear_regression(table_t()), [points[0], {"w": 1.0}])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size must be at least 1"),
        ({"batch_size": 2.5}, "whole number"),
        ({"steps": 5, "epochs": 5}, "not both"),
        ({"steps": 10**9}, "past the limit"),
        ({"epochs": 10**7, "batch_size": 1}, "past the limit"),
        ({"epochs": -1}, "not negative"),
        ({"record_every": 0}, "record_every"),
        ({"seed": -1}, "seed"),
        ({"learning_rate": -0.1}, "above 0"),
        ({"optimizer": "adma"}, "one of sgd"),
        ({"optimizer": 0.1}, "optax optimiser"),
        ({"optimizer": optax.sgd(0.1), "learning_rate": 0.1}, "already has"),
        ({"optimizer": optax.lion}, "no default rate"),
        ({"start": (0, np.nan)}, "finite"),
        ({"start": (1, 2, 3)}, "start must be shaped"),
        ({"start": (1e200, 0), "learning_rate": 0.1}, "finite at the start"),
        ({"dropout": 1}, "below 1"),
        ({"weight_decay": -1}, "not negative"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        iso.descend(iso.linear_regression(DATA), **options)
