import dataclasses
import re

import ml_dtypes
import numpy as np
import pytest

import isoloss as iso
from isoloss.testing import assert_surface_close, compare_files


def bowl(x, y):
    return (x - 3) ** 2 + (y - 0.5) ** 2


# Each with its window. All are computed in the dtype of their arguments.
HARD = {
    "bowl": (bowl, (-1.1, 7.3), (-3.2, 4.1)),
    "written out": (lambda x, y: x * x - 6.2 * x + 9.61 + y * y - 1.4 * y + 0.49, (-0.9, 7.1), (-3.3, 4.7)),
    "narrow": (bowl, (2.9, 3.1), (0.4, 0.6)),
    "tiny": (lambda x, y: 1e-12 * bowl(x, y), (-1.1, 7.3), (-3.2, 4.1)),
    "huge": (lambda x, y: 1e12 * bowl(x, y), (-1.1, 7.3), (-3.2, 4.1)),
    "rosenbrock": (lambda x, y: (1 - x) ** 2 + 100 * (y - x * x) ** 2, (-2.1, 2.2), (-1.1, 3.2)),
    "thirty decades": (lambda x, y: np.exp(x * x + y * y) - 1, (-6.1, 6.1), (-5.9, 5.9)),
    "hinge": (lambda x, y: np.maximum(0, 10 - 3.3 * x - 7.1 * y), (-3.0, 3.0), (-3.0, 3.0)),
    "cliff": (lambda x, y: bowl(x, y) + (x > 3.05) * x.dtype.type(1e30), (-1.0, 7.0), (-3.5, 4.5)),
}


def grid(function=bowl, xlim=(-1, 7), ylim=(-3.5, 4.5), *, dtype="f8", points=257):
    x, y = np.linspace(*xlim, points), np.linspace(*ylim, points)
    values = function(*np.meshgrid(x.astype(dtype), y.astype(dtype))).astype(dtype)
    return iso.Surface(x, y, values, values, "w1", "w2")


def with_cells(surface, cells, field="values"):
    values = getattr(surface, field).copy()
    for cell, value in cells.items():
        values[cell] = value
    return dataclasses.replace(surface, **{field: values})


def failure(actual, expected, **options):
    with pytest.raises(AssertionError) as caught:
        assert_surface_close(actual, expected, **options)
    return str(caught.value)


@pytest.mark.parametrize("points", [11, 257])
@pytest.mark.parametrize("name", HARD)
def test_rounding_passes(name, points):
    single, double = (grid(*HARD[name], dtype=dtype, points=points) for dtype in ("f4", "f8"))
    assert_surface_close(single, double)
    assert_surface_close(double, single)
    function, *window = HARD[name]
    nudged = grid(lambda x, y: function(x * (1 + 4e-16), y * (1 - 4e-16)), *window, points=points)
    assert_surface_close(nudged, double)


@pytest.mark.parametrize(("dtype", "share"), [("f8", 1e-7), ("f4", 1e-3)])
@pytest.mark.parametrize("name", HARD)
def test_a_change_in_the_lowest_cell_fails(name, dtype, share):
    surface = grid(*HARD[name], dtype=dtype)
    cell = np.unravel_index(surface.values.argmin(), surface.values.shape)
    unit = {"tiny": 1e-12, "huge": 1e12, "narrow": 0.1}.get(name, 1)
    changed = with_cells(surface, {cell: surface.values[cell] + share * unit})
    assert "in 1 of 66,049 cells" in failure(changed, surface)


def test_squares_written_out_in_float32_pass_wherever_their_minimum_is():
    for a, b, scale in np.random.default_rng(0).uniform(0.1, 30, (40, 3)).tolist():

        def written_out(x, y, a=a, b=b, scale=scale):
            return scale * (x * x - 2 * a * x + a * a + y * y - 2 * b * y + b * b)

        window = (0, 2 * a), (0, 2 * b)
        assert_surface_close(*(grid(written_out, *window, dtype=dtype, points=65) for dtype in ("f4", "f8")))


def test_a_change_of_a_thousandth_in_any_cell_of_a_rough_surface_fails():
    random = np.random.default_rng(1)
    surface = grid(lambda x, y: random.uniform(1, 2, x.shape), dtype="f4", points=64)
    for cell in map(tuple, random.integers(64, size=(30, 2))):
        assert "in 1 of" in failure(with_cells(surface, {cell: surface.values[cell] * 1.001}), surface)


def test_a_tail_that_one_formula_rounds_to_zero_passes():
    naive = grid(lambda x, y: np.log(1 + np.exp(-x - y)), (0, 30), (0, 30))
    assert_surface_close(naive, grid(lambda x, y: np.logaddexp(0, -x - y), (0, 30), (0, 30)))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_half_precision_has_tolerances_of_its_own(dtype):
    exact = grid(points=33)
    rounded = dataclasses.replace(exact, values=(exact.values * 1.0005).astype(dtype))
    assert_surface_close(rounded, exact)
    assert "in 1 of" in failure(with_cells(rounded, {(0, 0): 36}), exact)


def test_the_message_gives_the_count_the_worst_cell_and_the_move_of_the_minimum():
    expected = grid(points=9)
    actual = with_cells(expected, {(0, 1): -1.0, (8, 8): 32.5})
    assert re.sub(r"allowed [^)]*", "allowed …", failure(actual, expected)).splitlines() == [
        "surfaces differ in 2 of 81 cells",
        "  worst at w1 = 0, w2 = -3.5: expected 25, got -1 (off by -26, allowed …)",
        "  the grid's minimum moved by 5: from (3, 0.5) to (0, -3.5), J from 0 to -1",
    ]


def test_values_are_printed_with_enough_figures_to_differ():
    expected = grid(points=9)
    message = failure(with_cells(expected, {(0, 1): 25.0000003}), expected)
    assert "expected 25, got 25.0000003" in message
    assert "minimum did not move" in message


def test_given_tolerances_replace_the_defaults():
    expected = grid(points=9)
    actual = with_cells(expected, {(0, 1): 25.25})
    assert_surface_close(actual, expected, rtol=0.011)
    assert_surface_close(actual, expected, rtol=0, atol=0.25)
    assert "in 1 of" in failure(actual, expected, rtol=0.005, atol=0.1)
    assert "in 1 of" in failure(with_cells(expected, {(4, 4): 1e-300}), expected, rtol=0, atol=0)


def test_values_that_are_not_finite_match_only_themselves():
    finite = grid(points=9)
    holed = with_cells(finite, {(0, 0): np.nan, (1, 1): np.inf})
    assert_surface_close(holed, with_cells(holed, {}))
    assert "2 appeared" in failure(holed, finite, atol=1e300)
    assert "2 went" in failure(finite, holed, rtol=1e300)
    assert "1 appeared, 1 went" in failure(with_cells(finite, {(0, 1): np.nan, (1, 1): np.inf}), holed)
    assert "expected inf, got -inf" in failure(with_cells(holed, {(1, 1): -np.inf}), holed)
    assert "in 1 of" in failure(with_cells(holed, {(1, 2): finite.values[1, 2] + 1e-6}), holed)
    assert "no finite cell" in failure(grid(lambda x, y: x * np.nan, points=9), finite)


@pytest.mark.parametrize("name", ["bowl", "rosenbrock", "thirty decades", "hinge"])
def test_window_ends_that_differ_by_rounding_pass(name):
    function, xlim, ylim = HARD[name]
    typed_in_float32 = np.float32(xlim).tolist(), np.float32(ylim).tolist()
    assert_surface_close(grid(function, *typed_in_float32), grid(function, xlim, ylim))


def test_another_window_or_shape_fails_even_with_equal_values():
    flat = grid(lambda x, y: 0 * x, points=9)
    message = failure(dataclasses.replace(flat, x=flat.x + 0.001), flat, atol=1)
    assert "differ in window" in message
    assert "w1: expected 9 points from -1 to 7, got 9 points from -0.999 to 7.001" in message
    assert "differ in shape" in failure(grid(lambda x, y: 0 * x, points=1), flat)
    assert "spaced differently" in failure(with_cells(flat, {3: 2.5}, "x"), flat)


def test_the_loss_is_compared_too():
    surface = grid(points=9)
    assert "of the loss without the penalty" in failure(with_cells(surface, {(0, 0): 1}, "loss"), surface)


def test_labels_fail_nothing_but_help_to_explain():
    surface = grid(points=9)
    renamed = dataclasses.replace(surface, x_name="age")
    assert_surface_close(renamed, surface)
    assert "x_name was 'w1', and is now 'age'" in failure(with_cells(renamed, {(0, 0): 1}), surface)


def test_bad_arguments_are_named():
    surface = grid(points=3)
    with pytest.raises(TypeError, match="expected must be a Surface or the path of one, got ndarray"):
        assert_surface_close(surface, surface.values)
    for options in ({"rtol": -1}, {"atol": np.nan}, {"picture": "difference.jpg"}):
        with pytest.raises(ValueError, match=r"rtol must|atol must|expected the extension"):
            assert_surface_close(surface, surface, **options)


def test_files_are_compared(tmp_path):
    old, new, path = (tmp_path / name for name in ("old.npz", "new.npz", "path.npz"))
    grid(points=9).save(old)
    with_cells(grid(points=9), {(0, 1): 26}).save(new)
    iso.Trajectory(np.ones(1), np.ones(1), np.zeros(1), np.zeros(1)).save(path)
    assert_surface_close(grid(points=9), old)
    assert str(compare_files(old, old)) == "surfaces match in all 81 cells"
    assert compare_files(path, path).matches is True
    assert compare_files(old, new, atol=1).matches is True
    assert compare_files(old, new).matches is False
    assert "expected 25, got 26" in str(compare_files(old, new))
    with pytest.raises(ValueError, match=r"holds a surface, with .* holds a trajectory"):
        compare_files(old, path)
