/* Decides where each name lives, outer scopes first. A name that a scope doesn't bind is looked for in the scopes
 * around it; finding it beyond a frame's edge turns it into a cell and adds it to every closure on the way. */
#include "compiler/symbols.h"

#include "object/object.h"

/* A class's own names are invisible to inner scopes, but for the two cells that it makes on demand. */
static Symbol *implicit_class_variable(Compilation *compilation, Scope *class, Str *name)
{
    Vm *vm = compilation->vm;
    Symbol **cell = name == NAME("__class__")       ? &class->class_cell
                    : name == NAME("__classdict__") ? &class->namespace_cell
                                                    : NULL;

    if (cell && !*cell) {
        *cell = arena_allocate(&compilation->arena, sizeof(Symbol));
        **cell = (Symbol){.name = name, .flags = SYMBOL_ASSIGNED, .binding = BINDING_LOCAL, .scope = class};
    }
    return cell ? *cell : NULL;
}

/* The variable of an enclosing function that the name means, or NULL if it is a global. */
static Symbol *find_origin(Compilation *compilation, const Symbol *symbol)
{
    for (Scope *scope = symbol->scope->parent; scope && scope->kind != SCOPE_MODULE; scope = scope->parent) {
        Symbol *found;

        if (scope->kind != SCOPE_CLASS)
            found = scope_find(compilation->vm, scope, symbol->name);
        else if (!scope->has_implicit_cells)
            continue;
        else if (scope != symbol->scope->host)
            found = implicit_class_variable(compilation, scope, symbol->name);
        else if (str_equals_text(symbol->name, "__class__"))
            return NULL;
        else
            continue;
        if (found && found->binding == BINDING_DECLARED_GLOBAL)
            return NULL;
        if (found && (found->binding == BINDING_LOCAL || found->binding == BINDING_CELL))
            return found;
    }
    return NULL;
}

static void make_cell(Vm *vm, Symbol *symbol)
{
    Scope *host = symbol->scope->host;

    symbol->binding = BINDING_CELL;
    numbering_add(vm, &host->cells, to_value(symbol->name));

    /* A comprehension's variable shares its place in the frame with the function's own variable of that name. */
    Symbol *namesake = scope_is_function(host) ? scope_find(vm, host, symbol->name) : NULL;
    if (namesake && namesake->binding == BINDING_LOCAL)
        namesake->binding = BINDING_CELL;
}

static void capture(Vm *vm, Symbol *symbol, Symbol *origin)
{
    symbol->binding = BINDING_FREE;
    symbol->origin = origin;
    if (symbol->scope->host != origin->scope->host)
        make_cell(vm, origin);
    for (Scope *host = symbol->scope->host; host != origin->scope->host; host = host->parent->host)
        numbering_add(vm, &host->captured, to_value(origin));
}

static void resolve_nonlocal(Compilation *compilation, Symbol *symbol)
{
    SourceSpan span = symbol->declaration->span;

    if (symbol->flags & SYMBOL_GLOBAL)
        compile_error(compilation, span, "name '%U' is nonlocal and global", symbol->name);
    if (symbol->scope->kind == SCOPE_MODULE)
        compile_error(compilation, span, "nonlocal declaration not allowed at module level");
    Symbol *origin = find_origin(compilation, symbol);
    if (!origin)
        compile_error(compilation, span, "no binding for nonlocal '%U' found", symbol->name);
    if (origin->flags & SYMBOL_TYPE_PARAMETER)
        compile_error(compilation, span, "nonlocal binding not allowed for type parameter '%U'", symbol->name);
    capture(compilation->vm, symbol, origin);
}

/* For an annotation scope, a name that its class binds hides the enclosing functions' variables. */
static Binding binding_through_class(Vm *vm, const Symbol *symbol)
{
    const Scope *class = symbol->scope;

    while (class->kind != SCOPE_CLASS)
        class = class->parent;
    const Symbol *found = scope_find(vm, class, symbol->name);
    if (found && found->binding == BINDING_DECLARED_GLOBAL)
        return BINDING_DECLARED_GLOBAL;
    bool hides = found && found->binding == BINDING_LOCAL && symbol->name != NAME("__classdict__");
    return hides ? BINDING_GLOBAL : BINDING_UNKNOWN;
}

static void resolve(Compilation *compilation, Symbol *symbol)
{
    if (symbol->flags & SYMBOL_NONLOCAL)
        resolve_nonlocal(compilation, symbol);
    else if (symbol->flags & SYMBOL_GLOBAL)
        symbol->binding = BINDING_DECLARED_GLOBAL;
    else if (symbol->flags & SYMBOL_BOUND)
        symbol->binding = BINDING_LOCAL;
    else if (symbol->scope->sees_class)
        symbol->binding = binding_through_class(compilation->vm, symbol);
    if (symbol->binding != BINDING_UNKNOWN)
        return;
    Symbol *origin = find_origin(compilation, symbol);
    if (origin)
        capture(compilation->vm, symbol, origin);
    else
        symbol->binding = BINDING_GLOBAL;
}

void symbols_resolve(Compilation *compilation, Scope *scope)
{
    stack_check(compilation->vm);
    for (size_t i = 0; i < scope->symbols.len; i++)
        resolve(compilation, scope->symbols.items[i]);
    for (size_t i = 0; i < scope->children.len; i++)
        symbols_resolve(compilation, scope->children.items[i]);
}
