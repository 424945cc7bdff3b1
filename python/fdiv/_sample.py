"""Columns as an fdiv_sample. What their cells mean is for the library to decide."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from ctypes import c_char_p, c_double, c_int, c_size_t, c_ssize_t, c_uint32, c_void_p
from datetime import timedelta
from itertools import compress, count
from numbers import Integral, Real
from typing import Any
from unicodedata import normalize

import numpy as np

from ._arrow import address, normaliser
from ._library import Fallible, Handle, declare, encode, freeing
from ._posterior import is_labelled
from ._text import without_repeated_texts

_new = declare("sample_new", c_void_p, c_size_t, c_char_p)
_rows_of = declare("sample_rows", c_size_t, c_void_p)
_allow_renaming = declare("sample_allow_renaming", None, c_void_p)
_add_numbers = Fallible("sample_add_numbers", c_void_p, c_char_p, c_int, c_void_p, c_ssize_t)
_add_matrix = Fallible(
    "sample_add_matrix", c_void_p, c_int, c_void_p, c_size_t, c_ssize_t, c_ssize_t
)
_add_cells = Fallible("sample_add_cells", c_void_p, c_char_p, c_int, c_void_p, c_char_p, c_size_t)
_add_arrow = Fallible("sample_add_arrow", c_void_p, c_char_p, c_void_p, c_void_p)
_add_arrow_stream = Fallible("sample_add_arrow_stream", c_void_p, c_char_p, c_void_p)
_set_normaliser = declare("sample_set_normaliser", None, c_void_p, c_void_p)
_set_remainders = Fallible("sample_set_remainders", c_void_p, c_void_p)
_set_names = Fallible("sample_set_names", c_void_p, c_char_p, c_size_t)
_set_weights = Fallible("sample_set_weights", c_void_p, c_int, c_void_p, c_ssize_t)
_set_chains = Fallible("sample_set_chains", c_void_p, c_size_t)

_INFERRED, _CATEGORIES, _DATES, _NESTED = range(4)
_FIRST_WORD = np.float64(declare("word", c_double, c_uint32)(0)).view(np.uint64)
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_SECOND = np.timedelta64(1, "s")
LARGE = 2**53  # from here on, a double rounds whole numbers


class Sample(Handle):
    """Rows or a profile; or NULL, as the second sample of a job that splits the first with `by`."""

    free = freeing("sample")


class Rows(Sample):
    def __init__(self, rows: int, label: str, made: int | None = None) -> None:
        self.value = made or _new(rows, label.encode() or None)
        self.checked()
        self._borrowed: list[object] = []
        self._rows, self._label = rows, label or "the sample"
        self._chains = 0

    @classmethod
    def owning(cls, made: int | None, label: str) -> "Rows":
        """A sample that the library made."""
        return cls(_rows_of(made), label, made)

    def allow_renaming(self) -> None:
        _allow_renaming(self)

    def set_chains(self, chains: int) -> None:
        self._chains = chains
        if self._rows:
            _set_chains(self, chains)

    def set_weights(self, weights: Any) -> None:
        what = f"the weights of {self._label}"
        if is_labelled(weights) and getattr(weights, "dims", None) == ("draw", "chain"):
            weights = weights.T
        weights = as_array(weights, what)
        if self._chains and weights.ndim == 2 and len(weights) == self._chains:
            weights = weights.reshape(-1)
        if weights.shape not in ((self._rows,), (self._rows, 1)):
            raise ValueError(
                f"{what} must be {self._rows} numbers, one for each row, "
                f"not of the shape {weights.shape}"
            )
        try:
            if weights.dtype.kind not in "fiubO":
                raise TypeError(f"they are {weights.dtype}")
            numbers = _floats(weights)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{what} must be numbers ({error})") from None
        self._borrowed.append(numbers)
        _set_weights(self, numbers.itemsize == 4, numbers.ctypes.data, numbers.strides[0])

    def add_matrix(self, matrix: Any, names: Iterable[object] | None = None) -> None:
        """A vector is a matrix of one column."""
        if type(matrix) is not np.ndarray or matrix.dtype is not _FLOAT64:
            matrix = _floats(matrix)
        self._borrowed.append(matrix)
        width, strides = matrix.shape[1] if matrix.ndim == 2 else 1, matrix.strides
        _add_matrix(self, matrix.itemsize == 4, matrix.ctypes.data, width, strides[0], strides[-1])
        if names is not None:
            _set_names(self, *_joined(names))

    def add_arrow(self, name: object, data: Any) -> None:
        """Without a name, a table's columns or a series under their own names."""
        _set_normaliser(self, normaliser)
        if hasattr(data, "__arrow_c_stream__"):
            stream = data.__arrow_c_stream__()
            _add_arrow_stream(self, _name(name), address(stream, b"arrow_array_stream"))
        else:
            self._borrowed.append(capsules := data.__arrow_c_array__())
            _add_arrow(
                self, _name(name), *map(address, capsules, (b"arrow_schema", b"arrow_array"))
            )

    def add_series(self, name: object, series: Any) -> None:
        """A column of pandas, which has Arrow's interface only where pyarrow holds the cells."""
        dtype, pandas = series.dtype, sys.modules["pandas"]
        if isinstance(dtype, np.dtype):
            self.add_column(name, series.to_numpy())
        elif isinstance(series.array, pandas.arrays.ArrowExtensionArray):
            self.add_arrow(name, series.array.__arrow_array__())
        elif isinstance(dtype, pandas.PeriodDtype):
            self.add_column(name, series.dt.start_time.to_numpy())
        elif dtype.kind == "M":
            self.add_column(name, series.dt.tz_convert(None).to_numpy())
        elif hasattr(dtype, "numpy_dtype"):
            values = series.to_numpy(dtype.numpy_dtype, na_value=0)
            self.add_column(name, np.ma.array(values, mask=series.isna().to_numpy()))
        elif not isinstance(dtype, pandas.CategoricalDtype):
            self.add_column(name, series.to_numpy(object, na_value=None))
        elif isinstance(dtype.categories, pandas.DatetimeIndex | pandas.PeriodIndex):
            self.add_series(name, series.astype(dtype.categories.dtype))
        else:
            cells, words = _distinct_cells([*dtype.categories, None])  # the code -1 is missing
            self.add_cells(name, cells[series.array.codes], words, _CATEGORIES)

    def _check_length(self, name: object, values: Any) -> None:
        if len(values) != self._rows:
            raise ValueError(
                f"{self._label}, column {name!r}: expected {self._rows} values, not {len(values)}"
            )

    def add_column(self, name: object, values: Any) -> None:
        self._check_length(name, values)
        kind = values.dtype.kind
        if values.ndim > 1:
            self._add_lists(name, values)
        elif kind in "fiu":
            numbers = _floats(values)
            self._borrowed.append(numbers)
            narrow = numbers.itemsize == 4
            _add_numbers(self, _name(name), narrow, numbers.ctypes.data, *numbers.strides)
            if has_large_integers(values):
                self._borrowed.append(remainders := _remainders(np.asarray(values)))
                _set_remainders(self, remainders.ctypes.data)
        elif kind == "b":
            self.add_cells(name, _filled(values, _words(values)), ["false", "true"], _INFERRED)
        elif kind in "mM":
            seconds = (values - np.datetime64(0, "s") if kind == "M" else values) / _SECOND
            self.add_cells(name, _filled(values, seconds), [], _DATES if kind == "M" else _INFERRED)
        else:
            self._add_objects(name, values)

    def _add_lists(self, name: object, lists: Any) -> None:
        """An array with a list in each row; or None, where the cells are no lists of one length."""
        if lists is None or lists.size == 0 or (lists.dtype.kind == "O" and _holds_nested(lists)):
            _add_cells(self, _name("" if name is None else name), _NESTED, None, None, 0)
            return
        for at, items in enumerate(lists.reshape(self._rows, -1).T):
            self.add_column(f"{'' if name is None else name}[{at}]", items)

    def _add_objects(self, name: object, column: Any) -> None:
        values, places = without_repeated_texts(column)
        if len(values) < len(column) and set(map(type, values)) == {str}:
            self.add_cells(name, _words(places), values, _INFERRED)
            return
        index: dict[object, int] = defaultdict(count().__next__)
        try:
            codes = np.fromiter(map(index.__getitem__, values), np.intp, len(values))
        except TypeError:  # lists, dicts and sets have no hash
            self._add_lists(name, _stacked(column.tolist()))
            return
        kinds = set(map(type, index))
        if tuple in kinds and (lists := _stacked(column.tolist())) is not None:
            self._add_lists(name, lists)
            return
        if any(issubclass(kind, complex) for kind in kinds):
            place = self._label if name is None else f"{self._label}, column {name!r}"
            raise TypeError(f"{place}: a cell must be a number, text or a date, and not complex")
        cells, words = _distinct_cells(index)
        self.add_cells(name, cells[codes][places], words, _INFERRED)

    def add_cells(self, name: object, cells: Any, words: Iterable[object], meaning: int) -> None:
        self._check_length(name, cells)
        cells = np.ascontiguousarray(cells, _FLOAT64)
        self._borrowed.append(cells)
        _add_cells(self, _name(name), meaning, cells.ctypes.data, *_joined(words))


class HeldSample:
    """An object that stands for a sample which the library holds."""

    _handle: Sample


def _name(name: object) -> bytes | None:
    return None if name is None else encode(name)


def _joined(words: Iterable[object]) -> tuple[bytes, int]:
    texts = [*map(str, words), ""]
    data = normalize("NFC", "\0".join(texts)).encode(errors="replace")
    if data.count(0) >= len(texts):
        data = b"\0".join(map(encode, texts))
    return data, len(data)


def _words(codes: Any) -> Any:
    return (np.asarray(codes, np.uint64) | _FIRST_WORD).view(_FLOAT64)


def _filled(source: Any, numbers: Any) -> Any:
    """The numbers, with NaN wherever their source is masked."""
    mask = getattr(source, "mask", None)
    return numbers if mask is None else np.where(mask, np.nan, np.asarray(numbers))


def _floats(array: Any) -> Any:
    """The array itself, if the library can read it."""
    narrow = array.dtype.kind == "f" and array.itemsize <= 4
    return _filled(array, np.asarray(array, _FLOAT32 if narrow else _FLOAT64))


def has_large_integers(array: Any) -> bool:
    if array.dtype.kind not in "iu" or array.itemsize < 8 or not array.size:
        return False
    plain = np.asarray(array).ravel("K")  # max and min would cost a short job a tenth more
    return bool(plain.item(plain.argmax()) >= LARGE or plain.item(plain.argmin()) <= -LARGE)


def _remainders(integers: Any) -> Any:
    """What each integer's double lacks. Without its 11 low bits, an integer's double is exact."""
    low = integers & integers.dtype.type(2047)
    return ((integers - low).astype(_FLOAT64) - integers.astype(_FLOAT64) + low).astype(_FLOAT32)


def _holds_nested(objects: Any) -> bool:
    return any(kind.__hash__ is None for kind in set(map(type, np.asarray(objects).flat)))


def _stacked(values: Sequence[Any]) -> Any:
    """Lists of one length as the rows of an array, masked where a list is missing; or else None."""
    is_list = np.array([isinstance(value, list | tuple | np.ndarray) for value in values])
    others = {str(value) for value, listed in zip(values, is_list, strict=True) if not listed}
    if not others <= {"None", "nan", "<NA>"}:
        return None
    try:
        lists = as_array(list(compress(values, is_list)), "")
        # pandas holds lists within lists as arrays of arrays.
        while lists.dtype.kind == "O" and lists.size and isinstance(lists.flat[0], np.ndarray):
            lists = np.stack(list(lists.flat)).reshape(*lists.shape, -1)
    except ValueError:
        return None
    if not others:
        return lists
    stacked = np.ma.array(np.zeros((len(values), *lists.shape[1:]), lists.dtype), mask=True)
    stacked[is_list] = lists
    return stacked


def _distinct_cells(values: Iterable[Any]) -> tuple[Any, list[object]]:
    """A cell for each value, and the words that those stand for. Dates go as their text."""
    words = list(values)
    cells = _words(np.arange(len(words)))
    for at, value in enumerate(words):
        if isinstance(value, str | bool):
            continue
        if getattr(getattr(value, "left", None), "tz", None):  # an Interval: in UTC, as by Arrow
            ends = value.left.tz_convert(None), value.right.tz_convert(None)
            words[at] = type(value)(*ends, value.closed)
        elif isinstance(value, bytes):
            words[at] = value.decode(errors="backslashreplace")
        elif isinstance(value, timedelta | np.timedelta64):
            cells[at], words[at] = value / _SECOND, ""
        elif isinstance(value, Integral) and abs(int(value)) >= LARGE:
            continue
        elif value is None or isinstance(value, Real):
            cells[at], words[at] = np.nan if value is None else float(value), ""
    return cells, words


def as_array(data: Any, label: str) -> Any:
    if isinstance(data, np.ndarray):
        return np.asarray(data) if isinstance(data, np.matrix) else data
    torch = sys.modules.get("torch")
    if torch and isinstance(data, torch.Tensor):
        if data.device.type != "cpu":
            raise TypeError(f"{label} is on the device {data.device}: pass {label}.cpu()")
        return (data.float() if data.dtype == torch.bfloat16 else data).numpy(force=True)
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(f"the rows of {label} differ in length") from None
    if array.ndim == 0:
        raise TypeError(f"{label} must be an array, a list or a table, not {type(data).__name__}")
    # Beside text NumPy spells numbers out, and beside floats it rounds whole ones.
    is_large = array.dtype.kind == "f" and type(data) is list and (abs(array) >= LARGE).any()
    is_rounded = is_large and int in set(map(type, np.array(data, object).flat))
    return np.array(data, object) if is_rounded or array.dtype.kind in "SU" else array
