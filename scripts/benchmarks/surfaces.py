"""Surfaces of linear models, and a slice of a network."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax

import isoloss as iso
from benchmarks.harness import Race, case, time_side

ROWS, SIDE, ROUNDS = 10_000, 256, 5
GRID = f"{SIDE}², {ROWS:,} rows"
# The alternatives' `lax.map` takes whichever of these many points at once is fastest on a small grid.
CHUNKS, TRIAL_SIDE = (1, 4, 16, 64, 256), 32


def tables(features, classes=False):
    """A fresh data set and window for each round."""
    rounds = []
    for seed in range(ROUNDS + 1):
        random = np.random.default_rng(seed)
        X = random.normal(size=(ROWS, features)) + 0.5 * random.normal(size=(ROWS, 1))
        y = 0.5 + X @ (1 / (1 + np.arange(features))) + random.normal(size=ROWS)
        reach = 3 + 0.1 * seed
        rounds.append((iso.Dataset(X, np.sign(y) if classes else y), np.linspace(-reach, reach, SIDE)))
    return rounds


def our_surface(rounds, model, hidden, **options):
    """Hidden parameters are given, 0.1 each, so that neither side spends time on solving."""

    def ours(round_number):
        data, axis = rounds[round_number]
        problem = model(data, **options)
        held = iso.LinearParams(np.full(data.X.shape[1], 0.1), 0.1)
        plane, ends = iso.Plane.of(problem, 0, 1, params=held), (axis[0], axis[-1])
        return iso.surface(problem, plane, xlim=ends, ylim=ends, resolution=SIDE, hidden=hidden).values

    return ours


def their_surface(rounds, mean_loss, chunked=True):
    """`mean_loss(scores, y)` at every point, with `vmap`, or with `lax.map` in chunks."""

    @partial(jax.jit, static_argnames="chunk")
    def grid(X, y, axis, chunk):
        def one(point):
            return mean_loss(X @ jnp.full(X.shape[1], 0.1).at[:2].set(point) + 0.1, y)

        points = jnp.stack(jnp.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
        return jax.vmap(one)(points) if chunk is None else jax.lax.map(one, points, batch_size=chunk)

    def theirs(round_number, chunk, side=SIDE):
        data, axis = rounds[round_number]
        with jax.enable_x64():
            return np.asarray(grid(data.X, data.y, axis[:: SIDE // side], chunk)).reshape(side, side)

    def trial_seconds(chunk):
        return time_side(partial(theirs, chunk=chunk, side=TRIAL_SIDE), rounds=3)[2]

    return partial(theirs, chunk=min(CHUNKS, key=trial_seconds) if chunked else None)


def agree(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)


def mean_logistic(scores, signs):
    return jax.nn.softplus(-signs * scores).mean()


@case("surface-squared", work=f"squared-loss surface, {GRID}", alternative="jit(vmap)", target=50)
def squared():
    rounds = tables(2)

    def floor(round_number):
        data, axis = rounds[round_number]
        (a, b, c), (_, d, e), (_, _, f) = (
            np.linalg.qr(np.column_stack([data.X, 0.1 - data.y]), "r") / ROWS**0.5
        )
        return (a * axis + (b * axis + c)[:, None]) ** 2 + ((d * axis + e) ** 2 + f**2)[:, None]

    theirs = their_surface(rounds, lambda scores, y: jnp.mean((y - scores) ** 2), chunked=False)
    return Race(our_surface(rounds, iso.linear_regression, "frozen"), theirs, agree, floor=floor)


@case("surface-logistic", work=f"logistic surface, {GRID}", alternative="chunked lax.map", target=5)
def logistic():
    rounds = tables(2, classes=True)
    theirs = their_surface(rounds, mean_logistic)
    return Race(our_surface(rounds, iso.logistic_regression, "frozen"), theirs, agree, their_rounds=1)


@case(
    "surface-logistic-refit",
    work=f"logistic surface with the intercept refitted, {GRID}",
    alternative="Newton steps inside lax.map",
    target=3,
)
def logistic_refit():
    rounds = tables(2, classes=True)

    def refitted(scores, signs):
        def newton(state):
            chance = jax.nn.sigmoid(scores + state[0])
            step = jnp.mean(chance - (signs > 0)) / jnp.mean(chance * (1 - chance))
            return state[0] - step, step

        # A last step of 1e-2 leaves the loss within 1e-9: no more steps than the agreement needs.
        intercept, _ = jax.lax.while_loop(lambda state: abs(state[1]) > 1e-2, newton, (0.0, 1.0))
        return mean_logistic(scores + intercept, signs)

    theirs = their_surface(rounds, refitted)
    return Race(our_surface(rounds, iso.logistic_regression, None), theirs, agree, their_rounds=1)


@case("surface-huber", work=f"Huber surface, {GRID}, 100 features", alternative="chunked lax.map", target=2)
def huber():
    rounds = tables(100)
    theirs = their_surface(rounds, lambda scores, y: optax.huber_loss(scores, y).mean())
    return Race(our_surface(rounds, iso.linear_regression, "frozen", loss="huber"), theirs, agree)


def cross_entropy(layers, batch):
    activations, labels = batch
    for weight, bias in layers[:-1]:
        activations = jax.nn.relu(activations @ weight + bias)
    logits = activations @ layers[-1][0] + layers[-1][1]
    return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()


@case(
    "surface-network",
    work="slice of a 64-64-32-10 network, 51², 1,797 rows, float32",
    alternative="loss-landscapes 3.0.6",
    target=3,
)
def network():
    import loss_landscapes
    import torch
    from loss_landscapes.metrics import Loss

    side, sizes = 51, [(64, 64), (64, 32), (32, 10)]
    pixels, labels = iso.datasets.digits()
    pixels, labels = (pixels / pixels.max()).astype(np.float32), labels.astype(np.int64)

    def draw(seed):
        random = np.random.default_rng(seed)
        return [
            [(random.normal(size=shape) / size[0] ** 0.5).astype(np.float32) for shape in (size, size[1])]
            for size in sizes
        ]

    def as_torch(layers):
        modules = []
        for weight, bias in layers:
            linear = torch.nn.Linear(*weight.shape)
            linear.weight.data, linear.bias.data = torch.tensor(weight.T.copy()), torch.tensor(bias)
            modules += [linear, torch.nn.ReLU()]
        return torch.nn.Sequential(*modules[:-1])

    # Its plane through three models is the one that both sides can be given exactly.
    rounds = [[draw(3 * seed + offset) for offset in range(3)] for seed in range(ROUNDS + 1)]

    def ours(round_number):
        start, *ends = rounds[round_number]
        u, v = (jax.tree.map(np.subtract, end, start) for end in ends)
        problem = iso.Problem(cross_entropy, start, data=(pixels, labels))
        span = (0, 1 - 1 / side)
        return iso.surface(problem, iso.Plane(start, u, v), xlim=span, ylim=span, resolution=side).values

    def theirs(round_number):
        metric = Loss(torch.nn.CrossEntropyLoss(), torch.tensor(pixels), torch.tensor(labels))
        with torch.no_grad():
            return loss_landscapes.planar_interpolation(*map(as_torch, rounds[round_number]), metric, side)

    def agree_in_float32(ours, theirs):
        # It walks the grid to and fro, and its outward columns land one step further along.
        np.testing.assert_allclose(ours[:, 1::2], theirs.T[:, 1::2], rtol=1e-4)
        np.testing.assert_allclose(ours[1:, ::2], theirs.T[:-1, ::2], rtol=1e-4)

    return Race(ours, theirs, agree_in_float32)
