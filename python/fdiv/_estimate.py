"""How different two samples are."""

from collections.abc import Callable, Sequence
from ctypes import c_void_p
from typing import Any

from ._library import Fallible
from ._options import options_for
from ._result import estimates, run
from ._sample import as_sample

_estimate = Fallible("estimate", c_void_p, c_void_p, c_void_p, c_void_p)


def estimate(
    p: object,
    q: object = None,
    divergence: str | Sequence[str] | Callable[..., Any] = "kl",
    method: str = "auto",
    **options: object,
) -> Any:
    """Estimates D_f(P || Q) = E_Q f(dP/dQ), in nats, from a sample of each.

    Args:
        p, q: Tables or arrays with one row for each observation. Q is the reference.
            Give `p` alone, with `by`, to compare two groups of its rows.
        divergence: "kl", "reverse_kl", "jeffreys", "js", "hellinger2", "chi2", "tv", "alpha:A" or
            "renyi:A"; a list of them, or "all". For "rank" and "sliced" it may also be a convex
            function with f(1) = 0, which is called on whole arrays.
        method: "auto" needs no tuning. "rank" compares one column through its Bernstein rank
            histogram, "sliced" averages that over directions, and "neural" trains a critic.
        **options: Any option of docs/options.md, such as `seed`, `threads` or `order`.

    Returns:
        An `Estimate` or, for a list of divergences, a dict from each name to its `Estimate`.

    Raises:
        ValueError, TypeError: With the cause and the place of bad input.

    >>> result = estimate([0.5, 1.5, 2.5, 3.5], [0, 1, 2, 10, 11], method="rank", order=3)
    >>> round(result.plugin, 6)
    0.064613
    """
    settings = options_for(divergence=divergence, method=method, **options)
    return estimates(run(_estimate, settings, as_sample(p, "P"), as_sample(q, "Q")), divergence)
