"""How time grows with the job, how much memory the largest take, and the time of each public call."""

import time

import isoloss as iso
from benchmarks.harness import call_fresh, megabytes, peak_bytes, scratch, seconds, table, time_side


def regression(rows, features=2, seed=0, classes=False, **options):
    data = iso.datasets.linear([1 / (1 + k) for k in range(features)], rows=rows, correlation=0.3, seed=seed)
    if classes:
        return iso.logistic_regression(iso.datasets.two_classes(data).standardized(), **options)
    return iso.linear_regression(data.standardized(), **options)


def film(frames, size=(960, 540), epochs=30):
    problem = regression(120, penalty=iso.L1(1.2))
    paths = iso.descents(problem, epochs=epochs)
    return lambda: iso.animate(problem, paths, frames=frames, size=size, hold=(0, 0)).save(
        scratch("film.mp4")
    )


def calling(function, problem, **options):
    return lambda: function(problem, **options)


def table_reading(rows):
    from benchmarks.processes import write_table

    return calling(iso.read_table, write_table(f"{rows}.csv", regression(rows, 4).dataset))


GROWTH = {
    "`read_table`: 100,000 rows": lambda times: table_reading(100_000 * times),
    "`solve`, logistic with L1: 30,000 rows × 20": lambda times: calling(
        iso.solve, regression(30_000 * times, 20, classes=True, penalty=iso.L1(0.01))
    ),
    "`surface`, logistic: 2,000 rows": lambda times: calling(
        iso.surface, regression(2000 * times, classes=True)
    ),
    "`surface`, Huber: 40,000 cells": lambda times: calling(
        iso.surface, regression(500, loss="huber"), resolution=(200, 200 * times)
    ),
    "`descend`, batches of 16: 50,000 steps": lambda times: calling(
        iso.descend, regression(3000), batch_size=16, steps=50_000 * times
    ),
    "`descend`, one epoch of single rows: 30,000 rows": lambda times: calling(
        iso.descend, regression(30_000 * times, classes=True), batch_size=1, epochs=1
    ),
    "film: 200 frames": lambda times: film(200 * times),
    "film: 3,600 steps": lambda times: film(200, epochs=30 * times),
}


def measure_growth(name):
    works = [GROWTH[name](times) for times in (1, 10)]
    return [time_side(lambda _, work=work: work(), 3)[2] for work in works]


@table("growth", "work", "warm", "ten times the size", "factor (at most 12)")
def growth():
    for name in GROWTH:
        small, large = call_fresh(measure_growth, name)
        yield [name, seconds(small), seconds(large), f"{large / small:.1f}"]


def million_parameters():
    import jax
    import numpy as np

    network = iso.classics.mlp(iso.datasets.linear([1.0] * 100, rows=128), hidden=(1000, 900))
    single = iso.Problem(network.loss_fn, jax.tree.map(np.float32, network.params), data=network.dataset)
    return calling(iso.surface, single, resolution=51)


MEMORY = {
    "1024² squared-loss surface, 10,000 rows": (
        1000,
        lambda: calling(iso.surface, regression(10_000), resolution=1024),
    ),
    "1024² logistic surface, 10,000 rows": (
        1000,
        lambda: calling(iso.surface, regression(10_000, classes=True), resolution=1024),
    ),
    "3,000 frames at 1920×1080": (1000, lambda: film(3000, (1920, 1080))),
    "51² slice of a million parameters, 128 rows": (2000, million_parameters),
}


def measure_memory(name):
    elapsed = time_side(lambda _, work=MEMORY[name][1](): work(), 0)[0]  # noqa: B008
    return elapsed, peak_bytes()


@table("memory", "work", "time", "peak MB", "limit")
def memory():
    for name, (limit, _) in MEMORY.items():
        elapsed, peak = call_fresh(measure_memory, name)
        yield [name, seconds(elapsed), megabytes(peak), f"{limit:,}"]


CALLS = {
    "solve": lambda problem: iso.solve(problem),
    "regularization_path": lambda problem: iso.regularization_path(problem),
    "selection.cross_validate": lambda problem: iso.selection.cross_validate(problem),
    "surface": lambda problem: iso.surface(problem),
    "line": lambda problem: iso.line(problem, problem.params, iso.solve(problem).params),
    "curvature": lambda problem: iso.curvature(problem),
    "gradient_field": lambda problem: iso.gradient_field(problem),
    "descents": lambda problem: iso.descents(problem),
    "descend_many, 100 seeds": lambda problem: iso.descend_many(
        problem, seeds=range(100), batch_size=16, steps=300
    ),
    "plot, shown in a notebook": lambda problem: iso.plot(problem)._repr_png_(),
    "animate, shown in a notebook": lambda problem: iso.animate(problem, iso.descents(problem))._repr_html_(),
}
INPUTS = {
    "squared, 150 × 2": (150, 2, False),
    "logistic, 150 × 2": (150, 2, True),
    "squared, 20,000 × 12": (20_000, 12, False),
    "logistic, 20,000 × 12": (20_000, 12, True),
}


def measure_call(name, size):
    rows, features, classes = INPUTS[size]
    problems = [regression(rows, features, seed, classes, penalty=iso.L1(0.05)) for seed in range(2)]
    first, _, warm = time_side(lambda number: CALLS[name](problems[number]), 1)
    return f"{seconds(first)} / {seconds(warm)}"


@table("calls", "call with L1: first / warm", *INPUTS)
def calls():
    for name in CALLS:
        yield [name, *(call_fresh(measure_call, name, size) for size in INPUTS)]


def build_pack():
    began = time.perf_counter()
    pack = iso.lessons.pack(scratch("week"))
    assert not pack.failures, pack.failures
    return pack.seconds | {"**the whole pack**": time.perf_counter() - began}


@table("lessons", *["lesson", "time"] * 3)
def lessons():
    cells = [cell for name, elapsed in call_fresh(build_pack).items() for cell in (name, seconds(elapsed))]
    for start in range(0, len(cells), 6):
        yield (cells[start : start + 6] + [""] * 6)[:6]
