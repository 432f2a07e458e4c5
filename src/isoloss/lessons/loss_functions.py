"""Squared, absolute and Huber losses meet an outlier; hinge and logistic stand in for 0-1."""

from typing import Any

import numpy as np

import isoloss as iso
from isoloss import draw

ROWS, STATES = 24, 24
FARTHEST = 10.0  # the outlier's last height above the line, in deviations of the target
COLORS = {"squared": 2, "Huber": 1, "absolute": 0, "hinge": 4, "logistic": 5}


def zero_one(prediction: Any, target: Any) -> Any:
    return 1.0 * (prediction * target <= 0)


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    table = iso.datasets.strongest(data or iso.datasets.diabetes(), 1)
    classes = iso.datasets.sample(iso.datasets.two_classes(table), 100, seed=seed).standardized()
    clean = iso.datasets.sample(table, ROWS, seed=seed).standardized()
    if not (np.ptp(clean.X) and np.ptp(clean.y)):
        raise ValueError(f"expected a sample whose feature and target both vary, got {clean!r}")
    x, y = clean.X[:, 0], (clean.y - clean.y.mean()) / clean.y.std()
    losses: dict[str, Any] = {
        "squared": iso.losses.squared,
        "Huber": iso.losses.Huber(1.0),
        "absolute": iso.losses.absolute,
    }

    # One more row starts on the least-squares line, at the right-hand end, and is dragged down.
    heights = np.mean(x * y) * x.max() - np.linspace(0, FARTHEST, STATES)
    tables = [iso.Dataset(np.append(x, x.max()), np.append(y, height)) for height in heights]
    slices = {
        name: [iso.Slice(iso.linear_regression(rows, loss=loss)) for rows in tables]
        for name, loss in losses.items()
    }
    optima = {name: np.array([each.minimum().params for each in slices[name]]) for name in losses}
    moved = {name: float(np.hypot(*(path[-1] - path[0]))) for name, path in optima.items()}
    visited = np.concatenate(list(optima.values()))
    xlim, ylim = zip(visited.min(axis=0) - 0.4, visited.max(axis=0) + 0.4, strict=True)

    def contours(name: str, section: iso.Slice, limits: Any) -> list[draw.Layer]:
        grid, lowest = section.surface(*limits, 61), section.minimum()
        levels = np.quantile(grid.values, [0.05, 0.25])
        rings = draw.Contours(grid.x, grid.y, grid.values, levels=levels, color=COLORS[name], width=2)
        return [rings, draw.Point(lowest.params, color=COLORS[name])] if lowest.converged else [rings]

    def fits(state: int) -> list[draw.Layer]:
        ends = np.array([x.min(), x.max()])
        lines = [
            draw.Line(ends, np.polyval(optima[name][state, ::-1], ends), color=COLORS[name], width=4)
            for name in losses
        ]
        return [*lines, draw.Point((x.max(), heights[state]), "outlier", color="accent")]

    def surfaces(*limits: Any) -> list[draw.Layer]:
        return [
            draw.Changing(
                lambda state: [
                    layer for name in losses for layer in contours(name, slices[name][state], limits)
                ]
            )
        ]

    margins = {"hinge": iso.losses.hinge, "logistic": iso.losses.logistic}
    classifiers = {
        name: iso.Slice(iso.logistic_regression(classes, loss=loss)) for name, loss in margins.items()
    }
    solutions = {name: section.minimum() for name, section in classifiers.items()}
    reach = classifiers["hinge"].window(
        [(0, 0), *(1.7 * each.params for each in solutions.values() if each.converged)]
    )

    def terraces(*limits: Any) -> list[draw.Layer]:
        intercepts, slopes = (np.linspace(*ends, 200) for ends in limits)
        scores = intercepts[:, None] + slopes[:, None, None] * classes.X[:, 0]
        errors = zero_one(scores, classes.signs()).mean(axis=-1)
        steps = np.linspace(errors.min(), np.quantile(errors, 0.9), 6)[1:] + 0.1 / len(classes.y)
        return [
            draw.Contours(intercepts, slopes, errors, levels=np.unique(steps), width=0.6),
            *(layer for name in margins for layer in contours(name, classifiers[name], limits)),
        ]

    along = np.linspace(-3, 3, 301)

    def curves(named: dict[str, Any], target: float) -> list[draw.Layer]:
        return [
            draw.Line(along, loss(along, target), color=COLORS.get(name, "muted"), label=name)
            for name, loss in named.items()
        ]

    most, next_most, _ = sorted(moved, key=moved.__getitem__, reverse=True)
    headline = f"One outlier drags the {most} loss's fit farthest"
    if moved[next_most] > 0:
        headline = f"One outlier drags the {most} fit {moved[most] / moved[next_most]:.1f} times as far as the {next_most} fit"
    plane: dict[str, Any] = {"xlabel": "intercept", "ylabel": "slope"}
    slide = iso.Slide(
        [
            draw.Panel(
                [draw.Dots(x, y, size=10), draw.Changing(fits)],
                title="Three fits",
                xlabel=clean.feature_names[0],
                ylabel=clean.target_name,
            ),
            [
                draw.Panel(
                    curves(losses, 0.0),
                    title="One row's loss",
                    xlabel="residual",
                    ylabel="regression",
                    ylim=(-0.2, 4),
                ),
                draw.Panel(
                    curves({"0-1": zero_one} | margins, 1.0),
                    xlabel="margin: class × score",
                    ylabel="classes",
                    ylim=(-0.2, 4),
                ),
            ],
            [
                draw.Panel(
                    [draw.InView(surfaces)], title="Its surface and minimum", xlim=xlim, ylim=ylim, **plane
                ),
                draw.Panel([draw.InView(terraces)], xlim=reach[0], ylim=reach[1], **plane),
            ],
        ],
        widths=[1, 0.9, 1.1],
        headline=headline,
        caption=f"J = mean loss; Huber's δ = {losses['Huber'].delta:g}; {clean.name or 'data'}, standardised; seed {seed}. Regression: {len(y)} rows and an added outlier. "
        f"Classes: {len(classes.y)} rows, {' against '.join(classes.class_names or ('low', 'high'))}; 0-1's surface (shaded) is flat between its steps"
        + ("." if solutions["logistic"].converged else "; they are separable, so logistic has no minimum."),
        alt=f"Lines fitted under three losses, the curves of six losses, and the contours of each. {headline}.",
        clock=draw.Clock(STATES - 1, pace="whole"),
        numbers={
            f"distance moved by the {name} fit": draw.number(distance) for name, distance in moved.items()
        },
    )
    evidence = {
        "data": tables[-1],
        "optima": optima,
        "moved": moved,
        "classes": classes,
        "classifiers": solutions,
    }
    return iso.Lesson("loss-functions", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
