/* Simple statements: those that have no block. */
#include "compiler/parse/parsing.h"
#include "object/builder.h"

/* ---- Assignments ---- */

static bool is_single_target(const Node *node)
{
    return node->kind == AST_Name || node->kind == AST_Attribute || node->kind == AST_Subscript;
}

static bool is_bare_yield(const Node *node)
{
    return (node->kind == AST_Yield || node->kind == AST_YieldFrom) && !node->parenthesized;
}

static bool is_bare_tuple(const Node *node, const Token *first)
{
    if (node->kind != AST_Tuple || node->parenthesized || node->Tuple.elts->len == 0)
        return false;

    /* If it opens with a parenthesis, the tuple is bare unless its very last token is what closes that. */
    const Token *token = first->next;
    while (first->kind == TOKEN_OPEN_PAREN && token->next->depth > first->depth)
        token = token->next;
    return first->kind != TOKEN_OPEN_PAREN || token->span.end_line != node->span.end_line ||
           token->span.end_column != node->span.end_column;
}

/* The statement starts with `leftmost`, at `first`, and is not an assignment after all. */
static void suggest_comparison(Parser *parser, Token *first, const Node *leftmost)
{
    bool has_commas = is_bare_tuple(leftmost, first);
    Token *token = first;

    for (; token->kind != TOKEN_EQUAL || token->depth > 0; token = token->next) {
        if (token->kind == TOKEN_LAMBDA && token->depth == 0)
            return;
        if (token->kind == TOKEN_COMMA && token->depth == 0)
            first = token->next;
    }
    if (first == token)
        return;
    parser->token = token;
    explain_equal_sign(parser, first,
                       has_commas ? leftmost->Tuple.elts->items[leftmost->Tuple.elts->len - 1] : leftmost);
}

static Node *parse_assignment(Parser *parser, Token *first, Node *leftmost)
{
    size_t mark = begin_items(parser);
    Node *value = leftmost;

    while (at(parser, TOKEN_EQUAL)) {
        if (UNLIKELY(find_invalid_target(value, AST_Store))) {
            parser_stick_at(parser, parser->token);
            suggest_comparison(parser, first, leftmost);
            if (is_bare_yield(value))
                parse_error(parser, value->span, "assignment to yield expression not possible");
        }
        add_item(parser, make_target(parser, value, AST_Store));
        take(parser);
        value = parse_yield_or_star_expressions(parser);
    }

    Node *node = make_node(parser, AST_Assign, first);
    node->Assign.targets = end_nodes(parser, mark);
    node->Assign.value = value;
    node->Assign.type_comment = parse_type_comment(parser);
    return finish_node(parser, node);
}

static NORETURN void refuse_annotation(Parser *parser, const Token *first, const Node *target)
{
    parser_stick_at(parser, parser->token);
    take(parser);
    if (target->kind == AST_Starred || is_bare_yield(target) || !parser_skim(parser, parse_expression))
        parse_fail(parser);
    if (target->kind != AST_Tuple && target->kind != AST_List)
        parse_error(parser, target->span, "illegal target for annotation");
    parse_error(parser, is_bare_tuple(target, first) ? target->Tuple.elts->items[0]->span : target->span,
                "only single target (not %s) can be annotated", expression_description(target));
}

/* In `(a).b: int`, the parentheses are taken to hold the whole target. */
static bool starts_with_parenthesized_target(const Node *target)
{
    while (!target->parenthesized &&
           (target->kind == AST_Attribute || target->kind == AST_Subscript || target->kind == AST_Call)) {
        target = target->fields[0].node;
        if (target->parenthesized)
            return is_single_target(target);
    }
    return false;
}

static Node *parse_annotated_assignment(Parser *parser, const Token *first, Node *target)
{
    if (!is_single_target(target) || starts_with_parenthesized_target(target))
        refuse_annotation(parser, first, target);
    take(parser);

    Node *node = make_node(parser, AST_AnnAssign, first);
    node->AnnAssign.target = make_target(parser, target, AST_Store);
    node->AnnAssign.simple = target->kind == AST_Name && !target->parenthesized;
    node->AnnAssign.annotation = parse_expression(parser);
    if (take_if(parser, TOKEN_EQUAL))
        node->AnnAssign.value = parse_yield_or_star_expressions(parser);
    parser_require_version(parser, 6, "Variable annotation syntax is");
    return finish_node(parser, node);
}

static Node *parse_augmented_assignment(Parser *parser, const Token *first, Node *target, AstBinaryOperator op)
{
    if (!is_single_target(target)) {
        parser_stick_at(parser, parser->token);
        take(parser);
        if (is_bare_yield(target) || !parser_skim(parser, parse_yield_or_star_expressions))
            parse_fail(parser);
        parse_error(parser, target->span, "'%s' is an illegal expression for augmented assignment",
                    expression_description(target));
    }
    if (op == AST_MatMult)
        parser_require_version(parser, 5, "The '@' operator is");
    take(parser);

    Node *node = make_node(parser, AST_AugAssign, first);
    node->AugAssign.target = make_target(parser, target, AST_Store);
    node->AugAssign.op = op;
    node->AugAssign.value = parse_yield_or_star_expressions(parser);
    return finish_node(parser, node);
}

bool augmented_operator(const Token *token, AstBinaryOperator *op)
{
    static const struct {
        bool is_augmented;
        uint8_t op;
    } signs[TOKEN_KIND_COUNT] = {
        [TOKEN_PLUS_EQUAL] = {true, AST_Add},
        [TOKEN_MINUS_EQUAL] = {true, AST_Sub},
        [TOKEN_STAR_EQUAL] = {true, AST_Mult},
        [TOKEN_AT_EQUAL] = {true, AST_MatMult},
        [TOKEN_SLASH_EQUAL] = {true, AST_Div},
        [TOKEN_PERCENT_EQUAL] = {true, AST_Mod},
        [TOKEN_DOUBLE_STAR_EQUAL] = {true, AST_Pow},
        [TOKEN_LEFT_SHIFT_EQUAL] = {true, AST_LShift},
        [TOKEN_RIGHT_SHIFT_EQUAL] = {true, AST_RShift},
        [TOKEN_BAR_EQUAL] = {true, AST_BitOr},
        [TOKEN_CARET_EQUAL] = {true, AST_BitXor},
        [TOKEN_AMPERSAND_EQUAL] = {true, AST_BitAnd},
        [TOKEN_DOUBLE_SLASH_EQUAL] = {true, AST_FloorDiv},
    };

    *op = signs[token->kind].op;
    return signs[token->kind].is_augmented;
}

static Node *parse_expression_statement(Parser *parser)
{
    AstBinaryOperator op;
    Token *first = parser->token;
    Node *value = parse_yield_or_star_expressions(parser);

    if (at(parser, TOKEN_EQUAL))
        return parse_assignment(parser, first, value);
    if (at(parser, TOKEN_COLON))
        return parse_annotated_assignment(parser, first, value);
    if (augmented_operator(parser->token, &op))
        return parse_augmented_assignment(parser, first, value, op);

    Node *node = make_node(parser, AST_Expr, first);
    node->Expr.value = value;
    return node;
}

static Node *parse_type_alias(Parser *parser)
{
    Node *node = make_node(parser, AST_TypeAlias, take(parser));

    node->TypeAlias.name = make_target(parser, parse_name(parser), AST_Store);
    node->TypeAlias.type_params = parse_type_parameters(parser);
    expect(parser, TOKEN_EQUAL);
    node->TypeAlias.value = parse_expression(parser);
    parser_require_version(parser, 12, "Type statement is");
    return finish_node(parser, node);
}

/* ---- Imports ---- */

static Str *parse_dotted_name(Parser *parser)
{
    Vm *vm = parser->vm;
    Builder name;

    builder_start(&name);
    builder_add_str(vm, &name, parse_identifier(parser));
    while (take_if(parser, TOKEN_DOT)) {
        builder_add_byte(vm, &name, '.');
        builder_add_str(vm, &name, parse_identifier(parser));
    }
    return str_intern_utf8(vm, name.data, name.size);
}

static Node *parse_alias(Parser *parser, Str *(*parse_imported)(Parser *parser))
{
    Node *node = make_node(parser, AST_alias, parser->token);

    node->alias.name = parse_imported(parser);
    if (take_if(parser, TOKEN_AS))
        node->alias.asname = parse_identifier(parser);
    return finish_node(parser, node);
}

static void take_import_keyword(Parser *parser)
{
    expect(parser, TOKEN_IMPORT);
    if (at(parser, TOKEN_NEWLINE))
        parse_error(parser, parser_span_onward(parser, parser->token->span),
                    "Expected one or more names after 'import'");
}

Node *parse_import(Parser *parser)
{
    Node *node = make_node(parser, AST_Import, parser->token);
    size_t mark = begin_items(parser);
    bool renames = false;

    take_import_keyword(parser);
    do {
        Node *alias = parse_alias(parser, parse_dotted_name);
        renames |= alias->alias.asname != NULL;
        add_item(parser, alias);
    } while (take_if(parser, TOKEN_COMMA));
    if (!renames && at(parser, TOKEN_FROM)) {
        parser_stick_at(parser, take(parser));
        parse_dotted_name(parser);
        parse_error(parser, parser_span_onward(parser, node->span),
                    "Did you mean to use 'from ... import ...' instead?");
    }
    node->Import.names = end_nodes(parser, mark);
    return finish_node(parser, node);
}

static void parse_imported_names(Parser *parser)
{
    if (at(parser, TOKEN_STAR)) {
        Node *star = make_node(parser, AST_alias, take(parser));
        star->alias.name = static_name(parser->vm, "*");
        add_item(parser, star);
        return;
    }

    bool is_parenthesized = take_if(parser, TOKEN_OPEN_PAREN);
    for (;;) {
        add_item(parser, parse_alias(parser, parse_identifier));
        if (!take_if(parser, TOKEN_COMMA) || (is_parenthesized && at(parser, TOKEN_CLOSE_PAREN)))
            break;
        if (at(parser, TOKEN_NEWLINE))
            parse_error(parser, parser_last_span(parser), "trailing comma not allowed without surrounding parentheses");
    }
    if (is_parenthesized)
        expect(parser, TOKEN_CLOSE_PAREN);
}

Node *parse_import_from(Parser *parser)
{
    Node *node = make_node(parser, AST_ImportFrom, take(parser));
    size_t mark = begin_items(parser);

    while (at(parser, TOKEN_DOT) || at(parser, TOKEN_ELLIPSIS))
        node->ImportFrom.level += (int)take(parser)->size;
    if (node->ImportFrom.level == 0 || at(parser, TOKEN_NAME))
        node->ImportFrom.module = parse_dotted_name(parser);
    take_import_keyword(parser);
    parse_imported_names(parser);
    node->ImportFrom.names = end_nodes(parser, mark);
    return finish_node(parser, node);
}

/* ---- The rest ---- */

static Node *parse_return(Parser *parser)
{
    Node *node = make_node(parser, AST_Return, take(parser));

    if (starts_starred_or_expression(parser->token))
        node->Return.value = parse_star_expressions(parser);
    return finish_node(parser, node);
}

static Node *parse_raise(Parser *parser)
{
    Node *node = make_node(parser, AST_Raise, take(parser));

    if (starts_expression(parser->token)) {
        node->Raise.exc = parse_expression(parser);
        if (take_if(parser, TOKEN_FROM))
            node->Raise.cause = parse_expression(parser);
    }
    return finish_node(parser, node);
}

static Node *parse_assert(Parser *parser)
{
    Node *node = make_node(parser, AST_Assert, take(parser));

    node->Assert.test = parse_expression(parser);
    if (take_if(parser, TOKEN_COMMA))
        node->Assert.msg = parse_expression(parser);
    return finish_node(parser, node);
}

static Node *parse_delete(Parser *parser)
{
    Node *node = make_node(parser, AST_Delete, take(parser));
    size_t mark = begin_items(parser);

    do
        add_item(parser, make_target(parser, parse_star_expression(parser), AST_Del));
    while (take_if(parser, TOKEN_COMMA) && starts_starred_or_expression(parser->token));
    node->Delete.targets = end_nodes(parser, mark);
    return finish_node(parser, node);
}

/* Global or Nonlocal, which have the same field. */
static Node *parse_declaration(Parser *parser, NodeKind kind)
{
    Node *node = make_node(parser, kind, take(parser));
    size_t mark = begin_items(parser);

    do
        add_item(parser, parse_identifier(parser));
    while (take_if(parser, TOKEN_COMMA));
    node->Global.names = end_names(parser, mark);
    return finish_node(parser, node);
}

static Node *parse_simple_statement(Parser *parser)
{
    Node *own = parser->grammar ? parser->grammar->simple_statement(parser) : NULL;

    if (own)
        return own;
    switch (parser->token->kind) {
    case TOKEN_PASS:
        return make_node(parser, AST_Pass, take(parser));
    case TOKEN_BREAK:
        return make_node(parser, AST_Break, take(parser));
    case TOKEN_CONTINUE:
        return make_node(parser, AST_Continue, take(parser));
    case TOKEN_RETURN:
        return parse_return(parser);
    case TOKEN_RAISE:
        return parse_raise(parser);
    case TOKEN_ASSERT:
        return parse_assert(parser);
    case TOKEN_DEL:
        return parse_delete(parser);
    case TOKEN_GLOBAL:
        return parse_declaration(parser, AST_Global);
    case TOKEN_NONLOCAL:
        return parse_declaration(parser, AST_Nonlocal);
    case TOKEN_IMPORT:
        return parse_import(parser);
    case TOKEN_FROM:
        return parse_import_from(parser);
    default:
        if (is_word(parser->token, "type") && next_is(parser, TOKEN_NAME))
            return parse_type_alias(parser);
        return parse_expression_statement(parser);
    }
}

void parse_simple_statements(Parser *parser)
{
    do
        add_item(parser, parse_simple_statement(parser));
    while (take_if(parser, TOKEN_SEMICOLON) && !at(parser, TOKEN_NEWLINE));
    expect(parser, TOKEN_NEWLINE);
}
