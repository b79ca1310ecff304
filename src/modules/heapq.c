/* _heapq: a binary heap in a list. Items are swapped, never held aside, so a comparison that raises loses none. */
#include "heap/interrupt.h"
#include "object/keys.h"
#include "object/module.h"

typedef enum Order { MIN_HEAP, MAX_HEAP } Order;

ALWAYS_INLINE bool goes_above(Vm *vm, const List *heap, size_t upper, size_t lower, Order order)
{
    size_t len = heap->len;
    Value left = heap->items[order == MIN_HEAP ? upper : lower], right = heap->items[order == MIN_HEAP ? lower : upper];
    bool result = key_is_less(vm, left, right);

    if (is_object(left))
        vm_poll_signals(vm);
    if (UNLIKELY(heap->len != len))
        raise_error(vm, EXC_RuntimeError, "list changed size during iteration");
    return result;
}

ALWAYS_INLINE void swap(Vm *vm, List *heap, size_t left, size_t right)
{
    Value item = heap->items[left];

    gc_store(vm, heap, &heap->items[left], heap->items[right]);
    gc_store(vm, heap, &heap->items[right], item);
}

static void rise(Vm *vm, List *heap, size_t top, size_t index, Order order)
{
    for (; index > top && goes_above(vm, heap, index, (index - 1) / 2, order); index = (index - 1) / 2)
        swap(vm, heap, index, (index - 1) / 2);
}

/* Going all the way down and then back up takes fewer comparisons, as most items belong near the bottom. */
static void sink(Vm *vm, List *heap, size_t top, Order order)
{
    size_t index = top;

    for (size_t child; (child = 2 * index + 1) < heap->len; index = child) {
        child += child + 1 < heap->len && !goes_above(vm, heap, child, child + 1, order);
        swap(vm, heap, index, child);
    }
    rise(vm, heap, top, index, order);
}

static Value replace_top(Vm *vm, List *heap, Value item, Order order)
{
    if (heap->len == 0)
        raise_error(vm, EXC_IndexError, "index out of range");

    Value top = heap->items[0];
    gc_store(vm, heap, &heap->items[0], item);
    sink(vm, heap, 0, order);
    return top;
}

static Value pop(Vm *vm, List *heap, Order order)
{
    if (heap->len == 0)
        raise_error(vm, EXC_IndexError, "index out of range");

    Value last = list_take_last(vm, heap);
    return heap->len ? replace_top(vm, heap, last, order) : last;
}

static Value arrange(Vm *vm, List *heap, Order order)
{
    for (size_t index = heap->len / 2; index-- > 0;)
        sink(vm, heap, index, order);
    return NONE;
}

static Value heappush(Vm *vm, Value module, const Arg *arg)
{
    List *heap = arg[0].list;

    list_append(vm, heap, arg[1].value);
    rise(vm, heap, 0, heap->len - 1, MIN_HEAP);
    return NONE;
}

static Value heappushpop(Vm *vm, Value module, const Arg *arg)
{
    List *heap = arg[0].list;
    Value item = arg[1].value;

    return heap->len && key_is_less(vm, heap->items[0], item) ? replace_top(vm, heap, item, MIN_HEAP) : item;
}

static Value heappop(Vm *vm, Value module, const Arg *arg)
{
    return pop(vm, arg[0].list, MIN_HEAP);
}

static Value heappop_max(Vm *vm, Value module, const Arg *arg)
{
    return pop(vm, arg[0].list, MAX_HEAP);
}

static Value heapreplace(Vm *vm, Value module, const Arg *arg)
{
    return replace_top(vm, arg[0].list, arg[1].value, MIN_HEAP);
}

static Value heapreplace_max(Vm *vm, Value module, const Arg *arg)
{
    return replace_top(vm, arg[0].list, arg[1].value, MAX_HEAP);
}

static Value heapify(Vm *vm, Value module, const Arg *arg)
{
    return arrange(vm, arg[0].list, MIN_HEAP);
}

static Value heapify_max(Vm *vm, Value module, const Arg *arg)
{
    return arrange(vm, arg[0].list, MAX_HEAP);
}

static const Method functions[] = {
    {"heapify(heap: list, /)", heapify, "Arrange a list as a heap, in linear time."},
    {"heappop(heap: list, /)", heappop, "Take out the smallest item and return it."},
    {"heappush(heap: list, item, /)", heappush, "Add an item."},
    {"heappushpop(heap: list, item, /)", heappushpop, "Add an item, then take out the smallest and return it."},
    {"heapreplace(heap: list, item, /)", heapreplace, "Take out the smallest item and return it, then add item."},
    {"_heapify_max(heap: list, /)", heapify_max, "As heapify, with the largest item on top."},
    {"_heappop_max(heap: list, /)", heappop_max, "As heappop, with the largest item on top."},
    {"_heapreplace_max(heap: list, item, /)", heapreplace_max, "As heapreplace, with the largest item on top."},
    {0},
};

const ModuleSpec heapq_module = {.name = "_heapq", .doc = "A priority queue in a list.", .functions = functions};
