"""The objective on a grid."""

from dataclasses import dataclass, replace

import numpy as np

from isoloss import checks, limits
from isoloss.results import archive, tidy
from isoloss.results.atomic import PathLike, check_destination

SURFACE_FORMATS = (".npz", ".csv")
_ARRAYS, _TEXTS = ("x", "y", "values", "loss"), ("x_name", "y_name", "description")


@dataclass(frozen=True, eq=False)
class Surface:
    """`values[j, i]` is J at `(x[i], y[j])`, as `contour` takes it; `loss` is J without the penalty."""

    x: np.ndarray
    y: np.ndarray
    values: np.ndarray
    loss: np.ndarray
    x_name: str = "x"
    y_name: str = "y"
    description: str = ""

    def save(self, path: PathLike) -> None:
        """Write an .npz, which `load_surface` reads, or a .csv with a row for each cell."""
        destination, surface = check_destination(path, SURFACE_FORMATS), checked_surface(self)
        arrays = {name: getattr(surface, name) for name in _ARRAYS}
        texts = {name: str(getattr(surface, name)) for name in _TEXTS}
        if destination.suffix.lower() == ".csv":
            tidy.write_grid(destination, (texts["x_name"], texts["y_name"]), list(arrays.values()))
        else:
            archive.write_archive(destination, archive.SURFACE, arrays | texts)


def load_surface(path: PathLike) -> Surface:
    """Read an .npz that `Surface.save` wrote, in this release or an earlier one."""
    with archive.reading(path, archive.SURFACE) as file:
        x, y, values, loss = (file.array(name, limits.GRID_CELLS) for name in _ARRAYS)
        return checked_surface(Surface(x, y, values, loss, **{name: file.text(name) for name in _TEXTS}))


def checked_surface(surface: Surface) -> Surface:
    """The surface with NumPy arrays, or an error if they do not make a grid."""
    x, y, values, loss = (archive.real_numbers(name, getattr(surface, name)) for name in _ARRAYS)
    for name, axis in (("x", x), ("y", y)):
        if axis.ndim != 1 or not axis.size:
            raise ValueError(f"{name} must be a list of coordinates, got the shape {axis.shape}")
        if not np.isfinite(axis).all():
            raise ValueError(f"{name} must be finite, got {axis[~np.isfinite(axis)][0]}")
    for name, grid in (("values", values), ("loss", loss)):
        if grid.shape != (y.size, x.size):
            raise ValueError(f"{name} must have the shape (y, x) = {(y.size, x.size)}, got {grid.shape}")
    checks.within_limit("the number of grid cells", values.size, limits.GRID_CELLS)
    return replace(surface, x=x, y=y, values=values, loss=loss)
