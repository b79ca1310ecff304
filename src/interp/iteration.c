/* Starting loops and delegations, unpacking, and picking the form of a loop's step. */
#include "interp/helpers.h"

/* A generator function needs no check of what it returns, so its frame can stand for the whole operation. */
static bool push_generator_method(Vm *vm, Value self, Str *name, int kind_flag)
{
    Type *type = type_of(vm, self);
    Value method = type->flags & TYPE_IS_CLASS ? type_lookup(vm, type, name) : EMPTY;

    if (!method || !is_exact_function(method) || !(as_function(method)->code->flags & kind_flag))
        return false;
    frame_push(vm, as_function(method), self, NO_ARGS, CONTINUE_PLAIN);
    return true;
}

static Value iterate_asynchronously(Vm *vm, Value iterable)
{
    if (push_generator_method(vm, iterable, NAME("__aiter__"), CODE_ASYNC_GENERATOR))
        return EMPTY;

    Value iterator = call_async_iter(vm, iterable);
    if (!type_of(vm, iterator)->slots.async_next)
        raise_error(vm, EXC_TypeError,
                    "'async for' received an object from __aiter__ that does not implement __anext__: %T", iterator);
    return iterator;
}

Value iterate(Vm *vm, Iteration kind, Value iterable)
{
    if (kind == ITERATE_ASYNCHRONOUSLY)
        return iterate_asynchronously(vm, iterable);
    if (kind == ITERATE_BY_DELEGATING && has_exact_kind(iterable, KIND_COROUTINE)) {
        if (!(frame_code(vm->run.frame)->flags & (CODE_COROUTINE | CODE_ITERABLE_COROUTINE)))
            raise_error(vm, EXC_TypeError, "cannot 'yield from' a coroutine object in a non-coroutine generator");
        return iterable;
    }
    return push_generator_method(vm, iterable, NAME("__iter__"), CODE_GENERATOR) ? EMPTY : get_iter(vm, iterable);
}

Value async_next_awaitable(Vm *vm, Value iterator)
{
    UnarySlot *slot = type_of(vm, iterator)->slots.async_next;

    if (!slot)
        raise_error(vm, EXC_TypeError, "'async for' requires an iterator with __anext__ method, got %T", iterator);
    return has_exact_kind(iterator, KIND_ASYNC_GENERATOR) ? slot(vm, iterator)
                                                          : awaitable_or_refuse(vm, slot(vm, iterator), "__anext__");
}

static NORETURN void raise_too_few(Vm *vm, size_t before, ptrdiff_t after, size_t found)
{
    raise_error(vm, EXC_ValueError, "not enough values to unpack (expected %s%zu, got %zu)",
                after == NO_STAR ? "" : "at least ", before + MAX(after, 0), found);
}

const Value *unpack_iterable(Vm *vm, Value iterable, size_t before, ptrdiff_t after)
{
    if (!is_iterable(vm, iterable))
        raise_error(vm, EXC_TypeError, "cannot unpack non-iterable %T object", iterable);

    Value iterator = get_iter(vm, iterable);
    Tuple *values = tuple_new(vm, before + after + 1);
    for (size_t i = 0; i < before; i++) {
        Value item = iter_next(vm, iterator);
        if (!item)
            raise_too_few(vm, before, after, i);
        tuple_set(vm, values, i, item);
    }
    if (after == NO_STAR) {
        if (iter_next(vm, iterator))
            raise_error(vm, EXC_ValueError, "too many values to unpack (expected %zu)", before);
        return values->items;
    }

    List *rest = list_from_iterable(vm, iterator);
    if (rest->len < (size_t)after)
        raise_too_few(vm, before, after, before + rest->len);
    tuple_set(vm, values, before, to_value(rest));
    for (size_t i = after; i > 0; i--)
        tuple_set(vm, values, before + i, list_take_last(vm, rest));
    return values->items;
}

static Opcode general_step_for(const Routine *routine, const Instruction *pc)
{
    const Instruction *next = instruction_after(pc, EXTENSION(pc, Fork)->onward);
    return pc->x && routine_opcode(routine, next) == OP_UNPACK_PAIR && next->b == pc->a ? OP_FOR_PAIR : OP_FOR_OTHER;
}

void specialize_loop(Vm *vm, const Instruction *pc, Value iterator)
{
    static const uint8_t forms[KIND_COUNT] = {
        [KIND_RANGE_ITERATOR] = OP_FOR_RANGE,
        [KIND_LIST_ITERATOR] = OP_FOR_LIST,
        [KIND_TUPLE_ITERATOR] = OP_FOR_TUPLE,
        [KIND_GENERATOR] = OP_FOR_GENERATOR,
    };

    if (!is_object(iterator) || !shape_of(iterator)->type->slots.next)
        raise_error(vm, EXC_TypeError, "'%T' object is not an iterator", iterator);

    const Routine *routine = vm->run.frame->routine;
    routine_rewrite(routine, pc,
                    has_general_step(iterator) ? general_step_for(routine, pc) : forms[as_object(iterator)->kind]);
}
