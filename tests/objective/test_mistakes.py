"""What people really type when they bring their own function or data."""

import math

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from known import table_t

import isoloss as iso


@pytest.mark.parametrize(
    ("loss_fn", "advice"),
    [
        (lambda p: np.exp(p[0]), "use jax.numpy"),
        (lambda p: math.exp(p[0]), "not math"),
        (lambda p: p[0] if p[1] > 0 else 0.0, "jnp.where"),
        (lambda a, b: a + b, r"must take \(params\)"),
    ],
)
def test_a_function_that_jax_cannot_trace_gets_advice(loss_fn, advice):
    with pytest.raises(TypeError, match=advice):
        iso.Problem(loss_fn, np.ones(2))


def test_lists_and_frames_serve_as_data_and_weights():
    lists = iso.Problem(lambda w, rows: jnp.mean((w * rows[0] - rows[1]) ** 2), 1.0, data=([1, 2], [2, 5]))
    frame = pd.DataFrame({"x": [1, 2], "y": [2, 5]})
    columns = iso.Problem(lambda w, rows: jnp.mean((w * rows["x"] - rows["y"]) ** 2), 1.0, data=frame)
    assert lists.objective(1.0) == columns.objective(1.0) == 5
    assert iso.linear_regression(table_t()).objective(iso.LinearParams([3, 1.5], 10)) == 1


def test_a_frames_target_is_not_also_a_feature():
    frame = pd.DataFrame({"x": [1, 2, 4], "y": [2, 5, 3]})
    with pytest.raises(ValueError, match="both the target and a feature"):
        iso.Dataset(frame, frame.y)


def test_a_name_may_hold_a_comma_and_subject_numbers_are_no_feature(tmp_path):
    (tmp_path / "t.csv").write_text('Subject,"Attendance, %",hours,mark\n1,80,3,55\n2,90,1,60\n3,70,4,52\n')
    for features in (None, "Attendance, %,hours", ["Attendance", "%", "hours"]):
        assert iso.read_table(tmp_path / "t.csv", "mark", features).feature_names == (
            "Attendance, %",
            "hours",
        )
