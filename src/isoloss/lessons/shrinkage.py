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


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    classes = iso.datasets.two_classes(data or iso.datasets.wine(["flavanoids", "alcohol"]))
    classes = iso.datasets.two_features(classes, rows=MOST_ROWS, seed=seed)
    data = iso.datasets.two_features(data or iso.datasets.diabetes(["s4", "s5"]))

    squared = iso.linear_regression(data)
    free, eigenvalues, axes = bowl(squared)
    factors, parts = eigenvalues / (eigenvalues + 2 * RIDGE), axes @ free
    ridge = iso.solve(squared.replace(penalty=iso.L2(RIDGE))).params.weights
    scaling = panels.closeup(iso.Landscape(squared), [0 * free, 1.15 * free, parts[0] * axes[0]]).plus(
        draw.Point(free, kind="star", label="no penalty"),
        draw.Point(ridge, kind="ring", label="penalised"),
        title="Ridge: × eᵢ/(eᵢ + 2λ)",
    )
    # Head to tail, the whole parts lead to least squares, and the scaled ones to ridge.
    whole, scaled = (
        np.vstack([[0, 0], np.cumsum(sizes[:, None] * axes, axis=0)]) for sizes in (parts, factors * parts)
    )
    for i, color in enumerate(COLORS):
        scaling = scaling.plus(
            draw.Line(*whole[i : i + 2].T, color=color, width=2.2, dash="dotted"),
            draw.Arrows(scaled[i], scaled[i + 1] - scaled[i], color=color, width=4),
            draw.Point(scaled[i : i + 2].mean(axis=0), f"× {factors[i]:.2f}", kind="note", color=color),
        )

    # Turned onto those axes, the features have a diagonal Hessian. This λ lies between their thresholds.
    pulls = eigenvalues * parts
    strength = float(f"{min(pulls.min() + 0.15 * pulls.max(), pulls.mean()):.2g}")
    turned = iso.Dataset(data.X @ axes.T, data.y)
    lasso = iso.solve(iso.linear_regression(turned, penalty=iso.L1(strength))).params.weights
    thresholds = strength / eigenvalues
    reach = np.clip(1.5 * thresholds.max(), 1.3 * parts.max(), 3 * parts.max())
    before = np.unique(np.clip([-reach, *-thresholds, *thresholds, reach], -reach, reach))
    cutting: list[draw.Layer] = [draw.Line(before, before, color="muted", width=1.5, dash="dotted")]
    for part, weight, threshold, color, name in zip(parts, lasso, thresholds, COLORS, NAMES, strict=True):
        cutting += [
            draw.Line(before, before - np.clip(before, -threshold, threshold), color=color, label=name),
            draw.Point(
                (part, weight),
                f"{draw.number(threshold)} less" if weight else "exactly 0",
                kind="ring",
                color=color,
            ),
        ]

    logistic = iso.logistic_regression(classes)
    peak, curvatures, directions = bowl(logistic)
    gentle = float(f"{curvatures.min() / 4:.1g}")
    guess = directions.T @ (curvatures / (curvatures + 2 * gentle) * (directions @ peak))
    exact = iso.solve(logistic.replace(penalty=iso.L2(gentle))).params.weights
    miss = np.linalg.norm(guess - exact) / np.linalg.norm(exact)
    rises = curvatures.min() / 2 * (np.linalg.norm(peak) * np.array([0.25, 0.5, 0.75])) ** 2

    view = iso.Landscape(logistic, resolution=61)
    angles = np.linspace(0, 2 * np.pi, 200)
    ellipse = np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(2 / curvatures) @ directions
    rings = [peak + np.sqrt(rise) * ellipse for rise in rises]

    def true_rings(xlim: tuple[float, float], ylim: tuple[float, float]) -> list[draw.Layer]:
        grid = view.surface(xlim, ylim)
        return [
            draw.Contours(
                grid.x, grid.y, grid.values, levels=view.optimum.value + rises, color="muted", width=2.6
            )
        ]

    nearly = panels.closeup(view, rings, margin=0.1, levels=view.optimum.value + rises).plus(
        draw.InView(true_rings),
        *(draw.Line(*ring.T, color=5, width=2, dash="dashed", label="quadratic") for ring in rings),
        draw.Point(peak, kind="star"),
        draw.Point(exact, kind="ring"),
        draw.Point(guess, f"ridge formula:\n{miss:.0%} off", color=5),
        title="Logistic: only roughly",
    )

    slide = iso.Slide(
        [
            scaling,
            draw.Panel(
                cutting,
                title="Lasso: − λ/Hᵢᵢ, or to 0",
                xlabel="weight with no penalty",
                ylabel="weight under lasso",
            ),
            nearly,
        ],
        headline="Ridge scales each direction; lasso subtracts a threshold",
        caption=f"Mean squared loss; {squared.describe_data()}; eigenvalues e = "
        f"{' and '.join(map(draw.number, eigenvalues))}; ridge λ = {RIDGE}; lasso λ = "
        f"{draw.number(strength)}, on features turned so that H is diagonal. Right: mean logistic loss and "
        f"its quadratic at equal heights; {logistic.describe_data()}; L2 λ = {draw.number(gentle)}. "
        "Intercepts refitted.",
        alt="Left, the least-squares weights split along the bowl's two axes, and ridge shortens the "
        "shallow one more. Middle, two soft-threshold curves, flat around zero. Right, the logistic loss's "
        f"contours under the ellipses of its quadratic approximation, whose ridge formula is {miss:.0%} off.",
        numbers={
            name: f"ridge × {factor:.3f}, lasso threshold {draw.number(threshold)}"
            for name, factor, threshold in zip(NAMES, factors, thresholds, strict=True)
        },
    )
    evidence = {
        "ridge": {"data": data, "strength": RIDGE, "weights": ridge, "factors": factors, "axes": axes},
        "lasso": {"data": turned, "strength": strength, "weights": lasso, "thresholds": thresholds},
        "logistic": {"data": classes, "strength": gentle, "weights": exact, "guess": guess},
    }
    return iso.Lesson("shrinkage", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
