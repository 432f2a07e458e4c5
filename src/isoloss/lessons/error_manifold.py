"""Each point of the error surface is a model, and another sample gives another surface."""

import numpy as np

import isoloss as iso
from isoloss import draw, panels

ROWS, OTHER_SAMPLES, STEPS_A_LEG = 25, 30, 20
COLORS = {"A": 2, "B": 1}


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    table = iso.datasets.strongest(data or iso.datasets.diabetes(), 1)
    if len(table.y) < 6 or not (np.ptp(table.X) and np.ptp(table.y)):
        raise ValueError(f"expected 6 or more rows whose feature and target both vary, got {table!r}")
    rows = min(ROWS, len(table.y) // 2)
    data = iso.datasets.sample(table, rows, seed=seed).standardized()
    problem = iso.linear_regression(data)
    best = iso.Slice(problem).minimum().params
    spread = table.y.std()
    models = {
        "A": best + spread * np.array([-0.6, -0.9]),
        "B": best + spread * np.array([-0.3, 0.65]),
        "best": best,
    }
    xlim, ylim = ((middle - 1.2 * spread, middle + 1.2 * spread) for middle in best)
    view = iso.Landscape(problem, xlim=xlim, ylim=ylim)
    own = view.surface(xlim, ylim)
    losses = {name: float(view.slice.evaluate(point)[0]) for name, point in models.items()}

    # The same model on other rows of the table, in the same units. The farthest one's contours are drawn.
    samples = [iso.datasets.sample(table, rows, seed=seed + 1 + index) for index in range(OTHER_SAMPLES)]
    others = [iso.Slice(iso.linear_regression(sample.scaled_like(data))) for sample in samples]
    minima = np.array([other.minimum().params for other in others])
    rival = others[np.argmax(np.hypot(*(minima - best).T))]
    grid, rings = rival.surface(xlim, ylim), rival.minimum().value + (spread * np.array([0.2, 0.4])) ** 2

    x = data.X[:, 0]

    def fitted(point: np.ndarray) -> np.ndarray:
        return point[0] + point[1] * x

    def line(point: np.ndarray, color: int | str, width: float = 3.0) -> draw.Line:
        ends = [x.argmin(), x.argmax()]
        return draw.Line(x[ends], fitted(point)[ends], color=color, width=width)

    # One model tours the marked points, in all three panels at once.
    stops = np.array(list(models.values()))
    tour = np.vstack([*np.linspace(stops[:-1], stops[1:], STEPS_A_LEG, endpoint=False, axis=1), best])
    heights = view.slice.evaluate(tour)[0]

    def on_data(step: int) -> list[draw.Layer]:
        residuals = np.array([[x, data.y], [x, fitted(tour[step])]]).transpose(2, 0, 1)
        return [draw.Segments(residuals, color="accent"), line(tour[step], "accent", 4)]

    lines = [line(models[name], color) for name, color in COLORS.items()]
    names = [
        draw.Point((x.min(), fitted(models[name])[x.argmin()]), name, color=COLORS[name]) for name in COLORS
    ]
    fits = draw.Panel(
        [draw.Dots(x, data.y, size=10), *lines, *names, draw.Changing(on_data)],
        title="A model is a line,",
        xlabel=f"{data.feature_names[0]}, standardised",
        ylabel=data.target_name,
    )
    surface = panels.surface(view, labels=False).plus(
        *(
            draw.Point(models[name], name, color=color, label=f"{name}: J = {draw.number(losses[name])}")
            for name, color in COLORS.items()
        ),
        draw.Dots(*minima.T, color="ball", size=7, label="other samples' minima"),
        draw.Contours(grid.x, grid.y, grid.values, levels=rings, color="ball", width=2.4),
        draw.Changing(lambda step: [draw.Point(tour[step], kind="ring")]),
        title="and a point,",
        xlabel="intercept",
        ylabel="slope",
        grow=True,
    )
    solid = [
        draw.Relief(own.x, own.y, own.values),
        *(draw.Point([*models[name], losses[name]], color=color) for name, color in COLORS.items()),
        draw.Point([*best, losses["best"]], kind="star"),
        draw.Changing(lambda step: [draw.Point([*tour[step], heights[step]], kind="ring")]),
    ]
    relief = draw.Panel(
        solid, title="whose height is its loss J", xlabel="intercept", ylabel="slope", view=(50, -58)
    )
    scatter = minima.std(axis=0)
    result = "another surface" if scatter.max() > 1e-9 * spread else "the same minimum"
    slide = iso.Slide(
        [fits, surface, relief],
        widths=[0.95, 1.1, 1.55],
        headline=f"Each point is a model; another sample gives {result}",
        caption=f"{panels.caption(view)} The best slopes of {OTHER_SAMPLES} other samples of {rows} rows "
        f"have a standard deviation of {draw.number(scatter[1], 2)}; "
        f"the farthest sample's contours are drawn. Seed {seed}.",
        alt=f"Three lines through {rows} points, and the same three models as points on a bowl, from above "
        "and in three dimensions. Dots mark the minima of other samples.",
        clock=draw.Clock(len(tour) - 1, lambda step: f"J = {draw.number(heights[step])}", pace="whole"),
        numbers={
            f"J of {name} at ({', '.join(map(draw.number, point))})": draw.number(losses[name], 4)
            for name, point in models.items()
        },
    )
    evidence = {"data": data, "models": models, "losses": losses, "samples": samples, "minima": minima}
    return iso.Lesson("error-manifold", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
