/* Python 2.7 source to a code object with 2.7's own bytecode. */
#pragma once

#include "compiler/compiler.h"

/* Bits of co_flags, and of CompileOptions.flags beside COMPILE_DONT_IMPLY_DEDENT. */
enum {
    FUTURE_DIVISION = 0x2000,
    FUTURE_ABSOLUTE_IMPORT = 0x4000,
    FUTURE_WITH_STATEMENT = 0x8000,
    FUTURE_PRINT_FUNCTION = 0x10000,
    FUTURE_UNICODE_LITERALS = 0x20000,
    FUTURE_FLAGS = 0x3e000,
};

/* A flag for source that is a str and not a file: it may have any bytes without a coding line. */
enum { COMPILE_FROM_STRING = 1 << 30 };

/* The Dialect's compile. */
Code *python2_compile(Vm *vm, const char *source, size_t size, const CompileOptions *options);

/* What compile() gives for PyCF_ONLY_AST. */
Value python2_syntax_tree(Vm *vm, const char *source, size_t size, const CompileOptions *options);

/* Whether 2.7's grammar accepts the contents of a file. The VM need not speak 2.7. */
bool python2_parses(Vm *vm, const char *source, size_t size);
