/* The type str, made of the core's bytes. */
#include "object/buffer.h"
#include "object/slice.h"
#include "py2/adapt.h"
#include "py2/text/strings.h"

static Value string_create(Vm *vm, Value class, const Arg *arg)
{
    Value string = arg[0].value ? string_of(vm, arg[0].value) : to_value(vm->roots.empty_str);

    if (as_type(class) == string_type(vm))
        return string;

    Span span = string_span(vm, string);
    Bytes *instance = object_new_sized(vm, as_type(class), sizeof(Bytes) + span.size + 1);
    instance->size = span.size;
    memcpy(instance->data, span.data, span.size);
    return to_value(instance);
}

static Value string_repr(Vm *vm, Value self)
{
    Span span = string_span(vm, self);
    Builder builder;

    builder_start(&builder);
    text_add_quoted(vm, &builder, &(Text){span.data, span.size, span.size, .kind = KIND_BYTES});
    return to_value(builder_to_str(vm, &builder));
}

static Hash string_hash(Vm *vm, Value self)
{
    return is_bytes(self) ? bytes_spec.slots.hash(vm, self) : str_hash(vm, as_str(self));
}

static size_t string_len(Vm *vm, Value self)
{
    return string_span(vm, self).size;
}

static Value string_get_item(Vm *vm, Value self, Value key)
{
    if (!is_slice(key) && !has_index(vm, key))
        raise_error(vm, EXC_TypeError, "string indices must be integers, not %T", key);
    if (is_ascii_string(self))
        return text_get_item(vm, self, key);
    if (is_slice(key))
        return string_canonical(vm, text_get_item(vm, string_as_bytes(vm, self), key));

    ptrdiff_t index = to_subscript(vm, key);
    Span span = string_span(vm, self);
    if (!index_resolve(&index, span.size))
        raise_error(vm, EXC_IndexError, "string index out of range");
    return string_new(vm, span.data + index, 1);
}

static Value string_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    return string_canonical(vm, text_repeat(vm, string_canonical(vm, self), count));
}

static void string_get_buffer(Vm *vm, Value self, Buffer *buffer, int flags)
{
    Span span = string_span(vm, self);
    *buffer = (Buffer){.data = span.data, .size = span.size, .read_only = true};
}

static Value string_translate(Vm *vm, Value self, const Arg *arg)
{
    Value table = arg[0].value, deleted = arg[1].value;

    if (is_unicode(table) && !deleted)
        return call_method(vm, unicode_of(vm, self), NAME("translate"), ARGS(table));
    if (is_unicode(table) || (deleted && is_unicode(deleted)))
        raise_error(vm, EXC_TypeError, "deletions are implemented differently for unicode");
    return string_canonical(vm, core_call(vm, &bytes_spec, "translate", string_as_bytes(vm, self),
                                          &(Args){(Value[]){table, deleted}, deleted ? 2 : 1}));
}

const Adaptation str_adaptations[] = {
    {
        "bytes",
        {
            .name = "str",
            .create = {"str(object = ?)", string_create, "An immutable string of bytes: an object as text."},
            .slots = {.repr = string_repr,
                      .str = string_canonical,
                      .hash = string_hash,
                      .compare = strings_compare,
                      .len = string_len,
                      .get_item = string_get_item,
                      .contains = strings_contain,
                      .iter = strings_iter,
                      .binary = {[BINARY_REMAINDER] = strings_remainder},
                      .concat = strings_concat,
                      .repeat = string_repeat,
                      .get_buffer = string_get_buffer},
            .methods = (const Method[]){{"translate(table, deletechars = ?, /)", string_translate,
                                         "A copy without deletechars, and with the rest looked up in table."},
                                        {0}},
            .populate = strings_add_methods,
        },
        .removed = "__iter__",
        .starts_afresh = true,
    },
    {0},
};
