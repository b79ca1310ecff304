/* list.sort: a stable natural merge sort. Runs are merged in Munro and Wild's powersort order, and a merge gallops
 * while one side keeps winning.
 *
 * It sorts a copy in scratch memory, so it needs no barrier, and a comparison that raises leaves the list as it was. */
#include "heap/mortal.h"
#include "object/items.h"
#include "object/keys.h"

enum {
    SHORTEST_RUN = 32,
    GALLOP_AFTER = 7,
    MOST_PENDING_RUNS = 65, /* their powers strictly increase */
    STACK_WORDS = 48,
};

/* What all the keys are, and so how they can be compared. */
typedef enum KeyKind { KEYS_SMALL_INTS, KEYS_FLOATS, KEYS_STRS, KEYS_TUPLES, KEYS_ANY } KeyKind;

typedef struct Sorter {
    Vm *vm;
    KeyKind kind;
    ptrdiff_t len;
    Value *keys;   /* followed by room for the shorter run of a merge */
    Value *values; /* moved in step with the keys, or NULL if the items are their own keys */
} Sorter;

typedef struct Run {
    ptrdiff_t start;
    int power; /* of its boundary with the next run: the depth at which a balanced merge would cut there */
} Run;

static KeyKind kind_of_key(Value key)
{
    if (is_small_int(key))
        return KEYS_SMALL_INTS;
    if (is_exact_float(key))
        return KEYS_FLOATS;
    if (is_exact_str(key))
        return KEYS_STRS;
    return is_exact_tuple(key) ? KEYS_TUPLES : KEYS_ANY;
}

static KeyKind common_kind(const Value *keys, ptrdiff_t len)
{
    KeyKind kind = kind_of_key(keys[0]);

    for (ptrdiff_t index = 1; index < len && kind != KEYS_ANY; index++)
        if (kind_of_key(keys[index]) != kind)
            kind = KEYS_ANY;
    return kind;
}

static bool key_precedes(const Sorter *sorter, Value left, Value right)
{
    switch (sorter->kind) {
    case KEYS_FLOATS:
        return as_float(left) < as_float(right);
    case KEYS_STRS:
        return str_order(as_str(left), as_str(right)) < 0;
    case KEYS_TUPLES:
        return tuple_is_less(sorter->vm, as_tuple(left), as_tuple(right));
    default:
        return compare_truth(sorter->vm, COMPARE_LT, left, right);
    }
}

ALWAYS_INLINE bool precedes(const Sorter *sorter, ptrdiff_t left, ptrdiff_t right)
{
    Value x = sorter->keys[left], y = sorter->keys[right];
    return sorter->kind == KEYS_SMALL_INTS ? (intptr_t)x < (intptr_t)y : key_precedes(sorter, x, y);
}

ALWAYS_INLINE void move_one(const Sorter *sorter, ptrdiff_t to, ptrdiff_t from)
{
    sorter->keys[to] = sorter->keys[from];
    if (sorter->values)
        sorter->values[to] = sorter->values[from];
}

static void move_many(const Sorter *sorter, ptrdiff_t to, ptrdiff_t from, ptrdiff_t count)
{
    memmove(sorter->keys + to, sorter->keys + from, (size_t)count * sizeof(Value));
    if (sorter->values)
        memmove(sorter->values + to, sorter->values + from, (size_t)count * sizeof(Value));
}

static void reverse_range(const Sorter *sorter, ptrdiff_t start, ptrdiff_t end)
{
    values_reverse(sorter->keys + start, (size_t)(end - start));
    if (sorter->values)
        values_reverse(sorter->values + start, (size_t)(end - start));
}

/* ---- Runs ---- */

/* Puts the item at `end` in its place among start..end, which are in order. */
static void insert_one(const Sorter *sorter, ptrdiff_t start, ptrdiff_t end)
{
    ptrdiff_t high = end;

    while (start < high) {
        ptrdiff_t middle = (start + high) >> 1;
        bool before = precedes(sorter, end, middle);
        high = before ? middle : high;
        start = before ? start : middle + 1;
    }
    move_one(sorter, sorter->len, end);
    move_many(sorter, start + 1, start, end - start);
    move_one(sorter, start, sorter->len);
}

/* Puts the items from `start` in order as far as is cheap, and gives the end of that run. */
static ptrdiff_t make_run(const Sorter *sorter, ptrdiff_t start)
{
    ptrdiff_t len = sorter->len, end = start + 1;

    if (end == len)
        return end;

    /* Only a strictly descending run can be reversed without disturbing equal items. */
    bool descending = precedes(sorter, end, start);
    do
        end++;
    while (end < len && precedes(sorter, end, end - 1) == descending);
    if (descending)
        reverse_range(sorter, start, end);

    ptrdiff_t wanted = len - start < 2 * (ptrdiff_t)SHORTEST_RUN ? len : start + SHORTEST_RUN;
    for (; end < wanted; end++)
        insert_one(sorter, start, end);
    return end;
}

/* ---- Merging ----
 *
 * The shorter run is held aside, and the merge fills its place and goes on from there: upwards if that was the left
 * run, downwards if the right. `step` is 1 or -1 to match. Either way, the held run wins ties. */

typedef struct Side {
    ptrdiff_t next, count;
} Side;

ALWAYS_INLINE bool resident_wins(const Sorter *sorter, ptrdiff_t resident, ptrdiff_t held, ptrdiff_t step)
{
    return step > 0 ? precedes(sorter, resident, held) : precedes(sorter, held, resident);
}

/* How many of a side's next items go before `rival`, by doubling and then bisecting. */
static ptrdiff_t count_wins(const Sorter *sorter, Side side, bool is_held, ptrdiff_t rival, ptrdiff_t step)
{
    ptrdiff_t low = 0, high = side.count;
    bool doubling = true;

    while (low < high) {
        ptrdiff_t probe = doubling ? MIN(2 * low, high - 1) : (low + high) >> 1, item = side.next + probe * step;
        if (is_held ? !resident_wins(sorter, rival, item, step) : resident_wins(sorter, item, rival, step)) {
            low = probe + 1;
        } else {
            high = probe;
            doubling = false;
        }
    }
    return low;
}

static ptrdiff_t take_many(const Sorter *sorter, ptrdiff_t to, Side *side, ptrdiff_t count, ptrdiff_t step)
{
    ptrdiff_t back = step > 0 ? 0 : count - 1;

    move_many(sorter, to - back, side->next - back, count);
    side->next += count * step;
    side->count -= count;
    return to + count * step;
}

/* One side's winning streak, and then the item that ended it. */
static ptrdiff_t gallop(const Sorter *sorter, ptrdiff_t to, Side *winner, Side *loser, bool is_held, ptrdiff_t step)
{
    to = take_many(sorter, to, winner, count_wins(sorter, *winner, is_held, loser->next, step), step);
    return winner->count ? take_many(sorter, to, loser, 1, step) : to;
}

ALWAYS_INLINE void merge_sides(const Sorter *sorter, ptrdiff_t to, Side held, Side resident, ptrdiff_t step)
{
    while (held.count && resident.count) {
        ptrdiff_t from_held = held.next, from_resident = resident.next, streak = 0;
        ptrdiff_t held_end = from_held + held.count * step, resident_end = from_resident + resident.count * step;
        bool last = false;

        /* Written without branches on the outcome, which is as good as random. */
        do {
            bool wins = resident_wins(sorter, from_resident, from_held, step);
            move_one(sorter, to, wins ? from_resident : from_held);
            to += step;
            from_resident += wins * step;
            from_held += !wins * step;
            streak = (streak & -(ptrdiff_t)(wins == last)) + 1;
            last = wins;
        } while (from_held != held_end && from_resident != resident_end && streak < GALLOP_AFTER);

        held = (Side){from_held, (held_end - from_held) * step};
        resident = (Side){from_resident, (resident_end - from_resident) * step};
        if (held.count && resident.count)
            to = gallop(sorter, to, last ? &resident : &held, last ? &held : &resident, !last, step);
    }
    take_many(sorter, to, &held, held.count, step);
}

static void merge(const Sorter *sorter, ptrdiff_t start, ptrdiff_t middle, ptrdiff_t end)
{
    ptrdiff_t spare = sorter->len;

    /* What is already in place at either end takes no part. */
    start += count_wins(sorter, (Side){start, middle - start}, true, middle, 1);
    if (start == middle)
        return;
    end -= count_wins(sorter, (Side){end - 1, end - middle}, true, middle - 1, -1);

    ptrdiff_t left = middle - start, right = end - middle;
    if (left <= right) {
        move_many(sorter, spare, start, left);
        merge_sides(sorter, start, (Side){spare, left}, (Side){middle, right}, 1);
    } else {
        move_many(sorter, spare, middle, right);
        merge_sides(sorter, end - 1, (Side){spare + right - 1, right}, (Side){middle - 1, left}, -1);
    }
    vm_poll_signals(sorter->vm);
}

/* The first binary digit in which the two runs' midpoints, as fractions of the whole, differ. */
static int boundary_power(ptrdiff_t start, ptrdiff_t middle, ptrdiff_t end, ptrdiff_t len)
{
    uint64_t unit = (1ULL << 63) / (uint64_t)len;
    return __builtin_clzll((uint64_t)(start + middle) * unit ^ (uint64_t)(middle + end) * unit);
}

static void sort_keys(Sorter *sorter)
{
    Run pending[MOST_PENDING_RUNS];
    size_t depth = 0;

    sorter->kind = common_kind(sorter->keys, sorter->len);

    ptrdiff_t start = 0, end = make_run(sorter, 0);
    for (;;) {
        ptrdiff_t next_end = end < sorter->len ? make_run(sorter, end) : end;
        int power = next_end > end ? boundary_power(start, end, next_end, sorter->len) : -1;
        for (; depth && pending[depth - 1].power > power; start = pending[--depth].start)
            merge(sorter, pending[depth - 1].start, start, end);
        if (power < 0)
            return;
        pending[depth++] = (Run){start, power};
        start = end;
        end = next_end;
    }
}

/* ---- The list ---- */

/* While it is sorted the list is empty, so that a change to it can be seen and does no harm. */
typedef struct Loan {
    Cleanup cleanup;
    List *list;
    Field *items;
    size_t len, capacity;
} Loan;

static void end_loan(Vm *vm, Cleanup *cleanup)
{
    const Loan *loan = (const Loan *)cleanup;

    gc_set(vm, loan->list, items, loan->items);
    loan->list->len = loan->len;
    loan->list->capacity = loan->capacity;
}

void list_sort(Vm *vm, List *list, Value key, bool reverse)
{
    size_t len = list->len, room = len + len / 2 + 1, words = key == NONE ? room : 2 * room;
    Value nearby[STACK_WORDS];

    if (len == 0)
        return;

    Value *items = words <= STACK_WORDS ? nearby : heap_scratch(vm, heap_array_size(vm, words, sizeof(Value)));
    Sorter sorter = {.vm = vm, .len = (ptrdiff_t)len, .keys = items};
    Loan loan = {.list = list, .items = list->items, .len = len, .capacity = list->capacity};

    values_copy(items, list->items, len);
    gc_init(list->items, NULL);
    list->len = list->capacity = 0;
    cleanup_push(vm, &loan.cleanup, end_loan);
    if (key != NONE) {
        sorter.values = items;
        sorter.keys = items + room;
        for (size_t index = 0; index < len; index++)
            sorter.keys[index] = CALL(vm, key, items[index]);
    }

    /* Reversing before and after keeps equal items in their order. */
    if (reverse)
        reverse_range(&sorter, 0, sorter.len);
    sort_keys(&sorter);
    if (reverse)
        reverse_range(&sorter, 0, sorter.len);

    bool modified = list->items;
    values_copy(loan.items, items, len);
    cleanup_run(vm, &loan.cleanup);
    if (key != NONE && !modified) { /* The finalizer of a key could still change the list. */
        gc_settle_temporaries(vm, to_value(list));
        modified = list->items != loan.items || list->len != len;
    }
    if (modified)
        raise_error(vm, EXC_ValueError, "list modified during sort");
}
