"""Targets for transport and training. Each takes a generator and a number of rows."""

import numpy as np


def polar(radius, angle):
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def rings(random, rows):
    points = polar(random.integers(1, 4, rows), random.uniform(0, 2 * np.pi, rows))
    return points + random.normal(0, 0.08, (rows, 2))


def moons(random, rows):
    side = random.choice([-1, 1], (rows, 1))
    arc = polar(1, random.uniform(0, np.pi, rows)) - [0.5, 0.25]
    return side * arc + random.normal(0, 0.07, (rows, 2))


def spirals(random, rows):
    turn = 3 * np.pi * np.sqrt(random.uniform(size=rows))
    return polar(turn / 3, turn) * random.choice([-1, 1], (rows, 1)) + random.normal(
        0, 0.1, (rows, 2)
    )


def pinwheel(random, rows):
    along, across = random.normal(1, 0.3, rows), random.normal(0, 0.1, rows)
    angle = 2 * np.pi / 5 * random.integers(5, size=rows) + 0.25 * np.exp(along)
    return 2 * (polar(along, angle) + polar(across, angle + np.pi / 2))


def gaussians(random, rows):
    return polar(3, np.pi / 4 * random.integers(8, size=rows)) + random.normal(0, 0.2, (rows, 2))


def checkerboard(random, rows):
    across = random.uniform(-2, 2, rows)
    up = random.uniform(size=rows) - 2 * random.integers(2, size=rows) + np.floor(across) % 2
    return np.column_stack([across, up])


def banana(random, rows):
    across = random.normal(size=rows)
    return np.column_stack([across, across**2 / 2 + random.normal(0, 0.3, rows)])


def mixture(random, rows):
    """Six Gaussians in ten dimensions."""
    centres = np.random.default_rng(0).normal(0, 2, (6, 10))
    return centres[random.integers(6, size=rows)] + random.normal(size=(rows, 10))


PLANAR = rings, moons, spirals, pinwheel, gaussians, checkerboard, banana
