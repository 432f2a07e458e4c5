"""Where the explorer appears. pyplot is left out, so that the user's backend and figures stay as they are."""

import os
import signal
import sys
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import matplotlib
from matplotlib.backends import backend_registry

if TYPE_CHECKING:
    from isoloss.views.explore.explorer import Explorer

TITLE = "isoloss explorer"
HIGHEST_PORT = 65535
TOOLKITS = ("macosx", "qtagg", "tkagg", "gtk4agg", "gtk3agg", "wxagg")
LISTENING_SECONDS = 0.2  # between looks for Ctrl-C, which a toolkit's own loop would not hear


def show(explorer: "Explorer", browser: bool | None, port: int) -> None:
    """Block until the window is closed, or until Ctrl-C."""
    wants_browser = browser or (browser is None and port != 0)
    manager = None if wants_browser else open_window(explorer)
    if manager is not None:
        _run_window(manager)
    elif browser is False:
        raise ValueError(
            "no window can be opened: there is no display, or neither Tk nor Qt; use the browser"
        )
    else:
        _run_server(explorer, port)


def has_display() -> bool:
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def open_window(explorer: "Explorer") -> Any:
    """The manager of a window in the first toolkit that works, or None."""
    for name in TOOLKITS if has_display() else ():
        # Each toolkit has its own errors for not being installed, and for a display that does not answer.
        with suppress(Exception), matplotlib.rc_context({"toolbar": "none"}):
            manager = backend_registry.load_backend_module(name).FigureCanvas.new_manager(explorer.figure, 0)
            manager.set_window_title(TITLE)
            return manager
    return None


def _run_window(manager: Any) -> None:
    closed = threading.Event()
    canvas = manager.canvas

    def close(event: Any) -> None:
        closed.set()
        canvas.stop_event_loop()

    canvas.mpl_connect("close_event", close)
    with _on_interrupt() as interrupted:
        manager.show()
        while not closed.is_set() and not interrupted.is_set():
            canvas.start_event_loop(LISTENING_SECONDS)
    if not closed.is_set():
        manager.destroy()


def _run_server(explorer: "Explorer", port: int) -> None:
    from isoloss.views.explore.server import serving

    with _on_interrupt() as interrupted, serving(explorer, port) as address:
        print(f"The explorer is at {address} (Ctrl-C ends it).", file=sys.stderr, flush=True)
        if has_display():  # without one, a text browser would take over the terminal
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while not interrupted.is_set():
            time.sleep(LISTENING_SECONDS)


@contextmanager
def _on_interrupt() -> Iterator[threading.Event]:
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    earlier = signal.signal(signal.SIGINT, lambda number, frame: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, earlier)


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def in_notebook() -> bool:
    return hasattr(_shell(), "kernel")


def notebook_backend() -> Any:
    from unittest import mock

    try:
        # Importing ipympl would make it the backend of all the user's figures.
        with mock.patch.object(matplotlib, "use"):
            from ipympl import backend_nbagg
    except ImportError:
        raise ImportError(
            "in a notebook the explorer needs ipympl: run `%pip install ipympl` and restart Jupyter, "
            "or pass browser=True"
        ) from None
    return backend_nbagg


def show_in_notebook(explorer: "Explorer") -> None:
    if not in_notebook():
        print(repr(explorer))
        return
    from IPython.display import display

    # A cell that ends in `explore(...)` displays its value too.
    cell = _shell().get_parent().get("msg_id")
    if explorer.displayed_in_cell == cell:
        return
    explorer.displayed_in_cell = cell
    backend, canvas = notebook_backend(), explorer.figure.canvas
    if not isinstance(canvas, backend.Canvas):
        canvas = backend.Canvas(explorer.figure)
        backend.FigureManager(canvas, 0)
        canvas.header_visible = canvas.footer_visible = canvas.toolbar_visible = False
    display(canvas)
