/* The entries of os_host that a host table which only adds files of its own can take over unchanged. */
#pragma once

#include "os/os.h"

int os_host_close(const Host *host, int fd);
ssize_t os_host_read(const Host *host, int fd, void *buffer, size_t size);
ssize_t os_host_write(const Host *host, int fd, const void *buffer, size_t size);
off_t os_host_seek(const Host *host, int fd, off_t offset, int whence);
int os_host_truncate(const Host *host, int fd, off_t size);
int os_host_sync(const Host *host, int fd);
int os_host_rmdir(const Host *host, const char *path);
ssize_t os_host_read_link(const Host *host, const char *path, char *buffer, size_t size);
int os_host_access(const Host *host, const char *path, int mode, int flags);
int os_host_chmod(const Host *host, const char *path, mode_t mode, int flags);
int os_host_set_times(const Host *host, const char *path, const struct timespec times[2], int flags);
bool os_host_is_terminal(const Host *host, int fd);
int os_host_fstat(const Host *host, int fd, struct stat *status);
char *os_host_getcwd(const Host *host, char *buffer, size_t size);
char *os_host_real_path(const Host *host, const char *path, char *buffer, size_t size);
char *os_host_executable_path(const Host *host, char *buffer, size_t size);
const char *os_host_getenv(const Host *host, const char *name);

#define OS_HOST_SHARED_ENTRIES                                                                              \
    .close = os_host_close, .read = os_host_read, .write = os_host_write, .seek = os_host_seek,             \
    .truncate = os_host_truncate, .is_terminal = os_host_is_terminal, .fstat = os_host_fstat,               \
    .getcwd = os_host_getcwd, .real_path = os_host_real_path, .executable_path = os_host_executable_path,   \
    .getenv = os_host_getenv, .sync = os_host_sync, .rmdir = os_host_rmdir, .read_link = os_host_read_link, \
    .chmod = os_host_chmod, .set_times = os_host_set_times

/* Lists an open directory from its start, through os_host's entries. On success the listing owns fd. */
HostDirectory *os_host_adopt_directory(int fd);
