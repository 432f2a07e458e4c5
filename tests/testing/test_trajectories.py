import dataclasses

import numpy as np
import pytest

import isoloss as iso
from isoloss.testing import assert_trajectory_close


def descent(rate=0.1, steps=200, dtype="f8"):
    """On (w₁ − 3.1)² + (w₂ − 0.001)² + (b − 1000)², down to a minimum of 0."""
    points, target = [np.zeros(3, dtype)], np.array([3.1, 0.001, 1000], dtype)
    for _ in range(steps):
        points.append(points[-1] - 2 * rate * (points[-1] - target))
    points, records = np.array(points), np.arange(steps + 1)
    params = iso.LinearParams(points[:, :2], points[:, 2])
    return iso.Trajectory(params, ((points - target) ** 2).sum(1), records, 1.0 * records, learning_rate=rate)


def failure(actual, expected, **options):
    with pytest.raises(AssertionError) as caught:
        assert_trajectory_close(actual, expected, **options)
    return str(caught.value)


def test_float32_matches_a_stored_float64(tmp_path):
    descent().save(tmp_path / "path.npz")
    assert_trajectory_close(descent(dtype="f4"), tmp_path / "path.npz")


@pytest.mark.parametrize(("dtype", "change"), [("f8", 1e-7), ("f4", 1e-2)])
def test_one_changed_parameter_is_found(dtype, change):
    actual = descent(dtype=dtype)
    actual.params.weights[150, 1] += change
    message = failure(actual, descent())
    assert "differ in 1 of 201 records, first at step 150" in message
    assert "worst at step 150, params.weights[1]: expected 0.001, got" in message
    assert_trajectory_close(actual, descent(), atol=2 * change if dtype == "f8" else 1)


def test_a_changed_objective_or_a_nan_is_found():
    actual = descent()
    actual.values[100] += 1e-5
    assert "worst at step 100, J:" in failure(actual, descent())
    actual.params.intercept[-1] = np.nan
    assert "1 appeared" in failure(actual, descent())


def test_the_end_of_a_diverging_path_excuses_nothing_at_its_start():
    actual = descent(rate=2.0)
    actual.params.weights[1, 0] += 1e-5
    assert "first at step 1\n" in failure(actual, descent(rate=2.0))


def test_another_rate_is_named_with_the_move_of_the_last_point():
    message = failure(descent(0.25, steps=1), descent(0.1, steps=1))
    assert "the last point moved by 300," in message
    assert "learning_rate was 0.1, and is now 0.25" in message


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"diverged": True}, "got 3 records to step 2, then diverging"),
        ({"steps": np.array([0, 0, 2])}, "the step of record 1: expected 1, got 0"),
        ({"epochs": np.array([0, 0.5, 1])}, "the epoch of record 2: expected 2, got 1"),
        (
            {"params": iso.LinearParams(np.ones((3, 1)), np.ones(3))},
            "expected the shape (2,), got the shape (1,)",
        ),
        ({"params": {"w": np.ones(3)}}, "params['w']: expected no such leaf"),
        (vars(descent(steps=3)), "expected 3 records to step 2; got 4 records to step 3"),
    ],
)
def test_other_records_or_parameters_fail(changes, message):
    assert message in failure(dataclasses.replace(descent(steps=2), **changes), descent(steps=2))
