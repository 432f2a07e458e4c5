"""Dropout on a linear model's inputs is, on average, a weighted ridge penalty."""

import itertools
from functools import cache

import numpy as np

import isoloss as iso
from isoloss import draw

MASKS = np.array(list(itertools.product((1, 0), repeat=2)))
NAMES = ("Both kept", "x₂ dropped", "x₁ dropped", "Both dropped")
SHARES = np.linspace(0, 0.75, 16)  # the film's values of p
STILL = 10  # the index of the one that the slide shows


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    scaled = iso.datasets.two_features(data or iso.datasets.diabetes(["bmi", "bp"]))
    # The features keep their own units, for their variances are what weights the penalty.
    X = scaled.original_X - scaled.original_X.mean(axis=0)
    variances = X.var(axis=0)
    section = iso.Slice(iso.linear_regression(iso.Dataset(X, scaled.y)))
    free = section.minimum().params
    reach = 1.05 * np.linalg.norm(free * X.std(axis=0)) / X.std(axis=0)
    x, y = np.linspace(free / 2 - reach, free / 2 + reach, 71).T
    points = np.stack(np.meshgrid(x, y), axis=-1)
    loss = section.evaluate(points)[0]

    # Axes: p, mask, then the grid. Dropping an input is dropping its weight, and scaling up the other.
    surfaces = np.array([[section.evaluate(points * mask / (1 - p))[0] for mask in MASKS] for p in SHARES])
    chances = np.array([np.where(MASKS, 1 - p, p).prod(axis=1) for p in SHARES])
    means = np.einsum("pm,pmyx->pyx", chances, surfaces)
    formulas = np.array([loss + p / (1 - p) * points**2 @ variances for p in SHARES])
    gap = np.abs(means / formulas - 1).max()

    @cache
    def optimum(index: int) -> np.ndarray:
        """Weighting by variance is plain ridge on standardised features."""
        ridge = iso.linear_regression(scaled, penalty=iso.L2(SHARES[index] / (1 - SHARES[index])))
        return scaled.to_original_units(iso.solve(ridge).params).weights

    rises = (np.arange(1, 14) / 4) ** 2 * (section.evaluate([0, 0])[0] - section.minimum().value)
    levels = section.minimum().value + rises

    def one_mask(mask: int) -> draw.Panel:
        return draw.Panel(
            [draw.Changing(lambda index: [draw.Contours(x, y, surfaces[index, mask], levels=levels)])],
            title=lambda index: f"{NAMES[mask]}: {chances[index, mask]:.0%}",
            xlabel="w₁" if mask % 2 else "",
            ylabel="w₂" if mask < 2 else "",
            xlim=(x[0], x[-1]),
            ylim=(y[0], y[-1]),
            xticks={0: "0"},
            yticks={0: "0"},
        )

    def mean(index: int) -> list[draw.Layer]:
        heights = means[index].min() + rises
        formula = "ridge: loss + p/(1 − p) Σ var(xⱼ) wⱼ²"
        return [
            draw.Contours(x, y, means[index], levels=heights),
            *(
                draw.Level(x, y, formulas[index], level, dash="dashed", width=2.6, label=formula)
                for level in heights[:3]
            ),
            draw.Point(optimum(index), kind="ring", label="dropout's optimum"),
        ]

    axes = [draw.Rule(x=0, width=0.9, dash="solid"), draw.Rule(y=0, width=0.9, dash="solid")]
    average = draw.Panel(
        [draw.Changing(mean), *axes, draw.Point(free, kind="star", label="least squares")],
        title="Their mean, weighted by chance",
        xlabel=f"w₁: {scaled.feature_names[0]}",
        ylabel=f"w₂: {scaled.feature_names[1]}",
        xlim=(x[0], x[-1]),
        ylim=(y[0], y[-1]),
    )
    slide = iso.Slide(
        [[one_mask(0), one_mask(1)], [one_mask(2), one_mask(3)], average],
        widths=[1, 1, 2.1],
        headline="Averaged over its masks, dropout is a weighted ridge penalty",
        caption=f"Mean squared loss; {scaled.name or 'data'}, n = {len(X):,}, centred, in own units with "
        f"variances {' and '.join(map(draw.number, variances))}; intercept refitted. Each input is dropped "
        "with chance p, else scaled by 1/(1 − p). Largest relative gap between mean and formula: "
        f"{draw.number(gap, 1)}.",
        alt="Four small surfaces, one for each dropout mask: a bowl, two troughs and a flat sheet. Their "
        "mean is a bowl that matches the dashed contours of a ridge objective, its optimum pulled towards "
        "zero.",
        clock=draw.Clock(
            len(SHARES) - 1, lambda index: f"p = {SHARES[index]:.2f}", pace="whole", still=STILL
        ),
        numbers=lambda index: dict(zip(scaled.feature_names, map(draw.number, optimum(index)), strict=True)),
    )
    evidence = {"X": X, "y": scaled.y, "share": SHARES[STILL], "points": points, "optimum": optimum(STILL)}
    return iso.Lesson(
        "dropout", slide, evidence | {"mean": means[STILL], "formula": formulas[STILL], "gap": gap}
    )


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
