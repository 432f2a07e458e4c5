import built
import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import isoloss as iso
from isoloss.lessons.model_selection import DEGREES

pytestmark = pytest.mark.xdist_group("model-selection")


def fitted(rows, degree, strength):
    steps = PolynomialFeatures(degree, include_bias=False), StandardScaler(), Ridge(len(rows.y) * strength)
    return make_pipeline(*steps).fit(rows.X, rows.y)


def test_each_fold_is_scaled_and_fitted_by_its_training_rows_alone():
    evidence = built.lesson("model-selection").evidence
    train, folds = evidence["train"], evidence["folds"]
    for name, scores in evidence["scores"].items():
        for (kept, held), errors in zip(folds, scores.errors, strict=True):
            model = fitted(train.take(kept), DEGREES[name], scores.best_strength)
            expected = np.mean((model.predict(train.X[held]) - train.y[held]) ** 2)
            assert errors[scores.best_index] == pytest.approx(expected)
    baseline = cross_val_score(DummyRegressor(), train.X, train.y, cv=folds, scoring="neg_mean_squared_error")
    assert evidence["baseline"] == pytest.approx(-baseline.mean())


def test_the_winner_is_refitted_on_all_training_rows_and_scored_with_students_interval():
    evidence = built.lesson("model-selection").evidence
    name, scores = min(evidence["scores"].items(), key=lambda item: item[1].mean.min())
    test, score = evidence["test"], evidence["score"]
    errors = (fitted(evidence["train"], DEGREES[name], scores.best_strength).predict(test.X) - test.y) ** 2
    interval = stats.t.interval(0.95, len(errors) - 1, errors.mean(), stats.sem(errors))
    assert name in evidence["choice"] and score.count == len(test.y)
    assert (score.value, score.low, score.high) == pytest.approx((errors.mean(), *interval))


def test_altering_the_test_rows_changes_no_choice():
    data = iso.datasets.linear(np.linspace(0, 1, 15), rows=80)
    before = iso.lessons.build("model-selection", data)
    is_test = np.isin(data.y, before.evidence["test"].y)
    X, y = data.X.copy(), data.y.copy()
    X[is_test, 0] = y[is_test] = 1000 + np.arange(is_test.sum())
    after = iso.lessons.build("model-selection", iso.Dataset(X, y))
    assert after.evidence["choice"] == before.evidence["choice"]
    assert after.evidence["train"].feature_names == before.evidence["train"].feature_names
    for name in ("seen", "fresh"):
        np.testing.assert_array_equal(after.evidence[name], before.evidence[name])
    np.testing.assert_array_equal(after.evidence["params"].weights, before.evidence["params"].weights)
    assert after.slide.headline.endswith("the test error is higher")


def test_tuning_flatters_the_winner_more_with_every_candidate():
    evidence = built.lesson("model-selection").evidence
    gaps = 1 - evidence["seen"] / evidence["fresh"]
    assert gaps[0] == pytest.approx(0, abs=1e-3)
    assert (np.diff(gaps[[0, 3, 20, -1]]) > 0.02).all()


def test_groups_stay_together():
    data = iso.datasets.linear(rows=120)
    lesson = iso.lessons.build("model-selection", iso.Dataset(data.X, data.y, groups=np.arange(120) // 4))
    groups = lesson.evidence["train"].groups
    assert not set(groups) & set(lesson.evidence["test"].groups)
    assert not any(set(groups[kept]) & set(groups[held]) for kept, held in lesson.evidence["folds"])
    assert "grouped" in lesson.slide.caption


def test_the_baseline_wins_where_the_feature_says_nothing():
    lesson = iso.lessons.build("model-selection", iso.Dataset(np.ones(50), np.arange(50.0) ** 2))
    assert "the baseline" in lesson.slide.headline
