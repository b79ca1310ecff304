/* module: a dict of globals, seen as attributes. */
#include "object/module.h"

#include "object/descriptor.h"
#include "object/lazy_import.h"
#include "object/set.h"
#include "object/signature.h"

static Value module_create(Vm *vm, Value class, const Arg *arg)
{
    Dict *dict = dict_new(vm);
    Module *module = object_new(vm, as_type(class));

    gc_make_lasting(dict);
    gc_set(vm, module, dict, dict);
    return to_value(module);
}

static void module_describe(Vm *vm, Module *module, Str *name, Value doc)
{
    module_add(vm, module, "__name__", to_value(name));
    module_add(vm, module, "__doc__", doc);
    module_add(vm, module, "__package__", NONE);
    module_add(vm, module, "__loader__", NONE);
    module_add(vm, module, "__spec__", NONE);
}

static Value module_init(Vm *vm, Value self, const Arg *arg)
{
    module_describe(vm, as_module(self), arg[0].str, arg[1].value);
    return NONE;
}

Module *module_new(Vm *vm, Str *name)
{
    Module *module = as_module(module_create(vm, to_value(CORE_TYPE(vm, MODULE)), NULL));

    module_describe(vm, module, name, NONE);
    return module;
}

void module_add(Vm *vm, Module *module, const char *name, Value value)
{
    dict_set_str(vm, module->dict, str_intern_utf8(vm, name, strlen(name)), value);
}

void module_add_int(Vm *vm, Module *module, const char *name, int64_t number)
{
    module_add(vm, module, name, int_from_int64(vm, number));
}

void module_add_functions(Vm *vm, Module *module, const Method *functions)
{
    for (const Method *row = functions; row && row->signature; row++)
        dict_set_str(vm, module->dict, method_name(vm, row), native_new(vm, row, to_value(module)));
}

Module *module_from_spec(Vm *vm, const ModuleSpec *spec)
{
    Module *module = module_new(vm, static_name(vm, spec->name));

    module_add(vm, module, "__doc__", optional_text(vm, spec->doc));
    module_add_functions(vm, module, spec->functions);
    for (const TypeSpec *const *row = spec->types; row && *row; row++) {
        Type *type = type_from_spec(vm, *row);
        dict_set_str(vm, module->dict, type->name, to_value(type));
    }
    if (spec->populate)
        spec->populate(vm, module);
    return module;
}

/* ---- Why an attribute is missing ---- */

static bool has_true_attribute(Vm *vm, Value object, Str *name)
{
    Value value = object ? get_attr_optional(vm, object, name) : EMPTY;
    return value && value_truth(vm, value);
}

/* The file that a module spec says the module came from, or NULL. */
static Str *spec_file(Vm *vm, Value spec)
{
    Value origin =
        has_true_attribute(vm, spec, NAME("has_location")) ? get_attr_optional(vm, spec, NAME("origin")) : EMPTY;
    return origin && is_str(origin) ? as_str(origin) : NULL;
}

/* Whether the file is a module or package in the directory that comes first in sys.path, as the script's does. */
static bool lies_beside_script(Vm *vm, const Str *file)
{
    static const char package_file[] = "/__init__.py";
    Value path = dict_get_str(vm, vm->roots.sys, NAME("path"));
    size_t size = file->size, suffix = sizeof package_file - 1;

    if (!path || !is_list(path) || !as_list(path)->len || !is_str(as_list(path)->items[0]))
        return false;
    if (has_true_attribute(vm, dict_get_str(vm, vm->roots.sys, NAME("flags")), NAME("safe_path")))
        return false;
    if (size > suffix && memcmp(file->data + size - suffix, package_file, suffix) == 0)
        size -= suffix;

    const char *slash = memrchr(file->data, '/', size);
    Value directory = as_list(path)->items[0];
    if (!as_str(directory)->size)
        directory = call(vm, import_attribute(vm, "posix", "getcwd"), NO_ARGS);
    return slash && values_equal(vm, directory, to_value(str_from_utf8(vm, file->data, (size_t)(slash - file->data))));
}

static bool is_listed(Vm *vm, Value owner, Str *attribute, Str *name)
{
    Value names = owner ? get_attr_optional(vm, owner, attribute) : EMPTY;
    return names && is_iterable(vm, names) && value_contains(vm, names, to_value(name));
}

static bool is_library_name(Vm *vm, Str *name)
{
    /* sys makes the set when it is first asked for, and asking again while explaining its absence would not end. */
    Value names = dict_get_str(vm, vm->roots.sys, NAME("stdlib_module_names"));

    if (!names && !str_equals_text(name, "sys"))
        names = get_attr_optional(vm, import_module(vm, "sys"), NAME("stdlib_module_names"));
    return names && is_any_set(names) && value_contains(vm, names, to_value(name));
}

static Str *explain_missing(Vm *vm, Dict *globals, Str *name)
{
    Value module_name = dict_get_str(vm, globals, NAME("__name__")), spec = dict_get_str(vm, globals, NAME("__spec__"));

    if (!module_name || !is_str(module_name))
        return str_format(vm, "module has no attribute '%U'", name);

    Str *module = as_str(module_name), *file = spec_file(vm, spec);
    Str *plain = str_format(vm, "module '%U' has no attribute '%U'", module, name);
    bool may_shadow = file && lies_beside_script(vm, file);

    if (may_shadow && is_library_name(vm, module))
        return str_format(vm,
                          "%U (consider renaming '%U' since it has the same name as the standard library module named "
                          "'%U' and the import system gives it precedence)",
                          plain, file, module);
    if (has_true_attribute(vm, spec, NAME("_initializing"))) {
        if (may_shadow)
            return str_format(
                vm,
                "%U (consider renaming '%U' if it has the same name as a third-party module you intended to import)",
                plain, file);
        return str_format(
            vm, "partially initialized module '%U'%U has no attribute '%U' (most likely due to a circular import)",
            module, file ? str_format(vm, " from '%U'", file) : vm->roots.empty_str, name);
    }
    if (is_listed(vm, spec, NAME("_uninitialized_submodules"), name))
        return str_format(vm, "cannot access submodule '%U' of module '%U' (most likely due to a circular import)",
                          name, module);
    return plain;
}

/* ---- Slots and attributes ---- */

Value module_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    Value value = object_get_attr(vm, self, name, true);

    if (is_lazy_import(value))
        value = lazy_import_replace(vm, value, as_module(self)->dict, name);
    if (LIKELY(value))
        return value;

    Dict *globals = as_module(self)->dict;
    Value hook = dict_get_str(vm, globals, NAME("__getattr__"));
    if (hook)
        return optional ? call_catching(vm, EXC_AttributeError, hook, ARGS(to_value(name)))
                        : CALL(vm, hook, to_value(name));
    if (!optional)
        raise_attribute_error(vm, self, name, explain_missing(vm, globals, name));
    return EMPTY;
}

static Value module_repr(Vm *vm, Value self)
{
    return CALL(vm, import_attribute(vm, "importlib._bootstrap", "_module_repr"), self);
}

/* A subclass can give __dict__ another meaning. */
static Dict *visible_dict(Vm *vm, Value self)
{
    Value dict = get_attr(vm, self, NAME("__dict__"));

    if (!is_dict(dict))
        raise_error(vm, EXC_TypeError, "<module>.__dict__ is not a dictionary");
    return as_dict(dict);
}

static Value module_dir(Vm *vm, Value self, const Arg *arg)
{
    Dict *dict = visible_dict(vm, self);
    Value hook = dict_get_str(vm, dict, NAME("__dir__"));

    return hook ? call(vm, hook, NO_ARGS) : to_value(dict_keys(vm, dict));
}

static Value get_annotations(Vm *vm, Value self)
{
    return dict_set_default(vm, visible_dict(vm, self), to_value(NAME("__annotations__")), to_value(dict_new(vm)));
}

static void set_annotations(Vm *vm, Value self, Value value)
{
    Dict *dict = visible_dict(vm, self);

    if (value)
        dict_set_str(vm, dict, NAME("__annotations__"), value);
    else if (!dict_pop(vm, dict, to_value(NAME("__annotations__"))))
        raise_error(vm, EXC_AttributeError, "__annotations__");
}

const TypeSpec module_spec = {
    .name = "module",
    .size = sizeof(Module),
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE | TYPE_OWNS_DICT,
    .traced = TRACED(Module, dict, dict),
    .create = {"module(*args, **)", module_create},
    .init = {"module(name: str, doc = None)", module_init, "A namespace of global variables."},
    .slots = {.repr = module_repr, .get_attr = module_get_attr},
    .methods = (const Method[]){{"__dir__()", module_dir, "List the module's names, or ask its own __dir__."}, {0}},
    .accessors = (const Accessor[]){{"__annotations__", get_annotations, set_annotations}, {0}},
    .members = (const Member[]){{"__dict__", offsetof(Module, dict)}, {0}},
};
