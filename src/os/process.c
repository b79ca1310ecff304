/* Linux's own calls about processes. */
#include "os/process.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

void os_close_range(int first, int last)
{
    if (syscall(SYS_close_range, first, last, 0) == 0)
        return;
    /* The call is newer than some kernels that are still in use. */
    for (long fd = first, limit = sysconf(_SC_OPEN_MAX); fd <= last && fd < limit; fd++)
        close((int)fd);
}

int os_process_descriptor(int pid, unsigned flags)
{
    return (int)syscall(SYS_pidfd_open, pid, flags);
}

int os_process_signal(int descriptor, int number, unsigned flags)
{
    return (int)syscall(SYS_pidfd_send_signal, descriptor, number, NULL, flags);
}

/* It changes only in a new child, which has one thread. */
unsigned os_fork_count;

static void count_fork(void)
{
    os_fork_count++;
}

static void start_counting(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

void os_count_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_counting);
}
