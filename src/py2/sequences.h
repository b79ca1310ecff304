/* Slices without a step, which 2.7 hands to __getslice__, __setslice__ and __delslice__; and sorting by a cmp function.
 */
#pragma once

#include "object/object.h"

/* As Python2Operations describes them. */
Value sequence_get_slice(Vm *vm, Value container, Value start, Value stop);
void sequence_set_slice(Vm *vm, Value container, Value start, Value stop, Value item);

NativeFunction native_get_slice, native_set_slice, native_delete_slice;

#define GET_SLICE_METHOD                                                             \
    {                                                                                \
        "__getslice__(i: bound, j: bound, /)", native_get_slice, "Return self[i:j]." \
    }

/* The arguments are cmp, key and reverse. */
void list_sort_with_cmp(Vm *vm, List *list, const Arg *arg);
