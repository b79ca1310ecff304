/* _struct: the Struct type, and functions that are its methods over a cache of recent formats. */
#include "modules/struct/format.h"
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/module.h"

enum { CACHE_LIMIT = 100 };

typedef struct Struct {
    Object object;
    Field text;
    REF(const StructFormat) format; /* NULL until __init__ has run */
} Struct;

typedef struct UnpackIterator {
    Object object;
    Field source; /* EMPTY once exhausted */
    REF(const StructFormat) format;
    size_t offset;
} UnpackIterator;

typedef struct StructState {
    Dict *cache; /* from a format's text to its Struct */
} StructState;

VM_STATE(StructState, struct_state)

static const TypeSpec struct_spec;

const ErrorClassSpec struct_error = {"struct.error", EXC_Exception};

static const StructFormat *format_of(Vm *vm, Value self)
{
    if (UNLIKELY(!((Struct *)self)->format))
        raise_error(vm, EXC_RuntimeError, "Struct object is not initialized");
    return ((Struct *)self)->format;
}

/* ---- iter_unpack ---- */

/* The source is bytes, or a view of its own, which holds the buffer until the records run out. */
static Span remaining_bytes(Vm *vm, const UnpackIterator *iterator)
{
    Buffer all = iterator->source ? buffer_glance(vm, iterator->source, BUFFER_SIMPLE) : (Buffer){0};

    return all.size > iterator->offset ? (Span){all.data + iterator->offset, all.size - iterator->offset} : (Span){0};
}

static Value unpack_iterator_next(Vm *vm, Value self)
{
    UnpackIterator *iterator = (UnpackIterator *)self;
    Span rest = remaining_bytes(vm, iterator);

    if (rest.size < iterator->format->size) {
        Value source = iterator->source;

        gc_set(vm, iterator, source, EMPTY);
        if (source && !is_exact_bytes(source))
            memoryview_release(vm, source);
        return EMPTY;
    }
    iterator->offset += iterator->format->size;
    return struct_unpack_record(vm, iterator->format, rest.data);
}

static Value unpack_iterator_length_hint(Vm *vm, Value self, const Arg *arg)
{
    const UnpackIterator *iterator = (UnpackIterator *)self;
    return small_int((int64_t)(remaining_bytes(vm, iterator).size / iterator->format->size));
}

static const Method unpack_iterator_methods[] = {
    {"__length_hint__()", unpack_iterator_length_hint, "How many records are left."},
    {0},
};

static const TypeSpec unpack_iterator_spec = {
    .name = "_struct.unpack_iterator",
    .size = sizeof(UnpackIterator),
    .traced = TRACED(UnpackIterator, source, format),
    .slots = {.iter = iter_self, .next = unpack_iterator_next},
    .methods = unpack_iterator_methods,
};

/* ---- Struct ---- */

static Value struct_init(Vm *vm, Value self, const Arg *arg)
{
    Struct *instance = (Struct *)self;
    Value text = arg[0].value;

    if (!is_str(text) && !is_bytes(text))
        raise_error(vm, EXC_TypeError, "Struct() argument 1 must be a str or bytes object, not %T", text);
    const Bytes *ascii = is_str(text) ? str_encode(vm, as_str(text), "ascii", NULL) : as_bytes(text);
    const StructFormat *format = struct_format_parse(vm, ascii->data, ascii->size);
    gc_set(vm, instance, text, to_value(str_from_utf8(vm, ascii->data, ascii->size)));
    gc_set(vm, instance, format, format);
    return NONE;
}

static void check_item_count(Vm *vm, const StructFormat *format, const char *function, size_t count)
{
    if (count != format->item_count)
        RAISE_STRUCT_ERROR(vm, "%s expected %zu items for packing (got %zu)", function, format->item_count, count);
}

static Value struct_pack(Vm *vm, Value self, const Arg *arg)
{
    const StructFormat *format = format_of(vm, self);

    check_item_count(vm, format, "pack", arg[0].rest->count);
    Bytes *record = bytes_new(vm, NULL, format->size);
    struct_pack_record(vm, format, record->data, arg[0].rest->values);
    return to_value(record);
}

/* Where a record lies in a buffer. A negative offset counts from the end. */
static char *locate_record(Vm *vm, Span buffer, ptrdiff_t offset, size_t size, bool packing)
{
    if (offset < 0 && offset + (ptrdiff_t)size > 0)
        RAISE_STRUCT_ERROR(vm, "%s %zu bytes at offset %td", packing ? "no space to pack" : "not enough data to unpack",
                           size, offset);
    if (offset < 0 && offset + (ptrdiff_t)buffer.size < 0)
        RAISE_STRUCT_ERROR(vm, "offset %td out of range for %zu-byte buffer", offset, buffer.size);
    size_t start = (size_t)offset + (offset < 0 ? buffer.size : 0);
    if (start + size > buffer.size)
        RAISE_STRUCT_ERROR(vm,
                           "%s requires a buffer of at least %zu bytes for %s %zu bytes at offset %zu (actual buffer "
                           "size is %zu)",
                           packing ? "pack_into" : "unpack_from", start + size, packing ? "packing" : "unpacking", size,
                           start, buffer.size);
    return buffer.data + start;
}

static Value struct_pack_into(Vm *vm, Value self, const Arg *arg)
{
    const StructFormat *format = format_of(vm, self);
    const Args *given = arg[0].rest;

    if (given->count < 2)
        RAISE_STRUCT_ERROR(vm, "pack_into expected %s argument", given->count ? "offset" : "buffer");
    check_item_count(vm, format, "pack_into", given->count - 2);

    Loans loans = {0};
    Span buffer = loans_take_writable(vm, &loans, given->values[0]);
    char *record = locate_record(vm, buffer, to_subscript(vm, given->values[1]), format->size, true);
    memset(record, 0, format->size);
    struct_pack_record(vm, format, record, given->values + 2);
    loans_end(vm, &loans);
    return NONE;
}

static Value struct_unpack(Vm *vm, Value self, const Arg *arg)
{
    const StructFormat *format = format_of(vm, self);
    Span buffer = buffer_span(vm, arg[0].value);

    if (buffer.size != format->size)
        RAISE_STRUCT_ERROR(vm, "unpack requires a buffer of %zu bytes", format->size);
    return struct_unpack_record(vm, format, buffer.data);
}

static Value struct_unpack_from(Vm *vm, Value self, const Arg *arg)
{
    const StructFormat *format = format_of(vm, self);
    return struct_unpack_record(vm, format, locate_record(vm, *arg[0].span, arg[1].index, format->size, false));
}

static Value struct_iter_unpack(Vm *vm, Value self, const Arg *arg)
{
    const StructFormat *format = format_of(vm, self);

    if (!format->size)
        RAISE_STRUCT_ERROR(vm, "cannot iteratively unpack with a struct of length 0");

    Value source = arg[0].value;
    if (!is_exact_bytes(source) && has_buffer(vm, source))
        source = memoryview_with_flags(vm, source, BUFFER_SIMPLE);
    if (buffer_glance(vm, source, BUFFER_SIMPLE).size % format->size)
        RAISE_STRUCT_ERROR(vm, "iterative unpacking requires a buffer of a multiple of %zu bytes", format->size);
    UnpackIterator *iterator = NEW(vm, unpack_iterator_spec);
    gc_set(vm, iterator, source, source);
    gc_set(vm, iterator, format, format);
    return to_value(iterator);
}

static Value struct_size(Vm *vm, Value self)
{
    return int_from_uint64(vm, format_of(vm, self)->size);
}

static Value struct_repr(Vm *vm, Value self)
{
    format_of(vm, self);
    return to_value(str_format(vm, "%U(%R)", type_of(vm, self)->name, ((Struct *)self)->text));
}

static const Method struct_methods[] = {
    {"pack(*values)", struct_pack, "The values as one record of bytes."},
    {"pack_into(*args)", struct_pack_into, "Given a buffer, an offset and values, write one record into the buffer."},
    {"unpack(buffer, /)", struct_unpack, "The values of the record that fills the buffer, as a tuple."},
    {"unpack_from(buffer: buffer, offset: index = 0)", struct_unpack_from,
     "The values of the record that starts at offset, as a tuple."},
    {"iter_unpack(buffer, /)", struct_iter_unpack, "An iterator over the records that fill the buffer."},
    {0},
};

static const Accessor struct_accessors[] = {
    {"size", struct_size, NULL, "The size of a record, in bytes."},
    {0},
};

static const Member struct_members[] = {
    {"format", offsetof(Struct, text), MEMBER_REQUIRED, "The format, as a str."},
    {0},
};

static const TypeSpec struct_spec = {
    .name = "_struct.Struct",
    .size = sizeof(Struct),
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE,
    .traced = TRACED(Struct, text, format),
    .init = {"Struct(format)", struct_init, "A format, parsed once, that converts between values and bytes."},
    .slots = {.repr = struct_repr},
    .methods = struct_methods,
    .accessors = struct_accessors,
    .members = struct_members,
};

/* ---- The module ---- */

static Value cached_struct(Vm *vm, const Arg *text)
{
    StructState *state = struct_state(vm);
    Value instance = state->cache ? dict_get(vm, state->cache, text->value) : EMPTY;

    if (LIKELY(instance))
        return instance;
    instance = to_value(NEW(vm, struct_spec));
    struct_init(vm, instance, text);
    if (!state->cache || dict_len(state->cache) >= CACHE_LIMIT)
        state->cache = dict_new(vm);
    dict_set(vm, state->cache, text->value, instance);
    return instance;
}

/* A function that takes a format, and then the arguments of the method. */
#define FORMAT_FUNCTION(method)                                        \
    static Value method##_function(Vm *vm, Value self, const Arg *arg) \
    {                                                                  \
        return method(vm, cached_struct(vm, arg), arg + 1);            \
    }

FORMAT_FUNCTION(struct_pack)
FORMAT_FUNCTION(struct_pack_into)
FORMAT_FUNCTION(struct_unpack)
FORMAT_FUNCTION(struct_unpack_from)
FORMAT_FUNCTION(struct_iter_unpack)

static Value struct_calcsize(Vm *vm, Value self, const Arg *arg)
{
    return struct_size(vm, cached_struct(vm, arg));
}

static Value struct_clear_cache(Vm *vm, Value self, const Arg *arg)
{
    struct_state(vm)->cache = NULL;
    return NONE;
}

static const Method struct_functions[] = {
    {"pack(format, /, *values)", struct_pack_function, "The values as one record of bytes."},
    {"pack_into(format, /, *args)", struct_pack_into_function,
     "Given a format, a buffer, an offset and values, write one record into the buffer."},
    {"unpack(format, buffer, /)", struct_unpack_function,
     "The values of the record that fills the buffer, as a tuple."},
    {"unpack_from(format, /, buffer: buffer, offset: index = 0)", struct_unpack_from_function,
     "The values of the record that starts at offset, as a tuple."},
    {"iter_unpack(format, buffer, /)", struct_iter_unpack_function,
     "An iterator over the records that fill the buffer."},
    {"calcsize(format, /)", struct_calcsize, "The size of a record, in bytes."},
    {"_clearcache()", struct_clear_cache, "Forget the formats that were parsed."},
    {0},
};

static void struct_populate(Vm *vm, Module *module)
{
    module_add(vm, module, "error", to_value(error_class(vm, &struct_error)));
}

const ModuleSpec struct_module = {
    .name = "_struct",
    .doc =
        "Converts between Python values and C structs held in bytes.\n\n"
        "A format may open with a byte order: @ (native, with native sizes and alignment; the default), = (native),\n"
        "< (little-endian), > or ! (big-endian). Each code that follows may have a count before it:\n\n"
        "    x padding   c one byte   s string   p Pascal string   ? bool\n"
        "    b h i l q   signed ints of 1, 2, 4, 4 and 8 bytes; capitals are unsigned\n"
        "    e f d       floats of 2, 4 and 8 bytes\n"
        "    n N P       ssize_t, size_t and a pointer, with @ only",
    .functions = struct_functions,
    .types = (const TypeSpec *const[]){&struct_spec, NULL},
    .populate = struct_populate,
};
