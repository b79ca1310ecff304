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

size_t os_address_share(size_t wanted, size_t shares)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / shares < wanted
               ? limit.rlim_cur / shares & -os_page_size()
               : wanted;
}

void *os_reserve(size_t size, size_t alignment)
{
    return map_aligned(size, alignment, PROT_NONE, MAP_NORESERVE);
}

bool os_commit(void *start, size_t size)
{
    return mprotect(start, size, PROT_READ | PROT_WRITE) == 0;
}

void *os_allocate(size_t size, size_t alignment)
{
    return map_aligned(size, alignment, PROT_READ | PROT_WRITE, 0);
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

OsStack os_stack_bounds(void)
{
    OsStack stack;
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;

    if (gettid() == getpid() && main_stack_bounds(&stack))
        return stack;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return (OsStack){low, (char *)low + size};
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
