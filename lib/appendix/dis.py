# Added by Krait. Code of another version of CPython is shown as that version shows it.
import _krait_bytecode

_native_disassemble, _native_instructions = disassemble, get_instructions
_native_iter, _native_listing = Bytecode.__iter__, Bytecode.dis


def _is_foreign(code: types.CodeType) -> bool:
    return isinstance(code, types.CodeType) and _krait_bytecode.version(code) != (3, 13)


def _foreign_instructions(code: types.CodeType, first_line: int | None) -> "Iterator[Instruction]":
    from _krait.foreign_dis import instructions

    return instructions(code, first_line)


def disassemble(co: types.CodeType, lasti: int = -1, *, file: "TextIO | None" = None, **options: bool) -> None:
    """Print the instructions of a code object. The options are show_caches, adaptive and show_offsets."""
    if _is_foreign(co):
        print(_krait_bytecode.listing(co, lasti), end="", file=file)
    else:
        _native_disassemble(co, lasti, file=file, **options)


def get_instructions(x: object, *, first_line: int | None = None, **options: bool) -> "Iterator[Instruction]":
    """Iterate over the instructions of a function, code or source. The options are show_caches and adaptive."""
    code = _get_code_object(x)
    if _is_foreign(code):
        return _foreign_instructions(code, first_line)
    return _native_instructions(code, first_line=first_line, **options)


def _iterate(self: Bytecode) -> "Iterator[Instruction]":
    return _foreign_instructions(self.codeobj, self.first_line) if _is_foreign(self.codeobj) else _native_iter(self)


def _listing(self: Bytecode) -> str:
    """The instructions as text."""
    if not _is_foreign(self.codeobj):
        return _native_listing(self)
    return _krait_bytecode.listing(self.codeobj, -1 if self.current_offset is None else self.current_offset)


disco, Bytecode.__iter__, Bytecode.dis = disassemble, _iterate, _listing
