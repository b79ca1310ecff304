/* _krait: private hooks into the VM, for Krait's own tests and tools. */
#include "heap/inspect.h"
#include "heap/quota.h"
#include "interp/frame.h"
#include "object/gate.h"
#include "object/module.h"
#include "object/object.h"
#include "runtime/library.h"

static Value krait_verify(Vm *vm, Value self, const Arg *arg)
{
    code_verify(vm, arg[0].code);
    return NONE;
}

static Value krait_fail_allocation(Vm *vm, Value self, const Arg *arg)
{
    return small_int((int64_t)heap_fail_allocation(vm, (size_t)MAX(arg[0].index, 0)));
}

static Value krait_ration_stress(Vm *vm, Value self, const Arg *arg)
{
    heap_ration_stress(vm, (size_t)MAX(arg[0].index, 0));
    return NONE;
}

static Value krait_is_granted(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(!(vm->host->withheld & grant_named(arg[0].text)));
}

static const Method krait_functions[] = {
    {"ration_stress(bytes: index, /)", krait_ration_stress,
     "Restart the collector's stress mode, and halve its rate each time it has examined this much of the heap."},
    {"is_granted(name: text, /)", krait_is_granted, "Whether this VM has the grant net, env, threads or all."},
    {"fail_allocation(count: int, /)", krait_fail_allocation,
     "Make the count'th allocation from now raise MemoryError, or none given 0. Return what was left of the last "
     "count."},
    {"verify(code: code, /)", krait_verify, "Lower the code without running it, and raise if it is malformed."},
    {0},
};

/* It is also the package of Krait's own Python modules. */
static void krait_populate(Vm *vm, Module *module)
{
    Value folder = to_value(NAME(LIBRARY_ROOT "/_krait"));
    module_add(vm, module, "__path__", to_value(list_from_array(vm, &folder, 1)));
}

static const TypeSpec capsule_spec = {
    .name = "PyCapsule",
    .doc = "The type of a C pointer that extension modules pass to one another. Without those, it has no instances.",
    .size = sizeof(Object),
};

const ModuleSpec krait_module = {
    .name = "_krait",
    .doc = "Private hooks for Krait's own tests and tools.",
    .functions = krait_functions,
    .types = (const TypeSpec *const[]){&capsule_spec, NULL},
    .populate = krait_populate,
};
