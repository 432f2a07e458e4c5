"""Any problem."""

import jax
import numpy as np
from jax.flatten_util import ravel_pytree

from isoloss.objective.precision import precision_of, to_numpy
from isoloss.objective.problem import Problem
from isoloss.results.solution import Solution


def solve_generally(problem: Problem) -> Solution:
    from scipy.optimize import minimize

    with precision_of(problem.params):
        start, unravel = ravel_pytree(problem.params)

        def inside(x):
            params = unravel(x)
            if problem.constraint is None:
                return params
            return problem.with_weights(params, problem.constraint.project(problem.weights(params)))

        def value(x):
            return problem.objective(inside(x)) + ((x - ravel_pytree(inside(x))[0]) ** 2).sum()

        both = jax.jit(jax.value_and_grad(value))
        found = minimize(
            lambda x: [np.array(part, float) for part in both(x.astype(start.dtype))],
            start,
            jac=True,
            method="L-BFGS-B",
            tol=1e-14,
        )
        return Solution(to_numpy(inside(found.x.astype(start.dtype))), float(found.fun), bool(found.success))
