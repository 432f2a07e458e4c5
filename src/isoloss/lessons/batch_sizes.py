"""Batch, mini-batch and stochastic descent race at equal work."""

import numpy as np

import isoloss as iso
from isoloss import draw, panels

EPOCHS, SEEDS, MOST_ROWS = 40, 40, 100


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = iso.datasets.strongest(data or iso.datasets.diabetes(), 1)
    data = iso.datasets.sample(data, MOST_ROWS, seed=seed).standardized()
    if len(data.y) < 4 or not (np.ptp(data.X) and np.ptp(data.y)):
        raise ValueError(f"expected 4 or more rows whose feature and target both vary, got {data!r}")
    problem = iso.linear_regression(data)
    best = iso.solve(problem)
    start = (float(best.params.intercept - 1.5 * data.y.std()), float(best.params.weights[0] - data.y.std()))
    paths = iso.descents(problem, start=start, epochs=EPOCHS, seed=seed)

    # One run can be lucky, so the claim rests on many shuffles of the rows.
    early, late = {}, {}
    for name, path in paths.items():
        runs = iso.descend_many(
            problem,
            seeds=range(seed, seed + SEEDS),
            start=start,
            epochs=EPOCHS,
            batch_size=path.batch_size,
            learning_rate=path.learning_rate,
            record_every=path.steps[-1] // EPOCHS,
        )
        early[name], late[name] = np.median(runs.values[:, [1, -1]] - best.value, axis=0)

    leads = max(early, key=early.__getitem__) == "batch"
    closest = min(late, key=late.__getitem__)
    headline = "Small batches start faster" if leads else "Full batch keeps up at the start"
    headline += "; full batch finishes closer" if closest == "batch" else f"; {closest} finishes closest"

    def excess(values: dict[str, float]) -> str:
        return " / ".join(draw.number(value, 2) for value in values.values())

    points = np.concatenate([iso.Slice(problem).coordinates(path.params) for path in paths.values()])
    low, high = points.min(axis=0) - 0.15 * data.y.std(), points.max(axis=0) + 0.15 * data.y.std()
    view = iso.Landscape(problem, paths, xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    first_epoch = iso.Landscape(problem, iso.descents(problem, start=start, epochs=1, seed=seed))
    slide = iso.Slide(
        [
            panels.surface(view).plus(title="", grow=True),
            [
                panels.data(first_epoch).plus(title="Fits in the first epoch"),
                panels.loss(view).plus(title=""),
            ],
        ],
        widths=[1.55, 1],
        headline=headline,
        caption=f"{panels.caption(view)} Median J above the minimum over {SEEDS} seeds: "
        f"{excess(early)} after one epoch; {excess(late)} after {EPOCHS}.",
        alt="Three paths cross a bowl's contours to its minimum: full batch in even steps, the others "
        f"jittering. Beside them are the lines fitted after one epoch, and the loss curves. {headline}.",
        clock=view.clock(),
        numbers=view.numbers,
    )
    evidence = {"problem": problem, "paths": paths, "early": early, "late": late}
    return iso.Lesson("batch-sizes", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
