/* The sandbox's entries that take a path. Each serves the packed Lib through the outer table, and otherwise acts only
 * on a Place that a grant covers. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "os/system_host.h"
#include "runtime/library.h"
#include "runtime/sandbox/internal.h"

enum { PLAIN_PERMISSIONS = 0777 }; /* a script can't make a set-user-ID file */

typedef enum Need { TO_READ, TO_WRITE, TO_ADD, TO_REMOVE } Need;

typedef struct Listing {
    const Host *host;
    HostDirectory *directory;
} Listing;

/* The system's time zones are to zoneinfo what its data files are to the rest of the Lib, so any sandbox may read them.
 * These are the folders of sysconfig's TZPATH. */
static bool find_among_time_zones(Place *place, const char *path, bool follow)
{
    static const char *const roots[] = {"/usr/share/zoneinfo", "/usr/lib/zoneinfo", "/usr/share/lib/zoneinfo",
                                        "/etc/zoneinfo"};
    Folders *zones = NULL;

    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (path_is_within(path, roots[i]))
            folders_add(&zones, roots[i], false);
    }

    bool is_sound = !zones || place_find(place, zones, path, follow);
    folders_free(zones);
    return is_sound;
}

static bool find(const Host *host, Place *place, const char *path, bool follow)
{
    if (library_relative_path(path))
        return !fail(EROFS);
    return place_find(place, sandbox_of(host)->folders, path, follow) &&
           (place->is_readable || find_among_time_zones(place, path, follow));
}

static bool open_if_granted(const Host *host, Place *place, Need need)
{
    if (!(need == TO_READ ? place->is_readable : need == TO_WRITE ? place->is_writable : place->is_removable))
        return !fail(HOST_DENIED | (need == TO_READ ? GRANT_READ : GRANT_WRITE));
    if (need != TO_READ && !guards_permit(sandbox_of(host), place, need == TO_REMOVE ? CHANGE_ENTRY : CHANGE_CONTENTS))
        return false;
    return place_open(place);
}

static bool reach(const Host *host, Place *place, const char *path, Need need, bool follow)
{
    return find(host, place, path, follow) && open_if_granted(host, place, need);
}

bool sandbox_reach_writable(const Host *host, Place *place, const char *path, bool is_new)
{
    return reach(host, place, path, is_new ? TO_ADD : TO_WRITE, !is_new);
}

/* ---- Opening ---- */

/* A device reaches outside its folder, and a pipe can block for ever, so each needs a grant of its own. */
static int open_place(const Place *place, int flags, mode_t mode)
{
    struct stat status;

    if (!place->is_named && fstatat(place->directory, place->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode))
        return fail(HOST_DENIED | ((flags & O_ACCMODE) == O_RDONLY ? GRANT_READ : GRANT_WRITE));
    return openat(place->directory, place->name, flags | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC, mode & PLAIN_PERMISSIONS);
}

static int sandbox_open(const Host *host, const char *path, int flags, mode_t mode)
{
    bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC));
    bool follow = !(flags & O_NOFOLLOW) && !((flags & O_CREAT) && (flags & O_EXCL));
    bool is_packed = library_relative_path(path);
    Place place;
    int fd = -1;

    if (is_packed)
        fd = outer_of(host)->open(outer_of(host), path, flags, mode);
    else if (reach(host, &place, path, writes ? TO_WRITE : TO_READ, follow))
        fd = place_close(&place, open_place(&place, flags, mode));

    unsigned rights = RIGHT_READ | RIGHT_MOVE | (writes ? RIGHT_WRITE : 0) | (is_packed ? 0 : RIGHT_OWN);
    return descriptor_admit(sandbox_of(host), fd, rights, is_packed ? ORIGIN_PACKED : ORIGIN_FILE);
}

static HostDirectory *open_granted_directory(const Host *host, const char *path)
{
    Place place;

    if (!reach(host, &place, path, TO_READ, true))
        return NULL;

    int fd = place_close(&place, openat(place.directory, place.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    HostDirectory *directory = fd < 0 ? NULL : os_host_adopt_directory(fd);
    if (fd >= 0 && !directory)
        close(fd);
    return directory;
}

static void sandbox_close_directory(const Host *host, HostDirectory *directory)
{
    Listing *listing = (Listing *)directory;

    if (listing->directory)
        listing->host->close_directory(listing->host, listing->directory);
    __atomic_fetch_sub(&sandbox_of(host)->listings, 1, __ATOMIC_RELAXED);
    free(listing);
}

static HostDirectory *sandbox_open_directory(const Host *host, const char *path)
{
    Listing *listing = calloc(1, sizeof *listing);

    if (!listing)
        return NULL;
    if (__atomic_add_fetch(&sandbox_of(host)->listings, 1, __ATOMIC_RELAXED) > MOST_LISTINGS)
        errno = EMFILE;
    else if (library_relative_path(path))
        *listing = (Listing){outer_of(host), outer_of(host)->open_directory(outer_of(host), path)};
    else
        *listing = (Listing){&os_host, open_granted_directory(host, path)};
    if (listing->directory)
        return (HostDirectory *)listing;
    sandbox_close_directory(host, (HostDirectory *)listing);
    return NULL;
}

static int sandbox_read_directory(const Host *host, HostDirectory *directory, HostEntry *entry)
{
    const Listing *listing = (Listing *)directory;

    return listing->host->read_directory(listing->host, listing->directory, entry);
}

/* ---- Looking ---- */

/* The folders on the way to a granted one are known to exist, and nothing more: makedirs and realpath ask that. */
static int describe(const Host *host, const char *path, bool follow, struct stat *status)
{
    Place place;

    if (library_relative_path(path))
        return outer_of(host)->stat(outer_of(host), path, status);
    if (!find(host, &place, path, follow))
        return -1;
    if (place.is_on_the_way && !place.is_readable) {
        *status = (struct stat){.st_mode = S_IFDIR | S_IXUSR, .st_nlink = 1};
        return 0;
    }
    if (!open_if_granted(host, &place, TO_READ))
        return -1;
    return place_close(&place, fstatat(place.directory, place.name, status, AT_SYMLINK_NOFOLLOW));
}

static int sandbox_stat(const Host *host, const char *path, struct stat *status)
{
    return describe(host, path, true, status);
}

static int sandbox_lstat(const Host *host, const char *path, struct stat *status)
{
    return describe(host, path, false, status);
}

static int sandbox_access(const Host *host, const char *path, int mode, int flags)
{
    Place place;

    if (!reach(host, &place, path, mode & W_OK ? TO_WRITE : TO_READ, !(flags & AT_SYMLINK_NOFOLLOW)))
        return -1;
    return place_close(&place, faccessat(place.directory, place.name, mode, flags | AT_SYMLINK_NOFOLLOW));
}

static ssize_t sandbox_read_link(const Host *host, const char *path, char *buffer, size_t size)
{
    Place place;

    if (!reach(host, &place, path, TO_READ, false))
        return -1;
    return place_close(&place, (int)readlinkat(place.directory, place.name, buffer, size));
}

static char *sandbox_real_path(const Host *host, const char *path, char *buffer, size_t size)
{
    Place place;

    if (!reach(host, &place, path, TO_READ, true))
        return NULL;
    place_close(&place, 0);
    if ((size_t)snprintf(buffer, size, "%s", place.path[0] ? place.path : "/") < size)
        return buffer;
    errno = ERANGE;
    return NULL;
}

/* ---- Changing ---- */

static int sandbox_mkdir(const Host *host, const char *path, mode_t mode)
{
    Place place;

    if (!find(host, &place, path, false))
        return -1;
    if (place.is_on_the_way)
        return fail(EEXIST);
    if (!open_if_granted(host, &place, TO_ADD))
        return -1;
    return place_close(&place, mkdirat(place.directory, place.name, mode & PLAIN_PERMISSIONS));
}

static int remove_entry(const Host *host, const char *path, int flags)
{
    Place place;

    if (!reach(host, &place, path, TO_REMOVE, false))
        return -1;
    return place_close(&place, unlinkat(place.directory, place.name, flags));
}

static int sandbox_unlink(const Host *host, const char *path)
{
    return remove_entry(host, path, 0);
}

static int sandbox_rmdir(const Host *host, const char *path)
{
    return remove_entry(host, path, AT_REMOVEDIR);
}

static bool may_move(const Host *host, const Place *from, const Place *to)
{
    struct stat status;

    return fstatat(from->directory, from->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           (S_ISREG(status.st_mode) || guards_permit(sandbox_of(host), to, CHANGE_TREE));
}

static int sandbox_rename(const Host *host, const char *old_path, const char *new_path)
{
    Place from, to;

    if (!reach(host, &from, old_path, TO_REMOVE, false))
        return -1;
    if (!reach(host, &to, new_path, TO_REMOVE, false))
        return place_close(&from, -1);
    os_mutex_lock(&sandbox_of(host)->renaming);
    int result = may_move(host, &from, &to) ? renameat(from.directory, from.name, to.directory, to.name) : -1;
    os_mutex_unlock(&sandbox_of(host)->renaming);
    return place_close(&from, place_close(&to, result));
}

static int sandbox_chmod(const Host *host, const char *path, mode_t mode, int flags)
{
    Place place;

    if (!reach(host, &place, path, TO_WRITE, !(flags & AT_SYMLINK_NOFOLLOW)))
        return -1;
    return place_close(&place, fchmodat(place.directory, place.name, mode & PLAIN_PERMISSIONS, AT_SYMLINK_NOFOLLOW));
}

static int sandbox_set_times(const Host *host, const char *path, const struct timespec times[2], int flags)
{
    Place place;

    if (!reach(host, &place, path, TO_WRITE, !(flags & AT_SYMLINK_NOFOLLOW)))
        return -1;
    return place_close(&place, utimensat(place.directory, place.name, times, AT_SYMLINK_NOFOLLOW));
}

void sandbox_add_path_entries(Host *host)
{
    host->open = sandbox_open;
    host->open_directory = sandbox_open_directory;
    host->read_directory = sandbox_read_directory;
    host->close_directory = sandbox_close_directory;
    host->stat = sandbox_stat;
    host->lstat = sandbox_lstat;
    host->access = sandbox_access;
    host->read_link = sandbox_read_link;
    host->real_path = sandbox_real_path;
    host->mkdir = sandbox_mkdir;
    host->unlink = sandbox_unlink;
    host->rmdir = sandbox_rmdir;
    host->rename = sandbox_rename;
    host->chmod = sandbox_chmod;
    host->set_times = sandbox_set_times;
    host->getcwd = os_host_getcwd;
    host->executable_path = os_host_executable_path;
}
