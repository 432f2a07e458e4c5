"""The main picture: contours, the ball, the touching contour, the optima and the paths."""

from collections.abc import Callable, Sequence

import jax
import numpy as np

from isoloss import checks
from isoloss.draw import (
    Changing,
    Contours,
    Dots,
    InView,
    Layer,
    Level,
    Line,
    Panel,
    Point,
    Region,
    Rule,
    Segments,
)
from isoloss.draw.levels import choose_levels
from isoloss.draw.motion import position_at
from isoloss.draw.ticks import Limits
from isoloss.objective import losses
from isoloss.objective.linear import LinearProblem
from isoloss.results.surface import Surface
from isoloss.views import wording
from isoloss.views.landscape import Landscape
from isoloss.views.panels import derivatives

VIEWS = ("ball", "penalized")
MOST_STRETCH = 3.5  # a window longer than this, against its other side, gets axes of different scales
THINNEST = 4  # cells
LOSS_LEVEL_LABEL = "touching contour"


def surface(
    landscape: Landscape,
    *,
    view: str = "ball",
    labels: bool = True,
    gradients: bool = False,
    curvature: bool = False,
) -> Panel:
    """The loss's contours with the ball of the matching radius or, with `view="penalized"`, J's own.

    `gradients` adds arrows downhill; `curvature` adds the Hessian's axes and the local quadratic at the optimum.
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


def has_ball(landscape: Landscape, view: str) -> bool:
    return landscape.shows_ball and (view == "ball" or landscape.problem.constraint is not None)


def shows_bare_loss(landscape: Landscape, with_ball: bool) -> bool:
    """A ball stands in for the penalty, unless it is a constraint's."""
    return with_ball and landscape.problem.constraint is None


def joint_window(windows: Sequence[tuple[Limits, Limits]]) -> tuple[Limits, Limits]:
    (left, bottom), (right, top) = np.min(windows, axis=0)[:, 0], np.max(windows, axis=0)[:, 1]
    return (float(left), float(right)), (float(bottom), float(top))


def zero_lines(landscape: Landscape) -> list[Layer]:
    if landscape.slice.weight_indices == (None, None) or not (
        landscape.is_regularized or landscape.problem.rows
    ):
        return []
    return [Rule(x=0, width=0.9, dash="solid"), Rule(y=0, width=0.9, dash="solid")]


def ball_layers(landscape: Landscape, grid: Surface, xlim: Limits, ylim: Limits) -> list[Layer]:
    """The ball, and the contour that touches it at the optimum."""
    layers: list[Layer] = []
    if ball := landscape.slice.ball(xlim, ylim):
        layers.append(Point(ball.outline[0], color="ball") if ball.is_point else Region(ball.outline))
    if landscape.optimum.converged and not wording.is_slack(landscape):
        problem = landscape.problem
        value, loss = landscape.slice.evaluate(landscape.optimum.params[None])
        heights, level = (grid.loss, loss) if shows_bare_loss(landscape, True) else (grid.values, value)
        is_convex = isinstance(problem, LinearProblem) and losses.is_builtin(problem.row_loss)
        is_of_loss = problem.penalty is None or problem.constraint is None
        if (
            is_convex
            and is_of_loss
            and _is_thin(heights <= level)
            and (exact := landscape.slice.touching_contour()) is not None
        ):
            layers.append(Line(*exact.T, color="accent", width=3.2, label=LOSS_LEVEL_LABEL))
        else:
            layers.append(Level(grid.x, grid.y, heights, float(level[0]), label=LOSS_LEVEL_LABEL))
    return layers


def _is_thin(inside: np.ndarray) -> bool:
    """Whether these cells are too few across for a grid to trace their edge."""
    return bool(inside.sum() <= THINNEST * max(inside.any(axis=0).sum(), inside.any(axis=1).sum()))


def optimum_layers(landscape: Landscape, labels: bool = True, free: bool = True) -> list[Layer]:
    """The solver's answers, and nothing where it found none."""
    layers: list[Layer] = []
    if landscape.is_regularized and landscape.optimum.converged:
        words = wording.coordinates(landscape, landscape.optimum.params)
        words = words if landscape.slice.is_complete else f"slice's minimum\n{words}"
        layers.append(Point(landscape.optimum.params, words if labels else "", kind="ring"))
    return layers + (free_optimum_layers(landscape, as_legend=not labels) if free else [])


def free_optimum_layers(landscape: Landscape, as_legend: bool) -> list[Layer]:
    free, name = landscape.free_optimum, wording.free_optimum_name(landscape)
    if not free.converged:
        return []
    if as_legend:
        return [Point(free.params, kind="star", label=name)]
    where = "" if landscape.is_regularized else f"\n{wording.coordinates(landscape, free.params)}"
    return [Point(free.params, name + where, kind="star")]


def path_layers(landscape: Landscape, xlim: Limits, ylim: Limits, labels: bool = True) -> list[Layer]:
    starts = list(dict.fromkeys(tuple(track.points[0]) for track in landscape.tracks))
    is_one_place = len(starts) == 1 or (bool(starts) and np.allclose(starts, starts[0], rtol=1e-9, atol=0))
    if landscape.is_bundle:
        return [
            _bundle(landscape, xlim, ylim),
            *([Point(starts[0], "start", kind="start")] if is_one_place else []),
        ]
    return [
        *(track.trail(track.points) for track in landscape.tracks),
        *(Point(start, "start" if labels else "", kind="start") for start in starts[:1] if is_one_place),
        *(Point(start, kind="start", label="start") for start in starts if not is_one_place),
    ]


def _bundle(landscape: Landscape, xlim: Limits, ylim: Limits) -> Layer:
    opacity = float(np.clip(4 / np.sqrt(len(landscape.tracks)), 0.15, 0.7))
    groups = {
        (1, "runs"): [track for track in landscape.tracks if not track.path.diverged],
        (4, "diverge"): [track for track in landscape.tracks if track.path.diverged],
    }
    (left, right), (bottom, top) = xlim, ylim

    def so_far(points: np.ndarray, times: np.ndarray, time: float, diverges: bool) -> np.ndarray:
        line = np.vstack([points[: times.searchsorted(time, "right")], position_at(points, times, time)])
        outside = np.flatnonzero(np.any((line < [left, bottom]) | (line > [right, top]), axis=1))
        return line[: outside[0] + 1] if diverges and len(outside) else line

    def layers(time: float) -> list[Layer]:
        drawn: list[Layer] = []
        for (color, word), tracks in groups.items():
            if tracks:
                lines = [so_far(track.points, track.times, time, track.path.diverged) for track in tracks]
                drawn.append(Segments(lines, color=color, alpha=opacity, label=f"{len(tracks):,} {word}"))
                drawn.append(
                    Dots(
                        *np.transpose([line[-1] for line in lines]),
                        color=color,
                        marker="o",
                        size=6,
                        on_top=True,
                    )
                )
        return drawn

    return Changing(layers)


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
