/* The abstract operations: what Python's syntax and builtins do to any value. All may run Python code and raise. */
#pragma once

#include "heap/error.h"
#include "object/type.h"

/* ---- Calls ---- */

Value call(Vm *vm, Value callable, const Args *args);

/* With `first` put before the arguments. */
Value call_with_first(Vm *vm, Value callable, Value first, const Args *args);

/* callable(*positional, **keywords); keywords may be NULL. */
Value call_with_dict(Vm *vm, Value callable, const Value *positional, size_t count, Dict *keywords);

/* object.name(...), without making a bound method. */
Value call_method(Vm *vm, Value object, Str *name, const Args *args);

/* Looks on the type alone, as operators do. Both give EMPTY if it has no such method. */
Value lookup_special(Vm *vm, Value object, Str *name);
Value call_special(Vm *vm, Value object, Str *name, const Args *args);

/* Gives the result, or EMPTY with the exception in *error. */
Value try_call(Vm *vm, Value callable, const Args *args, Value *error);

bool is_callable(Vm *vm, Value value);

#define CALL(vm, callable, ...) call(vm, callable, ARGS(__VA_ARGS__))

/* ---- Attributes. Names are interned: see NAME and attribute_name. ---- */

Value get_attr(Vm *vm, Value object, Str *name);
Value get_attr_optional(Vm *vm, Value object, Str *name);    /* EMPTY in place of AttributeError */
void set_attr(Vm *vm, Value object, Str *name, Value value); /* EMPTY deletes */

/* Checks that a name from Python code is a str, and interns it. */
Str *attribute_name(Vm *vm, Value name);

/* object's own slots. */
Value object_get_attr(Vm *vm, Value object, Str *name, bool optional);
void object_set_attr(Vm *vm, Value object, Str *name, Value value);

NORETURN void raise_no_attribute(Vm *vm, Value object, Str *name);

/* super(class, instance).name without the super object. If *is_method is set, the result is unbound and wants the
 * instance as its first argument. */
Value super_get_method(Vm *vm, Value class, Value instance, Str *name, bool *is_method);
extern const TypeSpec super_spec;

List *value_dir(Vm *vm, Value object);

/* ---- Operators ---- */

Value binary_op(Vm *vm, BinaryOp op, Value left, Value right);
Value in_place_op(Vm *vm, BinaryOp op, Value left, Value right);
Value power_op(Vm *vm, Value base, Value exponent, Value modulus); /* modulus may be NONE */
NORETURN void raise_unsupported_operands(Vm *vm, BinaryOp op, Value left, Value right, bool in_place);
Value unary_op(Vm *vm, UnaryOp op, Value operand);
Value compare_op(Vm *vm, CompareOp op, Value left, Value right);
bool compare_truth(Vm *vm, CompareOp op, Value left, Value right);

bool values_equal_slow(Vm *vm, Value left, Value right);

/* As containers compare: identity, then ==. */
ALWAYS_INLINE bool values_equal(Vm *vm, Value left, Value right)
{
    return left == right || (!both_small_ints(left, right) && values_equal_slow(vm, left, right));
}

/* Whether `op` holds, given the sign of left - right. */
ALWAYS_INLINE bool order_satisfies(int order, CompareOp op)
{
    static const uint8_t accepted[] = {1, 3, 2, 5, 4, 6};
    return accepted[op] >> (1 + (order > 0) - (order < 0)) & 1;
}

bool value_truth_slow(Vm *vm, Value value);

ALWAYS_INLINE bool value_truth(Vm *vm, Value value)
{
    return value == TRUE || (value != FALSE && value != NONE && value_truth_slow(vm, value));
}

Hash value_hash(Vm *vm, Value value);
Hash identity_hash(Vm *vm, Value value);
uint64_t value_identity(Vm *vm, Value value); /* id() */

bool is_instance(Vm *vm, Value value, Value class_or_tuple);
bool is_subclass(Vm *vm, Value derived, Value class_or_tuple);

/* ---- Text ---- */

Str *value_repr(Vm *vm, Value value);
Str *value_str(Vm *vm, Value value);
Str *value_ascii(Vm *vm, Value value);
Str *value_format(Vm *vm, Value value, Str *specification); /* NULL is "" */

/* Gives write(vm, container), or `placeholder` if this container's repr is already being written. */
Value repr_guarded(Vm *vm, Value container, UnarySlot *write, const char *placeholder);

/* ---- Containers and iteration ---- */

size_t value_len(Vm *vm, Value value);
size_t value_length_hint(Vm *vm, Value value, size_t otherwise);
Value get_item(Vm *vm, Value container, Value key);
Value get_item_optional(Vm *vm, Value mapping, Value key);      /* EMPTY in place of KeyError */
void set_item(Vm *vm, Value container, Value key, Value value); /* EMPTY deletes */
bool value_contains(Vm *vm, Value container, Value item);
bool is_sequence(Vm *vm, Value value);
bool is_iterable(Vm *vm, Value value);

/* The result is an object with a next slot. */
Value get_iter(Vm *vm, Value iterable);

/* EMPTY at the end. `iterator` came from get_iter. Polls, so a loop over an endless iterator can be interrupted. */
Value iter_next(Vm *vm, Value iterator);

/* The iter slot of an iterator. */
Value iter_self(Vm *vm, Value self);

#define FOR_EACH(vm, item, iterable) \
    for (Value item##_iterator = get_iter(vm, iterable), item; (item = iter_next(vm, item##_iterator));)
