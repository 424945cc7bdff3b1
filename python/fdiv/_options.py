"""Keyword arguments as fdiv_options, and running a job under them."""

from _thread import get_ident
from collections.abc import Callable, Generator, Iterable, Mapping
from ctypes import POINTER, Structure, c_char_p, c_size_t, c_void_p
from datetime import timedelta
from functools import lru_cache, partial
from itertools import count, takewhile
from typing import Any

import numpy as np

from ._library import Fallible, Function, Handle, Progress, declare, encode, freeing


class _Option(Structure):
    _fields_ = [("name", c_char_p)]


_new = declare("options_new", c_void_p)
_set = Fallible("options_set", c_void_p, c_char_p, c_char_p)
_append = Fallible("options_append", c_void_p, c_char_p, c_char_p)
_set_directions = declare("options_set_directions", None, c_void_p, c_void_p, c_size_t, c_size_t)
_set_function = declare("options_set_function", None, c_void_p, Function, c_void_p)
_set_progress = declare("options_set_progress", None, c_void_p, Progress, c_void_p)
_option_at = declare("option_at", POINTER(_Option), c_size_t)

Name = str | int | None  # of a column, or its position
Block = int | str | timedelta | np.timedelta64 | None

_PLAIN = {str, int, float, bool, type(None)}
_NAMES = {option.contents.name.decode() for option in takewhile(bool, map(_option_at, count()))}


def _watch_signals(caught: list[BaseException]) -> Generator[int, None, None]:
    """Gives Python's signal handlers a turn, and answers 1 once one has raised.

    Ctrl-C raises as soon as any Python code runs. In a plain function that would be before its
    `try`, and the exception would be lost in C; a generator resumes inside it.
    """
    try:
        while not caught:
            yield 0
    except GeneratorExit:
        return
    except BaseException as exception:
        caught.append(exception)
    while True:
        yield 1


class Options(Handle):
    """A job's settings. None stands for an option's default."""

    free = freeing("options")

    def __init__(self, settings: Mapping[str, object]) -> None:
        super().__init__(_new())
        self.checked()
        self._borrowed: list[object] = []
        self._caught: list[BaseException] = []
        for name, value in settings.items():
            if name not in _NAMES:
                raise TypeError(f"there is no option named {name!r}")
            if value is not None:
                self._set(name, value)
        watcher = _watch_signals(self._caught)
        next(watcher)
        # next(watcher, context) enters the generator with no Python frame in between.
        self._lend(_set_progress, Progress(partial(next, watcher)))

    def run(self, job: Fallible, *arguments: object) -> None:
        """Calls a job, and raises whatever a callback raised meanwhile."""
        try:
            job(*arguments)
        finally:
            if self._caught:
                _reused.cache_clear()  # these options would cancel their next job too
                raise self._caught.pop() from None

    def raise_later(self, exception: BaseException) -> None:
        """For a callback, whose exception cannot pass through the library."""
        self._caught.append(exception)

    def _lend(self, setter: Any, callback: object) -> None:
        self._borrowed.append(callback)
        setter(self, callback, None)

    def _set(self, name: str, value: object) -> None:
        if isinstance(value, bool | np.bool_):
            _set(self, name.encode(), b"true" if value else b"false")
        elif isinstance(value, str) and name == "divergence":
            _set(self, b"divergence", encode(value.replace(" ", "")))
        elif name == "divergence" and callable(value):
            self._lend(_set_function, Function(partial(_apply, value, self._caught)))
        elif name in ("block", "every") and isinstance(value, timedelta | np.timedelta64):
            _set(self, name.encode(), b"%.9fs" % (np.timedelta64(value) / np.timedelta64(1, "s")))
        elif isinstance(value, str) or not isinstance(value, Iterable):
            _set(self, name.encode(), encode(value))
        elif name in ("cluster", "time", "weights"):
            raise TypeError(f"`{name}` must name a column here, not be a {type(value).__name__}")
        elif name == "column_limits" and hasattr(value, "items"):
            for column, limit in value.items():
                _append(self, b"column_limits", encode(f"{column}={limit}"))
        elif name == "directions":
            self._set_directions(value)
        elif items := list(value):
            for item in items:
                _append(self, name.encode(), encode(item))
        elif name in ("divergence", "columns"):  # where nothing would mean everything
            raise ValueError(f"`{name}` is empty")

    def _set_directions(self, value: object) -> None:
        directions = np.atleast_2d(np.ascontiguousarray(value, np.float64))
        if directions.ndim != 2:
            raise ValueError("`directions` must be a matrix with one direction in each row")
        self._borrowed.append(directions)
        _set_directions(self, directions.ctypes.data, *directions.shape)


@lru_cache(64, typed=True)
def _reused(_thread: int, /, **settings: object) -> Options:
    return Options(settings)


def options_for(**settings: object) -> Options:
    """Setting options takes as long as a small job, so a thread keeps those that borrow nothing."""
    if _PLAIN.issuperset(map(type, settings.values())):
        return _reused(get_ident(), **settings)
    return Options(settings)


def of_rows(*values: object) -> dict[str, object]:
    """The options that say what one observation is, but for those that are None."""
    names = "cluster", "time", "block", "weights", "duplicates"
    return {name: value for name, value in zip(names, values, strict=True) if value is not None}


def _apply(
    f: Callable[..., Any], caught: list[BaseException], _: object, t: Any, out: Any, size: int
) -> int:
    try:
        np.ctypeslib.as_array(out, (size,))[:] = f(np.ctypeslib.as_array(t, (size,)).copy())
    except BaseException as exception:
        caught.append(exception)
    return len(caught)
