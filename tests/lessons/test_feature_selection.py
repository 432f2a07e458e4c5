import built
import numpy as np
import pytest
from sklearn.linear_model import Ridge, lars_path

import isoloss as iso

pytestmark = pytest.mark.xdist_group("feature-selection")


def test_features_enter_when_lars_says():
    evidence = built.lesson("feature-selection").evidence
    data = evidence["data"]
    alphas, _, weights = lars_path(data.X, data.y - data.y.mean(), method="lasso")
    first = (weights != 0).argmax(axis=1)
    assert evidence["order"] == np.argsort(first).tolist()
    np.testing.assert_allclose(evidence["entries"], 2 * alphas[np.sort(first) - 1], rtol=1e-8)
    expected = [np.interp(-evidence["strengths"]["Lasso"] / 2, -alphas, line) for line in weights]
    np.testing.assert_allclose(evidence["weights"]["Lasso"].T, expected, atol=1e-7)


def test_ridge_keeps_every_feature_where_it_fits_as_well_as_the_lasso():
    evidence = built.lesson("feature-selection").evidence
    data, weights = evidence["data"], evidence["weights"]
    fits = [Ridge(len(data.y) * strength).fit(data.X, data.y) for strength in evidence["strengths"]["Ridge"]]
    np.testing.assert_allclose(weights["Ridge"], [fit.coef_ for fit in fits], atol=1e-7)
    assert weights["Ridge"].all()
    explained = 1 - np.var(data.y - weights["Lasso"] @ data.X.T, axis=1) / data.y.var()
    np.testing.assert_allclose([fit.score(data.X, data.y) for fit in fits], explained, atol=1e-4)


def test_the_headline_says_when_features_tie():
    X = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    lesson = iso.lessons.build("feature-selection", iso.Dataset(X, X.sum(axis=1)))
    assert "together" in lesson.slide.headline


def test_the_targets_units_do_not_change_the_claim():
    data = iso.datasets.diabetes()
    lesson = iso.lessons.build("feature-selection", iso.Dataset(data.X, data.y * 1e-12))
    assert lesson.slide.headline == built.lesson("feature-selection").slide.headline


def test_one_feature_is_refused():
    with pytest.raises(ValueError, match="2 or more"):
        iso.lessons.build("feature-selection", iso.datasets.diabetes("BMI"))
