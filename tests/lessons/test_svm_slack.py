import built
import numpy as np
import pytest
from sklearn.svm import SVC

import isoloss as iso

pytestmark = pytest.mark.xdist_group("svm-slack")


def test_each_machine_has_the_weights_and_slack_of_scikit_learns():
    evidence = built.lesson("svm-slack").evidence
    data = evidence["data"]
    for C, fit, width, slack in zip(
        *(evidence[key] for key in ("costs", "fits", "widths", "slack")), strict=True
    ):
        model = SVC(kernel="linear", C=C, tol=1e-8).fit(data.X, data.y)
        np.testing.assert_allclose(fit.weights, model.coef_[0], rtol=1e-4)
        assert width == pytest.approx(2 / np.linalg.norm(model.coef_), rel=1e-4)
        # The intercept need not be unique, but the total slack is.
        expected = np.maximum(0, 1 - data.signs() * model.decision_function(data.X))
        assert slack.sum() == pytest.approx(expected.sum(), rel=1e-4)


def test_margin_and_slack_both_fall_as_c_rises():
    evidence = built.lesson("svm-slack").evidence
    for series in (evidence["widths"], evidence["slack"].sum(axis=1)):
        assert np.all(np.diff(series) < 1e-8) and series[-1] < series[0] / 2


def test_classes_with_no_margin_are_refused():
    X = iso.datasets.linear(rows=60).X
    in_the_middle = np.linalg.norm(X, axis=1) < 0.6
    with pytest.raises(ValueError, match="every row the larger class"):
        iso.lessons.build("svm-slack", iso.Dataset(X, in_the_middle))
