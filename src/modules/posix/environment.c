/* The process's surroundings: its variables, its identity and the machine. */
#include "modules/posix/posix.h"

#include "runtime/runtime.h"
#include "runtime/variables.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

static Value environment_new(Vm *vm)
{
    Dict *variables = dict_new(vm);

    for (char **entry = vm->host->withheld & GRANT_ENV ? NULL : environ; entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals)
            continue;
        Value name = to_value(bytes_new(vm, *entry, (size_t)(equals - *entry)));
        dict_set_default(vm, variables, name, to_value(bytes_new(vm, equals + 1, strlen(equals + 1))));
    }
    return to_value(variables);
}

static Value posix_putenv(Vm *vm, Value module, const Arg *arg)
{
    const char *name = path_bytes(vm, path_from_value(vm, arg[0].value));
    const char *value = path_bytes(vm, path_from_value(vm, arg[1].value));

    if (strchr(name, '='))
        raise_error(vm, EXC_ValueError, "illegal environment variable name");
    audit(vm, "os.putenv", ARGS(arg[0].value, arg[1].value));
    return none_unless_failed(vm, variable_set(vm, name, value) ? 0 : -1);
}

static Value posix_unsetenv(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "os.unsetenv", ARGS(arg[0].value));
    return none_unless_failed(vm, variable_set(vm, path_bytes(vm, path_from_value(vm, arg[0].value)), NULL) ? 0 : -1);
}

/* ---- Identity ---- */

#define ID_GETTER(call)                                             \
    static Value posix_##call(Vm *vm, Value module, const Arg *arg) \
    {                                                               \
        return id_value((uint32_t)call());                          \
    }

ID_GETTER(getpid)
ID_GETTER(getppid)
ID_GETTER(getpgrp)
ID_GETTER(getuid)
ID_GETTER(geteuid)
ID_GETTER(getgid)
ID_GETTER(getegid)

#define ID_SETTER(call, what)                                                  \
    static Value posix_##call(Vm *vm, Value module, const Arg *arg)            \
    {                                                                          \
        return none_unless_failed(vm, call(id_parse(vm, arg[0].value, what))); \
    }

ID_SETTER(setuid, "uid")
ID_SETTER(seteuid, "uid")
ID_SETTER(setgid, "gid")
ID_SETTER(setegid, "gid")

static Value posix_setreuid(Vm *vm, Value module, const Arg *arg)
{
    uid_t real = id_parse(vm, arg[0].value, "uid");
    return none_unless_failed(vm, setreuid(real, id_parse(vm, arg[1].value, "uid")));
}

static Value posix_setregid(Vm *vm, Value module, const Arg *arg)
{
    gid_t real = id_parse(vm, arg[0].value, "gid");
    return none_unless_failed(vm, setregid(real, id_parse(vm, arg[1].value, "gid")));
}

static Value get_three_ids(Vm *vm, __typeof__(getresuid) get)
{
    uint32_t real, effective, saved;

    check_result(vm, get(&real, &effective, &saved));
    return TUPLE(vm, id_value(real), id_value(effective), id_value(saved));
}

static Value set_three_ids(Vm *vm, __typeof__(setresuid) set, const Arg *arg, const char *what)
{
    uint32_t real = id_parse(vm, arg[0].value, what), effective = id_parse(vm, arg[1].value, what);

    return none_unless_failed(vm, set(real, effective, id_parse(vm, arg[2].value, what)));
}

static Value posix_getresuid(Vm *vm, Value module, const Arg *arg)
{
    return get_three_ids(vm, getresuid);
}

static Value posix_getresgid(Vm *vm, Value module, const Arg *arg)
{
    return get_three_ids(vm, getresgid);
}

static Value posix_setresuid(Vm *vm, Value module, const Arg *arg)
{
    return set_three_ids(vm, setresuid, arg, "uid");
}

static Value posix_setresgid(Vm *vm, Value module, const Arg *arg)
{
    return set_three_ids(vm, setresgid, arg, "gid");
}

static Value group_list(Vm *vm, const gid_t *groups, ssize_t count)
{
    List *list = list_new(vm, (size_t)check_result(vm, count));

    for (ssize_t i = 0; i < count; i++)
        list_append(vm, list, id_value(groups[i]));
    return to_value(list);
}

static Value posix_getgroups(Vm *vm, Value module, const Arg *arg)
{
    int room = (int)check_result(vm, getgroups(0, NULL)) + 1;
    gid_t *groups = heap_payload(vm, (size_t)room * sizeof *groups);

    return group_list(vm, groups, getgroups(room, groups));
}

static Value posix_getgrouplist(Vm *vm, Value module, const Arg *arg)
{
    int room = NGROUPS_MAX + 1;
    gid_t *groups = heap_payload(vm, (size_t)room * sizeof *groups);
    gid_t group = id_parse(vm, arg[1].value, "gid");

    return group_list(vm, groups, UNLOCKED(vm, getgrouplist(arg[0].text, group, groups, &room)));
}

static Value posix_initgroups(Vm *vm, Value module, const Arg *arg)
{
    const char *user = path_bytes(vm, path_from_value(vm, arg[0].value));

    return none_unless_failed(vm, initgroups(user, id_parse(vm, arg[1].value, "gid")));
}

gid_t *group_array(Vm *vm, Value groups, size_t *count)
{
    Tuple *items = tuple_from_iterable(vm, groups);
    gid_t *array = heap_payload(vm, (items->len + 1) * sizeof *array);

    for (*count = 0; *count < items->len; (*count)++)
        array[*count] = id_parse(vm, items->items[*count], "gid");
    return array;
}

static Value posix_setgroups(Vm *vm, Value module, const Arg *arg)
{
    size_t count;
    const gid_t *groups = group_array(vm, arg[0].value, &count);

    return none_unless_failed(vm, setgroups(count, groups));
}

static Value posix_getlogin(Vm *vm, Value module, const Arg *arg)
{
    char name[256];
    int error = UNLOCKED(vm, getlogin_r(name, sizeof name));

    if (error)
        raise_os_error(vm, error, EMPTY, EMPTY);
    return os_text(vm, name);
}

static Value posix_getpgid(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(vm, getpgid(INT_ARG(0))));
}

static Value posix_setpgid(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, setpgid(INT_ARG(0), INT_ARG(1)));
}

static Value posix_setpgrp(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, setpgid(0, 0));
}

static Value posix_getsid(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(vm, getsid(INT_ARG(0))));
}

static Value posix_setsid(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, setsid());
}

/* ---- The machine ---- */

static const StructSequenceSpec uname_result_spec = {
    .name = "posix.uname_result",
    .doc = "The names of the system and the machine.",
    .fields = "sysname nodename release version machine",
};

static const StructSequenceSpec times_result_spec = {
    .name = "posix.times_result",
    .doc = "The seconds of processor time that a process and its children have used, and of real time.",
    .fields = "user system children_user children_system elapsed",
};

static Value posix_uname(Vm *vm, Value module, const Arg *arg)
{
    struct utsname names;

    check_result(vm, uname(&names));
    Value fields[] = {os_text(vm, names.sysname), os_text(vm, names.nodename), os_text(vm, names.release),
                      os_text(vm, names.version), os_text(vm, names.machine)};
    return struct_sequence_new(vm, &uname_result_spec, fields);
}

static Value posix_times(Vm *vm, Value module, const Arg *arg)
{
    struct tms used;
    clock_t elapsed = times(&used),
            ticks[] = {used.tms_utime, used.tms_stime, used.tms_cutime, used.tms_cstime, elapsed};
    Value fields[COUNT_OF(ticks)];

    for (size_t i = 0; i < COUNT_OF(ticks); i++)
        fields[i] = float_new(vm, (double)ticks[i] / (double)sysconf(_SC_CLK_TCK));
    return struct_sequence_new(vm, &times_result_spec, fields);
}

static Value posix_cpu_count(Vm *vm, Value module, const Arg *arg)
{
    long count = vm->config->cpu_count ? vm->config->cpu_count : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? small_int(count) : NONE;
}

static Value posix_getloadavg(Vm *vm, Value module, const Arg *arg)
{
    double loads[3];

    if (getloadavg(loads, 3) != 3)
        raise_error(vm, EXC_OSError, "Load averages are unobtainable");
    return TUPLE(vm, float_new(vm, loads[0]), float_new(vm, loads[1]), float_new(vm, loads[2]));
}

static Value posix_strerror(Vm *vm, Value module, const Arg *arg)
{
    return os_text(vm, strerror(INT_ARG(0)));
}

static Value posix_urandom(Vm *vm, Value module, const Arg *arg)
{
    if (arg[0].index < 0)
        raise_error(vm, EXC_ValueError, "negative argument not allowed");
    Bytes *bytes = bytes_new(vm, NULL, (size_t)arg[0].index);
    if (!os_random(bytes->data, bytes->size))
        raise_errno(vm);
    return to_value(bytes);
}

static const Method functions[] = {
    {"putenv(name, value, /)", posix_putenv, "Set a variable for the programs that this one starts."},
    {"unsetenv(name, /)", posix_unsetenv, "Remove a variable from the environment."},
    {"getpid()", posix_getpid, "Return this process's id."},
    {"getppid()", posix_getppid, "Return the parent process's id."},
    {"getpgrp()", posix_getpgrp, "Return this process's group."},
    {"getuid()", posix_getuid, "Return the real user id."},
    {"geteuid()", posix_geteuid, "Return the effective user id."},
    {"getgid()", posix_getgid, "Return the real group id."},
    {"getegid()", posix_getegid, "Return the effective group id."},
    {"setuid(uid, /)", posix_setuid, "Set the user id."},
    {"seteuid(euid, /)", posix_seteuid, "Set the effective user id."},
    {"setgid(gid, /)", posix_setgid, "Set the group id."},
    {"setegid(egid, /)", posix_setegid, "Set the effective group id."},
    {"setreuid(ruid, euid, /)", posix_setreuid, "Set the real and effective user ids."},
    {"setregid(rgid, egid, /)", posix_setregid, "Set the real and effective group ids."},
    {"getresuid()", posix_getresuid, "Return the real, effective and saved user ids."},
    {"getresgid()", posix_getresgid, "Return the real, effective and saved group ids."},
    {"setresuid(ruid, euid, suid, /)", posix_setresuid, "Set the real, effective and saved user ids."},
    {"setresgid(rgid, egid, sgid, /)", posix_setresgid, "Set the real, effective and saved group ids."},
    {"getgrouplist(user: text, group, /)", posix_getgrouplist, "Return group and the others that a user belongs to."},
    {"initgroups(username, gid, /)", posix_initgroups, "Make gid and a user's groups the supplementary ones."},
    {"getgroups()", posix_getgroups, "Return the supplementary group ids."},
    {"setgroups(groups, /)", posix_setgroups, "Set the supplementary group ids."},
    {"getlogin()", posix_getlogin, "Return the name of the user at the controlling terminal."},
    {"getpgid(pid: int)", posix_getpgid, "Return a process's group."},
    {"setpgid(pid: int, pgrp: int, /)", posix_setpgid, "Move a process to a group."},
    {"setpgrp()", posix_setpgrp, "Make this process the leader of a group."},
    {"getsid(pid: int, /)", posix_getsid, "Return a process's session."},
    {"setsid()", posix_setsid, "Start a new session."},
    {"uname()", posix_uname, "Return the names of the system and the machine."},
    {"times()", posix_times, "Return the time that this process and its children have used."},
    {"cpu_count()", posix_cpu_count, "Return the number of processors, or None if it is unknown."},
    {"getloadavg()", posix_getloadavg, "Return the mean load over 1, 5 and 15 minutes."},
    {"strerror(code: int, /)", posix_strerror, "Return the message for an error number."},
    {"urandom(size: index, /)", posix_urandom, "Return random bytes that are fit for cryptography."},
    {0},
};

void posix_add_environment(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
    module_add(vm, module, "environ", environment_new(vm));
    module_add_record(vm, module, &uname_result_spec);
    module_add_record(vm, module, &times_result_spec);
}
