/* The host table that shows the packed Lib as a read-only folder, and passes everything else to the real system. */
#include "runtime/library.h"

#include "os/system_host.h"
#include "runtime/library_format.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Packed files have no age. This is 2000-01-01, as zip files can't record the epoch. */
enum { MODIFICATION_TIME = 946684800 };

typedef struct Listing {
    HostDirectory *real; /* NULL for a packed directory. */
    const LibraryEntry *directory, *child;
} Listing;

static int fail(int error)
{
    errno = error;
    return -1;
}

/* Follows a relative path, which may hold ".", ".." and doubled slashes. NULL with errno if it leads nowhere. */
static const LibraryEntry *resolve(const char *path)
{
    const LibraryEntry *entry = library_find("", 0);
    char plain[PATH_MAX];
    size_t size = 0;

    if (strlen(path) >= sizeof plain)
        return fail(ENAMETOOLONG), NULL;
    while (*path) {
        size_t part = strcspn(path, "/");
        if (part == 2 && path[0] == '.' && path[1] == '.') {
            const char *slash = memrchr(plain, '/', size);
            if (size == 0)
                return fail(ENOENT), NULL;
            size = slash ? (size_t)(slash - plain) : 0;
        } else if (part != 1 || path[0] != '.') {
            if (size)
                plain[size++] = '/';
            memcpy(plain + size, path, part);
            size += part;
        }
        path += part;
        entry = library_find(plain, size);
        if (!entry || (*path && !library_is_directory(entry)))
            return fail(entry ? ENOTDIR : ENOENT), NULL;
        path += strspn(path, "/");
    }
    return entry;
}

static uint64_t inode_of(const LibraryEntry *entry)
{
    return (uint64_t)(entry - library_sources.entries) + 1;
}

static int open_packed(const char *path, int flags)
{
    if ((flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC)))
        return fail(EROFS);
    const LibraryEntry *entry = resolve(path);
    if (!entry)
        return -1;
    if (library_is_directory(entry))
        return fail(EISDIR);

    char *contents = malloc(entry->size + 1);
    int fd = contents && library_inflate(entry, contents) ? os_memory_file(contents, entry->size) : fail(ENOMEM);
    free(contents);
    return fd;
}

static int stat_packed(const char *path, struct stat *status)
{
    const LibraryEntry *entry = resolve(path);
    if (!entry)
        return -1;
    *status = (struct stat){
        .st_ino = inode_of(entry),
        .st_mode = library_is_directory(entry) ? S_IFDIR | 0755 : S_IFREG | 0644,
        .st_nlink = 1,
        .st_size = entry->size,
        .st_atim = {MODIFICATION_TIME},
        .st_mtim = {MODIFICATION_TIME},
        .st_ctim = {MODIFICATION_TIME},
    };
    return 0;
}

static int mounted_open(const Host *host, const char *path, int flags, mode_t mode)
{
    const char *packed = library_relative_path(path);
    return packed ? open_packed(packed, flags) : os_host.open(&os_host, path, flags, mode);
}

static int mounted_stat(const Host *host, const char *path, struct stat *status)
{
    const char *packed = library_relative_path(path);
    return packed ? stat_packed(packed, status) : os_host.stat(&os_host, path, status);
}

static int mounted_lstat(const Host *host, const char *path, struct stat *status)
{
    const char *packed = library_relative_path(path);
    return packed ? stat_packed(packed, status) : os_host.lstat(&os_host, path, status);
}

static bool listing_open(Listing *listing, const char *path)
{
    const char *packed = library_relative_path(path);

    if (!packed) {
        listing->real = os_host.open_directory(&os_host, path);
        return listing->real != NULL;
    }
    listing->directory = resolve(packed);
    if (listing->directory && !library_is_directory(listing->directory))
        return fail(ENOTDIR), false;
    return listing->directory != NULL;
}

static HostDirectory *mounted_open_directory(const Host *host, const char *path)
{
    Listing *listing = calloc(1, sizeof *listing);

    if (listing && listing_open(listing, path))
        return (HostDirectory *)listing;
    free(listing);
    return NULL;
}

static int mounted_read_directory(const Host *host, HostDirectory *directory, HostEntry *entry)
{
    Listing *listing = (Listing *)directory;
    if (listing->real)
        return os_host.read_directory(&os_host, listing->real, entry);

    const LibraryEntry *child = library_next_child(listing->directory, listing->child);
    if (!child)
        return 0;
    const char *path = library_path(child), *slash = strrchr(path, '/');
    *entry = (HostEntry){slash ? slash + 1 : path, library_is_directory(child) ? HOST_DIRECTORY : HOST_FILE,
                         inode_of(child)};
    listing->child = child;
    return 1;
}

static void mounted_close_directory(const Host *host, HostDirectory *directory)
{
    Listing *listing = (Listing *)directory;

    if (listing->real)
        os_host.close_directory(&os_host, listing->real);
    free(listing);
}

static int mounted_rename(const Host *host, const char *from, const char *to)
{
    return library_relative_path(from) || library_relative_path(to) ? fail(EROFS) : os_host.rename(&os_host, from, to);
}

static int mounted_unlink(const Host *host, const char *path)
{
    const char *packed = library_relative_path(path);

    if (!packed)
        return os_host.unlink(&os_host, path);
    return stat_packed(packed, &(struct stat){0}) ?: fail(EROFS);
}

static int mounted_mkdir(const Host *host, const char *path, mode_t mode)
{
    return library_relative_path(path) ? fail(EROFS) : os_host.mkdir(&os_host, path, mode);
}

static int mounted_access(const Host *host, const char *path, int mode, int flags)
{
    const char *packed = library_relative_path(path);
    const LibraryEntry *entry = packed ? resolve(packed) : NULL;

    if (!entry)
        return packed ? -1 : os_host.access(&os_host, path, mode, flags);
    return mode & W_OK ? fail(EROFS) : mode & X_OK && !library_is_directory(entry) ? fail(EACCES) : 0;
}

const Host library_host = {
    OS_HOST_SHARED_ENTRIES,
    .open = mounted_open,
    .stat = mounted_stat,
    .lstat = mounted_lstat,
    .open_directory = mounted_open_directory,
    .read_directory = mounted_read_directory,
    .close_directory = mounted_close_directory,
    .rename = mounted_rename,
    .unlink = mounted_unlink,
    .mkdir = mounted_mkdir,
    .access = mounted_access,
};
