"""Where computing meets drawing: plots, films, the explorer, and their defaults."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["panels"])
