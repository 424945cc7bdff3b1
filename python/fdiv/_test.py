"""Whether two samples differ."""

# ruff: noqa: PT028 (`test` is no test of pytest's)

from collections.abc import Sequence
from ctypes import c_void_p
from typing import Any

from ._library import Fallible
from ._options import Block, Name, of_rows, options_for
from ._result import Result, run
from ._weights import as_samples

_test = Fallible("test", c_void_p, c_void_p, c_void_p, c_void_p)


class Test(Result):
    """The outcome of a permutation test: see docs/drift.md."""

    __test__ = False  # for pytest, which would collect it wherever it is imported

    method: str
    pvalue: float
    unclear: bool
    different: bool
    level: float
    view: dict[str, Any]
    permutations: int
    exhaustive: bool
    rows: tuple[int, int]
    effective_rows: tuple[int, int]
    duplicates: tuple[float, float]
    block: tuple[int, int]
    columns: list[str]
    given: list[str]
    outside: float
    ignored: dict[str, str]
    problems: list[dict[str, Any]]
    notes: list[str]
    divergence: str
    statistic: float
    order: int | None


def test(
    p: object,
    q: object = None,
    permutations: int | None = None,
    *,
    given: Name | Sequence[Name] = None,
    cluster: Name = None,
    time: Name = None,
    block: Block = None,
    weights: object = None,
    duplicates: str | None = None,
    **options: object,
) -> Test:
    """Tests whether two samples come from one distribution, with no tuning.

    It looks at the rank histograms of columns, pairs of columns, directions and regions, each at
    several orders, and weighs them all under the same permutations. The p-value is exact for
    independent rows. Rows that depend on their neighbours are permuted in blocks.

    Args:
        p, q: Tables or arrays with one row for each observation. With `by`, only `p`.
        permutations: How many random splits to compare with: 999, or all where few exist.
        given: Columns to condition on: only the other columns' distribution given them is
            compared. See docs/conditional.md.
        cluster, time, block, weights, duplicates: What one observation is, as for `estimate`.
        **options: Any option of docs/options.md, such as `level`, `block` or `seed`. With
            method="rank" or "sliced", it tests that one `divergence` at the given `order`.

    Raises:
        ValueError, TypeError: With the cause and the place of bad input.

    >>> test([1, 1, 1, 1, 1], [2, 2, 2, 2, 2]).pvalue == 2 / 252
    True
    """
    options |= of_rows(cluster, time, block, weights, duplicates)
    options |= {} if given is None else {"given": given}
    samples = as_samples(p, q, options, "test")
    settings = options_for(permutations=permutations, **options)
    return Test(run(_test, settings, *samples))


test.__test__ = False  # type: ignore[attr-defined]
