"""Batch, mini-batch and stochastic descent race at equal work."""

import numpy as np

import isoloss as iso
from isoloss import panels

EPOCHS, SEEDS = 30, 40


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = data or iso.datasets.linear([1.5], rows=100, intercept=2.0, seed=seed)
    data = iso.datasets.strongest(data, 1).standardized()
    problem = iso.linear_regression(data)
    best = iso.solve(problem)
    start = (float(best.params.intercept - 1.5 * data.y.std()), float(-0.5 * best.params.weights[0]))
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
            record_every=-(-len(data.y) // (path.batch_size or len(data.y))),
        )
        early[name], late[name] = np.median(runs.values[:, [1, -1]] - best.value, axis=0)

    small = [name for name in paths if name != "batch"]
    leads = all(early[name] < early["batch"] for name in small)
    closer = all(late["batch"] < late[name] for name in small)
    headline = "Small batches start faster" if leads else "Full batch starts as fast as small batches"
    headline += (
        "; full batch finishes closer" if closer else f"; {min(late, key=late.__getitem__)} finishes closest"
    )

    def excess(values: dict[str, float]) -> str:
        return ", ".join(iso.draw.number(value, 2) for value in values.values())

    view = iso.Landscape(problem, paths)
    slide = iso.Slide(
        [panels.surface(view), [panels.data(view), panels.loss(view).plus(title="")]],
        widths=[1.55, 1],
        headline=headline,
        caption=f"{panels.caption(view)} Median J above the minimum over {SEEDS} seeds: "
        f"{excess(early)} after one epoch; {excess(late)} after {EPOCHS}.",
        alt="Three paths cross a bowl's contours to its minimum: full batch in even steps, the others sooner "
        f"but jittering. Beside them are the fitted lines and the loss curves. {headline}.",
        clock=view.clock(),
        numbers=view.numbers,
    )
    return iso.Lesson(
        "batch-sizes", slide, {"problem": problem, "paths": paths, "early": early, "late": late}
    )


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
