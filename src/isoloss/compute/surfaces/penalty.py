"""Any function of the weights, compiled for the points of a plane."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from isoloss.compute.surfaces import budget
from isoloss.compute.surfaces.blocks import Job
from isoloss.objective.pytrees import box, unbox

# With more moving weights than this, a compiled penalty beats a NumPy pass for each.
FEW_WEIGHTS = 32


def penalty_job(problem: Any, penalty: Any, weight_frame: np.ndarray, memory: int) -> Job:
    chunk, threads = budget.share_out(2 * weight_frame[0].nbytes, memory)
    arguments = (box(penalty), weight_frame)
    return Job(
        _PenaltyKernel(problem.code_digest), arguments, problem.params, chunk, weight_frame.size, threads
    )


@dataclass(frozen=True)
class _PenaltyKernel:
    code_digest: str

    def __call__(self, arguments: tuple[Any, jax.Array], points: jax.Array) -> jax.Array:
        penalty, (origin, u, v) = arguments
        return jax.vmap(lambda point: 1.0 * unbox(penalty)(origin + point[0] * u + point[1] * v))(points)
