/* Making, removing and changing files by name. */
#include "modules/posix/posix.h"

#include "runtime/library.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static Value path_done(Vm *vm, const Path *path, int result)
{
    path_check(vm, path, result);
    return NONE;
}

static Value paths_done(Vm *vm, const Path *from, const Path *to, int result)
{
    if (result == -1)
        raise_os_error(vm, errno, from->value, to->value);
    return NONE;
}

static int follow_flag(bool follow)
{
    return follow ? 0 : AT_SYMLINK_NOFOLLOW;
}

/* How an audit event shows a dir_fd. */
static Value shown(int directory)
{
    return small_int(directory == AT_FDCWD ? -1 : directory);
}

static Value posix_fspath(Vm *vm, Value module, const Arg *arg)
{
    return path_from_value(vm, arg[0].value);
}

static Value posix_mkdir(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "mkdir", "path", 0);
    int directory = directory_descriptor(vm, arg[2].value);
    mode_t mode = (mode_t)arg[1].index;

    audit(vm, "os.mkdir", ARGS(path.value, small_int(INT_ARG(1)), shown(directory)));
    return path_done(vm, &path,
                     UNLOCKED(vm, directory == AT_FDCWD ? vm->host->mkdir(vm->host, path.text, mode)
                                                        : mkdirat(directory, path.text, mode)));
}

static Value posix_rmdir(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "rmdir", "path", 0);
    int directory = directory_descriptor(vm, arg[1].value);

    audit(vm, "os.rmdir", ARGS(path.value, shown(directory)));
    return path_done(vm, &path,
                     UNLOCKED(vm, directory == AT_FDCWD ? vm->host->rmdir(vm->host, path.text)
                                                        : unlinkat(directory, path.text, AT_REMOVEDIR)));
}

static Value unlink_as(Vm *vm, const char *function, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, function, "path", 0);
    int directory = directory_descriptor(vm, arg[1].value);

    audit(vm, "os.remove", ARGS(path.value, shown(directory)));
    return path_done(vm, &path,
                     UNLOCKED(vm, directory == AT_FDCWD ? vm->host->unlink(vm->host, path.text)
                                                        : unlinkat(directory, path.text, 0)));
}

static Value posix_unlink(Vm *vm, Value module, const Arg *arg)
{
    return unlink_as(vm, "unlink", arg);
}

static Value posix_remove(Vm *vm, Value module, const Arg *arg)
{
    return unlink_as(vm, "remove", arg);
}

static Value rename_as(Vm *vm, const char *function, const Arg *arg)
{
    Path from = path_parse(vm, arg[0].value, function, "src", 0), to = path_parse(vm, arg[1].value, function, "dst", 0);
    int from_directory = directory_descriptor(vm, arg[2].value), to_directory = directory_descriptor(vm, arg[3].value);

    audit(vm, "os.rename", ARGS(from.value, to.value, shown(from_directory), shown(to_directory)));
    if (from_directory == AT_FDCWD && to_directory == AT_FDCWD)
        return paths_done(vm, &from, &to, UNLOCKED(vm, vm->host->rename(vm->host, from.text, to.text)));
    return paths_done(vm, &from, &to, UNLOCKED(vm, renameat(from_directory, from.text, to_directory, to.text)));
}

static Value posix_rename(Vm *vm, Value module, const Arg *arg)
{
    return rename_as(vm, "rename", arg);
}

static Value posix_replace(Vm *vm, Value module, const Arg *arg)
{
    return rename_as(vm, "replace", arg);
}

static Value posix_link(Vm *vm, Value module, const Arg *arg)
{
    Path from = path_parse(vm, arg[0].value, "link", "src", 0), to = path_parse(vm, arg[1].value, "link", "dst", 0);
    int from_directory = directory_descriptor(vm, arg[2].value), to_directory = directory_descriptor(vm, arg[3].value);
    bool follow = arg[4].flag && (from_directory != AT_FDCWD || to_directory != AT_FDCWD);

    audit(vm, "os.link", ARGS(from.value, to.value, shown(from_directory), shown(to_directory)));
    return paths_done(
        vm, &from, &to,
        UNLOCKED(vm, linkat(from_directory, from.text, to_directory, to.text, follow ? AT_SYMLINK_FOLLOW : 0)));
}

static Value posix_symlink(Vm *vm, Value module, const Arg *arg)
{
    Path from = path_parse(vm, arg[0].value, "symlink", "src", 0),
         to = path_parse(vm, arg[1].value, "symlink", "dst", 0);
    int directory = directory_descriptor(vm, arg[3].value);

    audit(vm, "os.symlink", ARGS(from.value, to.value, shown(directory)));
    return paths_done(vm, &from, &to, UNLOCKED(vm, symlinkat(from.text, directory, to.text)));
}

static Value posix_readlink(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "readlink", "path", 0);
    char target[PATH_MAX];
    int directory = directory_descriptor(vm, arg[1].value);
    ssize_t size =
        path_check(vm, &path,
                   UNLOCKED(vm, directory == AT_FDCWD ? vm->host->read_link(vm->host, path.text, target, sizeof target)
                                                      : readlinkat(directory, path.text, target, sizeof target)));

    return path_like(vm, &path, target, (size_t)size);
}

static Value posix_mkfifo(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "mkfifo", "path", 0);
    int directory = directory_descriptor(vm, arg[2].value);

    return none_unless_failed(vm, UNLOCKED(vm, mkfifoat(directory, path.text, (mode_t)arg[1].index)));
}

static Value posix_mknod(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "mknod", "path", 0);
    int directory = directory_descriptor(vm, arg[3].value);

    return none_unless_failed(vm,
                              UNLOCKED(vm, mknodat(directory, path.text, (mode_t)arg[1].index, (dev_t)arg[2].index)));
}

static Value posix_chmod(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "chmod", "path", PATH_OR_DESCRIPTOR);
    int directory = directory_descriptor(vm, arg[2].value);
    mode_t mode = (mode_t)arg[1].index;
    int flags = follow_flag(arg[3].flag);

    audit(vm, "os.chmod", ARGS(path.value, small_int(INT_ARG(1)), shown(directory)));

    int fd = path.text ? -1 : path_descriptor(vm, &path);
    int result = UNLOCKED(vm, !path.text              ? fchmod(fd, mode)
                              : directory == AT_FDCWD ? vm->host->chmod(vm->host, path.text, mode, flags)
                                                      : fchmodat(directory, path.text, mode, flags));

    if (result == -1 && errno == ENOTSUP && !arg[3].flag)
        raise_error(vm, EXC_NotImplementedError, "chmod: follow_symlinks unavailable on this platform");
    return path_done(vm, &path, result);
}

static Value posix_fchmod(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "os.chmod", ARGS(small_int(INT_ARG(0)), small_int(INT_ARG(1)), shown(AT_FDCWD)));
    return none_unless_failed(vm, UNLOCKED(vm, fchmod(INT_ARG(0), (mode_t)arg[1].index)));
}

static Value change_owner(Vm *vm, Path path, const Arg *arg, int directory, bool follow)
{
    uid_t user = id_parse(vm, arg[1].value, "uid");
    gid_t group = id_parse(vm, arg[2].value, "gid");

    audit(vm, "os.chown",
          ARGS(path.value ? path.value : small_int(path.fd), id_value(user), id_value(group), shown(directory)));
    return path_done(vm, &path,
                     UNLOCKED(vm, path.text ? fchownat(directory, path.text, user, group, follow_flag(follow))
                                            : fchown(path.fd, user, group)));
}

static Value posix_chown(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "chown", "path", PATH_OR_DESCRIPTOR);
    return change_owner(vm, path, arg, directory_descriptor(vm, arg[3].value), arg[4].flag);
}

static Value posix_lchown(Vm *vm, Value module, const Arg *arg)
{
    return change_owner(vm, path_parse(vm, arg[0].value, "lchown", "path", 0), arg, AT_FDCWD, false);
}

static Value posix_fchown(Vm *vm, Value module, const Arg *arg)
{
    return change_owner(vm, (Path){.fd = INT_ARG(0)}, arg, AT_FDCWD, true);
}

static struct timespec split_nanoseconds(Vm *vm, Value nanoseconds)
{
    Tuple *parts = as_tuple(binary_op(vm, BINARY_DIVMOD, to_index(vm, nanoseconds), small_int(NANOSECONDS_PER_SECOND)));
    return (struct timespec){to_int64(vm, parts->items[0]), to_int64(vm, parts->items[1])};
}

static Value posix_utime(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "utime", "path", PATH_OR_DESCRIPTOR);
    Value seconds = arg[1].value == NONE ? EMPTY : arg[1].value, nanoseconds = arg[2].value;
    Value given = seconds ? seconds : nanoseconds;
    struct timespec times[2] = {{0, UTIME_NOW}, {0, UTIME_NOW}};
    int directory = directory_descriptor(vm, arg[3].value);

    if (seconds && nanoseconds)
        raise_error(vm, EXC_ValueError, "utime: you may specify either 'times' or 'ns' but not both");
    if (given && (!is_exact_tuple(given) || as_tuple(given)->len != 2))
        raise_error(vm, EXC_TypeError,
                    seconds ? "utime: 'times' must be either a tuple of two ints or None"
                            : "utime: 'ns' must be a tuple of two ints");
    for (size_t i = 0; given && i < 2; i++)
        times[i] = (seconds ? to_timespec : split_nanoseconds)(vm, as_tuple(given)->items[i]);
    audit(vm, "os.utime", ARGS(path.value, arg[1].value, to_value_or_none(nanoseconds), shown(directory)));
    if (!path.text) {
        int fd = path_descriptor(vm, &path);
        return none_unless_failed(vm, UNLOCKED(vm, futimens(fd, times)));
    }

    int flags = follow_flag(arg[4].flag);
    return path_done(vm, &path,
                     UNLOCKED(vm, directory == AT_FDCWD ? vm->host->set_times(vm->host, path.text, times, flags)
                                                        : utimensat(directory, path.text, times, flags)));
}

static Value posix_truncate(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "truncate", "path", PATH_OR_DESCRIPTOR);
    off_t size = to_int64(vm, arg[1].value);

    audit(vm, "os.truncate", ARGS(path.value, arg[1].value));
    if (!path.text)
        return none_unless_failed(vm, UNLOCKED(vm, vm->host->truncate(vm->host, path.fd, size)));

    /* Closing a descriptor gives up the process's record locks on the file, so only the host table's way opens one. */
    if (!is_sandboxed(vm) && !library_relative_path(path.text)) {
        return path_done(vm, &path, UNLOCKED(vm, truncate(path.text, size)));
    }

    int fd = (int)path_check(vm, &path, descriptor_open(vm, path.text, O_WRONLY | O_NONBLOCK, 0));
    int result = UNLOCKED(vm, vm->host->truncate(vm->host, fd, size)), error = errno;
    vm->host->close(vm->host, fd);
    errno = error;
    return path_done(vm, &path, result);
}

static Value posix_chdir(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "chdir", "path", PATH_OR_DESCRIPTOR);

    audit(vm, "os.chdir", ARGS(path.value));
    return path_done(vm, &path, UNLOCKED(vm, path.text ? chdir(path.text) : fchdir(path.fd)));
}

static Value posix_chroot(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "chroot", "path", 0);
    return path_done(vm, &path, UNLOCKED(vm, chroot(path.text)));
}

static Value posix_fchdir(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "os.chdir", ARGS(arg[0].value));

    int fd = descriptor_of(vm, arg[0].value);
    return none_unless_failed(vm, UNLOCKED(vm, fchdir(fd)));
}

static const char *working_directory(Vm *vm)
{
    for (size_t size = 256;; size *= 4) {
        char *path = heap_payload(vm, size);
        if (UNLOCKED(vm, vm->host->getcwd(vm->host, path, size)))
            return path;
        if (errno != ERANGE)
            raise_errno(vm);
    }
}

static Value posix_getcwd(Vm *vm, Value module, const Arg *arg)
{
    return os_text(vm, working_directory(vm));
}

static Value posix_getcwdb(Vm *vm, Value module, const Arg *arg)
{
    const char *path = working_directory(vm);
    return to_value(bytes_new(vm, path, strlen(path)));
}

static Value posix_umask(Vm *vm, Value module, const Arg *arg)
{
    return small_int(umask((mode_t)arg[0].index));
}

static const Method functions[] = {
    {"fspath(path)", posix_fspath, "Return the str or bytes that a path stands for."},
    {"mkdir(path, mode: int = 511, *, dir_fd = None)", posix_mkdir, "Make a directory."},
    {"rmdir(path, *, dir_fd = None)", posix_rmdir, "Remove an empty directory."},
    {"unlink(path, *, dir_fd = None)", posix_unlink, "Remove a file."},
    {"remove(path, *, dir_fd = None)", posix_remove, "Remove a file."},
    {"rename(src, dst, *, src_dir_fd = None, dst_dir_fd = None)", posix_rename,
     "Give a file or directory another name."},
    {"replace(src, dst, *, src_dir_fd = None, dst_dir_fd = None)", posix_replace,
     "Rename src to dst, which is replaced if it exists."},
    {"link(src, dst, *, src_dir_fd = None, dst_dir_fd = None, follow_symlinks: bool = True)", posix_link,
     "Make dst a hard link to src."},
    {"symlink(src, dst, target_is_directory = False, *, dir_fd = None)", posix_symlink,
     "Make dst a symbolic link to src."},
    {"readlink(path, *, dir_fd = None)", posix_readlink, "Return what a symbolic link points to."},
    {"mkfifo(path, mode: int = 438, *, dir_fd = None)", posix_mkfifo, "Make a named pipe."},
    {"mknod(path, mode: int = 384, device: index = 0, *, dir_fd = None)", posix_mknod,
     "Make a file of the kind that mode says."},
    {"chmod(path, mode: int, *, dir_fd = None, follow_symlinks: bool = True)", posix_chmod,
     "Set a file's permissions."},
    {"fchmod(fd: int, mode: int)", posix_fchmod, "Set an open file's permissions."},
    {"chown(path, uid, gid, *, dir_fd = None, follow_symlinks: bool = True)", posix_chown,
     "Set a file's owner and group; -1 leaves one as it is."},
    {"lchown(path, uid, gid)", posix_lchown, "Set the owner and group of a file, or of a symbolic link itself."},
    {"fchown(fd: int, uid, gid)", posix_fchown, "Set an open file's owner and group."},
    {"utime(path, times = None, *, ns = ?, dir_fd = None, follow_symlinks: bool = True)", posix_utime,
     "Set when a file was last read and changed: in seconds, in nanoseconds, or by default to now."},
    {"truncate(path, length)", posix_truncate, "Cut or extend a file to length bytes."},
    {"ftruncate(fd, length, /)", posix_truncate, "Cut or extend an open file to length bytes."},
    {"chdir(path)", posix_chdir, "Change the working directory."},
    {"chroot(path)", posix_chroot, "Make a directory this process's root."},
    {"fchdir(fd)", posix_fchdir, "Make an open directory the working one."},
    {"getcwd()", posix_getcwd, "Return the working directory."},
    {"getcwdb()", posix_getcwdb, "Return the working directory as bytes."},
    {"umask(mask: int, /)", posix_umask, "Set the permissions that new files don't get, and return the old mask."},
    {0},
};

void posix_add_files(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
}
