/* typing.Generic: an ordinary class with no state, whose two hooks are written in the `typing` module. */
#include "object/function.h"
#include "object/iterators.h"
#include "object/typing/internal.h"

typedef struct {
    Type *generic;
} GenericState;

VM_STATE(GenericState, generic_state)

static Value generic_class_getitem(Vm *vm, Value self, const Arg *arg)
{
    return call_typing(vm, "_generic_class_getitem", arg[0].rest);
}

static Value generic_init_subclass(Vm *vm, Value self, const Arg *arg)
{
    return call_typing(vm, "_generic_init_subclass", arg[0].rest);
}

static void add_class_method(Vm *vm, Dict *namespace, Str *name, const Method *method)
{
    dict_set_str(vm, namespace, name, CALL(vm, builtin_named(vm, "classmethod"), native_new(vm, method, NONE)));
}

Type *typing_generic_class(Vm *vm)
{
    static const Method subscript = {"__class_getitem__(*args, **)", generic_class_getitem,
                                     "Give the class type arguments."};
    static const Method derive = {"__init_subclass__(*args, **)", generic_init_subclass,
                                  "Find the type parameters of a new subclass."};
    GenericState *state = generic_state(vm);

    if (!state->generic) {
        Dict *namespace = dict_new(vm);

        dict_set_str(vm, namespace, NAME("__doc__"), to_value(NAME("The base of classes that take type parameters.")));
        dict_set_str(vm, namespace, NAME("__slots__"), to_value(vm->roots.empty_tuple));
        add_class_method(vm, namespace, NAME("__class_getitem__"), &subscript);
        add_class_method(vm, namespace, NAME("__init_subclass__"), &derive);
        state->generic =
            type_new_class(vm, "typing.Generic", as_tuple(TUPLE(vm, to_value(CORE_TYPE(vm, OBJECT)))), namespace);
        set_attr(vm, to_value(state->generic), NAME("__slots__"), EMPTY);
    }
    return state->generic;
}

Value generic_base_new(Vm *vm, Value type_parameters)
{
    Tuple *parameters = unpack_variadic_parameters(vm, tuple_from_iterable(vm, type_parameters));
    return call_typing(vm, "_GenericAlias", ARGS(to_value(typing_generic_class(vm)), to_value(parameters)));
}
