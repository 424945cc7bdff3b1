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


def spline_shares(w: Tensor, spans: int) -> Tensor:
    """The sample's share in each node of the grid, by the cubic B-spline."""
    away = ((w[:, None] + 1) * spans / 2 - torch.arange(-3, spans + 4)).abs()
    return ((2 - away).relu() ** 3 - 4 * (1 - away).relu() ** 3).mean(0) / 6


def above(noise: float, distance: Tensor) -> Tensor:
    return (distance - noise).relu() ** 2 / distance.clamp(min=noise)


def added_terms(x: Tensor, y: Tensor, order: int, tau: float) -> Tensor:
    """The Anderson-Darling distance and the triangular discrimination, above their noise."""
    nodes = 16 * math.ceil((int(1.9 * max(math.sqrt(order), 6) / min(tau, 0.2)) + 7) / 16)
    spans, variance = nodes - 7, 1 / len(x) + 1 / len(y)
    p, q = spline_shares(x, spans), spline_shares(y, spans)
    pooled = (p + q).cumsum(0) / 2
    cumulative = 2 / spans * ((p - q).cumsum(0) ** 2 / (pooled * (1 - pooled) + 0.01)).sum()
    detail = ((p - q) ** 2 / (p + q + 0.2 / nodes)).sum()
    weight = 2 * max(math.sqrt(order), 8)
    return weight * above(8 * variance, cumulative) + above(0.17 * spans * variance, detail) / 2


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
    strength = (4 / reach) ** 2
    total = (of_y * f(of_x / of_y)).sum() + strength * curvature * added_terms(x, y, order, tau)
    damping = 10 * strength / curvature
    return 2 * total / (1 + (1 + damping * total).sqrt()) + gap_penalty
