/* What the parts of the sandbox's host table share. Its entries run without the VM's lock. */
#pragma once

#include <errno.h>

#include "os/folders.h"
#include "runtime/sandbox.h"

enum {
    MOST_FILES = 128,
    MOST_PACKED_FILES = 8, /* each open one is a copy, in memory that the VM's limit can't see */
    MOST_LISTINGS = 64,
    SOCKET_SHARES = 2, /* sockets may take one of so many shares of the descriptors that the process may have */
};

typedef enum Right {
    RIGHT_READ = 1 << 0,
    RIGHT_WRITE = 1 << 1,
    RIGHT_MOVE = 1 << 2, /* seek, and with RIGHT_WRITE truncate */
    RIGHT_OWN = 1 << 3,  /* treat it as a socket, or pass it over one */
} Right;

/* A standard stream is the host's own, a packed file is a copy of a part of the Lib, and an epoll counts as a socket.
 */
typedef enum Origin { ORIGIN_STANDARD, ORIGIN_PACKED, ORIGIN_FILE, ORIGIN_SOCKET, ORIGIN_COUNT } Origin;

/* A descriptor that the VM may use. It stays open while something holds it, so that its number can't be reused. */
typedef struct Descriptor {
    unsigned uses; /* one for being open, and one for each hold; zero in a free entry */
    uint8_t rights, origin;
    bool is_open;
} Descriptor;

typedef struct Guards Guards;

struct Sandbox {
    Host host;
    const Host *outer;
    Folders *folders;
    Guards *guards;
    int listings;     /* atomic */
    OsMutex renaming; /* keeps the program from moving a path that the system is about to follow */

    OsMutex mutex;           /* for the rest */
    Descriptor *descriptors; /* by number */
    size_t capacity, counts[ORIGIN_COUNT];
};

static inline Sandbox *sandbox_of(const Host *host)
{
    return (Sandbox *)host;
}

static inline const Host *outer_of(const Host *host)
{
    return sandbox_of(host)->outer;
}

static inline int fail(int error)
{
    errno = error;
    return -1;
}

/* Gives the VM a descriptor that was just opened, and passes it on. If the VM has too many, closes it and fails. */
int descriptor_admit(Sandbox *sandbox, int fd, unsigned rights, Origin origin);

/* Opens a place for writing in, or on. False, with errno, if that is not granted. */
bool sandbox_reach_writable(const Host *host, Place *place, const char *path, bool is_new);

/* Fills in the table's entries that take a path. */
void sandbox_add_path_entries(Host *host);

/* ---- guards.c ---- */

typedef enum Change {
    CHANGE_CONTENTS, /* or making something new */
    CHANGE_ENTRY,    /* removing or replacing it */
    CHANGE_TREE,     /* replacing it with a folder or a link, which may bring any names with it */
} Change;

/* Each gives false, with errno, if it fails. */
bool guards_create(Sandbox *sandbox);
bool guards_permit(const Sandbox *sandbox, const Place *place, Change change);

void guards_free(Guards *guards);
