/* _ast: the classes of syntax trees, and the flags with which compile() gives one. */
#include "compiler/ast_object.h"
#include "compiler/compiler.h"

static void populate(Vm *vm, Module *module)
{
    ast_add_classes(vm, module);
    module_add_int(vm, module, "PyCF_ALLOW_TOP_LEVEL_AWAIT", COMPILE_TOP_LEVEL_AWAIT);
    module_add_int(vm, module, "PyCF_ONLY_AST", COMPILE_ONLY_AST);
    module_add_int(vm, module, "PyCF_TYPE_COMMENTS", COMPILE_TYPE_COMMENTS);
    module_add_int(vm, module, "PyCF_OPTIMIZED_AST", COMPILE_OPTIMIZED_AST);
}

const ModuleSpec ast_module = {
    .name = "_ast",
    .doc = "The native part of the ast module.",
    .populate = populate,
};
