/* Classes and functions are pickled by name: finding the name of an object, and the object of a name. */
#include "modules/pickle/pickle.h"
#include "runtime/import.h"

List *global_name_parts(Vm *vm, Value name)
{
    return as_list(call_method(vm, to_value(str_exact(vm, as_str(name))), NAME("split"), ARGS(to_value(NAME(".")))));
}

static bool is_local(Vm *vm, const List *parts)
{
    for (size_t i = 0; i < parts->len; i++) {
        if (str_equals_text(as_str(parts->items[i]), "<locals>"))
            return true;
    }
    return false;
}

/* EMPTY if a part is missing. *parent is what had the last one. */
static Value follow(Vm *vm, Value object, const List *parts, Value *parent)
{
    for (size_t i = 0; object && i < parts->len; i++) {
        *parent = object;
        object = get_attr_optional(vm, object, attribute_name(vm, parts->items[i]));
    }
    return object;
}

static bool is_main_module(Value name)
{
    return is_str(name) && (str_equals_text(as_str(name), "__main__") || str_equals_text(as_str(name), "__mp_main__"));
}

static Value module_name_of(Vm *vm, Value object, const List *parts)
{
    Value name = get_attr_optional(vm, object, NAME("__module__")), module, parent;

    if (name && name != NONE)
        return name;

    Dict *modules = dict_copy(vm, vm->roots.modules);
    for (size_t position = 0; dict_next(modules, &position, &name, &module);) {
        if (module != NONE && !is_main_module(name) && follow(vm, module, parts, &parent) == object)
            return name;
    }
    return to_value(NAME("__main__"));
}

static Value import_named(Vm *vm, Value name)
{
    if (!is_str(name))
        raise_error(vm, EXC_TypeError, "module name must be a string");
    if (as_str(name)->size == 0)
        raise_error(vm, EXC_ValueError, "Empty module name");
    return import_absolute(vm, as_str(name));
}

static void import_in_place(Vm *vm, void *module)
{
    *(Value *)module = import_named(vm, *(Value *)module);
}

GlobalName global_name_of(Vm *vm, Value object, Value name)
{
    name = name ?: get_attr_optional(vm, object, NAME("__qualname__")) ?: get_attr(vm, object, NAME("__name__"));
    if (!is_str(name))
        raise_error(vm, EXC_TypeError, "must be str, not %T", name);

    List *parts = global_name_parts(vm, name);
    if (is_local(vm, parts))
        raise_error(vm, EXC_AttributeError, "Can't get local object %R", name);

    Value module_name = module_name_of(vm, object, parts), module = module_name, parent = EMPTY;
    Value error = protect(vm, import_in_place, &module);
    if (error && (vm_is_stopped(vm) || !exception_is(vm, error, EXC_Exception)))
        rethrow(vm, error);
    if (error)
        RAISE_PICKLING(vm, "Can't pickle %R: import of module %R failed", object, module_name);

    Value found = follow(vm, module, parts, &parent);
    if (!found)
        RAISE_PICKLING(vm, "Can't pickle %R: attribute lookup %S on %S failed", object, name, module_name);
    if (found != object)
        RAISE_PICKLING(vm, "Can't pickle %R: it's not the same object as %S.%S", object, module_name, name);
    return (GlobalName){module_name, parent == module && parts->len > 1 ? parts->items[parts->len - 1] : name};
}

Value global_find(Vm *vm, GlobalName global, bool nested)
{
    Value module = import_named(vm, global.module), found, parent;
    Str *name = attribute_name(vm, global.name);

    if (nested && memchr(name->data, '.', name->size)) {
        List *parts = global_name_parts(vm, global.name);
        if (is_local(vm, parts))
            raise_error(vm, EXC_AttributeError, "Can't get local attribute %R on %R", global.name, module);
        found = follow(vm, module, parts, &parent);
    } else {
        found = get_attr_optional(vm, module, name);
    }
    if (!found)
        raise_error(vm, EXC_AttributeError, "Can't get attribute %R on %R", global.name, module);
    return found;
}

/* By two tables of the Lib: one of whole names, and one of modules. */
static GlobalName rename_global(Vm *vm, GlobalName global, const char *names, const char *modules)
{
    Value key = TUPLE(vm, global.module, global.name);
    Value pair = get_item_optional(vm, import_attribute(vm, "_compat_pickle", names), key);

    if (pair)
        global = (GlobalName){get_item(vm, pair, small_int(0)), get_item(vm, pair, small_int(1))};
    else if ((pair = get_item_optional(vm, import_attribute(vm, "_compat_pickle", modules), global.module)))
        global.module = pair;
    else
        return global;
    if (!is_str(global.module) || !is_str(global.name))
        raise_error(vm, EXC_RuntimeError, "the tables of _compat_pickle should hold only str");
    return global;
}

GlobalName global_to_python2(Vm *vm, GlobalName global)
{
    return rename_global(vm, global, "REVERSE_NAME_MAPPING", "REVERSE_IMPORT_MAPPING");
}

GlobalName global_from_python2(Vm *vm, GlobalName global)
{
    return rename_global(vm, global, "NAME_MAPPING", "IMPORT_MAPPING");
}
