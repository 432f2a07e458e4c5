"""Whether a linear model's minimum is the only one."""

import math

import numpy as np

from isoloss.compute.solvers.design import Design
from isoloss.compute.solvers.least_squares import Factorization, column_norms, compress
from isoloss.compute.solvers.newton import Fit
from isoloss.compute.solvers.quadratic import Shrinkage
from isoloss.compute.solvers.row_losses import Logistic, RowLoss, Squared

# Two numbers this close, relative to their size, are a tie.
TIE = 1e-9


def is_unique(design: Design, shrinkage: Shrinkage, found: Fit) -> bool:
    """Look for a direction that moves no row on a curved part of the loss and keeps every sign."""
    penalty = shrinkage.without_ball(found.multiplier)
    has_room = shrinkage.ball_norm(found.weights) < shrinkage.radius * (1 - TIE)
    if penalty == Shrinkage() and has_room and not design.varies.all():
        return False
    is_pinned = penalty.l2 > 0 or shrinkage.radius == 0 or (shrinkage.l2_radius < math.inf and not has_room)
    loss = design.loss
    has_straight_parts = not isinstance(loss, Squared | Logistic)
    if is_pinned and not has_straight_parts:
        return True
    predictions = design.predict(found.weights, found.level)
    slopes = loss.slopes(predictions) if found.slopes is None else found.slopes
    pull = -(slopes @ design.columns) / design.rows
    may_move = np.full(design.count, not is_pinned)
    signs = np.zeros(design.count)
    if penalty.l1 > 0:
        may_move &= (found.weights != 0) | (np.abs(pull) >= penalty.l1 * (1 - TIE))
        signs = np.where(found.weights != 0, np.sign(found.weights), np.sign(pull))
    if has_straight_parts:
        columns = design.columns[:, may_move] / design.spreads[may_move]
        columns = np.hstack([columns, np.ones((design.rows, int(design.has_intercept)))])
        is_curved, sides = _kinds_of_row(loss, predictions, slopes)
        fixed, one_way = columns[is_curved], sides[sides != 0, None] * columns[sides != 0]
    else:
        # Every row is curved, and the columns are centred, so the intercept cannot move.
        columns = design.least_squares[0] if isinstance(loss, Squared) else design.columns
        fixed, one_way = columns[:, may_move] / design.spreads[may_move], np.zeros((0, may_move.sum()))
    if fixed.shape[1] > len(fixed) + len(one_way) + np.count_nonzero(signs):
        return False
    if penalty.l1 > 0:
        signed = np.eye(may_move.sum(), fixed.shape[1]) * signs[may_move, None]
        one_way = np.vstack([one_way, signed[found.weights[may_move] == 0]])
        if found.multiplier > 0 and has_straight_parts and may_move.any():
            along_face = 1 / design.spreads[may_move] @ signed
            fixed = np.vstack([fixed, along_face / np.linalg.norm(along_face)])
    return not _has_direction(fixed, one_way, design.noise)


def _kinds_of_row(
    loss: RowLoss, predictions: np.ndarray, slopes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which predictions cannot move, and ±1 for those at the start of a straight part."""
    size = np.abs(predictions - loss.targets).mean() + 1e-5 * np.abs(loss.targets).max()
    above, below = (loss.slopes(predictions + side * 1e-6 * (size or 1.0)) for side in (1, -1))
    margin = 1e3 * TIE * (above - below) + 1e-3 * TIE * np.abs(slopes)
    may_rise, may_fall = above - slopes <= margin, slopes - below <= margin
    return ~(may_rise | may_fall), 1.0 * may_rise - may_fall


def _has_direction(fixed: np.ndarray, one_way: np.ndarray, noise: float) -> bool:
    """Whether some d ≠ 0 has fixed·d = 0 and one_way·d ≥ 0."""
    flat = np.eye(fixed.shape[1])
    if fixed.size:
        flat = Factorization(compress(fixed, np.zeros(len(fixed)))[0], 0.0, noise).null_space
    if not flat.size:
        return False
    limits = one_way @ np.linalg.qr(flat)[0]
    sizes = column_norms(limits.T)
    limits = limits[sizes > TIE] / sizes[sizes > TIE, None]
    if len(limits) <= flat.shape[1] or np.linalg.matrix_rank(limits, tol=TIE) < flat.shape[1]:
        return True
    if flat.shape[1] == 1:
        return bool(limits.min() > 0 or limits.max() < 0)
    from scipy.optimize import nnls

    # Stiemke's lemma: there is none exactly when the limits cancel under weights that are all positive.
    return bool(nnls(limits.T, -limits.sum(axis=0), maxiter=30 * len(limits))[1] > 1e-7)
