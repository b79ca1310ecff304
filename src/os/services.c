/* Clocks, random bytes and shared libraries. */
#include "os/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/random.h>
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

int64_t os_monotonic_time(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t os_wall_time(void)
{
    return read_clock(CLOCK_REALTIME);
}

void os_sleep(int64_t nanoseconds)
{
    nanosleep(&(struct timespec){0, nanoseconds}, NULL);
}

bool os_random(void *buffer, size_t size)
{
    for (size_t filled = 0; filled < size;) {
        ssize_t count = getrandom((char *)buffer + filled, size - filled, 0);
        if (count >= 0)
            filled += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

void *os_library_open(const char *name)
{
    return dlopen(name, RTLD_LAZY | RTLD_LOCAL);
}

void *os_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

const char *os_library_error(void)
{
    const char *message = dlerror();
    return message ? message : "unknown error";
}

void os_library_keep(const void *address)
{
    Dl_info found;

    if (dladdr(address, &found))
        dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
