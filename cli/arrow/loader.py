"""Runs the command inside Python, and reads its Parquet and Arrow IPC files with pyarrow.

The command holds this script, and files.h says why. Its arguments are the command's folder, the way
from there to an installed shared library, and the command's own argv.
"""

import ctypes
import importlib.util
import os
import re
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from ctypes import CFUNCTYPE, c_bool, c_char_p, c_int, c_size_t, c_uint64, c_void_p, py_object
from itertools import count
from typing import Any, NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

if __name__ == "__main__":
    # Ctrl-C and a closed pipe end the command, as they do outside Python.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Arrow's allocator then keeps its pages for the next batch, which saves a tenth of the time.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "-1")
    # pyarrow imports these if it can. They take time and memory, and no path here is remote.
    for unused in "cloudpickle numpy pandas pyarrow._s3fs pyarrow._gcsfs pyarrow._azurefs".split():
        sys.modules[unused] = None  # type: ignore[assignment]

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    advice = f"run `{sys.executable} -m pip install 'pyarrow>=20'`, or `make setup` in a checkout"
    print(f"fdiv: Parquet and Arrow files need pyarrow: {advice}", file=sys.stderr)
    sys.exit(2)

BAD_INPUT, NO_MEMORY, MESSAGE_SIZE = 1, 3, 512  # as in fdiv.h
MOST_BATCH_ROWS, MOST_BATCH_BYTES = 1 << 17, 12 << 20

Column = tuple[str, int]  # a name, and how many earlier columns have it


class Refusal(Exception):
    """The message for a path that cannot be read."""


class Part(NamedTuple):
    """One file of a table."""

    path: str
    label: str
    keys: dict[str, Any]  # the values that its folders' names give it, as in year=2024


def in_natural_order(name: str) -> list[Any]:
    """So that part-2 comes before part-10, since the rows' order matters."""
    pieces = re.split(r"([0-9]+)", name)
    return [(int(piece), piece) if i % 2 else piece for i, piece in enumerate(pieces)]


def parts_of(part: Part) -> Iterator[Part]:
    """A file, or the files under a folder, without those that Spark and Hive hide."""
    if not os.path.isdir(part.path):
        yield part
        return
    with reading(part):
        names = sorted(os.listdir(part.path), key=in_natural_order)
    if "_delta_log" in names or ".hoodie" in names:
        raise Refusal(
            f"{part.label} is a Delta Lake or Hudi table, whose files also hold deleted rows; "
            "export it to plain Parquet"
        )
    for name in names:
        path = os.path.join(part.path, name)
        key, equals, value = name.partition("=")
        if equals and not name.startswith(".") and os.path.isdir(path):
            text = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            yield from parts_of(Part(path, path, {**part.keys, unquote(key): text}))
        elif not name.startswith(("_", ".")):
            yield from parts_of(Part(path, path, part.keys))


@contextmanager
def reading(part: Part) -> Iterator[None]:
    """Puts Arrow's errors, which are of many classes, into the command's words."""
    try:
        yield
    except (Refusal, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise Refusal(f"cannot read {part.label}: {os.strerror(error.errno)}") from error
        fault = (
            "cannot be read" if isinstance(error, NotImplementedError) else "is cut off or damaged"
        )
        raise Refusal(f"{part.label} {fault}: {' '.join(str(error).split())}") from error


def columns_of(names: list[str]) -> list[Column]:
    counters: dict[str, Iterator[int]] = defaultdict(count)
    return [(name, next(counters[name])) for name in names]


class Parquet:
    def __init__(self, file: Any) -> None:
        # With a buffer, Arrow reads page by page, and not a row group at a time. In nanoseconds,
        # Spark's timestamps would overflow at the year 9999 that often stands for never.
        self.reader = pq.ParquetFile(
            file,
            buffer_size=1 << 12,
            pre_buffer=False,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit="us",
        )
        self.schema, self.rows = self.reader.schema_arrow, self.reader.metadata.num_rows

    def row_size(self, names: list[str]) -> float:
        """In bytes, once decoded. The footer understates long texts that repeat, so the first rows
        are read for those."""
        about, wanted = self.reader.metadata, set(names)
        stored = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        uneven = [
            f.name for f in self.schema if f.name in wanted and not pa.types.is_primitive(f.type)
        ]
        first = next(self.reader.iter_batches(64, columns=uneven), None) if uneven else None
        decoded = first.nbytes / max(first.num_rows, 1) if first else 0
        return float(max(stored / max(self.rows, 1), decoded + 8 * len(names)))

    def batches(self, names: list[str], batch_rows: int) -> Iterator[Any]:
        batch_rows = max(min(int(MOST_BATCH_BYTES / self.row_size(names)), batch_rows), 256)
        rows = 0
        for batch in self.reader.iter_batches(
            batch_rows, columns=names, use_threads=pa.cpu_count() > 1
        ):
            rows += batch.num_rows
            yield batch
        if rows != self.rows:
            raise ValueError(f"it has {rows} rows, and its footer says {self.rows}")


class Ipc:
    rows = None

    def __init__(self, file: Any, open_reader: Callable[..., Any]) -> None:
        self.file, self.open_reader = file, open_reader
        self.schema = open_reader(file).schema

    def batches(self, names: list[str], batch_rows: int) -> Iterator[Any]:
        """They are as long as they were written."""
        fields = [i for name in names for i in self.schema.get_all_field_indices(name)]
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=pa.cpu_count() > 1)
        self.file.seek(0)
        reader = self.open_reader(self.file, options=options)
        if self.open_reader is pa.ipc.open_stream:
            yield from reader
        else:
            yield from map(reader.get_batch, range(reader.num_record_batches))


@contextmanager
def opened(part: Part) -> Iterator[Any]:
    """Arrow gets an open file and never a name, which it might take for a URL."""
    if not os.path.isfile(part.path):
        raise Refusal(f"{part.label} is not a file")
    with reading(part), pa.OSFile(os.fsencode(part.path)) as file:
        start = file.read_at(6, 0)
        if start.startswith(b"PAR1"):
            yield Parquet(file)
        elif start == b"ARROW1" or start.startswith(b"\xff\xff\xff\xff"):
            file.seek(0)
            yield Ipc(file, pa.ipc.open_file if start == b"ARROW1" else pa.ipc.open_stream)
        else:
            raise Refusal(
                f"{part.label} is neither Parquet nor Arrow, as each file of a folder must be "
                "unless its name starts with _ or a dot"
            )


class Table:
    """The files of a path, as one table with the columns of them all."""

    def __init__(self, path: str, label: str) -> None:
        self.parts = list(parts_of(Part(path, label, {})))
        if not self.parts:
            raise Refusal(f"{label} is a folder with no Parquet or Arrow files")
        self.fields: dict[Column, Any] = {}
        counts = []
        for part in self.parts:
            with opened(part) as file:
                counts.append(file.rows)
                for column, field in zip(columns_of(file.schema.names), file.schema, strict=True):
                    if column not in self.fields or pa.types.is_null(self.fields[column].type):
                        self.fields[column] = field
        for key in (key for part in self.parts for key in part.keys):
            self.fields.setdefault((key, 0), pa.field(key, pa.string()))
        self.rows = None if None in counts else sum(counts)

    def batches(self, columns: list[Column], batch_rows: int = MOST_BATCH_ROWS) -> Iterator[Any]:
        """With just these columns."""
        names = [name for name, _ in columns]
        for part in self.parts:
            with opened(part) as file:
                stored = set(file.schema.names)
                wanted = [name for name in dict.fromkeys(names) if name in stored]
                for batch in file.batches(wanted or file.schema.names[:1], batch_rows):
                    batch.validate(full=True)  # the C interface has no sizes to check offsets by
                    is_ready = batch.schema.names == names
                    yield batch if is_ready else self.arranged(batch, columns, part)

    def arranged(self, batch: Any, columns: list[Column], part: Part) -> Any:
        """A column that the file lacks has its partition's value, or else is missing."""
        stored = columns_of(batch.schema.names)
        arrays = dict(zip(stored, batch.columns, strict=True))
        fields = dict(zip(stored, batch.schema, strict=True))  # these name the extension types
        for column in set(columns).difference(arrays):
            key = part.keys.get(column[0])
            value = pa.scalar(key, self.fields[column].type if key is None else pa.string())
            arrays[column] = pa.repeat(value, batch.num_rows)
            fields[column] = pa.field(column[0], value.type)
        schema = pa.schema([fields[column] for column in columns])
        return pa.RecordBatch.from_arrays([arrays[column] for column in columns], schema=schema)


_pointer = ctypes.pythonapi.PyCapsule_GetPointer
_pointer.restype, _pointer.argtypes = c_void_p, (py_object, c_char_p)


def feed(command: Any, table: Table, pass_: c_void_p) -> int:
    """Gives the table to the library's pass, and returns the library's status."""
    schema = pa.schema(table.fields.values()).__arrow_c_schema__()
    is_needed = (c_bool * len(table.fields))()
    status: int = command.fdiv_pass_choose(
        pass_, c_void_p(_pointer(schema, b"arrow_schema")), is_needed
    )
    if status:
        return status
    if table.rows is not None:
        command.fdiv_pass_expect(pass_, c_uint64(table.rows))
    needed = [column for column, flag in zip(table.fields, is_needed, strict=True) if flag]
    head_rows = command.fdiv_head_rows(c_size_t(len(is_needed)))  # so many are counted in place
    for batch in table.batches(needed, min(head_rows, MOST_BATCH_ROWS)):
        stream = pa.Table.from_batches([batch]).__arrow_c_stream__()
        status = command.fdiv_pass_add_arrow(
            pass_, c_void_p(_pointer(stream, b"arrow_array_stream"))
        )
        if status:
            break
    return status


@contextmanager
def copy_of_stdin() -> Iterator[str]:
    """Parquet is read from its end. The copy has no name, so no ending can leave it behind."""
    import shutil  # here, since both are slow to import
    import tempfile

    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        copy.flush()
        yield f"/proc/self/fd/{copy.fileno()}"


def find_command(folder: str, installed: str) -> str:
    """The shared library: in a build, under `make install`'s prefix, or in pip's package."""
    package = importlib.util.find_spec("fdiv")
    folders = [folder, os.path.join(folder, installed)]
    for place in folders + list((package and package.submodule_search_locations) or ()):
        if os.path.isfile(path := os.path.join(place, "libfdiv_command.so")):
            return path
    print(f"fdiv: Parquet and Arrow files need libfdiv_command.so in {folder}", file=sys.stderr)
    sys.exit(2)


def normalise(words: int, size: int, room: int) -> int:
    """Composes text in place, for a command that was built without utf8proc."""
    text = ctypes.string_at(words, size).decode(errors="surrogateescape")
    composed = normalize("NFC", text).encode(errors="surrogateescape")[:room]
    ctypes.memmove(words, composed, len(composed))
    return len(composed)


def main() -> None:
    command = ctypes.CDLL(find_command(*sys.argv[1:3]))
    command.fdiv_head_rows.restype = c_size_t
    processors = len(os.sched_getaffinity(0))

    def read(path: bytes, threads: int, pass_: int, error: int) -> int:
        label = "standard input" if path == b"-" else os.fsdecode(path)
        try:
            pa.set_cpu_count(max((threads or processors) // 2, 1))  # two files are read at once
            with copy_of_stdin() if path == b"-" else nullcontext(label) as file:
                return feed(command, Table(file, label), c_void_p(pass_))
        except MemoryError:
            status, message = NO_MEMORY, f"out of memory while reading {label}"
        except Refusal as cause:
            status, message = BAD_INPUT, str(cause)
        except BaseException as cause:  # ctypes would print it, and return any status
            status, message = BAD_INPUT, f"cannot read {label}: {cause}"
        text = message.encode(errors="replace")[: MESSAGE_SIZE - 1] + b"\0"
        ctypes.memmove(error, text, len(text))
        return status

    arguments = [os.fsencode(argument) for argument in sys.argv[3:]]
    reader = CFUNCTYPE(c_int, c_char_p, c_size_t, c_void_p, c_void_p)(read)
    normaliser = CFUNCTYPE(c_size_t, c_void_p, c_size_t, c_size_t)(normalise)
    argv = (c_char_p * (len(arguments) + 1))(*arguments)
    command.fdiv_run_command(len(arguments), argv, reader, normaliser)


if __name__ == "__main__":
    main()
