"""Threads, locks and signals, through the native modules."""

import _signal
import _thread
import gc
import sys

from support import raises, run_python, temporary_directory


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


def output_of(program):
    status, output, errors = run_python("-W", "ignore", "-c", program)
    assert (status, errors) == (0, "")
    return output


def test_a_lock_that_is_always_taken_again_still_reaches_every_waiter():
    import posix

    for count in (2, 3, 4):
        lock, turns, holders = _thread.allocate_lock(), [0] * count, [None]

        def work(me):
            for _ in range(200_000):
                with lock:
                    posix.stat(".")
                    turns[me] += holders[0] != me
                    holders[0] = me
                if min(turns) >= 10:
                    break

        run_all(*[lambda me=me: work(me) for me in range(count)])
        assert min(turns) >= 10


def test_waiters_for_many_locks_are_each_woken_by_their_own():
    program = """
import _thread, random, threading
locks = [threading.Lock() for _ in range(60)]
woken, done = [], threading.Semaphore(0)
def wait(number):
    while not locks[number].acquire(timeout=0.01 if number % 3 else 60):
        pass
    woken.append(number)
    done.release()
for number, lock in enumerate(locks):
    lock.acquire()
    for _ in range(2):
        threading.Thread(target=wait, args=(number,)).start()
order = 2 * list(range(60))
random.Random(1).shuffle(order)
for number in order:
    locks[number].release()
    done.acquire()
print(woken == order)
"""
    assert output_of(program) == "True\n"


def test_threads_in_line_for_the_interpreter_do_not_keep_waking():
    program = """
import resource, sys, threading
sys.setswitchinterval(0.0005)
go, count = threading.Event(), 300
def work():
    go.wait()
    sum(number for number in range(20_000))
threads = [threading.Thread(target=work) for _ in range(count)]
for thread in threads:
    thread.start()
before = resource.getrusage(resource.RUSAGE_SELF)
go.set()
for thread in threads:
    thread.join()
after = resource.getrusage(resource.RUSAGE_SELF)
intervals = (after.ru_utime - before.ru_utime) / 0.0005
print(sys.implementation.name == "cpython" or after.ru_nvcsw - before.ru_nvcsw < 30 * (count + intervals))
"""
    assert output_of(program) == "True\n"


def test_a_thread_uses_a_recursion_limit_that_was_raised_after_it_started():
    program = """
import sys, threading
def descend(depth):
    return depth and descend(depth - 1) + 1
def work():
    sys.setrecursionlimit(1_000_000)
    print(descend(500_000))
threading.Thread(target=work).start()
"""
    assert output_of(program) == "500000\n"


def test_other_threads_run_while_a_descriptor_is_closed():
    program = """
import os, socket, struct, threading
for close in (socket.socket.close, lambda ours: os.close(ours.detach()), lambda ours: open(ours.detach()).close()):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ours = socket.create_connection(listener.getsockname())
        theirs, _ = listener.accept()
    ours.setblocking(False)
    try:
        while True:
            ours.send(bytes(1 << 16))
    except BlockingIOError:
        ours.setblocking(True)
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 20))
    closed, seen = False, []
    def drain():
        while ours.fileno() != -1:
            pass
        seen.append(closed)
        while theirs.recv(1 << 20):
            pass
    reader = threading.Thread(target=drain)
    reader.start()
    close(ours)
    closed = True
    reader.join()
    print(seen)
"""
    assert output_of(program) == "[False]\n" * 3


def test_other_threads_run_during_calls_on_paths():
    program = """
import os, pwd, sys, tempfile, threading, time
sys.setswitchinterval(1000)
def count():
    global turns
    while True:
        turns += 1
        time.sleep(0.0001)
turns = 0
threading.Thread(target=count, daemon=True).start()
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.symlink(".", "link")
    for call in [
        "os.stat('.')", "os.access('.', os.R_OK)", "os.listdir()", "os.readlink('link')", "os.rename('link', 'link')",
        "os.mkdir('new'), os.rmdir('new')", "os.chmod('.', 0o700)", "os.utime('.')", "os.statvfs('.')", "os.getcwd()",
        "pwd.getpwnam('root')",
    ]:
        before, code = turns, compile(call, "", "eval")
        if not any(eval(code) == "" or turns != before for _ in range(1_000_000)):
            print(call)
"""
    assert output_of(program) == ""


def test_threads_share_a_directory_iterator():
    import posix

    entries, names = posix.scandir("/usr/lib"), []
    run_all(*[lambda: names.extend(entry.name for entry in entries)] * 3)
    assert sorted(names) == sorted(posix.listdir("/usr/lib"))


def test_the_child_of_a_thread_ends_with_its_last_thread_and_runs_no_exit_handler():
    program = """
import atexit, os, threading, time
atexit.register(print, "at exit")
def late():
    time.sleep(0.05)
    print("late", flush=True)
def work():
    if child := os.fork():
        print(os.waitpid(child, 0)[1])
    else:
        threading.Thread(target=late).start()
thread = threading.Thread(target=work)
thread.start()
thread.join()
"""
    assert output_of(program) == "late\n0\nat exit\n"


def test_fork_waits_for_the_import_lock():
    program = """
import _imp, os, sys, threading, time
held = threading.Event()
def hold():
    _imp.acquire_lock()
    sys.stage = "partial"
    held.set()
    time.sleep(0.05)
    sys.stage = "whole"
    _imp.release_lock()
threading.Thread(target=hold).start()
held.wait()
if not os.fork():
    print(sys.stage, _imp.lock_held(), flush=True)
    os._exit(0)
os.wait()
print(_imp.lock_held())
"""
    assert output_of(program) == "whole False\nFalse\n"


def test_the_child_of_a_fork_imports_afresh_what_another_thread_was_importing():
    program = """
import os, sys, threading
sys.path.insert(0, {folder!r})
started, forked = threading.Event(), threading.Event()
threading.Thread(target=__import__, args=("slow",)).start()
started.wait()
child = os.fork()
forked.set()
import slow
if child:
    os.wait()
print(slow.value, flush=True)
"""
    if sys.implementation.name == "cpython":  # whose child waits for ever
        return
    with temporary_directory() as folder:
        with open(f"{folder}/slow.py", "w") as file:
            file.write("import __main__\n__main__.started.set()\n__main__.forked.wait()\nvalue = 'whole'\n")
        assert output_of(program.format(folder=folder)) == "whole\nwhole\n"
