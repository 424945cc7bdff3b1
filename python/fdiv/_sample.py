"""The caller's data as an fdiv_sample. What its cells mean is for the library to decide."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from ctypes import c_char_p, c_double, c_int, c_size_t, c_ssize_t, c_uint32, c_void_p
from datetime import timedelta
from functools import lru_cache
from itertools import count
from numbers import Real
from typing import Any
from unicodedata import normalize

import numpy as np

from ._library import Fallible, Handle, declare, encode, freeing
from ._posterior import Draws, draws_of, is_labelled

_new = declare("sample_new", c_void_p, c_size_t, c_char_p)
_allow_renaming = declare("sample_allow_renaming", None, c_void_p)
_add_numbers = Fallible("sample_add_numbers", c_void_p, c_char_p, c_int, c_void_p, c_ssize_t)
_add_matrix = Fallible(
    "sample_add_matrix", c_void_p, c_int, c_void_p, c_size_t, c_ssize_t, c_ssize_t
)
_add_cells = Fallible("sample_add_cells", c_void_p, c_char_p, c_int, c_void_p, c_char_p, c_size_t)
_set_names = Fallible("sample_set_names", c_void_p, c_char_p, c_size_t)
_set_weights = Fallible("sample_set_weights", c_void_p, c_int, c_void_p, c_ssize_t)
_set_chains = Fallible("sample_set_chains", c_void_p, c_size_t)

_INFERRED, _CATEGORIES, _DATES = range(3)
_FIRST_WORD = np.float64(declare("word", c_double, c_uint32)(0)).view(np.uint64)
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_SECOND = np.timedelta64(1, "s")
_SHORT = 16384  # rows; for fewer, a frame library's overhead outweighs the work on the cells


class Sample(Handle):
    """Rows or a profile; or NULL, as the second sample of a job that splits the first with `by`."""

    free = freeing("sample")
    head: "Sample | None" = None  # kept alive, if the library was lent one


class Rows(Sample):
    def __init__(self, rows: int, label: str) -> None:
        self.value = _new(rows, label.encode() or None)
        self.checked()
        self._borrowed: list[object] = []
        self._rows, self._label = rows, label or "the sample"
        self._chains = 0

    def set_chains(self, chains: int) -> None:
        self._chains = chains
        if self._rows:
            _set_chains(self, chains)

    def set_weights(self, weights: Any) -> None:
        what = f"the weights of {self._label}"
        if is_labelled(weights) and getattr(weights, "dims", None) == ("draw", "chain"):
            weights = weights.T
        weights = _as_array(weights, what)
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

    def add_column(self, name: object, values: Any, meaning: int = _INFERRED) -> None:
        if values.shape != (self._rows,):
            raise ValueError(
                f"{self._label}, column {name!r}: expected {self._rows} single values, "
                f"not the shape {values.shape}"
            )
        kind = values.dtype.kind
        if kind in "fiu" and meaning == _INFERRED:
            numbers = _floats(values)
            self._borrowed.append(numbers)
            narrow = numbers.itemsize == 4
            _add_numbers(self, _name(name), narrow, numbers.ctypes.data, *numbers.strides)
        elif kind == "b":
            self.add_cells(name, _filled(values, _words(values)), ["false", "true"], meaning)
        elif kind in "mM":
            seconds = (values - np.datetime64(0, "s") if kind == "M" else values) / _SECOND
            self.add_cells(name, _filled(values, seconds), [], _DATES if kind == "M" else meaning)
        else:
            self.add_objects(name, values.tolist(), meaning)

    def add_objects(self, name: object, values: Sequence[object], meaning: int) -> None:
        try:
            index: dict[object, int] = defaultdict(count().__next__)
            codes = np.fromiter(map(index.__getitem__, values), np.intp, len(values))
            cells, words = _distinct_cells(index)
        except TypeError as error:
            place = self._label if name is None else f"{self._label}, column {name!r}"
            raise TypeError(f"{place}: a cell must be a number, text or a date ({error})") from None
        self.add_cells(name, cells[codes], words, meaning)

    def add_cells(self, name: object, cells: Any, words: Iterable[object], meaning: int) -> None:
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


def _distinct_cells(values: Iterable[object]) -> tuple[Any, list[object]]:
    """A cell for each value, and the words that those stand for. Dates go as their text."""
    words = list(values)
    cells = _words(np.arange(len(words)))
    for at, value in enumerate(words):
        if isinstance(value, str | bool):
            continue
        if isinstance(value, bytes):
            words[at] = value.decode(errors="backslashreplace")
        elif isinstance(value, timedelta | np.timedelta64):
            cells[at], words[at] = value / _SECOND, ""
        elif value is None or isinstance(value, Real):
            cells[at], words[at] = np.nan if value is None else float(value), ""
        elif isinstance(value, complex):
            raise TypeError("it is complex")
    return cells, words


def _as_array(data: Any, label: str) -> Any:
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
    # Beside text, NumPy would spell numbers out.
    return np.array(data, object) if array.dtype.kind in "SU" else array


def _from_array(array: Any, label: str) -> Rows:
    if array.dtype.names:
        return _from_columns({name: array[name] for name in array.dtype.names}, label)
    if array.ndim == 3:
        chains, draws, width = array.shape
        sample = _from_array(array.reshape(chains * draws, width), label)
        sample.set_chains(chains)
        return sample
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{label} must have one or two dimensions, or three (chain, draw, parameter), "
            f"not {array.ndim}"
        )
    sample = Rows(len(array), label)
    if array.dtype.kind in "fiub":
        sample.add_matrix(array)
    else:
        for column in [array] if array.ndim == 1 else array.T:
            sample.add_column(None, column)
    return sample


def _from_columns(columns: Mapping[Any, Any], label: str) -> Rows:
    arrays = {name: _as_array(column, f"{label}[{name!r}]") for name, column in columns.items()}
    sample = Rows(max(map(len, arrays.values()), default=0), label)
    for name, array in arrays.items():
        sample.add_column(name, array)
    return sample


def _from_draws(draws: Draws, label: str) -> Rows:
    sample = Rows(draws.rows, label)
    for name, column in draws.columns:
        sample.add_column(name, column)
    if draws.chains:
        sample.set_chains(draws.chains)
    if len(draws.columns) == 1:
        _allow_renaming(sample)
    return sample


def _is_varied(series: Any) -> bool:
    """Whether text repeats too seldom to be worth coding."""
    head = series[:1000].to_list()
    return len(set(map(str, head))) > 0.9 * len(head)


def _category_cells(series: Any) -> tuple[Any, list[object]]:
    """Leaves the work on each row to the frame's own library."""
    import narwhals as nw

    present = series.drop_nulls()
    distinct = present.unique().to_list()
    known, words = _distinct_cells(distinct)
    cells = np.full(len(series), np.nan)
    if numbers := list(range(len(distinct))):
        codes = present.replace_strict(distinct, numbers, return_dtype=nw.Int32)
        cells[~series.is_null().to_numpy()] = known[codes.to_numpy()]
    return cells, words


def _add_series(sample: Rows, name: object, series: Any) -> None:
    import narwhals as nw

    dtype = series.dtype
    meaning = _CATEGORIES if dtype in (nw.Categorical, nw.Enum) else _INFERRED
    if dtype.is_numeric() or dtype in (nw.Boolean, nw.Datetime, nw.Duration):
        sample.add_column(name, series.to_numpy())
    elif len(series) > _SHORT and dtype == nw.String and _is_varied(series):
        words = series.fill_null("").to_list()
        sample.add_cells(name, _words(np.arange(len(words))), words, meaning)
    elif len(series) > _SHORT and dtype in (nw.String, nw.Categorical, nw.Enum):
        coded = series.cast(nw.Categorical) if dtype == nw.String else series
        sample.add_cells(name, *_category_cells(coded), meaning)
    else:
        sample.add_objects(name, series.to_list(), meaning)


@lru_cache(maxsize=256)
def _is_number_type(dtype: object) -> bool:
    return re.fullmatch(r"(u?int|float)\d*|double", str(dtype), re.IGNORECASE) is not None


def _from_short_numbers(data: Any, label: str) -> Rows | None:
    """A short frame or series of numbers in one step, which costs far less than narwhals does."""
    kind = type(data)
    if not hasattr(kind, "__arrow_c_stream__") or not hasattr(kind, "__array__"):
        return None
    if hasattr(kind, "name"):
        dtypes, names = [data.dtype], None if data.name in (None, "") else [data.name]
    elif hasattr(kind, "column_names"):
        dtypes, names = data.schema.types, data.column_names
    else:
        dtypes, names = getattr(data, "dtypes", []), getattr(data, "columns", None)
    distinct = set(getattr(dtypes, "values", dtypes))
    if not distinct or data.shape[0] > _SHORT or not all(map(_is_number_type, distinct)):
        return None
    if hasattr(kind, "to_numpy"):
        numbers = data.to_numpy()
    else:
        numbers = np.array([column.to_numpy(zero_copy_only=False) for column in data.columns]).T
    if numbers.dtype.kind == "O":
        return None
    sample = Rows(len(numbers), label)
    sample.add_matrix(numbers, names)
    if numbers.ndim == 1:
        _allow_renaming(sample)
    return sample


def _from_frame(data: Any, label: str) -> Rows | None:
    import narwhals as nw

    if type(data).__module__.startswith("pyarrow") and hasattr(data, "__arrow_c_array__"):
        arrow = sys.modules["pyarrow"]
        data = arrow.table(data) if hasattr(data, "schema") else arrow.chunked_array([data])
    frame = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"{label} is a lazy frame: collect it first")
    if not isinstance(frame, nw.DataFrame | nw.Series):
        return None
    sample = Rows(len(frame), label)
    if isinstance(frame, nw.Series):
        _allow_renaming(sample)
        _add_series(sample, frame.name or None, frame)
    else:
        for series in frame.iter_columns():
            _add_series(sample, series.name, series)
    return sample


def as_sample(data: Any, label: str) -> Sample:
    """Borrows the data where it can, and never changes it. `label` names it in messages."""
    if type(data) is np.ndarray:
        return _from_array(data, label)
    if data is None:
        return Sample()
    if isinstance(data, Sample):
        return data
    if isinstance(data, HeldSample):
        return data._handle
    may_be_labelled = hasattr(type(data), "dims") or isinstance(data, Mapping)
    if may_be_labelled and is_labelled(data) and (draws := draws_of(data, label)):
        return _from_draws(draws, label)
    if isinstance(data, Mapping):
        return _from_columns(data, label)
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        names = {name: None for row in data for name in row}
        return _from_columns({name: [row.get(name) for row in data] for name in names}, label)
    is_plain = isinstance(data, Sequence | np.ndarray) or type(data).__module__.startswith("torch")
    sample = None if is_plain else _from_short_numbers(data, label) or _from_frame(data, label)
    return sample or _from_array(_as_array(data, label), label)
