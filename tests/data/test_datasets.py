import importlib.util

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets as reference

from isoloss.data import datasets


@pytest.mark.parametrize("files_have_moved", [False, True])
def test_real_data_is_scikit_learns(files_have_moved, monkeypatch):
    if files_have_moved:
        monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    ours, theirs = datasets.diabetes(), reference.load_diabetes(scaled=False)
    assert_array_equal(np.c_[ours.X, ours.y], np.c_[theirs.data, theirs.target])
    assert_array_equal(datasets.diabetes(theirs.feature_names).X, theirs.data)
    ours, theirs = datasets.breast_cancer(), reference.load_breast_cancer()
    assert_array_equal(ours.X, theirs.data)
    assert_array_equal(ours.feature_names, theirs.feature_names)
    assert_array_equal(np.array(ours.class_names)[ours.y.astype(int)], theirs.target_names[theirs.target])
    ours, theirs = datasets.wine(), reference.load_wine()
    assert_array_equal(np.c_[ours.X, ours.y], np.c_[theirs.data, theirs.target][:130])
    assert [name[:2].lower() for name in ours.feature_names] == [name[:2] for name in theirs.feature_names]
    assert_array_equal(np.c_[datasets.digits()], np.c_[reference.load_digits(return_X_y=True)])


def test_features_are_chosen_by_name():
    assert datasets.diabetes(["bmi", "s5", "hdl"]).feature_names == ("BMI", "log triglycerides", "HDL")
    assert datasets.wine("Alcohol").X.shape == (130, 1)


@pytest.mark.parametrize("make", [datasets.noisy_sine, datasets.linear, datasets.two_blobs])
def test_a_seed_fixes_the_data(make):
    first, again, other = (np.c_[data.X, data.y] for data in (make(seed=1), make(seed=1), make(seed=2)))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    with pytest.raises(ValueError, match="rows must be at least"):
        make(rows=0)


@pytest.mark.parametrize("correlation", [-0.5, 0.0, 0.8, 1.0])
def test_linear_data_has_the_stated_moments(correlation):
    data = datasets.linear([1, -2, 0], rows=20_000, correlation=correlation, noise=0.5, intercept=3)
    assert_allclose(np.cov(data.X.T), correlation + (1 - correlation) * np.eye(3), atol=0.04)
    errors = data.y - data.X @ [1, -2, 0]
    assert_allclose([errors.mean(), errors.std()], [3, 0.5], atol=0.02)


def test_the_sine_and_the_blobs_have_the_stated_shapes():
    assert_allclose(datasets.noisy_sine(5, noise=0).y, [0, 1, 0, -1, 0], atol=1e-15)
    blobs = datasets.two_blobs(20_000, separation=3)
    gap = blobs.X[blobs.y == 1].mean(axis=0) - blobs.X[blobs.y == 0].mean(axis=0)
    assert np.linalg.norm(gap) == pytest.approx(3, abs=0.05)
