"""select and poll, where they are more than their system calls."""

import _thread
import errno
import posix
import resource
import select

from support import raises


def test_select_takes_more_entries_than_there_may_be_descriptors():
    reader, writer = posix.pipe()
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, limits[1]))
    try:
        assert select.select([reader] * 50, [writer] * 50, [reader] * 50, 0) == ([], [writer] * 50, [])
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    posix.close(reader)
    posix.close(writer)
    with raises(OSError) as caught:
        select.select([reader], [], [], 0)
    assert caught.value.errno == errno.EBADF


def test_a_hang_up_that_was_not_asked_about_does_not_end_select():
    closed, other_end = posix.pipe()
    posix.close(other_end)
    timer = posix.timerfd_create(1)
    posix.timerfd_settime(timer, initial=0.02)
    assert select.select([timer], [], [closed]) == ([timer], [], [])
    assert select.select([closed], [], []) == ([closed], [], [])
    posix.close(closed)
    posix.close(timer)


def test_only_one_thread_waits_in_a_poll_object():
    def wait():
        try:
            outcomes.append(len(watcher.poll()))
        except RuntimeError as error:
            outcomes.append(str(error))
            posix.write(writer, b"x")

    reader, writer = posix.pipe()
    watcher, outcomes = select.poll(), []
    watcher.register(reader)
    other = _thread.start_joinable_thread(wait)
    wait()
    other.join()
    assert outcomes == ["concurrent poll() invocation", 1]
    assert watcher.poll() == [(reader, select.POLLIN)]
    posix.close(reader)
    posix.close(writer)
