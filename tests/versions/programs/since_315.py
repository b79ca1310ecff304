"""Lazy imports, and unpacking in comprehensions."""

import sys

lazy import colorsys
lazy from keyword import iskeyword
lazy import no_such_module

assert "colorsys" not in sys.modules
assert colorsys.rgb_to_hls(0, 0, 0) == (0, 0, 0) and "colorsys" in sys.modules
assert iskeyword("if")
try:
    no_such_module
except ImportError as error:
    assert error.name == "no_such_module"
else:
    raise AssertionError
assert [*pair for pair in ((1, 2), (3, 4))] == [1, 2, 3, 4]
print("ok")
