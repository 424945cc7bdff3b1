"""The C library: its functions, its errors, and the lifetime of what it hands out."""

import ctypes
import os
import sys
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any

_SUFFIX = "dylib" if sys.platform == "darwin" else "so"
_library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), f"libfdiv.{_SUFFIX}"))

Function = CFUNCTYPE(c_int, c_void_p, POINTER(c_double), POINTER(c_double), c_size_t)
# Declared with its first argument alone, which the calling conventions allow: Python needs no more.
Progress = CFUNCTYPE(c_int, c_void_p)

_Error = ctypes.c_char * 512
_EXCEPTIONS = {1: ValueError, 2: ValueError, 3: MemoryError, 4: InterruptedError}


def declare(name: str, returns: Any, *takes: Any) -> Any:
    """The C function fdiv_NAME."""
    function = _library[f"fdiv_{name}"]
    function.restype, function.argtypes = returns, takes
    return function


class Fallible:
    """A C function that ends in an fdiv_error, and raises what it reports there."""

    def __init__(self, name: str, *takes: Any) -> None:
        self._function = declare(name, c_int, *takes, c_char_p)

    def __call__(self, *arguments: Any) -> None:
        error = _Error()
        if status := self._function(*arguments, error):
            raise _EXCEPTIONS[status](error.value.decode(errors="replace"))


class Handle:
    """Owns a C object, and keeps alive whatever that borrows."""

    def __init__(self, pointer: int | None, free: Any) -> None:
        self._as_parameter_ = c_void_p(pointer)
        self._free = free
        self.borrowed: list[object] = []
        if not pointer:
            raise MemoryError

    def __del__(self) -> None:
        self._free(self)


def encode(text: object) -> bytes:
    """Text for the library, where a NUL would end it early."""
    return str(text).replace("\0", "\ufffd").encode(errors="replace")


version = declare("version", c_char_p)
