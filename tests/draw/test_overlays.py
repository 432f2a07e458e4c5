import numpy as np
from pictures import artists, callouts, legend, lines

import isoloss as iso
from isoloss import draw, panels


def drawn(panel):
    return iso.Slide(panel, size=(480, 270)).figure.axes[0]


def test_a_boundary_and_its_margin_lie_at_their_scores_and_span_the_panel():
    boundary = draw.Boundary([3.0, -4.0], 2.0, margin=1.5)
    ax = drawn(panels.classes(iso.datasets.two_blobs()).plus(boundary))
    (line,), (strip,) = lines(ax, "line"), lines(ax, "outline")
    np.testing.assert_allclose(line @ [3, -4] + 2, 0, atol=1e-12)
    np.testing.assert_allclose(strip @ [3, -4] + 2, [1.5, 1.5, -1.5, -1.5])
    assert line[:, 0].min() < ax.get_xlim()[0] and line[:, 0].max() > ax.get_xlim()[1]
    assert legend(ax.figure) == ["class = 0", "class = 1"]


def test_zero_weights_have_no_boundary():
    assert lines(drawn(draw.Panel([draw.Boundary([0, 0], 1.0, margin=1)])), "line") == []


def test_a_density_is_tinted_inside_each_level_that_it_reaches():
    x = np.linspace(-3, 3, 121)
    ax = drawn(draw.Panel([draw.Density(x, x, -(x**2) - x[:, None] ** 2, levels=[-4, -1, 1])]))
    for shape, radius in zip(artists(ax, "density"), (2, 1), strict=True):
        np.testing.assert_allclose(np.hypot(*shape.get_paths()[0].vertices.T), radius, rtol=1e-3)


def test_a_closeup_holds_its_points_and_a_note_has_no_marker():
    view = iso.Landscape(iso.linear_regression(iso.datasets.linear()), resolution=21)
    panel = panels.closeup(view, [[0, 0], [4, 1]], margin=0.25)
    assert (panel.xlim, panel.ylim) == ((-1, 5), (-1, 2))
    ax = drawn(panel.plus(draw.Point((1, 1), "here", kind="note")))
    assert artists(ax, "contours") and not artists(ax, "star")
    assert callouts(ax) == ["here"] and artists(ax, "note")[0].get_markersize() == 0


def test_wrapping_keeps_a_setting_on_one_line():
    for room in np.linspace(1.5, 3, 8):
        wrapped, _ = draw.text.fit("the full batch has η = 0.15 and ‖w‖ ≤ 2", 14, room, lines=4)
        assert "η = 0.15" in wrapped and "‖w‖ ≤ 2" in wrapped
