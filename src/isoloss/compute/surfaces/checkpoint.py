"""A file of the cells computed so far, from which a killed run resumes."""

import hashlib
import time
import zipfile

import jax
import numpy as np

from isoloss.compute.surfaces.section import Section
from isoloss.objective import precision
from isoloss.objective.linear import LinearProblem
from isoloss.results import atomic

# A kill loses no more than this much work, unless the file is so large that saving it would dominate.
SECONDS_BETWEEN_SAVES = 2.0
_LEAST_WORK_PER_SAVE = 20
_FORMAT = "isoloss checkpoint 1"


class Checkpoint:
    """Holds `cells[2, n]`, the J and loss of a grid's first cells, and a digest of all that they depend on."""

    def __init__(self, path: atomic.PathLike, section: Section, x: np.ndarray, y: np.ndarray) -> None:
        self._path = atomic.check_destination(path, (".npz",))
        self._digest = _digest(section, x, y)
        self._due = 0.0

    def load(self) -> np.ndarray:
        cells = self._read() if self._path.exists() else np.zeros((2, 0))
        if jax.process_count() > 1:
            from jax.experimental import multihost_utils

            # Every host must resume from the same cell, whether or not it sees the first one's disk.
            shape = multihost_utils.broadcast_one_to_all(np.array([cells.shape[1], cells.itemsize], np.int32))
            raw = cells.view(np.uint8) if jax.process_index() == 0 else np.zeros((2, shape.prod()), np.uint8)
            if shape[0] == 0:
                return np.zeros((2, 0))
            cells = np.array(multihost_utils.broadcast_one_to_all(raw), np.uint8).view(f"f{shape[1]}")
        return cells

    def save(self, cells: np.ndarray, *, if_due: bool = False) -> None:
        began = time.monotonic()
        if jax.process_index() != 0 or (if_due and began < self._due):
            return
        with atomic.replacing(self._path) as scratch, scratch.open("wb") as file:
            np.savez(file, format=_FORMAT, digest=self._digest, cells=cells)
        self._due = began + max(SECONDS_BETWEEN_SAVES, _LEAST_WORK_PER_SAVE * (time.monotonic() - began))

    def _read(self) -> np.ndarray:
        try:
            with self._path.open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
                is_ours = str(saved["format"]) == _FORMAT and str(saved["digest"]) == self._digest
                cells = saved["cells"]
        except (zipfile.BadZipFile, KeyError, ValueError, EOFError):
            raise ValueError(
                f"{self._path} is not a whole checkpoint of a surface; delete it or choose another path"
            ) from None
        if not is_ours:
            raise ValueError(
                f"{self._path} is the checkpoint of another problem, plane or grid; "
                "delete it or choose another path"
            )
        return np.ascontiguousarray(cells)


def _digest(section: Section, x: np.ndarray, y: np.ndarray) -> str:
    problem = section.problem
    parts = [
        problem.penalty,
        problem.constraint,
        problem.row_loss if isinstance(problem, LinearProblem) else None,
    ]
    code = [getattr(part, "__name__", type(part).__name__) for part in parts]
    code += [getattr(problem.penalty, "q", None), problem.code_digest, precision.device_has_float64()]
    digest = hashlib.sha256(repr(code).encode())
    for leaf in [*jax.tree.leaves(problem), section.frame, section.refitted, section.penalized, x, y]:
        array = np.ascontiguousarray(leaf)
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(array.ravel().view(np.uint8).data)
    return digest.hexdigest()
