"""Writing a file whole or not at all."""

import os
from ctypes import c_char_p, c_int, c_size_t

from ._library import declare

_write_file = declare("write_file", c_int, c_char_p, c_char_p, c_size_t)


def write_whole(path: "str | os.PathLike[str]", data: bytes) -> None:
    """An earlier file survives any failure, and passes on its permissions."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("embedded null byte")
    if cause := _write_file(name, data, len(data)):
        raise OSError(cause, os.strerror(cause), os.fspath(path))
