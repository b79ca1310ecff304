"""Bytecode that no compiler would write is refused, with the function, the offset and the reason."""

from support import raises

POP_TOP, PUSH_NULL, RETURN_VALUE, UNARY_NEGATIVE = 32, 34, 36, 41
JUMP_FORWARD, LIST_APPEND, LOAD_CONST, LOAD_FAST, POP_JUMP_IF_TRUE, YIELD_VALUE = 79, 80, 83, 85, 100, 118


def run(*instructions):
    def subject():
        unbound = None
        return unbound

    bytecode = bytes(byte for instruction in instructions for byte in instruction)
    subject.__code__ = subject.__code__.replace(co_code=bytecode, co_stacksize=2, co_qualname="subject")
    return subject()


def refuses(reason, *instructions):
    with raises(SystemError, f"bad bytecode in subject at offset {reason}"):
        run(*instructions)


def test_sound_code_runs():
    assert run((LOAD_CONST, 0), (RETURN_VALUE, 0)) is None


def test_operands_are_checked():
    refuses("0: the argument is out of range", (LOAD_CONST, 9), (RETURN_VALUE, 0))
    refuses("0: a jump or handler does not lead to an instruction", (JUMP_FORWARD, 9), (RETURN_VALUE, 0))


def test_stack_depth_is_checked():
    refuses("0: the stack underflows", (RETURN_VALUE, 0))
    refuses("4: the stack overflows", *[(LOAD_CONST, 0)] * 3, (RETURN_VALUE, 0))
    refuses("2: execution runs off the end", (LOAD_CONST, 0), (POP_TOP, 0))
    with raises(SystemError, "paths meet with different stack depths"):
        run((LOAD_CONST, 0), (POP_JUMP_IF_TRUE, 1), (0, 0), (LOAD_CONST, 0), (LOAD_CONST, 0), (RETURN_VALUE, 0))


def test_null_is_no_operand():
    refuses("2: an operand may be NULL", (PUSH_NULL, 0), (UNARY_NEGATIVE, 0), (RETURN_VALUE, 0))


def test_only_a_generator_yields():
    refuses("2: the frame can't be suspended here", (LOAD_CONST, 0), (YIELD_VALUE, 0), (RETURN_VALUE, 0))


def test_handlers_check_types():
    refuses("4: expected a list, found NoneType", (LOAD_CONST, 0), (LOAD_CONST, 0), (LIST_APPEND, 1), (RETURN_VALUE, 0))


def test_unchecked_load_of_an_unbound_variable_is_checked_anyway():
    with raises(UnboundLocalError, "'unbound'"):
        run((LOAD_FAST, 0), (RETURN_VALUE, 0))
