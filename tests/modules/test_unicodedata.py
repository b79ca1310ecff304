"""Particular characters of the Unicode database, and normalisation."""

import unicodedata

from support import raises


def test_properties():
    assert [unicodedata.category(c) for c in "a1 \u0301\U0002ebf0\U0010ffff"] == ["Ll", "Nd", "Zs", "Mn", "Lo", "Cn"]
    assert (unicodedata.numeric("⅛"), unicodedata.digit("²"), unicodedata.decimal("²", None)) == (0.125, 2, None)
    assert (unicodedata.bidirectional("א"), unicodedata.east_asian_width("中"), unicodedata.mirrored("(")) == (
        "R",
        "W",
        1,
    )
    assert unicodedata.decomposition("¼") == "<fraction> 0031 2044 0034"


def test_names_go_both_ways():
    for character, name in [("🐍", "SNAKE"), ("한", "HANGUL SYLLABLE HAN"), ("中", "CJK UNIFIED IDEOGRAPH-4E2D")]:
        assert (unicodedata.name(character), unicodedata.lookup(name)) == (name, character)


def test_lookup_knows_aliases_and_sequences():
    assert unicodedata.lookup("line feed") == "\n"
    assert unicodedata.lookup("KEYCAP DIGIT ONE") == "1\ufe0f\u20e3"
    with raises(KeyError, "undefined character name 'SNAK'"):
        unicodedata.lookup("SNAK")


def test_the_four_forms_differ():
    forms = [unicodedata.normalize(form, "\u1e9b\u0323") for form in ("NFC", "NFD", "NFKC", "NFKD")]
    assert forms == ["\u1e9b\u0323", "\u017f\u0323\u0307", "\u1e69", "s\u0323\u0307"]


def test_a_mark_of_the_same_class_blocks_composition():
    assert unicodedata.normalize("NFC", "a\u0305\u0301") == "a\u0305\u0301"
    assert unicodedata.normalize("NFC", "a\u0316\u0301") == "\u00e1\u0316"


def test_hangul_is_composed_by_rule():
    assert unicodedata.normalize("NFD", "한") == "\u1112\u1161\u11ab"
    assert unicodedata.normalize("NFC", "\u1112\u1161\u11ab") == "한"


def test_the_old_edition_lacks_newer_characters():
    assert (unicodedata.ucd_3_2_0.category("🐍"), unicodedata.ucd_3_2_0.name("🐍", None)) == ("Cn", None)
    assert unicodedata.ucd_3_2_0.normalize("NFD", "\U0002f868") == "\U0002136a"
