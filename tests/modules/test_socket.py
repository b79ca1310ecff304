"""Sockets between this process and itself, and waiting for them."""

import _socket
import select

from support import raises, run_python, temporary_directory


def close_all(*sockets):
    for each in sockets:
        each.close()


def test_a_stream_connects_over_loopback():
    server, client = _socket.socket(), _socket.socket()
    server.bind(("127.0.0.1", 0))
    server.listen()
    client.settimeout(60)
    client.connect(server.getsockname())
    fd, address = server._accept()
    accepted = _socket.socket(fileno=fd)
    client.sendall(b"hello")
    assert (accepted.recv(100), accepted.family, address) == (b"hello", _socket.AF_INET, client.getsockname())
    close_all(server, client, accepted)


def test_a_datagram_names_its_sender():
    with temporary_directory() as folder:
        first, second = (_socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM) for _ in range(2))
        first.bind(f"{folder}/first")
        second.bind(f"{folder}/second")
        first.sendto(b"ping", f"{folder}/second")
        assert second.recvfrom(100) == (b"ping", f"{folder}/first")
        close_all(first, second)


def test_a_descriptor_travels_in_a_control_message():
    left, right = _socket.socketpair()
    left.sendmsg([b"a", b"b"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, left.fileno().to_bytes(4, "little"))])
    data, [(_, kind, number)], _, _ = right.recvmsg(10, _socket.CMSG_SPACE(4))
    copy = _socket.socket(fileno=int.from_bytes(number, "little"))
    copy.send(b"c")
    assert (data, kind, right.recv(1)) == (b"ab", _socket.SCM_RIGHTS, b"c")
    close_all(left, right, copy)


def test_a_timeout_and_not_blocking_are_different_errors():
    left, right = _socket.socketpair()
    left.settimeout(0.001)
    with raises(TimeoutError, "timed out"):
        left.recv(1)
    left.setblocking(False)
    with raises(BlockingIOError):
        left.recv(1)
    close_all(left, right)


def test_each_way_of_waiting_sees_the_same_readiness():
    left, right = _socket.socketpair()
    poll, epoll = select.poll(), select.epoll()
    poll.register(right, select.POLLIN)
    epoll.register(right, select.EPOLLIN)
    assert (select.select([right], [left], [], 0), poll.poll(0), epoll.poll(0)) == (([], [left], []), [], [])
    left.send(b"x")
    assert select.select([left, right], [], []) == ([right], [], [])
    assert poll.poll() == epoll.poll() == [(right.fileno(), select.POLLIN)]
    close_all(left, right, epoll)


def test_bad_addresses_are_named():
    unbound = _socket.socket()
    with raises(OverflowError, "bind(): port must be 0-65535."):
        unbound.bind(("127.0.0.1", 65536))
    with raises(TypeError, "AF_INET address must be tuple, not str"):
        unbound.bind("127.0.0.1")
    with raises(_socket.gaierror):
        _socket.getaddrinfo(b"not a number", 80, flags=_socket.AI_NUMERICHOST)
    unbound.close()


def test_addresses_are_packed_and_unpacked():
    assert _socket.inet_ntop(_socket.AF_INET6, _socket.inet_pton(_socket.AF_INET6, "0:0::0:1")) == "::1"
    assert _socket.inet_aton("127.0.0.1") == b"\x7f\0\0\1"


def test_a_thread_can_be_joined_that_waits_for_a_dropped_socket():
    program = """
import socket, threading
def talk():
    with socket.create_server(("127.0.0.1", 0)) as server:
        ours = socket.create_connection(server.getsockname())
        theirs, _ = server.accept()
    reader = threading.Thread(target=theirs.recv, args=[1])
    reader.start()
    return reader
talk().join()
"""
    assert run_python("-c", program) == (0, "", "")


def test_a_timeout_holds_after_a_duplicate_is_made_blocking():
    ours, theirs = _socket.socketpair()
    listener = _socket.socket()
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    for end, wait in (ours, lambda: ours.recv(1)), (listener, listener._accept):
        end.settimeout(0.01)
        duplicate = _socket.socket(fileno=_socket.dup(end.fileno()))
        duplicate.setblocking(True)
        with raises(TimeoutError):
            wait()
        duplicate.close()
    close_all(ours, theirs, listener)
