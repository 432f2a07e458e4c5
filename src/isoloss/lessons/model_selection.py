"""Choose by cross-validation, refit, and look at the test rows once."""

import numpy as np

import isoloss as iso
from isoloss import draw

FOLDS, MOST_FEATURES, FEWEST_ROWS, MOST_ROWS = 5, 12, 40, 2000
STRENGTHS = np.geomspace(1e-5, 1e2, 36)
DEGREES = {"linear": 1, "quadratic": 2}
CANDIDATES, SHUFFLES = 200, 60


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = iso.datasets.sample(data or iso.datasets.diabetes(), MOST_ROWS, seed=seed)
    if len(data.y) < FEWEST_ROWS or not np.ptp(data.y):
        raise ValueError(f"expected {FEWEST_ROWS} or more rows whose target varies, got {data!r}")
    # Features screened on the folds' own rows would flatter the folds, so a wide table spares rows for that.
    is_wide = len(data.feature_names) > MOST_FEATURES
    train, spare, test = iso.selection.split(data, validation=0.2 * is_wide, test=0.2, seed=seed)
    assert test is not None
    names = (iso.datasets.strongest(spare, MOST_FEATURES) if spare else data).feature_names
    train, test = train.select(names), test.select(names)

    # Every choice is made here, without the test rows.
    folds = iso.selection.folds(train, FOLDS, seed=seed)
    problems = {
        name: iso.linear_regression(train.polynomial(degree).standardized(), penalty=iso.L2(1.0))
        for name, degree in DEGREES.items()
    }
    scores = {
        name: iso.selection.cross_validate(each, STRENGTHS, folds=folds) for name, each in problems.items()
    }
    baseline = np.mean([np.mean((train.y[held] - train.y[kept].mean()) ** 2) for kept, held in folds])
    model = min(scores, key=lambda name: scores[name].mean.min())
    strength, promised = scores[model].best_strength, scores[model].mean.min()
    problem = problems[model].replace(penalty=iso.L2(strength))
    params, choice = iso.solve(problem).params, f"the {model} model at λ = {draw.number(strength, 2)}"
    rows = test.polynomial(DEGREES[model])
    if baseline <= promised * (1 + 1e-9):  # a tie goes to the simpler
        params = iso.LinearParams(np.zeros_like(params.weights), np.mean(train.y))
        model, choice, promised = "baseline", "the baseline", baseline
    score = iso.selection.final_score(problem, params, rows)
    seen, fresh = tuning(train, seed)

    low, high = min(promised, score.low), max(baseline, score.high)
    ylim = (low - 0.1 * (high - low), high + 0.13 * (high - low))
    choosing = draw.Panel(
        [
            draw.Rule(y=baseline, dash="dotted", width=2.5, label="baseline: the mean"),
            *(draw.Line(STRENGTHS, scores[name].mean, color=k, label=name) for k, name in enumerate(scores)),
            draw.Point((STRENGTHS[-1] if model == "baseline" else strength, promised), "chosen", kind="ring"),
        ],
        title=f"Choose on {len(train.y):,} rows",
        xlabel="strength λ",
        ylabel=f"error over {FOLDS} folds",
        xscale="log",
        ylim=ylim,
    )
    testing = draw.Panel(
        [
            draw.Rule(y=promised, dash="solid", label="promised"),
            draw.Line(0, [score.low, score.high], color="accent", label=f"{score.level:.0%} interval"),
            draw.Point((0, score.value), draw.number(score.value), color="accent"),
        ],
        title="Test once",
        xlim=(-0.5, 1.2),
        ylim=ylim,
        xticks={0: f"{score.count:,} rows"},
    )
    side = "higher" if promised < score.low else "lower" if promised > score.high else "as promised"
    headline = f"Cross-validation picks {model if model in scores else choice}; the test error is {side}"
    columns = f", {MOST_FEATURES} features screened on {len(spare.y)} other rows" if spare else ""
    fold = "fold" if data.groups is None else "grouped fold"
    errors = {"baseline": baseline} | {name: each.mean.min() for name, each in scores.items()}
    slide = iso.Slide(
        [choosing, testing, tuning_panel(seen, fresh)],
        widths=[1.5, 0.55, 1.3],
        headline=headline,
        caption=f"J = mean squared loss + λ Σw²; {data.name or 'data'}{columns}; each {fold} standardised by "
        f"its training rows; seed {seed}. Chosen: {choice}, refitted on all {len(train.y):,} rows. "
        f"Right: the best of many bootstrap fits, over {SHUFFLES * FOLDS} small validation sets.",
        alt=f"Cross-validated error against λ for two models and a baseline; {choice} is chosen. Its test "
        f"error is {score}. The best of {CANDIDATES} candidates has an error of {draw.number(seen[-1])} on "
        f"the rows that chose it, and {draw.number(fresh[-1])} on new rows.",
        numbers={f"{name}, cross-validated": draw.number(error) for name, error in errors.items()}
        | {"test error": str(score)},
    )
    evidence = {"train": train, "test": test, "folds": folds, "scores": scores, "baseline": baseline}
    evidence |= {"choice": choice, "params": params, "score": score, "seen": seen, "fresh": fresh}
    return iso.Lesson("model-selection", slide, evidence)


def tuning(data: iso.Dataset, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The error of the best of 1, 2, … bootstrap fits: on the rows that chose it, and on others."""
    train, held_out, _ = iso.selection.split(data.standardized(), validation=0.6, test=0, seed=seed)
    assert held_out is not None
    problem = iso.linear_regression(train, penalty=iso.L2(0.01))
    candidates = iso.selection.refit(problem, iso.selection.bootstrap(train, CANDIDATES, seed=seed))
    errors = (iso.selection.predict(problem, candidates, held_out) - held_out.y) ** 2
    random, results = np.random.default_rng(seed), []
    for shuffle in range(SHUFFLES):
        order = random.permutation(CANDIDATES)
        for others, validation in iso.selection.folds(held_out, FOLDS, seed=seed + shuffle):
            seen, fresh = (errors[:, rows].mean(axis=1)[order] for rows in (validation, others))
            winners = np.maximum.accumulate(np.arange(CANDIDATES) * (seen == np.minimum.accumulate(seen)))
            results.append((seen[winners], fresh[winners]))
    return tuple(np.mean(results, axis=0))


def tuning_panel(seen: np.ndarray, fresh: np.ndarray) -> draw.Panel:
    tried = np.arange(1, CANDIDATES + 1)
    layers = [
        draw.Line(tried, fresh, color="accent"),
        draw.Line(tried, seen, color=2),
        draw.Point((tried[40], fresh[40]), "on new rows", kind="note", color="accent"),
        draw.Point((tried[20], seen[20]), "on validation\nrows", kind="note", color=2),
    ]
    title = "Tuning flatters the winner" if seen[-1] < fresh[-1] else "Further tuning"
    return draw.Panel(layers, title=title, xlabel="candidates tried", ylabel="winner's error", xscale="log")


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
