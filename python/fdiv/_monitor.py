"""Drift over time: windows against a reference."""

import os
from _thread import allocate_lock
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import (
    POINTER,
    Structure,
    byref,
    c_bool,
    c_char_p,
    c_int,
    c_size_t,
    c_void_p,
    string_at,
)
from datetime import datetime
from typing import Any

import numpy as np

from ._files import write_whole
from ._library import Fallible, Handle, Text, declare, encode, freeing
from ._options import Block, Name, Options, of_rows, options_for
from ._profile import Profile
from ._report import Table
from ._result import JSON5, Result, Tree, items, run
from ._sample import Sample
from ._source import held
from ._weights import weighed

_monitor = Fallible("monitor", c_void_p, c_void_p, c_void_p)
_start = Fallible("monitor_start", c_void_p, c_void_p, c_void_p)
_update = Fallible("monitor_update", c_void_p, c_void_p, c_void_p, c_void_p)
_describe = Fallible("monitor_describe", c_void_p, c_void_p)
_store = Fallible("monitor_store", c_void_p, c_void_p, c_void_p)
_load = Fallible("monitor_load", c_char_p, c_size_t, c_char_p, c_void_p)
_lock_file = declare("lock_file", c_int, c_char_p, POINTER(c_int))
_unlock_file = declare("unlock_file", None, c_int)

Path = str | os.PathLike[str]


class _State(Handle):
    free = freeing("monitor")


class _Monitored(Structure):
    _fields_ = [
        ("tables", POINTER(c_void_p)),
        ("count", c_size_t),
        ("are_windows", c_bool),
        ("reference", c_void_p),
    ]


def _monitored(tables: list[Sample], reference: Sample | None, are_windows: bool = False) -> Any:
    """It borrows the samples."""
    return byref(_Monitored((c_void_p * len(tables))(*tables), len(tables), are_windows, reference))


def _as_time(value: Any) -> Any:
    return datetime.fromisoformat(value) if isinstance(value, str) else value


class Window(Result):
    """One window: see docs/monitor.md. Where `time` has dates, `start` and `began` are in UTC."""

    _forms = (JSON5,)
    _tuples = ("interval",)

    number: int
    start: datetime | float
    first_row: int
    rows: int
    value: float
    interval: tuple[float, float]
    evidence: float
    alarm: bool
    began: datetime | float | None
    began_number: int | None
    drifted: list[str]
    views: dict[str, str]
    by_column: dict[str, float | None]
    problems: list[dict[str, Any]]
    new_problem: str | None
    sample: str
    repeated: bool
    command: str

    def _read(self, name: str, field: int) -> Any:
        value = super()._read(name, field)
        return _as_time(value) if name in ("start", "began") else value

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __repr__(self) -> str:
        names = "start", "rows", "value", "interval", "alarm", "drifted"
        return f"Window({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


class Timeline(Table):
    """Windows in the order of time, with a row of `to_frame` for each. A notebook shows a page."""

    windows: list[Window]
    divergence: str
    columns: list[str]
    ignored: dict[str, str]
    notes: list[str]

    def _read(self, name: str, field: int) -> Any:
        if name == "windows":
            return [Window(self._tree, at) for at in items(field)]
        if name == "first_alarm":
            return next((window for window in self.windows if window.alarm), None)
        return super()._read(name, field)

    def _columns(self) -> dict[str, list[Any]]:
        columns = super()._columns()
        for name in columns.keys() & {"start", "began"}:
            columns[name] = [window[name] for window in self.windows]
        return columns


class Monitoring(Timeline):
    """What `monitor` found: see docs/monitor.md."""

    alarm: bool
    first_alarm: Window | None
    run_length: float
    threshold: float
    reference_windows: int
    ordinary_variation: bool
    extrapolated: bool


def _rows(data: object, label: str, options: dict[str, object], weights: object = None) -> Sample:
    if label == "reference" and isinstance(data, str | os.PathLike):
        data = Profile.load(data)
    return held(weighed(data, label, {"weights": weights}), options)


def _is_table(item: object) -> bool:
    if isinstance(item, Mapping):
        return any(np.ndim(values) > 0 for values in item.values())
    return len(getattr(item, "shape", ())) > 1 or hasattr(item, "__arrow_c_stream__")


def monitor(
    data: object,
    reference: object,
    *,
    time: Name = None,
    every: Block = None,
    run_length: float | None = None,
    cluster: Name = None,
    block: Block = None,
    weights: object = None,
    duplicates: str | None = None,
    **options: object,
) -> Monitoring:
    """Judges each window of the data against the reference. Evidence adds up until an alarm.

    Args:
        data: A table, which `every` cuts into windows; or a list of tables, each a window.
        reference: A table, a profile, or the path of a profile. Where it spans many windows, their
            ordinary variation is learnt from it.
        time: The column that gives the rows' order.
        every: The length of a window: a number of rows, or a duration such as "7d".
        run_length: The mean number of windows between false alarms; 100 by default.
        cluster, block, weights, duplicates: What one observation is, as for `estimate`.
        **options: Any option of docs/options.md, such as `divergence` or `ignore`.

    Raises:
        ValueError, TypeError: With the cause and the place of bad input. A cell that cannot be
            read raises nothing: it is listed in its window's `problems`.

    >>> rng = np.random.default_rng(0)
    >>> data = np.concatenate([rng.normal(0, 1, 1000), rng.normal(1, 1, 500)])
    >>> monitor(data, rng.normal(size=2000), every=100).first_alarm.start
    1000
    """
    options |= of_rows(cluster, time, block, None, duplicates)
    vectors: Any = (None, None)
    if weights is None or isinstance(weights, str | int):
        options["weights"] = weights
    elif isinstance(weights, tuple | list) and len(weights) == 2:
        vectors = weights
    else:
        raise TypeError("`weights` must name a column or be a pair of vectors, with None for equal")
    data = list(data) if isinstance(data, Iterator) and not _is_table(data) else data
    if isinstance(data, list | tuple) and (
        not data or _is_table(data[0]) or (every is None and np.ndim(data[0]) == 1)
    ):
        if vectors[0] is not None:
            raise TypeError("for a list of tables, `weights` must name a column")
        tables = [_rows(table, f"data[{k}]", options) for k, table in enumerate(data)]
        are_windows = True
    else:
        tables, are_windows = [_rows(data, "data", options, vectors[0])], False
    fixed = _rows(reference, "reference", options, vectors[1])
    settings = options_for(every=every, run_length=run_length, **options)
    return Monitoring(run(_monitor, settings, _monitored(tables, fixed, are_windows)))


class Monitor:
    """`monitor`, one window at a time. Its size is fixed, and it keeps no rows unless `sample`
    asks for some. It has the fields and the page of a result, for its latest 128 windows.

    Args:
        reference: A table, a profile, or the path of a profile.
        **options: As for `monitor`. `every` only says how to cut the reference, to learn its
            ordinary variation. `weights` names a column, or is a vector for the reference.

    >>> rng = np.random.default_rng(0)
    >>> live = Monitor(rng.normal(size=2000))
    >>> live.update(rng.normal(0, 1, 100)).alarm, live.update(rng.normal(1, 1, 100)).alarm
    (False, True)
    """

    def __init__(self, reference: object, **options: object) -> None:
        weights = options.get("weights")
        vector = None if isinstance(weights, str | int) else options.pop("weights", None)
        fixed, settings = _rows(reference, "reference", options, vector), Options(options)
        self._state, self._lock, self._threads = _State(), allocate_lock(), options.get("threads")
        settings.run(_start, _monitored([], fixed), settings, byref(self._state))

    def update(self, batch: object, weights: object = None) -> Window:
        """Judges one window, with a vector of `weights` if any. After an error nothing has changed.

        A window that was given before counts once, and gets its earlier verdict.
        """
        return self._add([_rows(batch, "batch", {}, weights)], None, {}).windows[0]

    def _add(
        self, tables: list[Sample], reference: Sample | None, options: dict[str, object]
    ) -> Monitoring:
        settings = options_for(**{"threads": self._threads} | options)
        with self._lock:
            data = _monitored(tables, reference, are_windows=True)
            return Monitoring(run(_update, settings, self._state, data))

    def to_bytes(self) -> bytes:
        stored, size = Text(), c_size_t()
        with self._lock:
            _store(self._state, byref(stored), byref(size))
        return string_at(stored, size.value)

    @classmethod
    def from_bytes(cls, data: bytes, label: str | None = None) -> "Monitor":
        self = cls.__new__(cls)
        self._state, self._lock, self._threads = _State(), allocate_lock(), None
        _load(bytes(data), len(data), label and encode(label), byref(self._state))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)

    def save(self, path: Path) -> None:
        """Writes the file whole or not at all."""
        write_whole(path, self.to_bytes())

    @classmethod
    def load(cls, path: Path) -> "Monitor":
        with open(path, "rb") as file:
            return cls.from_bytes(file.read(), os.fspath(path))

    @classmethod
    @contextmanager
    def open(cls, path: Path, reference: object = None, **options: object) -> Iterator["Monitor"]:
        """For `with`: locks the file as `--state` does, loads it, and saves it if the block ends
        without an error. If there is no such file, `reference` and `options` start a monitor;
        otherwise those that are given must be the same as then."""
        lock = c_int()
        if cause := _lock_file(os.fsencode(path), lock):
            raise OSError(cause, os.strerror(cause), os.fspath(path))
        try:
            if reference is None or os.path.exists(path):
                self = cls.load(path)
                self._threads = options.get("threads")
                fixed = None if reference is None else _rows(reference, "reference", options)
                self._add([], fixed, options)
            else:
                self = cls(reference, **options)
            yield self
            self.save(path)
        finally:
            _unlock_file(lock)

    def result(self) -> Monitoring:
        """The latest 128 windows. Of their problems, only each one's `new_problem` is kept."""
        tree = Tree()
        with self._lock:
            _describe(self._state, byref(tree))
        return Monitoring(tree)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.result(), name)

    def _repr_html_(self) -> str:
        return self.result()._repr_html_()

    def __repr__(self) -> str:
        return repr(self.result())
