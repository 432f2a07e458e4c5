import built
import numpy as np
import pytest

pytestmark = pytest.mark.xdist_group("local-minima")


def loss_and_gradients(params):
    """J at params[..., 2], and each row's gradient there."""
    evidence = built.lesson("local-minima").evidence
    center, height = params[..., :1], params[..., 1:]
    shape = np.exp(-((evidence["x"] - center) ** 2))
    residuals = height * shape - evidence["y"]
    slopes = np.stack([2 * (evidence["x"] - center) * height * shape, shape], axis=-1)
    return np.mean(residuals**2, axis=-1), 2 * residuals[..., None] * slopes


def gradient(params):
    return loss_and_gradients(params)[1].mean(axis=-2)


def test_both_hollows_are_true_minima_and_batch_descent_stays_in_the_higher():
    evidence = built.lesson("local-minima").evidence
    for minimum in (evidence["local"], evidence["best"]):
        assert gradient(minimum.point) == pytest.approx([0, 0], abs=1e-10)
        hessian = (
            gradient(minimum.point + 1e-6 * np.eye(2)) - gradient(minimum.point - 1e-6 * np.eye(2))
        ) / 2e-6
        assert minimum.eigenvalues == pytest.approx(np.linalg.eigvalsh(hessian)[::-1], rel=1e-5)
        assert minimum.eigenvalues.min() > 0.1
    assert evidence["best"].value < 0.7 * evidence["local"].value
    assert evidence["paths"]["batch"].params[-1] == pytest.approx(evidence["local"].point)
    assert not evidence["escaped"]["batch"].any()


def test_the_runs_counted_as_escaped_lie_in_the_other_basin():
    lesson = built.lesson("local-minima")
    evidence = lesson.evidence
    ends, escaped = evidence["runs"].final_params, evidence["escaped"]["stochastic"]
    assert np.array_equal(escaped, loss_and_gradients(ends)[0] < evidence["local"].value)
    freed = ends[escaped]
    for _ in range(200):
        freed = freed - 0.5 * gradient(freed)
    assert np.abs(freed - evidence["best"].point).max() < 1e-6
    count = escaped[:, evidence["rates"].index(evidence["paths"]["stochastic"].learning_rate)].sum()
    assert 0 < count < 100 and lesson.slide.headline.startswith(f"{count} of 100")


def test_other_shuffles_escape_as_often_at_each_rate():
    evidence = built.lesson("local-minima").evidence
    x, y, rates, path = (
        evidence["x"],
        evidence["y"],
        np.array(evidence["rates"]),
        evidence["paths"]["stochastic"],
    )
    center, height = (np.full((1000, len(rates)), value) for value in path.params[0])
    random = np.random.default_rng(0)
    for _ in range(path.steps[-1] // len(x)):
        for rows in random.permuted(np.tile(np.arange(len(x)), (1000, 1)), axis=1).T[..., None]:
            shape = np.exp(-((x[rows] - center) ** 2))
            push = rates * 2 * (height * shape - y[rows]) * shape
            center, height = center - push * 2 * (x[rows] - center) * height, height - push
    expected = np.mean(
        loss_and_gradients(np.stack([center, height], axis=-1))[0] < evidence["local"].value, axis=0
    )
    shares = evidence["escaped"]["stochastic"].mean(axis=0)
    assert shares == pytest.approx(expected, abs=0.15)  # three standard errors of 100 seeds
    assert shares[0] == 0 and shares[-1] > 0.8
