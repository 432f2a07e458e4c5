"""Regression tests on surfaces and trajectories. The public names are listed in `__init__.pyi`."""

import lazy_loader

# pytest imports this package on every run, for its plugin, so even NumPy waits until it is needed.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
