"""The films as people write them today: NumPy, and matplotlib's FuncAnimation.

Run as a script, this is the whole process: python matplotlib_films.py TABLE OUT.gif
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FFMpegWriter, FuncAnimation, PillowWriter

plt.switch_backend("agg")
SIZE, FPS = (1280, 720), 25
GRID, MOVING_GRID = 181, 121  # as in isoloss
RUNS = {"batch": (None, 0.1), "mini-batch": (8, 0.03), "stochastic": (1, 0.005)}
EPOCHS, STRENGTH = 30, 0.1


def loss_grid(X, y, xlim, ylim, points=GRID):
    w1, w2 = np.meshgrid(np.linspace(*xlim, points), np.linspace(*ylim, points))
    residuals = (y - y.mean()) - w1[..., None] * X[:, 0] - w2[..., None] * X[:, 1]
    return w1, w2, np.mean(residuals**2, axis=-1)


def ridge_descent(X, y, batch_size, rate):
    random, rows, y = np.random.default_rng(0), len(y), y - y.mean()
    size, path, epochs = batch_size or rows, [np.zeros(2)], [0.0]
    for _ in range(EPOCHS):
        for batch in np.split(random.permutation(rows), range(size, rows, size)):
            weights = path[-1]
            gradient = 2 * X[batch].T @ (X[batch] @ weights - y[batch]) / len(batch) + 2 * STRENGTH * weights
            path.append(weights - rate * gradient)
            epochs.append(epochs[-1] + len(batch) / rows)
    path = np.array(path)
    return path, np.array(epochs), np.mean((y - path @ X.T) ** 2, axis=1) + STRENGTH * np.sum(path**2, axis=1)


def save(figure, update, frames, path):
    if str(path).endswith(".gif"):
        writer = PillowWriter(fps=FPS)
    else:
        import imageio_ffmpeg

        plt.rcParams["animation.ffmpeg_path"] = imageio_ffmpeg.get_ffmpeg_exe()
        writer = FFMpegWriter(
            fps=FPS, codec="h264", extra_args=["-preset", "veryfast", "-pix_fmt", "yuv420p"]
        )
    FuncAnimation(figure, update, frames=frames, blit=True).save(path, writer=writer, dpi=figure.dpi)
    plt.close(figure)


def descent_film(X, y, paths, path, frames):
    """`paths` maps a name to its points, epochs and values."""
    figure, (left, right) = plt.subplots(1, 2, figsize=np.divide(SIZE, 96), dpi=96, width_ratios=[1.55, 1])
    grid = loss_grid(X, y, (-1.2, 2.0), (-1.0, 1.3))
    left.contourf(*grid, levels=10, cmap="Greys_r", alpha=0.3)
    left.contour(*grid, levels=10, colors="grey")
    left.add_patch(plt.Circle((0, 0), 0.8, alpha=0.2, color="green"))
    left.set(aspect="equal", xlabel="$w_1$", ylabel="$w_2$", title="Ridge")
    floor = min(values.min() for _, _, values in paths.values()) - 1e-7
    right.set(xlim=(0, EPOCHS), ylim=(1e-7, 2), yscale="log", xlabel="epochs", ylabel="J above minimum")
    right.minorticks_off()  # they would be a third of the drawing
    lines = {name: [ax.plot([], [], label=name)[0] for ax in (left, right)] for name in paths}
    figure.legend(handles=[pair[0] for pair in lines.values()], loc="lower center", ncols=3)
    figure.suptitle("Three descents")
    clock = right.set_title("")

    def update(frame):
        now = EPOCHS * np.expm1(4.5 * frame / (frames - 1)) / np.expm1(4.5)
        for name, (points, epochs, values) in paths.items():
            shown = np.searchsorted(epochs, now, "right")
            lines[name][0].set_data(*points[:shown].T)
            lines[name][1].set_data(epochs[:shown], values[:shown] - floor)
        clock.set_text(f"epoch {now:.1f}")
        return [line for pair in lines.values() for line in pair]

    save(figure, update, frames, path)


def sweep_film(X, y, strengths, path):
    figure, ax = plt.subplots(figsize=np.divide(SIZE, 96), dpi=96)
    w1, w2, loss = loss_grid(X, y, (-1.5, 2.5), (-0.8, 1.0), MOVING_GRID)
    ax.set(aspect="equal", xlabel="$w_1$", ylabel="$w_2$")
    (optimum,), drawn = ax.plot([], [], "o"), []
    gram, moment = X.T @ X / len(y), X.T @ (y - y.mean()) / len(y)

    def update(frame):
        while drawn:
            drawn.pop().remove()
        values = loss + strengths[frame] * (w1**2 + w2**2)
        drawn.append(ax.contourf(w1, w2, values, levels=10, cmap="Greys_r", alpha=0.3))
        drawn.append(ax.contour(w1, w2, values, levels=10, colors="grey"))
        optimum.set_data(*np.linalg.solve(gram + strengths[frame] * np.eye(2), moment)[:, None])
        ax.set_title(f"λ = {strengths[frame]:.3g}")
        return [*drawn, optimum]

    save(figure, update, len(strengths), path)


if __name__ == "__main__":
    table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
    features, target = table[:, :2], table[:, 2]
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    descents = {name: ridge_descent(features, target, *run) for name, run in RUNS.items()}
    descent_film(features, target, descents, sys.argv[2], 200)
