/* How storage that grows at its end gets more room.
 *
 * A large cell grows where it is if the blocks after it are free, so that it is not in memory twice. It grows in small
 * steps, because unused room counts against the memory limit. */
#pragma once

#include "heap/inspect.h"

enum { LARGE_STORAGE = 64 * 1024 };

/* Extends the cell so that `needed` bytes fit from `data` on, and gives how many do. 0 if the data has to move. */
static inline size_t storage_extend(Vm *vm, const void *data, size_t needed)
{
    size_t capacity = needed + needed / 8;

    return needed >= LARGE_STORAGE && needed <= PTRDIFF_MAX && heap_try_extend(vm, data, capacity) ? capacity : 0;
}

/* The capacity of the next cell, for storage of `size` bytes that has to move. */
static inline size_t storage_next_capacity(size_t size, size_t needed)
{
    enum { SLACK = 15 };

    return MAX(needed, size < LARGE_STORAGE ? size + size / 2 + SLACK : size + size / 4);
}
