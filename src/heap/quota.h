/* The memory limit, and how memory outside the heap counts against it. */
#pragma once

#include "heap/heap.h"

/* 0 lifts it. */
void heap_set_limit(Vm *vm, size_t bytes);

/* The bytes that count against the limit, garbage included. */
size_t heap_memory_used(Vm *vm);

/* Counts memory that is about to be taken outside the heap. May collect, and raises MemoryError if there is no room. */
void heap_charge(Vm *vm, size_t size);
void heap_refund(Vm *vm, size_t size);

/* Whether this much could be allocated now, in small cells, whatever else then takes memory from the system. */
bool heap_has_room(Vm *vm, size_t size);

/* For when the system has refused memory outside the heap: collects, and returns to it all that the heap can spare. */
void heap_give_back(Vm *vm);

/* After a change to the process's limit on address space or on data. */
void heap_fit_process_limits(Vm *vm);

/* For tests of the paths that run out of memory: the count'th allocation from now raises MemoryError, or none given 0.
 * Gives what was left of the previous count. */
size_t heap_fail_allocation(Vm *vm, size_t count);

/* Supplied by the interpreter: gives back what a deep recursion took of the running thread's VM stack. */
void execution_trim(Vm *vm);
