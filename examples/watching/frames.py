"""Each call has a frame: its own variables and stack."""

import sys


def digits(number):
    if number >= 10:
        return number % 10 + digits(number // 10)
    caller = sys._getframe(1)  # still there, waiting
    print(caller.f_locals["number"])
    return number


print(digits(472))
