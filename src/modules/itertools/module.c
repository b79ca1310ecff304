/* itertools: the module, and its iterators' help with pickling. */
#include "object/module.h"

#include "modules/itertools/itertools.h"

void itertool_warn_of_pickling(Vm *vm)
{
    warn(vm, EXC_DeprecationWarning, 1,
         "Pickle, copy, and deepcopy support will be removed from itertools in Python 3.14.");
}

Value itertool_reduce(Vm *vm, Value self, Value arguments, Value state)
{
    itertool_warn_of_pickling(vm);
    return iterator_reduce(vm, self, arguments, state);
}

const Tuple *itertool_state(Vm *vm, Value state, size_t least, size_t most)
{
    itertool_warn_of_pickling(vm);
    if (!is_tuple(state))
        raise_error(vm, EXC_TypeError, "state is not a tuple");

    size_t len = as_tuple(state)->len;
    if (len < least || len > most)
        raise_error(vm, EXC_TypeError, "state has %zu items, not %zu", len, len < least ? least : most);
    return as_tuple(state);
}

Value itertool_iterator(Vm *vm, Value value)
{
    if (!type_of(vm, value)->slots.next)
        raise_error(vm, EXC_TypeError, "Arguments must be iterators.");
    return value;
}

static const Method functions[] = {
    {"tee(iterable, n: index = 2, /)", itertools_tee, "n iterators that each give all the items of iterable."},
    {0},
};

static const TypeSpec *const types[] = {
#define X(name) &itertools_##name##_spec,
    ITERTOOLS(X)
#undef X
        NULL,
};

const ModuleSpec itertools_module = {
    .name = "itertools",
    .doc = "Iterators that count, repeat, select, group and combine.",
    .functions = functions,
    .types = types,
};
