/* The life of a sandbox, and its descriptors: a VM can use the standard streams and what it has opened, and any other
 * number looks closed to it. */
#include <stdlib.h>
#include <unistd.h>

#include "runtime/sandbox/internal.h"

int descriptor_admit(Sandbox *sandbox, int fd, unsigned rights, bool is_packed)
{
    Descriptor *vacant = NULL;
    int packed = is_packed;

    if (fd < 0)
        return fd;
    os_mutex_lock(&sandbox->mutex);
    for (Descriptor *entry = sandbox->descriptors + MOST_DESCRIPTORS; entry-- > sandbox->descriptors;) {
        vacant = entry->uses ? vacant : entry;
        packed += entry->uses && entry->is_packed;
    }

    bool fits = vacant && packed <= MOST_PACKED_FILES;
    if (fits)
        *vacant = (Descriptor){fd, 1, (uint8_t)rights, .is_open = true, .is_packed = is_packed};
    os_mutex_unlock(&sandbox->mutex);
    if (fits)
        return fd;
    sandbox->outer->close(sandbox->outer, fd);
    return fail(EMFILE);
}

/* NULL, with errno, unless the VM has this descriptor with these rights. */
static Descriptor *take(const Host *host, int fd, unsigned rights)
{
    Sandbox *sandbox = sandbox_of(host);
    Descriptor *found = NULL;

    os_mutex_lock(&sandbox->mutex);
    for (Descriptor *entry = sandbox->descriptors; !found && entry < sandbox->descriptors + MOST_DESCRIPTORS; entry++)
        found = entry->is_open && entry->fd == fd ? entry : NULL;

    unsigned missing = found ? rights & ~found->rights : RIGHT_READ;
    if (!missing)
        found->uses++;
    os_mutex_unlock(&sandbox->mutex);
    if (!missing)
        return found;
    errno = missing == RIGHT_MOVE ? ESPIPE : EBADF;
    return NULL;
}

/* Passes a call's result on. */
static int64_t give_back(const Host *host, Descriptor *entry, int64_t result)
{
    Sandbox *sandbox = sandbox_of(host);
    int fd = entry->fd, error = errno;

    os_mutex_lock(&sandbox->mutex);
    bool must_close = --entry->uses == 0 && !entry->is_borrowed;
    os_mutex_unlock(&sandbox->mutex);
    if (must_close && sandbox->outer->close(sandbox->outer, fd) != 0)
        return -1;
    errno = error;
    return result;
}

/* The outer table's entry, if the VM has the descriptor with these rights. */
#define PASS_ON(rights, entry, ...)                                                  \
    ({                                                                               \
        const Host *outer = sandbox_of(host)->outer;                                 \
        Descriptor *taken = take(host, fd, rights);                                  \
        taken ? give_back(host, taken, outer->entry(outer, fd, ##__VA_ARGS__)) : -1; \
    })

static int sandbox_close(const Host *host, int fd)
{
    Descriptor *entry = take(host, fd, 0);

    if (!entry)
        return -1;
    os_mutex_lock(&sandbox_of(host)->mutex);
    entry->uses -= entry->is_open;
    entry->is_open = false;
    os_mutex_unlock(&sandbox_of(host)->mutex);
    return (int)give_back(host, entry, 0);
}

static ssize_t sandbox_read(const Host *host, int fd, void *buffer, size_t size)
{
    return PASS_ON(RIGHT_READ, read, buffer, size);
}

static ssize_t sandbox_write(const Host *host, int fd, const void *buffer, size_t size)
{
    return PASS_ON(RIGHT_WRITE, write, buffer, size);
}

static off_t sandbox_seek(const Host *host, int fd, off_t offset, int whence)
{
    return PASS_ON(RIGHT_MOVE, seek, offset, whence);
}

static int sandbox_truncate(const Host *host, int fd, off_t size)
{
    return (int)PASS_ON(RIGHT_WRITE | RIGHT_MOVE, truncate, size);
}

static int sandbox_sync(const Host *host, int fd)
{
    return (int)PASS_ON(0, sync);
}

static bool sandbox_is_terminal(const Host *host, int fd)
{
    return PASS_ON(0, is_terminal) == 1;
}

static int sandbox_fstat(const Host *host, int fd, struct stat *status)
{
    return (int)PASS_ON(0, fstat, status);
}

static const char *sandbox_getenv(const Host *host, const char *name)
{
    const Host *outer = sandbox_of(host)->outer;

    return host->withheld & GRANT_ENV ? NULL : outer->getenv(outer, name);
}

Sandbox *sandbox_new(const Host *outer, unsigned grants)
{
    Sandbox *sandbox = calloc(1, sizeof *sandbox);

    if (!sandbox)
        return NULL;
    sandbox->outer = outer;
    sandbox->host = (Host){
        .withheld = GRANT_ALL | ((GRANT_NET | GRANT_ENV | GRANT_THREADS) & ~grants),
        .close = sandbox_close,
        .read = sandbox_read,
        .write = sandbox_write,
        .seek = sandbox_seek,
        .truncate = sandbox_truncate,
        .sync = sandbox_sync,
        .is_terminal = sandbox_is_terminal,
        .fstat = sandbox_fstat,
        .getenv = sandbox_getenv,
    };
    sandbox_add_path_entries(&sandbox->host);
    os_mutex_init(&sandbox->mutex);

    /* If the process has closed one of these, its number may become anything's. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        uint8_t rights = fd == STDIN_FILENO ? RIGHT_READ : RIGHT_WRITE;

        if (outer->fstat(outer, fd, &(struct stat){0}) == 0)
            sandbox->descriptors[fd] = (Descriptor){fd, 1, rights, .is_open = true, .is_borrowed = true};
    }
    return sandbox;
}

bool sandbox_allow(Sandbox *sandbox, const char *path, bool is_writable)
{
    return folders_add(&sandbox->folders, path, is_writable);
}

const Host *sandbox_host(const Sandbox *sandbox)
{
    return &sandbox->host;
}

void sandbox_free(Sandbox *sandbox)
{
    if (!sandbox)
        return;
    for (size_t i = 0; i < MOST_DESCRIPTORS; i++) {
        if (sandbox->descriptors[i].is_open)
            sandbox_close(&sandbox->host, sandbox->descriptors[i].fd);
    }
    folders_free(sandbox->folders);
    os_mutex_destroy(&sandbox->mutex);
    free(sandbox);
}
