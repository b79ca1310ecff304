/* Searching, comparing and printing the items of a list or a tuple. */
#include "object/items.h"

#include "object/builder.h"
#include "object/keys.h"

void values_repeat(Field *to, size_t len, size_t total)
{
    for (; len && len < total; len *= 2)
        values_copy(to + len, to, MIN(len, total - len));
}

void values_copy_slice(Field *to, const Value *from, SliceBounds bounds, size_t count)
{
    if (bounds.step == 1 && count) {
        values_copy(to, from + bounds.start, count);
        return;
    }
    for (size_t index = 0; index < count; index++)
        gc_init(to[index], from[bounds.start + (ptrdiff_t)index * bounds.step]);
}

void values_reverse(Value *values, size_t count)
{
    for (size_t index = 0; index < count / 2; index++) {
        Value first = values[index];
        values[index] = values[count - 1 - index];
        values[count - 1 - index] = first;
    }
}

ptrdiff_t items_find(Vm *vm, Value sequence, Value item, ptrdiff_t start, ptrdiff_t stop)
{
    Items items = items_of(sequence);
    size_t end = stop < 0 ? index_clamp(stop, items.len) : (size_t)stop;

    for (size_t index = index_clamp(start, items.len); index < MIN(end, items.len); index++) {
        Value candidate = items.values[index];
        if (candidate == item)
            return (ptrdiff_t)index;
        if (plainly_unequal(candidate, item))
            continue;
        if (keys_equal_slow(vm, candidate, item))
            return (ptrdiff_t)index;
        items = items_of(sequence);
    }
    return -1;
}

bool items_contain(Vm *vm, Value sequence, Value item)
{
    return items_find(vm, sequence, item, 0, PTRDIFF_MAX) >= 0;
}

Value items_count(Vm *vm, Value sequence, const Arg *arg)
{
    int64_t count = 0;

    for (size_t index = 0; index < items_of(sequence).len; index++)
        count += keys_equal(vm, items_of(sequence).values[index], arg[0].value);
    return small_int(count);
}

/* EMPTY if they are equal. Nested sequences are walked once: to ask each level whether it is equal, and then for its
 * order, would take time in the square of the depth. */
static Value compare_unless_equal(Vm *vm, Value left, Value right, CompareOp op)
{
    vm_descend(vm);

    Items a = items_of(left), b = items_of(right);
    bool equality = op == COMPARE_EQ || op == COMPARE_NE;
    size_t index = 0;

    if (equality && a.len != b.len && is_list(left))
        return bool_value(op == COMPARE_NE);
    for (; index < a.len && index < b.len; index++) {
        Value x = a.values[index], y = b.values[index];
        if (x == y)
            continue;
        if (both_small_ints(x, y))
            return bool_value(order_satisfies(as_small_int(x) < as_small_int(y) ? -1 : 1, op));

        bool is_nested = has_plain_items(x) && has_exact_kind(y, as_object(x)->kind);
        Value outcome = is_nested ? compare_unless_equal(vm, x, y, op) : EMPTY;
        if (outcome)
            return outcome;

        bool equal = is_nested || keys_equal(vm, x, y);
        a = items_of(left);
        b = items_of(right);
        if (!equal)
            break;
    }
    if (index >= a.len || index >= b.len)
        return a.len == b.len ? EMPTY : bool_value(order_satisfies(a.len > b.len ? 1 : -1, op));
    if (equality)
        return bool_value(op == COMPARE_NE);
    return compare_op(vm, op, a.values[index], b.values[index]);
}

Value items_compare(Vm *vm, Value left, Value right, CompareOp op)
{
    return compare_unless_equal(vm, left, right, op) ?: bool_value(order_satisfies(0, op));
}

static Value write_items(Vm *vm, Value sequence)
{
    Builder builder;

    vm_descend(vm);
    builder_start(&builder);
    builder_add_byte(vm, &builder, is_list(sequence) ? '[' : '(');
    for (size_t index = 0; index < items_of(sequence).len; index++) {
        if (index)
            builder_add_text(vm, &builder, ", ");
        builder_add_str(vm, &builder, value_repr(vm, items_of(sequence).values[index]));
    }
    builder_add_text(vm, &builder, is_list(sequence) ? "]" : items_of(sequence).len == 1 ? ",)" : ")");
    return to_value(builder_to_str(vm, &builder));
}

Value items_repr(Vm *vm, Value sequence)
{
    return repr_guarded(vm, sequence, write_items, is_list(sequence) ? "[...]" : "(...)");
}

ptrdiff_t items_search_bound(Vm *vm, Value bound, ptrdiff_t otherwise)
{
    if (!bound)
        return otherwise;
    if (!has_index(vm, bound))
        raise_error(vm, EXC_TypeError, "slice indices must be integers or have an __index__ method");
    return to_ptrdiff_clamped(vm, bound);
}

ptrdiff_t items_subscript(Vm *vm, Value key, const char *type_name)
{
    if (is_small_int(key))
        return as_small_int(key);
    if (!has_index(vm, key))
        raise_error(vm, EXC_TypeError, "%s indices must be integers or slices, not %T", type_name, key);
    return to_subscript(vm, key);
}
