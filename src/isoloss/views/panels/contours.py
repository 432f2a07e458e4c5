"""The main picture: a surface in contours, alone or beside others like it."""

from collections.abc import Callable, Sequence

import jax
import numpy as np

from isoloss import checks
from isoloss.draw import (
    Contours,
    InView,
    Layer,
    Panel,
)
from isoloss.draw.levels import choose_levels
from isoloss.draw.ticks import Limits
from isoloss.results.surface import Surface
from isoloss.views import wording
from isoloss.views.landscape import Landscape
from isoloss.views.panels import derivatives
from isoloss.views.panels.overlays import (
    ball_layers,
    has_ball,
    optimum_layers,
    path_layers,
    shows_bare_loss,
    zero_lines,
)

VIEWS = ("ball", "penalized")
MOST_STRETCH = 3.5  # a window longer than this, against its other side, gets axes of different scales


def surface(
    landscape: Landscape,
    *,
    view: str = "ball",
    labels: bool = True,
    gradients: bool = False,
    curvature: bool = False,
) -> Panel:
    """The loss's contours with the ball of the matching radius or, with `view="penalized"`, J's own.

    `gradients` adds arrows downhill; `curvature` adds the Hessian's axes and the local quadratic.
    """
    return surfaces([landscape], [view], labels=labels, gradients=gradients, curvature=curvature)[0]


def surfaces(
    landscapes: Sequence[Landscape],
    views: Sequence[str] | None = None,
    *,
    labels: bool = True,
    gradients: bool = False,
    curvature: bool = False,
) -> list[Panel]:
    """A panel for each landscape. Those over the same parameters share their window, scale and levels."""
    views = [checks.one_of("view", view, VIEWS) for view in views or ["ball"] * len(landscapes)]
    pictures = [_Picture(*pair, labels, gradients, curvature) for pair in zip(landscapes, views, strict=True)]
    return [
        picture.panel([other for other in pictures if _comparable(picture.landscape, other.landscape)])
        for picture in pictures
    ]


class _Picture:
    def __init__(
        self, landscape: Landscape, view: str, labels: bool, gradients: bool, curvature: bool
    ) -> None:
        self.landscape, self.labels, self.gradients, self.curvature = landscape, labels, gradients, curvature
        self.with_ball = has_ball(landscape, view)

    def heights(self, grid: Surface) -> np.ndarray:
        return grid.loss if shows_bare_loss(self.landscape, self.with_ball) else grid.values

    def panel(self, group: list["_Picture"]) -> Panel:
        landscape = self.landscape
        window = joint_window([other.landscape.window for other in group])

        def in_view(xlim: Limits, ylim: Limits) -> list[Layer | None]:
            levels = choose_levels([other.heights(other.landscape.surface(xlim, ylim)) for other in group])
            grid = landscape.surface(xlim, ylim)
            bare = shows_bare_loss(landscape, self.with_ball)
            return [
                Contours(grid.x, grid.y, self.heights(grid), levels=levels),
                *zero_lines(landscape),
                *(derivatives.downhill(landscape, bare, xlim, ylim) if self.gradients else []),
                *path_layers(landscape, xlim, ylim, self.labels),
                *(ball_layers(landscape, grid, xlim, ylim) if self.with_ball else []),
                *(derivatives.curvature(landscape, bare, grid) if self.curvature else []),
                *optimum_layers(landscape, self.labels),
            ]

        title = wording.surface_title(landscape, self.with_ball)
        return plane_panel(landscape, in_view, window, any(other.with_ball for other in group), title)


def plane_panel(
    landscape: Landscape,
    in_view: Callable[[Limits, Limits], list[Layer | None]],
    window: tuple[Limits, Limits],
    with_ball: bool,
    title: str | Callable[[float], str],
) -> Panel:
    width, height = np.ptp(window, axis=1)
    # A strip has no shape for unequal scales to spoil.
    is_round = with_ball and landscape.slice.weight_indices.count(None) != 1
    xlabel, ylabel = wording.axis_labels(landscape)
    return Panel(
        [InView(in_view)],
        title=title,
        xlabel=xlabel,
        ylabel=ylabel,
        xlim=window[0],
        ylim=window[1],
        equal=is_round or 1 / MOST_STRETCH <= width / height <= MOST_STRETCH,
        grow=landscape.xlim is None and landscape.ylim is None,
    )


def joint_window(windows: Sequence[tuple[Limits, Limits]]) -> tuple[Limits, Limits]:
    (left, bottom), (right, top) = np.min(windows, axis=0)[:, 0], np.max(windows, axis=0)[:, 1]
    return (float(left), float(right)), (float(bottom), float(top))


def _comparable(first: Landscape, second: Landscape) -> bool:
    def parameters(landscape: Landscape) -> tuple[object, ...]:
        problem = landscape.problem
        return (
            landscape.slice.x_name,
            landscape.slice.y_name,
            problem.describe_loss(),
            problem.describe_data(),
        )

    if first is second:
        return True
    columns = (jax.tree.leaves(landscape.problem.data) for landscape in (first, second))
    return parameters(first) == parameters(second) and all(map(np.array_equal, *columns))
