"""The fitted density ratio: importance weights, and the rows that set the samples apart."""

from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_void_p, string_at
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ._files import Stored
from ._library import Fallible, Handle, Text, declare, freeing
from ._options import Block, Name, Options, of_rows
from ._result import estimates, run
from ._source import as_sample
from ._weights import as_samples

if TYPE_CHECKING:
    from numpy.typing import NDArray

_fit = Fallible("density_ratio", c_void_p, c_void_p, c_void_p, c_void_p, c_void_p)
_log = Fallible("ratio_log", c_void_p, c_void_p, c_void_p, c_void_p)
_weights = Fallible("ratio_weights", c_void_p, c_void_p, c_void_p, c_void_p)
_store = Fallible("ratio_store", c_void_p, c_void_p, c_void_p)
_load = Fallible("ratio_load", c_char_p, c_size_t, c_char_p, c_void_p)
_effective_rows = declare("ratio_effective_rows", c_double, c_void_p)
_overlap = declare("ratio_overlap", c_double, c_void_p)
_held_out = declare("ratio_held_out", POINTER(c_double), c_void_p, c_int, POINTER(c_size_t))
_rows = declare("sample_rows", c_size_t, c_void_p)


class _Ratio(Handle):
    free = freeing("ratio")


class DensityRatio(Stored):
    """The ratio dP/dQ. Make one with `density_ratio` or `DensityRatio.load`.

    Attributes:
        estimate: What `estimate` gives, from the same fit. It is None for a loaded file.
        effective_rows: How many independent rows Q's are worth under the weights; 0 if the samples
            do not overlap.
        overlap: The share of P that lies where Q has rows. No weights can stand for the rest.
    """

    def __init__(self, ratio: _Ratio, estimate: Any = None, threads: object = None) -> None:
        self._ratio, self._threads = ratio, threads
        self.estimate = estimate
        self.effective_rows: float = _effective_rows(ratio)
        self.overlap: float = _overlap(ratio)

    @cached_property
    def held_out(self) -> tuple["NDArray[np.float64]", "NDArray[np.float64]"]:
        """ln dP/dQ for the rows of P and for those of Q, each from models that never saw the row.

        Use these, and not `log_ratio`, to weigh the rows that the fit learnt from.
        """
        return self._read_held_out(0), self._read_held_out(1)

    def _read_held_out(self, side: int) -> "NDArray[np.float64]":
        count = c_size_t()
        if not (values := _held_out(self._ratio, side, count)):
            raise AttributeError(
                "a saved or pickled ratio holds nothing of the rows that it learnt from, so it "
                "has no `held_out` and no typical rows"
            )
        return np.ctypeslib.as_array(values, (count.value,)).copy()

    def _score(self, scorer: Fallible, x: object) -> "NDArray[np.float64]":
        sample, options = as_sample(x, "x"), Options({"threads": self._threads})
        scores = np.empty(_rows(sample))
        options.run(scorer, self._ratio, sample, scores.ctypes.data, options)
        return scores

    def log_ratio(self, x: object) -> "NDArray[np.float64]":
        """ln dP/dQ at each row of `x`, which has the compared columns, with or without keys."""
        return self._score(_log, x)

    def weights(self, x: object) -> "NDArray[np.float64]":
        """dP/dQ at each row of `x`: the weights that make rows drawn from Q stand for P.

        Raises:
            ValueError: If the samples do not overlap.
        """
        return self._score(_weights, x)

    def typical_of_p(self, count: int = 10) -> "NDArray[np.intp]":
        """The positions of the rows of P that are least like Q, the clearest first."""
        return np.argsort(-self.held_out[0], kind="stable")[:count]

    def typical_of_q(self, count: int = 10) -> "NDArray[np.intp]":
        """The positions of the rows of Q that are least like P, the clearest first."""
        return np.argsort(self.held_out[1], kind="stable")[:count]

    def to_bytes(self) -> bytes:
        """The model and no rows, as docs/ratio-format.md gives it."""
        stored, size = Text(), c_size_t()
        _store(self._ratio, byref(stored), byref(size))
        return string_at(stored, size.value)

    @classmethod
    def _loaded(cls, data: bytes, label: bytes | None) -> "DensityRatio":
        made = _Ratio()
        _load(data, len(data), label, byref(made))
        return cls(made)

    def __reduce__(self) -> tuple[Any, ...]:
        state = {"estimate": self.estimate, "_threads": self._threads}
        return self.from_bytes, (self.to_bytes(),), state

    def __repr__(self) -> str:
        worth = (
            f"weights leave {self.effective_rows:,.0f} effective rows and stand for "
            f"{self.overlap:.0%} of the current ones"
            if self.effective_rows
            else "samples do not overlap, so it gives no weights"
        )
        behind = "" if self.estimate is None else f"\n{self.estimate!r}"
        return f"a density ratio whose {worth}{behind}"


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
