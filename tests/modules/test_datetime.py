"""_datetime against the Lib's pure-Python version, on seeded values."""

import _datetime as native
import _pydatetime as model
import pickle
import random

from support import raises, run_python


def agree(compute):
    outcomes = []
    for module in native, model:
        try:
            outcomes.append(str(compute(module)))
        except (ValueError, OverflowError, ZeroDivisionError) as error:
            outcomes.append(type(error))
    assert outcomes[0] == outcomes[1]


def test_days_and_weeks():
    draw = random.Random(1)
    for ordinal in [1, 59, 60, 365, 366, 146097, 146098, 3652059, *(draw.randint(1, 3652059) for _ in range(200))]:
        day, same = native.date.fromordinal(ordinal), model.date.fromordinal(ordinal)
        assert (day.timetuple(), day.isocalendar(), day.ctime()) == (same.timetuple(), same.isocalendar(), same.ctime())
        assert native.date.fromisocalendar(*day.isocalendar()).toordinal() == ordinal


def test_arithmetic_of_spans_rounds_to_even():
    draw = random.Random(2)
    for _ in range(100):
        parts = [draw.randint(-(10**4), 10**4) for _ in range(3)]
        factor = draw.choice([0, 2, -2, 7, 0.5, -1.5, 1e9, draw.random()])
        agree(lambda m: m.timedelta(*parts) * factor)
        agree(lambda m: m.timedelta(*parts) / factor)
        agree(lambda m: divmod(m.timedelta(*parts), m.timedelta(seconds=factor))[1])
        agree(lambda m: m.datetime(2000, 2, 29, 12) + m.timedelta(*parts) * factor)
    assert [native.timedelta(microseconds=n / 2).microseconds for n in (1, 3, 5)] == [0, 2, 2]


def test_iso_text():
    for text in [
        "2020-02-29",
        "20200229T0102",
        "2020-W53-7 01:02:03,1234567+05:30",
        "2020W01403",
        "2020-01-01é01:02:03Z",
        "2020-01-01T00:00-00:00:01.5",
        "2021-02-29",
        "2021-W53",
        "2020-01-01T24:00",
        "2020-01012",
    ]:
        agree(lambda m: m.datetime.fromisoformat(text).isoformat())
    moment = native.datetime(2001, 2, 3, 4, 5, 6, 7, native.timezone(-native.timedelta(minutes=90), "a%b"))
    assert f"{moment:%d %f %z %:z %Z %%z}" == "03 000007 -0130 -01:30 a%b %z"


def test_equal_instants_in_different_zones():
    utc = native.datetime(2020, 1, 1, tzinfo=native.UTC)
    other = utc.astimezone(native.timezone(native.timedelta(hours=-5)))
    assert (other.day, other == utc, hash(other) == hash(utc), other.timestamp()) == (31, True, True, 1577836800)
    assert utc != utc.replace(tzinfo=None)
    with raises(TypeError, "can't compare offset-naive and offset-aware datetimes"):
        utc < utc.replace(tzinfo=None)


def test_local_time_where_the_clock_is_changed():
    program = """if True:
        from datetime import datetime
        for fields in (2021, 11, 7, 1, 30), (2021, 3, 14, 2, 30):
            for fold in 0, 1:
                back = datetime.fromtimestamp(datetime(*fields, fold=fold).timestamp())
                print(back.hour, back.fold, back.astimezone().tzname())"""
    output = run_python("-c", program, environment={"TZ": "EST5EDT,M3.2.0,M11.1.0"})[1]
    assert output.splitlines() == ["1 0 EDT", "1 1 EST", "3 0 EDT", "1 0 EST"]


def test_pickles_keep_fold_and_zone():
    moment = native.datetime(2020, 12, 31, 23, 59, 58, 999999, native.timezone.max, fold=1)
    for value in moment, moment.timetz(), moment.date(), native.timedelta.min:
        assert repr(pickle.loads(pickle.dumps(value))) == repr(value)
    assert moment.__reduce_ex__(4)[1][0] == b"\x07\xe4\x8c\x1f\x17\x3b\x3a\x0f\x42\x3f"


def test_subclass_survives_arithmetic():
    class Day(native.date):
        pass

    assert type(native.timedelta(1) + Day(2020, 1, 1).replace(day=2)) is Day
