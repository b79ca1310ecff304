/* The slots that every classic class has. Each asks the instance for its method as for any other attribute. */
#include "object/iterators.h"
#include "object/iterators/ending.h"
#include "object/shape.h"
#include "object/type/private.h"
#include "object/type/slots.h"
#include "py2/classes/classes.h"
#include "py2/numbers/numbers.h"
#include "py2/text/strings.h"

/* ---- Attributes ---- */

static NORETURN void raise_missing(Vm *vm, Value self, Str *name)
{
    raise_error(vm, EXC_AttributeError, "%T instance has no attribute '%U'", self, name);
}

static Value instance_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    Type *class = type_of(vm, self);

    if (name == NAME("__class__"))
        return to_value(class);
    if (name == NAME("__dict__"))
        return to_value(instance_dict(vm, as_object(self)));

    Value found = instance_get(vm, as_object(self), name);
    if (found)
        return found;
    if ((found = type_lookup(vm, class, name))) {
        if ((found = descriptor_read(vm, found, self, class, optional || type_lookup(vm, class, NAME("__getattr__")))))
            return found;
    }

    Value hook = type_lookup(vm, class, NAME("__getattr__"));
    if (!hook && !optional)
        raise_missing(vm, self, name);
    stack_check(vm);
    if (hook && optional)
        return call_catching(vm, EXC_AttributeError, hook, ARGS(self, to_value(name)));
    return hook ? CALL(vm, hook, self, to_value(name)) : EMPTY;
}

static void instance_set_attr(Vm *vm, Value self, Str *name, Value value)
{
    Value hook = type_lookup(vm, type_of(vm, self), value ? NAME("__setattr__") : NAME("__delattr__"));

    if (name == NAME("__class__")) {
        if (!value || !is_classic_class(vm, value))
            raise_error(vm, EXC_TypeError, "__class__ must be set to a class");
        instance_set_class(vm, as_object(self), as_type(value));
    } else if (name == NAME("__dict__")) {
        if (!value || !is_dict(value))
            raise_error(vm, EXC_TypeError, "__dict__ must be set to a dictionary");
        instance_set_dict(vm, as_object(self), as_dict(value));
    } else if (hook) {
        call(vm, hook, &(Args){(Value[]){self, to_value(name), value}, value ? 3 : 2});
    } else if (value) {
        if (is_dunder(name) && is_callable(vm, value))
            classic_class_forgo_short_cuts(type_of(vm, self));
        instance_set(vm, as_object(self), name, value);
    } else if (!instance_delete(vm, as_object(self), name)) {
        raise_missing(vm, self, name);
    }
}

static Value find(Vm *vm, Value self, Str *name)
{
    return instance_get_attr(vm, self, name, true);
}

static Value invoke(Vm *vm, Value self, Str *name, const Args *args)
{
    stack_check(vm);
    return call(vm, instance_get_attr(vm, self, name, false), args);
}

/* EMPTY if there is no such method. */
static Value try_invoke(Vm *vm, Value self, Str *name, const Args *args)
{
    Value method = find(vm, self, name);
    return method ? call(vm, method, args) : EMPTY;
}

/* ---- Text, identity and truth ---- */

static Value instance_repr(Vm *vm, Value self)
{
    Value text = try_invoke(vm, self, NAME("__repr__"), NO_ARGS);

    return text ? text
                : to_value(str_format(vm, "<%U instance at 0x%zx>", classic_class_full_name(vm, type_of(vm, self)),
                                      shown_address(vm, self)));
}

static Value instance_str(Vm *vm, Value self)
{
    Value text = try_invoke(vm, self, NAME("__str__"), NO_ARGS);
    return text ? text : instance_repr(vm, self);
}

static Hash instance_hash(Vm *vm, Value self)
{
    Value result = try_invoke(vm, self, NAME("__hash__"), NO_ARGS);

    if (!result && (find(vm, self, NAME("__eq__")) || find(vm, self, NAME("__cmp__"))))
        raise_error(vm, EXC_TypeError, "unhashable instance");
    if (result && !is_int(result))
        raise_error(vm, EXC_TypeError, "__hash__() should return an int");
    return result ? int_hash(result) : identity_hash(vm, self);
}

static Value instance_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    static const char *const names[] = {"__lt__", "__le__", "__eq__", "__ne__", "__gt__", "__ge__"};
    Value result = try_invoke(vm, self, static_name(vm, names[op]), ARGS(other));

    return result ? result : NOT_IMPLEMENTED;
}

static bool instance_truth(Vm *vm, Value self)
{
    Value result = try_invoke(vm, self, NAME("__nonzero__"), NO_ARGS);

    if (!result && !(result = try_invoke(vm, self, NAME("__len__"), NO_ARGS)))
        return true;
    if (!is_int(result) || is_long(vm, result))
        raise_error(vm, EXC_TypeError, "__nonzero__ should return an int");
    if (int_sign(result) < 0)
        raise_error(vm, EXC_ValueError, "__nonzero__ should return >= 0");
    return int_sign(result);
}

static Value instance_call(Vm *vm, Value self, const Args *args)
{
    Value result = try_invoke(vm, self, NAME("__call__"), args);

    if (!result)
        raise_error(vm, EXC_AttributeError, "%T instance has no __call__ method", self);
    return result;
}

/* ---- Containers ---- */

static size_t instance_len(Vm *vm, Value self)
{
    Value result = invoke(vm, self, NAME("__len__"), NO_ARGS);

    if (!is_int(result))
        raise_error(vm, EXC_TypeError, "__len__() should return an int");
    if (int_sign(result) < 0)
        raise_error(vm, EXC_ValueError, "__len__() should return >= 0");
    return (size_t)to_ptrdiff(vm, result);
}

static Value instance_get_item(Vm *vm, Value self, Value key)
{
    return invoke(vm, self, NAME("__getitem__"), ARGS(key));
}

static void instance_set_item(Vm *vm, Value self, Value key, Value value)
{
    if (value)
        invoke(vm, self, NAME("__setitem__"), ARGS(key, value));
    else
        invoke(vm, self, NAME("__delitem__"), ARGS(key));
}

static bool instance_contains(Vm *vm, Value self, Value item)
{
    Value answer = try_invoke(vm, self, NAME("__contains__"), ARGS(item));

    if (answer)
        return value_truth(vm, answer);
    for (Value iterator = get_search_iter(vm, self), candidate; (candidate = iter_next(vm, iterator));) {
        if (values_equal(vm, item, candidate))
            return true;
    }
    return false;
}

static Value instance_iter(Vm *vm, Value self)
{
    Value iterator = try_invoke(vm, self, NAME("__iter__"), NO_ARGS);

    if (!iterator && !find(vm, self, NAME("__getitem__")))
        raise_error(vm, EXC_TypeError, "iteration over non-sequence");
    return iterator ? iterator : sequence_iterator_new(vm, self);
}

Value next_by_method(Vm *vm, Value method)
{
    Value error, item = try_call(vm, method, NO_ARGS, &error);

    return item ? item : iteration_end_or_rethrow(vm, error);
}

static Value instance_next(Vm *vm, Value self)
{
    Value method = find(vm, self, NAME("next"));

    if (!method)
        raise_error(vm, EXC_TypeError, "instance has no next() method");
    return next_by_method(vm, method);
}

/* ---- Numbers ---- */

Value instance_operate(Vm *vm, Value self, Value other, Str *name, BinarySlot *operation, bool reflected)
{
    if (!is_classic_instance(vm, self))
        return NOT_IMPLEMENTED;
    stack_check(vm);
    if (coerce_by_method(vm, &self, &other) && !is_classic_instance(vm, self))
        return reflected ? operation(vm, other, self) : operation(vm, self, other);

    Value result = try_invoke(vm, self, name, ARGS(other));
    return result ? result : NOT_IMPLEMENTED;
}

#define BINARY_SLOT(OP, name, symbol)                                                                   \
    static Value operate_##name(Vm *vm, Value left, Value right)                                        \
    {                                                                                                   \
        return binary_op(vm, BINARY_##OP, left, right);                                                 \
    }                                                                                                   \
    static Value instance_##name(Vm *vm, Value left, Value right)                                       \
    {                                                                                                   \
        Value result = instance_operate(vm, left, right, NAME("__" #name "__"), operate_##name, false); \
        if (result != NOT_IMPLEMENTED)                                                                  \
            return result;                                                                              \
        return instance_operate(vm, right, left, NAME("__r" #name "__"), operate_##name, true);         \
    }

#define IN_PLACE_SLOT(OP, name, symbol)                                                           \
    static Value operate_i##name(Vm *vm, Value left, Value right)                                 \
    {                                                                                             \
        return in_place_op(vm, BINARY_##OP, left, right);                                         \
    }                                                                                             \
    static Value instance_i##name(Vm *vm, Value left, Value right)                                \
    {                                                                                             \
        return instance_operate(vm, left, right, NAME("__i" #name "__"), operate_i##name, false); \
    }

BINARY_OPERATORS(BINARY_SLOT)
BINARY_OPERATORS(IN_PLACE_SLOT)
BINARY_SLOT(DIVMOD, divmod, "divmod")

static Value instance_modular_power(Vm *vm, Value base, Value exponent, Value modulus)
{
    return is_classic_instance(vm, base) ? invoke(vm, base, NAME("__pow__"), ARGS(exponent, modulus)) : NOT_IMPLEMENTED;
}

#define UNARY_SLOT(name)                                         \
    static Value instance_##name(Vm *vm, Value self)             \
    {                                                            \
        return invoke(vm, self, NAME("__" #name "__"), NO_ARGS); \
    }

UNARY_SLOT(neg)
UNARY_SLOT(pos)
UNARY_SLOT(invert)
UNARY_SLOT(abs)
UNARY_SLOT(int)
UNARY_SLOT(float)

static Value instance_index(Vm *vm, Value self)
{
    Value index = try_invoke(vm, self, NAME("__index__"), NO_ARGS);

    if (!index)
        raise_error(vm, EXC_TypeError, "object cannot be interpreted as an index");
    return index;
}

/* ---- The type that they all claim. It has no instances of its own. ---- */

static Value instance_create(Vm *vm, Value self, const Arg *arg)
{
    if (!is_classic_class(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "instance() argument 1 must be classobj, not %T", arg[0].value);

    Object *instance = object_new(vm, arg[0].type);
    if (arg[1].dict)
        instance_set_dict(vm, instance, arg[1].dict);
    return to_value(instance);
}

#define BINARY_ROW(OP, name, symbol) [BINARY_##OP] = instance_##name,
#define IN_PLACE_ROW(OP, name, symbol) [BINARY_##OP] = instance_i##name,

const TypeSpec classic_instance_spec = {
    .name = "instance",
    .create = {"instance(class, dict: dict | None = None, /)", instance_create,
               "An instance of a classic class, made without calling __init__."},
    .slots =
        {
            .repr = instance_repr,
            .str = instance_str,
            .hash = instance_hash,
            .compare = instance_compare,
            .truth = instance_truth,
            .call = instance_call,
            .get_attr = instance_get_attr,
            .set_attr = instance_set_attr,
            .len = instance_len,
            .get_item = instance_get_item,
            .set_item = instance_set_item,
            .contains = instance_contains,
            .iter = instance_iter,
            .next = instance_next,
            .binary = {BINARY_OPERATORS(BINARY_ROW)[BINARY_DIVMOD] = instance_divmod},
            .in_place = {BINARY_OPERATORS(IN_PLACE_ROW)},
            .modular_power = instance_modular_power,
            .unary = {instance_neg, instance_pos, instance_invert, instance_abs},
            .to_index = instance_index,
            .to_int = instance_int,
            .to_float = instance_float,
        },
};
