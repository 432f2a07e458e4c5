"""Hidden weights under squared loss and L1, which are affine in the point wherever their signs hold."""

from functools import cached_property
from typing import Any

import numpy as np

from isoloss.compute.surfaces import quadratic, restricted
from isoloss.compute.surfaces.refit import RefittedHeights
from isoloss.objective.constraints import L1Ball
from isoloss.objective.penalties import as_norm_mix
from isoloss.objective.problem import Problem

# Optimality conditions hold to this share of the gradient's size.
_SLACK = 1e-11
# Past this condition number a pattern's equations would lose digits, and the solver is used instead.
_WORST_CONDITION = 1e6
# With more features than this, their matrix of products costs more than it saves.
_MOST_FEATURES = 500


def is_lasso(problem: Problem) -> bool:
    has_flat_faces = problem.constraint is None or type(problem.constraint) is L1Ball
    is_mix = as_norm_mix(problem.penalty) is not None
    return (
        quadratic.is_squared(problem)
        and has_flat_faces
        and is_mix
        and problem.params.weights.size <= _MOST_FEATURES
    )


class LassoHeights(RefittedHeights):
    """The solver finds one point's signs, and they settle every other point at which they are optimal."""

    _BAND = 4096

    def vectors_at(self, points: np.ndarray) -> np.ndarray:
        section, ball = self.section, self.problem.constraint
        flat, hidden = section.vectors_at(points), np.flatnonzero(section.refitted[:-1])
        flat[:, section.refitted] = 0
        products, pulls, means = self._moments
        pulls = pulls[hidden] - flat[:, :-1] @ products[:, hidden]
        if not section.refitted[-1]:
            pulls -= flat[:, -1:] * means[hidden]
        room = np.full(len(flat), np.inf) if ball is None else ball.radius_left(flat[:, :-1])
        waiting = np.flatnonzero(np.isfinite(pulls).all(axis=1) & (room > 0))
        while len(waiting):
            first, waiting = waiting[0], waiting[1:]
            flat[first] = restricted.solve_over(self.problem, flat[first], section.refitted).params
            signs = np.sign(flat[first, hidden])
            weights, is_optimal = self._with_signs(
                signs, products[np.ix_(hidden, hidden)], pulls[waiting], room[waiting]
            )
            flat[np.ix_(waiting[is_optimal], hidden)] = weights[is_optimal]
            waiting = waiting[~is_optimal]
        if section.refitted[-1]:
            flat[:, -1] = self.problem.data.y.mean() - flat[:, :-1] @ means
        return flat

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """XᵀX/n and Xᵀy/n, centred if the intercept is refitted, and the features' means."""
        X, y = self.problem.data
        means = X.mean(axis=0)
        if self.section.refitted[-1]:
            X, y = X - means, y - y.mean()
        return X.T @ X / len(y), X.T @ y / len(y), means

    def _with_signs(
        self, signs: np.ndarray, products: np.ndarray, pulls: np.ndarray, room: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each point's weights if they had these signs, and whether that meets the optimality conditions."""
        mix: Any = as_norm_mix(self.problem.penalty)
        active, weights = signs != 0, np.zeros_like(pulls)
        threshold = np.full(len(pulls), mix.l1 / 2)
        if active.any():
            curvature = products[np.ix_(active, active)] + mix.l2 * np.eye(active.sum())
            lengths = np.sqrt(np.diag(curvature))
            if not lengths.all() or np.linalg.cond(curvature / lengths / lengths[:, None]) > _WORST_CONDITION:
                return weights, np.zeros(len(pulls), bool)
            solved = np.linalg.solve(curvature, np.vstack([signs[active], pulls[:, active]]).T).T
            shrinking, unshrunk = solved[0], solved[1:]
            # A ball acts as a penalty just strong enough to fit the weights into the room that is left.
            threshold = np.maximum(threshold, (unshrunk @ signs[active] - room) / (shrinking @ signs[active]))
            weights[:, active] = unshrunk - threshold[:, None] * shrinking
        unbalanced = np.abs(pulls - weights @ products) - _SLACK * np.abs(pulls)
        keeps_sign = weights * signs >= 0
        return weights, np.where(active, keeps_sign, unbalanced <= threshold[:, None]).all(axis=1)
