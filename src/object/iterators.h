/* The general iterators. The interpreter steps the ones whose structs are here without a call. */
#pragma once

#include "object/type.h"

/* list_iterator and tuple_iterator, and the iterator over anything with __getitem__. */
typedef struct SequenceIterator {
    Object object;
    Field sequence; /* EMPTY once exhausted */
    size_t index;
} SequenceIterator;

typedef struct Enumerate {
    Object object;
    Field iterator;
    Field count; /* the next one: an exact int */
} Enumerate;

typedef struct Zip {
    Object object;
    REF(Tuple) iterators;
    bool strict;
} Zip;

Value items_iterator_new(Vm *vm, Value list_or_tuple);
Value list_reverse_iterator_new(Vm *vm, Value list);
Value sequence_iterator_new(Vm *vm, Value sequence);
Value callable_iterator_new(Vm *vm, Value callable, Value sentinel);

/* For __reduce__: the builtin of this name, such as iter. */
Value builtin_named(Vm *vm, const char *name);

/* The __reduce__ of an iterator that can be replaced by one over these items. */
Value iterator_reduce_to(Vm *vm, Value items);

/* Steps an iterator whose items are unpacked into two at once, without making the tuple where it can (dict items,
 * enumerate, zip). Gives EMPTY at the end, &pair[0] as a Value if it filled `pair`, or else the item itself. */
Value iter_next_pair(Vm *vm, Value iterator, Value pair[2]);

extern const TypeSpec reversed_spec, map_spec, filter_spec;
