"""Every job under awkward conditions: extreme numbers, a foreign locale, and failing output."""

import json
import os
import resource
import signal
import subprocess
import sys

import numpy as np
import pytest

import fdiv
from program import PROGRAM, run, write_csv

P, Q = np.random.default_rng(0).normal([[[0.8]], [[0]]], 1, (2, 600, 2)).clip(-4, 4)
JOBS = {
    "auto": lambda p, q: fdiv.estimate(p, q, "js").value,
    "rank": lambda p, q: fdiv.estimate(p[:, 0], q[:, 0], "js", "rank").value,
    "sliced": lambda p, q: fdiv.estimate(p, q, "js", "sliced").value,
    "exact": lambda p, q: fdiv.estimate(p, q, "js", "sliced", exact=True, slices=16).value,
    "neural": lambda p, q: fdiv.estimate(p, q, "js", "neural").value,
    "information": lambda p, q: fdiv.mutual_information(p, p / 2 + q / 2, "js").value,
    "test": lambda p, q: fdiv.test(p, q).pvalue,
    "report": lambda p, q: fdiv.report(p, q).by_column["0"].value,
    "profile": lambda p, q: fdiv.estimate(p, fdiv.profile(q), "js", "sliced").value,
    "profile's report": lambda p, q: fdiv.report(p, fdiv.profile(q)).joint.value,
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("scale", [4e307, 1e-308])
def test_numbers_near_the_ends_of_the_range(job, scale):
    assert JOBS[job](P * scale, Q * scale) == pytest.approx(JOBS[job](P, Q), rel=0.1)


@pytest.mark.parametrize("job", [job for job in JOBS if job != "information"])
def test_a_few_infinities_are_just_extreme_values(job):
    p, q = P.copy(), Q.copy()
    p[:3, 0], q[:2, 0], q[5:7, 1] = np.inf, np.inf, -np.inf
    assert JOBS[job](p, q) == pytest.approx(JOBS[job](P, Q), rel=0.15)


def test_a_locale_with_a_decimal_comma(tmp_path):
    built = subprocess.run(
        f"localedef -i de_DE -f UTF-8 {tmp_path}/de_DE.UTF-8", shell=True, capture_output=True
    )
    if built.returncode:
        pytest.skip("Debian's locales package is not installed")
    german = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    code = """if True:
        import locale, fdiv
        locale.setlocale(locale.LC_ALL, "")
        assert locale.str(0.5) == "0,5"
        p, q = [str(i / 8) for i in range(40)], [i / 4 for i in range(40)]
        print(fdiv.estimate(p, q, "alpha:0.5", "rank", confidence=0.9))
        print(fdiv.report(p, q).to_html())
    """
    abroad = subprocess.run(
        [sys.executable, "-c", code], env=german, capture_output=True, check=True
    )
    at_home = subprocess.run(
        [sys.executable, "-c", code.replace("0,5", "0.5")],
        env=os.environ | {"LC_ALL": "C.UTF-8"},
        capture_output=True,
        check=True,
    )
    assert abroad.stdout == at_home.stdout


@pytest.fixture
def files(tmp_path):
    run("--version")
    return [
        write_csv(tmp_path / name, {"x": data[:, 0], "y": data[:, 1]})
        for name, data in (("p.csv", P), ("q.csv", Q))
    ]


def test_a_full_disk_or_a_closed_pipe_is_a_failure(files):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [PROGRAM, "test", *files], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, "No space left" in done.stderr) == (2, True)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([PROGRAM, "test", *files], stdout=writer)
    os.close(writer)
    assert done.returncode in (2, -signal.SIGPIPE)


@pytest.mark.parametrize("command", ["profile", "report", "transport"])
def test_the_old_file_survives_a_write_that_fails(files, command):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (output := files[0].with_name("output")).write_text("old")
    done = subprocess.run(
        [PROGRAM, command, *files, "-o", output],
        capture_output=True,
        text=True,
        preexec_fn=limit_files,
    )
    assert (done.returncode, "File too large" in done.stderr) == (2, True), done.stderr
    assert output.read_text() == "old"
    assert len(list(output.parent.iterdir())) == 3


def test_json_is_strict_whatever_the_numbers(files, tmp_path):
    far = write_csv(tmp_path / "far.csv", {"x": P[:, 0] + 1e300, "y": P[:, 1] * np.inf})
    for command in (
        ["estimate", "--divergence=all", "--curve"],
        ["report", "--divergence=kl"],
        ["test"],
    ):
        done = run(*command, far, files[1], "--json")
        assert json.loads(done.stdout, parse_constant=pytest.fail)


def test_ctrl_c_during_a_write_leaves_one_whole_file(files):
    rows = np.random.default_rng(1).normal(size=(200_000, 2))
    names = files[1].read_text().splitlines()[0].split(",")
    write_csv(files[0], dict(zip(names, rows.T, strict=True)))
    (folder := files[0].with_name("out")).mkdir()
    (output := folder / "moved.csv").write_text("old")
    with subprocess.Popen([PROGRAM, "transport", *files, "--steps=1", "-o", output]) as process:
        while len(os.listdir(folder)) == 1:
            if process.poll() is not None:
                assert process.returncode == 0
                pytest.skip("the write ended before it was seen")
        process.send_signal(signal.SIGINT)
    assert os.listdir(folder) == ["moved.csv"]
    assert len(output.read_text().splitlines()) == 1 + len(rows)
