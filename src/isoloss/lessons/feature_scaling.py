"""Raw features make a ravine, and standardised ones a bowl that descent crosses in a few steps."""

import numpy as np

import isoloss as iso
from isoloss import draw, panels

MOST_STEPS, MOST_ROWS = 2000, 5000
ARRIVED = 1e-3  # the share of J's fall that may be left


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = iso.datasets.strongest(data or iso.datasets.diabetes(), 2)
    data = iso.datasets.sample(data, MOST_ROWS, seed=seed)
    # Centring takes the intercept out of the problem, so that the two pictures differ in scale alone.
    raw = iso.Dataset(
        data.X - data.X.mean(axis=0), data.y - data.y.mean(), data.feature_names, data.target_name, data.name
    )
    conditions, rates, steps, surfaces, curves, words = {}, {}, {}, [], [], {}
    for name, rows, color in (("raw", raw, 2), ("standardised", raw.standardized(), 1)):
        problem = iso.linear_regression(rows, intercept=False)
        best, bowl = iso.solve(problem), iso.curvature(problem)
        if not (best.unique and best.params.weights.any() and np.ptp(data.y)):
            raise ValueError(f"expected two distinct features that help to predict the target, got {data!r}")
        # Each gets the best fixed rate that there is for its bowl.
        conditions[name], rates[name] = bowl.condition_number, 2 / bowl.eigenvalues.sum()
        path = iso.descend(problem, learning_rate=rates[name], steps=MOST_STEPS, record_every=1)
        left = (path.values - best.value) / (path.values[0] - best.value)
        steps[name] = int(np.argmax(left < ARRIVED)) or None
        shown = slice((steps[name] or MOST_STEPS) + 1)
        words[name] = f"{steps[name]:,}" if steps[name] else f"over {MOST_STEPS:,}"

        view = iso.Landscape(problem, solution=best)
        points = view.slice.coordinates(path.params)[shown]
        xlim, ylim = view.slice.window(points)
        surfaces.append(
            panels.surface(view, labels=False).plus(
                draw.Trail(
                    points, color=color, width=1.8 if len(points) > 30 else 3.5, dash="solid", step_marks=True
                ),
                draw.Point(points[0], "start", kind="start"),
                title=f"{name.capitalize()} features\ncondition number {draw.number(conditions[name], 2)}",
                xlim=xlim,
                ylim=ylim,
                equal=True,
            )
        )
        curves.append(
            draw.Trail(np.column_stack([path.steps, np.maximum(left, 1e-16)])[shown], color=color, label=name)
        )

    before, after = (steps[name] or np.inf for name in steps)
    verb = "cuts" if after < before else "raises"
    headline = f"Standardising {verb} the updates from {words['raw']} to {words['standardised']}"
    if before == after:
        headline = f"Standardising changes nothing here: the updates stay at {words['raw']}"
    race = draw.Panel(
        [*curves, draw.Rule(y=ARRIVED)],
        title="Share of J's fall\nstill to come",
        xlabel="updates",
        yscale="log",
        ylim=(ARRIVED / 50, 2),
        yticks={share: f"{100 * share:g}%" for share in (1, 0.1, 0.01, ARRIVED)},
    )
    deviations = " and ".join(map(draw.number, raw.X.std(axis=0)))
    slide = iso.Slide(
        [*surfaces, race],
        widths=[1.15, 1.15, 0.8],
        headline=headline,
        caption=f"J = mean squared loss; {data.name or 'data'}, n = {len(data.y):,}, centred; "
        f"raw deviations {deviations}. The condition number is λmax/λmin of the Hessian. Each has its best "
        f"fixed rate, 2/(λmax + λmin) = {' and '.join(map(draw.number, rates.values()))}, and stops at the "
        "dashed line.",
        alt="Descent on the contours of raw and of standardised features, whose condition numbers are "
        f"{' and '.join(map(draw.number, conditions.values()))}. {headline}.",
        clock=draw.Clock(min(max(before, after), MOST_STEPS), lambda time: f"update {int(time):,}"),
        numbers={
            name: f"condition number {draw.number(conditions[name])}, {words[name]} updates" for name in words
        },
    )
    evidence = {"data": data, "conditions": conditions, "rates": rates, "steps": steps}
    return iso.Lesson("feature-scaling", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
