"""Transports Gaussian noise onto toy shapes, a 10-D mixture and the digits, and draws the results.

python examples/transport_gallery.py FOLDER      (needs matplotlib and scikit-learn)
"""

import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

import fdiv

SHAPES = runpy.run_path(str(Path(__file__).parents[1] / "bench/shapes.py"))
ORANGE, BLUE = "#d9822b", "#1f5fbf"


def scatter(axes, points, colour, like):
    axes.scatter(*points[:, :2].T, s=0.7, c=colour, linewidths=0)
    low, high = np.quantile(like[:, :2], [0.001, 0.999], axis=0)
    margin = 0.1 * (high - low)
    axes.set(xlim=(low[0] - margin[0], high[0] + margin[0]), xticks=[], yticks=[])
    axes.set(ylim=(low[1] - margin[1], high[1] + margin[1]), frame_on=False)


def draw_shapes(path):
    shapes = *SHAPES["PLANAR"], SHAPES["mixture"]
    figure, grid = plt.subplots(4, len(shapes), figsize=(12, 6.2), layout="constrained")
    for shape, column in zip(shapes, grid.T, strict=True):
        target, seen = shape(np.random.default_rng(0), 8000), {}
        moved = fdiv.transport(
            target,
            particles=6000,
            every=5,
            callback=lambda step, points, _, seen=seen: seen.update({step: points}),
        )
        for axes, points in zip(column, (seen[0], seen[5], moved.points), strict=False):
            scatter(axes, points, BLUE, target)
        scatter(column[3], target[:6000], ORANGE, target)
        column[0].set_title(
            shape.__name__ + (", 2 of 10-D" if target.shape[1] > 2 else ""), size=10
        )
    for axes, label in zip(grid[:, 0], ("noise", "step 5", "converged", "target"), strict=True):
        axes.set_ylabel(label)
    figure.savefig(path, dpi=100)


def draw_digits(path):
    images = load_digits().data
    moved = fdiv.transport(images, particles=2000, steps=2000).points[:24]
    nearest = images[np.linalg.norm(moved[:, None] - images, axis=2).argmin(1)]
    figure, rows = plt.subplots(2, figsize=(10, 1.5), layout="constrained")
    for axes, shown, title in zip(
        rows, (moved, nearest), ("transported noise", "the nearest real digit"), strict=True
    ):
        strip = np.hstack(np.pad(shown.reshape(-1, 8, 8), [(0, 0), (0, 0), (1, 1)]))
        axes.imshow(strip, cmap="gray_r", vmin=0, vmax=16)
        axes.set_title(title, size=9, loc="left")
        axes.axis("off")
    figure.savefig(path, dpi=100)


def main(folder):
    draw_shapes(folder / "transport.png")
    draw_digits(folder / "transport-digits.png")
    spirals = SHAPES["spirals"](np.random.default_rng(0), 8000)
    print(fdiv.transport(spirals, particles=6000, animate=folder / "transport.svg"))


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
