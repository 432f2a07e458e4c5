"""Other visualisers, on the work that they are made for. Each is an optional install."""

import functools

import numpy as np

import isoloss as iso
from benchmarks.films import FRAMES, same_length_and_size
from benchmarks.harness import Race, case, scratch

SIDE, START, RATE = 960, (-1.2, 1.0), 0.1


@case(
    "mp4-visualbench",
    work=f"MP4 of one path on Rosenbrock's surface, {FRAMES} frames, {SIDE}×{SIDE}",
    alternative="visualbench 1.0.6, without axes or text",
    target=2,
)
def one_path():
    import matplotlib
    import torch
    from visualbench.tasks.function_descent import function_descent

    matplotlib.use("agg")
    # Its default codec is missing from OpenCV's wheels.
    function_descent.OpenCVRenderer = functools.partial(function_descent.OpenCVRenderer, codec="mp4v")
    problem = iso.classics.rosenbrock()
    path = iso.descend(problem, "adam", learning_rate=RATE, start=START, steps=FRAMES)
    run = function_descent.FunctionDescent(
        lambda x, y: (1 - x) ** 2 + 100 * (y - x**2) ** 2,
        START,
        np.ravel(problem.window),
        dtype=torch.float64,
    )
    run.set_print_interval(None)
    run.run(torch.optim.Adam(run.parameters(), RATE), max_steps=FRAMES + 1)

    def ours(number):
        film = iso.animate(problem, path, panels="surface", frames=FRAMES, size=(SIDE, SIDE), hold=(0, 0))
        film.save(scratch("ours.mp4"))
        return scratch("ours.mp4")

    def theirs(number):
        run.render(str(scratch("theirs.mp4")), fps=25, resolution=SIDE, progress=False)
        return scratch("theirs.mp4")

    def agree(our_file, their_file):
        same_length_and_size(our_file, their_file)
        np.testing.assert_allclose(path.params, run.logger.numpy(run._LOGGER_XY_KEY), atol=1e-6)

    return Race(ours, theirs, agree)


@case(
    "surface-orqviz",
    work="your own loss of two parameters, 201², 200 rows",
    alternative="orqviz 0.2.0",
    target=2,
)
def own_function():
    import jax.numpy as jnp
    from orqviz.scans import perform_2D_scan

    times = np.linspace(0, 4, 200)
    tables = [2 * np.exp(-times) + np.random.default_rng(seed).normal(0, 0.1, 200) for seed in range(6)]

    def error(params, batch, arrays=jnp):
        return arrays.mean((params[0] * arrays.exp(-params[1] * batch[0]) - batch[1]) ** 2)

    def ours(number):
        problem = iso.Problem(error, np.zeros(2), data=(times, tables[number]))
        return iso.surface(problem, xlim=(0, 4), ylim=(0, 4), resolution=201).values

    def theirs(number):
        loss = functools.partial(error, batch=(times, tables[number]), arrays=np)
        return perform_2D_scan(np.zeros(2), loss, *np.eye(2), n_steps_x=201, end_points_x=(0, 4)).values

    return Race(ours, theirs, functools.partial(np.testing.assert_allclose, rtol=1e-9))
