"""A VM that can't use signals waits in its own way. It must be stoppable, and otherwise behave as the system does."""

import posix

from support import run_python, temporary_directory

with open(__file__.rpartition("/")[0] + "/sandbox/prelude.py") as file:
    PRELUDE = file.read()

SETUP = """
import socket, struct, threading, time
one, other = socket.socketpair()
server = socket.socket(socket.AF_UNIX)
server.bind("server")
server.listen(0)
BIG = bytes(range(256)) * 8000

def later(function, *arguments):
    thread = threading.Timer(0.03, function, arguments)
    thread.start()
    return thread
"""

SANDBOX = {"allow_net": True, "allow_threads": True, "allow_write": [".", "pipe"]}
NO_SANDBOX = {"allow_all": True}

BLOCKED = {
    "recv": ("one.recv(1)", SANDBOX),
    "recv_of_all": ("other.send(b'x'); one.recv(2, socket.MSG_WAITALL)", SANDBOX),
    "peek_at_all": ("other.send(b'x'); one.recv(2, socket.MSG_WAITALL | socket.MSG_PEEK)", SANDBOX),
    "send": ("one.send(BIG * 10)", SANDBOX),
    "read_of_socket": ("os.read(one.fileno(), 1)", SANDBOX),
    "accept": ("server.accept()", SANDBOX),
    "connect": ("[sock.connect('server') or sock for sock in map(socket.socket, [socket.AF_UNIX] * 9)]", SANDBOX),
    "open_to_write": ("open('pipe', 'w')", SANDBOX),
    "open_to_read": ("open('pipe').read()", SANDBOX),
    "write_to_named_pipe": ("os.write(os.open('pipe', os.O_RDWR), BIG)", SANDBOX),
    "read_of_pipe": ("os.read(os.pipe()[0], 1)", NO_SANDBOX),
    "buffered_write_to_pipe": ("file = open(os.pipe()[1], 'w')\nwhile True: file.write('text')", NO_SANDBOX),
    "readv": ("os.readv(os.pipe()[0], [bytearray(1)])", NO_SANDBOX),
    "writev": ("os.writev(os.pipe()[1], [b'', BIG, BIG])", NO_SANDBOX),
    "wait_for_child": ("import subprocess; subprocess.run(['cat'], stdin=os.pipe()[0])", NO_SANDBOX),
    "read_of_terminal": ("os.read(os.openpty()[1], 1)", NO_SANDBOX),
}

FAITHFUL = {
    "a_send_is_whole": (
        "later(lambda: other.sendmsg([BIG, b'', BIG]) == 2 * len(BIG) or other.close())\n"
        "assert one.recv(2 * len(BIG), socket.MSG_WAITALL) == BIG * 2",
        SANDBOX,
    ),
    "a_peek_waits_for_all": (
        "other.send(b'a'); later(other.send, b'b')\nassert one.recv(2, socket.MSG_WAITALL | socket.MSG_PEEK) == b'ab'",
        SANDBOX,
    ),
    "the_systems_own_timeout_holds": (
        "one.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack('ll', 0, 30000))\n"
        "fails(errno.EAGAIN, one.recv, 1)",
        SANDBOX,
    ),
    "what_cannot_wait_does_not": (
        "fails(errno.EAGAIN, one.recv, 1, socket.MSG_DONTWAIT); fails(errno.EINVAL, one.accept)\n"
        "one.setblocking(False); fails(errno.EAGAIN, one.recv, 1)",
        SANDBOX,
    ),
    "a_connection_is_made_or_refused": (
        "listener, client = socket.socket(), socket.socket(); listener.bind(('localhost', 0))\n"
        "fails(errno.ECONNREFUSED, socket.socket().connect, listener.getsockname())\n"
        "listener.listen(); thread = later(client.connect, listener.getsockname())\n"
        "address = listener.accept()[1]; thread.join(); assert address == client.getsockname()",
        SANDBOX,
    ),
    "a_named_pipe_waits_for_its_writer": (
        "later(lambda: os.close((fd := os.open('pipe', os.O_WRONLY), os.write(fd, BIG))[0]))\n"
        "assert open('pipe', 'rb').read() == BIG",
        SANDBOX,
    ),
    "a_childs_status_is_given": (
        "import subprocess; assert subprocess.call('sleep 0.02; exit 7', shell=True) == 7",
        NO_SANDBOX,
    ),
    "the_wrong_end_of_a_pipe_fails": ("fails(errno.EBADF, os.read, os.pipe()[1], 1)", NO_SANDBOX),
}


def run_machine(source, grants, timeouts):
    """A busy machine may not get as far as the source in a short time, and then gets more."""
    source = f"{PRELUDE}{SETUP}open('reached', 'w').close()\n{source}"
    program = f"""
import krait, os
for timeout in {timeouts}:
    try:
        krait.VirtualMachine(timeout=timeout, **{grants}).run_code({source!r})
    except krait.LimitError as error:
        if os.path.exists("reached"):
            print(error.limit)
            break
        if os.path.exists("server"):
            os.unlink("server")
"""
    with temporary_directory() as root:
        posix.mkfifo(f"{root}/pipe")
        return run_python("--timeout=120", "-c", program, directory=root)


def make_test(source, grants, timeouts, output):
    def test():
        assert (result := run_machine(source, grants, timeouts)) == (0, output, ""), result

    return test


for name, case in BLOCKED.items():
    globals()[f"test_stop_in_{name}"] = make_test(*case, (0.1, 0.3, 1, 5, 25), "time\n")
for name, case in FAITHFUL.items():
    globals()[f"test_{name}"] = make_test(*case, (100,), "")
