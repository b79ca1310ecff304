"""The matcher behind re: each kind of step, the lookaheads that prune it, and words that are not sound."""

import _sre
import re

from support import raises, run_python


def spans(pattern, text, flags=0):
    return [match.span() for match in re.finditer(pattern, text, flags)]


def test_a_run_gives_back_what_the_rest_needs():
    assert re.match(r"(é*)(éa)", "éééa").groups() == ("éé", "éa")
    assert re.match(r"(.*?)(b+)$", "abcbb").groups() == ("abc", "bb")
    assert re.match(r"a{2,3}?b", "aaaab") is None
    assert re.match(r"a*+a", "aaa") is None


def test_what_follows_an_atomic_group_does_not_steer_it():
    assert re.match(r"(?>a|ab)c", "abc") is None
    assert re.match(r"(?>a*?)b", "ab") is None


def test_a_failed_way_leaves_no_capture():
    match = re.match(r"(?:(a)x|a)(?!(b)c)", "ab")
    assert match.groups() == (None, None)
    assert match.lastindex is None


def test_loops_count_their_rounds_and_end_on_an_empty_one():
    assert re.match(r"(?:(ab){2}c){2}", "ababcababc").span(1) == (7, 9)
    assert re.match(r"(a|)*", "aab").regs == ((0, 2), (2, 2))
    assert re.fullmatch(r"(?:a|b){1,2}?", "ab")


def test_references_conditions_and_looking_behind():
    assert re.match(r"(?i)(é)\1", "éÉ")
    assert spans(r"(<)?\w(?(1)>|!)", "<a> b! <c!") == [(0, 3), (4, 6), (8, 10)]
    assert spans(r"(?<=é.)x", "éax aax") == [(2, 3)]


def test_indexes_count_characters():
    match = re.compile(r"\w+").search("ää öö üü", 2, 4)
    assert (match.span(), match.pos, match.endpos, match[0]) == ((3, 4), 2, 4, "ö")


def test_an_empty_match_may_touch_the_one_before():
    assert re.sub(r"x*", "-", "axb") == "-a--b-"
    assert re.split(r"\b|(,)", "a,b") == ["", None, "a", None, "", ",", "", None, "b", None, ""]


def test_replacements():
    assert re.subn(rb"(?P<first>.)(.)", rb"\2\g<first>", bytearray(b"abcd")) == (b"badc", 2)
    assert re.sub("a", lambda match: None, "bab") == "bb"
    with raises(TypeError, "cannot use a string pattern on a bytes-like object"):
        re.match("a", b"a")


def test_a_match_outlives_the_shrinking_of_its_subject():
    subject = bytearray(b"xxabc")
    match = re.search(b"abc", subject)
    del subject[3:]
    assert match[0] == b"a"


def test_unsound_words_are_refused():
    for words in ([17, 9, 1], [13, 9, 0, 1], [7, 200, 1], [24, 5, 2, 1, 2, 1, 1], [99, 1]):
        with raises(RuntimeError, "invalid SRE code"):
            _sre.compile("", 0, words, 0, {}, ())


def test_a_long_subject_needs_no_c_stack():
    program = "import re; print(re.match('(a|bc)*?d', 'abc' * 100_000 + 'd').span(1))"
    assert run_python("-c", program) == (0, "(299998, 300000)\n", "")


def test_long_search_finds_what_matching_at_each_place_finds():
    import random

    chance = random.Random(7)
    atoms = ["a", "b", "é", "[ab]", "[^a]", "a?", "b{2,3}", "(?:ab|c)", "(a|bc)+", "c*?", r"\b", "(?=a)", "[bc]{3}"]
    for _ in range(300):
        pattern = re.compile("|".join("".join(chance.choices(atoms, k=4)) for _ in range(chance.randint(1, 2))))
        text = "".join(chance.choices("abcé ", k=60))
        expected = next(filter(None, (pattern.match(text, at) for at in range(61))), None)
        found = pattern.search(text)
        assert (found and found.span()) == (expected and expected.span()), (pattern, text)
