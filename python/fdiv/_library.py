"""The C library: its functions, its errors, and the lifetime of what it hands out."""

import ctypes
import os
import sys
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn
from unicodedata import normalize

if TYPE_CHECKING:
    from typing_extensions import Self

_SUFFIX = {"darwin": "dylib", "win32": "dll"}.get(sys.platform, "so")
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


def freeing(kind: str) -> Any:
    """The C function fdiv_KIND_free. A handle needs no converting, so it goes without."""
    function = _library[f"fdiv_{kind}_free"]
    function.restype = None
    return function


class Fallible:
    """A C function that ends in an fdiv_error, and raises what it reports there."""

    def __init__(self, name: str, *takes: Any) -> None:
        self._function = declare(name, c_int, *takes, c_void_p)

    def __call__(self, *arguments: Any) -> None:
        error = _Error()
        if status := self._function(*arguments, error):
            raise _EXCEPTIONS[status](error.value.decode(errors="replace"))


class Handle(c_void_p):
    """Owns a C object. A subclass names the function that frees it, and then serves as the type
    that a C function returns or fills in. NULL is false."""

    free: ClassVar[Any]

    def __del__(self) -> None:
        self.free(self)

    def __reduce__(self) -> NoReturn:  # ctypes would copy the address, to be freed twice
        raise TypeError("this object lives in fdiv's C library, and cannot be pickled or copied")

    def checked(self) -> "Self":
        if not self:
            raise MemoryError
        return self


class Text(Handle):
    free = freeing("text")


def encode(text: object) -> bytes:
    """Text for the library, which compares bytes, and where a NUL would end it early."""
    return normalize("NFC", str(text)).replace("\0", "\ufffd").encode(errors="replace")


version = declare("version", c_char_p)
