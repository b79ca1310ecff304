/* Allocation, the write barrier and tracing.
 *
 * Nothing moves and nothing is freed by hand. C stacks are scanned conservatively, so a pointer in a C variable, even
 * one into the middle or just past the end, keeps its allocation alive. All memory comes zeroed. Any allocation may
 * collect or raise MemoryError, but none runs Python code: finalizers wait for a safe point. */
#pragma once

#include "heap/vm.h"

/* A memory limit above `largest_limit` may not be reachable; zero allows any. */
bool heap_create(Vm *vm, size_t largest_limit);
void heap_destroy(Vm *vm);

void *heap_allocate_slow(Vm *vm, Space space, size_t size);

/* NULL where heap_allocate would take its slow path. Never collects. size is 1 to HEAP_INLINE_LIMIT. */
ALWAYS_INLINE void *heap_try_allocate(Vm *vm, Space space, size_t size)
{
    size_t granules = (size + HEAP_GRANULE - 1) / HEAP_GRANULE;
    FreeRun *run = &vm->heap.runs[space][granules];
    char *cell = run->cursor;

    if (UNLIKELY(cell == run->limit))
        return NULL;
    if (!cell)
        __builtin_unreachable();
    run->cursor = cell + granules * HEAP_GRANULE;
    return cell;
}

ALWAYS_INLINE void *heap_allocate(Vm *vm, Space space, size_t size)
{
    void *cell = size - 1 < HEAP_INLINE_LIMIT ? heap_try_allocate(vm, space, size) : NULL;
    return LIKELY(cell) ? cell : heap_allocate_slow(vm, space, size);
}

/* An instance of exactly a core type. For any other type, see object_new. */
ALWAYS_INLINE void *heap_object(Vm *vm, Kind kind, size_t size)
{
    Object *object = heap_allocate(vm, SPACE_OBJECT, size);
    object->header = vm->headers[kind];
    return object;
}

/* Bytes, or an array of Fields that its owner traces with trace_array and stores into with gc_store. */
ALWAYS_INLINE void *heap_payload(Vm *vm, size_t size)
{
    return heap_allocate(vm, SPACE_PAYLOAD, size);
}

/* Working memory that may hold any pointers and needs no barrier. It lives while a C stack, a VM_STATE or other scratch
 * memory points to it; an object must not. */
ALWAYS_INLINE void *heap_scratch(Vm *vm, size_t size)
{
    return heap_allocate(vm, SPACE_SCRATCH, size + (size < SIZE_MAX)); /* so that its end is still inside it */
}

/* count * item_size, or MemoryError if no allocation could be that large. */
size_t heap_array_size(Vm *vm, size_t count, size_t item_size);

/* A larger scratch array with the same first *capacity items; updates *capacity to at least `needed`. */
void *heap_scratch_grow(Vm *vm, void *items, size_t *capacity, size_t needed, size_t item_size);

/* A growable array in scratch memory; {0} is empty.  VECTOR(int) stack = {0}; vector_push(vm, &stack, 1); */
#define VECTOR(Item)          \
    struct {                  \
        Item *items;          \
        size_t len, capacity; \
    }

#define vector_push(vm, vector, ...)                                                                              \
    do {                                                                                                          \
        __typeof__(*(vector)->items) pushed_item = (__VA_ARGS__);                                                 \
        __typeof__(vector) into = (vector);                                                                       \
        if (UNLIKELY(into->len == into->capacity))                                                                \
            into->items = heap_scratch_grow(vm, into->items, &into->capacity, into->len + 1, sizeof pushed_item); \
        into->items[into->len++] = pushed_item;                                                                   \
    } while (0)

/* The size that an allocation really has, at least what was asked for. */
size_t heap_cell_size(Vm *vm, const void *allocation);

/* What id() and the default hash are made of: unique among live objects, and not an address. */
uint64_t heap_identity(Vm *vm, const void *object);

/* ---- The write barrier ---- */

/* Object.gc_flags. heap/collector.h has the rest. */
enum {
    GC_WATCHED = 1 << 0,     /* old, and not yet remembered: a store of a reference must tell the collector */
    GC_FINALIZABLE = 1 << 1, /* see gc_register_finalizer */
    GC_FOLLOWED = 1 << 2,    /* it is a mortal, or leads to one, and so it has a record (heap/mortal.h) */
    GC_HOLDS = 1 << 3,       /* it refers to a followed object: the loss of a reference must tell the collector */
    GC_LASTING = 1 << 4,     /* see gc_make_lasting */
    GC_DEAD = 1 << 7,        /* to the ledger, whose surveys pass it by: it is dead, or see gc_make_inert */
};

void gc_store_slowly(Vm *vm, Object *owner, Field *slot, Value value);
void gc_remember(Vm *vm, Object *owner);

/* Stores into a field of `owner`, or into a payload that it traces. */
ALWAYS_INLINE void gc_store(Vm *vm, const void *owner, Field *slot, Value value)
{
    uint8_t flags = ((const Object *)owner)->gc_flags;

    if (UNLIKELY(flags & (GC_WATCHED | GC_HOLDS)) && (is_object(value) || (flags & GC_HOLDS && is_object(*slot))))
        gc_store_slowly(vm, (Object *)owner, slot, value);
    else
        *(Value *)slot = value;
}

/* owner->field = reference, for a Field or a REF. */
#define gc_set(vm, owner, field, reference) \
    ((void)sizeof((owner)->field == (reference)), gc_store(vm, owner, (Field *)&(owner)->field, (Value)(reference)))

/* A store with no barrier: only if nothing has allocated since the owner was, or if gc_touch follows at once. */
#define gc_init(field, reference) \
    ((void)sizeof((field) == (reference)), (void)(*(Value *)&(field) = (Value)(reference)))

/* Any of the owner's references may have changed. */
ALWAYS_INLINE void gc_touch(Vm *vm, const void *owner)
{
    if (UNLIKELY(((const Object *)owner)->gc_flags & GC_WATCHED))
        gc_remember(vm, (Object *)owner);
}

/* memmove into the owner's fields, with the barrier. The caller drops the values that this overwrites for good. */
void gc_move(Vm *vm, const void *owner, Field *to, const Value *from, size_t count);

/* ---- Dropping references ----
 *
 * gc_store tells the collector what it overwrites. Code that lets go of a reference in any other way, as by shortening
 * a list, calls one of these first. If it forgets, a mortal that the reference led to dies late. */

void gc_note_drop(Vm *vm, const Object *owner, Value dropped);
void gc_note_drop_all(Vm *vm, Object *owner);

ALWAYS_INLINE bool gc_holds_mortals(const void *owner)
{
    return UNLIKELY(((const Object *)owner)->gc_flags & GC_HOLDS);
}

ALWAYS_INLINE void gc_drop(Vm *vm, const void *owner, Value dropped)
{
    if (gc_holds_mortals(owner))
        gc_note_drop(vm, owner, dropped);
}

/* Any of the owner's references may be about to go. */
ALWAYS_INLINE void gc_drop_all(Vm *vm, void *owner)
{
    if (gc_holds_mortals(owner))
        gc_note_drop_all(vm, owner);
}

/* For a value that a VM_STATE or a Thread is letting go of. */
void gc_drop_root(Vm *vm, Value dropped);

/* owner->field = EMPTY, for a Field or a REF. */
#define gc_clear(vm, owner, field) (gc_drop(vm, owner, (Value)(owner)->field), gc_init((owner)->field, NULL))

/* ---- Tracing, for a type's trace function ---- */

void trace_value(Tracer *tracer, Value value);

/* NULL, or a pointer to or into an object or a payload. */
void trace_pointer(Tracer *tracer, const void *pointer);

/* Values inline in the object being traced. */
void trace_values(Tracer *tracer, const Value *values, size_t count);

/* A payload (or NULL) and its first `count` values. Stores into a large one are remembered by card. */
void trace_array(Tracer *tracer, const Value *payload, size_t count);

/* A word that may be stale, or point outside the heap. Gives whether it points to scratch memory. */
bool trace_conservatively(Tracer *tracer, const void *word);

/* False for a tracer that has no use for what only a cache refers to. */
bool trace_wants_caches(const Tracer *tracer);

/* Does not keep *slot alive: if it dies, `replacement` (not a pointer) is stored in its place. */
void trace_weak(Tracer *tracer, Field *slot, Value replacement);

/* Supplied by the interpreter: traces one thread's frames and VM stack, but for those asleep unless asked. */
void trace_execution(Tracer *tracer, const Execution *run, bool includes_sleeping);

/* ---- Collection and finalization ---- */

/* A full collection, then the finalizers and weak reference callbacks that it queued. Python code may run. */
void gc_collect(Vm *vm);

/* What is lost if an object dies late. The higher that is, the more is spent on noticing: see heap/mortal.h. */
typedef enum Stake {
    STAKE_NOTICE,   /* a weak reference stays alive, or a warning is late */
    STAKE_ACTION,   /* code that may do anything runs late */
    STAKE_RESOURCE, /* a descriptor stays open; only for what took a system call to get */
    STAKE_OUTPUT,   /* and another thread or process may be about to look for what it has yet to write or close */
    STAKE_COUNT,
} Stake;

/* When the object becomes unreachable, its type's finalize slot is called, once, at a safe point. Registering it again
 * can raise the stake. */
void gc_register_finalizer(Vm *vm, void *object, Stake stake);

void gc_note_no_finalizer(Vm *vm, Object *object);

/* The object has been closed, or has finished, and so is mortal no longer. */
ALWAYS_INLINE void gc_cancel_finalizer(Vm *vm, void *object)
{
    ((Object *)object)->gc_flags &= ~GC_FINALIZABLE;
    if (UNLIKELY(((Object *)object)->gc_flags & GC_FOLLOWED))
        gc_note_no_finalizer(vm, object);
}

/* For an object that is in cycles by nature, as a class or a module's dict is. Only a collection finds it dead. */
ALWAYS_INLINE void gc_make_lasting(void *object)
{
    ((Object *)object)->gc_flags |= GC_LASTING;
}

/* For an object that can never lead to a mortal, and would take long to look through. */
ALWAYS_INLINE void gc_make_inert(void *object)
{
    ((Object *)object)->gc_flags |= GC_DEAD;
}

void gc_note_end_of_view(Vm *vm, Object *view);

/* The object was a view of another (heap/mortal.h), and now stands alone. */
ALWAYS_INLINE void gc_end_view(Vm *vm, void *view)
{
    if (UNLIKELY(((Object *)view)->gc_flags & GC_FOLLOWED))
        gc_note_end_of_view(vm, view);
}

void gc_register_release(Vm *vm, void *object);

/* The answer to POLL_FINALIZERS. */
void gc_run_finalizers(Vm *vm);

/* At exit: finalizes every registered object, reachable or not. */
void gc_finalize_all(Vm *vm);
