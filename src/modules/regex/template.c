/* Replacements with references to groups. The Lib parses and caches them. */
#include "modules/regex/regex.h"
#include "object/buffer.h"

typedef struct Template {
    Object object;
    REF(Tuple) items;
} Template;

Value template_new(Vm *vm, Value items)
{
    Tuple *parts = tuple_from_iterable(vm, items);

    if (parts->len % 2 == 0)
        raise_error(vm, EXC_TypeError, "invalid template");
    for (size_t i = 1; i < parts->len; i += 2) {
        if (!is_int(parts->items[i]))
            raise_error(vm, EXC_TypeError, "an integer is required");
        if (!is_small_int(parts->items[i]) || as_small_int(parts->items[i]) < 0)
            raise_error(vm, EXC_TypeError, "invalid template");
    }
    Template *template = NEW(vm, template_spec);
    gc_set(vm, template, items, parts);
    return to_value(template);
}

/* The Lib's cache needs a key that is hashable and has no surprises. */
static Value plain_text(Vm *vm, Value replacement)
{
    if (!is_str(replacement) && !has_buffer(vm, replacement))
        return replacement;
    Text text = subject_of(vm, NULL, replacement);
    return text_whole(vm, &text);
}

Tuple *template_parse(Vm *vm, Pattern *pattern, Value replacement)
{
    Value re = import_module(vm, "re");
    Value template =
        call_method(vm, re, NAME("_compile_template"), ARGS(to_value(pattern), plain_text(vm, replacement)));

    if (!has_spec(vm, template, &template_spec))
        raise_error(vm, EXC_RuntimeError, "the result of compiling a replacement string is %T", template);
    return ((Template *)template)->items;
}

void replacement_add(Vm *vm, Builder *result, const Text *subject, Value piece)
{
    if (subject->kind == KIND_STR) {
        if (!is_str(piece))
            raise_error(vm, EXC_TypeError, "sequence item %d: expected str instance, %T found", result->size > 0,
                        piece);
        builder_add_str(vm, result, as_str(piece));
        return;
    }
    if (!has_buffer(vm, piece))
        raise_error(vm, EXC_TypeError, "sequence item %d: expected a bytes-like object, %T found", result->size > 0,
                    piece);
    Span span = buffer_span(vm, piece);
    builder_add(vm, result, span.data, span.size);
}

void template_expand(Vm *vm, Builder *result, const Tuple *template, const Pattern *pattern, const Text *subject,
                     const char *const *registers)
{
    replacement_add(vm, result, subject, template->items[0]);
    for (size_t i = 1; i < template->len; i += 2) {
        size_t number = (size_t)as_small_int(template->items[i]);
        if (number > pattern->program.group_count)
            raise_error(vm, EXC_IndexError, "no such group");
        const char *const *group = &registers[2 * number];
        if (group_is_captured(group))
            builder_add(vm, result, group[0], (size_t)(group[1] - group[0]));
        replacement_add(vm, result, subject, template->items[i + 1]);
    }
}

const TypeSpec template_spec = {
    .name = "_sre.SRE_Template",
    .doc = "A parsed replacement.",
    .size = sizeof(Template),
    .traced = TRACED(Template, items, items),
};
