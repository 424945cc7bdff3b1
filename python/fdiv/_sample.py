"""The caller's data as an fdiv_sample."""

from ctypes import c_char_p, c_int, c_size_t, c_ssize_t, c_void_p

import numpy as np

from ._library import Fallible, Handle, declare

_new = declare("sample_new", c_void_p, c_size_t, c_char_p)
_free = declare("sample_free", None, c_void_p)
_add_matrix = Fallible(
    "sample_add_matrix", c_void_p, c_int, c_void_p, c_size_t, c_ssize_t, c_ssize_t
)


def as_sample(data: object, label: str) -> Handle:
    """Borrows the data where it can. `label` names it in messages."""
    array = np.asarray(data)
    if array.dtype not in (np.float32, np.float64):
        array = array.astype(np.float64)
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2:
        raise ValueError(f"{label} must have one or two dimensions, not {array.ndim}")
    sample = Handle(_new(len(array), label.encode()), _free)
    sample.borrowed.append(array)
    _add_matrix(
        sample, array.dtype == np.float32, array.ctypes.data, array.shape[1], *array.strides
    )
    return sample
