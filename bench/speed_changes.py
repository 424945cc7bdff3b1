"""`change_points` beside changeforest on streams.SEGMENTED: agreement, and time on one thread."""

import argparse
import time
from collections.abc import Callable

import numpy as np
from changeforest import Control, changeforest

import fdiv
from streams import SEGMENTED, agreement, segmented

FINDERS: dict[str, Callable[[np.ndarray], list[int]]] = {
    "fdiv": lambda rows: fdiv.change_points(rows, threads=1).starts,
    "changeforest": lambda rows: changeforest(
        rows, "random_forest", "bs", Control(random_forest_n_jobs=1)
    ).split_points(),
}


def measure(name: str, seed: int) -> list[tuple[float, float]]:
    rows, starts = segmented(name, seed)
    rows, found = np.ascontiguousarray(rows, float), []
    for finder in FINDERS.values():
        before = time.process_time()
        points = finder(rows)
        seconds = time.process_time() - before
        found.append((agreement(points, starts, len(rows)), 1000 * seconds))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    print("| problem | agreement | changeforest's | ms | changeforest's | ratio |")
    means = {name: np.mean([measure(name, seed) for seed in seeds], 0) for name in SEGMENTED}
    means["mean"] = np.mean(list(means.values()), 0)
    for name, ((ours, our_time), (theirs, their_time)) in means.items():
        times = f"{our_time:.0f} | {their_time:.0f} | {their_time / our_time:.1f}"
        print(f"| {name} | {ours:.3f} | {theirs:.3f} | {times} |")


if __name__ == "__main__":
    main()
