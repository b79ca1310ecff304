"""pyexpat: events, encodings, damaged documents, and handlers that misbehave."""

import pyexpat

from support import raises


def events_of(document, *names, **settings):
    parser, events = pyexpat.ParserCreate(namespace_separator="}"), []
    for name in names:
        setattr(parser, name + "Handler", lambda *arguments: events.append(arguments))
    for name, value in settings.items():
        setattr(parser, name, value)
    parser.Parse(document, True)
    return events


def test_elements_attributes_and_text():
    events = events_of(
        '<a xmlns="u" k="é">x&amp;y<!--c--></a>',
        "StartElement",
        "CharacterData",
        "Comment",
        "EndElement",
        buffer_text=1,
    )
    assert events == [("u}a", {"k": "é"}), ("x&y",), ("c",), ("u}a",)]


def test_declarations():
    document = '<!DOCTYPE a [<!ELEMENT a (b|c)*><!ENTITY e "text">]><a/>'
    children = ((4, 0, "b", ()), (4, 0, "c", ()))
    assert events_of(document, "ElementDecl", "EntityDecl") == [
        ("a", (5, 2, None, children)),
        ("e", 0, "text", None, None, None, None),
    ]


def test_declared_encodings():
    for encoding in ("utf-8", "utf-16", "cp1252"):
        document = f'<?xml version="1.0" encoding="{encoding}"?><a>€</a>'
        assert events_of(document.encode(encoding), "CharacterData") == [("€",)]
        assert events_of(document, "CharacterData") == [("€",)]


def test_damage_is_reported_with_its_place():
    with raises(pyexpat.ExpatError, "mismatched tag: line 2, column 2") as caught:
        events_of("<a>\n</b>")
    assert (caught.value.lineno, caught.value.offset) == (2, 2)
    assert pyexpat.errors.messages[caught.value.code] == pyexpat.errors.XML_ERROR_TAG_MISMATCH


def test_exception_in_a_handler_ends_the_parse():
    seen = []

    def start(name, attributes):
        seen.append(name)
        raise KeyError(name)

    with raises(KeyError):
        events_of("<a><b/></a>", StartElementHandler=start)
    assert seen == ["a"]


def test_external_entity_has_a_parser_of_its_own():
    parser, texts = pyexpat.ParserCreate(), []
    parser.CharacterDataHandler = texts.append
    parser.ExternalEntityRefHandler = lambda context, *_: parser.ExternalEntityParserCreate(context).Parse("in", True)
    parser.Parse('<!DOCTYPE a [<!ENTITY e SYSTEM "e.xml">]><a>&e;</a>', True)
    assert texts == ["in"]


def test_handler_removed_in_the_middle_of_long_text():
    parser, texts = pyexpat.ParserCreate(), []

    def once(text):
        texts.append(text)
        parser.CharacterDataHandler = None

    parser.CharacterDataHandler = once
    parser.Parse(f"<a>{'x' * 5000}</a>".encode("utf-16"), True)
    assert len(texts) == 1
