"""The lasso admits features one at a time, while ridge keeps them all."""

import numpy as np

import isoloss as iso
from isoloss import draw, panels

MOST_FEATURES, MOMENTS = 10, 50


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = data or iso.datasets.diabetes()
    total = len(data.feature_names)
    data = iso.datasets.strongest(data, min(total, MOST_FEATURES)).standardized()
    lasso = iso.linear_regression(data, penalty=iso.L1(1.0))
    ridge = iso.linear_regression(data, penalty=iso.L2(1.0))
    corners = iso.regularization_path(lasso)
    order = list(corners.entry_order)
    if len(order) < 2 or corners.knot_params is None:
        raise ValueError(f"expected 2 or more different features that bear on the target, got {data!r}")
    entries = corners.knots[(corners.knot_params.weights[:, order] != 0).argmax(axis=0) - 1]
    count, unused = len(data.feature_names), sorted(set(range(len(data.feature_names))) - set(order))
    ranks = [str(rank + 1) for rank in range(len(order))] + ["–"] * len(unused)
    names = [
        f"{data.feature_names[index]}  {rank}" for index, rank in zip(order + unused, ranks, strict=True)
    ]
    entering = [data.feature_names[index] for index in order]

    # The two penalties measure λ differently, so they are compared where they fit equally well.
    moments = np.geomspace(0.95 * entries[0], max(0.1 * entries[-1], 1e-4 * entries[0]), MOMENTS)
    losses = iso.selection.error(lasso, iso.regularization_path(lasso, moments).params, data)
    fine = iso.regularization_path(ridge, np.geomspace(1e-8, 1e4, 1000))
    matching = np.interp(losses, iso.selection.error(ridge, fine.params, data), fine.strengths)
    strengths = {"Lasso": moments, "Ridge": matching}
    problems = {"Lasso": lasso, "Ridge": ridge}
    weights = {
        name: iso.regularization_path(problems[name], strengths[name]).params.weights for name in problems
    }
    kept = {name: np.count_nonzero(values, axis=1) for name, values in weights.items()}
    low, high = min(0, np.min(list(weights.values()))), max(0, np.max(list(weights.values())))

    def path_panel(name: str, grid: np.ndarray, tags: list[str]) -> draw.Panel:
        lines = iso.regularization_path(problems[name], grid).params.weights[:, order + unused]

        def cursor(moment: int) -> list[draw.Layer]:
            at, now = strengths[name][moment], weights[name][moment]
            return [
                draw.Rule(x=at, color="accent"),
                draw.Dots(at, now[now != 0], color="accent", size=10, on_top=True),
            ]

        return panels.coefficients(grid, lines, tags).plus(
            draw.Changing(cursor),
            title=lambda moment: f"{name} keeps {kept[name][moment]} of {count}",
            ylim=(low - 0.06 * (high - low), high + 0.06 * (high - low)),
        )

    grid = np.union1d(
        np.geomspace(moments[-1], 1.5 * entries[0], 200), corners.knots[corners.knots > moments[-1]]
    )
    rings = draw.Dots(
        entries[entries >= moments[-1]],
        0,
        color="ink",
        hollow=True,
        size=9,
        on_top=True,
        label="a feature enters",
    )
    wide = np.geomspace(matching[-1], 2 * matching[0], 200)
    explained = 1 - losses / data.y.var()
    headline = f"The lasso admits features in turn; ridge keeps all {count}"
    if np.isclose(entries[-1] / entries[0], 1):
        headline = "The lasso admits these features together, as ridge does"
    elif kept["Ridge"].min() < count:
        headline = f"The lasso admits features in turn; ridge keeps {kept['Ridge'].min()} of {count}"
    chosen = f" (the {count} most correlated with the target, of {total:,})" if count < total else ""
    slide = iso.Slide(
        [path_panel("Lasso", grid, names).plus(rings), path_panel("Ridge", wide, ranks)],
        widths=[1.5, 1],
        headline=headline,
        caption=f"J = mean squared loss + λ Σ|w| (lasso) or λ Σw² (ridge); {lasso.describe_data()}; "
        f"intercept not penalised. Features{chosen} are numbered in the order that they enter the lasso "
        "as λ falls.",
        alt=f"Weights against λ. As λ falls the lasso's leave zero in the order {', '.join(entering)}. "
        "Beside them, ridge's weights fan out smoothly from near zero.",
        clock=draw.Clock(
            MOMENTS - 1,
            lambda moment: f"equal fit at the dashed lines: R² = {explained[moment]:.2f}",
            pace="whole",
            still=int(np.flatnonzero(kept["Lasso"] <= max(0.4 * len(order), kept["Lasso"][0]))[-1]),
        ),
        numbers={
            name: f"enters at λ = {draw.number(at)}" for name, at in zip(entering, entries, strict=True)
        },
    )
    evidence = {"data": data, "order": order, "entries": entries, "strengths": strengths, "weights": weights}
    return iso.Lesson("feature-selection", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
