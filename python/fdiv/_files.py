"""Objects that have a stored form, and writing a file whole or not at all."""

import os
from ctypes import c_char_p, c_int, c_size_t
from typing import TypeVar

from ._library import declare, encode

_write_file = declare("write_file", c_int, c_char_p, c_char_p, c_size_t)
_Own = TypeVar("_Own", bound="Stored")


def write_whole(path: "str | os.PathLike[str]", data: bytes) -> None:
    """An earlier file survives any failure, and passes on its permissions."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("embedded null byte")
    if cause := _write_file(name, data, len(data)):
        raise OSError(cause, os.strerror(cause), os.fspath(path))


class Stored:
    """Saving and loading, for a class that gives `to_bytes` and `_loaded`."""

    def to_bytes(self) -> bytes:
        raise NotImplementedError

    @classmethod
    def _loaded(cls: type[_Own], data: bytes, label: bytes | None) -> _Own:
        raise NotImplementedError

    @classmethod
    def from_bytes(cls: type[_Own], data: bytes) -> _Own:
        return cls._loaded(bytes(data), None)

    def save(self, path: "str | os.PathLike[str]") -> None:
        """Writes the file whole or not at all."""
        write_whole(path, self.to_bytes())

    @classmethod
    def load(cls: type[_Own], path: "str | os.PathLike[str]") -> _Own:
        with open(path, "rb") as file:
            return cls._loaded(file.read(), encode(os.fspath(path)))
