"""How different two samples are."""

from collections.abc import Callable, Sequence
from ctypes import c_void_p
from typing import Any

from ._library import Fallible
from ._options import Block, Name, of_rows, options_for
from ._result import estimates, run
from ._weights import as_samples

_estimate = Fallible("estimate", c_void_p, c_void_p, c_void_p, c_void_p)


def estimate(
    p: object,
    q: object = None,
    divergence: str | Sequence[str] | Callable[..., Any] = "kl",
    method: str = "auto",
    *,
    given: Name | Sequence[Name] = None,
    cluster: Name = None,
    time: Name = None,
    block: Block = None,
    weights: object = None,
    duplicates: str | None = None,
    **options: object,
) -> Any:
    """Estimates D_f(P || Q) = E_Q f(dP/dQ), in nats, from a sample of each.

    Args:
        p, q: Tables or arrays with one row for each observation. Q is the reference.
            Give `p` alone, with `by`, to compare two groups of its rows. Markov chains are
            3-D arrays (chain, draw, parameter), or xarray or ArviZ posteriors.
        divergence: "kl", "reverse_kl", "jeffreys", "js", "hellinger2", "chi2", "tv", "alpha:A" or
            "renyi:A"; a list of them, or "all". For "rank" and "sliced" it may also be a convex
            function with f(1) = 0, which is called on whole arrays.
        method: "auto" needs no tuning. "rank" compares one column through its Bernstein rank
            histogram, "sliced" averages that over directions, and "neural" trains a critic.
        given: Columns to condition on: only the other columns' distribution given them is
            compared. See docs/conditional.md.
        cluster: The column whose equal values make rows one independent unit. By default, a key
            that rows are correlated within.
        time: The column that gives the rows' order.
        block: The units are runs of so many rows, or a duration of `time`, as "1d" or a timedelta.
            1 says that rows are independent. By default, it is found from the data.
        weights: The column of sampling or importance weights, which either side may lack; or a
            pair of vectors (wp, wq), with None for equal weights; or, with `by`, one vector.
        duplicates: "resampled" if a row and its copies are one observation, or "data" if each is
            a draw of its own. By default, the interval covers both.
        **options: Any option of docs/options.md, such as `seed`, `threads` or `order`.
            frontier=True adds precision and recall: see docs/synthetic.md.

    Returns:
        An `Estimate` or, for a list of divergences, a dict from each name to its `Estimate`.

    Raises:
        ValueError, TypeError: With the cause and the place of bad input.

    >>> result = estimate([0.5, 1.5, 2.5, 3.5], [0, 1, 2, 10, 11], method="rank", order=3)
    >>> round(result.plugin, 6)
    0.064613
    """
    options |= of_rows(cluster, time, block, weights, duplicates)
    options |= {} if given is None else {"given": given}
    samples = as_samples(p, q, options, "estimate", method=method)
    settings = options_for(divergence=divergence, method=method, **options)
    return estimates(run(_estimate, settings, *samples), divergence)
