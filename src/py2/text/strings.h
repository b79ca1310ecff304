/* 2.7's str and unicode.
 *
 * `str` is one type with two layouts. Any Bytes is a str. So is any exact Str, which stands for its UTF-8: that makes
 * every name, repr and message that the core produces a str as it is, and gives ASCII text all of the core's fast
 * paths. What this folder makes is canonical, a Str if it is ASCII and else Bytes, but nothing may count on that. An
 * instance of a subclass has the layout of Bytes.
 *
 * `unicode` has the layout of Str, and never its exact kind. */
#pragma once

#include "object/descriptor.h"
#include "object/dialect.h"
#include "object/text/text.h"

extern const TypeSpec basestring_spec;

/* Makes two types of the core's str and bytes. */
void strings_divide(Vm *vm);

ALWAYS_INLINE bool is_string(Value value)
{
    return is_exact_str(value) || is_bytes(value);
}

ALWAYS_INLINE bool is_unicode(Value value)
{
    return is_object(value) && as_object(value)->kind == (KIND_STR | KIND_DERIVED);
}

ALWAYS_INLINE bool is_basestring(Value value)
{
    return is_str(value) || is_bytes(value);
}

ALWAYS_INLINE bool is_ascii_string(Value value)
{
    return is_exact_str(value) && str_is_ascii(as_str(value));
}

ALWAYS_INLINE Type *string_type(Vm *vm)
{
    return CORE_TYPE(vm, BYTES);
}

ALWAYS_INLINE Type *unicode_type(Vm *vm)
{
    return type_from_spec(vm, &str_spec);
}

/* ---- str ---- */

Value string_new(Vm *vm, const char *data, size_t size);
Value string_from_text(Vm *vm, const char *text);

/* Of any str, or of any Str taken as its UTF-8. */
Span string_span(Vm *vm, Value string);
Value string_canonical(Vm *vm, Value string);
Value string_as_bytes(Vm *vm, Value string);

/* For the core: UTF-8, with an escape for each byte that is not part of any. string_canonical reverses it. */
Str *string_as_text(Vm *vm, const Bytes *bytes);

/* A str as it is, a unicode in the default encoding, else the contents of a buffer. */
Span string_argument(Vm *vm, Value value);

/* Every str in a new tuple, list or dict that the core made, canonical. */
Value strings_canonical_within(Vm *vm, Value value);

/* ---- unicode ---- */

Value unicode_new(Vm *vm, Str *text);

/* A unicode's text, or a str or a buffer decoded by the default encoding. */
Str *unicode_coerce(Vm *vm, Value value);

/* The encode and decode methods of both types: any codec, with any result. NULL gives the defaults. */
Value string_encode(Vm *vm, Value value, const char *encoding, const char *errors);
Value string_decode(Vm *vm, Value value, const char *encoding, const char *errors);

/* The same, but TypeError unless the result is a str, or a unicode. */
Value unicode_to_string(Vm *vm, Value value, const char *encoding, const char *errors);
Value string_to_unicode(Vm *vm, Value value, const char *encoding, const char *errors);

Str *default_encoding(Vm *vm);
void default_encoding_set(Vm *vm, Str *name);

/* ---- Any value as text: str(), repr(), unicode() and format() ---- */

Value string_of(Vm *vm, Value value);
Value string_or_unicode_of(Vm *vm, Value value); /* leaves a unicode that __str__ returns */
Value repr_of(Vm *vm, Value value);
Value unicode_of(Vm *vm, Value value);
Value format_of(Vm *vm, Value value, Value specification);

/* ---- What the two types share (methods.c, format.c) ---- */

void strings_add_methods(Vm *vm, Type *type, Dict *dict);

Value strings_compare(Vm *vm, Value self, Value other, CompareOp op);
bool strings_contain(Vm *vm, Value self, Value item);
Value strings_concat(Vm *vm, Value self, Value other);
Value strings_iter(Vm *vm, Value self);
Value strings_remainder(Vm *vm, Value format, Value operand);

/* The str with one byte for each code point. */
Value string_narrow(Vm *vm, Str *text);

NativeFunction strings_format, strings_format_method, strings_parse_template, strings_split_field_name;

extern const TypeSpec buffer_object_spec;
