/* 2.7's scopes. A list comprehension has none, and `exec` or `import *` may add names to a function's. */
#include "compiler/collector.h"
#include "py2/compiler/generating.h"

/* Bits of Scope.opening_reasons. */
enum { OPENED_BY_IMPORT = 1, OPENED_BY_BARE_EXEC = 2, OPENED_BY_EXEC = 4 };

/* These errors have their place as attributes, but not among their arguments. */
static NORETURN void scope_error(const Program *program, int line, const char *format, ...)
{
    Vm *vm = program->compilation.vm;
    va_list arguments;

    va_start(arguments, format);
    Str *message = str_format_list(vm, format, arguments);
    va_end(arguments);

    Value error = text_error(vm, program->text, EXC_SyntaxError, line, COLUMN_UNKNOWN, message);
    set_attr(vm, error, NAME("args"), TUPLE(vm, to_value(message)));
    raise_value(vm, error);
}

static const Program *program_of(const Collector *collector)
{
    return (Program *)collector->compilation;
}

static void scope_warning(Collector *collector, const Node *node, Str *message)
{
    Vm *vm = collector->vm;

    syntax_warning(vm, collector->compilation->source, node->span, "%U", message);
}

/* ---- Functions and classes ---- */

static void note_parameter(Collector *collector, const Node *node, Str *name)
{
    if (flags_in(collector, collector->scope, name) & SYMBOL_PARAMETER)
        scope_error(program_of(collector), collector->scope->node->span.line,
                    "duplicate argument '%U' in function definition", name);
    note_name(collector, name, SYMBOL_PARAMETER, node);
}

/* The names of one level come before those of the next. */
static void note_unpacked(Collector *collector, const Node *tuple)
{
    const NodeList *items = tuple->Tuple.elts;

    for (size_t i = 0; i < items->len; i++) {
        if (items->items[i]->kind == AST_Name)
            note_parameter(collector, tuple, items->items[i]->Name.id);
    }
    for (size_t i = 0; i < items->len; i++) {
        if (items->items[i]->kind == AST_Tuple)
            note_unpacked(collector, items->items[i]);
    }
}

static void enter_function(Collector *collector, const Node *node, Str *name, const Node *parameters)
{
    const NodeList *positional = parameters->arguments.args;
    const Node *others[] = {parameters->arguments.vararg, parameters->arguments.kwarg};

    visit_nodes(collector, parameters->arguments.defaults);
    scope_enter(collector, SCOPE_FUNCTION, name, node, node);
    for (size_t i = 0; i < positional->len; i++)
        note_parameter(collector, node, positional->items[i]->arg.arg);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (others[i])
            note_parameter(collector, node, others[i]->arg.arg);
    }
    for (size_t i = 0; i < positional->len; i++) {
        if (positional->items[i]->arg.annotation)
            note_unpacked(collector, positional->items[i]->arg.annotation);
    }
}

static void visit_function(Collector *collector, const Node *node)
{
    note_name(collector, node->FunctionDef.name, SYMBOL_ASSIGNED, node);
    visit_nodes(collector, node->FunctionDef.decorator_list);
    enter_function(collector, node, node->FunctionDef.name, node->FunctionDef.args);
    visit_nodes(collector, node->FunctionDef.body);
}

static void visit_class(Collector *collector, const Node *node)
{
    note_name(collector, node->ClassDef.name, SYMBOL_ASSIGNED, node);
    visit_nodes(collector, node->ClassDef.bases);
    visit_nodes(collector, node->ClassDef.decorator_list);
    scope_enter(collector, SCOPE_CLASS, node->ClassDef.name, node, node)->private_prefix = node->ClassDef.name;
    visit_nodes(collector, node->ClassDef.body);
}

static void visit_comprehension(Collector *collector, const Node *node, const char *name)
{
    Vm *vm = collector->vm;
    const NodeList *clauses = node->kind == AST_DictComp ? node->DictComp.generators : node->ListComp.generators;

    visit_node(collector, clauses->items[0]->comprehension.iter);
    scope_enter(collector, SCOPE_FUNCTION, static_name(vm, name), node, node)->is_generator =
        node->kind == AST_GeneratorExp;
    note_name(collector, NAME(".0"), SYMBOL_PARAMETER, node);
    for (size_t i = 0; i < clauses->len; i++) {
        visit_node(collector, clauses->items[i]->comprehension.target);
        visit_node(collector, i ? clauses->items[i]->comprehension.iter : NULL);
        visit_nodes(collector, clauses->items[i]->comprehension.ifs);
    }
    visit_node(collector, node->ListComp.elt);
    visit_node(collector, node->kind == AST_DictComp ? node->DictComp.value : NULL);
}

/* False if the node has no scope. */
static bool visit_inside_scope(Collector *collector, const Node *node)
{
    switch (node->kind) {
    case AST_FunctionDef:
        visit_function(collector, node);
        return true;
    case AST_ClassDef:
        visit_class(collector, node);
        return true;
    case AST_Lambda:
        enter_function(collector, node, static_name(collector->vm, "<lambda>"), node->Lambda.args);
        visit_node(collector, node->Lambda.body);
        return true;
    case AST_GeneratorExp:
        visit_comprehension(collector, node, "<genexpr>");
        return true;
    case AST_SetComp:
    case AST_DictComp:
        visit_comprehension(collector, node, node->kind == AST_SetComp ? "<setcomp>" : "<dictcomp>");
        return true;
    default:
        return false;
    }
}

/* ---- Statements ---- */

static void open_scope(Scope *scope, int reason, const Node *statement)
{
    scope->opening_reasons |= reason;
    if (!scope->opened_by)
        scope->opened_by = statement;
}

static void visit_global(Collector *collector, const Node *node)
{
    for (size_t i = 0; i < node->Global.names->len; i++) {
        Str *name = node->Global.names->items[i];
        int flags = flags_in(collector, collector->scope, name);

        if (flags & (SYMBOL_ASSIGNED | SYMBOL_USED))
            scope_warning(collector, node,
                          str_format(collector->vm, "name '%U' is %s global declaration", name,
                                     flags & SYMBOL_ASSIGNED ? "assigned to before" : "used prior to"));
        note_name(collector, name, SYMBOL_GLOBAL, node);
    }
}

static void visit_alias(Collector *collector, const Node *node)
{
    Vm *vm = collector->vm;
    const Str *name = node->alias.asname ? node->alias.asname : node->alias.name;
    const char *dot = memchr(name->data, '.', name->size);

    if (!str_equals_text(name, "*")) {
        note_name(collector, str_intern_utf8(vm, name->data, dot ? (size_t)(dot - name->data) : name->size),
                  SYMBOL_IMPORTED, node);
    } else if (collector->scope != collector->module) {
        scope_warning(collector, node, NAME("import * only allowed at module level"));
        open_scope(collector->scope, OPENED_BY_IMPORT, node);
    }
}

static void note_exit(Collector *collector, const Node *node)
{
    Scope *scope = collector->scope;

    scope->is_generator |= node->kind == AST_Yield;
    if (node->kind == AST_Return && node->Return.value)
        scope->valued_return = node;
    if (scope->is_generator && scope->valued_return)
        scope_error(program_of(collector), node->span.line, "'return' with argument inside generator");
}

static bool visit_own_part(Collector *collector, const Node *node)
{
    switch (node->kind) {
    case AST_Name:
        note_name(collector, node->Name.id, node->Name.ctx == AST_Load ? SYMBOL_USED : SYMBOL_ASSIGNED, node);
        return false;
    case AST_Global:
        visit_global(collector, node);
        return false;
    case AST_alias:
        visit_alias(collector, node);
        return false;
    case AST_Exec:
        open_scope(collector->scope, node->Exec.operands->len > 1 ? OPENED_BY_EXEC : OPENED_BY_BARE_EXEC, node);
        return true;
    case AST_Yield:
    case AST_Return:
        note_exit(collector, node);
        return true;
    default:
        if (!visit_inside_scope(collector, node))
            return true;
        scope_leave(collector);
        return false;
    }
}

/* ---- Names that can't be placed ---- */

static NORETURN void refuse_open_function(Program *program, const Scope *scope, bool for_child)
{
    const char *reason = for_child ? "contains a nested function with free variables" : "is a nested function";
    int line = scope->opened_by->span.line;

    if (!(scope->opening_reasons & OPENED_BY_BARE_EXEC))
        scope_error(program, line, "import * is not allowed in function '%U' because it %s", scope->name, reason);
    if (!(scope->opening_reasons & OPENED_BY_IMPORT))
        scope_error(program, line, "unqualified exec is not allowed in function '%U' because it %s", scope->name,
                    reason);
    scope_error(program, line, "function '%U' uses import * and bare exec, which are illegal because it %s",
                scope->name, reason);
}

/* Whether the scope, or one in it, uses a name that a function around it could bind. */
static bool check_names(Program *program, const Scope *scope)
{
    bool looks_outwards = false, has_child_that_does = false;

    stack_check(program->compilation.vm);
    for (size_t i = 0; i < scope->symbols.len; i++) {
        const Symbol *symbol = scope->symbols.items[i];

        if (symbol->flags & SYMBOL_PARAMETER && symbol->flags & SYMBOL_GLOBAL)
            scope_error(program, scope->node->span.line, "name '%U' is local and global", symbol->name);
        looks_outwards |= scope->is_nested && (symbol->binding == BINDING_FREE || symbol->binding == BINDING_GLOBAL);
    }
    for (size_t i = 0; i < scope->children.len; i++)
        has_child_that_does |= check_names(program, scope->children.items[i]);
    if (scope->kind == SCOPE_FUNCTION && scope->opening_reasons & ~OPENED_BY_EXEC &&
        (looks_outwards || has_child_that_does))
        refuse_open_function(program, scope, has_child_that_does);
    return looks_outwards || has_child_that_does;
}

Scope *scopes_analyse(Program *program, const Node *root)
{
    Scope *module = symbols_analyse_with(&program->compilation, root, visit_own_part);

    check_names(program, module);
    return module;
}
