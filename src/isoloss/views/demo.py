"""The diamond beside the circle, on real data that needs no file."""

from typing import Any

from isoloss.compute.solvers import radius_for
from isoloss.compute.surfaces import Slice
from isoloss.data import datasets
from isoloss.objective.constraints import L1Ball, L2Ball
from isoloss.objective.linear import linear_regression
from isoloss.objective.penalties import L1
from isoloss.views.defaults import default_start, default_strength, descents
from isoloss.views.film import Film
from isoloss.views.plotting import animate

FEATURES = ("s5", "s4")  # correlated, and one much the stronger, which is when the diamond's corner wins


def demo(**options: Any) -> Film:
    data = datasets.diabetes(FEATURES).standardized()
    lasso = linear_regression(data, penalty=L1(1.0))
    radius = round(radius_for(lasso.replace(penalty=L1(default_strength(lasso)))))
    problems = [linear_regression(data, constraint=ball(radius)) for ball in (L1Ball, L2Ball)]
    start = default_start(Slice(problems[0]))
    return animate(problems, [descents(problem, start=start, epochs=12) for problem in problems], **options)
