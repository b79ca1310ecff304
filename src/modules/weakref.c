/* _weakref: the types of object/weakref.h, and a look at the references to an object. */
#include "object/weakref.h"

#include "heap/weak.h"
#include "object/module.h"
#include "object/object.h"

static size_t count_references(Vm *vm, Value target)
{
    size_t count = 0;

    for (const WeakReference *reference = weak_newest(vm, target); reference; reference = reference->older)
        count++;
    return count;
}

static Value get_weakref_count(Vm *vm, Value module, const Arg *arg)
{
    return small_int((int64_t)count_references(vm, arg[0].value));
}

/* The shared reference comes first, then the shared proxy, then the rest from the newest. */
static int rank(const WeakReference *reference)
{
    if (reference->callback || (shape_of(reference)->type->flags & TYPE_IS_CLASS))
        return 2;
    return shape_of(reference)->type->spec == &weakref_spec ? 0 : 1;
}

static Value get_weakrefs(Vm *vm, Value module, const Arg *arg)
{
    List *list = list_new(vm, count_references(vm, arg[0].value));

    for (int wanted = 0; wanted <= 2; wanted++)
        for (const WeakReference *reference = weak_newest(vm, arg[0].value); reference; reference = reference->older)
            if (rank(reference) == wanted)
                list_append(vm, list, to_value(reference));
    return to_value(list);
}

static Value remove_dead_weakref(Vm *vm, Value module, const Arg *arg)
{
    Value reference = dict_get(vm, arg[0].dict, arg[1].value);

    if (reference && !has_spec(vm, reference, &weakref_spec))
        raise_error(vm, EXC_TypeError, "not a weakref");
    if (reference && !weakref_target(reference))
        dict_pop(vm, arg[0].dict, arg[1].value);
    return NONE;
}

static Value make_proxy(Vm *vm, Value module, const Arg *arg)
{
    return weak_proxy_new(vm, arg[0].value, arg[1].value);
}

static void populate(Vm *vm, Module *module)
{
    module_add(vm, module, "ref", to_value(type_from_spec(vm, &weakref_spec)));
}

static const Method functions[] = {
    {"getweakrefcount(object, /)", get_weakref_count, "How many weak references and proxies lead to object."},
    {"getweakrefs(object, /)", get_weakrefs, "The weak references and proxies that lead to object."},
    {"proxy(object, callback = None, /)", make_proxy, "A stand-in for object that doesn't keep it alive."},
    {"_remove_dead_weakref(dct: dict, key, /)", remove_dead_weakref, "Delete key if its value is a dead reference."},
    {0},
};

const ModuleSpec weakref_module = {
    .name = "_weakref",
    .doc = "References that don't keep an object alive.",
    .functions = functions,
    .types = (const TypeSpec *const[]){&weakref_spec, &weak_proxy_spec, &weak_callable_proxy_spec, NULL},
    .populate = populate,
};
