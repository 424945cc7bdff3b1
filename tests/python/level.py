"""The one check of a false-alarm rate."""

import itertools
import math

import pytest

LEVEL, TOO_HIGH, ERROR = 0.05, 0.09, 1e-4

slow_rate = pytest.mark.no_sanitizer(reason="repeats one slow code path to measure a rate")


def assert_level(is_alarm):
    """Tells a false-alarm rate of 5 % from one of 9 %, and returns the number of alarms.

    By Wald's sequential probability ratio test: runs go on until one rate is 10,000 times as likely
    as the other. A rate of 5 % or less fails, and a rate of 9 % or more passes, each with a
    probability of at most 1 in 10,000. That takes about 800 runs at 5 %, and 215 without alarms.

    `is_alarm(seed)` draws fresh samples and gives fdiv the seed. With one seed for all runs, sorted
    rows would meet the same few permutations each time, and the rate would be that seed's.
    """
    alarms = 0
    for runs in itertools.count(1):
        alarms += bool(is_alarm(runs))
        log_ratio = alarms * math.log(TOO_HIGH / LEVEL)
        log_ratio += (runs - alarms) * math.log((1 - TOO_HIGH) / (1 - LEVEL))
        if abs(log_ratio) >= -math.log(ERROR):
            break
    assert log_ratio < 0, f"{alarms} false alarms in {runs} runs"
    return alarms
