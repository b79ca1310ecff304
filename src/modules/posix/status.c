/* stat and its relatives. */
#include "modules/posix/posix.h"

#include "runtime/library.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { WHOLE_TIMES = 7, FLOAT_TIMES = 10 };

/* One made from ten numbers has its whole seconds as its float times too. */
static void complete_stat_result(Vm *vm, Tuple *instance)
{
    for (size_t i = 0; i < 3; i++) {
        if (instance->items[FLOAT_TIMES + i] == NONE)
            tuple_set(vm, instance, FLOAT_TIMES + i, instance->items[WHOLE_TIMES + i]);
    }
}

const StructSequenceSpec stat_result_spec = {
    .name = "os.stat_result",
    .doc = "What the system knows of a file.",
    .fields = "st_mode st_ino st_dev st_nlink st_uid st_gid st_size _ _ _ st_atime st_mtime st_ctime "
              "st_atime_ns st_mtime_ns st_ctime_ns st_blksize st_blocks st_rdev",
    .visible = 10,
    .complete = complete_stat_result,
};

static const StructSequenceSpec statvfs_result_spec = {
    .name = "os.statvfs_result",
    .doc = "What the system knows of a file system.",
    .fields = "f_bsize f_frsize f_blocks f_bfree f_bavail f_files f_ffree f_favail f_flag f_namemax f_fsid",
    .visible = 10,
};

static Value float_time(Vm *vm, struct timespec time)
{
    return float_new(vm, (double)time.tv_sec + (double)time.tv_nsec * 1e-9);
}

static Value nanosecond_time(Vm *vm, struct timespec time)
{
    __int128 total = (__int128)time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec;
    return total == (int64_t)total ? int_from_int64(vm, (int64_t)total)
                                   : int_from_bytes(vm, (uint8_t *)&total, sizeof total, true, true);
}

Value stat_result_new(Vm *vm, const struct stat *status)
{
    Value fields[] = {
        small_int(status->st_mode),
        int_from_uint64(vm, status->st_ino),
        int_from_uint64(vm, status->st_dev),
        int_from_uint64(vm, status->st_nlink),
        id_value(status->st_uid),
        id_value(status->st_gid),
        int_from_int64(vm, status->st_size),
        int_from_int64(vm, status->st_atim.tv_sec),
        int_from_int64(vm, status->st_mtim.tv_sec),
        int_from_int64(vm, status->st_ctim.tv_sec),
        float_time(vm, status->st_atim),
        float_time(vm, status->st_mtim),
        float_time(vm, status->st_ctim),
        nanosecond_time(vm, status->st_atim),
        nanosecond_time(vm, status->st_mtim),
        nanosecond_time(vm, status->st_ctim),
        small_int(status->st_blksize),
        small_int(status->st_blocks),
        int_from_uint64(vm, status->st_rdev),
    };
    return struct_sequence_new(vm, &stat_result_spec, fields);
}

int path_status(Vm *vm, int directory, const char *path, bool follow, struct stat *status)
{
    if (directory != AT_FDCWD)
        return UNLOCKED(vm, fstatat(directory, path, status, follow ? 0 : AT_SYMLINK_NOFOLLOW));
    return UNLOCKED(vm, (follow ? vm->host->stat : vm->host->lstat)(vm->host, path, status));
}

static Value describe(Vm *vm, Path path, int directory, bool follow)
{
    struct stat status;

    if (!path.text && directory != AT_FDCWD)
        raise_error(vm, EXC_ValueError, "stat: can't specify dir_fd without matching path");
    if (!path.text && !follow)
        raise_error(vm, EXC_ValueError, "stat: cannot use fd and follow_symlinks together");
    path_check(vm, &path,
               path.text ? path_status(vm, directory, path.text, follow, &status)
                         : UNLOCKED(vm, vm->host->fstat(vm->host, path.fd, &status)));
    return stat_result_new(vm, &status);
}

static Value posix_stat(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "stat", "path", PATH_OR_DESCRIPTOR);
    return describe(vm, path, directory_descriptor(vm, arg[1].value), arg[2].flag);
}

static Value posix_lstat(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "lstat", "path", 0);
    return describe(vm, path, directory_descriptor(vm, arg[1].value), false);
}

static Value posix_fstat(Vm *vm, Value module, const Arg *arg)
{
    return describe(vm, (Path){.fd = INT_ARG(0)}, AT_FDCWD, true);
}

static Value posix_access(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "access", "path", 0);
    int flags = (arg[3].flag ? AT_EACCESS : 0) | (arg[4].flag ? 0 : AT_SYMLINK_NOFOLLOW);
    struct stat status;

    if (library_relative_path(path.text))
        return bool_value(vm->host->stat(vm->host, path.text, &status) == 0 &&
                          !(INT_ARG(1) & (S_ISDIR(status.st_mode) ? W_OK : W_OK | X_OK)));

    int directory = directory_descriptor(vm, arg[2].value);
    return bool_value(UNLOCKED(vm, directory == AT_FDCWD ? vm->host->access(vm->host, path.text, INT_ARG(1), flags)
                                                         : faccessat(directory, path.text, INT_ARG(1), flags)) == 0);
}

static Value posix_statvfs(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "statvfs", "path", PATH_OR_DESCRIPTOR);
    struct statvfs status;

    path_check(vm, &path, UNLOCKED(vm, path.text ? statvfs(path.text, &status) : fstatvfs(path.fd, &status)));
    uint64_t numbers[] = {status.f_bsize,  status.f_frsize,  status.f_blocks, status.f_bfree,
                          status.f_bavail, status.f_files,   status.f_ffree,  status.f_favail,
                          status.f_flag,   status.f_namemax, status.f_fsid};
    Value fields[COUNT_OF(numbers)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        fields[i] = int_from_uint64(vm, numbers[i]);
    return struct_sequence_new(vm, &statvfs_result_spec, fields);
}

/* -1 is NODEV. */
static dev_t device_part(Vm *vm, ptrdiff_t number, dev_t largest)
{
    if (number < -1 || (number > 0 && (dev_t)number > largest))
        raise_error(vm, EXC_OverflowError, "a device number is out of range");
    return (dev_t)number;
}

static Value posix_major(Vm *vm, Value module, const Arg *arg)
{
    return id_value(major(device_part(vm, arg[0].index, UINT64_MAX)));
}

static Value posix_minor(Vm *vm, Value module, const Arg *arg)
{
    return id_value(minor(device_part(vm, arg[0].index, UINT64_MAX)));
}

static Value posix_makedev(Vm *vm, Value module, const Arg *arg)
{
    dev_t device = makedev(device_part(vm, arg[0].index, UINT32_MAX), device_part(vm, arg[1].index, UINT32_MAX));

    return device == (dev_t)-1 ? small_int(-1) : int_from_uint64(vm, device);
}

static const Method functions[] = {
    {"stat(path, *, dir_fd = None, follow_symlinks: bool = True)", posix_stat,
     "Describe a file, by path or descriptor."},
    {"lstat(path, *, dir_fd = None)", posix_lstat, "Describe a file, or a symbolic link itself."},
    {"fstat(fd: int)", posix_fstat, "Describe an open file."},
    {"access(path, mode: int, *, dir_fd = None, effective_ids: bool = False, follow_symlinks: bool = True)",
     posix_access, "Return whether the user may use the file as mode says: F_OK, or any of R_OK, W_OK and X_OK."},
    {"statvfs(path)", posix_statvfs, "Describe the file system that holds a file."},
    {"fstatvfs(fd, /)", posix_statvfs, "Describe the file system that holds an open file."},
    {"major(device: index, /)", posix_major, "Return the major part of a device number."},
    {"minor(device: index, /)", posix_minor, "Return the minor part of a device number."},
    {"makedev(major: index, minor: index, /)", posix_makedev, "Return the device number with these parts."},
    {0},
};

void posix_add_status(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
    module_add_record(vm, module, &stat_result_spec);
    module_add_record(vm, module, &statvfs_result_spec);
}
