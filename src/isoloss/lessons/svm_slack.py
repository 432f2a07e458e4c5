"""A support vector machine is hinge loss with L2: C trades a wide margin against slack."""

import numpy as np

import isoloss as iso
from isoloss import draw, panels

COSTS = np.geomspace(0.01, 10, 37)  # the film's values of C
STILL = 12  # the index of the one that the slide shows
MOST_ROWS = 150
ROUNDING = 1e-7  # a row with less slack than this lies on the margin


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = iso.datasets.two_classes(data or iso.datasets.wine(["alcohol", "proline"]))
    data = iso.datasets.two_features(data, rows=MOST_ROWS, seed=seed)
    signs = data.signs()

    # ½Σw² + C Σ slack, divided by nC, is the mean hinge loss + λ Σw².
    problem = iso.logistic_regression(data, loss="hinge")
    fits = [iso.solve(problem.replace(penalty=iso.L2(1 / (2 * len(signs) * C)))).params for C in COSTS]
    norms = np.array([np.linalg.norm(fit.weights) for fit in fits])
    if norms.min() < ROUNDING:
        raise ValueError(
            f"expected classes that a line can partly separate, but on {' and '.join(data.feature_names)} "
            "the best linear machine calls every row the larger class"
        )
    widths = 2 / norms
    slack = np.array([np.maximum(0, 1 - signs * (data.X @ fit.weights + fit.intercept)) for fit in fits])
    totals = slack.sum(axis=1)

    headline = "Raising C, the price of slack, narrows the margin"
    if widths[-1] > 0.99 * widths[0]:
        headline = "On these classes C hardly changes the margin"

    def machine(k: int) -> list[draw.Layer]:
        # Each row's slack is its way back to its own side of the margin.
        ways = np.outer(slack[k] * signs, fits[k].weights) / norms[k] ** 2
        lines = np.stack([data.X, data.X + ways], axis=1)[slack[k] > ROUNDING]
        return [
            draw.Boundary(*fits[k], margin=1, color=1, label="boundary", margin_label="margin"),
            draw.Segments(lines, color=2, width=1.8, alpha=0.9, label="slack"),
        ]

    def curve(heights: np.ndarray, color: int, name: str, xlabel: str) -> draw.Panel:
        cursor = draw.Changing(lambda k: [draw.Point((COSTS[k], heights[k]), color=color)])
        return draw.Panel(
            [draw.Line(COSTS, heights, color=color, dash="solid"), cursor],
            title=lambda k: f"{name} = {draw.number(heights[k])}",
            xlabel=xlabel,
            xscale="log",
            ylim=(0, 1.1 * heights.max()),
        )

    def title(k: int) -> str:
        return f"{np.sum(slack[k] > ROUNDING)} rows have slack; {np.sum(slack[k] > 1)} on the wrong side"

    xlabel, ylabel = (f"{name}, standardised" for name in data.feature_names)
    slide = iso.Slide(
        [
            panels.classes(data).plus(draw.Changing(machine), title=title, xlabel=xlabel, ylabel=ylabel),
            [curve(widths, 1, "Margin 2/‖w‖₂", ""), curve(totals, 2, "Total slack Σξ", "price of slack C")],
        ],
        widths=[1.6, 1],
        headline=headline,
        caption="Minimises ½Σw² + C Σξ, with slack ξ = max(0, 1 − class × score): the same as J = mean hinge "
        f"loss + λ Σw² at λ = 1/(2nC). Data: {problem.describe_data()}; intercept not penalised.",
        alt="Two classes, a boundary and its tinted margin, with a line from each row that has slack back to "
        f"its side of the margin. Beside them, the margin's width and the total slack against C. {headline}.",
        clock=draw.Clock(
            len(COSTS) - 1, lambda k: f"C = {draw.number(COSTS[k], 2)}", pace="whole", still=STILL
        ),
        numbers=lambda k: {"margin": draw.number(widths[k]), "total slack": draw.number(totals[k])},
    )
    evidence = {"data": data, "costs": COSTS, "fits": fits, "widths": widths, "slack": slack}
    return iso.Lesson("svm-slack", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
