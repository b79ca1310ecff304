#include "os/semaphore.h"

#include <time.h>

#include "os/os.h"

void os_semaphore_init(OsSemaphore *semaphore)
{
    sem_init(semaphore, 0, 0);
}

void os_semaphore_destroy(OsSemaphore *semaphore)
{
    sem_destroy(semaphore);
}

void os_semaphore_post(OsSemaphore *semaphore)
{
    sem_post(semaphore);
}

void os_semaphore_wait(OsSemaphore *semaphore, int64_t deadline)
{
    struct timespec until = {deadline / NANOSECONDS_PER_SECOND, deadline % NANOSECONDS_PER_SECOND};

    if (deadline == OS_NEVER)
        sem_wait(semaphore);
    else
        sem_clockwait(semaphore, CLOCK_MONOTONIC, &until);
}
