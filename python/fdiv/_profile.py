"""Profiles: small summaries that stand in for a table."""

import os
from _thread import allocate_lock
from ctypes import byref, c_char_p, c_size_t, c_void_p, string_at
from typing import Any

from ._files import Stored
from ._library import Fallible, Text
from ._options import Options
from ._result import Result, Tree
from ._sample import HeldSample, Sample
from ._source import Source, as_sample, read_profile
from ._weights import weighed

_start = Fallible("profile_start", c_void_p, c_void_p, c_void_p, c_void_p)
_add = Fallible("profile_add", c_void_p, c_void_p, c_void_p, c_void_p)
_describe = Fallible("profile_describe", c_void_p, c_void_p)
_store = Fallible("profile_store", c_void_p, c_void_p, c_void_p)
_load = Fallible("profile_load", c_char_p, c_size_t, c_char_p, c_void_p)


def _made(job: Fallible, options: dict[str, object], *inputs: Sample) -> Sample:
    settings, made = Options(options), Sample()
    settings.run(job, *inputs, settings, byref(made))
    return made


def stored_form(profile: object) -> bytes:
    stored, size = Text(), c_size_t()
    _store(profile, byref(stored), byref(size))
    return string_at(stored, size.value)


class Profile(HeldSample, Stored):
    """Counts of a table's rows on a fixed frame. Make one with `profile` or `Profile.load`.

    `rows`, `columns`, `ignored`, `missing`, `slices`, `sample` and `block` say what it holds, and
    so do `cluster`, `time` and `weights` where it has those columns.
    """

    def __init__(self, handle: Sample) -> None:
        self._handle, self._lock = handle, allocate_lock()

    def update(self, batch: object, **options: object) -> "Profile":
        """Adds a batch of rows, and returns this profile. After an error it is unchanged."""
        more = weighed(batch, "", options)
        with self._lock:
            if isinstance(more, Source):
                self._handle = read_profile(more, self._handle, Options(options))
            else:
                self._handle = _made(_add, options, self._handle, more)
        return self

    def merge(self, other: "Profile") -> "Profile":
        """Adds a profile on the same frame, and returns this one. `a + b` changes neither."""
        if not isinstance(other, Profile):
            raise TypeError(
                f"merge takes a Profile, not {type(other).__name__}: use update for rows"
            )
        return self.update(other)

    def __add__(self, other: "Profile") -> "Profile":
        return Profile(self._handle).merge(other)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Profile) and self.to_bytes() == other.to_bytes()

    def to_bytes(self) -> bytes:
        return stored_form(self._handle)

    @classmethod
    def _loaded(cls, data: bytes, label: bytes | None) -> "Profile":
        made = Sample()
        _load(data, len(data), label, byref(made))
        return cls(made)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)

    def _description(self) -> Result:
        result = Tree()
        _describe(self._handle, byref(result))
        return Result(result)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._description(), name)

    def __repr__(self) -> str:
        return repr(self._description())


def profile(
    data: object = None, like: object = None, beside: object = None, **options: object
) -> Profile:
    """Summarises a table in a fixed size, to stand in for it in `estimate`, `test` and `report`.

    Args:
        data: A table, array or stream, or the path of a saved profile. With `like`, None gives a
            profile of no rows, to `update`.
        like: A profile, or the path of one, whose frame to reuse. Only profiles on one frame can be
            merged or compared.
        beside: Another table that a new frame should suit too. Its rows are not counted.
        **options: `slices` (0 for the columns alone), `sample` (raw rows to keep; none by default),
            `seed`, those that say what a row is (`cluster`, `time`, `block`, `weights`,
            `duplicates`), and those that say how to read a table.

    >>> reference = profile([1.0, 2.5, 2.5, 7.0]).update([3.0, 4.5])
    >>> reference.rows
    6
    """
    data, like = (Profile.load(x) if isinstance(x, str | os.PathLike) else x for x in (data, like))
    if like is None and isinstance(data, Profile):
        like = data
    elif like is not None and not isinstance(like, Profile):
        raise TypeError(f"`like` must be a Profile, not {type(like).__name__}")
    if isinstance(beside, Profile):
        raise ValueError("`beside` is a profile, and needs rows")
    rows = weighed(data, "", options)
    if like:
        empty = Profile(_made(_start, options, like._handle, Sample()))
    elif isinstance(rows, Source):
        return Profile(read_profile(rows, as_sample(beside, "beside"), Options(options)))
    else:
        empty = Profile(_made(_start, options, rows, as_sample(beside, "beside")))
    return empty if data is None else empty.update(rows, **options)
