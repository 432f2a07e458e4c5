"""On separable data, logistic regression's weights run away until they are penalised."""

import numpy as np

import isoloss as iso
from isoloss import draw, panels

STRENGTH, RATE, STEPS, MOST_ROWS = 0.03, 1.0, 1000, 200
SURE = 0.9  # outside the tinted strip, a model gives one class at least this probability
SHOWN = np.unique(np.append(0, np.geomspace(1, STEPS, 50).round())).astype(int)  # the film's updates
NAMES = ("no penalty", "L2")
COLORS = (2, 1)


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = iso.datasets.two_classes(data or iso.datasets.two_blobs(50, separation=5.5, seed=seed))
    data = iso.datasets.two_features(data, rows=MOST_ROWS, seed=seed)
    problems = [iso.logistic_regression(data, penalty=iso.L2(strength)) for strength in (0.0, STRENGTH)]
    free, penalized = map(iso.solve, problems)
    start = iso.LinearParams(np.array([[0, -1], [1, 0]]) @ penalized.params.weights, 0.0)
    paths = [iso.descend(problem, learning_rate=RATE, start=start, steps=STEPS) for problem in problems]
    norms = np.array([np.linalg.norm(path.params.weights, axis=1) for path in paths])

    headline = "On separable data the weights run away, unless penalised"
    if free.converged:
        headline = "These classes overlap, so the weights stay finite unpenalised"

    optima = [solution.params.weights for solution in (free, penalized) if solution.converged]
    visited = np.vstack([*(path.params.weights for path in paths), *optima])

    def surface(which: int, solution: iso.Solution) -> draw.Panel:
        weights, color = paths[which].params.weights[SHOWN], COLORS[which]
        ending: draw.Layer = draw.Point(solution.params.weights, "minimum", kind="ring")
        if not solution.converged:
            onward = weights[-1] - weights[-2]
            onward *= 0.17 * norms[which, -1] / np.linalg.norm(onward)
            beyond = [
                draw.Arrows(weights[-1], onward, color=color, width=3.5),
                draw.Point(weights[-1], "no minimum", kind="note", color=color),
            ]
            ending = draw.Changing(lambda k: beyond if SHOWN[k] == STEPS else [])
        return panels.closeup(iso.Landscape(problems[which], resolution=61), visited, margin=0.22).plus(
            draw.Trail(weights, color=color),
            draw.Point(weights[0], "start", kind="start"),
            ending,
            title=lambda k: f"{('No penalty', 'With L2')[which]}: ‖w‖₂ = {norms[which, SHOWN[k]]:.2f}",
        )

    def boundaries(k: int) -> list[draw.Boundary]:
        strip: dict = {
            "margin": np.log(SURE / (1 - SURE)),
            "margin_label": f"probability {1 - SURE:.1f} to {SURE}",
        }
        return [
            draw.Boundary(*(part[SHOWN[k]] for part in path.params), color=color, label=name, **strip)
            for path, color, name in zip(paths, COLORS, NAMES, strict=True)
        ][::-1]

    growth = ", ".join(f"{norms[0, step]:.1f}" for step in (STEPS // 100, STEPS // 10, STEPS))
    slide = iso.Slide(
        [
            panels.classes(data).plus(draw.Changing(boundaries), title="Decision boundaries"),
            surface(0, free),
            surface(1, penalized),
        ],
        headline=headline,
        caption=f"J = mean logistic loss + λ Σw², λ = 0 or {STRENGTH}; {problems[0].describe_data()}; "
        f"intercept refitted on the surfaces. Full batch, η = {RATE:g}; seed {seed}. Unpenalised, ‖w‖₂ is "
        f"{growth} after {STEPS // 100}, {STEPS // 10} and {STEPS:,} "
        f"updates{'' if free.converged else ', and J has no minimum'}.",
        alt="Two classes with two decision boundaries, each in a strip where its model is unsure, beside a "
        f"descent on the logistic loss without a penalty and one with. {headline}.",
        clock=draw.Clock(len(SHOWN) - 1, lambda k: f"update {SHOWN[k]:,}", pace="whole"),
        numbers=lambda k: {
            f"‖w‖₂, {name}": draw.number(norm) for name, norm in zip(NAMES, norms[:, SHOWN[k]], strict=True)
        },
    )
    evidence = {"data": data, "strength": STRENGTH, "free": free, "penalized": penalized, "paths": paths}
    return iso.Lesson("logistic", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
