/* Writes marshal data. The output depends only on the value and on which of its parts are shared. */
#include "bytecode/marshal.h"

#include "base/float_text.h"
#include "bytecode/marshal_format.h"
#include "bytecode/numbering.h"
#include "object/arithmetic.h"
#include "object/buffer.h"
#include "object/builder.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dialect.h"
#include "object/object.h"
#include "object/set.h"
#include "object/slice.h"

typedef struct Writer {
    Vm *vm;
    const BytecodeVersion *python;
    int version, depth;
    bool allows_code, packs;
    Numbering references; /* in the packed form, the strings */
    Builder out;
} Writer;

static void write_value(Writer *writer, Value value);
static Bytes *dump(Writer *writer, Value value);

NORETURN static void raise_unmarshallable(Writer *writer)
{
    raise_error(writer->vm, EXC_ValueError, "unmarshallable object");
}

static void write_byte(Writer *writer, int byte)
{
    builder_add_byte(writer->vm, &writer->out, byte);
}

static void patch_int32(Writer *writer, size_t at, size_t number)
{
    for (int i = 0; i < 4; i++)
        writer->out.data[at + i] = (char)(number >> 8 * i);
}

/* Gives the position of the number. */
static size_t write_int32(Writer *writer, int64_t number)
{
    size_t at = writer->out.size;

    builder_reserve(writer->vm, &writer->out, 4);
    writer->out.size += 4;
    patch_int32(writer, at, (size_t)number);
    return at;
}

static void write_header(Writer *writer, int tag, size_t size)
{
    if (size > INT32_MAX)
        raise_unmarshallable(writer);
    write_byte(writer, tag);
    if (tag == TAG_SHORT_TUPLE || tag == TAG_SHORT_ASCII || tag == TAG_SHORT_ASCII_INTERNED)
        write_byte(writer, (int)size);
    else
        write_int32(writer, (int64_t)size);
}

static void write_data(Writer *writer, int tag, const char *data, size_t size)
{
    write_header(writer, tag, size);
    builder_add(writer->vm, &writer->out, data, size);
}

static void write_long(Writer *writer, Value number)
{
    size_t bits = int_bit_length(number), count = (bits + LONG_DIGIT_BITS - 1) / LONG_DIGIT_BITS, size = bits / 8 + 4;
    uint8_t *bytes = heap_payload(writer->vm, size);

    if (count > INT32_MAX)
        raise_unmarshallable(writer);
    int_to_bytes(int_absolute(writer->vm, number), bytes, size, true, false);
    write_byte(writer, TAG_LONG);
    write_int32(writer, (int64_t)count * int_sign(number));
    for (size_t bit = 0; bit < bits; bit += LONG_DIGIT_BITS) {
        const uint8_t *at = bytes + bit / 8;
        int digit = (at[0] | at[1] << 8 | at[2] << 16) >> bit % 8;

        write_byte(writer, digit);
        write_byte(writer, digit >> 8 & 0x7f);
    }
}

static void write_int(Writer *writer, Value number)
{
    if (is_small_int(number) && as_small_int(number) == (int32_t)as_small_int(number)) {
        write_byte(writer, TAG_INT32);
        write_int32(writer, as_small_int(number));
    } else {
        write_long(writer, number);
    }
}

static void write_double(Writer *writer, double number)
{
    if (writer->version <= 1) {
        char text[400];
        size_t size = float_format(text, number, 'g', 17, 0);

        write_byte(writer, (int)size);
        builder_add(writer->vm, &writer->out, text, size);
        return;
    }
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    write_int32(writer, (uint32_t)bits);
    write_int32(writer, (int64_t)(bits >> 32));
}

static void write_str(Writer *writer, const Str *str)
{
    bool interned = writer->version >= 3 && writer->python->family != FAMILY_27 && (str->flags & STR_INTERNED);
    int tag = interned ? TAG_INTERNED : TAG_STR;

    if (writer->version >= 4 && str_is_ascii(str) && str->size < 256)
        tag = interned ? TAG_SHORT_ASCII_INTERNED : TAG_SHORT_ASCII;
    else if (writer->version >= 4 && str_is_ascii(str))
        tag = interned ? TAG_ASCII_INTERNED : TAG_ASCII;
    write_data(writer, tag, str->data, str->size);
}

static void write_tuple(Writer *writer, const Tuple *tuple)
{
    write_header(writer, writer->version >= 4 && tuple->len < 256 ? TAG_SHORT_TUPLE : TAG_TUPLE, tuple->len);
    for (size_t i = 0; i < tuple->len; i++)
        write_value(writer, tuple->items[i]);
}

static void write_list(Writer *writer, const List *list)
{
    size_t len = list->len;

    write_header(writer, TAG_LIST, len);
    for (size_t i = 0; i < len; i++) {
        if (list->len != len) /* An item's __buffer__ ran. */
            raise_error(writer->vm, EXC_RuntimeError, "list changed size during marshalling");
        write_value(writer, list->items[i]);
    }
}

static void write_dict(Writer *writer, const Dict *dict)
{
    size_t position = 0;

    write_byte(writer, TAG_DICT);
    for (Value key, value; dict_next(dict, &position, &key, &value);) {
        write_value(writer, key);
        write_value(writer, value);
    }
    write_byte(writer, TAG_NULL);
}

/* Members go in the order of their own marshalled forms, which no hash seed can change. */
static void write_set(Writer *writer, int tag, Value set)
{
    Vm *vm = writer->vm;
    const Tuple *members = tuple_from_iterable(vm, set);
    List *order = list_new(vm, members->len);

    for (size_t i = 0; i < members->len; i++) {
        Writer alone = {vm, writer->python, writer->version, writer->depth, writer->allows_code};
        list_append(vm, order, TUPLE(vm, to_value(dump(&alone, members->items[i])), small_int((int64_t)i)));
    }
    list_sort(vm, order, NONE, false);
    write_header(writer, tag, members->len);
    for (size_t i = 0; i < members->len; i++)
        write_value(writer, members->items[as_small_int(as_tuple(order->items[i])->items[1])]);
}

static void write_parts(Writer *writer, const void *first, const void *second)
{
    write_value(writer, to_value(first));
    write_value(writer, to_value(second));
}

static void write_instructions(Writer *writer, const Code *code)
{
    write_value(writer, to_value(code->bytecode));
    write_parts(writer, code->constants, code->names);
}

static Value name_part(Writer *writer, Value name)
{
    if (writer->python->family != FAMILY_27)
        return name;
    return to_value(str_encode(writer->vm, as_str(name), "utf-8", "surrogateescape"));
}

static void write_names(Writer *writer, const Tuple *names)
{
    write_header(writer, TAG_TUPLE, names->len);
    for (size_t i = 0; i < names->len; i++)
        write_value(writer, name_part(writer, names->items[i]));
}

/* Before 3.11. */
static void write_older_code(Writer *writer, const Code *code)
{
    const Tuple *plain = code_variables_of_kind(writer->vm, code, LOCAL_PLAIN);

    write_int32(writer, code->argument_count);
    if (code->version->number >= 308)
        write_int32(writer, code->positional_only_count);
    if (code->version->number >= 300)
        write_int32(writer, code->keyword_only_count);
    write_int32(writer, (int64_t)plain->len);
    write_int32(writer, code->stack_size);
    write_int32(writer, code->flags);
    write_parts(writer, code->bytecode, code->constants);
    write_names(writer, code->names);
    write_names(writer, plain);
    write_names(writer, code_variables_of_kind(writer->vm, code, LOCAL_FREE));
    write_names(writer, code_variables_of_kind(writer->vm, code, LOCAL_CELL));
    write_value(writer, name_part(writer, to_value(code->filename)));
    write_value(writer, name_part(writer, to_value(code->name)));
    write_int32(writer, code->first_line);
    write_value(writer, to_value(code->line_table));
}

static void write_code_parts(Writer *writer, const Code *code)
{
    write_int32(writer, code->argument_count);
    write_int32(writer, code->positional_only_count);
    write_int32(writer, code->keyword_only_count);
    write_int32(writer, code->stack_size);
    write_int32(writer, code->flags);
    if (!writer->packs)
        write_instructions(writer, code);
    write_parts(writer, code->local_names, code->local_kinds);
    if (!writer->packs)
        write_value(writer, to_value(code->filename));
    write_parts(writer, code->name, code->qualified_name);
    write_int32(writer, code->first_line);
    if (!writer->packs) {
        write_parts(writer, code->line_table, code->exception_table);
        return;
    }
    size_t size_at = write_int32(writer, 0);
    write_instructions(writer, code);
    write_parts(writer, code->line_table, code->exception_table);
    patch_int32(writer, size_at, writer->out.size - size_at - 4);
}

static void write_code(Writer *writer, Code *code)
{
    const BytecodeVersion *outer = writer->python;

    if (!writer->allows_code)
        raise_error(writer->vm, EXC_ValueError, "marshalling code objects is disallowed");
    code_load(writer->vm, code);
    if (code->version != outer)
        write_header(writer, TAG_VERSION, (size_t)code->version->number);
    writer->python = code->version;
    write_byte(writer, TAG_CODE);
    if (code->version->family == FAMILY_311)
        write_code_parts(writer, code);
    else
        write_older_code(writer, code);
    writer->python = outer;
}

static void write_slice(Writer *writer, const Slice *slice)
{
    write_byte(writer, TAG_SLICE);
    write_value(writer, slice->start);
    write_value(writer, slice->stop);
    write_value(writer, slice->step);
}

/* In a VM that speaks 2.7, its strs, unicodes, ints and longs keep their types. False for other values. */
static bool write_for_dialect(Writer *writer, Value value)
{
    Vm *vm = writer->vm;
    int64_t number;

    if (is_str(value)) {
        const Str *str = as_str(value);
        int tag = !is_exact_str(value)                           ? TAG_STR
                  : str->flags & STR_INTERNED && writer->version ? TAG_INTERNED
                                                                 : TAG_BYTES;
        write_data(writer, tag, str->data, str->size);
    } else if (!is_int(value)) {
        return false;
    } else if (vm->dialect->is_long(vm, value) || !int_to_int64(value, &number)) {
        write_long(writer, value);
    } else {
        write_byte(writer, number == (int32_t)number ? TAG_INT32 : TAG_INT64);
        write_int32(writer, (uint32_t)number);
        if (number != (int32_t)number)
            write_int32(writer, number >> 32);
    }
    return true;
}

static void write_contents(Writer *writer, Value value)
{
    if (writer->vm->dialect && write_for_dialect(writer, value))
        return;
    if (is_exact_int(value)) {
        write_int(writer, value);
    } else if (is_exact_float(value)) {
        write_byte(writer, writer->version > 1 ? TAG_FLOAT : TAG_FLOAT_TEXT);
        write_double(writer, as_float(value));
    } else if (is_exact_complex(value)) {
        write_byte(writer, writer->version > 1 ? TAG_COMPLEX : TAG_COMPLEX_TEXT);
        write_double(writer, as_complex(value)->real);
        write_double(writer, as_complex(value)->imaginary);
    } else if (is_exact_str(value)) {
        write_str(writer, as_str(value));
    } else if (is_exact_tuple(value)) {
        write_tuple(writer, as_tuple(value));
    } else if (is_exact_list(value)) {
        write_list(writer, as_list(value));
    } else if (is_exact_dict(value)) {
        write_dict(writer, as_dict(value));
    } else if (has_exact_kind(value, KIND_SET) || has_exact_kind(value, KIND_FROZENSET)) {
        write_set(writer, has_kind(value, KIND_SET) ? TAG_SET : TAG_FROZENSET, value);
    } else if (is_code(value)) {
        write_code(writer, as_code(value));
    } else if (is_slice(value) && writer->python->number >= 314) {
        write_slice(writer, as_slice(value));
    } else if (has_buffer(writer->vm, value)) {
        Span span = buffer_span(writer->vm, value);
        write_data(writer, TAG_BYTES, span.data, span.size);
    } else {
        raise_unmarshallable(writer);
    }
}

/* 0 if the value is not one of them. */
static int singleton_tag(Vm *vm, Value value)
{
    if (is_type(value))
        return as_type(value) == exception_type(vm, EXC_StopIteration) ? TAG_STOP_ITERATION : 0;
    if (is_bool(value))
        return value == TRUE ? TAG_TRUE : TAG_FALSE;
    return value == NONE ? TAG_NONE : value == ELLIPSIS ? TAG_ELLIPSIS : 0;
}

static void write_value(Writer *writer, Value value)
{
    int singleton = singleton_tag(writer->vm, value);
    bool referable = writer->packs ? is_str(value) : writer->version >= 3 && !is_small_int(value);
    size_t start = writer->out.size;

    if (writer->depth >= MARSHAL_MAX_DEPTH)
        raise_error(writer->vm, EXC_ValueError, "object too deeply nested to marshal");
    if (singleton) {
        write_byte(writer, singleton);
        return;
    }
    if (referable) {
        size_t known = writer->references.len, number = (size_t)numbering_add(writer->vm, &writer->references, value);

        if (writer->packs || number < known) {
            write_header(writer, writer->packs ? TAG_PACKED_STR : TAG_REFERENCE, number);
            return;
        }
    }
    stack_check(writer->vm);
    writer->depth++;
    write_contents(writer, value);
    writer->depth--;
    if (referable)
        writer->out.data[start] = (char)(writer->out.data[start] | TAG_REFERABLE);
}

static Bytes *dump(Writer *writer, Value value)
{
    builder_start(&writer->out);
    write_value(writer, value);
    return builder_to_bytes(writer->vm, &writer->out);
}

Bytes *marshal_dump_checked(Vm *vm, const BytecodeVersion *python, Value value, int version, bool allow_code)
{
    return dump(
        &(Writer){vm, python, python->family == FAMILY_27 ? MIN(version, 2) : version, .allows_code = allow_code},
        value);
}

Bytes *marshal_dump_as(Vm *vm, const BytecodeVersion *python, Value value, int version)
{
    return marshal_dump_checked(vm, python, value, version, true);
}

Bytes *marshal_dump(Vm *vm, Value value, int version)
{
    return marshal_dump_as(vm, native_version, value, version);
}

Bytes *marshal_pack_code(Vm *vm, Code *code)
{
    Writer writer = {vm, native_version, MARSHAL_VERSION, .allows_code = true, .packs = true};
    VECTOR(size_t) offsets = {0};

    builder_start(&writer.out);
    size_t table_at = write_int32(&writer, 0);
    write_value(&writer, to_value(code));
    for (size_t i = 0; i < writer.references.len; i++) {
        vector_push(vm, &offsets, writer.out.size);
        write_str(&writer, as_str(writer.references.values[i]));
    }
    patch_int32(&writer, table_at, write_int32(&writer, (int64_t)offsets.len));
    for (size_t i = 0; i < offsets.len; i++)
        write_int32(&writer, (int64_t)offsets.items[i]);
    return builder_to_bytes(vm, &writer.out);
}
