"""The rank divergence as a differentiable loss."""

import math
from collections.abc import Callable, Sequence
from ctypes import c_char_p, c_void_p
from dataclasses import dataclass
from struct import Struct
from typing import TYPE_CHECKING, Any

import numpy as np

from ._library import Fallible
from ._options import Options

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


# An fdiv_batches from its fields; several times quicker than a ctypes structure.
pack_batches = Struct("@i3N5PQ").pack
compute = Fallible("loss", c_char_p, c_void_p)


def sizes(x: Sequence[int], y: Sequence[int]) -> tuple[int, int, int]:
    """The width and the rows of two batches. Each row is flattened, so it may be an image."""
    if not x or not y:
        raise ValueError("x and y must be arrays with one row for each observation, not scalars")
    width = math.prod(x[1:])
    if x[1:] != y[1:] and (width != 1 or math.prod(y[1:]) != 1):
        raise ValueError(f"the rows of x have shape {tuple(x[1:])}, but those of y {tuple(y[1:])}")
    return width, x[0], y[0]


@dataclass(frozen=True, eq=False)
class Loss:
    """The loss, and its gradient by each sample, in that sample's shape."""

    value: float
    grad_x: "NDArray[np.floating[Any]]"
    grad_y: "NDArray[np.floating[Any]]"


def _numbers(data: "ArrayLike", name: str) -> "NDArray[Any]":
    array = np.asarray(data)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if np.ma.is_masked(data):
        raise ValueError(f"{name} has masked values, and the loss needs finite numbers")
    return array


def loss(
    x: "ArrayLike",
    y: "ArrayLike",
    divergence: str | Callable[..., Any] = "kl",
    *,
    order: int = 64,
    slices: int | None = None,
    **options: object,
) -> Loss:
    """The sliced soft-rank divergence of x from y, and its exact gradient.

    It is 0, and least, when the samples are equal. Time and memory are linear in the rows.
    docs/training.md gives the formula.

    Args:
        x, y: Arrays with one row for each observation. The work is in float32 if both are,
            and otherwise in float64.
        divergence: Any but "tv", or a smooth convex function with f(1) = 0.
        order: The order K of the rank histograms, up to 1024.
        slices: The number of random directions; 32 by default.
        **options: `seed` picks the directions, so vary it from step to step; or give them as the
            rows of `directions`. Also `temperature`, `reach` and `threads`.

    Raises:
        ValueError, TypeError: With the cause and the place of bad input.

    >>> result = loss([1.0, 2.0, 3.0], [0.0, 1.0, 2.0])
    >>> bool(result.value > 0 and result.grad_x.sum() > 0)
    True
    """
    settings = Options({"divergence": divergence, "order": order, "slices": slices, **options})
    names = [list(getattr(side, "columns", ())) for side in (x, y)]
    if all(names) and names[0] != names[1]:
        raise ValueError("the loss matches columns by position, but x and y name them differently")
    x, y = _numbers(x, "x"), _numbers(y, "y")
    is_float32 = x.dtype == y.dtype == np.float32
    dtype = np.float32 if is_float32 else np.float64
    x, y = (np.require(side, dtype, ["C", "A"]) for side in (x, y))
    value, grad_x, grad_y = np.empty((), dtype), np.empty_like(x), np.empty_like(y)
    addresses = (array.ctypes.data for array in (x, y, value, grad_x, grad_y))
    batches = pack_batches(is_float32, *sizes(x.shape, y.shape), *addresses, 0)
    settings.run(compute, batches, settings)
    return Loss(float(value), grad_x, grad_y)
