"""The cross-section of a constraint's ball, or of a penalty's level set."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from isoloss.compute.surfaces import rays
from isoloss.compute.surfaces.heights import Heights
from isoloss.compute.surfaces.penalty import FEW_WEIGHTS, penalty_job
from isoloss.compute.surfaces.plane import Window
from isoloss.compute.surfaces.section import Section
from isoloss.objective.constraints import L1Ball, L2Ball
from isoloss.objective.penalties import L1, L2, Lq, Penalty, as_norm_mix
from isoloss.objective.pytrees import box, traced_fields, unbox

# One ray every two degrees draws a circle to within 0.02% of its radius.
_RAYS = 180
# Where each ray costs a refit of the hidden weights, fewer and coarser ones must do.
_REFITTED_RAYS, _REFITTED_STEPS = 72, 24
# Weights between these sizes can be squared without underflow or overflow.
_SHORTEST, _LONGEST = 1e-100, 1e100
# What hidden weights leave of a radius is nothing, if it is within the solver's accuracy of nothing.
_ROUNDING = 1e-9
# With more weights moving than this, a diamond's corners are too many and too blunt to see.
_MOST_CORNERS = 512

Gauge = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Region:
    """A ball as a plane cuts it. `outline[n, 2]` is closed, and runs past the window where the ball does.

    `radius` is the whole ball's, in its own norm; `kind` is "l1", "l2", "elastic", "lq" or "custom".
    """

    outline: np.ndarray
    radius: float
    kind: str
    is_point: bool


@dataclass(frozen=True, eq=False)
class CrossSection:
    """The points `center + lengths·directions`, swept both ways `along` a direction if it is a strip."""

    center: np.ndarray
    directions: np.ndarray
    lengths: np.ndarray
    along: np.ndarray | None
    radius: float
    kind: str

    def extent(self) -> np.ndarray:
        """The points that a window must hold."""
        bounded = np.isfinite(self.lengths)
        return np.vstack([self.center, self.center + self.lengths[bounded, None] * self.directions[bounded]])

    def region(self, window: Window) -> Region:
        farthest = 2 * np.hypot(*np.abs(np.array(window) - self.center[:, None]).max(axis=1))
        lengths = np.where(np.isinf(self.lengths), farthest / np.hypot(*self.directions.T), self.lengths)
        points = self.center + lengths[:, None] * self.directions
        if self.along is not None:
            points = np.vstack([points + farthest * self.along, points[::-1] - farthest * self.along])
        return Region(np.vstack([points, points[:1]]), self.radius, self.kind, not self.lengths.any())


def cross_section(
    section: Section, heights: Heights, minimum: Callable[[], np.ndarray]
) -> CrossSection | None:
    """None if there is no ball, if the plane moves no weight, or if it misses the ball."""
    problem, frame = section.problem, section.weight_frame
    if (problem.constraint is None and problem.penalty is None) or not frame[1:].any():
        return None
    gauge, level, radius, kind = (
        _level_set(section, heights, minimum())
        if problem.constraint is None
        else constraint_gauge(section, heights.memory)
    )
    is_dear = section.refits_weights and problem.constraint is None
    moving = frame[:, frame[1:].any(axis=0)]
    directions, along = _spokes(moving, _REFITTED_RAYS if is_dear else _RAYS)
    corners = kind in ("l1", "elastic") and along is None and not is_dear and moving.shape[1] <= _MOST_CORNERS

    def cast(starts: np.ndarray, directions: np.ndarray) -> np.ndarray:
        if is_dear:
            return rays.reach(inside, starts, directions, radius * 1e-6, radius * 1e3, _REFITTED_STEPS)
        return rays.reach(inside, starts, directions, _SHORTEST, _LONGEST, 63)

    def inside(points: np.ndarray) -> np.ndarray:
        return gauge(points) <= level

    center = np.linalg.lstsq(moving[1:].T, -moving[0])[0] if moving[0].any() else np.zeros(2)
    if not inside(center[None])[0]:
        # The minimum is on the edge, and the chords from it lead to the middle.
        center = minimum()
        if not gauge(center[None])[0] <= level + _ROUNDING * max(abs(level), radius):
            return None
        center = center + np.nan_to_num(cast(center, directions), posinf=0) @ directions / len(directions)
    if along is not None and problem.constraint is None:
        center = center + along * (along @ (minimum() - center))
    if corners and not moving[0].any() and moving.shape[1] == 2 and None not in section.entries:
        directions, corners = (rays.compass(4) if kind == "l1" else directions), False
    lengths = cast(center, directions)
    if corners and lengths.all():
        found = _corners(moving, center + lengths[:, None] * directions, cast) - center
        offsets = found if kind == "l1" else np.vstack([found, lengths[:, None] * directions])
        directions = offsets[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
        lengths = np.ones(len(directions))
    return CrossSection(center, directions, lengths, along, radius, kind)


def _spokes(moving: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Directions that are evenly spread among the weights, and the direction in which none moves."""
    if np.linalg.matrix_rank(moving[1:]) == 2:
        factor = np.linalg.qr(moving[1:].T, mode="r")
        return rays.compass(count) @ np.linalg.inv(factor * np.sign(np.diag(factor))[:, None]).T, None
    across = moving[1:, np.abs(moving[1:]).sum(axis=0).argmax()]
    across = across / np.hypot(*across)
    return np.stack([-across, across]), np.array([-across[1], across[0]])


def _corners(moving: np.ndarray, boundary: np.ndarray, cast: Callable[..., np.ndarray]) -> np.ndarray:
    """Where a weight is zero on the boundary: outwards from where it changes sign between two neighbours."""
    weights = moving[0] + boundary @ moving[1:]
    following = np.roll(weights, -1, axis=0)
    edges, entries = np.nonzero((weights > 0) != (following > 0))
    share = weights[edges, entries] / (weights[edges, entries] - following[edges, entries])
    chords = np.roll(boundary, -1, axis=0)[edges] - boundary[edges]
    starts = boundary[edges] + share[:, None] * chords
    lines = moving[:0:-1, entries].T * [1, -1]
    lines *= np.where(lines[:, 0] * chords[:, 1] > lines[:, 1] * chords[:, 0], 1, -1)[:, None]
    return starts + cast(starts, lines)[:, None] * lines if len(starts) else boundary


def constraint_gauge(section: Section, memory: int) -> tuple[Gauge, float, float, str]:
    """A function of points, the level up to which they are feasible, the radius and the kind."""
    constraint = section.problem.constraint
    # Refitted weights make way, down to zero.
    frame = np.where(section.refitted[section.penalized], 0, section.weight_frame)
    if type(constraint) not in (L1Ball, L2Ball):
        return _compiled(section, _Trespass(box(constraint)), frame, memory), 0.0, math.nan, "custom"
    norm, power = (L1 if type(constraint) is L1Ball else L2)(1.0), constraint.power
    moving, whole = frame[1:].any(axis=0), constraint.radius**power
    level = constraint.room(frame[0, ~moving])
    level = 0.0 if abs(level) <= _ROUNDING * whole else level
    return _mixed(section, norm, frame[:, moving], memory), level, constraint.radius, f"l{power}"


def _level_set(section: Section, heights: Heights, point: np.ndarray) -> tuple[Gauge, float, float, str]:
    penalty, frame, memory = section.problem.penalty, section.weight_frame, heights.memory
    # The shape does not depend on the strength, and so outlives a strength of 0.
    penalty = penalty.with_strength(1.0) if isinstance(penalty, Penalty) else penalty
    mix, moving = as_norm_mix(penalty), frame[1:].any(axis=0)
    weights = (heights if section.refits_weights else section).vectors_at(point[None])[0, section.penalized]
    if mix is not None:
        kind = "l1" if mix.l2 == 0 else "l2" if mix.l1 == 0 else "elastic"
        gauge = _mixed(section, mix, frame[:, moving], memory)
        radius = mix.terms(weights).sum() ** (0.5 if kind == "l2" else 1)
    elif type(penalty) is Lq:
        kind, radius = "lq", np.linalg.norm(weights, penalty.q)
        gauge = penalty_job(section.problem, penalty, frame[:, moving | (penalty.q == math.inf)], memory).run
    else:
        gauge = _compiled(section, penalty, frame, memory)
        kind, radius = "custom", gauge(point[None])[0]
    if section.refits_weights:

        def gauge(points: np.ndarray) -> np.ndarray:
            return np.subtract(*heights.at(points))

    return gauge, float(gauge(point[None])[0]), float(radius), kind


def _mixed(section: Section, mix: Any, frame: np.ndarray, memory: int) -> Gauge:
    if mix.l1 == 0 and frame.shape[1] > 3:
        frame = np.transpose(np.linalg.qr(frame.T, mode="r"))
    if frame.shape[1] > FEW_WEIGHTS:
        return penalty_job(section.problem, mix, frame, memory).run
    origin, axes, ones = frame[0, :, None], frame[1:].T.copy(), np.ones(frame.shape[1])
    return lambda points: ones @ mix.terms(origin + axes @ points.T)


def _compiled(section: Section, function: Any, frame: np.ndarray, memory: int) -> Gauge:
    problem = section.problem
    shape = jax.eval_shape(problem.weights, problem.params).shape
    return penalty_job(problem, function, frame.reshape(3, *shape), memory).run


@traced_fields
@dataclass(frozen=True)
class _Trespass:
    """How far weights lie outside a user's own constraint, beyond its projection's rounding error."""

    constraint: Any

    def __call__(self, weights: jax.Array) -> jax.Array:
        projected = unbox(self.constraint).project(weights)
        rounding = 8 * jnp.finfo(weights.dtype).eps * jnp.abs(weights).max()
        return jnp.abs(projected - weights).max() - rounding
