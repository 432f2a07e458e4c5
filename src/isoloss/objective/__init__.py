"""Losses, penalties, constraints and models, as pure JAX functions."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["classics", "losses"])
