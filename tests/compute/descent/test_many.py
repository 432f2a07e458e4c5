import itertools

import numpy as np
import optax
import pytest
from known import compilations, correlated

import isoloss as iso
from isoloss.compute.descent import many

AXES = {"starts": [(0, 0), (1, -1)], "seeds": [3, 4, 9], "learning_rates": [0.02, 0.1], "strengths": [0, 0.1]}
OPTIONS = {"batch_size": 45, "epochs": 3}


@pytest.mark.parametrize("classes", [False, True])
def test_each_run_is_what_descend_gives(classes):
    model = iso.logistic_regression if classes else iso.linear_regression
    problem = model(correlated(classes=classes), penalty=iso.L1(1))
    runs = iso.descend_many(problem, "adam", **AXES, **OPTIONS)
    assert list(runs.axes) == ["start", "seed", "learning_rate", "strength"]
    assert runs.shape == runs.final_values.shape == runs.final_params.intercept.shape == (2, 3, 2, 2)
    for run, (start, seed, rate, strength) in zip(runs, itertools.product(*AXES.values()), strict=True):
        alone = iso.descend(
            problem.replace(penalty=iso.L1(strength)), optax.adam(rate), start=start, seed=seed, **OPTIONS
        )
        np.testing.assert_allclose(np.column_stack(run.params), np.column_stack(alone.params), atol=1e-12)
        np.testing.assert_allclose(run.values, alone.values)
        assert (run.seed, run.learning_rate, run.batch_size, run.method) == (seed, rate, 45, "penalised")
    part = runs[1, :, 0]
    assert (list(part.axes), part.shape) == (["seed", "strength"], (3, 2))
    assert part[2, 1].values[-1] == runs.final_values[1, 2, 0, 1]
    with compilations() as seen:
        iso.descend_many(problem, "adam", **AXES | {"strengths": [0.2, 0.3]}, steps=50, batch_size=7)
    assert seen == []


@pytest.mark.parametrize("room", [5, 16])
def test_blocks_of_runs_change_nothing(monkeypatch, room):
    problem = iso.linear_regression(correlated(), penalty=iso.L1(1))
    whole = iso.descend_many(problem, "adam", **AXES, **OPTIONS)
    monkeypatch.setattr(many, "_BLOCK_NUMBERS", room * (45 + 3))
    np.testing.assert_allclose(iso.descend_many(problem, "adam", **AXES, **OPTIONS).values, whole.values)


def test_only_the_runs_past_the_stable_rate_diverge():
    runs = iso.descend_many(iso.classics.ravine(20), learning_rates=[0.05, 0.099, 0.102, 50], steps=200)
    assert list(runs.diverged) == [False, False, True, True]
    assert np.isnan(runs.final_values[3])
    assert np.isnan(runs.final_params[3]).all()
    assert np.isfinite(runs[3].values).all()
    assert runs[3].steps[-1] < 200


def test_a_grid_of_starts_finds_himmelblaus_four_basins():
    grid = np.stack(np.meshgrid(np.linspace(-5, 5, 30), np.linspace(-5, 5, 20)), axis=-1)
    runs = iso.descend_many(iso.classics.himmelblau(), starts=grid, steps=1000, record_every=1000)
    assert runs.final_params.shape == (20, 30, 2)
    ends = np.unique(runs.final_params.reshape(-1, 2).round(3), axis=0)
    np.testing.assert_allclose(ends, [[-3.779, -3.283], [-2.805, 3.131], [3, 2], [3.584, -1.848]])
    np.testing.assert_array_equal(runs[4].axes["start"], grid[4])


def test_whole_parameters_as_a_list_or_stacked():
    problem, options = iso.classics.two_relus(), {"learning_rate": 0.02, "steps": 5}
    listed = iso.descend_many(problem, starts=[{"a": 1.0, "k": 0.0}, {"a": -1.0, "k": 2.0}], **options)
    stacked = iso.descend_many(problem, starts={"a": np.array([1.0, -1]), "k": np.array([0.0, 2])}, **options)
    points = iso.descend_many(problem, starts=[(1, 0), (-1, 2)], **options)
    np.testing.assert_array_equal(listed.values, stacked.values)
    np.testing.assert_array_equal(listed.values, points.values)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "at least one of"),
        ({"seeds": 5}, "list of one or more"),
        ({"seeds": [1], "seed": 1}, "not both"),
        ({"starts": []}, "at least one start"),
        ({"starts": np.zeros((4, 3))}, r"\(\.\.\., 2\)"),
        ({"strengths": [0.1]}, "with a penalty"),
        ({"learning_rates": [0.1, 0]}, "above 0"),
        ({"optimizer": optax.sgd(0.1), "learning_rates": [0.1]}, "already has"),
        ({"seeds": range(2000), "learning_rates": np.ones(2000)}, "past the limit"),
        ({"seeds": range(2000), "steps": 10**6, "record_every": 1}, "past the limit"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        iso.descend_many(iso.linear_regression(correlated()), **options)
