"""Six optimisers race on a ravine, a saddle and Rosenbrock's valley."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import isoloss as iso
from isoloss import draw

STEPS, SEARCHING_STEPS = 800, 60
ARRIVED = 0.05  # the distance from the minimum within which a path must stay
RATES = [float(f"{digit}e{power}") for power in range(-4, 0) for digit in (1, 2, 5)]
OPTIMIZERS = {
    "descent": "sgd",
    "momentum": "momentum",
    "Nesterov": "nesterov",
    "RMSProp": "rmsprop",
    "Adam": "adam",
    "L-BFGS": "lbfgs",
}
WIDTHS = (2.2, 2.2, 2.2, 2.2, 2.2, 5.5)  # L-BFGS runs under descent, so it is wider
# Each surface, its minimum, and the window that is drawn.
COURSES = {
    "Ravine": (iso.classics.ravine(), (0, 0), ((-4.4, 2.2), (-1.95, 1.95))),
    "Saddle": (iso.classics.saddle(), (0, 2**0.5), ((-2.2, 2.2), (-0.4, 2.2))),
    "Rosenbrock": (iso.classics.rosenbrock(), (1, 1), ((-1.6, 1.5), (-0.3, 1.53))),
}


def chosen_surface(index: Any, point: jax.Array) -> jax.Array:
    """All three as one function, so that each optimiser is compiled once."""
    return jnp.stack([problem.loss_fn(point) for problem, _, _ in COURSES.values()])[index.astype(int)]


def arrival(path: iso.Trajectory, minimum: Any) -> float:
    """The update from which a path stays near the minimum; infinite if there is none."""
    away = np.flatnonzero(np.hypot(*(path.params - minimum).T) > ARRIVED)
    return np.inf if away[-1] == len(path.values) - 1 else float(away[-1] + 1)


def tuned(problem: iso.Problem, optimizer: str, minimum: Any) -> iso.Trajectory:
    """The run that arrives first, of those that never climb above their start."""
    if optimizer == "lbfgs":  # its line search finds the length of each step
        return iso.descend(problem, optimizer, learning_rate=1.0, steps=SEARCHING_STEPS)
    runs = iso.descend_many(problem, optimizer, learning_rates=RATES, steps=STEPS)
    steady = [run for run in runs if not run.diverged and run.values.max() == run.values[0]]
    return min(steady, key=lambda run: (arrival(run, minimum), run.values[-1]))


def race(times: dict[str, float]) -> draw.Panel:
    """A bar for each optimiser, which grows until it arrives. The best of the first five is ringed."""
    layers: list[draw.Layer] = []
    for index, (name, time) in enumerate(times.items()):
        steps = np.geomspace(1, min(time, STEPS), 30)
        points = np.column_stack([np.full(30, index), steps])
        layers.append(draw.Trail(points, steps, color=index, width=4.5, head=time <= STEPS, label=name))
    layers.append(draw.Point(min(enumerate([*times.values()][:-1]), key=lambda top: top[1]), kind="ring"))
    counts = [f"{time:.0f}" if time <= STEPS else "–" for time in times.values()]
    frame = draw.Panel(layers, xlabel="updates to reach the star", xticks=dict(enumerate(counts)), yticks={})
    return frame.plus(xlim=(-0.6, len(times) - 0.4), ylim=(1, 1.2 * STEPS), yscale="log")


def lesson(*, seed: int = 0) -> iso.Lesson:
    paths, arrivals, columns = {}, {}, []
    for index, (course, (classic, minimum, (xlim, ylim))) in enumerate(COURSES.items()):
        problem = iso.Problem(jax.tree_util.Partial(chosen_surface, np.array(float(index))), classic.params)
        paths[course] = {name: tuned(problem, optimizer, minimum) for name, optimizer in OPTIMIZERS.items()}
        arrivals[course] = times = {name: arrival(path, minimum) for name, path in paths[course].items()}
        trails = [
            draw.Trail(path.params[: int(min(times[name], STEPS)) + 1], color=color, width=WIDTHS[color])
            for color, (name, path) in enumerate(paths[course].items())
        ]
        grid = iso.surface(problem, xlim=xlim, ylim=ylim)
        ground = [
            draw.Contours(grid.x, grid.y, grid.values),
            draw.Point(classic.params, kind="start"),
            draw.Point(minimum, kind="star"),
        ]
        frame = draw.Panel([*ground, *trails], title=course, xticks={}, yticks={}, equal=True, grow=False)
        columns.append([frame.plus(xlim=xlim, ylim=ylim), race(times)])

    def winners(names: list[str]) -> set[str]:
        return {min(names, key=times.__getitem__) for times in arrivals.values()}

    overall, others = winners(list(OPTIMIZERS)), winners(list(OPTIMIZERS)[:-1])
    headline = "No optimiser wins on every surface"
    if overall == {"L-BFGS"}:
        runner_up = "none always" if len(others) > 1 else others.pop()
        headline = f"L-BFGS needs the fewest updates; of the rest, {runner_up} wins"
    rates = "; ".join(
        f"{course} " + ", ".join(draw.number(path.learning_rate or 1) for path in list(found.values())[:-1])
        for course, found in paths.items()
    )
    slide = iso.Slide(
        columns,
        headline=headline,
        caption=f"Bars (log scale): updates to stay within {ARRIVED} (–: over {STEPS}); runner-up ringed. "
        f"L-BFGS searches a line in each. Best steady η, in order: {rates}.",
        alt="Six paths across a ravine, past a saddle and along Rosenbrock's curved valley. Under each "
        f"surface, the updates that each optimiser needs. {headline}.",
        clock=draw.Clock(STEPS, lambda time: f"update {int(time)}", stops=120),
        numbers={
            f"{course}, updates for {name}": f"{time:.0f}" if time <= STEPS else f"over {STEPS}"
            for course, times in arrivals.items()
            for name, time in times.items()
        },
    )
    return iso.Lesson("optimizers", slide, {"paths": paths, "arrivals": arrivals})


if __name__ == "__main__":
    lesson().styled(theme="projector").save(".")
