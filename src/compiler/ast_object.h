/* Syntax trees as Python objects: instances of the `ast` module's classes. */
#pragma once

#include "compiler/parser.h"
#include "object/module.h"

bool is_ast_object(Vm *vm, Value value);

Value ast_to_object(Vm *vm, const Node *tree);

/* Raises TypeError or ValueError unless the object is a tree that the parser could have made in this mode. */
Node *ast_from_object(Vm *vm, Value object, ParseMode mode);

void ast_add_classes(Vm *vm, Module *module);
