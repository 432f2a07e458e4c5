"""Hidden parameters that are minimised over at every point."""

from isoloss.compute.surfaces.heights import Heights


class RefittedHeights(Heights):
    def at(self, points):
        raise NotImplementedError

    def grid(self, x, y, first):
        raise NotImplementedError
