/* How pickle and copy take apart an object whose class doesn't say: object.__reduce_ex__ and __getstate__. */
#include "object/reduce.h"
#include "object/descriptor.h"
#include "object/type/private.h"

static Value copyreg_function(Vm *vm, Str *name)
{
    Value module = dict_get_str(vm, vm->roots.modules, NAME("copyreg"));
    return get_attr(vm, module ? module : import_module(vm, "copyreg"), name);
}

/* The names of the __slots__ along the MRO, which copyreg keeps in the class. NULL if there are none. */
static List *slot_names(Vm *vm, Type *type)
{
    Value names = dict_get_str(vm, type_dict(vm, type), NAME("__slotnames__"));

    if (names && names != NONE && !is_list(names))
        raise_error(vm, EXC_TypeError, "%N.__slotnames__ should be a list or None, not %T", type, names);
    if (!names)
        names = CALL(vm, copyreg_function(vm, NAME("_slotnames")), to_value(type));
    if (names != NONE && !is_list(names))
        raise_error(vm, EXC_TypeError, "copyreg._slotnames didn't return a list or None");
    return names == NONE || !as_list(names)->len ? NULL : as_list(names);
}

static Dict *slot_values(Vm *vm, Value self, const List *names)
{
    Dict *values = dict_new(vm);

    for (size_t i = 0, count = names->len; i < count; i++) {
        Value name = names->items[i], value = get_attr_optional(vm, self, attribute_name(vm, name));
        if (value)
            dict_set(vm, values, name, value);
        if (names->len != count)
            raise_error(vm, EXC_RuntimeError, "__slotsname__ changed size during iteration");
    }
    return values;
}

/* If `whole`, the state must be all that the object holds, so it can't have native fields. */
static Value default_state(Vm *vm, Value self, bool whole)
{
    Type *type = type_of(vm, self);
    const List *names = slot_names(vm, type);
    size_t described = sizeof(Object) + (names ? names->len : 0) * sizeof(Value);
    Value state = NONE;

    if (whole && (type->shape->slots_offset > sizeof(Object) || type->shape->attributes_offset > described))
        raise_error(vm, EXC_TypeError, "cannot pickle '%N' object", type);
    if ((type->flags & TYPE_HAS_DICT) && dict_len(instance_dict(vm, as_object(self))))
        state = to_value(instance_dict(vm, as_object(self)));

    const Dict *slots = names ? slot_values(vm, self, names) : NULL;
    return slots && dict_len(slots) ? TUPLE(vm, state, to_value(slots)) : state;
}

Value object_getstate(Vm *vm, Value self, const Arg *arg)
{
    return default_state(vm, self, false);
}

static bool is_own_method(Value method, Value self, NativeFunction *function)
{
    const Native *native = (const Native *)method;
    return has_exact_kind(method, KIND_NATIVE) && native->self == self && native->method->function == function;
}

static Value state_of(Vm *vm, Value self, bool whole)
{
    Value method = get_attr_optional(vm, self, NAME("__getstate__"));

    if (method && !is_own_method(method, self, object_getstate))
        return call(vm, method, NO_ARGS);
    return default_state(vm, self, whole);
}

Value object_state(Vm *vm, Value self)
{
    return state_of(vm, self, false);
}

/* The arguments for __new__. Each is left NULL if the class doesn't give it. */
static void creation_arguments(Vm *vm, Value self, Tuple **positional, Dict **keywords)
{
    Value result = call_special(vm, self, NAME("__getnewargs_ex__"), NO_ARGS);

    if (!result) {
        result = call_special(vm, self, NAME("__getnewargs__"), NO_ARGS);
        if (result && !is_tuple(result))
            raise_error(vm, EXC_TypeError, "__getnewargs__ should return a tuple, not '%T'", result);
        *positional = (Tuple *)result;
        return;
    }
    if (!is_tuple(result))
        raise_error(vm, EXC_TypeError, "__getnewargs_ex__ should return a tuple, not '%T'", result);

    const Tuple *pair = as_tuple(result);
    if (pair->len != 2)
        raise_error(vm, EXC_ValueError, "__getnewargs_ex__ should return a tuple of len 2, not %zu", pair->len);
    if (!is_tuple(pair->items[0]))
        raise_error(vm, EXC_TypeError,
                    "first item of the tuple returned by __getnewargs_ex__ must be a tuple, not '%T'", pair->items[0]);
    if (!is_dict(pair->items[1]))
        raise_error(vm, EXC_TypeError,
                    "second item of the tuple returned by __getnewargs_ex__ must be a dict, not '%T'", pair->items[1]);
    *positional = as_tuple(pair->items[0]);
    *keywords = as_dict(pair->items[1]);
}

static Value class_and_arguments(Vm *vm, Value class, const Tuple *arguments)
{
    size_t count = arguments ? arguments->len : 0;
    Tuple *result = tuple_new(vm, count + 1);

    tuple_set(vm, result, 0, class);
    for (size_t i = 0; i < count; i++)
        tuple_set(vm, result, i + 1, arguments->items[i]);
    return to_value(result);
}

/* For protocol 2 and later. */
static Value reduce_by_new(Vm *vm, Value self)
{
    Type *type = type_of(vm, self);
    Tuple *positional = NULL;
    Dict *keywords = NULL;

    if (type->flags & TYPE_NOT_INSTANTIABLE)
        raise_error(vm, EXC_TypeError, "cannot pickle '%N' object", type);
    creation_arguments(vm, self, &positional, &keywords);

    bool has_keywords = keywords && dict_len(keywords);
    Value maker = copyreg_function(vm, has_keywords ? NAME("__newobj_ex__") : NAME("__newobj__"));
    Value arguments = has_keywords ? TUPLE(vm, to_value(type), to_value(positional), to_value(keywords))
                                   : class_and_arguments(vm, to_value(type), positional);
    Value state = state_of(vm, self, !positional && !is_list(self) && !is_dict(self));
    Value items = is_list(self) ? get_iter(vm, self) : NONE;
    Value pairs = is_dict(self) ? get_iter(vm, call_method(vm, self, NAME("items"), NO_ARGS)) : NONE;
    return TUPLE(vm, maker, arguments, state, items, pairs);
}

static Value reduce_by_protocol(Vm *vm, Value self, ptrdiff_t protocol)
{
    if (protocol >= 2)
        return reduce_by_new(vm, self);
    return CALL(vm, copyreg_function(vm, NAME("_reduce_ex")), self, small_int(protocol));
}

Value object_reduce(Vm *vm, Value self, const Arg *arg)
{
    return reduce_by_protocol(vm, self, 0);
}

Value object_reduce_ex(Vm *vm, Value self, const Arg *arg)
{
    Str *name = NAME("__reduce__");
    Value method = get_attr_optional(vm, self, name);

    if (method && get_attr(vm, to_value(type_of(vm, self)), name) != type_lookup(vm, CORE_TYPE(vm, OBJECT), name))
        return call(vm, method, NO_ARGS);
    return reduce_by_protocol(vm, self, arg[0].index);
}
