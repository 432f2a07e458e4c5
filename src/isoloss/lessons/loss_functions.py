"""Squared, absolute and Huber losses meet an outlier; hinge and logistic stand in for 0-1."""

from typing import Any

import numpy as np

import isoloss as iso
from isoloss import draw

ROWS, CLASS_ROWS, STATES, DELTA = 24, 100, 24, 1.0
FARTHEST = 10.0  # the outlier's last distance below the line, in deviations of the target
REGRESSION: dict[str, Any] = {
    "squared": iso.losses.squared,
    "Huber": iso.losses.Huber(DELTA),
    "absolute": iso.losses.absolute,
}
SURROGATES = {"hinge": iso.losses.hinge, "logistic": iso.losses.logistic}
COLORS: dict[str, Any] = {"squared": 2, "Huber": 1, "absolute": 0, "0-1": "muted", "hinge": 4, "logistic": 5}


def zero_one(prediction: Any, target: Any) -> Any:
    return 1.0 * (prediction * target <= 0)


def curves(losses: dict[str, Any], target: float, task: str, xlabel: str) -> draw.Panel:
    along = np.linspace(-3, 3, 301)
    lines = [draw.Line(along, losses[name](along, target), color=COLORS[name], label=name) for name in losses]
    return draw.Panel(lines, title=f"Losses for {task}", xlabel=xlabel, ylabel="loss", ylim=(-0.2, 4))


def contours(sections: dict[str, iso.Slice], xlim: Any, ylim: Any) -> list[draw.Layer]:
    """A ring of each loss's surface, and its minimum."""
    layers: list[draw.Layer] = []
    for name, section in sections.items():
        grid, lowest = section.surface(xlim, ylim, 61), section.minimum()
        level = np.quantile(grid.values, 0.14)
        layers.append(draw.Level(grid.x, grid.y, grid.values, level, color=COLORS[name], width=2.6))
        layers += [draw.Point(lowest.params, color=COLORS[name])] if lowest.converged else []
    return layers


def terraces(classes: iso.Dataset, xlim: Any, ylim: Any) -> draw.Layer:
    """The 0-1 loss's surface."""
    intercepts, slopes = (np.linspace(low, high, 200) for low, high in (xlim, ylim))
    errors = zero_one(intercepts[:, None] + slopes[:, None, None] * classes.X[:, 0], classes.signs()).mean(-1)
    levels = np.linspace(errors.min(), np.quantile(errors, 0.9), 6)[1::2] + 0.1 / len(classes.y)
    return draw.Contours(intercepts, slopes, errors, levels=np.unique(levels), width=0.6)


def plane(layers: list[draw.Layer], xlim: Any, ylim: Any) -> draw.Panel:
    return draw.Panel(
        layers, title="Their surfaces", xlabel="intercept", ylabel="slope", xlim=xlim, ylim=ylim
    )


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    table = iso.datasets.strongest(data or iso.datasets.diabetes(), 1)
    clean = iso.datasets.sample(table, ROWS, seed=seed).standardized()
    if not (np.ptp(clean.X) and np.ptp(clean.y)):
        raise ValueError(f"expected a sample whose feature and target both vary, got {clean!r}")
    x, y = clean.X[:, 0], (clean.y - clean.y.mean()) / clean.y.std()

    # One more row starts on the least-squares line, at the right-hand end, and is dragged down.
    heights = np.mean(x * y) * x.max() - np.linspace(0, FARTHEST, STATES)
    tables = [iso.Dataset(np.append(x, x.max()), np.append(y, height)) for height in heights]
    states = [
        {name: iso.Slice(iso.linear_regression(rows, loss=loss)) for name, loss in REGRESSION.items()}
        for rows in tables
    ]
    optima = {name: np.array([state[name].minimum().params for state in states]) for name in REGRESSION}
    moved = {name: float(np.hypot(*(path[-1] - path[0]))) for name, path in optima.items()}
    window = [(axis.min() - 0.4, axis.max() + 0.4) for axis in np.concatenate(list(optima.values())).T]
    dragged = plane([draw.Changing(lambda state: contours(states[state], *window))], *window)

    def fits(state: int) -> list[draw.Layer]:
        ends = np.array([x.min(), x.max()])
        lines = {name: np.polyval(path[state, ::-1], ends) for name, path in optima.items()}
        outlier = draw.Point((x.max(), heights[state]), "outlier", color="accent")
        return [outlier, *(draw.Line(ends, lines[name], color=COLORS[name], width=4) for name in lines)]

    xlabel, ylabel = (f"{name}, standardised" for name in (clean.feature_names[0], clean.target_name))
    rows = draw.Panel([draw.Dots(x, y, size=10), draw.Changing(fits)], xlabel=xlabel, ylabel=ylabel)

    classes = iso.datasets.sample(iso.datasets.two_classes(table), CLASS_ROWS, seed=seed).standardized()
    sections = {name: iso.Slice(iso.logistic_regression(classes, loss=name)) for name in SURROGATES}
    solutions = {name: section.minimum() for name, section in sections.items()}
    minima = [each.params for each in solutions.values() if each.converged]
    reach = sections["hinge"].window([(0, 0), *(1.7 * point for point in minima)])
    margins = curves({"0-1": zero_one} | SURROGATES, 1.0, "classification", "score for the true class")
    wedges = plane([terraces(classes, *reach), *contours(sections, *reach)], *reach)

    most, second, _ = sorted(moved, key=moved.__getitem__, reverse=True)
    ratio = f"{moved[most] / moved[second]:.1f} times as far as" if moved[second] else "but not"
    headline = f"One outlier drags the {most} fit {ratio} the {second} fit"
    sides = " against ".join(classes.class_names or (f"low {clean.target_name}", "high"))
    ending = "" if solutions["logistic"].converged else " They are separable, so logistic has no minimum."
    residuals = curves(REGRESSION, 0.0, "regression", "residual")
    slide = iso.Slide(
        [rows.plus(title="Three fitted lines"), [residuals, dragged], [margins, wedges]],
        headline=headline,
        caption=f"J = mean loss; Huber's δ = {DELTA:g}; {clean.name or 'data'}, standardised; seed {seed}. "
        f"Regression: {len(y)} rows and an added outlier. Classes: {len(classes.y)} rows, {sides}; "
        f"shaded wedges are 0-1's flat steps.{ending}",
        alt=f"Lines fitted under three losses; six losses' curves, and the contours of each. {headline}.",
        clock=draw.Clock(STATES - 1, pace="whole"),
        numbers={f"distance moved by the {name} fit": draw.number(moved[name]) for name in moved},
    )
    evidence = {"data": tables[-1], "optima": optima, "classes": classes, "classifiers": solutions}
    return iso.Lesson("loss-functions", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
