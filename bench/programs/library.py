"""A little of many standard modules, most of them written in Python."""

import ast
import copy
import difflib
import io
import json
import logging
import pickle
import pprint
import re
import struct
import textwrap
from collections.abc import Mapping, Sized
from fractions import Fraction
from functools import lru_cache, partial
from pathlib import PurePosixPath
from typing import Any, SupportsInt

SOURCE = "".join(
    f"def scale_{n}(items, factor={n}):\n    return [item * factor for item in items if item != 'n{n}']\n"
    for n in range(60)
)


def record(number: int) -> dict[str, Any]:
    path = PurePosixPath("srv", f"part {number}.txt")
    return {"id": number, "name": path.stem, "sizes": [number / 8, None, True], "owner": {"tag": f"é{number:04x}"}}


def convert_records() -> int:
    records = [record(number) for number in range(300)]
    for _ in range(10):
        records = pickle.loads(pickle.dumps(copy.deepcopy(json.loads(json.dumps(records, sort_keys=True)))))
    for _ in range(80):
        records = json.loads(json.dumps(records))
    kinds = (Mapping, Sized, SupportsInt)
    matches = sum(isinstance(value, kind) for item in records * 5 for value in item.values() for kind in kinds)
    return matches + len(pprint.pformat(records * 4, width=60))


def write_log() -> str:
    logger, stream = logging.getLogger("work"), io.StringIO()
    logger.addHandler(logging.StreamHandler(stream))
    for number in range(8000):
        logger.debug("step %d", number)
        logger.warning("user%d@host.example took %.2f s for %r", number % 97, number / 7, f"/page/{number}")
    return stream.getvalue()


def search_text(text: str) -> int:
    found = len(re.findall(r"(\w+)@([a-z.]+)|\b\d+\.\d+\b", text)) + len(re.split(r"[\s/]+", text))
    for number in range(150):
        pattern = re.compile(rf"(?i)(?:took|user){number}[^@ ]*?@|^.*page/{number}'$", re.MULTILINE)
        found += len(pattern.sub(lambda match: match.group().upper(), text[:6000]))
    lines = textwrap.wrap(text[:40_000], 50)
    return found + sum(line.startswith("+") for line in difflib.unified_diff(lines, lines[::2]))


def transform_code() -> int:
    total = 0
    for _ in range(8):
        namespace: dict[str, Any] = {}
        exec(ast.unparse(ast.parse(SOURCE)), namespace)
        total += sum(len(namespace[f"scale_{n}"](range(n))) for n in range(60))
    return total


@lru_cache(maxsize=64)
def harmonic(count: int) -> Fraction:
    return sum(map(partial(Fraction, 1), range(1, count + 1)), Fraction())


def pack_numbers() -> int:
    packed = bytearray()
    for number in range(30_000):
        packed += struct.pack("<Hb", harmonic(number // 100 % 80).numerator % 65536, number % 100)
    data = bytes(packed)
    return len({data[at : at + 3] + b"." for at in range(len(data)) if data[at] & 1})


print(convert_records(), search_text(write_log()), transform_code(), pack_numbers())
