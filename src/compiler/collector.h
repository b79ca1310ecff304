/* The walk that collects scopes and names, for a dialect that has its own rules about which nodes make them. */
#pragma once

#include "compiler/symbols.h"

typedef struct Collector Collector;

/* True if the node binds no name itself and opens no scope, so that only its children remain to be visited. */
typedef bool Visitor(Collector *collector, const Node *node);

struct Collector {
    Vm *vm;
    Compilation *compilation;
    Visitor *visit_own_part;
    Scope *scope, *module;
};

Scope *symbols_analyse_with(Compilation *compilation, const Node *root, Visitor *visitor);

Scope *scope_enter(Collector *collector, ScopeKind kind, Str *name, const Node *node, const void *key);
void scope_leave(Collector *collector);

/* Adds SYMBOL_ flags to a name of the present scope. The name may be NULL. */
void note_name(Collector *collector, Str *name, int flags, const Node *node);
int flags_in(Collector *collector, const Scope *scope, Str *name);

/* The node may be NULL. */
void visit_node(Collector *collector, const Node *node);
void visit_nodes(Collector *collector, const NodeList *nodes);
