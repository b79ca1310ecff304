/* list: a growable array of values.
 *
 * items[0..len) are live, and the rest of the array is EMPTY, as a card of the write barrier is read without regard to
 * len. Growth replaces the array, and any call into Python may resize the list, so read len and items again after one.
 */
#pragma once

#include "object/type.h"

struct List {
    Object object;
    size_t len;
    REF(Field) items;
    size_t capacity;
};

DEFINE_KIND(list, List, KIND_LIST)

List *list_new(Vm *vm, size_t capacity); /* empty */
List *list_from_array(Vm *vm, const Value *items, size_t len);
List *list_from_iterable(Vm *vm, Value iterable);
List *list_slice(Vm *vm, List *list, size_t start, size_t stop);

/* Makes capacity at least `needed`, growing geometrically. */
void list_reserve(Vm *vm, List *list, size_t needed);

ALWAYS_INLINE void list_append(Vm *vm, List *list, Value item)
{
    if (UNLIKELY(list->len == list->capacity))
        list_reserve(vm, list, list->len + 1);
    gc_store(vm, list, &list->items[list->len++], item);
}

/* Changes the length, within the capacity. The caller has dropped (gc_drop) whatever that cuts off for good. */
ALWAYS_INLINE void list_set_len(List *list, size_t len)
{
    if (len < list->len)
        memset((Value *)list->items + len, 0, (list->len - len) * sizeof(Value));
    list->len = len;
}

/* The list must not be empty. */
ALWAYS_INLINE Value list_take_last(Vm *vm, List *list)
{
    Value item = list->items[--list->len];

    gc_clear(vm, list, items[list->len]);
    return item;
}

NativeFunction list_method_append;

void list_extend(Vm *vm, List *list, Value iterable);

/* list[start:stop] = items. The bounds are in range, and the items are not the list's own. */
void list_replace(Vm *vm, List *list, size_t start, size_t stop, const Value *items, size_t count);

void list_sort(Vm *vm, List *list, Value key, bool reverse); /* key may be NONE */
