"""Results: the fields of the C tree, read as they are asked for."""

import json
from ctypes import (
    POINTER,
    byref,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_void_p,
    create_string_buffer,
    string_at,
)
from typing import TYPE_CHECKING, Any

import numpy as np

from ._library import Fallible, Handle, Text, declare, encode, freeing
from ._options import Options

if TYPE_CHECKING:
    from numpy.typing import NDArray

TEXT, JSON, JSON5, HTML, SVG, CSV, TABLE = range(7)
_NUMBER, _ARRAY = 2, 4
_INFINITIES = {"Infinity": "inf", "-Infinity": "-inf"}

_get = declare("result_get", c_void_p, c_void_p, c_char_p)
_first = declare("result_first", c_void_p, c_void_p)
_next = declare("result_next", c_void_p, c_void_p)
_name = declare("result_name", c_char_p, c_void_p)
_kind = declare("result_kind", c_int, c_void_p)
_number = declare("result_number", c_double, c_void_p)
_array = declare("result_array", POINTER(c_double), c_void_p, POINTER(c_size_t))
_render = declare("render", Text, c_void_p, c_int)
_escape = declare("escape", c_size_t, c_char_p, c_char_p, c_size_t)


class Tree(Handle):
    free = freeing("result")


def run(job: Fallible, options: Options, *inputs: object) -> Tree:
    """The result of a C job that takes (inputs..., options, &result)."""
    result = Tree()
    options.run(job, *inputs, options, byref(result))
    return result


def render(field: Tree | int, form: int) -> str:
    return string_at(_render(field, form).checked()).decode()


def _printable(text: str) -> str:
    """Text for a terminal, with its control characters escaped."""
    escaped = create_string_buffer(6 * len(text) + 7)
    _escape(text.encode(), escaped, len(escaped))
    return escaped.value.decode()


def items(field: Tree | int) -> list[int]:
    """The fields of a list or a record."""
    found = [_first(field)]
    while found[-1]:
        found.append(_next(found[-1]))
    return found[:-1]


def children(field: Tree | int) -> dict[str, int]:
    """A record's fields by name."""
    return {_name(child).decode(errors="replace"): child for child in items(field)}


class Result:
    """The fields of a job's result, as attributes. `print` shows what the command line does.

    Subclasses name in `_forms` the renderings that they use, so that a pickled copy has them.
    """

    _forms: tuple[int, ...] = (TEXT, JSON5)
    _tuples: tuple[str, ...] = (
        "interval",
        "rows",
        "samples",
        "block",
        "effective_rows",
        "duplicates",
    )

    def __init__(self, tree: Tree, record: int | None = None) -> None:
        self._tree, self._record = tree, record or tree
        self._rendered: dict[int, str] = {}

    def _field(self, name: str) -> int:
        """A field of the C record, or 0 if there is none."""
        return ("_tree" in self.__dict__ and _get(self._record, encode(name))) or 0

    def _read(self, name: str, field: int) -> Any:
        """A field as a Python value. Subclasses wrap nested results here."""
        kind = _kind(field)
        if kind == _NUMBER and (number := _number(field)) % 1 > 0:  # so neither count nor NaN
            return number
        if kind == _ARRAY:
            count = c_size_t()
            values = _array(field, count)
            return np.frombuffer(string_at(values, 8 * count.value)).copy()
        value = json.loads(render(field, JSON5))
        return tuple(value) if name in self._tuples and isinstance(value, list) else value

    def _render(self, form: int) -> str:
        if form not in self._rendered:
            self._rendered[form] = render(self._record, form)
        return self._rendered[form]

    def __getattr__(self, name: str) -> Any:
        if not (field := self._field(name)):
            raise AttributeError(f"this result has no field {name!r}")
        value = self.__dict__[name] = self._read(name, field)
        return value

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.to_dict()})

    def __getstate__(self) -> dict[str, Any]:
        state = self.__dict__ | {name: getattr(self, name) for name in self.to_dict()}
        state["_rendered"] = {form: self._render(form) for form in self._forms}
        return {name: value for name, value in state.items() if name not in ("_tree", "_record")}

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain lists, numbers and text, as `--json` prints them.

        JSON has no infinity, so the open end of an interval is the string "inf".
        """
        fields: dict[str, Any] = json.loads(self._render(JSON5), parse_constant=_INFINITIES.get)
        return fields

    def __repr__(self) -> str:
        notes = "".join(f"note       {_printable(note)}\n" for note in getattr(self, "notes", ()))
        return (self._render(TEXT) + notes).rstrip()


class Estimate(Result):
    """An estimate of one divergence. Each method adds fields of its own, which its page lists."""

    divergence: str
    method: str
    value: float
    interval: tuple[float, float]
    lower_bound: float | None
    at_least: bool
    model_based: bool
    model_failure: str | None
    confidence: float
    estimand: str
    rows: tuple[int, int]
    effective_rows: tuple[int, int]
    duplicates: tuple[float, float]
    columns: list[str]
    given: list[str]
    outside: float
    ignored: dict[str, str]
    missing: dict[str, list[int]]
    notes: list[str]
    plugin: float
    order: int
    histogram: "NDArray[np.float64]"
    curve: dict[str, Any]
    frontier: dict[str, Any]

    _forms = (*Result._forms, SVG)

    def to_svg(self) -> str:
        """The picture of a result made with `curve=True` or `frontier=True`."""
        if not (picture := self._render(SVG)):
            raise ValueError(
                "only a result made with `curve=True` or `frontier=True` has a picture"
            )
        return picture

    def _repr_svg_(self) -> str | None:
        return self._render(SVG) or None


def estimates(
    tree: Tree, divergence: object = None, within: int | None = None
) -> Estimate | dict[str, Estimate]:
    """One estimate, or one for each of several divergences. A list of one counts as several."""
    if not _get(within or tree, b"value"):
        return {name: Estimate(tree, record) for name, record in children(within or tree).items()}
    only = Estimate(tree, within)
    return {only.divergence: only} if isinstance(divergence, (list, tuple)) else only
