/* Compound statements and their blocks. */
#include "compiler/parse/parsing.h"

void parse_statements(Parser *parser, TokenKind closer)
{
    stack_check(parser->vm);
    while (!at(parser, closer)) {
        Node *compound = parse_compound_statement(parser);

        if (compound)
            add_item(parser, compound);
        else
            parse_simple_statements(parser);
    }
}

/* ---- Blocks ---- */

/* Where nothing but a colon could come next. */
static void demand_colon(Parser *parser)
{
    if (!take_if(parser, TOKEN_COLON))
        parse_error(parser, parser->token->span, "expected ':'");
}

/* Where the line might have gone on instead. */
static void expect_colon(Parser *parser)
{
    if (at(parser, TOKEN_NEWLINE))
        parse_error(parser, parser_last_span(parser), "expected ':'");
    expect(parser, TOKEN_COLON);
}

/* `owner` describes the statement that `keyword` starts. */
static void expect_indent(Parser *parser, const Token *keyword, const char *owner)
{
    if (!take_if(parser, TOKEN_INDENT))
        parse_error_of_kind(
            parser, INDENTATION_ERROR, parser_last_span(parser),
            str_format(parser->vm, "expected an indented block after %s on line %d", owner, keyword->span.line));
}

static NodeList *parse_indented(Parser *parser, const Token *keyword, const char *owner)
{
    size_t mark = begin_items(parser);

    expect_indent(parser, keyword, owner);
    parse_statements(parser, TOKEN_DEDENT);
    take(parser);
    return end_nodes(parser, mark);
}

NodeList *parse_block(Parser *parser, const Token *keyword, const char *owner)
{
    size_t mark = begin_items(parser);

    if (take_if(parser, TOKEN_NEWLINE))
        return parse_indented(parser, keyword, owner);
    parse_simple_statements(parser);
    return end_nodes(parser, mark);
}

NodeList *parse_plain_clause(Parser *parser, TokenKind kind, const char *owner)
{
    const Token *keyword = take_if(parser, kind);

    if (!keyword)
        return node_list_new(&parser->nodes, 0);
    demand_colon(parser);
    return parse_block(parser, keyword, owner);
}

static NodeList *parse_else(Parser *parser)
{
    return parse_plain_clause(parser, TOKEN_ELSE, "'else' statement");
}

/* ---- if, while and for ---- */

/* An If or a While, which have the same fields, without its else. */
static Node *parse_guarded_block(Parser *parser, NodeKind kind, const char *owner)
{
    const Token *keyword = take(parser);
    Node *node = make_node(parser, kind, keyword);

    node->If.test = parse_named_expression(parser);
    expect_colon(parser);
    node->If.body = parse_block(parser, keyword, owner);
    return node;
}

/* Each elif nests in the one before, but a long chain is read without recursion. */
static Node *parse_if(Parser *parser)
{
    Node *first = parse_guarded_block(parser, AST_If, "'if' statement"), *last = first;

    while (at(parser, TOKEN_ELIF)) {
        last->If.orelse = node_list_new(&parser->nodes, 1);
        last = last->If.orelse->items[0] = parse_guarded_block(parser, AST_If, "'elif' statement");
    }
    last->If.orelse = parse_else(parser);
    for (Node *node = first; node != last; node = node->If.orelse->items[0])
        finish_node(parser, node);
    finish_node(parser, last);
    return first;
}

static Node *parse_while(Parser *parser)
{
    Node *node = parse_guarded_block(parser, AST_While, "'while' statement");

    node->While.orelse = parse_else(parser);
    return finish_node(parser, node);
}

static Node *parse_for(Parser *parser, NodeKind kind, const Token *first)
{
    const Token *keyword = take(parser);
    Node *node = make_node(parser, kind, first);

    node->For.target = make_target(parser, parse_loop_variables(parser), AST_Store);
    expect(parser, TOKEN_IN);
    node->For.iter = parse_star_expressions(parser);
    expect_colon(parser);
    node->For.type_comment = parse_type_comment(parser);
    node->For.body = parse_block(parser, keyword, "'for' statement");
    node->For.orelse = parse_else(parser);
    return finish_node(parser, node);
}

/* ---- with ---- */

static Node *with_item_new(Parser *parser, Node *manager)
{
    Node *item = node_new(&parser->nodes, AST_withitem, manager->span);

    item->withitem.context_expr = manager;
    return item;
}

static Node *parse_with_item(Parser *parser)
{
    Node *item = with_item_new(parser, parse_expression(parser));

    if (take_if(parser, TOKEN_AS))
        item->withitem.optional_vars = make_target(parser, parse_star_expression(parser), AST_Store);
    return item;
}

/* Whether the parentheses that open here hold a list of items, rather than start the first item's expression. */
static bool at_parenthesized_items(Parser *parser)
{
    Token *open = parser->token, *token;
    bool could_be_items = true;

    if (open->kind != TOKEN_OPEN_PAREN || next_is(parser, TOKEN_CLOSE_PAREN) || next_is(parser, TOKEN_YIELD))
        return false;
    for (Token *before = open; (token = token_after(parser, before))->depth > open->depth; before = token) {
        if (token->kind == TOKEN_ERROR)
            return true;
        if (token->depth > open->depth + 1)
            continue;
        if (token->kind == TOKEN_AS)
            return true;
        if (token->kind == TOKEN_FOR || token->kind == TOKEN_WALRUS ||
            (token->kind == TOKEN_STAR && (before == open || before->kind == TOKEN_COMMA)))
            could_be_items = false;
    }
    return could_be_items && token->kind == TOKEN_COLON;
}

static Node *parse_with(Parser *parser, NodeKind kind, const Token *first)
{
    const Token *keyword = take(parser);
    Node *node = make_node(parser, kind, first);
    size_t mark = begin_items(parser);
    bool is_parenthesized = at_parenthesized_items(parser) && take(parser);

    do
        add_item(parser, parse_with_item(parser));
    while (take_if(parser, TOKEN_COMMA) && !(is_parenthesized && at(parser, TOKEN_CLOSE_PAREN)));
    if (is_parenthesized)
        expect(parser, TOKEN_CLOSE_PAREN);
    node->With.items = end_nodes(parser, mark);
    expect_colon(parser);
    node->With.type_comment = parse_type_comment(parser);
    node->With.body = parse_block(parser, keyword, "'with' statement");
    return finish_node(parser, node);
}

/* ---- try ---- */

static NORETURN void refuse_bare_exception_tuple(Parser *parser, const Node *first_type)
{
    parser_stick_at(parser, take(parser));
    parse_bare_tuple(parser, parse_expression);
    if (take_if(parser, TOKEN_AS))
        parse_identifier(parser);
    if (!at(parser, TOKEN_COLON))
        parse_fail(parser);
    parse_error(parser, parser_span_onward(parser, first_type->span), "multiple exception types must be parenthesized");
}

static Node *parse_handler(Parser *parser, bool in_star_statement)
{
    const Token *keyword = take(parser), *star = take_if(parser, TOKEN_STAR);
    Node *node = make_node(parser, AST_ExceptHandler, keyword);
    SourceSpan opening = node->span;

    if (at(parser, TOKEN_COLON) || at(parser, TOKEN_NEWLINE)) {
        if (star)
            parse_error(parser, parser_last_span(parser), "expected one or more exception types");
    } else {
        node->ExceptHandler.type = parse_expression(parser);
        if (at(parser, TOKEN_COMMA))
            refuse_bare_exception_tuple(parser, node->ExceptHandler.type);
        if (take_if(parser, TOKEN_AS))
            node->ExceptHandler.name = parse_identifier(parser);
    }
    expect_colon(parser);
    if ((star != NULL) != in_star_statement)
        parse_error(parser, opening, "cannot have both 'except' and 'except*' on the same 'try'");
    node->ExceptHandler.body = parse_block(parser, keyword, star ? "'except*' statement" : "'except' statement");
    return finish_node(parser, node);
}

static Node *parse_try(Parser *parser)
{
    Node *node = make_node(parser, AST_Try, parser->token);
    size_t mark = begin_items(parser);

    node->Try.body = parse_plain_clause(parser, TOKEN_TRY, "'try' statement");
    if (!at(parser, TOKEN_EXCEPT) && !at(parser, TOKEN_FINALLY))
        parse_error(parser, parser_last_span(parser), "expected 'except' or 'finally' block");
    if (at(parser, TOKEN_EXCEPT) && next_is(parser, TOKEN_STAR))
        node->kind = AST_TryStar;
    while (at(parser, TOKEN_EXCEPT))
        add_item(parser, parse_handler(parser, node->kind == AST_TryStar));
    node->Try.handlers = end_nodes(parser, mark);
    node->Try.orelse = parse_else(parser);
    node->Try.finalbody = parse_plain_clause(parser, TOKEN_FINALLY, "'finally' statement");
    if (node->kind == AST_TryStar)
        parser_require_version(parser, 11, "Except* expressions are");
    return finish_node(parser, node);
}

/* ---- def and class ---- */

static Node *parse_return_annotation(Parser *parser)
{
    take(parser);
    return parse_expression(parser);
}

/* A function's type comment follows the colon, or has the next line to itself. */
static void parse_function_body(Parser *parser, Node *node, const Token *keyword)
{
    static const char owner[] = "function definition";
    Str *comment = node->FunctionDef.type_comment = parse_type_comment(parser);

    if (at(parser, TOKEN_NEWLINE) && next_is(parser, TOKEN_TYPE_COMMENT)) {
        take(parser);
        if (comment)
            parse_error(parser, parser->token->span, "Cannot have two type comments on def");
        node->FunctionDef.type_comment = parse_type_comment(parser);
    }
    node->FunctionDef.body = parse_block(parser, keyword, owner);
}

static Node *parse_function(Parser *parser, NodeKind kind, const Token *first)
{
    const Token *keyword = take(parser);
    Node *node = make_node(parser, kind, first);

    node->FunctionDef.name = parse_identifier(parser);
    node->FunctionDef.type_params = parse_type_parameters(parser);
    if (!take_if(parser, TOKEN_OPEN_PAREN))
        parse_error(parser, parser->token->span, "expected '('");
    node->FunctionDef.args = parse_parameters(parser, TOKEN_CLOSE_PAREN);
    take(parser);
    if (at(parser, TOKEN_ARROW) && !(node->FunctionDef.returns = parse_attempt(parser, parse_return_annotation)))
        parse_error(parser, parser->token->span, "expected ':'");
    demand_colon(parser);
    parse_function_body(parser, node, keyword);
    return finish_node(parser, node);
}

static Node *parse_class(Parser *parser)
{
    const Token *keyword = take(parser);
    Node *node = make_node(parser, AST_ClassDef, keyword);

    node->ClassDef.name = parse_identifier(parser);
    node->ClassDef.type_params = parse_type_parameters(parser);
    if (at(parser, TOKEN_OPEN_PAREN))
        parse_arguments(parser, false, &node->ClassDef.bases, &node->ClassDef.keywords);
    expect_colon(parser);
    node->ClassDef.body = parse_block(parser, keyword, "class definition");
    return finish_node(parser, node);
}

static Node *parse_async(Parser *parser, bool must_be_function)
{
    const Token *first = take(parser);

    if (at(parser, TOKEN_DEF)) {
        parser_require_version(parser, 5, "Async functions are");
        return parse_function(parser, AST_AsyncFunctionDef, first);
    }
    if (at(parser, TOKEN_FOR) && !must_be_function) {
        parser_require_version(parser, 5, "Async for loops are");
        return parse_for(parser, AST_AsyncFor, first);
    }
    if (at(parser, TOKEN_WITH) && !must_be_function) {
        parser_require_version(parser, 5, "Async with statements are");
        return parse_with(parser, AST_AsyncWith, first);
    }
    parse_fail(parser);
}

static Node *parse_decorated(Parser *parser)
{
    size_t mark = begin_items(parser);

    while (take_if(parser, TOKEN_AT)) {
        add_item(parser, parse_named_expression(parser));
        expect(parser, TOKEN_NEWLINE);
    }

    NodeList *decorators = end_nodes(parser, mark);
    Node *node;

    if (at(parser, TOKEN_CLASS)) {
        node = parse_class(parser);
        node->ClassDef.decorator_list = decorators;
        return node;
    }
    if (!at(parser, TOKEN_DEF) && !at(parser, TOKEN_ASYNC))
        parse_fail(parser);
    node = at(parser, TOKEN_DEF) ? parse_function(parser, AST_FunctionDef, parser->token) : parse_async(parser, true);
    node->FunctionDef.decorator_list = decorators;
    return node;
}

/* ---- match ---- */

/* Some tokens could start a subject or go on from a variable called match. Only a header ends its line in a colon. */
static bool at_match_statement(Parser *parser)
{
    if (!is_word(parser->token, "match"))
        return false;

    Token *token = token_after(parser, parser->token);
    switch (token->kind) {
    case TOKEN_OPEN_PAREN:
    case TOKEN_OPEN_BRACKET:
    case TOKEN_PLUS:
    case TOKEN_MINUS:
    case TOKEN_STAR:
    case TOKEN_NOT:
        break;
    default:
        return starts_expression(token);
    }
    for (Token *next; (next = token_after(parser, token))->kind != TOKEN_NEWLINE; token = next) {
        if (next->kind == TOKEN_END || next->kind == TOKEN_ERROR)
            break;
    }
    return token->kind == TOKEN_COLON;
}

static Node *parse_case(Parser *parser)
{
    if (!is_word(parser->token, "case"))
        parse_fail(parser);

    const Token *keyword = take(parser);
    Node *node = make_node(parser, AST_match_case, keyword);

    node->match_case.pattern = parse_case_pattern(parser);
    if (take_if(parser, TOKEN_IF))
        node->match_case.guard = parse_named_expression(parser);
    expect_colon(parser);
    node->match_case.body = parse_block(parser, keyword, "'case' statement");
    return finish_node(parser, node);
}

static Node *parse_match(Parser *parser)
{
    const Token *keyword = take(parser);
    Node *node = make_node(parser, AST_Match, keyword);
    size_t mark = begin_items(parser);

    node->Match.subject = parse_bare_tuple(parser, parse_star_named_expression);
    if (node->Match.subject->kind == AST_Starred)
        parse_fail(parser);
    expect_colon(parser);
    expect(parser, TOKEN_NEWLINE);
    expect_indent(parser, keyword, "'match' statement");
    do
        add_item(parser, parse_case(parser));
    while (!take_if(parser, TOKEN_DEDENT));
    node->Match.cases = end_nodes(parser, mark);
    parser_require_version(parser, 10, "Pattern matching is");
    return finish_node(parser, node);
}

Node *parse_compound_statement(Parser *parser)
{
    Node *own = parser->grammar ? parser->grammar->compound_statement(parser) : NULL;

    if (own)
        return own;
    switch (parser->token->kind) {
    case TOKEN_IF:
        return parse_if(parser);
    case TOKEN_WHILE:
        return parse_while(parser);
    case TOKEN_FOR:
        return parse_for(parser, AST_For, parser->token);
    case TOKEN_WITH:
        return parse_with(parser, AST_With, parser->token);
    case TOKEN_TRY:
        return parse_try(parser);
    case TOKEN_DEF:
        return parse_function(parser, AST_FunctionDef, parser->token);
    case TOKEN_CLASS:
        return parse_class(parser);
    case TOKEN_ASYNC:
        return parse_async(parser, false);
    case TOKEN_AT:
        return parse_decorated(parser);
    default:
        return !parser->grammar && at_match_statement(parser) ? parse_match(parser) : NULL;
    }
}
