"""Which columns caused a change, and in which rows."""

from ctypes import c_void_p
from typing import Any

from ._library import Fallible
from ._options import Block, Name, of_rows, options_for
from ._report import Page
from ._result import run
from ._weights import as_samples

_explain = Fallible("explain", c_void_p, c_void_p, c_void_p, c_void_p)


class Explanation(Page):
    """The cause of a change: see docs/explain.md. A notebook shows it as a page."""

    summary: str
    different: bool
    unclear: bool
    diffuse: bool
    kind: str | None
    shifted: list[str]
    altered: list[str]
    selected: list[str]
    explained: dict[str, Any] | None
    joint: dict[str, Any] | None
    alternatives: list[dict[str, Any]]
    causes: list[dict[str, Any]]
    segments: list[dict[str, Any]]
    metric: dict[str, Any] | None
    by_column: dict[str, dict[str, Any]]
    problems: list[dict[str, Any]]
    rows: tuple[int, int]
    effective_rows: tuple[int, int]
    duplicates: tuple[float, float]
    columns: list[str]
    ignored: dict[str, str]
    notes: list[str]


def explain(
    p: object,
    q: object = None,
    *,
    metric: Name = None,
    cluster: Name = None,
    time: Name = None,
    block: Block = None,
    weights: object = None,
    duplicates: str | None = None,
    **options: object,
) -> Explanation:
    """Finds the smallest set of columns that accounts for the change between two tables.

    Its `kind` is "values" if the tables agree without those columns, "mix" if the other columns
    given those are as before, "both", or None if nothing is named.

    Args:
        p, q: The current table and the reference, with a row for each observation. With `by`,
            only `p`.
        metric: A column, such as a model's loss. The change in its mean is split into the part
            from the mix of the other columns and the part given them. If `p` lacks the column,
            its mean there is estimated.
        cluster, time, block, weights, duplicates: What one observation is, as for `estimate`.
        **options: Any option of docs/options.md, such as `level` or `ignore`.

    Raises:
        ValueError, TypeError: With the cause and the place of bad input. A cell that cannot be
            read raises nothing: it is listed in `problems`.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> p, q = (rng.normal(size=(2000, 1)) + rng.normal(size=(2000, 4)) for _ in range(2))
    >>> rng.shuffle(p[:, 2])
    >>> found = explain(dict(zip("abcd", p.T)), dict(zip("abcd", q.T)))
    >>> found.kind, found.shifted, found.causes[0]["kind"]
    ('values', ['c'], 'lost_link')
    """
    options |= of_rows(cluster, time, block, weights, duplicates) | {"metric": metric}
    samples = as_samples(p, q, options, "explain")
    return Explanation(run(_explain, options_for(**options), *samples))
