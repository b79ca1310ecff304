"""Collect and run a generated suite with pytest: fixtures, parameters and rewritten assertions."""

import contextlib
import io
import tempfile
from pathlib import Path

import pytest

MODULE = """
import pytest

@pytest.fixture
def numbers():
    return list(range(20))

@pytest.mark.parametrize("n", range(40))
def test_sum(numbers, n):
    assert sum(numbers) + n == 190 + n

class TestErrors:
    @pytest.mark.parametrize("key", "abcdefghij")
    def test_missing(self, key):
        with pytest.raises(KeyError, match=key):
            {}[key]
"""

with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as report:
    for number in range(20):
        Path(folder, f"test_{number}.py").write_text(MODULE)
    status = pytest.main(["-q", "-p", "no:cacheprovider", folder])
print(int(status), report.getvalue().splitlines()[-1].partition(" in ")[0])
