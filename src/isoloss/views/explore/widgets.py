"""matplotlib's widgets in the slide's theme. Each is repainted only when its `shown` changes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import widgets
from matplotlib.patches import FancyBboxPatch

from isoloss.draw import Theme, text
from isoloss.draw.theme import CAPTION_SIZE

SIZE = CAPTION_SIZE
HEIGHT, PADDING, CORNER = 0.36, 0.13, 0.07  # inches
HANDLE_ROOM, VALUE_ROOM, SHORTEST_TRACK = 0.14, 0.85, 1.3  # inches
BASELINE_DROP = 0.07  # inches from the middle of a control to the baseline of its words
ACTIVE = 1  # the theme's series in which controls are drawn


class Slider(widgets.Slider):
    """It moves between `stops`, evenly spaced, and is greyed out when it has no value."""

    def __init__(
        self, ax: Any, theme: Theme, describe: Callable[[Any], str], changed: Callable[[Any], None]
    ) -> None:
        super().__init__(ax, "", 0, 1, valinit=0, initcolor="none", valfmt="%g")
        self.drawon, self.theme, self.describe = False, theme, describe
        self.stops: Sequence[Any] = []
        self.shown: Any = None
        for artist in [*ax.lines, *ax.patches, *ax.texts]:
            artist.set_visible(False)
        width = _inches(ax)[0]
        track = width - VALUE_ROOM - 2 * HANDLE_ROOM
        ax.set(xlim=(-HANDLE_ROOM / track, (width - HANDLE_ROOM) / track), ylim=(-1, 1))
        stroke = {"linewidth": 5, "solid_capstyle": "round", "clip_on": False}
        (self._track,) = ax.plot([0, 1], [0, 0], color=theme.faded("muted", 0.3), **stroke)
        (self._fill,) = ax.plot([0, 0], [0, 0], color=theme.color(ACTIVE), **stroke)
        (self._knob,) = ax.plot([0], [0], "o", markersize=16, color=theme.color(ACTIVE), clip_on=False)
        self._knob.set(markeredgecolor=theme.background, markeredgewidth=1.5)
        place = {"x": 1 + HANDLE_ROOM * 1.2 / track, "y": -BASELINE_DROP / (HEIGHT / 2)}
        self._value = ax.add_artist(text.make("", SIZE, theme.ink, bold=True, clip_on=False, **place))
        self.on_changed(lambda share: changed(self.stops[round(share * (len(self.stops) - 1))]))

    def share_of(self, value: float) -> float:
        return float(np.interp(value, self.stops, np.linspace(0, 1, len(self.stops))))

    def show(self, value: Any, stops: Sequence[Any]) -> None:
        self.stops, self.shown = stops, (value, tuple(stops))
        self.set_active(value is not None)
        for artist in (self._fill, self._knob, self._value):
            artist.set_visible(value is not None)
        if value is not None:
            self.val = np.nan  # so that a click always counts, even on the end that a value lies beyond
            self._fill.set_xdata([0, self.share_of(value)])
            self._knob.set_xdata([self.share_of(value)])
            words, size = text.fit(self.describe(value), SIZE, VALUE_ROOM - 0.04, bold=True, smallest=0.6)
            self._value.set(text=words, fontsize=size)

    def draw(self, renderer: Any) -> None:
        for artist in (self._track, self._fill, self._knob, self._value):
            artist.draw(renderer)


class Choice(widgets.AxesWidget):
    """Options side by side, one of them lit; greyed out when it has no value."""

    def __init__(
        self, ax: Any, theme: Theme, options: Mapping[str, str], changed: Callable[[Any], None]
    ) -> None:
        super().__init__(ax)
        self.theme, self.names, self.changed = theme, list(options), changed
        self.shown: Any = None
        width = _inches(ax)[0]
        ax.set(xlim=(0, width), ylim=(0, HEIGHT))
        natural = np.cumsum([0, *map(room_for, options.values())])
        self.edges = natural * width / natural[-1]
        self._back = _pill(ax, width, theme.faded("muted", 0.18))
        self._lit = _pill(ax, width, theme.color(ACTIVE))
        self._labels = [_label(ax, words, self.middle_of(name), theme.ink) for name, words in options.items()]
        ax.figure.canvas.mpl_connect("button_press_event", self._press)

    def middle_of(self, name: str) -> float:
        index = self.names.index(name)
        return float(self.edges[index : index + 2].mean())

    def show(self, value: str | None) -> None:
        self.shown = (value,)
        self.set_active(value is not None)
        self._lit.set_visible(value is not None)
        for index, (name, label) in enumerate(zip(self.names, self._labels, strict=True)):
            plain = self.theme.muted if value is None else self.theme.ink
            label.set_color(self.theme.background if name == value else plain)
            if name == value:
                left, right = self.edges[index : index + 2]
                self._lit.set_bounds(left, 0, right - left, HEIGHT)

    def draw(self, renderer: Any) -> None:
        for artist in (self._back, self._lit, *self._labels):
            artist.draw(renderer)

    def _press(self, event: Any) -> None:
        if not self.ignore(event) and event.inaxes is self.ax and event.button == 1:
            self.changed(self.names[int(np.searchsorted(self.edges[1:-1], event.xdata))])


class Button(widgets.Button):
    def __init__(self, ax: Any, theme: Theme, words: str, clicked: Callable[[], object]) -> None:
        super().__init__(ax, "", useblit=False)
        self.drawon, self.shown = False, words
        width = _inches(ax)[0]
        ax.set(xlim=(0, width), ylim=(0, HEIGHT))
        back = _pill(ax, width, theme.background)
        back.set(edgecolor=theme.color(ACTIVE), linewidth=1.3)
        self._parts = back, _label(ax, words, width / 2, theme.color(ACTIVE))
        self.on_clicked(lambda event: clicked())

    def draw(self, renderer: Any) -> None:
        for artist in self._parts:
            artist.draw(renderer)


def room_for(words: str) -> float:
    return text.width(words, SIZE) + 2 * PADDING


def _inches(ax: Any) -> np.ndarray:
    return ax.bbox.size / ax.figure.dpi


def _pill(ax: Any, width: float, color: str) -> FancyBboxPatch:
    shape = f"round,pad=0,rounding_size={CORNER}"
    return ax.add_artist(
        FancyBboxPatch((0, 0), width, HEIGHT, shape, facecolor=color, linewidth=0, clip_on=False)
    )


def _label(ax: Any, words: str, x: float, color: str) -> Any:
    return ax.add_artist(
        text.make(words, SIZE, color, x=x, y=HEIGHT / 2 - BASELINE_DROP, ha="center", clip_on=False)
    )
