#include "runtime/site.h"

#include "object/codec.h"
#include "runtime/import.h"
#include "runtime/runtime.h"
#include "runtime/sys.h"

#include <limits.h>

/* ---- exit, quit, help, copyright, credits and license: each stands for an object from _sitebuiltins ---- */

typedef struct Helper {
    Object object;
    REF(Str) name;
    Field real;
} Helper;

static Value make_real_helper(Vm *vm, Str *name)
{
    Value module = import_module(vm, "_sitebuiltins");
    const char *notice = "Krait is free software under the MIT licence.\n"
                         "Its standard library is CPython's, under the Python Software Foundation License.";

    if (name == NAME("help"))
        return call_method(vm, module, NAME("_Helper"), NO_ARGS);
    if (name == NAME("exit") || name == NAME("quit"))
        return call_method(vm, module, NAME("Quitter"), ARGS(to_value(name), to_value(NAME("Ctrl-D (i.e. EOF)"))));
    return call_method(vm, module, NAME("_Printer"),
                       ARGS(to_value(name), name == NAME("copyright") ? to_value_or_none(sys_get(vm, name))
                                                                      : to_value(static_name(vm, notice))));
}

static Value real_helper(Vm *vm, Value self)
{
    Helper *helper = (Helper *)self;

    if (!helper->real)
        gc_set(vm, helper, real, make_real_helper(vm, helper->name));
    return helper->real;
}

static Value helper_call(Vm *vm, Value self, const Args *args)
{
    return call(vm, real_helper(vm, self), args);
}

static Value helper_repr(Vm *vm, Value self)
{
    return to_value(value_repr(vm, real_helper(vm, self)));
}

static const TypeSpec helper_spec = {
    .name = "site_helper",
    .doc = "A convenience for interactive use, loaded when it is first called or shown.",
    .size = sizeof(Helper),
    .traced = TRACED(Helper, name, real),
    .slots = {.call = helper_call, .repr = helper_repr},
};

static void add_helpers(Vm *vm)
{
    static const char *const names[] = {"quit", "exit", "copyright", "credits", "license", "help"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Helper *helper = NEW(vm, helper_spec);

        gc_set(vm, helper, name, static_name(vm, names[i]));
        dict_set_str(vm, vm->roots.builtins, helper->name, to_value(helper));
    }
}

/* ---- Whether site has anything to do ---- */

static bool exists(Vm *vm, Str *path)
{
    struct stat status;

    return vm->host->stat(vm->host, str_to_os(vm, path), &status) == 0;
}

static bool is_in_virtual_environment(Vm *vm)
{
    Str *executable = as_str(sys_get(vm, NAME("executable"))), *folder = path_parent(vm, executable);

    if (!executable->size)
        return false;
    return exists(vm, str_format(vm, "%U/pyvenv.cfg", folder)) ||
           exists(vm, str_format(vm, "%U/pyvenv.cfg", path_parent(vm, folder)));
}

/* NULL if there is none. */
static Str *find_user_site(Vm *vm)
{
    const char *base = vm->host->getenv(vm->host, "PYTHONUSERBASE"), *home = vm->host->getenv(vm->host, "HOME");
    const char *folder = base && *base ? base : home;

    if (vm->config->no_user_site || !folder)
        return NULL;

    Str *path = str_format(vm, "%U%s/lib/python3.13/site-packages", str_from_os(vm, folder, strlen(folder)),
                           folder == home ? "/.local" : "");
    return exists(vm, path) ? path : NULL;
}

/* Whether site would do more with the folder than put it on the path. */
static bool needs_site(Vm *vm, Str *folder)
{
    const char *path = str_to_os(vm, folder);
    HostDirectory *directory = path[0] == '/' ? vm->host->open_directory(vm->host, path) : NULL;
    HostEntry entry;
    bool found = !directory;

    while (!found && vm->host->read_directory(vm->host, directory, &entry) > 0)
        found = strstr(entry.name, ".pth") || strstr(entry.name, "customize");
    if (directory)
        vm->host->close_directory(vm->host, directory);
    return found;
}

/* A virtual environment's command is a link to the one that made it. */
static void find_base_executable(Vm *vm)
{
    char path[PATH_MAX];

    if (vm->host->real_path(vm->host, str_to_os(vm, as_str(sys_get(vm, NAME("executable")))), path, sizeof path))
        sys_set(vm, NAME("_base_executable"), to_value(str_from_os(vm, path, strlen(path))));
}

void site_prepare(Vm *vm)
{
    bool is_virtual = is_in_virtual_environment(vm);
    bool is_customized = vm->config->search_path &&
                         (import_can_find(vm, NAME("sitecustomize")) || import_can_find(vm, NAME("usercustomize")));

    if (is_virtual)
        find_base_executable(vm);

    Str *user_site = find_user_site(vm);
    if (is_customized || is_virtual || (user_site && needs_site(vm, user_site))) {
        import_module(vm, "site");
        return;
    }
    if (user_site)
        list_append(vm, as_list(sys_get(vm, NAME("path"))), to_value(user_site));
    add_helpers(vm);
}
