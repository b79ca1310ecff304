/* Objects that die on time.
 *
 * A *mortal* is an object whose death can be noticed: it has a finalizer or a weak reference. The collector keeps a
 * ledger of what holds each mortal, hears when such a reference is cut, and then *settles*: it finds out what has
 * died, and runs the finalizers. Settling frees no memory, so a mistake here can't corrupt any.
 *
 * Within a budget, the interpreter settles before its next instruction. Past the budget deaths are noticed late, and
 * so native code settles before it does something that a late finalizer could change. docs/lifetimes.md has the design,
 * and src/heap/mortal the code. */
#pragma once

#include "heap/heap.h"

/* ---- For native code ----
 *
 * The first two functions may run any Python code, and give whether they ran a finalizer. They keep errno and never
 * raise. They do next to nothing unless a mortal with at least the given stake may have died unnoticed.
 *
 * The subject is the argument that the native was called about, such as a path or the buffer to be resized, or EMPTY.
 * By naming one, the caller promises that it has no mortal in a C variable that its arguments don't lead to. If
 * bytecode passed the subject directly, stale words in the native's part of the C stack are then ignored. */

/* Takes time in proportion to what was recently allocated. It can leave a doubt about an old object. */
bool gc_settle(Vm *vm, Stake least, Value subject);

/* Leaves no doubt, which may take a full collection. */
bool gc_settle_thoroughly(Vm *vm, Stake least, Value subject);

/* For a native that is about to return, and has let go of objects that its callbacks made. */
void gc_settle_temporaries(Vm *vm, Value subject);

/* Before a weak reference is read. Only a place in the code that seldom does so settles. */
void gc_settle_before_reading(Vm *vm, Value reference);

/* Whether gc_settle would have anything to do. */
bool gc_is_unsettled(const Vm *vm, Stake least);

/* Whether gc_settle_thoroughly would have more to do than that. */
bool gc_has_doubts(const Vm *vm, Stake least);

/* ---- For code that waits ---- */

/* When a wait that starts now should be broken off to settle thoroughly, on os_monotonic_time's clock; or OS_NEVER. */
int64_t gc_end_of_patience(const Vm *vm);

/* As vm_blocking, for a wait that really blocks, by a thread that has settled. The time that it takes is free. */
void gc_wait(Vm *vm, Value subject, void (*work)(void *data), void *data);

/* ---- For locks ----
 *
 * A finalizer that comes late might want a lock that its thread has taken since the object was dropped. It therefore
 * waits until that is released. The record is a field of the lock object. */

void gc_note_locked(Vm *vm, LockRecord *lock);
void gc_note_unlocked(Vm *vm, LockRecord *lock);

/* The thread found the lock taken. If it took it itself, the lock serves as a signal, and protects nothing. */
void gc_note_contended(Vm *vm, LockRecord *lock, bool will_wait);

/* The lock is used in a way that only a mutex is, as by a `with` statement. */
ALWAYS_INLINE void gc_note_mutex(LockRecord *lock)
{
    lock->is_mutex = true;
    lock->is_signal = false;
}

/* The thread is about to wait for long. What it holds and has never used as a mutex may never be released. */
void gc_note_long_wait(Vm *vm);

/* ---- For the runtime ---- */

/* In the child of a fork, before the other threads leave vm->threads. The finalizers that were due are the parent's. */
void gc_after_fork(Vm *vm);

/* A thread joins the VM, or leaves it. */
void gc_add_thread(Vm *vm, Thread *thread);
void gc_remove_thread(Vm *vm, const Thread *thread);

/* For a thread that has just taken the VM's lock. */
void gc_resume_thread(Vm *vm);

/* Runs the finalizers that only this thread may run, as it is about to end. */
void gc_end_thread(Vm *vm);

/* ---- For the interpreter ---- */

typedef struct Record Record;

/* The answer to vm_interrupt, between two instructions. Nothing on the C stack below `floor` is in use. */
void gc_settle_between_instructions(Vm *vm, const void *floor);

/* The anchor that was made for the record no longer holds, and has been freed. It is a cut unless native code was the
 * holder, which mostly hands on what it has. */
void gc_anchor_broke(Vm *vm, Record *record, bool is_cut);

/* A register is overwritten before the settle that is wanted, and so before a newborn in it could get an anchor. */
void gc_note_missed_move(Vm *vm);

/* During a collection, for the object of a frame that is running. When the frame ends, the object takes over its
 * variables, and then it must not be a holder whose own holders are unknown. */
void gc_follow_frame_object(Tracer *marker, Object *object);

/* Counts the instructions that were followed to make an anchor against the budget. */
void gc_spend_on_anchor(Vm *vm, size_t steps);

/* These name the holder of the references that execution_survey_frames or execution_survey_gaps traces next. */
void survey_enter_frame(Tracer *survey, Frame *frame);
void survey_enter_native(Tracer *survey, Frame *caller);
void survey_enter_generator(Tracer *survey, Object *generator, Frame *resumer);

void survey_words(Tracer *survey, const void *start, const void *end); /* conservatively */

/* ---- Supplied by the interpreter ---- */

/* With true, the interpreter calls gc_settle_between_instructions before the next instruction that it runs. */
void vm_interrupt(Vm *vm, bool is_wanted);

/* An *anchor* watches one register of one frame, and breaks when that lets go of its object. Each function that makes
 * one gives NULL if the object is not there, or if there is no memory. */
typedef struct Anchor Anchor;

Anchor *anchor_in_frame(Vm *vm, Frame *frame, const Object *object, Record *record);
Anchor *anchor_in_generator(Vm *vm, Object *generator, const Object *object, Record *record);

/* Looks in the innermost few frames. If it finds the object in a generator's, it gives that generator too. */
Anchor *anchor_nearby(Vm *vm, const Object *object, Record *record, Object **generator);

/* For an object that only C code holds. It breaks when the frame, which called that code, goes on. */
Anchor *anchor_in_native(Vm *vm, Frame *frame, Record *record);
void anchors_leave_native(Vm *vm); /* breaks those of the innermost frame */

bool anchor_is_in(const Anchor *anchor, const Object *generator);
void anchor_free(Vm *vm, Anchor *anchor);

/* The first traces a thread's frames. The second traces what native code keeps between them, and running generators. */
void execution_survey_frames(Tracer *survey, const Execution *run, bool includes_sleeping);
void execution_survey_gaps(Tracer *survey, const Execution *run, bool includes_sleeping);

/* Surveys a span of the thread's C stack, but for the parts that are known to hold only stale words. */
void execution_survey_c_stack(Tracer *survey, const Execution *run, const char *top, const char *end);

/* Keeps sys.settrace and its kin from seeing what runs, or lets them again. Gives how it was before. */
bool tracing_hide(Vm *vm, bool is_hidden);

/* The frame whose call of native code started the innermost activation, or NULL. */
Frame *execution_outer_frame(const Execution *run);

/* The address of the innermost activation if its running instruction has the subject as an operand, else NULL. */
const void *execution_floor(const Execution *run, Value subject);

/* An address in the heap that stands for the instruction that is running, or NULL. */
const void *execution_place(const Execution *run);

bool execution_is_in_importlib(const Execution *run);
bool object_is_running_frame(const Object *object);

/* An instance's __dict__ and a generator's frame object are *views*, and this gives what a view shows, or NULL for any
 * other object. The two refer to each other, but that is no cycle to a program, so neither keeps the other alive. */
Object *object_viewed(const Object *object);
