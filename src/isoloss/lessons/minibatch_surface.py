"""Each batch sees its own surface, and their gradients average to the full one."""

from typing import Any

import numpy as np

import isoloss as iso
from isoloss import draw, panels

ROWS, BATCH_SIZE = 45, 8
BATCH, SO_FAR = 2, 1  # colours
STEP = 0.35  # an arrow is one update at this rate


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = iso.datasets.sample(iso.datasets.strongest(data or iso.datasets.diabetes(), 1), ROWS, seed=seed)
    rows = len(data.y)
    if rows <= BATCH_SIZE or not (np.ptp(data.X) and np.ptp(data.y)):
        raise ValueError(f"expected over {BATCH_SIZE} rows whose feature and target both vary, got {data!r}")
    data = data.take(np.random.default_rng(seed).permutation(rows)).standardized()
    problem = iso.linear_regression(data)
    best, spread = iso.Slice(problem).minimum().params, data.y.std()
    xlim, ylim = (
        (middle - reach, middle + reach) for middle, reach in zip(best, (spread, 1.3 * spread), strict=True)
    )
    view = iso.Landscape(problem, xlim=xlim, ylim=ylim)

    def part(chosen: Any) -> iso.Slice:
        return iso.Slice(iso.linear_regression(data.take(chosen)))

    def gradient(section: iso.Slice) -> np.ndarray:
        return iso.curvature(section.problem, section.params_at(probe)).gradient[::-1]  # intercept first

    def contours(section: iso.Slice, color: int, label: str) -> list[draw.Layer]:
        grid, lowest = section.surface(xlim, ylim, 61), section.minimum()
        levels = grid.values.min() + (spread * np.array([0.2, 0.45])) ** 2
        rings = draw.Contours(grid.x, grid.y, grid.values, levels=levels, color=color, width=2.6, label=label)
        return [rings, draw.Point(lowest.params, color=color)] if lowest.unique else [rings]

    batches = np.split(np.arange(rows), range(BATCH_SIZE, rows, BATCH_SIZE))
    sections = [part(batch) for batch in batches]
    probe = best + spread * np.array([-0.7, -1.05])
    gradients, full = np.array([gradient(section) for section in sections]), gradient(view.slice)
    mean = np.average(gradients, axis=0, weights=[len(batch) for batch in batches])
    batch_rings = [contours(section, BATCH, "this batch") for section in sections]
    arrivals = [contours(part(slice(count + 1)), SO_FAR, "rows so far") for count in range(rows)]
    minima = np.array([section.minimum().params for section in sections])
    # The still shows a batch whose minimum is plainly off-centre, yet in view.
    telling = batches[np.argmin(np.abs(np.hypot(*(minima[:-1] - best).T) - spread / 2))]
    x = data.original_X[:, 0]
    ends = [x.argmin(), x.argmax()]

    def lit(row: int) -> list[draw.Layer]:
        batch = batches[row // BATCH_SIZE]
        return [
            draw.Line(x[ends], np.polyval(minima[row // BATCH_SIZE][::-1], data.X[ends, 0]), color=BATCH),
            draw.Dots(x[: row + 1], data.y[: row + 1], color=SO_FAR, marker="o", size=9, on_top=True),
            draw.Dots(x[batch], data.y[batch], color=BATCH, marker="o", size=17, hollow=True),
        ]

    def seen(row: int) -> list[draw.Layer]:
        index = row // BATCH_SIZE
        return [*batch_rings[index], draw.Arrows(probe, -STEP * gradients[index], color=BATCH, width=4)]

    whole = panels.surface(view, labels=False)
    headline = "Each batch sees its own surface; their mean step is the full step"
    slide = iso.Slide(
        [
            draw.Panel(
                [draw.Changing(lit), draw.Dots(x, data.y, size=8)],
                title="The rows",
                xlabel=data.feature_names[0],
                ylabel=data.target_name,
                ylim=(data.y.min() - spread / 4, data.y.max() + spread / 4),
            ),
            whole.plus(
                draw.Arrows(
                    probe, -STEP * gradients, color="muted", width=2, alpha=0.9, label="each batch's step"
                ),
                draw.Changing(seen),
                draw.Arrows(probe, -STEP * mean, width=4, label="their mean"),
                title=lambda row: f"Batch {row // BATCH_SIZE + 1} of {len(batches)}",
            ),
            whole.plus(
                draw.Changing(arrivals.__getitem__), title=lambda row: f"Rows so far: {row + 1} of {rows}"
            ),
        ],
        widths=[0.85, 1, 1],
        headline=headline,
        caption=f"{panels.caption(view)} Shaded: all rows. "
        f"Batches of {BATCH_SIZE} (the last has {len(batches[-1])}); steps at η = {STEP:g}; seed {seed}. "
        f"Weighted by size, their gradients average to ({', '.join(map(draw.number, mean))}); "
        f"the full one is ({', '.join(map(draw.number, full))}).",
        alt="A batch's rows are ringed, and its contours lie over those of all rows. The batches' steps fan "
        "out round their mean. As rows arrive one at a time, a trough closes into the full bowl.",
        clock=draw.Clock(rows - 1, pace="whole", still=int(telling[3])),
        numbers={
            f"gradient of batch {index + 1}": ", ".join(map(draw.number, each))
            for index, each in enumerate(gradients)
        },
    )
    evidence = {
        "data": data,
        "batches": batches,
        "point": probe,
        "gradients": gradients,
        "mean": mean,
        "full": full,
    }
    return iso.Lesson("minibatch-surface", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
