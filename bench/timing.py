"""What the speed benchmarks share: timing side by side, and printing ratios beside targets."""

import time
from collections.abc import Callable, Sequence


def race(*contenders: Callable[[], object], seconds: float = 1.0, rounds: int = 3) -> list[float]:
    """The best time of each, taken in turns so that a noisy moment cannot favour one of them."""
    best = [float("inf")] * len(contenders)
    deadline, done = time.perf_counter() + seconds, 0
    while done < rounds or time.perf_counter() < deadline:
        for index, contender in enumerate(contenders):
            start = time.perf_counter()
            contender()
            best[index] = min(best[index], time.perf_counter() - start)
        done += 1
    return best


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def table(*headings: str) -> None:
    """Starts a Markdown table."""
    print()
    row(headings)
    row(["---"] * len(headings))


def row(cells: Sequence[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def speed_table() -> None:
    table("work", "fdiv", "peer", "peer's time", "speed-up", "target")


def compare(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> None:
    """A row of `speed_table`."""
    ratio = theirs / ours
    goal = "" if target is None else f"{target:.3g}x" + ("" if ratio >= target else ", missed")
    row([work, duration(ours), peer, duration(theirs), f"{ratio:.3g}x", goal])
