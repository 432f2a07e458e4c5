"""A user's hands on the explorer: where its controls are, and mouse events on its canvas."""

import numpy as np
from matplotlib.backend_bases import MouseEvent


def look(explorer):
    """Draw a frame, as a window would, and return its RGB."""
    explorer.figure.canvas.draw()
    return np.asarray(explorer.figure.canvas.buffer_rgba())[..., :3].copy()


def place(explorer, control, value=None):
    """The pixel, from the lower left, at which a click gives `control` this value."""
    if control == "start":
        return explorer.board.surface_axes.transData.transform(value)
    widget = explorer.board.controls.widgets[control]
    if value is None:
        return widget.ax.transAxes.transform((0.5, 0.5))
    x = widget.middle_of(value) if isinstance(value, str) else widget.share_of(value)
    return widget.ax.transData.transform((x, np.mean(widget.ax.get_ylim())))


def drag(explorer, *pixels):
    canvas = explorer.figure.canvas
    kinds = ["button_press_event", *["motion_notify_event"] * (len(pixels) - 1), "button_release_event"]
    for kind, pixel in zip(kinds, [*pixels, pixels[-1]], strict=True):
        canvas.callbacks.process(kind, MouseEvent(kind, canvas, *pixel, button=1))


def click(explorer, control, value=None):
    drag(explorer, place(explorer, control, value))
    return look(explorer)
