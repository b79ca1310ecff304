/* The templates of str.format: literal text, and fields of the form {name.attribute[key]!conversion:spec}.
 *
 * The _string module hands the same two parsers to string.Formatter. */
#pragma once

#include "object/type.h"

/* Part of a template's text. */
typedef struct Excerpt {
    const char *start, *end;
} Excerpt;

/* Literal text, and the field after it if there is one. */
typedef struct TemplatePart {
    Excerpt literal, name, spec;
    uint32_t conversion; /* or 0 */
    bool has_field;
    bool spec_has_fields;
} TemplatePart;

/* Takes the next part off the front of `rest`. False at the end. */
bool template_next_part(Vm *vm, Excerpt *rest, TemplatePart *part);

/* Takes off what a field's name has before any '.' or '[': an int if it is digits, else a str. */
Value field_name_first(Vm *vm, Excerpt *rest);

/* Takes off the next attribute or key. EMPTY at the end. */
Value field_name_next(Vm *vm, Excerpt *rest, bool *is_attribute);

Str *excerpt_to_str(Vm *vm, Excerpt excerpt);

/* str.format for a dialect, which turns each field's value into text in its own way. The spec may be NULL. */
typedef Str *FieldRenderer(Vm *vm, Value value, uint32_t conversion, Str *spec);
Str *template_fill_with(Vm *vm, Str *template, const Args *args, FieldRenderer *render);

NativeFunction template_format, template_format_map;
