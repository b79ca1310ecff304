"""str against a list of its characters, on seeded text that mixes every width of UTF-8 and lone surrogates."""

import random

from support import raises

ALPHABET = "ab \né€\ud83d\ude00😀"


def texts(seed, count=150, longest=12):
    draw = random.Random(seed)
    for _ in range(count):
        yield draw, "".join(draw.choices(ALPHABET, k=draw.randrange(longest)))


def places(text, part, start, stop):
    start, stop, _ = slice(start, stop).indices(len(text))
    return [at for at in range(start, stop - len(part) + 1) if list(text)[at : at + len(part)] == list(part)]


def test_indexes_and_slices_in_any_order():
    for draw, text in texts(1, count=30, longest=300):
        model = list(text)
        assert len(text) == len(model) and list(reversed(text)) == model[::-1]
        for _ in range(20 if text else 0):
            at = draw.randrange(-len(text), len(text))
            cut = slice(draw.randint(-320, 320), draw.randint(-320, 320), draw.choice([None, 2, -1, -7, 65]))
            assert text[at] == model[at]
            assert list(text[cut]) == model[cut]


def test_searches():
    for draw, text in texts(2):
        part = "".join(draw.choices(ALPHABET, k=draw.randint(1, 2)))
        start, stop = draw.randint(-12, 12), draw.randint(-12, 12)
        found = places(text, part, start, stop)
        assert text.find(part, start, stop) == min(found, default=-1)
        assert text.rfind(part, start, stop) == max(found, default=-1)
        assert text.startswith(part) == (0 in places(text, part, None, None))


def test_splitting_and_joining_undo_each_other():
    for draw, text in texts(3):
        separator, limit = draw.choice(ALPHABET), draw.randint(-1, 3)
        pieces = text.split(separator, limit)
        assert separator.join(pieces) == separator.join(text.rsplit(separator, limit)) == text
        assert "".join(text.partition(separator)) == "".join(text.splitlines(True)) == text
        assert text.replace(separator, "<€>", limit) == "<€>".join(pieces)
        assert len(text.split(separator)) == list(text).count(separator) + 1 == text.count(separator) + 1


def test_order_is_by_code_point():
    sample = [text for _, text in texts(4, longest=4)]
    assert sorted(sample) == sorted(sample, key=lambda text: [ord(character) for character in text])


def test_surrogates_are_never_joined():
    high, low = "\ud83d", "\ude00"
    assert len(high + low) == 2 and high + low != "😀"
    assert (high + low).encode("utf-16", "surrogatepass").decode("utf-16") == "😀"
    with raises(UnicodeEncodeError, "in position 1-2: surrogates not allowed"):
        ("é" + high + low).encode()


def test_other_forms_round_trip():
    for _, text in texts(5, count=60):
        assert eval(ascii(text)) == text.encode("utf-8", "surrogatepass").decode("utf-8", "surrogatepass") == text
        assert text.encode("unicode_escape").decode("unicode_escape") == text
        assert hash(text) == hash("".join(list(text)))


def test_appending_leaves_earlier_strings_alone():
    for draw, _ in texts(6, count=5):
        versions, models = ["x" * 300], [["x"] * 300]
        for _ in range(60):
            chosen = draw.choice([-1, -1, draw.randrange(len(versions))])
            text, more = versions[chosen], draw.choice(ALPHABET)
            text += more
            versions.append(text)
            models.append([*models[chosen], more])
        assert [list(text) for text in versions] == models


def test_case_can_change_the_length():
    assert ("ßŉ".upper(), "İ".lower(), "ẞﬁ".casefold()) == ("SSʼN", "i̇", "ssfi")
    assert ("ΟΔΟΣ ΣΑΣ.".lower(), "ǆa o'neil".title(), "ǆA".capitalize()) == ("οδος σας.", "ǅa O'Neil", "ǅa")


def test_padding_and_stripping_count_characters():
    assert ("é".center(4, "😀"), "-é".zfill(4), "é\t€".expandtabs(4)) == ("😀é😀😀", "-00é", "é   €")
    assert ("\u2003é\x1c".strip(), "é€aé".strip("€é"), "a\u2028b\x85".splitlines()) == ("é", "a", ["a", "b"])


def test_translation():
    assert "aé€".translate({97: "😀x", 233: None, 8364: 69}) == "😀xE"
    with raises(ValueError, "character mapping must be in range(0x110000)"):
        "a".translate({97: 0x110000})


def test_indexes_and_slices_in_any_order():
    for dice, model, _ in samples(300):
        string = text(model)
        assert len(string) == len(model) and points(reversed(string)) == model[::-1]
        for _ in range(6):
            start, stop, step = dice.index(len(model)), dice.index(len(model)), dice.below(7) - 3 or None
            assert points(string[start:stop:step]) == model[start:stop:step]
            if -len(model) <= start < len(model):
                assert ord(string[start]) == model[start]


def test_searches_give_code_point_indexes():
    for dice, model, part in samples(40):
        start, stop = sorted((dice.below(len(model) + 1), dice.below(len(model) + 1)))
        found = [start + at for at in places(model[start:stop], part)] or [-1]
        string, needle = text(model), text(part)
        assert (string.find(needle, start, stop), string.rfind(needle, start, stop)) == (found[0], found[-1])
        assert string.startswith(needle, start, stop) == (found[0] == start)
        assert string.endswith(needle, start, stop) == (found[-1] == stop - len(part) >= 0)


def test_splitting_counting_and_replacing_agree():
    for _, model, part in samples(40):
        separator = part or [ord("a")]
        string, expected = text(model), pieces(model, separator)
        assert [points(piece) for piece in string.split(text(separator))] == expected
        assert string.count(text(separator)) == len(expected) - 1
        assert string.replace(text(separator), "→") == "→".join(map(text, expected))


def test_order_equality_and_hash_go_by_code_points():
    models = [model for _, model, _ in samples(3)]
    assert [points(string) for string in sorted(map(text, models))] == sorted(models)
    assert len({text(model) for model in models}) == len({tuple(model) for model in models})


def test_appending_leaves_every_earlier_string_as_it_was():
    history = [("", [])]
    for dice, model, _ in samples(30):
        string, known = history[-1 if dice.below(4) else dice.below(len(history))]
        string += text(model)
        history.append((string, known + model))
    for string, known in history:
        assert points(string) == known and hash(string) == hash(text(known))


def test_encodings_make_the_round_trip():
    for _, model, _ in samples(20):
        string = text(model)
        assert eval(repr(string)) == string
        for codec in ("utf-8", "utf-32"):
            assert string.encode(codec, "surrogatepass").decode(codec, "surrogatepass") == string
