"""The command line on profiles, and on files too large to hold."""

import gzip
import json
import os
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fdiv
from program import PROGRAM, estimate, run, write_csv


def table(seed, rows, shift=0.0):
    rng = np.random.default_rng(seed)
    return {
        "row": np.arange(rows),
        "x": np.sort(rng.normal(shift, 1, rows)).round(3),
        "y": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(50, size=rows)),
        "kind": rng.choice([f"kind {k}" for k in range(12)], rows),
    }


def test_a_file_in_many_batches_gives_the_profile_of_the_table(tmp_path):
    columns = table(1, 280_000)
    text = write_csv(tmp_path / "q.csv", columns).read_bytes()
    expected = fdiv.profile(columns, slices=4, sample=100)
    for source, stdin in ((tmp_path / "q.csv", b""), ("-", gzip.compress(text, 1))):
        done = run(
            "profile",
            source,
            "-o",
            tmp_path / "q.fdiv",
            "--slices=4",
            "--sample=100",
            "--json",
            stdin=stdin,
        )
        assert json.loads(done.stdout)["ignored"] == {"row": "row numbers"}, done.stderr
        assert fdiv.Profile.load(tmp_path / "q.fdiv") == expected


def test_profiles_merge_and_stand_in_for_files(tmp_path):
    a, b, p = (
        write_csv(tmp_path / f"{seed}.csv", table(seed, 900, seed == 3)) for seed in (1, 2, 3)
    )
    first, second, merged, both = (tmp_path / f"{name}.fdiv" for name in "1 2 merged both".split())
    run("profile", a, "-o", first)
    run("profile", b, "--like", first, "-o", second)
    run("profile", second, first, "-o", merged)
    run("profile", "-", a, "--like", first, "-o", both, stdin=b.read_bytes())
    for method in ({"method": "sliced"}, {"method": "rank", "columns": "x"}):
        assert estimate(merged, both, **method)["plugin"] == 0
        assert estimate(p, merged, **method)["value"] == estimate(p, both, **method)["value"]
    assert "1800 rows" in run("profile", merged).stdout
    result = estimate(p, merged, method="rank", columns="x")
    assert result["rows"] == [900, 1800]
    assert result["value"] == pytest.approx(0.46, abs=0.1)
    assert json.loads(run("test", p, merged, "--json").stdout)["view"]["columns"] == ["x"]


def test_mistakes_with_profiles_are_named(tmp_path):
    rows, stored = write_csv(tmp_path / "q.csv", table(1, 50)), tmp_path / "q.fdiv"
    run("profile", rows, "-o", stored)
    whole = stored.read_bytes()
    (tmp_path / "cut.fdiv").write_bytes(whole[:-9])
    for arguments, message in [
        (("profile", rows, "--like", rows), "--like takes a profile"),
        (("profile", rows, "--like", stored, "-o", stored), "is an input"),
        (("profile", stored, "-o", stored), "input"),
        (("estimate", rows, stored), "row --sample"),
        (("estimate", rows, stored, "--method=rank", "--exact"), "--exact needs rows"),
        (("estimate", rows, tmp_path / "cut.fdiv"), "cut.fdiv: the profile is damaged"),
        (("transport", stored, "-o", tmp_path / "out.csv"), "is a profile"),
    ]:
        done = run(*arguments)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert stored.read_bytes() == whole


caps_memory = pytest.mark.no_sanitizer(reason="ASan cannot start with its address space capped")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Bytes, which take eight times their size once they are read."""
    folder, rng = tmp_path_factory.mktemp("large"), np.random.default_rng(2)
    np.save(folder / "p.npy", rng.integers(5, 105, (14_000_000, 2), np.uint8))
    np.save(folder / "q.npy", rng.integers(0, 110, (50_000, 2), np.uint8))
    return folder / "p.npy", folder / "q.npy"


@pytest.mark.parametrize(
    "command",
    [["estimate", "--method=sliced", "--slices=6"], ["test", "--method=rank", "--columns=1"]],
)
@caps_memory
def test_a_large_input_is_streamed_in_little_memory(large, command):
    run("--version")
    with large[0].open("rb") as piped:
        process = subprocess.Popen(
            [PROGRAM, *command, "-", large[1], "--json", "--threads=2"],
            stdin=piped,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=limit_memory,
        )
    with process:
        result = json.loads(process.stdout.read())
    assert result["rows"] == [14_000_000, 50_000]
    if command[0] == "test":
        assert result["pvalue"] < 1e-10
    else:
        held = json.loads(run(*command, *large, "--hold", "--json").stdout)
        assert abs(result["value"] - held["value"]) < 0.1 * np.ptp(held["interval"]) / 3.92


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))


@caps_memory
def test_a_method_that_needs_all_rows_names_the_way_out(large):
    run("--version")
    done = subprocess.run(
        [PROGRAM, "estimate", *large], capture_output=True, text=True, preexec_fn=limit_memory
    )
    assert done.returncode == 2
    assert (
        "more than the 0.21 GB of memory at hand; estimate with --method rank or sliced"
        in done.stderr
    )


def test_a_header_with_loose_accents_is_known_again_in_later_batches(tmp_path):
    part = "dure\u0301e,b,c,d\n" + "1.5,2.5,3.5,4.5\n2.5,1.5,0.5,3.5\n" * 500
    (tmp_path / "joined.csv").write_text(part * 600, encoding="utf-8")
    done = run("profile", tmp_path / "joined.csv", "--slices=0", "-o", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    stored = fdiv.Profile.load(tmp_path / "out")
    assert (stored.rows, stored.columns[0]) == (600_000, "dur\u00e9e")


def test_saving_keeps_links_permissions_and_pipes(tmp_path):
    stored = fdiv.profile([1.0, 2.5, 7.0])
    (link := tmp_path / "link").symlink_to("target")
    stored.save(link)  # which leads nowhere yet
    (target := tmp_path / "target").chmod(0o666)
    stored.save(link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o666)
    assert fdiv.Profile.load(target) == stored
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        stored.save(pipe)
    assert (pipe.is_fifo(), received.result()) == (True, stored.to_bytes())
    with pytest.raises(FileNotFoundError, match="absent"):
        stored.save(tmp_path / "absent" / "file")
    with pytest.raises(IsADirectoryError):
        stored.save(tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["link", "pipe", "target"]


def test_a_file_and_a_dask_array_have_the_same_head(tmp_path):
    """Shuffled row numbers show only in a head that holds them all; dependence sets the block."""
    da = pytest.importorskip("dask.array")
    rng = np.random.default_rng(7)
    series = np.convolve(rng.normal(size=50_019), np.ones(20), "valid")
    rows = np.column_stack([rng.permutation(50_000), series])
    np.save(tmp_path / "q.npy", rows)
    run("profile", tmp_path / "q.npy", "-o", tmp_path / "q.fdiv", "--slices=0")
    whole = fdiv.profile(rows, slices=0)
    assert (whole.ignored, whole.block > 1) == ({"0": "row numbers"}, True)
    assert fdiv.Profile.load(tmp_path / "q.fdiv") == whole
    assert fdiv.dask.profile(da.from_array(rows, chunks=(7000, 2)), slices=0) == whole
