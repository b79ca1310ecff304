"""A process is killed in a transaction: what it had committed is there, and the rest is not."""

import sqlite3
import subprocess
import sys
import tempfile

WRITER = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("pragma journal_mode = " + sys.argv[2])
database.execute("pragma cache_size = 10")  # so that uncommitted pages reach the file
with database:
    database.execute("create table notes (text)")
    database.executemany("insert into notes values (?)", [["committed"]] * 1000)
database.execute("update notes set text = ?", ["unfinished" * 100])
print("ready", flush=True)
sys.stdin.read()
"""

for journal in ("delete", "wal"):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", WRITER, f"{folder}/notes.db", journal]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            writer.kill()
            writer.wait()
        database = sqlite3.connect(f"{folder}/notes.db")
        rows = database.execute("select text, count(*) from notes group by text").fetchall()
        print(journal, writer.returncode, rows, database.execute("pragma integrity_check").fetchone())
        database.close()
