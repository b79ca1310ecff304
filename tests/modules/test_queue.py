"""queue.SimpleQueue."""

import _thread
from _queue import Empty, SimpleQueue

from support import raises


def test_items_come_out_in_order():
    queue = SimpleQueue()
    for number in range(50):
        queue.put(number)
        queue.put(-number)
        queue.get()
    assert queue.qsize() == 50
    assert [queue.get_nowait() for _ in range(4)] == [25, -25, 26, -26]


def test_an_empty_queue_times_out():
    with raises(Empty):
        SimpleQueue().get(timeout=0.001)
    with raises(ValueError, "'timeout' must be a non-negative number"):
        SimpleQueue().get(timeout=-1)


def test_each_waiting_reader_gets_an_item():
    questions, answers = SimpleQueue(), SimpleQueue()
    threads = [_thread.start_joinable_thread(lambda: answers.put(questions.get() * 2)) for _ in range(4)]
    for number in range(4):
        questions.put(number)
    assert sorted(answers.get(timeout=60) for _ in threads) == [0, 2, 4, 6]
    for thread in threads:
        thread.join()
