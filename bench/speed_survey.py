"""Each job beside its peer on inputs of many shapes, so that a slow kind of input stands out.

Arguments pick jobs. Both sides have one thread. A peer is given the first rows that it can afford,
and its time is scaled up from those.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import stats
from sklearn.feature_selection import mutual_info_regression
from threadpoolctl import threadpool_limits

import fdiv
import speed_neural
from fdiv.torch import RankLoss
from inputs import INPUTS
from speed_auto import boost
from speed_loss import sliced_wasserstein, steps
from speed_rank import project_and_sort
from speed_test import mmd_test
from speed_transport import quantile_matching
from timing import duration, race, row, table

EPOCHS, WIDTH, BATCH = 50, 16, 100
Work = Callable[[], object]


def is_text(x):
    return x.dtype == object


def codes(p, q):
    """Text as numbers."""
    if not is_text(p):
        return p, q
    numbers = pd.factorize(np.concatenate([p, q]).ravel())[0]
    return np.split(numbers.reshape(-1, p.shape[1]), [len(p)])


def sort_columns(p, q):
    return [np.bincount(x[:, 0]) if is_text(p) else np.sort(x[:, 0]) for x in codes(p, q)]


def slice_and_sort(p, q):
    """In float32. A category's share of each projection is looked up, not multiplied out."""
    draw = partial(np.random.default_rng(0).standard_normal, dtype=np.float32)
    if not is_text(p):
        directions = draw((128 if p.shape[1] > 1 else 1, p.shape[1]))
        return project_and_sort(*(x.astype(np.float32, copy=False) for x in (p, q)), directions)
    p, q = codes(p, q)
    shares = draw((p.shape[1], 128, max(p.max(), q.max()) + 1))
    return [sum(map(partial(np.take, axis=1), shares, x.T)).sort(axis=1) for x in (p, q)]


def compare_columns(p, q):
    for a, b in zip(*(x.T for x in codes(p, q)), strict=True):
        if is_text(p):
            counts = np.array([np.bincount(x, minlength=max(a.max(), b.max()) + 1) for x in (a, b)])
            stats.chi2_contingency(counts[:, counts.any(0)])
        else:
            stats.ks_2samp(a, b, method="asymp")


def histograms(p, q):
    return [np.histogram(column, 1024) for x in codes(p, q) for column in x.T]


def by_columns(p, q, threads):
    return fdiv.profile(p, slices=0, threads=threads).update(q, threads=threads)


def jax_epoch(p, q) -> Work:
    data = speed_neural.batches(p.astype(np.float32), q.astype(np.float32), BATCH)
    layouts = [speed_neural.jax_epoch(data, WIDTH, rows_last) for rows_last in (False, True)]
    return layouts[np.argmin(race(*layouts, seconds=0, rounds=2))]


def torch_step(loss, p, q) -> Work:
    x, y = torch.tensor(p, dtype=torch.float32), torch.tensor(q, dtype=torch.float32)
    return partial(steps, loss, x.requires_grad_(), y, 1)


def first_columns(p, q):
    return p[:, :1], q[:, :1]


def dependent_columns(p, q):
    return p[: len(q), :1], p[: len(q), :1] + q[:, :1]


def ready(function, **options) -> Callable[..., Work]:
    return lambda p, q: partial(function, p, q, **options)


class Job(NamedTuple):
    ours: Callable[..., Work]
    peer: Callable[..., Work]
    peer_repeats: int = 1  # the peer does one of so many equal parts
    peer_rows: int = 10**8
    peer_growth: int = 1  # the power of the rows that its time grows with
    takes: Callable[..., bool] = lambda p, q: True
    view: Callable[..., tuple] = lambda p, q: (p, q)


def modest_numbers(p, q):
    return not is_text(p) and len(p) < 10**6


def even_numbers(p, q):
    return modest_numbers(p, q) and len(p) == len(q)


estimate = partial(ready, fdiv.estimate, threads=1)
JOBS = {
    "rank": Job(estimate(method="rank"), ready(compare_columns), 1, 10**6, view=first_columns),
    "rank, to a sort": Job(estimate(method="rank"), ready(sort_columns), view=first_columns),
    "sliced": Job(estimate(method="sliced"), ready(slice_and_sort)),
    "neural": Job(
        partial(speed_neural.ours, k=WIDTH, batch=BATCH, epochs=EPOCHS, threads=1),
        jax_epoch,
        EPOCHS,
        takes=even_numbers,
    ),
    "auto": Job(estimate(), ready(lambda p, q: boost(*codes(p, q), 1, folds=1)), 5, 400_000),
    "test": Job(
        ready(fdiv.test, threads=1),
        ready(lambda p, q: mmd_test(*codes(p, q))),
        peer_rows=2000,
        peer_growth=2,
    ),
    "columns": Job(ready(fdiv.report, joint=False, threads=1), ready(compare_columns), 1, 10**6),
    "profile": Job(ready(by_columns, threads=1), ready(histograms)),
    "loss": Job(
        partial(torch_step, RankLoss(slices=32, threads=1)),
        partial(torch_step, partial(sliced_wasserstein, slices=32)),
        takes=even_numbers,
    ),
    "transport": Job(
        ready(fdiv.transport, steps=20, slices=10, tolerance=0, threads=1),
        ready(quantile_matching, slices=10, steps=20),
        takes=modest_numbers,
    ),
    "mi": Job(
        ready(fdiv.mutual_information, threads=1),
        ready(lambda x, y: mutual_info_regression(x, y[:, 0])),
        takes=modest_numbers,
        view=dependent_columns,
    ),
}


def cell(job: Job, p: np.ndarray, q: np.ndarray) -> str:
    if not job.takes(p, q):
        return ""
    p, q = job.view(p, q)
    share = min(job.peer_rows / (len(p) + len(q)), 1)
    few = (x[: max(round(share * len(x)), 1)] for x in (p, q))
    ours, theirs = race(job.ours(p, q), job.peer(*few), seconds=0.15, rounds=1)
    ratio = theirs * job.peer_repeats / share**job.peer_growth / ours
    return f"{duration(ours)}, " + (f"{ratio:.2g}x" if ratio < 99.5 else "100x+")


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # which sizes JAX's pool of threads
    torch.set_num_threads(1)
    jobs = {name: JOBS[name] for name in sys.argv[1:] or JOBS}
    table("fdiv's time, and speed-up", *jobs)
    with threadpool_limits(1):
        boost(*INPUTS["100 x 3"](), 1, folds=1)  # the imports
        for name, draw in INPUTS.items():
            samples = draw()
            row([name, *(cell(job, *samples) for job in jobs.values())])
