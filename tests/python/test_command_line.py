"""The command line's own behaviour: arguments, streams, exit statuses and the terminal."""

import os
import pty
import select
import signal
import subprocess

import numpy as np
import pytest

import fdiv
import program
from fdiv._options import _NAMES

P, Q = np.random.default_rng(0).normal([[[0.5]], [[0]]], size=(2, 300, 2))


@pytest.fixture
def files(tmp_path):
    return [
        program.write_csv(tmp_path / name, {"a": rows[:, 0], "b, c": rows[:, 1]})
        for name, rows in [("p.csv", P), ("q.csv", Q)]
    ]


def test_help_and_version():
    assert program.run("--version").stdout == f"fdiv {fdiv.__version__}\n"
    commands = [line.split()[0] for line in program.run("-h").stdout.split("\n\n")[1].split("\n")]
    assert "estimate" in commands
    pages = {command: program.run(command, "--help").stdout for command in commands}
    assert "--weight-limit X" in pages["estimate"]
    assert "--permutations" not in pages["estimate"]
    for name in {"columns", "seed", "order", "block", "by"} & _NAMES:
        assert f"--{name} " in pages["estimate"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--orderly"], "estimate has no option --orderly"),
        (["-z"], "estimate has no option -z"),
        (["--order"], "--order needs a value"),
        (["--json=1"], "takes no value"),
        (["--order", "0"], "--order must be a whole number"),
        (["--method=rank", "--weight_limit=2"], "--weight-limit does not apply to rank"),
        (["--delimiter=ab"], "--delimiter must be"),
        (["--header=yes"], "--header must be"),
        (["--encoding=klingon"], "--encoding names 'klingon'"),
        (["--method=sliced", "--by=a"], "either two samples, or one and --by"),
        (["--method=sliced", "--directions=nowhere"], "cannot read nowhere"),
        (["third.csv"], "too many files"),
    ],
)
def test_bad_usage(files, arguments, message):
    done = program.run("estimate", *files, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "usage"),
        (["guess"], "no command 'guess'"),
        (["estimate"], "too few files"),
        (["estimate", "-", "-"], "only one file can be -"),
        (["estimate", ".", "."], "Parquet"),
        (["estimate", "nowhere.csv", "-"], "cannot read nowhere.csv: No such file"),
    ],
)
def test_bad_commands(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the checkout may hold Wine's link to the root folder
    done = program.run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_standard_input_and_threads(files):
    expected = fdiv.estimate(P, Q, method="sliced").value
    assert program.estimate(*files, method="sliced", threads=1)["value"] == expected
    for side in (0, 1):
        piped = ["-" if i == side else file for i, file in enumerate(files)]
        result = program.estimate(*piped, stdin=files[side].read_bytes(), method="sliced")
        assert result["value"] == expected


def test_a_name_with_a_comma(files):
    assert program.estimate(*files, method="rank", columns='"b, c"')["columns"] == ["b, c"]


def test_directions_from_a_file(files, tmp_path):
    (tmp_path / "directions").write_text("1,0\n0.6,0.8\n")
    result = program.estimate(*files, method="sliced", directions=tmp_path / "directions")
    expected = fdiv.estimate(P, Q, method="sliced", directions=[[1, 0], [0.6, 0.8]])
    assert result["value"] == expected.value


def test_notes_go_to_stderr_as_plain_text(tmp_path):
    table = {"g": list("pq") * 20, "x": ["a", "a", "a", "\x1b[2J"] * 10}
    arguments = [
        "estimate",
        program.write_csv(tmp_path / "t.csv", table),
        "--by=g",
        "--method=rank",
    ]
    done, quiet = program.run(*arguments), program.run(*arguments, "--quiet")
    assert "note: in column 'x', '\\x1b[2J' is in the reference but" in done.stderr
    assert "g = p, 20 rows" in done.stdout
    assert (quiet.stdout, quiet.stderr) == (done.stdout, "")


def test_a_failed_write_is_an_error(files):
    program.run("--version")
    with open("/dev/full", "w") as full:
        command = [program.PROGRAM, "estimate", *files, "--method=sliced"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert "cannot write the result" in done.stderr


def test_progress_on_a_terminal_and_ctrl_c(files):
    program.run("--version")
    ours, theirs = pty.openpty()
    endless = ["--method=neural", "--width=64", "--epochs=1000000", "--holdout=0", "--threads=1"]
    command = [program.PROGRAM, "estimate", *files, *endless]
    with subprocess.Popen(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}) as process:
        try:
            assert select.select([ours], [], [], 60)[0]
            assert b" %  " in os.read(ours, 999)
        finally:
            process.send_signal(signal.SIGINT)
        try:
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()  # or a program that missed the signal would run for ever
    assert os.read(ours, 9999).endswith(b"\r\x1b[K")
    os.close(ours)
    os.close(theirs)
