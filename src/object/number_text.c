/* Prepares the text that int(), float() and complex() read. */
#include "object/number_text.h"

#include "base/unicode.h"
#include "base/utf8.h"
#include "object/buffer.h"
#include "object/str.h"

static char ascii_twin(uint32_t code_point)
{
    if (code_point < 0x80)
        return (char)code_point;
    if (unicode_is(code_point, UNICODE_SPACE))
        return ' ';
    int digit = unicode_decimal(code_point);
    return (char)(digit < 0 ? '?' : '0' + digit);
}

Span numeric_text(Vm *vm, Value value)
{
    if (!is_str(value))
        return has_buffer(vm, value) ? buffer_span(vm, value) : (Span){0};
    const Str *str = as_str(value);
    if (str_is_ascii(str))
        return (Span){(char *)str->data, str->size};

    char *text = heap_payload(vm, str->length);
    const char *cursor = str->data;
    for (size_t i = 0; i < str->length; i++)
        text[i] = ascii_twin(utf8_decode(&cursor));
    return (Span){text, str->length};
}

static bool is_ascii_space(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

Span numeric_text_trim(const char *text, size_t size)
{
    while (size && is_ascii_space(text[size - 1]))
        size--;
    for (; size && is_ascii_space(*text); size--)
        text++;
    return (Span){(char *)text, size};
}

Span numeric_text_without_underscores(Vm *vm, Span text)
{
    if (!memchr(text.data, '_', text.size))
        return text;
    Span plain = {heap_payload(vm, text.size), 0};
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '_')
            plain.data[plain.size++] = text.data[i];
        else if (!i || i + 1 == text.size || digit_value(text.data[i - 1]) > 9 || digit_value(text.data[i + 1]) > 9)
            return (Span){0};
    }
    return plain;
}
