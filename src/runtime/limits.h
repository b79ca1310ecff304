/* The limits of one VM: memory, wall time, fuel and call depth, and stopping it from another thread.
 *
 * Running out of memory or depth is an ordinary exception. The other three stop the VM: the next safe point raises an
 * exception that no handler sees, and so does every safe point after it, until limits_clear_stop. */
#pragma once

#include "heap/error.h"
#include "os/stoppable.h"

/* Zero means no limit. */
typedef struct Limits {
    size_t memory; /* bytes */
    int64_t time;  /* nanoseconds */
    int64_t fuel;  /* a unit is a call, a taken jump, or a step of a loop, in Python or in native code */
    int depth;     /* frames, whatever sys.setrecursionlimit says */
} Limits;

typedef enum Stop { STOP_NONE, STOP_TIME, STOP_FUEL, STOP_INTERRUPT, STOP_MEMORY } Stop;

/* None of these raises, so they need no protect(). Each replaces the limit of its kind, and zero lifts it. */
void limits_set_memory(Vm *vm, size_t bytes);
bool limits_set_time(Vm *vm, int64_t nanoseconds); /* from now; false if the timer's thread could not start */
void limits_set_fuel(Vm *vm, int64_t fuel);
void limits_set_depth(Vm *vm, int depth);
bool limits_set(Vm *vm, const Limits *limits);

/* What is left of each: never negative, and zero if there is no limit. */
int64_t limits_time_left(Vm *vm);
int64_t limits_fuel_left(Vm *vm);

/* Called at the safe point where the fuel runs out. It may switch stacks, or raise. Unless it has called
 * limits_set_fuel by the time it returns, the VM stops. */
typedef void Refuel(Vm *vm, void *data);
void limits_on_empty(Vm *vm, Refuel *refuel, void *data);

/* Says how much more the Refuel function may give, and gives all that a run may still burn: INT64_MAX if there is no
 * end to it. */
void limits_set_spare_fuel(Vm *vm, int64_t fuel);
int64_t limits_fuel_in_all(Vm *vm);

/* Stops the VM, as its fuel can't pay for work that was measured in some other way than at safe points. */
NORETURN void limits_exhaust_fuel(Vm *vm);

/* For the calls of os/stoppable.h. NULL in the command, which breaks off a system call with a signal. */
OsStop *limits_system_stop(Vm *vm);

/* A way to make a library give up a long call in which it has no safe point. While the brake is attached, a stop
 * applies it, perhaps more than once, on any thread or in a signal handler. */
typedef struct Brake {
    void (*apply)(void *data);
    void *data;
    struct Brake *next;
    bool is_idle;
} Brake;

/* These need the VM's lock. Nothing may unwind past an attached brake. */
void limits_attach_brake(Vm *vm, Brake *brake);
void limits_detach_brake(Vm *vm, Brake *brake);

/* While a run is paused, a stop is another call's, and must leave the brakes that are attached now alone. */
void limits_idle_brakes(Vm *vm, bool are_idle);

/* Stops the VM, and wakes it if it sleeps. Any thread may call this, and so may a signal handler. */
void limits_interrupt(Vm *vm);

/* The limit that ended a run, given the exception that came out of it or EMPTY. STOP_MEMORY is a MemoryError that
 * nothing caught, under a memory limit. Ask even if the run returned: a stop can come in a finalizer. */
Stop limits_outcome(Vm *vm, Value error);

/* "time limit exceeded" and the like. */
const char *stop_message(Stop stop);

/* Lets a stopped VM run again. The `finally` blocks that the stop passed have not run, and never will. */
void limits_clear_stop(Vm *vm);
