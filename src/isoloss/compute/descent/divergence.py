"""Telling, from its records, whether a run has blown up."""

import jax
import numpy as np

from isoloss.compute.surfaces import objective_at
from isoloss.objective.problem import Problem
from isoloss.objective.pytrees import PyTree

# Noise and Adam's bursts do not lift the last quarter of a run this many times above all of its first half.
_SURGE = 30.0
# Nor does a healthy run end this many times above its start (or above 1, if it starts lower).
_RUIN = 1e10
# A rise smaller than this many units in the last place is rounding.
_ROUNDING = 1000


def values_of(problem: Problem, records: PyTree, leading: tuple[int, ...]) -> np.ndarray:
    """J at records with the axes `leading`, steps first. It is NaN from a run's first overflow on."""
    leaves = jax.tree.leaves(records)
    if all(np.isfinite(leaf).all() for leaf in leaves):
        values = objective_at(problem, records)
    else:
        is_finite = np.all([np.isfinite(leaf).reshape(*leading, -1).all(axis=-1) for leaf in leaves], axis=0)
        finite_values = objective_at(problem, jax.tree.map(lambda leaf: leaf[is_finite], records))
        values = np.full(leading, np.nan, finite_values.dtype)
        values[is_finite] = finite_values
    is_finite = np.isfinite(values)
    return values if is_finite.all() else np.where(np.logical_and.accumulate(is_finite), values, np.nan)


def has_diverged(values: np.ndarray, is_steady: bool) -> np.ndarray:
    """Whether each run in `values[step, ...]` overflowed, or is on its way there."""
    count, epsilon = len(values), jax.numpy.finfo(values.dtype).eps
    with np.errstate(over="ignore", invalid="ignore"):
        first, last = values[0], values[-1]
        verdict = np.isnan(last) | (np.abs(last) > _RUIN * np.maximum(np.abs(first), 1))
        if count < 4:
            return verdict
        sizes = np.abs(values)
        early, late = sizes[: count // 2].max(axis=0), sizes[-(count // 4) :].max(axis=0)
        is_surging = late > _SURGE * np.maximum(early, epsilon)
        # J may also fall without end, but a fall through zero can be a large factor and no fault.
        verdict |= is_surging & ((last > first) | (sizes[-1] > _SURGE**2 * np.maximum(sizes[0], 1)))
        if is_steady:
            # Just past the stable rate, J climbs slowly, but by more at every step. The last record is
            # left out because it may follow a shorter interval than the others.
            rises = np.diff(values[min(count // 2, count - 4) : -1], axis=0)
            noise = _ROUNDING * epsilon * np.abs(last)
            is_accelerating = (rises[0] > 0) & (np.diff(rises, axis=0) > noise).all(axis=0)
            verdict |= is_accelerating & (last > values[-2]) & (last > first)
    return verdict
