"""sqlite3: values, transactions, callbacks, damaged files, and the locks of what was dropped."""

import gc
import sqlite3
from contextlib import closing

from support import raises, run_python, temporary_directory


def database(path=":memory:", **options):
    connection = sqlite3.connect(path, **options)
    connection.executescript("create table if not exists t(x); delete from t; insert into t values (1), (2), (3);")
    return closing(connection)


def column(connection, query="select x from t"):
    return [x for (x,) in connection.execute(query)]


def test_values_come_back_as_they_went():
    values = (None, -(2**63), 1.5, "é\0x", b"\0\xff", b"", "")
    with database() as connection:
        assert connection.execute("select ?, ?, ?, ?, ?, ?, ?", values).fetchone() == values
        with raises(OverflowError, "too large to convert to SQLite INTEGER"):
            connection.execute("select ?", (2**63,))
        with raises(sqlite3.ProgrammingError, "type 'list' is not supported"):
            connection.execute("select :a", {"a": []})
        with raises(sqlite3.OperationalError, "Could not decode to UTF-8"):
            column(connection, "select cast(x'ff' as text)")


def test_rows_and_converters():
    sqlite3.register_converter("reversed", lambda data: data[::-1])
    with database(detect_types=sqlite3.PARSE_COLNAMES) as connection:
        connection.row_factory = sqlite3.Row
        row = connection.execute("select 'abc' as \"Name [reversed]\", 2 as n").fetchone()
        assert (row.keys(), row["name"], row[-1], row[:1]) == (["Name", "n"], b"cba", 2, (b"cba",))


def test_block_commits_or_rolls_back():
    with database() as connection:
        with connection:
            assert connection.executemany("insert into t values (?)", [(4,), (5,)]).rowcount == 2
        with raises(ZeroDivisionError), connection:
            connection.execute("delete from t")
            raise ZeroDivisionError
        assert column(connection) == [1, 2, 3, 4, 5]


def test_functions_aggregates_and_collations():
    class Product:
        total = 1

        def step(self, x):
            self.total *= x

        def finalize(self):
            return self.total

    with database() as connection:
        connection.create_function("twice", 1, lambda x: 2 * x)
        connection.create_function("broken", 0, lambda: 1 / 0)
        connection.create_aggregate("product", 1, Product)
        connection.create_collation("backwards", lambda a, b: (a < b) - (a > b))
        assert column(connection, "select product(twice(x)) from t") == [48]
        assert column(connection, "select x from t order by cast(x as text) collate backwards") == [3, 2, 1]
        with raises(sqlite3.OperationalError, "user-defined function raised exception"):
            connection.execute("select broken()")


def test_blob_backup_and_serialization():
    with database() as connection, closing(sqlite3.connect(":memory:")) as copy:
        connection.execute("update t set x = zeroblob(4) where rowid = 1")
        connection.commit()
        with connection.blobopen("t", "x", 1) as blob:
            blob.write(b"ab")
            blob[3] = 100
        connection.backup(copy)
        connection.deserialize(copy.serialize())
        assert column(connection) == [b"ab\0d", 2, 3]


def test_damaged_file_is_a_database_error():
    with temporary_directory() as folder:
        with open(f"{folder}/db", "wb") as file:
            file.write(b"not a database" * 100)
        with closing(sqlite3.connect(f"{folder}/db")) as connection, raises(sqlite3.DatabaseError) as caught:
            connection.execute("select * from sqlite_master")
        assert caught.value.sqlite_errorname == "SQLITE_NOTADB"


def first_row(connection):
    return connection.execute("select x from t").fetchone()


def test_dropped_cursor_holds_no_lock():
    with temporary_directory() as folder, database(f"{folder}/db") as reader:
        with closing(sqlite3.connect(f"{folder}/db", timeout=2)) as writer, writer:
            assert first_row(reader) == (1,)
            writer.execute("insert into t values (4)")
        assert first_row(reader) == (1,)
        reader.execute("drop table t")


def test_unread_result_of_a_write_does_not_block_a_commit():
    with temporary_directory() as folder, database(f"{folder}/db") as connection:
        connection.execute("pragma journal_mode = wal")
        with connection:
            connection.execute("insert into t values (4) returning x")
        with connection:
            aged = connection.execute("insert into t values (5) returning x")
            gc.collect()
            del aged
        assert column(connection, "select x from t") == [1, 2, 3, 4, 5]


def test_cursor_that_only_native_code_holds_goes_on():
    with database() as connection:

        class Rows:
            def __iter__(self):
                cursor = connection.execute("select x from t")
                while row := cursor.fetchone():
                    yield row[0]

        def negated(x):
            return column(connection, f"select -{x}")

        assert list(map(negated, Rows())) == [[-1], [-2], [-3]]
        assert min(Rows(), key=negated) == 3


def test_only_what_was_committed_survives_a_kill():
    program = """if True:
        import os, sqlite3, sys
        connection = sqlite3.connect(sys.argv[1])
        connection.execute("pragma cache_size = 1")
        with connection:
            connection.execute("insert into t values (4)")
        connection.executemany("insert into t values (?)", [("x" * 1000,)] * 500)
        os.kill(os.getpid(), 9)"""
    with temporary_directory() as folder, database(f"{folder}/db") as connection:
        assert run_python("-c", program, f"{folder}/db")[0] == -9
        assert column(connection) == [1, 2, 3, 4]
        assert column(connection, "pragma integrity_check") == ["ok"]
