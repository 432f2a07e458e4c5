"""Over many training sets, a penalty trades variance for bias."""

import numpy as np

import isoloss as iso
from isoloss import draw

TRUTH, NOISE = np.array([0.4, 1.2]), 0.6
ROWS, SETS, FRESH_ROWS = 6, 2000, 200
FITS_SHOWN, OPTIMA_SHOWN = 20, 150
STRENGTHS = np.geomspace(1e-3, 3, 45)


def features(x: np.ndarray) -> np.ndarray:
    return np.stack([x, x**3], axis=-1)


def lesson(*, seed: int = 0) -> iso.Lesson:
    random = np.random.default_rng(seed)
    X = features(random.uniform(-1, 1, (SETS, ROWS)))
    y = X @ TRUTH + NOISE * random.normal(size=(SETS, ROWS))
    x = (2 * np.arange(FRESH_ROWS) + 1) / FRESH_ROWS - 1
    truth = features(x) @ TRUTH
    population = iso.linear_regression(iso.Dataset(features(x), truth, ["x", "x³"]), intercept=False)
    optima = iso.selection.refit(population.replace(penalty=iso.L2(1.0)), (X, y), STRENGTHS).weights

    # The three parts, and apart from them the error that each fit really makes on fresh noisy targets.
    fresh = truth + NOISE * random.normal(size=(SETS, FRESH_ROWS))
    parts, measured = [], []
    for weights in optima.swapaxes(0, 1):
        predictions = weights @ features(x).T
        split = iso.selection.bias_variance(predictions, truth, noise=NOISE)
        parts.append((split.bias_squared, split.variance, split.error))
        measured.append(np.mean((predictions - fresh) ** 2))
    bias, variance, error = np.transpose(parts)
    best = int(error.argmin())

    def fits(moment: int) -> list[draw.Layer]:
        lines = [np.column_stack([x, features(x) @ weights])[::4] for weights in optima[:FITS_SHOWN, moment]]
        mean = features(x) @ optima[:, moment].mean(axis=0)
        return [
            draw.Segments(lines, color=1, alpha=0.35, label="one fit"),
            draw.Line(x, mean, color=2, width=4.5, dash="solid", label="mean fit"),
        ]

    def cloud(moment: int) -> list[draw.Layer]:
        return [
            draw.Dots(*optima[:OPTIMA_SHOWN, moment].T, color=1, marker="o", size=6, alpha=0.7),
            draw.Dots(*optima[:, moment].mean(axis=0), color=2, size=19, on_top=True),
        ]

    def bowl(xlim: tuple[float, float], ylim: tuple[float, float]) -> list[draw.Layer]:
        grid = iso.surface(population, xlim=xlim, ylim=ylim, resolution=101)
        return [draw.Contours(grid.x, grid.y, grid.values)]

    faint = draw.Dots(
        *optima[:OPTIMA_SHOWN, 0].T, size=5, marker="D", hollow=True, alpha=0.5, label="weakest λ"
    )
    left = draw.Panel(
        [draw.Changing(fits), draw.Line(x, truth, color="ink", dash="dashed", label="truth")],
        title=f"Fits to {FITS_SHOWN} training sets",
        xlabel="x",
        ylabel="y",
        xlim=(-1, 1),
        ylim=(-2.4, 2.4),
    )
    middle = draw.Panel(
        [draw.InView(bowl), faint, draw.Changing(cloud), draw.Point(TRUTH, "truth", kind="star")],
        title=f"Weights of {OPTIMA_SHOWN} fits",
        xlabel="w₁: x",
        ylabel="w₂: x³",
        xlim=(TRUTH[0] - 1.6, TRUTH[0] + 1.6),
        ylim=(TRUTH[1] - 2.4, TRUTH[1] + 2.0),
        equal=True,
    )
    right = draw.Panel(
        [
            draw.Rule(y=NOISE**2, dash="dotted", width=2.5),
            draw.Point((STRENGTHS[8], NOISE**2), "noise", kind="note", color="muted"),
            draw.Line(STRENGTHS, variance, color=1),
            draw.Point((STRENGTHS[6], variance[6]), "variance", kind="note", color=1),
            draw.Line(STRENGTHS, bias, color=2),
            draw.Point((STRENGTHS[-8], bias[-8]), "bias²", kind="note", color=2),
            draw.Line(STRENGTHS, error, color=0),
            draw.Point((STRENGTHS[6], error[6]), "total", kind="note"),
            draw.Dots(STRENGTHS[::4], measured[::4], color="ink", hollow=True, on_top=True, label="measured"),
            draw.Changing(lambda moment: [draw.Rule(x=STRENGTHS[moment], color="accent")]),
        ],
        title="Error on new rows",
        xlabel="strength λ",
        xscale="log",
    )
    headline = "A penalty trades variance for bias; error is least in between"
    if best in (0, len(STRENGTHS) - 1):
        headline = f"Error is least at the {'strongest' if best else 'weakest'} penalty tried"
    slide = iso.Slide(
        [left, middle, right],
        headline=headline,
        caption=f"J = mean squared loss + λ Σw², no intercept; {SETS:,} training sets of {ROWS} rows, with "
        f"y = {TRUTH[0]:g}x + {TRUTH[1]:g}x³ + noise of deviation {NOISE:g}; not standardised; seed {seed}. "
        "Contours: error on new rows (far optima are cut off). Total = bias² + variance + noise.",
        alt="Curves fitted to many training sets scatter round the true one, and their weights make a cloud. "
        f"As λ grows the cloud tightens and drifts from the truth towards zero. {headline}.",
        clock=draw.Clock(
            len(STRENGTHS) - 1, lambda k: f"λ = {draw.number(STRENGTHS[k], 2)}", pace="whole", still=best
        ),
        numbers=lambda moment: {
            "bias²": draw.number(bias[moment]),
            "variance": draw.number(variance[moment]),
            "noise": draw.number(NOISE**2),
            "their sum": draw.number(error[moment]),
            "measured error": draw.number(measured[moment]),
        },
    )
    evidence = {"X": X, "y": y, "optima": optima, "bias": bias, "variance": variance, "measured": measured}
    return iso.Lesson("bias-variance", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
