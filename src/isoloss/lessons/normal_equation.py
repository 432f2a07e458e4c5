"""Collinear features make a valley, and ridge makes it a bowl."""

import dataclasses

import numpy as np

import isoloss as iso
from isoloss import draw, panels

STRENGTHS = 0.72 * np.linspace(0, 1, 31) ** 2  # the film's values of λ
STILL = 25  # the index of the one that the slide shows
VALLEY = 10  # the condition number from which the contours look like a valley, not a bowl
MOST_DOTS = 300
ROUNDING = 1e-12  # an eigenvalue below this is zero
R = np.diag([0.0, 1.0, 1.0])  # the intercept comes first, and is not penalised


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = data or iso.datasets.linear(
        [2, 0.5], rows=60, correlation=0.99, noise=0.5, intercept=10, seed=seed
    )
    data = iso.datasets.most_collinear(data)
    rows, correlation = len(data.y), np.mean(data.X.prod(axis=1))
    X = np.column_stack([np.ones(rows), data.X])

    def fit(y: np.ndarray, strength: float, penalized: np.ndarray = R) -> np.ndarray:
        """The normal equation. Where it has many solutions, this is the shortest."""
        return np.linalg.lstsq(X.T @ X + rows * strength * penalized, X.T @ y, rcond=ROUNDING)[0]

    fits = np.array([fit(data.y, strength) for strength in STRENGTHS])
    smallest = np.linalg.eigvalsh([X.T @ X / rows + strength * R for strength in STRENGTHS])[:, 0]
    smallest[smallest < ROUNDING] = 0
    shifts = np.array([0, 10 * data.y.std()])
    shifted = {  # axes: λ, shift, parameter
        name: np.array(
            [[fit(data.y + shift, strength, penalized) for shift in shifts] for strength in STRENGTHS]
        )
        for name, penalized in (("intercept free", R), ("intercept penalised", np.eye(3)))
    }

    headline = "Collinear features make a valley; ridge makes it a bowl"
    if 1 + abs(correlation) < VALLEY * (1 - abs(correlation)):
        headline = f"Correlation {draw.number(correlation, 2)} makes no valley; ridge only rounds the bowl"

    size = np.linalg.norm(fits[0, 1:]) or data.y.std()
    view = iso.Landscape(iso.linear_regression(data), resolution=121)
    middle = (fits[0, 1:] + fits[STILL, 1:]) / 2
    field = panels.closeup(view, [middle - 0.9 * size, middle + 0.9 * size], margin=0)
    rises = (0.2 * size * np.arange(1, 11)) ** 2

    def surface(title: str, is_ridge: bool) -> draw.Panel:
        def in_view(xlim: tuple[float, float], ylim: tuple[float, float]) -> list[draw.Layer | None]:
            grid = view.surface(xlim, ylim)

            def at(k: int) -> list[draw.Layer | None]:
                weights = fits[k, 1:]
                extra_squares = grid.x**2 + grid.y[:, None] ** 2 - weights @ weights
                heights = grid.loss - view.slice.evaluate(weights)[0] + STRENGTHS[k] * extra_squares
                return [
                    draw.Contours(grid.x, grid.y, heights, levels=rises),
                    draw.Level(grid.x, grid.y, heights, rises[0], label="almost as good"),
                    draw.Point(weights, kind="ring", label="ridge") if is_ridge else None,
                ]

            return [draw.Changing(at)] if is_ridge else at(0)

        layers = [draw.InView(in_view), draw.Point(fits[0, 1:], kind="star", label="least squares")]
        return dataclasses.replace(field, layers=layers, title=title)

    inverse = "w = (XᵀX)⁻¹Xᵀy" if smallest[0] else "XᵀX has no inverse"
    valley = surface(f"Least squares\n{inverse}", is_ridge=False)
    bowl = surface("Ridge\nw = (XᵀX + nλR)⁻¹Xᵀy", is_ridge=True)

    # Each fit is drawn against the first feature, with the second at its expected value.
    ends = np.array([data.X[:, 0].min(), data.X[:, 0].max()])
    along = np.column_stack([np.ones(2), ends, correlation * ends])

    def lines(k: int) -> list[draw.Layer]:
        return [
            draw.Line(ends, along @ found[k, 0], color=color, width=4, label=name)
            for color, (name, found) in enumerate(shifted.items(), start=1)
        ]

    every = 1 + rows // MOST_DOTS
    intercept = draw.Panel(
        [draw.Dots(data.X[::every, 0], data.y[::every], size=7), draw.Changing(lines)],
        title="R leaves the\nintercept free",
        xlabel=f"{data.feature_names[0]}, standardised",
        ylabel=data.target_name,
    )
    names = ("intercept", *data.feature_names, "least eigenvalue")
    slide = iso.Slide(
        [valley, bowl, intercept],
        widths=[1.15, 1.15, 1],
        headline=headline,
        caption=f"J = mean squared loss + λ Σw²; {view.problem.describe_data()}; correlation "
        f"{draw.number(correlation)}; seed {seed}; intercept refitted. R is the identity with 0 for the "
        "intercept, so only semidefinite: X's column of ones makes the sum invertible. The least eigenvalue "
        f"of XᵀX/n + λR rises from {draw.number(smallest[0], 2)} to {draw.number(smallest[STILL], 2)} "
        f"at λ = {STRENGTHS[STILL]:.2g}.",
        alt="The squared loss's contours beside ridge's rounder ones, and the rows with two ridge fits: one "
        "with a free intercept, and one whose intercept is pulled towards zero. "
        f"{headline}.",
        clock=draw.Clock(len(STRENGTHS) - 1, lambda k: f"λ = {STRENGTHS[k]:.3f}", pace="whole", still=STILL),
        numbers=lambda k: dict(zip(names, map(draw.number, (*fits[k], smallest[k])), strict=True)),
    )
    evidence = {"data": data, "strengths": STRENGTHS, "fits": fits, "smallest": smallest}
    return iso.Lesson("normal-equation", slide, evidence | {"shifts": shifts, "shifted": shifted})


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
