/* slice and range, and the arithmetic of subscripts. */
#pragma once

#include "object/type.h"

typedef struct Slice {
    Object object;
    Field start, stop, step;
} Slice;

typedef struct Range {
    Object object;
    Field start, stop, step, length; /* exact ints */
} Range;

/* Over a range whose items and step are all small ints. Any other range has an iterator of another type. */
typedef struct RangeIterator {
    Object object;
    int64_t next, step;
    uint64_t remaining;
} RangeIterator;

DEFINE_KIND(slice, Slice, KIND_SLICE)
DEFINE_KIND(range, Range, KIND_RANGE)

Slice *slice_new(Vm *vm, Value start, Value stop, Value step);
Range *range_new(Vm *vm, Value start, Value stop, Value step); /* of exact ints; step is not zero */

typedef struct SliceBounds {
    ptrdiff_t start, stop, step;
} SliceBounds;

/* May run __index__, so read the sequence's length only afterwards. */
SliceBounds slice_unpack(Vm *vm, const Slice *slice);

/* Clamps the bounds to a sequence, and gives the number of items that they select. */
size_t slice_fit(SliceBounds *bounds, size_t len);

/* slice.indices: writes start, stop and step as exact ints, for a length of any size. */
void slice_indices(Vm *vm, const Slice *slice, Value length, Value bounds[3]);

/* Counts a negative index from the end. False if it is out of range. */
ALWAYS_INLINE bool index_resolve(ptrdiff_t *index, size_t len)
{
    if (*index < 0)
        *index += (ptrdiff_t)len;
    return (size_t)*index < len;
}

/* Counts a negative index from the end, and clamps to 0..len. */
ALWAYS_INLINE size_t index_clamp(ptrdiff_t index, size_t len)
{
    if (index < 0)
        return (size_t)MAX(index + (ptrdiff_t)len, 0);
    return MIN((size_t)index, len);
}
