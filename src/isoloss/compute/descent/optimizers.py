"""Names, factories and optax objects, as one value that can be an argument of `jit`."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, Self

import jax
import optax

from isoloss import checks
from isoloss.compute.descent.recognition import NAMED, recognize
from isoloss.objective.digests import digest_of
from isoloss.objective.pytrees import Opaque, PyTree, is_traced, traced_fields

_TITLES = {
    "sgd": "gradient descent",
    "nesterov": "Nesterov momentum",
    "rmsprop": "RMSProp",
    "adam": "Adam",
    "adamw": "AdamW",
    "adagrad": "Adagrad",
    "lbfgs": "L-BFGS",
}
_SEARCHES = (
    optax.ScaleByLBFGSState,
    optax.ScaleByZoomLinesearchState,
    optax.ScaleByBacktrackingLinesearchState,
)


@traced_fields
@dataclass(frozen=True)
class Optimizer:
    """`source` holds a factory or a finished optimiser. A factory's constant `rate` is traced."""

    source: Opaque
    rate: Any = None
    schedule: Opaque | None = None
    name: str | None = field(default=None, metadata={"static": True})
    searches: bool = field(default=False, metadata={"static": True})  # has L-BFGS or a line search inside
    code_digest: str = field(default="", metadata={"static": True})

    @property
    def takes_rate(self) -> bool:
        return not _is_finished(self.source.value)

    @property
    def needs_rate(self) -> bool:
        return self.takes_rate and self.rate is None and self.schedule is None

    @property
    def title(self) -> str:
        name, space, rest = (self.name or "custom optimiser").partition(" ")
        return _TITLES.get(name, name) + space + rest

    @property
    def scales_all_weights_alike(self) -> bool:
        return self.name in ("sgd", "momentum", "nesterov")

    @property
    def reads_only_gradients(self) -> bool:
        """Whether it is known never to ask for the loss, and to count its steps alike in every run."""
        return self.name is not None and not self.name.startswith(("lbfgs", "polyak_sgd"))

    def with_rate(self, rate: Any) -> Self:
        return dataclasses.replace(self, rate=rate)

    def build(self) -> optax.GradientTransformationExtraArgs:
        source = self.source.value
        if not _is_finished(source):
            source = source(self.rate if self.schedule is None else self.schedule.value)
        return optax.with_extra_args_support(source)

    def tried_on(self, params: PyTree) -> Self:
        """Trace a step of an unfamiliar optimiser: to refuse it early, and to tell it from its earlier self.

        `jit` knows a schedule by identity, and would miss a change in a global that it reads.
        """
        if self.source.value is NAMED.get(self.name or "") and self.schedule is None:
            return dataclasses.replace(self, searches=self.name == "lbfgs")

        def one_step(params: PyTree) -> PyTree:
            built = (self if self.schedule else self.with_rate(0.5)).build()
            value, gradient = jax.value_and_grad(_bowl)(params)
            return built.update(
                gradient, built.init(params), params, value=value, grad=gradient, value_fn=_bowl
            )

        try:
            traced, (_, state) = jax.make_jaxpr(one_step, return_shape=True)(params)
        except (TypeError, ValueError, IndexError) as error:
            cause = str(error).partition("\n")[0]
            raise ValueError(
                f"the optimiser ({self.title}) cannot take a step on these parameters, "
                f"or its schedule cannot be traced by JAX: {cause}"
            ) from error
        searches = any(map(_is_search, jax.tree.leaves(state, _is_search)))
        return dataclasses.replace(self, searches=searches, code_digest=digest_of(traced))

    def rate_at(self, step: Any) -> Any:
        """The rate of the step that follows `step` others, or None if it is unknown."""
        if self.rate is not None:
            return self.rate
        schedule = self.schedule.value if self.schedule else recognize(self.source.value).rate
        return schedule(step) if callable(schedule) else None


def resolve(optimizer: Any, learning_rate: Any) -> Optimizer:
    """Check the pair. A name or factory without a rate comes back with `needs_rate` set."""
    if _is_finished(optimizer):
        if learning_rate is not None:
            raise ValueError(
                "the optimiser already has a learning rate; to give rates separately, "
                'pass a name such as "adam" or a factory such as optax.adam'
            )
        name, rate, is_standard = recognize(optimizer)
        source = NAMED[name] if name and is_standard else optimizer
        return Optimizer(Opaque(source), None if callable(rate) else rate, name=name)
    if optimizer is None or isinstance(optimizer, str):
        name = checks.one_of("optimizer", "sgd" if optimizer is None else optimizer.lower(), NAMED)
        factory = NAMED[name]
    else:
        name, factory = _identify(optimizer)
    if callable(learning_rate):
        return Optimizer(Opaque(factory), schedule=Opaque(learning_rate), name=name)
    if learning_rate is not None and not is_traced(learning_rate):
        learning_rate = checks.real_number("learning_rate", learning_rate, positive=True)
    return Optimizer(Opaque(factory), learning_rate, name=name)


def _identify(factory: Any) -> tuple[str | None, Any]:
    example = factory(0.5) if callable(factory) and not isinstance(factory, type) else None
    if not _is_finished(example):
        raise TypeError(
            "optimizer must be an optax optimiser such as optax.sgd(0.1), a factory such as optax.adam, "
            f"or one of {', '.join(NAMED)}; got {factory!r}"
        )
    return recognize(example).name, factory


def _is_finished(optimizer: Any) -> bool:
    return callable(getattr(optimizer, "init", None)) and callable(getattr(optimizer, "update", None))


def _bowl(params: PyTree) -> jax.Array:
    return optax.tree.vdot(params, params)


def _is_search(state: Any) -> bool:
    return isinstance(state, _SEARCHES)
