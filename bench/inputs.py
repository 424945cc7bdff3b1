"""Pairs of samples in many shapes, for the speed surveys. P is shifted a little from Q."""

from functools import partial

import numpy as np


def normal(rows=20_000, width=10, fewer=None):
    rng = np.random.default_rng([90, rows, width])
    return rng.normal(0.2, 1, (rows, width)), rng.normal(0, 1, (fewer or rows, width))


def through(change):
    return lambda: tuple(map(change, normal()))


def categories():
    return tuple(np.char.mod("k%d", (100 * x).astype(int)).astype(object) for x in normal(width=2))


# The first seven are all 20,000 rows a side, of 10 columns.
INPUTS = {
    "20,000 x 10": normal,
    "float32": through(np.float32),
    "Fortran order": through(np.asfortranarray),
    "strided": through(lambda x: np.repeat(x, 2, 1)[:, ::2]),
    "sorted": through(lambda x: x[np.argsort(x[:, 0])]),
    "many ties": through(np.round),
    "heavy tails": through(lambda x: np.exp(3 * x)),
    "700 categories x 2": categories,
    "100 x 3": partial(normal, 100, 3),
    "700 x 3": partial(normal, 700, 3),
    "400,000 against 200 x 3": partial(normal, 400_000, 3, 200),
    "10,000,000 x 1": partial(normal, 10**7, 1),
    "5,000 x 50": partial(normal, 5000, 50),
    "2,000 x 768": partial(normal, 2000, 768),
}
