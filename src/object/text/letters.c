/* The methods that change the case of letters, and those that ask what class the characters are in. */
#include "object/text/text.h"

typedef enum CaseRule { RULE_LOWER, RULE_UPPER, RULE_FOLD, RULE_SWAP, RULE_CAPITALIZE, RULE_TITLE } CaseRule;

enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2, ASCII_CASE_BIT = 0x20 };

ALWAYS_INLINE UnicodeCase case_by_rule(CaseRule rule, bool is_first, bool follows_letter, bool is_upper)
{
    switch (rule) {
    case RULE_LOWER:
        return CASE_LOWER;
    case RULE_UPPER:
        return CASE_UPPER;
    case RULE_FOLD:
        return CASE_FOLD;
    case RULE_SWAP:
        return is_upper ? CASE_LOWER : CASE_UPPER;
    case RULE_CAPITALIZE:
        return is_first ? CASE_TITLE : CASE_LOWER;
    case RULE_TITLE:
        return follows_letter ? CASE_LOWER : CASE_TITLE;
    }
    UNREACHABLE();
}

/* Whether a sigma between these positions ends a word, and so has a lower case of its own. */
static bool is_final_sigma(const Text *text, const char *before, const char *after)
{
    unsigned classes = UNICODE_CASE_IGNORABLE;

    while (before > text->data && classes & UNICODE_CASE_IGNORABLE)
        classes = unicode_classes(text_previous(text, &before));
    if (classes & UNICODE_CASE_IGNORABLE || !(classes & UNICODE_CASED))
        return false;
    classes = UNICODE_CASE_IGNORABLE;
    while (after < text_end(text) && classes & UNICODE_CASE_IGNORABLE)
        classes = unicode_classes(text_next(text, &after));
    return classes & UNICODE_CASE_IGNORABLE || !(classes & UNICODE_CASED);
}

static Value change_wide_case(Vm *vm, const Text *text, CaseRule rule)
{
    Builder builder;
    unsigned previous = 0;

    builder_start(&builder);
    for (const char *at = text->data, *next = at; at < text_end(text); at = next) {
        uint32_t character = utf8_decode(&next), mapped[UNICODE_MAX_CASE_LENGTH] = {character};
        unsigned classes = text_classes(text, character);
        UnicodeCase to = case_by_rule(rule, at == text->data, previous & UNICODE_CASED, classes & UNICODE_UPPER);
        size_t count = 1;

        if (character == CAPITAL_SIGMA && to == CASE_LOWER && is_final_sigma(text, at, next))
            mapped[0] = FINAL_SIGMA;
        else if (rule != RULE_SWAP || classes & (UNICODE_UPPER | UNICODE_LOWER))
            count = unicode_map_case(character, to, mapped);
        for (size_t i = 0; i < count; i++)
            builder_add_code_point(vm, &builder, mapped[i]);
        previous = classes;
    }
    return to_value(builder_to_str(vm, &builder));
}

ALWAYS_INLINE Value change_case(Vm *vm, Value self, CaseRule rule)
{
    Text text = text_of(self);
    bool follows_letter = false;
    char *out;

    if (text.wide)
        return change_wide_case(vm, &text, rule);
    Value result = text_allocate(vm, text.kind, text.size, text.size, &out);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        bool is_letter = (uint8_t)((byte | ASCII_CASE_BIT) - 'a') <= 'z' - 'a';
        UnicodeCase to = case_by_rule(rule, i == 0, follows_letter, !(byte & ASCII_CASE_BIT));
        uint8_t case_bit = is_letter ? ASCII_CASE_BIT : 0;

        out[i] = (char)(to == CASE_LOWER || to == CASE_FOLD ? byte | case_bit : byte & ~case_bit);
        follows_letter = is_letter;
    }
    return result;
}

Value text_lower(Vm *vm, Value self, const Arg *arg)
{
    return change_case(vm, self, RULE_LOWER);
}

Value text_upper(Vm *vm, Value self, const Arg *arg)
{
    return change_case(vm, self, RULE_UPPER);
}

Value text_casefold(Vm *vm, Value self, const Arg *arg)
{
    return change_case(vm, self, RULE_FOLD);
}

Value text_swapcase(Vm *vm, Value self, const Arg *arg)
{
    return change_case(vm, self, RULE_SWAP);
}

Value text_capitalize(Vm *vm, Value self, const Arg *arg)
{
    return change_case(vm, self, RULE_CAPITALIZE);
}

Value text_title(Vm *vm, Value self, const Arg *arg)
{
    return change_case(vm, self, RULE_TITLE);
}

/* Whether there are characters, and each is in one of the classes. */
static Value is_all(Value self, unsigned classes)
{
    Text text = text_of(self);

    for (const char *at = text.data; at < text_end(&text);) {
        if (!(text_classes(&text, text_next(&text, &at)) & classes))
            return FALSE;
    }
    return bool_value(text.size);
}

Value text_isalnum(Vm *vm, Value self, const Arg *arg)
{
    return is_all(self, UNICODE_ALNUM);
}

Value text_isalpha(Vm *vm, Value self, const Arg *arg)
{
    return is_all(self, UNICODE_ALPHA);
}

Value text_isdecimal(Vm *vm, Value self, const Arg *arg)
{
    return is_all(self, UNICODE_DECIMAL);
}

Value text_isdigit(Vm *vm, Value self, const Arg *arg)
{
    return is_all(self, UNICODE_DIGIT);
}

Value text_isnumeric(Vm *vm, Value self, const Arg *arg)
{
    return is_all(self, UNICODE_NUMERIC);
}

Value text_isprintable(Vm *vm, Value self, const Arg *arg)
{
    return text_of(self).size ? is_all(self, UNICODE_PRINTABLE) : TRUE;
}

Value text_isascii(Vm *vm, Value self, const Arg *arg)
{
    Text text = text_of(self);
    return bool_value(text.kind == KIND_STR ? !text.wide : utf8_is_ascii(text.data, text.size));
}

Value text_isspace(Vm *vm, Value self, const Arg *arg)
{
    Text text = text_of(self);

    for (const char *at = text.data; at < text_end(&text);) {
        if (!text_is_space(&text, text_next(&text, &at)))
            return FALSE;
    }
    return bool_value(text.size);
}

static Value has_only_case(Value self, unsigned wanted)
{
    Text text = text_of(self);
    unsigned seen = 0;

    for (const char *at = text.data; at < text_end(&text) && !(seen & ~wanted);)
        seen |= text_classes(&text, text_next(&text, &at)) & UNICODE_CASED;
    return bool_value(seen == wanted);
}

Value text_islower(Vm *vm, Value self, const Arg *arg)
{
    return has_only_case(self, UNICODE_LOWER);
}

Value text_isupper(Vm *vm, Value self, const Arg *arg)
{
    return has_only_case(self, UNICODE_UPPER);
}

Value text_istitle(Vm *vm, Value self, const Arg *arg)
{
    Text text = text_of(self);
    bool follows_letter = false, has_letter = false;

    for (const char *at = text.data; at < text_end(&text);) {
        unsigned letter_case = text_classes(&text, text_next(&text, &at)) & UNICODE_CASED;
        if (letter_case && (letter_case == UNICODE_LOWER) != follows_letter)
            return FALSE;
        follows_letter = letter_case;
        has_letter |= follows_letter;
    }
    return bool_value(has_letter);
}
