import numpy as np
import pytest
from legibility import text_faults
from matplotlib.figure import Figure
from pictures import artists, lines

import isoloss as iso
from isoloss import draw
from isoloss.draw import text
from isoloss.draw.levels import choose_levels
from isoloss.draw.ticks import choose_ticks

X, Y = np.meshgrid(*[np.linspace(-1, 1, 101)] * 2)


def test_levels_space_a_bowls_rings_evenly_and_a_steep_surfaces_by_ratios():
    radii = np.sqrt(choose_levels([5 + X**2 + Y**2]) - 5)
    np.testing.assert_allclose(np.diff(radii), radii[0])
    steep = choose_levels([(X**2 + Y**2) ** 6])
    np.testing.assert_allclose(steep[1:] / steep[:-1], steep[1] / steep[0])


@pytest.mark.parametrize("grid", [X * 0 + 2, X * np.nan, 1 + 1e-16 * X])
def test_a_flat_surface_has_no_levels(grid):
    assert len(choose_levels([grid])) == 0


def parsed(label):
    label = label.replace("−", "-").replace(",", "")
    raised = "".join(sign for sign in label if sign in "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
    if not raised:
        return float(label)
    mantissa = label.removesuffix("10" + raised).removesuffix("×")
    exponent = raised.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-"))
    return float(f"{mantissa if mantissa.strip('-') else mantissa + '1'}e{exponent}")


def test_tick_labels_and_numbers_say_their_values_at_any_scale():
    random = np.random.default_rng(0)
    for _ in range(300):
        unit = 10 ** random.uniform(-20, 20)
        low = unit * random.normal() * random.choice([1, 1000])
        high = low + unit
        ticks = choose_ticks((low, high), "linear", 6, horizontal=False)
        assert len(ticks) >= 2
        for value, label in ticks.items():
            assert low - 1e-6 * unit <= value <= high + 1e-6 * unit
            assert parsed(label) == pytest.approx(value, abs=1e-6 * unit)
        for value, label in choose_ticks(
            (unit, unit * 10 ** random.uniform(0.1, 9)), "log", 4, horizontal=False
        ).items():
            assert parsed(label) == pytest.approx(value, rel=1e-6, abs=0)
        assert parsed(draw.number(low)) == pytest.approx(low, rel=5e-3, abs=0)


@pytest.mark.parametrize("words", ["short", "several words that need wrapping " * 3, "x" * 5000])
def test_fitted_text_fits(words):
    fitted, size = text.fit(words, 18, 3.0, lines=2)
    assert text.width(fitted, size) <= 3.0 and fitted.count("\n") < 2 and size >= 14


def test_a_clock_eases_in_and_ends_exactly():
    steps = np.diff(draw.Clock(30).times(50))
    assert np.all(np.diff(steps) > 0) and steps.sum() == pytest.approx(30)
    assert draw.Clock(3, start=1, pace="whole").times(6) == [1, 1, 2, 2, 3, 3]
    assert draw.Clock(100, start=1, pace="log").times(3) == pytest.approx([1, 10, 100])


@pytest.mark.parametrize("pace", ["ease", "even", "log"])
def test_a_clock_with_stops_shows_only_those_times(pace):
    smooth, stopping = (draw.Clock(0.9, start=0.07, pace=pace, stops=stops) for stops in (None, 7))
    np.testing.assert_allclose(list(dict.fromkeys(stopping.times(100))), smooth.times(7))


def test_crowded_labels_keep_off_each_other_and_off_the_lines():
    points = [draw.Point((0.01 * index, 0), f"label {index}") for index in range(6)]
    figure = iso.Slide(draw.Panel([draw.Line([-1, 1], [0, 0]), *points], ylim=(-1, 1))).figure
    assert text_faults(figure) == []
    height = figure.axes[0].transData.transform((0, 0))[1]
    assert not any(
        words.get_window_extent().containsy(height) for words in artists(figure.axes[0], "callout")
    )


def test_the_layout_is_the_same_at_every_size():
    slide = iso.Slide(
        [draw.Panel([draw.Line([0, 1], [0, 1e4])], title="a", ylabel="b")] * 2, headline="c", caption="d"
    )
    small, large = (slide.scene(size).figure for size in ((960, 540), (3840, 2160)))
    for one, other in zip(small.axes, large.axes, strict=True):
        np.testing.assert_allclose(one.get_position().extents, other.get_position().extents, atol=1e-6)


def test_a_trail_is_on_the_line_between_its_records():
    trail = draw.Trail([[0, 0], [2, 0], [2, 4]], [0, 1, 3])
    scene = iso.Slide(draw.Panel([trail]), clock=draw.Clock(3)).scene((640, 360))
    scene.seek(1.5)
    np.testing.assert_allclose(lines(scene.figure.axes[0], "path")[0], [[0, 0], [2, 0], [2, 1]])


def test_the_legibility_check_can_fail():
    figure = Figure()
    for x, words, angle in ((0.5, "one", 0), (0.5, "two", 30), (0.98, "off the edge", 0)):
        figure.text(x, 0.5, words, size=12, rotation=angle)
    assert text_faults(figure) == ["clipped: 'off the edge'", "'one' overlaps 'two'"]
