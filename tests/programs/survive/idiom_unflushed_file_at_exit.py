"""Buffered files that are never flushed or closed are written out by the time of exit."""

import os
import sys


def second_stdout():
    return open(os.dup(sys.stdout.fileno()), "w", buffering=4096)


# The two lines are the same, so the order of the flushes does not matter.
second_stdout().write("written without a flush\n")
kept_until_exit = second_stdout()
kept_until_exit.write("written without a flush\n")
