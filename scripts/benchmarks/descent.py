"""Adam on mini-batches, against the loops that people write in NumPy."""

import collections

import numpy as np

import isoloss as iso
from benchmarks.harness import Race, case

ROWS, BATCH, STEPS, RATE, RUNS = 1000, 32, 10_000, 0.01, 256


def table(round_number):
    return iso.datasets.linear([2.0, -1.0], rows=ROWS, correlation=0.6, intercept=1.0, seed=round_number)


def adam_in_numpy(data, params, seed):
    """Yield the parameters after each step. `params` is the weights then the intercept, with runs last."""
    design = np.column_stack([data.X, np.ones(ROWS)])
    targets = data.y.reshape(ROWS, *[1] * (params.ndim - 1))
    random = np.random.default_rng(seed)
    mean, square, step = np.zeros_like(params), np.zeros_like(params), 0
    while True:
        order = random.permutation(ROWS)
        shuffled, shuffled_targets = design[order], targets[order]
        for begin in range(0, ROWS, BATCH):
            X, y = shuffled[begin : begin + BATCH], shuffled_targets[begin : begin + BATCH]
            gradient = X.T @ (X @ params - y) * (2 / len(y))
            step += 1
            mean = 0.9 * mean + 0.1 * gradient
            square = 0.999 * square + 0.001 * gradient**2
            params = params - RATE / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
            yield params
            if step == STEPS:
                return


def agree(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


@case(
    "descend-adam",
    work="10,000 Adam steps, batches of 32 from 1,000 rows",
    alternative="a NumPy loop",
    target=6,
)
def one_run():
    import optax

    tables, adam = [table(number) for number in range(6)], optax.adam(RATE)
    start = iso.LinearParams(np.zeros(2), 0.0)

    def ours(number):
        problem = iso.linear_regression(tables[number])
        path = iso.descend(problem, adam, start=start, steps=STEPS, batch_size=BATCH, seed=number)
        return np.column_stack(path.params)[1:]

    def theirs(number):
        return np.array(list(adam_in_numpy(tables[number], np.zeros(3), number)))

    return Race(ours, theirs, agree, notes=["isoloss also gives J on all rows after every step"])


@case(
    "descend-many",
    work="256 such runs from different starts",
    alternative="NumPy, vectorised over the starts",
    target=2,
)
def many_runs():
    import optax

    tables, adam = [table(number) for number in range(6)], optax.adam(RATE)
    starts = np.random.default_rng(0).normal(scale=3, size=(6, RUNS, 3))

    def ours(number):
        runs = iso.descend_many(
            iso.linear_regression(tables[number]),
            adam,
            starts=iso.LinearParams(starts[number, :, :2], starts[number, :, 2]),
            steps=STEPS,
            batch_size=BATCH,
            seed=number,
            record_every=STEPS,
        )
        return np.column_stack(runs.final_params)

    def theirs(number):
        (last,) = collections.deque(adam_in_numpy(tables[number], starts[number].T.copy(), number), maxlen=1)
        return last.T

    return Race(ours, theirs, agree, notes=["both sides keep only the ends"])
