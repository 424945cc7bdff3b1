"""How near the default estimate comes to known divergences, beside other estimators.

    python bench/accuracy.py [--tasks wilds] [--runs 10] [--peer-runs 1] [--sizes 0,1,2]

Peers are slow, so their results are cached, and each is compared with fdiv on its own runs.
"""

import argparse
import warnings
from dataclasses import dataclass

import numpy as np

import fdiv
import wilds
import zoo
from accuracy_peers import PEERS
from accuracy_runs import SIZES, cached, draw, peer_key, recall, seed_of
from timing import row, table

DIVERGENCES = ["kl", "js", "hellinger2", "tv"]
Size = tuple[int, int]


@dataclass
class Outcome:
    """One task at one size. Arrays have an entry for each run."""

    name: str
    kl: float
    errors: dict[str, zoo.Array]
    covers: dict[str, zoo.Array]
    widths: zoo.Array  # of kl's interval, over that which the true ratio would allow
    bounds: zoo.Array


def least_variances(task: zoo.Task) -> list[float]:
    on_p, on_q = (task.log_ratio(x) for x in task.latent(500_000, 123456789))
    return [float(on_p.var()), float(np.exp(on_q).var())]


def measure(name: str, task: zoo.Task, size: Size, runs: int) -> Outcome:
    truth = cached(f"truth-{name}", task.truth)
    variances = cached(f"variances-{name}", lambda: least_variances(task))
    least_width = 3.92 * np.sqrt(np.sum(np.divide(variances, size)))
    results = [
        fdiv.estimate(*draw(task, size, seed_of(name, run)), DIVERGENCES, threads=1)
        for run in range(runs)
    ]
    ends = {d: np.array([r[d].interval for r in results]).T for d in DIVERGENCES}
    return Outcome(
        name,
        truth["kl"],
        {d: np.array([zoo.error(r[d].value, truth[d]) for r in results]) for d in DIVERGENCES},
        {d: (low <= truth[d] + 1e-12) & (truth[d] <= high) for d, (low, high) in ends.items()},
        np.diff(ends["kl"], axis=0)[0] / (least_width or np.nan),
        np.array([r["kl"].lower_bound for r in results]),
    )


def peer_errors(peer: str, outcome: Outcome, task: zoo.Task, size: Size, runs: int) -> list[float]:
    """Of the first `runs` runs, and of any later ones in the cache."""
    errors = []
    for run in range(len(outcome.bounds)):
        key, seed = peer_key(peer, outcome.name, size, run), seed_of(outcome.name, run)
        if run >= runs and recall(key) is None:
            break
        value = cached(key, lambda seed=seed: PEERS[peer](*draw(task, size, seed), seed))
        errors.append(zoo.error(value, outcome.kl))
    return errors


def show_tasks(outcomes: list[Outcome]) -> None:
    table("task", "kl", *(f"{d} error" for d in DIVERGENCES), "covered", "width", "bound")
    for it in outcomes:
        errors = (f"{it.errors[d].mean():.3f}" for d in DIVERGENCES)
        quality = f"{it.covers['kl'].mean():.0%}", f"{np.median(it.widths):.2f}"
        row([it.name, f"{it.kl:.3f}", *errors, *quality, f"{np.median(it.bounds):.3f}"])


def show_summary(outcomes: list[Outcome]) -> None:
    table("divergence", "mean error", "worst task", "covered", "on the worst task", "when equal")
    for d in DIVERGENCES:
        errors = [it.errors[d].mean() for it in outcomes]
        covers = [it.covers[d].mean() for it in outcomes]
        equal = [it.covers[d] for it in outcomes if it.kl == 0]
        shares = np.mean(covers), min(covers), np.mean(equal) if equal else np.nan
        row([d, f"{np.mean(errors):.4f}", f"{max(errors):.3f}", *(f"{s:.1%}" for s in shares)])
    width = np.median([np.median(it.widths) for it in outcomes if it.kl > 0])
    above = np.mean([it.bounds > it.kl for it in outcomes])
    reach = np.median([np.median(it.bounds) / it.kl for it in outcomes if 0.2 <= it.kl <= 2])
    print(f"\nkl: median width {width:.2f} times the least; the lower bound is above the truth in")
    print(f"{above:.1%} of runs, and reaches a median of {reach:.1%} of it for kl from 0.2 to 2.")


def show_peers(outcomes: list[Outcome], tasks: dict[str, zoo.Task], size: Size, runs: int) -> None:
    table("peer", "runs", "its kl error", "fdiv's on the same runs")
    for peer in PEERS:
        theirs = [peer_errors(peer, it, tasks[it.name], size, runs) for it in outcomes]
        if shared := min(map(len, theirs)):
            means = (
                np.mean([errors[:shared] for errors in side])
                for side in (theirs, [it.errors["kl"] for it in outcomes])
            )
            row([peer, str(shared), *(f"{mean:.4f}" for mean in means)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", choices=["zoo", "wilds"], default="zoo")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--peer-runs", type=int, default=1)
    parser.add_argument("--sizes", default="0,1,2,3,4", help=f"positions in {SIZES}")
    options = parser.parse_args()
    tasks = {"zoo": zoo, "wilds": wilds}[options.tasks].TASKS
    warnings.filterwarnings("ignore", module="sklearn")
    for size in (SIZES[int(position)] for position in options.sizes.split(",")):
        print(f"\n## {size[0]:,} rows against {size[1]:,}, {options.runs} runs")
        outcomes = [measure(name, task, size, options.runs) for name, task in tasks.items()]
        show_tasks(outcomes)
        show_summary(outcomes)
        show_peers(outcomes, tasks, size, options.peer_runs)


if __name__ == "__main__":
    main()
