"""The native JSON scanner and encoder."""

import _json
import json

from support import raises


class Settings:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float, parse_int, parse_constant = float, int, str


def scan(text, start=0, **settings):
    return _json.make_scanner(type("Changed", (Settings,), settings))(text, start)


def encode(value, default=repr, indent=None, sort_keys=False, skipkeys=False, allow_nan=True):
    quote = _json.encode_basestring_ascii
    return "".join(_json.make_encoder({}, default, quote, indent, ":", ",", sort_keys, skipkeys, allow_nan)(value, 0))


def test_values_round_trip():
    value = {"a": [1, -2.5, 1e100, None, True, False, 10**30, -(2**62)], 'é\n"🐍': {}, "": [[], "\ud800"]}
    text = encode(value)
    assert text.isascii()
    assert scan(text) == (value, len(text))


def test_special_character_is_found_at_every_offset():
    for offset in range(35):
        text = "x" * offset + "\\\x1f\x7fé" + "y" * (35 - offset)
        assert _json.encode_basestring(text) == '"' + text.replace("\\\x1f", "\\\\\\u001f") + '"'
        assert scan(_json.encode_basestring_ascii(text))[0] == text


def test_indexes_count_characters():
    assert scan('éé ["é"] é', 3) == (["é"], 8)
    assert _json.scanstring('é"é\\t" ', 2) == ("é\t", 6)


def test_number_ends_where_it_stops_being_one():
    assert [scan(text) for text in ["01", "1.", "1e", "1e+2x", "-0"]] == [(0, 1), (1, 1), (1, 1), (100.0, 4), (0, 2)]


def test_missing_value_stops_at_its_index():
    with raises(StopIteration) as caught:
        scan('["é", -]')
    assert caught.value.value == 6


def test_hooks():
    assert scan('{"a": 1, "a": 2.0}', object_pairs_hook=tuple, parse_float=str)[0] == (("a", 1), ("a", "2.0"))
    assert scan('[{"a": -Infinity}]', object_hook=lambda members: members["a"])[0] == ["-Infinity"]


def test_keys_are_converted_sorted_or_skipped():
    assert encode({None: 0, 1.5: 0, False: 0, (): 0}, skipkeys=True) == '{"null":0,"1.5":0,"false":0}'
    assert encode({10: 0, 9: 0}, sort_keys=True) == '{"9":0,"10":0}'
    with raises(TypeError, "keys must be str, int, float, bool or None, not tuple"):
        encode({(): 0})


def test_indent():
    assert encode([{"a": []}, 1], indent=" ") == '[\n {\n  "a":[]\n },\n 1\n]'


def test_nan_may_be_refused():
    with raises(ValueError, "Out of range float values"):
        encode([float("nan")], allow_nan=False)


def test_cycle_is_found_but_sharing_is_allowed():
    shared = []
    assert encode([shared, [shared]]) == "[[],[[]]]"
    shared.append({"a": [shared]})
    with raises(ValueError, "Circular reference detected"):
        encode([[[[[shared]]]]])


def test_list_emptied_while_it_is_written():
    items = [object(), 1, 2]
    assert encode(items, default=lambda value: items.clear()) == "[null]"


def test_cycle_through_default_is_found():
    with raises(ValueError, "Circular reference detected"):
        json.dumps(len, default=lambda value: [value])
