"""`explore`: the settings, and a matplotlib figure that shows them and changes them."""

import dataclasses
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from isoloss import checks, progress
from isoloss.compute.surfaces import Plane
from isoloss.data import datasets
from isoloss.draw import Theme
from isoloss.draw.theme import own_settings, resolve_theme
from isoloss.objective.linear import linear_regression
from isoloss.objective.penalties import L1
from isoloss.objective.problem import Problem
from isoloss.results.atomic import PathLike
from isoloss.results.trajectory import Trajectory
from isoloss.views import demo
from isoloss.views.defaults import default_strength
from isoloss.views.explore import saving, screens
from isoloss.views.explore.board import Board
from isoloss.views.explore.experiment import Experiment, checked_point
from isoloss.views.explore.knobs import Settings
from isoloss.views.panels.contours import VIEWS
from isoloss.views.slide import Size, Slide, check_size

WINDOW_SIZE, NOTEBOOK_SIZE = (1280, 720), (960, 600)
DPI = 100
# Outside these shapes (width over height) and below this height, the slide keeps its own and is centred.
NARROWEST, WIDEST, LOWEST = 0.9, 2.3, 200
MOUSE_EVENTS = ("button_press_event", "motion_notify_event", "button_release_event")


class Explorer:
    """What `explore` returns. `set` moves the controls as the mouse would."""

    def __init__(self, experiment: Experiment, theme: Theme, size: Size, source: saving.Source) -> None:
        self.experiment, self.theme, self._source = experiment, theme, source
        self.settings = self._shown = experiment.first
        self.message = ""
        self.board: Board | None = None
        self.displayed_in_cell: str | None = None
        # Each penalty and each optimiser has its own scale, so each keeps its own slider's value.
        self._strengths: dict[str, float | None] = {}
        self._rates: dict[str, float | None] = {}
        experiment.rehearse(self.settings)
        with own_settings():
            self.figure = Figure(((size[0] + 1e-6) / DPI, (size[1] + 1e-6) / DPI), DPI, frameon=False)
        FigureCanvasAgg(self.figure)
        self.figure.add_artist(_Picture(self))
        for kind in MOUSE_EVENTS:
            self.figure.canvas.mpl_connect(kind, self._on_mouse)

    @property
    def problem(self) -> Problem:
        """The problem with the penalty or ball that is chosen."""
        return self.experiment.outcome(self.settings)[0].problem

    @property
    def path(self) -> Trajectory:
        return self.experiment.outcome(self.settings)[1]

    def set(self, **changes: Any) -> None:
        """Change `start`, `penalty`, `strength`, `optimizer`, `learning_rate`, `batch_size` or `view`."""
        settings = self._changed(changes)
        self.experiment.outcome(settings)
        self._accept(settings)

    def slide(self) -> Slide:
        """The view as `plot` draws it, with a full caption and no controls."""
        return saving.slide(self.experiment, self.settings, self.theme)

    def save_view(self, folder: PathLike = ".") -> Path:
        """Write the view to a new PNG file, and return its path."""
        return saving.save_view(self.slide(), folder)

    def save_script(self, folder: PathLike = ".") -> Path:
        """Write a new script that computes the same path and draws the view, and return its path."""
        return saving.save_script(self.experiment, self.settings, self.theme, self._source, folder)

    def frame(self, width: int, height: int) -> np.ndarray:
        """The picture, as RGBA. All input since the last frame costs one computation, here."""
        with progress.silenced():
            try:
                self.experiment.outcome(self.settings)
                self.experiment.rehearse(self.settings)
            except ValueError as error:  # such as a start where J is not finite
                self.settings, self.message = self._shown, f"Not possible: {error}"
            self._shown = self.settings
            height = max(height, LOWEST)
            width = max(min(width, int(WIDEST * height)), LOWEST)
            size = width, min(height, int(width / NARROWEST))
            if self.board is None or self.board.size != size:
                actions = {"save": self._button(self.save_view), "script": self._button(self.save_script)}
                self.board = Board(
                    self.experiment, self.settings, size, self.theme, self._on_control, actions
                )
            return self.board.paint(self.settings, self.message)

    def _changed(self, changes: Mapping[str, Any]) -> Settings:
        experiment, now = self.experiment, self.settings
        regularizers = experiment.regularizers
        for name in changes:
            checks.one_of("a setting", name, [field.name for field in dataclasses.fields(now)])
        new = dataclasses.replace(now, **changes)
        strength, rate = new.strength, new.learning_rate
        if new.penalty != now.penalty:
            checks.one_of("penalty", new.penalty, regularizers.names or [now.penalty])
            if "strength" not in changes:
                strength = self._strength_for(new.penalty)
        if new.optimizer != now.optimizer:
            checks.one_of("optimizer", new.optimizer, experiment.optimizers)
            if "learning_rate" not in changes:
                takes_rate = experiment.takes_rate(new.optimizer)
                rate = (
                    self._rates.get(new.optimizer) or experiment.good_rate(new.optimizer)
                    if takes_rate
                    else None
                )
        if "strength" in changes:
            if new.penalty == "none" or not regularizers.names:
                raise ValueError("a strength needs a built-in penalty or ball, and none is chosen")
            strength = checks.real_number("strength", strength, least=0)
        if "learning_rate" in changes:
            rate = checks.real_number("learning_rate", rate, positive=True)
        return Settings(
            checked_point(new.start),
            new.penalty,
            strength,
            new.optimizer,
            rate,
            experiment.checked_batch_size(new.batch_size),
            checks.one_of("view", new.view, VIEWS),
        )

    def _strength_for(self, penalty: str) -> float | None:
        if penalty == "none":
            return None
        kept = self._strengths.get(self._scale_of(penalty))
        return self.experiment.regularizers.range(penalty)[0] if kept is None else kept

    def _scale_of(self, penalty: str) -> str:
        return "radius" if self.experiment.regularizers.role == "constraint" else penalty

    def _accept(self, settings: Settings) -> None:
        if settings == self.settings:
            return
        left = self.settings
        if left.strength is not None:
            self._strengths[self._scale_of(left.penalty)] = left.strength
        self._rates[left.optimizer] = left.learning_rate
        self.settings, self.message = settings, ""
        if self.figure.canvas.manager is not None:
            self.figure.canvas.draw_idle()

    def _on_control(self, **changes: Any) -> None:
        # A slider stays live until the next frame greys it out.
        if "strength" in changes and self.settings.strength is None:
            return
        if "learning_rate" in changes and self.settings.learning_rate is None:
            return
        self._accept(self._changed(changes))
        if self.board is not None and not changes.keys().isdisjoint({"penalty", "optimizer"}):
            self.board.controls.show(self.settings)

    def _on_mouse(self, event: Any) -> None:
        if self.board is not None:
            left, bottom = (_pixel_size(self.figure) - self.board.size) // 2
            self.board.point(event.name, event.x - left, event.y - bottom, event.button)

    def _button(self, save: Callable[[], Path]) -> Callable[[], None]:
        def clicked() -> None:
            try:
                path = save()
            except (OSError, ValueError) as error:
                self.message = f"Not saved: {error}"
            else:
                self.message = f"Saved {path.name} in {path.parent}"
            print(self.message, file=sys.stderr)
            self.figure.canvas.draw_idle()

        return clicked

    def _ipython_display_(self) -> None:
        screens.show_in_notebook(self)

    def __repr__(self) -> str:
        return f"<Explorer: {self.experiment.problem.describe()}>"


class _Picture(Artist):
    """The figure's only artist: the board's pixels, made at the screen's own resolution."""

    def __init__(self, explorer: Explorer) -> None:
        super().__init__()
        self.explorer = explorer

    def get_window_extent(self, renderer: Any = None) -> Any:
        return self.explorer.figure.bbox

    def draw(self, renderer: Any) -> None:
        if not hasattr(renderer, "buffer_rgba"):
            raise ValueError(
                "the explorer's figure is pixels; for PDF or SVG, use explorer.slide().save(path)"
            )
        screen = np.asarray(renderer.buffer_rgba())
        pixels = self.explorer.frame(screen.shape[1], screen.shape[0])
        if pixels.shape == screen.shape:
            screen[:] = pixels
            return
        screen[:] = np.round(np.multiply(to_rgba(self.explorer.theme.background), 255))
        target, source = [], []
        for room, length in zip(screen.shape[:2], pixels.shape[:2], strict=True):
            gap, shared = (room - length) // 2, min(room, length)
            target.append(slice(max(gap, 0), max(gap, 0) + shared))
            source.append(slice(max(-gap, 0), max(-gap, 0) + shared))
        screen[tuple(target)] = pixels[tuple(source)]


def _pixel_size(figure: Figure) -> np.ndarray:
    return figure.bbox.size.astype(int)


def explore(
    problem: Problem | None = None,
    *,
    plane: Plane | None = None,
    start: Any = None,
    optimizer: Any = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    epochs: float | None = None,
    seed: int = 0,
    theme: str | Theme = "projector",
    size: Size | None = None,
    browser: bool | None = None,
    port: int = 0,
    show: bool = True,
    table: Mapping[str, Any] | None = None,
) -> Explorer:
    """Open a live view of `problem`, by default a lasso on two features of the diabetes data.

    It appears in the notebook, else in a window, else in a browser; `browser` True or False insists.
    Outside a notebook the call returns when the window is closed, or on Ctrl-C. `port` 0 is any free one.
    `table` holds the keywords of the `read_table` call that gave the data, so that a saved script repeats it.
    """
    look = resolve_theme(theme)
    check_size(size)
    checks.whole_number("port", port, least=0, most=screens.HIGHEST_PORT)
    in_notebook = show and not browser and screens.in_notebook()
    if in_notebook:
        screens.notebook_backend()
    source = saving.Source(table, is_demo=problem is None)
    if problem is None:
        problem = linear_regression(datasets.diabetes(demo.FEATURES).standardized(), penalty=L1(1.0))
        problem = problem.replace(penalty=L1(default_strength(problem)))
    experiment = Experiment(
        problem,
        plane=plane,
        start=start,
        optimizer=optimizer,
        learning_rate=learning_rate,
        batch_size=batch_size,
        epochs=epochs,
        seed=seed,
    )
    explorer = Explorer(experiment, look, size or (NOTEBOOK_SIZE if in_notebook else WINDOW_SIZE), source)
    if in_notebook:
        screens.show_in_notebook(explorer)
    elif show:
        screens.show(explorer, browser, port)
    return explorer
