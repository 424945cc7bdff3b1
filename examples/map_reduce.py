"""Profiles on any map-reduce engine: map each part to a profile, and reduce by adding them.

The engine here is a process pool. Spark, Ray or Beam take the same two functions, since profiles
pickle.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial, reduce
from operator import add

import numpy as np

import fdiv


def read_part(number: int) -> np.ndarray:
    return np.random.default_rng(number).normal(0.1, 1, (50_000, 4))


def profile_part(reference: fdiv.Profile, number: int) -> fdiv.Profile:
    return fdiv.profile(read_part(number), like=reference)


if __name__ == "__main__":
    reference = fdiv.profile(np.random.default_rng(100).normal(0, 1, (200_000, 4)))
    with ProcessPoolExecutor(2) as engine:
        current = reduce(add, engine.map(partial(profile_part, reference), range(8)))
    print(fdiv.estimate(current, reference, method="sliced"))
