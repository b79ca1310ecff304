/* list: its storage, and the operations that C code uses.
 *
 * `items` may point into the middle of its payload, which makes taking from the front as cheap as from the back. */
#include "heap/inspect.h"
#include "object/dict/views.h"
#include "object/items.h"
#include "object/object.h"
#include "object/set.h"

enum {
    SMALLEST_CAPACITY = 4,
    SHORT_LIST = 1024, /* doubles as it grows, and never gives memory back */
};

ALWAYS_INLINE Value *items_new(Vm *vm, size_t capacity)
{
    return heap_payload(vm, LIKELY(capacity <= SHORT_LIST) ? capacity * sizeof(Value)
                                                           : heap_array_size(vm, capacity, sizeof(Value)));
}

/* The list is allocated last, so the caller may fill it without a barrier. */
List *list_new(Vm *vm, size_t capacity)
{
    Value *items = capacity ? items_new(vm, capacity) : NULL;
    List *list = heap_object(vm, KIND_LIST, sizeof(List));

    gc_init(list->items, items);
    list->capacity = capacity + capacity % 2;
    return list;
}

List *list_from_array(Vm *vm, const Value *items, size_t len)
{
    List *list = list_new(vm, len);

    values_copy(list->items, items, len);
    list->len = len;
    return list;
}

List *list_from_iterable(Vm *vm, Value iterable)
{
    if (has_plain_items(iterable))
        return list_from_array(vm, items_of(iterable).values, items_of(iterable).len);

    List *list = list_new(vm, 0);
    list_extend(vm, list, iterable);
    return list;
}

List *list_slice(Vm *vm, List *list, size_t start, size_t stop)
{
    return start < stop ? list_from_array(vm, list->items + start, stop - start) : list_new(vm, 0);
}

static void move_to_new_items(Vm *vm, List *list, size_t capacity)
{
    Value *items = items_new(vm, capacity);

    values_copy(items, list->items, list->len);
    gc_set(vm, list, items, items);
    list->capacity = capacity + capacity % 2;
}

void list_reserve(Vm *vm, List *list, size_t needed)
{
    size_t len = list->len;

    if (needed <= list->capacity)
        return;
    if (len < SHORT_LIST) {
        move_to_new_items(vm, list, MAX(needed, MAX(2 * len, (size_t)SMALLEST_CAPACITY)));
        return;
    }

    size_t capacity = MAX(needed, len + len / 8);
    if (heap_try_extend(vm, list->items, heap_array_size(vm, capacity, sizeof(Value))))
        list->capacity = capacity;
    else
        move_to_new_items(vm, list, MAX(needed, len + len / 2));
}

static void extend_by_range(Vm *vm, List *list, const Range *range)
{
    size_t count = (size_t)as_small_int(range->length);
    int64_t start = as_small_int(range->start), step = as_small_int(range->step);

    list_reserve(vm, list, list->len + count);
    for (size_t index = 0; index < count; index++)
        gc_init(list->items[list->len + index], small_int(start + (int64_t)index * step));
    list->len += count;
}

static bool is_small_range(Value value)
{
    const Range *range = (const Range *)value;
    return is_range(value) && both_small_ints(range->start, range->stop) && both_small_ints(range->step, range->length);
}

/* The items of a dict, a view of one or a set are known without an iterator. False for anything else. */
static bool extend_by_table(Vm *vm, List *list, Value iterable)
{
    const TypeSpec *spec = type_of(vm, iterable)->spec;
    bool is_view = spec == &dict_keys_spec || spec == &dict_values_spec || spec == &dict_items_spec;
    size_t position = 0;
    Value pair[2];

    if (has_exact_kind(iterable, KIND_SET) || has_exact_kind(iterable, KIND_FROZENSET)) {
        list_reserve(vm, list, list->len + set_len((Set *)iterable));
        for (Value key; (key = set_next((Set *)iterable, &position));)
            list_append(vm, list, key);
        return true;
    }
    if (!is_view && !is_exact_dict(iterable))
        return false;

    const Dict *dict = is_view ? ((DictView *)iterable)->dict : as_dict(iterable);
    DictPart part = is_view ? dict_view_part(iterable) : DICT_KEYS;
    list_reserve(vm, list, list->len + dict_len(dict));
    while (dict_next(dict, &position, &pair[0], &pair[1]))
        list_append(vm, list, part == DICT_ITEMS ? to_value(tuple_from_array(vm, pair, 2)) : pair[part]);
    return true;
}

void list_extend(Vm *vm, List *list, Value iterable)
{
    if (has_plain_items(iterable) || iterable == to_value(list)) {
        size_t count = items_of(iterable).len;
        if (count == 0)
            return;
        list_reserve(vm, list, list->len + count);
        gc_move(vm, list, list->items + list->len, items_of(iterable).values, count);
        list->len += count;
    } else if (is_small_range(iterable)) {
        extend_by_range(vm, list, as_range(iterable));
    } else if (!extend_by_table(vm, list, iterable)) {
        Value iterator = get_iter(vm, iterable);
        size_t hint = has_exact_kind(iterable, KIND_GENERATOR) ? 0 : value_length_hint(vm, iterable, 0);
        if (hint <= PTRDIFF_MAX - list->len)
            list_reserve(vm, list, list->len + hint);
        for (Value item; (item = iter_next(vm, iterator));)
            list_append(vm, list, item);
    }
}

void list_replace(Vm *vm, List *list, size_t start, size_t stop, const Value *items, size_t count)
{
    size_t removed = stop - start, tail = list->len - stop, len = list->len - removed + count;

    if (count > removed)
        list_reserve(vm, list, len);
    else if (UNLIKELY(list->capacity > SHORT_LIST) && list->len < list->capacity / 4)
        move_to_new_items(vm, list, 2 * list->len + 1);

    for (size_t index = stop; gc_holds_mortals(list) && index > start; index--)
        gc_drop(vm, list, list->items[index - 1]);
    if (count < removed && start + count < tail) {
        size_t shift = removed - count;
        gc_move(vm, list, list->items + shift, list->items, start);
        memset((Value *)list->items, 0, shift * sizeof(Value));
        gc_init(list->items, list->items + shift); /* the same payload */
        list->capacity -= shift;
        list->len = len;
    } else {
        if (count != removed && tail)
            gc_move(vm, list, list->items + start + count, list->items + stop, tail);
        list_set_len(list, len);
    }
    if (count)
        gc_move(vm, list, list->items + start, items, count);
}
