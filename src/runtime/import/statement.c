/* The import statement and __import__: relative names, from-lists, and taking names from a module. */
#include "interp/frame.h"
#include "interp/runtime_services.h"
#include "runtime/import/internal.h"

/* ---- Relative names ---- */

static Value global(Vm *vm, Value globals, Str *name)
{
    Value value = dict_get_str(vm, as_dict(globals), name);

    return value == NONE ? EMPTY : value;
}

/* The name without its last part; empty if it has only one. */
static Str *parent_name(Vm *vm, Str *name)
{
    const char *dot = memrchr(name->data, '.', name->size);

    return str_cut(vm, name, 0, dot ? (size_t)(dot - name->data) : 0);
}

static Str *guess_package(Vm *vm, Value globals)
{
    warn(vm, EXC_ImportWarning, 1,
         "can't resolve package from __spec__ or __package__, falling back on __name__ and __path__");

    Value name = dict_get_str(vm, as_dict(globals), NAME("__name__"));
    if (!name)
        raise_error(vm, EXC_KeyError, "'__name__' not in globals");
    if (!is_str(name))
        raise_error(vm, EXC_TypeError, "__name__ must be a string");
    return dict_get_str(vm, as_dict(globals), NAME("__path__")) ? as_str(name) : parent_name(vm, as_str(name));
}

static Str *package_of_globals(Vm *vm, Value globals)
{
    if (!globals)
        raise_error(vm, EXC_KeyError, "'__name__' not in globals");
    if (!is_dict(globals))
        raise_error(vm, EXC_TypeError, "globals must be a dict");

    Value package = global(vm, globals, NAME("__package__")), spec = global(vm, globals, NAME("__spec__"));
    if (package && !is_str(package))
        raise_error(vm, EXC_TypeError, "package must be a string");
    if (!spec)
        return package ? as_str(package) : guess_package(vm, globals);

    Value parent = get_attr(vm, spec, NAME("parent"));
    if (!package && !is_str(parent))
        raise_error(vm, EXC_TypeError, "__spec__.parent must be a string");
    if (package && !values_equal(vm, package, parent))
        warn(vm, EXC_DeprecationWarning, 1, "__package__ != __spec__.parent");
    return as_str(package ? package : parent);
}

Str *resolve_relative_name(Vm *vm, Str *name, Value globals, ptrdiff_t level)
{
    Str *base = package_of_globals(vm, globals);

    if (!base->size)
        raise_error(vm, EXC_ImportError, "attempted relative import with no known parent package");
    for (; level > 1; level--) {
        if (!memchr(base->data, '.', base->size))
            raise_error(vm, EXC_ImportError, "attempted relative import beyond top-level package");
        base = parent_name(vm, base);
    }
    return name->size ? str_format(vm, "%U.%U", base, name) : base;
}

/* ---- From-lists ---- */

static void import_submodule(Vm *vm, void *name)
{
    import_absolute(vm, name);
}

/* A name that is no submodule is not an error yet: IMPORT_FROM will word that one. */
static void try_submodule(Vm *vm, Value package, Value tail)
{
    Str *name = str_format(vm, "%S.%S", get_attr(vm, package, NAME("__name__")), tail);
    Value error = protect(vm, import_submodule, name);

    if (error && !(exception_is(vm, error, EXC_ModuleNotFoundError) &&
                   values_equal(vm, get_attr(vm, error, NAME("name")), to_value(name)) &&
                   dict_get_str(vm, vm->roots.modules, name) != NONE))
        rethrow(vm, error);
}

static void import_listed(Vm *vm, Value package, Value names, bool is_all)
{
    FOR_EACH(vm, name, names)
    {
        if (!is_str(name) && is_all)
            raise_error(vm, EXC_TypeError, "Item in %S.__all__ must be str, not %U",
                        get_attr(vm, package, NAME("__name__")), type_of(vm, name)->name);
        if (!is_str(name))
            raise_error(vm, EXC_TypeError, "Item in ``from list'' must be str, not %U", type_of(vm, name)->name);

        if (!str_equals_text(as_str(name), "*")) {
            if (!get_attr_optional(vm, package, attribute_name(vm, name)))
                try_submodule(vm, package, name);
        } else if (!is_all) {
            Value all = get_attr_optional(vm, package, NAME("__all__"));
            if (all)
                import_listed(vm, package, all, true);
        }
    }
}

Value import_with_level(Vm *vm, Value name_value, Value globals, Value from_list, ptrdiff_t level)
{
    if (!is_str(name_value))
        raise_error(vm, EXC_TypeError, "module name must be a string");
    if (level < 0)
        raise_error(vm, EXC_ValueError, "level must be >= 0");

    Str *name = as_str(name_value);
    if (level == 0 && !name->size)
        raise_error(vm, EXC_ValueError, "Empty module name");

    Str *full_name = level ? resolve_relative_name(vm, name, globals, level) : name;
    Value module = import_absolute(vm, full_name);
    if (value_truth(vm, from_list)) {
        if (get_attr_optional(vm, module, NAME("__path__")))
            import_listed(vm, module, from_list, false);
        return module;
    }

    /* `import a.b.c` binds a. */
    const char *dot = memchr(name->data, '.', name->size);
    if (!dot)
        return module;
    return import_absolute(vm, str_cut(vm, full_name, 0, full_name->size - (size_t)(name->data + name->size - dot)));
}

Value import_name(Vm *vm, Frame *frame, Str *name, Value from_list, Value level)
{
    Value builtins = frame->function->builtins, globals = to_value(frame->function->globals);
    Value function = is_exact_dict(builtins) ? dict_get_str(vm, as_dict(builtins), NAME("__import__"))
                                             : get_item_optional(vm, builtins, to_value(NAME("__import__")));

    if (!function)
        raise_error(vm, EXC_ImportError, "__import__ not found");
    if (function == import_state(vm)->import_function)
        return import_with_level(vm, to_value(name), globals, from_list, to_c_int(vm, level));
    return CALL(vm, function, to_value(name), globals, to_value_or_none(frame_namespace(frame)), from_list, level);
}

/* ---- Taking names from a module ---- */

static Value str_attribute(Vm *vm, Value object, Str *name)
{
    Value value = get_attr_optional(vm, object, name);

    return value && is_str(value) ? value : EMPTY;
}

static NORETURN void raise_cannot_import(Vm *vm, Value module, Value module_name, Str *name)
{
    Value path = is_module(module) ? str_attribute(vm, module, NAME("__file__")) : EMPTY;
    Value spec = get_attr_optional(vm, module, NAME("__spec__"));
    Value initializing = spec ? get_attr_optional(vm, spec, NAME("_initializing")) : EMPTY;
    const char *format = path && initializing && value_truth(vm, initializing)
                             ? "cannot import name %R from partially initialized module %R "
                               "(most likely due to a circular import) (%S)"
                             : "cannot import name %R from %R (%S)";
    Value error = exception_format(vm, EXC_ImportError, format, to_value(name),
                                   module_name ? module_name : to_value(NAME("<unknown module name>")),
                                   path ? path : to_value(NAME("unknown location")));

    set_attr(vm, error, NAME("name"), to_value_or_none(module_name));
    set_attr(vm, error, NAME("path"), to_value_or_none(path));
    set_attr(vm, error, NAME("name_from"), to_value(name));
    raise_value(vm, error);
}

Value import_from(Vm *vm, Value module, Str *name)
{
    Value value = get_attr_optional(vm, module, name);

    if (value)
        return value;

    /* In a circular import, a submodule is in sys.modules before it is bound in its package. */
    Value module_name = str_attribute(vm, module, NAME("__name__"));
    if (module_name)
        value = dict_get_str(vm, vm->roots.modules, str_format(vm, "%U.%U", as_str(module_name), name));
    if (!value)
        raise_cannot_import(vm, module, module_name, name);
    return value;
}

static NORETURN void raise_bad_star_name(Vm *vm, Value module, Value name, bool is_all)
{
    Value module_name = get_attr(vm, module, NAME("__name__"));

    if (!is_str(module_name))
        raise_error(vm, EXC_TypeError, "module __name__ must be a string, not %T", module_name);
    raise_error(vm, EXC_TypeError, "%s in %S.%s must be str, not %T", is_all ? "Item" : "Key", module_name,
                is_all ? "__all__" : "__dict__", name);
}

void import_star(Vm *vm, Value module, Value namespace)
{
    Value all = get_attr_optional(vm, module, NAME("__all__")), names = all;

    if (!all) {
        Value dict = get_attr_optional(vm, module, NAME("__dict__"));
        if (!dict)
            raise_error(vm, EXC_ImportError, "from-import-* object has no __dict__ and no __all__");
        names = to_value(list_from_iterable(vm, call_method(vm, dict, NAME("keys"), NO_ARGS)));
    }
    FOR_EACH(vm, name, names)
    {
        if (!is_str(name))
            raise_bad_star_name(vm, module, name, all);
        if (all || !as_str(name)->size || as_str(name)->data[0] != '_')
            set_item(vm, namespace, name, get_attr(vm, module, attribute_name(vm, name)));
    }
}
