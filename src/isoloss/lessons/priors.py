"""Ridge and lasso are the most probable weights under a Gaussian and a Laplace prior."""

import numpy as np

import isoloss as iso
from isoloss import draw

ROWS = 20  # with many more, the likelihood is a speck and a sensible prior hardly matters
SHARES = np.geomspace(0.5, 0.1, 31)  # the film's prior deviations, as shares of the free weights' length
DROPS = -np.log([0.5, 0.05])  # outlines, as falls in log density from the peak


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = data or iso.datasets.linear([1.5, 0.4], rows=ROWS, correlation=0.2, noise=1.2, seed=seed)
    data = iso.datasets.two_features(data, rows=ROWS, seed=seed)
    problem, rows = iso.linear_regression(data), len(data.y)
    section = iso.Slice(problem)
    free = section.minimum()
    noise = rows * free.value / (rows - 3)  # σ², from the residuals
    if noise < 1e-12 * data.y.var():
        raise ValueError("a likelihood needs noise, but these features fit the target exactly")

    # Minus the log posterior is nJ/2σ², so a prior's width τ fixes λ. Laplace's scale is τ/√2.
    deviations = SHARES * np.linalg.norm(free.params)
    ridge, lasso = noise / (rows * deviations**2), np.sqrt(8) * noise / (rows * deviations)
    penalties: dict[str, list] = {
        "Gaussian": [iso.L2(each) for each in ridge],
        "Laplace": [iso.L1(each) for each in lasso],
    }
    modes = {
        name: np.array([iso.solve(problem.replace(penalty=penalty)).params.weights for penalty in family])
        for name, family in penalties.items()
    }
    # The slide shows a middling prior, or the nearest that gives one exact zero.
    is_sparse = np.count_nonzero(modes["Laplace"], axis=1) == 1
    still = int(np.argmin(np.abs(np.arange(len(SHARES)) - len(SHARES) // 2) + len(SHARES) * ~is_sparse))

    spread = np.sqrt(2 * DROPS[-1] * noise * np.diag(np.linalg.inv(data.X.T @ data.X)))
    prior_reach = np.sqrt(2 * DROPS[-1]) * deviations[still]
    low, high = np.minimum(free.params - spread, -prior_reach), np.maximum(free.params + spread, prior_reach)
    xlim, ylim = zip(low - 0.05 * (high - low), high + 0.05 * (high - low), strict=True)

    def picture(name: str, method: str) -> draw.Panel:
        def surprise(weights: np.ndarray, k: int) -> np.ndarray:
            """Minus the log prior, but for a constant."""
            scaled = weights / deviations[k]
            return np.sum(scaled**2 / 2 if name == "Gaussian" else np.sqrt(2) * np.abs(scaled), axis=-1)

        def misfit(weights: np.ndarray) -> np.ndarray:
            """Minus the log likelihood, from 0 at its peak."""
            return rows * (section.evaluate(weights)[0] - free.value) / (2 * noise)

        def in_view(*limits: tuple[float, float]) -> list[draw.Layer]:
            # Nodes on the axes keep the Laplace prior's corners sharp.
            x, y = (np.union1d(np.linspace(*ends, 140), [0]) for ends in limits)
            points = np.stack(np.meshgrid(x, y), axis=-1)
            likelihood = misfit(points)

            def beliefs(k: int) -> list[draw.Layer]:
                prior, mode = surprise(points, k), modes[name][k]
                posterior = prior + likelihood - surprise(mode, k) - misfit(mode)
                return [
                    draw.Density(
                        x, y, -prior, levels=-DROPS[-1:], color="ball", dash="dashed", label="prior"
                    ),
                    draw.Density(
                        x, y, -posterior, levels=-DROPS, color="accent", width=3.2, label="posterior"
                    ),
                    draw.Point(mode, kind="ring", color="ink", label="its peak"),
                ]

            data_alone = draw.Density(
                x, y, -likelihood, levels=-DROPS[-1:], color=1, dash="dotted", label="likelihood"
            )
            return [data_alone, draw.Changing(beliefs)]

        axes = [draw.Rule(x=0, width=0.9, dash="solid"), draw.Rule(y=0, width=0.9, dash="solid")]
        return draw.Panel(
            [*axes, draw.InView(in_view), draw.Point(free.params, kind="star", label="least squares")],
            title=lambda k: f"{name} prior: {method} {numbers(k)[name]}",
            xlabel=f"w₁: {data.feature_names[0]}",
            ylabel=f"w₂: {data.feature_names[1]}",
            xlim=xlim,
            ylim=ylim,
            equal=True,
        )

    def numbers(k: int) -> dict[str, str]:
        return {
            name: f"({', '.join(draw.number(w) if w else 'exactly 0' for w in found[k])})"
            for name, found in modes.items()
        }

    slide = iso.Slide(
        [picture("Gaussian", "ridge"), picture("Laplace", "lasso")],
        headline="A Gaussian prior gives ridge; a Laplace prior gives lasso",
        caption=f"Mean squared loss; {problem.describe_data()}; seed {seed}; intercept refitted; noise σ = "
        f"{draw.number(noise**0.5)}. For a prior of deviation τ, ridge has λ = σ²/(nτ²) and lasso λ = "
        f"2√2·σ²/(nτ). Outlines at {np.exp(-DROPS[1]):.0%} of each peak, and at {np.exp(-DROPS[0]):.0%} of "
        "the posterior's.",
        alt="Two panels share the likelihood's ellipses. A round Gaussian prior and a diamond-shaped Laplace "
        f"prior each pull the posterior towards zero, to the modes {' and '.join(numbers(still).values())}.",
        clock=draw.Clock(
            len(SHARES) - 1,
            lambda k: f"prior's width τ = {draw.number(deviations[k], 2)}",
            pace="whole",
            still=still,
        ),
        numbers=numbers,
    )
    evidence = {"data": data, "noise": noise, "deviations": deviations, "modes": modes, "still": still}
    return iso.Lesson("priors", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
