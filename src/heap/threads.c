/* What the collector keeps of each thread: its number, and whether it is awake. */
#include "heap/collector.h"

void gc_note_awake(Vm *vm, Thread *thread)
{
    if (thread->is_awake)
        return;
    thread->is_awake = true;
    thread->next_awake = vm->awake;
    vm->awake = thread;
}

/* A number comes round again after 65,535 threads. If its last owner still lives, each may run the other's finalizers.
 */
void gc_add_thread(Vm *vm, Thread *thread)
{
    do
        thread->number = ++vm->heap.last_thread_number;
    while (thread->number == NO_THREAD);
    gc_note_awake(vm, thread);
}

void gc_remove_thread(Vm *vm, const Thread *thread)
{
    Thread **link = &vm->awake;

    while (*link && *link != thread)
        link = &(*link)->next_awake;
    if (*link)
        *link = thread->next_awake;
}

/* Another thread may have found finalizers for this one to run. */
void gc_resume_thread(Vm *vm)
{
    gc_note_awake(vm, vm->thread);
    if (UNLIKELY(vm->thread->has_finalizers))
        due_announce(vm);
}

void gc_end_thread(Vm *vm)
{
    memset(vm->thread->locks, 0, sizeof vm->thread->locks);
    vm->thread->locals = vm->run.context = EMPTY;
    gc_settle_thoroughly(vm, STAKE_ACTION, EMPTY);
}

void gc_after_fork(Vm *vm)
{
    /* All was settled before the fork, so no finalizer need wait for these, which the child may never release. */
    memset(vm->thread->locks, 0, sizeof vm->thread->locks);
    for (Thread *thread = vm->threads, *next; thread; thread = next) {
        next = thread->next;
        if (thread == vm->thread)
            continue;
        thread->next = vm->vanished;
        vm->vanished = thread;
    }
    vm->thread->next_awake = NULL;
    vm->awake = vm->thread;
    vm->heap.frames_are_stirred = true;
    due_forget(vm);
}
