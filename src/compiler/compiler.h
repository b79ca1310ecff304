/* Python 3.13 source to a code object. */
#pragma once

#include "bytecode/code.h"

typedef enum CompileMode { COMPILE_EXEC, COMPILE_EVAL, COMPILE_SINGLE, COMPILE_FUNCTION_TYPE } CompileMode;

/* compile()'s flags, besides those of __future__. */
enum {
    COMPILE_DONT_IMPLY_DEDENT = 0x200,
    COMPILE_ONLY_AST = 0x400,
    COMPILE_TYPE_COMMENTS = 0x1000,
    COMPILE_TOP_LEVEL_AWAIT = 0x2000,
    COMPILE_INCOMPLETE_INPUT = 0x4000,
    COMPILE_OPTIMIZED_AST = 0x8000 | COMPILE_ONLY_AST,
    COMPILE_FUTURE_FLAGS = 0x1fe0000,
};

typedef struct CompileOptions {
    Str *filename;
    CompileMode mode;
    int flags;
    int optimize;        /* 0, 1 or 2, as -O */
    int feature_version; /* the minor version whose grammar to accept, or 0 for 13 */
    bool is_text;        /* the source is a str's data, so a coding line means nothing */
} CompileOptions;

Code *compile_source(Vm *vm, const char *source, size_t size, const CompileOptions *options);

/* What compile() does, from text and from an `ast` object: a code object, or a tree if the flags ask for one. */
Value compile_text(Vm *vm, const char *source, size_t size, const CompileOptions *options);
Value compile_ast_object(Vm *vm, Value tree, const CompileOptions *options);
