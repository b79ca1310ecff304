/* The parts of _thread. Their state is guarded by the VM's lock, so an uncontended Python lock is only a flag. */
#pragma once

#include "heap/mortal.h"
#include "object/module.h"
#include "object/object.h"
#include "runtime/runtime.h"
#include "runtime/threads.h"

#define TIMEOUT_MAX_SECONDS 9223372036.0

extern const TypeSpec lock_spec, recursive_lock_spec, thread_local_spec;

/* The deadline, for thread_wait, of a timeout in seconds that is not negative. */
int64_t lock_deadline(Vm *vm, double seconds);

/* Where native modules keep what belongs to the calling thread. */
Dict *thread_store(Vm *vm);

/* Drops what the calling thread stored in each _local. */
void thread_locals_clear(Vm *vm);
