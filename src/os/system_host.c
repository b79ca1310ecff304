/* The host table of the real system. */
#include "os/system_host.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int host_open(const Host *host, const char *path, int flags, mode_t mode)
{
    return open(path, flags | O_CLOEXEC, mode);
}

int os_host_close(const Host *host, int fd)
{
    return close(fd);
}

ssize_t os_host_read(const Host *host, int fd, void *buffer, size_t size)
{
    return read(fd, buffer, size);
}

ssize_t os_host_write(const Host *host, int fd, const void *buffer, size_t size)
{
    return write(fd, buffer, size);
}

off_t os_host_seek(const Host *host, int fd, off_t offset, int whence)
{
    return lseek(fd, offset, whence);
}

int os_host_truncate(const Host *host, int fd, off_t size)
{
    return ftruncate(fd, size);
}

int os_host_sync(const Host *host, int fd)
{
    return fsync(fd);
}

bool os_host_is_terminal(const Host *host, int fd)
{
    return isatty(fd);
}

int os_host_fstat(const Host *host, int fd, struct stat *status)
{
    return fstat(fd, status);
}

static int host_stat(const Host *host, const char *path, struct stat *status)
{
    return stat(path, status);
}

static int host_lstat(const Host *host, const char *path, struct stat *status)
{
    return lstat(path, status);
}

static HostDirectory *host_open_directory(const Host *host, const char *path)
{
    return (HostDirectory *)opendir(path);
}

HostDirectory *os_host_adopt_directory(int fd)
{
    DIR *directory = fdopendir(fd);
    if (directory)
        rewinddir(directory);
    return (HostDirectory *)directory;
}

static HostFileKind kind_of(const struct dirent *entry)
{
    switch (entry->d_type) {
    case DT_UNKNOWN:
        return HOST_UNKNOWN;
    case DT_REG:
        return HOST_FILE;
    case DT_DIR:
        return HOST_DIRECTORY;
    case DT_LNK:
        return HOST_SYMLINK;
    default:
        return HOST_OTHER;
    }
}

static int host_read_directory(const Host *host, HostDirectory *directory, HostEntry *entry)
{
    for (;;) {
        errno = 0;
        const struct dirent *found = readdir((DIR *)directory);
        if (!found)
            return errno ? -1 : 0;
        if (strcmp(found->d_name, ".") != 0 && strcmp(found->d_name, "..") != 0) {
            *entry = (HostEntry){found->d_name, kind_of(found), found->d_ino};
            return 1;
        }
    }
}

static void host_close_directory(const Host *host, HostDirectory *directory)
{
    closedir((DIR *)directory);
}

static int host_rename(const Host *host, const char *from, const char *to)
{
    return rename(from, to);
}

static int host_unlink(const Host *host, const char *path)
{
    return unlink(path);
}

static int host_mkdir(const Host *host, const char *path, mode_t mode)
{
    return mkdir(path, mode);
}

int os_host_rmdir(const Host *host, const char *path)
{
    return rmdir(path);
}

ssize_t os_host_read_link(const Host *host, const char *path, char *buffer, size_t size)
{
    return readlink(path, buffer, size);
}

int os_host_access(const Host *host, const char *path, int mode, int flags)
{
    return faccessat(AT_FDCWD, path, mode, flags);
}

int os_host_chmod(const Host *host, const char *path, mode_t mode, int flags)
{
    return fchmodat(AT_FDCWD, path, mode, flags);
}

int os_host_set_times(const Host *host, const char *path, const struct timespec times[2], int flags)
{
    return utimensat(AT_FDCWD, path, times, flags);
}

char *os_host_getcwd(const Host *host, char *buffer, size_t size)
{
    return getcwd(buffer, size);
}

char *os_host_real_path(const Host *host, const char *path, char *buffer, size_t size)
{
    char resolved[PATH_MAX];

    if (!realpath(path, resolved))
        return NULL;
    size_t needed = strlen(resolved) + 1;
    if (needed > size) {
        errno = ERANGE;
        return NULL;
    }
    return memcpy(buffer, resolved, needed);
}

char *os_host_executable_path(const Host *host, char *buffer, size_t size)
{
    ssize_t length = readlink("/proc/self/exe", buffer, size);

    if (length < 0)
        return NULL;
    if ((size_t)length == size) {
        errno = ERANGE;
        return NULL;
    }
    buffer[length] = '\0';
    return buffer;
}

const char *os_host_getenv(const Host *host, const char *name)
{
    return getenv(name);
}

const Host os_host = {
    OS_HOST_SHARED_ENTRIES,
    .open = host_open,
    .access = os_host_access,
    .stat = host_stat,
    .lstat = host_lstat,
    .open_directory = host_open_directory,
    .read_directory = host_read_directory,
    .close_directory = host_close_directory,
    .rename = host_rename,
    .unlink = host_unlink,
    .mkdir = host_mkdir,
};
