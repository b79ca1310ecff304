/* The life of a sandbox, and its descriptors: a VM can use the standard streams and what it has opened, and any other
 * number looks closed to it. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/sandbox/internal.h"

/* ---- The table. Its mutex must be held. ---- */

static Descriptor *find_open(const Sandbox *sandbox, int fd)
{
    return (size_t)fd < sandbox->capacity && sandbox->descriptors[fd].is_open ? &sandbox->descriptors[fd] : NULL;
}

static bool has_room_for(const Sandbox *sandbox, Origin origin)
{
    const size_t *counts = sandbox->counts;
    struct rlimit limit;

    if (origin == ORIGIN_SOCKET)
        return getrlimit(RLIMIT_NOFILE, &limit) == 0 && counts[origin] < limit.rlim_cur / SOCKET_SHARES;
    return counts[ORIGIN_STANDARD] + counts[ORIGIN_PACKED] + counts[ORIGIN_FILE] < MOST_FILES &&
           (origin != ORIGIN_PACKED || counts[origin] < MOST_PACKED_FILES);
}

static bool enter(Sandbox *sandbox, int fd, unsigned rights, Origin origin)
{
    if ((size_t)fd >= sandbox->capacity) {
        size_t capacity = 2 * (size_t)fd + 16;
        Descriptor *larger = realloc(sandbox->descriptors, capacity * sizeof *larger);

        if (!larger)
            return false;
        memset(larger + sandbox->capacity, 0, (capacity - sandbox->capacity) * sizeof *larger);
        sandbox->descriptors = larger;
        sandbox->capacity = capacity;
    }
    sandbox->descriptors[fd] = (Descriptor){1, (uint8_t)rights, (uint8_t)origin, .is_open = true};
    sandbox->counts[origin]++;
    return true;
}

/* ---- Getting and holding descriptors ---- */

int descriptor_admit(Sandbox *sandbox, int fd, unsigned rights, Origin origin)
{
    if (fd < 0)
        return fd;
    os_mutex_lock(&sandbox->mutex);
    bool fits = has_room_for(sandbox, origin) && enter(sandbox, fd, rights, origin);
    os_mutex_unlock(&sandbox->mutex);
    if (fits)
        return fd;
    sandbox->outer->close(sandbox->outer, fd);
    return fail(EMFILE);
}

int sandbox_admit(const Host *host, int fd)
{
    if (!host->withheld)
        return fd;
    return descriptor_admit(sandbox_of(host), fd, RIGHT_READ | RIGHT_WRITE | RIGHT_MOVE | RIGHT_OWN, ORIGIN_SOCKET);
}

bool sandbox_can_admit(const Host *host)
{
    if (!host->withheld)
        return true;
    os_mutex_lock(&sandbox_of(host)->mutex);
    bool fits = has_room_for(sandbox_of(host), ORIGIN_SOCKET);
    os_mutex_unlock(&sandbox_of(host)->mutex);
    if (!fits)
        errno = EMFILE;
    return fits;
}

/* False, with errno, unless the VM has this descriptor with these rights. */
static bool take(const Host *host, int fd, unsigned rights)
{
    Sandbox *sandbox = sandbox_of(host);

    os_mutex_lock(&sandbox->mutex);
    Descriptor *found = find_open(sandbox, fd);
    unsigned missing = found ? rights & ~found->rights : RIGHT_READ;
    if (!missing)
        found->uses++;
    os_mutex_unlock(&sandbox->mutex);
    if (missing)
        errno = missing == RIGHT_MOVE ? ESPIPE : EBADF;
    return !missing;
}

/* A close that waits for the peer could not be stopped. Without the wait, the system still sends what is left. */
static void forgo_lingering(int fd)
{
    struct linger linger = {0};

    if (getsockopt(fd, SOL_SOCKET, SO_LINGER, &linger, &(socklen_t){sizeof linger}) == 0 && linger.l_onoff &&
        linger.l_linger)
        setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){0}, sizeof linger);
}

static int close_for_good(const Sandbox *sandbox, int fd, Origin origin)
{
    if (origin == ORIGIN_SOCKET)
        forgo_lingering(fd);
    return origin == ORIGIN_STANDARD ? 0 : sandbox->outer->close(sandbox->outer, fd);
}

/* Passes a call's result on. */
static int64_t give_back(const Host *host, int fd, int64_t result)
{
    Sandbox *sandbox = sandbox_of(host);
    int error = errno;

    os_mutex_lock(&sandbox->mutex);
    Origin origin = sandbox->descriptors[fd].origin;
    bool was_last = --sandbox->descriptors[fd].uses == 0;
    sandbox->counts[origin] -= was_last;
    os_mutex_unlock(&sandbox->mutex);
    if (was_last && close_for_good(sandbox, fd, origin) != 0)
        return -1;
    errno = error;
    return result;
}

bool sandbox_shows(const Host *host, int fd)
{
    return !host->withheld || (take(host, fd, 0) && give_back(host, fd, 0) == 0);
}

bool sandbox_hold(const Host *host, int fd)
{
    return !host->withheld || take(host, fd, RIGHT_OWN);
}

ssize_t sandbox_let_go(const Host *host, int fd, ssize_t result)
{
    return host->withheld ? give_back(host, fd, result) : result;
}

/* ---- The entries that take a descriptor ---- */

/* The outer table's entry, if the VM has the descriptor with these rights. */
#define PASS_ON(rights, entry, ...) \
    (take(host, fd, rights) ? give_back(host, fd, outer_of(host)->entry(outer_of(host), fd, ##__VA_ARGS__)) : -1)

static int sandbox_close(const Host *host, int fd)
{
    if (!take(host, fd, 0))
        return -1;
    os_mutex_lock(&sandbox_of(host)->mutex);
    Descriptor *entry = &sandbox_of(host)->descriptors[fd];
    entry->uses -= entry->is_open;
    entry->is_open = false;
    os_mutex_unlock(&sandbox_of(host)->mutex);
    return (int)give_back(host, fd, 0);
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
    return host->withheld & GRANT_ENV ? NULL : outer_of(host)->getenv(outer_of(host), name);
}

/* ---- The life of a sandbox ---- */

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
    os_mutex_init(&sandbox->renaming);

    /* If the process has closed one of these, its number may become anything's. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (outer->fstat(outer, fd, &(struct stat){0}) == 0 &&
            !enter(sandbox, fd, fd == STDIN_FILENO ? RIGHT_READ : RIGHT_WRITE, ORIGIN_STANDARD)) {
            sandbox_free(sandbox);
            return NULL;
        }
    }
    return sandbox;
}

bool sandbox_allow(Sandbox *sandbox, const char *path, bool is_writable)
{
    return folders_add(&sandbox->folders, path, is_writable) && (!is_writable || guards_create(sandbox));
}

const Host *sandbox_host(const Sandbox *sandbox)
{
    return &sandbox->host;
}

void sandbox_free(Sandbox *sandbox)
{
    if (!sandbox)
        return;
    for (size_t fd = 0; fd < sandbox->capacity; fd++) {
        if (sandbox->descriptors[fd].uses)
            close_for_good(sandbox, (int)fd, sandbox->descriptors[fd].origin);
    }
    free(sandbox->descriptors);
    os_mutex_destroy(&sandbox->renaming);
    guards_free(sandbox->guards);
    folders_free(sandbox->folders);
    os_mutex_destroy(&sandbox->mutex);
    free(sandbox);
}
