/* pwd and grp: the system's users and groups. */
#include "modules/posix/posix.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

static const StructSequenceSpec user_spec = {
    .name = "pwd.struct_passwd",
    .doc = "An entry of the user database.",
    .fields = "pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell",
};

static const StructSequenceSpec group_spec = {
    .name = "grp.struct_group",
    .doc = "An entry of the group database.",
    .fields = "gr_name gr_passwd gr_gid gr_mem",
};

static Value optional_text(Vm *vm, const char *text)
{
    return text ? os_text(vm, text) : NONE;
}

static Value user_new(Vm *vm, const struct passwd *user)
{
    Value fields[] = {
        optional_text(vm, user->pw_name), optional_text(vm, user->pw_passwd), id_value(user->pw_uid),
        id_value(user->pw_gid),           optional_text(vm, user->pw_gecos),  optional_text(vm, user->pw_dir),
        optional_text(vm, user->pw_shell)};
    return struct_sequence_new(vm, &user_spec, fields);
}

static Value group_new(Vm *vm, const struct group *group)
{
    List *members = list_new(vm, 0);

    for (char **member = group->gr_mem; *member; member++)
        list_append(vm, members, os_text(vm, *member));
    Value fields[] = {optional_text(vm, group->gr_name), optional_text(vm, group->gr_passwd), id_value(group->gr_gid),
                      to_value(members)};
    return struct_sequence_new(vm, &group_spec, fields);
}

/* Calls one of the C library's reentrant lookups, with more room until it has enough. */
#define LOOK_UP(lookup, key, entry, found)                                    \
    for (size_t size = 1024;; size *= 4) {                                    \
        __auto_type wanted = (key);                                           \
        char *room = heap_payload(vm, size);                                  \
        if (UNLOCKED(vm, lookup(wanted, entry, room, size, found)) != ERANGE) \
            break;                                                            \
    }

static Value pwd_getpwuid(Vm *vm, Value module, const Arg *arg)
{
    struct passwd user, *found = NULL;
    ptrdiff_t id = to_ptrdiff_clamped(vm, arg[0].value);

    if (id == (uid_t)id)
        LOOK_UP(getpwuid_r, (uid_t)id, &user, &found);
    if (!found)
        raise_error(vm, EXC_KeyError, "getpwuid(): uid not found: %S", arg[0].value);
    return user_new(vm, found);
}

static Value pwd_getpwnam(Vm *vm, Value module, const Arg *arg)
{
    struct passwd user, *found;

    LOOK_UP(getpwnam_r, path_bytes(vm, arg[0].value), &user, &found);
    if (!found)
        raise_error(vm, EXC_KeyError, "getpwnam(): name not found: %R", arg[0].value);
    return user_new(vm, found);
}

static Value pwd_getpwall(Vm *vm, Value module, const Arg *arg)
{
    List *users = list_new(vm, 0);

    setpwent();
    for (const struct passwd *user; (user = getpwent());)
        list_append(vm, users, user_new(vm, user));
    endpwent();
    return to_value(users);
}

static Value grp_getgrgid(Vm *vm, Value module, const Arg *arg)
{
    struct group group, *found;
    gid_t id = id_parse(vm, arg[0].value, "gid");

    LOOK_UP(getgrgid_r, id, &group, &found);
    if (!found)
        raise_error(vm, EXC_KeyError, "getgrgid(): gid not found: %S", arg[0].value);
    return group_new(vm, found);
}

static Value grp_getgrnam(Vm *vm, Value module, const Arg *arg)
{
    struct group group, *found;

    LOOK_UP(getgrnam_r, path_bytes(vm, arg[0].value), &group, &found);
    if (!found)
        raise_error(vm, EXC_KeyError, "getgrnam(): name not found: %R", arg[0].value);
    return group_new(vm, found);
}

static Value grp_getgrall(Vm *vm, Value module, const Arg *arg)
{
    List *groups = list_new(vm, 0);

    setgrent();
    for (const struct group *group; (group = getgrent());)
        list_append(vm, groups, group_new(vm, group));
    endgrent();
    return to_value(groups);
}

static const Method pwd_functions[] = {
    {"getpwuid(uid, /)", pwd_getpwuid, "Return the user with this id."},
    {"getpwnam(name: str, /)", pwd_getpwnam, "Return the user with this name."},
    {"getpwall()", pwd_getpwall, "Return a list of all the users."},
    {0},
};

static const Method grp_functions[] = {
    {"getgrgid(id)", grp_getgrgid, "Return the group with this id."},
    {"getgrnam(name: str)", grp_getgrnam, "Return the group with this name."},
    {"getgrall()", grp_getgrall, "Return a list of all the groups."},
    {0},
};

static void pwd_populate(Vm *vm, Module *module)
{
    module_add_record(vm, module, &user_spec);
}

static void grp_populate(Vm *vm, Module *module)
{
    module_add_record(vm, module, &group_spec);
}

const ModuleSpec pwd_module = {
    .name = "pwd", .doc = "The system's users.", .functions = pwd_functions, .populate = pwd_populate};
const ModuleSpec grp_module = {
    .name = "grp", .doc = "The system's groups.", .functions = grp_functions, .populate = grp_populate};
