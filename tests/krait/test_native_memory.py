"""Dropped objects that own memory outside the heap don't pile up."""

from certificate import self_signed
from support import run_python, temporary_directory

# The sanitizer keeps freed memory from being used again, unless it is told not to.
REUSING_MEMORY = {"ASAN_OPTIONS": "quarantine_size_mb=1"}

PROGRAM = """
def peak():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) << 10

{setup}

def make():
    {body}

make()
before = peak()
for _ in range({count}):
    make()
    other_work = bytes(1000)
print(peak() - before)
"""


def check_dropping(setup, body, *, count, size):
    """Runs `body`, which takes about `size` bytes, `count` times. Under a quarter of the sum may pile up."""
    program = PROGRAM.format(setup=setup, body=body, count=count)
    status, output, errors = run_python("-Wignore", "-c", program, environment=REUSING_MEMORY)
    assert status == 0, errors
    assert int(output) < count * size / 4, output


def test_mappings():
    setup = "import mmap; data = bytes(1 << 19)"
    check_dropping(setup, "mmap.mmap(-1, len(data)).write(data)", count=400, size=1 << 19)


def test_tls_contexts_with_certificates():
    with temporary_directory() as folder:
        setup = f"""
import ssl
text = open({self_signed(folder)!r}).read()
encoded = ssl.PEM_cert_to_DER_cert(text[text.index("-----BEGIN CERTIFICATE"):])
certificates = b"".join(encoded[:-1] + bytes([last]) for last in range(30))
"""
        body = "ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificates)"
        check_dropping(setup, body, count=500, size=120_000)


def test_tls_queues():
    check_dropping("import ssl; data = bytes(1 << 19)", "ssl.MemoryBIO().write(data)", count=400, size=1 << 19)


def test_databases_in_memory():
    body = "sqlite3.connect(':memory:').{}('create table t as select zeroblob(1000000)')"
    for method in "execute", "executescript":
        check_dropping("import sqlite3", body.format(method), count=500, size=1_000_000)


def test_databases_that_were_copied():
    setup = """
import sqlite3
source = sqlite3.connect(":memory:")
source.execute("create table t as select zeroblob(1000000)")
image = source.serialize()
"""
    check_dropping(setup, "sqlite3.connect(':memory:').deserialize(image)", count=500, size=1_000_000)
    check_dropping(setup, "source.backup(sqlite3.connect(':memory:'))", count=500, size=1_000_000)


def test_compressors():
    check_dropping("import zlib", "zlib.compressobj().compress(b'x')", count=1000, size=80_000)
    check_dropping("import lzma", "lzma.LZMACompressor(preset=1).compress(b'x')", count=100, size=2_000_000)
    check_dropping("import bz2", "bz2.BZ2Compressor(1).compress(bytes(range(256)) * 350)", count=800, size=150_000)


def test_ctypes_arrays():
    body = "ctypes.memset(ctypes.create_string_buffer(1 << 20), 1, 1 << 20)"
    check_dropping("import ctypes", body, count=100, size=1 << 20)
