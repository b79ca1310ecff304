/* What is written in brackets: groups, tuples, lists, sets, dicts and comprehensions. */
#include "compiler/parse/parsing.h"

/* ---- Comprehensions ---- */

bool at_comprehension(Parser *parser)
{
    if (at(parser, TOKEN_ASYNC) && !next_is(parser, TOKEN_FOR)) {
        parser_stick_at(parser, parser->token->next);
        return false;
    }
    return at(parser, TOKEN_FOR) || at(parser, TOKEN_ASYNC);
}

static Node *parse_comprehension_clause(Parser *parser)
{
    Node *clause = make_node(parser, AST_comprehension, parser->token);

    clause->comprehension.is_async = take_if(parser, TOKEN_ASYNC) != NULL;
    take(parser);

    Node *variables = parse_loop_variables(parser);
    if (!at(parser, TOKEN_IN))
        parse_error(parser, parser_last_span(parser), "'in' expected after for-loop variables");
    clause->comprehension.target = make_target(parser, variables, AST_Store);
    take(parser);
    clause->comprehension.iter = parse_disjunction(parser);

    size_t mark = begin_items(parser);
    while (take_if(parser, TOKEN_IF))
        add_item(parser, parse_disjunction(parser));
    clause->comprehension.ifs = end_nodes(parser, mark);
    if (clause->comprehension.is_async)
        parser_require_version(parser, 6, "Async comprehensions are");
    return finish_node(parser, clause);
}

NodeList *parse_comprehension_clauses(Parser *parser)
{
    size_t mark = begin_items(parser);

    while (at_comprehension(parser))
        add_item(parser, parse_comprehension_clause(parser));
    return end_nodes(parser, mark);
}

/* Raises, if the clauses that have no place here are at least well formed. */
static NORETURN void refuse_comprehension(Parser *parser, SourceSpan span, const char *message)
{
    parser_stick_at(parser, parser->token);
    parse_comprehension_clauses(parser);
    parse_error(parser, span, "%s", message);
}

/* The rest of a ListComp, SetComp or GeneratorExp, which have the same fields. */
static Node *finish_comprehension(Parser *parser, NodeKind kind, const Token *open, Node *element, TokenKind closer)
{
    Node *node = make_node(parser, kind, open);

    if (element->kind == AST_Starred)
        refuse_comprehension(parser, element->span, "iterable unpacking cannot be used in comprehension");
    node->ListComp.elt = element;
    node->ListComp.generators = parse_comprehension_clauses(parser);
    expect(parser, closer);
    return finish_node(parser, node);
}

/* ---- Tuples, lists and sets ---- */

static Node *parse_first_element(Parser *parser)
{
    const Token *star = parser->token;

    if (star->kind != TOKEN_STAR)
        return parse_named_expression(parser);

    Node *element = parse_attempt(parser, parse_star_named_expression);
    if (parser->token == star)
        parse_error(parser, parser_last_span(parser), "Invalid star expression");
    if (!element)
        parse_fail(parser);
    if (starts_expression(parser->token))
        explain_adjacent_expression(parser, star->next, element->Starred.value);
    return element;
}

/* The rest of a Tuple, List or Set, whose elements are in the same field. `first` is NULL if it is empty. */
static Node *finish_elements(Parser *parser, NodeKind kind, const Token *open, Node *first, TokenKind closer)
{
    size_t mark = begin_items(parser);
    Node *last = first;

    if (first)
        add_item(parser, first);
    while (take_if(parser, TOKEN_COMMA) && starts_starred_or_expression(parser->token))
        add_item(parser, last = parse_star_named_expression(parser));
    if (first && kind != AST_Tuple && at_comprehension(parser))
        refuse_comprehension(parser, span_between(first->span, last == first ? parser->previous->span : last->span),
                             "did you forget parentheses around the comprehension target?");
    expect(parser, closer);

    Node *node = make_node(parser, kind, open);
    node->Set.elts = end_nodes(parser, mark);
    return node;
}

static Node *finish_group(Parser *parser, Node *inner)
{
    if (inner->kind == AST_Starred && at(parser, TOKEN_CLOSE_PAREN))
        parse_error(parser, inner->span, "cannot use starred expression here");
    expect(parser, TOKEN_CLOSE_PAREN);
    inner->parenthesized = true;
    return inner;
}

static NORETURN void refuse_double_star(Parser *parser)
{
    parser_stick_at(parser, parser->token);

    const Token *stars = take(parser);
    if (parser_skim(parser, parse_expression) && at(parser, TOKEN_CLOSE_PAREN))
        parse_error(parser, stars->span, "cannot use double starred expression here");
    parse_fail(parser);
}

Node *parse_parenthesized(Parser *parser)
{
    const Token *open = take(parser);

    if (at(parser, TOKEN_CLOSE_PAREN))
        return finish_elements(parser, AST_Tuple, open, NULL, TOKEN_CLOSE_PAREN);
    if (at(parser, TOKEN_YIELD))
        return finish_group(parser, parse_yield_or_star_expressions(parser));
    if (at(parser, TOKEN_DOUBLE_STAR))
        refuse_double_star(parser);

    Node *first = parse_first_element(parser);
    if (at(parser, TOKEN_COMMA))
        return finish_elements(parser, AST_Tuple, open, first, TOKEN_CLOSE_PAREN);
    if (at_comprehension(parser))
        return finish_comprehension(parser, AST_GeneratorExp, open, first, TOKEN_CLOSE_PAREN);
    return finish_group(parser, first);
}

Node *parse_list_display(Parser *parser)
{
    const Token *open = take(parser);
    Node *first = at(parser, TOKEN_CLOSE_BRACKET) ? NULL : parse_first_element(parser);

    if (at_comprehension(parser))
        return finish_comprehension(parser, AST_ListComp, open, first, TOKEN_CLOSE_BRACKET);
    return finish_elements(parser, AST_List, open, first, TOKEN_CLOSE_BRACKET);
}

/* ---- Dicts ---- */

/* From the colon. */
static Node *parse_dict_value(Parser *parser)
{
    const Token *colon = take(parser), *star = parser->token;

    if (at(parser, TOKEN_COMMA) || at(parser, TOKEN_CLOSE_BRACE))
        parse_error(parser, colon->span, "expression expected after dictionary key and ':'");
    if (star->kind != TOKEN_STAR)
        return parse_expression(parser);
    if (parser_skim(parser, parse_star_expression))
        parse_error(parser, parser_span_onward(parser, star->span),
                    "cannot use a starred expression in a dictionary value");
    parse_fail(parser);
}

/* Any key but the first, which is what shows that the display is a dict. */
static Node *parse_dict_key(Parser *parser)
{
    const Token *first = parser->token;
    Node *key = parse_attempt(parser, parse_expression);

    if (key && at(parser, TOKEN_COLON))
        return key;
    if (parser->token == first)
        parse_fail(parser);

    SourceSpan span = key ? key->span : span_since(parser, first);
    parse_error(parser, (SourceSpan){span.line, span.end_column - 1, span.end_line, COLUMN_UNKNOWN},
                "':' expected after dictionary key");
}

static void parse_dict_item(Parser *parser)
{
    bool is_unpacked = take_if(parser, TOKEN_DOUBLE_STAR);

    add_item(parser, is_unpacked ? NULL : parse_dict_key(parser));
    add_item(parser, is_unpacked ? parse_bitwise_or(parser) : parse_dict_value(parser));
}

/* The items since `mark` are the first key and value, if there are any. */
static Node *finish_dict(Parser *parser, const Token *open, size_t mark)
{
    while (take_if(parser, TOKEN_COMMA) && !at(parser, TOKEN_CLOSE_BRACE))
        parse_dict_item(parser);
    expect(parser, TOKEN_CLOSE_BRACE);

    Node *node = make_node(parser, AST_Dict, open);
    end_node_pairs(parser, mark, &node->Dict.keys, &node->Dict.values);
    return node;
}

static Node *parse_dict_after_key(Parser *parser, const Token *open, Node *key)
{
    Node *value = parse_dict_value(parser);

    if (!at_comprehension(parser)) {
        size_t mark = begin_items(parser);

        add_item(parser, key);
        add_item(parser, value);
        return finish_dict(parser, open, mark);
    }

    Node *node = make_node(parser, AST_DictComp, open);
    node->DictComp.key = key;
    node->DictComp.value = value;
    node->DictComp.generators = parse_comprehension_clauses(parser);
    expect(parser, TOKEN_CLOSE_BRACE);
    return finish_node(parser, node);
}

Node *parse_brace_display(Parser *parser)
{
    const Token *open = take(parser);
    size_t mark = begin_items(parser);

    if (at(parser, TOKEN_CLOSE_BRACE))
        return finish_dict(parser, open, mark);
    if (at(parser, TOKEN_DOUBLE_STAR)) {
        parse_dict_item(parser);
        if (at_comprehension(parser))
            refuse_comprehension(parser, open->next->span, "dict unpacking cannot be used in dict comprehension");
        return finish_dict(parser, open, mark);
    }

    Node *first = parse_first_element(parser);
    bool can_be_key = first->parenthesized || (first->kind != AST_Starred && first->kind != AST_NamedExpr);

    if (can_be_key && at(parser, TOKEN_COLON))
        return parse_dict_after_key(parser, open, first);
    if (at_comprehension(parser))
        return finish_comprehension(parser, AST_SetComp, open, first, TOKEN_CLOSE_BRACE);
    return finish_elements(parser, AST_Set, open, first, TOKEN_CLOSE_BRACE);
}
