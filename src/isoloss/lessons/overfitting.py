"""A higher degree always fits the training rows better; new rows tell another story."""

import numpy as np

import isoloss as iso
from isoloss import draw

TRAINING_ROWS, MOST_ROWS = 12, 199
STRENGTHS = np.append(0.0, np.geomspace(1e-12, 10, 27))
PAGE_STRENGTHS = STRENGTHS[[0, 9, 15, 21, 25]].tolist()
CLEARLY = 1.1  # a ratio of errors that shows on the slide


class Fits:
    """A fit for every degree and strength. Each table is indexed [degree − 1, strength's index]."""

    def __init__(self, data: iso.Dataset, seed: int) -> None:
        # The training rows lie at different values of the feature, from its lowest to its highest.
        shuffled = np.random.default_rng(seed).permutation(len(data.y))
        values, firsts = np.unique(data.original_X[shuffled, 0], return_index=True)
        ranks = np.linspace(0, len(values) - 1, min(TRAINING_ROWS, len(values), len(data.y) // 2))
        rows = shuffled[firsts[ranks.round().astype(int)]]
        if len(rows) < 4 or not np.ptp(data.y[rows]):
            raise ValueError(f"expected 8 or more rows, 4 feature values and a varying target; got {data!r}")
        self.train = data.take(rows).standardized()
        self.held_out = data.take(np.setdiff1d(shuffled, rows)).scaled_like(self.train)
        self.degrees, self.x = list(range(1, len(rows))), np.linspace(values[0], values[-1], 300)
        tables = zip(*map(self.fit, self.degrees), strict=True)
        self.training, self.validation, self.norms, self.curves = map(np.array, tables)

    def fit(self, degree: int) -> tuple[np.ndarray, ...]:
        powers = self.train.polynomial(degree).standardized()
        problem = iso.linear_regression(powers, penalty=iso.L2(1.0))
        params = iso.regularization_path(problem, STRENGTHS).params
        parts = (powers, self.held_out.polynomial(degree))
        errors = np.sqrt([iso.selection.error(problem, params, part) for part in parts])
        curves = params.weights @ powers.features_at(self.x).T + params.intercept[:, None]
        return *errors, np.linalg.norm(params.weights, axis=1), curves

    def numbers(self, cell: tuple[int, int]) -> dict[str, str]:
        tables = {"training error": self.training, "validation error": self.validation, "‖w‖₂": self.norms}
        rounding = 1e-6 * self.train.y.std()
        return {name: draw.number(table[cell] * (table[cell] > rounding)) for name, table in tables.items()}

    def rows_panel(self) -> draw.Panel:
        train, held_out, y = self.train, self.held_out, np.append(self.train.y, self.held_out.y)
        dots = [
            draw.Dots(held_out.original_X[:, 0], held_out.y, color=2, size=7, alpha=0.55),
            draw.Dots(train.original_X[:, 0], train.y, color=0, size=12, on_top=True),
        ]
        ylim = (y.min() - 0.3 * np.ptp(y), y.max() + 0.3 * np.ptp(y))
        return draw.Panel(dots, xlabel=train.feature_names[0], ylabel=train.target_name, ylim=ylim)

    def errors_panel(self, along: list[int] | np.ndarray, cells: tuple) -> draw.Panel:
        lines = [
            draw.Line(along, self.training[cells], color=0, label=f"training ({len(self.train.y)})"),
            draw.Line(along, self.validation[cells], color=2, label=f"validation ({len(self.held_out.y)})"),
        ]
        flat = self.validation[-1, -1]  # of a nearly constant fit; errors far above it leave the panel
        top = 1.1 * np.clip(self.validation.max(), flat, 2 * flat)
        return draw.Panel(lines, ylabel="RMS error", ylim=(-0.04 * top, top))

    def page_slide(self, degree: int, strength: float) -> iso.Slide:
        cell = (degree - 1, STRENGTHS.tolist().index(strength))
        numbers, curve = self.numbers(cell), draw.Line(self.x, self.curves[cell], color="accent", width=4)
        words = f"Training error {numbers['training error']}, validation error {numbers['validation error']}"
        errors = self.errors_panel(self.degrees, np.s_[:, cell[1]]).plus(draw.Rule(x=degree, color="accent"))
        rows = self.rows_panel().plus(curve, title=f"Degree {setting(cell)}")
        panels = [rows, errors.plus(title="Every degree, at this λ", xlabel="degree")]
        alt = f"A polynomial of degree {setting(cell)} fitted to the training rows. {words}."
        return iso.Slide(panels, widths=[1.5, 1], headline=words, numbers=numbers, alt=alt)


def setting(cell: tuple[int, int]) -> str:
    return f"{cell[0] + 1}, λ = {draw.number(STRENGTHS[cell[1]], 1)}"


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = iso.datasets.strongest(data or iso.datasets.noisy_sine(MOST_ROWS, seed=seed), 1)
    data = iso.datasets.sample(data, MOST_ROWS, seed=seed)
    fits = Fits(data, seed)
    top, errors = fits.degrees[-1], fits.validation
    wild, simple = (top - 1, 0), (int(errors[:, 0].argmin()), 0)
    tamed = (top - 1, 1 + int(errors[-1, 1:].argmin()))
    # The film raises the degree, slowly, and then keeps the highest and raises λ.
    cells = [(degree, 0) for degree in range(top) for _ in range(3)]
    cells += [(top - 1, strength) for strength in range(1, len(STRENGTHS))]

    def curves(time: int) -> list[draw.Layer | None]:
        ghost = draw.Line(fits.x, fits.curves[wild], color=1, width=2.4, label=f"degree {setting(wild)}")
        current = draw.Line(fits.x, fits.curves[cells[time]], color="accent", width=4, label="current fit")
        return [current, ghost if cells[time][1] else None]

    def column(by_strength: bool, title: str, xlabel: str) -> list[draw.Panel]:
        along, part = (STRENGTHS[1:], np.s_[-1, 1:]) if by_strength else (fits.degrees, np.s_[:, 0])

        def cursor(time: int) -> list[draw.Layer]:
            degree, strength = cells[time]
            rule = draw.Rule(x=STRENGTHS[strength] or degree + 1, color="accent")
            return [rule] if bool(strength) == by_strength else []

        scale, ylim = "log" if by_strength else "linear", (0.5 * fits.norms.min(), 3 * fits.norms.max())
        sizes = draw.Panel([draw.Line(along, fits.norms[part], color=5)], ylabel="weights ‖w‖₂", yscale="log")
        return [
            fits.errors_panel(along, part).plus(draw.Changing(cursor), title=title, xscale=scale),
            sizes.plus(draw.Changing(cursor), xlabel=xlabel, xscale=scale, ylim=ylim),
        ]

    cure = ", or a penalty," if errors[wild] > CLEARLY * errors[tamed] else ""
    headline = f"Degree {top} learns the noise; degree {simple[0] + 1}{cure} does better"
    if errors[wild] <= CLEARLY * errors[simple]:
        headline = f"Little overfitting here: degree {top} does well on new rows too"
    results = "; ".join(f"{draw.number(errors[at])} at degree {setting(at)}" for at in (wild, simple, tamed))
    caption = (
        f"J = mean squared loss + λ Σw², on standardised powers of {data.feature_names[0]}; "
        f"{data.name or 'data'}; intercept not penalised; seed {seed}. Validation error: {results}."
    )
    rows = fits.rows_panel().plus(draw.Changing(curves), title=lambda time: f"Degree {setting(cells[time])}")
    by_degree = column(False, "By degree, at λ = 0", "degree")
    slide = iso.Slide(
        [rows, by_degree, column(True, f"By λ, at degree {top}", "strength λ")],
        widths=[1.7, 1, 1],
        headline=headline,
        caption=caption,
        alt=f"A polynomial of degree {top} passes through every training row; with a penalty it is smoother. "
        f"Beside it are the errors and the size of the weights, by degree and by λ. {headline}.",
        clock=draw.Clock(len(cells) - 1, pace="whole", still=cells.index(tamed)),
        numbers=lambda time: {"degree": setting(cells[time])} | fits.numbers(cells[time]),
    )
    sliders = {"degree": fits.degrees, "strength λ": PAGE_STRENGTHS}
    page = iso.Page(fits.page_slide, sliders, title="Overfitting", caption=caption, start={"degree": top})
    return iso.Lesson("overfitting", slide, {"fits": fits}, page)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
