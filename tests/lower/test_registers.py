"""Stack slots that only name a variable keep the value that they were loaded with."""

from support import raises


def test_rotation_of_variables():
    a, b, c = 1, 2, 3
    a, b, c = b, c, a
    a, b = b, a + b
    assert (a, b, c) == (3, 5, 1)


def test_operand_survives_a_store_to_its_variable():
    value = 1
    assert [value, (value := value + 1), value + (value := 10), value] == [1, 2, 12, 10]


def test_repeated_target_takes_the_last_value():
    a, a = [1, 2]
    b, c, b = iter("xyz")
    assert (a, b, c) == (2, "z", "y")


def test_augmented_subscript_with_a_branch_in_its_operand():
    items, index = [1, 2], 0
    for flag in (True, False):
        items[index] += 10 if flag else (index := 1)
    assert items == [12, 2]


def test_chained_comparison_evaluates_the_middle_once():
    middle = iter([2, 9]).__next__
    assert [1 < middle() < 3, 1 < middle() < 3] == [True, False]


def test_variable_bound_on_one_path_only():
    def read(bind):
        if bind:
            value = 1
        return value

    assert read(True) == 1
    with raises(UnboundLocalError, "cannot access local variable 'value'"):
        read(False)


def test_more_temporaries_than_the_liveness_mask_has_bits():
    nested = "".join(f"[str({number})] + (" for number in range(50)) + "[]" + ")" * 50
    assert eval(nested) == [str(number) for number in range(50)]


def test_a_function_with_very_many_variables_knows_which_are_unbound():
    names = [f"v{number}" for number in range(300)]
    source = f"""
def outer(shared):
    def function({", ".join(names)}, way):
        late = 1
        for _ in "ab":
            squares = [v299 * v299 for v299 in (2, 3)]
            if way == 1:
                del late
            elif way == 2:
                del v299
            result = late, v299, squares, shared, (lambda: v298)()
        return result
    return function
"""
    space = {}
    exec(source, space)
    function = space["outer"]("shared")
    assert function(*range(300), 0) == (1, 299, [4, 9], "shared", 298)
    for way, name in (1, "'late'"), (2, "'v299'"):
        with raises(UnboundLocalError, name):
            function(*range(300), way)
