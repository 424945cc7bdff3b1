"""Where one table's distribution changed."""

from ctypes import c_void_p

from ._library import Fallible
from ._monitor import Timeline, Window
from ._options import Block, Name, of_rows, options_for
from ._result import run
from ._source import held
from ._weights import weighed

_change_points = Fallible("change_points", c_void_p, c_void_p, c_void_p)


class ChangePoints(Timeline):
    """A table cut into segments, which are its `windows`: see docs/changes.md."""

    starts: list[int]
    level: float
    rows: int

    @property
    def changes(self) -> list[Window]:
        """The segments that start with a change, each measured against the one before."""
        return self.windows[1:]


def change_points(
    data: object,
    *,
    time: Name = None,
    cluster: Name = None,
    block: Block = None,
    weights: object = None,
    **options: object,
) -> ChangePoints:
    """Finds the points at which a table's distribution changed. It needs no reference.

    Args:
        data: A table or an array, with its rows in order unless `time` is given.
        time: The column that gives the rows' order.
        cluster, block, weights: What one observation is, as for `estimate`. `weights` is a column
            or one vector.
        **options: Any option of docs/options.md, such as `level`, `divergence` or `ignore`.

    Raises:
        ValueError, TypeError: With the cause and the place of bad input.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> change_points(np.concatenate([rng.normal(0, 1, 300), rng.normal(9, 1, 200)])).starts
    [300]
    """
    options |= of_rows(cluster, time, block, weights, None)
    sample = held(weighed(data, "data", options), options)
    return ChangePoints(run(_change_points, options_for(**options), sample))
