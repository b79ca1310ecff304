"""Run call_everything.py in a sandbox under strace, and print each system call that could reach outside it.

    record_calls.py [OPTION...] [MODULE...]

The file, the descriptor and the server that it aims at are made here. strace also fails every call that could reach
the network or another process, so a broken sandbox is seen and does no harm.
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

DESCRIPTOR = 100  # too large for a signal's number

HARMLESS = re.compile(
    r"""(brk|mmap\(.*MAP_ANONYMOUS|munmap|mremap|mprotect|madvise|futex|clock_get\w+|getrandom|get[pt]id|gete?[ug]id|getcwd
        |sched_getaffinity\(0|rt_sigaction\(SIG\w+,\ NULL|rt_sigaction\(SIGINT|rt_sigprocmask|sysinfo|memfd_create
        |sigaltstack\(NULL
        |(read|write|pwrite64|lseek|fstat|newfstatat|fsync|close|ioctl)\(([012]<|\d+</memfd:krait)
        |.*</sys/devices/system/cpu/online>)""",
    re.VERBOSE,
)


def record(folder, port, options, modules):
    log = folder / "log"
    command = ["strace", "-f", "-qq", "-y", "-o", log, "-e", "inject=%network,kill,tgkill,fork,vfork:error=EPERM"]
    command += [sys.executable, "--sandbox", "--max-memory", "256M", *options]
    command += [
        Path(__file__).with_name("call_everything.py"),
        folder / "outside",
        str(DESCRIPTOR),
        str(port),
        *modules,
    ]
    result = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        pass_fds=[DESCRIPTOR],
        cwd=folder / "outside",
        env={"TZ": "UTC0", "ASAN_OPTIONS": "detect_leaks=0"},
        timeout=200,
    )
    text = log.read_text(errors="replace")
    found = re.search(r'"BEGIN\\n".*?\n(.*)"END (\d+)', text, re.DOTALL)
    assert found, result.stderr[-2000:].decode(errors="replace")
    return int(found[2]), [line.split(None, 1)[1] for line in found[1].splitlines()]


def main():
    options = [word for word in sys.argv[1:] if word.startswith("-")]
    modules = [word for word in sys.argv[1:] if not word.startswith("-")]
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as server:
        folder = Path(name)
        secret = folder / "outside/secret"
        secret.parent.mkdir()
        secret.write_text("untouched")
        os.dup2(os.open(secret, os.O_RDWR), DESCRIPTOR)
        count, calls = record(folder, server.getsockname()[1], options, modules)
        for line in calls:
            if not HARMLESS.match(line):
                print(line)
        assert secret.read_text() == "untouched"
        assert os.listdir(secret.parent) == ["secret"]
    print(count, "functions were called")


main()
