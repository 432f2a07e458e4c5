import built
import jax
import numpy as np
import pytest
from sklearn.linear_model import lars_path_gram

import isoloss as iso

pytestmark = pytest.mark.xdist_group("norm-balls")


PENALTIES = [iso.Lq(1.0, 0.5), iso.L1(1.0), iso.ElasticNet(1.0, 0.5), iso.L2(1.0), iso.Lq(1.0, np.inf)]


def problems():
    """Each one's XᵀX/n and its least-squares weights."""
    evidence = built.lesson("norm-balls").evidence
    return (
        evidence,
        np.eye(2) + evidence["correlations"][:, None, None] * (1 - np.eye(2)),
        evidence["centers"],
    )


@pytest.mark.parametrize("ball", range(5))
def test_outlines_and_optima_lie_on_the_boundary_and_no_boundary_point_is_better(ball):
    evidence, grams, centers = problems()
    outline, optima = evidence["outlines"][ball], evidence["optima"][ball]
    np.testing.assert_allclose(jax.jit(jax.vmap(PENALTIES[ball]))(np.vstack([outline, optima])), 1, rtol=1e-5)
    for gram, center, optimum in zip(grams[:100], centers, optima, strict=False):
        offsets = np.vstack([optimum, outline]) - center
        losses = np.sum(offsets @ gram * offsets, axis=1)
        assert losses[0] <= losses.min() + 1e-12


def test_the_diamonds_share_is_scikit_learns():
    evidence, grams, centers = problems()
    expected = []
    for gram, center in zip(grams, centers, strict=True):
        path = lars_path_gram(gram @ center, gram, n_samples=1, method="lasso")[2]
        expected.append([np.interp(1, np.abs(path).sum(axis=0), weight) for weight in path])
    np.testing.assert_allclose(evidence["optima"][1], expected, atol=1e-4)
    assert evidence["zero"][1] == np.mean(np.any(np.array(expected) == 0, axis=1))


@pytest.mark.parametrize("ball, half_width", [(1, 1.0), (2, 1 / 3)])
def test_a_corner_wins_just_when_the_downhill_direction_lies_in_its_normal_cone(ball, half_width):
    evidence, grams, centers = problems()
    wins = np.zeros(len(centers), bool)
    for corner in np.vstack([np.eye(2), -np.eye(2)]):
        downhill = np.einsum("nij,nj->ni", grams, centers - corner)
        wins |= np.abs(downhill @ corner[::-1]) <= half_width * (downhill @ corner)
    assert evidence["zero"][ball] == wins.mean()


def test_sharper_corners_give_more_zeros_and_the_squares_give_ties():
    evidence = built.lesson("norm-balls").evidence
    assert np.all(np.diff(evidence["zero"][:4]) < -0.1) and not evidence["zero"][3:].any()
    assert evidence["tied"][4] > 0.3 and not evidence["tied"][:4].any()
