/* The Unicode tables, as a whole. tests/modules/test_unicodedata.py checks particular characters. */
#include "base/unicode.h"

#include "base/utf8.h"
#include "check.h"

static void every_name_finds_its_character(void **state)
{
    size_t named = 0;

    for (uint32_t code_point = 0, found; code_point <= MAX_CODE_POINT; code_point++) {
        char name[UNICODE_NAME_SIZE];
        size_t size = unicode_name(code_point, name);

        named += size > 0;
        assert_true(!size || (unicode_lookup(name, size, &found) && found == code_point));
    }
    assert_int_equal(named, 143668);
}

static void classes_agree_with_categories(void **state)
{
    for (uint32_t code_point = 0; code_point <= MAX_CODE_POINT; code_point++) {
        const UnicodeProperties *properties = unicode_properties(code_point, UNICODE_CURRENT);

        assert_true(unicode_is(code_point, UNICODE_ALPHA) == (properties->category[0] == 'L'));
        assert_true(unicode_is(code_point, UNICODE_DECIMAL) == (strcmp(properties->category, "Nd") == 0));
        assert_true(unicode_is(code_point, UNICODE_NUMERIC) == (properties->numeric != 0));
        assert_true(unicode_decimal(code_point) == properties->decimal);
    }
}

static void the_quick_check_never_passes_what_would_change(void **state)
{
    for (uint32_t code_point = 0; code_point < 0x30000; code_point++) {
        char text[UTF8_MAX_WIDTH];
        size_t size = utf8_encode(text, code_point);
        uint32_t normal[2 * UNICODE_MAX_DECOMPOSITION_LENGTH];

        for (UnicodeForm form = FORM_NFC; form <= FORM_NFKD; form++) {
            size_t length = unicode_normalize(text, size, form, UNICODE_CURRENT, normal);
            assert_true(length <= unicode_normalize_room(text, size, form));
            assert_true(!unicode_is_surely_normalized(text, size, form) || (length == 1 && normal[0] == code_point));
        }
    }
}

static void case_mappings_may_expand(void **state)
{
    uint32_t mapped[UNICODE_MAX_CASE_LENGTH];

    assert_int_equal(unicode_map_case(0xFB03, CASE_TITLE, mapped), 3);
    assert_true(mapped[0] == 'F' && mapped[1] == 'f' && mapped[2] == 'i');
    assert_int_equal(unicode_to_lower(0x130), 'i');
    assert_int_equal(unicode_to_upper(0x10428), 0x10400);
}

TESTS(TEST(every_name_finds_its_character), TEST(classes_agree_with_categories),
      TEST(the_quick_check_never_passes_what_would_change), TEST(case_mappings_may_expand))
