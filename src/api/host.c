/* Host functions and host types.
 *
 * A host function's signature is compiled into a Python function with an empty body, its prototype, and that binds the
 * arguments. A script can reach the prototype, so what keeps the host safe is copied out of it. */
#include "api/internal.h"
#include "compiler/compiler.h"
#include "interp/frame.h"
#include "object/descriptor.h"
#include "object/module.h"

enum { INLINE_PARAMETERS = 8 };

typedef struct HostFunction {
    Object object;
    REF(Function) prototype;
    REF(Code) code;
    REF(Tuple) annotations; /* for each parameter, a class or EMPTY; NULL if none has one */
    size_t direct_count;    /* this many positional arguments need no binding; SIZE_MAX if no number does */
    kr_function *function;
    void *data;
} HostFunction;

/* ---- Calling ---- */

static NOINLINE void check_argument(Vm *vm, const HostFunction *host, size_t index, Value value)
{
    Value wanted = host->annotations->items[index];

    if (is_instance(vm, value, wanted) || (is_int(value) && is_instance(vm, float_new(vm, 0), wanted)))
        return;
    raise_error(vm, EXC_TypeError, "%U() argument '%S' must be %U, not %T", host->code->name,
                host->code->local_names->items[index],
                is_type(wanted) ? type_display_name(vm, as_type(wanted)) : value_repr(vm, wanted), value);
}

static NOINLINE Value pause_with_call(Vm *vm, const HostFunction *host, const Value *values)
{
    Dict *arguments = dict_new(vm);

    if (!run_can_pause(api_of(vm)))
        raise_error(vm, EXC_RuntimeError, "%U() can only be called in a run that can pause", host->code->name);
    for (int i = 0; i < code_parameter_count(host->code); i++)
        dict_set(vm, arguments, host->code->local_names->items[i], values[i]);
    return run_pause(api_of(vm), KR_PAUSED, TUPLE(vm, to_value(host->code->name), to_value(arguments)));
}

ALWAYS_INLINE void check_arguments(Vm *vm, const HostFunction *host, const Value *values)
{
    for (size_t i = 0; host->annotations && i < host->annotations->len; i++) {
        Value wanted = host->annotations->items[i];
        if (wanted && wanted != to_value(type_of(vm, values[i])))
            check_argument(vm, host, i, values[i]);
    }
}

ALWAYS_INLINE Value call_host(Vm *vm, const HostFunction *host, const Value *values)
{
    kr_vm *api = api_of(vm);
    Scope scope = {0}, *outer = api->scope;
    uint64_t failures = api->failure_count;

    api->scope = &scope;

    Value result = host->function(api, values, host->data);
    api->scope = outer;
    fork_follow(api);
    if (LIKELY(result))
        return result;
    if (api->failure_count == failures)
        raise_error(vm, EXC_SystemError, "%U() returned NULL, but nothing has failed", host->code->name);
    failure_raise(api);
}

/* A frame has *args after the keyword-only parameters; the host gets them as its signature has them. */
static void put_in_written_order(const Code *code, Value *values)
{
    Value *keyword_only = values + code->argument_count;

    if (!(code->flags & CODE_VARIADIC))
        return;

    Value rest = keyword_only[code->keyword_only_count];
    memmove(keyword_only + 1, keyword_only, (size_t)code->keyword_only_count * sizeof(Value));
    keyword_only[0] = rest;
}

static NOINLINE Value bind_and_call(Vm *vm, const HostFunction *host, const Args *args)
{
    size_t count = (size_t)code_parameter_count(host->code);
    Value few[INLINE_PARAMETERS] = {0};
    Value *values = count <= INLINE_PARAMETERS ? few : heap_scratch(vm, count * sizeof(Value));

    if (host->prototype->code != host->code)
        raise_error(vm, EXC_RuntimeError, "the signature of %U() has been replaced", host->code->name);
    bind_function(vm, host->prototype, EMPTY, args, values);
    check_arguments(vm, host, values);
    if (!host->function)
        return pause_with_call(vm, host, values);
    put_in_written_order(host->code, values);
    return call_host(vm, host, values);
}

static Value host_function_call(Vm *vm, Value self, const Args *args)
{
    const HostFunction *host = (HostFunction *)self;

    if (UNLIKELY(args->count != host->direct_count || args->keywords))
        return bind_and_call(vm, host, args);
    check_arguments(vm, host, args->values);
    return call_host(vm, host, args->values);
}

static Value host_function_get(Vm *vm, Value self, Value instance, Value owner)
{
    return instance ? bound_method_new(vm, self, instance) : self;
}

static Value host_function_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "<host function %U>", function_qualified_name(((HostFunction *)self)->prototype)));
}

static Value host_function_name(Vm *vm, Value self)
{
    return to_value(((HostFunction *)self)->code->name);
}

static Value host_function_qualified_name(Vm *vm, Value self)
{
    return to_value(function_qualified_name(((HostFunction *)self)->prototype));
}

static const TypeSpec host_function_spec = {
    .name = "host_function",
    .doc = "A function of the program that this VM is part of.",
    .size = sizeof(HostFunction),
    .flags = TYPE_HAS_DICT | TYPE_WEAKLY_REFERABLE | TYPE_BINDS_AS_METHOD,
    .traced = TRACED(HostFunction, prototype, annotations),
    .slots = {.call = host_function_call, .descriptor_get = host_function_get, .repr = host_function_repr},
    .accessors =
        (const Accessor[]){{"__name__", host_function_name}, {"__qualname__", host_function_qualified_name}, {0}},
    .members = (const Member[]){{"__wrapped__", offsetof(HostFunction, prototype)}, {0}},
};

/* ---- Defining ---- */

/* Defaults and annotations see the builtins, and the owner: a module's names, or a class by its own. */
static Dict *globals_for(Vm *vm, Value owner)
{
    Dict *globals = is_module(owner) ? as_module(owner)->dict : dict_new(vm);

    if (is_type(owner))
        dict_set_str(vm, globals, as_type(owner)->name, owner);
    return globals;
}

static Function *make_prototype(Vm *vm, const char *signature, Value owner)
{
    Str *source = str_format(vm, "def %U: pass", api_str(vm, signature));
    Code *code = api_compile(vm, (Span){(char *)source->data, source->size}, NAME("<signature>"), KR_STATEMENTS);
    Dict *defined = dict_new(vm);
    Value prototype;

    run_code(vm, code, globals_for(vm, owner), to_value(defined), NULL);
    if (dict_len(defined) != 1 || !dict_next(defined, &(size_t){0}, NULL, &prototype) || !is_function(prototype))
        raise_error(vm, EXC_ValueError, "not a signature: %R", to_value(api_str(vm, signature)));
    if (is_type(owner))
        set_attr(vm, prototype, NAME("__qualname__"),
                 to_value(str_format(vm, "%U.%U", as_type(owner)->name, function_name(as_function(prototype)))));
    return as_function(prototype);
}

/* Of the named parameters. One that isinstance refuses, such as list[int], is refused here and not at a call. */
static Tuple *collect_annotations(Vm *vm, Function *prototype)
{
    const Code *code = prototype->code;
    Dict *written = as_dict(get_attr(vm, to_value(prototype), NAME("__annotations__")));
    Tuple *annotations = tuple_new(vm, (size_t)(code->argument_count + code->keyword_only_count));
    bool any = false;

    for (size_t i = 0; i < annotations->len; i++) {
        Value wanted = dict_get(vm, written, code->local_names->items[i]);
        if (wanted)
            is_instance(vm, NOT_IMPLEMENTED, wanted);
        tuple_set(vm, annotations, i, wanted);
        any |= wanted != EMPTY;
    }
    return any ? annotations : NULL;
}

static Value define(Vm *vm, const Request *request)
{
    const HostFunction *model = request->data;
    Value owner = request->values.values[0];
    Function *prototype = make_prototype(vm, request->text, owner);
    Code *code = prototype->code;
    HostFunction *host = NEW(vm, host_function_spec);

    gc_set(vm, host, prototype, prototype);
    gc_set(vm, host, code, code);
    gc_set(vm, host, annotations, collect_annotations(vm, prototype));
    host->direct_count =
        model->function && code_parameter_count(code) == code->argument_count ? (size_t)code->argument_count : SIZE_MAX;
    host->function = model->function;
    host->data = model->data;
    if (owner != NONE)
        set_attr(vm, owner, str_intern(vm, code->name), to_value(host));
    return to_value(host);
}

kr_value kr_define(kr_vm *api, kr_value owner, const char *signature, kr_function *function, void *data)
{
    return API_VALUE(api, define, VALUES(owner), .text = signature,
                     .data = &(HostFunction){.function = function, .data = data});
}

/* ---- Host types ----
 *
 * An instance remembers its kr_type, so nothing that a script does to classes can pass it off as another. */

typedef struct HostObject {
    Object object;
    const kr_type *type;
    void *pointer;
} HostObject;

static void destroy(const kr_type *type, void *pointer)
{
    if (type && type->destroy)
        type->destroy(pointer);
}

static void host_object_release(Vm *vm, Object *object)
{
    destroy(((HostObject *)object)->type, ((HostObject *)object)->pointer);
}

static const TypeSpec host_object_spec = {
    .name = "host_object",
    .doc = "An object of the program that this VM is part of.",
    .size = sizeof(HostObject),
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE,
    .release = host_object_release,
};

static Type *class_of(Vm *vm, const kr_type *type)
{
    Type *class = static_find(vm, type);

    if (class)
        return class;

    Dict *namespace = dict_new(vm);
    dict_set_str(vm, namespace, NAME("__slots__"), to_value(vm->roots.empty_tuple));
    class = type_new_class(vm, str_text(vm, api_str(vm, type->name)),
                           as_tuple(TUPLE(vm, to_value(type_from_spec(vm, &host_object_spec)))), namespace);
    class->flags &= ~TYPE_SUBCLASSABLE;
    static_add(vm, type, class);
    return class;
}

static Value get_class(Vm *vm, const Request *request)
{
    return to_value(class_of(vm, request->data));
}

kr_value kr_class(kr_vm *api, const kr_type *type)
{
    return API_VALUE(api, get_class, .data = (void *)type);
}

static Value make_empty(Vm *vm, const Request *request)
{
    return to_value(object_new(vm, class_of(vm, request->data)));
}

kr_value kr_wrap(kr_vm *api, const kr_type *type, void *pointer)
{
    HostObject *object = (HostObject *)API_VALUE(api, make_empty, .data = (void *)type);

    if (!object) {
        destroy(type, pointer);
        return NULL;
    }
    object->type = type;
    object->pointer = pointer;
    return to_value(object);
}

static Value refuse_instance(Vm *vm, const Request *request)
{
    raise_error(vm, EXC_TypeError, "expected %U, not %T", api_str(vm, request->text), request->values.values[0]);
}

void *kr_unwrap(kr_vm *api, const kr_type *type, kr_value value)
{
    const HostObject *object = (HostObject *)value;

    if (value && type_of(api->vm, value)->spec == &host_object_spec && object->type == type)
        return object->pointer;
    API_STATUS(api, refuse_instance, VALUES(value), .text = type->name);
    return NULL;
}
