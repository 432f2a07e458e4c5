"""The sharper a ball's corners on the axes, the more often a weight is exactly zero."""

import numpy as np

import isoloss as iso
from isoloss import draw

PROBLEMS, EXAMPLES = 1000, 48
BALLS = {"q = ½": 0.5, "q = 1: lasso": 1.0, "elastic net": None, "q = 2: ridge": 2.0, "q = ∞": np.inf}
DISTANCES, CORRELATION = (1.5, 3.0), 0.8  # of the random problems; all lie outside every ball
SPACING = 2.9  # between the balls' centres


def edge(q: float | None, turns: np.ndarray) -> np.ndarray:
    """Points of the unit ball's boundary, by angle in turns. The elastic net's is ½Σ|w| + ½Σw² = 1."""
    # Rounded, so that a corner is exact.
    rays = np.stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)], axis=-1).round(14)
    if q is None:
        l1 = np.abs(rays).sum(axis=-1, keepdims=True)
        return rays * (np.sqrt(l1**2 + 8) - l1) / 2
    return rays / np.linalg.norm(rays, q, axis=-1, keepdims=True)


def loss(weights: np.ndarray, centers: np.ndarray, correlations: np.ndarray) -> np.ndarray:
    """Squared loss above its minimum, for two standardised features."""
    x, y = weights[..., 0] - centers[..., 0], weights[..., 1] - centers[..., 1]
    return x * (x + 2 * correlations * y) + y * y


def touching(q: float | None, centers: np.ndarray, correlations: np.ndarray) -> np.ndarray:
    """Each problem's best point on the ball. One ball is not convex, so search all round and then zoom in."""
    turns, step = np.arange(1440)[None] / 1440, 1 / 1440
    for _ in range(5):
        losses = loss(edge(q, turns), centers[:, None], correlations[:, None])
        best = np.take_along_axis(
            np.broadcast_to(turns, losses.shape), losses.argmin(axis=1)[:, None], axis=1
        )
        step /= 5
        turns = best + step * np.arange(-5, 6)
    return edge(q, best[:, 0])


def lesson(*, seed: int = 0) -> iso.Lesson:
    random = np.random.default_rng(seed)
    centers = edge(2, random.uniform(size=PROBLEMS)) * random.uniform(*DISTANCES, size=(PROBLEMS, 1))
    correlations = random.uniform(-CORRELATION, CORRELATION, PROBLEMS)
    optima = np.array([touching(q, centers, correlations) for q in BALLS.values()])
    zero = np.any(optima == 0, axis=2).mean(axis=1)
    tied = (np.ptp(np.abs(optima), axis=2) < 1e-12).mean(axis=1)
    outlines = [edge(q, np.linspace(0, 1, 1441)) for q in BALLS.values()]
    places = SPACING * np.arange(len(BALLS))

    # The film takes one problem to each ball at once, its free optimum moving round them.
    circling = 1.7 * edge(2, 0.055 + np.arange(EXAMPLES) / EXAMPLES)
    tilts = np.full(EXAMPLES, 0.4)
    touches = [touching(q, circling, tilts) for q in BALLS.values()]
    cell = np.linspace(-0.48, 0.48, 61) * SPACING
    points = np.stack(np.meshgrid(cell, cell), axis=-1)

    def example(k: int) -> list[draw.Layer]:
        heights, layers = loss(points, circling[k], tilts[k]), list[draw.Layer]()
        for place, touch in zip(places, touches, strict=True):
            level = float(loss(touch[k], circling[k], tilts[k]))
            layers.append(draw.Level(cell + place, cell, heights, level, label="touching contour"))
            layers.append(draw.Point(touch[k] + [place, 0], kind="ring", label="optimum"))
        return layers

    xlim = (-SPACING / 2, places[-1] + SPACING / 2)
    shapes = [
        draw.Region(outline + np.array([place, 0])) for outline, place in zip(outlines, places, strict=True)
    ]
    crosses = [np.array([place, 0]) + 1.3 * np.outer([-1, 1], axis) for place in places for axis in np.eye(2)]
    balls = draw.Panel(
        [draw.Segments(crosses, width=0.9), *shapes, draw.Changing(example)],
        xlim=xlim,
        ylim=(-1.2, 1.2),
        xticks=dict(zip(places, BALLS, strict=True)),
        yticks={},
        equal=True,
    )
    bars = draw.Panel(
        [
            draw.Bars(places, 100 * zero, width=1.4, color=1, label="a weight exactly 0"),
            draw.Bars(
                places, 100 * tied, bottom=100 * zero, width=1.4, color=2, label="weights of equal size"
            ),
        ],
        ylabel="problems whose\noptimum is a corner",
        xlim=xlim,
        ylim=(0, 100),
        xticks={place: f"{share:.0%}" for place, share in zip(places, zero + tied, strict=True)},
        yticks={0: "0", 50: "50%", 100: "100%"},
    )
    is_ordered = np.all(np.diff(zero[:4]) < 0)
    shares = {
        name: f"{a:.1%} zero, {b:.1%} of equal size" for name, a, b in zip(BALLS, zero, tied, strict=True)
    }
    slide = iso.Slide(
        [[balls, bars]],
        headline="The sharper the corners on the axes, the more exact zeros"
        if is_ordered
        else "Only corners on the axes give exact zeros",
        caption="Squared loss within the unit Lq ball, or ½Σ|w| + ½Σw² ≤ 1 for the elastic net. Bars: "
        f"{PROBLEMS:,} random problems, least squares {DISTANCES[0]:g} to {DISTANCES[1]:g} from the origin "
        f"in any direction, standardised features correlated up to ±{CORRELATION}; seed {seed}.",
        alt="Five balls, from a star through a diamond and a circle to a square, each touched by a "
        "contour. Bars give the share of problems that land on a corner: "
        f"{'; '.join(f'{name}, {text}' for name, text in shares.items())}.",
        clock=draw.Clock(EXAMPLES - 1, pace="whole", still=0),
        numbers=shares,
    )
    evidence = {"centers": centers, "correlations": correlations, "optima": optima, "outlines": outlines}
    return iso.Lesson("norm-balls", slide, evidence | {"zero": zero, "tied": tied})


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
