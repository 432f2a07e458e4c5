"""One descent, and the same record made from someone else's."""

from collections.abc import Iterable, Sequence
from typing import Any

import jax
import numpy as np

from isoloss import progress
from isoloss.compute.descent import optimizers, rates, runner
from isoloss.compute.descent.batches import check_seed
from isoloss.compute.descent.divergence import has_diverged, values_of
from isoloss.compute.descent.plan import Plan
from isoloss.compute.descent.starts import checked_start
from isoloss.objective.problem import Problem, require_problem
from isoloss.objective.pytrees import PyTree
from isoloss.results.runs import finite_records
from isoloss.results.trajectory import Trajectory


def descend(
    problem: Problem,
    optimizer: Any = None,
    *,
    start: Any = None,
    steps: int | None = None,
    epochs: float | None = None,
    batch_size: int | None = None,
    seed: int = 0,
    record_every: int | None = None,
    learning_rate: Any = None,
    replacement: bool = False,
    subgradient: bool = False,
    weight_decay: float | None = None,
    dropout: float | None = None,
) -> Trajectory:
    """Run an optimiser from `start`: whole parameters, or a point (x, y) of the default surface.

    `optimizer` is an optax optimiser, or a factory or name with a `learning_rate` (a number or a schedule,
    by default `default_rate`). Steps stop at the corners of an L1 penalty unless `subgradient` is set, and
    are projected onto a ball. `weight_decay` takes rate × decay × w from the weights in each step, and
    `dropout` is the share of each row's features that a step does not see.
    """
    plan = Plan.checked(
        require_problem(problem),
        optimizers.resolve(optimizer, learning_rate),
        steps=steps,
        epochs=epochs,
        batch_size=batch_size,
        replacement=replacement,
        subgradient=subgradient,
        weight_decay=weight_decay,
        dropout=dropout,
    )
    seed, recorded = check_seed(seed), plan.recorded_steps(problem, record_every)
    start = checked_start(problem, start)
    plan = rates.completed(problem, plan, start)
    with progress.track("Descending", plan.steps) as advance:
        records = runner.run(problem, plan, start, [seed], recorded, advance=advance)
    labels = plan.labels(problem) | {"seed": seed if plan.is_random(problem) else None}
    return _trajectory(
        problem, records, recorded, plan.batching.epochs_at(recorded), plan.is_steady(problem), **labels
    )


def from_checkpoints(
    problem: Problem,
    checkpoints: Iterable[PyTree],
    *,
    steps: Sequence[int] | None = None,
    epochs: Sequence[float] | None = None,
) -> Trajectory:
    """A path from parameters that your own training loop saved, oldest first.

    `steps` and `epochs` say when each was saved. By default steps count from 0, and an epoch is a step.
    """
    require_problem(problem)
    if not isinstance(checkpoints, Iterable) or isinstance(checkpoints, dict | str):
        raise TypeError(f"checkpoints must be a list of parameters, got {type(checkpoints).__name__}")
    points = [problem.like_params(point, f"checkpoint {index}") for index, point in enumerate(checkpoints)]
    if not points:
        raise ValueError("checkpoints must hold at least one set of parameters, got none")
    at_steps = _times("steps", range(len(points)) if steps is None else steps, len(points))
    if (at_steps % 1).any():
        raise ValueError(f"steps must be whole numbers, got {at_steps[at_steps % 1 != 0][0]}")
    at_epochs = at_steps if epochs is None else _times("epochs", epochs, len(points))
    records = jax.tree.map(lambda *leaves: np.stack(leaves), *points)
    return _trajectory(problem, records, at_steps.astype(int), at_epochs, is_steady=False, method="recorded")


def _trajectory(
    problem: Problem, records: PyTree, steps: np.ndarray, epochs: np.ndarray, is_steady: bool, **labels: Any
) -> Trajectory:
    values = values_of(problem, records, steps.shape)
    if np.isnan(values[0]):
        raise ValueError("J must be finite at the start, got NaN or infinity")
    count = finite_records(values)
    params = jax.tree.map(lambda leaf: leaf[:count], records)
    diverged = bool(has_diverged(values, is_steady))
    return Trajectory(params, values[:count], steps[:count], epochs[:count], diverged, **labels)


def _times(name: str, given: Any, count: int) -> np.ndarray:
    times = np.asarray(given, float)
    if times.shape != (count,):
        raise ValueError(
            f"{name} must hold one number for each of {count} checkpoints, got shape {times.shape}"
        )
    if not (np.isfinite(times).all() and times[0] >= 0 and (np.diff(times) > 0).all()):
        raise ValueError(f"{name} must rise from 0 or more, got {np.array2string(times, threshold=8)}")
    return times
