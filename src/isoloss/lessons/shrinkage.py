"""Ridge scales each of the Hessian's directions; lasso subtracts a threshold."""

import numpy as np

import isoloss as iso
from isoloss import draw, panels

RIDGE, MOST_ROWS = 0.5, 600
NAMES, COLORS = ("steep direction", "shallow direction"), (1, 2)


def bowl(problem: iso.Problem) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best weights, and the Hessian's eigenvalues and axes there once the intercept is refitted."""
    best = iso.solve(problem)
    if not best.converged:
        raise ValueError("the logistic panel needs a minimum, but the classes are separable")
    whole = iso.curvature(problem, best.params).hessian
    eigenvalues, columns = np.linalg.eigh(whole[:2, :2] - np.outer(whole[:2, 2], whole[:2, 2]) / whole[2, 2])
    axes = columns.T[::-1]
    return best.params.weights, eigenvalues[::-1], axes * np.copysign(1, axes @ best.params.weights)[:, None]


def scaling(data: iso.Dataset) -> tuple[draw.Panel, dict]:
    """Head to tail, the whole parts lead to least squares, and the scaled ones to ridge."""
    problem = iso.linear_regression(data)
    free, eigenvalues, axes = bowl(problem)
    factors, parts = eigenvalues / (eigenvalues + 2 * RIDGE), (axes @ free)[:, None] * axes
    ridge = iso.solve(problem.replace(penalty=iso.L2(RIDGE))).params.weights
    whole, scaled = (np.cumsum([0 * free, *each], axis=0) for each in (parts, factors[:, None] * parts))
    layers: list[draw.Layer] = [
        draw.Point(free, "least squares", kind="star"),
        draw.Point(ridge, "ridge", kind="ring"),
    ]
    for i, color in enumerate(COLORS):
        layers += [
            draw.Line(*whole[i : i + 2].T, color=color, width=2.2, dash="dotted"),
            draw.Arrows(scaled[i], scaled[i + 1] - scaled[i], color=color, width=4),
            draw.Point(scaled[i : i + 2].mean(axis=0), f"× {factors[i]:.2f}", kind="note", color=color),
        ]
    panel = panels.closeup(iso.Landscape(problem), whole).plus(
        *layers, title="Ridge multiplies\nby eᵢ/(eᵢ + 2λ)"
    )
    return panel, {"data": data, "strength": RIDGE, "weights": ridge, "factors": factors, "axes": axes}


def cutting(data: iso.Dataset) -> tuple[draw.Panel, dict]:
    """Turned onto the bowl's axes, the features have a diagonal Hessian."""
    free, eigenvalues, axes = bowl(iso.linear_regression(data))
    turned, parts = iso.Dataset(data.X @ axes.T, data.y), axes @ free
    pulls = eigenvalues * parts  # a λ between these removes one weight and keeps the other
    strength = float(f"{min(pulls.min() + 0.15 * pulls.max(), pulls.mean()):.2g}")
    lasso = iso.solve(iso.linear_regression(turned, penalty=iso.L1(strength))).params.weights
    thresholds = strength / eigenvalues
    reach = np.clip(1.4 * thresholds.max(), 1.3 * parts.max(), 3 * parts.max())
    before = np.unique(np.minimum([0, *thresholds, reach], reach))
    layers: list[draw.Layer] = [draw.Line(before, before, color="muted", width=1.5, label="no penalty")]
    for part, weight, threshold, color, name in zip(parts, lasso, thresholds, COLORS, NAMES, strict=True):
        words = f"{draw.number(threshold)} less" if weight else "exactly 0"
        layers += [
            draw.Line(before, np.maximum(before - threshold, 0), color=color, width=4, label=name),
            draw.Arrows((part, part), (0, weight - part), color=color, width=3),
            draw.Point((part, weight), words, kind="ring", color=color),
        ]
    title = "Lasso subtracts λ/Hᵢᵢ,\nand stops at 0"
    panel = draw.Panel(layers, title=title, xlabel="weight with no penalty", ylabel="weight under lasso")
    return panel, {"data": turned, "strength": strength, "weights": lasso, "thresholds": thresholds}


def approximating(classes: iso.Dataset) -> tuple[draw.Panel, dict]:
    """The logistic loss is nearly quadratic close to its minimum, so ridge's formula nearly holds."""
    problem = iso.logistic_regression(classes)
    free, eigenvalues, axes = bowl(problem)
    strength = float(f"{eigenvalues.min() / 4:.1g}")
    guess = axes.T @ (eigenvalues / (eigenvalues + 2 * strength) * (axes @ free))
    exact = iso.solve(problem.replace(penalty=iso.L2(strength))).params.weights
    rises = eigenvalues.min() / 2 * (np.linalg.norm(free) * np.array([0.25, 0.6])) ** 2
    angles = np.linspace(0, 2 * np.pi, 200)
    ellipse = np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(2 / eigenvalues) @ axes
    rings, view = [free + np.sqrt(rise) * ellipse for rise in rises], iso.Landscape(problem, resolution=61)
    levels = view.optimum.value + rises

    def true_rings(xlim: tuple[float, float], ylim: tuple[float, float]) -> list[draw.Layer]:
        grid = view.surface(xlim, ylim)
        return [
            draw.Contours(grid.x, grid.y, grid.values, levels=levels, color=0, width=2.6, label="logistic")
        ]

    panel = panels.closeup(view, rings, margin=0.2, levels=levels).plus(
        draw.InView(true_rings),
        *(draw.Line(*ring.T, color="accent", width=2.6, dash="dashed", label="quadratic") for ring in rings),
        draw.Point(free, kind="star"),
        title="Logistic loss is\nroughly quadratic",
    )
    return panel, {"data": classes, "strength": strength, "weights": exact, "guess": guess}


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    classes = iso.datasets.two_classes(data or iso.datasets.wine(["flavanoids", "alcohol"]))
    classes = iso.datasets.two_features(classes, rows=MOST_ROWS, seed=seed)
    data = iso.datasets.two_features(data or iso.datasets.diabetes(["s4", "s5"]))
    (left, ridge), (middle, lasso), (right, logistic) = scaling(data), cutting(data), approximating(classes)
    miss = np.linalg.norm(logistic["guess"] - logistic["weights"]) / np.linalg.norm(logistic["weights"])
    slide = iso.Slide(
        [left, middle, right],
        headline="Ridge scales each direction; lasso subtracts a threshold",
        caption=f"Mean squared loss; {iso.linear_regression(data).describe_data()}; eᵢ are the Hessian H's "
        f"eigenvalues; ridge λ = {RIDGE}; lasso λ = {draw.number(lasso['strength'])}, on features turned to "
        f"make H diagonal. Right: {iso.logistic_regression(classes).describe_data()}; ridge's formula is "
        f"{miss:.0%} off at λ = {draw.number(logistic['strength'])}. Intercepts refitted.",
        alt="Left, the least-squares weights split along the bowl's two axes, and ridge shortens the "
        "shallow one more. Middle, two soft-threshold curves, flat near zero. Right, the logistic loss's "
        "contours under the ellipses of its quadratic approximation.",
        numbers={
            name: f"ridge × {factor:.3f}, lasso threshold {draw.number(threshold)}"
            for name, factor, threshold in zip(NAMES, ridge["factors"], lasso["thresholds"], strict=True)
        },
    )
    return iso.Lesson("shrinkage", slide, {"ridge": ridge, "lasso": lasso, "logistic": logistic})


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
