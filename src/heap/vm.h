/* The state of one VM. Nothing else in Krait is mutable, so VMs on different threads share nothing.
 *
 * Only what is hot or used by every layer is a field here. A subsystem keeps the rest in VM_STATE. */
#pragma once

#include "base/pointer_table.h"
#include "heap/allocator.h"
#include "heap/layout.h"

/* An object whose finalizer or callback is running. The record is on the C stack. */
typedef struct Finalizing {
    const struct Finalizing *outer;
    Object *object;
} Finalizing;

/* A part of the C stack, from this record up to `floor`, in which no word is a reference that matters. Stale words
 * there don't keep a mortal from dying (heap/mortal.h), though they do keep its memory. */
typedef struct Hole {
    const struct Hole *outer;
    const void *floor;
    const Frame *frame; /* the innermost, when the hole was made */
    Frame *caller;      /* the frame that called the C code above the floor, or NULL */
} Hole;

/* What a lock object keeps for the collector: see gc_note_locked. */
typedef struct LockRecord {
    uint32_t since;  /* the collector's clock when it was taken */
    uint16_t thread; /* the number of the thread that took it */
    bool is_held : 1;
    bool is_signal : 1;  /* threads wait on it for one another, and it protects nothing */
    bool is_mutex : 1;   /* it has been used as one, as by a thread that took it and then released it */
    bool is_awaited : 1; /* by a finalizer */
} LockRecord;

/* What belongs to the thread that holds the VM's lock. It is copied to the Thread when the lock is given up. */
typedef struct Execution {
    Frame *frame; /* the innermost Python frame, or NULL */
    Value *top;   /* the first free word of the VM stack */
    Value *stack_limit;
    Value *stack_base, *stack_end; /* the limit is the end, except while tracing (interp/tracing.h) */
    Value *stack_ceiling;          /* the end rises to here in steps, each counted against the memory limit */
    bool in_tracer;
    const struct Activation *activation; /* the innermost run of the interpreter, or NULL */
    const Finalizing *finalizing;
    const Hole *hole;
    ptrdiff_t depth_left; /* the recursion limit less the number of frames */
    Value handled;        /* the exception being handled, as sys.exception() gives it, or EMPTY */
    Value raised;         /* the exception that is unwinding the C stack, or EMPTY */
    struct Catcher *catcher;
    struct Cleanup *cleanup;
    char *c_stack_base;  /* the collector scans from the stack pointer up to here */
    char *c_stack_limit; /* stack_check raises below this */
    Value in_repr;       /* the containers whose repr is being written */
    Value context;       /* the current contextvars.Context, or EMPTY */
} Execution;

/* A thread of this VM. It is not in the heap: the collector scans it conservatively, with its C stack. */
typedef struct Thread {
    struct Thread *next;
    Execution parked;       /* valid while another thread, or none, holds the lock */
    char *parked_stack_top; /* with its registers spilled above this */
    Value async_generator_first_iteration, async_generator_finalizer; /* sys.set_asyncgen_hooks */
    Value locals; /* for _thread._local and native modules: a dict, or EMPTY */
    Value trace_function, profile_function;
    int coroutine_origin_depth;
    uint64_t identifier;

    /* A thread is awake if it has run since the last collection. The others refer to nothing young. */
    struct Thread *next_awake;
    bool is_awake;

    uint16_t number;      /* a short name that is not NO_THREAD, for saying whose a finalizer is */
    bool has_finalizers;  /* some that are due may be waiting for this thread */
    uint32_t idle_from;   /* the collector's clock when it began to wait, having settled; or 0 */
    LockRecord *locks[6]; /* those that it has taken, and may still hold */
} Thread;

enum { NO_THREAD = 0 };

/* Bits of the poll word: reasons to call vm_handle_poll at the next safe point. */
enum {
    POLL_FINALIZERS = 1 << 0,
    POLL_SIGNAL = 1 << 1,
    POLL_THREAD_SWITCH = 1 << 2,
    POLL_STOP = 1 << 3,    /* a limit was reached; stays set (runtime/limits.h) */
    POLL_METERED = 1 << 4, /* stays set while there is a fuel limit, and is a reason only once the fuel is gone */
};

/* Maps the address of const C data (a string literal, a TypeSpec) to what this VM has made of it. */
typedef struct StaticEntry {
    const void *key;
    void *value;
} StaticEntry;

typedef struct Statics {
    StaticEntry *entries;
    size_t mask, count;
} Statics;

/* Every word is a root, so stores need no barrier. */
typedef struct Roots {
    Type *types[KIND_COUNT];
    Dict *builtins; /* the builtins module's dict */
    Dict *sys;      /* the sys module's dict */
    Dict *modules;  /* sys.modules */
    Tuple *empty_tuple;
    Str *empty_str;
    Str *ascii_characters[128];
} Roots;

struct Vm {
    Execution run;
    uint32_t poll;                /* written atomically, from any thread or a signal handler */
    int64_t fuel;                 /* safe points left, while POLL_METERED is set */
    uint64_t headers[KIND_COUNT]; /* the first word of a new instance of each core type */
    Statics statics;
    Heap heap;
    Roots roots;
    Thread *thread;  /* the one that holds the lock */
    Thread *threads; /* all of them */
    Thread *awake;
    Thread *vanished; /* in the child of a fork, the other threads: their frames never end, so what they hold lives */
    const struct Host *host;
    const struct Config *config;
    const struct Dialect *dialect; /* NULL for Python 3: see object/dialect.h */
    uint64_t hash_key[4];          /* storage for base/hash.h's key */
    int recursion_limit;
    int max_str_digits;

    PointerTable anchors;      /* the first anchor of each frame that has any: see interp/anchors.c */
    bool is_interrupted;       /* see vm_interrupt */
    const void *dispatch[256]; /* the interpreter's handler for each opcode, or while it is interrupted, one for all */
};

void *static_find_slow(Vm *vm, const void *key);

/* The value is a heap object, and lives as long as the VM. */
void static_add(Vm *vm, const void *key, void *value);

ALWAYS_INLINE size_t static_hash(const void *key)
{
    return (uintptr_t)key * 0x9e3779b97f4a7c15U >> 40;
}

/* NULL if nothing was added under this key. */
ALWAYS_INLINE void *static_find(Vm *vm, const void *key)
{
    const StaticEntry *entry = &vm->statics.entries[static_hash(key) & vm->statics.mask];
    return LIKELY(entry->key == key) ? entry->value : static_find_slow(vm, key);
}

/* A struct of which each VM has one, zeroed at first use. Its words are conservative roots, so stores need no barrier:
 *
 *     typedef struct { Type *error; Dict *cache; } StructState;
 *     VM_STATE(StructState, struct_state)        // defines: static StructState *struct_state(Vm *vm) */
#define VM_STATE(Struct, name)                                                      \
    static inline Struct *name(Vm *vm)                                              \
    {                                                                               \
        static const char key[] = #name;                                            \
        Struct *state = static_find(vm, key);                                       \
        return LIKELY(state) ? state : vm_add_state(vm, key, sizeof(Struct), true); \
    }

void *vm_add_state(Vm *vm, const void *key, size_t size, bool has_references);

ALWAYS_INLINE void vm_request_poll(Vm *vm, uint32_t reason)
{
    __atomic_fetch_or(&vm->poll, reason, __ATOMIC_RELAXED);
}

/* Burns a unit of fuel, if that is metered. */
ALWAYS_INLINE bool vm_poll_requested(Vm *vm)
{
    uint32_t reasons = __atomic_load_n(&vm->poll, __ATOMIC_RELAXED);
    return UNLIKELY(reasons) && (UNLIKELY(reasons != POLL_METERED) || UNLIKELY(--vm->fuel < 0));
}

ALWAYS_INLINE bool vm_has_signal(const Vm *vm)
{
    return UNLIKELY(__atomic_load_n(&vm->poll, __ATOMIC_RELAXED) & POLL_SIGNAL);
}

/* A stopped VM runs no exception handler and no finalizer. */
ALWAYS_INLINE bool vm_is_stopped(const Vm *vm)
{
    return UNLIKELY(__atomic_load_n(&vm->poll, __ATOMIC_RELAXED) & POLL_STOP);
}

/* Supplied by the runtime. Runs finalizers and signal handlers and lets other threads in, so any Python code may run.
 */
void vm_handle_poll(Vm *vm);

/* The same, but it leaves signals for the next safe point. */
void vm_handle_poll_but_signals(Vm *vm);

/* A safe point, for native loops that may run long. */
ALWAYS_INLINE void vm_poll(Vm *vm)
{
    if (vm_poll_requested(vm))
        vm_handle_poll(vm);
}

/* Supplied by the runtime. Calls `work`, which must not touch the VM, with the lock released. errno is kept. */
void vm_blocking(Vm *vm, void (*work)(void *data), void *data);
