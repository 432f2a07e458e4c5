"""A rate that is too small, one that is right, one that oscillates and one that diverges."""

from typing import Any

import jax
import numpy as np

import isoloss as iso
from isoloss import draw, panels

STEPS, MOST_ROWS = 20, 500
ROUNDING = 1e-14  # of J: a smaller excess cannot be told from none
SHARES = {"too small": 0.04, "right": 0.45, "oscillating": 0.97, "diverging": 1.2}  # of the stable limit
PAGE_SHARES = (0.003, 0.01, 0.03, 0.1, 0.2, 0.45, 0.7, 0.97, 1.2)


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = iso.datasets.strongest(data or iso.datasets.diabetes(["HDL", "cholesterol/HDL"]), 2)
    data = iso.datasets.sample(data, MOST_ROWS, seed=seed)
    # A centred target needs no intercept, so every path lies in the plane that is drawn.
    target = data.y - data.y.mean()
    data = iso.Dataset(data.X, target, data.feature_names, data.target_name, data.name).standardized()
    problem = iso.linear_regression(data, intercept=False)
    best = iso.solve(problem)
    size = np.linalg.norm(best.params.weights)
    if not (best.unique and size > 0 and np.ptp(data.y)):
        raise ValueError(f"expected two distinct features that help to predict the target, got {data!r}")
    bowl = iso.curvature(problem, best.params)
    limit = bowl.largest_stable_rate

    # Standardised features put the bowl's axes on the diagonals. Start far along its floor, and up one wall.
    floor, wall = np.array([[-1, 1], [-1, -1]] if bowl.hessian[0, 1] > 0 else [[-1, -1], [-1, 1]])
    start = iso.LinearParams(best.params.weights + size * (floor + 0.3 * wall), best.params.intercept)
    rates = {name: float(f"{share * limit:.3g}") for name, share in SHARES.items()}
    paths = {
        name: iso.descend(problem, learning_rate=rate, start=start, steps=STEPS)
        for name, rate in rates.items()
    }
    tried = limit * np.linspace(0.01, 1.25, 125)
    finals = iso.descend_many(problem, learning_rates=tried, start=start, steps=STEPS).final_values

    def final_loss(rate: Any) -> Any:
        path = iso.kernels.descent_path(problem, learning_rate=rate, start=start, steps=STEPS)
        return problem.objective(jax.tree.map(lambda leaf: leaf[-1], path))

    with jax.enable_x64(True):  # the whole descent is differentiable, here in its rate
        derivative = jax.jit(jax.grad(final_loss))
        slopes = {name: float(derivative(rate)) for name, rate in rates.items()}

    view = iso.Landscape(problem, paths, clock="updates")
    race = panels.loss(view).plus(title="", ylabel="J − minimum")

    def excess(values: Any) -> Any:
        return np.maximum(values - best.value, ROUNDING * finals[0])

    marks = [
        draw.Point((path.learning_rate, excess(path.values[-1])), color=color)
        for color, path in enumerate(paths.values())
    ]
    outcome = draw.Panel(
        [
            draw.Line(tried, excess(finals), color="muted"),
            draw.Rule(x=limit, color="accent", text="2/λmax"),
            *marks,
        ],
        xlabel="learning rate η",
        ylabel="at the end",
        yscale="log",
    )
    headline = f"Descent converges only while η < 2/λmax = {draw.number(limit)}"
    slide = iso.Slide(
        [panels.surface(view, gradients=True, labels=False).plus(title=""), [race, outcome]],
        widths=[1.6, 1],
        headline=headline,
        caption=f"{panels.caption(view)} "
        f"Target centred. λmax = {draw.number(bowl.eigenvalues[0])} is the Hessian's largest eigenvalue.",
        alt="Four paths from one start over arrows that point downhill: one creeps, one arrives, one zigzags "
        f"and one is thrown out. Beside them, the loss by update and by learning rate. {headline}.",
        clock=draw.Clock(STEPS, lambda time: f"update {int(time)}", pace="even"),
        numbers={
            f"{name}, derivative of the final J in η": draw.number(slope) for name, slope in slopes.items()
        },
    )

    def setting(rate: float, batch_size: int | None) -> iso.Slide:
        path = iso.descend(
            problem, learning_rate=rate, batch_size=batch_size, start=start, steps=2 * STEPS, seed=seed
        )
        xlim, ylim = view.window
        own = iso.Landscape(problem, path, xlim=xlim, ylim=ylim, clock="updates", resolution=81)
        left = (path.values[-1] - best.value) / (path.values[0] - best.value)
        if path.diverged:
            result = "descent diverges"
        elif left > 1:
            result = f"J ends {draw.number(left, 2)} times as far from its minimum"
        else:
            result = f"J falls {np.floor(1000 * (1 - left)) / 10:g}% of the way to its minimum"
        words = f"η = {rate:g}, batch of {batch_size or len(data.y)}: {result}"
        return iso.Slide(
            [
                panels.surface(own, labels=False).plus(title="", grow=True),
                panels.loss(own).plus(title="", xlim=(0, 2 * STEPS + 1), ylim=race.ylim, yscale="log"),
            ],
            widths=[1.4, 1],
            headline=words,
            caption=f"{problem.describe()}, target centred; seed {seed}.",
            alt=f"One path over the contours of the loss, beside its loss by update. {words}.",
            numbers={"final J": draw.number(path.values[-1], 5), "minimum": draw.number(best.value, 5)},
        )

    sliders: dict[str, list[Any]] = {
        "learning rate": [float(f"{share * limit:.3g}") for share in PAGE_SHARES],
        "batch size": [*(rows for rows in (1, 4, 16, 64) if rows < len(data.y)), None],
    }
    opening = {"learning rate": rates["right"], "batch size": None}
    page = iso.Page(setting, sliders, title="Learning rate and batch size", start=opening)
    evidence = {"problem": problem, "start": start, "limit": limit, "paths": paths, "slopes": slopes}
    return iso.Lesson("learning-rate", slide, evidence, page)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
