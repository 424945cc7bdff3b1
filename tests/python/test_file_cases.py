"""Files that lose rows or columns in other readers: each is read, or refused with a way out."""

import bz2
import gzip
import json
import lzma
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fdiv
import program
from test_files import saved_by, zipped

pd = pytest.importorskip("pandas")

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
OPTIONS = {"method": "sliced", "slices": 4, "threads": 1, "duplicates": "data"}
RANDOM = np.random.default_rng(0)


def rows_of(pattern, count=30):
    """In the pattern, {x} and {y} are measurements, {n} a whole number and {c} a colour."""
    random = np.random.default_rng(1)
    colours = random.choice(["red", "green", "blue"], count)
    x, y, n = *random.normal(5, size=(2, count)).round(2), random.integers(10, 99, count)
    return "".join(
        pattern.format(x=x[i], y=y[i], n=n[i], c=colours[i]) + "\n" for i in range(count)
    )


XY = rows_of("{x},{y}")


@pytest.fixture
def save(tmp_path):
    def write(content, name="p"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def read(path, **options):
    return program.estimate(path, path, **OPTIONS | options)


def notes_of(result):
    return "\n".join(result["notes"])


def names_of(result):
    return sorted([*result["columns"], *result["ignored"]])


@pytest.mark.parametrize(
    ("name", "rows", "columns", "note"),
    [
        ("two-timestamps.csv", 30, "amount|closed|opened", None),
        ("timestamp.tsv", 30, "a|b|c|when", None),
        ("bare-quotes.tsv", 30, "item|price", None),
        (
            "two-header-rows.csv",
            30,
            "Boat|Do you cycle?|Order these|Tram|person",
            "line 2: 1 line is skipped",
        ),
        ("three-header-rows.csv", 30, "Duration|Q1", "from line 2: 2 lines are skipped"),
        ("short-rows.csv", 30, "east|spare|west", None),
        ("long-preamble.csv", 8, "a|b|c", "40 comment lines are skipped"),
        ("footer.csv", 30, "damp|heat", "line 33: 1 line is skipped"),
    ],
)
def test_small_files(name, rows, columns, note):
    result = read(INPUTS / name)
    assert (result["rows"][0], names_of(result)) == (rows, columns.split("|"))
    assert note in notes_of(result) if note else "skipped" not in notes_of(result)


def test_rows_that_start_with_a_hash():
    result = read(INPUTS / "hash-rows.csv", missing="#NV")
    assert (result["rows"], result["missing"]) == ([30, 30], {"price": [10, 10]})
    with pytest.raises(ValueError, match="line 3, column 'price': '#NV' is not a number"):
        read(INPUTS / "hash-rows.csv")


def test_a_title_without_a_header():
    with pytest.raises(ValueError, match=r"--skip 2\b"):
        read(INPUTS / "title-no-header.dat")
    result = read(INPUTS / "title-no-header.dat", skip=2)
    assert (result["rows"][0], len(result["columns"])) == (30, 5)
    assert "2 lines are skipped" in notes_of(result)


LAYOUTS = {
    "times without a header": (rows_of("2024-03-05 10:15:00,2024-03-06 11:20:07,{y}"), "0|1|2"),
    "numbers within text": ("place;x\n" + rows_of("{n} Main St {n} {c};{x}"), "place|x"),
    "names with spaces": (
        "day of week\tmean load\n" + rows_of("week {n} day 3\t{x}"),
        "day of week|mean load",
    ),
    "spaces and decimal commas": ("x y\n" + rows_of("{x} {y}").replace(".", ","), "x|y"),
    "months as names": ("shop,Jan-24,Feb-24\n" + rows_of("{c},{x},{y}"), "Feb-24|Jan-24|shop"),
    "years as names, joined": (
        2 * ("shop,2023,2024\n" + rows_of("{c},{x},{y}", 15)),
        "2023|2024|shop",
    ),
    "a long preamble of prose": ("A line of prose.\n" * 150 + "x,y\n" + XY, "x|y"),
    "a long preamble over spaces": (
        "Some words, and 1 more\n" * 40 + "\nx y\n" + XY.replace(",", " "),
        "x|y",
    ),
    "a long preamble of comments": ("#setting=1\n" * 3000 + "x,y\n" + XY, "x|y"),
    "settings above the header": (
        "Serial,1234\nDate,2024-01-31\n\nc,x,y\n" + rows_of("{c},{x},{y}"),
        "c|x|y",
    ),
    "settings as wide as the table": (
        "Serial,1234\nGain,2.5\nDate,2024-01-31\n\nx,y\n" + XY,
        "x|y",
    ),
    "padded settings": (
        "Author,Ann,,\nYear,2024,,\nc,n,x,y\n" + rows_of("{c},{n},{x},{y}"),
        "c|n|x|y",
    ),
    "meta lines": ('##format=4\n##about=<a,"b">\n#chrom\tpos\n' + rows_of("{c}\t{n}"), "chrom|pos"),
    "text under a commented header": ("#c\td\n" + "Al\tOslo\n" + rows_of("{c}\t{c}", 29), "c|d"),
    "indented comments": ("x,y\n" + XY + "  # old, 5\n", "x|y"),
    "timestamps alone": ("time of day\n" + rows_of("2024-03-05 10:15:00 UTC"), "time of day"),
    "short rows of one column": ("x,spare\n" + rows_of("{x},", 5) + rows_of("{x}", 25), "spare|x"),
    "a survey of words": ("n,Q1,Q2\n,Response,Response\n" + rows_of("{n},{c},{c}"), "Q1|Q2|n"),
    "percentiles as names": ("mean,25%,75%\n" + rows_of("{x},{y},{n}"), "25%|75%|mean"),
    "units for one column": ("c,x\n,kg\n" + rows_of("{c},{x}"), "c|x"),
    "dashes as units": ("x,y\n-,-\n" + XY, "x|y"),
    "questions over one column of numbers": (
        "Q1,Q2\nColour?,Age?\nq1,q2\n" + rows_of("{c},{n}"),
        "Q1|Q2",
    ),
    "two levels of names": (",a,b\n,x,y\nrow,,\n" + rows_of("{c},{x},{y}"), "a|b|row"),
    "short rows of text": ("c,d,spare\n" + rows_of("{c},{c}"), "c|d|spare"),
    "short rows by sixteens": (
        "x,y,u,v\n" + rows_of("{x},{y},,", 16) + rows_of("{x},{y}", 14),
        "u|v|x|y",
    ),
    "trailing delimiters without a header": (rows_of("{x},{y},"), "0|1"),
    "a footer right below": ("x,y\n" + XY + "End of report\n", "x|y"),
    "a footer with commas": (
        "x,y\n" + XY + "\nSource: A, B, C\nPrinted, 2024\n* estimated\n",
        "x|y",
    ),
    "a footer under text": ("c,x\n" + rows_of("{c},{x}") + "\n30 rows selected.\n", "c|x"),
    "a footer under one column": ("x\n" + rows_of("{x}") + "\nSource: the harbour\n", "x"),
    "a footer under spaces": (
        "x y\n" + rows_of("{x} {y}") + "\nSource: the harbour office\n",
        "x|y",
    ),
    "totals and a footer": ("c,x\n" + rows_of("{c},{x}") + "Total,150\n\nSource: us\n", "c|x"),
    "an empty line after each row": ("c,x\n\n" + rows_of("{c},{x}\n"), "c|x"),
    "a currency sign as the only unit": ("c,x,y,n\n,$,,\n" + rows_of("{c},{x},{y},{n}"), "c|n|x|y"),
    "order numbers": ("order,x\n" + rows_of("#10{n},{x}"), "order|x"),
    "colours without a header": ("#f00,1.5\n" + rows_of("{c},{x}", 29), "0|1"),
    "inches": ("c,x\n" + rows_of('{n}" {c},{x}'), "c|x"),
    "a stray quote, and a later one": (
        'c\tx\n"Mini\t1.5\n' + rows_of("{c}\t{x}", 28) + '12" tv\t2.5\n',
        "c|x",
    ),
    "text that starts as a zip file": (rows_of("PK00{n},{x}"), "0|1"),
    "text that starts as bzip2": ("BZh9,x\n" + XY, "BZh9|x"),
    "UTF-32": (("x,y\n" + XY).encode("utf-32"), "x|y"),
    "UTF-32, big-endian": (("\ufeffx,y\n" + XY).encode("utf-32-be"), "x|y"),
}


@pytest.mark.parametrize("kind", LAYOUTS)
def test_layouts(save, kind):
    content, columns = LAYOUTS[kind]
    result = read(save(content))
    assert (result["rows"][0], names_of(result)) == (30, columns.split("|"))


SWALLOWED = 'c\tx\n"Mini lamp\t1.5\n' + rows_of("{c}\t{x}", 28) + 'screen 12"\t2.5\n'


@pytest.mark.parametrize(
    ("content", "message", "options", "rows"),
    [
        (SWALLOWED, "lines 2 to 31 may be one row.*--quote none", {"quote": "none"}, 30),
        (SWALLOWED.replace("\nred", "\n\nred"), "may be one row", {"quote": "none"}, 30),
        (SWALLOWED + "red\t3.5\n", "--quote double", {"quote": "double"}, 2),
        (
            'c,x\n"Mini,1.5\n' + rows_of("{c},{x}"),
            "never closed; --quote none",
            {"quote": "none"},
            31,
        ),
        (
            "c,x\n" + rows_of("{c},{x}") + "'a,b',1\n",
            "line 32 has 3 fields",
            {"quote": "single"},
            31,
        ),
        (
            "c,x\n" + rows_of("{c},{x}") + '"a\\", b",1\n',
            "line 32 has 3",
            {"quote": "backslash"},
            31,
        ),
        ("x,y,z\n" + XY + "1,2,3\n", "line 2 has 2 fields", {"skip": "32-"}, 30),
        (
            "x,y\n" + XY + "Interval\n" + XY,
            "line 32 has 1 field.*--skip 32-32",
            {"skip": "32-32"},
            60,
        ),
        ("x,y\n,ERR\n" + XY, "line 2, column 'y': 'ERR' is not", {"skip": "2-2"}, 30),
        ("x,y\n" + XY + "5.1", "line 32 has 1 field.*cut off", {"skip": "2-3,32-"}, 28),
        ("c,x\n" + rows_of("{c},{x}") + "gre", "line 32 has 1 field.*cut off", {"skip": "32-"}, 30),
        ("x,y\n#NV,#NV\n" + XY + "#NV,#NV\n" + XY, "'#NV' is not a number", {"missing": "#NV"}, 62),
        ("x\n" + rows_of("{x}") + "#WERT!\n1\n", "'#WERT!' is not", {"missing": "#WERT!"}, 32),
        (("x,y\n" + XY).encode("utf-32-le"), "--encoding", {"encoding": "UTF-32LE"}, 30),
    ],
    ids=lambda _: "",
)
def test_an_option_settles_what_is_refused(save, content, message, options, rows):
    with pytest.raises(ValueError, match=message):
        read(save(content))
    assert read(save(content), **options)["rows"][0] == rows


@pytest.mark.parametrize("option", ["--skip=", "--skip=3-2", "--skip=1,", "--skip=-1", "--quote=x"])
def test_bad_values(option):
    done = program.run("estimate", "p", "q", option)
    assert done.returncode == 2
    assert f"{option.split('=')[0]} must be" in done.stderr


# ---- Notes


def test_notes_reach_every_result(save, tmp_path):
    path, page = save("x,y\n" + XY + ",\n" * 3 + XY), tmp_path / "page.html"
    note = "3 empty rows are skipped"
    for command in (
        ["test", path],
        ["report", path, "-o", page],
        ["mi", "--x=x", "--y=y"],
        ["profile"],
    ):
        assert note in notes_of(json.loads(program.run(*command, path, "--json", "-q").stdout))
    assert note in page.read_text()
    assert note in notes_of(read(path, divergence="kl,js")["js"])


def test_a_streamed_file_with_a_warm_up_and_a_footer(save):
    """The warm-up is longer than a batch, and the last batch has only the footer."""
    text = "# save_warmup = 1\nx,y\n" + XY * 1000 + "# Adaptation terminated\n" + XY * 500
    batch = 2**15 // 3
    for content, rows in [
        (text, 15000),
        ("x,y\n" + "".join((XY * 400).splitlines(True)[:batch]), batch),
    ]:
        for path, stdin in [
            (save(content + "\nThe end\n"), b""),
            ("-", (content + "\nThe end\n").encode()),
        ]:
            result = json.loads(
                program.run("profile", path, "--json", "--slices=0", stdin=stdin).stdout
            )
            assert result["rows"] == rows
            assert "totals or a footer" in notes_of(result)
            assert ("30000 warm-up draws are skipped" in notes_of(result)) == (content is text)


def test_joined_chains_lose_only_their_warm_ups(save):
    chain = (
        "#  save_warmup = true\nx,y\n" + rows_of("{x},{y}", 7) + "# Adaptation terminated\n" + XY
    )
    result = read(save(chain * 2))
    assert result["rows"][0] == 60
    assert "14 warm-up draws" in notes_of(result)
    assert read(save("x,y\n" + ("# Adaptation terminated\n" + XY) * 2))["rows"][0] == 60


# ---- Size


@pytest.mark.no_sanitizer(reason="ASan needs more memory than the limit")
def test_long_texts_are_not_held(save):
    """120 MB of text. A child's peak would include this process's, so the limit is set instead."""
    rows = (
        f"{x:.3f},{i} {'lorem ipsum ' * 333}\n" for i, x in enumerate(RANDOM.normal(size=30000))
    )
    path = save("x,text\n" + "".join(rows))
    command = f"ulimit -d 80000; {program.PROGRAM} estimate {path} {path} --method=rank --threads=1"
    assert subprocess.run(command, shell=True, capture_output=True).returncode == 0


def test_a_table_too_wide_for_a_profile_is_held(save):
    """2,100 x 5,001 is past both the cells that are held and a profile's columns."""
    lines = [",".join(map(str, row)) + "\n" for row in RANDOM.integers(0, 9, (42, 5001))]
    p, q = save("".join(lines) * 50), save("".join(lines[:9]), "q")
    assert program.estimate(p, q, **OPTIONS)["rows"] == [2100, 9]


# ---- Cells


def test_whole_numbers_beside_quoted_decimal_commas(save):
    path = save("a,b,x,spare\n" + rows_of('{n},{n},"{x}",').replace(".", ","))
    assert read(path)["ignored"] == {"spare": "empty on both sides"}


def test_labels_keep_their_spelling(save, tmp_path):
    result = program.estimate(INPUTS / "versions.csv", by="version", groups="3.10,3.9", **OPTIONS)
    assert result["rows"] == [10, 10]
    assert result["samples"][0].endswith("version = 3.10")
    options = {"method": "rank", "categorical": "v", "divergence": "tv"}

    def apart(p, q):
        return program.estimate(save("v\n" + p * 40), save("v\n" + q * 40, "q"), **options)["value"]

    assert apart("3.10\n3.9\n", "3.1\n3.9\n") > 0.2
    assert apart("1.0\n2.0\n", "1\n2\n") == 0
    rows, stored = save("v\n" + "007\n1.50\n" * 40), tmp_path / "v.fdiv"
    program.run("profile", rows, "--categorical=v", "-o", stored)
    assert program.estimate(rows, stored, method="rank")["value"] == 0


@pytest.mark.parametrize("base", [2**53, -(2**63), 2**64 - 100, 10**25])
@pytest.mark.parametrize("kind", ["text", "C", "F", "npz"])
@pytest.mark.parametrize("options", [{}, {"categorical": "1"}], ids=["numbers", "labels"])
def test_large_whole_numbers_stay_distinct(save, base, kind, options):
    if base > 2**64 and kind != "text":
        pytest.skip("no array holds such numbers")

    def file(name, steps):
        rows = [[7, base + step] for step in steps] * 40
        if kind == "text":
            return save("".join(f"{a},{b}\n" for a, b in rows), name)
        array = np.array(rows, np.int64 if base < 0 else ">u8", order=kind.replace("npz", "C"))
        by_name = {"0": array[:, 0], "1": array[:, 1]}
        return save(
            saved_by(np.savez, **by_name) if kind == "npz" else saved_by(np.save, array), name
        )

    options = options | {"method": "rank", "divergence": "tv", "columns": "1"}
    assert program.estimate(file("p", [0, 4]), file("q", [1, 3]), **options)["value"] > 0.4
    assert program.estimate(file("p", [1, 3]), file("q", [3, 1]), **options)["value"] == 0


def test_none_and_blanks_differ(save):
    p, q = (
        save("x,c\n" + rows_of("{x},None", n) + rows_of("{x},", 100 - n), str(n)) for n in (90, 5)
    )
    assert json.loads(program.run("test", p, q, "--json").stdout)["pvalue"] < 0.01


@pytest.mark.parametrize(
    "spelt",
    [
        "%G-W%V-%u",
        "%G-W%V",
        "%Y-%j",
        "%YQ{q}",
        "%Y-Q{q}",
        "Q{q} %Y",
        "%b-%y",
        "%b %Y",
        "%B %Y",
        "%m/%Y",
        "%YM%m",
        "%Y-%m-%dT%H",
        "%Y%m%dT%H%M",
        "%Y-%jT%H:%M",
        "%a %b %d %H:%M:%S %Y",
    ],
)
def test_dates(spelt):
    """Each is the start of its period: a date off by a second would move in the exact ranks."""
    times = pd.Series(pd.date_range("2019-12-25 10:00", periods=90, freq="25D"))
    words = [time.strftime(spelt.format(q=time.quarter)) for time in times]
    period = (
        "Q"
        if "Q" in spelt
        else "h"
        if "%H" in spelt
        else "D"
        if set("uj") & set(spelt)
        else "W"
        if "%V" in spelt
        else "M"
    )
    starts = times.dt.to_period(period).dt.start_time
    exact = fdiv.estimate(
        {"d": words}, {"d": starts}, method="rank", exact=True, order=256, columns="d"
    )
    assert exact.plugin < 1e-12
    x = RANDOM.normal(size=90)
    assert fdiv.estimate({"d": words, "x": x}, {"d": words, "x": x}, **OPTIONS).ignored == {
        "d": "dates or times"
    }


def test_letters_as_truth_values():
    letters, truths = {"b": list("tff") * 30}, {"b": [True, False, False] * 30}
    for p, q in [
        (letters, truths),
        (letters, {"b": [1, 0, 0] * 30}),
        (letters, fdiv.profile(truths)),
        (truths, fdiv.profile(letters)),
    ]:
        assert fdiv.estimate(p, q, method="rank").value == 0
    sexes = fdiv.estimate({"s": ["F"] * 40}, {"s": ["F", "M"] * 20}, method="rank")
    assert "'M'" in "".join(sexes.notes)
    assert "false" not in "".join(sexes.notes)


def test_a_turkish_locale(tmp_path):
    made = subprocess.run(
        ["localedef", "-i", "tr_TR", "-f", "UTF-8", tmp_path / "tr_TR.UTF-8"], capture_output=True
    )
    if made.returncode:
        pytest.skip("Debian's locales package is not installed")
    script = """if True:
        import locale, fdiv
        locale.setlocale(locale.LC_ALL, "")
        table = {"x": ["Inf", "-INFINITY", *map(str, range(0, 180, 3))], "d": ["5 APRIL 2024"] * 62}
        assert fdiv.estimate(table, table, method="sliced").ignored == {"d": "dates or times"}
    """
    env = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "tr_TR.UTF-8"}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)


# ---- Archives


def zstd(data):
    """Unlike pyarrow, the program stores a checksum."""
    if not shutil.which("zstd"):
        pytest.skip("zstd is not installed")
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd])
def test_damaged_members_are_refused(save, pack):
    first, second = pack(("x,y\n" + XY * 3).encode()), pack(rows_of("{y},{x}", 90).encode())
    whole, reference = first + second, save("x,y\n" + XY, "q")
    clean = program.estimate(save(whole), reference, **OPTIONS)
    assert clean["rows"][0] == 180
    if pack is gzip.compress:  # as on tape
        assert program.estimate(save(whole + bytes(70000)), reference, **OPTIONS) == clean
    for at in [*range(0, len(whole), 37), *range(len(first) - 8, len(first) + 12), len(whole) - 6]:
        flipped = whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]
        for damaged in [flipped, whole[:at]][: 1 + (at != len(first))]:
            done = program.run(
                "estimate", save(damaged), reference, "--json", *program.flags(OPTIONS)
            )
            assert done.returncode == 2 or json.loads(done.stdout) == clean, at


@pytest.mark.parametrize("piped", [False, True])
def test_a_damaged_archive_is_refused(save, piped):
    whole = saved_by(np.savez, a=RANDOM.normal(size=50), b=RANDOM.normal(size=50))
    second = whole.rindex(b"PK\3\4")
    for at in (300, second, second + 2, second + 300):
        damaged = whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]
        for content in (damaged, whole[:at]):
            with pytest.raises(ValueError, match=r"cut off|damaged"):
                program.estimate(
                    "-" if piped else save(content), save(whole, "q"), stdin=content, **OPTIONS
                )


def test_no_flipped_bit_renames_or_drops_a_member(save):
    whole = saved_by(np.savez, a=RANDOM.normal(size=20), c=RANDOM.normal(size=20))
    clean, own, listed = read(save(whole)), whole.index(b"a.npy"), whole.rindex(b"a.npy")
    flips = [(at, bit) for at in (own, own + 2, listed) for bit in (1, 2, 32)]
    flips += [
        (listed - 14, 16),
        (listed - 14, 32),
        (listed - 5, 64),
    ]  # a comment's length; a folder
    for at, bit in flips:
        with pytest.raises(ValueError, match="damaged"):
            read(save(whole[:at] + bytes([whole[at] ^ bit]) + whole[at + 1 :]))
    assert clean["columns"] == ["a", "c"]


@pytest.mark.parametrize("delimiter", [",", ", ", ";", "; ", "\t", "|", " | "])
def test_stray_quotes_never_lose_a_row_without_a_message(save, delimiter):
    random = np.random.default_rng(len(delimiter) + ord(delimiter[0]))
    for _ in range(30):
        width, has_numbers = random.integers(1, 5), random.random() < 0.3
        cells = random.choice(["red", "green", "dark blue"], (31, width)).tolist()
        for row in cells[1:] if has_numbers and width > 1 else []:
            row[-1] = f"{random.normal():.2f}"
        cells[0] = ["name", "place", "kind", "size"][:width]
        first, last = sorted(random.choice([0, 1, 2, 9, 10, 30], 2, replace=False))
        column = random.integers(max(width - has_numbers, 1))
        cells[first][column] = '"' + cells[first][column]
        cells[last][column] += '"'
        lines = [delimiter.join(row) for row in cells]
        lines[5] += "\n" * random.integers(2)
        try:
            result = read(save("\n".join(lines) + "\n"))
        except ValueError:
            continue
        counted = sum(map(int, re.findall(r": (\d+) (?:line|empty row)", notes_of(result))))
        assert result["rows"][0] + counted >= 30, lines


def test_names_of_members_in_any_script(save):
    a, b = RANDOM.normal(size=50), RANDOM.normal(9, size=50).astype("f4")
    p, q = saved_by(np.savez, größe=a, höhe=b), saved_by(np.savez, höhe=b, größe=a)
    result = program.estimate(save(p), save(q, "q"), **OPTIONS)
    assert (result["columns"], result["value"]) == (["größe", "höhe"], 0)
    assert read(f"{save(zipped({'größe.csv': XY, 'b.csv': '1'}))}:größe.csv")["rows"][0] == 30


def test_an_archive_is_not_written_over(save):
    content = saved_by(np.savez, a=RANDOM.normal(size=50), b=RANDOM.normal(size=50))
    path = save(content, "d.npz")
    for command in ("estimate", "report", "profile"):
        done = program.run(command, f"{path}:a", f"{path}:b", "-o", path)
        assert "is an input" in done.stderr
    assert path.read_bytes() == content


def test_items_of_a_list_may_be_quoted(save):
    path = save('"w, mm","12"" tv",z\n' + rows_of("{x},{y},{n}"))
    assert read(path, columns=' "w, mm" , "12"" tv"')["columns"] == ["w, mm", '12" tv']
    assert read(path, columns='12" tv , z')["columns"] == ['12" tv', "z"]
