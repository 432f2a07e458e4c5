"""One sweep of λ, or of a ball's radius: the ball, the surface and the weights move together."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from isoloss import checks
from isoloss.compute import solvers
from isoloss.draw import Changing, Clock, Contours, Dots, Layer, Line, Panel, Rule, Theme, number
from isoloss.draw.levels import choose_levels
from isoloss.draw.text import subscript
from isoloss.draw.ticks import Limits
from isoloss.objective.constraints import Ball
from isoloss.objective.linear import LinearProblem
from isoloss.objective.penalties import L1, Penalty, as_norm_mix
from isoloss.results.surface import Surface
from isoloss.views import wording
from isoloss.views.landscape import MOVING_FINEST, Landscape
from isoloss.views.panels import contours, overlays
from isoloss.views.panels.strengths import coefficients
from isoloss.views.slide import Size, Slide

PANELS = ("surface", "penalized", "weights")
PATH_POINTS = 60
LOG_RATIO = 30  # a sweep over a wider ratio than this moves by equal factors


class Sweep:
    """A problem at any value of its strength or radius."""

    def __init__(self, problem: Any, ends: Sequence[float] | None, **options: Any) -> None:
        if not isinstance(problem, LinearProblem):
            raise TypeError(f"a sweep needs one linear or logistic regression, got {type(problem).__name__}")
        self.of_radius = isinstance(problem.constraint, Ball)
        if not self.of_radius and not isinstance(problem.penalty, Penalty):
            raise ValueError(
                "a sweep needs a built-in penalty or ball, such as L1(0.1); this problem has none"
            )
        self.problem, self.options = problem, options
        self.symbol = "t" if self.of_radius else "λ"
        if ends is not None and (np.ndim(ends) != 1 or len(ends) < 2):
            raise ValueError(f"sweep must be True, or the first and last value; got {ends!r}")
        chosen = self._default_ends() if ends is None else (ends[0], ends[-1])
        self.first, self.last = (
            checks.real_number(f"the sweep's {self.symbol}", end, least=0) for end in chosen
        )
        low, high = checks.interval("the sweep", sorted((self.first, self.last)))
        self.is_log = 0 < low < high / LOG_RATIO
        self.values = (np.geomspace if self.is_log else np.linspace)(self.first, self.last, PATH_POINTS)
        self.at = functools.lru_cache(maxsize=8)(self._landscape)
        self.reference = self.at(self.first)

    def problem_at(self, value: float) -> LinearProblem:
        if self.of_radius:
            return self.problem.replace(constraint=dataclasses.replace(self.problem.constraint, radius=value))
        return self.problem.replace(penalty=self.problem.penalty.with_strength(value))

    @functools.cached_property
    def weights(self) -> np.ndarray:
        return np.array([solvers.solve(self.problem_at(value)).params.weights for value in self.values])

    @functools.cached_property
    def window(self) -> tuple[Limits, Limits]:
        """It holds the touching contour for the freer half of the sweep; later ones would dwarf the ball."""
        freest = max(self.first, self.last) if self.of_radius else min(self.first, self.last)
        return contours.joint_window(
            [self.at(value).window for value in (freest, self.values[PATH_POINTS // 2])]
        )

    def surface(self, value: float, xlim: Limits, ylim: Limits) -> Surface:
        """Where no weight is hidden, only the penalty changes, and the loss is computed once."""
        if not self.reference.slice.is_complete or not (self.of_radius or self.first):
            return self.at(value).surface(xlim, ylim)
        grid = self.reference.surface(xlim, ylim, (0, 0))  # the optimum moves, but L1's corners stay there
        if self.of_radius:
            return grid
        return dataclasses.replace(grid, values=grid.loss + (grid.values - grid.loss) * (value / self.first))

    def _landscape(self, value: float) -> Landscape:
        problem, options = self.problem_at(value), dict(self.options)
        solution = solvers.solve(problem)
        if (plane := options.get("plane")) is not None and len(problem.feature_names) > 2:
            options["plane"] = _through(plane, solution.params)
        landscape = Landscape(problem, solution=solution, **options)
        if options.get("resolution") is None:
            landscape.resolution = min(landscape.resolution, MOVING_FINEST)
        if "window" in vars(self):
            landscape.window = self.window
        return landscape

    def _default_ends(self) -> tuple[float, float]:
        problem = self.problem
        if self.of_radius:
            free = solvers.solve(problem.replace(constraint=None))
            reach = (
                float(problem.constraint.norm(free.params.weights))
                if free.converged
                else 3 * problem.constraint.radius
            )
            return 1.05 * (reach or 1.0), 0.0
        mix = as_norm_mix(problem.penalty)
        if mix is not None and mix.l1_ratio >= 0.05:
            largest = solvers.max_strength(problem.replace(penalty=L1(1.0))) / mix.l1_ratio or 1.0
            return 0.04 * largest, 1.04 * largest
        from isoloss.views.defaults import default_strength

        middle = problem.penalty.strength if mix is None else default_strength(problem)
        return 0.03 * (middle or 1.0), 10 * (middle or 1.0)


def _through(plane: Any, params: Any) -> Any:
    """The same two parameters, with the others at `params`."""
    origin = type(params)(
        *(
            np.where((u != 0) | (v != 0), old, new)
            for old, new, u, v in zip(plane.origin, params, plane.u, plane.v, strict=True)
        )
    )
    return dataclasses.replace(plane, origin=origin)


def sweep_slide(
    problem: Any,
    ends: Sequence[float] | None = None,
    *,
    panels: str | Sequence[str] | None = None,
    title: str | None = None,
    caption: str | None = None,
    theme: str | Theme = "projector",
    size: Size | None = None,
    **options: Any,
) -> Slide:
    sweep = Sweep(problem, ends, **options)
    # Many weights need the room of two panels for their names.
    usual = ("surface", "weights") if sweep.of_radius or len(problem.feature_names) > 2 else PANELS
    names = [
        checks.one_of("a sweep's panel", name, PANELS)
        for name in ([panels] if isinstance(panels, str) else panels or usual)
    ]
    is_brief = len(names) == len(PANELS) and sweep.reference.slice.weight_indices in ((0, 1), (1, 0))
    is_brief &= len(problem.feature_names) == 2
    made = [
        _weights_panel(sweep, is_brief) if name == "weights" else _surface_panel(sweep, name)
        for name in names
    ]
    own = problem.constraint.radius if sweep.of_radius else problem.penalty.strength
    low, high = sorted((sweep.first, sweep.last))
    clock = Clock(
        sweep.last,
        lambda value: f"{sweep.symbol} = {number(value)}",
        start=sweep.first,
        pace="log" if sweep.is_log else "even",
        still=own if low <= own <= high else None,
    )

    def numbers(value: float) -> dict[str, str]:
        solution = sweep.at(value).solution
        weights = {
            name: number(weight) if weight else "exactly 0"
            for name, weight in zip(problem.feature_names[:12], solution.params.weights, strict=False)
        }
        return {"J": number(solution.value, 4)} | weights

    return Slide(
        made,
        widths=[0.75 if is_brief and name == "weights" else 1.0 for name in names],
        headline=_headline(sweep) if title is None else title,
        caption=_caption(sweep, "penalized" in names) if caption is None else caption,
        clock=clock,
        numbers=numbers,
        theme=theme,
        size=size,
    )


def _surface_panel(sweep: Sweep, name: str) -> Panel:
    reference = sweep.reference
    with_ball = overlays.has_ball(reference, "ball" if name == "surface" else name)
    bare = overlays.shows_bare_loss(reference, with_ball)
    is_fixed = with_ball and reference.slice.is_complete

    def in_view(xlim: Limits, ylim: Limits) -> list[Layer | None]:
        def heights(value: float) -> tuple[Surface, np.ndarray]:
            grid = sweep.surface(value, xlim, ylim)
            return grid, grid.loss if bare else grid.values

        typical = heights(sweep.values[PATH_POINTS // 2])[1]
        rises = choose_levels([typical]) - np.nanmin(typical)

        def field(value: float) -> Layer:
            grid, values = heights(value)
            return Contours(grid.x, grid.y, values, levels=np.nanmin(values) + rises)

        def moving(value: float) -> list[Layer | None]:
            landscape = sweep.at(value)
            return [
                None if is_fixed else field(value),
                *(overlays.ball_layers(landscape, heights(value)[0], xlim, ylim) if with_ball else []),
                *overlays.optimum_layers(landscape, free=False),
                *([] if reference.slice.is_complete else overlays.free_optimum_layers(landscape, True)),
            ]

        still: list[Layer | None] = [
            field(sweep.first) if is_fixed else None,
            *overlays.zero_lines(reference),
        ]
        if reference.slice.is_complete:
            still += overlays.free_optimum_layers(reference, as_legend=True)
            if None not in (indices := reference.slice.weight_indices):
                route = sweep.weights[:, np.array(indices, int)]
                still.append(
                    Line(*route.T, color="accent", width=2.4, dash="dotted", label="the optimum's route")
                )
        return [*still, Changing(moving)]

    def title(value: float) -> str:
        if not with_ball:
            return f"Penalised: λ = {number(value)}"
        ball = sweep.at(value).slice.ball(*sweep.window)
        kind = {"l1": "‖w‖₁", "l2": "‖w‖₂"}.get(ball.kind if ball else "")
        return f"Constrained: {kind} ≤ {number(ball.radius)}" if ball and kind else "Constrained"

    return contours.plane_panel(reference, in_view, sweep.window, True, title)


def _weights_panel(sweep: Sweep, is_brief: bool) -> Panel:
    """`is_brief` names the two weights by the symbols on the other panels' axes."""
    label = "radius t" if sweep.of_radius else "strength λ"
    panel = coefficients(
        sweep.values,
        sweep.weights,
        [f"w{subscript(1)}", f"w{subscript(2)}"] if is_brief else sweep.problem.feature_names,
        scale="log" if sweep.is_log else "linear",
        xlabel=label,
    )

    def cursor(value: float) -> list[Layer]:
        weights = sweep.at(value).solution.params.weights
        return [Rule(x=value, color="accent"), Dots(value, weights, color="accent", size=10, on_top=True)]

    return panel.plus(Changing(cursor))


def _headline(sweep: Sweep) -> str:
    cause = "As the ball shrinks" if sweep.of_radius else "As λ grows"
    freest, tightest = sorted(sweep.weights[[0, -1]], key=lambda weights: -np.abs(weights).sum())
    alive = np.count_nonzero(sweep.weights, axis=1)
    if np.any((alive > 0) & (alive < np.count_nonzero(freest))):
        return f"{cause}, weights reach exactly zero in turn"
    if np.count_nonzero(tightest) < np.count_nonzero(freest):
        return f"{cause}, the weights shrink to zero"
    return f"{cause}, the weights' norm shrinks, but no weight is removed"


def _caption(sweep: Sweep, with_penalized: bool) -> str:
    parts = [
        wording.with_symbol(sweep.problem),
        sweep.problem.describe_data(),
        sweep.reference.slice.hidden_note,
        "the ball is a cross-section"
        * (sweep.reference.shows_ball and not sweep.reference.slice.is_complete),
    ]
    levels = " Contours: fixed heights above the minimum." if with_penalized else ""
    parts.append(f"{sweep.symbol} from {number(sweep.first)} to {number(sweep.last)}")
    return f"{'; '.join(filter(None, parts))}.{levels}"
