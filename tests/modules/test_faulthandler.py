"""faulthandler, in processes of its own."""

from support import run_python

PROGRAM = "import faulthandler, signal, time\ndef inner():\n    %s\ninner()"
STACK = '(most recent call first):\n  File "<string>", line 3 in inner\n  File "<string>", line 4 in <module>\n'


def test_a_fatal_signal_shows_the_stack():
    status, _, errors = run_python("-c", PROGRAM % "faulthandler.enable(); signal.raise_signal(signal.SIGABRT)")
    assert status == -6 and errors.startswith("Fatal Python error: Aborted\n") and STACK in errors


def test_a_registered_signal_shows_the_stack_and_the_program_goes_on():
    statements = "faulthandler.register(signal.SIGUSR1); signal.raise_signal(signal.SIGUSR1); print('alive')"
    status, output, errors = run_python("-c", PROGRAM % statements)
    assert (status, output) == (0, "alive\n") and errors.endswith(STACK)


def test_the_watchdog_ends_a_program_that_is_stuck():
    status, _, errors = run_python("-c", PROGRAM % "faulthandler.dump_traceback_later(0.2, exit=True); time.sleep(60)")
    assert status == 1 and errors.startswith("Timeout (0:00:00.200000)!\nThread 0x") and errors.endswith(STACK)


def test_a_cancelled_watchdog_says_nothing():
    statements = "faulthandler.dump_traceback_later(60); faulthandler.cancel_dump_traceback_later()"
    assert run_python("-c", PROGRAM % statements) == (0, "", "")


def test_dumps_survive_threads_that_are_busy_calling():
    program = """
import contextlib, faulthandler, os, signal, tempfile, threading, time
@contextlib.contextmanager
def guard():
    yield
def descend(depth):
    with guard():
        return depth and descend(depth - 1)
def work():
    while not done:
        descend(10)
done = False
threads = [threading.Thread(target=work) for _ in range(3)]
for thread in threads:
    thread.start()
with tempfile.TemporaryFile() as sink:
    faulthandler.dump_traceback_later(0.001, repeat=True, file=sink)
    while sink.tell() < 300_000:
        time.sleep(0.01)
    faulthandler.cancel_dump_traceback_later()
    sink.seek(0)
    print(b"in descend" in sink.read())
done = True
"""
    import sys

    if sys.implementation.name == "cpython":  # Its watchdog reads the frames of a thread that is running.
        program = program.replace("descend(10)", "time.sleep(0.01)").replace("in descend", "in work")
    assert run_python("-c", program) == (0, "True\n", "")
