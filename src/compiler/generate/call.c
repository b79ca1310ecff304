/* Calls: plain, of methods, through super(), and with * or **. */
#include "compiler/generate/unit.h"

static void check_keywords(Unit *unit, const NodeList *keywords)
{
    Numbering seen = {0};

    for (size_t i = 0; i < keywords->len; i++) {
        const Node *keyword = keywords->items[i];
        size_t known = seen.len;

        check_assignable(unit, keyword->span, keyword->keyword.arg, AST_Store);
        if (keyword->keyword.arg && (size_t)numbering_add(unit->vm, &seen, to_value(keyword->keyword.arg)) < known)
            unit_error(unit, keyword->span, "keyword argument repeated: %U", keyword->keyword.arg);
    }
}

static bool fits_on_stack(const NodeList *arguments, const NodeList *keywords)
{
    for (size_t i = 0; i < keywords->len; i++)
        if (!keywords->items[i]->keyword.arg)
            return false;
    return arguments->len + 2 * keywords->len <= MAX_OPERANDS && !has_starred(arguments);
}

void emit_call_arguments(Unit *unit, SourceSpan span, size_t pushed, const NodeList *arguments,
                         const NodeList *keywords)
{
    check_keywords(unit, keywords);
    if (!fits_on_stack(arguments, keywords)) {
        if (!pushed && arguments->len == 1 && arguments->items[0]->kind == AST_Starred)
            emit_expression(unit, arguments->items[0]->Starred.value);
        else
            emit_sequence(unit, span, AST_Tuple, arguments, pushed);
        if (keywords->len)
            emit_keyword_dict(unit, span, keywords);
        emit_with(unit, span, BC_CALL_FUNCTION_EX, keywords->len > 0);
        return;
    }
    emit_expressions(unit, arguments);
    if (keywords->len) {
        Tuple *names = tuple_new(unit->vm, keywords->len);

        for (size_t i = 0; i < keywords->len; i++) {
            tuple_set(unit->vm, names, i, to_value(keywords->items[i]->keyword.arg));
            emit_expression(unit, keywords->items[i]->keyword.value);
        }
        emit_constant(unit, span, to_value(names));
    }
    emit_with(unit, span, keywords->len ? BC_CALL_KW : BC_CALL, pushed + arguments->len + keywords->len);
}

static const Symbol *module_symbol(const Unit *unit, const Str *name)
{
    return scope_find(unit->vm, unit->compilation->scopes.items[0], name);
}

/* Whether this is a call of what is very likely the builtin super, with two arguments or with implicit ones. */
static bool is_plain_super_call(Unit *unit, const Node *call)
{
    Vm *vm = unit->vm;
    Str *super = NAME("super");

    if (call->kind != AST_Call || call->Call.func->kind != AST_Name || call->Call.func->Name.id != super ||
        call->Call.keywords->len || scope_find(vm, unit->scope, super)->binding != BINDING_GLOBAL ||
        module_symbol(unit, super))
        return false;
    if (call->Call.args->len)
        return call->Call.args->len == 2 && !has_starred(call->Call.args);
    if (!unit->argument_count || unit->host->kind != SCOPE_FUNCTION)
        return false;
    const Symbol *class = scope_find(vm, unit->scope, NAME("__class__"));
    return class && class->binding == BINDING_FREE;
}

/* The first parameter, even if a comprehension's variable has hidden its name. */
static void emit_first_argument(Unit *unit, SourceSpan span)
{
    Scope *scope = unit->scope;

    unit->scope = unit->host;
    emit_name(unit, span, as_str(unit->graph.locals.values[0]), AST_Load);
    unit->scope = scope;
}

bool emit_super_attribute(Unit *unit, const Node *attribute, bool as_method)
{
    Vm *vm = unit->vm;
    const Node *call = attribute->Attribute.value;

    if (!is_plain_super_call(unit, call) || attribute->Attribute.attr == NAME("__class__"))
        return false;
    bool is_explicit = call->Call.args->len > 0;
    emit_expression(unit, call->Call.func);
    emit_expressions(unit, call->Call.args);
    if (!is_explicit) {
        emit_name(unit, call->span, NAME("__class__"), AST_Load);
        emit_first_argument(unit, call->span);
    }
    emit_with(unit, attribute->span, BC_LOAD_SUPER_ATTR,
              name_number(unit, attribute->Attribute.attr) << 2 | (size_t)is_explicit << 1 | as_method);
    emit(unit, span_from_attribute(attribute->span, attribute), BC_NOP);
    return true;
}

/* An attribute of an imported module is a plain function. */
static bool is_method_call(const Unit *unit, const Node *node)
{
    const Node *callee = node->Call.func;

    if (callee->kind != AST_Attribute || !fits_on_stack(node->Call.args, node->Call.keywords))
        return false;
    const Node *owner = callee->Attribute.value;
    const Symbol *symbol = owner->kind == AST_Name ? module_symbol(unit, owner->Name.id) : NULL;
    return !symbol || !(symbol->flags & SYMBOL_IMPORTED);
}

void emit_call(Unit *unit, const Node *node)
{
    const Node *callee = node->Call.func;
    SourceSpan span = node->span;

    if (is_method_call(unit, node)) {
        if (!emit_super_attribute(unit, callee, true)) {
            emit_expression(unit, callee->Attribute.value);
            emit_with(unit, span_from_attribute(callee->span, callee), BC_LOAD_ATTR,
                      name_number(unit, callee->Attribute.attr) << 1 | 1);
        }
        span = span_from_attribute(span, callee);
    } else {
        lint_call(unit, node);
        emit_expression(unit, callee);
        emit(unit, callee->span, BC_PUSH_NULL);
    }
    emit_call_arguments(unit, span, 0, node->Call.args, node->Call.keywords);
}
