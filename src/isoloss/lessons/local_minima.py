"""Noise sometimes carries stochastic descent out of a local minimum, where batch descent stays."""

from typing import Any

import jax.numpy as jnp
import numpy as np

import isoloss as iso
from isoloss import draw

ROWS, SEEDS, STEPS = 50, 100, 500
RATES = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4)
SHOWN = RATES.index(0.3)
STOCHASTIC = 2  # its colour


def bump(center: Any, height: Any, x: Any, exp: Any = np.exp) -> Any:
    return height * exp(-((x - center) ** 2))


def loss(params: Any, batch: Any) -> Any:
    return jnp.mean((bump(*params, batch.X[:, 0], jnp.exp) - batch.y) ** 2)


def lesson(*, seed: int = 0) -> iso.Lesson:
    # One bump is fitted to two: a narrow one that it fits badly, and a wide one that it fits well.
    x = np.linspace(-3.5, 3.5, ROWS)
    y = (
        1.9 * np.exp(-5.5 * (x + 1.3) ** 2)
        + bump(1.3, 1.5, x)
        + np.random.default_rng(seed).normal(0, 0.1, ROWS)
    )
    problem = iso.Problem(loss, np.array([-1.9, 0.3]), data=iso.Dataset(x, y))
    local, best = (
        iso.curvature(problem, iso.descend(problem, learning_rate=0.5, start=start, steps=STEPS).params[-1])
        for start in (problem.params, np.array([1.3, 1.5]))
    )

    # A run has escaped if it ends lower than anything in the local minimum's basin.
    settings: dict[str, Any] = {"learning_rates": RATES, "steps": STEPS, "record_every": 1}
    batch = iso.descend_many(problem, **settings)
    noisy = iso.descend_many(problem, seeds=range(seed, seed + SEEDS), batch_size=1, **settings)
    escaped = {
        name: runs.final_values < local.value - 1e-9
        for name, runs in (("batch", batch), ("stochastic", noisy))
    }
    shares = escaped["stochastic"].mean(axis=0)
    # Of the runs that escape, the one that is drawn takes the median time.
    waits = np.argmax(noisy.values[:, SHOWN] < local.value, axis=1)
    freed = sorted(np.flatnonzero(escaped["stochastic"][:, SHOWN]), key=waits.__getitem__) or [0]
    lucky, swarm = freed[len(freed) // 2], noisy.params[:, SHOWN]
    paths = {"batch": batch[SHOWN], "stochastic": noisy[lucky, SHOWN]}
    colors = dict(zip(paths, (0, STOCHASTIC), strict=True))

    def fits(step: float) -> list[draw.Layer]:
        along = np.linspace(x[0], x[-1], 120)
        return [
            draw.Line(along, bump(*path.params[int(step)], along), color=colors[name])
            for name, path in paths.items()
        ]

    grid = iso.surface(problem, xlim=(-3, 3), ylim=(-0.1, 2.3))
    surface = draw.Panel(
        [
            draw.Contours(
                grid.x, grid.y, grid.values, levels=np.linspace(best.value, np.mean(y**2) * 1.1, 10)[1:]
            ),
            *(
                draw.Trail(path.params, color=colors[name], width=1.2 if path.batch_size else 4.5, label=name)
                for name, path in paths.items()
            ),
            draw.Changing(
                lambda step: [
                    draw.Dots(
                        *swarm[:, int(step)].T,
                        color=1,
                        marker="o",
                        size=6,
                        on_top=True,
                        label=f"all {SEEDS} seeds",
                    )
                ]
            ),
            draw.Point(problem.params, "start", kind="start"),
            draw.Point(local.point, kind="ring", label=f"local: J = {draw.number(local.value, 2)}"),
            draw.Point(best.point, kind="star", label=f"global: J = {draw.number(best.value, 2)}"),
        ],
        xlabel="centre c",
        ylabel="height h",
        xlim=(grid.x[0], grid.x[-1]),
        ylim=(grid.y[0], grid.y[-1]),
    )
    escapes = draw.Panel(
        [
            draw.Rule(x=RATES[SHOWN]),
            draw.Line(RATES, 100 * shares, color=STOCHASTIC, markers=True),
            draw.Line(RATES, 100 * escaped["batch"], markers=True),
        ],
        xlabel="learning rate η",
        ylabel="% that escape",
        ylim=(-8, 108),
    )
    count = escaped["stochastic"][:, SHOWN].sum()
    headline = f"{count} of {SEEDS} noisy runs escape a local minimum; batch {'does too' if escaped['batch'][SHOWN] else 'descent stays'}"
    slide = iso.Slide(
        [surface, [draw.Panel([draw.Dots(x, y), draw.Changing(fits)], xlabel="x", ylabel="y"), escapes]],
        widths=[1.7, 1],
        headline=headline,
        caption=f"J = mean squared loss of h·exp(−(x − c)²); synthetic, n = {ROWS}, raw units. {STEPS} updates at η = {RATES[SHOWN]}; "
        f"stochastic takes one row each, seeds {seed} to {seed + SEEDS - 1} (drawn: {seed + lucky}). A run escapes if it ends below the local "
        f"minimum, whose Hessian has eigenvalues {' and '.join(draw.number(value, 2) for value in local.eigenvalues)}.",
        alt="A surface with two hollows. Batch descent settles in the shallow one, and a stochastic path wanders on "
        f"to the deep one. The share that escape goes from {shares[0]:.0%} at the lowest rate to {shares[-1]:.0%} at the highest.",
        clock=draw.Clock(STEPS, lambda step: f"update {int(step)}", pace="even"),
        numbers={f"escape at η = {rate}": f"{share:.0%}" for rate, share in zip(RATES, shares, strict=True)},
    )
    evidence = {
        "x": x,
        "y": y,
        "local": local,
        "best": best,
        "rates": RATES,
        "escaped": escaped,
        "runs": noisy,
        "paths": paths,
    }
    return iso.Lesson("local-minima", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
