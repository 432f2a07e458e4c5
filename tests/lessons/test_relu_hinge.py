import built
import numpy as np
import pytest
from legibility import text_faults

import isoloss as iso

pytestmark = pytest.mark.xdist_group("relu-hinge")


def loss_by_hand(data, a, k):
    x, a, k = data.X[:, 0], np.asarray(a)[..., None], np.asarray(k)[..., None]
    return np.mean((np.maximum(x + 1, 0) + a * np.maximum(x - k, 0) - data.y) ** 2, axis=-1)


@pytest.mark.parametrize("name", ["training", "held-out"])
def test_the_surface_and_its_minimum_follow_the_formula(name):
    evidence = built.lesson("relu-hinge").evidence
    data, surface = evidence["rows"][name], evidence["surfaces"][name]
    expected = loss_by_hand(data, *np.meshgrid(surface.x[::4], surface.y[::4]))
    np.testing.assert_allclose(surface.values[::4, ::4], expected, rtol=1e-10)
    assert loss_by_hand(data, *evidence["minima"][name].params) <= surface.values.min()


def test_a_dead_unit_has_no_gradient_and_a_live_one_learns():
    lesson = built.lesson("relu-hinge")
    data, paths = lesson.evidence["rows"]["training"], lesson.evidence["paths"]
    field = iso.gradient_field(iso.classics.two_relus(data), xlim=(-4, 1.5), ylim=(-1.5, 4))
    is_flat = ((field.dx == 0) & (field.dy == 0)).all(axis=1)
    assert is_flat.any() and np.array_equal(is_flat, field.y > data.X.max())
    assert np.ptp(paths["dead"].params["a"]) == np.ptp(paths["dead"].params["k"]) == 0
    assert [paths["live"].params[name][-1] for name in "ak"] == pytest.approx([-2, 1], abs=0.3)
    assert "learns the bend" in lesson.slide.headline


@pytest.mark.parametrize(("a", "k"), [(-2.0, 1.0), (1.0, -1.0), (-3.5, 3.5)])
def test_the_page_gives_each_settings_own_losses(a, k):
    lesson = built.lesson("relu-hinge")
    slide = lesson.page.slide(a, k)
    for name, data in lesson.evidence["rows"].items():
        assert float(slide.numbers[f"{name} J"]) == pytest.approx(loss_by_hand(data, a, k), rel=5e-3)
    assert ("dead" in slide.headline) == (k > 3)
    assert text_faults(slide.scene((960, 540)).figure, cuts_allowed=False) == []
