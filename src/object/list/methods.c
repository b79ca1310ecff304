/* list as Python code sees it. */
#include "object/items.h"
#include "object/iterators.h"
#include "object/object.h"

static void list_empty(Vm *vm, List *list)
{
    for (size_t index = list->len; gc_holds_mortals(list) && index > 0; index--)
        gc_drop(vm, list, list->items[index - 1]);
    gc_init(list->items, NULL);
    list->len = list->capacity = 0;
}

static size_t list_len(Vm *vm, Value self)
{
    return as_list(self)->len;
}

static Value list_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    return is_list(other) ? items_compare(vm, self, other, op) : NOT_IMPLEMENTED;
}

static Value list_get_item(Vm *vm, Value self, Value key)
{
    const List *list = as_list(self);

    if (is_slice(key)) {
        SliceBounds bounds = slice_unpack(vm, as_slice(key));
        size_t count = slice_fit(&bounds, list->len);
        List *result = list_new(vm, count);
        values_copy_slice(result->items, list->items, bounds, count);
        result->len = count;
        return to_value(result);
    }

    ptrdiff_t index = items_subscript(vm, key, "list");
    if (!index_resolve(&index, list->len))
        raise_error(vm, EXC_IndexError, "list index out of range");
    return list->items[index];
}

static void delete_extended_slice(Vm *vm, List *list, SliceBounds bounds, size_t count)
{
    size_t step = (size_t)(bounds.step < 0 ? -bounds.step : bounds.step);
    size_t first = (size_t)bounds.start - (bounds.step < 0 ? (count - 1) * step : 0);

    for (size_t deleted = 0; deleted < count; deleted++) {
        size_t from = first + deleted * step + 1, end = deleted + 1 < count ? from + step - 1 : list->len;
        gc_drop(vm, list, list->items[from - 1]);
        gc_move(vm, list, list->items + from - deleted - 1, list->items + from, end - from);
    }
    list_set_len(list, list->len - count);
}

/* The right side of a slice assignment, as items that are not the list's own. */
static Items assigned_items(Vm *vm, List *list, Value value, bool extended)
{
    if (!value)
        return (Items){0};
    if (has_plain_items(value) && value != to_value(list))
        return items_of(value);
    if (!is_iterable(vm, value))
        raise_error(vm, EXC_TypeError,
                    extended ? "must assign iterable to extended slice" : "can only assign an iterable");
    return items_of(to_value(list_from_iterable(vm, value)));
}

static void list_set_slice(Vm *vm, List *list, const Slice *slice, Value value)
{
    SliceBounds bounds = slice_unpack(vm, slice);
    Items items = assigned_items(vm, list, value, bounds.step != 1);
    size_t count = slice_fit(&bounds, list->len);

    if (bounds.step == 1) {
        list_replace(vm, list, (size_t)bounds.start, (size_t)bounds.start + count, items.values, items.len);
    } else if (!value) {
        delete_extended_slice(vm, list, bounds, count);
    } else {
        if (items.len != count)
            raise_error(vm, EXC_ValueError, "attempt to assign sequence of size %zu to extended slice of size %zu",
                        items.len, count);
        for (size_t index = 0; index < count; index++)
            gc_store(vm, list, &list->items[bounds.start + (ptrdiff_t)index * bounds.step], items.values[index]);
    }
}

static void list_set_item(Vm *vm, Value self, Value key, Value value)
{
    List *list = as_list(self);

    if (is_slice(key)) {
        list_set_slice(vm, list, as_slice(key), value);
        return;
    }

    ptrdiff_t index = items_subscript(vm, key, "list");
    if (!index_resolve(&index, list->len))
        raise_error(vm, EXC_IndexError, "list assignment index out of range");
    if (value)
        gc_store(vm, list, &list->items[index], value);
    else
        list_replace(vm, list, (size_t)index, (size_t)index + 1, NULL, 0);
}

static Value list_concat(Vm *vm, Value self, Value other)
{
    if (!is_list(other))
        raise_error(vm, EXC_TypeError, "can only concatenate list (not \"%T\") to list", other);

    const List *left = as_list(self), *right = as_list(other);
    List *result = list_new(vm, left->len + right->len);
    result->len = left->len + right->len;
    values_copy(result->items, left->items, left->len);
    if (right->len)
        values_copy(result->items + left->len, right->items, right->len);
    return to_value(result);
}

static Value list_in_place_concat(Vm *vm, Value self, Value other)
{
    list_extend(vm, as_list(self), other);
    return self;
}

static Value list_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    const List *list = as_list(self);
    size_t total = heap_array_size(vm, list->len, (size_t)MAX(count, 0));
    List *result = list_new(vm, total);

    values_copy(result->items, list->items, MIN(list->len, total));
    values_repeat(result->items, list->len, total);
    result->len = total;
    return to_value(result);
}

static Value list_in_place_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    List *list = as_list(self);
    size_t total = heap_array_size(vm, list->len, (size_t)MAX(count, 0));

    if (total == 0)
        list_empty(vm, list);
    list_reserve(vm, list, total);
    values_repeat(list->items, list->len, total);
    list->len = total;
    gc_touch(vm, list);
    return self;
}

Value list_method_append(Vm *vm, Value self, const Arg *arg)
{
    list_append(vm, as_list(self), arg[0].value);
    return NONE;
}

static Value list_method_extend(Vm *vm, Value self, const Arg *arg)
{
    list_extend(vm, as_list(self), arg[0].value);
    return NONE;
}

/* These two convert their own index, so that a call with a small int needs no binding. */
ALWAYS_INLINE ptrdiff_t position_argument(Vm *vm, Value index)
{
    return LIKELY(is_small_int(index)) ? as_small_int(index) : to_ptrdiff(vm, index);
}

static Value list_insert(Vm *vm, Value self, const Arg *arg)
{
    List *list = as_list(self);
    ptrdiff_t index = position_argument(vm, arg[0].value);
    size_t at = index_clamp(index, list->len);
    Value item = arg[1].value;

    if (list->len == list->capacity)
        list_reserve(vm, list, list->len + 1);
    gc_move(vm, list, list->items + at + 1, list->items + at, list->len - at);
    list->len++;
    gc_store(vm, list, &list->items[at], item);
    return NONE;
}

static Value list_pop(Vm *vm, Value self, const Arg *arg)
{
    List *list = as_list(self);
    ptrdiff_t index = position_argument(vm, arg[0].value);

    if (!index_resolve(&index, list->len))
        raise_error(vm, EXC_IndexError, list->len ? "pop index out of range" : "pop from empty list");

    Value item = list->items[index];
    if ((size_t)index + 1 == list->len && (list->len >= list->capacity / 8 || list->capacity < 64))
        list_take_last(vm, list);
    else
        list_replace(vm, list, (size_t)index, (size_t)index + 1, NULL, 0);
    return item;
}

static Value list_remove(Vm *vm, Value self, const Arg *arg)
{
    List *list = as_list(self);
    ptrdiff_t index = items_find(vm, self, arg[0].value, 0, PTRDIFF_MAX);

    if (index < 0)
        raise_error(vm, EXC_ValueError, "list.remove(x): x not in list");
    if ((size_t)index < list->len)
        list_replace(vm, list, (size_t)index, (size_t)index + 1, NULL, 0);
    return NONE;
}

static Value list_index(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t start = items_search_bound(vm, arg[1].value, 0);
    ptrdiff_t index = items_find(vm, self, arg[0].value, start, items_search_bound(vm, arg[2].value, PTRDIFF_MAX));

    if (index < 0)
        raise_error(vm, EXC_ValueError, "%R is not in list", arg[0].value);
    return small_int(index);
}

static Value list_clear(Vm *vm, Value self, const Arg *arg)
{
    list_empty(vm, as_list(self));
    return NONE;
}

static Value list_copy(Vm *vm, Value self, const Arg *arg)
{
    return to_value(list_from_array(vm, as_list(self)->items, as_list(self)->len));
}

static Value list_reverse(Vm *vm, Value self, const Arg *arg)
{
    List *list = as_list(self);

    values_reverse((Value *)list->items, list->len);
    gc_touch(vm, list);
    return NONE;
}

static Value list_method_sort(Vm *vm, Value self, const Arg *arg)
{
    list_sort(vm, as_list(self), arg[0].value, arg[1].flag);
    return NONE;
}

static Value list_reversed(Vm *vm, Value self, const Arg *arg)
{
    return list_reverse_iterator_new(vm, self);
}

static Value list_sizeof(Vm *vm, Value self, const Arg *arg)
{
    return small_int((int64_t)(heap_cell_size(vm, self) + as_list(self)->capacity * sizeof(Value)));
}

static Value list_init(Vm *vm, Value self, const Arg *arg)
{
    list_empty(vm, as_list(self));
    list_extend(vm, as_list(self), arg[0].value);
    return NONE;
}

static void list_trace(Tracer *tracer, Object *object)
{
    List *list = (List *)object;
    trace_array(tracer, list->items, list->len);
}

static const Method list_methods[] = {
    {"append(object, /)", list_method_append, "Add object at the end."},
    {"clear()", list_clear, "Take out every item."},
    {"copy()", list_copy, "A new list of the same items."},
    {"count(value, /)", items_count, "How many items equal value."},
    {"extend(iterable, /)", list_method_extend, "Add each item of iterable at the end."},
    {"index(value, start = ?, stop = ?, /)", list_index, "Where value first is; ValueError if it is absent."},
    {"insert(index, object, /)", list_insert, "Put object in front of the item at index."},
    {"pop(index = -1, /)", list_pop, "Take out the item at index and return it."},
    {"remove(value, /)", list_remove, "Take out the first item that equals value; ValueError if there is none."},
    {"reverse()", list_reverse, "Reverse the order of the items, in place."},
    {"sort(*, key = None, reverse: bool = False)", list_method_sort, "Sort in place; equal items keep their order."},
    {"__reversed__()", list_reversed, "An iterator from the last item to the first."},
    {"__sizeof__()", list_sizeof, "The bytes that the list and its array take."},
    {0},
};

const TypeSpec list_spec = {
    .name = "list",
    .size = sizeof(List),
    .flags = TYPE_SUBCLASSABLE | TYPE_UNHASHABLE | TYPE_MATCHES_SEQUENCE | TYPE_MATCHES_SELF | TYPE_GENERIC,
    .trace = list_trace,
    .init = {"list(iterable = (), /)", list_init, "A sequence that can change and grow."},
    .slots =
        {
            .repr = items_repr,
            .compare = list_compare,
            .len = list_len,
            .get_item = list_get_item,
            .set_item = list_set_item,
            .contains = items_contain,
            .iter = items_iterator_new,
            .concat = list_concat,
            .in_place_concat = list_in_place_concat,
            .repeat = list_repeat,
            .in_place_repeat = list_in_place_repeat,
        },
    .methods = list_methods,
};
