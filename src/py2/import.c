/* From the name in an import statement to the modules that it stands for. */
#include "py2/import.h"

#include "py2/text/strings.h"
#include "runtime/import.h"

static void leave_import(Vm *vm, Cleanup *cleanup)
{
    import_lock_release(vm);
}

static Value module_named(Vm *vm, Str *name)
{
    return dict_get_str(vm, vm->roots.modules, name);
}

/* Empty if the name has only one part. */
static Str *without_last_part(Vm *vm, Str *name)
{
    const char *dot = memrchr(name->data, '.', name->size);
    return str_cut(vm, name, 0, dot ? (size_t)(dot - name->data) : 0);
}

/* A module, or with no name the top level. */
typedef struct Place {
    Str *name;
    Value module;
} Place;

/* ---- The importer's package ---- */

/* Works __package__ out if it is not set. Empty at the top level. */
static Str *package_of(Vm *vm, Dict *globals)
{
    Value package = dict_get_str(vm, globals, NAME("__package__")), name = dict_get_str(vm, globals, NAME("__name__"));

    if (package && package != NONE && !is_string(package))
        raise_error(vm, EXC_ValueError, "__package__ set to non-string");
    if (package && package != NONE)
        return str_or_null(vm, package);
    if (!name || !is_string(name))
        return vm->roots.empty_str;

    Str *text = str_or_null(vm, name);
    if (!dict_get_str(vm, globals, NAME("__path__")))
        text = without_last_part(vm, text);
    dict_set_str(vm, globals, NAME("__package__"), text->size ? to_value(text) : NONE);
    return text;
}

static Place starting_place(Vm *vm, Value globals, int level)
{
    Str *name = level && is_dict(globals) ? package_of(vm, as_dict(globals)) : vm->roots.empty_str;

    if (!name->size && level > 0)
        raise_error(vm, EXC_ValueError, "Attempted relative import in non-package");
    for (int up = level; up > 1; up--) {
        if (!(name = without_last_part(vm, name))->size)
            raise_error(vm, EXC_ValueError, "Attempted relative import beyond toplevel package");
    }

    Value module = name->size ? module_named(vm, name) : EMPTY;
    if (name->size && !module && level > 0)
        raise_error(vm, EXC_SystemError, "Parent module '%U' not loaded, cannot perform relative import", name);
    return module ? (Place){name, module} : (Place){0};
}

/* ---- Going down ---- */

/* The module is NONE if there is none. */
static Place child_of(Vm *vm, Place parent, Str *tail)
{
    Str *name = parent.name ? str_format(vm, "%U.%U", parent.name, tail) : tail;
    Value module = module_named(vm, name);

    if (module)
        return (Place){name, module};

    Value path = parent.name ? get_attr_optional(vm, parent.module, NAME("__path__")) : NONE;
    module = path ? python2_load(vm, name, tail, path) : EMPTY;
    if (module && parent.name)
        set_attr(vm, parent.module, str_intern(vm, tail), module);
    return (Place){name, to_value_or_none(module)};
}

/* A None in sys.modules remembers that the package has no such module. */
static Place child_or_top_level(Vm *vm, Place package, Str *tail)
{
    Place child = child_of(vm, package, tail);

    if (child.module != NONE || !package.name)
        return child;

    Place top = child_of(vm, (Place){0}, tail);
    if (top.module != NONE)
        dict_set_str(vm, vm->roots.modules, child.name, NONE);
    return top;
}

/* Gives the module of the whole name, and in *head that of its first part. */
static Place descend(Vm *vm, Place place, Str *name, bool may_be_absolute, Value *head)
{
    *head = place.module;
    for (size_t start = 0, end; start < name->size; start = end + 1) {
        const char *dot = memchr(name->data + start, '.', name->size - start);

        end = dot ? (size_t)(dot - name->data) : name->size;
        if (end == start)
            raise_error(vm, EXC_ValueError, "Empty module name");
        place =
            (start == 0 && may_be_absolute ? child_or_top_level : child_of)(vm, place, str_cut(vm, name, start, end));
        if (place.module == NONE)
            raise_error(vm, EXC_ImportError, "No module named %U", str_cut(vm, name, start, name->size));
        if (start == 0)
            *head = place.module;
    }
    if (!place.name)
        raise_error(vm, EXC_ValueError, "Empty module name");
    return place;
}

static void import_listed(Vm *vm, Place package, Value names, bool is_all)
{
    FOR_EACH(vm, item, names)
    {
        if (!is_string(item))
            raise_error(vm, EXC_TypeError, "Item in ``from list'' must be str, not %T", item);

        Str *name = attribute_name(vm, item);
        Value all = name == NAME("*") && !is_all ? get_attr_optional(vm, package.module, NAME("__all__")) : EMPTY;
        if (all)
            import_listed(vm, package, all, true);
        else if (name != NAME("*") && !get_attr_optional(vm, package.module, name))
            child_of(vm, package, name);
    }
}

Value python2_import(Vm *vm, Str *name, Value globals, Value from_list, int level)
{
    Cleanup locked;
    Value head;

    if (memchr(name->data, 0, name->size))
        raise_error(vm, EXC_TypeError, "__import__() argument 1 must be string without null bytes, not str");
    if (memchr(name->data, '/', name->size))
        raise_error(vm, EXC_ImportError, "Import by filename is not supported.");

    import_lock_acquire(vm);
    cleanup_push(vm, &locked, leave_import);

    Place place = descend(vm, starting_place(vm, globals, level), name, level < 0, &head);
    bool takes_names = value_truth(vm, from_list);
    if (takes_names && get_attr_optional(vm, place.module, NAME("__path__")))
        import_listed(vm, place, from_list, false);
    cleanup_run(vm, &locked);
    return takes_names ? place.module : head;
}

Value python2_import_for_core(Vm *vm, Str *name)
{
    static const char *const renamed[][2] = {
        {"builtins", "__builtin__"}, {"copyreg", "copy_reg"}, {"_thread", "thread"}, {"_operator", "operator"}};
    Value head;

    for (size_t i = 0; i < COUNT_OF(renamed); i++) {
        if (str_equals_text(name, renamed[i][0]))
            name = static_name(vm, renamed[i][1]);
    }
    return descend(vm, (Place){0}, name, false, &head).module;
}

Value python2_import_from(Vm *vm, Value module, Str *name)
{
    Value value = get_attr_optional(vm, module, name);

    if (!value)
        raise_error(vm, EXC_ImportError, "cannot import name %U", name);
    return value;
}

Value python2_reload(Vm *vm, Module *module)
{
    Str *name = attribute_name(vm, get_attr(vm, to_value(module), NAME("__name__")));
    Str *package = without_last_part(vm, name), *tail = str_cut(vm, name, package->size + !!package->size, name->size);

    if (module_named(vm, name) != to_value(module))
        raise_error(vm, EXC_ImportError, "reload(): module %U not in sys.modules", name);
    if (package->size && !module_named(vm, package))
        raise_error(vm, EXC_ImportError, "reload(): parent %U not in sys.modules", package);

    Value path = package->size ? get_attr(vm, module_named(vm, package), NAME("__path__")) : NONE;
    Value result = python2_load(vm, name, tail, path);
    if (!result)
        raise_error(vm, EXC_ImportError, "No module named %U", tail);
    return result;
}
