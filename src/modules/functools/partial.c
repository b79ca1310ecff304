/* functools.partial. Its keywords are a dict that Python code may change at any time. */
#include "modules/functools/functools.h"
#include "object/builder.h"
#include "object/shape.h"

typedef struct Partial {
    Object object;
    Field function;
    REF(Tuple) arguments;
    REF(Dict) keywords;
} Partial;

static Partial *as_partial(Value value)
{
    return (Partial *)value;
}

/* NULL if it has no attributes of its own. */
static Dict *own_attributes(Vm *vm, Value self)
{
    const Shape *shape = shape_of(self);
    Dict *dict =
        shape->attribute_count || (shape->flags & SHAPE_DICTIONARY) ? instance_dict(vm, as_object(self)) : NULL;

    return dict && dict_len(dict) ? dict : NULL;
}

static Tuple *concatenate(Vm *vm, const Tuple *first, const Value *rest, size_t count)
{
    Tuple *result = tuple_new(vm, first->len + count);

    for (size_t i = 0; i < result->len; i++)
        gc_init(result->items[i], i < first->len ? first->items[i] : rest[i - first->len]);
    return result;
}

static Dict *keywords_with(Vm *vm, Dict *keywords, const Args *args)
{
    Dict *merged = keywords ? dict_copy(vm, keywords) : dict_new(vm);

    for (size_t i = 0; i < args_keyword_count(args); i++)
        dict_set(vm, merged, args->keywords->items[i], args->values[args->count + i]);
    return merged;
}

static Value partial_call(Vm *vm, Value self, const Args *args)
{
    Value function = as_partial(self)->function;
    const Tuple *stored = as_partial(self)->arguments;
    Dict *keywords = as_partial(self)->keywords;

    if (dict_len(keywords)) {
        const Tuple *all = concatenate(vm, stored, args->values, args->count);
        return call_with_dict(vm, function, all->items, all->len,
                              args->keywords ? keywords_with(vm, keywords, args) : keywords);
    }
    if (stored->len <= 1)
        return stored->len ? call_with_first(vm, function, stored->items[0], args) : call(vm, function, args);

    const Tuple *all = concatenate(vm, stored, args->values, args->count + args_keyword_count(args));
    return call(vm, function, &(Args){all->items, stored->len + args->count, args->keywords});
}

static Value partial_create(Vm *vm, Value class, const Arg *arg)
{
    const Args *args = arg[0].rest;

    if (!args->count)
        raise_error(vm, EXC_TypeError, "type 'partial' takes at least one argument");

    /* A partial of a plain partial is one partial. */
    Value function = args->values[0];
    const Type *type = type_of(vm, function);
    bool nested = type->spec == &partial_spec && type->slots.call == partial_call && !own_attributes(vm, function);
    const Partial *inner = nested ? as_partial(function) : NULL;
    if (!is_callable(vm, function))
        raise_error(vm, EXC_TypeError, "the first argument must be callable");

    Tuple *arguments =
        concatenate(vm, inner ? inner->arguments : vm->roots.empty_tuple, args->values + 1, args->count - 1);
    Dict *keywords = keywords_with(vm, inner ? inner->keywords : NULL, args);
    Partial *partial = object_new(vm, as_type(class));
    gc_set(vm, partial, function, inner ? inner->function : function);
    gc_set(vm, partial, arguments, arguments);
    gc_set(vm, partial, keywords, keywords);
    return to_value(partial);
}

static Value partial_get(Vm *vm, Value self, Value instance, Value owner)
{
    if (instance && instance != NONE)
        warn(vm, EXC_FutureWarning, 1,
             "functools.partial will be a method descriptor in future Python versions; wrap it in staticmethod() if "
             "you want to preserve the old behavior");
    return self;
}

static Value write_partial(Vm *vm, Value self)
{
    const Tuple *arguments = as_partial(self)->arguments;
    const Dict *keywords = dict_copy(vm, as_partial(self)->keywords);
    Value key, value;
    Builder text;

    builder_start(&text);
    builder_add_format(vm, &text, "%U(%R", type_full_name(vm, type_of(vm, self)), as_partial(self)->function);
    for (size_t i = 0; i < arguments->len; i++)
        builder_add_format(vm, &text, ", %R", arguments->items[i]);
    for (size_t position = 0; dict_next(keywords, &position, &key, &value);)
        builder_add_format(vm, &text, ", %S=%R", key, value);
    builder_add_byte(vm, &text, ')');
    return to_value(builder_to_str(vm, &text));
}

static Value partial_repr(Vm *vm, Value self)
{
    return repr_guarded(vm, self, write_partial, "...");
}

static Value partial_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Partial *partial = as_partial(self);
    Value state = TUPLE(vm, partial->function, to_value(partial->arguments), to_value(partial->keywords),
                        to_value_or_none(own_attributes(vm, self)));

    return TUPLE(vm, to_value(type_of(vm, self)), TUPLE(vm, partial->function), state);
}

static Value partial_setstate(Vm *vm, Value self, const Arg *arg)
{
    const Value *state = is_tuple(arg[0].value) && arg[0].tuple->len == 4 ? arg[0].tuple->items : NULL;
    Partial *partial = as_partial(self);

    if (!state || !is_callable(vm, state[0]) || !is_tuple(state[1]) || (state[2] != NONE && !is_dict(state[2])) ||
        (state[3] != NONE && !is_dict(state[3])))
        raise_error(vm, EXC_TypeError, "invalid partial state");

    Tuple *arguments = tuple_from_iterable(vm, state[1]);
    Dict *keywords = is_exact_dict(state[2]) ? as_dict(state[2]) : dict_new(vm);
    if (state[2] != NONE && !is_exact_dict(state[2]))
        dict_merge(vm, keywords, state[2], false);
    instance_set_dict(vm, &partial->object, state[3] == NONE ? NULL : as_dict(state[3]));
    gc_set(vm, partial, function, state[0]);
    gc_set(vm, partial, arguments, arguments);
    gc_set(vm, partial, keywords, keywords);
    return NONE;
}

static const Method partial_methods[] = {
    {"__reduce__()", partial_reduce, "Say how to pickle it."},
    {"__setstate__(object, /)", partial_setstate, "Take the state that __reduce__ gave."},
    {0},
};

static const Member partial_members[] = {
    {"func", offsetof(Partial, function), 0, "What it calls."},
    {"args", offsetof(Partial, arguments), 0, "The positional arguments that go first."},
    {"keywords", offsetof(Partial, keywords), 0, "The keyword arguments, which a call can override."},
    {0},
};

const TypeSpec partial_spec = {
    .name = "functools.partial",
    .size = sizeof(Partial),
    .flags = TYPE_SUBCLASSABLE | TYPE_HAS_DICT | TYPE_WEAKLY_REFERABLE | TYPE_GENERIC,
    .traced = TRACED(Partial, function, keywords),
    .create = {"partial(*args, **)", partial_create,
               "partial(func, /, *args, **keywords) is func with some of its arguments already given."},
    .slots = {.repr = partial_repr, .call = partial_call, .descriptor_get = partial_get},
    .methods = partial_methods,
    .members = partial_members,
};
