/* A native iterator that `await` and `yield from` drive directly, so that its result needs no StopIteration. */
#pragma once

#include "interp/generator.h"

typedef struct Resumable {
    Object object;
    Resumed (*send)(Vm *vm, Value self, Value value);
} Resumable;

/* The direct base of each such type. It supplies __iter__, __next__ and send. */
extern const TypeSpec resumable_spec;
