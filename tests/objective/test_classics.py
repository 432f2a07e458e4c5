import jax
import numpy as np
import pytest
from known import correlated

import isoloss as iso
from isoloss.objective import classics


@pytest.mark.parametrize(
    ("problem", "minimum", "lowest", "at_two_one"),
    [
        (classics.rosenbrock(), (1, 1), 0, 901),
        (classics.himmelblau(), (3, 2), 0, 52),
        (classics.beale(), (3, 0.5), 0, 14.203125),
        (classics.saddle(), (0, 2**0.5), -1, 3.25),
        (classics.ravine(10), (0, 0), 0, 7),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_known_points(problem, minimum, lowest, at_two_one):
    local = iso.curvature(problem, minimum)
    np.testing.assert_allclose([local.value, *local.gradient], [lowest, 0, 0], atol=1e-12)
    assert local.eigenvalues[-1] > 0
    assert iso.curvature(problem, (2, 1)).value == pytest.approx(at_two_one)
    low, high = np.transpose(problem.window)
    assert all(((low < point) & (point < high)).all() for point in (minimum, problem.params))
    np.testing.assert_allclose(iso.Slice(problem).window(), problem.window)


def test_two_relus_by_formula_and_where_a_unit_is_dead():
    problem = classics.two_relus()
    x, y = problem.data.X[:, 0], problem.data.y
    expected = np.mean((np.maximum(x + 1, 0) + 0.7 * np.maximum(x - 0.2, 0) - y) ** 2)
    assert iso.curvature(problem, {"a": 0.7, "k": 0.2}).value == pytest.approx(expected)
    assert not iso.curvature(problem, {"a": 0.7, "k": 3.5}).gradient.any()
    end = iso.descend(problem, "adam").params
    np.testing.assert_allclose([end["a"][-1], end["k"][-1]], [-2, 1], atol=0.15)


def test_dropout_is_for_training_only_and_keeps_the_mean():
    problem = classics.mlp(hidden=[4], dropout=0.25)
    (first, last), (X, y) = problem.params, problem.data
    outputs = (np.tanh(X @ first["kernel"] + first["bias"]) @ last["kernel"] + last["bias"])[:, 0]
    path = iso.descend(problem, "adam")
    assert path.values[0] == pytest.approx(np.mean((outputs - y) ** 2))
    assert path.values[-1] < path.values[0] / 2
    assert path.seed == 0
    sample = jax.jit(jax.vmap(lambda key: classics.mlp_predict(problem.params, X, 0.25, key)))
    samples = np.array(sample(jax.random.split(jax.random.key(0), 4000)))
    np.testing.assert_allclose(samples.mean(axis=0), outputs, atol=0.04)
    assert samples.std(axis=0).mean() > 0.1


def test_a_classifying_network_gets_signs():
    assert set(classics.mlp(correlated(classes=True), loss="logistic").data.y) == {-1, 1}
