"""Headlines, labels and captions, each derived from what was computed."""

from isoloss.views.wording.captions import caption, runs_note, with_symbol
from isoloss.views.wording.headlines import headline
from isoloss.views.wording.labels import axis_labels, coordinates, free_optimum_name, surface_title

__all__ = [
    "axis_labels",
    "caption",
    "coordinates",
    "free_optimum_name",
    "headline",
    "runs_note",
    "surface_title",
    "with_symbol",
]
