"""A penalty and a constraint are two views of one optimum, at every λ."""

import dataclasses

import numpy as np

import isoloss as iso
from isoloss import draw

MOMENTS = 40
AGREE = 1e-6  # a gap below this share of the weights' size is the solvers' rounding


def lesson(data: iso.Dataset | None = None, *, seed: int = 0) -> iso.Lesson:
    data = iso.datasets.two_features(data or iso.datasets.diabetes(["log triglycerides", "cholesterol/HDL"]))
    bare = iso.linear_regression(data)
    problem = bare.replace(penalty=iso.L1(1.0))
    film = iso.animate(problem, sweep=True)
    sweep, clock = film.slide, dataclasses.replace(film.clock, stops=MOMENTS)

    # Each frame's problem is solved twice: with the penalty, and with only a ball of the matching radius.
    strengths = np.array(clock.times(MOMENTS))
    penalized = iso.regularization_path(problem, strengths).params.weights
    radii = np.abs(penalized).sum(axis=1)
    constrained = np.array([iso.solve(bare.replace(constraint=iso.L1Ball(t))).params.weights for t in radii])
    gap = np.abs(penalized - constrained).max()

    # The still shows the first frame in which a weight has been removed, if the ball is still there to see.
    removed = np.flatnonzero((np.count_nonzero(penalized, axis=1) == 1) & (radii > 0.25 * radii[0]))
    still = strengths[removed[0] if len(removed) else MOMENTS // 2]
    headline = "A larger λ is a smaller ball: both give the same optimum"
    if gap > AGREE * radii[0]:
        headline = f"The penalised and constrained optima differ by up to {draw.number(gap, 2)}"
    slide = sweep.replace(
        headline=headline,
        caption=f"{sweep.caption} Solved separately at {MOMENTS} values of λ, "
        f"the widest gap between the optima is {draw.number(gap, 1)}.",
        alt="On the left a diamond shrinks, and a contour of the loss touches it at the optimum. In the "
        "middle the penalised surface creases along the axes, and its lowest point moves the same way. On "
        f"the right the weights of {' and '.join(data.feature_names)} fall to zero as λ grows.",
        clock=dataclasses.replace(clock, still=still),
    )
    evidence = {"data": data, "strengths": strengths, "radii": radii}
    evidence |= {"penalized": penalized, "constrained": constrained}
    return iso.Lesson("penalty-and-constraint", slide, evidence)


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
