import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import isoloss as iso
from isoloss.testing import assert_surface_close
from isoloss.testing.assertions import compare
from isoloss.views.difference import difference_slide


def bowl(columns=256, rows=256):
    x, y = np.linspace(-1, 5, columns), np.linspace(-2, 3, rows)
    values = (x - 3) ** 2 + (y[:, None] - 0.5) ** 2
    return iso.Surface(x, y, values, values, "cost in $", r"$\nonsense{ in $")


def plus(surface, cells, amount):
    values = surface.values.copy()
    values[cells] += amount
    return dataclasses.replace(surface, values=values)


def path(values):
    values = np.array(values, float)
    return iso.Trajectory({"w": -values}, values, np.arange(len(values)), np.arange(len(values)))


def figure_of(actual, expected):
    return difference_slide(compare(actual, expected, rtol=None, atol=None)).figure


def test_one_changed_cell_is_ringed_and_colored_where_it_is():
    expected = bowl()
    figure = figure_of(plus(expected, (40, 77), 1e-3), expected)
    assert [ax.get_title() for ax in figure.axes] == ["Expected", "Actual", "Actual − expected"]
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3].astype(int)
    column, row = figure.axes[2].transData.transform((expected.x[77], expected.y[40])).round().astype(int)
    around = pixels[row - 25 : row + 25, column - 25 : column + 25]
    assert np.count_nonzero(around.max(axis=2) < 60) > 400  # the ring
    assert np.ptp(pixels[row, column]) > 80


def test_no_cell_of_a_fine_grid_is_lost_between_pixels():
    expected, cells = bowl(1000, 700), (np.arange(50) * 14 + 1, np.arange(50) * 20 + 3)
    (image,) = figure_of(plus(expected, cells, -1.0), expected).axes[2].get_images()
    colors = np.asarray(image.get_array())
    assert np.count_nonzero((colors != colors[-1, 0]).any(axis=2)) == 50


SMALL = bowl(6, 5)
AWKWARD = {
    "match": (SMALL, SMALL, "No difference"),
    "shape": (bowl(4, 7), SMALL, "Grids"),
    "one row": (plus(bowl(6, 1), (0, 0), 1), bowl(6, 1), "Actual − expected"),
    "nothing finite": (plus(SMALL, ..., np.nan), SMALL, "Actual − expected"),
    "huge": (plus(SMALL, (0, 0), 1e308), plus(SMALL, (1, 1), -np.inf), "Actual − expected"),
    "loss": (dataclasses.replace(SMALL, loss=0 * SMALL.loss), SMALL, "Actual loss"),
    "path": (path([900, 4, 2]), path([900, 4, 1]), "params['w']"),
    "path with a NaN": (path([3, np.nan]), path([3, 1e308]), "Actual − expected"),
    "shorter path": (path([3]), path([3, 1]), "J"),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_comparisons_are_drawn(name):
    actual, expected, title = AWKWARD[name]
    figure = figure_of(actual, expected)
    figure.canvas.draw()
    assert title in [ax.get_title() for ax in figure.axes]


def test_an_assertion_that_passes_draws_nothing(tmp_path):
    assert_surface_close(SMALL, SMALL, picture=tmp_path / "difference.png")
    assert not list(tmp_path.iterdir())


def test_the_picture_needs_no_jax(tmp_path):
    SMALL.save(tmp_path / "a.npz")
    plus(SMALL, (1, 2), 1).save(tmp_path / "b.npz")
    script = (
        "import sys; from isoloss.testing import compare_files;"
        "print(compare_files('a.npz', 'b.npz', picture='difference.png')); assert 'jax' not in sys.modules"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip().endswith("difference.png")
    with Image.open(tmp_path / "difference.png") as picture:
        assert picture.width > picture.height
