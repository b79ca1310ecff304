/* OrderedDict. A dict's table already keeps order and can move an entry to either end, so this adds little but methods
 * that respect a subclass's overrides, and iterators that notice a move. */
#include "modules/collections/collections.h"

#include "object/dict/table.h"
#include "object/dict/views.h"
#include "object/items.h"
#include "object/iterators.h"
#include "object/reduce.h"

typedef struct OrderedDict {
    Dict dict;
    uint64_t version; /* counts the changes that keep the size but not the order */
} OrderedDict;

static bool is_ordered_dict(Vm *vm, Value value)
{
    return has_spec(vm, value, &ordered_dict_spec);
}

static bool is_subclass_instance(Value self)
{
    return shape_of(self)->type->flags & TYPE_IS_CLASS;
}

/* It may have been made some instance's __dict__. */
static Dict *table_of(Vm *vm, Value self)
{
    dict_use_table(vm, as_dict(self));
    return as_dict(self);
}

/* ---- Iterators and views ---- */

typedef struct OrderedIterator {
    DictIterator base;
    uint64_t version;
} OrderedIterator;

static Value ordered_iterator_next(Vm *vm, Value self)
{
    OrderedIterator *iterator = (OrderedIterator *)self;
    const Dict *dict = iterator->base.dict;

    if (!dict || iterator->base.remaining == 0)
        return EMPTY;
    if (((const OrderedDict *)dict)->version != iterator->version || dict_len(dict) != iterator->base.len) {
        gc_clear(vm, iterator, base.dict);
        raise_error(vm, EXC_RuntimeError, "OrderedDict mutated during iteration");
    }
    return dict_iterator_next(vm, self);
}

static const TypeSpec ordered_iterator_spec = {
    .name = "odict_iterator",
    .size = sizeof(OrderedIterator),
    .traced = TRACED(DictIterator, dict, dict),
    .slots = {.iter = iter_self, .next = ordered_iterator_next},
    .methods = dict_iterator_methods,
};

static Value ordered_iterator_new(Vm *vm, Dict *dict, DictPart part, bool backward)
{
    OrderedIterator *iterator = NEW(vm, ordered_iterator_spec);

    dict_iterator_start(&iterator->base, dict, part, backward);
    iterator->version = ((OrderedDict *)dict)->version;
    return to_value(iterator);
}

static Value ordered_view_iter(Vm *vm, Value self)
{
    return ordered_iterator_new(vm, ((DictView *)self)->dict, dict_view_part(self), false);
}

static Value ordered_view_reversed(Vm *vm, Value self, const Arg *arg)
{
    return ordered_iterator_new(vm, ((DictView *)self)->dict, dict_view_part(self), true);
}

static const Method view_methods[] = {
    {"__reversed__()", ordered_view_reversed, "An iterator from the last entry to the first."},
    {0},
};

static const TypeSpec view_specs[] = {
    [DICT_KEYS] = {.name = "odict_keys",
                   .base = &dict_keys_spec,
                   .slots.iter = ordered_view_iter,
                   .methods = view_methods},
    [DICT_VALUES] = {.name = "odict_values",
                     .base = &dict_values_spec,
                     .slots.iter = ordered_view_iter,
                     .methods = view_methods},
    [DICT_ITEMS] = {.name = "odict_items",
                    .base = &dict_items_spec,
                    .slots.iter = ordered_view_iter,
                    .methods = view_methods},
};

static Value ordered_iter(Vm *vm, Value self)
{
    return ordered_iterator_new(vm, as_dict(self), DICT_KEYS, false);
}

static Value ordered_reversed(Vm *vm, Value self, const Arg *arg)
{
    return ordered_iterator_new(vm, as_dict(self), DICT_KEYS, true);
}

static Value ordered_keys(Vm *vm, Value self, const Arg *arg)
{
    return dict_view_new(vm, &view_specs[DICT_KEYS], as_dict(self));
}

static Value ordered_values(Vm *vm, Value self, const Arg *arg)
{
    return dict_view_new(vm, &view_specs[DICT_VALUES], as_dict(self));
}

static Value ordered_items(Vm *vm, Value self, const Arg *arg)
{
    return dict_view_new(vm, &view_specs[DICT_ITEMS], as_dict(self));
}

/* ---- Changes ---- */

static void ordered_set_item(Vm *vm, Value self, Value key, Value value)
{
    ((OrderedDict *)self)->version += !value;
    dict_spec.slots.set_item(vm, self, key, value);
}

static Value ordered_pop(Vm *vm, Value self, const Arg *arg)
{
    Value value = dict_pop(vm, as_dict(self), arg[0].value);

    if (!value && !arg[1].value)
        raise_key_error(vm, arg[0].value);
    ((OrderedDict *)self)->version += value != EMPTY;
    return value ? value : arg[1].value;
}

static Value ordered_pop_item(Vm *vm, Value self, const Arg *arg)
{
    Dict *dict = table_of(vm, self);

    if (dict->len == 0)
        raise_error(vm, EXC_KeyError, "dictionary is empty");

    DictEntry *entry = dict_end_entry(dict, arg[0].flag);
    Value item = TUPLE(vm, entry->key, entry->value);
    dict_delete(vm, dict, entry);
    ((OrderedDict *)self)->version++;
    return item;
}

static Value ordered_move_to_end(Vm *vm, Value self, const Arg *arg)
{
    Hash hash = key_hash(vm, arg[0].value);
    Dict *dict = table_of(vm, self);
    DictEntry *entry = dict_find(vm, dict, arg[0].value, hash);

    if (!entry)
        raise_key_error(vm, arg[0].value);
    ((OrderedDict *)self)->version += entry != dict_end_entry(dict, arg[1].flag);
    dict_move_to_end(vm, dict, entry, arg[1].flag);
    return NONE;
}

static Value ordered_clear(Vm *vm, Value self, const Arg *arg)
{
    dict_clear(vm, as_dict(self));
    ((OrderedDict *)self)->version++;
    return NONE;
}

static Value ordered_set_default(Vm *vm, Value self, const Arg *arg)
{
    if (!is_subclass_instance(self))
        return dict_set_default(vm, as_dict(self), arg[0].value, arg[1].value);
    if (value_contains(vm, self, arg[0].value))
        return get_item(vm, self, arg[0].value);
    set_item(vm, self, arg[0].value, arg[1].value);
    return arg[1].value;
}

static void add_pairs(Vm *vm, Value self, Value pairs)
{
    FOR_EACH(vm, pair, pairs)
    {
        Value items = get_iter(vm, pair), key = iter_next(vm, items), value = key ? iter_next(vm, items) : EMPTY;
        if (!value)
            raise_error(vm, EXC_ValueError, "need more than %s to unpack", key ? "1 value" : "0 values");
        if (iter_next(vm, items))
            raise_error(vm, EXC_ValueError, "too many values to unpack (expected 2)");
        set_item(vm, self, key, value);
    }
}

static Value update_from(Vm *vm, Value self, Value other)
{
    Value method = has_plain_items(other) ? EMPTY : get_attr_optional(vm, other, NAME("keys"));

    if (method) {
        FOR_EACH(vm, key, call(vm, method, NO_ARGS))
        set_item(vm, self, key, get_item(vm, other, key));
        return self;
    }
    method = has_plain_items(other) ? EMPTY : get_attr_optional(vm, other, NAME("items"));
    add_pairs(vm, self, method ? call(vm, method, NO_ARGS) : other);
    return self;
}

static Value ordered_update(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].value)
        update_from(vm, self, arg[0].value);
    if (arg[1].dict)
        update_from(vm, self, arg[1].value);
    return NONE;
}

/* ---- The rest ---- */

static Value ordered_copy(Vm *vm, Value self, const Arg *arg)
{
    Value copy = call(vm, to_value(type_of(vm, self)), NO_ARGS);
    const List *keys = dict_keys(vm, as_dict(self));

    for (size_t index = 0; index < keys->len; index++)
        set_item(vm, copy, keys->items[index], get_item(vm, self, keys->items[index]));
    return copy;
}

static Value ordered_or(Vm *vm, Value left, Value right)
{
    if (!is_dict(left) || !is_dict(right))
        return NOT_IMPLEMENTED;
    return update_from(vm, CALL(vm, to_value(type_of(vm, is_ordered_dict(vm, left) ? left : right)), left), right);
}

static Value ordered_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    Value result = dict_spec.slots.compare(vm, self, other, op);

    if (result != bool_value(op == COMPARE_EQ) || !is_ordered_dict(vm, other))
        return result;

    Value own = ordered_iter(vm, self), others = ordered_iter(vm, other), key, other_key;
    uint64_t versions = ((OrderedDict *)self)->version + ((OrderedDict *)other)->version;
    bool are_equal;
    do {
        key = iter_next(vm, own);
        other_key = iter_next(vm, others);
        are_equal = key && other_key ? values_equal(vm, key, other_key) : key == other_key;
        if (((OrderedDict *)self)->version + ((OrderedDict *)other)->version != versions)
            raise_error(vm, EXC_RuntimeError, "OrderedDict mutated during iteration");
    } while (are_equal && key);
    return bool_value(are_equal == (op == COMPARE_EQ));
}

static Value write_ordered_dict(Vm *vm, Value self)
{
    Dict *plain = dict_new(vm);

    dict_merge(vm, plain, self, false);
    return to_value(str_format(vm, "%U(%R)", type_of(vm, self)->name, to_value(plain)));
}

static Value ordered_repr(Vm *vm, Value self)
{
    if (value_len(vm, self) == 0)
        return to_value(str_format(vm, "%U()", type_of(vm, self)->name));
    return repr_guarded(vm, self, write_ordered_dict, "...");
}

static Value ordered_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value state = object_state(vm, self);
    Value items = get_iter(vm, call_method(vm, self, NAME("items"), NO_ARGS));

    return TUPLE(vm, to_value(type_of(vm, self)), to_value(vm->roots.empty_tuple), state, NONE, items);
}

static const Method ordered_methods[] = {
    {"clear()", ordered_clear, "Take out every key."},
    {"copy()", ordered_copy, "A new OrderedDict of the same keys and values."},
    {"@classmethod fromkeys(iterable, value = None)", dict_from_keys, "One in which each of these keys has value."},
    {"items()", ordered_items, "A live, set-like view of the (key, value) pairs."},
    {"keys()", ordered_keys, "A live, set-like view of the keys."},
    {"move_to_end(key, last: bool = True)", ordered_move_to_end, "Make key the last, or the first."},
    {"pop(key, default = ?)", ordered_pop, "Take out key and return its value; else default, or KeyError."},
    {"popitem(last: bool = True)", ordered_pop_item, "Take out the last, or the first, pair and return it."},
    {"setdefault(key, default = None)", ordered_set_default, "The value of key, set to default if it is absent."},
    {"update(other = ?, /, **keywords)", ordered_update, "Add from a mapping or from pairs, then from keywords."},
    {"values()", ordered_values, "A live view of the values."},
    {"__reduce__()", ordered_reduce, "How to pickle this mapping."},
    {"__reversed__()", ordered_reversed, "An iterator over the keys, last first."},
    {0},
};

const TypeSpec ordered_dict_spec = {
    .name = "collections.OrderedDict",
    .base = &dict_spec,
    .size = sizeof(OrderedDict),
    .flags = TYPE_SUBCLASSABLE | TYPE_UNHASHABLE | TYPE_MATCHES_MAPPING | TYPE_MAPPING_ONLY | TYPE_HAS_DICT |
             TYPE_WEAKLY_REFERABLE,
    .init = {"OrderedDict(other = ?, /, **keywords)", ordered_update,
             "A dict whose order can be changed, and counts when two are compared."},
    .slots =
        {
            .repr = ordered_repr,
            .compare = ordered_compare,
            .set_item = ordered_set_item,
            .iter = ordered_iter,
            .binary[BINARY_OR] = ordered_or,
            .in_place[BINARY_OR] = update_from,
        },
    .methods = ordered_methods,
};
