"""The equal texts of a NumPy column, which the library finds far faster than a dict does."""

from ctypes import PYFUNCTYPE, c_size_t, c_ssize_t, c_void_p, cast, pythonapi
from typing import Any

import numpy as np

from ._library import declare

# It calls Python's own functions, so it keeps the interpreter's lock.
_Coder = PYFUNCTYPE(c_size_t, c_void_p, c_size_t, c_ssize_t, c_size_t, *[c_void_p] * 4)
_code_texts = cast(declare("code_texts", None), _Coder)
_OF_OBJECTS = [cast(pythonapi[f], c_void_p) for f in ("PyUnicode_AsUTF8AndSize", "PyErr_Clear")]
_FEWEST = 256  # rows; for fewer, a dict is as quick


def _has_text(column: Any) -> bool:
    if column.dtype.kind != "O":
        return column.dtype.kind in "SU"
    return str in map(type, column[:: len(column) // 16].tolist())


def without_repeated_texts(column: Any) -> tuple[list[object], Any]:
    """Values, of which those that are no text may still repeat, and each row's place among them."""
    rows = len(column)
    if type(column) is not np.ndarray or rows < _FEWEST or not _has_text(column):
        return column.tolist(), np.arange(rows)
    codes, firsts = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
    items = column.ctypes.data, rows, column.strides[0], column.itemsize
    readers = _OF_OBJECTS if column.dtype.kind == "O" else [None, None]
    if not (distinct := _code_texts(*items, *readers, codes.ctypes.data, firsts.ctypes.data)):
        raise MemoryError
    return column[firsts[:distinct]].tolist(), codes
