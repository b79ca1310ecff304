/* What the passes of one compilation share. They run in this order:
 *
 *     fold_constants   rewrites the tree             symbols_analyse   decides where each name lives
 *     generate/        emits a flow graph per scope  flow/             tidies each graph and assembles it */
#pragma once

#include "bytecode/numbering.h"
#include "compiler/ast.h"
#include "compiler/compiler.h"
#include "compiler/parser.h"
#include "compiler/syntax_error.h"

typedef struct Compilation {
    Vm *vm;
    const Source *source;
    Arena arena;
    int flags; /* compile()'s, with those that the module imports from __future__ */
    int optimize;
    SourceSpan last_future; /* the last `from __future__` statement that is in its proper place */
    Numbering scope_keys;   /* numbers the entries of `scopes` */
    VECTOR(struct Scope *) scopes;
    Numbering constants; /* the one copy of each constant that all the code objects use */
} Compilation;

#define compile_error(compilation, span, ...) syntax_error((compilation)->vm, (compilation)->source, span, __VA_ARGS__)

ParseMode parse_mode(const CompileOptions *options);

/* Decodes the text into *source, and parses that. */
Node *compile_parse(Vm *vm, const char *text, size_t size, const CompileOptions *options, Source *source);

/* Reads the __future__ imports at the top of the tree. */
Compilation compilation_start(Vm *vm, const Node *root, const Source *source, const CompileOptions *options);

bool is_future_import(const Node *statement);

/* The string that opens a body, or NULL. */
const Node *docstring_of(const NodeList *body);

/* The values of some nodes, or NULL unless all are constants. */
Tuple *constant_tuple(Vm *vm, Node *const *nodes, size_t count);

bool has_starred(const NodeList *nodes);
BinaryOp binary_operator(AstBinaryOperator op);

/* False if the result could be large. */
bool is_worth_folding(AstBinaryOperator op, Value left, Value right);

void fold_constants(Compilation *compilation, Node *root);

Code *generate_module(Compilation *compilation, const Node *root);
