"""The optimality conditions of a convex linear problem, worked out apart from the solvers, and hard data."""

import numpy as np
from scipy.optimize import linprog
from scipy.special import expit

import isoloss as iso

LOSSES = ["squared", "absolute", "huber", "logistic", "hinge"]
KINDS = ["plain", "raw", "badly scaled", "constant", "duplicate", "dependent", "polynomial", "wide", "tied"]


def awkward(kind, seed, classes, rows=40):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 2 * rows if kind == "wide" else 4)) + 0.7 * random.normal(size=(rows, 1))
    if kind == "tied":
        X = X.round()
    if kind == "polynomial":
        X = random.uniform(size=(rows, 1)) ** np.arange(1, 9)
    y = 1 + X[:, :3] @ [1.0, -0.6, 0.1] + random.normal(size=rows)
    if kind == "raw":
        X, y = X * [10, 0.1, 300, 2] + [2000, 5, 1e4, -50], 40 * y + 1000
    if kind == "badly scaled":
        X = X * [1e-6, 1e5, 1, 1e-2]
    extra = {"constant": np.full(rows, 0.1), "duplicate": X[:, 0], "dependent": X[:, 0] - 2 * X[:, 1]}
    X = np.column_stack([X, extra[kind]]) if kind in extra else X
    return iso.Dataset(X, 1.0 * (y > np.median(y)) if classes else y.round() if kind == "tied" else y)


def slope_range(loss, z, y, rounding):
    """The least and greatest derivative of each row's loss within `rounding` of its prediction."""
    slope = {
        "squared": lambda z: 2 * (z - y),
        "absolute": lambda z: np.sign(z - y),
        "huber": lambda z: np.clip(z - y, -1, 1),
        "logistic": lambda z: -y * expit(-y * z),
        "hinge": lambda z: -y * (y * z < 1),
    }[loss]
    return slope(z - rounding), slope(z + rounding)


def violation(problem, loss, params):
    """The least, over all subgradients and multipliers, of the largest derivative per unit of its column."""
    X, y = problem.data
    (rows, count), (w, b) = X.shape, params
    terms = (np.abs(X) @ np.abs(w) + abs(b) + np.abs(y)).max()
    low, high = slope_range(loss, X @ w + b, y, terms * (1e-12 if loss in ("absolute", "hinge") else 1e-15))
    l1, l2 = (0.0, 0.0) if problem.penalty is None else (problem.penalty.l1, problem.penalty.l2)
    normal, widening = np.zeros(count), np.zeros(count)
    if problem.constraint is not None:
        is_diamond = isinstance(problem.constraint, iso.L1Ball)
        share = np.linalg.norm(w, 1 if is_diamond else 2) / problem.constraint.radius
        assert share <= 1 + 1e-12
        if share >= 1 - 1e-12:
            normal, widening = (np.sign(w), 1.0 * (w == 0)) if is_diamond else (w, widening)
    columns = np.column_stack([X, np.full(rows, 1.0 * problem.has_intercept)])
    units = np.sqrt(np.mean(columns**2, axis=0)).clip(1e-300) * (y.std() if loss == "squared" else 1)
    units = np.maximum(units, np.append(np.abs(l1 * np.sign(w) + 2 * l2 * w), 0))
    # The unknowns are how far along its range each slope lies, and the ball's multiplier.
    fixed = (low @ columns / rows + np.append(l1 * np.sign(w) + 2 * l2 * w, 0)) / units
    free = np.column_stack([columns.T * (high - low) / rows, np.append(normal, 0)]) / units[:, None]
    slack, growth = np.append(l1 * (w == 0), 0) / units, np.zeros_like(free)
    growth[:-1, -1] = widening / units[:-1]
    matrix, bound = np.vstack([free - growth, -free - growth]), np.append(slack - fixed, slack + fixed)
    matrix[:, -1] /= np.abs(free[:, -1]).max() or 1
    zoom = 1e4  # HiGHS works to 1e-7
    best = linprog(
        np.append(np.zeros(rows + 1), 1),
        np.column_stack([matrix, -np.ones(len(matrix))]),
        zoom * bound,
        bounds=[(0, zoom)] * rows + [(0, None)] * 2,
    )
    return max(0.0, (matrix @ (best.x[:-1] / zoom) - bound).max())


def regularizers(seed):
    strength, radius = 10 ** np.random.default_rng(seed).uniform([-4, -1.5], [0, 1.5])
    return [
        {},
        {"penalty": iso.L1(strength)},
        {"penalty": iso.L2(strength)},
        {"penalty": iso.ElasticNet(strength, 0.7)},
        {"constraint": iso.L1Ball(radius)},
        {"constraint": iso.L2Ball(radius)},
        {"penalty": iso.L1(strength), "constraint": iso.L2Ball(radius)},
        {"penalty": iso.ElasticNet(strength), "constraint": iso.L1Ball(radius)},
    ]
