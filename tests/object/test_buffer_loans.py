"""A call holds the buffers that it is given until it ends."""

import _thread
import array
import codecs
import io
import mmap
import os
import pickle
import re
import socket
import struct
import zlib

from support import raises

WORDS = b"word " * 1000


class Pages:
    """Lends a mapping that it makes for each export, and closes afterwards."""

    def __init__(self, contents=WORDS):
        self.contents = contents
        self.open_exports = 0

    def __buffer__(self, flags):
        memory = mmap.mmap(-1, len(self.contents))
        memory.write(self.contents)
        self.open_exports += 1
        return memoryview(memory)

    def __release_buffer__(self, view):
        memory = view.obj
        view.release()
        memory.close()
        self.open_exports -= 1


class Wiped(bytearray):
    def __release_buffer__(self, view):
        for index in range(len(self)):
            self[index] = 0


def written(write):
    reader, writer = os.pipe()
    write(writer)
    os.close(writer)
    with open(reader, "rb") as file:
        return file.read()


def after(change, target):
    change(target)
    return bytes(target.getvalue() if isinstance(target, io.BytesIO) else target)


READERS = [
    bytes,
    bytearray,
    zlib.crc32,
    lambda data: str(data, "ascii"),
    lambda data: codecs.utf_8_decode(data),
    lambda data: b"<" + data,
    lambda data: b"".join([data]),
    lambda data: b"%b" % data,
    lambda data: WORDS.find(data),
    lambda data: re.findall(rb"\w+", data),
    lambda data: re.sub(rb"o", b"0", data),
    lambda data: struct.unpack_from("4s", data, 5),
    lambda data: list(struct.iter_unpack("5s", data)),
    lambda data: memoryview(WORDS) == data,
    lambda data: written(lambda fd: os.write(fd, data)),
    lambda data: written(lambda fd: os.writev(fd, [b"<", data])),
    lambda data: after(lambda stream: stream.write(data), io.BytesIO()),
    lambda data: after(lambda target: target.extend(data), bytearray()),
    lambda data: after(lambda target: target.frombytes(data), array.array("B")),
    lambda data: after(lambda view: view.__setitem__(slice(None), data), memoryview(bytearray(len(WORDS)))),
]


def test_a_buffer_is_released_only_after_it_has_been_read():
    for index, read in enumerate(READERS):
        pages = Pages()
        assert read(pages) == read(WORDS), index
        assert pages.open_exports == 0, index


def test_a_subclass_may_wipe_itself_when_it_is_released():
    assert zlib.crc32(Wiped(b"secret")) == zlib.crc32(b"secret")
    assert struct.unpack("6s", Wiped(b"secret")) == (b"secret",)


def test_a_buffer_is_released_when_the_call_fails():
    pages = Pages()
    with raises(zlib.error):
        zlib.decompress(pages)
    with raises(TypeError):
        zlib.crc32(pages, "no number")
    with raises(TypeError):
        os.writev(1, [pages, pages, None])
    assert pages.open_exports == 0


def is_held(data):
    try:
        data.append(0)
    except BufferError:
        return True
    del data[-1]
    return False


def test_a_buffer_is_held_during_callbacks():
    class Index:
        def __index__(self):
            held.append(is_held(data))
            return 1

    held = []
    data = bytearray(b"abcd")
    struct.pack_into("B", data, 0, Index())
    zlib.crc32(data, Index())
    re.sub(b"b", lambda match: held.append(is_held(data)), data)
    pickle.dumps(pickle.PickleBuffer(data[:]), 5, buffer_callback=lambda buffer: held.append(is_held(buffer.raw().obj)))
    assert held == [True] * 4
    assert not is_held(data)


def test_a_buffer_is_held_until_its_records_run_out():
    data = bytearray(2)
    records = struct.iter_unpack("B", data)
    assert is_held(data)
    assert list(records) == [(0,), (0,)]
    assert not is_held(data)


def test_a_buffer_is_held_while_a_thread_waits_to_fill_it():
    receivers = [
        lambda end, room: end.recv_into(room),
        lambda end, room: end.recvmsg_into([room]),
        lambda end, room: os.readv(end.fileno(), [room]),
        lambda end, room: io.FileIO(end.fileno(), closefd=False).readinto(room),
    ]

    def run(receive, end, room, done):
        receive(end, room)
        done.release()

    for receive in receivers:
        ours, theirs = socket.socketpair()
        room, done = bytearray(5), _thread.allocate_lock()
        done.acquire()
        _thread.start_new_thread(run, (receive, ours, room, done))
        for _ in range(100_000):
            try:
                room[:] = bytes(11 - len(room))  # five bytes and six by turns
            except BufferError:
                break
            done.acquire(timeout=0.001)
        else:
            raise AssertionError("the buffer was never held")
        theirs.send(b"hello")
        done.acquire()
        assert room[:5] == b"hello"
        ours.close()
        theirs.close()


def test_a_view_that_a_call_is_using_keeps_its_mapping_open():
    def close(match):
        with raises(BufferError):
            memory.close()
        return b"x"

    memory = mmap.mmap(-1, 2)
    assert re.sub(b"\0", close, memoryview(memory)) == b"xx"


def test_a_subclass_that_lends_its_own_memory_is_free_after_the_call():
    class Lender(bytearray):
        def __buffer__(self, flags):
            return super().__buffer__(flags)

        def __release_buffer__(self, view):
            self.view = view

    data = Lender(b"abc")
    assert zlib.crc32(data) == zlib.crc32(b"abc")
    assert not is_held(data)
