"""Descent from zero passes close to the ridge path, so stopping early acts like a penalty."""

import numpy as np

import isoloss as iso
from isoloss import draw, panels

TRAINING_ROWS, MOST_ROWS, SPLITS = 10, 500, 60
RATE, STEPS = 0.02, 1000  # two standardised features are stable at any rate below 0.5
STRENGTHS = np.append(np.geomspace(1e3, 1e-4, 600), 0.0)
HELPS = 0.01  # a smaller share of the test error saved does not count
NEAR = 0.15  # paths this close, as a share of the descent's reach, look alike


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = data or iso.datasets.diabetes(["cholesterol/HDL", "log triglycerides"])
    data = iso.datasets.two_features(data, rows=MOST_ROWS, seed=seed)
    if len(data.y) < 3 * TRAINING_ROWS:
        raise ValueError(
            f"expected {3 * TRAINING_ROWS} or more rows, to train, validate and test; got {data!r}"
        )

    # One split can be lucky, so the claim rests on many, and the picture shows the one with the median gain.
    share, runs, gains = (1 - TRAINING_ROWS / len(data.y)) / 2, [], np.zeros(SPLITS)
    for index in range(SPLITS):
        train, validation, test = iso.selection.split(
            data, validation=share, test=share, seed=seed * SPLITS + index
        )
        problem = iso.linear_regression(train)
        start = iso.LinearParams(np.zeros(2), np.mean(train.y))
        path = iso.descend(problem, start=start, learning_rate=RATE, steps=STEPS, record_every=1)
        stop = iso.selection.early_stopping(problem, path, validation)
        last = iso.LinearParams(path.params.weights[-1], path.params.intercept[-1])
        gains[index] = 1 - iso.selection.error(problem, stop.params, test) / iso.selection.error(
            problem, last, test
        )
        runs.append((problem, path, stop, validation, test))
    typical = int(np.argsort(gains)[SPLITS // 2])
    problem, path, stop = runs[typical][:3]
    ridge = iso.regularization_path(problem.replace(penalty=iso.L2(1.0)), STRENGTHS).params.weights
    gaps = np.linalg.norm(path.params.weights[:, None] - ridge, axis=2)
    distance = gaps.min(axis=1).max() / (np.linalg.norm(path.params.weights, axis=1).max() or 1.0)
    strength = STRENGTHS[gaps[stop.index].argmin()]

    points = np.vstack([path.params.weights, ridge])
    room = 0.22 * (np.ptp(points, axis=0).max() or 1.0)
    xlim, ylim = zip(points.min(axis=0) - room, points.max(axis=0) + room, strict=True)
    view = iso.Landscape(problem, {"descent": path}, clock="updates", xlim=xlim, ylim=ylim)
    surface = panels.surface(view).plus(
        draw.Line(*ridge.T, color="ball", dash="dashed", width=4, label="ridge, as λ falls"),
        draw.Point(stop.params.weights, f"stop at update {stop.step:,}", kind="ring"),
        title="Training loss",
        grow=True,
    )
    # Drawn at updates + 1, so that a logarithmic axis can show the start.
    curves = draw.Panel(
        [
            draw.Trail(np.column_stack([path.steps + 1, path.values]), color=0),
            draw.Trail(np.column_stack([path.steps + 1, stop.errors]), color=2),
            draw.Point((STEPS / 5, path.values[STEPS // 5]), "training", kind="note"),
            draw.Point((STEPS / 5, stop.errors[STEPS // 5]), "validation", kind="note", color=2),
            draw.Point((stop.step + 1, stop.errors[stop.index]), kind="ring"),
        ],
        title="Error along the descent",
        xlabel="updates",
        ylim=(0, 1.35 * max(path.values[0], stop.errors.max())),
        xscale="log",
        xticks={step + 1: f"{step:,}" for step in (0, 10, 100, STEPS)},
    )
    ranks, percents = np.arange(1, SPLITS + 1), 100 * np.sort(gains)
    bars = draw.Panel(
        [
            draw.Rule(y=0, width=0.9, dash="solid"),
            draw.Bars(ranks, percents, color="muted"),
            draw.Point((ranks[SPLITS // 2], 100 * gains[typical]), "this split", kind="ring"),
        ],
        title="Test error saved by stopping",
        xlabel=f"{SPLITS} splits, sorted",
        ylabel="per cent",
        xticks={},
    )
    wins = int(np.sum(gains > HELPS))
    claim = "Stopping early acts like ridge; it" if distance < NEAR else "Descent strays from ridge; stopping"
    headline = f"{claim} helps in {'' if wins > SPLITS / 2 else 'only '}{wins} of {SPLITS} splits"
    slide = iso.Slide(
        [surface, [curves, bars]],
        widths=[1.45, 1],
        headline=headline,
        caption=f"J = mean squared loss; {data.name or 'data'}; {problem.rows} training rows, standardised, "
        f"the rest halved for validation and test; intercept refitted; η = {RATE}; seed {seed}. Shown: the "
        f"median split. Paths differ by up to {distance:.0%} of ‖w‖₂. To help is to save over {HELPS:.0%}.",
        alt="Descent and the ridge path both run from zero towards least squares. Validation error is "
        f"least at update {stop.step:,}. Bars give the test error saved in each split. {headline}.",
        clock=view.clock(),
        numbers={
            "chosen update": str(stop.step),
            "nearest ridge strength": draw.number(strength),
            "test error saved": f"median {np.median(gains):.1%}, mean {gains.mean():.1%}",
        },
    )
    evidence = {"runs": runs, "gains": gains, "typical": typical, "distance": distance, "strength": strength}
    return iso.Lesson("early-stopping", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
