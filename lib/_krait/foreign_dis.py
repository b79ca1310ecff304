"""The parts of dis for code of other versions of CPython, whose opcodes are not in the opcode module."""

import dis
from collections.abc import Iterator
from types import CodeType
from typing import Any

import _krait_bytecode  # type: ignore[import-not-found]

COMMON_CONSTANTS = (AssertionError, NotImplementedError, tuple, all, any, list, set, None, "", True, False, -1)


class Instruction(dis.Instruction):
    """Has what dis.Instruction would work out from 3.13's tables."""

    # An instance's attributes can't hide a property, so these do.
    end_offset: int = 0
    jump_target: int | None = None  # type: ignore[assignment]

    def __new__(cls, *fields: Any, end_offset: int = 0, jump_target: int | None = None) -> "Instruction":
        self = super().__new__(cls, *fields)
        self.end_offset, self.jump_target = end_offset, jump_target
        return self

    @property
    def baseopcode(self) -> int:
        return self.opcode

    @property
    def baseopname(self) -> str:
        return self.opname


def instructions(code: CodeType, first_line: int | None) -> Iterator[Instruction]:
    shift = 0 if first_line is None else first_line - code.co_firstlineno
    positions = dict(enumerate(code.co_positions()))
    start = None
    for *operation, offset, starts_line, label, end, target in _krait_bytecode.instructions(code):
        position = dis.Positions(*positions.get(offset // 2, ()))
        line = None if position.lineno is None else position.lineno + shift
        if operation[0] == "LOAD_COMMON_CONSTANT":
            operation[3] = COMMON_CONSTANTS[operation[2]]
        start = offset if start is None else start
        yield Instruction(
            *operation, offset, start, starts_line, line, label, position, end_offset=end, jump_target=target
        )
        if operation[0] != "EXTENDED_ARG":
            start = None
