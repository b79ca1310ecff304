/* See adapter.h. */
#include "py2/modules/adapter.h"

#include "modules/registry.h"
#include "object/signature.h"
#include "py2/text/strings.h"

typedef struct AdapterState {
    Dict *core_modules; /* which no program sees */
} AdapterState;

VM_STATE(AdapterState, adapter_state)

/* NULL if the core has no such module. */
static Module *core_module(Vm *vm, const char *text)
{
    AdapterState *state = adapter_state(vm);
    Str *name = static_name(vm, text);
    const ModuleSpec *spec = native_module_find(name);

    if (!state->core_modules)
        state->core_modules = dict_new(vm);
    if (spec && !dict_get_str(vm, state->core_modules, name))
        dict_set_str(vm, state->core_modules, name, to_value(module_from_spec(vm, spec)));
    return (Module *)dict_get_str(vm, state->core_modules, name);
}

Value core_attribute(Vm *vm, const char *module, const char *name)
{
    return get_attr(vm, to_value(core_module(vm, module)), static_name(vm, name));
}

const Slots *core_slots(Vm *vm, const char *module, const char *type)
{
    return &as_type(core_attribute(vm, module, type))->spec->slots;
}

/* ---- Converted calls ---- */

typedef struct Converted {
    Object object;
    Field callable;
    const CallConversion *conversion;
    bool is_method;
} Converted;

static Args convert_arguments(Vm *vm, const Converted *converted, const Args *args)
{
    Tuple *values = tuple_from_array(vm, args->values, args->count + args_keyword_count(args));

    for (size_t i = converted->is_method; i < values->len; i++)
        tuple_set(vm, values, i, converted->conversion->argument(vm, values->items[i]));
    return (Args){values->items, args->count, args->keywords};
}

static Value converted_call(Vm *vm, Value self, const Args *given)
{
    const Converted *converted = (Converted *)self;
    const CallConversion *conversion = converted->conversion;
    Args args = conversion->argument ? convert_arguments(vm, converted, given) : *given;
    Value error = EMPTY;
    Value result =
        conversion->raise ? try_call(vm, converted->callable, &args, &error) : call(vm, converted->callable, &args);

    if (error) {
        conversion->raise(vm, error);
        rethrow(vm, error);
    }
    return strings_canonical_within(vm, conversion->result ? conversion->result(vm, result) : result);
}

static Value converted_bind(Vm *vm, Value self, Value instance, Value owner)
{
    return instance ? bound_method_new(vm, self, instance) : self;
}

static Value converted_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    Value own = name == NAME("__doc__") ? EMPTY : object_get_attr(vm, self, name, true);

    return own ? own : (optional ? get_attr_optional : get_attr)(vm, ((Converted *)self)->callable, name);
}

static Value converted_repr(Vm *vm, Value self)
{
    return to_value(value_repr(vm, ((Converted *)self)->callable));
}

static const TypeSpec converted_spec = {
    .name = "converted_method",
    .size = sizeof(Converted),
    .flags = TYPE_BINDS_AS_METHOD,
    .traced = TRACED(Converted, callable, callable),
    .slots = {.call = converted_call,
              .descriptor_get = converted_bind,
              .get_attr = converted_get_attr,
              .repr = converted_repr},
};

static Value converted_new(Vm *vm, Value callable, const CallConversion *conversion, bool is_method)
{
    Converted *converted = NEW(vm, converted_spec);

    gc_init(converted->callable, callable);
    converted->conversion = conversion;
    converted->is_method = is_method;
    return to_value(converted);
}

void convert_methods(Vm *vm, Dict *dict, const char *names, const CallConversion *conversion)
{
    for (Str *name; (name = names_next(vm, &names));) {
        Value method = dict_get_str(vm, dict, name);
        if (method)
            dict_set_str(vm, dict, name, converted_new(vm, method, conversion, true));
    }
}

/* A converted function is a plain built-in one, so it pickles and prints as such. Its self is a module that holds only
 * its name and the call to make. */
static Value call_converted_function(Vm *vm, Value holder, const Arg *arg)
{
    return converted_call(vm, dict_get_str(vm, as_module(holder)->dict, NAME("call")), arg[0].rest);
}

void convert_functions(Vm *vm, Module *module, const char *names, const CallConversion *conversion)
{
    Value module_name = dict_get_str(vm, module->dict, NAME("__name__"));

    for (Str *name; (name = names_next(vm, &names));) {
        Value function = dict_get_str(vm, module->dict, name);

        if (*names == '=')
            names_next(vm, &names);
        if (!function)
            continue;

        Module *holder = module_new(vm, as_str(module_name));
        const char *signature = str_text(vm, str_format(vm, "%U(*args, **)", name));
        const Method *row = method_row_new(vm, signature, call_converted_function, ((Native *)function)->method->doc);

        module_add(vm, holder, "call", converted_new(vm, function, conversion, false));
        dict_set_str(vm, module->dict, name, native_new(vm, row, to_value(holder)));
    }
}

/* ---- Modules ---- */

static void keep_constants(Vm *vm, Module *module, const Module *core)
{
    Value name, value;

    for (size_t position = 0; dict_next(core->dict, &position, &name, &value);) {
        if (call_method(vm, name, NAME("isupper"), NO_ARGS) == TRUE)
            dict_set_default(vm, module->dict, name, value);
    }
}

Module *module_from_adapter(Vm *vm, const ModuleAdapter *adapter)
{
    ModuleSpec own = adapter->own;
    Module *core = core_module(vm, adapter->core_name ? adapter->core_name : own.name);

    own.populate = NULL;

    Module *module = module_from_spec(vm, &own);
    if (core) {
        keep_constants(vm, module, core);
        dict_add_aliases(vm, module->dict, core->dict, "__doc__");
        dict_add_aliases(vm, module->dict, core->dict, adapter->kept);
        dict_add_aliases(vm, module->dict, core->dict, adapter->converted);
        convert_functions(vm, module, adapter->converted, &adapter->conversion);
    }
    if (adapter->own.populate)
        adapter->own.populate(vm, module);
    return module;
}

/* ---- Parts of conversions ---- */

Value text_to_bytes(Vm *vm, Value value)
{
    if (is_unicode(value))
        value = unicode_to_string(vm, value, NULL, NULL);
    return is_string(value) ? string_as_bytes(vm, value) : value;
}

Value text_to_unicode(Vm *vm, Value value)
{
    if (!value)
        return EMPTY;
    for (size_t i = 0; is_exact_list(value) && i < as_list(value)->len; i++)
        gc_store(vm, value, &as_list(value)->items[i], text_to_unicode(vm, as_list(value)->items[i]));
    return is_exact_str(value) ? unicode_new(vm, as_str(value)) : value;
}

Value as_plain_tuple(Vm *vm, Value record)
{
    return to_value(tuple_from_iterable(vm, record));
}

void raise_io_error_as(Vm *vm, Value exception, Type *class)
{
    const Tuple *args = as_exception(exception)->args;

    if (type_of(vm, exception) == exception_type(vm, EXC_OSError))
        rethrow(vm, call(vm, to_value(class), &(Args){args->items, args->len}));
}
