"""Where the data modules are stricter or more patient than CPython's."""

import io
import pickle
import pyexpat
import signal
import sqlite3
import threading
from contextlib import closing

from support import raises, run_python, temporary_directory

ENDLESS_QUERY = "with recursive n(x) as (select 1 union all select x + 1 from n) select count(*) from n"


def test_sizes_in_a_pickle_cost_no_memory_until_the_data_comes():
    assert pickle.loads(b"K\x01r\xff\xff\xff\xff0j\xff\xff\xff\xff.") == 1
    with raises(pickle.UnpicklingError, "pickle data was truncated"):
        pickle.load(io.BufferedReader(io.BytesIO(b"\x8e" + (2**50).to_bytes(8, "little") + b"abc")))


def test_signal_handler_interrupts_a_query():
    def ring(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGALRM, ring)
    with closing(sqlite3.connect(":memory:")) as connection:
        with raises(TimeoutError):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            connection.execute(ENDLESS_QUERY)
        assert connection.execute("select 1").fetchall() == [(1,)]
    signal.signal(signal.SIGALRM, previous)


def test_time_limit_stops_a_query():
    program = f"import sqlite3; sqlite3.connect(':memory:').execute({ENDLESS_QUERY!r})"
    assert "time limit exceeded" in run_python("--timeout", "1", "-c", program)[2]


def test_connection_is_not_closed_under_a_running_query():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.create_function("close", 0, connection.close)
        with raises(sqlite3.OperationalError, "user-defined function raised exception"):
            connection.execute("select close()")


def test_database_is_not_replaced_under_an_open_query():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("create table t(x); insert into t values (1), (2);")
        cursor = connection.execute("select x from t")
        with raises(sqlite3.OperationalError, "while a query or blob is open"):
            connection.deserialize(connection.serialize())
        assert cursor.fetchall() == [(1,), (2,)]


def test_threads_share_a_connection_that_calls_back():
    """CPython deadlocks here."""
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as connection:
        connection.executescript("create table t(x); insert into t values (1), (2), (3);")
        connection.create_function("listed", 1, lambda x: len([str(n) for n in range(x)]))
        totals = []

        def work(number):
            for _ in range(20):
                totals.extend(connection.execute(f"select sum(listed(x)) from t -- {number}"))

        threads = [threading.Thread(target=work, args=(number,)) for number in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert totals == [(6,)] * 60


def test_xml_parser_is_not_fed_from_its_own_handler():
    parser = pyexpat.ParserCreate()
    parser.StartElementHandler = lambda *_: parser.Parse("<b/>")
    with raises(RuntimeError, "from one of its own handlers"):
        parser.Parse("<a/>", True)


def test_cpython_extension_module_is_refused_by_name():
    with temporary_directory() as folder:
        for name in ("alone.abi3.so", "paired.so", "paired.py"):
            open(f"{folder}/{name}", "w").close()
        status, output, errors = run_python(
            "-c", "import paired; print(paired.__file__); import alone", directory=folder
        )
        assert (status, output[-10:]) == (1, "paired.py\n")
        assert "ImportError: 'alone' is a CPython extension module, which Krait can't load: " in errors
