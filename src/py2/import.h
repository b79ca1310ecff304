/* Importing by 2.7's rules: a package's own modules come first, and bytecode is cached beside its source. */
#pragma once

#include "bytecode/code.h"
#include "object/module.h"
#include "object/object.h"

/* __import__. Level -1 tries the importer's package and then the top. */
Value python2_import(Vm *vm, Str *name, Value globals, Value from_list, int level);

/* The module itself, given its name in Python 3: for the core. */
Value python2_import_for_core(Vm *vm, Str *name);

Value python2_import_from(Vm *vm, Value module, Str *name);
Value python2_reload(Vm *vm, Module *module);

/* ---- load.c, which imp builds on ---- */

/* Looks in `path`, or for NONE among the native modules and in sys.path, and runs what it finds. If sys.modules has
 * the module already, it runs in the same namespace. EMPTY if there is no such module. */
Value python2_load(Vm *vm, Str *full_name, Str *tail, Value path);

/* The module of this name in sys.modules, put there now if need be. */
Module *python2_add_module(Vm *vm, Str *name);

/* Runs a .py or .pyc file as the module of this name, and gives what sys.modules then has. The folder is NULL unless it
 * is a package. */
Value python2_load_file(Vm *vm, Str *name, Str *path, Str *package_folder);

/* EMPTY if there is none by this name. */
Value python2_load_native(Vm *vm, Str *name);
