"""The explorer's panels: the slides' own layers, on axes that stay still while the settings change."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from matplotlib.artist import Artist

from isoloss.draw import Changing, Contours, InView, Layer, Panel, Point, number
from isoloss.draw.panel import holding
from isoloss.draw.stage import Depth, Stage
from isoloss.draw.ticks import Limits
from isoloss.views import wording
from isoloss.views.explore.experiment import Experiment
from isoloss.views.explore.knobs import Settings
from isoloss.views.landscape import Landscape
from isoloss.views.panels import contours, curves, fits, overlays

CURVE_DECADES = 6  # of J above its minimum, below the highest start
KEPT_FIELDS = 4
EXCESS_TITLE = "J above minimum"


class Pictures:
    """Panels that show whatever `current()` returns."""

    def __init__(self, experiment: Experiment, current: Callable[[], Settings]) -> None:
        self.experiment, self.current = experiment, current
        self.reference = experiment.outcome(experiment.first)[0]
        self._fields: OrderedDict[Hashable, Any] = OrderedDict()

    @property
    def landscape(self) -> Landscape:
        return self.experiment.outcome(self.current())[0]

    def panels(self) -> list[Panel]:
        return [self._surface(), *([self._fit()] if self.experiment.is_linear else []), self._curve()]

    def headline(self) -> str:
        if self.landscape.tracks[0].path.diverged:
            rate = self.current().learning_rate
            return "The descent diverges" + ("" if rate is None else f" at η = {number(rate)}")
        return wording.headline([self.landscape])

    def surface_title(self) -> str:
        return wording.surface_title(self.landscape, overlays.has_ball(self.landscape, self.current().view))

    def curve_title(self) -> str:
        return "Objective J" if self._floor() is None else EXCESS_TITLE

    def numbers(self) -> str:
        landscape = self.landscape
        track = landscape.tracks[0]
        if track.path.diverged:
            return "Diverged: lower the learning rate"
        words = f"Last {landscape.numbers(np.inf)[track.name]}"
        return words if (floor := self._floor()) is None else f"{words}; minimum {number(floor, 4)}"

    def _floor(self) -> float | None:
        if not self.experiment.is_linear or not self.landscape.solution.converged:
            return None
        return self.landscape.solution.value

    def _surface(self) -> Panel:
        experiment = self.experiment

        def in_view(xlim: Limits, ylim: Limits) -> list[Layer | None]:
            return [
                *overlays.zero_lines(self.reference),
                Changing(lambda _: self._surface_layers(xlim, ylim)),
                _Legend(bool(experiment.regularizers.names)),
            ]

        has_ball = self.reference.shows_ball or (experiment.is_linear and bool(experiment.regularizers.names))
        return contours.plane_panel(self.reference, in_view, experiment.window, has_ball, "Surface")

    def _surface_layers(self, xlim: Limits, ylim: Limits) -> list[Layer | None]:
        settings, landscape, experiment = self.current(), self.landscape, self.experiment
        grid = experiment.grid(settings, xlim, ylim)
        with_ball = overlays.has_ball(landscape, settings.view)
        is_bare = overlays.shows_bare_loss(landscape, with_ball) or landscape.problem.penalty is None
        is_fixed = not experiment.plane_follows and (is_bare or experiment.regularizers.role == "constraint")
        key = (xlim, ylim, None if is_fixed else (settings.penalty, settings.strength, is_bare))
        return [
            _Kept(Contours(grid.x, grid.y, grid.loss if is_bare else grid.values), key, self._fields),
            *overlays.path_layers(landscape, xlim, ylim, labels=False),
            *(overlays.ball_layers(landscape, grid, xlim, ylim) if with_ball else []),
            *overlays.optimum_layers(landscape, free=False),
            *overlays.free_optimum_layers(landscape, as_legend=True),
        ]

    def _fit(self) -> Panel:
        panel, painter = fits.scatter(self.reference)

        def in_view(xlim: Limits, ylim: Limits) -> list[Layer]:
            paint = painter(xlim, ylim)

            def model(_: float) -> list[Layer]:
                track = self.landscape.tracks[0]
                last = jax.tree.map(lambda leaf: leaf[-1], track.path.params)
                return [] if track.path.diverged else [paint(last, color=track.color, width=3.2)]

            return [Changing(model)]

        # A title that is a function takes one line, which leaves the surface its height.
        is_long = panel.title == "Data against the model"
        return panel.plus(InView(in_view), title=lambda _: "Fit" if is_long else panel.title_at(0))

    def _curve(self) -> Panel:
        """Its axis holds the J of every start in the window."""
        experiment, reference = self.experiment, self.reference
        values = experiment.grid(experiment.first, *experiment.window).values
        values = np.append(values[np.isfinite(values)], reference.tracks[0].path.values[:1])
        low, top = float(values.min()), float(values.max())
        if experiment.is_linear or (0 <= low < top / curves.LOG_RANGE):
            top = abs(top) or 1.0
            scale, ylim = "log", (top * 10.0**-CURVE_DECADES, top * 3)
            if not experiment.is_linear and reference.optimum.converged and reference.slice.is_complete:
                ylim = max(ylim[0], min(reference.optimum.value, low) / 3), ylim[1]
        else:
            ends = reference.tracks[0].path
            reached = ends.values[: 1 if ends.diverged else None]
            is_off_plane = not reference.slice.is_complete and low > 0
            scale, ylim = "linear", holding(np.array([0.0 if is_off_plane else low, top, *reached]))

        def layers(_: float) -> list[Layer]:
            trail = curves.trails(self.landscape, self._floor())[0]  # the true J
            if scale == "log":
                heights = trail.points[:, 1]
                # A start outside its ball can be below the minimum, where this axis has no place for it.
                is_below = heights < -ylim[0]
                heights[:] = np.where(is_below, np.nan, np.maximum(heights, ylim[0] * 1e-3))
            return [trail]

        return Panel(
            [Changing(layers)],
            title=lambda _: EXCESS_TITLE,
            xlabel="epochs" if reference.by_epoch else "updates",
            xlim=holding(np.array([0.0, experiment.epochs])),
            ylim=ylim,
            yscale=scale,
        )


@dataclass
class _Legend(Layer):
    """Entries that do not depend on the settings, since the legend is drawn once."""

    may_have_ball: bool

    def draw(self, stage: Stage) -> None:
        sample = stage.blank()
        sample.draw([Point((0, 0), kind="start", label="start: click or drag")])
        if self.may_have_ball:
            sample.draw([Point((0, 0), kind="ring", label="optimum")])
        sample.erase()
        stage.legend.pop(overlays.LOSS_LEVEL_LABEL, None)
        entries = sample.legend | stage.legend
        stage.legend.clear()
        stage.legend.update(entries)


@dataclass
class _Kept(Layer):
    """The lowest layer of a panel, traced and filled once for each `key` and then copied as pixels."""

    layer: Layer
    key: Hashable
    store: OrderedDict[Hashable, Any]

    def draw(self, stage: Stage) -> None:
        stage.add(_KeptPixels(self, stage), "field", Depth.FIELD)


class _KeptPixels(Artist):
    def __init__(self, kept: _Kept, stage: Stage) -> None:
        super().__init__()
        self.kept, self.stage = kept, stage

    def draw(self, renderer: Any) -> None:
        store, key = self.kept.store, self.kept.key
        if not self.get_visible():
            return
        if key in store:
            store.move_to_end(key)
            renderer.restore_region(store[key])
            return
        own = self.stage.blank()
        own.draw([self.kept.layer])
        for artist in sorted(own.artists, key=lambda artist: artist.zorder):
            artist.draw(renderer)
        own.erase()
        store[key] = renderer.copy_from_bbox(self.stage.ax.bbox)
        if len(store) > KEPT_FIELDS:
            store.popitem(last=False)
