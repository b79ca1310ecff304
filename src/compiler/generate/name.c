/* Reads, writes and deletes variables, by the binding that the symbol table found. */
#include "compiler/generate/unit.h"

size_t name_number(Unit *unit, Str *name)
{
    return (size_t)numbering_add(unit->vm, &unit->graph.names, to_value(scope_mangle(unit->vm, unit->scope, name)));
}

size_t local_number(Unit *unit, Str *name)
{
    return (size_t)numbering_add(unit->vm, &unit->graph.locals, to_value(name));
}

size_t cell_number(Unit *unit, const Symbol *variable)
{
    const FlowGraph *graph = &unit->graph;
    bool is_own = variable->scope->host == unit->host;
    int number = numbering_find(unit->vm, is_own ? &graph->cells : &graph->frees, to_value(variable->name));

    assert(number >= 0);
    return (size_t)number + (is_own ? 0 : graph->cells.len);
}

void check_assignable(Unit *unit, SourceSpan span, const Str *name, AstContext context)
{
    Vm *vm = unit->vm;

    if (context != AST_Load && name == NAME("__debug__"))
        unit_error(unit, span, context == AST_Store ? "cannot assign to __debug__" : "cannot delete __debug__");
}

/* Pushes the namespace of the class that a name must be looked for in first. False if there is none. */
static bool emit_class_namespace(Unit *unit, SourceSpan span)
{
    Vm *vm = unit->vm;

    if (unit->scope->kind == SCOPE_CLASS)
        emit(unit, span, BC_LOAD_LOCALS);
    else if (unit->scope->sees_class)
        emit_with(unit, span, BC_LOAD_DEREF,
                  cell_number(unit, scope_find(vm, unit->scope, NAME("__classdict__"))->origin));
    return unit->scope->kind == SCOPE_CLASS || unit->scope->sees_class;
}

static void emit_cell(Unit *unit, SourceSpan span, const Symbol *variable, AstContext context)
{
    static const int opcodes[] = {BC_LOAD_DEREF, BC_STORE_DEREF, BC_DELETE_DEREF};
    bool via_class = context == AST_Load && emit_class_namespace(unit, span);

    emit_with(unit, span, via_class ? BC_LOAD_FROM_DICT_OR_DEREF : opcodes[context], cell_number(unit, variable));
}

static void emit_global(Unit *unit, SourceSpan span, Str *name, AstContext context)
{
    static const int opcodes[] = {BC_LOAD_GLOBAL, BC_STORE_GLOBAL, BC_DELETE_GLOBAL};
    emit_with(unit, span, opcodes[context], name_number(unit, name) << (context == AST_Load));
}

void emit_name(Unit *unit, SourceSpan span, Str *name, AstContext context)
{
    static const int fast_opcodes[] = {BC_LOAD_FAST, BC_STORE_FAST, BC_DELETE_FAST};
    static const int namespace_opcodes[] = {BC_LOAD_NAME, BC_STORE_NAME, BC_DELETE_NAME};
    const Scope *scope = unit->scope;
    const Symbol *symbol = scope_find(unit->vm, scope, scope_mangle(unit->vm, scope, name));
    const Symbol *variable = symbol && symbol->origin ? symbol->origin : symbol;
    Binding binding = variable ? variable->binding : BINDING_UNKNOWN;

    check_assignable(unit, span, name, context);
    if (binding == BINDING_CELL)
        emit_cell(unit, span, variable, context);
    else if (binding == BINDING_LOCAL && scope_is_function(variable->scope))
        emit_with(unit, span, fast_opcodes[context], local_number(unit, variable->name));
    else if (binding == BINDING_GLOBAL && scope->sees_class && emit_class_namespace(unit, span))
        emit_with(unit, span, BC_LOAD_FROM_DICT_OR_GLOBALS, name_number(unit, name));
    else if (binding == BINDING_DECLARED_GLOBAL ||
             (binding == BINDING_GLOBAL && scope_is_function(scope) && unit->parent))
        emit_global(unit, span, name, context);
    else
        emit_with(unit, span, namespace_opcodes[context], name_number(unit, name));
}
