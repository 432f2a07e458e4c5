"""The objective on planes and lines through parameter space."""

from isoloss.compute.surfaces.ball import Region
from isoloss.compute.surfaces.kernels import grid_values
from isoloss.compute.surfaces.lines import Line, line
from isoloss.compute.surfaces.plane import Plane
from isoloss.compute.surfaces.projection import Projection
from isoloss.compute.surfaces.slice import Slice, surface
from isoloss.compute.surfaces.stacked import objective_at

__all__ = ["Line", "Plane", "Projection", "Region", "Slice", "grid_values", "line", "objective_at", "surface"]
