"""Misuse of the system's wrappers that crashes CPython is an exception here."""

import mmap
import sqlite3

from support import raises, run_python


def test_a_mapping_without_access_is_not_read():
    memory = mmap.mmap(-1, 4096, prot=0)
    uses = [memory.read, memory.readline, memory.read_byte, lambda: memory[0], lambda: memory[:], lambda: list(memory)]
    for use in [*uses, lambda: memory.find(b"x"), lambda: memory.rfind(b"x"), lambda: memoryview(memory)]:
        with raises(TypeError, "without PROT_READ"):
            use()


CHANGING = """
import codecs, mmap, os
size = 1 << 16
memory = mmap.mmap(-1, size)
parent, child = os.getpid(), os.fork()
while child == 0:
    for pattern in b"a" * size, b"\\xf0" * size, b"\\xc3\\xa9" * (size // 2):
        memory[:] = pattern
    if os.getppid() != parent:
        os._exit(0)
for _ in range(500):
    for text in str(memory, "latin-1"), str(memory, "utf-8", "ignore"), codecs.utf_8_decode(memory, "ignore")[0]:
        assert text.encode().decode() == text
os.kill(child, 9)
os.wait()
"""


def test_text_from_memory_that_another_process_changes_is_well_formed():
    assert run_python("-c", CHANGING) == (0, "", "")


def test_a_database_is_not_replaced_during_a_backup_or_from_its_callback():
    def replace(*progress):
        for connection in source, target:
            with raises(sqlite3.OperationalError, "during a backup or from a callback"):
                connection.deserialize(image)
        refusals.append(progress)

    source, target, refusals = sqlite3.connect(":memory:"), sqlite3.connect(":memory:"), []
    source.executescript("create table t (x); insert into t values (1), (2)")
    image = source.serialize()
    source.backup(target, pages=1, progress=replace)
    assert len(refusals) == 2
    source.create_function("replace_all", 0, lambda: source.deserialize(image))
    with raises(sqlite3.OperationalError, "user-defined function raised"):
        source.executescript("select replace_all() from t")
    source.deserialize(target.serialize())
    assert source.execute("select sum(x) from t").fetchall() == [(3,)]
    source.close()
    target.close()
