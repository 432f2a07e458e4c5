import numpy as np
import pytest
from known import correlated, table_s, table_t

import isoloss as iso

DIABETES = iso.datasets.diabetes(["bmi", "s5"])
CANCER = iso.datasets.breast_cancer([0, 1])


def excess(problem, path):
    lowest = iso.solve(problem).value
    return (path.values - lowest) / (path.values[0] - lowest)


@pytest.mark.parametrize(
    "problem",
    [
        iso.linear_regression(DIABETES.standardized()),
        iso.linear_regression(DIABETES.standardized(), penalty=iso.L1(20)),
        iso.linear_regression(DIABETES.standardized(), loss="absolute"),
        iso.logistic_regression(CANCER.standardized(), penalty=iso.L2(0.02)),
        iso.logistic_regression(CANCER.standardized(), loss="hinge", penalty=iso.L2(0.02)),
    ],
    ids=lambda problem: problem.describe_objective(),
)
def test_small_batches_lead_and_full_batch_ends_closest(problem):
    full = excess(problem, iso.descend(problem))
    assert full[1] > 0.2
    assert (np.diff(full) < 1e-4).all()
    for size in (8, 1):
        path = iso.descend(problem, batch_size=size)
        assert path.learning_rate == iso.default_rate(problem, size)
        assert np.interp(1, path.epochs, excess(problem, path)) < full[1]
        assert max(full[-1], 5e-4) < excess(problem, path)[path.epochs > 20].mean() < 0.05


@pytest.mark.parametrize("seed", range(12))
def test_raw_units_and_outliers_are_stable(seed):
    random = np.random.default_rng(seed)
    X = (random.standard_t(2, size=(97, 2)) + random.normal(size=2) * 3) * 10 ** random.uniform(-4, 4, 2)
    y = (X @ (1 / X.std(axis=0)) + random.standard_t(2, size=97)) * 10 ** random.uniform(-4, 4)
    regression, classes = iso.Dataset(X, y), iso.Dataset(X, y > np.median(y))
    for problem in (iso.linear_regression(regression), iso.logistic_regression(classes)):
        assert (np.diff(iso.descend(problem).values) <= 1e-9 * iso.solve(problem).value).all()
        for size in (32, 8, 1):
            path = iso.descend(problem, batch_size=size)
            assert not path.diverged
            assert np.median(path.values) < 1.5 * path.values[0]


def test_one_outlier_in_a_large_table_is_not_missed():
    data = correlated(rows=100_000)
    X = data.X.copy()
    X[54_321] = 5000
    problem = iso.linear_regression(iso.Dataset(X, data.y))
    assert iso.default_rate(problem) < 1 / np.linalg.eigvalsh(X.T @ X / len(X))[-1]
    assert iso.default_rate(problem, 1) < 1 / (X[54_321] @ X[54_321])


@pytest.mark.parametrize(
    "problem",
    [
        iso.logistic_regression(table_s()),
        iso.linear_regression(table_t(), penalty=iso.L1(6)),
        iso.linear_regression(table_t(), penalty=iso.L2(1e6)),
        iso.linear_regression(iso.Dataset(np.zeros((4, 2)), np.zeros(4))),
        iso.linear_regression(iso.Dataset([[1.0, 2.0]], [3.0]), loss="absolute"),
    ],
)
def test_degenerate_problems_get_a_usable_rate(problem):
    for optimizer in ("sgd", "momentum", "adam"):
        assert 0 < iso.default_rate(problem, optimizer=optimizer) < np.inf
    assert not iso.descend(problem).diverged


def test_a_rate_is_cut_where_the_surface_steepens_after_the_start():
    problem = iso.Problem(lambda w: -w + 1e4 * (w * (w > 0)) ** 2, np.array(-1.0))
    assert iso.descend(problem).values.max() <= 1
