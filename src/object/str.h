/* str: UTF-8 in which surrogates are allowed and never joined.
 *
 * The text may be inline or in a payload that other strings share, so it is not NUL-terminated. */
#pragma once

#include "object/type.h"

enum {
    STR_ASCII = 1 << 0,
    STR_INTERNED = 1 << 1,
    STR_INLINE = 1 << 2,   /* the text is in the object's own cell, with a NUL after it */
    STR_APPENDED = 1 << 3, /* made by +=, so more of them may follow */
    STR_GROWABLE = 1 << 4, /* the text opens an append buffer */
};

struct Str {
    Object object;
    REF(const char) data;
    size_t size;   /* bytes */
    size_t length; /* code points */
    uint64_t flags : 8;
    uint64_t hash : 56; /* 0 until computed */
};

DEFINE_KIND(str, Str, KIND_STR)

/* Makes the intern table and the strings in vm->roots. Called by types_create as soon as str has a shape. */
void strings_create(Vm *vm);

/* The text must be valid; for bytes from outside, see object/codec.h. */
Str *str_from_utf8(Vm *vm, const char *text, size_t size);
Str *str_from_ascii(Vm *vm, const char *text, size_t size);
Str *str_from_text(Vm *vm, const char *text);
Str *str_from_code_point(Vm *vm, uint32_t code_point);

/* A new str of `size` bytes and `length` code points, for the caller to write through str_storage. */
Str *str_allocate(Vm *vm, size_t size, size_t length);

ALWAYS_INLINE char *str_storage(Str *str)
{
    return (char *)str->data;
}

/* The same text, not as an instance of a subclass. */
Str *str_exact(Vm *vm, Str *str);

/* printf's %d %i %u %x %c (a code point) %s %.*s %p %g %%, with l, ll, z and t, widths and precisions, and:
 *     %U  a Str *         %S  str() of a Value       %R  repr() of a Value
 *     %N  a Type *'s name %T  the name of a Value's type */
Str *str_format(Vm *vm, const char *format, ...);
Str *str_format_list(Vm *vm, const char *format, va_list arguments);

/* The one exact str with this text. The table is weak. */
Str *str_intern(Vm *vm, Str *str);
Str *str_intern_utf8(Vm *vm, const char *text, size_t size);
Str *str_intern_static(Vm *vm, const char *text);

/* The interned str for text that is const for the life of the process; one probe, by address. */
ALWAYS_INLINE Str *static_name(Vm *vm, const char *text)
{
    Str *name = static_find(vm, text);
    return LIKELY(name) ? name : str_intern_static(vm, text);
}

#define NAME(literal) static_name(vm, "" literal)

ALWAYS_INLINE bool str_is_ascii(const Str *str)
{
    return str->flags & STR_ASCII;
}

Hash str_compute_hash(Vm *vm, Str *str);

ALWAYS_INLINE Hash str_hash(Vm *vm, Str *str)
{
    return LIKELY(str->hash) ? (Hash)str->hash : str_compute_hash(vm, str);
}

ALWAYS_INLINE bool str_equal(const Str *left, const Str *right)
{
    return left == right || (left->size == right->size && memcmp(left->data, right->data, left->size) == 0);
}

bool str_equals_text(const Str *str, const char *text);
int str_order(const Str *left, const Str *right);

/* NUL-terminated, copied if need be. ValueError if the text has a NUL in it. */
const char *str_text(Vm *vm, Str *str);

/* Between code point indexes and byte offsets, 0 to the end inclusive. Constant time. */
size_t str_offset_of(Vm *vm, Str *str, size_t index);
size_t str_index_of(Vm *vm, Str *str, size_t offset);
uint32_t str_code_point_at(Vm *vm, Str *str, size_t index);

/* The text between two byte offsets, as an exact str. */
Str *str_cut(Vm *vm, Str *str, size_t start, size_t end);

Str *str_concat(Vm *vm, Str *left, Str *right);

/* left += right: the same result, but a series of these takes linear time. */
Str *str_append(Vm *vm, Str *left, Str *right);

/* separator may be NULL. TypeError if an item is not a str. */
Str *str_join(Vm *vm, Str *separator, const Value *items, size_t count);

bool str_is_identifier(const Str *str);

/* repr(), and what ascii() then does to any repr. */
Str *str_repr(Vm *vm, Str *str);
Str *str_escape_non_ascii(Vm *vm, Str *str);

/* str[start:stop], by code point indexes that are in range. */
Str *str_slice(Vm *vm, Str *str, size_t start, size_t stop);
