/* _pickle: the pickler and unpickler that the pickle module prefers to its own. */
#include "modules/error_class.h"
#include "modules/pickle/pickle.h"

typedef struct PickleState {
    Type *error, *pickling_error, *unpickling_error;
    Registries registries;
} PickleState;

VM_STATE(PickleState, pickle_state)

Type *pickling_error(Vm *vm)
{
    return pickle_state(vm)->pickling_error;
}

Type *unpickling_error(Vm *vm)
{
    return pickle_state(vm)->unpickling_error;
}

const Registries *pickle_registries(Vm *vm)
{
    return &pickle_state(vm)->registries;
}

static const Method functions[] = {
    {"dump(obj, file, protocol = None, *, fix_imports: bool = True, buffer_callback = None)", pickle_dump,
     "Write the pickle of obj to a binary file."},
    {"dumps(obj, protocol = None, *, fix_imports: bool = True, buffer_callback = None)", pickle_dumps,
     "Return the pickle of obj as bytes."},
    {"load(file, *, fix_imports: bool = True, encoding: str = 'ASCII', errors: str = 'strict', buffers = None)",
     pickle_load, "Read one pickle from a binary file, and return its object."},
    {"loads(data, /, *, fix_imports: bool = True, encoding: str = 'ASCII', errors: str = 'strict', buffers = None)",
     pickle_loads, "Return the object whose pickle opens the bytes-like data."},
    {0},
};

static void populate(Vm *vm, Module *module)
{
    PickleState *state = pickle_state(vm);

    state->error = module_add_error(vm, module, "_pickle.PickleError", exception_type(vm, EXC_Exception));
    state->pickling_error = module_add_error(vm, module, "_pickle.PicklingError", state->error);
    state->unpickling_error = module_add_error(vm, module, "_pickle.UnpicklingError", state->error);
    state->registries = (Registries){
        import_attribute(vm, "copyreg", "dispatch_table"),
        import_attribute(vm, "copyreg", "_extension_registry"),
        import_attribute(vm, "copyreg", "_inverted_registry"),
        import_attribute(vm, "copyreg", "_extension_cache"),
    };
}

const ModuleSpec pickle_module = {
    .name = "_pickle",
    .doc = "The native part of the pickle module.",
    .functions = functions,
    .types = (const TypeSpec *const[]){&pickler_spec, &unpickler_spec, &pickle_buffer_spec, NULL},
    .populate = populate,
};
