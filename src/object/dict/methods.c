/* dict as Python code sees it, and the ways to merge one into another. */
#include "object/builder.h"
#include "object/dict/table.h"
#include "object/dict/views.h"
#include "object/items.h"
#include "object/set/table.h"

/* ---- Copying and merging ---- */

/* A subclass that iterates in its own way is read through its methods. */
static bool iterates_as_dict(Value value)
{
    return is_dict(value) && shape_of(value)->type->slots.iter == dict_iter;
}

static Value merge_dict(Vm *vm, Dict *dict, Dict *source, bool unique)
{
    size_t len = dict_len(source), position = 0;
    Value key, value;

    if (len == 0 || (dict == source && !unique))
        return EMPTY;
    if (!dict->owner && !source->owner && dict->len == 0 && !(dict->table && dict->table->has_cells)) {
        dict_fill(vm, dict, source);
        return EMPTY;
    }
    if (!dict->owner && len > dict->len)
        dict_reserve(vm, dict, len);
    while (dict_next(source, &position, &key, &value)) {
        bool hashed = !dict->owner && !source->owner;
        Hash hash = hashed ? table_hash_at(source->table, position - 1) : 0;
        if (unique && (hashed ? dict_find(vm, dict, key, hash) != NULL : dict_get(vm, dict, key) != EMPTY))
            return key;
        if (hashed)
            dict_set_hashed(vm, dict, key, hash, value);
        else
            dict_set(vm, dict, key, value);
        if (dict_len(source) != len)
            raise_error(vm, EXC_RuntimeError, "dict mutated during update");
    }
    return EMPTY;
}

Dict *dict_copy(Vm *vm, Dict *dict)
{
    Dict *copy = dict_new(vm);

    merge_dict(vm, copy, dict, false);
    return copy;
}

Value dict_merge(Vm *vm, Dict *dict, Value mapping, bool unique)
{
    if (iterates_as_dict(mapping))
        return merge_dict(vm, dict, as_dict(mapping), unique);

    Value keys = call_method(vm, mapping, NAME("keys"), NO_ARGS);
    if (!is_iterable(vm, keys))
        raise_error(vm, EXC_TypeError, "%T.keys() returned a non-iterable (type %T)", mapping, keys);
    FOR_EACH(vm, key, to_value(list_from_iterable(vm, keys)))
    {
        if (unique && dict_get(vm, dict, key))
            return key;
        dict_set(vm, dict, key, get_item(vm, mapping, key));
    }
    return EMPTY;
}

static void update_from_pairs(Vm *vm, Dict *dict, Value pairs)
{
    size_t count = 0;

    FOR_EACH(vm, pair, pairs)
    {
        if (!has_plain_items(pair) && !is_iterable(vm, pair))
            raise_error(vm, EXC_TypeError, "cannot convert dictionary update sequence element #%zu to a sequence",
                        count);

        Items items = items_of(has_plain_items(pair) ? pair : to_value(list_from_iterable(vm, pair)));
        if (items.len != 2)
            raise_error(vm, EXC_ValueError, "dictionary update sequence element #%zu has length %zu; 2 is required",
                        count, items.len);
        dict_set(vm, dict, items.values[0], items.values[1]);
        count++;
    }
}

void dict_update(Vm *vm, Dict *dict, Value other)
{
    if (is_exact_dict(other) || (!has_plain_items(other) && get_attr_optional(vm, other, NAME("keys"))))
        dict_merge(vm, dict, other, false);
    else
        update_from_pairs(vm, dict, other);
}

List *dict_keys(Vm *vm, Dict *dict)
{
    List *keys = list_new(vm, dict_len(dict));
    Value key;

    for (size_t position = 0; dict_next(dict, &position, &key, NULL);)
        list_append(vm, keys, key);
    return keys;
}

/* ---- Slots ---- */

static size_t dict_length(Vm *vm, Value self)
{
    return dict_len(as_dict(self));
}

static Value dict_get_item(Vm *vm, Value self, Value key)
{
    Value value = dict_get(vm, as_dict(self), key);

    if (!value && !is_exact_dict(self))
        value = call_special(vm, self, NAME("__missing__"), ARGS(key));
    if (!value)
        raise_key_error(vm, key);
    return value;
}

static void dict_set_item(Vm *vm, Value self, Value key, Value value)
{
    if (value)
        dict_set(vm, as_dict(self), key, value);
    else if (!dict_pop(vm, as_dict(self), key))
        raise_key_error(vm, key);
}

static bool dict_contains(Vm *vm, Value self, Value key)
{
    return dict_get(vm, as_dict(self), key);
}

static bool dicts_equal(Vm *vm, Dict *left, Dict *right)
{
    Value key, value;

    if (dict_len(left) != dict_len(right))
        return false;
    vm_descend(vm);
    for (size_t position = 0; dict_next(left, &position, &key, &value);) {
        Value other;
        if (left->owner || right->owner) {
            other = dict_get(vm, right, key);
        } else {
            const DictEntry *entry = dict_find(vm, right, key, table_hash_at(left->table, position - 1));
            other = entry ? entry->value : EMPTY;
        }
        if (!other || !keys_equal(vm, value, other))
            return false;
    }
    return true;
}

static Value dict_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!is_dict(other) || (op != COMPARE_EQ && op != COMPARE_NE))
        return NOT_IMPLEMENTED;
    return bool_value(dicts_equal(vm, as_dict(self), as_dict(other)) == (op == COMPARE_EQ));
}

static Value write_dict(Vm *vm, Value self)
{
    Builder builder;
    Value key, value;

    vm_descend(vm);
    builder_start(&builder);
    builder_add_byte(vm, &builder, '{');
    for (size_t position = 0; dict_next(as_dict(self), &position, &key, &value);) {
        if (builder.size > 1)
            builder_add_text(vm, &builder, ", ");
        builder_add_str(vm, &builder, value_repr(vm, key));
        builder_add_text(vm, &builder, ": ");
        builder_add_str(vm, &builder, value_repr(vm, value));
    }
    builder_add_byte(vm, &builder, '}');
    return to_value(builder_to_str(vm, &builder));
}

static Value dict_repr(Vm *vm, Value self)
{
    return repr_guarded(vm, self, write_dict, "{...}");
}

static Value dict_method_copy(Vm *vm, Value self, const Arg *arg)
{
    Dict *copy = dict_new(vm);

    dict_merge(vm, copy, self, false);
    return to_value(copy);
}

static Value dict_or(Vm *vm, Value left, Value right)
{
    if (!is_dict(left) || !is_dict(right))
        return NOT_IMPLEMENTED;

    Value result = dict_method_copy(vm, left, NULL);
    dict_update(vm, as_dict(result), right);
    return result;
}

static Value dict_in_place_or(Vm *vm, Value self, Value other)
{
    dict_update(vm, as_dict(self), other);
    return self;
}

/* ---- Methods ---- */

static Value dict_method_get(Vm *vm, Value self, const Arg *arg)
{
    Value otherwise = arg[1].value, value = dict_get(vm, as_dict(self), arg[0].value);
    return value ? value : otherwise;
}

static Value dict_method_set_default(Vm *vm, Value self, const Arg *arg)
{
    return dict_set_default(vm, as_dict(self), arg[0].value, arg[1].value);
}

static Value dict_method_pop(Vm *vm, Value self, const Arg *arg)
{
    Value value = dict_len(as_dict(self)) ? dict_pop(vm, as_dict(self), arg[0].value) : EMPTY;

    if (!value && !arg[1].value)
        raise_key_error(vm, arg[0].value);
    return value ? value : arg[1].value;
}

static Value dict_pop_item(Vm *vm, Value self, const Arg *arg)
{
    Dict *dict = as_dict(self);

    if (dict_len(dict) == 0)
        raise_error(vm, EXC_KeyError, "popitem(): dictionary is empty");
    dict_use_table(vm, dict);

    DictEntry *entry = dict_end_entry(dict, true);
    Value item = TUPLE(vm, entry->key, entry->value);
    dict_delete(vm, dict, entry);
    return item;
}

static Value dict_method_clear(Vm *vm, Value self, const Arg *arg)
{
    dict_clear(vm, as_dict(self));
    return NONE;
}

static Value dict_method_update(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].value)
        dict_update(vm, as_dict(self), arg[0].value);
    if (arg[1].dict)
        merge_dict(vm, as_dict(self), arg[1].dict, false);
    return NONE;
}

Value dict_from_keys(Vm *vm, Value class, const Arg *arg)
{
    Value result = call(vm, class, NO_ARGS), keys = arg[0].value, value = arg[1].value, key;
    Hash hash;

    if (is_exact_dict(result) && !as_dict(result)->owner && knows_key_hashes(keys)) {
        for (size_t position = 0; (key = next_hashed_key(keys, &position, &hash));)
            dict_set_hashed(vm, as_dict(result), key, hash, value);
        return result;
    }
    FOR_EACH(vm, item, keys)
    set_item(vm, result, item, value);
    return result;
}

static Value dict_method_keys(Vm *vm, Value self, const Arg *arg)
{
    return dict_view_new(vm, &dict_keys_spec, as_dict(self));
}

static Value dict_method_values(Vm *vm, Value self, const Arg *arg)
{
    return dict_view_new(vm, &dict_values_spec, as_dict(self));
}

static Value dict_method_items(Vm *vm, Value self, const Arg *arg)
{
    return dict_view_new(vm, &dict_items_spec, as_dict(self));
}

static Value dict_reversed(Vm *vm, Value self, const Arg *arg)
{
    return dict_iterator_new(vm, as_dict(self), DICT_KEYS, true);
}

static Value dict_sizeof(Vm *vm, Value self, const Arg *arg)
{
    return small_int((int64_t)(heap_cell_size(vm, self) + dict_table_size(as_dict(self))));
}

static const Method dict_methods[] = {
    {"clear()", dict_method_clear, "Take out every key."},
    {"copy()", dict_method_copy, "A new dict of the same keys and values."},
    {"@classmethod fromkeys(iterable, value = None, /)", dict_from_keys,
     "A dict in which each of these keys has value."},
    {"get(key, default = None, /)", dict_method_get, "The value of key, or default if it is absent."},
    {"items()", dict_method_items, "A live, set-like view of the (key, value) pairs."},
    {"keys()", dict_method_keys, "A live, set-like view of the keys."},
    {"pop(key, default = ?, /)", dict_method_pop, "Take out key and return its value; else default, or KeyError."},
    {"popitem()", dict_pop_item, "Take out the newest (key, value) pair and return it."},
    {"setdefault(key, default = None, /)", dict_method_set_default,
     "The value of key, set to default if it is absent."},
    {"update(other = ?, /, **keywords)", dict_method_update, "Add from a mapping or from pairs, then from keywords."},
    {"values()", dict_method_values, "A live view of the values."},
    {"__reversed__()", dict_reversed, "An iterator over the keys, newest first."},
    {"__sizeof__()", dict_sizeof, "The bytes that the dict and its table take."},
    {0},
};

const TypeSpec dict_spec = {
    .name = "dict",
    .size = sizeof(Dict),
    .flags = TYPE_SUBCLASSABLE | TYPE_UNHASHABLE | TYPE_MATCHES_MAPPING | TYPE_MATCHES_SELF | TYPE_MAPPING_ONLY |
             TYPE_GENERIC,
    .traced = TRACED(Dict, owner, owner),
    .trace = dict_trace,
    .init = {"dict(other = ?, /, **keywords)", dict_method_update,
             "A mapping that keeps its keys in order of insertion."},
    .slots =
        {
            .repr = dict_repr,
            .compare = dict_compare,
            .len = dict_length,
            .get_item = dict_get_item,
            .set_item = dict_set_item,
            .contains = dict_contains,
            .iter = dict_iter,
            .binary[BINARY_OR] = dict_or,
            .in_place[BINARY_OR] = dict_in_place_or,
        },
    .methods = dict_methods,
};
