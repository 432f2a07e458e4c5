import numpy as np
import optax
import pytest
from known import correlated

import isoloss as iso

PROBLEM = iso.linear_regression(correlated())


@pytest.mark.parametrize(("factor", "steps"), [(1.01, 100), (1.1, 30), (1.5, 8), (100, 1000)])
def test_the_stable_rate_is_the_threshold(factor, steps):
    threshold = iso.curvature(PROBLEM).largest_stable_rate
    assert iso.descend(PROBLEM, optax.sgd(threshold * factor), steps=steps).diverged
    assert not iso.descend(PROBLEM, optax.sgd(threshold / factor), steps=steps).diverged


def test_records_end_at_the_last_finite_one():
    path = iso.descend(PROBLEM, optax.sgd(50.0), steps=1_000_000, record_every=1)
    assert 10 < len(path.values) == len(path.steps) == len(path.epochs) == len(path.params.weights) < 100
    assert np.isfinite(path.values).all()
    assert path.values[-1] > 1e300


def test_a_noisy_run_that_blows_up_is_flagged_before_it_overflows():
    path = iso.descend(PROBLEM, optax.sgd(0.7), batch_size=8, epochs=5)
    assert path.diverged
    assert path.steps[-1] == 40


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("options", [{}, {"optimizer": "adam"}, {"weight_decay": 0.1, "learning_rate": 1e-3}])
def test_leaving_the_optimum_is_not_divergence(noise, options):
    problem = iso.linear_regression(iso.datasets.linear([2.0, -1.0], rows=60, noise=noise))
    start = iso.solve(problem).params
    for seed, size in enumerate([None, 1, 8, 8, 8, 30, 30]):
        assert not iso.descend(problem, start=start, batch_size=size, seed=seed, **options).diverged
