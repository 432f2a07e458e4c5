import built
import numpy as np
import pytest
from sklearn.linear_model import Ridge

import isoloss as iso

pytestmark = pytest.mark.xdist_group("dropout")


def test_the_mean_and_the_closed_form_both_equal_the_loss_over_all_masks_of_the_inputs():
    evidence = built.lesson("dropout").evidence
    X, y, p, points = evidence["X"], evidence["y"], evidence["share"], evidence["points"][::7, ::7]
    expected = 0
    for mask, chance in {
        (1, 1): (1 - p) ** 2,
        (1, 0): p * (1 - p),
        (0, 1): p * (1 - p),
        (0, 0): p**2,
    }.items():
        expected += chance * np.mean((y - y.mean() - points @ (X * mask / (1 - p)).T) ** 2, axis=-1)
    np.testing.assert_allclose(evidence["mean"][::7, ::7], expected, rtol=1e-10)
    np.testing.assert_allclose(evidence["formula"][::7, ::7], expected, rtol=1e-10)


def test_they_agree_at_every_share_and_on_features_of_very_different_sizes():
    data = iso.datasets.linear(rows=30, correlation=0.6)
    lesson = iso.lessons.build("dropout", iso.Dataset(data.X * [1e4, 1e-3] + 7, data.y))
    assert lesson.evidence["gap"] < 1e-9


def test_the_optimum_is_ridge_weighted_by_variance():
    evidence = built.lesson("dropout").evidence
    X, y, p = evidence["X"], evidence["y"], evidence["share"]
    ridge = Ridge(alpha=len(y) * p / (1 - p)).fit(X / X.std(axis=0), y)
    np.testing.assert_allclose(evidence["optimum"], ridge.coef_ / X.std(axis=0))
