"""Minima, balls, windows and projections."""

import jax.numpy as jnp
import numpy as np
import pytest
from known import correlated, table_s, table_t
from numpy.testing import assert_allclose, assert_array_equal

import isoloss as iso

WIDE = (-5, 5), (-5, 5)


def holds(window, points):
    low, high = np.transpose(window)
    return bool(np.all((low < points) & (points < high)))


def table_with_product():
    """Its loss is that of table T plus (w₃ − 2)²."""
    data = table_t()
    product = data.X.prod(axis=1)
    return iso.Dataset(np.column_stack([data.X, product]), data.y + 2 * product)


def recorded(problem, weights, intercepts):
    params = iso.LinearParams(np.array(weights, float), np.array(intercepts, float))
    residuals = params.weights @ problem.data.X.T + params.intercept[:, None] - problem.data.y
    steps = np.arange(len(weights))
    return iso.Trajectory(params, np.mean(residuals**2, axis=1), steps, steps)


@pytest.mark.parametrize("regularizer", [{"penalty": iso.L1(2)}, {"constraint": iso.L1Ball(2)}])
def test_the_diamond_has_exact_corners_and_the_minimum_on_one(regularizer):
    view = iso.Slice(iso.linear_regression(table_t(), **regularizer))
    assert view.is_complete
    assert view.minimum().params[1] == 0.0
    assert_allclose(view.minimum().params, [2, 0])
    assert_allclose(view.minimum(free=True).params, [3, 0.5])
    ball = view.ball(*WIDE)
    assert (ball.kind, ball.is_point, ball.radius) == ("l1", False, pytest.approx(2))
    assert_allclose(ball.outline, [[2, 0], [0, 2], [-2, 0], [0, -2], [2, 0]], rtol=1e-12)


@pytest.mark.parametrize(
    ("penalty", "kind", "norm"),
    [
        (iso.L2(1), "l2", lambda w: np.hypot(*w.T)),
        (iso.L2(0), "l2", lambda w: np.hypot(*w.T)),
        (iso.ElasticNet(1, 0.3), "elastic", lambda w: (0.3 * abs(w) + 0.7 * w**2).sum(-1)),
        (iso.Lq(1, 3), "lq", lambda w: (abs(w) ** 3).sum(-1) ** (1 / 3)),
        (lambda w: w[0] ** 2 + 4 * w[1] ** 2, "custom", lambda w: w**2 @ [1, 4]),
    ],
)
def test_a_penalty_gives_its_level_set_through_the_minimum(penalty, kind, norm):
    view = iso.Slice(iso.linear_regression(table_t(), penalty=penalty))
    ball = view.ball(*WIDE)
    assert ball.kind == kind
    assert_allclose(ball.radius, norm(view.minimum().params))
    assert_allclose(norm(ball.outline), ball.radius)
    assert_array_equal(ball.outline[0], ball.outline[-1])


def test_hidden_weights_use_up_some_of_the_radius():
    view = iso.Slice(iso.linear_regression(table_with_product(), constraint=iso.L1Ball(3)))
    assert_allclose(view.minimum().params, [2, 0])
    assert view.ball(*WIDE).radius == 3
    assert_allclose(abs(view.ball(*WIDE).outline).sum(axis=1), 2)
    elsewhere = iso.Plane.of(view.problem, 0, 1, params=iso.LinearParams(np.array([0, 0, 4.0]), 0))
    assert iso.Slice(view.problem, elsewhere).ball(*WIDE) is None


def test_with_the_intercept_on_an_axis_the_ball_is_a_strip():
    view = iso.Slice(iso.linear_regression(table_t().select([0]), constraint=iso.L2Ball(2)))
    xlim, ylim = view.window()
    outline = view.ball(xlim, ylim).outline
    assert_allclose(abs(outline[:, 1]), 2)
    assert outline[:, 0].min() < xlim[0] < 10 < xlim[1] < outline[:, 0].max()


def test_an_oblique_plane_cuts_the_diamond_in_a_polygon_with_exact_corners():
    problem = iso.linear_regression(table_with_product(), constraint=iso.L1Ball(2))
    origin, u, v = (iso.LinearParams(np.array(w), 0) for w in ([0.3, 0, 0], [1, -1, 0], [0.5, 0.5, -1]))
    view = iso.Slice(problem, iso.Plane(origin, u, v))
    weights = view.params_at(view.ball(*WIDE).outline[:-1]).weights
    assert len(weights) == 6
    assert_allclose(abs(weights).sum(axis=1), 2)
    assert_allclose(abs(weights).min(axis=1), 0, atol=1e-12)
    assert view.weight_indices == (None, None)


def test_a_users_own_constraint_may_be_unbounded():
    class NonNegative:
        def project(self, weights):
            return jnp.maximum(weights, 0)

    ball = iso.Slice(iso.linear_regression(table_t(), constraint=NonNegative())).ball(*WIDE)
    assert ball.kind == "custom"
    assert_allclose(ball.outline.min(axis=0), 0)
    assert (ball.outline.max(axis=0) > 5).all()


def test_the_minimum_of_a_slice_through_a_users_model_has_exact_zeros():
    problem = iso.Problem(lambda w: jnp.sum((w - np.array([3, 0.5, 1])) ** 2), np.zeros(3), penalty=iso.L1(2))
    found = iso.Slice(problem, iso.Plane.of(problem, 0, 1)).minimum()
    assert found.params[1] == 0.0
    assert_allclose([found.params[0], found.value], [2, 1 + 0.25 + 1 + 4], rtol=1e-7)


def test_the_minimum_of_an_oblique_slice_of_a_users_model_respects_its_constraint():
    problem = iso.Problem(lambda w: jnp.sum((w - 3) ** 2), np.zeros(3), constraint=iso.L2Ball(1))
    view = iso.Slice(problem, iso.Plane(np.zeros(3), [1, 1, 0], [0, 0, 1]))
    assert_allclose(view.minimum().params, 3**-0.5, atol=1e-4)
    assert_allclose(view.minimum(free=True).params, 3, atol=1e-6)


@pytest.mark.parametrize("loss", ["squared", "logistic", "huber"])
@pytest.mark.parametrize("seed", range(3))
def test_the_window_holds_the_ball_the_optima_and_the_whole_touching_contour(loss, seed):
    data = correlated(seed, classes=loss == "logistic")
    view = iso.Slice(iso.linear_regression(data, loss=loss, constraint=iso.L1Ball(0.3 + 0.2 * seed)))
    window = view.window()
    assert holds(window, view.ball(*window).outline)
    assert holds(window, view.minimum(free=True).params)
    loss_values = view.surface(*window, 61).loss
    rows, columns = np.nonzero(loss_values <= view.minimum().value)
    assert 0 < min(rows.min(), columns.min()) <= max(rows.max(), columns.max()) < 60
    assert max(rows.max(), columns.max()) > 45
    assert holds(view.window([[30, -40], [np.nan, 1]]), np.array([30, -40]))


@pytest.mark.parametrize("scale", [1e-12, 1e12])
@pytest.mark.parametrize("strength", [0, 2, 7])
def test_the_window_follows_the_scale_of_the_data(scale, strength):
    def window(scale):
        data = iso.Dataset(table_t().X, table_t().y * scale)
        return np.array(iso.Slice(iso.linear_regression(data, penalty=iso.L1(strength * scale))).window())

    assert holds(window(1), np.array([[0, 0], [3, 0.5]]))
    assert abs(window(1)).max() < 10
    assert_allclose(window(scale) / scale, window(1), rtol=0.01)


def test_features_in_unlike_units_do_not_flatten_the_ball():
    data = iso.Dataset(table_t().X * [1, 1000], table_t().y)
    width, height = np.ptp(iso.Slice(iso.linear_regression(data, penalty=iso.L1(2))).window(), axis=1)
    assert 0.5 < width / height < 2


def test_a_plane_through_the_solution_has_its_minimum_there():
    problem = iso.linear_regression(correlated(features=5), penalty=iso.L1(0.3))
    found = iso.Slice(problem, iso.Plane.random(problem)).minimum()
    assert found.converged
    assert_array_equal(found.params, 0)


def test_all_weights_zero_gives_a_point_for_a_ball():
    view = iso.Slice(iso.linear_regression(table_t(), penalty=iso.L1(6)))
    assert view.ball(*WIDE).is_point
    assert_array_equal(view.minimum().params, 0)


@pytest.mark.parametrize(
    "problem",
    [
        lambda: iso.linear_regression(table_t()),
        lambda: iso.linear_regression(table_t(), constraint=iso.L2Ball(9)),
        lambda: iso.linear_regression(table_t(), constraint=iso.L2Ball(0)),
        lambda: iso.logistic_regression(table_s()),
        lambda: iso.logistic_regression(table_s(), penalty=iso.L1(0.1)),
        lambda: iso.logistic_regression(table_s(), loss="hinge", penalty=iso.L2(2)),
        lambda: iso.linear_regression(iso.Dataset(table_t().X[:, [0, 0]], table_t().y), penalty=iso.L2(1)),
        lambda: iso.linear_regression(iso.Dataset(np.full((3, 2), 0.1), np.zeros(3))),
        lambda: iso.linear_regression(iso.Dataset([[1, 2]], [3]), penalty=iso.L1(1)),
        lambda: iso.Problem(lambda w: 0 * w.sum(), np.zeros(2)),
        lambda: iso.Problem(lambda w: w[0] ** 2 - w[1] ** 2, np.array([1, 0.1])),
    ],
    ids="bare slack pinned separable penalised-separable hinge valley flat one-row constant saddle".split(),  # noqa: SIM905
)
def test_degenerate_problems_get_a_modest_window_round_the_start(problem):
    view = iso.Slice(problem())
    window = view.window()
    assert holds(window, np.zeros(2))
    assert 0.5 < np.ptp(window, axis=1).min() <= np.ptp(window, axis=1).max() < 30
    assert not view.minimum().converged or holds(window, view.minimum().params)


def test_a_users_function_shows_its_start_and_minimum_unless_it_has_a_window():
    problem = iso.Problem(lambda w: (w[0] - 100) ** 2 + (w[1] - 50) ** 2, np.array([98.0, 51]))
    window = iso.Slice(problem).window()
    assert holds(window, np.array([[98, 51], [100, 50]]))
    assert np.ptp(window, axis=1).max() < 6
    problem.window = ((0, 1), (2, 3))
    assert iso.Slice(problem).window() == problem.window
    assert holds(iso.Slice(problem).window([[5, 2.5]]), np.array([5, 2.5]))


def test_a_path_off_the_plane_has_its_true_loss_beside_the_planes():
    problem = iso.linear_regression(table_with_product())
    seen = iso.Slice(problem).project(recorded(problem, [[0, 0, 0], [3, 0.5, 2]], [10, 10]))
    assert_allclose([seen.values[0], seen.plane_values[0]], [13.25, 9.25])
    assert_allclose(seen.distance, [2, 0], atol=1e-12)
    assert_allclose(seen.variance_explained, 9.25 / 13.25)
    assert seen.leaves_plane
    assert not seen.lags_intercept


def test_an_intercept_that_lags_does_not_count_as_leaving_the_plane():
    problem = iso.linear_regression(table_t())
    path = recorded(problem, [[0, 0], [1, 1], [3, 0.5]], [7, 9, 10])
    seen = iso.Slice(problem).project(path)
    assert (seen.leaves_plane, seen.lags_intercept) == (False, True)
    assert_allclose(seen.values - seen.plane_values, seen.distance**2, atol=1e-12)
    assert_allclose(seen.variance_explained, 1)
    assert iso.Slice(problem, hidden="frozen").project(path).leaves_plane
