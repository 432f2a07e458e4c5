"""True pictures of error manifolds. The public names are listed in `__init__.pyi`."""

import lazy_loader

# Names load on first use, so that `isoloss --help` and the pytest plugin start without JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
