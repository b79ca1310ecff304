/* What handlers call for all but their common case. The pc has been saved. Those marked "or a frame" may push a frame
 * and give EMPTY (interp/call.h). */
#pragma once

#include "interp/call.h"
#include "object/shape.h"

/* ---- call_site.c: or a frame. self may be EMPTY. ---- */

Value call_registers(Vm *vm, Value callable, Value self, const Value *registers, const Register *list, size_t count);
Value call_listed(Vm *vm, Frame *frame);
Value call_unpacked(Vm *vm, Value callable, Value positional, Value keywords);

/* Whether it is a class whose metaclass has no __call__ of its own. */
ALWAYS_INLINE bool is_called_as_class(Vm *vm, Value callable)
{
    return is_exact_type(callable) ||
           (is_type(callable) && shape_of(callable)->type->slots.call == CORE_TYPE(vm, TYPE)->slots.call);
}

/* Calls a method of the instance's class if it is a Python function; false if it is not. */
bool push_special_method(Vm *vm, Value self, Str *name, const Args *args, Continuation continuation);

Value make_function(Vm *vm, Frame *frame);

/* Adds the operand of a call's ** to its keywords, and gives those. */
Value merge_keywords(Vm *vm, Value callable, Dict *keywords, Value mapping);

/* "module.name()", for errors about a call's arguments. */
Str *callable_description(Vm *vm, Value callable);

/* ---- variables.c ---- */

Value get_global(Vm *vm, Frame *frame, GlobalCache *cache);
void set_global(Vm *vm, Frame *frame, GlobalCache *cache, Value value);
Value get_name(Vm *vm, Frame *frame, GlobalCache *cache);
void set_name(Vm *vm, Frame *frame, GlobalCache *cache, Value value);

/* A name in a mapping, else a global, else a builtin. */
Value lookup_name(Vm *vm, Frame *frame, Value mapping, Str *name);
Value lookup_builtin(Vm *vm, Frame *frame, Str *name); /* or EMPTY */

Cell *require_cell(Vm *vm, Frame *frame, size_t variable);
NORETURN void raise_unbound(Vm *vm, Frame *frame, size_t variable);
NORETURN void raise_undefined(Vm *vm, Str *name);

/* For what only bytecode from no compiler can do. */
NORETURN void raise_bad_operand(Vm *vm, const char *expected, Value found);

/* ---- attribute_cache.c: each also specialises the instruction ---- */

ALWAYS_INLINE Field *field_at(const void *object, size_t offset)
{
    return (Field *)((const char *)object + offset);
}

/* Of an object whose shape has overflowed. */
ALWAYS_INLINE Attributes *attributes_of(Value object)
{
    return (Attributes *)*field_at(object, shape_of(object)->attributes_offset);
}

typedef struct MethodAndSelf {
    Value method, self;
} MethodAndSelf;

/* AttributeEntry.offset in the _TYPE forms. */
enum { ENTRY_BINDS_CLASS = 1 };

Value get_attribute_and_cache(Vm *vm, const Instruction *pc, Value object); /* or a frame */
MethodAndSelf get_method_and_cache(Vm *vm, const Instruction *pc, Value object);
bool set_attribute_and_cache(Vm *vm, const Instruction *pc, Value object, Value value); /* false for a frame */
MethodAndSelf get_super_and_cache(Vm *vm, const Instruction *pc, const Value *registers);

/* ---- operators.c ---- */

Value operate(Vm *vm, int argument, Value left, Value right); /* or a frame; the argument is BINARY_OP's */

/* The rest of the frame's operation, after the method that operate pushed gave NotImplemented. */
Value operate_after_refusal(Vm *vm, const Frame *frame);

bool test_order(Vm *vm, CompareOp op, Value left, Value right);
bool test_membership(Vm *vm, Value item, Value container);
Value subscript(Vm *vm, Value container, Value key);                  /* or a frame */
bool store_subscript(Vm *vm, Value container, Value key, Value item); /* false for a frame */
Value subscript_slice(Vm *vm, Value container, Value start, Value stop);

/* ---- iteration.c ---- */

Value iterate(Vm *vm, Iteration kind, Value iterable); /* or a frame */
Value async_next_awaitable(Vm *vm, Value iterator);

enum { NO_STAR = -1 };

/* The values for `before` targets, then unless `after` is NO_STAR, a list for a starred one and `after` more. */
const Value *unpack_iterable(Vm *vm, Value iterable, size_t before, ptrdiff_t after);

/* Whether an iterator is stepped by FOR_OTHER or FOR_PAIR, having no form of its own. */
ALWAYS_INLINE bool has_general_step(Value iterator)
{
    const uint64_t special =
        1ULL << KIND_RANGE_ITERATOR | 1ULL << KIND_LIST_ITERATOR | 1ULL << KIND_TUPLE_ITERATOR | 1ULL << KIND_GENERATOR;

    if (!is_object(iterator))
        return false;

    uint8_t kind = as_object(iterator)->kind;
    return (kind & KIND_DERIVED || !(special >> kind & 1)) && shape_of(iterator)->type->slots.next;
}

/* Rewrites a loop's step to the form for this iterator. */
void specialize_loop(Vm *vm, const Instruction *pc, Value iterator);

/* ---- raise.c ---- */

/* What `raise exception from cause` raises; cause may be EMPTY. */
Value exception_to_raise(Vm *vm, Value exception, Value cause);

/* ---- generator.c ---- */

/* `origin` is 1 or 2 for what __aenter__ or __aexit__ gave, else 0. */
Value awaitable_for(Vm *vm, Value value, int origin);

/* ---- helpers.c ---- */

void run_helper(Vm *vm, Frame *frame);
bool has_keys(Vm *vm, Value value);
