"""Rebuild docs/difference.png, the picture of the failing test in docs/testing.md."""

import tempfile
from pathlib import Path

import jax.numpy as jnp
from PIL import Image

import isoloss as iso

DESTINATION = Path(__file__).resolve().parents[1] / "docs" / "difference.png"


def surface(lowest_prediction):
    def pinball(prediction, target):
        error = target - jnp.maximum(prediction, lowest_prediction)
        return jnp.maximum(0.9 * error, -0.1 * error)

    problem = iso.linear_regression(iso.datasets.diabetes(["bmi"]).standardized(), loss=pinball)
    return iso.surface(problem, xlim=(100, 400), ylim=(-100, 200), resolution=64)


def main():
    with tempfile.TemporaryDirectory() as folder:
        old, new, picture = (Path(folder, name) for name in ("old.npz", "new.npz", "difference.png"))
        surface(-jnp.inf).save(old)
        surface(0.0).save(new)
        print(iso.testing.compare_files(old, new, picture=picture))
        with Image.open(picture) as image:
            small = image.convert("RGB").resize((1280, 600), Image.Resampling.LANCZOS)
    small.quantize(method=Image.Quantize.MAXCOVERAGE).save(DESTINATION, optimize=True)


if __name__ == "__main__":
    main()
