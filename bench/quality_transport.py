"""How well transport fits: can the nearest neighbour tell its points from fresh target points?

0.5 is perfect. "Copying" is the particles' median distance to the nearest row that transport saw,
over the same for fresh points: 1 is honest, and 0 would be copies.
"""

import numpy as np
from scipy.spatial import KDTree
from sklearn.datasets import load_digits
from sklearn.neighbors import NearestNeighbors

import fdiv
import shapes
from timing import row, table

SEEDS = range(3)
SETTINGS = {"defaults": {}, "mixing 1": {"mixing": 1}, "proximal 0": {"proximal": 0}}


def accuracy(points, fresh):
    nearest = NearestNeighbors(n_neighbors=1).fit(np.vstack([points, fresh])).kneighbors()[1][:, 0]
    return np.mean((nearest < len(points)) == (np.arange(len(nearest)) < len(points)))


def copying(points, fresh, target):
    ours, honest = (np.median(KDTree(target).query(each[:2000])[0]) for each in (points, fresh))
    return ours / honest


def drawn(shape):
    return lambda random: (shape(random, 8000), shape(random, 6000))


def digits(random):
    images = random.permutation(load_digits().data)
    return images[:1200], images[1200:]


def measure(split, seed, options):
    target, fresh = split(np.random.default_rng(seed))
    moved = fdiv.transport(target, particles=len(fresh), seed=seed, **options)
    return accuracy(moved.points, fresh), copying(moved.points, fresh, target), moved.steps


def main():
    table("target", *(f"{name}: accuracy, copying, steps" for name in SETTINGS))
    targets = {shape.__name__: drawn(shape) for shape in (*shapes.PLANAR, shapes.mixture)}
    for name, split in {**targets, "digits": digits}.items():
        means = (np.mean([measure(split, s, each) for s in SEEDS], 0) for each in SETTINGS.values())
        row([name, *("{:.3f}, {:.2f}, {:.0f}".format(*mean) for mean in means)])


if __name__ == "__main__":
    main()
