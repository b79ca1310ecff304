"""str against a list of code points as the model: random text of every width, surrogates included."""

from support import raises

ALPHABETS = ["ab ", "aé\0", "a€\uffff", "ß\U0001f40d€a", "\ud800\udc00a\U00010000"]


class Dice:
    def __init__(self, seed):
        self.seed = seed

    def below(self, bound):
        self.seed = (self.seed * 1103515245 + 12345) % 2**31
        return (self.seed >> 8) % bound

    def points(self, alphabet, longest):
        return [ord(alphabet[self.below(len(alphabet))]) for _ in range(self.below(longest + 1))]

    def index(self, length):
        return self.below(2 * length + 5) - length - 2


def text(points):
    return "".join(map(chr, points))


def points(string):
    return [ord(character) for character in string]


def samples(longest):
    dice = Dice(11)
    for alphabet in ALPHABETS * 12:
        yield dice, dice.points(alphabet, longest), dice.points(alphabet, 2)


def places(model, part):
    return [at for at in range(len(model) - len(part) + 1) if model[at : at + len(part)] == part]


def pieces(model, separator):
    found, start = [], 0
    for at in places(model, separator):
        if at >= start:
            found.append(model[start:at])
            start = at + len(separator)
    return [*found, model[start:]]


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


def test_surrogates_are_never_joined():
    high, low = "\ud83d", "\ude00"
    assert len(high + low) == 2 and high + low != "😀"
    assert (high + low).encode("utf-16", "surrogatepass").decode("utf-16") == "😀"
    with raises(UnicodeEncodeError, "in position 1-2: surrogates not allowed"):
        ("é" + high + low).encode()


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
