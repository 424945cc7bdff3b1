"""Options, results, errors and interruption, as Python sees them."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial

import numpy as np
import pytest

import fdiv

P, Q = np.random.default_rng(0).normal([[[0.5]], [[0]]], 1, (2, 400, 2))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"order": 0}, ValueError, "`order` must be a whole number from 1 to 16384, not '0'"),
        ({"order": 2.5}, ValueError, "`order` must be a whole number"),
        ({"order": [1, 2]}, ValueError, "`order` takes one value"),
        ({"confidence": np.nan}, ValueError, "`confidence` must be a number from 0.5"),
        ({"seed": -1}, ValueError, "`seed` must be a whole number"),
        ({"seed": 2**64}, ValueError, "`seed` must be a whole number"),
        ({"exact": "maybe"}, ValueError, "`exact` must be one of"),
        ({"method": "magic"}, ValueError, "`method` must be one of"),
        ({"method": "rank"}, ValueError, "exactly one column, not 2"),
        ({"method": "rank", "slices": 8}, ValueError, "`slices` does not apply to rank"),
        ({"divergence": "wasserstein"}, ValueError, "'wasserstein' is unknown"),
        ({"divergence": "renyi:-1"}, ValueError, "needs an order above 0"),
        ({"divergence": "alpha"}, ValueError, "needs an order"),
        ({"divergence": []}, ValueError, "`divergence` is empty"),
        ({"divergence": lambda t: t}, ValueError, r"f\(1\) = 0"),
        ({"divergence": lambda t: t * np.nan}, ValueError, "NaN at t = 1"),
        ({"divergence": lambda t: 1 // 0}, ZeroDivisionError, "zero"),
        ({"oder": 3}, TypeError, "no option named 'oder'"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        fdiv.estimate(P, Q, **{"method": "sliced", **options})


def test_several_divergences_are_each_as_alone():
    results = fdiv.estimate(P, Q, "js, kl", "sliced")
    assert list(results) == ["js", "kl"]
    assert results["kl"].to_dict() == fdiv.estimate(P, Q, "kl", "sliced").to_dict()
    assert list(fdiv.estimate(P, Q, ["tv"], "sliced")) == ["tv"]
    assert len(fdiv.estimate(P, Q, ["kl", "all"], "sliced")) == 7
    assert str(results["js"]).count("interval") == 1


def test_a_result_reads_prints_and_pickles():
    result = fdiv.estimate(P, Q, method="sliced", order=np.int64(8))
    for copy in (result, pickle.loads(pickle.dumps(result))):
        assert copy.to_dict()["interval"] == list(copy.interval)
        assert copy.to_dict()["histogram"] == copy.histogram.tolist()
        assert (copy.rows, copy.order, copy.notes) == ((400, 400), 8, [])
        assert f"{copy.value:.4g}" in str(copy)
        assert "plugin" in dir(copy)
        assert not hasattr(copy, "pvalue")


@pytest.mark.parametrize("duplicate", [pickle.dumps, deepcopy])
def test_a_pointer_is_never_copied(duplicate):
    with pytest.raises(TypeError, match="cannot be pickled or copied"):
        duplicate(fdiv.density_ratio(P, Q)._ratio)


def value_on_threads(_):
    return fdiv.estimate(np.tile(P, (30, 1)), np.tile(Q, (30, 1)), method="sliced", threads=2).value


@pytest.mark.filterwarnings("ignore:.*fork")
def test_many_threads_and_a_forked_child_agree():
    expected = value_on_threads(0)
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(value_on_threads, range(16))) == {expected}
    with multiprocessing.get_context("fork").Pool(1) as child:
        assert child.apply_async(value_on_threads, [0]).get(60) == expected


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_long_work(threads):
    p, q = np.random.default_rng(1).normal(size=(2, 400_000, 4))
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        fdiv.estimate(p, q, method="sliced", slices=65536, threads=threads)
    assert time.process_time() - start < 5  # the whole job takes about a minute


def test_the_same_options_serve_again_after_ctrl_c():
    long_work = partial(fdiv.estimate, method="sliced", slices=4096, threads=1)
    expected = long_work(P[:20], Q[:20]).value
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        long_work(np.tile(P, (5000, 1)), Q)
    assert long_work(np.tile(P, (100, 1)), Q).value > 0
    assert long_work(P[:20], Q[:20]).value == expected


def test_equal_values_of_other_types_are_other_options():
    assert fdiv.estimate(P, Q, method="sliced", order=1).order == 1
    with pytest.raises(ValueError, match="`order` must be a whole number"):
        fdiv.estimate(P, Q, method="sliced", order=True)


def test_importing_brings_in_no_frame_or_tensor_library():
    code = "import sys, fdiv; sys.exit(bool({'torch', 'pandas', 'pyarrow'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("dtype", [object, "U", "S"])
@pytest.mark.parametrize("labels", [3, 3000])
def test_a_long_array_of_texts_is_coded_as_a_dict_codes_it(dtype, labels, monkeypatch):
    words = [f"{'abcdefghi'[: k % 10]}{k // 10}{'z' * (k % 7 == 0)}" for k in range(labels)]
    rows = np.random.default_rng(0).choice(words, (2, 20_000, 2)).astype(dtype)
    if dtype is object:
        rows[0, :600, 0] = np.resize(np.array([None, np.nan, 1.5, "é", "", "NA"], object), 600)
    p, q = ({"label": side[::-1, 0]} for side in rows)
    options = {"method": "rank", "categorical": "label"}
    in_c = fdiv.estimate(p, q, **options).to_dict()
    monkeypatch.setattr("fdiv._text._FEWEST", 10**9)
    assert in_c == fdiv.estimate(p, q, **options).to_dict()
