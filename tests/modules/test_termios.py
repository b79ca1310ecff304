"""Terminals, through a pseudo-terminal."""

import posix
import termios

from support import raises


def test_without_canonical_mode_a_key_arrives_before_its_line_ends():
    controller, terminal = posix.openpty()
    settings = termios.tcgetattr(terminal)
    settings[3] &= ~(termios.ICANON | termios.ECHO)
    settings[6][termios.VMIN] = 1
    termios.tcsetattr(terminal, termios.TCSANOW, settings)
    posix.write(controller, b"k")
    assert (posix.read(terminal, 10), termios.tcgetattr(terminal)[6][termios.VMIN]) == (b"k", 1)
    posix.close(controller)
    posix.close(terminal)


def test_a_terminal_has_a_size_and_is_line_buffered():
    controller, terminal = posix.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    assert posix.get_terminal_size(terminal) == (80, 24)
    with open(terminal, "w") as file:
        assert file.isatty() and file.line_buffering
    posix.close(controller)


def test_a_file_is_not_a_terminal():
    with open(__file__) as file, raises(termios.error):
        termios.tcgetattr(file)
