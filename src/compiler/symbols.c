/* Collects the scopes of a tree and what each does with each name, and reports the rules that this shows are broken. */
#include "compiler/collector.h"

#include "object/object.h"

#define collect_error(collector, node, ...) compile_error((collector)->compilation, (node)->span, __VA_ARGS__)

/* ---- Scopes and symbols ---- */

Scope *scope_for(Compilation *compilation, const void *key)
{
    return compilation->scopes.items[numbering_find(compilation->vm, &compilation->scope_keys, to_value(key))];
}

Symbol *scope_find(Vm *vm, const Scope *scope, const Str *mangled_name)
{
    int number = numbering_find(vm, &scope->names, to_value(mangled_name));
    return number < 0 ? NULL : scope->symbols.items[number];
}

Str *scope_mangle(Vm *vm, const Scope *scope, Str *name)
{
    Str *prefix = scope->private_prefix;
    size_t skipped = 0;

    if (!prefix || name->size < 3 || memcmp(name->data, "__", 2) != 0 ||
        memcmp(name->data + name->size - 2, "__", 2) == 0 || memchr(name->data, '.', name->size))
        return name;
    if (scope->mangles_only && numbering_find(vm, scope->mangles_only, to_value(name)) < 0)
        return name;
    while (skipped < prefix->size && prefix->data[skipped] == '_')
        skipped++;
    if (skipped == prefix->size)
        return name;
    return str_intern(vm, str_format(vm, "_%U%U", str_cut(vm, prefix, skipped, prefix->size), name));
}

Scope *scope_enter(Collector *collector, ScopeKind kind, Str *name, const Node *node, const void *key)
{
    Compilation *compilation = collector->compilation;
    Scope *parent = collector->scope, *scope = arena_allocate(&compilation->arena, sizeof(Scope));

    *scope = (Scope){.kind = kind, .name = name, .node = node, .parent = parent, .host = scope};
    if (parent) {
        scope->is_nested = parent->is_nested || scope_is_function(parent);
        scope->private_prefix = parent->private_prefix;
        scope->mangles_only = parent->mangles_only;
        scope->iterable_depth = parent->iterable_depth;
    }
    if (kind != SCOPE_ANNOTATION) {
        if (parent)
            vector_push(collector->vm, &parent->children, scope);
        if ((size_t)numbering_add(collector->vm, &compilation->scope_keys, to_value(key)) == compilation->scopes.len)
            vector_push(collector->vm, &compilation->scopes, scope);
    }
    return collector->scope = scope;
}

void scope_leave(Collector *collector)
{
    collector->scope = collector->scope->parent;
}

static Symbol *symbol_in(Collector *collector, Scope *scope, Str *mangled_name)
{
    size_t number = (size_t)numbering_add(collector->vm, &scope->names, to_value(mangled_name));

    if (number == scope->symbols.len) {
        Symbol *symbol = arena_allocate(&collector->compilation->arena, sizeof(Symbol));

        symbol->name = mangled_name;
        symbol->scope = scope;
        vector_push(collector->vm, &scope->symbols, symbol);
    }
    return scope->symbols.items[number];
}

int flags_in(Collector *collector, const Scope *scope, Str *name)
{
    const Symbol *symbol = scope_find(collector->vm, scope, scope_mangle(collector->vm, collector->scope, name));
    return symbol ? symbol->flags : 0;
}

static Symbol *note_in(Collector *collector, Scope *scope, Str *name, int flags, const Node *node)
{
    Symbol *symbol = symbol_in(collector, scope, scope_mangle(collector->vm, collector->scope, name));

    if (flags & symbol->flags & SYMBOL_PARAMETER)
        collect_error(collector, node, "duplicate argument '%U' in function definition", name);
    if (flags & symbol->flags & SYMBOL_TYPE_PARAMETER)
        collect_error(collector, node, "duplicate type parameter '%U'", name);
    symbol->flags |= flags;
    if (scope->in_target) {
        if (symbol->flags & (SYMBOL_GLOBAL | SYMBOL_NONLOCAL))
            collect_error(collector, node, "comprehension inner loop cannot rebind assignment expression target '%U'",
                          name);
        symbol->flags |= SYMBOL_ITERATED;
    }
    if (flags & SYMBOL_GLOBAL)
        symbol_in(collector, collector->module, symbol->name)->flags |= SYMBOL_GLOBAL;
    if ((flags & (SYMBOL_GLOBAL | SYMBOL_NONLOCAL)) && !symbol->declaration)
        symbol->declaration = node;
    return symbol;
}

void note_name(Collector *collector, Str *name, int flags, const Node *node)
{
    if (name)
        note_in(collector, collector->scope, name, flags, node);
}

void visit_nodes(Collector *collector, const NodeList *nodes)
{
    for (size_t i = 0; i < nodes->len; i++)
        visit_node(collector, nodes->items[i]);
}

static void visit_children(Collector *collector, const Node *node)
{
    const NodeInfo *info = &node_info[node->kind];

    for (int i = 0; i < info->field_count; i++) {
        if (info->fields[i].storage == STORED_NODES)
            visit_nodes(collector, node->fields[i].nodes);
        else if (info->fields[i].storage == STORED_NODE || info->fields[i].storage == STORED_MAYBE_NODE)
            visit_node(collector, node->fields[i].node);
    }
}

/* ---- Annotations and type parameters ---- */

static void visit_annotation(Collector *collector, const Node *annotation)
{
    bool is_unevaluated = annotation && (collector->compilation->flags & CODE_FUTURE_ANNOTATIONS);

    if (is_unevaluated)
        scope_enter(collector, SCOPE_ANNOTATION, NULL, annotation, NULL);
    visit_node(collector, annotation);
    if (is_unevaluated)
        scope_leave(collector);
}

static void refuse_in_annotation_scope(Collector *collector, const Node *node, const char *what)
{
    static const char *const places[] = {[SCOPE_ANNOTATION] = "an annotation",
                                         [SCOPE_TYPE_ALIAS] = "a type alias",
                                         [SCOPE_TYPE_PARAMETERS] = "the definition of a generic"};
    const Scope *scope = collector->scope;
    const char *place = scope->kind == SCOPE_TYPE_VARIABLE ? scope->description : places[scope->kind];

    if (place)
        collect_error(collector, node, "%s cannot be used within %s", what, place);
}

static Scope *enter_annotation_scope(Collector *collector, ScopeKind kind, Str *name, const Node *node, const void *key)
{
    Vm *vm = collector->vm;
    Scope *scope = scope_enter(collector, kind, name, node, key);

    scope->sees_class = scope->parent->kind == SCOPE_CLASS || scope->parent->sees_class;
    if (scope->sees_class)
        note_name(collector, NAME("__classdict__"), SYMBOL_USED, node);
    return scope;
}

static void visit_lazy_part(Collector *collector, Str *name, Node *const *field, const char *description)
{
    if (!*field)
        return;
    enter_annotation_scope(collector, SCOPE_TYPE_VARIABLE, name, *field, field)->description = description;
    visit_node(collector, *field);
    scope_leave(collector);
}

static void visit_type_parameter(Collector *collector, const Node *node)
{
    Str *name = node->TypeVar.name;

    note_name(collector, name, SYMBOL_TYPE_PARAMETER | SYMBOL_ASSIGNED, node);
    if (node->kind != AST_TypeVar) {
        visit_lazy_part(collector, name, &node->ParamSpec.default_value,
                        node->kind == AST_ParamSpec ? "a ParamSpec default" : "a TypeVarTuple default");
        return;
    }
    bool has_constraints = node->TypeVar.bound && node->TypeVar.bound->kind == AST_Tuple;
    visit_lazy_part(collector, name, &node->TypeVar.bound,
                    has_constraints ? "a TypeVar constraint" : "a TypeVar bound");
    visit_lazy_part(collector, name, &node->TypeVar.default_value, "a TypeVar default");
}

static bool has_keyword_defaults(const Node *parameters)
{
    const NodeList *defaults = parameters->arguments.kw_defaults;

    for (size_t i = 0; i < defaults->len; i++)
        if (defaults->items[i])
            return true;
    return false;
}

/* If there are type parameters, the rest of the definition is evaluated in a scope that holds them. */
static void enter_generic(Collector *collector, const Node *definition, Str *name, const NodeList *parameters)
{
    Vm *vm = collector->vm;

    if (!parameters->len)
        return;
    Scope *scope = enter_annotation_scope(collector, SCOPE_TYPE_PARAMETERS, name, definition, parameters);
    if (definition->kind == AST_ClassDef) {
        note_name(collector, NAME(".type_params"), SYMBOL_ASSIGNED | SYMBOL_USED, definition);
        note_name(collector, NAME(".generic_base"), SYMBOL_ASSIGNED | SYMBOL_USED, definition);
        scope->private_prefix = name;
        scope->mangles_only = arena_allocate(&collector->compilation->arena, sizeof(Numbering));
        for (size_t i = 0; i < parameters->len; i++)
            numbering_add(vm, scope->mangles_only, to_value(parameters->items[i]->TypeVar.name));
    } else if (definition->kind != AST_TypeAlias) {
        note_name(collector, NAME(".defaults"), SYMBOL_PARAMETER, definition);
        if (has_keyword_defaults(definition->FunctionDef.args))
            note_name(collector, NAME(".kwdefaults"), SYMBOL_PARAMETER, definition);
    }
    for (size_t i = 0; i < parameters->len; i++)
        visit_type_parameter(collector, parameters->items[i]);
}

static void leave_generic(Collector *collector, const NodeList *parameters)
{
    if (parameters->len)
        scope_leave(collector);
}

/* ---- Definitions ---- */

/* In the order of the function's variables. */
static void for_each_parameter(Collector *collector, const Node *parameters, void (*action)(Collector *, const Node *))
{
    const NodeList *lists[] = {parameters->arguments.posonlyargs, parameters->arguments.args,
                               parameters->arguments.kwonlyargs};

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < lists[i]->len; j++)
            action(collector, lists[i]->items[j]);
    if (parameters->arguments.vararg)
        action(collector, parameters->arguments.vararg);
    if (parameters->arguments.kwarg)
        action(collector, parameters->arguments.kwarg);
}

static void note_parameter(Collector *collector, const Node *parameter)
{
    note_name(collector, parameter->arg.arg, SYMBOL_PARAMETER, parameter);
}

static void visit_parameter_annotation(Collector *collector, const Node *parameter)
{
    visit_annotation(collector, parameter->arg.annotation);
}

static void visit_defaults(Collector *collector, const Node *parameters)
{
    visit_nodes(collector, parameters->arguments.defaults);
    visit_nodes(collector, parameters->arguments.kw_defaults);
}

static void visit_function(Collector *collector, const Node *node)
{
    Str *name = node->FunctionDef.name;

    note_name(collector, name, SYMBOL_ASSIGNED, node);
    visit_defaults(collector, node->FunctionDef.args);
    visit_nodes(collector, node->FunctionDef.decorator_list);
    enter_generic(collector, node, name, node->FunctionDef.type_params);
    for_each_parameter(collector, node->FunctionDef.args, visit_parameter_annotation);
    visit_annotation(collector, node->FunctionDef.returns);
    scope_enter(collector, SCOPE_FUNCTION, name, node, node)->is_coroutine = node->kind == AST_AsyncFunctionDef;
    for_each_parameter(collector, node->FunctionDef.args, note_parameter);
    visit_nodes(collector, node->FunctionDef.body);
    scope_leave(collector);
    leave_generic(collector, node->FunctionDef.type_params);
}

static void visit_lambda(Collector *collector, const Node *node)
{
    Vm *vm = collector->vm;

    visit_defaults(collector, node->Lambda.args);
    scope_enter(collector, SCOPE_FUNCTION, NAME("lambda"), node, node);
    for_each_parameter(collector, node->Lambda.args, note_parameter);
    visit_node(collector, node->Lambda.body);
    scope_leave(collector);
}

static void visit_class(Collector *collector, const Node *node)
{
    Vm *vm = collector->vm;
    Str *name = node->ClassDef.name;

    note_name(collector, name, SYMBOL_ASSIGNED, node);
    visit_nodes(collector, node->ClassDef.decorator_list);
    enter_generic(collector, node, name, node->ClassDef.type_params);
    visit_nodes(collector, node->ClassDef.bases);
    visit_nodes(collector, node->ClassDef.keywords);
    Scope *scope = scope_enter(collector, SCOPE_CLASS, name, node, node);
    scope->has_implicit_cells = true;
    scope->private_prefix = name;
    scope->mangles_only = NULL;
    if (node->ClassDef.type_params->len) {
        note_name(collector, NAME("__type_params__"), SYMBOL_ASSIGNED, node);
        note_name(collector, NAME(".type_params"), SYMBOL_USED, node);
    }
    visit_nodes(collector, node->ClassDef.body);
    scope_leave(collector);
    leave_generic(collector, node->ClassDef.type_params);
}

static void visit_type_alias(Collector *collector, const Node *node)
{
    Str *name = node->TypeAlias.name->Name.id;

    visit_node(collector, node->TypeAlias.name);
    enter_generic(collector, node, name, node->TypeAlias.type_params);
    enter_annotation_scope(collector, SCOPE_TYPE_ALIAS, name, node, node);
    visit_node(collector, node->TypeAlias.value);
    scope_leave(collector);
    leave_generic(collector, node->TypeAlias.type_params);
}

/* ---- Statements ---- */

static void visit_declaration(Collector *collector, const Node *node)
{
    const char *keyword = node->kind == AST_Global ? "global" : "nonlocal";

    for (size_t i = 0; i < node->Global.names->len; i++) {
        Str *name = node->Global.names->items[i];
        int flags = flags_in(collector, collector->scope, name);

        if (flags & SYMBOL_PARAMETER)
            collect_error(collector, node, "name '%U' is parameter and %s", name, keyword);
        if (flags & SYMBOL_USED)
            collect_error(collector, node, "name '%U' is used prior to %s declaration", name, keyword);
        if (flags & SYMBOL_ANNOTATED)
            collect_error(collector, node, "annotated name '%U' can't be %s", name, keyword);
        if (flags & SYMBOL_ASSIGNED)
            collect_error(collector, node, "name '%U' is assigned to before %s declaration", name, keyword);
        note_name(collector, name, node->kind == AST_Global ? SYMBOL_GLOBAL : SYMBOL_NONLOCAL, node);
    }
}

static void visit_annotated_assignment(Collector *collector, const Node *node)
{
    const Node *target = node->AnnAssign.target;

    collector->scope->has_annotations = true;
    if (target->kind == AST_Name && node->AnnAssign.simple) {
        int flags = flags_in(collector, collector->scope, target->Name.id);

        if ((flags & (SYMBOL_GLOBAL | SYMBOL_NONLOCAL)) && collector->scope != collector->module)
            collect_error(collector, node, "annotated name '%U' can't be %s", target->Name.id,
                          flags & SYMBOL_GLOBAL ? "global" : "nonlocal");
        note_name(collector, target->Name.id, SYMBOL_ANNOTATED | SYMBOL_ASSIGNED, target);
    } else if (target->kind != AST_Name || node->AnnAssign.value) {
        visit_node(collector, target);
    }
    visit_annotation(collector, node->AnnAssign.annotation);
    visit_node(collector, node->AnnAssign.value);
}

static void visit_alias(Collector *collector, const Node *node)
{
    Str *name = node->alias.asname ? node->alias.asname : node->alias.name;
    const char *dot = memchr(name->data, '.', name->size);

    if (!str_equals_text(name, "*"))
        note_name(collector, dot ? str_intern_utf8(collector->vm, name->data, (size_t)(dot - name->data)) : name,
                  SYMBOL_IMPORTED, node);
    else if (collector->scope != collector->module)
        collect_error(collector, node, "import * only allowed at module level");
}

/* ---- Expressions ---- */

static void visit_name(Collector *collector, const Node *node)
{
    Vm *vm = collector->vm;
    bool is_read = node->Name.ctx == AST_Load;

    note_name(collector, node->Name.id, is_read ? SYMBOL_USED : SYMBOL_ASSIGNED, node);
    if (is_read && node->Name.id == NAME("super") && scope_is_function(collector->scope))
        note_name(collector, NAME("__class__"), SYMBOL_USED, node);
}

/* In a comprehension, := binds in the function or module around it. */
static void hoist_assignment(Collector *collector, const Node *target)
{
    static const char *const places[] = {[SCOPE_CLASS] = "in a class body",
                                         [SCOPE_TYPE_ALIAS] = "in a type alias",
                                         [SCOPE_TYPE_PARAMETERS] = "within the definition of a generic",
                                         [SCOPE_TYPE_VARIABLE] = "in a TypeVar bound"};
    const int iterated = SYMBOL_ITERATED | SYMBOL_ASSIGNED;
    Str *name = target->Name.id;
    Scope *scope = collector->scope;

    for (; scope->is_comprehension || scope->kind == SCOPE_ANNOTATION; scope = scope->parent)
        if ((flags_in(collector, scope, name) & iterated) == iterated)
            collect_error(collector, target,
                          "assignment expression cannot rebind comprehension iteration variable '%U'", name);
    if (places[scope->kind])
        collect_error(collector, target, "assignment expression within a comprehension cannot be used %s",
                      places[scope->kind]);
    bool is_global = scope->kind == SCOPE_MODULE || (flags_in(collector, scope, name) & SYMBOL_GLOBAL);
    note_name(collector, name, is_global ? SYMBOL_GLOBAL : SYMBOL_NONLOCAL, target);
    note_in(collector, scope, name, scope->kind == SCOPE_MODULE ? SYMBOL_GLOBAL : SYMBOL_ASSIGNED, target);
}

static void visit_named_expression(Collector *collector, const Node *node)
{
    refuse_in_annotation_scope(collector, node, "named expression");
    if (collector->scope->iterable_depth)
        collect_error(collector, node, "assignment expression cannot be used in a comprehension iterable expression");
    if (collector->scope->is_comprehension)
        hoist_assignment(collector, node->NamedExpr.target);
    visit_node(collector, node->NamedExpr.value);
    visit_node(collector, node->NamedExpr.target);
}

static void visit_yield(Collector *collector, const Node *node)
{
    refuse_in_annotation_scope(collector, node, "yield expression");
    visit_children(collector, node);
    collector->scope->is_generator = true;
    if (collector->scope->is_comprehension)
        collect_error(collector, node, "'yield' inside %s", expression_description(collector->scope->node));
}

static void visit_iterable(Collector *collector, const Node *clause)
{
    collector->scope->iterable_depth++;
    visit_node(collector, clause->comprehension.iter);
    collector->scope->iterable_depth--;
}

static void visit_comprehension(Collector *collector, const Node *node, const char *name)
{
    Vm *vm = collector->vm;
    const NodeList *clauses = node->kind == AST_DictComp ? node->DictComp.generators : node->ListComp.generators;

    visit_iterable(collector, clauses->items[0]);
    Scope *scope = scope_enter(collector, SCOPE_FUNCTION, static_name(vm, name), node, node);
    scope->is_comprehension = true;
    scope->is_generator = node->kind == AST_GeneratorExp;
    if (scope->is_generator || scope->parent->sees_class)
        note_name(collector, NAME(".0"), SYMBOL_PARAMETER, node);
    else
        scope->host = scope->parent->host;
    for (size_t i = 0; i < clauses->len; i++) {
        const Node *clause = clauses->items[i];

        scope->in_target = true;
        visit_node(collector, clause->comprehension.target);
        scope->in_target = false;
        if (i > 0)
            visit_iterable(collector, clause);
        visit_nodes(collector, clause->comprehension.ifs);
        scope->is_coroutine |= clause->comprehension.is_async != 0;
    }
    if (node->kind == AST_DictComp)
        visit_node(collector, node->DictComp.value);
    visit_node(collector, node->ListComp.elt);
    scope_leave(collector);
    collector->scope->is_coroutine |= scope->is_coroutine && !scope->is_generator;
}

static bool visit_own_part(Collector *collector, const Node *node)
{
    switch (node->kind) {
    case AST_Name:
        visit_name(collector, node);
        return false;
    case AST_FunctionDef:
    case AST_AsyncFunctionDef:
        visit_function(collector, node);
        return false;
    case AST_Lambda:
        visit_lambda(collector, node);
        return false;
    case AST_ClassDef:
        visit_class(collector, node);
        return false;
    case AST_TypeAlias:
        visit_type_alias(collector, node);
        return false;
    case AST_Global:
    case AST_Nonlocal:
        visit_declaration(collector, node);
        return false;
    case AST_AnnAssign:
        visit_annotated_assignment(collector, node);
        return false;
    case AST_alias:
        visit_alias(collector, node);
        return false;
    case AST_NamedExpr:
        visit_named_expression(collector, node);
        return false;
    case AST_Yield:
    case AST_YieldFrom:
        visit_yield(collector, node);
        return false;
    case AST_ListComp:
        visit_comprehension(collector, node, "listcomp");
        return false;
    case AST_SetComp:
        visit_comprehension(collector, node, "setcomp");
        return false;
    case AST_DictComp:
        visit_comprehension(collector, node, "dictcomp");
        return false;
    case AST_GeneratorExp:
        visit_comprehension(collector, node, "genexpr");
        return false;
    case AST_Await:
        refuse_in_annotation_scope(collector, node, "await expression");
        collector->scope->is_coroutine = true;
        return true;
    case AST_AsyncFor:
    case AST_AsyncWith:
        collector->scope->is_coroutine |= collector->scope == collector->module;
        return true;
    case AST_ExceptHandler:
        note_name(collector, node->ExceptHandler.name, SYMBOL_ASSIGNED, node);
        return true;
    case AST_MatchStar:
        note_name(collector, node->MatchStar.name, SYMBOL_ASSIGNED, node);
        return true;
    case AST_MatchAs:
        note_name(collector, node->MatchAs.name, SYMBOL_ASSIGNED, node);
        return true;
    case AST_MatchMapping:
        note_name(collector, node->MatchMapping.rest, SYMBOL_ASSIGNED, node);
        return true;
    default:
        return true;
    }
}

void visit_node(Collector *collector, const Node *node)
{
    stack_check(collector->vm);
    if (node && collector->visit_own_part(collector, node))
        visit_children(collector, node);
}

Scope *symbols_analyse_with(Compilation *compilation, const Node *root, Visitor *visitor)
{
    Vm *vm = compilation->vm;
    Collector collector = {vm, compilation, visitor};

    collector.module = scope_enter(&collector, SCOPE_MODULE, NAME("top"), root, root);
    visit_children(&collector, root);
    symbols_resolve(compilation, collector.module);
    return collector.module;
}

Scope *symbols_analyse(Compilation *compilation, const Node *root)
{
    return symbols_analyse_with(compilation, root, visit_own_part);
}
