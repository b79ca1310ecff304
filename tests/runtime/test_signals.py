"""An exception from a signal's handler never skips the call that cleans up."""

import sys

from support import run_python

PROGRAM = """
import io, signal, threading
def interrupt(number, frame):
    raise KeyboardInterrupt
signal.signal(signal.SIGALRM, interrupt)
def count_failures(make, work, has_failed):
    failures = 0
    for round in range(150):
        subject = make()
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.0002 + round * 1e-6)
            while True:
                work(subject)
        except KeyboardInterrupt:
            failures += has_failed(subject)
    return failures
def is_held(lock):
    return lock._is_owned() if hasattr(lock, "_is_owned") else lock.locked()
"""


def failures(make, body, has_failed="is_held"):
    program = f"{PROGRAM}\ndef work(subject):\n{body}\nprint(count_failures({make}, work, {has_failed}))"
    status, output, errors = run_python("-c", program)
    assert (status, errors) == (0, "")
    return int(output)


def test_each_way_out_of_a_with_statement_releases_the_lock():
    for body in (
        " with subject: pass",
        " with subject: return len(str(subject))",
        " for _ in range(3):\n  with subject: continue",
        " for _ in range(3):\n  with subject: break",
        " try:\n  with subject: raise KeyError\n except KeyError: pass",
    ):
        assert failures("threading.Lock", body) == 0, body
    assert failures("threading.RLock", " with subject, subject: pass") == 0


def test_a_native_call_in_a_finally_clause_is_made():
    assert failures("list", " try:\n  subject.append(1)\n finally:\n  subject.clear()", "len") == 0
    assert failures("io.BytesIO", " try:\n  subject.write(b'x')\n finally:\n  subject.seek(0)", "io.BytesIO.tell") == 0


def test_a_manager_that_passes_the_calls_on_to_a_lock_releases_it():
    if sys.implementation.name != "cpython":  # which may raise as __exit__ starts
        assert failures("threading.Condition", " with subject: pass") == 0
        assert failures("threading.Condition", " try:\n  with subject: raise KeyError\n except KeyError: pass") == 0


def test_a_wait_that_is_both_ended_and_interrupted_raises_the_interrupt():
    program = """
import _thread, threading, time
def notify(condition, is_held_a_while):
    with condition:
        condition.notify()
        if is_held_a_while:
            time.sleep(0.005)
        _thread.interrupt_main()
        if is_held_a_while:
            time.sleep(0.005)
for lock, is_held_a_while in (threading.Lock, False), (threading.RLock, False), (threading.RLock, True):
    condition = threading.Condition(lock())
    try:
        with condition:
            _thread.start_new_thread(notify, (condition, is_held_a_while))
            condition.wait()
            time.sleep(60)
    except KeyboardInterrupt:
        print("interrupted")
"""
    assert run_python("-c", program) == (0, "interrupted\n" * 3, "")


def test_a_signal_that_is_already_pending_ends_a_wait_for_input():
    program = """
import os, select, signal, socket
signal.signal(signal.SIGALRM, signal.default_int_handler)
text, (ours, theirs), (reader, writer) = b"x" * 30_000_000, socket.socketpair(), os.pipe()
if not (child := os.fork()):
    os.close(writer)
    os._exit(len(os.read(reader, 1)))
for wait, *arguments in [
    (os.read, reader, 1), (ours.recv, 1), (select.select, [reader], [], []), (os.waitpid, child, 0), (signal.pause,)
]:
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        text.swapcase()
        wait(*arguments)
    except KeyboardInterrupt:
        print("interrupted")
"""
    assert run_python("-c", program) == (0, "interrupted\n" * 5, "")
