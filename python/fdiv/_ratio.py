"""The fitted density ratio: importance weights, and the rows that set the samples apart."""

from ctypes import POINTER, byref, c_double, c_int, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any

import numpy as np

from ._library import Fallible, Handle, declare, freeing
from ._options import Block, Name, Options, of_rows
from ._result import estimates, run
from ._sample import as_sample
from ._weights import as_samples

if TYPE_CHECKING:
    from numpy.typing import NDArray

_fit = Fallible("density_ratio", c_void_p, c_void_p, c_void_p, c_void_p, c_void_p)
_log = Fallible("ratio_log", c_void_p, c_void_p, c_void_p, c_void_p)
_held_out = declare("ratio_held_out", POINTER(c_double), c_void_p, c_int, POINTER(c_size_t))
_rows = declare("sample_rows", c_size_t, c_void_p)


class _Ratio(Handle):
    free = freeing("ratio")


class DensityRatio:
    """The ratio dP/dQ, as `density_ratio` fitted it.

    Attributes:
        estimate: What `estimate` gives, from the same fit.
        held_out: ln dP/dQ for the rows of P and for those of Q, each from models that never saw it.
            Use these, and not `log_ratio`, to weigh the rows that the fit learnt from.
    """

    def __init__(self, ratio: _Ratio, estimate: Any, threads: object) -> None:
        self._ratio, self._threads = ratio, threads
        self.estimate = estimate
        self.held_out = self._read_held_out(0), self._read_held_out(1)

    def _read_held_out(self, side: int) -> "NDArray[np.float64]":
        count = c_size_t()
        values = _held_out(self._ratio, side, count)
        return np.ctypeslib.as_array(values, (count.value,)).copy()

    def log_ratio(self, x: object) -> "NDArray[np.float64]":
        """ln dP/dQ at each row of `x`, which has the compared columns, with or without keys."""
        sample, options = as_sample(x, "x"), Options({"threads": self._threads})
        log_ratios = np.empty(_rows(sample))
        options.run(_log, self._ratio, sample, log_ratios.ctypes.data, options)
        return log_ratios

    def weights(self, x: object) -> "NDArray[np.float64]":
        """dP/dQ at each row of `x`: the weights that make rows drawn from Q stand for P."""
        return np.exp(self.log_ratio(x))

    def typical_of_p(self, count: int = 10) -> "NDArray[np.intp]":
        """The positions of the rows of P that are least like Q, the clearest first."""
        return np.argsort(-self.held_out[0], kind="stable")[:count]

    def typical_of_q(self, count: int = 10) -> "NDArray[np.intp]":
        """The positions of the rows of Q that are least like P, the clearest first."""
        return np.argsort(self.held_out[1], kind="stable")[:count]

    def __repr__(self) -> str:
        return f"the density ratio behind\n{self.estimate!r}"


def density_ratio(
    p: object,
    q: object = None,
    *,
    cluster: Name = None,
    time: Name = None,
    block: Block = None,
    weights: object = None,
    duplicates: str | None = None,
    **options: object,
) -> DensityRatio:
    """Fits dP/dQ, as the default method of `estimate` does, and keeps it for use on new rows.

    Args:
        p, q: Tables or arrays with one row for each observation. Q is the reference.
        cluster, time, block, weights, duplicates: What one observation is, as for `estimate`.
        **options: Any option of docs/options.md, such as `seed`, `threads` or `divergence`.

    Raises:
        ValueError, TypeError: With the cause and the place of bad input.

    >>> ratio = density_ratio(["a"] * 600 + ["b"] * 400, ["a"] * 300 + ["b"] * 700)
    >>> ratio.weights(["a", "b"]).round(1)
    array([2. , 0.6])
    """
    options |= of_rows(cluster, time, block, weights, duplicates)
    ratio, samples = _Ratio(), as_samples(p, q, options)
    result = run(_fit, Options(options), *samples, byref(ratio))
    return DensityRatio(ratio, estimates(result), options.get("threads"))
