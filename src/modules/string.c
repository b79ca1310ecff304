/* _string: the parsers of str.format, for string.Formatter. */
#include "object/module.h"
#include "object/object.h"
#include "object/str/template.h"

typedef struct TemplateIterator {
    Object object;
    REF(Str) text;
    Excerpt rest;
} TemplateIterator;

static Value next_part(Vm *vm, Value self)
{
    TemplatePart part;

    if (!template_next_part(vm, &((TemplateIterator *)self)->rest, &part))
        return EMPTY;
    Value literal = to_value(excerpt_to_str(vm, part.literal));
    if (!part.has_field)
        return TUPLE(vm, literal, NONE, NONE, NONE);
    return TUPLE(vm, literal, to_value(excerpt_to_str(vm, part.name)), to_value(excerpt_to_str(vm, part.spec)),
                 part.conversion ? to_value(str_from_code_point(vm, part.conversion)) : NONE);
}

static Value next_accessor(Vm *vm, Value self)
{
    bool is_attribute;
    Value key = field_name_next(vm, &((TemplateIterator *)self)->rest, &is_attribute);

    return key ? TUPLE(vm, bool_value(is_attribute), key) : EMPTY;
}

static const TypeSpec part_iterator_spec = {
    .name = "formatteriterator",
    .size = sizeof(TemplateIterator),
    .traced = TRACED(TemplateIterator, text, text),
    .slots = {.iter = iter_self, .next = next_part},
};

static const TypeSpec accessor_iterator_spec = {
    .name = "fieldnameiterator",
    .size = sizeof(TemplateIterator),
    .traced = TRACED(TemplateIterator, text, text),
    .slots = {.iter = iter_self, .next = next_accessor},
};

static TemplateIterator *iterator_new(Vm *vm, const TypeSpec *spec, Value text)
{
    if (!is_str(text))
        raise_error(vm, EXC_TypeError, "expected str, got %T", text);
    TemplateIterator *iterator = NEW(vm, *spec);

    gc_set(vm, iterator, text, as_str(text));
    iterator->rest = (Excerpt){as_str(text)->data, as_str(text)->data + as_str(text)->size};
    return iterator;
}

static Value formatter_parser(Vm *vm, Value module, const Arg *arg)
{
    return to_value(iterator_new(vm, &part_iterator_spec, arg[0].value));
}

static Value formatter_field_name_split(Vm *vm, Value module, const Arg *arg)
{
    TemplateIterator *iterator = iterator_new(vm, &accessor_iterator_spec, arg[0].value);
    return TUPLE(vm, field_name_first(vm, &iterator->rest), to_value(iterator));
}

static const Method string_functions[] = {
    {"formatter_parser(template, /)", formatter_parser,
     "An iterator of (literal, field name, spec, conversion) over a template."},
    {"formatter_field_name_split(name, /)", formatter_field_name_split,
     "The first part of a field's name, and an iterator of (is attribute, key) over the rest."},
    {0},
};

const ModuleSpec string_module = {
    .name = "_string",
    .doc = "The parsers of str.format.",
    .functions = string_functions,
};
