"""A small network trains across a slice of its surface, with and without weight decay."""

from typing import Any, NamedTuple

import jax
import numpy as np
import optax

import isoloss as iso
from isoloss import draw

ROWS, HIDDEN_UNITS, CLASSES = 200, 12, 10
RATE, STEPS, DECAY = 0.5, 600, 0.005
RESOLUTION = 65
COLORS = {"No decay": 2, "Weight decay": 1}
RISES = np.geomspace(0.01, 5, 10)  # the contours' heights above a slice's lowest point
SETTLED = 0.03  # a smaller change in ‖w‖₂ over the second half of training counts as none


class Run(NamedTuple):
    path: iso.Trajectory
    view: iso.Landscape
    shadow: Any  # the path's projection
    norms: np.ndarray


def cross_entropy(params: dict, batch: tuple) -> jax.Array:
    pixels, labels = batch
    hidden = jax.nn.tanh(pixels @ params["first"] + params["first bias"])
    logits = hidden @ params["second"] + params["second bias"]
    return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()


def lesson(*, seed: int = 0) -> iso.Lesson:
    random = np.random.default_rng(seed)
    pixels, labels = iso.datasets.digits()
    rows = random.choice(len(labels), ROWS, replace=False)
    data = (np.float32(pixels[rows] / 16), np.int32(labels[rows]))
    start = {}
    for name, shape in {"first": (pixels.shape[1], HIDDEN_UNITS), "second": (HIDDEN_UNITS, CLASSES)}.items():
        start[name] = (random.normal(size=shape) / np.sqrt(shape[0])).astype(np.float32)
        start[f"{name} bias"] = np.zeros(shape[1], np.float32)

    problem = iso.Problem(cross_entropy, start, data=data)
    runs = {
        "No decay": train(problem.replace(penalty=iso.L2(0.0))),
        "Weight decay": train(problem.replace(penalty=iso.L2(DECAY))),
    }
    reach = 1.15 * max(np.abs(run.shadow.points).max() for run in runs.values())
    surfaces = [surface_panel(name, run, reach) for name, run in runs.items()]
    free, decayed = (run.norms[-1] / run.norms[len(run.norms) // 2] - 1 for run in runs.values())
    headline = "Without decay the weights keep growing; with it they settle"
    if not free > SETTLED > abs(decayed):
        headline = f"Late in training the weights change by {free:+.0%}, or {decayed:+.0%} with decay"
    shares = " and ".join(f"{run.shadow.variance_explained:.1%}" for run in runs.values())
    gaps = {name: np.abs(run.shadow.values - run.shadow.plane_values).max() for name, run in runs.items()}
    slide = iso.Slide(
        [*surfaces, curve_panels(runs)],
        widths=[1, 1, 0.95],
        headline=headline,
        caption=f"J = mean cross-entropy + λ Σw², λ = 0 or {DECAY}; {ROWS} digits, pixels scaled to 0–1; "
        f"{HIDDEN_UNITS} tanh units, {sum(leaf.size for leaf in start.values())} parameters; η = {RATE}; "
        f"seed {seed}. Each path is projected on its own plane ({shares} of its variance). "
        "Contours are geometric.",
        alt="Two contour maps, each with a training path projected on it. Beside them, the weights' size, "
        f"and the true objective along each path with the one that the plane shows under it. {headline}.",
        clock=draw.Clock(STEPS, lambda time: f"update {int(time)}"),
        numbers={
            name: f"J ends at {draw.number(run.shadow.values[-1])} and ‖w‖₂ at {draw.number(run.norms[-1])}; "
            f"the plane's J is off by up to {draw.number(gaps[name], 2)}"
            for name, run in runs.items()
        },
    )
    return iso.Lesson("network-landscape", slide, runs)


def train(problem: iso.Problem) -> Run:
    path = iso.descend(problem, learning_rate=RATE, steps=STEPS, record_every=3)
    view = iso.Landscape(problem, plane=iso.Plane.principal(path), resolution=RESOLUTION)
    squares = sum(np.square(path.params[layer]).sum(axis=(1, 2)) for layer in ("first", "second"))
    return Run(path, view, view.slice.project(path), np.sqrt(squares))


def surface_panel(name: str, run: Run, reach: float) -> draw.Panel:
    steps, shadow = run.path.steps, run.shadow

    def contours(xlim: tuple[float, float], ylim: tuple[float, float]) -> list[draw.Layer]:
        grid = run.view.surface(xlim, ylim)
        return [draw.Contours(grid.x, grid.y, grid.values, levels=grid.values.min() + RISES)]

    trail = draw.Trail(shadow.points, steps, color=COLORS[name], width=4.5, label=name.lower())
    return draw.Panel(
        [draw.InView(contours), trail, draw.Point(shadow.points[0], "start", kind="start")],
        title=name,
        xlabel="principal direction 1",
        ylabel="principal direction 2",
        xlim=(-reach, 0.6 * reach) if shadow.points[0, 0] < 0 else (-0.6 * reach, reach),
        ylim=(-0.8 * reach, 0.8 * reach),
        equal=True,
    )


def curve_panels(runs: dict[str, Run]) -> list[draw.Panel]:
    """The weights' size, and the true J beside the slice's."""
    sizes, losses = [], []
    for name, (path, _, shadow, norms) in runs.items():
        sizes.append(draw.Trail(np.column_stack([path.steps, norms]), path.steps, color=COLORS[name]))
        # Drawn at updates + 1, so that a logarithmic axis can show the start.
        true, plane = (
            np.column_stack([path.steps + 1, each]) for each in (shadow.values, shadow.plane_values)
        )
        losses += [
            draw.Trail(true, path.steps, color=COLORS[name]),
            draw.Trail(
                plane, path.steps, color="ink", dash="solid", width=1.2, head=False, label="J on the plane"
            ),
        ]
    ticks = {step + 1.0: str(step) for step in (0, 10, 100)}
    return [
        draw.Panel(sizes, title="Size of the weights", ylabel="‖w‖₂", xlabel="updates"),
        draw.Panel(losses, title="True objective", ylabel="J", xlabel="updates", xscale="log", xticks=ticks),
    ]


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
