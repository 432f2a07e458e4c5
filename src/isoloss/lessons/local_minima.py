"""Noise sometimes carries stochastic descent out of a local minimum, where batch descent stays."""

from typing import Any

import jax.numpy as jnp
import numpy as np

import isoloss as iso
from isoloss import draw

ROWS, SEEDS, STEPS = 50, 100, 500
RATES = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4)
SHOWN = RATES.index(0.3)
COLORS = {"batch": 0, "stochastic": 2}
XLIM, YLIM = (-3, 3), (-0.1, 2.3)
ROUNDING = 1e-9  # in J


def bump(params: Any, x: Any, exp: Any = np.exp) -> Any:
    center, height = params
    return height * exp(-((x - center) ** 2))


def loss(params: Any, batch: Any) -> Any:
    return jnp.mean((bump(params, batch.X[:, 0], jnp.exp) - batch.y) ** 2)


def lesson(*, seed: int = 0) -> iso.Lesson:
    # One bump is fitted to two: a narrow one that it fits badly, and a wide one that it fits well.
    x, wide = np.linspace(-3.5, 3.5, ROWS), np.array([1.3, 1.5])
    y = 1.9 * np.exp(-5.5 * (x + 1.3) ** 2) + bump(wide, x) + np.random.default_rng(seed).normal(0, 0.1, ROWS)
    problem = iso.Problem(loss, np.array([-1.9, 0.3]), data=iso.Dataset(x, y))
    local, best = (
        iso.curvature(problem, iso.descend(problem, learning_rate=0.5, start=start, steps=STEPS).params[-1])
        for start in (problem.params, wide)
    )

    # A run has escaped if it ends lower than anything in the local minimum's basin.
    settings: dict[str, Any] = {"learning_rates": RATES, "steps": STEPS, "record_every": 1}
    batch = iso.descend_many(problem, **settings)
    noisy = iso.descend_many(problem, seeds=range(seed, seed + SEEDS), batch_size=1, **settings)
    below = local.value - ROUNDING
    escaped = {"batch": batch.final_values < below, "stochastic": noisy.final_values < below}
    shares = {"batch": 1.0 * escaped["batch"], "stochastic": escaped["stochastic"].mean(axis=0)}

    # Of the runs that escape, the one that is drawn takes the median time.
    waits = np.argmax(noisy.values[:, SHOWN] < below, axis=1)
    freed = sorted(np.flatnonzero(escaped["stochastic"][:, SHOWN]), key=waits.__getitem__)
    drawn = int(freed[len(freed) // 2]) if freed else 0
    paths = {"batch": batch[SHOWN], "stochastic": noisy[drawn, SHOWN]}

    def fits(step: float) -> list[draw.Layer]:
        along = np.linspace(x[0], x[-1], 120)
        return [
            draw.Line(along, bump(paths[name].params[int(step)], along), color=COLORS[name]) for name in paths
        ]

    def swarm(step: float) -> list[draw.Layer]:
        points = noisy.params[:, SHOWN, int(step)].T
        return [draw.Dots(*points, color=4, marker="o", size=7, on_top=True, label=f"all {SEEDS} noisy runs")]

    grid = iso.surface(problem, xlim=XLIM, ylim=YLIM)
    levels = np.linspace(best.value, 1.1 * np.mean(y**2), 10)[1:]  # up to a little over a flat line's J
    layers = [
        draw.Contours(grid.x, grid.y, grid.values, levels=levels),
        draw.Trail(paths["batch"].params, color=COLORS["batch"], width=4.5, label="batch"),
        draw.Trail(
            paths["stochastic"].params,
            color=COLORS["stochastic"],
            width=1.4,
            dash="solid",
            label="stochastic",
        ),
        draw.Changing(swarm),
        draw.Point(problem.params, "start", kind="start"),
        draw.Point(local.point, f"local: J = {draw.number(local.value, 2)}", kind="ring"),
        draw.Point(best.point, f"global: J = {draw.number(best.value, 2)}", kind="star"),
    ]
    surface = draw.Panel(layers, xlabel="centre c", ylabel="height h", xlim=XLIM, ylim=YLIM)
    lines = [draw.Line(RATES, 100 * shares[name], color=COLORS[name], markers=True) for name in shares]
    escapes = draw.Panel(
        [draw.Rule(x=RATES[SHOWN]), *lines], xlabel="learning rate η", ylabel="% that escape"
    )

    verdict = "batch does too" if escaped["batch"][SHOWN] else "batch descent stays"
    eigenvalues = " and ".join(draw.number(value, 2) for value in local.eigenvalues)
    by_rate = {
        f"escape at η = {rate}": f"{shares['stochastic'][index]:.0%}" for index, rate in enumerate(RATES)
    }
    slide = iso.Slide(
        [surface, [draw.Panel([draw.Dots(x, y), draw.Changing(fits)], xlabel="x", ylabel="y"), escapes]],
        widths=[1.7, 1],
        headline=f"{len(freed)} of {SEEDS} noisy runs escape a local minimum; {verdict}",
        caption=f"J = mean squared loss of h·exp(−(x − c)²); synthetic, n = {ROWS}, raw units. "
        f"{STEPS} updates at η = {RATES[SHOWN]}; stochastic takes one row each, "
        f"seeds {seed} to {seed + SEEDS - 1} (drawn: {seed + drawn}). "
        f"A run escapes if it ends below the local minimum, whose Hessian has eigenvalues {eigenvalues}.",
        alt="A surface with two hollows. Batch descent settles in the shallow one, and stochastic runs "
        f"wander about it. The share that escape to the deep one goes from {shares['stochastic'][0]:.0%} "
        f"at the lowest rate to {shares['stochastic'][-1]:.0%} at the highest.",
        clock=draw.Clock(STEPS, lambda step: f"update {int(step)}", pace="even", stops=126),
        numbers=by_rate,
    )
    evidence = {"x": x, "y": y, "local": local, "best": best, "rates": RATES, "escaped": escaped}
    return iso.Lesson("local-minima", slide, evidence | {"runs": noisy, "paths": paths})


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
