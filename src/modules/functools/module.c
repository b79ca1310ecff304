/* _functools: reduce and cmp_to_key, and the module itself. */
#include "object/module.h"

#include "modules/functools/functools.h"

static Value functools_reduce(Vm *vm, Value module, const Arg *arg)
{
    Value result = arg[2].value;

    if (!is_iterable(vm, arg[1].value))
        raise_error(vm, EXC_TypeError, "reduce() arg 2 must support iteration");
    FOR_EACH(vm, item, arg[1].value)
    result = result ? CALL(vm, arg[0].value, result, item) : item;
    if (!result)
        raise_error(vm, EXC_TypeError, "reduce() of empty iterable with no initial value");
    return result;
}

/* ---- cmp_to_key: one type is both the key function and the keys that it makes ---- */

typedef struct KeyWrapper {
    Object object;
    Field comparison;
    Field wrapped; /* EMPTY in the key function */
} KeyWrapper;

static const TypeSpec key_wrapper_spec;

static Value key_wrapper_new(Vm *vm, Value comparison, Value wrapped)
{
    KeyWrapper *key = NEW(vm, key_wrapper_spec);

    gc_init(key->comparison, comparison);
    gc_init(key->wrapped, wrapped);
    return to_value(key);
}

static Value key_wrapper_wrap(Vm *vm, Value self, const Arg *arg)
{
    return key_wrapper_new(vm, ((KeyWrapper *)self)->comparison, arg[0].value);
}

static const Method wrap_method = {"K(obj)", key_wrapper_wrap};

static Value key_wrapper_call(Vm *vm, Value self, const Args *args)
{
    return method_call(vm, &wrap_method, NULL, self, args);
}

static Value key_wrapper_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    const KeyWrapper *left = (KeyWrapper *)self, *right = (KeyWrapper *)other;

    if (type_of(vm, other)->spec != &key_wrapper_spec)
        raise_error(vm, EXC_TypeError, "other argument must be K instance");
    if (!left->wrapped || !right->wrapped)
        raise_error(vm, EXC_AttributeError, "object");

    Value order = CALL(vm, left->comparison, left->wrapped, right->wrapped);
    if (is_small_int(order))
        return bool_value(order_satisfies(int_sign(order), op));
    return compare_op(vm, op, order, small_int(0));
}

static Value key_wrapper_text_signature(Vm *vm, Value self)
{
    return to_value(NAME("(obj)"));
}

static const TypeSpec key_wrapper_spec = {
    .name = "functools.KeyWrapper",
    .size = sizeof(KeyWrapper),
    .flags = TYPE_UNHASHABLE,
    .traced = TRACED(KeyWrapper, comparison, wrapped),
    .slots = {.compare = key_wrapper_compare, .call = key_wrapper_call},
    .accessors = (const Accessor[]){{"__text_signature__", key_wrapper_text_signature}, {0}},
    .members = (const Member[]){{"obj", offsetof(KeyWrapper, wrapped), MEMBER_WRITABLE, "What is compared."}, {0}},
};

static Value functools_cmp_to_key(Vm *vm, Value module, const Arg *arg)
{
    return key_wrapper_new(vm, arg[0].value, EMPTY);
}

static const Method functools_functions[] = {
    {"reduce(function, iterable, initial = ?, /)", functools_reduce,
     "Fold the items into one value, from the left, starting with initial if it is given."},
    {"cmp_to_key(mycmp)", functools_cmp_to_key, "Make a sort key from a function that orders two values by its sign."},
    {0},
};

const ModuleSpec functools_module = {
    .name = "_functools",
    .doc = "The native part of the functools module.",
    .functions = functools_functions,
    .types = (const TypeSpec *const[]){&partial_spec, &lru_cache_spec, NULL},
};
