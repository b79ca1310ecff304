"""The C library's locale and message catalogues."""

import _locale

from support import raises


def test_the_c_locale_has_no_eras_and_no_digits_of_its_own():
    assert (_locale.nl_langinfo(_locale.ERA), _locale.nl_langinfo(_locale.ALT_DIGITS)) == ("", "")


def test_a_domain_is_bound_to_a_folder_and_an_encoding():
    assert _locale.bindtextdomain("test", "/some/where") == _locale.bindtextdomain("test", None) == "/some/where"
    assert _locale.bind_textdomain_codeset("test", None) is None
    assert _locale.bind_textdomain_codeset("test", "UTF-8") == "UTF-8"
    assert (_locale.textdomain(None), _locale.dgettext("test", "word")) == ("messages", "word")
    with raises(_locale.Error, "domain must be a non-empty string"):
        _locale.bindtextdomain("", None)
