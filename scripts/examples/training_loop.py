"""Draw your own training loop's checkpoints on the plane that holds most of their path."""

import jax
import jax.numpy as jnp
import optax

import isoloss as iso

pixels, digits = iso.datasets.digits()
batch = (jnp.asarray(pixels[:500] / 16), jnp.asarray(digits[:500]))
keys = jax.random.split(jax.random.key(0))
params = {
    "hidden": jax.random.normal(keys[0], (64, 24)) / 8,
    "output": jax.random.normal(keys[1], (24, 10)) / 5,
}


def cross_entropy(params, batch):
    X, labels = batch
    logits = jax.nn.relu(X @ params["hidden"]) @ params["output"]
    return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()


optimizer = optax.adam(0.02)


@jax.jit
def step(params, state):
    updates, state = optimizer.update(jax.grad(cross_entropy)(params, batch), state)
    return optax.apply_updates(params, updates), state


state, checkpoints = optimizer.init(params), [params]
for _ in range(80):
    params, state = step(params, state)
    checkpoints.append(params)

problem = iso.Problem(cross_entropy, params, data=batch, name="cross-entropy")
path = iso.from_checkpoints(problem, checkpoints)
slide = iso.plot(problem, {"Adam": path}, plane=iso.Plane.principal(path), resolution=41)
slide.save("training.png")
print(slide.caption)
