"""Clocks and the calendar."""

import posix
import time

from support import raises


def test_a_moment_is_broken_down_and_written():
    moment = time.gmtime(951827696.9)
    assert moment == (2000, 2, 29, 12, 34, 56, 1, 60, 0)
    assert time.asctime(moment) == "Tue Feb 29 12:34:56 2000"
    assert time.strftime("%Y年%m月 %j %%", moment) == "2000年02月 060 %"


def test_a_fraction_before_the_epoch_rounds_down():
    assert time.gmtime(-0.5)[:6] == (1969, 12, 31, 23, 59, 59)


def test_the_zone_follows_the_environment():
    posix.putenv("TZ", "AEST-10AEDT-11,M10.5.0,M3.5.0")
    time.tzset()
    assert (time.tzname, time.timezone, time.altzone, time.daylight) == (("AEST", "AEDT"), -36000, -39600, 1)
    summer = time.localtime(1040774400)
    assert (summer.tm_hour, summer.tm_isdst, summer.tm_zone, time.mktime(summer)) == (11, 1, "AEDT", 1040774400)


def test_impossible_times_are_refused():
    with raises(ValueError, "month out of range"):
        time.strftime("%B", (2000, 13, 1, 0, 0, 0, 0, 1, 0))
    with raises(OverflowError, "timestamp out of range"):
        time.gmtime(1e200)
    with raises(ValueError, "NaN"):
        time.sleep(float("nan"))
    with raises(ValueError, "sleep length must be non-negative"):
        time.sleep(-1)


def test_sleep_is_never_short():
    start = time.monotonic_ns()
    time.sleep(0.002)
    assert time.monotonic_ns() - start >= 2_000_000
