/* Threads, mutexes and condition variables, over POSIX threads. */
#include "os/os.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

bool os_thread_start(OsThread *thread, void *(*run)(void *), void *data, size_t stack_size)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    int error = stack_size ? pthread_attr_setstacksize(&attributes, stack_size) : 0;
    if (!error)
        error = pthread_create(thread, &attributes, run, data);
    pthread_attr_destroy(&attributes);
    errno = error;
    return !error;
}

void os_thread_join(OsThread thread)
{
    pthread_join(thread, NULL);
}

void os_thread_detach(OsThread thread)
{
    pthread_detach(thread);
}

void os_thread_block_signals(void)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

uint64_t os_thread_id(void)
{
    return (uint64_t)pthread_self();
}

uint64_t os_thread_native_id(void)
{
    return (uint64_t)gettid();
}

void os_mutex_init(OsMutex *mutex)
{
    pthread_mutex_init(mutex, NULL);
}

void os_mutex_destroy(OsMutex *mutex)
{
    pthread_mutex_destroy(mutex);
}

void os_mutex_lock(OsMutex *mutex)
{
    pthread_mutex_lock(mutex);
}

bool os_mutex_try_lock(OsMutex *mutex)
{
    return pthread_mutex_trylock(mutex) == 0;
}

void os_mutex_unlock(OsMutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

void os_condition_init(OsCondition *condition)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void os_condition_destroy(OsCondition *condition)
{
    pthread_cond_destroy(condition);
}

void os_condition_signal(OsCondition *condition)
{
    pthread_cond_signal(condition);
}

void os_condition_broadcast(OsCondition *condition)
{
    pthread_cond_broadcast(condition);
}

void os_condition_wait(OsCondition *condition, OsMutex *mutex)
{
    pthread_cond_wait(condition, mutex);
}

bool os_condition_wait_until(OsCondition *condition, OsMutex *mutex, int64_t deadline)
{
    struct timespec until = {deadline / NANOSECONDS_PER_SECOND, deadline % NANOSECONDS_PER_SECOND};
    return pthread_cond_timedwait(condition, mutex, &until) == 0;
}
