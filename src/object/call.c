/* Calling any value from C. */
#include "heap/interrupt.h"
#include "object/dialect.h"
#include "object/type/slots.h"

enum { STACK_ARGUMENTS = 8 };

bool is_callable(Vm *vm, Value value)
{
    return type_of(vm, value)->slots.call;
}

Value call(Vm *vm, Value callable, const Args *args)
{
    if (is_exact_function(callable))
        return function_call(vm, as_function(callable), EMPTY, args);
    stack_check(vm);
    vm_poll_limits(vm); /* A native loop may be calling, and then nothing else would. */
    if (has_exact_kind(callable, KIND_NATIVE))
        return native_call(vm, (Native *)callable, ((Native *)callable)->self, args);

    const Type *type = type_of(vm, callable);
    if (UNLIKELY(!type->slots.call))
        raise_error(vm, EXC_TypeError, "'%T' object is not callable", callable);
    return type->slots.call(vm, callable, args);
}

static NOINLINE Value call_with_copy(Vm *vm, Value callable, Value first, const Args *args)
{
    size_t total = args->count + args_keyword_count(args);
    Value small[STACK_ARGUMENTS];
    Value *values = total < STACK_ARGUMENTS ? small : heap_scratch(vm, (total + 1) * sizeof(Value));

    values[0] = first;
    for (size_t i = 0; i < total; i++)
        values[i + 1] = args->values[i];
    return call(vm, callable, &(Args){values, args->count + 1, args->keywords});
}

Value call_with_first(Vm *vm, Value callable, Value first, const Args *args)
{
    if (is_exact_function(callable))
        return function_call(vm, as_function(callable), first, args);
    if (has_exact_kind(callable, KIND_NATIVE_METHOD))
        return native_method_call(vm, (Native *)callable, first, args);

    WrapperDescriptor *wrapper = as_wrapper_descriptor(callable);
    return wrapper ? wrapper_descriptor_call(vm, wrapper, first, args) : call_with_copy(vm, callable, first, args);
}

Value call_with_dict(Vm *vm, Value callable, const Value *positional, size_t count, Dict *keywords)
{
    size_t keyword_count = keywords ? dict_len(keywords) : 0;

    if (!keyword_count)
        return call(vm, callable, &(Args){positional, count, NULL});

    size_t total = count + keyword_count, position = 0;
    Value small[STACK_ARGUMENTS], key;
    Value *values = total <= STACK_ARGUMENTS ? small : heap_scratch(vm, total * sizeof(Value));
    Tuple *names = tuple_new(vm, keyword_count);

    for (size_t i = 0; i < count; i++)
        values[i] = positional[i];
    for (size_t i = 0; dict_next(keywords, &position, &key, &values[count + i]); i++) {
        Str *name = str_or_null(vm, key);
        if (!name)
            raise_error(vm, EXC_TypeError, "keywords must be strings");
        tuple_set(vm, names, i, to_value(name));
    }
    return call(vm, callable, &(Args){values, count, names});
}

Dict *args_keyword_dict(Vm *vm, const Args *args)
{
    Dict *dict = dict_new(vm);

    for (size_t i = 0; i < args_keyword_count(args); i++)
        dict_set(vm, dict, args->keywords->items[i], args->values[args->count + i]);
    return dict;
}

Value call_as_method(Vm *vm, Value attribute, Value self, const Args *args)
{
    if (LIKELY(binds_as_method(vm, attribute)))
        return call_with_first(vm, attribute, self, args);
    return call(vm, descriptor_bind(vm, attribute, self, type_of(vm, self)), args);
}

Value call_method(Vm *vm, Value object, Str *name, const Args *args)
{
    Type *type = type_of(vm, object);

    if (type->slots.get_attr == object_get_attr && !(type->flags & TYPE_OWNS_DICT)) {
        Value method = type_lookup(vm, type, name);
        if (method && binds_as_method(vm, method) &&
            !((type->flags & TYPE_HAS_DICT) && instance_get(vm, as_object(object), name)))
            return call_with_first(vm, method, object, args);
    }
    return call(vm, get_attr(vm, object, name), args);
}

Value lookup_special(Vm *vm, Value object, Str *name)
{
    Type *type = type_of(vm, object);
    Value attribute = type_lookup(vm, type, name);

    return attribute ? descriptor_bind(vm, attribute, object, type) : EMPTY;
}

Value call_special(Vm *vm, Value object, Str *name, const Args *args)
{
    Value attribute = type_lookup(vm, type_of(vm, object), name);
    return attribute ? call_as_method(vm, attribute, object, args) : EMPTY;
}

typedef struct {
    Value callable;
    const Args *args;
    Value result;
} Attempt;

static void attempt_call(Vm *vm, void *data)
{
    Attempt *attempt = data;
    attempt->result = call(vm, attempt->callable, attempt->args);
}

Value try_call(Vm *vm, Value callable, const Args *args, Value *error)
{
    Attempt attempt = {callable, args, EMPTY};

    *error = protect(vm, attempt_call, &attempt);
    return attempt.result;
}

Value call_catching(Vm *vm, ExceptionId id, Value callable, const Args *args)
{
    Value error, result = try_call(vm, callable, args, &error);

    if (error && !exception_is(vm, error, id))
        rethrow(vm, error);
    return result;
}
