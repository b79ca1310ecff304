#include "interp/resumable.h"

#include "interp/generator_methods.h"
#include "object/iterators/ending.h"
#include "object/object.h"

static Value resumable_next(Vm *vm, Value self)
{
    Resumed resumed = ((Resumable *)self)->send(vm, self, NONE);

    return resumed.returned ? iteration_end_returning(vm, resumed.value) : resumed.value;
}

static Value resumable_send(Vm *vm, Value self, const Arg *arg)
{
    return resumed_value(vm, ((Resumable *)self)->send(vm, self, arg[0].value));
}

static const Method resumable_methods[] = {
    {"send(value, /)", resumable_send,
     "Return the next value that is yielded, or raise StopIteration with the result."},
    {0},
};

const TypeSpec resumable_spec = {
    .name = "resumable",
    .size = sizeof(Resumable),
    .slots = {.iter = iter_self, .next = resumable_next},
    .methods = resumable_methods,
};
