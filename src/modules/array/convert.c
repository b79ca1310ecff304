/* array: to and from bytes, files, lists, text and pickles. */
#include "base/utf8.h"
#include "modules/array/array.h"
#include "object/buffer.h"
#include "object/builder.h"
#include "object/bytes.h"
#include "object/codec.h"

/* ---- Bytes and files ---- */

static void append_bytes(Vm *vm, Array *array, Span bytes)
{
    if (bytes.size % array->type->size)
        raise_error(vm, EXC_ValueError, "bytes length not a multiple of item size");
    array_splice(vm, array, SIZE_MAX, 0, bytes.data, bytes.size / array->type->size);
}

Value array_from_bytes(Vm *vm, Value self, const Arg *arg)
{
    Loans loans = {0};
    const Buffer *buffer = loans_take_buffer(vm, &loans, arg[0].value, BUFFER_C_CONTIGUOUS);

    if (buffer->item_size > 1)
        raise_error(vm, EXC_TypeError, "a bytes-like object is required");
    append_bytes(vm, (Array *)self, (Span){buffer->data, buffer->size});
    loans_end(vm, &loans);
    return NONE;
}

Value array_to_bytes(Vm *vm, Value self, const Arg *arg)
{
    const Array *array = (Array *)self;
    return to_value(bytes_new(vm, array->data, array->len * array->type->size));
}

Value array_from_file(Vm *vm, Value self, const Arg *arg)
{
    Array *array = (Array *)self;

    if (arg[1].index < 0)
        raise_error(vm, EXC_ValueError, "negative count");
    size_t wanted = heap_array_size(vm, (size_t)arg[1].index, array->type->size);
    Value bytes = call_method(vm, arg[0].value, NAME("read"), ARGS(int_from_uint64(vm, wanted)));
    if (!is_bytes(bytes))
        raise_error(vm, EXC_TypeError, "read() didn't return bytes");
    append_bytes(vm, array, buffer_span(vm, bytes));
    if (as_bytes(bytes)->size != wanted)
        raise_error(vm, EXC_EOFError, "read() didn't return enough bytes");
    return NONE;
}

Value array_to_file(Vm *vm, Value self, const Arg *arg)
{
    enum { BLOCK_SIZE = 64 * 1024 };
    const Array *array = (Array *)self;

    for (size_t done = 0; done < array->len * array->type->size; done += BLOCK_SIZE) {
        Bytes *block = bytes_new(vm, array->data + done, MIN(array->len * array->type->size - done, BLOCK_SIZE));
        call_method(vm, arg[0].value, NAME("write"), ARGS(to_value(block)));
    }
    return NONE;
}

/* ---- Lists ---- */

static void append_list(Vm *vm, Array *array, const List *list)
{
    size_t len = list->len, size = array->type->size;
    char *items = heap_payload(vm, len * size + 1);

    for (size_t i = 0; i < len; i++) {
        machine_bits_store(items + i * size, array_convert(vm, array->type, list->items[i]), size, false);
        if (list->len != len)
            raise_error(vm, EXC_RuntimeError, "list changed size during iteration");
    }
    array_splice(vm, array, SIZE_MAX, 0, items, len);
}

Value array_from_list(Vm *vm, Value self, const Arg *arg)
{
    if (!is_list(arg[0].value))
        raise_error(vm, EXC_TypeError, "arg must be list");
    append_list(vm, (Array *)self, arg[0].list);
    return NONE;
}

Value array_to_list(Vm *vm, Value self, const Arg *arg)
{
    const Array *array = (Array *)self;
    List *list = list_new(vm, array->len);

    for (size_t i = 0; i < array->len; i++)
        list_append(vm, list, array_load(vm, array, i));
    return to_value(list);
}

/* ---- Text ---- */

static void require_characters(Vm *vm, const Array *array, const char *method)
{
    if (!array->type->is_character || array->type->size == 1)
        raise_error(vm, EXC_ValueError, "%s() may only be called on unicode type arrays ('u' or 'w')", method);
}

static void append_str(Vm *vm, Array *array, const Str *str)
{
    uint32_t *code_points = heap_payload(vm, (str->length + 1) * sizeof *code_points);
    const char *cursor = str->data;

    for (size_t i = 0; i < str->length; i++)
        code_points[i] = utf8_decode(&cursor);
    array_splice(vm, array, SIZE_MAX, 0, code_points, str->length);
}

Value array_from_unicode(Vm *vm, Value self, const Arg *arg)
{
    require_characters(vm, (Array *)self, "fromunicode");
    append_str(vm, (Array *)self, arg[0].str);
    return NONE;
}

Value array_to_unicode(Vm *vm, Value self, const Arg *arg)
{
    const Array *array = (Array *)self;
    Builder builder;

    require_characters(vm, array, "tounicode");
    builder_start(&builder);
    for (size_t i = 0; i < array->len; i++)
        builder_add_str(vm, &builder, as_str(array_load(vm, array, i)));
    return to_value(builder_to_str(vm, &builder));
}

Value array_repr(Vm *vm, Value self)
{
    const Array *array = (Array *)self;
    Str *name = type_of(vm, self)->name;

    if (!array->len)
        return to_value(str_format(vm, "%U('%s')", name, array->type->code));
    Value items = (array->type->is_character ? array_to_unicode : array_to_list)(vm, self, NULL);
    return to_value(str_format(vm, "%U('%s', %R)", name, array->type->code, items));
}

void array_initialize(Vm *vm, Array *array, Value initializer)
{
    const Array *other = has_spec(vm, initializer, &array_spec) ? (Array *)initializer : NULL;

    if (!array->type->is_character && (is_str(initializer) || (other && other->type->is_character)))
        raise_error(vm, EXC_TypeError, "cannot use a %s to initialize an array with typecode '%s'",
                    other ? "unicode array" : "str", array->type->code);
    if (is_str(initializer))
        append_str(vm, array, as_str(initializer));
    else if (is_bytes(initializer) || is_bytearray(initializer))
        append_bytes(vm, array, buffer_span(vm, initializer));
    else if (other && other->type == array->type)
        array_splice(vm, array, 0, 0, other->data, other->len);
    else if (is_list(initializer))
        append_list(vm, array, as_list(initializer));
    else
        array_append_all(vm, array, initializer);
}

/* ---- Pickles ---- */

/* How a pickle's items are stored. It names one of these by twice its index, plus one if big-endian. Single bytes
 * have no order, so the first two numbers stand for unsigned and signed ones. */
static const struct PickledFormat {
    uint8_t size;
    MachineClass class;
    bool is_character;
} pickled_formats[] = {
    {1, MACHINE_UNSIGNED}, {2, MACHINE_UNSIGNED},       {2, MACHINE_SIGNED},         {4, MACHINE_UNSIGNED},
    {4, MACHINE_SIGNED},   {8, MACHINE_UNSIGNED},       {8, MACHINE_SIGNED},         {4, MACHINE_FLOAT},
    {8, MACHINE_FLOAT},    {2, MACHINE_UNSIGNED, true}, {4, MACHINE_UNSIGNED, true},
};

static ptrdiff_t native_format_number(const ItemType *type)
{
    const struct PickledFormat *format = pickled_formats;

    if (type->size == 1)
        return type->class == MACHINE_SIGNED;
    while (format->size != type->size || format->class != type->class || format->is_character != type->is_character)
        format++;
    return 2 * (format - pickled_formats);
}

Value array_reduce(Vm *vm, Value self, const Arg *arg)
{
    const ItemType *type = ((Array *)self)->type;
    Value class = to_value(type_of(vm, self)), code = to_value(str_from_text(vm, type->code));
    Value attributes = to_value_or_none(get_attr_optional(vm, self, NAME("__dict__")));

    if (arg[0].index < 3)
        return TUPLE(vm, class, TUPLE(vm, code, array_to_list(vm, self, NULL)), attributes);
    Value arguments = TUPLE(vm, class, code, small_int(native_format_number(type)), array_to_bytes(vm, self, NULL));
    return TUPLE(vm, import_attribute(vm, "array", "_array_reconstructor"), arguments, attributes);
}

/* The items of a pickle from another kind of machine. Ints change *type to one that holds them all. */
static Value decode_foreign_items(Vm *vm, const Bytes *bytes, ptrdiff_t number, const ItemType **type)
{
    static const char *const encodings[] = {"utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"};
    struct PickledFormat format = pickled_formats[number / 2];
    bool big_endian = number % 2;
    List *items = list_new(vm, 0);

    if (number == 1)
        format.class = MACHINE_SIGNED;
    if (bytes->size % format.size)
        raise_error(vm, EXC_ValueError, "bytes length is not a multiple of item size");
    if (format.is_character)
        return to_value(
            str_decode(vm, bytes->data, bytes->size, encodings[format.size - 2 + big_endian], "surrogatepass"));
    for (const ItemType *other = array_item_types; other->code[0] && format.class != MACHINE_FLOAT; other++) {
        if (other->size == format.size && other->class == format.class && !other->is_character)
            *type = other;
    }
    for (size_t at = 0; at < bytes->size; at += format.size)
        list_append(vm, items, machine_number_load(vm, bytes->data + at, format.class, format.size, big_endian));
    return to_value(items);
}

Value array_reconstruct(Vm *vm, Value self, const Arg *arg)
{
    const ItemType *type = array_item_type(array_code_argument(vm, arg[1].value, "_array_reconstructor() argument 2"));
    ptrdiff_t number = arg[2].index;
    Value items = arg[3].value;

    if (!is_type(arg[0].value))
        raise_error(vm, EXC_TypeError, "first argument must be a type object, not %T", arg[0].value);
    if (!type_is_subtype(arg[0].type, type_from_spec(vm, &array_spec)))
        raise_error(vm, EXC_TypeError, "%N is not a subtype of array.array", arg[0].type);
    if (!type)
        raise_error(vm, EXC_ValueError, "second argument must be a valid type code");
    if ((size_t)number >= 2 * COUNT_OF(pickled_formats))
        raise_error(vm, EXC_ValueError, "third argument must be a valid machine format code.");
    if (!is_bytes(items))
        raise_error(vm, EXC_TypeError, "fourth argument should be bytes, not %T", items);
    if (number != native_format_number(type))
        items = decode_foreign_items(vm, as_bytes(items), number, &type);
    Array *array = array_new(vm, arg[0].type, type, 0);
    array_initialize(vm, array, items);
    return to_value(array);
}
