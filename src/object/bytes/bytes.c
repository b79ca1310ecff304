/* The type bytes. Its methods are those of object/text and common.c. */
#include "object/buffer.h"
#include "object/bytes/common.h"
#include "object/growth.h"
#include "object/text/iterator.h"

typedef struct BytesState {
    Bytes *empty;
} BytesState;

VM_STATE(BytesState, bytes_state)

static size_t object_size_for(Vm *vm, size_t size)
{
    if (UNLIKELY(size > PTRDIFF_MAX - sizeof(Bytes) - 1))
        raise_error(vm, EXC_OverflowError, "byte string is too large");
    return sizeof(Bytes) + size + 1;
}

static Bytes *empty_bytes(Vm *vm)
{
    BytesState *state = bytes_state(vm);

    if (!state->empty)
        state->empty = heap_object(vm, KIND_BYTES, object_size_for(vm, 0));
    return state->empty;
}

Bytes *bytes_new(Vm *vm, const void *data, size_t size)
{
    if (size == 0)
        return empty_bytes(vm);
    Bytes *bytes = heap_object(vm, KIND_BYTES, object_size_for(vm, size));

    bytes->size = size;
    if (data)
        copy_bytes(bytes->data, data, size);
    return bytes;
}

Bytes *bytes_truncate(Vm *vm, Bytes *bytes, size_t size)
{
    if (size <= bytes->size / 2)
        return bytes_new(vm, bytes->data, size);
    bytes->size = size;
    bytes->data[size] = 0;
    return bytes;
}

Bytes *bytes_grow(Vm *vm, Bytes *bytes, size_t used, size_t needed)
{
    size_t room = bytes->size ? storage_extend(vm, bytes->data, needed + 1) : 0;

    if (room) {
        bytes->size = room - 1;
        return bytes;
    }

    Bytes *larger = bytes_new(vm, NULL, storage_next_capacity(used, needed));
    memcpy(larger->data, bytes->data, used);
    return larger;
}

static Value bytes_create(Vm *vm, Value class, const Arg *arg)
{
    const Bytes *bytes = as_bytes(bytes_from_arguments(vm, KIND_BYTES, arg));

    if (as_type(class) == CORE_TYPE(vm, BYTES))
        return to_value(bytes);
    Bytes *instance = object_new_sized(vm, as_type(class), object_size_for(vm, bytes->size));
    instance->size = bytes->size;
    copy_bytes(instance->data, bytes->data, bytes->size);
    return to_value(instance);
}

static Value bytes_repr(Vm *vm, Value self)
{
    Text text = text_of(self);
    Builder builder;

    builder_start(&builder);
    builder_add_byte(vm, &builder, 'b');
    text_add_quoted(vm, &builder, &text);
    return to_value(builder_to_str(vm, &builder));
}

static Value bytes_str(Vm *vm, Value self)
{
    if (bytes_warnings_enabled(vm))
        warn(vm, EXC_BytesWarning, 1, "str() on a bytes instance");
    return bytes_repr(vm, self);
}

static Hash bytes_hash(Vm *vm, Value self)
{
    Bytes *bytes = as_bytes(self);

    if (!bytes->hash)
        bytes->hash = hash_of_bytes(vm, bytes->data, bytes->size);
    return bytes->hash;
}

static void bytes_get_buffer(Vm *vm, Value self, Buffer *buffer, int flags)
{
    *buffer = (Buffer){.data = as_bytes(self)->data, .size = as_bytes(self)->size, .read_only = true};
}

static Value bytes_bytes(Vm *vm, Value self, const Arg *arg)
{
    Text text = text_of(self);
    return text_whole(vm, &text);
}

static Value bytes_getnewargs(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, to_value(bytes_new(vm, as_bytes(self)->data, as_bytes(self)->size)));
}

static Value bytes_sizeof(Vm *vm, Value self, const Arg *arg)
{
    return small_int((int64_t)object_size_for(vm, as_bytes(self)->size));
}

static const Method bytes_methods[] = {
    BYTES_METHODS,
    {"__bytes__()", bytes_bytes, "The same bytes, not as an instance of a subclass."},
    {"__getnewargs__()", bytes_getnewargs, "The arguments that would make a copy."},
    {"__sizeof__()", bytes_sizeof, "The size in memory, in bytes."},
    {0},
};

const TypeSpec bytes_spec = {
    .name = "bytes",
    .size = sizeof(Bytes),
    .flags = TYPE_SUBCLASSABLE | TYPE_MATCHES_SELF | TYPE_VARIABLE_SIZE,
    .create = {"bytes(source = ?, encoding: text = ?, errors: text = ?)", bytes_create,
               "bytes(buffer_or_iterable_of_ints)\nbytes(count_of_zeros)\nbytes(string, encoding[, "
               "errors])\n\nImmutable bytes."},
    .slots =
        {
            .repr = bytes_repr,
            .str = bytes_str,
            .hash = bytes_hash,
            .compare = bytes_compare,
            .len = text_len,
            .get_item = text_get_item,
            .contains = text_contains,
            .iter = text_iter,
            .binary = {[BINARY_REMAINDER] = bytes_remainder},
            .concat = bytes_concat,
            .repeat = text_repeat,
            .get_buffer = bytes_get_buffer,
        },
    .methods = bytes_methods,
};
