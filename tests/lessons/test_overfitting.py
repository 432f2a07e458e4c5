import built
import numpy as np
import pytest
from legibility import text_faults
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import isoloss as iso
from isoloss.lessons.overfitting import STRENGTHS

pytestmark = pytest.mark.xdist_group("overfitting")


def error(predictions, data):
    return np.sqrt(np.mean((predictions - data.y) ** 2))


def test_training_error_is_monotone_and_validation_error_is_not():
    fits = built.lesson("overfitting").evidence["fits"]
    assert (np.diff(fits.training[:, 0]) < 0).all() and (np.diff(fits.training[-1]) > 0).all()
    assert (np.diff(fits.norms[-1]) < 0).all()
    for errors in (fits.validation[:, 0], fits.validation[-1]):
        assert min(errors[0], errors[-1]) > 1.3 * errors.min()


def test_the_errors_are_those_of_numpys_polynomials_and_scikit_learns_ridge():
    fits = built.lesson("overfitting").evidence["fits"]
    train, held_out = fits.train, fits.held_out
    for degree in fits.degrees:
        curve = np.polynomial.Chebyshev.fit(train.original_X[:, 0], train.y, degree)
        for table, part in ((fits.training, train), (fits.validation, held_out)):
            assert table[degree - 1, 0] == pytest.approx(error(curve(part.original_X[:, 0]), part), abs=1e-7)
        np.testing.assert_allclose(fits.curves[degree - 1, 0], curve(fits.x), atol=1e-6)
    for index in (5, 15, 25):
        ridge = Ridge(len(train.y) * STRENGTHS[index], solver="svd")
        powers = PolynomialFeatures(fits.degrees[-1], include_bias=False)
        model = make_pipeline(StandardScaler(), powers, StandardScaler(), ridge).fit(
            train.original_X, train.y
        )
        assert fits.validation[-1, index] == pytest.approx(
            error(model.predict(held_out.original_X), held_out)
        )
        assert fits.norms[-1, index] == pytest.approx(np.linalg.norm(ridge.coef_))


def test_the_page_keeps_its_limits_and_tells_each_settings_errors():
    lesson = built.lesson("overfitting")
    fits, limits = lesson.evidence["fits"], []
    for end in (0, -1):
        degree, strength = (values[end] for values in lesson.page.sliders.values())
        slide = lesson.page.slide(degree, strength)
        figure = slide.scene((960, 540)).figure
        limits.append([ax.axis() for ax in figure.axes])
        assert text_faults(figure, cuts_allowed=False) == []
        expected = fits.validation[degree - 1, list(STRENGTHS).index(strength)]
        assert float(slide.headline.split()[-1]) == pytest.approx(expected, rel=5e-3)
    assert limits[0] == limits[1]


def test_without_noise_the_headline_finds_no_overfitting():
    lesson = iso.lessons.build("overfitting", iso.datasets.noisy_sine(100, noise=0))
    assert lesson.slide.headline.startswith("Little overfitting")


def test_a_feature_with_two_values_is_refused():
    with pytest.raises(ValueError, match="4 feature values"):
        iso.lessons.build("overfitting", iso.datasets.diabetes("sex"))
