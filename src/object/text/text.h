/* Text: the one view of a str, bytes or bytearray that their shared algorithms work on.
 *
 * Algorithms use byte offsets throughout. Only a `wide` text, a str that is not ASCII, has characters of more than one
 * byte. A view of a bytearray stays readable if the array is resized meanwhile. */
#pragma once

#include "base/unicode.h"
#include "base/utf8.h"
#include "object/builder.h"
#include "object/bytes.h"
#include "object/object.h"
#include "object/text/search.h"

typedef struct Text {
    const char *data;
    size_t size, length;
    Value owner;
    Kind kind; /* KIND_STR, KIND_BYTES or KIND_BYTEARRAY: the type of the results */
    bool wide;
} Text;

ALWAYS_INLINE Text text_of(Value value)
{
    Kind kind = as_object(value)->kind & ~KIND_DERIVED;

    if (LIKELY(kind == KIND_STR)) {
        const Str *str = as_str(value);
        return (Text){str->data, str->size, str->length, value, kind, !str_is_ascii(str)};
    }
    if (kind == KIND_BYTES)
        return (Text){as_bytes(value)->data, as_bytes(value)->size, as_bytes(value)->size, value, kind, false};
    const ByteArray *array = as_bytearray(value);
    return (Text){array->data, array->size, array->size, value, kind, false};
}

ALWAYS_INLINE const char *text_end(const Text *text)
{
    return text->data + text->size;
}

/* Reads the character at *cursor, and moves past it. */
ALWAYS_INLINE uint32_t text_next(const Text *text, const char **cursor)
{
    return text->wide ? utf8_decode(cursor) : (uint8_t) * (*cursor)++;
}

/* Moves *cursor back by one character, and reads it. */
ALWAYS_INLINE uint32_t text_previous(const Text *text, const char **cursor)
{
    if (!text->wide)
        return (uint8_t) * --*cursor;
    *cursor = utf8_back(*cursor);
    return utf8_peek(*cursor);
}

/* Bytes know only ASCII, and fewer kinds of space than it has in a str. */
ALWAYS_INLINE bool text_is_space(const Text *text, uint32_t character)
{
    if (text->kind == KIND_STR)
        return unicode_is(character, UNICODE_SPACE);
    return character == ' ' || character - '\t' <= '\r' - '\t';
}

ALWAYS_INLINE unsigned text_classes(const Text *text, uint32_t character)
{
    if (character < 0x80)
        return unicode_latin1_classes[character];
    return text->wide ? unicode_classes(character) : 0;
}

/* An argument of a method of `self`: a str for a str, else any bytes-like object. `complaint` is the TypeError for a
 * str's method, with %T for the argument. */
Text text_argument_slow(Vm *vm, Value self, Value argument, const char *complaint);

ALWAYS_INLINE Text text_argument(Vm *vm, Value self, Value argument, const char *complaint)
{
    if (LIKELY(is_str(self) ? is_str(argument) : is_bytes(argument)))
        return text_of(argument);
    return text_argument_slow(vm, self, argument, complaint);
}

/* A new object of this kind, and where to write its contents. */
Value text_allocate(Vm *vm, Kind kind, size_t size, size_t length, char **storage);
Value text_from_builder(Vm *vm, Kind kind, Builder *builder);

/* Part of the text as an object of its kind: the owner itself if that is all of it, immutable and of the exact type. */
Value text_piece(Vm *vm, const Text *text, const char *start, const char *end);

ALWAYS_INLINE Value text_whole(Vm *vm, const Text *text)
{
    return text_piece(vm, text, text->data, text_end(text));
}

/* An int in range(256), or ValueError with `complaint`. */
uint8_t to_byte(Vm *vm, Value value, const char *complaint);

/* The items of join's argument, which may be a list's own array. */
Args items_to_join(Vm *vm, Value iterable);

/* Adds the text between quotes, with escapes, as repr() shows it. */
void text_add_quoted(Vm *vm, Builder *builder, const Text *text);

/* Slots. */
size_t text_len(Vm *vm, Value self);
Value text_get_item(Vm *vm, Value self, Value key);
bool text_contains(Vm *vm, Value self, Value item);
Value text_repeat(Vm *vm, Value self, ptrdiff_t count);
Value text_remainder(Vm *vm, Value format, Value operand); /* the format is known to be a text */

/* Whether `-b` or `-X dev` asks for warnings about bytes, or for the names of codecs to be checked. */
bool bytes_warnings_enabled(Vm *vm);
bool development_mode_enabled(Vm *vm);

NativeFunction text_find, text_rfind, text_index, text_rindex, text_count, text_startswith, text_endswith;
NativeFunction text_removeprefix, text_removesuffix, text_replace;
NativeFunction text_split, text_rsplit, text_splitlines, text_partition, text_rpartition;
NativeFunction text_strip, text_lstrip, text_rstrip;
NativeFunction text_center, text_ljust, text_rjust, text_zfill, text_expandtabs;
NativeFunction text_lower, text_upper, text_casefold, text_swapcase, text_capitalize, text_title;
NativeFunction text_isalnum, text_isalpha, text_isascii, text_isdecimal, text_isdigit, text_isnumeric, text_isprintable;
NativeFunction text_isspace, text_islower, text_isupper, text_istitle;

/* The rows that all three types have. `space` is the literal for the default fill. */
// clang-format off
#define TEXT_METHODS(space)                                                                                            \
    {"find(sub, start: bound = 0, end: bound = MAX, /)", text_find,                                                    \
     "The first index of sub within self[start:end], or -1."},                                                         \
    {"rfind(sub, start: bound = 0, end: bound = MAX, /)", text_rfind,                                                  \
     "The last index of sub within self[start:end], or -1."},                                                          \
    {"index(sub, start: bound = 0, end: bound = MAX, /)", text_index,                                                  \
     "The first index of sub within self[start:end]; ValueError if there is none."},                                   \
    {"rindex(sub, start: bound = 0, end: bound = MAX, /)", text_rindex,                                                \
     "The last index of sub within self[start:end]; ValueError if there is none."},                                    \
    {"count(sub, start: bound = 0, end: bound = MAX, /)", text_count,                                                  \
     "How often sub occurs in self[start:end], without overlapping."},                                                 \
    {"startswith(prefix, start: bound = 0, end: bound = MAX, /)", text_startswith,                                     \
     "Whether self[start:end] opens with prefix, or with any of a tuple of them."},                                    \
    {"endswith(suffix, start: bound = 0, end: bound = MAX, /)", text_endswith,                                         \
     "Whether self[start:end] closes with suffix, or with any of a tuple of them."},                                   \
    {"removeprefix(prefix, /)", text_removeprefix, "A copy without prefix, if it is there."},                          \
    {"removesuffix(suffix, /)", text_removesuffix, "A copy without suffix, if it is there."},                          \
    {"split(sep = None, maxsplit: index = -1)", text_split,                                                            \
     "The pieces between each sep, or between runs of space, after at most maxsplit cuts."},                           \
    {"rsplit(sep = None, maxsplit: index = -1)", text_rsplit, "As split, but cutting from the end."},                  \
    {"splitlines(keepends: bool = False)", text_splitlines, "The lines, with their endings if keepends is true."},     \
    {"partition(sep, /)", text_partition, "What is before the first sep, sep itself, and what is after it."},          \
    {"rpartition(sep, /)", text_rpartition, "What is before the last sep, sep itself, and what is after it."},         \
    {"strip(chars = None, /)", text_strip, "A copy without space, or any of chars, at either end."},                   \
    {"lstrip(chars = None, /)", text_lstrip, "A copy without space, or any of chars, at the start."},                  \
    {"rstrip(chars = None, /)", text_rstrip, "A copy without space, or any of chars, at the end."},                    \
    {"center(width: index, fillchar = " space ", /)", text_center, "A copy padded on both sides to width."},           \
    {"ljust(width: index, fillchar = " space ", /)", text_ljust, "A copy padded on the right to width."},              \
    {"rjust(width: index, fillchar = " space ", /)", text_rjust, "A copy padded on the left to width."},               \
    {"zfill(width: index, /)", text_zfill, "A copy padded to width with zeros after any sign."},                       \
    {"expandtabs(tabsize: int = 8)", text_expandtabs, "A copy with spaces up to the next tab stop for each tab."},     \
    {"lower()", text_lower, "A copy in small letters."},                                                               \
    {"upper()", text_upper, "A copy in capitals."},                                                                    \
    {"swapcase()", text_swapcase, "A copy with capitals and small letters exchanged."},                                \
    {"capitalize()", text_capitalize, "A copy that opens with a capital and goes on in small letters."},               \
    {"title()", text_title, "A copy in which each word opens with a capital and goes on in small letters."},           \
    {"isalnum()", text_isalnum, "Whether there are only letters and digits, and at least one."},                       \
    {"isalpha()", text_isalpha, "Whether there are only letters, and at least one."},                                  \
    {"isascii()", text_isascii, "Whether nothing is outside ASCII."},                                                  \
    {"isdigit()", text_isdigit, "Whether there are only digits, and at least one."},                                   \
    {"isspace()", text_isspace, "Whether there is only space, and at least some."},                                    \
    {"islower()", text_islower, "Whether there are small letters and no capitals."},                                   \
    {"isupper()", text_isupper, "Whether there are capitals and no small letters."},                                   \
    {"istitle()", text_istitle, "Whether there are words, each with a capital first and nowhere else."}
// clang-format on
