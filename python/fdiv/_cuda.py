"""libfdiv_cuda, if it was built. Load torch first, so that its cuBLAS is the one in use."""

import ctypes
import os
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from functools import cache, partial
from typing import Any

from ._library import Fallible
from ._options import Options

_PATH = os.path.join(os.path.dirname(__file__), "libfdiv_cuda.so")
IS_BUILT = os.path.exists(_PATH)


class _Function(Fallible):
    def __init__(self, name: str, *takes: Any) -> None:
        self._function = ctypes.CDLL(_PATH)[f"fdiv_cuda_{name}"]
        self._function.argtypes = *takes, c_char_p


def workspace_bytes(batches: bytes, options: Options) -> int:
    size = c_size_t()
    _Function("workspace", c_char_p, c_void_p, POINTER(c_size_t))(batches, options, size)
    return size.value


@cache
def loss(device: int) -> Callable[[bytes, Options, int, int, int | None], None]:
    """fdiv_cuda_loss on one GPU, whose resources last as long as the process."""
    cuda = c_void_p()
    _Function("new", c_int, POINTER(c_void_p))(device, cuda)
    return partial(_Function("loss", c_void_p, c_char_p, *4 * [c_void_p]), cuda)
