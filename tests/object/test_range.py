"""range and slice, checked against lists; and struct sequences."""

import sys
import time

from support import raises

BOUNDS = (None, -(2**70), -3, 0, 2, 2**70)


def count_by_hand(start, stop, step):
    items = []
    while start < stop if step > 0 else start > stop:
        items.append(start)
        start += step
    return items


def test_items_near_the_limits_of_a_word():
    for centre in (0, 2**62, -(2**62), 2**63):
        for start, stop, step in ((-4, 5, 3), (4, -5, -2), (-4, -1, 2**62 - 1), (1, 1, 1), (1, 0, 1)):
            numbers = range(centre + start, centre + stop, step)
            items = count_by_hand(centre + start, centre + stop, step)
            assert (list(numbers), list(reversed(numbers)), len(numbers)) == (items, items[::-1], len(items))


def test_slicing_a_range_agrees_with_slicing_its_list():
    numbers = range(3, 20, 4)
    for start in BOUNDS:
        for stop in BOUNDS:
            for step in (None, 2, -1, -(2**70)):
                assert list(numbers[start:stop:step]) == list(numbers)[start:stop:step]


def test_a_huge_range_is_searched_by_arithmetic():
    numbers = range(0, 10**30, 7)
    assert (7 * 10**20 in numbers, 10**20 in numbers, -7 in numbers) == (True, False, False)
    assert (numbers.index(7 * 10**20), numbers[-1]) == (10**20, 10**30 - 1)
    with raises(OverflowError):
        len(numbers)


def test_other_numbers_are_found_by_equality():
    assert (2.0 in range(3), 2.5 in range(3), range(3).count(1.0), range(1, 3).index(2.0)) == (True, False, 1, 1)


def test_ranges_with_the_same_items_are_equal():
    assert len({range(0), range(5, 1), range(1, 2), range(1, 3, 9), range(0, 5, 2), range(0, 6, 2)}) == 3


def test_a_zero_step_is_refused():
    with raises(ValueError, "range() arg 3 must not be zero"):
        range(1, 2, 0)
    with raises(ValueError, "slice step cannot be zero"):
        [][::0]


def test_slice_indices_takes_any_length():
    assert slice(None, None, -1).indices(10**30) == (10**30 - 1, -1, -1)
    assert slice(-2, 99).indices(5) == (3, 5, 1)


def test_a_struct_sequence_has_items_and_hidden_fields():
    moment = time.struct_time(range(9), {"tm_zone": "X" * 3})
    assert (tuple(moment), moment.tm_mon, moment.tm_zone, moment.tm_gmtoff) == (tuple(range(9)), 1, "XXX", None)
    assert repr(moment).startswith("time.struct_time(tm_year=0, tm_mon=1,")
    assert moment.__replace__(tm_year=7).__reduce__()[1] == ((7, *range(1, 9)), {"tm_zone": "XXX", "tm_gmtoff": None})


def test_a_struct_sequence_checks_what_it_is_made_from():
    with raises(TypeError, "time.struct_time() takes an at least 9-sequence (2-sequence given)"):
        time.struct_time((1, 2))
    with raises(TypeError, "cannot create 'sys.version_info' instances"):
        type(sys.version_info)(sys.version_info)
