"""The loss, forward and backward through PyTorch, beside sliced Wasserstein and the dense formula.

With --gpu, on a CUDA device instead.
"""

import argparse
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from dense_loss import slice_loss
from fdiv.torch import RankLoss
from timing import compare, race, speed_table


def unit_directions(slices: int, like: Tensor) -> Tensor:
    directions = torch.randn(slices, like.shape[1], device=like.device)
    return directions / directions.norm(dim=1, keepdim=True)


def sliced_wasserstein(x: Tensor, y: Tensor, slices: int) -> Tensor:
    """One product and one sort a sample, along rows in memory, which is the faster way round."""
    directions = unit_directions(slices, x)
    return torch.nn.functional.mse_loss(*((directions @ side.T).sort().values for side in (x, y)))


def dense_step(x: Tensor, y: Tensor, slices: int) -> None:
    """A slice at a time, since all at once would take 4 GB and be no faster."""
    x.grad = None
    for direction in unit_directions(slices, x):
        (slice_loss(x @ direction, y @ direction) / slices).backward()


def steps(loss: Callable[[Tensor, Tensor], Tensor], x: Tensor, y: Tensor, count: int) -> None:
    for _ in range(count):
        x.grad = None
        loss(x, y).backward()
    if x.is_cuda:
        torch.cuda.synchronize()


def batches(rows: int, width: int, device: str) -> tuple[Tensor, Tensor]:
    x, y = torch.randn(2, rows, width, device=device)
    return (1.2 * x + 0.3).requires_grad_(), y.clone()


def against_wasserstein(rows: int, width: int, slices: int, device: str, count: int) -> float:
    x, y = batches(rows, width, device)
    losses = RankLoss(slices=slices), partial(sliced_wasserstein, slices=slices)
    ours, theirs = race(*(partial(steps, loss, x, y, count) for loss in losses))
    work = f"loss, {rows:,} x {width}, {slices} directions"
    compare(work, ours / count, "sliced Wasserstein", theirs / count, 3)
    return ours / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    print(torch.cuda.get_device_name() if arguments.gpu else f"threads: {arguments.threads}")
    speed_table()
    if arguments.gpu:
        for rows, width in (4096, 10), (4096, 512), (262144, 10), (262144, 512):
            against_wasserstein(rows, width, 128, "cuda", count=20)
        return
    for width in 10, 128:
        against_wasserstein(512, width, 32, "cpu", count=5)
        ours = against_wasserstein(4096, width, 32, "cpu", count=2)
        (theirs,) = race(partial(dense_step, *batches(4096, width, "cpu"), 32), rounds=1)
        compare(f"loss, 4,096 x {width}, 32 directions", ours, "dense formula", theirs, 500)


if __name__ == "__main__":
    main()
