"""Cross-validating the lasso, and refitting ridge regression many times."""

import numpy as np

import isoloss as iso

from .harness import Race, case


@case("lasso-cv", work="lasso path on diabetes, 100 strengths, 5 folds", alternative="LassoCV", target=1)
def lasso_cv():
    from sklearn.linear_model import LassoCV

    diabetes = iso.datasets.diabetes().standardized()
    strengths = np.geomspace(1, 1e-3, 100) * iso.max_strength(iso.linear_regression(diabetes))
    folds = iso.selection.folds(diabetes)

    def targets(round_number):
        return diabetes.y + np.random.default_rng(round_number).normal(size=len(diabetes.y))

    def ours(round_number):
        problem = iso.linear_regression(iso.Dataset(diabetes.X, targets(round_number)), penalty=iso.L1(1))
        curve = iso.selection.cross_validate(problem, strengths, folds=folds)
        # LassoCV ends by fitting all the rows.
        iso.solve(problem.replace(penalty=iso.L1(curve.best_strength)))
        return curve.errors

    def theirs(round_number):
        model = LassoCV(alphas=strengths / 2, cv=folds, precompute=True, max_iter=10_000)
        return model.fit(diabetes.X, targets(round_number)).mse_path_.T

    note = "LassoCV keeps its default tolerance, so the errors agree to 1e-2; ours are exact"
    return Race(ours, theirs, lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-2), notes=[note])


@case("ridge-refits", work="1,000 ridge refits × 30 strengths", alternative="a scikit-learn loop", target=200)
def ridge_refits():
    import sklearn
    from sklearn.linear_model import Ridge

    samples, rows, degree, strengths = 1000, 25, 9, np.geomspace(1e-5, 1, 30)
    rounds = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        x = random.uniform(-1, 1, (samples, rows))
        rounds.append(
            (x[..., None] ** np.arange(1, degree + 1), np.sin(np.pi * x) + 0.3 * random.normal(size=x.shape))
        )

    def ours(round_number):
        X, y = rounds[round_number]
        problem = iso.linear_regression(iso.Dataset(X[0], y[0]), penalty=iso.L2(1))
        return iso.selection.refit(problem, (X, y), strengths).weights

    def theirs(round_number):
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            fits = [
                [Ridge(rows * s).fit(X, y).coef_ for s in strengths]
                for X, y in zip(*rounds[round_number], strict=True)
            ]
        return np.array(fits)

    def floor(round_number):
        X, y = (part - part.mean(axis=1, keepdims=True) for part in rounds[round_number])
        left, singular, right = np.linalg.svd(X, full_matrices=False)
        shares = singular[:, None] / (singular[:, None] ** 2 + rows * strengths[:, None])
        return (shares * (y[:, None] @ left)) @ right

    return Race(ours, theirs, lambda a, b: np.testing.assert_allclose(a, b, atol=1e-8), floor, their_rounds=1)
