"""The blocks of bytecode before 3.11: a misuse that no compiler would write is refused, with the reason."""

import marshal
import sys

from support import raises, temporary_directory

DUP_TOP, BEGIN_FINALLY, BREAK_LOOP, WITH_CLEANUP_START, RETURN_VALUE = 4, 53, 80, 81, 83
POP_BLOCK, END_FINALLY, POP_EXCEPT, STORE_NAME, LOAD_CONST, JUMP_ABSOLUTE = 87, 88, 89, 90, 100, 113
POP_JUMP_IF_TRUE, SETUP_LOOP, SETUP_FINALLY, MAKE_FUNCTION, CALL_FINALLY = 115, 120, 122, 132, 162
RERAISE_39, BUILD_TUPLE, BUILD_LIST, BUILD_SET, BUILD_MAP, EXTENDED_ARG = 48, 102, 103, 104, 105, 144
MAGIC = {"3.7": 3394, "3.8": 3413, "3.9": 3425}
NONE, SEVEN = (LOAD_CONST, 0), (LOAD_CONST, 1)
END = NONE, (RETURN_VALUE, 0)


def module_file(version, bytecode):
    counts = [0] * (3 if version == "3.7" else 4) + [20, 0]
    parts = [bytecode, (None, 7), ("result",), (), (), (), "subject.py", "subject"]
    code = b"c" + b"".join(count.to_bytes(4, "little") for count in counts)
    code += b"".join(marshal.dumps(part, 2) for part in parts) + bytes(4) + marshal.dumps(b"", 2)
    return MAGIC[version].to_bytes(2, "little") + b"\r\n" + bytes(12) + code


def run(version, *instructions):
    """Runs the instructions as a module, and gives what they stored."""
    bytecode = b"".join(bytes(each) if isinstance(each, tuple) else bytes([each, 0]) for each in instructions)
    with temporary_directory() as folder:
        with open(folder + "/subject.pyc", "wb") as file:
            file.write(module_file(version, bytecode))
        sys.path.insert(0, folder)
        try:
            return __import__("subject").result
        finally:
            sys.path.remove(folder)
            sys.modules.pop("subject", None)


def refuses(version, reason, *instructions):
    with raises(SystemError, f"bad bytecode in subject at offset {reason}"):
        run(version, *instructions)


def test_break_runs_a_finally_clause_on_its_way():
    body = (SETUP_FINALLY, 2), BREAK_LOOP, SEVEN, STORE_NAME, END_FINALLY
    assert run("3.7", (SETUP_LOOP, 10), *body, *END) == 7


def test_called_finally_clause_comes_back():
    assert run("3.8", (SETUP_FINALLY, 8), POP_BLOCK, (CALL_FINALLY, 4), *END, SEVEN, STORE_NAME, END_FINALLY) == 7


def test_display_may_be_longer_than_the_stack_is_deep():
    def build(opcode, count):
        return run("3.8", *[NONE, SEVEN] * 4500, (EXTENDED_ARG, count >> 8), (opcode, count & 255), STORE_NAME, *END)

    assert build(BUILD_LIST, 9000) == [None, 7] * 4500
    assert build(BUILD_TUPLE, 9000) == (None, 7) * 4500
    assert (build(BUILD_SET, 9000), build(BUILD_MAP, 4500)) == ({None, 7}, {None: 7})
    with raises(SystemError, "the stack underflows"):
        build(BUILD_LIST, 9001)


def test_a_block_must_be_open():
    refuses("3.8", "0: there is no block to pop", POP_BLOCK, *END)
    refuses("3.7", "0: there is no loop to leave", BREAK_LOOP)
    refuses("3.8", "0: there is no finally clause to call", CALL_FINALLY, *END)
    refuses("3.9", "0: this is not in an except or finally clause", POP_EXCEPT, *END)


def test_a_clause_must_find_its_record():
    refuses("3.8", "2: the stack is not as its clause found it", NONE, END_FINALLY, *END)
    refuses("3.8", "4: the stack is not as its clause found it", BEGIN_FINALLY, NONE, END_FINALLY, *END)
    refuses("3.8", "2: the stack underflows", BEGIN_FINALLY, WITH_CLEANUP_START, *END)


def test_paths_must_agree_on_the_blocks():
    refuses("3.7", "4: paths meet in different blocks", NONE, (POP_JUMP_IF_TRUE, 6), SETUP_LOOP, *END)
    refuses("3.7", "2: paths meet in different blocks", SETUP_LOOP, JUMP_ABSOLUTE)


def test_nesting_is_bounded():
    refuses("3.7", "128: the blocks are nested too deeply", *[SETUP_LOOP] * 100, *END)


def test_jumps_must_land_on_instructions():
    refuses("3.8", "0: a jump or handler does not lead to an instruction", (JUMP_ABSOLUTE, 3), *END)
    refuses("3.8", "0: a jump or handler does not lead to an instruction", (SETUP_FINALLY, 200), *END)


def test_only_an_exception_is_raised_again():
    refuses("3.9", "6: expected an exception, found int", SEVEN, DUP_TOP, DUP_TOP, RERAISE_39)


def test_a_function_needs_a_constant_name():
    refuses("3.8", "4: a function's name is not a constant str", NONE, SEVEN, MAKE_FUNCTION, RETURN_VALUE)
