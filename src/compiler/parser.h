/* The parser: source text to a syntax tree. */
#pragma once

#include "compiler/ast.h"
#include "compiler/source.h"

/* Each mode gives its own root: Module, Expression, Interactive or FunctionType. */
typedef enum { PARSE_EXEC, PARSE_EVAL, PARSE_SINGLE, PARSE_FUNC_TYPE } ParseMode;

/* These have the values of compile()'s flags, so that those can be passed as they are; other bits are ignored. */
enum {
    PARSE_DONT_IMPLY_DEDENT = 0x200,
    PARSE_TYPE_COMMENTS = 0x1000,
    PARSE_ALLOW_INCOMPLETE_INPUT = 0x4000,
    PARSE_BARRY_AS_FLUFL = 0x400000,
};

/* feature_version is the minor version of Python 3 whose grammar is wanted, or -1 for the newest.
 * Raises SyntaxError or a subclass. Rules that need a scope or an enclosing loop are left to later passes, as are
 * repeated keyword arguments, repeated parameters, misplaced starred expressions and assignments to __debug__. */
Node *parse_source(Vm *vm, const Source *source, ParseMode mode, int flags, int feature_version);
