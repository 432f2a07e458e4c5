"""The intercept that minimises a linear model's mean loss, given the rest of its predictions."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from isoloss.objective.losses import RowLoss

# Enough to bisect a bracket down to rounding error, after widening it many times over.
_MOST_STEPS = 200
# A loss that is not convex is tried at this many intercepts, or between every two rows if that is fewer.
_MOST_CANDIDATES = 256
# Each golden section keeps 0.618 of a bracket, so this many leave less than 1e-12 of it.
_GOLDEN_STEPS = 60
_GOLDEN = 0.6180339887498949
# Numbers that are put in order at once: they stay in cache.
_PART_NUMBERS = 2**16

Derivatives = Callable[[jax.Array], tuple[jax.Array, jax.Array, jax.Array]]


def totals(by_row: jax.Array) -> jax.Array:
    """Each point's sum over rows, as a product, which XLA does twice as fast as a reduction on a CPU."""
    return by_row @ jnp.ones(by_row.shape[1], by_row.dtype)


def by_order(scores: np.ndarray, targets: np.ndarray, points: np.ndarray, rank: float) -> np.ndarray:
    """For absolute and hinge loss, whose slope rises evenly at each row's kink and is 0 after `rank` of them.

    NumPy selects an order statistic many times faster than XLA can sort or bisect.
    """
    below, step = int(np.ceil(rank)), max(1, _PART_NUMBERS // len(targets))
    found = np.empty(len(points))
    for start in range(0, len(points), step):
        with np.errstate(over="ignore", invalid="ignore"):
            kinks = (targets - scores[0]) - points[start : start + step] @ scores[1:]
            if not 0 < rank < len(targets):  # one class, whose hinge loss is 0 beyond the outermost kink
                found[start : start + step] = kinks.max(axis=1) if rank else kinks.min(axis=1)
                continue
            kinks.partition(below - 1, axis=1)
            low = kinks[:, below - 1]
            # Between two kinks the loss is level, and the middle moves least from point to point.
            found[start : start + step] = (low + kinks[:, below:].min(axis=1)) / 2 if below == rank else low
    return found


def _newton_in_bracket(derivatives: Derivatives, gaps: jax.Array) -> jax.Array:
    """The minima of many convex functions at once. `derivatives` gives their sizes, slopes and curvatures.

    A Newton step that leaves the bracket, or fails to shrink, gives way to bisection, so kinks are safe.
    `gaps`, each row's target less its score, say where to start and how far to look.
    """
    start, epsilon = gaps.mean(axis=1), jnp.finfo(gaps.dtype).eps
    spread = jnp.abs(gaps - start[:, None]).mean(axis=1)
    scale = jnp.where(spread > 0, spread, 1)

    # The search is one array, which compiles faster than one for each of its rows.
    def advance(search: jax.Array) -> jax.Array:
        here, low, high, last_step, step_before, steps_left = search
        size, slope, curvature = derivatives(here)
        low, high = jnp.where(slope < 0, here, low), jnp.where(slope > 0, here, high)
        step = -slope / curvature
        is_closed = jnp.isfinite(high - low)
        reach = scale + 2 * jnp.abs(here - start)
        is_inside = (low <= here + step) & (here + step <= high) & (jnp.abs(step) <= reach)
        is_sound = is_inside & (jnp.abs(step) <= step_before / 2) & jnp.isfinite(curvature)
        step = jnp.where(
            is_sound, step, jnp.where(is_closed, (low + high) / 2 - here, -jnp.sign(slope) * reach)
        )
        stays = (steps_left == 0) | (slope == 0) | jnp.isnan(slope)
        arrives = is_sound & (jnp.abs(slope * step) <= epsilon * jnp.abs(size))
        done = stays | arrives | (high - low <= epsilon * (scale + jnp.abs(here)))
        there = jnp.where(stays, here, here + step)
        return jnp.stack([there, low, high, jnp.abs(step), last_step, jnp.where(done, 0, steps_left - 1)])

    first = jnp.stack(jnp.broadcast_arrays(start, -jnp.inf, jnp.inf, jnp.inf, jnp.inf, _MOST_STEPS))
    return jax.lax.while_loop(lambda search: search[-1].any(), advance, first.astype(start.dtype))[0]


def of_convex_loss(loss: RowLoss, scores: jax.Array, targets: jax.Array) -> jax.Array:
    """`scores` has a row for each point."""

    def row_losses(intercepts: jax.Array) -> jax.Array:
        return jax.vmap(loss, (0, None))(scores + intercepts[:, None], targets)

    def derivatives(intercepts: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        ones = (jnp.ones_like(intercepts),)
        (values, slopes), (_, curvatures) = jax.jvp(
            lambda at: jax.jvp(row_losses, (at,), ones), (intercepts,), ones
        )
        return totals(values), totals(slopes), totals(curvatures)

    return _newton_in_bracket(derivatives, targets - scores)


def of_logistic_loss(scores: jax.Array, signs: jax.Array) -> jax.Array:
    """As `of_convex_loss`, with one exponential a row where autodiff takes several, and a logarithm."""

    def derivatives(intercepts: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        # The chance of the wrong class never exceeds the loss, so it is a safe measure of its size.
        wrong = jax.nn.sigmoid(-signs * (scores + intercepts[:, None]))
        return totals(wrong), -wrong @ signs, totals(wrong * (1 - wrong))

    return _newton_in_bracket(derivatives, signs - scores)


def of_any_loss(loss: RowLoss, scores: jax.Array, targets: jax.Array, centers: jax.Array) -> jax.Array:
    """One point's intercept, by values alone: the best of a wide scan, refined by golden sections.

    `centers` is the prediction at which each row's loss turns: its target, or 0 for a classifier.
    """

    def value(intercept: jax.Array) -> jax.Array:
        mean = loss(scores + intercept, targets).mean()
        return jnp.where(jnp.isnan(mean), jnp.inf, mean)

    turns = jnp.sort(centers - scores)
    middles = (turns[1:] + turns[:-1]) / 2
    middles = middles[:: -(-len(turns) // _MOST_CANDIDATES)]
    beyond = (1 + turns[-1] - turns[0]) * 2.0 ** jnp.arange(-8, 8, dtype=turns.dtype)
    candidates = jnp.concatenate([turns[0] - beyond[::-1], middles, turns[-1] + beyond])
    # Rows that tie give the same candidate twice, so neighbours are found by value.
    best = candidates[jnp.argmin(jax.lax.map(value, candidates))]
    low = jnp.max(candidates, where=candidates < best, initial=-jnp.inf).clip(min=candidates[0])
    high = jnp.min(candidates, where=candidates > best, initial=jnp.inf).clip(max=candidates[-1])

    def narrow(_: int, bracket: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        low, best, high, lowest = bracket
        goes_up = high - best > best - low
        trial = best + (1 - _GOLDEN) * (jnp.where(goes_up, high, low) - best)
        height = value(trial)
        best, other = jnp.where(height < lowest, trial, best), jnp.where(height < lowest, best, trial)
        return (
            jnp.where(other < best, other, low),
            best,
            jnp.where(other > best, other, high),
            jnp.minimum(height, lowest),
        )

    return jax.lax.fori_loop(0, _GOLDEN_STEPS, narrow, (low, best, high, value(best)))[1]
