/* A counting semaphore. Unlike a wait on a condition, a wait on one ends when a signal arrives. */
#pragma once

#include <semaphore.h>
#include <stdint.h>

typedef sem_t OsSemaphore;

#define OS_NEVER INT64_MAX

void os_semaphore_init(OsSemaphore *semaphore); /* to zero */
void os_semaphore_destroy(OsSemaphore *semaphore);

/* May be called from a signal handler. */
void os_semaphore_post(OsSemaphore *semaphore);

/* Returns after a post, a signal or the deadline, which is on os_monotonic_time's clock or is OS_NEVER. */
void os_semaphore_wait(OsSemaphore *semaphore, int64_t deadline);
