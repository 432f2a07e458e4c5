"""Two ReLUs make a hinge: its curve, its surface on training and held-out rows, and a dead unit."""

from typing import Any

import numpy as np

import isoloss as iso
from isoloss import draw

ROWS, HELD_OUT, NOISE = 16, 200, 0.4
STEPS, RATE = 150, 0.1
A_LIMITS, K_LIMITS = (-4.0, 1.5), (-1.5, 4.0)
STARTS = {"live": {"a": 0.8, "k": -0.6}, "dead": {"a": -3.3, "k": 3.5}}
COLORS = {"live": 1, "dead": 2}


def lesson(*, seed: int = 0) -> iso.Lesson:
    rows = {
        "training": iso.classics.two_relus_data(ROWS, noise=NOISE, seed=seed),
        "held-out": iso.classics.two_relus_data(HELD_OUT, noise=NOISE, seed=seed + 1),
    }
    problems = {name: iso.classics.two_relus(data) for name, data in rows.items()}
    slices = {name: iso.Slice(problem) for name, problem in problems.items()}
    grids = {name: section.surface(A_LIMITS, K_LIMITS) for name, section in slices.items()}
    minima = {name: section.minimum() for name, section in slices.items()}
    paths = {
        name: iso.descend(problems["training"], learning_rate=RATE, start=start, steps=STEPS)
        for name, start in STARTS.items()
    }
    points = {name: slices["training"].coordinates(path.params) for name, path in paths.items()}
    levels = minima["held-out"].value + np.geomspace(0.1, 20, 8)

    def curve(point: Any, color: int | str) -> draw.Line:
        a, k = point
        x = np.sort([-2, -1, min(k, 3), 3])
        return draw.Line(x, np.maximum(x + 1, 0) + a * np.maximum(x - k, 0), color=color, width=4)

    def reached(path: np.ndarray, step: float) -> list[float]:
        return [np.interp(step, np.arange(len(path)), column) for column in path.T]

    def losses(point: Any) -> dict[str, float]:
        return {name: float(section.evaluate(point)[0]) for name, section in slices.items()}

    dots = [
        draw.Dots(rows["held-out"].X[:, 0], rows["held-out"].y, size=5, alpha=0.6, label="held-out"),
        draw.Dots(rows["training"].X[:, 0], rows["training"].y, color="ink", size=10, label="training"),
    ]
    table = draw.Panel(dots, title="ReLU(x + 1) + a·ReLU(x − k)", xlabel="x", ylabel="y", ylim=(-2, 4.5))
    plane = draw.Panel([], xlabel="change of slope a", ylabel="kink k", xlim=A_LIMITS, ylim=K_LIMITS)
    training, held_out = (
        plane.plus(
            draw.Contours(grid.x, grid.y, grid.values, levels=levels),
            draw.Point(minima[name].params, kind="star", label="minimum"),
            title=f"{name.capitalize()} loss",
        )
        for name, grid in grids.items()
    )
    training = training.plus(
        draw.Band(A_LIMITS, rows["training"].X.max(), K_LIMITS[1], color=COLORS["dead"], alpha=0.18),
        draw.Point(points["dead"][0], "flat: gradient 0", kind="note", color=COLORS["dead"]),
    )

    def picture(curves: draw.Layer, marks: list[draw.Layer], **words: Any) -> iso.Slide:
        columns = [table.plus(curves), training.plus(*marks), held_out.plus(*marks)]
        return iso.Slide(columns, widths=[1.2, 1, 1], **words)

    def curves(step: float) -> list[draw.Layer]:
        return [curve(reached(points[name], step), COLORS[name]) for name in ("dead", "live")]

    setting = (
        f"J = mean squared loss; synthetic, raw units, {ROWS} training and {HELD_OUT} held-out rows; "
        f"seed {seed}. Tinted: k is past every training x, so the unit is dead."
    )
    ends = {name: losses(path[-1]) for name, path in points.items()}
    trained, tested = (draw.number(value, 2) for value in ends["live"].values())
    learns = ends["live"]["held-out"] < ends["dead"]["held-out"] / 2
    slide = picture(
        draw.Changing(curves),
        [
            *(draw.Trail(path, color=COLORS[name], label=f"{name} unit") for name, path in points.items()),
            draw.Point(points["live"][0], "start", kind="start"),
        ],
        headline=f"A live ReLU {'learns' if learns else 'moves but misses'} the bend; a dead one never moves",
        caption=f"{setting} After {STEPS} updates at η = {RATE} the live unit has J = {trained}, "
        f"and {tested} held out.",
        alt="A bent line through noisy points, beside its loss over a and k on training and held-out rows. "
        "One path descends a curved valley; another starts on the plateau where the unit is dead, and stays.",
        clock=draw.Clock(STEPS, lambda step: f"update {int(step)}"),
        numbers={
            f"{name} unit, {kind} J": draw.number(value)
            for name in ends
            for kind, value in ends[name].items()
        },
    )

    def at(a: float, k: float) -> iso.Slide:
        values = {f"{name} J": draw.number(value) for name, value in losses((a, k)).items()}
        found = ", ".join(f"{name} = {value}" for name, value in values.items())
        result = "the unit is dead on every training row" if k >= rows["training"].X.max() else found
        headline = f"a = {draw.number(a)}, k = {draw.number(k)}: {result}"
        alt = f"The curve over the data, and its point on the training and held-out surfaces, for {headline}."
        return picture(
            curve((a, k), "accent"),
            [draw.Point((a, k), kind="ring")],
            headline=headline,
            caption=setting,
            alt=alt,
            numbers=values,
        )

    sliders = {"a": [-3.5, -3.0, -2.5, -2.0, -1.5, -1.0, 0.0, 1.0], "k": [-1.0, 0.0, 0.5, 1.0, 1.5, 2.0, 3.5]}
    page = iso.Page(at, sliders, title="Two ReLUs make a hinge", start={"a": -1.0, "k": 0.0})
    evidence = {"rows": rows, "surfaces": grids, "minima": minima, "paths": paths, "ends": ends}
    return iso.Lesson("relu-hinge", slide, evidence, page)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
