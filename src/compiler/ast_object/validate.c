/* Checks a tree that Python code built for what the later passes take for granted in one that the parser built. */
#include "compiler/ast_object/internal.h"
#include "object/bytes.h"
#include "object/set.h"

static void require(Vm *vm, bool condition, const char *message)
{
    if (!condition)
        raise_error(vm, EXC_ValueError, "%s", message);
}

static void require_name_node(Vm *vm, const Node *node, const char *message)
{
    if (node->kind != AST_Name)
        raise_error(vm, EXC_TypeError, "%s", message);
}

static void require_items(Vm *vm, const Node *owner, const char *field, size_t len)
{
    if (len == 0)
        raise_error(vm, EXC_ValueError, "empty %s on %s", field, node_info[owner->kind].name);
}

static void check_span(Vm *vm, SourceSpan span)
{
    if (span.line > span.end_line)
        raise_error(vm, EXC_ValueError, "AST node line range (%d, %d) is not valid", span.line, span.end_line);
    if ((span.line < 0 && span.end_line != span.line) || (span.column < 0 && span.column != span.end_column))
        raise_error(vm, EXC_ValueError, "AST node column range (%d, %d) for line range (%d, %d) is not valid",
                    span.column, span.end_column, span.line, span.end_line);
    if (span.line == span.end_line && span.column > span.end_column)
        raise_error(vm, EXC_ValueError, "line %d, column %d-%d is not a valid range", span.line, span.column,
                    span.end_column);
}

static void check_name(Vm *vm, const Str *name)
{
    if (name && (str_equals_text(name, "None") || str_equals_text(name, "True") || str_equals_text(name, "False")))
        raise_error(vm, EXC_ValueError, "identifier field can't represent '%U' constant", name);
}

/* ---- Expressions ---- */

static bool is_literal(Value value)
{
    return is_exact_int(value) || is_exact_float(value) || is_exact_complex(value) || is_exact_str(value) ||
           is_exact_bytes(value);
}

static bool is_singleton(Value value)
{
    return value == NONE || is_bool(value);
}

static void check_constant(Vm *vm, Value value)
{
    stack_check(vm);
    if (is_exact_tuple(value) || has_exact_kind(value, KIND_FROZENSET)) {
        FOR_EACH(vm, item, value)
        check_constant(vm, item);
    } else if (!is_literal(value) && !is_singleton(value) && value != ELLIPSIS) {
        raise_error(vm, EXC_TypeError, "got an invalid type in Constant: %U", type_of(vm, value)->name);
    }
}

static void check_context(Vm *vm, const Node *node, AstContext wanted)
{
#define CONTEXT_NAME(name) #name,
    static const char *const names[] = {AST_CONTEXTS(CONTEXT_NAME)};
    const NodeInfo *info = &node_info[node->kind];
    int last = info->field_count - 1; /* where a context is, if there is one */

    if (info->fields[last].sort != SORT_expr_context) {
        if (wanted != AST_Load)
            raise_error(vm, EXC_ValueError, "expression which can't be assigned to in %s context", names[wanted]);
    } else if (node->fields[last].number != (int)wanted) {
        raise_error(vm, EXC_ValueError, "expression must have %s context but has %s instead", names[wanted],
                    names[node->fields[last].number]);
    }
}

static void check_expression(Vm *vm, const Node *node)
{
    switch (node->kind) {
    case AST_BoolOp:
        require(vm, node->BoolOp.values->len >= 2, "BoolOp with less than 2 values");
        break;
    case AST_NamedExpr:
        require_name_node(vm, node->NamedExpr.target, "NamedExpr target isn't a Name");
        break;
    case AST_Dict:
        require(vm, node->Dict.keys->len == node->Dict.values->len,
                "Dict doesn't have the same number of keys as values");
        break;
    case AST_ListComp:
    case AST_SetComp:
    case AST_GeneratorExp:
    case AST_DictComp:
        require(vm, (node->kind == AST_DictComp ? node->DictComp.generators : node->ListComp.generators)->len > 0,
                "comprehension with no generators");
        break;
    case AST_Compare:
        require(vm, node->Compare.comparators->len > 0, "Compare with no comparators");
        require(vm, node->Compare.comparators->len == node->Compare.ops->len,
                "Compare has a different number of comparators and operands");
        break;
    case AST_FormattedValue: {
        int conversion = node->FormattedValue.conversion;

        if (conversion != -1 && conversion != 's' && conversion != 'r' && conversion != 'a')
            raise_error(vm, EXC_SystemError, "Unrecognized conversion character %d", conversion);
        break;
    }
    case AST_Constant:
        check_constant(vm, node->Constant.value);
        break;
    case AST_Name:
        check_name(vm, node->Name.id);
        break;
    default:
        break;
    }
}

/* ---- Patterns ---- */

static bool is_number_node(const Node *node, bool may_be_real, bool may_be_imaginary)
{
    if (node->kind != AST_Constant)
        return false;

    Value value = node->Constant.value;
    return (may_be_real && (is_exact_int(value) || is_exact_float(value))) ||
           (may_be_imaginary && is_exact_complex(value));
}

static bool is_negated_number(const Node *node, bool may_be_imaginary)
{
    return node->kind == AST_UnaryOp && node->UnaryOp.op == AST_USub &&
           is_number_node(node->UnaryOp.operand, true, may_be_imaginary);
}

static bool is_complex_sum(const Node *node)
{
    return node->kind == AST_BinOp && (node->BinOp.op == AST_Add || node->BinOp.op == AST_Sub) &&
           (is_number_node(node->BinOp.left, true, false) || is_negated_number(node->BinOp.left, false)) &&
           is_number_node(node->BinOp.right, false, true);
}

static void check_matched_value(Vm *vm, const Node *node)
{
    if (node->kind == AST_Constant)
        require(vm, is_literal(node->Constant.value), "unexpected constant inside of a literal pattern");
    else
        require(vm,
                node->kind == AST_Attribute || node->kind == AST_JoinedStr || is_negated_number(node, true) ||
                    is_complex_sum(node),
                "patterns may only match literals and attribute lookups");
}

static void check_capture(Vm *vm, const Str *name)
{
    require(vm, !name || !str_equals_text(name, "_"), "can't capture name '_' in patterns");
    check_name(vm, name);
}

static void check_mapping_pattern(Vm *vm, const Node *node)
{
    const NodeList *keys = node->MatchMapping.keys;

    require(vm, keys->len == node->MatchMapping.patterns->len,
            "MatchMapping doesn't have the same number of keys as patterns");
    check_capture(vm, node->MatchMapping.rest);
    for (size_t i = 0; i < keys->len; i++) {
        const Node *key = keys->items[i];

        if (key && (key->kind != AST_Constant || !is_singleton(key->Constant.value)))
            check_matched_value(vm, key);
    }
}

static void check_class_pattern(Vm *vm, const Node *node)
{
    const NameList *names = node->MatchClass.kwd_attrs;
    const Node *class = node->MatchClass.cls;

    require(vm, names->len == node->MatchClass.kwd_patterns->len,
            "MatchClass doesn't have the same number of keyword attributes as patterns");
    while (class->kind == AST_Attribute)
        class = class->Attribute.value;
    require(vm, class->kind == AST_Name, "MatchClass cls field can only contain Name or Attribute nodes.");
    for (size_t i = 0; i < names->len; i++)
        check_name(vm, names->items[i]);
}

static void check_pattern(Vm *vm, const Node *node, const Node *parent)
{
    switch (node->kind) {
    case AST_MatchValue:
        check_matched_value(vm, node->MatchValue.value);
        break;
    case AST_MatchSingleton:
        require(vm, is_singleton(node->MatchSingleton.value), "MatchSingleton can only contain None, True and False");
        break;
    case AST_MatchMapping:
        check_mapping_pattern(vm, node);
        break;
    case AST_MatchClass:
        check_class_pattern(vm, node);
        break;
    case AST_MatchStar:
        require(vm, parent->kind == AST_MatchSequence, "can't use MatchStar here");
        check_capture(vm, node->MatchStar.name);
        break;
    case AST_MatchAs:
        check_capture(vm, node->MatchAs.name);
        require(vm, node->MatchAs.name || !node->MatchAs.pattern,
                "MatchAs must specify a target name if a pattern is given");
        break;
    case AST_MatchOr:
        require(vm, node->MatchOr.patterns->len >= 2, "MatchOr requires at least 2 patterns");
        break;
    default:
        break;
    }
}

/* ---- Statements and the rest ---- */

static void check_try(Vm *vm, const Node *node)
{
    const char *name = node_info[node->kind].name;

    require_items(vm, node, "body", node->Try.body->len);
    if (node->Try.handlers->len == 0 && node->Try.finalbody->len == 0)
        raise_error(vm, EXC_ValueError, "%s has neither except handlers nor finalbody", name);
    if (node->Try.handlers->len == 0 && node->Try.orelse->len > 0)
        raise_error(vm, EXC_ValueError, "%s has orelse but no except handlers", name);
}

static void check_parameters(Vm *vm, const Node *node)
{
    require(vm, node->arguments.defaults->len <= node->arguments.posonlyargs->len + node->arguments.args->len,
            "more positional defaults than args on arguments");
    require(vm, node->arguments.kw_defaults->len == node->arguments.kwonlyargs->len,
            "length of kwonlyargs is not the same as kw_defaults on arguments");
}

static void check_other(Vm *vm, const Node *node)
{
    switch (node->kind) {
    case AST_AnnAssign:
        if (node->AnnAssign.simple)
            require_name_node(vm, node->AnnAssign.target, "AnnAssign with simple non-Name target");
        break;
    case AST_TypeAlias:
        require_name_node(vm, node->TypeAlias.name, "TypeAlias with non-Name name");
        break;
    case AST_Raise:
        require(vm, node->Raise.exc || !node->Raise.cause, "Raise with cause but no exception");
        break;
    case AST_Try:
    case AST_TryStar:
        check_try(vm, node);
        break;
    case AST_ImportFrom:
        require(vm, node->ImportFrom.level >= 0, "Negative ImportFrom level");
        break;
    case AST_TypeVar:
    case AST_ParamSpec:
    case AST_TypeVarTuple:
        check_name(vm, node->fields[0].name);
        break;
    default:
        break;
    }
}

/* ---- The walk ---- */

static bool is_called(const FieldInfo *field, const char *name)
{
    return strcmp(field->name, name) == 0;
}

/* The context that the expressions in a field must have, given that of its node. */
static AstContext context_of_field(const Node *node, const FieldInfo *field, AstContext own)
{
    if (node->kind == AST_List || node->kind == AST_Tuple || node->kind == AST_Starred)
        return own;
    if (node->kind == AST_Delete)
        return AST_Del;

    bool is_target = is_called(field, "target") || is_called(field, "targets") || is_called(field, "optional_vars") ||
                     (node->kind == AST_TypeAlias && is_called(field, "name"));
    return is_target ? AST_Store : AST_Load;
}

static bool must_have_items(const Node *node, const FieldInfo *field)
{
    return node_info[node->kind].sort != SORT_mod &&
           (is_called(field, "body") || is_called(field, "targets") || is_called(field, "names") ||
            is_called(field, "items") || is_called(field, "cases"));
}

static bool is_comprehension(const Node *node)
{
    return node->kind >= AST_ListComp && node->kind <= AST_GeneratorExp;
}

static void check_node(Vm *vm, const Node *node, const Node *parent, AstContext context);

static void check_list(Vm *vm, const Node *node, const FieldInfo *field, const NodeList *list, AstContext context)
{
    bool may_have_gaps = (node->kind == AST_Dict && is_called(field, "keys")) || is_called(field, "kw_defaults");

    for (size_t i = 0; i < list->len; i++) {
        if (list->items[i])
            check_node(vm, list->items[i], node, context);
        else if (!may_have_gaps)
            raise_error(vm, EXC_ValueError, "None disallowed in %s list",
                        field->sort == SORT_expr ? "expression" : "statement");
    }
}

static void check_node(Vm *vm, const Node *node, const Node *parent, AstContext context)
{
    const NodeInfo *info = &node_info[node->kind];

    stack_check(vm);
    if (info->sort != SORT_keyword && info->sort != SORT_alias)
        check_span(vm, node->span);
    if (info->sort == SORT_expr) {
        check_expression(vm, node);
        if (parent->kind != AST_NamedExpr || node != parent->NamedExpr.target)
            check_context(vm, node, context);
    } else if (info->sort == SORT_pattern) {
        check_pattern(vm, node, parent);
    } else {
        check_other(vm, node);
    }

    for (int i = 0; i < info->field_count; i++) {
        int index = is_comprehension(node) ? info->field_count - 1 - i : i; /* its loops run before its element */
        const FieldInfo *field = &info->fields[index];
        NodeField value = node->fields[index];

        if ((field->storage == STORED_NODES || field->storage == STORED_NAMES) && must_have_items(node, field))
            require_items(vm, node, field->name, value.nodes->len);
        if (field->storage == STORED_NODES)
            check_list(vm, node, field, value.nodes, context_of_field(node, field, context));
        else if ((field->storage == STORED_NODE || field->storage == STORED_MAYBE_NODE) && value.node)
            check_node(vm, value.node, node, context_of_field(node, field, context));
    }
    if (node->kind == AST_arguments)
        check_parameters(vm, node);
}

void ast_validate(Vm *vm, const Node *tree)
{
    check_node(vm, tree, tree, AST_Load);
}
