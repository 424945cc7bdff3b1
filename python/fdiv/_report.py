"""Whether a table changed, by how much, and where."""

import json
from ctypes import c_void_p
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from ._files import write_whole
from ._library import Fallible
from ._options import Block, Name, of_rows, options_for
from ._result import CSV, HTML, JSON5, TABLE, TEXT, Result, children, run
from ._sample import Sample
from ._source import as_input, held
from ._weights import as_samples

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_report = Fallible("report_synthetic", c_void_p, c_void_p, c_void_p, c_void_p, c_void_p)


class _Part(Result):
    """A record within a report, which has no text of its own."""

    _forms = (JSON5,)
    _tuples = ("interval", "missing")
    _shown: tuple[str, ...] = ()

    value: float
    interval: tuple[float, float]
    lower_bound: float
    pvalue: float

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in self._shown)
        return f"{type(self).__name__}({', '.join(shown)})"


class Joint(_Part):
    """The estimate and the test of all columns together."""

    _shown = ("value", "interval", "lower_bound", "pvalue")

    divergence: str
    at_least: bool
    model_based: bool
    different: bool
    view: dict[str, Any]


class Column(_Part):
    """One column. Its `pvalue` and `lower_bound` are adjusted for the number of columns."""

    _shown = ("value", "interval", "pvalue", "drifted", "changes")

    kind: str
    drifted: bool
    unclear: bool
    size: int
    psi: float
    changes: dict[str, str]
    missing: tuple[int, int]
    order: int | None
    histogram: "NDArray[np.float64] | None"
    chart: dict[str, Any]


class Page(Result):
    """A result that is also a page."""

    _forms: tuple[int, ...] = (TEXT, JSON5, HTML)

    def to_html(self, path: "str | PathLike[str] | None" = None) -> str:
        """The result as one page that needs no other file; with `path`, also written there."""
        return self._write(HTML, path)

    def _write(self, form: int, path: "str | PathLike[str] | None") -> str:
        text = self._render(form)
        if path is not None:
            write_whole(path, text.encode())
        return text

    def _repr_html_(self) -> str:
        page = self.to_html()
        parts = (
            page[page.index(f"<{tag}") : page.index(f"</{tag}>")] + f"</{tag}>"
            for tag in ("style", "main")
        )
        return "".join(parts)


class Table(Page):
    """A page that is also a table."""

    _forms = (TEXT, JSON5, HTML, CSV, TABLE)

    def to_csv(self, path: "str | PathLike[str] | None" = None) -> str:
        """The table of `to_frame`, as `--csv` prints it; with `path`, also written there."""
        return self._write(CSV, path)

    def to_frame(self, backend: str = "pandas") -> Any:
        """A data frame with a row for each column of a report, or for each window.

        Args:
            backend: The frame's library: "pandas", "polars" or "pyarrow".
        """
        if backend not in ("pandas", "polars", "pyarrow"):
            raise ValueError(f"`backend` must be pandas, polars or pyarrow, not {backend!r}")
        columns, library = self._columns(), import_module(backend)
        return library.table(columns) if backend == "pyarrow" else library.DataFrame(columns)

    def _columns(self) -> dict[str, list[Any]]:
        names, *rows = json.loads(self._render(TABLE))
        return {name: [row[k] for row in rows] for k, name in enumerate(names)}


class Report(Table):
    """A comparison of two tables: see docs/drift.md. A notebook shows it as a page."""

    verdict: str
    size: int | None
    different: bool
    unclear: bool
    joint: Joint | None
    by_column: dict[str, Column]
    drifted: list[str]
    pairs: list[dict[str, Any]]
    examples: list[dict[str, Any]]
    problems: list[dict[str, Any]]
    gate: dict[str, Any] | None
    frontier: dict[str, Any] | None
    memorised: dict[str, Any] | None
    divergence: str
    rows: tuple[int, int]
    effective_rows: tuple[int, int]
    duplicates: tuple[float, float]
    columns: list[str]
    ignored: dict[str, str]
    notes: list[str]

    def _read(self, name: str, field: int) -> Any:
        if name == "by_column":
            return {column: Column(self._tree, at) for column, at in children(field).items()}
        if name == "joint" and children(field):
            return Joint(self._tree, field)
        return super()._read(name, field)


def report(
    p: object,
    q: object = None,
    divergence: str = "js",
    *,
    training: object = None,
    cluster: Name = None,
    time: Name = None,
    block: Block = None,
    weights: object = None,
    duplicates: str | None = None,
    **options: object,
) -> Report:
    """Compares two tables as a whole, column by column and pair by pair.

    Args:
        p, q: The current table and the reference, with a row for each observation. With `by`,
            only `p`.
        divergence: The one to measure in. "js", "hellinger2" and "tv" are bounded. With "psi",
            each column's value is its population stability index on ten bins.
        training: The rows that the generator of `p` was trained on, where `q` holds real rows that
            it never saw. The report then has `frontier` and `memorised`, the share of copies,
            which is no privacy guarantee: see docs/synthetic.md.
        cluster, time, block, weights, duplicates: What one observation is, as for `estimate`.
        **options: Any option of docs/options.md, such as `level`, or the gate's `fail_above`
            and `column_limits`, a dict of limits by name. joint=False
            looks at each column alone, and examples=5 quotes five typical rows of each side.

    Raises:
        ValueError, TypeError: With the cause and the place of bad input. A cell that cannot be
            read raises nothing: it is listed in `problems`.

    >>> found = report({"size": ["S", "M", "L"] * 40}, {"size": ["S", "M"] * 60}, block=1)
    >>> found.by_column["size"].changes["new_categories"]
    "new: 'L' is in 33 % of the current rows but not in the reference"
    """
    options |= of_rows(cluster, time, block, weights, duplicates)
    samples = as_samples(p, q, options, "report" if training is None else None)
    trained = Sample() if training is None else held(as_input(training, "training"), options)
    settings = options_for(divergence=divergence, **options)
    return Report(run(_report, settings, *samples, trained))
