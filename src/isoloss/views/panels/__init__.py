"""Ready-made panels, to combine in an `isoloss.Slide` and to extend with `Panel.plus`."""

from isoloss.views.panels.curves import loss
from isoloss.views.panels.fits import data
from isoloss.views.panels.heights import relief
from isoloss.views.panels.contours import surface, surfaces
from isoloss.views.wording import caption

__all__ = ["caption", "data", "loss", "relief", "surface", "surfaces"]
