"""The `isoloss` command. It turns options into calls, and imports JAX only once it has work to do."""

import signal
import sys


def main(arguments: list[str] | None = None) -> None:
    from isoloss.cli.app import app

    # Exiting by an exception lets a half-written file be removed.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # not every console has λ
    try:
        app(arguments, prog_name="isoloss")
    except (ValueError, TypeError, OSError, MemoryError) as error:
        print(f"isoloss: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(2)
