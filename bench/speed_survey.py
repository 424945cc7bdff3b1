"""Each job on inputs of many shapes, as time a cell, so that a slow kind of input stands out.

Arguments pick jobs. FDIV_ISA, and a build by another compiler, vary the rest.
"""

import sys
import time
from functools import partial

import numpy as np

import fdiv
from timing import row, table

RNG = np.random.default_rng(90)
ROWS = 20_000


def normal(rows=ROWS, width=10, fewer=None):
    return RNG.normal(0.2, 1, (rows, width)), RNG.normal(0, 1, (fewer or rows, width))


def through(change):
    return lambda: tuple(map(change, normal()))


def categories():
    return tuple(
        {f"c{j}": np.char.mod("k%d", (x[:, j] * 100).astype(int)) for j in range(2)}
        for x in normal()
    )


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
    "400,000 against 200": partial(normal, 400_000, 3, 200),
    "1,000,000 x 1": partial(normal, 10**6, 1),
    "5,000 x 50": partial(normal, 5000, 50),
    "1,000 x 768": partial(normal, 1000, 768),
}
JOBS = {
    "sliced": partial(fdiv.estimate, method="sliced"),
    "neural": partial(fdiv.estimate, method="neural"),
    "auto": fdiv.estimate,
    "test": fdiv.test,
    "columns' report": partial(fdiv.report, joint=False),
    "profile": lambda p, q, threads: fdiv.profile(p, threads=threads).update(q, threads=threads),
}


def nanoseconds_a_cell(job, p, q):
    cells = sum(np.size(list(x.values()) if isinstance(x, dict) else x) for x in (p, q))
    best, stop = np.inf, time.process_time() + 0.1
    while (start := time.process_time()) < stop:
        job(p, q, threads=1)
        best = min(best, time.process_time() - start)
    return f"{best * 1e9 / cells:,.0f}"


if __name__ == "__main__":
    jobs = {name: JOBS[name] for name in sys.argv[1:] or JOBS}
    table("ns a cell, one thread", *jobs)
    for name, draw in INPUTS.items():
        samples = draw()
        row([name, *(nanoseconds_a_cell(job, *samples) for job in jobs.values())])
