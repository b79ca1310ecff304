"""A sandbox has SQLite databases in memory, which reach nothing else and keep to its limits."""

import posix

from support import run_python, temporary_directory

with open(__file__.rpartition("/")[0] + "/sandbox/prelude.py") as file:
    PRELUDE = file.read() + "import sqlite3\ndb = sqlite3.connect(':memory:')\n"

COUNTING = "with recursive n(i) as (select 1 union all select i + 1 from n) "


def check(program, *options):
    with temporary_directory() as root:
        status, output, errors = run_python(
            "--sandbox", *options, "-c", PRELUDE + program, directory=root, environment={"SQLITE_TMPDIR": root}
        )
        assert status == 0, errors
        assert not posix.listdir(root)


def test_a_database_in_memory_is_whole():
    check("""
db.create_function("twice", 1, lambda text: text * 2)
db.executescript("create table t(x); insert into t values ('b'), ('a'); attach '' as other; vacuum")
db.execute("create table other.u as select twice(x) as x from t")
assert db.execute("select x from u order by x").fetchall() == [("aa",), ("bb",)]
copy = sqlite3.connect("")
copy.deserialize(db.serialize())
assert copy.execute("select count(*) from t").fetchone() == (2,)
""")


def test_no_file_can_be_named():
    check("""
for name in ("file", "file:file?vfs=unix", "file:shared?mode=memory&cache=shared"):
    denied("all", sqlite3.connect, name, uri=True)
    for authorizer in (lambda *action: sqlite3.SQLITE_OK, None):
        db.set_authorizer(authorizer)
        denied("all", db.execute, f"attach '{name}' as other")
        denied("all", db.execute, "attach ? as other", [name])
        denied("all", db.executescript, f"vacuum into '{name}'")
""")


def test_nothing_of_the_process_can_be_changed():
    check("""
for pragma in ("temp_store = file", "TEMP_STORE_DIRECTORY = '.'", "main.hard_heap_limit = 1", "threads = 2"):
    denied("all", db.execute, f"pragma {pragma}")
denied("all", db.setlimit, sqlite3.SQLITE_LIMIT_WORKER_THREADS, 2)
db.setconfig(sqlite3.SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, True)
db.setconfig(sqlite3.SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, True)
for call in ("fts3_tokenizer('simple')", "fts3_tokenizer('new', zeroblob(8))", "load_extension('missing')"):
    try:
        db.execute(f"select {call}")
    except sqlite3.OperationalError as error:
        assert "function" in str(error) or "not authorized" in str(error), error
    else:
        raise AssertionError(call)
""")


def test_its_memory_is_counted_and_given_back():
    check(
        f"""
def too_large(function, *arguments):
    try:
        function(*arguments)
    except MemoryError:
        return
    raise AssertionError(arguments)

for query in ("select zeroblob(100000000)", "select length(randomblob(100000000))",
              "{COUNTING}select randomblob(1000) as x from n order by x",
              "create table t as {COUNTING}select randomblob(1000) from n"):
    too_large(lambda: db.execute(query).fetchall())
too_large(lambda: [db.execute(f"select length(?), {{i}}", [bytes(4_000_000)]) for i in range(100)])
db.close()
for _ in range(5):
    db = sqlite3.connect(":memory:")
    db.execute("create table t as {COUNTING}select randomblob(1000) from n limit 10000")
    too_large(bytes, 24_000_000)
db.close()
bytes(20_000_000)
""",
        "--max-memory=32M",
    )


def test_a_query_is_stopped_whatever_its_progress_handler():
    source = f"{PRELUDE}db.set_progress_handler(int, 2**31 - 1)\ndb.execute('{COUNTING}select count(*) from n')"
    for option, limit in (("fuel=500_000", "fuel"), ("timeout=0.3", "time")):
        program = f"import krait\ntry: krait.VirtualMachine({option}).run_code({source!r})\n"
        program += "except krait.LimitError as error: print(error.limit)"
        assert run_python("--timeout=60", "-c", program)[:2] == (0, f"{limit}\n")


def test_a_sandbox_is_counted_in_a_process_that_has_databases_of_its_own():
    program = f"""
import krait, sqlite3
own = sqlite3.connect(":memory:")
try:
    krait.VirtualMachine(max_memory=16 << 20).run_code({PRELUDE!r} + "db.execute('select length(randomblob(5e7))')")
except krait.LimitError as error:
    print(error.limit, own.execute("select length(randomblob(5e7))").fetchone())
"""
    assert run_python("-c", program)[:2] == (0, "memory (50000000,)\n")
