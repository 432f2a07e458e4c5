"""One trace of a user's functions, when their problem is made.

It finds mistakes before any long work. Its digest also tells a function from its earlier self: `jit` knows
a function by identity, and would otherwise keep the value that a global had when it was first compiled.
"""

import inspect
from contextlib import nullcontext
from typing import Any

import jax
import jax.numpy as jnp

from isoloss.objective.precision import precision_of
from isoloss.objective.pytrees import is_numeric, is_traced

_ADVICE = {
    jax.errors.TracerArrayConversionError: "it passes parameters to NumPy or pandas; use jax.numpy",
    jax.errors.TracerBoolConversionError: "it branches on a parameter with if, max or min; use jnp.where",
    jax.errors.ConcretizationTypeError: "it needs a Python number; use jax.numpy, not math or float",
}


def trial(problem: Any) -> Any:
    _check_arguments(problem)
    try:
        with nullcontext() if is_traced(problem) else precision_of(problem.params):
            # A new function each time, since JAX remembers traces too.
            return jax.make_jaxpr(lambda each: _everything(each))(problem)
    except tuple(_ADVICE) as error:
        advice = next(words for kind, words in _ADVICE.items() if isinstance(error, kind))
        raise TypeError(
            f"the loss, penalty and constraint must be written in JAX, but one is not: {advice}"
        ) from error


def _everything(problem: Any) -> list[Any]:
    params = problem.params
    outputs = [problem.loss(params), problem.penalty_value(params)]
    for name, output in zip(("loss_fn", "penalty"), outputs, strict=True):
        if not is_numeric(output) or jnp.shape(output) != ():
            got = f"shape {output.shape}" if is_numeric(output) else type(output).__name__
            raise ValueError(f"{name} must return one number (a scalar), got {got}")
    if problem.constraint is not None:
        outputs.append(problem.constraint.project(problem.weights(params)))
    if problem.training_loss is not None:
        outputs.append(problem.loss(params, key=jax.random.key(0)))
    return outputs


def _check_arguments(problem: Any) -> None:
    if not inspect.isfunction(problem.loss_fn):
        return
    expected = ["params"] if problem.data is None else ["params", "batch"]
    signature = inspect.signature(problem.loss_fn, follow_wrapped=False)
    try:
        signature.bind(*expected)
    except TypeError:
        raise TypeError(
            f"{'without' if problem.data is None else 'with'} data, loss_fn must take "
            f"({', '.join(expected)}), with all the parameters in the first; got a function of {signature}"
        ) from None
