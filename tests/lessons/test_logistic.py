import built
import numpy as np
import pytest
from known import sklearn_logistic

import isoloss as iso

pytestmark = pytest.mark.xdist_group("logistic")


def test_the_penalised_descent_ends_at_scikit_learns_answer():
    evidence = built.lesson("logistic").evidence
    data = evidence["data"]
    model = sklearn_logistic(data.X, data.y, evidence["strength"])
    np.testing.assert_allclose(evidence["penalized"].params.weights, model.coef_[0], rtol=1e-5)
    np.testing.assert_allclose(evidence["paths"][1].params.weights[-1], model.coef_[0], rtol=1e-5)


def test_on_separable_classes_the_weights_never_stop_growing():
    lesson = built.lesson("logistic")
    data, (weights, intercepts) = lesson.evidence["data"], lesson.evidence["paths"][0].params
    assert np.all(data.signs() * (data.X @ weights[-1] + intercepts[-1]) > 0)
    norms = np.linalg.norm(weights, axis=1)
    assert np.all(np.diff(norms[5:]) > 0) and norms[1000] - norms[100] > norms[100] - norms[10]
    assert not lesson.evidence["free"].converged and "run away" in lesson.slide.headline


def test_the_headline_says_so_when_the_classes_overlap():
    lesson = iso.lessons.build("logistic", iso.datasets.two_blobs(50, separation=1.5))
    data = lesson.evidence["data"]
    model = sklearn_logistic(data.X, data.y)
    np.testing.assert_allclose(lesson.evidence["free"].params.weights, model.coef_[0], rtol=1e-5)
    assert "overlap" in lesson.slide.headline
