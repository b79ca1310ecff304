/* Pages of memory, the C stack, and files that exist only in memory. */
#include "os/os.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* What the main thread's stack is taken to hold when the system sets no limit, or a larger one. */
#define LARGEST_MAIN_STACK ((size_t)1 << 30)

size_t os_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

size_t os_physical_memory(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * os_page_size();
}

static void *map_aligned(size_t size, size_t alignment, int protection, int flags)
{
    size_t slack = alignment > os_page_size() ? alignment : 0;
    if (size + slack < size)
        return NULL;
    char *mapping = mmap(NULL, size + slack, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    if (!slack)
        return mapping;

    size_t before = -(uintptr_t)mapping & (alignment - 1);
    if (before)
        munmap(mapping, before);
    munmap(mapping + before + size, slack - before);
    return mapping + before;
}

static size_t share_of_limit(int resource, size_t wanted, size_t shares)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY && limit.rlim_cur / shares < wanted
               ? limit.rlim_cur / shares & -os_page_size()
               : wanted;
}

size_t os_address_share(size_t wanted, size_t shares)
{
    return share_of_limit(RLIMIT_AS, wanted, shares);
}

size_t os_memory_share(size_t wanted, size_t shares)
{
    return share_of_limit(RLIMIT_DATA, os_address_share(wanted, shares), shares);
}

bool os_has_room(size_t size)
{
    void *probe = os_allocate(size, 0);

    if (probe)
        os_release(probe, size);
    return probe;
}

void *os_reserve(size_t size, size_t alignment)
{
    return map_aligned(size, alignment, PROT_NONE, MAP_NORESERVE);
}

bool os_commit(void *start, size_t size)
{
    return mprotect(start, size, PROT_READ | PROT_WRITE) == 0;
}

void os_decommit(void *start, size_t size)
{
    os_discard(start, size);
    mprotect(start, size, PROT_NONE);
}

void *os_allocate(size_t size, size_t alignment)
{
    return map_aligned(size, alignment, PROT_READ | PROT_WRITE, 0);
}

/* The system takes the address as a hint, and picks another if that one is in use. */
bool os_allocate_at(void *start, size_t size)
{
    void *mapping = mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (mapping != MAP_FAILED && mapping != start)
        munmap(mapping, size);
    return mapping == start;
}

/* The system puts what it maps near the top of the address space, and programs near the bottom or past the middle. The
 * second quarter is cut into slots here, and one is picked at random. */
void *os_allocate_apart(size_t size)
{
    enum { TRIES = 8 };
    size_t quarter = (size_t)1 << (62 - __builtin_clzl(getauxval(AT_EXECFN) | 4 * OS_GROWTH_ROOM));
    uint64_t random = (uint64_t)os_monotonic_time();

    for (int tries = 0; tries < TRIES; tries++) {
        random = random * 0x9e3779b97f4a7c15U + 1;

        void *slot = (void *)(quarter + (random >> 32) % (quarter / OS_GROWTH_ROOM) * OS_GROWTH_ROOM);
        if (os_allocate_at(slot, size))
            return slot;
    }
    return os_allocate(size, 0);
}

bool os_resize(void *start, size_t size, size_t new_size)
{
    return mremap(start, size, new_size, 0) != MAP_FAILED;
}

void os_populate(void *start, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    madvise(start, size, MADV_POPULATE_WRITE);
#endif
}

void os_discard(void *start, size_t size)
{
    madvise(start, size, MADV_DONTNEED);
}

/* Advice that differs from its neighbours' makes the range a mapping of its own, and a fault fills only one mapping. */
void os_fence(const void *start, size_t size)
{
    size_t before = (uintptr_t)start % os_page_size();
    madvise((char *)start - before, before + size, MADV_NOHUGEPAGE);
}

void os_release(void *start, size_t size)
{
    munmap(start, size);
}

/* The C library would read /proc to answer for the main thread, which is slow and may not be mounted. The kernel puts
 * the program's name at the very top of that stack, and lets it grow to the limit from there. */
static bool main_stack_bounds(OsStack *stack)
{
    const char *name = (const char *)getauxval(AT_EXECFN), *here = __builtin_frame_address(0);
    struct rlimit limit;

    if (!name || getrlimit(RLIMIT_STACK, &limit) < 0)
        return false;
    size_t size = limit.rlim_cur < LARGEST_MAIN_STACK ? limit.rlim_cur : LARGEST_MAIN_STACK;
    uintptr_t high = (uintptr_t)name & -(uintptr_t)sizeof(void *);
    *stack = (OsStack){(char *)(high - size + 2 * os_page_size()), (char *)high};
    return stack->low < here && here < stack->high;
}

OsStack os_thread_stack(OsThread thread)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;

    if (pthread_getattr_np(thread, &attributes) != 0)
        return (OsStack){0};
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return (OsStack){low, (char *)low + size};
}

OsStack os_stack_bounds(void)
{
    OsStack stack;

    return gettid() == getpid() && main_stack_bounds(&stack) ? stack : os_thread_stack(pthread_self());
}

int os_memory_file(const void *contents, size_t size)
{
    int fd = memfd_create("krait", MFD_CLOEXEC);

    if (fd < 0 || pwrite(fd, contents, size, 0) == (ssize_t)size)
        return fd;
    close(fd);
    errno = ENOMEM;
    return -1;
}
