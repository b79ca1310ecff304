/* The types of _collections. */
#pragma once

#include "object/object.h"

extern const TypeSpec deque_spec, deque_iterator_spec, deque_reverse_iterator_spec, ordered_dict_spec;

/* The descriptor of a named tuple's field. */
typedef struct TupleGetter {
    Object object;
    Field doc;
    ptrdiff_t index;
} TupleGetter;

extern const TypeSpec tuple_getter_spec;
