"""Whether two samples differ."""

from ctypes import c_void_p
from typing import Any

from ._library import Fallible
from ._options import options_for
from ._result import Result, run
from ._sample import as_sample

_test = Fallible("test", c_void_p, c_void_p, c_void_p, c_void_p)


class Test(Result):
    """The outcome of a permutation test: see docs/drift.md."""

    __test__ = False  # for pytest, which would collect it wherever it is imported

    method: str
    pvalue: float
    different: bool
    level: float
    view: dict[str, Any]
    permutations: int
    exhaustive: bool
    rows: tuple[int, int]
    block: tuple[int, int]
    columns: list[str]
    ignored: dict[str, str]
    notes: list[str]
    divergence: str
    statistic: float
    order: int | None


def test(p: object, q: object = None, permutations: int | None = None, **options: object) -> Test:  # noqa: PT028
    """Tests whether two samples come from one distribution, with no tuning.

    It looks at the rank histograms of columns, pairs of columns, directions and regions, each at
    several orders, and weighs them all under the same permutations. The p-value is exact for
    independent rows. Rows that depend on their neighbours are permuted in blocks.

    Args:
        p, q: Tables or arrays with one row for each observation. With `by`, only `p`.
        permutations: How many random splits to compare with: 999, or all where few exist.
        **options: Any option of docs/options.md, such as `level`, `block` or `seed`. With
            method="rank" or "sliced", it tests that one `divergence` at the given `order`.

    Raises:
        ValueError, TypeError: With the cause and the place of bad input.

    >>> test([1, 1, 1, 1, 1], [2, 2, 2, 2, 2]).pvalue == 2 / 252
    True
    """
    settings = options_for(permutations=permutations, **options)
    return Test(run(_test, settings, as_sample(p, "P"), as_sample(q, "Q")))


test.__test__ = False  # type: ignore[attr-defined]
