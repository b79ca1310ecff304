/* Helpers for what 3.6 to 3.10 do and later versions don't. */
#include "interp/helpers.h"

/* ---- Exceptions ---- */

static void unfold(Vm *vm, Value exception, Value *triple)
{
    bool is_real = is_exception(exception);

    triple[0] = is_real ? to_value_or_none(as_exception(exception)->traceback) : NONE;
    triple[1] = exception;
    triple[2] = is_real ? to_value(type_of(vm, exception)) : NONE;
}

/* What was being handled, and then what was caught, each as its traceback, value and type. */
void helper_unfold_exceptions(Vm *vm, const Operands *at)
{
    unfold(vm, at->in[0], at->out);
    unfold(vm, at->in[1], at->out + 3);
}

/* The site at which an exception reached this frame, as RERAISE takes it; or None. */
void helper_raise_site(Vm *vm, const Operands *at)
{
    const Routine *routine = at->frame->routine;
    const Traceback *entry = is_exception(at->in[0]) ? as_exception(at->in[0])->traceback : NULL;

    at->out[0] = NONE;
    for (size_t i = 0; entry && entry->code == routine->code && i < routine->site_count; i++) {
        if (routine->sites[i].offset == entry->offset) {
            at->out[0] = small_int((int64_t)i);
            return;
        }
    }
}

/* What a generator returns when a StopIteration has reached its end. */
void helper_stop_value(Vm *vm, const Operands *at)
{
    if (!is_exception(at->in[0]) || !exception_is(vm, at->in[0], EXC_StopIteration))
        raise_bad_operand(vm, "StopIteration", at->in[0]);
    if (!vm->dialect)
        warn(vm, EXC_DeprecationWarning, 2, "generator '%S' raised StopIteration",
             to_value(function_qualified_name(at->frame->function)));
    gc_set(vm, frame_generator(at->frame), extra, at->in[0]);
    at->out[0] = stop_iteration_value(at->in[0]);
}

/* ---- Long displays ---- */

/* The inputs are the operands of an instruction that builds a set, str or dict, as a tuple, and its opcode. */
void helper_build_from_tuple(Vm *vm, const Operands *at)
{
    int64_t opcode = as_small_int(at->in[1]);
    const Tuple *items = is_exact_tuple(at->in[0]) ? as_tuple(at->in[0]) : NULL;

    if (!items || !items->len || (opcode == BC_BUILD_MAP && items->len % 2))
        raise_bad_operand(vm, "the items of a display", at->in[0]);
    (opcode == BC_BUILD_SET      ? helper_build_set
     : opcode == BC_BUILD_STRING ? helper_build_string
     : opcode == BC_BUILD_MAP    ? helper_build_dict
                              : helper_build_keyed_dict)(vm, &(Operands){at->frame, items->items, items->len, at->out});
}

/* ---- 3.6 ---- */

/* The inputs are the annotation, the name and the namespace. */
void helper_store_annotation(Vm *vm, const Operands *at)
{
    Value annotations = get_item_optional(vm, at->in[2], to_value(NAME("__annotations__")));

    if (!annotations)
        raise_error(vm, EXC_NameError, "__annotations__ not found");
    set_item(vm, annotations, at->in[1], at->in[0]);
}

/* An awaitable that is done at once. */
typedef struct ReadyIterator {
    Object object;
    Field iterator;
} ReadyIterator;

static Value ready_iterator_send(Vm *vm, Value self, const Arg *arg)
{
    raise_value(vm, stop_iteration_new(vm, ((ReadyIterator *)self)->iterator));
}

static const Method ready_iterator_methods[] = {
    {"send(value, /)", ready_iterator_send, "Stop, with the asynchronous iterator as the result."},
    {0},
};

static const TypeSpec ready_iterator_spec = {
    .name = "aiter_wrapper",
    .size = sizeof(ReadyIterator),
    .traced = TRACED(ReadyIterator, iterator, iterator),
    .methods = ready_iterator_methods,
};

/* __aiter__ may still give an awaitable of the iterator, as it had to in 3.5.0. */
void helper_awaited_async_iterator(Vm *vm, const Operands *at)
{
    Value iterator = call_async_iter(vm, at->in[0]);

    if (type_of(vm, iterator)->slots.async_next) {
        ReadyIterator *ready = NEW(vm, ready_iterator_spec);
        gc_init(ready->iterator, iterator);
        at->out[0] = to_value(ready);
        return;
    }
    at->out[0] = awaitable_or_refuse(vm, iterator, "__aiter__");
    warn(vm, EXC_DeprecationWarning, 1,
         "'%T' implements legacy __aiter__ protocol; __aiter__ should return an "
         "asynchronous iterator, not awaitable",
         at->in[0]);
}

/* ---- 3.10 ---- */

/* The inputs are the keys that a mapping pattern named, and the subject. */
void helper_dict_without_keys(Vm *vm, const Operands *at)
{
    Dict *rest = dict_new(vm);

    if (!is_exact_tuple(at->in[0]))
        raise_bad_operand(vm, "a tuple", at->in[0]);
    dict_merge(vm, rest, at->in[1], false);
    for (size_t i = 0; i < as_tuple(at->in[0])->len; i++)
        set_item(vm, to_value(rest), as_tuple(at->in[0])->items[i], EMPTY);
    at->out[0] = to_value(rest);
}
