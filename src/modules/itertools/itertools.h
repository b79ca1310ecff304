/* What the files of itertools share. */
#pragma once

#include "object/iterators/adapters.h"

// clang-format off
#define ITERTOOLS(X) \
    X(accumulate) X(batched) X(chain) X(combinations) X(combinations_with_replacement) X(compress) X(count) X(cycle) \
    X(dropwhile) X(filterfalse) X(groupby) X(grouper) X(islice) X(pairwise) X(permutations) X(product) X(repeat) \
    X(starmap) X(takewhile) X(tee) X(tee_chunk) X(zip_longest)
// clang-format on

#define X(name) extern const TypeSpec itertools_##name##_spec;
ITERTOOLS(X)
#undef X

/* The usual start of a spec. The references in the struct run from `first` to `last`. */
#define ITERTOOL(type_name, Struct, first, last, next_function)                         \
    .name = "itertools." type_name, .size = sizeof(Struct), .flags = TYPE_SUBCLASSABLE, \
    .traced = TRACED(Struct, first, last), .slots.iter = iter_self, .slots.next = (next_function)

#define REDUCE_ROW(function)                                     \
    {                                                            \
        "__reduce__()", function, "How to pickle this iterator." \
    }
#define SET_STATE_ROW(function)                                                        \
    {                                                                                  \
        "__setstate__(state, /)", function, "Go on from a state that __reduce__ gave." \
    }

/* 3.13 still pickles and copies these iterators, but warns. The first is iterator_reduce with that warning. */
Value itertool_reduce(Vm *vm, Value self, Value arguments, Value state);
void itertool_warn_of_pickling(Vm *vm);

/* Warns, and gives the items of a state that must be a tuple of `least` to `most`. */
const Tuple *itertool_state(Vm *vm, Value state, size_t least, size_t most);

/* Checks that an item of a state can be stepped. */
Value itertool_iterator(Vm *vm, Value value);

Value itertools_tee(Vm *vm, Value module, const Arg *arg);
