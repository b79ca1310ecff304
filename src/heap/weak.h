/* The collector's side of weak references and finalizers.
 *
 * When a collection finds an object dead, its references are cleared first, then the callbacks of those that are still
 * reachable run, and then its finalizer, as in PEP 442. When it dies on time, the finalizer comes first. */
#pragma once

#include "heap/heap.h"

typedef struct WeakReference {
    Object object;
    Field callback;                      /* or EMPTY; the only field that is traced */
    Value target;                        /* EMPTY once it has died */
    struct WeakReference *newer, *older; /* the other references to the same target */
} WeakReference;

/* Points a new reference at any value. One that is not in the heap never dies. */
void weak_attach(Vm *vm, WeakReference *reference, Value target, Stake stake);

/* The newest reference to a value, or NULL. An allocation may take dead references out of the chain. */
WeakReference *weak_newest(Vm *vm, Value target);

/* Supplied by the object layer. The first two run Python code, and report what it raises as unraisable. */
void weakref_run_callback(Vm *vm, WeakReference *reference);
void object_run_finalizer(Vm *vm, Object *object);
bool object_finalizes_in_python(const Object *object);
bool object_is_weak_reference(const Object *object);
