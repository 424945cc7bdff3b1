"""The four methods on the same samples: error against time."""

import sys
import time

import numpy as np
from matplotlib.figure import Figure
from page import ROOT, picture, table

import fdiv

sys.path.append(str(ROOT / "bench"))
import zoo

TASKS = ["shift-1d", "banana-5d", "chain-10d"]
METHODS = ["rank", "sliced", "neural", "auto"]


def measure(task, truth, method, rows, runs):
    """The mean error and processor time."""
    errors, seconds = [], 0.0
    for seed in range(runs):
        p, q = task.sample(rows, 5000 + seed)
        start = time.process_time()
        value = fdiv.estimate(p, q, method=method, threads=1).value
        seconds += time.process_time() - start
        errors.append(zoo.error(value, truth))
    return np.mean(errors), seconds / runs


def run(full: bool) -> str:
    runs, sizes = (10, [1000, 10_000, 100_000]) if full else (3, [1000, 10_000])
    figure = Figure((12, 3.2), layout="constrained")
    rows = []
    for axes, name in zip(figure.subplots(1, len(TASKS), sharey=True), TASKS, strict=True):
        task = zoo.TASKS[name]
        truth, cells = task.truth()["kl"], []
        for index, method in enumerate(METHODS):
            if method == "rank" and not name.endswith("-1d"):
                cells.append("")
                continue
            errors, seconds = zip(
                *(measure(task, truth, method, n, runs) for n in sizes), strict=True
            )
            axes.loglog(seconds, errors, "o-", label=method, color=f"C{index}")
            cells.append(f"{errors[1]:.3f} in {seconds[1] * 1e3:.3g} ms")
        axes.set(title=name, xlabel="seconds, one thread")
        rows.append([name, f"{truth:.2f}", *cells])
    figure.axes[0].set_ylabel("error")
    figure.axes[0].legend()
    return f"""
## The methods side by side

The error is |estimate - kl| / (kl + 0.1), as a mean of {runs} runs with default options, at
{", ".join(f"{n:,}" for n in sizes)} rows a side.
In several columns `sliced` estimates a quantity of its own, so its error against kl does not fall.

{picture(figure, "methods.png", "Error against time for each method")}

At 10,000 rows:

{table(["task", "kl", *METHODS], rows)}
"""
