"""How different two samples are, how sure that is, and where they differ."""

from ._estimate import estimate
from ._library import version as _version
from ._result import Estimate

__version__: str = _version().decode()
__all__ = ["Estimate", "estimate"]

_HOMES = {
    "density_ratio": "_ratio",
    "DensityRatio": "_ratio",
    "mutual_information": "_information",
    "loss": "_loss",
    "Loss": "_loss",
    "transport": "_transport",
    "Transport": "_transport",
    "test": "_test",
    "profile": "_profile",
    "Profile": "_profile",
    "report": "_report",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in ("torch", "dask"):
        return import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module("." + _HOMES[name], __name__), name)
