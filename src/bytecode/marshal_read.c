/* Reads marshal data, which may be damaged in any way.
 *
 * Every item takes at least a byte, so a container's length is believed only if there is a byte for each of its items
 * and for each item still owed to the containers around it. Memory therefore stays in proportion to the data. */
#include "bytecode/marshal.h"

#include "base/utf8.h"
#include "bytecode/marshal_format.h"
#include "object/arithmetic.h"
#include "object/buffer.h"
#include "object/builder.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dialect.h"
#include "object/object.h"
#include "object/set.h"
#include "object/slice.h"

typedef struct Reader {
    Vm *vm;
    const char *at, *end;
    Value file; /* where more data comes from, or EMPTY */
    const BytecodeVersion *python;
    size_t owed;
    int depth;
    bool refuses_code;
    VECTOR(Value) references; /* EMPTY for a value that can't be referred to until it is finished */
    VECTOR(Value) interned;   /* 2.7's strings */

    /* For the packed form. */
    const char *module;
    Tuple *strings;
    Str *filename;
} Reader;

static Value read_value(Reader *reader);

NORETURN static void raise_bad_data(Reader *reader, const char *cause)
{
    raise_error(reader->vm, EXC_ValueError, "bad marshal data (%s)", cause);
}

/* ---- Bytes ---- */

static size_t available(const Reader *reader)
{
    return (size_t)(reader->end - reader->at);
}

/* Reads from the file until `size` bytes are at hand, in steps no larger than what it has already supplied. */
static void refill(Reader *reader, size_t size)
{
    Vm *vm = reader->vm;
    Builder data;

    builder_start(&data);
    builder_add(vm, &data, reader->at, available(reader));
    while (data.size < size) {
        size_t wanted = MIN(size - data.size, MAX(data.size, 1 << 16));
        ByteArray *chunk = bytearray_new(vm, NULL, wanted);
        Value count = call_method(vm, reader->file, NAME("readinto"), ARGS(memoryview_new(vm, to_value(chunk))));
        ptrdiff_t got = to_ptrdiff(vm, count);

        if (got > (ptrdiff_t)MIN(wanted, chunk->size))
            raise_error(vm, EXC_ValueError, "read() returned too much data: %zu bytes requested, %td returned", wanted,
                        got);
        if (got <= 0)
            break;
        builder_add(vm, &data, chunk->data, (size_t)got);
    }
    const Bytes *bytes = builder_to_bytes(vm, &data);
    reader->at = bytes->data;
    reader->end = bytes->data + bytes->size;
}

static bool has_bytes(Reader *reader, size_t size)
{
    if (UNLIKELY(size > available(reader)) && reader->file)
        refill(reader, size);
    return size <= available(reader);
}

static const char *take(Reader *reader, size_t size)
{
    if (!has_bytes(reader, size))
        raise_error(reader->vm, EXC_EOFError, reader->file ? "EOF read where not expected" : "marshal data too short");
    reader->at += size;
    return reader->at - size;
}

static void expect_items(Reader *reader, size_t count)
{
    if (!has_bytes(reader, count))
        raise_error(reader->vm, EXC_EOFError, "EOF read where object expected");
}

static uint8_t read_byte(Reader *reader)
{
    expect_items(reader, 1);
    return (uint8_t)*reader->at++;
}

static uint32_t uint32_at(const char *data)
{
    const uint8_t *bytes = (const uint8_t *)data;
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static int32_t read_int32(Reader *reader)
{
    return (int32_t)uint32_at(take(reader, 4));
}

static uint64_t read_uint64(Reader *reader)
{
    const char *data = take(reader, 8);
    return uint32_at(data) | (uint64_t)uint32_at(data + 4) << 32;
}

static size_t read_size(Reader *reader, const char *what)
{
    int32_t size = read_int32(reader);

    if (size < 0)
        raise_error(reader->vm, EXC_ValueError, "bad marshal data (%s size out of range)", what);
    return (size_t)size;
}

/* ---- Numbers and text ---- */

static Value read_long(Reader *reader)
{
    int64_t signed_count = read_int32(reader);
    size_t count = (size_t)(signed_count < 0 ? -signed_count : signed_count), size = 0;
    const uint8_t *digits = (const uint8_t *)take(reader, count * 2);
    uint8_t *bytes = heap_payload(reader->vm, count * 2 + 1);
    uint32_t pending = 0, pending_bits = 0;

    for (size_t i = 0; i < count; i++) {
        uint32_t digit = digits[2 * i] | digits[2 * i + 1] << 8;

        if (digit >> LONG_DIGIT_BITS)
            raise_bad_data(reader, "digit out of range in long");
        if (!digit && i == count - 1)
            raise_bad_data(reader, "unnormalized long data");
        pending |= digit << pending_bits;
        for (pending_bits += LONG_DIGIT_BITS; pending_bits >= 8; pending_bits -= 8, pending >>= 8)
            bytes[size++] = (uint8_t)pending;
    }
    bytes[size++] = (uint8_t)pending;
    Value magnitude = int_from_bytes(reader->vm, bytes, size, true, false);
    return signed_count < 0 ? int_negate(reader->vm, magnitude) : magnitude;
}

static double read_double(Reader *reader, bool as_text)
{
    if (as_text) {
        size_t size = read_byte(reader);
        const char *text = take(reader, size);
        return as_float(to_float(reader->vm, to_value(bytes_new(reader->vm, text, size))));
    }
    uint64_t bits = read_uint64(reader);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static Value read_complex(Reader *reader, bool as_text)
{
    double real = read_double(reader, as_text);
    return complex_new(reader->vm, real, read_double(reader, as_text));
}

static Value read_str(Reader *reader, int tag)
{
    Vm *vm = reader->vm;
    bool is_short = tag == TAG_SHORT_ASCII || tag == TAG_SHORT_ASCII_INTERNED;
    bool interned = tag == TAG_INTERNED || tag == TAG_ASCII_INTERNED || tag == TAG_SHORT_ASCII_INTERNED;
    size_t size = is_short ? read_byte(reader) : read_size(reader, "string");
    const char *text = take(reader, size);
    bool is_utf8 = tag == TAG_STR || tag == TAG_INTERNED;

    if (reader->module || (is_utf8 ? utf8_valid_prefix(text, size, true) == size : utf8_is_ascii(text, size)))
        return to_value(interned ? str_intern_utf8(vm, text, size) : str_from_utf8(vm, text, size));
    return to_value(str_decode(vm, text, size, is_utf8 ? "utf-8" : "latin-1", "surrogatepass"));
}

static Value read_bytes(Reader *reader)
{
    size_t size = read_size(reader, "bytes object");
    return to_value(bytes_new(reader->vm, take(reader, size), size));
}

/* In a VM that speaks 2.7, its strs, unicodes, ints and longs keep their types. */
static Value read_for_dialect(Reader *reader, int tag)
{
    Vm *vm = reader->vm;

    if (tag == TAG_INT64)
        return vm->dialect->int_new(vm, (int64_t)read_uint64(reader));
    if (tag == TAG_LONG)
        return vm->dialect->long_new(vm, read_long(reader));
    if (tag == TAG_STR)
        return vm->dialect->unicode_new(vm, as_str(read_str(reader, tag)));
    if (tag != TAG_BYTES && tag != TAG_INTERNED)
        return EMPTY;

    size_t size = read_size(reader, "string");
    Value string = vm->dialect->str_new(vm, take(reader, size), size);
    if (tag == TAG_INTERNED) {
        string = is_str(string) ? to_value(str_intern(vm, as_str(string))) : string;
        vector_push(vm, &reader->interned, string);
    }
    return string;
}

static Value read_interned_bytes(Reader *reader)
{
    Value bytes = read_bytes(reader);

    vector_push(reader->vm, &reader->interned, bytes);
    return bytes;
}

static Value read_bytes_again(Reader *reader)
{
    size_t number = (uint32_t)read_int32(reader);

    if (number >= reader->interned.len)
        raise_bad_data(reader, "string ref out of range");
    return reader->interned.items[number];
}

static Value read_packed_str(Reader *reader)
{
    size_t index = (size_t)read_int32(reader);

    if (!reader->strings->items[index]) {
        const char *resume = reader->at, *table = reader->module + uint32_at(reader->module);

        reader->at = reader->module + uint32_at(table + 4 * (index + 1));
        tuple_set(reader->vm, reader->strings, index, read_str(reader, read_byte(reader)));
        reader->at = resume;
    }
    return reader->strings->items[index];
}

/* ---- Containers ---- */

enum { NO_REFERENCE = -1 };

static Value publish(Reader *reader, ptrdiff_t reference, Value value)
{
    if (reference != NO_REFERENCE)
        reader->references.items[reference] = value;
    return value;
}

static size_t promise_items(Reader *reader, size_t count)
{
    reader->owed += count;
    expect_items(reader, reader->owed);
    return count;
}

static Value read_required(Reader *reader, const char *container)
{
    Value value = read_value(reader);

    if (!value)
        raise_error(reader->vm, EXC_TypeError, "NULL object in marshal data for %s", container);
    return value;
}

static Value read_promised(Reader *reader, const char *container)
{
    reader->owed--;
    return read_required(reader, container);
}

static Value read_tuple(Reader *reader, size_t len, ptrdiff_t reference)
{
    Tuple *tuple = tuple_new(reader->vm, promise_items(reader, len));

    /* An item may refer back to the tuple, and hash it. */
    for (size_t i = 0; i < len; i++)
        gc_init(tuple->items[i], NONE);
    publish(reader, reference, to_value(tuple));
    for (size_t i = 0; i < len; i++)
        tuple_set(reader->vm, tuple, i, read_promised(reader, "tuple"));
    return to_value(tuple);
}

static Value read_list(Reader *reader, ptrdiff_t reference)
{
    size_t len = promise_items(reader, read_size(reader, "list"));
    List *list = list_new(reader->vm, len);

    publish(reader, reference, to_value(list));
    for (size_t i = 0; i < len; i++)
        list_append(reader->vm, list, read_promised(reader, "list"));
    return to_value(list);
}

static Value read_dict(Reader *reader, ptrdiff_t reference)
{
    Dict *dict = dict_new(reader->vm);

    publish(reader, reference, to_value(dict));
    for (Value key, value; (key = read_value(reader)) && (value = read_value(reader));)
        dict_set(reader->vm, dict, key, value);
    return to_value(dict);
}

static Value read_set(Reader *reader, bool frozen, ptrdiff_t reference)
{
    size_t len = promise_items(reader, read_size(reader, "set"));
    Set *set = frozen ? frozenset_new(reader->vm, EMPTY) : set_new(reader->vm, EMPTY);

    if (!frozen)
        publish(reader, reference, to_value(set));
    for (size_t i = 0; i < len; i++)
        set_add(reader->vm, set, read_promised(reader, "set"));
    return to_value(set);
}

static Value read_slice(Reader *reader)
{
    Value start = read_required(reader, "slice"), stop = read_required(reader, "slice");
    return to_value(slice_new(reader->vm, start, stop, read_required(reader, "slice")));
}

static Value read_reference(Reader *reader)
{
    size_t number = (uint32_t)read_int32(reader);

    if (number >= reader->references.len || !reader->references.items[number])
        raise_bad_data(reader, "invalid reference");
    return reader->references.items[number];
}

/* ---- Code ---- */

static void *read_part(Reader *reader, Kind kind)
{
    Value part = read_required(reader, "code");

    if (!has_exact_kind(part, kind))
        raise_bad_data(reader, "part of a code object has the wrong type");
    return part;
}

static void read_body(Reader *reader, Code *code)
{
    Bytes *bytecode = read_part(reader, KIND_BYTES);

    gc_set(reader->vm, code, constants, (Tuple *)read_part(reader, KIND_TUPLE));
    gc_set(reader->vm, code, names, (Tuple *)read_part(reader, KIND_TUPLE));
    if (reader->module) {
        gc_set(reader->vm, code, line_table, (Bytes *)read_part(reader, KIND_BYTES));
        gc_set(reader->vm, code, exception_table, (Bytes *)read_part(reader, KIND_BYTES));
    }
    gc_set(reader->vm, code, bytecode, bytecode);
}

/* A name in code is a str, in 2.7 too. */
static Str *as_name(Reader *reader, Value part)
{
    if (reader->python->family == FAMILY_27 && has_kind(part, KIND_BYTES))
        return str_decode(reader->vm, as_bytes(part)->data, as_bytes(part)->size, "utf-8", "surrogateescape");
    if (!is_str(part))
        raise_bad_data(reader, "part of a code object has the wrong type");
    return as_str(part);
}

static Tuple *read_names(Reader *reader)
{
    const Tuple *parts = read_part(reader, KIND_TUPLE);
    Tuple *names = tuple_new(reader->vm, parts->len);

    for (size_t i = 0; i < parts->len; i++)
        tuple_set(reader->vm, names, i, to_value(as_name(reader, parts->items[i])));
    return names;
}

static Bytes *read_older_bytes(Reader *reader)
{
    if (!reader->vm->dialect)
        return read_part(reader, KIND_BYTES);

    Value part = read_required(reader, "code");
    if (is_exact_str(part))
        return bytes_new(reader->vm, as_str(part)->data, as_str(part)->size);
    if (!is_bytes(part))
        raise_bad_data(reader, "part of a code object has the wrong type");
    return as_bytes(part);
}

/* Before 3.11. */
static void read_older_parts(Reader *reader, Code *parts)
{
    Vm *vm = reader->vm;

    parts->argument_count = read_int32(reader);
    parts->positional_only_count = reader->python->number >= 308 ? read_int32(reader) : 0;
    parts->keyword_only_count = reader->python->number >= 300 ? read_int32(reader) : 0;
    read_int32(reader); /* co_nlocals, which co_varnames gives */
    parts->stack_size = read_int32(reader);
    parts->flags = read_int32(reader);
    gc_set(vm, parts, bytecode, read_older_bytes(reader));
    gc_set(vm, parts, constants, (Tuple *)read_part(reader, KIND_TUPLE));
    gc_set(vm, parts, names, read_names(reader));

    Tuple *plain = read_names(reader), *frees = read_names(reader);
    code_set_variables(vm, parts, plain, read_names(reader), frees);
    gc_set(vm, parts, filename, as_name(reader, read_required(reader, "code")));
    gc_set(vm, parts, name, as_name(reader, read_required(reader, "code")));
    gc_set(vm, parts, qualified_name, parts->name);
    parts->first_line = read_int32(reader);
    gc_set(vm, parts, line_table, read_older_bytes(reader));
    gc_set(vm, parts, exception_table, bytes_new(vm, NULL, 0));
}

static void read_parts(Reader *reader, Code *parts)
{
    Vm *vm = reader->vm;

    parts->argument_count = read_int32(reader);
    parts->positional_only_count = read_int32(reader);
    parts->keyword_only_count = read_int32(reader);
    parts->stack_size = read_int32(reader);
    parts->flags = read_int32(reader);
    if (!reader->module)
        read_body(reader, parts);
    gc_set(vm, parts, local_names, (Tuple *)read_part(reader, KIND_TUPLE));
    gc_set(vm, parts, local_kinds, (Bytes *)read_part(reader, KIND_BYTES));
    gc_set(vm, parts, filename, reader->module ? reader->filename : (Str *)read_part(reader, KIND_STR));
    gc_set(vm, parts, name, (Str *)read_part(reader, KIND_STR));
    gc_set(vm, parts, qualified_name, (Str *)read_part(reader, KIND_STR));
    parts->first_line = read_int32(reader);
    if (reader->module) {
        gc_set(vm, parts, packed_strings, reader->strings);
        parts->packed_module = reader->module;
        parts->packed_body = take(reader, read_size(reader, "body"));
    } else {
        gc_set(vm, parts, line_table, (Bytes *)read_part(reader, KIND_BYTES));
        gc_set(vm, parts, exception_table, (Bytes *)read_part(reader, KIND_BYTES));
    }
}

static Value read_code(Reader *reader)
{
    Code *parts = heap_object(reader->vm, KIND_CODE, sizeof(Code));

    if (reader->refuses_code)
        raise_error(reader->vm, EXC_ValueError, "unmarshalling code objects is disallowed");
    parts->version = reader->python;
    if (reader->python->family == FAMILY_311)
        read_parts(reader, parts);
    else
        read_older_parts(reader, parts);
    return to_value(code_finish(reader->vm, parts));
}

static Value read_in_other_version(Reader *reader)
{
    const BytecodeVersion *outer = reader->python;

    reader->python = version_numbered(read_int32(reader));
    if (!reader->python)
        raise_bad_data(reader, "unknown version of Python");

    Value value = read_required(reader, "code");
    reader->python = outer;
    return value;
}

/* ---- Any value ---- */

static Value read_tagged(Reader *reader, int tag, ptrdiff_t reference)
{
    Vm *vm = reader->vm;
    Value value = vm->dialect ? read_for_dialect(reader, tag) : EMPTY;

    if (value)
        return value;
    switch (tag) {
    case TAG_INT32:
        return small_int(read_int32(reader));
    case TAG_INT64:
        return int_from_int64(vm, (int64_t)read_uint64(reader));
    case TAG_LONG:
        return read_long(reader);
    case TAG_FLOAT:
    case TAG_FLOAT_TEXT:
        return float_new(vm, read_double(reader, tag == TAG_FLOAT_TEXT));
    case TAG_COMPLEX:
    case TAG_COMPLEX_TEXT:
        return read_complex(reader, tag == TAG_COMPLEX_TEXT);
    case TAG_BYTES:
        return read_bytes(reader);
    case TAG_INTERNED:
        return reader->python->family == FAMILY_27 ? read_interned_bytes(reader) : read_str(reader, tag);
    case TAG_STR:
    case TAG_ASCII:
    case TAG_ASCII_INTERNED:
    case TAG_SHORT_ASCII:
    case TAG_SHORT_ASCII_INTERNED:
        return read_str(reader, tag);
    case TAG_SHORT_TUPLE:
        return read_tuple(reader, read_byte(reader), reference);
    case TAG_TUPLE:
        return read_tuple(reader, read_size(reader, "tuple"), reference);
    case TAG_LIST:
        return read_list(reader, reference);
    case TAG_DICT:
        return read_dict(reader, reference);
    case TAG_SET:
    case TAG_FROZENSET:
        return read_set(reader, tag == TAG_FROZENSET, reference);
    case TAG_CODE:
        return read_code(reader);
    case TAG_VERSION:
        return read_in_other_version(reader);
    default:
        break;
    }
    if (tag == TAG_SLICE && reader->python->number >= 314)
        return read_slice(reader);
    if (tag == TAG_STRING_AGAIN && reader->python->family == FAMILY_27)
        return read_bytes_again(reader);
    raise_bad_data(reader, "unknown type code");
}

/* EMPTY for the mark that ends a dict. */
static Value read_value(Reader *reader)
{
    int byte = read_byte(reader), tag = byte & ~TAG_REFERABLE;
    ptrdiff_t reference = NO_REFERENCE;

    if (reader->depth >= MARSHAL_MAX_DEPTH)
        raise_error(reader->vm, EXC_ValueError, "recursion limit exceeded");
    switch (tag) {
    case TAG_NULL:
        return EMPTY;
    case TAG_NONE:
        return NONE;
    case TAG_FALSE:
        return FALSE;
    case TAG_TRUE:
        return TRUE;
    case TAG_ELLIPSIS:
        return ELLIPSIS;
    case TAG_STOP_ITERATION:
        return to_value(exception_type(reader->vm, EXC_StopIteration));
    case TAG_REFERENCE:
        return read_reference(reader);
    default:
        break;
    }
    if (tag == TAG_PACKED_STR && reader->module)
        return read_packed_str(reader);
    if (byte & TAG_REFERABLE) {
        reference = (ptrdiff_t)reader->references.len;
        vector_push(reader->vm, &reader->references, EMPTY);
    }
    stack_check(reader->vm);
    reader->depth++;
    Value value = read_tagged(reader, tag, reference);
    reader->depth--;
    return publish(reader, reference, value);
}

Value marshal_load_as(Vm *vm, const BytecodeVersion *python, const char *data, size_t size, size_t *consumed)
{
    Reader reader = {vm, data, data + size, .python = python};
    Value value = read_required(&reader, "object");

    if (consumed)
        *consumed = (size_t)(reader.at - data);
    return value;
}

Value marshal_load(Vm *vm, const char *data, size_t size, size_t *consumed)
{
    return marshal_load_as(vm, native_version, data, size, consumed);
}

Value marshal_load_checked(Vm *vm, const BytecodeVersion *python, const char *data, size_t size, bool allow_code)
{
    return read_required(&(Reader){vm, data, data + size, EMPTY, python, .refuses_code = !allow_code}, "object");
}

Value marshal_load_file(Vm *vm, const BytecodeVersion *python, Value file, bool allow_code)
{
    const char *nothing = "";
    return read_required(&(Reader){vm, nothing, nothing, file, python, .refuses_code = !allow_code}, "object");
}

/* The packed form is part of the binary, so it is trusted. The string table comes after all that is read in order. */
static Reader packed_reader(Vm *vm, const char *module, const char *at, Tuple *strings, Str *filename)
{
    return (Reader){vm,
                    at,
                    module + uint32_at(module),
                    EMPTY,
                    native_version,
                    .module = module,
                    .strings = strings,
                    .filename = filename};
}

Code *marshal_unpack_code(Vm *vm, const char *data, size_t size, Str *filename)
{
    assert(uint32_at(data) < size);
    Tuple *strings = tuple_new(vm, uint32_at(data + uint32_at(data)));
    Reader reader = packed_reader(vm, data, data + 4, strings, filename);

    return read_part(&reader, KIND_CODE);
}

void code_load(Vm *vm, Code *code)
{
    if (code->bytecode)
        return;
    Reader reader = packed_reader(vm, code->packed_module, code->packed_body, code->packed_strings, code->filename);
    read_body(&reader, code);
    gc_set(vm, code, packed_strings, NULL);
}
