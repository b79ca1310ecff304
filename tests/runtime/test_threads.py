"""Threads, locks and signals, through the native modules."""

import _signal
import _thread
import gc

from support import raises


def run_all(*functions):
    for handle in [_thread.start_joinable_thread(function) for function in functions]:
        handle.join()


def test_lock_timeouts():
    lock = _thread.allocate_lock()
    assert lock.acquire() and lock.locked()
    assert not lock.acquire(False) and not lock.acquire(timeout=0.001)
    lock.release()
    with raises(RuntimeError, "release unlocked lock"):
        lock.release()
    with raises(ValueError, "can't specify a timeout for a non-blocking call"):
        lock.acquire(False, 1)


def test_recursive_lock_belongs_to_one_thread():
    lock, results = _thread.RLock(), []
    with lock, lock:
        run_all(lambda: results.append(lock.acquire(False)))
    run_all(lambda: results.append(lock.acquire(False)))
    assert results == [False, True]


def test_lock_excludes():
    lock, gate, order = _thread.allocate_lock(), _thread.allocate_lock(), []
    gate.acquire()

    def work():
        with lock:
            order.append("in")
            gate.acquire(timeout=0.001)
            order.append("out")

    run_all(work, work, work)
    assert order == ["in", "out"] * 3


def test_a_busy_thread_gives_way():
    flags = []
    handle = _thread.start_joinable_thread(lambda: flags.append(1))
    while not flags:
        pass
    handle.join()
    assert handle.is_done()


def test_what_a_waiting_thread_holds_survives_a_collection():
    ready, collected, results = _thread.allocate_lock(), _thread.allocate_lock(), []
    ready.acquire()
    collected.acquire()

    def key(item):
        if item == "2":
            ready.release()
            collected.acquire()
        return [item]

    handle = _thread.start_joinable_thread(lambda: results.extend(sorted(map(str, range(3, 0, -1)), key=key)))
    ready.acquire()
    gc.collect()
    collected.release()
    handle.join()
    assert results == ["1", "2", "3"]


def test_local_runs_init_in_each_thread():
    class Counter(_thread._local):
        def __init__(self, start):
            self.count = start

    counter, seen = Counter(5), []
    counter.count = 6
    run_all(lambda: seen.append(vars(counter).copy()))
    assert (seen, counter.count) == ([{"count": 5}], 6)


def test_runaway_recursion_in_a_thread():
    errors = []

    class Endless:
        def __repr__(self):
            return repr(self)

    def work():
        with raises(RecursionError) as caught:
            repr(Endless())
        errors.append(type(caught.value))

    run_all(work)
    assert errors == [RecursionError]


def test_signal_handler_interrupts_a_lock_wait():
    def handler(number, frame):
        raise TimeoutError(number)

    lock = _thread.allocate_lock()
    lock.acquire()
    previous = _signal.signal(_signal.SIGALRM, handler)
    try:
        with raises(TimeoutError, str(_signal.SIGALRM)):
            _signal.setitimer(_signal.ITIMER_REAL, 0.01)
            lock.acquire()
    finally:
        _signal.signal(_signal.SIGALRM, previous)


def test_only_the_main_thread_sets_handlers():
    errors = []

    def work():
        with raises(ValueError, "signal only works in main thread") as caught:
            _signal.signal(_signal.SIGUSR1, _signal.SIG_DFL)
        errors.append(caught.value)

    run_all(work)
    assert errors
