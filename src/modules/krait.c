/* _krait: private hooks into the VM, for Krait's own tests and tools. */
#include "interp/frame.h"
#include "object/module.h"

static Value krait_verify(Vm *vm, Value self, const Arg *arg)
{
    code_verify(vm, arg[0].code);
    return NONE;
}

static const Method krait_functions[] = {
    {"verify(code: code, /)", krait_verify, "Lower the code without running it, and raise if it is malformed."},
    {0},
};

const ModuleSpec krait_module = {
    .name = "_krait",
    .doc = "Private hooks for Krait's own tests and tools.",
    .functions = krait_functions,
};
