"""The one place where a shortcut is chosen."""

from isoloss.compute.surfaces import lasso, quadratic, refit
from isoloss.compute.surfaces.heights import Heights
from isoloss.compute.surfaces.linear import LinearHeights
from isoloss.compute.surfaces.logistic import LogisticHeights
from isoloss.compute.surfaces.section import Section
from isoloss.objective import losses
from isoloss.objective.linear import LinearProblem


def heights_of(section: Section, memory: int) -> Heights:
    return _fastest_way(section)(section, memory)


def _fastest_way(section: Section) -> type[Heights]:
    problem = section.problem
    if quadratic.can_tilt(section):
        return quadratic.QuadraticHeights
    if not isinstance(problem, LinearProblem):
        if not section.refitted.any():
            return Heights
        return refit.SmoothlyRefittedHeights if refit.is_smooth(problem) else refit.RefittedHeights
    if section.refits_weights:
        return lasso.LassoHeights if lasso.is_lasso(problem) else refit.RefittedHeights
    return LogisticHeights if problem.row_loss is losses.logistic else LinearHeights
