/* posix_spawn: starting a program without copying this process. */
#include "modules/posix/posix.h"

#include <errno.h>
#include <spawn.h>
#include <unistd.h>

enum { POSIX_SPAWN_OPEN, POSIX_SPAWN_CLOSE, POSIX_SPAWN_DUP2, POSIX_SPAWN_CLOSEFROM };

typedef struct Spawn {
    Cleanup cleanup;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
} Spawn;

static void spawn_free(Vm *vm, Cleanup *cleanup)
{
    posix_spawn_file_actions_destroy(&((Spawn *)cleanup)->actions);
    posix_spawnattr_destroy(&((Spawn *)cleanup)->attributes);
}

/* These functions return their error number. */
static void check_error(Vm *vm, int error)
{
    if (error)
        raise_os_error(vm, error, EMPTY, EMPTY);
}

static int add_action(Vm *vm, posix_spawn_file_actions_t *actions, Value action)
{
    static const char *const names[] = {"An open", "A close", "A dup2", "A closefrom"};
    static const size_t lengths[] = {5, 2, 3, 2};

    if (!is_tuple(action) || !as_tuple(action)->len)
        raise_error(vm, EXC_TypeError, "Each file_actions element must be a non-empty tuple");

    const Value *items = as_tuple(action)->items;
    size_t kind = (size_t)to_ptrdiff(vm, items[0]);
    if (kind >= COUNT_OF(lengths))
        raise_error(vm, EXC_TypeError, "Unknown file_actions identifier");
    if (as_tuple(action)->len != lengths[kind])
        raise_error(vm, EXC_TypeError, "%s file_action tuple must have %zu elements", names[kind], lengths[kind]);

    int fd = to_c_int(vm, items[1]);
    switch (kind) {
    case POSIX_SPAWN_OPEN:
        return posix_spawn_file_actions_addopen(actions, fd, path_bytes(vm, path_from_value(vm, items[2])),
                                                to_c_int(vm, items[3]), (mode_t)to_int64(vm, items[4]));
    case POSIX_SPAWN_CLOSE:
        return posix_spawn_file_actions_addclose(actions, fd);
    case POSIX_SPAWN_DUP2:
        return posix_spawn_file_actions_adddup2(actions, fd, to_c_int(vm, items[2]));
    default:
        return posix_spawn_file_actions_addclosefrom_np(actions, fd);
    }
}

static int set_scheduler(Vm *vm, posix_spawnattr_t *attributes, Value scheduler)
{
    if (!is_tuple(scheduler) || as_tuple(scheduler)->len != 2)
        raise_error(vm, EXC_TypeError, "A scheduler tuple must have two elements");

    Value policy = as_tuple(scheduler)->items[0];
    struct sched_param parameters = scheduling_parameters(vm, as_tuple(scheduler)->items[1]);
    if (policy != NONE)
        check_error(vm, posix_spawnattr_setschedpolicy(attributes, to_c_int(vm, policy)));
    check_error(vm, posix_spawnattr_setschedparam(attributes, &parameters));
    return POSIX_SPAWN_SETSCHEDPARAM | (policy == NONE ? 0 : POSIX_SPAWN_SETSCHEDULER);
}

enum { PROGRAM, ARGUMENTS, ENVIRONMENT, ACTIONS, GROUP, RESETS_IDS, NEW_SESSION, MASK, DEFAULTS, SCHEDULER };

static void set_attributes(Vm *vm, posix_spawnattr_t *attributes, const Arg *arg)
{
    int flags = (arg[RESETS_IDS].flag ? POSIX_SPAWN_RESETIDS : 0) | (arg[NEW_SESSION].flag ? POSIX_SPAWN_SETSID : 0);

    if (arg[GROUP].value) {
        check_error(vm, posix_spawnattr_setpgroup(attributes, to_c_int(vm, arg[GROUP].value)));
        flags |= POSIX_SPAWN_SETPGROUP;
    }
    if (arg[MASK].value) {
        sigset_t signals = to_signal_set(vm, arg[MASK].value);
        check_error(vm, posix_spawnattr_setsigmask(attributes, &signals));
        flags |= POSIX_SPAWN_SETSIGMASK;
    }
    if (arg[DEFAULTS].value) {
        sigset_t signals = to_signal_set(vm, arg[DEFAULTS].value);
        check_error(vm, posix_spawnattr_setsigdefault(attributes, &signals));
        flags |= POSIX_SPAWN_SETSIGDEF;
    }
    if (arg[SCHEDULER].value)
        flags |= set_scheduler(vm, attributes, arg[SCHEDULER].value);
    check_error(vm, posix_spawnattr_setflags(attributes, (short)flags));
}

static Value spawn_with(Vm *vm, __typeof__(posix_spawn) start, const Arg *arg)
{
    Path path = path_parse(vm, arg[PROGRAM].value, "posix_spawn", "path", 0);
    char **arguments =
        program_arguments(vm, arg[ARGUMENTS].value, "posix_spawn: argv must be a tuple or list",
                          "posix_spawn: argv must not be empty", "posix_spawn: argv first element cannot be empty");
    char **environment = arg[ENVIRONMENT].value == NONE ? NULL : program_environment(vm, arg[ENVIRONMENT].value);
    Spawn spawn;
    pid_t child;

    posix_spawn_file_actions_init(&spawn.actions);
    posix_spawnattr_init(&spawn.attributes);
    cleanup_push(vm, &spawn.cleanup, spawn_free);
    if (arg[ACTIONS].value != NONE) {
        FOR_EACH(vm, action, arg[ACTIONS].value)
        {
            check_error(vm, add_action(vm, &spawn.actions, action));
        }
    }
    set_attributes(vm, &spawn.attributes, arg);
    audit(vm, "os.posix_spawn", ARGS(path.value, arg[ARGUMENTS].value, arg[ENVIRONMENT].value));
    gc_settle_thoroughly(vm, STAKE_ACTION, arg[ARGUMENTS].value);

    int error =
        start(&child, path.text, &spawn.actions, &spawn.attributes, arguments, environment ? environment : environ);
    cleanup_run(vm, &spawn.cleanup);
    if (error)
        raise_os_error(vm, error, path.value, EMPTY);
    return small_int(child);
}

static Value spawn_by_path(Vm *vm, Value module, const Arg *arg)
{
    return spawn_with(vm, posix_spawn, arg);
}

static Value spawn_by_name(Vm *vm, Value module, const Arg *arg)
{
    return spawn_with(vm, posix_spawnp, arg);
}

#define PARAMETERS                                                                                             \
    "(path, argv, env, /, *, file_actions = (), setpgroup = ?, resetids: bool = False, setsid: bool = False, " \
    "setsigmask = ?, setsigdef = ?, scheduler = ?)"

static const Method functions[] = {
    {"posix_spawn" PARAMETERS, spawn_by_path, "Start a program in a new process, and return its id."},
    {"posix_spawnp" PARAMETERS, spawn_by_name, "As posix_spawn, but look for the program on the PATH."},
    {0},
};

static const IntConstant constants[] = {
    INT_CONSTANT(POSIX_SPAWN_OPEN),
    INT_CONSTANT(POSIX_SPAWN_CLOSE),
    INT_CONSTANT(POSIX_SPAWN_DUP2),
    INT_CONSTANT(POSIX_SPAWN_CLOSEFROM),
    {0},
};

void posix_add_spawn(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
    module_add_constants(vm, module, constants);
}
