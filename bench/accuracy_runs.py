"""The runs that accuracy is measured on, and a cache for whatever is slow and never changes."""

import json
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from zoo import Array, Task

CACHE = Path(os.environ.get("FDIV_BENCH_CACHE", Path(__file__).parents[1] / "build/accuracy"))
SIZES = [(200, 200), (1000, 1000), (10_000, 10_000), (10_000, 500), (100_000, 100_000)]


def seed_of(task: str, run: int) -> int:
    """Runs 0 to 9 are the ones reported. Tune on runs from 100 upwards."""
    return zlib.crc32(f"{task} {run}".encode())


def draw(task: Task, size: tuple[int, int], seed: int) -> tuple[Array, Array]:
    p, q = task.sample(max(size), seed)
    return p[: size[0]], q[: size[1]]


def recall(key: str) -> Any:
    path = CACHE / f"{key}.json"
    return json.loads(path.read_text()) if path.exists() else None


def cached(key: str, compute: Callable[[], Any]) -> Any:
    if recall(key) is None:
        CACHE.mkdir(parents=True, exist_ok=True)
        (CACHE / f"{key}.json").write_text(json.dumps(compute()))
    return recall(key)


def peer_key(peer: str, task: str, size: tuple[int, int], run: int) -> str:
    return f"{peer}-{task}-{size[0]}-{size[1]}-{run}"
