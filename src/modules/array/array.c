/* array: its storage, and its behaviour as a mutable sequence. */
#include "modules/array/array.h"

#include "base/utf8.h"
#include "object/buffer.h"
#include "object/dialect.h"
#include "object/growth.h"
#include "object/iterators.h"
#include "object/module.h"
#include "object/slice.h"

const ItemType array_item_types[] = {
    {"b", 1, MACHINE_SIGNED, false, "signed char is less than minimum", "signed char is greater than maximum"},
    {"B", 1, MACHINE_UNSIGNED, false, "unsigned byte integer is less than minimum",
     "unsigned byte integer is greater than maximum"},
    {"u", 4, MACHINE_UNSIGNED, true},
    {"w", 4, MACHINE_UNSIGNED, true},
    {"h", 2, MACHINE_SIGNED, false, "signed short integer is less than minimum",
     "signed short integer is greater than maximum"},
    {"H", 2, MACHINE_UNSIGNED, false, "unsigned short is less than minimum", "unsigned short is greater than maximum"},
    {"i", 4, MACHINE_SIGNED, false, "signed integer is less than minimum", "signed integer is greater than maximum"},
    {"I", 4, MACHINE_UNSIGNED, false, "can't convert negative value to unsigned int",
     "unsigned int is greater than maximum"},
    {"l", 8, MACHINE_SIGNED, false, "Python int too large to convert to C long",
     "Python int too large to convert to C long"},
    {"L", 8, MACHINE_UNSIGNED, false, "can't convert negative value to unsigned int",
     "Python int too large to convert to C unsigned long"},
    {"q", 8, MACHINE_SIGNED, false, "int too big to convert", "int too big to convert"},
    {"Q", 8, MACHINE_UNSIGNED, false, "can't convert negative int to unsigned", "int too big to convert"},
    {"f", 4, MACHINE_FLOAT},
    {"d", 8, MACHINE_FLOAT},
    {""},
};

const ItemType *array_item_type(uint32_t code)
{
    for (const ItemType *type = array_item_types; type->code[0]; type++) {
        if ((uint32_t)type->code[0] == code)
            return type;
    }
    return NULL;
}

uint32_t array_code_argument(Vm *vm, Value code, const char *argument)
{
    if (!is_str(code) || as_str(code)->length != 1)
        raise_error(vm, EXC_TypeError, "%s must be a unicode character, not %T", argument, code);
    return utf8_peek(as_str(code)->data);
}

/* ---- Items ---- */

ALWAYS_INLINE char *item_address(const Array *array, size_t index)
{
    return array->data + index * array->type->size;
}

/* Only Python 2 has characters of one byte. */
static NOINLINE Value character_value(Vm *vm, const ItemType *type, const char *at)
{
    if (type->size == 1)
        return vm->dialect->str_new(vm, at, 1);

    uint32_t code_point = (uint32_t)machine_bits_load(at, sizeof code_point, false);

    if (code_point > MAX_CODE_POINT)
        raise_error(vm, EXC_ValueError, "character U+%x is not in range [U+0000; U+10ffff]", code_point);

    Str *character = str_from_code_point(vm, code_point);
    return vm->dialect ? vm->dialect->unicode_new(vm, character) : to_value(character);
}

Value array_load(Vm *vm, const Array *array, size_t index)
{
    const ItemType *type = array->type;

    if (type->code[0] == 'd')
        return float_new(vm, ((const double *)array->data)[index]);
    if (type->is_character)
        return character_value(vm, type, item_address(array, index));
    return machine_number_load(vm, item_address(array, index), type->class, type->size, false);
}

Item array_convert(Vm *vm, const ItemType *type, Value value)
{
    Item item = 0;

    if (type->is_character && type->size == 1) {
        if (type_of(vm, value) != CORE_TYPE(vm, BYTES) || buffer_span(vm, value).size != 1)
            raise_error(vm, EXC_TypeError, "array item must be char");
        return (uint8_t)*buffer_span(vm, value).data;
    }
    if (type->is_character && (!is_str(value) || as_str(value)->length != 1))
        raise_error(vm, EXC_TypeError, "array item must be unicode character");
    if (type->is_character)
        return utf8_peek(as_str(value)->data);
    if (type->class == MACHINE_FLOAT) {
        machine_float_store(&item, to_double(vm, value), type->size, false);
        return item;
    }
    Value number = is_small_int(value) ? value : to_index(vm, value);
    if (!machine_int_store(&item, number, type->class, type->size, false))
        raise_error(vm, EXC_OverflowError, "%s", int_sign(number) < 0 ? type->too_low : type->too_high);
    return item;
}

/* ---- Storage ---- */

static void reallocate(Vm *vm, Array *array, size_t capacity)
{
    char *data = heap_payload(vm, heap_array_size(vm, MAX(capacity, 1), array->type->size));

    if (array->len)
        memcpy(data, array->data, MIN(array->len, capacity) * array->type->size);
    gc_set(vm, array, data, data);
    array->capacity = capacity;
}

static void grow(Vm *vm, Array *array, size_t len)
{
    size_t item_size = array->type->size, needed = heap_array_size(vm, len, item_size);
    size_t room = storage_extend(vm, array->data, needed);

    if (room)
        array->capacity = room / item_size;
    else
        reallocate(vm, array, storage_next_capacity(array->len * item_size, needed) / item_size);
}

Array *array_new(Vm *vm, Type *class, const ItemType *type, size_t len)
{
    Array *array = object_new(vm, class);

    array->type = type;
    reallocate(vm, array, len);
    array->len = len;
    return array;
}

static Array *array_like(Vm *vm, const Array *model, size_t len)
{
    return array_new(vm, type_from_spec(vm, &array_spec), model->type, len);
}

static Array *array_copy(Vm *vm, const Array *array)
{
    Array *copy = array_like(vm, array, array->len);
    memcpy(copy->data, array->data, array->len * array->type->size);
    return copy;
}

/* May run finalizers, so it comes before the length is read. */
static void require_resizable(Vm *vm, Array *array)
{
    if (UNLIKELY(array->exports))
        buffer_require_no_exports(vm, array, &array->exports, "cannot resize an array that is exporting buffers");
}

void array_splice(Vm *vm, Array *array, size_t start, size_t removed, const void *items, size_t count)
{
    size_t size = array->type->size;

    if (count != removed)
        require_resizable(vm, array);
    start = MIN(start, array->len);
    removed = MIN(removed, array->len - start);
    size_t len = array->len - removed + count;
    if (len > array->capacity)
        grow(vm, array, len);
    memmove(item_address(array, start + count), item_address(array, start + removed),
            (array->len - start - removed) * size);
    if (count)
        memmove(item_address(array, start), items, count * size);
    array->len = len;
    if (len < array->capacity / 4)
        reallocate(vm, array, len * 2);
}

static void append_value(Vm *vm, Array *array, Value value)
{
    Item item = array_convert(vm, array->type, value);

    if (LIKELY(array->len < array->capacity && !array->exports))
        machine_bits_store(item_address(array, array->len++), item, array->type->size, false);
    else
        array_splice(vm, array, SIZE_MAX, 0, &item, 1);
}

void array_append_all(Vm *vm, Array *array, Value iterable)
{
    FOR_EACH(vm, value, iterable)
    append_value(vm, array, value);
}

/* ---- Subscripts ---- */

static Value get_slice(Vm *vm, const Array *array, const Slice *slice)
{
    SliceBounds bounds = slice_unpack(vm, slice);
    Array *part = array_like(vm, array, slice_fit(&bounds, array->len));
    size_t size = array->type->size;

    if (bounds.step == 1) {
        memcpy(part->data, item_address(array, (size_t)bounds.start), part->len * size);
        return to_value(part);
    }
    for (size_t i = 0; i < part->len; i++)
        memcpy(item_address(part, i), item_address(array, (size_t)bounds.start + i * (size_t)bounds.step), size);
    return to_value(part);
}

static ptrdiff_t subscript(Vm *vm, Value key)
{
    if (!has_index(vm, key))
        raise_error(vm, EXC_TypeError, "array indices must be integers");
    return to_subscript(vm, key);
}

static NOINLINE Value get_any_item(Vm *vm, const Array *array, Value key)
{
    if (is_slice(key))
        return get_slice(vm, array, as_slice(key));
    ptrdiff_t index = subscript(vm, key);
    if (!index_resolve(&index, array->len))
        raise_error(vm, EXC_IndexError, "array index out of range");
    return array_load(vm, array, (size_t)index);
}

static Value array_get_item(Vm *vm, Value self, Value key)
{
    const Array *array = (Array *)self;
    size_t index = (size_t)as_small_int(key);

    if (UNLIKELY(!is_small_int(key) || index >= array->len))
        return get_any_item(vm, array, key);
    if (array->type->code[0] == 'd')
        return float_new(vm, ((const double *)array->data)[index]);
    return array_load(vm, array, index);
}

static void delete_stepped(Vm *vm, Array *array, SliceBounds bounds)
{
    require_resizable(vm, array);
    size_t count = slice_fit(&bounds, array->len), size = array->type->size;
    size_t step = (size_t)(bounds.step < 0 ? -bounds.step : bounds.step);
    size_t first = (size_t)bounds.start - (bounds.step < 0 ? (count - 1) * step : 0);

    for (size_t i = 0; i < count; i++) {
        size_t from = first + i * step + 1, kept = i + 1 < count ? step - 1 : array->len - from;
        memmove(item_address(array, from - i - 1), item_address(array, from), kept * size);
    }
    array->len -= count;
}

static void require_same_type(Vm *vm, const Array *array, const Array *other)
{
    if (array->type != other->type)
        raise_error(vm, EXC_TypeError, "bad argument type for built-in operation");
}

static void set_slice(Vm *vm, Array *array, const Slice *slice, Value value)
{
    SliceBounds given = slice_unpack(vm, slice), bounds = given;
    size_t count = slice_fit(&bounds, array->len);

    if (value && !has_spec(vm, value, &array_spec))
        raise_error(vm, EXC_TypeError, "can only assign array (not \"%T\") to array slice", value);
    const Array *source = !value                    ? array_like(vm, array, 0)
                          : (Array *)value == array ? array_copy(vm, array)
                                                    : (Array *)value;
    require_same_type(vm, array, source);
    if (bounds.step == 1) {
        array_splice(vm, array, (size_t)bounds.start, count, source->data, source->len);
    } else if (!source->len) {
        delete_stepped(vm, array, given);
    } else if (source->len != count) {
        raise_error(vm, EXC_ValueError, "attempt to assign array of size %zu to extended slice of size %zu",
                    source->len, count);
    } else {
        for (size_t i = 0; i < count; i++)
            memcpy(item_address(array, (size_t)bounds.start + i * (size_t)bounds.step), item_address(source, i),
                   array->type->size);
    }
}

static NOINLINE void set_any_item(Vm *vm, Array *array, Value key, Value value)
{
    if (is_slice(key)) {
        set_slice(vm, array, as_slice(key), value);
        return;
    }
    ptrdiff_t index = subscript(vm, key);
    bool in_range = index_resolve(&index, array->len);
    Item item = in_range && value ? array_convert(vm, array->type, value) : 0;
    if ((size_t)index >= array->len)
        raise_error(vm, EXC_IndexError, "array assignment index out of range");
    if (value)
        machine_bits_store(item_address(array, (size_t)index), item, array->type->size, false);
    else
        array_splice(vm, array, (size_t)index, 1, NULL, 0);
}

static void array_set_item(Vm *vm, Value self, Value key, Value value)
{
    Array *array = (Array *)self;
    size_t index = (size_t)as_small_int(key);

    if (LIKELY(is_small_int(key) && index < array->len && is_small_float(value) && array->type->code[0] == 'd'))
        ((double *)array->data)[index] = as_small_float(value);
    else
        set_any_item(vm, array, key, value);
}

/* ---- Other slots ---- */

static size_t array_len(Vm *vm, Value self)
{
    return ((Array *)self)->len;
}

/* The first index from `start` and below `stop` whose item equals `wanted`, or -1. */
static ptrdiff_t array_find(Vm *vm, const Array *array, Value wanted, size_t start, size_t stop)
{
    for (size_t i = start; i < stop && i < array->len; i++) {
        if (values_equal(vm, array_load(vm, array, i), wanted))
            return (ptrdiff_t)i;
        vm_poll(vm);
    }
    return -1;
}

static bool array_contains(Vm *vm, Value self, Value item)
{
    return array_find(vm, (Array *)self, item, 0, SIZE_MAX) >= 0;
}

static Value array_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    const Array *left = (Array *)self, *right = (Array *)other;
    bool is_equality = op == COMPARE_EQ || op == COMPARE_NE;

    if (!has_spec(vm, other, &array_spec))
        return NOT_IMPLEMENTED;
    if (is_equality && left->len != right->len)
        return bool_value(op == COMPARE_NE);
    if (is_equality && left->type == right->type && left->type->class != MACHINE_FLOAT)
        return bool_value((memcmp(left->data, right->data, left->len * left->type->size) == 0) == (op == COMPARE_EQ));
    for (size_t i = 0; i < left->len && i < right->len; i++) {
        Value a = array_load(vm, left, i), b = array_load(vm, right, i);
        if (!values_equal(vm, a, b))
            return compare_op(vm, op, a, b);
    }
    return bool_value(order_satisfies((left->len > right->len) - (left->len < right->len), op));
}

static Value array_concat(Vm *vm, Value self, Value other)
{
    const Array *left = (Array *)self, *right = (Array *)other;

    if (!has_spec(vm, other, &array_spec))
        raise_error(vm, EXC_TypeError, "can only append array (not \"%T\") to array", other);
    require_same_type(vm, left, right);
    Array *both = array_like(vm, left, left->len + right->len);
    memcpy(both->data, left->data, left->len * left->type->size);
    memcpy(item_address(both, left->len), right->data, right->len * left->type->size);
    return to_value(both);
}

static Value array_extend(Vm *vm, Value self, const Arg *arg)
{
    Array *array = (Array *)self;
    const Array *other = (Array *)arg[0].value;

    if (!has_spec(vm, arg[0].value, &array_spec))
        array_append_all(vm, array, arg[0].value);
    else if (other->type != array->type)
        raise_error(vm, EXC_TypeError, "can only extend with array of same kind");
    else
        array_splice(vm, array, SIZE_MAX, 0, other->data, other->len);
    return NONE;
}

static Value array_in_place_concat(Vm *vm, Value self, Value other)
{
    if (!has_spec(vm, other, &array_spec))
        raise_error(vm, EXC_TypeError, "can only extend array with array (not \"%T\")", other);
    array_extend(vm, self, &(Arg){other});
    return self;
}

static Value array_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    const Array *array = (Array *)self;
    Array *repeated =
        array_like(vm, array, count > 0 && array->len ? heap_array_size(vm, (size_t)count, array->len) : 0);
    size_t total = repeated->len * array->type->size, filled = MIN(array->len * array->type->size, total);

    memcpy(repeated->data, array->data, filled);
    for (; filled < total; filled *= 2)
        memcpy(repeated->data + filled, repeated->data, MIN(filled, total - filled));
    return to_value(repeated);
}

static Value array_in_place_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    const Array *repeated = (Array *)array_repeat(vm, self, count);
    array_splice(vm, (Array *)self, 0, ((Array *)self)->len, repeated->data, repeated->len);
    return self;
}

static void array_get_buffer(Vm *vm, Value self, Buffer *buffer, int flags)
{
    Array *array = (Array *)self;

    *buffer = (Buffer){.data = array->data,
                       .size = array->len * array->type->size,
                       .item_size = array->type->size,
                       .format = array->type->is_character ? "w" : array->type->code,
                       .dimensions = 1};
    array->exports++;
}

static void array_release_buffer(Vm *vm, Value self, Buffer *buffer)
{
    ((Array *)self)->exports--;
}

/* ---- Iteration ---- */

static Value array_iterator_next(Vm *vm, Value self)
{
    SequenceIterator *iterator = (SequenceIterator *)self;
    const Array *array = (Array *)iterator->sequence;

    if (array && iterator->index < array->len)
        return array_load(vm, array, iterator->index++);
    gc_set(vm, iterator, sequence, EMPTY);
    return EMPTY;
}

static Value array_iterator_reduce(Vm *vm, Value self, const Arg *arg)
{
    const SequenceIterator *iterator = (SequenceIterator *)self;
    Value iter = builtin_named(vm, "iter");

    if (!iterator->sequence)
        return TUPLE(vm, iter, TUPLE(vm, to_value(vm->roots.empty_tuple)));
    return TUPLE(vm, iter, TUPLE(vm, iterator->sequence), small_int((int64_t)iterator->index));
}

static Value array_iterator_set_state(Vm *vm, Value self, const Arg *arg)
{
    SequenceIterator *iterator = (SequenceIterator *)self;

    if (iterator->sequence)
        iterator->index = arg[0].index < 0 ? 0 : MIN((size_t)arg[0].index, array_len(vm, iterator->sequence));
    return NONE;
}

static const Method array_iterator_methods[] = {
    {"__reduce__()", array_iterator_reduce, "How pickle makes a copy."},
    {"__setstate__(state: index, /)", array_iterator_set_state, "Move to this index."},
    {0},
};

static const TypeSpec array_iterator_spec = {
    .name = "array.arrayiterator",
    .size = sizeof(SequenceIterator),
    .traced = TRACED(SequenceIterator, sequence, sequence),
    .slots = {.iter = iter_self, .next = array_iterator_next},
    .methods = array_iterator_methods,
};

static Value array_iter(Vm *vm, Value self)
{
    SequenceIterator *iterator = NEW(vm, array_iterator_spec);
    gc_set(vm, iterator, sequence, self);
    return to_value(iterator);
}

/* ---- Methods ---- */

static Value array_create(Vm *vm, Value self, const Arg *arg)
{
    /* Keywords are for a subclass's __init__. */
    if (arg[2].dict &&
        type_lookup(vm, as_type(self), NAME("__init__")) == type_lookup(vm, CORE_TYPE(vm, OBJECT), NAME("__init__")))
        raise_error(vm, EXC_TypeError, "array.array() takes no keyword arguments");
    uint32_t code = array_code_argument(vm, arg[0].value, "array() argument 1");
    const ItemType *type = array_item_type(code);

    if (code == 'u')
        warn(vm, EXC_DeprecationWarning, 1, "The 'u' type code is deprecated and will be removed in Python 3.16");
    if (!type)
        raise_error(vm, EXC_ValueError, "bad typecode (must be b, B, u, h, H, i, I, l, L, q, Q, f or d)");
    Array *array = array_new(vm, as_type(self), type, 0);
    if (arg[1].value)
        array_initialize(vm, array, arg[1].value);
    return to_value(array);
}

static Value array_append(Vm *vm, Value self, const Arg *arg)
{
    append_value(vm, (Array *)self, arg[0].value);
    return NONE;
}

static Value array_insert(Vm *vm, Value self, const Arg *arg)
{
    Array *array = (Array *)self;
    Item item = array_convert(vm, array->type, arg[1].value);

    array_splice(vm, array, index_clamp(arg[0].index, array->len), 0, &item, 1);
    return NONE;
}

static Value array_pop(Vm *vm, Value self, const Arg *arg)
{
    Array *array = (Array *)self;
    ptrdiff_t index = arg[0].index;

    if (!index_resolve(&index, array->len))
        raise_error(vm, EXC_IndexError, array->len ? "pop index out of range" : "pop from empty array");
    Value item = array_load(vm, array, (size_t)index);
    array_splice(vm, array, (size_t)index, 1, NULL, 0);
    return item;
}

static Value array_remove(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t index = array_find(vm, (Array *)self, arg[0].value, 0, SIZE_MAX);

    if (index < 0)
        raise_error(vm, EXC_ValueError, "array.remove(x): x not in array");
    array_splice(vm, (Array *)self, (size_t)index, 1, NULL, 0);
    return NONE;
}

static Value array_clear(Vm *vm, Value self, const Arg *arg)
{
    array_splice(vm, (Array *)self, 0, array_len(vm, self), NULL, 0);
    return NONE;
}

static Value array_index(Vm *vm, Value self, const Arg *arg)
{
    const Array *array = (Array *)self;
    ptrdiff_t index = array_find(vm, array, arg[0].value, index_clamp(arg[1].index, array->len),
                                 index_clamp(arg[2].index, array->len));

    if (index < 0)
        raise_error(vm, EXC_ValueError, "array.index(x): x not in array");
    return small_int(index);
}

static Value array_count(Vm *vm, Value self, const Arg *arg)
{
    int64_t count = 0;

    for (ptrdiff_t at = -1; (at = array_find(vm, (Array *)self, arg[0].value, (size_t)at + 1, SIZE_MAX)) >= 0;)
        count++;
    return small_int(count);
}

static Value array_reverse(Vm *vm, Value self, const Arg *arg)
{
    Array *array = (Array *)self;
    size_t size = array->type->size;

    for (size_t i = 0; i < array->len / 2; i++) {
        char *low = item_address(array, i), *high = item_address(array, array->len - 1 - i);
        Item item = machine_bits_load(low, size, false);
        machine_bits_store(low, machine_bits_load(high, size, false), size, false);
        machine_bits_store(high, item, size, false);
    }
    return NONE;
}

static Value array_byteswap(Vm *vm, Value self, const Arg *arg)
{
    Array *array = (Array *)self;
    size_t size = array->type->size;

    for (size_t i = 0; i < array->len; i++)
        machine_bits_store(item_address(array, i), machine_bits_load(item_address(array, i), size, false), size, true);
    return NONE;
}

static Value array_buffer_info(Vm *vm, Value self, const Arg *arg)
{
    const Array *array = (Array *)self;
    return TUPLE(vm, int_from_uint64(vm, array->len ? (uintptr_t)array->data : 0), small_int((int64_t)array->len));
}

static Value array_copy_method(Vm *vm, Value self, const Arg *arg)
{
    return to_value(array_copy(vm, (Array *)self));
}

static Value array_size(Vm *vm, Value self, const Arg *arg)
{
    const Array *array = (Array *)self;
    return small_int((int64_t)(shape_of(array)->size + array->capacity * array->type->size));
}

static Value array_type_code(Vm *vm, Value self)
{
    return to_value(str_from_text(vm, ((Array *)self)->type->code));
}

static Value array_item_size(Vm *vm, Value self)
{
    return small_int(((Array *)self)->type->size);
}

static const Method array_methods[] = {
    {"append(v, /)", array_append, "Add an item at the end."},
    {"buffer_info()", array_buffer_info, "The address of the items, and their number."},
    {"byteswap()", array_byteswap, "Reverse the order of the bytes in each item."},
    {"clear()", array_clear, "Take out all the items."},
    {"count(v, /)", array_count, "How many items equal v."},
    {"extend(bb, /)", array_extend, "Add the items of an iterable, or of an array of the same type, at the end."},
    {"index(v, start: bound = 0, stop: bound = MAX, /)", array_index, "The position of the first item that equals v."},
    {"insert(i: index, v, /)", array_insert, "Put v in front of the item at i."},
    {"pop(i: index = -1, /)", array_pop, "Take out the item at i and return it."},
    {"remove(v, /)", array_remove, "Take out the first item that equals v."},
    {"reverse()", array_reverse, "Reverse the order of the items, in place."},
    {"frombytes(buffer, /)", array_from_bytes, "Add items from their bytes."},
    {"fromfile(f, n: index, /)", array_from_file, "Add n items from a binary file; EOFError if it has fewer."},
    {"fromlist(list, /)", array_from_list, "Add all the items of a list, or on an error none of them."},
    {"fromunicode(ustr: str, /)", array_from_unicode, "Add the characters of a str, to an array of type 'u' or 'w'."},
    {"tobytes()", array_to_bytes, "The bytes of the items."},
    {"tofile(f, /)", array_to_file, "Write the bytes of the items to a binary file."},
    {"tolist()", array_to_list, "The items as a list."},
    {"tounicode()", array_to_unicode, "The items of an array of type 'u' or 'w' as a str."},
    {"__copy__()", array_copy_method, "A copy of the array."},
    {"__deepcopy__(unused, /)", array_copy_method, "A copy of the array."},
    {"__reduce_ex__(value: int, /)", array_reduce, "How pickle makes a copy."},
    {"__sizeof__()", array_size, "The size in memory, in bytes."},
    {0},
};

static const Accessor array_accessors[] = {
    {"typecode", array_type_code, NULL, "The character that names the type of the items."},
    {"itemsize", array_item_size, NULL, "The size of one item, in bytes."},
    {0},
};

const TypeSpec array_spec = {
    .name = "array.array",
    .size = sizeof(Array),
    .flags = TYPE_SUBCLASSABLE | TYPE_UNHASHABLE | TYPE_MATCHES_SEQUENCE | TYPE_WEAKLY_REFERABLE | TYPE_GENERIC,
    .traced = TRACED(Array, data, data),
    .create = {"array(typecode, initializer = ?, /, **keywords)", array_create,
               "A compact list of numbers or characters, all of the type that typecode names:\n\n"
               "    b h i l q   signed ints of 1, 2, 4, 8 and 8 bytes; capitals are unsigned\n"
               "    f d         floats of 4 and 8 bytes\n"
               "    w           characters"},
    .slots =
        {
            .repr = array_repr,
            .compare = array_compare,
            .len = array_len,
            .get_item = array_get_item,
            .set_item = array_set_item,
            .contains = array_contains,
            .iter = array_iter,
            .concat = array_concat,
            .in_place_concat = array_in_place_concat,
            .repeat = array_repeat,
            .in_place_repeat = array_in_place_repeat,
            .get_buffer = array_get_buffer,
            .release_buffer = array_release_buffer,
        },
    .methods = array_methods,
    .accessors = array_accessors,
};

/* ---- The module ---- */

static const Method array_functions[] = {
    {"_array_reconstructor(arraytype, typecode, mformat_code: int, items, /)", array_reconstruct,
     "Make an array from a pickle, which may come from a different machine."},
    {0},
};

static void array_populate(Vm *vm, Module *module)
{
    Value class = to_value(type_from_spec(vm, &array_spec));
    char codes[COUNT_OF(array_item_types)];

    for (size_t i = 0; i < COUNT_OF(codes); i++)
        codes[i] = array_item_types[i].code[0];
    module_add(vm, module, "typecodes", to_value(str_from_text(vm, codes)));
    module_add(vm, module, "ArrayType", class);
    call_method(vm, import_attribute(vm, "_collections_abc", "MutableSequence"), NAME("register"), ARGS(class));
}

const ModuleSpec array_module = {
    .name = "array",
    .doc = "Compact sequences of numbers or characters.",
    .functions = array_functions,
    .types = (const TypeSpec *const[]){&array_spec, NULL},
    .populate = array_populate,
};
