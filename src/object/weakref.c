/* weakref.ref and the proxies, and how the collector's queue reaches Python code. heap/weak.h keeps the targets. */
#include "object/weakref.h"

#include "heap/inspect.h"
#include "heap/mortal.h"
#include "heap/weak.h"
#include "object/object.h"

#include <inttypes.h>

typedef struct Reference {
    WeakReference weak;
    Hash hash; /* the complement of its target's, kept for when that has died; or 0 */
} Reference;

/* ---- For the collector ---- */

void weakref_run_callback(Vm *vm, WeakReference *reference)
{
    Value callback = reference->callback, error = EMPTY;

    gc_clear(vm, reference, callback);
    if (!try_call(vm, callback, ARGS(to_value(reference)), &error))
        report_unraisable(vm, error, NULL, callback);
}

static void finalize(Vm *vm, void *object)
{
    const Slots *slots = &shape_of(object)->type->slots;

    if (slots->finalize)
        slots->finalize(vm, object);
}

void object_run_finalizer(Vm *vm, Object *object)
{
    Value error = protect(vm, finalize, object);

    if (!error)
        return;

    Type *type = shape_of(object)->type;
    Value method = type->flags & TYPE_IS_CLASS ? type_lookup(vm, type, NAME("__del__")) : EMPTY;
    report_unraisable(vm, error, NULL, method ? method : to_value(object));
}

bool object_finalizes_in_python(const Object *object)
{
    return (shape_of(object)->type->flags & TYPE_IS_CLASS) || object->kind == KIND_GENERATOR ||
           object->kind == KIND_COROUTINE || object->kind == KIND_ASYNC_GENERATOR;
}

bool object_is_weak_reference(const Object *object)
{
    const TypeSpec *spec = shape_of(object)->type->spec;
    return spec == &weakref_spec || spec == &weak_proxy_spec || spec == &weak_callable_proxy_spec;
}

const char *object_debug_name(const Object *object)
{
    const Shape *shape = shape_of(object);
    return shape && shape->type && shape->type->spec ? shape->type->spec->name : "unfinished object";
}

/* ---- References ---- */

/* A function or a method mostly just takes its reference out of a table. An instance, such as weakref.finalize makes,
 * stands for any work at all. */
static Stake stake_of(Vm *vm, Value callback)
{
    return type_of(vm, callback)->flags & TYPE_IS_CLASS ? STAKE_ACTION : STAKE_NOTICE;
}

/* Without a callback, one reference of each native type serves everyone. */
static Value reference_new(Vm *vm, Type *type, Value target, Value callback)
{
    if (!(type_of(vm, target)->flags & TYPE_WEAKLY_REFERABLE))
        raise_error(vm, EXC_TypeError, "cannot create weak reference to '%T' object", target);
    if (callback == NONE && !(type->flags & TYPE_IS_CLASS))
        for (const WeakReference *other = weak_newest(vm, target); other; other = other->older)
            if (!other->callback && shape_of(other)->type == type)
                return to_value(other);

    WeakReference *reference = object_new(vm, type);
    gc_init(reference->callback, callback == NONE ? EMPTY : callback);
    weak_attach(vm, reference, target, stake_of(vm, callback));
    return to_value(reference);
}

Value weakref_new(Vm *vm, Value target, Value callback)
{
    return reference_new(vm, type_from_spec(vm, &weakref_spec), target, callback);
}

Value weakref_target(Value reference)
{
    return ((WeakReference *)reference)->target;
}

static Value reference_create(Vm *vm, Value class, const Arg *arg)
{
    return reference_new(vm, as_type(class), arg[0].value, arg[1].value);
}

static Value reference_init(Vm *vm, Value self, const Arg *arg)
{
    return NONE;
}

static Value reference_call(Vm *vm, Value self, const Args *args)
{
    if (args->keywords)
        raise_error(vm, EXC_TypeError, "weakref() takes no keyword arguments");
    if (args->count)
        raise_error(vm, EXC_TypeError, "weakref expected 0 arguments, got %zu", args->count);
    gc_settle_before_reading(vm, self);
    return weakref_target(self) ? weakref_target(self) : NONE;
}

static Hash reference_hash(Vm *vm, Value self)
{
    Reference *reference = (Reference *)self;

    if (!reference->hash && !reference->weak.target)
        raise_error(vm, EXC_TypeError, "weak object has gone away");
    if (!reference->hash) {
        Hash hash = value_hash(vm, reference->weak.target);
        reference->hash = ~hash;
    }
    return ~reference->hash;
}

static Value reference_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !has_spec(vm, other, &weakref_spec))
        return NOT_IMPLEMENTED;
    if (!weakref_target(self) || !weakref_target(other))
        return bool_value((self == other) == (op == COMPARE_EQ));
    return compare_op(vm, op, weakref_target(self), weakref_target(other));
}

static Value describe(Vm *vm, Value self, const char *what, bool with_name)
{
    Value target = weakref_target(self);

    if (!target)
        return to_value(str_format(vm, "<%s at 0x%" PRIx64 "; dead>", what, value_identity(vm, self)));

    Value name = with_name ? lookup_special(vm, target, NAME("__name__")) : EMPTY;
    Str *suffix = name && is_str(name) ? str_format(vm, " (%U)", as_str(name)) : vm->roots.empty_str;
    return to_value(str_format(vm, "<%s at 0x%" PRIx64 "; to '%U' at 0x%" PRIx64 "%U>", what, value_identity(vm, self),
                               type_full_name(vm, type_of(vm, target)), value_identity(vm, target), suffix));
}

static Value reference_repr(Vm *vm, Value self)
{
    return describe(vm, self, "weakref", true);
}

static const Member reference_members[] = {
    {"__callback__", offsetof(WeakReference, callback), 0, "What will be called when the target dies, or None."},
    {0},
};

const TypeSpec weakref_spec = {
    .name = "weakref.ReferenceType",
    .size = sizeof(Reference),
    .flags = TYPE_SUBCLASSABLE | TYPE_GENERIC,
    .traced = TRACED(WeakReference, callback, callback),
    .create = {"__new__(object, callback = None, /, **ignored)", reference_create,
               "A reference that doesn't keep its target alive. Call it to get the target, or None."},
    .init = {"ref(object, callback = None, /)", reference_init, "Check the arguments; __new__ has done the rest."},
    .slots = {.repr = reference_repr, .hash = reference_hash, .compare = reference_compare, .call = reference_call},
    .members = reference_members,
};

/* ---- Proxies ---- */

Value weak_proxy_new(Vm *vm, Value target, Value callback)
{
    const TypeSpec *spec = is_callable(vm, target) ? &weak_callable_proxy_spec : &weak_proxy_spec;
    return reference_new(vm, type_from_spec(vm, spec), target, callback);
}

/* The target of a proxy; any other value as it is. */
static Value through(Vm *vm, Value value)
{
    const TypeSpec *spec = type_of(vm, value)->spec;

    if (spec != &weak_proxy_spec && spec != &weak_callable_proxy_spec)
        return value;
    if (!weakref_target(value))
        raise_error(vm, EXC_ReferenceError, "weakly-referenced object no longer exists");
    return weakref_target(value);
}

static Value proxy_repr(Vm *vm, Value self)
{
    return describe(vm, self, "weakproxy", false);
}

static Value proxy_str(Vm *vm, Value self)
{
    return to_value(value_str(vm, through(vm, self)));
}

static Value proxy_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    return compare_op(vm, op, through(vm, self), through(vm, other));
}

static bool proxy_truth(Vm *vm, Value self)
{
    return value_truth(vm, through(vm, self));
}

static Value proxy_call(Vm *vm, Value self, const Args *args)
{
    return call(vm, through(vm, self), args);
}

static Value proxy_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    return optional ? get_attr_optional(vm, through(vm, self), name) : get_attr(vm, through(vm, self), name);
}

static void proxy_set_attr(Vm *vm, Value self, Str *name, Value value)
{
    set_attr(vm, through(vm, self), name, value);
}

static size_t proxy_len(Vm *vm, Value self)
{
    return value_len(vm, through(vm, self));
}

static Value proxy_get_item(Vm *vm, Value self, Value key)
{
    return get_item(vm, through(vm, self), through(vm, key));
}

static void proxy_set_item(Vm *vm, Value self, Value key, Value value)
{
    set_item(vm, through(vm, self), key, value);
}

static bool proxy_contains(Vm *vm, Value self, Value item)
{
    return value_contains(vm, through(vm, self), item);
}

static Value proxy_next(Vm *vm, Value self)
{
    Value target = through(vm, self);

    if (!type_of(vm, target)->slots.next)
        raise_error(vm, EXC_TypeError, "Weakref proxy referenced a non-iterator '%T' object", target);
    return iter_next(vm, target);
}

static Value proxy_modular_power(Vm *vm, Value base, Value exponent, Value modulus)
{
    return power_op(vm, through(vm, base), through(vm, exponent), through(vm, modulus));
}

static Value proxy_divmod(Vm *vm, Value left, Value right)
{
    return binary_op(vm, BINARY_DIVMOD, through(vm, left), through(vm, right));
}

static Value proxy_bytes(Vm *vm, Value self, const Arg *arg)
{
    return call_method(vm, through(vm, self), NAME("__bytes__"), NO_ARGS);
}

static Value proxy_reversed(Vm *vm, Value self, const Arg *arg)
{
    return call_method(vm, through(vm, self), NAME("__reversed__"), NO_ARGS);
}

// clang-format off
#define PROXY_CONVERSIONS(X) X(iter, get_iter) X(to_index, to_index) X(to_int, to_int) X(to_float, to_float)
#define PROXY_UNARY_OPS(X) X(NEGATIVE) X(POSITIVE) X(INVERT) X(ABSOLUTE)
#define PROXY_BINARY_OPS(X) \
    X(ADD) X(AND) X(FLOOR_DIVIDE) X(LEFT_SHIFT) X(MATRIX_MULTIPLY) X(MULTIPLY) X(REMAINDER) \
    X(OR) X(POWER) X(RIGHT_SHIFT) X(SUBTRACT) X(TRUE_DIVIDE) X(XOR)

#define DEFINE_CONVERSION(slot, function) \
    static Value proxy_##slot(Vm *vm, Value self) { return function(vm, through(vm, self)); }
#define DEFINE_UNARY(OP) \
    static Value proxy_##OP(Vm *vm, Value self) { return unary_op(vm, UNARY_##OP, through(vm, self)); }
#define DEFINE_BINARY(OP) \
    static Value proxy_##OP(Vm *vm, Value left, Value right) \
    { return binary_op(vm, BINARY_##OP, through(vm, left), through(vm, right)); } \
    static Value proxy_in_place_##OP(Vm *vm, Value left, Value right) \
    { return in_place_op(vm, BINARY_##OP, through(vm, left), through(vm, right)); }

PROXY_CONVERSIONS(DEFINE_CONVERSION)
PROXY_UNARY_OPS(DEFINE_UNARY)
PROXY_BINARY_OPS(DEFINE_BINARY)

#define CONVERSION_SLOT(slot, function) .slot = proxy_##slot,
#define UNARY_SLOT(OP) .unary[UNARY_##OP] = proxy_##OP,
#define BINARY_SLOTS(OP) .binary[BINARY_##OP] = proxy_##OP, .in_place[BINARY_##OP] = proxy_in_place_##OP,

#define PROXY_SPEC(type_name, call_function) { \
    .name = (type_name), .size = sizeof(WeakReference), .flags = TYPE_UNHASHABLE, \
    .traced = TRACED(WeakReference, callback, callback), .methods = proxy_methods, \
    .slots = { \
        .repr = proxy_repr, .str = proxy_str, .compare = proxy_compare, .truth = proxy_truth, \
        .call = (call_function), .get_attr = proxy_get_attr, .set_attr = proxy_set_attr, .len = proxy_len, \
        .get_item = proxy_get_item, .set_item = proxy_set_item, .contains = proxy_contains, .next = proxy_next, \
        .modular_power = proxy_modular_power, .binary[BINARY_DIVMOD] = proxy_divmod, \
        PROXY_CONVERSIONS(CONVERSION_SLOT) PROXY_UNARY_OPS(UNARY_SLOT) PROXY_BINARY_OPS(BINARY_SLOTS) \
    }}
// clang-format on

static const Method proxy_methods[] = {
    {"__bytes__()", proxy_bytes, "The target as bytes."},
    {"__reversed__()", proxy_reversed, "The target's reverse iterator."},
    {0},
};

const TypeSpec weak_proxy_spec = PROXY_SPEC("weakref.ProxyType", NULL);
const TypeSpec weak_callable_proxy_spec = PROXY_SPEC("weakref.CallableProxyType", proxy_call);
