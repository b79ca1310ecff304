/* A growable array outside the heap, for the collector's own use. */
#pragma once

#include "base/compiler.h"

typedef struct Pointers {
    void **items;
    size_t len, capacity;
    size_t old; /* for a registry: how many entries are of old objects, which a minor collection skips */
} Pointers;

bool pointers_grow(Pointers *pointers, size_t needed);

/* These two give false if there is no memory. */
ALWAYS_INLINE bool pointers_reserve(Pointers *pointers, size_t needed)
{
    return LIKELY(needed <= pointers->capacity) || pointers_grow(pointers, needed);
}

ALWAYS_INLINE bool pointers_push(Pointers *pointers, const void *item)
{
    if (!pointers_reserve(pointers, pointers->len + 1))
        return false;
    pointers->items[pointers->len++] = (void *)item;
    return true;
}

/* An entry that is an object's address has room for a thread's number above it, and for four flags below. */
enum { ENTRY_FLAGS = 0xf, ENTRY_THREAD_SHIFT = 48 };

ALWAYS_INLINE void *entry_make(const void *object, uint16_t thread, int flags)
{
    return (void *)((uintptr_t)object | (uintptr_t)thread << ENTRY_THREAD_SHIFT | (uintptr_t)flags);
}

ALWAYS_INLINE void *entry_object(const void *entry)
{
    return (void *)((uintptr_t)entry & ((1ULL << ENTRY_THREAD_SHIFT) - 1 - ENTRY_FLAGS));
}

ALWAYS_INLINE uint16_t entry_thread(const void *entry)
{
    return (uint16_t)((uintptr_t)entry >> ENTRY_THREAD_SHIFT);
}

ALWAYS_INLINE int entry_flags(const void *entry)
{
    return (int)((uintptr_t)entry & ENTRY_FLAGS);
}
