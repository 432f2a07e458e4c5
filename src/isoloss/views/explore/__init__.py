"""A live slide with controls: in a window, a notebook or a browser."""

from isoloss.views.explore.explorer import Explorer
from isoloss.views.explore.launch import explore

__all__ = ["Explorer", "explore"]
