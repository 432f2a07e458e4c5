"""A live slide with controls: in a window, a notebook or a browser."""

from isoloss.views.explore.explorer import Explorer, explore

__all__ = ["Explorer", "explore"]
