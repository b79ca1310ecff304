/* The allocator's state that inline code needs. Small cells come from blocks of one size class, by bumping a cursor
 * through a run of free cells that is already zeroed. */
#pragma once

#include "heap/value.h"

enum {
    HEAP_GRANULE = 16,
    HEAP_INLINE_LIMIT = 256, /* sizes up to this have one class for each granule */
    HEAP_INLINE_CLASSES = HEAP_INLINE_LIMIT / HEAP_GRANULE + 1,
};

typedef enum Space {
    SPACE_OBJECT,  /* has a header, and is traced by its shape */
    SPACE_PAYLOAD, /* no header; any references in it are traced by its one owner */
    SPACE_SCRATCH, /* no header; scanned conservatively */
    SPACE_COUNT,
} Space;

typedef struct FreeRun {
    char *cursor;
    char *limit;
} FreeRun;

typedef struct Heap {
    FreeRun runs[SPACE_COUNT][HEAP_INLINE_CLASSES];
    uint16_t last_thread_number;
    bool frames_are_stirred;     /* one that was asleep has been changed: see interp/frame.h */
    struct Collector *collector; /* everything else, private to this layer */
} Heap;
