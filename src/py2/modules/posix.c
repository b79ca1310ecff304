/* posix. It raises OSError where the core has IOError, and a child process inherits the descriptors that it makes. */
#include <errno.h>

#include "object/gate.h"
#include "py2/exceptions.h"
#include "py2/file.h"
#include "py2/modules/adapter.h"
#include "py2/text/strings.h"

static Value call_core(Vm *vm, const char *name, const Args *args)
{
    return call(vm, core_attribute(vm, "posix", name), args);
}

/* A NUL in a name is a TypeError. */
static void raise_posix_error(Vm *vm, Value exception)
{
    if (exception_is(vm, exception, EXC_ValueError) && strstr(str_text(vm, value_str(vm, exception)), "embedded null"))
        raise_error(vm, EXC_TypeError, "must be encoded string without null bytes, not str");
    raise_as_os_error(vm, exception);
}

/* A descriptor, or a tuple of them. */
static Value make_inheritable(Vm *vm, Value made)
{
    if (!is_tuple(made)) {
        if (!is_sandboxed(vm))
            call_core(vm, "set_inheritable", ARGS(made, TRUE));
        return made;
    }
    FOR_EACH(vm, fd, made)
    make_inheritable(vm, fd);
    return made;
}

/* A name that is not UTF-8 stays a str. */
static Value decode_name(Vm *vm, Value name)
{
    Value decoded =
        call_catching(vm, EXC_UnicodeDecodeError, to_value(unicode_type(vm)), ARGS(name, to_value(NAME("utf-8"))));

    return decoded ? decoded : name;
}

static Value posix_listdir(Vm *vm, Value self, const Arg *arg)
{
    List *names = as_list(call_core(vm, "listdir", ARGS(arg[0].value)));

    for (size_t i = 0; is_unicode(arg[0].value) && i < names->len; i++)
        gc_store(vm, names, &names->items[i], decode_name(vm, names->items[i]));
    return to_value(names);
}

static Value posix_readlink(Vm *vm, Value self, const Arg *arg)
{
    Value target = call_core(vm, "readlink", ARGS(arg[0].value));

    return is_unicode(arg[0].value) ? decode_name(vm, target) : target;
}

static Value posix_getcwdu(Vm *vm, Value self, const Arg *arg)
{
    return string_to_unicode(vm, call_core(vm, "getcwd", NO_ARGS), "utf-8", NULL);
}

static Value posix_fdopen(Vm *vm, Value self, const Arg *arg)
{
    call_core(vm, "fstat", ARGS(small_int(arg[0].index)));
    return to_value(
        file_from_descriptor(vm, (int)arg[0].index, to_value(NAME("<fdopen>")), arg[1].text, (int)arg[2].index, true));
}

static Value posix_tmpfile(Vm *vm, Value self, const Arg *arg)
{
    int fd = to_c_int(vm, call_core(vm, "memfd_create", ARGS(to_value(NAME("tmpfile")))));

    return to_value(file_from_descriptor(vm, fd, to_value(NAME("<tmpfile>")), "w+b", -1, true));
}

/* self is the child's process id. */
static Value wait_for_command(Vm *vm, Value self, const Arg *arg)
{
    Value status = as_tuple(call_core(vm, "waitpid", ARGS(self, small_int(0))))->items[1];

    return status == small_int(0) ? NONE : status;
}

static Value posix_popen(Vm *vm, Value self, const Arg *arg)
{
    static const Method closer = {"close()", wait_for_command};
    bool reads = arg[1].text[0] == 'r';

    if (!reads && arg[1].text[0] != 'w')
        raise_os_error(vm, EINVAL, EMPTY, EMPTY);

    const Tuple *ends = as_tuple(call_core(vm, "pipe", NO_ARGS));
    File *file = file_from_descriptor(vm, to_c_int(vm, ends->items[!reads]), arg[0].value, reads ? "r" : "w",
                                      (int)arg[2].index, true);
    Value start = import_attribute(vm, "_krait.shell", "start");
    Value child = CALL(vm, start, arg[0].value, ends->items[reads], small_int(reads));

    gc_set(vm, file, closer, native_new(vm, &closer, child));
    return to_value(file);
}

static Value posix_stat_float_times(Vm *vm, Value self, const Arg *arg)
{
    if (!arg[0].value)
        return TRUE;
    if (!value_truth(vm, arg[0].value))
        raise_error(vm, EXC_NotImplementedError, "the times of a stat_result are always floats; index it for ints");
    return NONE;
}

static const Method posix_functions[] = {
    {"fdopen(fd: int, mode: text = 'r', bufsize: int = -1, /)", posix_fdopen, "A file that owns the descriptor."},
    {"getcwdu()", posix_getcwdu, "The working directory, as unicode."},
    {"listdir(path, /)", posix_listdir, "The names in a directory; as unicode if the path is."},
    {"popen(command, mode: text = 'r', bufsize: int = -1, /)", posix_popen, "A pipe to or from a shell command."},
    {"readlink(path, /)", posix_readlink, "Where a symbolic link leads."},
    {"stat_float_times(newval = ?, /)", posix_stat_float_times, "Whether stat gives times as floats: it does."},
    {"tmpfile()", posix_tmpfile, "A file with no name, open for reading and writing."},
    {0},
};

static void posix_populate(Vm *vm, Module *module)
{
    static const CallConversion plain = {.raise = raise_posix_error};
    static const CallConversion inheritable = {.result = make_inheritable}, unnamed = {.result = as_plain_tuple};

    convert_functions(vm, module, "fdopen getcwdu listdir popen readlink tmpfile", &plain);
    convert_functions(vm, module, "dup open openpty pipe", &inheritable);
    convert_functions(vm, module, "times uname", &unnamed);
    module_add(vm, module, "environ", strings_canonical_within(vm, core_attribute(vm, "posix", "environ")));
    module_add(vm, module, "error", import_attribute(vm, "exceptions", "OSError"));
}

const ModuleAdapter posix_adapters[] = {
    {
        {"posix", .functions = posix_functions, .populate = posix_populate},
        .kept = "_exit abort confstr_names pathconf_names stat_result statvfs_result sysconf_names getegid geteuid "
                "getgid getpgrp getpid getppid getuid isatty major makedev minor strerror umask",
        .converted = "access chdir chmod chown chroot close closerange confstr ctermid dup dup2 execv execve fchdir "
                     "fchmod fchown fdatasync fork forkpty fpathconf fstat fstatvfs fsync ftruncate getcwd getgroups "
                     "getloadavg getlogin getpgid getresgid getresuid getsid initgroups kill killpg lchown link lseek "
                     "lstat mkdir mkfifo mknod nice open openpty pathconf pipe putenv read remove rename rmdir "
                     "setegid seteuid setgid setgroups setpgid setpgrp setregid setresgid setresuid setreuid setsid "
                     "setuid stat statvfs symlink sysconf system tcgetpgrp tcsetpgrp times ttyname uname unlink "
                     "unsetenv urandom utime wait wait3 wait4 waitpid write",
        .conversion = {.raise = raise_posix_error},
    },
    {{"pwd"}, .kept = "getpwall getpwnam getpwuid struct_passwd"},
    {{"grp"}, .kept = "getgrall getgrgid getgrnam struct_group"},
    {{"resource"}, .kept = "error getpagesize getrlimit getrusage setrlimit struct_rusage"},
    {{"termios"}, .kept = "error tcdrain tcflow tcflush tcgetattr tcsendbreak tcsetattr"},
    {{"fcntl"}, .kept = "fcntl flock ioctl lockf"},
    {{"errno"}, .kept = "errorcode"},
    {{0}},
};
