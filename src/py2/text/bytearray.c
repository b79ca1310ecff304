/* bytearray and memoryview. To them a str is bytes, whatever its layout, and a unicode is not. */
#include "object/buffer.h"
#include "object/iterators.h"
#include "object/reduce.h"
#include "object/slice.h"
#include "py2/modules/adapter.h"
#include "py2/text/strings.h"

static Value as_operand(Vm *vm, Value value)
{
    if (is_unicode(value))
        raise_error(vm, EXC_TypeError, "Type unicode doesn't support the buffer API");
    return is_string(value) ? string_as_bytes(vm, value) : value;
}

/* Where an item is wanted, a str of one byte will do. */
static Value as_item(Vm *vm, Value value)
{
    if (!is_string(value))
        return value;

    Span span = string_span(vm, value);
    if (span.size != 1)
        raise_error(vm, EXC_ValueError, "string must be of size 1");
    return small_int((uint8_t)*span.data);
}

static Value as_items(Vm *vm, Value value)
{
    if (has_buffer(vm, value) || !is_iterable(vm, value))
        return as_operand(vm, value);

    List *items = list_new(vm, 0);
    FOR_EACH(vm, item, value)
    {
        list_append(vm, items, as_item(vm, item));
    }
    return to_value(items);
}

/* ---- bytearray ---- */

static Value bytearray_str(Vm *vm, Value self)
{
    Text text = text_of(self);
    return string_new(vm, text.data, text.size);
}

static Value bytearray_init(Vm *vm, Value self, const Arg *arg)
{
    Value source = arg[0].value;

    if (source && is_basestring(source) && arg[1].text)
        source = is_unicode(source) ? unicode_to_string(vm, source, arg[1].text, arg[2].text) : source;
    else if (source && is_unicode(source))
        raise_error(vm, EXC_TypeError, "unicode argument without an encoding");
    else if (arg[1].text || arg[2].text)
        raise_error(vm, EXC_TypeError, "encoding or errors without a string argument");
    return method_call(vm, &bytearray_spec.init, NULL, self, source ? ARGS(as_items(vm, source)) : NO_ARGS);
}

static void bytearray_set_item(Vm *vm, Value self, Value key, Value value)
{
    bytearray_spec.slots.set_item(vm, self, key, value ? (is_slice(key) ? as_items : as_item)(vm, value) : EMPTY);
}

static Value bytearray_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    return is_unicode(other) ? NOT_IMPLEMENTED : bytearray_spec.slots.compare(vm, self, other, op);
}

static bool bytearray_contains(Vm *vm, Value self, Value item)
{
    return bytearray_spec.slots.contains(vm, self, as_operand(vm, item));
}

static Value bytearray_concat(Vm *vm, Value self, Value other)
{
    return bytearray_spec.slots.concat(vm, self, as_operand(vm, other));
}

static Value bytearray_in_place_concat(Vm *vm, Value self, Value other)
{
    return bytearray_spec.slots.in_place_concat(vm, self, as_operand(vm, other));
}

static Value bytearray_decode(Vm *vm, Value self, const Arg *arg)
{
    return string_decode(vm, bytearray_str(vm, self), arg[0].text, arg[1].text);
}

static Value bytearray_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value text = string_decode(vm, bytearray_str(vm, self), "latin-1", NULL);

    return TUPLE(vm, to_value(type_of(vm, self)), TUPLE(vm, text, to_value(NAME("latin-1"))), object_state(vm, self));
}

static const Method bytearray_methods[] = {
    {"decode(encoding: text = ?, errors: text = ?)", bytearray_decode, "The bytes through a codec's decoder."},
    {"__reduce__()", bytearray_reduce, "How to pickle the bytearray."},
    {0},
};

static void convert_bytearray_methods(Vm *vm, Type *type, Dict *dict)
{
    static const CallConversion of_operands = {as_operand}, of_item = {as_item}, of_items = {as_items};

    convert_methods(vm, dict, "center ljust rjust partition rpartition split rsplit strip lstrip rstrip", &of_operands);
    convert_methods(vm, dict, "append insert remove", &of_item);
    convert_methods(vm, dict, "extend", &of_items);
}

/* ---- memoryview, whose items are strs ---- */

static Value view_get_item(Vm *vm, Value self, Value key)
{
    Value item = memoryview_spec.slots.get_item(vm, self, key);
    bool is_byte = is_small_int(item) && buffer_glance(vm, self, BUFFER_FULL_READ_ONLY).item_size <= 1;

    return is_byte ? string_new(vm, &(char){(char)as_small_int(item)}, 1) : item;
}

static void view_set_item(Vm *vm, Value self, Value key, Value value)
{
    memoryview_spec.slots.set_item(vm, self, key, value && !is_slice(key) ? as_item(vm, value) : value);
}

const Adaptation bytearray_adaptations[] = {
    {
        "bytearray",
        {
            .init = {"bytearray(source = ?, encoding: text = ?, errors: text = ?)", bytearray_init},
            .slots = {.str = bytearray_str,
                      .compare = bytearray_compare,
                      .set_item = bytearray_set_item,
                      .contains = bytearray_contains,
                      .concat = bytearray_concat,
                      .in_place_concat = bytearray_in_place_concat},
            .methods = bytearray_methods,
            .populate = convert_bytearray_methods,
        },
        .removed =
            "__reduce_ex__ clear copy hex isascii removeprefix removesuffix maketrans __buffer__ __release_buffer__",
    },
    {"memoryview", {.slots = {.get_item = view_get_item, .set_item = view_set_item, .iter = sequence_iterator_new}}},
    {0},
};
