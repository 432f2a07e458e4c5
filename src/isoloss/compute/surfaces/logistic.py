"""Logistic loss on a grid, where exp(x·a + y·b) = exp(x·a)·exp(y·b) and one logarithm serves eight rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from isoloss.compute.surfaces import blocks, budget
from isoloss.compute.surfaces.blocks import Job
from isoloss.compute.surfaces.heights import Pair
from isoloss.compute.surfaces.linear import LinearHeights

# Rows that share a logarithm. Their product overflows only where they average a loss of 88.
_GROUP = 8
# A tile's lines. Each costs an exponential a row, and gives the next a close guess at its intercepts.
_TILE_LINES = 32
_TILE_COLUMNS = 16
# With fewer cells × rows than this, the general path is done before a second kernel would be compiled.
LEAST_WORK = 2**23
# Newton steps move the intercept by at most 1, which always lowers this loss. Slow cells go the general way.
_MOST_STEPS = 24


class LogisticHeights(LinearHeights):
    """Cells that overflow, or whose intercept is far to seek, are done again by the general path."""

    def grid(self, x: np.ndarray, y: np.ndarray, first: int) -> Iterator[Pair]:
        signs = self.problem.data.y
        is_small = x.size * y.size * len(signs) < LEAST_WORK or y.size < _TILE_LINES // 2
        # Tiles go line by line, which would leave an accelerator idle.
        if is_small or not blocks.on_cpu():
            yield from super().grid(x, y, first)
            return
        most_columns, threads = budget.share_out(8 * len(signs), self.memory // 4)
        columns = min(most_columns, _TILE_COLUMNS)
        across, bands = _in_runs(x, columns), _in_runs(y, _TILE_LINES)

        def take(start: int, stop: int) -> np.ndarray:
            band, tile = np.divmod(np.arange(start, stop), len(across))
            return np.hstack([across[tile], bands[band]])

        # Padding rows have a margin of infinity, and so no loss.
        exponents = np.pad(-signs * self.section.scores, [(0, 0), (0, -len(signs) % _GROUP)])
        exponents[0, len(signs) :] = -np.inf
        arguments = (exponents, np.pad(signs, (0, -len(signs) % _GROUP)))
        kernel = _TileKernel(len(signs), self.section.refits_only_intercept)
        job = Job(kernel, arguments, self.problem.params, 1, columns * _TILE_LINES * len(signs), threads)
        line, tiles = first // x.size // _TILE_LINES * _TILE_LINES, []
        for block in job.stream(
            take, line // _TILE_LINES * len(across), len(bands) * len(across), shard=True
        ):
            tiles += list(block)
            while len(tiles) >= len(across):
                loss, tiles = np.hstack(tiles[: len(across)])[: y.size - line, : x.size], tiles[len(across) :]
                values, loss = self._mended(loss, x, y[line : line + _TILE_LINES])
                done = max(first - line * x.size, 0)
                yield values[done:], loss[done:]
                line += _TILE_LINES

    def _mended(self, loss: np.ndarray, x: np.ndarray, y: np.ndarray) -> Pair:
        rows, columns = np.nonzero(~np.isfinite(loss))
        if len(rows):
            loss[rows, columns] = self.at(np.column_stack([x[columns], y[rows]]))[1]
        return self._with_penalty(loss, x, y[:, None])


def _in_runs(coordinates: np.ndarray, length: int) -> np.ndarray:
    """Rows of `length` coordinates. The last runs on past the end, as evenly as the rest."""
    extra = np.arange(1, -len(coordinates) % length + 1) * (coordinates[-1] - coordinates[-2])
    return np.concatenate([coordinates, coordinates[-1] + extra]).reshape(-1, length)


@dataclass(frozen=True)
class _TileKernel:
    """From a tile's x and y to its losses, which are NaN or infinite where they cannot be trusted."""

    rows: int
    refits: bool

    def __call__(self, arguments: tuple[jax.Array, jax.Array], tiles: jax.Array) -> jax.Array:
        (origin, u, v), signs = arguments
        x, y = tiles[0, :-_TILE_LINES], tiles[0, -_TILE_LINES:]
        exponents = origin + x[:, None] * u + y[0] * v
        if self.refits:
            # Scores with a mean of 0 start every search near its end.
            exponents -= signs * jnp.mean((exponents * signs)[:, : self.rows], axis=1, keepdims=True)
        first_line = jnp.exp(exponents)

        def next_line(guesses: Any, rise: jax.Array) -> tuple[Any, jax.Array]:
            # The barrier stops the compiler from taking these exponentials again for every column.
            factors = jax.lax.optimization_barrier(jnp.exp(rise * v))
            if not self.refits:
                return guesses, self._mean_loss(first_line * factors)
            known, (last, before, earlier) = guesses
            guess = jnp.select(
                [known < 2, known < 3], [last, 2 * last - before], 3 * (last - before) + earlier
            )
            intercepts, loss = self._refitted(first_line, factors, signs, guess)
            return (known + 1, (jnp.where(jnp.isfinite(loss), intercepts, last), last, before)), loss

        loss = jax.lax.scan(next_line, (0, (jnp.zeros_like(x),) * 3), y - y[0])[1]
        # A factor that underflowed would hide a huge partner.
        is_safe = jnp.abs(y - y[0]) * jnp.abs(v).max() <= np.log(jnp.finfo(x.dtype).max) / 4
        return jnp.where(is_safe[:, None], loss, jnp.nan)[None]

    def _mean_loss(self, odds: jax.Array) -> jax.Array:
        """The mean of log(1 + odds). Products are kept less 1, so that a tiny loss keeps its digits."""
        excess, *others = jnp.split(odds, _GROUP, axis=1)
        for part in others:
            excess += part + excess * part
        return jnp.log1p(excess).sum(axis=1) / self.rows

    def _refitted(
        self, first_line: jax.Array, factors: jax.Array, signs: jax.Array, guess: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        # After a step this small, the parabola's minimum is the loss's to within rounding error.
        tolerance = 4 * jnp.finfo(guess.dtype).eps ** (1 / 3)

        def odds_at(intercepts: jax.Array) -> jax.Array:
            shift = jnp.exp(intercepts)[:, None]
            return first_line * factors * jnp.where(signs > 0, 1 / shift, shift)

        def advance(search: tuple[Any, ...]) -> tuple[Any, ...]:
            intercepts, step, _, count = search
            intercepts += step
            wrong = odds_at(intercepts)
            wrong = wrong / (1 + wrong)
            pull, curvature = wrong @ signs, jnp.sum(wrong * (1 - wrong), axis=1)
            return intercepts, jnp.clip(pull / curvature, -1, 1), pull, count + 1

        def goes_on(search: tuple[Any, ...]) -> jax.Array:
            _, step, _, count = search
            return (count == 0) | (count < _MOST_STEPS) & jnp.any(jnp.abs(step) > tolerance)

        intercepts, step, pull, _ = jax.lax.while_loop(goes_on, advance, (guess, 0 * guess, 0 * guess, 0))
        loss = self._mean_loss(odds_at(intercepts)) - pull * step / (2 * self.rows)
        return intercepts + step, jnp.where(jnp.abs(step) <= tolerance, loss, jnp.nan)
