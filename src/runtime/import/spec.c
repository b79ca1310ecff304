/* A module's __spec__ and __loader__ before importlib is loaded.
 *
 * Each is a stand-in. It answers the few questions that imports and error messages ask; anything else loads importlib,
 * which replaces the stand-ins in every module. One that a program had kept hold of forwards to the real thing. */
#include "runtime/import/internal.h"

typedef struct StandIn {
    Object object;
    REF(Str) name;
    REF(Str) file;              /* NULL for a native module */
    REF(List) package_path;     /* or NULL */
    REF(struct StandIn) loader; /* NULL in the stand-in for a loader */
    Field real;
    bool is_bytecode, is_initializing;
} StandIn;

static const TypeSpec stand_in_spec;

static Value make_real(Vm *vm, StandIn *stand_in);

static Value make_real_loader(Vm *vm, const StandIn *loader)
{
    const ImportState *state = import_state(vm);

    if (!loader->file)
        return get_attr(vm, state->bootstrap, NAME("BuiltinImporter"));
    return call_method(vm, state->external,
                       loader->is_bytecode ? NAME("SourcelessFileLoader") : NAME("SourceFileLoader"),
                       ARGS(to_value(loader->name), to_value(loader->file)));
}

static Value spec_origin(Vm *vm, const StandIn *spec)
{
    return to_value(spec->file ? spec->file : NAME("built-in"));
}

static Value make_real_spec(Vm *vm, const StandIn *spec)
{
    Value real = call_method(vm, import_state(vm)->bootstrap, NAME("ModuleSpec"),
                             ARGS(to_value(spec->name), make_real(vm, spec->loader)));

    set_attr(vm, real, NAME("origin"), spec_origin(vm, spec));
    set_attr(vm, real, NAME("_set_fileattr"), bool_value(spec->file));
    set_attr(vm, real, NAME("submodule_search_locations"), to_value_or_none(spec->package_path));
    set_attr(vm, real, NAME("_initializing"), bool_value(spec->is_initializing));
    return real;
}

static Value make_real(Vm *vm, StandIn *stand_in)
{
    import_bootstrap_module(vm);
    if (!stand_in->real)
        gc_set(vm, stand_in, real, stand_in->loader ? make_real_spec(vm, stand_in) : make_real_loader(vm, stand_in));
    return stand_in->real;
}

static Value resolve(Vm *vm, Value value)
{
    return has_spec(vm, value, &stand_in_spec) ? make_real(vm, (StandIn *)value) : value;
}

static Str *package_of(Vm *vm, const StandIn *spec)
{
    const char *dot = memrchr(spec->name->data, '.', spec->name->size);

    return spec->package_path ? spec->name : str_cut(vm, spec->name, 0, dot ? (size_t)(dot - spec->name->data) : 0);
}

static Value known_attribute(Vm *vm, const StandIn *spec, Str *name)
{
    if (name == NAME("_initializing"))
        return bool_value(spec->is_initializing);
    if (name == NAME("name"))
        return to_value(spec->name);
    if (name == NAME("parent"))
        return to_value(package_of(vm, spec));
    if (name == NAME("origin"))
        return spec_origin(vm, spec);
    if (name == NAME("has_location"))
        return bool_value(spec->file);
    if (name == NAME("submodule_search_locations"))
        return to_value_or_none(spec->package_path);
    if (name == NAME("_uninitialized_submodules"))
        return to_value(list_new(vm, 0));
    return EMPTY;
}

static Value stand_in_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    StandIn *stand_in = (StandIn *)self;
    Value known = stand_in->loader && !stand_in->real ? known_attribute(vm, stand_in, name) : EMPTY;

    return known ? known : (optional ? get_attr_optional : get_attr)(vm, make_real(vm, stand_in), name);
}

static void stand_in_set_attr(Vm *vm, Value self, Str *name, Value value)
{
    StandIn *stand_in = (StandIn *)self;

    if (!stand_in->real && name == NAME("_initializing"))
        stand_in->is_initializing = value == TRUE;
    else
        set_attr(vm, make_real(vm, stand_in), name, value);
}

static Value stand_in_repr(Vm *vm, Value self)
{
    return to_value(value_repr(vm, resolve(vm, self)));
}

static Value stand_in_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    return compare_op(vm, op, resolve(vm, self), resolve(vm, other));
}

static Hash stand_in_hash(Vm *vm, Value self)
{
    return value_hash(vm, resolve(vm, self));
}

static const TypeSpec stand_in_spec = {
    .name = "import_stand_in",
    .doc = "Stands for a module's spec or loader, and loads importlib when it is used.",
    .size = sizeof(StandIn),
    .traced = TRACED(StandIn, name, real),
    .slots = {.get_attr = stand_in_get_attr,
              .set_attr = stand_in_set_attr,
              .repr = stand_in_repr,
              .compare = stand_in_compare,
              .hash = stand_in_hash},
};

static StandIn *stand_in_new(Vm *vm, Str *name, const Location *location)
{
    StandIn *stand_in = NEW(vm, stand_in_spec);

    gc_set(vm, stand_in, name, name);
    gc_set(vm, stand_in, file, location->file);
    stand_in->is_bytecode = location->origin == ORIGIN_BYTECODE;
    return stand_in;
}

static Value real_if_possible(Vm *vm, StandIn *stand_in)
{
    return import_state(vm)->bootstrap ? make_real(vm, stand_in) : to_value(stand_in);
}

Value loader_for(Vm *vm, Str *name, const Location *location)
{
    return real_if_possible(vm, stand_in_new(vm, name, location));
}

Value import_loader_for_file(Vm *vm, Str *name, Str *path, bool is_bytecode)
{
    return loader_for(vm, name, &(Location){is_bytecode ? ORIGIN_BYTECODE : ORIGIN_SOURCE, path});
}

Value module_describe(Vm *vm, Module *module, Str *name, const Location *location)
{
    StandIn *spec = stand_in_new(vm, name, location);
    Value folder = to_value(location->package_folder);
    Dict *dict = module->dict;

    gc_set(vm, spec, loader, stand_in_new(vm, name, location));
    if (folder)
        gc_set(vm, spec, package_path, list_from_array(vm, &folder, 1));

    Value result = real_if_possible(vm, spec);
    dict_set_str(vm, dict, NAME("__package__"), to_value(package_of(vm, spec)));
    dict_set_str(vm, dict, NAME("__loader__"), real_if_possible(vm, spec->loader));
    dict_set_str(vm, dict, NAME("__spec__"), result);
    if (folder)
        dict_set_str(vm, dict, NAME("__path__"), to_value(spec->package_path));
    if (spec->file) {
        dict_set_str(vm, dict, NAME("__file__"), to_value(spec->file));
        dict_set_str(vm, dict, NAME("__cached__"),
                     to_value(spec->is_bytecode ? spec->file : cache_path(vm, spec->file)));
    }
    return result;
}

static void make_entry_real(Vm *vm, Dict *dict, Str *name)
{
    Value value = dict_get_str(vm, dict, name);

    if (value && has_spec(vm, value, &stand_in_spec))
        dict_set_str(vm, dict, name, make_real(vm, (StandIn *)value));
}

void specs_make_real(Vm *vm)
{
    Value module;

    for (size_t position = 0; dict_next(vm->roots.modules, &position, NULL, &module);) {
        if (is_module(module) && as_module(module)->dict) {
            make_entry_real(vm, as_module(module)->dict, NAME("__spec__"));
            make_entry_real(vm, as_module(module)->dict, NAME("__loader__"));
        }
    }
}
