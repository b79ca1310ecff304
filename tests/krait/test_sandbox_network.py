"""What --allow-net gives, and that it leads neither to the host's descriptors nor out of the granted folders.

Every socket that these tests aim at is one that they have made.
"""

import os
import socket

from support import run_python, temporary_directory

with open(__file__.rpartition("/")[0] + "/sandbox/prelude.py") as file:
    PRELUDE = file.read()


def check(program, *options, directory=None):
    source = f"{PRELUDE}import select, socket, struct\n{program}"
    status, output, errors = run_python("--allow-net", *options, "-c", source, directory=directory)
    assert status == 0, errors


def is_silent(sock):
    import select

    return not select.select([sock], [], [], 0)[0]


def test_the_hosts_descriptors_look_closed():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.set_inheritable(True)
        ours.send(b"private")
        check(f"""
fd = {theirs.fileno()}
one, other = socket.socketpair()
fails(errno.EBADF, socket.socket, -1, -1, -1, fd)
fails(errno.EBADF, socket.fromfd, fd, socket.AF_UNIX, socket.SOCK_STREAM)
fails(errno.EBADF, socket.close, fd)
fails(errno.EBADF, select.select, [fd], [], [], 0)
fails(errno.EBADF, select.epoll().register, fd)
for number in (fd, 1, os.open(os.__file__, os.O_RDONLY)):
    fails(errno.EBADF, socket.send_fds, one, [b"x"], [one.fileno(), number])
    fails(errno.EBADF, socket.dup, number)
poll = select.poll()
poll.register(fd)
assert poll.poll(0) == [(fd, select.POLLNVAL)]
""")
        assert theirs.recv(10) == b"private" and is_silent(ours)


def test_a_number_is_not_reused_while_a_socket_has_it():
    check("""
one, other = socket.socketpair()
number = one.fileno()
os.close(number)
assert number not in [sock.fileno() for sock in socket.socketpair()]
fails(errno.EBADF, one.send, b"x")
fails(errno.EBADF, one.close)
assert other.recv(1) == b""
""")


def test_its_own_descriptors_can_be_duplicated_passed_and_watched():
    check("""
one, other = socket.socketpair()
first, second = socket.socketpair()
with first.dup() as copy:
    socket.send_fds(one, [b"x"], [copy.fileno()])
[arrived] = socket.recv_fds(other, 1, 1)[1]
os.write(arrived, b"a")
socket.socket(fileno=arrived).send(b"b")
assert select.select([second, other], [], [], 0)[0] == [second] and second.recv(2) == b"ab"
""")


def test_unix_sockets_need_a_writable_folder():
    with temporary_directory() as root:
        for name in ("writable", "readable", "outside", "outside/deep"):
            os.mkdir(f"{root}/{name}")
        os.symlink("../outside", f"{root}/writable/out")
        os.symlink("../outside/socket", f"{root}/writable/link")
        os.symlink("outside/deep", f"{root}/detour")
        os.mkdir(f"{root}/outside/writable")
        hidden = f"\0{root}"
        servers = [socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) for _ in range(3)]
        for server, address in zip(servers, (f"{root}/outside/socket", f"{root}/readable/socket", hidden), strict=True):
            server.bind(address)
        program = f"""
sock = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
for path in ("outside/socket", "outside/missing", "readable/socket", "writable/link", "writable/out/socket",
             "writable/../outside/socket", {hidden!r}):
    grant = "write" if path.isprintable() else "all"
    denied(grant, sock.connect, path)
    denied(grant, sock.sendto, b"x", path)
    denied(grant, sock.sendmsg, [b"x"], [], 0, path)
    assert sock.connect_ex(path) == errno.EACCES
for path in ("outside/new", "readable/new", "writable/out/new", "detour/../writable/new"):
    denied("write", sock.bind, path)
denied("all", sock.bind, {hidden!r} + "new")

sock.bind("writable/mine")
sock.sendto(b"x", "writable/mine")
assert sock.recvfrom(1) == (b"x", "writable/mine")
server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
server.bind(os.path.abspath("writable/server"))
server.listen()
client.connect("writable/server")
assert client.getpeername() == os.path.abspath("writable/server")
"""
        check(program, "--allow-write=writable", "--allow-read=readable", directory=root)
        assert sorted(os.listdir(f"{root}/outside")) == ["deep", "socket", "writable"]
        assert not os.listdir(f"{root}/outside/writable")
        for server in servers:
            with server:
                assert is_silent(server)


def test_sockets_and_options_that_reach_further_need_the_sandbox_lifted():
    check("""
denied("all", socket.socket, socket.AF_NETLINK, socket.SOCK_RAW)
denied("all", socket.socket, socket.AF_PACKET, socket.SOCK_DGRAM)
denied("all", socket.socket, socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP)
sock = socket.socket()
SO_ATTACH_FILTER, TCP_ZEROCOPY_RECEIVE = 26, 35
denied("all", sock.setsockopt, socket.SOL_SOCKET, SO_ATTACH_FILTER, bytes(16))
denied("all", sock.getsockopt, socket.IPPROTO_TCP, TCP_ZEROCOPY_RECEIVE, 64)
for level, name in ((socket.SOL_SOCKET, socket.SO_REUSEPORT), (socket.IPPROTO_TCP, socket.TCP_NODELAY),
                    (socket.IPPROTO_TCP, socket.TCP_KEEPCNT), (socket.IPPROTO_IP, socket.IP_TTL)):
    sock.setsockopt(level, name, 1)
    assert sock.getsockopt(level, name) == 1
""")


def test_a_sandbox_leaves_its_host_half_of_the_descriptors_and_closes_its_own():
    program = """
import krait, os, resource
resource.setrlimit(resource.RLIMIT_NOFILE, (400, 400))
before = os.listdir("/proc/self/fd")
source = "import socket\\nkept = []\\n"
source += "try:\\n    while True: kept.append(socket.socket())\\nexcept OSError: print(len(kept))"
try:
    krait.VirtualMachine(allow_net=True, fuel=1_000_000).run_code(source + "\\nwhile True: pass")
except krait.LimitError:
    print(os.listdir("/proc/self/fd") == before)
"""
    assert run_python("-c", program) == (0, "200\nTrue\n", "")


def test_asyncio_serves_connections():
    check("""
import asyncio

async def echo(reader, writer):
    writer.write(await reader.readline())
    writer.close()

async def main():
    async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        writer.write(b"hello\\n")
        assert await reader.read() == b"hello\\n"
        writer.close()

asyncio.run(main())
""")


def test_certificates_to_trust_are_given_as_data():
    check("""
import ssl
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
denied("all", context.load_verify_locations, "authority.pem")
denied("all", context.load_verify_locations, capath=".")
try:
    context.load_verify_locations(cadata="nothing")
except ssl.SSLError as error:
    assert "does not contain a certificate" in str(error)
""")
