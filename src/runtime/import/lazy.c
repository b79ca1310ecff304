/* The lazy imports of Python 3.15. See object/lazy_import.h. */
#include "interp/frame.h"
#include "interp/runtime_services.h"
#include "object/lazy_import.h"
#include "runtime/import/internal.h"

typedef struct LazyImport {
    Object object;
    REF(Function) importer; /* has the globals and builtins of the statement */
    REF(Str) name;
    Field from_list, level;
    REF(struct LazyImport) parent; /* with `attribute`: what to take that from; or NULL */
    REF(Str) attribute;
    REF(struct LazyImport) earlier; /* one that this displaced, as `import a.c` does `import a.b`; or NULL */
    REF(List) resolvers;            /* the threads that are importing it */
} LazyImport;

static LazyImport *lazy_import_new(Vm *vm, Function *importer, Str *name, Value from_list, Value level)
{
    List *resolvers = list_new(vm, 0);
    LazyImport *lazy = NEW(vm, lazy_import_spec);

    gc_init(lazy->importer, importer);
    gc_init(lazy->name, name);
    gc_init(lazy->from_list, from_list);
    gc_init(lazy->level, level);
    gc_init(lazy->resolvers, resolvers);
    return lazy;
}

static bool is_at_top_level(const Frame *frame)
{
    return frame_namespace(frame) == to_value(frame->function->globals);
}

Value import_lazily(Vm *vm, Frame *frame, Str *name, Value from_list, Value level)
{
    if (!is_at_top_level(frame))
        return import_name(vm, frame, name, from_list, level);
    return to_value(lazy_import_new(vm, frame->function, name, from_list, level));
}

bool import_is_listed_as_lazy(Vm *vm, Frame *frame, Str *name, Value level)
{
    Dict *globals = frame->function->globals;
    Value listed = is_at_top_level(frame) ? dict_get_str(vm, globals, NAME("__lazy_modules__")) : EMPTY;

    if (!listed)
        return false;
    if (to_c_int(vm, level) > 0)
        name = resolve_relative_name(vm, name, to_value(globals), to_c_int(vm, level));
    return value_contains(vm, listed, to_value(name));
}

/* `from a import b, c` asks for only one name at a time. */
Value lazy_import_from(Vm *vm, Value value, Str *attribute)
{
    LazyImport *parent = (LazyImport *)value;

    if (parent->from_list != NONE)
        parent = lazy_import_new(vm, parent->importer, parent->name, TUPLE(vm, to_value(attribute)), parent->level);

    LazyImport *lazy = lazy_import_new(vm, parent->importer, parent->name, NONE, parent->level);
    gc_init(lazy->parent, parent);
    gc_init(lazy->attribute, attribute);
    return to_value(lazy);
}

/* Deleting the name empties its cell, which caches may hold. */
void lazy_import_prepare_binding(Vm *vm, Value value, Dict *globals, Str *name)
{
    if (!is_lazy_import(value))
        return;

    LazyImport *lazy = (LazyImport *)value;
    Value displaced = dict_pop(vm, globals, to_value(name));
    if (is_lazy_import(displaced) && !lazy->parent && !((LazyImport *)displaced)->parent)
        gc_set(vm, lazy, earlier, (LazyImport *)displaced);
}

/* ---- Resolving ---- */

static Value import_now(Vm *vm, const LazyImport *lazy)
{
    stack_check(vm);
    if (lazy->parent)
        return import_from(vm, import_now(vm, lazy->parent), lazy->attribute);
    if (lazy->earlier)
        import_now(vm, lazy->earlier);

    Value globals = to_value(lazy->importer->globals);
    Value function = get_item(vm, lazy->importer->builtins, to_value(NAME("__import__")));
    return CALL(vm, function, to_value(lazy->name), globals, globals, lazy->from_list, lazy->level);
}

static Str *full_name(Vm *vm, const LazyImport *lazy)
{
    bool takes_name = lazy->parent && lazy->parent->from_list != NONE;
    return takes_name ? str_format(vm, "%U.%U", lazy->name, lazy->attribute) : lazy->name;
}

static void import_in_place(Vm *vm, void *value)
{
    *(Value *)value = import_now(vm, *(LazyImport **)value);
}

static Value resolve(Vm *vm, LazyImport *lazy)
{
    Value thread = small_int((intptr_t)vm->thread), result = to_value(lazy);

    if (value_contains(vm, to_value(lazy->resolvers), thread))
        return EMPTY;
    list_append(vm, lazy->resolvers, thread);

    Value error = protect(vm, import_in_place, &result);
    call_method(vm, to_value(lazy->resolvers), NAME("remove"), ARGS(thread));
    if (!error)
        return result;
    if (get_attr(vm, error, NAME("__cause__")) == NONE)
        exception_set_cause(vm, error,
                            exception_format(vm, EXC_ImportError,
                                             "lazy import of '%U' raised an exception during resolution",
                                             full_name(vm, lazy)));
    rethrow(vm, error);
}

Value lazy_import_replace(Vm *vm, Value lazy, Dict *globals, Str *name)
{
    Value result = resolve(vm, (LazyImport *)lazy);

    if (result && dict_get_str(vm, globals, name) == lazy)
        dict_set_str(vm, globals, name, result);
    return result;
}

static Value lazy_import_resolve(Vm *vm, Value self, const Arg *arg)
{
    Value result = resolve(vm, (LazyImport *)self);

    if (!result)
        raise_error(vm, EXC_ImportError, "cannot import name '%U' (most likely due to a circular import)",
                    full_name(vm, (LazyImport *)self));
    return result;
}

static Value lazy_import_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "<lazy_import '%U'>", full_name(vm, (LazyImport *)self)));
}

const TypeSpec lazy_import_spec = {
    .name = "lazy_import",
    .size = sizeof(LazyImport),
    .traced = TRACED(LazyImport, importer, resolvers),
    .slots = {.repr = lazy_import_repr},
    .methods = (const Method[]){{"resolve()", lazy_import_resolve, "Do the import, and return its result."}, {0}},
};
