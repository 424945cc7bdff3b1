"""How different two samples are, how sure that is, and where they differ."""

from importlib import import_module as _import_module
from types import ModuleType as _Module

from ._changes import ChangePoints, change_points
from ._estimate import estimate
from ._explain import Explanation, explain
from ._information import mutual_information
from ._library import version as _version
from ._loss import Loss, loss
from ._monitor import Monitor, Monitoring, Window, monitor
from ._profile import Profile, profile
from ._ratio import DensityRatio, density_ratio
from ._report import Column, Joint, Report, report
from ._result import Estimate
from ._test import Test, test
from ._transport import Transport, transport

__version__: str = _version().decode()
__all__ = [
    "ChangePoints",
    "Column",
    "DensityRatio",
    "Estimate",
    "Explanation",
    "Joint",
    "Loss",
    "Monitor",
    "Monitoring",
    "Profile",
    "Report",
    "Test",
    "Transport",
    "Window",
    "change_points",
    "density_ratio",
    "estimate",
    "explain",
    "loss",
    "monitor",
    "mutual_information",
    "profile",
    "report",
    "test",
    "transport",
]


def __getattr__(name: str) -> _Module:
    """`fdiv.torch` and `fdiv.dask` load on first use, since their libraries are slow to import."""
    if name not in ("torch", "dask"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _import_module(f".{name}", __name__)
