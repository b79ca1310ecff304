/* Scopes and the names in them.
 *
 * A list, set or dict comprehension is a scope of its own but runs in the frame of its host, the nearest scope around
 * it that is not inlined. A variable therefore needs a cell only if it is used by a scope with another host. */
#pragma once

#include "compiler/compilation.h"

/* The values of these three enums are those of the _symtable module. */
typedef enum ScopeKind {
    SCOPE_FUNCTION, /* also a lambda or comprehension */
    SCOPE_CLASS,
    SCOPE_MODULE,
    SCOPE_ANNOTATION, /* one that is never evaluated */
    SCOPE_TYPE_ALIAS,
    SCOPE_TYPE_PARAMETERS,
    SCOPE_TYPE_VARIABLE, /* a bound, constraints or a default */
} ScopeKind;

enum {
    SYMBOL_GLOBAL = 1 << 0,
    SYMBOL_ASSIGNED = 1 << 1,
    SYMBOL_PARAMETER = 1 << 2,
    SYMBOL_NONLOCAL = 1 << 3,
    SYMBOL_USED = 1 << 4,
    SYMBOL_IMPORTED = 1 << 7,
    SYMBOL_ANNOTATED = 1 << 8,
    SYMBOL_ITERATED = 1 << 9, /* a comprehension's target */
    SYMBOL_TYPE_PARAMETER = 1 << 10,
    SYMBOL_BOUND = SYMBOL_ASSIGNED | SYMBOL_PARAMETER | SYMBOL_IMPORTED,
};

typedef enum Binding {
    BINDING_UNKNOWN,
    BINDING_LOCAL,
    BINDING_DECLARED_GLOBAL,
    BINDING_GLOBAL,
    BINDING_FREE,
    BINDING_CELL,
} Binding;

typedef struct Scope Scope;

typedef struct Symbol {
    Str *name; /* mangled */
    int flags;
    Binding binding;
    Scope *scope;
    struct Symbol *origin;   /* for BINDING_FREE, the variable that it means */
    const Node *declaration; /* what first declared it global or nonlocal */
} Symbol;

struct Scope {
    ScopeKind kind;
    Str *name;
    const Node *node;
    Scope *parent, *host;
    VECTOR(Scope *) children;
    Numbering names; /* numbers `symbols`; parameters come first */
    VECTOR(Symbol *) symbols;

    /* For a host. */
    Numbering cells;    /* names */
    Numbering captured; /* the Symbols of outer hosts that its closure carries */

    /* For a class: __class__ and __classdict__, if an inner scope uses them. */
    Symbol *class_cell, *namespace_cell;
    bool has_implicit_cells;

    /* For a dialect: a bit for each reason why not all the names are known, and the first statement that gave one. */
    int opening_reasons;
    const Node *opened_by;
    const Node *valued_return; /* likewise the first `return` with a value */

    Str *private_prefix;     /* the name of the class that mangles private names, or NULL */
    Numbering *mangles_only; /* in the header of a generic class, the only names that are mangled */
    const char *description; /* of a SCOPE_TYPE_VARIABLE, for errors */
    bool is_comprehension, is_nested, is_generator, is_coroutine, has_annotations;
    bool sees_class;    /* an annotation scope that looks names up in the class around it */
    bool in_target;     /* while a comprehension's target is being collected */
    int iterable_depth; /* likewise for its iterables */
};

/* Gives the module's scope. */
Scope *symbols_analyse(Compilation *compilation, const Node *root);

/* The second half of that: decides the binding of every symbol. */
void symbols_resolve(Compilation *compilation, Scope *scope);

/* A scope's key is its node. That of type parameters is their list, and that of a bound or default is the address of
 * the field that holds it. */
Scope *scope_for(Compilation *compilation, const void *key);

Symbol *scope_find(Vm *vm, const Scope *scope, const Str *mangled_name);
Str *scope_mangle(Vm *vm, const Scope *scope, Str *name);

static inline bool scope_is_function(const Scope *scope)
{
    return scope->kind != SCOPE_CLASS && scope->kind != SCOPE_MODULE && scope->kind != SCOPE_ANNOTATION;
}

static inline bool scope_is_inlined(const Scope *scope)
{
    return scope->host != scope;
}
