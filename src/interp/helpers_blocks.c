/* Helpers for with, except, yield from and async for. */
#include "interp/helpers.h"

static void enter(Vm *vm, const Operands *at, Str *enter_name, Str *exit_name, const char *adjective)
{
    Value manager = at->in[0], enter_method = lookup_special(vm, manager, enter_name);
    int version = frame_code(at->frame)->version->number;

    at->out[0] = lookup_special(vm, manager, exit_name);
    if ((!enter_method || !at->out[0]) && version < 311) {
        bool misses_exit = enter_method || (!at->out[0] && *adjective && version < 309);
        raise_error(vm, EXC_AttributeError, "%U", misses_exit ? exit_name : enter_name);
    }
    if (!enter_method)
        raise_error(vm, EXC_TypeError, "'%T' object does not support the %scontext manager protocol", manager,
                    adjective);
    if (!at->out[0])
        raise_error(vm, EXC_TypeError, "'%T' object does not support the %scontext manager protocol (missed %U method)",
                    manager, adjective, exit_name);
    at->out[1] = call(vm, enter_method, NO_ARGS);
}

void helper_enter_context(Vm *vm, const Operands *at)
{
    enter(vm, at, NAME("__enter__"), NAME("__exit__"), "");
}

void helper_enter_async_context(Vm *vm, const Operands *at)
{
    enter(vm, at, NAME("__aenter__"), NAME("__aexit__"), "asynchronous ");
}

static Exception *require_exception(Vm *vm, Value value)
{
    if (!is_exception(value))
        raise_bad_operand(vm, "an exception", value);
    return as_exception(value);
}

/* The inputs are __exit__, the site of the raise, what was being handled before, and the exception. */
void helper_exit_context(Vm *vm, const Operands *at)
{
    const Exception *exception = require_exception(vm, at->in[3]);
    at->out[0] =
        CALL(vm, at->in[0], to_value(type_of(vm, at->in[3])), at->in[3], to_value_or_none(exception->traceback));
}

/* The classes that an except clause names, all checked. */
static Args caught_classes(Vm *vm, const Value *clause)
{
    Args classes = is_tuple(*clause) ? (Args){as_tuple(*clause)->items, as_tuple(*clause)->len} : (Args){clause, 1};

    for (size_t i = 0; i < classes.count; i++) {
        if (!is_exception_class(vm, classes.values[i]))
            raise_error(vm, EXC_TypeError, "catching classes that do not inherit from BaseException is not allowed");
    }
    return classes;
}

static bool clause_catches(Vm *vm, const Value *clause, Type *raised)
{
    Args classes = caught_classes(vm, clause);

    for (size_t i = 0; i < classes.count; i++) {
        if (type_is_subtype(raised, as_type(classes.values[i])))
            return true;
    }
    return false;
}

void helper_match_exception(Vm *vm, const Operands *at)
{
    at->out[0] = bool_value(clause_catches(vm, &at->in[1], type_of(vm, at->in[0])));
}

/* Before 3.11 it is the exception's class that is compared. */
void helper_match_exception_class(Vm *vm, const Operands *at)
{
    Type *raised = is_type(at->in[0]) ? as_type(at->in[0]) : type_of(vm, at->in[0]);
    at->out[0] = bool_value(clause_catches(vm, &at->in[1], raised));
}

/* Leaves the rest, then the match, which becomes the exception being handled. */
void helper_match_exception_group(Vm *vm, const Operands *at)
{
    Args classes = caught_classes(vm, &at->in[1]);

    for (size_t i = 0; i < classes.count; i++) {
        if (type_is_subtype(as_type(classes.values[i]), exception_type(vm, EXC_BaseExceptionGroup)))
            raise_error(vm, EXC_TypeError, "catching ExceptionGroups with except* is not allowed. Use except instead.");
    }
    at->out[0] = at->out[1] = NONE;
    if (at->in[0] == NONE)
        return;
    exception_group_match(vm, to_value(require_exception(vm, at->in[0])), at->in[1], &at->out[1], &at->out[0]);
    if (is_exception(at->out[1]) && at->frame->routine->handles)
        handling_set(vm, at->frame, at->out[1]);
}

Value call_async_iter(Vm *vm, Value iterable)
{
    UnarySlot *slot = type_of(vm, iterable)->slots.async_iter;

    if (!slot)
        raise_error(vm, EXC_TypeError, "'async for' requires an object with __aiter__ method, got %T", iterable);
    return slot(vm, iterable);
}

static void make_awaitable(Vm *vm, void *data)
{
    *(Value *)data = get_awaitable(vm, *(Value *)data);
}

Value awaitable_or_refuse(Vm *vm, Value result, const char *method)
{
    Value cause = protect(vm, make_awaitable, &result);

    if (cause) {
        Value error =
            exception_format(vm, EXC_TypeError, "'async for' received an invalid object from %s: %T", method, result);
        exception_set_cause(vm, error, cause);
        rethrow(vm, error);
    }
    return result;
}
