"""Drive this interpreter through a pseudo-terminal, as a person at a keyboard would."""

import posix
import select
import termios
import time

from support import become_python

PATIENCE = 60  # seconds


class Terminal:
    def __init__(self, *arguments, **variables):
        self.fd, inner = posix.openpty()
        self.unread = b""
        termios.tcsetwinsize(inner, (40, 120))
        variables = {"TERM": "xterm", "NO_COLOR": "1"} | variables
        self.child = posix.fork()
        if self.child == 0:
            try:
                posix.login_tty(inner)
                become_python(arguments, variables)
            finally:
                posix._exit(127)
        posix.close(inner)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.child:
            posix.kill(self.child, 9)
            posix.waitpid(self.child, 0)
        posix.close(self.fd)

    def read_more(self, deadline):
        """Return False once the program has closed the terminal."""
        assert select.select([self.fd], [], [], max(deadline - time.monotonic(), 0))[0], f"stuck after {self.unread}"
        try:
            self.unread += posix.read(self.fd, 65536)
        except OSError:
            return False
        return True

    def expect(self, *texts):
        """Wait for each text to be shown in turn."""
        deadline = time.monotonic() + PATIENCE
        for text in texts:
            while text.encode() not in self.unread:
                assert self.read_more(deadline), f"ended without {text!r} after {self.unread}"
            self.unread = self.unread.partition(text.encode())[2]

    def type(self, keys, *replies):
        posix.write(self.fd, keys.encode())
        self.expect(*replies)

    def exit_status(self):
        deadline = time.monotonic() + PATIENCE
        while self.read_more(deadline):
            pass
        child, self.child = self.child, None
        return posix.waitstatus_to_exitcode(posix.waitpid(child, 0)[1])
