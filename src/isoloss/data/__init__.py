"""Data sets: in memory, from tables, bundled and synthetic."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["datasets"])
