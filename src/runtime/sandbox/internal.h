/* What the two halves of the sandbox's host table share. Its entries run without the VM's lock. */
#pragma once

#include <errno.h>

#include "os/folders.h"
#include "runtime/sandbox.h"

enum {
    MOST_DESCRIPTORS = 128,
    MOST_PACKED_FILES = 8, /* each open one is a copy, in memory that the VM's limit can't see */
    MOST_LISTINGS = 64,
};

typedef enum Right {
    RIGHT_READ = 1 << 0,
    RIGHT_WRITE = 1 << 1,
    RIGHT_MOVE = 1 << 2, /* seek, and with RIGHT_WRITE truncate */
} Right;

/* A descriptor that the VM may use. It stays open while a call is using it, so that its number can't be reused. */
typedef struct Descriptor {
    int fd;
    unsigned uses; /* one for being open, and one for each call; zero in a free entry */
    uint8_t rights;
    bool is_open, is_borrowed, is_packed;
} Descriptor;

struct Sandbox {
    Host host;
    const Host *outer;
    Folders *folders;
    int listings; /* atomic */
    OsMutex mutex;
    Descriptor descriptors[MOST_DESCRIPTORS];
};

static inline Sandbox *sandbox_of(const Host *host)
{
    return (Sandbox *)host;
}

static inline int fail(int error)
{
    errno = error;
    return -1;
}

/* Gives the VM a descriptor that was just opened, and passes it on. If the VM has too many, closes it and fails. */
int descriptor_admit(Sandbox *sandbox, int fd, unsigned rights, bool is_packed);

/* Fills in the table's entries that take a path. */
void sandbox_add_path_entries(Host *host);
