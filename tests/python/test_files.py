"""Files as people save them give the result of the clean one, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest

import fdiv
import program

pd, pa = map(pytest.importorskip, ["pandas", "pyarrow"])

RANDOM = np.random.default_rng(0)
NUMBERS = RANDOM.normal(0.5, size=(80, 3)).round(4)
FRAME = pd.DataFrame(
    {
        "size": RANDOM.lognormal(7, size=80).round(2),
        "city": RANDOM.choice(["Köln", "New York", "a,b;c"], 80),
        "change": np.where(RANDOM.random(80) < 0.1, np.nan, RANDOM.normal(size=80).round(3)),
    }
)
CLEAN = FRAME.to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines(keepends=True)
OPTIONS = {"method": "sliced", "slices": 8}


def saved(**options):
    return FRAME.to_csv(**{"index": False, **options})


def saved_by(save, *arrays, **options):
    buffer = io.BytesIO()
    save(buffer, *arrays, **options)
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    """The estimate from a file's content, against a reference that is saved plainly."""

    def estimate(content, reference, member="", **options):
        p, q = tmp_path / "p", tmp_path / "q"
        p.write_bytes(content.encode() if isinstance(content, str) else content)
        is_frame = isinstance(reference, pd.DataFrame)
        q.write_bytes(
            reference.to_csv(index=False).encode("utf-8-sig")
            if is_frame
            else saved_by(np.save, reference)
        )
        return program.estimate(
            f"{p}{member}", q, **(options if "method" in options else OPTIONS | options)
        )

    return estimate


def check(result, p, q):
    expected = fdiv.estimate(p, q, **OPTIONS)
    assert tuple(result["rows"]) == expected.rows
    assert tuple(result["interval"]) == expected.interval


TABLES = {
    "clean": CLEAN,
    "semicolons": saved(sep=";"),
    "tabs": saved(sep="\t"),
    "bars": saved(sep="|"),
    "spaces": saved(sep=" ", na_rep="NA"),
    "decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "thousands": FRAME.assign(size=FRAME["size"].map("{:,.2f}".format)).to_csv(index=False),
    "all quoted": saved(quoting=1),
    "CRLF": saved(lineterminator="\r\n"),
    "CR": saved(lineterminator="\r"),
    "CR CR LF": saved(lineterminator="\r\r\n"),
    "no last newline": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": saved(sep="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "title": "Sales, by city\nExported on 2024-01-31\n\n" + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "sep line": "sep=;\n" + saved(sep=";"),
    "units": HEADER + "kg,,%\n" + "".join(LINES),
    "totals": CLEAN + "Total,,12.5\n",
    "comments": "# one\n#two\n" + HEADER + "# a, b, c\n#1,x,2\n".join(LINES) + '# "end\n',
    "long comments": HEADER + ("# " + "0.5, " * 9999 + "\n") * 20 + "".join(LINES),
    "empty rows": "\n" + HEADER + "\n,,\n \n".join(LINES) + "\n\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters on rows": HEADER + "".join(LINES).replace("\n", ",\n"),
    "joined files": HEADER + "".join(LINES[:30]) + HEADER + "".join(LINES[30:]),
    "an index": saved(index=True),
    "row names as R writes": FRAME.set_axis(map(str, range(80))).to_csv(
        index_label=False, quoting=2
    ),
    "no header": "".join(LINES),
    **{
        f"missing as {word}": saved(na_rep=word) for word in "NA n/a NaN NULL None #N/A ? -".split()
    },
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped({"table.csv": CLEAN, "__MACOSX/._table.csv": "\0"}),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables(read, kind):
    check(read(TABLES[kind], FRAME[:50]), FRAME, FRAME[:50])


MATRICES = {
    "savetxt": saved_by(np.savetxt, NUMBERS),
    "aligned": saved_by(np.savetxt, NUMBERS, fmt="%+10.4f", header="x y z"),
    "spaces and tabs": saved_by(np.savetxt, NUMBERS, delimiter=" \t "),
    "comma and space": saved_by(np.savetxt, NUMBERS, delimiter=", "),
    "decimal commas": saved_by(np.savetxt, NUMBERS, fmt="%.4f").replace(b".", b","),
    "title": b"A title\n" + saved_by(np.savetxt, NUMBERS, delimiter=";"),
    "positions as names": pd.DataFrame(NUMBERS).to_csv(index=False),
    "years as names": pd.DataFrame(NUMBERS, columns=[1990, 2000, 2010]).to_csv(index=False),
    "npy by columns": saved_by(np.save, np.asfortranarray(NUMBERS)),
    "npy 3.0": saved_by(np.lib.format.write_array, NUMBERS, version=(3, 0)),
    "npy.gz": gzip.compress(saved_by(np.save, NUMBERS)),
    "npz": saved_by(np.savez_compressed, NUMBERS),
    "npz of vectors": saved_by(np.savez, **dict(zip("xyz", NUMBERS.T, strict=True))),
}


@pytest.mark.parametrize("kind", MATRICES)
def test_matrices(read, kind):
    check(read(MATRICES[kind], NUMBERS[:50]), NUMBERS, NUMBERS[:50])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 g".split())
def test_array_types(read, code, order):
    array = (NUMBERS * 20 if code[0] != "u" else abs(NUMBERS) * 60).astype(order + code)
    check(read(saved_by(np.save, array), NUMBERS * 20), array, NUMBERS * 20)


@pytest.mark.parametrize("top", ["", "x\n", "my weight in kg\n", "Results of May\n\nx\n"])
@pytest.mark.parametrize("mark", ".,")
def test_one_column(read, top, mark):
    column = NUMBERS[:, 0]
    text = top + "".join(f"{x}\n" + "\n" * (i == 9) for i, x in enumerate(column))
    check(read(text.replace(".", mark), column[:50]), column, column[:50])


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("x\na\nb\nc\n123\n", 4, ["x"]),
        ("city\nNew York\nSan Jose\n", 2, ["city"]),
        ("a\nb\na\n", 3, ["0"]),
        ("1,2\n3,4\n", 2, ["0", "1"]),
        ("Report, final\nx,y\n1,2\n  # a note\n3,4\n", 2, ["x", "y"]),
        ("#chrom\tpos\nchr1\t5\nchr2\t7\n", 2, ["chrom", "pos"]),
        ("#,name\n1,Ivy\n2,Oak\n", 2, ["#", "name"]),
        ("a,a\n1,2\n", 1, ["a", "a (2)"]),
    ],
)
def test_tiny_files(tmp_path, text, rows, columns):
    (tmp_path / "t").write_text(text)
    result = program.estimate(tmp_path / "t", tmp_path / "t", **OPTIONS)
    assert (result["rows"][0], result["columns"]) == (rows, columns)


def test_numbers_are_read_to_the_last_bit(read):
    """Any number off by a bit would move in the exact ranks."""
    random = np.random.default_rng(1)
    sizes = random.normal(size=20_000) * 10.0 ** random.integers(-6, 21, 20_000)
    texts = [f"{x:.{random.integers(0, 22)}{random.choice(list('fffeg'))}}" for x in sizes]
    texts += ["9007199254740993", "0.", ".5", "-0.0", "1e-320", "0" * 30 + "1", "4" * 19, "9" * 20]
    numbers = np.array([float(text) for text in texts])
    for shift, is_equal in [(numbers, True), (np.nextafter(numbers, np.inf), False)]:
        result = read("\n".join(texts), shift, method="rank", exact=True, order=512)
        assert (result["plugin"] < 1e-14) == is_equal


def test_many_empty_lines_in_one_column_are_missing_values(read):
    text = "x\n1.5\n" + "\n\n2.5\n\n3.5\n" * 10
    assert read(text, NUMBERS[:, 0])["missing"] == {"x": [30, 0]}


def test_rows_may_start_with_a_hash(read):
    frame = pd.DataFrame({"colour": ["#f00", "red", "tan"] * 9, "x": NUMBERS[:27, 0]})
    check(read(frame.to_csv(index=False), frame), frame, frame)
    assert read("x,y\n1,2\n#N/A,3\n4,5\n", NUMBERS[:, :2])["missing"] == {"x": [1, 0]}


def test_a_file_longer_than_the_buffers(read):
    frame = pd.concat([FRAME.replace("Köln", "Köln\n€€€€")] * 300).sample(frac=1, random_state=0)
    text = frame.to_csv(index=False, lineterminator="\r\n")
    for content in (text, text.encode("utf-16")):
        check(read(content, frame[:50]), frame, frame[:50])
    with pytest.raises(ValueError, match=f"line {text.count(chr(10)) + 1}, column 'size'"):
        read(text + "oops,x,1\r\n", frame[:50])


def test_options_settle_what_is_ambiguous(read):
    check(read(CLEAN.encode("cp1252"), FRAME, encoding="windows-1252"), FRAME, FRAME)
    colons = saved_by(np.savetxt, NUMBERS, delimiter=":")
    check(read(colons, NUMBERS, delimiter=":"), NUMBERS, NUMBERS)
    assert read(b"7:8:9\n" + colons, NUMBERS, delimiter=":", header=1)["columns"] == list("789")
    assert read("a\nb\nc\n", NUMBERS[:3, 0] > 0, header=0, categorical=0)["rows"] == [3, 3]
    thousands = np.array([[1234, 5], [987, 6]] * 5)
    check(read("1.234;5\n987;6\n" * 5, thousands, decimal="comma"), thousands, thousands)
    two = saved_by(np.savez, p=NUMBERS, q=NUMBERS[:9])
    assert read(two, NUMBERS, member=":q")["rows"] == [9, 80]


def header_of_shape(shape):
    about = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return saved_by(np.lib.format.write_array_header_1_0, about)


FAULTS = {
    "p has no rows": "",
    "has no rows": HEADER,
    "line 82 has 2 fields, but the table has 3; the file may be cut off": CLEAN + "1.5,Kö",
    "line 3 has 1 field": "1,2\n3,4\n5",
    "line 3 has 4 fields": HEADER + LINES[0] + "1,x,2,3\n" + "".join(LINES),
    "line 1: the header has 2 fields": "a,b\n" + "".join(LINES),
    "line 82: a quote is never closed": CLEAN + '1,"open,2\n3,x,4\n',
    "line 1, column 'size': 'oops' is not a number": "oops,x,1.5\n" + "".join(LINES),
    r"line 2: this is not UTF-8 text.*--encoding": "size\né\n".encode("cp1252"),
    "line 1: this is not UTF-8": CLEAN.encode("utf-16-le"),
    r"line 2: '1\.234' may have.*--decimal": "size;change\n1.234;5\n987;6\n",
    "cut off or damaged": gzip.compress(CLEAN.encode())[:-40],
    "is cut off: it ends": saved_by(np.save, NUMBERS)[:-8],
    "not real numbers": saved_by(np.save, NUMBERS.astype(complex)),
    "dimensions, or three .* not 4": saved_by(np.save, NUMBERS[None, None]),
    r"several tables \(p, q\)": saved_by(np.savez, p=NUMBERS, q=NUMBERS),
    "is a spreadsheet": zipped({"[Content_Types].xml": "<x/>"}),
    "more columns than the limit": "1," * 1_000_001 + "1\n",
    "longer than the limit of 1 MiB": CLEAN + "1," + "x" * (2**20 + 1) + ",2\n",
    "line longer than the limit": gzip.compress(b"7" * 2**20) * 70,
    "decompresses to over": gzip.compress(CLEAN.encode())
    + gzip.compress(b"#" * 2**21 + b"\n") * 200,
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults(read, message):
    with pytest.raises(ValueError, match=message):
        read(FAULTS[message], FRAME)


@pytest.mark.parametrize(
    ("shape", "message"), [((10**10,), "more rows than the limit"), ((10**9, 10**5), "of memory")]
)
def test_arrays_too_large_to_hold(read, shape, message):
    with pytest.raises(ValueError, match=message):
        read(header_of_shape(shape), FRAME, method="neural")


# ---- Public data


def test_wines():
    files = [program.public_file(f"winequality-{colour}.csv") for colour in ("red", "white")]
    found = {
        name: program.estimate(*files, method="rank", columns=name, divergence="js")["value"]
        for name in ("chlorides", "total sulfur dioxide", "alcohol", "quality")
    }
    assert min(found["chlorides"], found["total sulfur dioxide"]) > 0.25
    assert max(found["alcohol"], found["quality"]) < 0.05
    frames = [pd.read_csv(file, sep=";") for file in files]
    check(program.estimate(*files, **OPTIONS), *frames)


def test_penguins():
    file = program.public_file("penguins_raw.csv")
    groups = {"by": "Species", "groups": "Adelie,Chinstrap"}
    ignored = program.estimate(file, **groups, **OPTIONS)["ignored"]
    assert set(ignored) == {"Species", "Sample Number", "Individual ID", "Date Egg", "Comments"}
    for column, differs in [("Body Mass (g)", False), ("Culmen Length (mm)", True)]:
        result = program.estimate(file, **groups, method="rank", columns=column)
        assert (result["interval"][0] > 0) == differs


def test_bikes():
    file = program.public_file("bike_hour.csv")
    result = program.estimate(file, by="yr", **OPTIONS)
    assert set(result["ignored"]) == {"instant", "dteday", "yr"}
    assert min(result["block"]) > 100
    for column, differs in [("cnt", True), ("registered", True), ("hr", False), ("temp", False)]:
        result = program.estimate(file, by="yr", method="rank", columns=column)
        assert (result["interval"][0] > 0) == differs


def test_chains():
    files = [program.public_file(f"stan_logistic_output_{chain}.csv") for chain in (1, 2)]
    result = program.estimate(*files, **OPTIONS)
    assert (result["columns"], result["interval"][0]) == (["beta.1", "beta.2"], 0)
