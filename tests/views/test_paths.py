import numpy as np
import pytest
from legibility import text_faults
from pictures import lines
from sklearn.linear_model import Lasso

import isoloss as iso
from isoloss import panels


def test_plot_path_marks_and_reports_the_fit_that_cross_validation_chooses():
    data = iso.datasets.diabetes().standardized()
    slide = iso.plot_path(iso.linear_regression(data, penalty=iso.L1(1)))
    figure = slide.scene((960, 540)).figure
    strength = lines(figure.axes[1], "ring")[0][0, 0]
    weights = Lasso(strength / 2, tol=1e-12, max_iter=100_000).fit(data.X, data.y).coef_
    assert f"keeps {np.count_nonzero(weights)} of 10" in slide.headline
    shown = [float(text.replace("−", "-").removeprefix("exactly ")) for text in slide.numbers.values()]
    assert shown == pytest.approx(weights, rel=5e-3)
    assert lines(figure.axes[0], "rule")[0][0, 0] == strength
    assert text_faults(figure, cuts_allowed=False) == []


def test_no_two_named_weights_are_drawn_alike():
    names = [f"x{index}" for index in range(14)]
    panel = panels.coefficients([1, 2], np.outer([2, 1], np.arange(1, 15)), names)
    drawn = iso.Slide(panel).figure.axes[0].lines
    styles = [(line.get_color(), line.get_linestyle()) for line in drawn if line.get_linewidth() > 2]
    assert len(set(styles)) == len(styles) == 14
