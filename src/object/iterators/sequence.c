/* Iterators that count through a sequence, forwards or backwards. A backward one's index is that of its next item plus
 * one, which is also the number of items left. */
#include "object/items.h"
#include "object/iterators.h"
#include "object/module.h"
#include "object/object.h"

static const TypeSpec sequence_iterator_spec, list_reverse_iterator_spec;

Value builtin_named(Vm *vm, const char *name)
{
    Dict *globals = current_globals(vm);
    Value builtins = globals ? dict_get_str(vm, globals, NAME("__builtins__")) : EMPTY;

    if (!builtins || is_module(builtins))
        builtins = to_value(builtins ? as_module(builtins)->dict : vm->roots.builtins);
    Value builtin = get_item_optional(vm, builtins, to_value(static_name(vm, name)));
    if (!builtin)
        raise_error(vm, EXC_AttributeError, "%s", name);
    return builtin;
}

Value iterator_reduce_to(Vm *vm, Value items)
{
    return TUPLE(vm, builtin_named(vm, "iter"), TUPLE(vm, items));
}

static Value start(SequenceIterator *iterator, Value sequence, size_t index)
{
    gc_init(iterator->sequence, sequence);
    iterator->index = index;
    return to_value(iterator);
}

static Value exhaust(Vm *vm, SequenceIterator *iterator)
{
    gc_clear(vm, iterator, sequence);
    return EMPTY;
}

/* Looking up `maker` can run Python code, so the iterator is read only afterwards. */
static Value reduce(Vm *vm, Value self, Value maker, bool backward, bool over_list)
{
    const SequenceIterator *iterator = (SequenceIterator *)self;

    if (!iterator->sequence)
        return TUPLE(vm, maker, TUPLE(vm, over_list ? to_value(list_new(vm, 0)) : to_value(tuple_new(vm, 0))));
    return TUPLE(vm, maker, TUPLE(vm, iterator->sequence), int_from_int64(vm, (int64_t)iterator->index - backward));
}

static ptrdiff_t state_index(Vm *vm, Value state)
{
    if (!is_int(state))
        raise_error(vm, EXC_TypeError, "an integer is required");
    return to_ptrdiff(vm, state);
}

/* ---- Lists and tuples ---- */

Value items_iterator_new(Vm *vm, Value list_or_tuple)
{
    Kind kind = is_list(list_or_tuple) ? KIND_LIST_ITERATOR : KIND_TUPLE_ITERATOR;
    return start(heap_object(vm, kind, sizeof(SequenceIterator)), list_or_tuple, 0);
}

static Value items_iterator_next(Vm *vm, Value self)
{
    SequenceIterator *iterator = (SequenceIterator *)self;

    if (!iterator->sequence)
        return EMPTY;

    Items items = items_of(iterator->sequence);
    return iterator->index < items.len ? items.values[iterator->index++] : exhaust(vm, iterator);
}

static Value forward_length_hint(Vm *vm, Value self, const Arg *arg)
{
    const SequenceIterator *iterator = (SequenceIterator *)self;
    Value sequence = iterator->sequence;

    if (!sequence)
        return small_int(0);

    bool is_general = shape_of(self)->type->spec == &sequence_iterator_spec;
    if (is_general && !type_lookup(vm, type_of(vm, sequence), NAME("__len__")))
        return NOT_IMPLEMENTED;

    size_t len = is_general ? value_len(vm, sequence) : items_of(sequence).len;
    return int_from_uint64(vm, len - MIN(len, iterator->index));
}

static Value forward_reduce(Vm *vm, Value self, const Arg *arg)
{
    return reduce(vm, self, builtin_named(vm, "iter"), false, has_exact_kind(self, KIND_LIST_ITERATOR));
}

static Value forward_set_state(Vm *vm, Value self, const Arg *arg)
{
    SequenceIterator *iterator = (SequenceIterator *)self;
    ptrdiff_t index = state_index(vm, arg[0].value);

    iterator->index = (size_t)MAX(index, 0);
    if (iterator->sequence && shape_of(self)->type->spec != &sequence_iterator_spec)
        iterator->index = MIN(iterator->index, items_of(iterator->sequence).len);
    return NONE;
}

static const Method forward_methods[] = {
    {"__length_hint__()", forward_length_hint, "How many items are left."},
    {"__reduce__()", forward_reduce, "How to pickle this iterator."},
    {"__setstate__(state, /)", forward_set_state, "Go on from this index."},
    {0},
};

#define SEQUENCE_ITERATOR(type_name, next_function, method_table)                                                  \
    .name = (type_name), .size = sizeof(SequenceIterator), .traced = TRACED(SequenceIterator, sequence, sequence), \
    .slots = {.iter = iter_self, .next = (next_function)}, .methods = (method_table)

const TypeSpec list_iterator_spec = {SEQUENCE_ITERATOR("list_iterator", items_iterator_next, forward_methods)};
const TypeSpec tuple_iterator_spec = {SEQUENCE_ITERATOR("tuple_iterator", items_iterator_next, forward_methods)};

/* ---- Anything with __getitem__ ---- */

typedef struct Subscript {
    Value sequence, index, item;
} Subscript;

static void subscript(Vm *vm, void *data)
{
    Subscript *request = data;
    request->item = get_item(vm, request->sequence, request->index);
}

/* EMPTY past the end. */
static Value item_at(Vm *vm, Value sequence, size_t index)
{
    if (has_plain_items(sequence))
        return index < items_of(sequence).len ? items_of(sequence).values[index] : EMPTY;

    Subscript request = {sequence, int_from_uint64(vm, index), EMPTY};
    Value error = protect(vm, subscript, &request);
    if (error && !exception_is(vm, error, EXC_IndexError) && !exception_is(vm, error, EXC_StopIteration))
        rethrow(vm, error);
    return request.item;
}

Value sequence_iterator_new(Vm *vm, Value sequence)
{
    return start(NEW(vm, sequence_iterator_spec), sequence, 0);
}

static Value sequence_iterator_next(Vm *vm, Value self)
{
    SequenceIterator *iterator = (SequenceIterator *)self;

    if (!iterator->sequence)
        return EMPTY;
    if (iterator->index >= PTRDIFF_MAX)
        raise_error(vm, EXC_OverflowError, "iter index too large");

    Value item = item_at(vm, iterator->sequence, iterator->index);
    if (!item)
        return exhaust(vm, iterator);
    iterator->index++;
    return item;
}

static const TypeSpec sequence_iterator_spec = {SEQUENCE_ITERATOR("iterator", sequence_iterator_next, forward_methods)};

/* ---- Backwards ---- */

static bool is_list_reverse_iterator(Value iterator)
{
    return shape_of(iterator)->type->spec == &list_reverse_iterator_spec;
}

static size_t backward_sequence_len(Vm *vm, Value self)
{
    Value sequence = ((SequenceIterator *)self)->sequence;

    if (!sequence)
        return 0;
    return is_list_reverse_iterator(self) ? as_list(sequence)->len : value_len(vm, sequence);
}

Value list_reverse_iterator_new(Vm *vm, Value list)
{
    return start(NEW(vm, list_reverse_iterator_spec), list, as_list(list)->len);
}

static Value list_reverse_iterator_next(Vm *vm, Value self)
{
    SequenceIterator *iterator = (SequenceIterator *)self;

    if (!iterator->sequence || iterator->index - 1 >= as_list(iterator->sequence)->len)
        return exhaust(vm, iterator);
    return as_list(iterator->sequence)->items[--iterator->index];
}

static Value reversed_next(Vm *vm, Value self)
{
    SequenceIterator *iterator = (SequenceIterator *)self;
    Value item = iterator->sequence && iterator->index ? item_at(vm, iterator->sequence, --iterator->index) : EMPTY;

    return item ? item : exhaust(vm, iterator);
}

static Value backward_length_hint(Vm *vm, Value self, const Arg *arg)
{
    size_t len = backward_sequence_len(vm, self), left = ((SequenceIterator *)self)->index;
    return int_from_uint64(vm, left <= len ? left : 0);
}

static Value backward_reduce(Vm *vm, Value self, const Arg *arg)
{
    bool over_list = is_list_reverse_iterator(self);
    return reduce(vm, self, over_list ? builtin_named(vm, "reversed") : to_value(type_of(vm, self)), true, over_list);
}

static Value backward_set_state(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t index = state_index(vm, arg[0].value);
    size_t len = backward_sequence_len(vm, self);

    ((SequenceIterator *)self)->index = index < 0 ? 0 : MIN((size_t)index + 1, len);
    return NONE;
}

static Value reversed_create(Vm *vm, Value class, const Arg *arg)
{
    Value sequence = arg[0].value;

    if (is_exact_list(sequence))
        return list_reverse_iterator_new(vm, sequence);

    Value method = lookup_special(vm, sequence, NAME("__reversed__"));
    if (method && method != NONE)
        return call(vm, method, NO_ARGS);
    if (method || !is_sequence(vm, sequence))
        raise_error(vm, EXC_TypeError, "'%T' object is not reversible", sequence);

    size_t len = value_len(vm, sequence);
    return start(object_new(vm, as_type(class)), sequence, len);
}

static const Method backward_methods[] = {
    {"__length_hint__()", backward_length_hint, "How many items are left."},
    {"__reduce__()", backward_reduce, "How to pickle this iterator."},
    {"__setstate__(state, /)", backward_set_state, "Go on from this index."},
    {0},
};

static const TypeSpec list_reverse_iterator_spec = {
    SEQUENCE_ITERATOR("list_reverseiterator", list_reverse_iterator_next, backward_methods),
};

const TypeSpec reversed_spec = {
    SEQUENCE_ITERATOR("reversed", reversed_next, backward_methods),
    .flags = TYPE_SUBCLASSABLE,
    .create = {"reversed(sequence, /)", reversed_create, "An iterator from a sequence's last item to its first."},
};
