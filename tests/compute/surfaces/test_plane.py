import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import linen
from jax.flatten_util import ravel_pytree
from known import table_t
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.linear_model import lars_path

import isoloss as iso

IMAGES = np.random.default_rng(0).normal(size=(8, 5, 5, 2)).astype(np.float32)
TARGETS = np.arange(8, dtype=np.float32)


def flat(tree):
    return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(tree)])


def small_problem(seed=0):
    random = np.random.default_rng(seed)
    params = {"dense": {"kernel": random.normal(size=(3, 2)), "bias": random.normal(size=2)}, "scale": 1.5}
    return iso.Problem(small_loss, params)


def small_loss(params):
    layer = params["dense"]
    return params["scale"] ** 2 * jnp.sum(
        (jnp.array([1.0, 2, -1]) @ layer["kernel"] + layer["bias"]) ** 4 + 1
    )


def assert_filters_match(direction, weights, axis):
    def lengths(array):
        return np.linalg.norm(np.moveaxis(array, axis, 0).reshape(array.shape[axis], -1), axis=1)

    assert_allclose(lengths(direction), lengths(np.asarray(weights)), rtol=1e-5)
    assert not np.allclose(direction, weights)


def test_named_parameters_are_their_own_coordinates():
    problem = iso.linear_regression(table_t())
    view = iso.Slice(problem, iso.Plane.of(problem, "x2", "intercept"))
    assert (view.x_name, view.y_name, view.weight_indices) == ("x2", "intercept", (1, None))
    assert_allclose(view.evaluate([1.5, 12])[0], 1 + 4)
    assert_allclose(view.coordinates(iso.solve(problem).params), [0.5, 10])


@pytest.mark.parametrize(
    "entry",
    ["dense/kernel[2, 1]", "['dense']['kernel'][2][1]", "dense.kernel.2.1", ("dense", "kernel", (2, 1)), 7],
)
def test_an_entry_of_any_pytree_can_be_named(entry):
    problem = small_problem()
    view = iso.Slice(problem, iso.Plane.of(problem, entry, "scale"))
    assert (view.x_name, view.y_name) == ("dense/kernel[2, 1]", "scale")
    params = view.params_at([5, 6])
    assert (params["dense"]["kernel"][2, 1], params["scale"]) == (5, 6)
    assert_array_equal(flat(params)[:7], flat(problem.params)[:7])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("dense/kernal", "dense/bias, dense/kernel, scale"),
        ("dense/kernel", r"shape \(3, 2\)"),
        ("dense/kernel[3, 0]", r"shape \(3, 2\)"),
        (9, "from 0 to 8"),
        (8, "two different"),
        (0.5, "a name, an index"),
    ],
)
def test_a_wrong_entry_is_named(entry, message):
    with pytest.raises((ValueError, TypeError), match=message):
        iso.Plane.of(small_problem(), entry, "scale")


def test_planes_that_do_not_fit_or_do_not_span_are_refused():
    problem = iso.Problem(jnp.sum, np.zeros(3))
    for u, message in [
        ([1, 0], "shapes"),
        ([2, 2, 0], "different"),
        ([0, 0, 0], "different"),
        ([np.nan] * 3, "finite"),
    ]:
        with pytest.raises(ValueError, match=message):
            iso.Slice(problem, iso.Plane(np.zeros(3), u, [1, 1, 0]))


def test_the_largest_weights_and_among_zeros_the_first_to_enter():
    data = iso.datasets.diabetes().standardized()

    def axes(**regularizer):
        plane = iso.Plane.largest_weights(iso.linear_regression(data, **regularizer))
        return [data.feature_names.index(name) for name in (plane.x_name, plane.y_name)]

    assert axes() == np.argsort(-abs(np.linalg.lstsq(data.X, data.y)[0]))[:2].tolist()
    entered = lars_path(data.X, data.y, method="lasso", max_iter=2)[1]
    assert axes(penalty=iso.L1(1000)) == axes(constraint=iso.L1Ball(0.01)) == entered


def test_a_flax_network_is_normalised_along_its_last_axis():
    model = linen.Sequential([linen.Conv(3, (2, 2)), jnp.tanh, lambda x: x.mean((1, 2)), linen.Dense(4)])
    params = jax.jit(model.init)(jax.random.key(0), IMAGES)

    @jax.jit
    def loss(params, batch):
        return jnp.mean((model.apply(params, batch[0]).sum(axis=1) - batch[1]) ** 2)

    view = iso.Slice(iso.Problem(loss, params, data=(IMAGES, TARGETS)))
    for name, layer in view.plane.u["params"].items():
        assert_filters_match(layer["kernel"], params["params"][name]["kernel"], -1)
        assert not layer["bias"].any()
    found = view.surface(resolution=5)
    assert (found.x[0], found.y[-1], found.x_name) == (-1, 1, "random direction 1")
    moved = jax.tree.map(lambda p, u, v: np.asarray(p) + u - 0.5 * v, params, view.plane.u, view.plane.v)
    assert_allclose(found.values[1, 4], loss(moved, (IMAGES, TARGETS)), rtol=1e-5)


def test_a_flax_nnx_network_can_be_sliced():
    # NNX reads JAX's internals, and so cannot be imported until it has caught up with a new JAX.
    nnx = pytest.importorskip("flax.nnx", exc_type=ImportError)
    graph, state = nnx.split(nnx.Linear(2, 3, rngs=nnx.Rngs(0)))
    problem = iso.Problem(
        lambda state, batch: jnp.mean(nnx.merge(graph, state)(batch) ** 2), state, data=IMAGES
    )
    view = iso.Slice(problem)
    assert_filters_match(jax.tree.leaves(view.plane.u)[1], jax.tree.leaves(state)[1], -1)
    assert_allclose(view.evaluate([0, 0])[0], np.mean((IMAGES @ jax.tree.leaves(state)[1]) ** 2), rtol=1e-5)
    assert iso.Plane.of(problem, "kernel[1, 2]", "bias[0]").x_name == "kernel[1, 2]"


def test_an_equinox_network_is_normalised_along_its_first_axis():
    key, images = jax.random.key(0), np.moveaxis(IMAGES, -1, 1)
    layers = [eqx.nn.Conv2d(2, 3, 2, key=key), eqx.nn.Lambda(jnp.ravel), eqx.nn.MLP(48, 1, 4, 1, key=key)]
    model = eqx.nn.Sequential(layers)

    def loss(model, batch):
        return jnp.mean((jax.vmap(model)(batch[0])[:, 0] - batch[1]) ** 2)

    problem = iso.Problem(loss, model, data=(images, TARGETS))
    view = iso.Slice(problem, iso.Plane.random(problem, seed=3))
    for pick in (lambda model: model.layers[0], lambda model: model.layers[2].layers[0]):
        assert_filters_match(pick(view.plane.v).weight, pick(model).weight, 0)
        assert not pick(view.plane.v).bias.any()
    moved = eqx.combine(view.params_at([0.5, -1]), model)
    assert_allclose(view.evaluate([0.5, -1])[0], eqx.filter_jit(loss)(moved, problem.data), rtol=1e-5)
    assert_allclose(view.coordinates(moved), [0.5, -1], rtol=1e-5)
    assert_array_equal(flat(iso.Plane.random(problem, seed=3).u), flat(view.plane.u))
    assert not np.allclose(flat(iso.Plane.random(problem, seed=4).u), flat(view.plane.u))
    through = iso.Slice(problem, iso.Plane.through(model, moved, view.params_at([1, 1])))
    assert_allclose(through.evaluate(through.coordinates(moved))[0], view.evaluate([0.5, -1])[0], rtol=1e-4)


@pytest.mark.parametrize("params", [np.arange(5.0), np.zeros((2, 2)), {"a": 1.0, "b": 2.0, "c": 0.0}])
def test_a_model_without_filters_still_gets_a_plane(params):
    found = iso.surface(iso.Problem(lambda params: ravel_pytree(params)[0].var(), params), resolution=3)
    assert len(np.unique(found.values)) > 3


@pytest.mark.parametrize("records", [6, 40])
def test_principal_directions_are_scikit_learns(records):
    walk = np.random.default_rng(0).normal(size=(records, 9)).cumsum(axis=0)
    steps, reference = np.arange(records), PCA(2).fit(walk)
    path = iso.Trajectory(walk, walk.sum(axis=1), steps, steps)
    view = iso.Slice(iso.Problem(jnp.sum, walk[0]), iso.Plane.principal(path))
    assert_allclose(
        abs(reference.components_ @ np.transpose([view.plane.u, view.plane.v])), np.eye(2), atol=1e-9
    )
    seen = view.project(path)
    assert_allclose(seen.variance_explained, reference.explained_variance_ratio_.sum())
    assert_allclose([*seen.points[-1], seen.distance[-1]], 0, atol=1e-12)
    assert_allclose(seen.distance, np.linalg.norm(walk - view.params_at(seen.points), axis=1), atol=1e-12)
    low, high = np.transpose(view.window())
    assert np.all((low < seen.points) & (seen.points < high))


def test_a_straight_path_lies_in_its_principal_plane_and_a_still_one_has_none():
    walk, steps = np.outer(np.arange(3.0), [1, 2, 3, 4]), np.arange(3)
    path = iso.Trajectory(walk, walk.sum(axis=1), steps, steps)
    assert not iso.Slice(iso.Problem(jnp.sum, walk[0]), iso.Plane.principal(path)).project(path).leaves_plane
    with pytest.raises(ValueError, match="must move"):
        iso.Plane.principal(iso.Trajectory(0 * walk, steps, steps, steps))


def test_hessian_directions_are_the_top_eigenvectors():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(9, 9)))[0]
    problem = iso.Problem(lambda w: jnp.sum(np.arange(1, 10) * (w @ turn) ** 2), np.zeros(9))
    plane = iso.Plane.hessian(problem)
    assert_allclose(abs(np.array([plane.u, plane.v]) @ turn[:, :-3:-1]), np.eye(2), atol=1e-6)


def test_the_plane_through_three_models_keeps_their_distances():
    models = [small_problem(seed).params for seed in range(3)]
    view = iso.Slice(small_problem(), iso.Plane.through(*models))
    points = np.array([view.coordinates(model) for model in models])
    assert_allclose(points[:2], [[0, 0], [np.linalg.norm(flat(models[1]) - flat(models[0])), 0]], atol=1e-12)
    assert_allclose(flat(view.params_at(points[2])), flat(models[2]))
    assert points[2, 1] > 0
    with pytest.raises(ValueError, match="one line"):
        iso.Plane.through([0, 0, 0], [1, 2, 3], [2, 4, 6])
