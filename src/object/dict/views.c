/* The iterators and views of a dict. An iterator holds a position, never a table, so no change can make it unsafe. */
#include "object/dict/views.h"

#include "object/dict/table.h"
#include "object/iterators.h"
#include "object/set.h"
#include "object/shape.h"

/* ---- Iterators ---- */

static bool previous_entry(const Dict *dict, size_t *position, Value pair[2])
{
    const DictTable *table = dict->table;

    if (dict->owner) {
        size_t next = *position ? --*position : SIZE_MAX;
        return dict_next(dict, &next, &pair[0], &pair[1]);
    }
    for (size_t number = table ? MIN(*position, table->used) : 0; table && number-- > table->first;) {
        if (table->entries[number].key) {
            memcpy(pair, &table->entries[number], sizeof(DictEntry));
            *position = number;
            return true;
        }
    }
    return false;
}

static NOINLINE bool step_generally(Vm *vm, DictIterator *iterator, Value pair[2])
{
    const Dict *dict = iterator->dict;

    if (!dict)
        return false;
    if (dict_len(dict) != iterator->len) {
        iterator->len = SIZE_MAX;
        raise_error(vm, EXC_RuntimeError, "dictionary changed size during iteration");
    }

    bool found = iterator->backward ? previous_entry(dict, &iterator->position, pair)
                                    : dict_next(dict, &iterator->position, &pair[0], &pair[1]);
    if (found && iterator->remaining) {
        iterator->remaining--;
        return true;
    }
    gc_clear(vm, iterator, dict);
    if (found)
        raise_error(vm, EXC_RuntimeError, "dictionary keys changed during iteration");
    return false;
}

ALWAYS_INLINE bool step(Vm *vm, DictIterator *iterator, Value pair[2])
{
    const Dict *dict = iterator->dict;

    if (LIKELY(dict && dict->len == iterator->len && iterator->remaining && !iterator->backward)) {
        const DictEntry *entry = &dict->table->entries[iterator->position];
        if (LIKELY(iterator->position < dict->table->used && entry->key)) {
            pair[0] = entry->key;
            pair[1] = entry->value;
            iterator->position++;
            iterator->remaining--;
            return true;
        }
    }
    return step_generally(vm, iterator, pair);
}

bool dict_iterator_step(Vm *vm, Value iterator, Value pair[2])
{
    return step(vm, (DictIterator *)iterator, pair);
}

Value dict_item_iterator_next(Vm *vm, Value iterator)
{
    Value pair[2];
    return step(vm, (DictIterator *)iterator, pair) ? to_value(tuple_from_array(vm, pair, 2)) : EMPTY;
}

Value dict_iterator_next(Vm *vm, Value self)
{
    DictIterator *iterator = (DictIterator *)self;
    Value pair[2];

    if (iterator->part == DICT_ITEMS)
        return dict_item_iterator_next(vm, self);
    return step(vm, iterator, pair) ? pair[iterator->part] : EMPTY;
}

static Value dict_iterator_length_hint(Vm *vm, Value self, const Arg *arg)
{
    const DictIterator *iterator = (DictIterator *)self;
    return small_int(iterator->dict && dict_len(iterator->dict) == iterator->len ? (int64_t)iterator->remaining : 0);
}

static Value dict_iterator_reduce(Vm *vm, Value self, const Arg *arg)
{
    DictIterator copy = *(DictIterator *)self;
    List *rest = list_new(vm, 0);

    for (Value item; (item = dict_iterator_next(vm, to_value(&copy)));)
        list_append(vm, rest, item);
    return iterator_reduce_to(vm, to_value(rest));
}

const Method dict_iterator_methods[] = {
    {"__length_hint__()", dict_iterator_length_hint, "How many items are left."},
    {"__reduce__()", dict_iterator_reduce, "How to pickle this iterator."},
    {0},
};

#define DICT_ITERATOR(type_name, next_function)                                                        \
    {                                                                                                  \
        .name = (type_name), .size = sizeof(DictIterator), .traced = TRACED(DictIterator, dict, dict), \
        .slots = {.iter = iter_self, .next = (next_function)}, .methods = dict_iterator_methods,       \
    }

static const TypeSpec iterator_specs[2][3] = {
    {
        DICT_ITERATOR("dict_keyiterator", dict_iterator_next),
        DICT_ITERATOR("dict_valueiterator", dict_iterator_next),
        DICT_ITERATOR("dict_itemiterator", dict_item_iterator_next),
    },
    {
        DICT_ITERATOR("dict_reversekeyiterator", dict_iterator_next),
        DICT_ITERATOR("dict_reversevalueiterator", dict_iterator_next),
        DICT_ITERATOR("dict_reverseitemiterator", dict_item_iterator_next),
    },
};

void dict_iterator_start(DictIterator *iterator, Dict *dict, DictPart part, bool backward)
{
    gc_init(iterator->dict, dict);
    iterator->len = iterator->remaining = dict_len(dict);
    iterator->part = part;
    iterator->backward = backward;
    if (backward && iterator->len)
        iterator->position =
            dict->owner ? iterator->len : (size_t)(dict_end_entry(dict, true) - dict->table->entries) + 1;
}

Value dict_iterator_new(Vm *vm, Dict *dict, DictPart part, bool backward)
{
    DictIterator *iterator = NEW(vm, iterator_specs[backward][part]);

    dict_iterator_start(iterator, dict, part, backward);
    return to_value(iterator);
}

Value dict_iter(Vm *vm, Value dict)
{
    return dict_iterator_new(vm, as_dict(dict), DICT_KEYS, false);
}

/* ---- Views ---- */

Value dict_view_new(Vm *vm, const TypeSpec *spec, Dict *dict)
{
    DictView *view = NEW(vm, *spec);

    gc_init(view->dict, dict);
    return to_value(view);
}

static Dict *viewed(Value view)
{
    return ((DictView *)view)->dict;
}

DictPart dict_view_part(Value view)
{
    const TypeSpec *spec = shape_of(view)->type->spec;

    if (spec->base)
        spec = spec->base;
    return spec == &dict_items_spec ? DICT_ITEMS : spec == &dict_values_spec ? DICT_VALUES : DICT_KEYS;
}

static size_t view_len(Vm *vm, Value self)
{
    return dict_len(viewed(self));
}

static Value view_iter(Vm *vm, Value self)
{
    return dict_iterator_new(vm, viewed(self), dict_view_part(self), false);
}

static Value view_reversed(Vm *vm, Value self, const Arg *arg)
{
    return dict_iterator_new(vm, viewed(self), dict_view_part(self), true);
}

static Value view_mapping(Vm *vm, Value self)
{
    return mapping_proxy_new(vm, to_value(viewed(self)));
}

static Value write_view(Vm *vm, Value self)
{
    return to_value(str_format(vm, "%T(%R)", self, to_value(list_from_iterable(vm, self))));
}

static Value view_repr(Vm *vm, Value self)
{
    return repr_guarded(vm, self, write_view, "...");
}

static bool keys_contain(Vm *vm, Value self, Value key)
{
    return dict_get(vm, viewed(self), key);
}

static bool pairs_contain(Vm *vm, Value self, Value pair)
{
    if (!is_tuple(pair) || as_tuple(pair)->len != 2)
        return false;

    Value value = dict_get(vm, viewed(self), as_tuple(pair)->items[0]);
    return value && values_equal(vm, value, as_tuple(pair)->items[1]);
}

/* ---- Views as sets ---- */

static bool is_set_view(Vm *vm, Value value)
{
    return has_spec(vm, value, &dict_keys_spec) || has_spec(vm, value, &dict_items_spec);
}

static bool all_contained(Vm *vm, Value items, Value container)
{
    FOR_EACH(vm, item, items)
    if (!value_contains(vm, container, item))
        return false;
    return true;
}

static Value view_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!is_any_set(other) && !is_set_view(vm, other))
        return NOT_IMPLEMENTED;

    size_t len = view_len(vm, self), other_len = value_len(vm, other);
    bool holds = order_satisfies((len > other_len) - (len < other_len), op == COMPARE_NE ? COMPARE_EQ : op);
    if (holds)
        holds = op == COMPARE_GT || op == COMPARE_GE ? all_contained(vm, other, self) : all_contained(vm, self, other);
    return bool_value(holds != (op == COMPARE_NE));
}

/* A dict gives its keys with their hashes. */
static Value view_to_set(Vm *vm, Value value)
{
    bool is_keys = has_spec(vm, value, &dict_keys_spec) && is_exact_dict(to_value(viewed(value)));
    return to_value(set_new(vm, is_keys ? to_value(viewed(value)) : value));
}

static Value view_through_set(Vm *vm, Value left, Str *method, Value right)
{
    Value result = view_to_set(vm, left);

    call_method(vm, result, method, ARGS(right));
    return result;
}

static Value view_subtract(Vm *vm, Value left, Value right)
{
    return view_through_set(vm, left, NAME("difference_update"), right);
}

static Value view_or(Vm *vm, Value left, Value right)
{
    return view_through_set(vm, left, NAME("update"), right);
}

/* Only the pairs that differ are hashed, so those in common may have unhashable values. */
static Value pairs_difference(Vm *vm, Dict *left, Dict *right)
{
    Dict *unmatched = dict_copy(vm, left);
    Set *result = set_new(vm, EMPTY);
    Value key, value;

    for (size_t position = 0; dict_next(right, &position, &key, &value);) {
        Value other = dict_get(vm, unmatched, key);
        if (other && values_equal(vm, other, value))
            dict_pop(vm, unmatched, key);
        else
            set_add(vm, result, TUPLE(vm, key, value));
    }
    set_update(vm, result, dict_view_new(vm, &dict_items_spec, unmatched));
    return to_value(result);
}

static Value view_xor(Vm *vm, Value left, Value right)
{
    if (has_spec(vm, left, &dict_items_spec) && has_spec(vm, right, &dict_items_spec))
        return pairs_difference(vm, viewed(left), viewed(right));
    return view_through_set(vm, left, NAME("symmetric_difference_update"), right);
}

static Value view_and(Vm *vm, Value left, Value right)
{
    Value view = is_set_view(vm, left) ? left : right, other = view == left ? right : left;

    if (has_exact_kind(other, KIND_SET) && view_len(vm, view) <= value_len(vm, other))
        return call_method(vm, other, NAME("intersection"), ARGS(view));

    bool swap = is_set_view(vm, other) && view_len(vm, other) > view_len(vm, view);
    Set *result = set_new(vm, EMPTY);
    FOR_EACH(vm, item, swap ? view : other)
    if (value_contains(vm, swap ? other : view, item))
        set_add(vm, result, item);
    return to_value(result);
}

static Value view_is_disjoint(Vm *vm, Value self, const Arg *arg)
{
    Value other = arg[0].value;
    bool swap = (is_any_set(other) || is_set_view(vm, other)) && value_len(vm, other) > view_len(vm, self);

    FOR_EACH(vm, item, swap ? self : other)
    if (value_contains(vm, swap ? other : self, item))
        return FALSE;
    return TRUE;
}

static const Method set_view_methods[] = {
    {"isdisjoint(other, /)", view_is_disjoint, "Whether the view and the iterable have nothing in common."},
    {"__reversed__()", view_reversed, "An iterator from the newest entry to the oldest."},
    {0},
};

static const Method values_view_methods[] = {
    {"__reversed__()", view_reversed, "An iterator from the newest entry to the oldest."},
    {0},
};

static const Accessor view_accessors[] = {
    {"mapping", view_mapping, NULL, "A read-only proxy of the dict."},
    {0},
};

#define SET_VIEW(type_name, contains_function)                                                            \
    {                                                                                                     \
        .name = (type_name), .size = sizeof(DictView), .flags = TYPE_UNHASHABLE,                          \
        .traced = TRACED(DictView, dict, dict), .methods = set_view_methods, .accessors = view_accessors, \
        .slots = {                                                                                        \
            .repr = view_repr,                                                                            \
            .compare = view_compare,                                                                      \
            .len = view_len,                                                                              \
            .contains = (contains_function),                                                              \
            .iter = view_iter,                                                                            \
            .binary = {[BINARY_SUBTRACT] = view_subtract,                                                 \
                       [BINARY_AND] = view_and,                                                           \
                       [BINARY_OR] = view_or,                                                             \
                       [BINARY_XOR] = view_xor},                                                          \
        },                                                                                                \
    }

const TypeSpec dict_keys_spec = SET_VIEW("dict_keys", keys_contain);
const TypeSpec dict_items_spec = SET_VIEW("dict_items", pairs_contain);

const TypeSpec dict_values_spec = {
    .name = "dict_values",
    .size = sizeof(DictView),
    .traced = TRACED(DictView, dict, dict),
    .slots = {.repr = view_repr, .len = view_len, .iter = view_iter},
    .methods = values_view_methods,
    .accessors = view_accessors,
};
