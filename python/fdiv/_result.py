"""Results, as plain Python objects that outlive the C tree and pickle."""

import json
from ctypes import byref, c_char_p, c_int, c_void_p, string_at
from typing import TYPE_CHECKING, Any

import numpy as np

from ._library import Fallible, Handle, declare
from ._options import Options

if TYPE_CHECKING:
    from numpy.typing import NDArray

TEXT, JSON, JSON5, HTML, SVG = range(5)

_free = declare("result_free", None, c_void_p)
_get = declare("result_get", c_void_p, c_void_p, c_char_p)
_render = declare("render", c_void_p, c_void_p, c_int)
_text_free = declare("text_free", None, c_void_p)


def run(job: Fallible, options: Options, *inputs: object) -> Handle:
    """The result of a C job that takes (inputs..., options, &result)."""
    result = c_void_p()
    options.run(job, *inputs, options, byref(result))
    return Handle(result.value, _free)


def render(result: Handle | int, form: int) -> str:
    text = Handle(_render(result, form), _text_free)
    return string_at(text._as_parameter_).decode()


class Result:
    """The fields of a job's result, as attributes. `print` shows what the command line does."""

    _tuples: tuple[str, ...] = ("interval", "rows", "samples", "block")
    _arrays: tuple[str, ...] = ()

    def __init__(self, result: Handle | int) -> None:
        self._json, self._text = render(result, JSON5), render(result, TEXT)
        fields = self.to_dict()
        for name in fields.keys() & self._tuples:
            fields[name] = tuple(fields[name])
        for name in fields.keys() & self._arrays:
            fields[name] = None if fields[name] is None else np.array(fields[name])
        self.__dict__.update(fields)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain lists, numbers and text, as `--json` prints them."""
        fields: dict[str, Any] = json.loads(self._json)
        return fields

    def __repr__(self) -> str:
        notes = "".join(f"note       {note}\n" for note in self.__dict__.get("notes", ()))
        return (self._text + notes).rstrip()


class Estimate(Result):
    """An estimate of one divergence. Each method adds fields of its own: see docs/results.md."""

    _arrays = ("histogram",)

    divergence: str
    method: str
    value: float
    interval: tuple[float, float]
    lower_bound: float | None
    confidence: float
    estimand: str
    rows: tuple[int, int]
    columns: list[str]
    ignored: dict[str, str]
    missing: dict[str, list[int]]
    notes: list[str]
    plugin: float
    order: int
    histogram: "NDArray[np.float64]"


def estimates(result: Handle) -> Estimate | dict[str, Estimate]:
    """One estimate, or one for each of several divergences."""
    if _get(result, b"value"):
        return Estimate(result)
    names = json.loads(render(result, JSON5))
    return {name: Estimate(_get(result, name.encode())) for name in names}
