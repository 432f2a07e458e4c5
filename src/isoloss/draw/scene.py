"""A whole slide as a matplotlib figure: headline, panels, legend, clock and caption."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from isoloss.draw import text
from isoloss.draw.axes import own_stage
from isoloss.draw.clock import Clock
from isoloss.draw.layout import arrange
from isoloss.draw.legend import add_legend, legend_shape
from isoloss.draw.panel import Panel
from isoloss.draw.stage import Box, Motion, Stage
from isoloss.draw.theme import CAPTION_SIZE, HEADLINE_SIZE, TICK_SIZE, Theme

SLIDE_AREA = 100.0  # square inches: 13⅓ by 7½ at 16:9
EDGE, GAP = 0.2, 0.1
SAMPLED_TIMES = 5


def blank_figure(size: tuple[int, int], theme: Theme, area: float = SLIDE_AREA) -> Figure:
    """A figure of a slide's area, whatever its size in pixels."""
    # A whole number of dots an inch keeps pixels and fonts exact; the hair added survives rounding down.
    dpi = max(round(math.sqrt(size[0] * size[1] / area)), 1)
    inches = ((size[0] + 1e-6) / dpi, (size[1] + 1e-6) / dpi)
    figure = Figure(figsize=inches, dpi=dpi, facecolor=theme.background)
    FigureCanvasAgg(figure)
    return figure


class Scene:
    """Drawn stages on a figure, which `seek` moves to any time."""

    def __init__(self, figure: Figure, stages: Sequence[Stage] = ()) -> None:
        self.figure = figure
        self.stages = list(stages)
        self.readouts: dict[Text, tuple[Motion, Box]] = {}

    def seek(self, time: float) -> list[Box]:
        """Move everything to `time`, and return boxes round what changed."""
        motions = [motion for stage in self.stages for motion in stage.motions]
        motions += [motion for motion, _ in self.readouts.values()]
        return [box for motion in motions if (box := motion(time)) is not None]

    def legend_entries(self) -> dict[str, Artist]:
        entries: dict[str, Artist] = {}
        for stage in self.stages:
            entries |= {label: sample for label, sample in stage.legend.items() if label not in entries}
        return entries

    def follow(self, readout: Text, words: Callable[[Any], str], room: float) -> None:
        """Keep a line of centred text at `words(time)`, within `room` inches."""
        x, y = readout.get_transform().transform(readout.get_position())
        half, line = room * self.figure.dpi / 2, float(readout.get_fontsize()) * self.figure.dpi / 72
        lines_above = text.LINE_SPACING * readout.get_text().count("\n")
        slot = (x - half, y - 0.45 * line, x + half, y + (1.1 + lines_above) * line)

        def update(time: float) -> Box | None:
            if (current := words(time)) == readout.get_text():
                return None
            readout.set_text(current)
            return slot

        self.readouts[readout] = (update, slot)


def compose(
    figure: Figure,
    columns: Sequence[Sequence[Panel]],
    *,
    widths: Sequence[float],
    headline: str,
    caption: str,
    clock: Clock | None,
    theme: Theme,
    footer: float = 0.0,
) -> Scene:
    """Lay out and draw a slide, leaving `footer` inches free at the bottom."""
    scene = Scene(figure)
    times = sample_times(clock)
    width, height = figure.get_size_inches()
    room = width - 2 * EDGE
    top, bottom = height - EDGE * 0.7, footer + EDGE * 0.6
    if headline:
        words, size = text.fit(headline, HEADLINE_SIZE, room, lines=2, bold=True)
        figure.suptitle(words, y=top / height, **text.style(words, size, theme.ink, bold=True))
        top -= text.height(words, size) + GAP
    if caption:
        words, size = text.fit(caption, CAPTION_SIZE, room, lines=3 if room > 11 else 5)
        ink = theme.faded("ink", 0.78)
        figure.text(0.5, bottom / height, words, ha="center", va="bottom", **text.style(words, size, ink))
        bottom += text.height(words, size) + GAP / 2
    label = clock.label if clock else None
    clock_room = (
        max(text.width(label(time), TICK_SIZE, True) for time in times) * 1.12 + 0.3 if label else 0.0
    )
    row_height = text.height("0", TICK_SIZE) * 1.15
    # The legend is known only once the panels are drawn. Nearly always it takes the one row left for it.
    rows = 1
    while True:
        floor = bottom + rows * row_height + GAP
        cells = arrange(columns, widths, (EDGE, floor, room, top - floor), times)
        scene.stages = [own_stage(figure, cell, theme, times) for cell in cells]
        entries = scene.legend_entries()
        across, legend_size, legend_width = legend_shape(list(entries), room - clock_room)
        needed = math.ceil(len(entries) / across)
        if needed <= rows:
            break
        rows = needed
        for stage in scene.stages:
            stage.ax.remove()
    left, middle = (width - legend_width - clock_room) / 2, bottom + rows * row_height / 2
    if entries:
        anchor = ((left + legend_width / 2) / width, middle / height)
        add_legend(figure, entries, theme, legend_size, ncols=across, loc="center", bbox_to_anchor=anchor)
    if label:
        x, y = (left + legend_width + clock_room / 2 + 0.1) / width, (middle - 0.08) / height
        readout = figure.text(
            x, y, "", ha="center", **text.style(label(times[0]), TICK_SIZE, theme.ink, bold=True)
        )
        scene.follow(readout, label, clock_room)
    for cell, stage in zip(cells, scene.stages, strict=True):
        if callable(cell.panel.title):
            scene.follow(stage.ax.title, cell.panel.title, cell.rect[2] + 0.6)
    scene.seek(times[-1])
    return scene


def sample_times(clock: Clock | None) -> list[float]:
    """A few moments from all through a film, and last the one that a still shows."""
    if clock is None:
        return [math.inf]
    return [time for time in dict.fromkeys(clock.times(SAMPLED_TIMES)) if time != clock.resting_time] + [
        clock.resting_time
    ]
