"""The loss by its N x M formula, in PyTorch: the tests' reference and the benchmark's peer."""

import math
from collections.abc import Callable

import torch
from torch import Tensor


def kl(t: Tensor) -> Tensor:
    return t * t.log() - t + 1


def squash(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Both samples, standardised by y's robust centre and spread, and mapped into (-1, 1)."""
    weights = torch.ones_like(y)
    for _ in range(3):
        centre = (weights * y).sum() / weights.sum()
        spread = ((weights * (y - centre) ** 2).sum() / weights.sum()).sqrt()
        weights = 1 / (1 + ((y - centre) / (3 * spread)) ** 4)
    x, y = (x - centre) / spread, (y - centre) / spread
    return x / (2 + x.abs()), y / (2 + y.abs())


def histogram(ranks: Tensor, order: int) -> Tensor:
    n = torch.arange(order + 1, dtype=ranks.dtype)
    choose = math.lgamma(order + 1) - (n + 1).lgamma() - (order - n + 1).lgamma()
    basis = (choose + n * ranks[:, None].log() + (order - n) * (-ranks[:, None]).log1p()).exp()
    return basis.mean(0) + 1e-4 / (order + 1)


def slice_loss(
    x: Tensor,
    y: Tensor,
    f: Callable[[Tensor], Tensor] = kl,
    curvature: float = 1,
    order: int = 64,
    temperature: float = 0.3,
    reach: float = 4,
) -> Tensor:
    """The loss between two vectors of projected values."""
    x, y = squash(x, y)
    tau = temperature / 2
    of_x, of_y = (
        histogram(torch.sigmoid(side[:, None] / tau - y / tau).mean(1), order) for side in (x, y)
    )
    gap = 2 * x.mean().abs() / (1 - x.mean().abs())
    gap_penalty = curvature / 4 * ((1 + (gap - reach).relu() ** 2).sqrt() - 1)
    return (of_y * f(of_x / of_y)).sum() + gap_penalty
