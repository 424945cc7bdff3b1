"""How much two sets of columns tell about each other."""

from collections.abc import Sequence
from ctypes import c_void_p
from typing import Any

from ._library import Fallible
from ._options import Block, Name, of_rows, options_for
from ._result import children, estimates, run
from ._source import as_sample, held
from ._weights import weighed

_information = Fallible("conditional_information", *[c_void_p] * 5)


def _names(names: object) -> object:
    """A list of names, since one name may hold a comma."""
    return [names] if isinstance(names, str) else names


def mutual_information(
    x: object,
    y: object,
    divergence: str | Sequence[str] = "kl",
    *,
    given: object = None,
    each: bool = False,
    data: object = None,
    cluster: Name = None,
    time: Name = None,
    block: Block = None,
    weights: object = None,
    duplicates: str | None = None,
    **options: object,
) -> Any:
    """Estimates I(X; Y), in nats: the divergence of the paired rows from shuffled ones.

    Args:
        x, y: Tables or arrays whose rows pair up by position or, with `data`, names of its columns.
        divergence: As for `estimate`. "kl" gives Shannon's mutual information.
        given: A third table or array or, with `data`, names: estimates I(X; Y | given).
        each: Whether to estimate each column of X on its own. With `data`, `x` may then be None,
            for all the other columns.
        data: One table that holds them all.
        cluster, time, block, weights, duplicates: What one observation is, as for `estimate`.
            `weights` is a column or one vector.
        **options: Any option of docs/options.md, such as `seed` or `threads`.

    Returns:
        An `Estimate` or, for a list of divergences, a dict from each name to its `Estimate`.
        With `each`, a dict from the name of each column of X to that.

    Raises:
        ValueError, TypeError: With the cause and the place of bad input.

    >>> result = mutual_information(["a", "b"] * 500, [0, 1] * 500, block=1)
    >>> round(result.value, 1)
    0.7
    """
    options |= of_rows(cluster, time, block, weights, duplicates)
    if data is None:
        if any(isinstance(variable, str) for variable in (x, y, given)):
            raise TypeError("names of columns need `data`, the table that holds them")
        first, others = held(weighed(x, "X", options), {}), (y, given)
    else:
        options |= {"x": _names(x), "y": _names(y), "given": _names(given)}
        first, others = held(weighed(data, "data", options), options), (None, None)
    settings = options_for(divergence=divergence, each=each, **options)
    tree = run(_information, settings, first, *map(as_sample, others, "YZ"))
    if not each:
        return estimates(tree, divergence)
    columns = children(children(tree)["each"])
    return {name: estimates(tree, divergence, record) for name, record in columns.items()}
