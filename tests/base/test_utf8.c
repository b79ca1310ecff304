/* UTF-8: every code point, malformed input, and the word-at-a-time scans at every alignment. */
#include "base/utf8.h"

#include "check.h"

static void every_code_point_survives_a_round_trip(void **state)
{
    for (uint32_t code_point = 0; code_point <= MAX_CODE_POINT; code_point++) {
        char text[UTF8_MAX_WIDTH];
        size_t size = utf8_encode(text, code_point);
        const char *at = text;

        assert_true(size == utf8_width(code_point) && size == utf8_lead_width(text[0]));
        assert_true(utf8_decode(&at) == code_point && at == text + size && utf8_back(at) == text);
        assert_true(utf8_valid_prefix(text, size, true) == size);
        assert_true(utf8_valid_prefix(text, size, false) == (is_surrogate(code_point) ? 0 : size));
        assert_true(utf8_find_surrogate(text, size) == (is_surrogate(code_point) ? 0 : size));
    }
}

static void validation_stops_at_what_is_malformed(void **state)
{
    static const char *const malformed[] = {
        "ab\x80", "ab\xC0\x80", "ab\xC2", "ab\xE0\x9F\xBF", "ab\xE2\x82z", "ab\xF0\x8F\xBF\xBF", "ab\xF4\x90\x80\x80",
        "ab\xFF"};

    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_int_equal(utf8_valid_prefix(malformed[i], strlen(malformed[i]), true), 2);
}

static void counting_and_advancing_agree_with_stepping(void **state)
{
    static const uint32_t samples[] = {'a', 0xE9, 0x20AC, 0x1F40D};
    char text[200 * UTF8_MAX_WIDTH];
    size_t offsets[201] = {0};
    uint64_t seed = 1;

    for (size_t i = 0; i < 200; i++)
        offsets[i + 1] = offsets[i] + utf8_encode(text + offsets[i], samples[next_random(&seed) % 4]);
    for (size_t from = 0; from <= 200; from++) {
        for (size_t to = from; to <= 200; to++) {
            assert_int_equal(utf8_count(text + offsets[from], offsets[to] - offsets[from]), to - from);
            assert_ptr_equal(utf8_advance(text + offsets[from], to - from), text + offsets[to]);
        }
    }
}

static void the_ascii_prefix_ends_at_the_first_high_byte(void **state)
{
    char text[50];

    for (size_t i = 0; i < sizeof text; i++) {
        memset(text, 'x', sizeof text);
        text[i] = (char)0x80;
        assert_int_equal(utf8_ascii_prefix(text, sizeof text), i);
        assert_true(utf8_is_ascii(text, i));
    }
}

TESTS(TEST(every_code_point_survives_a_round_trip), TEST(validation_stops_at_what_is_malformed),
      TEST(counting_and_advancing_agree_with_stepping), TEST(the_ascii_prefix_ends_at_the_first_high_byte))
