"""Each batch sees its own surface, and their gradients average to the full one."""

from functools import cache
from typing import Any

import numpy as np

import isoloss as iso
from isoloss import draw, panels

ROWS, BATCH_SIZE = 28, 6
HOLD = 4  # the film rests on a batch for as long as this many rows take to arrive
STEP = 0.35  # an arrow is one update at this rate


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = iso.datasets.sample(iso.datasets.strongest(data or iso.datasets.diabetes(), 1), ROWS, seed=seed)
    rows = len(data.y)
    if rows <= BATCH_SIZE or not (np.ptp(data.X) and np.ptp(data.y)):
        raise ValueError(f"expected over {BATCH_SIZE} rows whose feature and target both vary, got {data!r}")
    data = data.take(np.random.default_rng(seed).permutation(rows)).standardized()
    problem = iso.linear_regression(data)
    best, spread = iso.Slice(problem).minimum().params, data.y.std()
    probe = best + spread * np.array([-1.0, -0.75])
    xlim, ylim = ((middle - 1.2 * spread, middle + 1.2 * spread) for middle in best)
    ylim = (ylim[0] + 0.3 * spread, ylim[1] - 0.3 * spread)
    view = iso.Landscape(problem, xlim=xlim, ylim=ylim)

    def part(chosen: Any) -> iso.Slice:
        return iso.Slice(iso.linear_regression(data.take(chosen)))

    def gradient(section: iso.Slice) -> np.ndarray:
        return iso.curvature(section.problem, section.params_at(probe)).gradient[::-1]  # intercept first

    batches = np.split(np.arange(rows), range(BATCH_SIZE, rows, BATCH_SIZE))
    gradients, full = np.array([gradient(part(batch)) for batch in batches]), gradient(view.slice)
    mean = np.average(gradients, axis=0, weights=[len(batch) for batch in batches])
    minima = np.array([part(batch).minimum().params for batch in batches])
    row_gradients = np.array([gradient(part([row])) for row in range(rows)])

    # The film shows each batch in turn, and then one that grows a row at a time.
    scenes = [(f"Batch {k + 1} of {len(batches)}", batch) for k, batch in enumerate(batches)]
    scenes += [(f"Adding rows: {count} of {rows}", np.arange(count)) for count in range(1, rows + 1)]
    order = [*np.repeat(range(len(batches)), HOLD), *range(len(batches), len(scenes))]
    x, ends = data.X[:, 0], np.array([data.X.min(), data.X.max()])

    @cache
    def layers(scene: int) -> tuple[list[draw.Layer], list[draw.Layer]]:
        """What these rows add to the picture of the data, and to that of the surface."""
        chosen = scenes[scene][1]
        grid, lowest = part(chosen).surface(xlim, ylim, 61), part(chosen).minimum()
        levels = grid.values.min() + (spread * np.array([0.15, 0.3, 0.45])) ** 2
        lit: list[draw.Layer] = [draw.Dots(x[chosen], data.y[chosen], color=1, size=13, on_top=True)]
        seen: list[draw.Layer] = [
            draw.Contours(grid.x, grid.y, grid.values, levels=levels, color=1, width=2.6, label="this batch"),
            draw.Arrows(probe, -STEP * row_gradients[chosen].mean(axis=0), color=1, width=3.2),
        ]
        if lowest.unique:
            lit.append(draw.Line(ends, np.polyval(lowest.params[::-1], ends), color=1))
            seen.append(draw.Point(lowest.params, color=1))
        return lit, seen

    table = draw.Panel(
        [draw.Dots(x, data.y, size=9), draw.Changing(lambda time: layers(order[time])[0])],
        title=lambda time: scenes[order[time]][0],
        xlabel=f"{data.feature_names[0]}, standardised",
        ylabel=data.target_name,
        ylim=(data.y.min() - spread / 4, data.y.max() + spread / 4),
    )
    surface = panels.surface(view, labels=False).plus(
        draw.Changing(lambda time: layers(order[time])[1]),
        draw.Arrows(probe, -STEP * gradients, color="muted", width=2, alpha=0.9, label="each batch's step"),
        draw.Arrows(probe, -STEP * mean, width=6, label="their mean"),
        title="Its surface, over that of all rows",
        xlabel="intercept",
        ylabel="slope",
    )
    # The still shows a batch whose minimum is plainly off-centre, yet in view.
    telling = int(np.argmin(np.abs(np.hypot(*(minima[:-1] - best).T) - spread / 2)))
    slide = iso.Slide(
        [table, surface],
        widths=[1, 1.3],
        headline="Each batch sees its own surface; their mean step is the full step",
        caption=f"{panels.caption(view)} "
        f"Batches of {BATCH_SIZE} (the last has {len(batches[-1])}); steps at η = {STEP:g}; seed {seed}. "
        f"Weighted by size, their gradients average to ({', '.join(map(draw.number, mean))}); "
        f"the full one is ({', '.join(map(draw.number, full))}).",
        alt="A batch's rows are lit, and its contours lie over those of all rows. The batches' steps fan "
        "out round their mean. Then rows arrive one at a time, and a trough closes into the full bowl.",
        clock=draw.Clock(len(order) - 1, pace="whole", still=telling * HOLD),
        numbers={
            f"gradient of batch {k + 1}": ", ".join(map(draw.number, each))
            for k, each in enumerate(gradients)
        },
    )
    evidence = {"data": data, "batches": batches, "point": probe, "gradients": gradients}
    return iso.Lesson("minibatch-surface", slide, evidence | {"mean": mean, "full": full})


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
