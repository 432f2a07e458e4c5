"""J and the loss at points of a section: the general path, which every shortcut subclasses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from isoloss.compute.surfaces import budget
from isoloss.compute.surfaces.blocks import Job, Take
from isoloss.compute.surfaces.kernels import loss_in_parts
from isoloss.compute.surfaces.plane import Plane
from isoloss.compute.surfaces.section import Section
from isoloss.objective.problem import Problem
from isoloss.objective.pytrees import PyTree

Pair = tuple[np.ndarray, np.ndarray]


class Heights:
    """Any problem, with nothing refitted."""

    def __init__(self, section: Section, memory: int) -> None:
        self.section, self.problem, self.memory = section, section.problem, memory

    def at(self, points: np.ndarray) -> Pair:
        """J and the loss at `points[n, 2]`."""
        values, loss = self._job.run(points).T
        return values, loss

    def vectors_at(self, points: np.ndarray) -> np.ndarray:
        """The flat parameters at `points`, refitted ones included."""
        return self.section.vectors_at(points)

    def grid(self, x: np.ndarray, y: np.ndarray, first: int) -> Iterator[Pair]:
        """J and the loss of a grid's cells, row by row from the cell `first`, a piece at a time."""
        for block in self._job.stream(cells(x, y), first, x.size * y.size, shard=True):
            yield block[:, 0], block[:, 1]

    @cached_property
    def _job(self) -> Job:
        return problem_job(OnPlane, self.problem, self.section.plane, self.memory)


@dataclass(frozen=True)
class OnPlane:
    """A kernel from points to J and the loss."""

    part_rows: int | None

    def params(self, problem: Problem, plane: Plane, item: jax.Array) -> PyTree:
        return plane.at(*item)

    def __call__(self, arguments: tuple[Problem, Any], items: jax.Array) -> jax.Array:
        problem, plane = arguments

        def one(item: jax.Array) -> jax.Array:
            params = self.params(problem, plane, item)
            loss = loss_in_parts(problem, params, self.part_rows)
            return jnp.stack([loss + problem.penalty_value(params), loss])

        return one(items[0])[None] if len(items) == 1 else jax.vmap(one)(items)


def problem_job(kernel: type[OnPlane], problem: Problem, extra: PyTree, memory: int) -> Job:
    footprint = budget.footprint(problem, memory)
    chunk, threads = budget.share_out(footprint.point_bytes, memory)
    return Job(kernel(footprint.part_rows), (problem, extra), problem.params, chunk, footprint.work, threads)


def cells(x: np.ndarray, y: np.ndarray) -> Take:
    """The points of a range of a grid's cells, counted row by row."""

    def take(start: int, stop: int) -> np.ndarray:
        rows, columns = np.divmod(np.arange(start, stop), x.size)
        return np.column_stack([x[columns], y[rows]])

    return take
