/* The type bytearray.
 *
 * `data` may point past the start of its payload, so that deleting from the front takes constant time. `capacity`
 * counts from `data`, and one more byte always follows it. Any call into Python may resize the array. */
#include "object/buffer.h"
#include "object/bytes/common.h"
#include "object/codec.h"
#include "object/growth.h"
#include "object/reduce.h"
#include "object/slice.h"
#include "object/text/iterator.h"

static const char out_of_range[] = "byte must be in range(0, 256)";
static const char exported[] = "Existing exports of data: object cannot be re-sized";

static void move_to_new_payload(Vm *vm, ByteArray *array, size_t capacity)
{
    if (capacity >= PTRDIFF_MAX)
        raise_no_memory(vm);
    char *data = heap_payload(vm, capacity + 1);

    copy_bytes(data, array->data, MIN(array->size, capacity));
    gc_set(vm, array, data, data);
    array->capacity = capacity;
}

ByteArray *bytearray_new(Vm *vm, const void *data, size_t size)
{
    ByteArray *array = heap_object(vm, KIND_BYTEARRAY, sizeof *array);

    move_to_new_payload(vm, array, size);
    array->size = size;
    if (data)
        copy_bytes(array->data, data, size);
    return array;
}

/* Finalizers may run here. The caller's indexes stay good, because a change of size by one of them is refused too. */
static void require_resizable(Vm *vm, const ByteArray *array)
{
    size_t size = array->size;

    if (LIKELY(array->exports == 0))
        return;
    buffer_require_no_exports(vm, array, &array->exports, exported);
    if (array->size != size)
        raise_error(vm, EXC_BufferError, exported);
}

static void grow(Vm *vm, ByteArray *array, size_t size)
{
    size_t room = storage_extend(vm, array->data, size + 1);

    if (room)
        array->capacity = room - 1;
    else
        move_to_new_payload(vm, array, storage_next_capacity(array->size, size));
}

/* Leaves any new bytes undefined. */
static void set_size(Vm *vm, ByteArray *array, size_t size)
{
    enum { SLACK = 15 };

    if (size == array->size)
        return;
    require_resizable(vm, array);
    if (size > array->capacity)
        grow(vm, array, size);
    else if (size < array->size && size + SLACK < array->capacity / 4)
        move_to_new_payload(vm, array, size + size / 2);
    array->size = size;
    array->data[size] = 0;
}

void bytearray_resize(Vm *vm, ByteArray *array, size_t size)
{
    size_t old_size = array->size;

    set_size(vm, array, size);
    if (size > old_size)
        memset(array->data + old_size, 0, size - old_size);
}

static bool overlaps(const ByteArray *array, Span span)
{
    return (uintptr_t)span.data - (uintptr_t)array->data <= array->capacity;
}

/* array[start:stop] = span, with bounds in range. The span may be the array's own memory only when appending. */
static void replace_range(Vm *vm, ByteArray *array, size_t start, size_t stop, Span span)
{
    size_t tail = array->size - stop, size = start + span.size + tail;

    if (size > array->size) {
        set_size(vm, array, size);
        memmove(array->data + start + span.size, array->data + stop, tail);
    } else if (size < array->size) {
        size_t removed = array->size - size;
        require_resizable(vm, array);
        if (start == 0 && tail > 0) {
            gc_init(array->data, array->data + removed); /* the same payload, so no barrier */
            array->capacity -= removed;
            array->size = size;
        } else {
            memmove(array->data + start + span.size, array->data + stop, tail);
            set_size(vm, array, size);
        }
    }
    if (span.size)
        memmove(array->data + start, span.data, span.size);
}

static void delete_stepped(Vm *vm, ByteArray *array, SliceBounds bounds, size_t count)
{
    if (count == 0)
        return;
    size_t step = (size_t)MAX(bounds.step, -bounds.step);
    size_t first = (size_t)bounds.start - (bounds.step < 0 ? (count - 1) * step : 0);

    require_resizable(vm, array);
    for (size_t i = 0; i < count; i++) {
        size_t from = first + i * step + 1;
        memmove(array->data + from - i - 1, array->data + from, i + 1 < count ? step - 1 : array->size - from);
    }
    set_size(vm, array, array->size - count);
}

/* The bytes to assign to a slice, in memory that the assignment won't disturb. */
static Span assigned_bytes(Vm *vm, const ByteArray *array, Value value)
{
    const Slots *slots = &type_of(vm, value)->slots;

    if (is_str(value) || slots->to_index || slots->to_int || slots->to_float || is_complex(value))
        raise_error(vm, EXC_TypeError, "can assign only bytes, buffers, or iterables of ints in range(0, 256)");
    if (!slots->get_buffer)
        value = bytes_from_arguments(vm, KIND_BYTEARRAY, (Arg[3]){{.value = value}});
    Span span = buffer_flat_span(vm, value);
    return overlaps(array, span) ? (Span){bytes_new(vm, span.data, span.size)->data, span.size} : span;
}

static void set_slice(Vm *vm, ByteArray *array, const Slice *slice, Value value)
{
    SliceBounds bounds = slice_unpack(vm, slice);
    Span span = value ? assigned_bytes(vm, array, value) : (Span){0};
    size_t count = slice_fit(&bounds, array->size);

    if (bounds.step == 1) {
        replace_range(vm, array, (size_t)bounds.start, (size_t)bounds.start + count, span);
    } else if (span.size == 0) {
        delete_stepped(vm, array, bounds, count);
    } else {
        if (span.size != count)
            raise_error(vm, EXC_ValueError, "attempt to assign bytes of size %zu to extended slice of size %zu",
                        span.size, count);
        for (size_t i = 0; i < count; i++)
            array->data[bounds.start + (ptrdiff_t)i * bounds.step] = span.data[i];
    }
}

static void delete_at(Vm *vm, ByteArray *array, size_t index)
{
    replace_range(vm, array, index, index + 1, (Span){0});
}

static void bytearray_set_item(Vm *vm, Value self, Value key, Value value)
{
    ByteArray *array = as_bytearray(self);

    if (is_slice(key)) {
        set_slice(vm, array, as_slice(key), value);
        return;
    }
    if (!is_small_int(key) && !has_index(vm, key))
        raise_error(vm, EXC_TypeError, "bytearray indices must be integers or slices, not %T", key);
    ptrdiff_t index = is_small_int(key) ? as_small_int(key) : to_subscript(vm, key);
    uint8_t byte = value ? to_byte(vm, value, out_of_range) : 0;

    if (!index_resolve(&index, array->size))
        raise_error(vm, EXC_IndexError, "bytearray index out of range");
    if (value)
        array->data[index] = (char)byte;
    else
        delete_at(vm, array, (size_t)index);
}

static Value bytearray_in_place_concat(Vm *vm, Value self, Value other)
{
    ByteArray *array = as_bytearray(self);
    Span span = bytes_operand(vm, self, other);

    if (other == self && span.size)
        raise_error(vm, EXC_BufferError, exported);
    replace_range(vm, array, array->size, array->size, span);
    return self;
}

static Value bytearray_in_place_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    ByteArray *array = as_bytearray(self);
    size_t unit_size = array->size;

    set_size(vm, array, unit_size && count > 0 ? heap_array_size(vm, (size_t)count, unit_size) : 0);
    fill_bytes(array->data, array->size, array->data, unit_size);
    return self;
}

static Value bytearray_append(Vm *vm, Value self, const Arg *arg)
{
    ByteArray *array = as_bytearray(self);
    uint8_t byte = to_byte(vm, arg[0].value, out_of_range);

    set_size(vm, array, array->size + 1);
    array->data[array->size - 1] = (char)byte;
    return NONE;
}

static Value bytearray_extend(Vm *vm, Value self, const Arg *arg)
{
    ByteArray *array = as_bytearray(self);
    Value source = arg[0].value;
    Builder builder;
    Span span;

    if (has_buffer(vm, source)) {
        span = buffer_span(vm, source);
    } else {
        if (is_str(source) && as_str(source)->size)
            raise_error(vm, EXC_TypeError, "expected iterable of integers; got: 'str'");
        if (!is_iterable(vm, source))
            raise_error(vm, EXC_TypeError, "can't extend bytearray with %T", source);
        value_length_hint(vm, source, 0); /* only for its errors */
        builder_start(&builder);
        bytes_add_items(vm, &builder, source, out_of_range);
        span = (Span){builder.data, builder.size};
    }
    replace_range(vm, array, array->size, array->size, span);
    return NONE;
}

static Value bytearray_insert(Vm *vm, Value self, const Arg *arg)
{
    ByteArray *array = as_bytearray(self);
    char byte = (char)to_byte(vm, arg[1].value, out_of_range);
    size_t at = index_clamp(arg[0].index, array->size);

    replace_range(vm, array, at, at, (Span){&byte, 1});
    return NONE;
}

static Value bytearray_pop(Vm *vm, Value self, const Arg *arg)
{
    ByteArray *array = as_bytearray(self);
    ptrdiff_t index = arg[0].index;

    if (!index_resolve(&index, array->size))
        raise_error(vm, EXC_IndexError, array->size ? "pop index out of range" : "pop from empty bytearray");
    uint8_t byte = (uint8_t)array->data[index];
    delete_at(vm, array, (size_t)index);
    return small_int(byte);
}

static Value bytearray_remove(Vm *vm, Value self, const Arg *arg)
{
    ByteArray *array = as_bytearray(self);
    uint8_t byte = to_byte(vm, arg[0].value, out_of_range);
    const char *found = memchr(array->data, byte, array->size);

    if (!found)
        raise_error(vm, EXC_ValueError, "value not found in bytearray");
    delete_at(vm, array, (size_t)(found - array->data));
    return NONE;
}

static Value bytearray_reverse(Vm *vm, Value self, const Arg *arg)
{
    ByteArray *array = as_bytearray(self);

    for (size_t i = 0; i < array->size / 2; i++) {
        char first = array->data[i];
        array->data[i] = array->data[array->size - 1 - i];
        array->data[array->size - 1 - i] = first;
    }
    return NONE;
}

static Value bytearray_clear(Vm *vm, Value self, const Arg *arg)
{
    set_size(vm, as_bytearray(self), 0);
    return NONE;
}

static Value bytearray_copy(Vm *vm, Value self, const Arg *arg)
{
    return to_value(bytearray_new(vm, as_bytearray(self)->data, as_bytearray(self)->size));
}

static Value reduce(Vm *vm, Value self, ptrdiff_t protocol)
{
    Value state = object_state(vm, self), arguments = to_value(vm->roots.empty_tuple);
    const ByteArray *array = as_bytearray(self);

    if (array->size && protocol < 3)
        arguments =
            TUPLE(vm, to_value(str_decode(vm, array->data, array->size, "latin-1", NULL)), to_value(NAME("latin-1")));
    else if (array->size)
        arguments = TUPLE(vm, to_value(bytes_new(vm, array->data, array->size)));
    return TUPLE(vm, to_value(type_of(vm, self)), arguments, state);
}

static Value bytearray_reduce(Vm *vm, Value self, const Arg *arg)
{
    return reduce(vm, self, 2);
}

static Value bytearray_reduce_ex(Vm *vm, Value self, const Arg *arg)
{
    return reduce(vm, self, arg[0].index);
}

static int64_t allocated_size(const ByteArray *array)
{
    return (int64_t)array->capacity + 1;
}

static Value bytearray_alloc(Vm *vm, Value self, const Arg *arg)
{
    return small_int(allocated_size(as_bytearray(self)));
}

static Value bytearray_sizeof(Vm *vm, Value self, const Arg *arg)
{
    return small_int(shape_of(self)->size + allocated_size(as_bytearray(self)));
}

static Value bytearray_create(Vm *vm, Value class, const Arg *arg)
{
    ByteArray *array = object_new(vm, as_type(class));

    move_to_new_payload(vm, array, 0);
    return to_value(array);
}

static Value bytearray_init(Vm *vm, Value self, const Arg *arg)
{
    ByteArray *array = as_bytearray(self);

    set_size(vm, array, 0);
    const ByteArray *made = as_bytearray(bytes_from_arguments(vm, KIND_BYTEARRAY, arg));
    if (made->size) {
        require_resizable(vm, array);
        gc_set(vm, array, data, made->data);
        array->size = made->size;
        array->capacity = made->capacity;
    }
    return NONE;
}

static Value bytearray_repr(Vm *vm, Value self)
{
    Text text = text_of(self);
    Builder builder;

    builder_start(&builder);
    builder_add_format(vm, &builder, "%U(b", type_of(vm, self)->name);
    text_add_quoted(vm, &builder, &text);
    builder_add_byte(vm, &builder, ')');
    return to_value(builder_to_str(vm, &builder));
}

static Value bytearray_str(Vm *vm, Value self)
{
    if (bytes_warnings_enabled(vm))
        warn(vm, EXC_BytesWarning, 1, "str() on a bytearray instance");
    return bytearray_repr(vm, self);
}

static void bytearray_get_buffer(Vm *vm, Value self, Buffer *buffer, int flags)
{
    ByteArray *array = as_bytearray(self);

    *buffer = (Buffer){.data = array->data, .size = array->size};
    array->exports++;
}

static void bytearray_release_buffer(Vm *vm, Value self, Buffer *buffer)
{
    ByteArray *array = as_bytearray(self);
    array->exports -= array->exports > 0;
}

static void bytearray_trace(Tracer *tracer, Object *object)
{
    trace_pointer(tracer, ((ByteArray *)object)->data);
}

static const Method bytearray_methods[] = {
    BYTES_METHODS,
    {"append(item, /)", bytearray_append, "Add one byte at the end."},
    {"extend(iterable_of_ints, /)", bytearray_extend, "Add the bytes of a buffer or an iterable at the end."},
    {"insert(index: index, item, /)", bytearray_insert, "Put one byte in front of the one at index."},
    {"pop(index: index = -1, /)", bytearray_pop, "Take out the byte at index and return it."},
    {"remove(value, /)", bytearray_remove, "Take out the first byte with this value."},
    {"reverse()", bytearray_reverse, "Reverse the bytes in place."},
    {"clear()", bytearray_clear, "Take out every byte."},
    {"copy()", bytearray_copy, "A new bytearray with the same bytes."},
    {"__reduce__()", bytearray_reduce, "How to pickle the bytearray."},
    {"__reduce_ex__(proto: int = 0, /)", bytearray_reduce_ex, "How to pickle the bytearray with this protocol."},
    {"__alloc__()", bytearray_alloc, "The number of bytes that there is room for."},
    {"__sizeof__()", bytearray_sizeof, "The size in memory, in bytes."},
    {0},
};

const TypeSpec bytearray_spec = {
    .name = "bytearray",
    .doc = "bytearray(buffer_or_iterable_of_ints)\nbytearray(count_of_zeros)\nbytearray(string, encoding[, "
           "errors])\n\nMutable bytes.",
    .size = sizeof(ByteArray),
    .flags = TYPE_SUBCLASSABLE | TYPE_UNHASHABLE | TYPE_MATCHES_SELF,
    .trace = bytearray_trace,
    .create = {"bytearray(*args, **)", bytearray_create, "An empty bytearray."},
    .init = {"bytearray(source = ?, encoding: text = ?, errors: text = ?)", bytearray_init, "Replace the contents."},
    .slots =
        {
            .repr = bytearray_repr,
            .str = bytearray_str,
            .compare = bytes_compare,
            .len = text_len,
            .get_item = text_get_item,
            .set_item = bytearray_set_item,
            .contains = text_contains,
            .iter = text_iter,
            .binary = {[BINARY_REMAINDER] = bytes_remainder},
            .concat = bytes_concat,
            .in_place_concat = bytearray_in_place_concat,
            .repeat = text_repeat,
            .in_place_repeat = bytearray_in_place_repeat,
            .get_buffer = bytearray_get_buffer,
            .release_buffer = bytearray_release_buffer,
        },
    .methods = bytearray_methods,
};
