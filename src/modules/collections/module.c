/* _collections: defaultdict, and the helpers of namedtuple and Counter. */
#include "object/module.h"

#include "modules/collections/collections.h"
#include "object/dict/table.h"

/* ---- defaultdict ---- */

typedef struct DefaultDict {
    Dict dict;
    Field factory; /* EMPTY or NONE for none */
} DefaultDict;

static const TypeSpec default_dict_spec;

static Value factory_of(Value self)
{
    Value factory = ((DefaultDict *)self)->factory;
    return factory ? factory : NONE;
}

/* The commonest factories are settled without a call. */
static Value make_default(Vm *vm, Value factory)
{
    if (factory == to_value(CORE_TYPE(vm, INT)))
        return small_int(0);
    return factory == to_value(CORE_TYPE(vm, LIST)) ? to_value(list_new(vm, 0)) : call(vm, factory, NO_ARGS);
}

static Value default_dict_missing(Vm *vm, Value self, const Arg *arg)
{
    Value key = arg[0].value;

    if (factory_of(self) == NONE)
        raise_key_error(vm, key);

    Value value = make_default(vm, factory_of(self));
    set_item(vm, self, key, value);
    return value;
}

static Value default_dict_like(Vm *vm, Value model, Value contents)
{
    return CALL(vm, to_value(type_of(vm, model)), factory_of(model), contents);
}

static Value default_dict_copy(Vm *vm, Value self, const Arg *arg)
{
    return default_dict_like(vm, self, self);
}

static Value default_dict_or(Vm *vm, Value left, Value right)
{
    if (!is_dict(left) || !is_dict(right))
        return NOT_IMPLEMENTED;

    Value result = default_dict_like(vm, has_spec(vm, left, &default_dict_spec) ? left : right, left);
    if (!is_dict(result))
        raise_error(vm, EXC_TypeError, "expected a dict from the class, not %T", result);
    dict_update(vm, as_dict(result), right);
    return result;
}

static Value default_dict_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value arguments = factory_of(self) == NONE ? to_value(vm->roots.empty_tuple) : TUPLE(vm, factory_of(self));
    Value items = get_iter(vm, call_method(vm, self, NAME("items"), NO_ARGS));

    return TUPLE(vm, to_value(type_of(vm, self)), arguments, NONE, NONE, items);
}

static Value write_factory(Vm *vm, Value factory)
{
    return to_value(value_repr(vm, factory));
}

static Value default_dict_repr(Vm *vm, Value self)
{
    Value contents = dict_spec.slots.repr(vm, self), factory = repr_guarded(vm, factory_of(self), write_factory, "...");
    return to_value(str_format(vm, "%U(%S, %S)", type_of(vm, self)->name, factory, contents));
}

static Value default_dict_init(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].value != NONE && !is_callable(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "first argument must be callable or None");
    gc_set(vm, (DefaultDict *)self, factory, arg[0].value);
    return dict_spec.init.function(vm, self, arg + 1);
}

static const Method default_dict_methods[] = {
    {"copy()", default_dict_copy, "A new defaultdict of the same factory, keys and values."},
    {"__copy__()", default_dict_copy, "A new defaultdict of the same factory, keys and values."},
    {"__missing__(key, /)", default_dict_missing, "Give key a value from the factory, and return it."},
    {"__reduce__()", default_dict_reduce, "How to pickle this mapping."},
    {0},
};

static const Member default_dict_members[] = {
    {"default_factory", offsetof(DefaultDict, factory), MEMBER_WRITABLE, "What makes the value of a missing key."},
    {0},
};

static const TypeSpec default_dict_spec = {
    .name = "collections.defaultdict",
    .base = &dict_spec,
    .size = sizeof(DefaultDict),
    .flags = TYPE_SUBCLASSABLE | TYPE_UNHASHABLE | TYPE_MATCHES_MAPPING | TYPE_MAPPING_ONLY | TYPE_GENERIC,
    .traced = TRACED(DefaultDict, factory, factory),
    .init = {"defaultdict(default_factory = None, other = ?, /, **keywords)", default_dict_init,
             "A dict that calls a factory for the value of a missing key."},
    .slots = {.repr = default_dict_repr, .binary[BINARY_OR] = default_dict_or},
    .methods = default_dict_methods,
    .members = default_dict_members,
};

/* ---- A field of a named tuple ---- */

static Value tuple_getter_get(Vm *vm, Value self, Value instance, Value owner)
{
    ptrdiff_t index = ((TupleGetter *)self)->index;

    if (!instance || instance == NONE)
        return self;
    if (!is_tuple(instance))
        raise_error(vm, EXC_TypeError, "descriptor for index '%td' for tuple subclasses doesn't apply to '%T' object",
                    index, instance);
    if ((size_t)index >= as_tuple(instance)->len)
        raise_error(vm, EXC_IndexError, "tuple index out of range");
    return as_tuple(instance)->items[index];
}

static void tuple_getter_set(Vm *vm, Value self, Value instance, Value value)
{
    raise_error(vm, EXC_AttributeError, value ? "can't set attribute" : "can't delete attribute");
}

static Value tuple_getter_create(Vm *vm, Value class, const Arg *arg)
{
    TupleGetter *getter = object_new(vm, as_type(class));

    gc_init(getter->doc, arg[1].value);
    getter->index = arg[0].index;
    return to_value(getter);
}

static Value tuple_getter_arguments(Vm *vm, Value self)
{
    const TupleGetter *getter = (TupleGetter *)self;
    return TUPLE(vm, int_from_int64(vm, getter->index), getter->doc ? getter->doc : NONE);
}

static Value tuple_getter_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "_tuplegetter%R", tuple_getter_arguments(vm, self)));
}

static Value tuple_getter_reduce(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, to_value(type_of(vm, self)), tuple_getter_arguments(vm, self));
}

const TypeSpec tuple_getter_spec = {
    .name = "collections._tuplegetter",
    .size = sizeof(TupleGetter),
    .traced = TRACED(TupleGetter, doc, doc),
    .create = {"_tuplegetter(index: index, doc, /)", tuple_getter_create, NULL},
    .slots = {.repr = tuple_getter_repr, .descriptor_get = tuple_getter_get, .descriptor_set = tuple_getter_set},
    .methods = (const Method[]){{"__reduce__()", tuple_getter_reduce, "How to pickle this field."}, {0}},
    .members = (const Member[]){{"__doc__", offsetof(TupleGetter, doc), MEMBER_WRITABLE, NULL}, {0}},
};

/* ---- Counter ---- */

static bool inherits_from_dict(Vm *vm, Value mapping, Str *name)
{
    return type_lookup(vm, type_of(vm, mapping), name) == type_lookup(vm, CORE_TYPE(vm, DICT), name);
}

static void count_in_table(Vm *vm, Dict *dict, Value key)
{
    Hash hash = key_hash(vm, key);
    DictEntry *entry = dict_find(vm, dict, key, hash);

    if (!entry)
        dict_append(vm, dict, key, hash, small_int(1));
    else if (is_small_int(entry->value) && as_small_int(entry->value) < SMALL_INT_MAX)
        gc_init(entry->value, small_int(as_small_int(entry->value) + 1));
    else
        dict_set(vm, dict, key, binary_op(vm, BINARY_ADD, entry->value, small_int(1)));
}

static Value count_elements(Vm *vm, Value module, const Arg *arg)
{
    Value mapping = arg[0].value;
    bool is_plain = is_dict(mapping) && !as_dict(mapping)->owner && inherits_from_dict(vm, mapping, NAME("get")) &&
                    inherits_from_dict(vm, mapping, NAME("__setitem__"));
    Value get = is_plain ? EMPTY : get_attr(vm, mapping, NAME("get"));

    FOR_EACH(vm, key, arg[1].value)
    {
        if (is_plain)
            count_in_table(vm, as_dict(mapping), key);
        else
            set_item(vm, mapping, key, binary_op(vm, BINARY_ADD, CALL(vm, get, key, small_int(0)), small_int(1)));
    }
    return NONE;
}

static const Method functions[] = {
    {"_count_elements(mapping, iterable, /)", count_elements, "Add one to mapping[item] for each item."},
    {0},
};

static const TypeSpec *const types[] = {
    &deque_spec,
    &deque_iterator_spec,
    &deque_reverse_iterator_spec,
    &default_dict_spec,
    &ordered_dict_spec,
    &tuple_getter_spec,
    NULL,
};

const ModuleSpec collections_module = {
    .name = "_collections",
    .doc = "The native parts of collections.",
    .functions = functions,
    .types = types,
};
