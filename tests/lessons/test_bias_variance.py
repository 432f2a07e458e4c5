import built
import numpy as np
import pytest

from isoloss.lessons.bias_variance import NOISE, ROWS, STRENGTHS, TRUTH

pytestmark = pytest.mark.xdist_group("bias-variance")


def test_the_parts_follow_from_the_normal_equations_and_the_moments_of_x():
    evidence = built.lesson("bias-variance").evidence
    X, y = evidence["X"], evidence["y"]
    moments = np.array([[1 / 3, 1 / 5], [1 / 5, 1 / 7]])  # of x and x³, for x uniform on (−1, 1)
    for index, strength in enumerate(STRENGTHS):
        transposed = X.swapaxes(1, 2)
        optima = np.linalg.solve(transposed @ X + ROWS * strength * np.eye(2), transposed @ y[..., None])[
            ..., 0
        ]
        np.testing.assert_allclose(evidence["optima"][:, index], optima, atol=1e-9)
        miss = optima.mean(axis=0) - TRUTH
        assert evidence["bias"][index] == pytest.approx(miss @ moments @ miss, rel=5e-3)
        assert evidence["variance"][index] == pytest.approx(np.trace(np.cov(optima.T) @ moments), rel=5e-3)


def test_measured_error_is_bias_squared_plus_variance_plus_noise():
    lesson = built.lesson("bias-variance")
    bias, variance, measured = (lesson.evidence[name] for name in ("bias", "variance", "measured"))
    np.testing.assert_allclose(measured, bias + variance + NOISE**2, rtol=0.01)
    assert (np.diff(bias) > 0).all() and (np.diff(variance) < 0).all()
    assert min(measured[0], measured[-1]) > 1.2 * min(measured) and "in between" in lesson.slide.headline
