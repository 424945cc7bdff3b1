"""The monitor: its windows, alarms, state, command and page."""

import copy
import csv
import io
import json
import os
import pickle
import signal
import subprocess
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdiv
from program import PROGRAM, run, write_csv

FIXTURE = Path(__file__).parents[1] / "data" / "version-1.monitor"


def table(rng, rows, shift=0.0):
    x = rng.normal(size=rows)
    return {
        "x": x + shift,
        "y": (2 * x + rng.normal(0, 0.2, rows)).round(2),
        "z": rng.normal(size=rows),
        "kind": rng.choice(["a", "b", "c"], rows),
    }


def days(rng, first, count, rows=96, effect=0.5):
    """Each day has its own level in `x`."""
    size = count * rows
    return pd.DataFrame(
        {
            "ts": pd.Timestamp("2024-01-01") + pd.to_timedelta(first + np.arange(size) / rows, "D"),
            "x": np.repeat(rng.normal(0, effect, count), rows) + rng.normal(size=size),
            "steady": rng.normal(size=size),
        }
    )


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def series(rng, rows, coefficient):
    x = rng.normal(size=rows + 100)
    return np.convolve(x, coefficient ** np.arange(100))[100 : rows + 100]


def clusters(rng, rows):
    key = np.arange(rows) // 10
    return {"key": key, "x": rng.normal(size=rows)[key] + 0.3 * rng.normal(size=rows)}


@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (lambda rng, rows: rng.normal(size=rows), {}),
        (lambda rng, rows: series(rng, rows, 0.8), {}),
        (clusters, {"cluster": "key"}),
        (
            lambda rng, rows: {"x": rng.normal(size=rows), "w": rng.lognormal(size=rows)},
            {"weights": "w"},
        ),
    ],
    ids=["independent", "series", "clusters", "weights"],
)
def test_false_alarms_are_rarer_than_the_run_length(draw, options, rng):
    alarms = 0
    for size in [2, 10] * 10:
        found = fdiv.monitor(
            draw(rng, 4000), draw(rng, size * 100), every=100, run_length=40, threads=1, **options
        )
        alarms += sum(window.alarm for window in found.windows)
    assert alarms <= 20


def test_a_small_lasting_change_adds_up_and_its_start_is_found(rng):
    data = np.concatenate([rng.normal(size=2000), rng.normal(0.15, 1, 4000)])
    found = fdiv.monitor(data, rng.normal(size=20_000), every=100)
    first = found.first_alarm
    assert 20 < first.number < 40
    assert abs(first.began - 2000) <= 500
    assert found.windows[first.number + 1].evidence < first.evidence
    assert found.extrapolated is False


FAULTS = {
    "x": lambda t, hit, rng: np.where(hit, rng.permutation(t["x"]), t["x"]),
    "y": lambda t, hit, rng: np.where(hit, t["y"] + 0.001, t["y"]),
    "z": lambda t, hit, rng: np.where(hit, 0.25, t["z"]),
    "kind": lambda t, hit, rng: np.where(hit, "new", t["kind"]),
}


@pytest.mark.parametrize("column", FAULTS)
def test_a_fault_in_few_rows_is_found_and_named(column, rng):
    data = table(rng, 2000)
    data[column] = FAULTS[column](data, rng.random(2000) < 0.03, rng)
    first = fdiv.monitor(data, table(rng, 4000), every=250).first_alarm
    assert first.number < 4
    assert first.drifted == [column] or (column == "x" and first.drifted == ["y"])


def test_a_new_correlation_is_found(rng):
    mixing = np.linalg.cholesky([[1, 0.6], [0.6, 1]]).T
    found = fdiv.monitor([rng.normal(size=(400, 2)) @ mixing], rng.normal(size=(2000, 2)))
    assert found.first_alarm.drifted == ["0", "1"]
    assert found.first_alarm.interval[0] > 0


@pytest.mark.parametrize(
    "change",
    [lambda x: 1.04 * x, lambda x: 0.95**0.5 * x + 0.05**0.5 * x[::-1, :1]],
    ids=["wider", "correlated"],
)
def test_many_columns_that_each_change_a_little_are_found(change, rng):
    data = change(rng.normal(size=(1000, 30)))
    first = fdiv.monitor(data, rng.normal(size=(4000, 30)), every=250).first_alarm
    assert list(first.views.values()) == ["with all others"] * 30


def test_a_spread_that_follows_another_column_is_found(rng):
    data = rng.normal(size=(1000, 2))
    data[:, 1] *= np.where(abs(data[:, 0]) > 0.67, 1.25, 0.7)
    first = fdiv.monitor(data, rng.normal(size=(4000, 2)), every=500).first_alarm
    assert first.views == {"0": "in a pair", "1": "in a pair"}


def test_the_value_is_the_largest_column_s_or_with_a_sample_the_joint_one(rng):
    data, reference = rng.normal(0.5, 1, (3000, 4)), rng.normal(size=(3000, 4))
    (window,) = fdiv.monitor([data], reference).windows
    assert window.interval[0] < 0.0303 < window.interval[1]
    assert window.value == pytest.approx(max(window.by_column.values()))
    (window,) = fdiv.monitor([data], reference, sample=3000).windows
    assert window.value == pytest.approx(0.111, abs=0.02)


@pytest.mark.parametrize("as_profile", [False, True])
def test_ordinary_variation_is_learnt_for_each_column(as_profile, rng):
    reference, data = days(rng, 0, 60), days(rng, 60, 30)
    data.loc[20 * 96 : 21 * 96 - 1, "x"] += 6
    data.loc[25 * 96 : 26 * 96 - 1, "steady"] += 0.9
    reference = fdiv.profile(reference, time="ts", slices=0) if as_profile else reference
    found = fdiv.monitor(data.sample(frac=1, random_state=0), reference, time="ts", every="1d")
    alarms = {w.start: w.drifted for w in found.windows if w.alarm}
    assert alarms == {datetime(2024, 3, 21): ["x"], datetime(2024, 3, 26): ["steady"]}
    assert (found.ordinary_variation, found.extrapolated) == (True, True)
    assert found.reference_windows == 60
    assert any("extrapolated" in note for note in found.notes)


def test_part_of_a_window_is_no_change(rng):
    reference, data = days(rng, 0, 140, 24), days(rng, 140, 16, 24)
    for part in reference, data:
        part["weekday"] = part.ts.dt.day_name()
    found = fdiv.monitor(data, reference, time="ts", every=timedelta(days=7))
    assert [(w.rows, w.alarm) for w in found.windows] == [(168, False), (168, False), (48, False)]


def test_without_every_a_monitor_still_learns_ordinary_variation(rng):
    live = fdiv.Monitor(days(rng, 0, 60), time="ts")
    assert not any(live.update(days(rng, 60 + k, 1)).alarm for k in range(10))


def test_a_found_key_does_not_hide_a_series(rng):
    rows = days(rng, 0, 70, rows=200)
    rows["ts"] = rows.ts.dt.floor("h")
    rows["steady"] += rng.normal(size=70 * 24)[pd.factorize(rows.ts)[0]]
    found = fdiv.monitor(rows[12_000:], rows[:12_000], every=200)
    assert (found.ordinary_variation, found.alarm) == (True, False)


def test_labels_that_arrive_as_they_did_in_the_reference_are_ordinary(rng):
    rows = days(rng, 0, 90)
    newest = 100 + np.arange(len(rows)) // (2 * 96)
    rows["item"] = [f"item {k}" for k in rng.integers(newest)]
    found = fdiv.monitor(rows[80 * 96 :], rows[: 80 * 96], time="ts", every="1d")
    assert not found.alarm


def test_the_reference_may_lack_the_keys(rng):
    data = days(rng, 0, 3, effect=0).assign(w=rng.random(288))
    reference = {"x": rng.normal(size=500), "steady": rng.normal(size=500)}
    found = fdiv.monitor(data, reference, time="ts", every="1d", weights="w")
    assert [w.alarm for w in found.windows] == [False] * 3


def test_a_smooth_series_that_turns_rough_is_found(rng):
    rows = pd.DataFrame({"t": np.arange(6200.0), "x": series(rng, 6200, 0.95)})
    rows["other"] = rng.normal(size=6200)
    window = rows[6000:].assign(x=rng.permutation(rows.x[6000:]))
    assert fdiv.monitor([window], rows[:6000], time="t").first_alarm.drifted == ["x"]


def test_a_new_problem_raises_one_alarm(rng):
    windows = [table(rng, 100) for _ in range(6)]
    for k in 1, 2, 4:
        windows[k]["z"] = ["#REF!", *windows[k]["z"][1:]]
    del windows[5]["x"]
    reference = table(rng, 1000)
    reference["z"] = ["oops", *reference["z"][1:]]
    found = fdiv.monitor(windows, reference)
    assert [w.alarm for w in found.windows] == [False, True, False, False, True, True]
    kinds = [[problem["kind"] for problem in w.problems] for w in found.windows]
    stray = ["unreadable_cells"]
    assert kinds == [[], stray, stray, [], stray, ["absent"]]
    assert found.windows[5].by_column["x"] is None


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, rows: np.full(rows, 7.0),
        lambda rng, rows: {"a": ["same"] * rows, "empty": [None] * rows},
        lambda rng, rows: rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 300)),
        lambda rng, rows: rng.choice([-np.inf, 1e308, -1e308, 0, np.nan], (rows, 2)),
        lambda rng, rows: np.repeat(rng.normal(size=(rows, 1)), 3, axis=1),
        lambda rng, rows: rng.binomial([1, 2, 9], 0.2, (rows, 3)),
    ],
    ids=["constant", "text", "wide", "extreme", "copies", "counts"],
)
@pytest.mark.parametrize(("rows", "every"), [(3, 1), (20, 7), (300, 101)])
def test_odd_tables(draw, rows, every, rng):
    found = fdiv.monitor(draw(rng, rows), draw(rng, rows), every=every, run_length=1000)
    assert (len(found.windows), found.alarm) == (3, False)
    assert "nan" not in found.to_html()


def test_a_regressor_that_is_nearly_constant_does_no_harm():
    rng = np.random.default_rng([1085, 100])  # its variance came out below 0
    x = rng.lognormal(size=20_000)
    reference = {
        "amount": np.where(rng.random(20_000) < 0.05, np.nan, x.round(2)),
        "count": rng.poisson(x),
        "label": np.minimum(rng.zipf(1.5, 20_000), 10_000).astype(str).astype(object) + "x",
        "flag": rng.random(20_000) < 0.02,
    }
    window = {name: values[:200] for name, values in reference.items()}
    assert not fdiv.monitor([window], reference).alarm


def test_a_window_may_have_one_cluster(rng):
    found = fdiv.monitor(clusters(rng, 110), clusters(rng, 1000), every=100, cluster="key")
    assert [(w.rows, w.alarm) for w in found.windows] == [(100, False), (10, False)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": "1d"}, "`time` must name"),
        ({"time": "nothing", "every": 10}, "nothing"),
        ({"run_length": 1}, "`run_length` must be"),
        ({"level": 0.1}, "does not apply to monitor"),
        ({"divergence": ["kl", "js"]}, "one named"),
    ],
)
def test_bad_options(options, message, rng):
    with pytest.raises(ValueError, match=message):
        fdiv.monitor(table(rng, 50), table(rng, 50), **options)


def test_updates_agree_with_one_call_through_any_saving(rng, tmp_path):
    reference, windows = table(rng, 1000), [table(rng, 100, k / 50) for k in range(20)]
    live, found = fdiv.Monitor(reference, every=100), []
    size = len(live.to_bytes())
    for window in windows:
        found.append(live.update(window))
        live.save(tmp_path / "state")
        live = pickle.loads(pickle.dumps(fdiv.Monitor.load(tmp_path / "state")))
    whole = fdiv.monitor(windows, reference, every=100)
    assert whole.alarm
    for name in "value", "evidence", "alarm", "began", "drifted":
        expected = [w[name] for w in whole.windows]
        assert [w[name] for w in found] == [w[name] for w in live.windows] == expected
    assert len(live.to_bytes()) == size
    assert pickle.loads(pickle.dumps(whole)).first_alarm.began == whole.first_alarm.began


def test_a_window_counts_once(rng):
    live = fdiv.Monitor(rng.normal(size=1000))
    first, grown = rng.normal(2, 1, 50), rng.normal(size=60)
    assert live.update(first).alarm
    for _ in range(150):
        live.update(rng.normal(size=10))
    whole = copy.copy(live)
    live.update(grown[:30])
    assert live.update(grown).to_dict() == whole.update(grown).to_dict()
    before = live.to_bytes()
    again = live.update(first[::-1])
    assert (again.repeated, again.alarm, again.number) == (True, True, 0)
    with pytest.raises(ValueError, match="no rows"):
        live.update(np.empty(0))
    assert live.to_bytes() == before


def test_equal_windows_of_one_table_count_apart(rng):
    reference, stuck = rng.normal(size=2000), np.tile(rng.normal(0.3, 1, 20), 30)
    found = fdiv.monitor(stuck, reference, every=20)
    assert [w.number for w in found.windows] == list(range(30))
    assert found.alarm


def test_a_grown_window_loses_no_alarm_and_stays_known(rng):
    live, quiet = fdiv.Monitor(rng.normal(size=2000)), rng.normal(size=200)
    live.update(quiet[:100])
    live.update(quiet)
    assert live.update(quiet[:100]).repeated
    diluted = np.concatenate([rng.normal(1.5, 1, 30), rng.normal(size=5000)])
    live.update(diluted[:30])
    live.update(diluted)
    assert [(w.first_row, w.rows) for w in live.windows] == [(0, 200), (200, 30), (200, 5030)]
    assert live.windows[1].alarm


def test_rows_that_seldom_change_are_not_taken_for_a_grown_window(rng):
    found = fdiv.monitor([np.zeros(50), np.zeros(60)], rng.random(1000) < 0.01)
    assert [w.number for w in found.windows] == [0, 1]


def test_a_column_that_was_empty_by_chance_can_still_be_a_new_problem(rng):
    def rows(count, missing):
        x = np.where(rng.random(count) < missing, np.nan, rng.normal(size=count))
        return {"x": x, "y": rng.normal(size=count)}

    found = fdiv.monitor([rows(2, 1), rows(100, 1)], rows(1000, 0.5))
    assert [w.new_problem is None for w in found.windows] == [True, False]


def test_windows_out_of_order_get_a_note(rng):
    found = fdiv.monitor([days(rng, 31, 1), days(rng, 30, 1)], days(rng, 0, 30), time="ts")
    assert any("starts earlier" in note for note in found.notes)


def test_the_state_holds_no_row(rng):
    names = [f"person-{k}" for k in range(150)]
    reference = {"x": rng.normal(size=5000), "name": rng.choice(names, 5000)}
    live, window = fdiv.Monitor(reference), {"x": rng.normal(size=200), "name": ["secret"] * 200}
    live.update(window)
    stored = live.to_bytes()
    assert b"person-" not in stored
    assert b"secret" not in stored
    assert not any(value.tobytes() in stored for value in window["x"])
    assert sum(value.tobytes() in stored for value in reference["x"]) < 100


def test_format_version_1_still_loads(rng):
    live = fdiv.Monitor.load(FIXTURE)
    assert [w.alarm for w in live.windows] == [False, True, False]
    assert live.to_bytes() == FIXTURE.read_bytes()
    assert live.update(
        {"x": rng.normal(3, 1, 50), "y": rng.normal(size=50), "kind": ["a"] * 50}
    ).alarm
    with pytest.raises(ValueError, match="checksum"):
        fdiv.Monitor.from_bytes(FIXTURE.read_bytes()[:-9])


def test_open_locks_saves_and_checks(rng, tmp_path):
    path, reference = tmp_path / "state", table(rng, 500)
    for _ in range(2):
        with fdiv.Monitor.open(path, reference, run_length=50) as live:
            live.update(table(rng, 50))
    assert len(fdiv.Monitor.load(path).windows) == 2
    for arguments, options in ((table(rng, 500),), {}), ((), {"run_length": 60}):
        with pytest.raises(ValueError, match="start anew"):
            fdiv.Monitor.open(path, *arguments, **options).__enter__()


def test_the_command_and_its_forms(rng, tmp_path):
    data = days(rng, 30, 6, effect=0).rename(columns={"x": "=<b>'x"})
    data.loc[4 * 96 :, "=<b>'x"] += 2
    data.to_csv(tmp_path / "the data.csv", index=False)
    reference = days(rng, 0, 30, effect=0).rename(columns={"x": "=<b>'x"})
    reference.to_csv(tmp_path / "q.csv", index=False)
    call = "monitor", tmp_path / "the data.csv", "-r", tmp_path / "q.csv", "--time=ts", "--every=1d"
    done = run(*call, "--json", "-o", tmp_path / "page.html")
    found, page = json.loads(done.stdout), (tmp_path / "page.html").read_text()
    assert (done.returncode, found["first_alarm"]["start"]) == (1, "2024-02-04")
    assert "<b>'x" not in page
    assert "<script" not in page
    assert "--window 4" in page
    rows = list(csv.DictReader(io.StringIO(run(*call, "--csv").stdout)))
    assert [row["alarm"] for row in rows] == ["false"] * 4 + ["true"] * 2
    assert rows[4]["drifted"] == "'=<b>'x"
    assert "2 alarms in 6 windows" in run(*call).stdout
    command = f"{PROGRAM.parent}/{found['first_alarm']['command']} --json"
    explained = json.loads(subprocess.run(command, shell=True, capture_output=True).stdout)
    assert (explained["shifted"], explained["rows"][0]) == (["=<b>'x"], 96)
    result = fdiv.monitor(data, reference, time="ts", every="1d", ignore=["steady"])
    assert eval(result.first_alarm.command).shifted == ["=<b>'x"]
    assert result.to_frame().start[4] == pd.Timestamp("2024-02-04")
    assert result._repr_html_().count("<svg") == 3


def test_the_command_for_a_slow_alarm_spans_its_windows(rng):
    data, reference = rng.normal(0.2, 1, 2000), rng.normal(size=10_000)
    first = fdiv.monitor(data, reference, every=50).first_alarm
    assert first.began_number < first.number
    assert eval(first.command).rows[0] == 50 * (first.number - first.began_number + 1)
    for window in [3, 2], 40, 0.5, [0, 1, 2]:
        with pytest.raises(ValueError, match="only the windows 0 to 39"):
            fdiv.explain(data, reference, every=50, window=window)


def test_the_command_names_a_profile_s_time(rng):
    profile = fdiv.profile(days(rng, 0, 10), time="ts", slices=0)
    assert "time='ts'" in fdiv.monitor(days(rng, 10, 2), profile, every="1d").windows[0].command


def test_several_tables_are_named_and_row_numbers_are_whole(rng):
    found = fdiv.monitor([table(rng, 100), table(rng, 100, 3)], table(rng, 1000))
    last = list(csv.DictReader(io.StringIO(found.to_csv())))[1]
    assert (last["start"], last["began"], last["sample"]) == ("100", "100", "data[1]")
    assert "\ndata[1]  row 100" in str(found)


def test_runs_at_once_or_killed_lose_nothing(rng, tmp_path):
    state, reference = tmp_path / "state", write_csv(tmp_path / "q.csv", table(rng, 500))
    files = [write_csv(tmp_path / f"{k}.csv", table(rng, 80, 3 * (k == 5))) for k in range(6)]
    assert run("monitor", files[0], "--state", state).returncode == 2
    calls = [[PROGRAM, "monitor", file, "-r", reference, "--state", state, "-q"] for file in files]
    started = [subprocess.Popen(call, stdout=subprocess.DEVNULL) for call in calls]
    time.sleep(0.01)
    os.kill(started[2].pid, signal.SIGKILL)
    assert [process.wait() for process in started][5] == 1
    assert [run(*call[1:]).returncode for call in calls] == [0, 0, 0, 0, 0, 1]
    windows = json.loads(run("monitor", "--state", state, "--json").stdout)["windows"]
    assert sorted(window["sample"] for window in windows) == list(map(str, files))
