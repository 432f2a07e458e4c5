import built
import jax
import numpy as np
import optax
import pytest
from sklearn.linear_model import Ridge

import isoloss as iso

pytestmark = pytest.mark.xdist_group("weight-decay")


def test_decay_and_l2_take_the_same_plain_steps_which_follow_the_formula():
    evidence = built.lesson("weight-decay").evidence
    (X, y), strength = evidence["problem"].data, evidence["problem"].penalty.strength
    penalized, decayed = evidence["weights"]["sgd"]
    rate, before = evidence["rates"]["sgd"], decayed[:-1]
    gradients = 2 * (before @ X.T - y) @ X / len(y)
    np.testing.assert_allclose(decayed[1:], (1 - 2 * rate * strength) * before - rate * gradients, atol=1e-12)
    np.testing.assert_allclose(penalized, decayed, atol=1e-12)


def test_adam_with_l2_reaches_ridge_and_adamw_does_not():
    lesson = built.lesson("weight-decay")
    (X, y), strength = lesson.evidence["problem"].data, lesson.evidence["problem"].penalty.strength
    ridge = Ridge(alpha=len(y) * strength).fit(X, y).coef_
    penalized, decayed = lesson.evidence["weights"]["adam"][:, -1]
    np.testing.assert_allclose(penalized, ridge, rtol=1e-3)
    assert np.linalg.norm(decayed - ridge) > 0.2 * np.linalg.norm(ridge)
    assert lesson.slide.headline.endswith("not under Adam")


def test_the_decayed_adam_path_is_optaxs_adamw():
    evidence = built.lesson("weight-decay").evidence
    (X, y), path = evidence["problem"].data, evidence["weights"]["adam"][1]
    adamw = optax.adamw(evidence["rates"]["adam"], weight_decay=2 * evidence["problem"].penalty.strength)
    with jax.enable_x64():
        weights, state, update = path[0], adamw.init(path[0]), jax.jit(adamw.update)
        for expected in path[1:]:
            step, state = update(2 * X.T @ (X @ weights - y) / len(y), state, weights)
            weights = weights + np.asarray(step)
            np.testing.assert_allclose(weights, expected, atol=1e-9)


def test_the_users_data_is_left_as_it_was():
    data = iso.datasets.diabetes(["bmi", "bp"])
    iso.lessons.build("weight-decay", data)
    np.testing.assert_array_equal(data.y, iso.datasets.diabetes().y)
