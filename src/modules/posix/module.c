/* The posix module, behind os: its constants, and the conversions that its functions share. */
#include "modules/posix/posix.h"

#include "object/codec.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

static int descriptor_number(Vm *vm, Value argument)
{
    if (is_bool(argument))
        warn(vm, EXC_RuntimeWarning, 1, "bool is used as a file descriptor");
    ptrdiff_t number = to_ptrdiff_clamped(vm, argument);
    if (number != (int)number)
        raise_error(vm, EXC_OverflowError, number > 0 ? "fd is greater than maximum" : "fd is less than minimum");
    return (int)number;
}

Path path_parse(Vm *vm, Value argument, const char *function, const char *parameter, unsigned accepted)
{
    static const char *const kinds[] = {" or os.PathLike", ", os.PathLike or integer", ", os.PathLike or None",
                                        ", os.PathLike, integer or None"};

    Value subject = argument;

    gc_settle(vm, STAKE_ACTION, subject);
    if (argument == NONE && (accepted & PATH_OR_NONE))
        return (Path){NONE, bytes_new(vm, ".", 1)->data, -1};
    if (!is_str(argument) && !is_bytes(argument)) {
        if ((accepted & PATH_OR_DESCRIPTOR) && has_index(vm, argument))
            return (Path){argument, NULL, descriptor_number(vm, argument)};
        Value method = type_lookup(vm, type_of(vm, argument), NAME("__fspath__"));
        if (!method || method == NONE)
            raise_error(vm, EXC_TypeError, "%s: %s should be string, bytes%s, not %U", function, parameter,
                        kinds[accepted], type_of(vm, argument)->name);
        argument = path_from_value(vm, argument);
    }
    Bytes *bytes = is_str(argument) ? str_encode(vm, as_str(argument), NULL, "surrogateescape") : as_bytes(argument);
    if (strlen(bytes->data) != bytes->size)
        raise_error(vm, EXC_ValueError, "%s: embedded null character in %s", function, parameter);
    io_settle_path(vm, bytes->data, subject);
    return (Path){argument, bytes->data, -1};
}

ssize_t path_check(Vm *vm, const Path *path, ssize_t result)
{
    if (result == -1)
        raise_os_error(vm, errno, path->value, EMPTY);
    return result;
}

Value path_like(Vm *vm, const Path *path, const char *name, size_t size)
{
    return is_bytes(path->value) ? to_value(bytes_new(vm, name, size)) : to_value(str_from_os(vm, name, size));
}

int directory_descriptor(Vm *vm, Value argument)
{
    if (argument == NONE)
        return AT_FDCWD;
    if (!has_index(vm, argument))
        raise_error(vm, EXC_TypeError, "argument should be integer or None, not %T", argument);
    require_grant(vm, GRANT_ALL, "dir_fd");
    return descriptor_number(vm, argument);
}

uint32_t id_parse(Vm *vm, Value argument, const char *what)
{
    if (!has_index(vm, argument))
        raise_error(vm, EXC_TypeError, "%s should be integer, not %T", what, argument);
    ptrdiff_t id = to_ptrdiff_clamped(vm, argument);
    if (id < -1 || id >= UINT32_MAX)
        raise_error(vm, EXC_OverflowError, id < 0 ? "%s is less than minimum" : "%s is greater than maximum", what);
    return (uint32_t)id;
}

Value id_value(uint32_t id)
{
    return small_int(id == UINT32_MAX ? -1 : (int64_t)id);
}

Value int_unless_errno(Vm *vm, long result)
{
    if (result == -1 && errno)
        raise_errno(vm);
    return int_from_int64(vm, result);
}

char **text_array(Vm *vm, Value iterable)
{
    Tuple *items = tuple_from_iterable(vm, iterable);
    char **array = heap_scratch(vm, (items->len + 1) * sizeof *array);

    for (size_t i = 0; i < items->len; i++)
        array[i] = (char *)path_bytes(vm, path_from_value(vm, items->items[i]));
    return array;
}

// clang-format off
#define C(name) {#name, name}
static const IntConstant constants[] = {
    C(F_OK), C(R_OK), C(W_OK), C(X_OK), C(NGROUPS_MAX), C(TMP_MAX), C(SEEK_DATA), C(SEEK_HOLE),
    C(O_RDONLY), C(O_WRONLY), C(O_RDWR), C(O_ACCMODE), C(O_APPEND), C(O_ASYNC), C(O_CLOEXEC), C(O_CREAT), C(O_DIRECT),
    C(O_DIRECTORY), C(O_DSYNC), C(O_EXCL), C(O_FSYNC), C(O_LARGEFILE), C(O_NDELAY), C(O_NOATIME), C(O_NOCTTY),
    C(O_NOFOLLOW), C(O_NONBLOCK), C(O_PATH), C(O_RSYNC), C(O_SYNC), C(O_TMPFILE), C(O_TRUNC),
    C(F_LOCK), C(F_TLOCK), C(F_ULOCK), C(F_TEST), C(MFD_CLOEXEC), C(MFD_ALLOW_SEALING), C(ST_RDONLY), C(ST_NOSUID),
    C(WNOHANG), C(WUNTRACED), C(WCONTINUED), C(WEXITED), C(WNOWAIT), C(WSTOPPED), C(P_ALL), C(P_PID), C(P_PGID),
    C(CLD_EXITED), C(CLD_KILLED), C(CLD_DUMPED), C(CLD_TRAPPED), C(CLD_STOPPED), C(CLD_CONTINUED),
    C(ST_APPEND), C(ST_MANDLOCK), C(ST_NOATIME), C(ST_NODEV), C(ST_NODIRATIME), C(ST_NOEXEC), C(ST_RELATIME),
    C(ST_SYNCHRONOUS), C(ST_WRITE), C(POSIX_FADV_DONTNEED), C(POSIX_FADV_NOREUSE), C(POSIX_FADV_NORMAL),
    C(POSIX_FADV_RANDOM), C(POSIX_FADV_SEQUENTIAL), C(POSIX_FADV_WILLNEED), C(P_PIDFD), C(RTLD_DEEPBIND),
    C(EX_OK), C(EX_USAGE), C(EX_DATAERR), C(EX_NOINPUT), C(EX_NOUSER), C(EX_NOHOST), C(EX_UNAVAILABLE), C(EX_SOFTWARE),
    C(EX_OSERR), C(EX_OSFILE), C(EX_CANTCREAT), C(EX_IOERR), C(EX_TEMPFAIL), C(EX_PROTOCOL), C(EX_NOPERM), C(EX_CONFIG),
    C(RTLD_LAZY), C(RTLD_NOW), C(RTLD_GLOBAL), C(RTLD_LOCAL), C(RTLD_NODELETE), C(RTLD_NOLOAD),
    {0},
};
#undef C

/* os works out from these which functions take a descriptor, dir_fd or follow_symlinks. */
static const char *const abilities[] = {
    "HAVE_FACCESSAT", "HAVE_FCHDIR", "HAVE_FCHMOD", "HAVE_FCHMODAT", "HAVE_FCHOWN", "HAVE_FCHOWNAT", "HAVE_FEXECVE",
    "HAVE_FPATHCONF",
    "HAVE_FDOPENDIR", "HAVE_FSTATAT", "HAVE_FSTATVFS", "HAVE_FTRUNCATE", "HAVE_FUTIMENS", "HAVE_LINKAT", "HAVE_LCHOWN",
    "HAVE_LSTAT", "HAVE_MKDIRAT", "HAVE_MKFIFOAT", "HAVE_MKNODAT", "HAVE_OPENAT", "HAVE_READLINKAT", "HAVE_RENAMEAT",
    "HAVE_SYMLINKAT", "HAVE_UNLINKAT", "HAVE_UTIMENSAT",
};
// clang-format on

static void posix_populate(Vm *vm, Module *module)
{
    List *names = list_new(vm, COUNT_OF(abilities));

    for (size_t i = 0; i < COUNT_OF(abilities) && !is_sandboxed(vm); i++)
        list_append(vm, names, to_value(str_from_text(vm, abilities[i])));
    module_add(vm, module, "_have_functions", to_value(names));
    module_add(vm, module, "error", to_value(exception_type(vm, EXC_OSError)));
    module_add_constants(vm, module, constants);
    posix_add_status(vm, module);
    posix_add_files(vm, module);
    posix_add_paths(vm, module);
    posix_add_directories(vm, module);
    posix_add_descriptors(vm, module);
    posix_add_processes(vm, module);
    posix_add_environment(vm, module);
    posix_add_configuration(vm, module);
    posix_add_terminals(vm, module);
    posix_add_spawn(vm, module);
    posix_add_scheduling(vm, module);
    if (!is_sandboxed(vm)) /* shutil copies extended attributes if these functions exist */
        posix_add_linux(vm, module);
}

const ModuleSpec posix_module = {
    .name = "posix",
    .doc = "The operating system's calls. Import os, which gives all of these and more.",
    .populate = posix_populate,
};
