/* Atoms, and the attributes, subscripts and calls that follow them. */
#include "compiler/parse/parsing.h"

Node *parse_name(Parser *parser)
{
    Node *node = node_new(&parser->nodes, AST_Name, parser->token->span);

    node->Name.id = parse_identifier(parser);
    return node;
}

Node *parse_singleton(Parser *parser)
{
    const Token *token = take(parser);
    Node *node = make_node(parser, AST_Constant, token);

    if (token->kind == TOKEN_TRUE || token->kind == TOKEN_FALSE)
        node->Constant.value = bool_value(token->kind == TOKEN_TRUE);
    else
        node->Constant.value = token->kind == TOKEN_NONE ? NONE : ELLIPSIS;
    return node;
}

static Node *parse_atom(Parser *parser)
{
    switch (parser->token->kind) {
    case TOKEN_NAME:
        return parse_name(parser);
    case TOKEN_NUMBER:
        return parse_number(parser);
    case TOKEN_STRING:
    case TOKEN_FSTRING_START:
        return parse_strings(parser);
    case TOKEN_NONE:
    case TOKEN_TRUE:
    case TOKEN_FALSE:
    case TOKEN_ELLIPSIS:
        return parse_singleton(parser);
    case TOKEN_OPEN_PAREN:
        return parse_parenthesized(parser);
    case TOKEN_OPEN_BRACKET:
        return parse_list_display(parser);
    case TOKEN_OPEN_BRACE:
        return parse_brace_display(parser);
    default:
        parse_fail(parser);
    }
}

/* After `*value` or `**value`. */
static void refuse_assignment_to_unpacking(Parser *parser, const Token *stars)
{
    if (!at(parser, TOKEN_EQUAL))
        return;
    parser_stick_at(parser, parser->token);
    take(parser);
    if (parser_skim(parser, parse_expression))
        parse_error(parser, span_since(parser, stars), "cannot assign to %s argument unpacking",
                    stars->kind == TOKEN_STAR ? "iterable" : "keyword");
    parse_fail(parser);
}

/* In a call or a subscript, a star may go before any expression. */
static Node *parse_unpacked(Parser *parser)
{
    const Token *star = take(parser);
    Node *value = parse_attempt(parser, parse_expression);

    if (parser->previous == star)
        parse_error(parser, parser_last_span(parser), "Invalid star expression");
    if (!value)
        parse_fail(parser);
    refuse_assignment_to_unpacking(parser, star);

    Node *node = make_node(parser, AST_Starred, star);
    node->Starred.value = value;
    return node;
}

/* ---- Subscripts ---- */

static Node *parse_optional_bound(Parser *parser)
{
    return starts_expression(parser->token) ? parse_expression(parser) : NULL;
}

static Node *parse_slice(Parser *parser)
{
    if (at(parser, TOKEN_STAR))
        return parse_unpacked(parser);

    const Token *first = parser->token;
    Node *lower = at(parser, TOKEN_COLON) ? NULL : parse_named_expression(parser);

    if (!at(parser, TOKEN_COLON) || (lower && lower->kind == AST_NamedExpr && !lower->parenthesized))
        return lower;
    take(parser);

    Node *slice = make_node(parser, AST_Slice, first);
    slice->Slice.lower = lower;
    slice->Slice.upper = parse_optional_bound(parser);
    if (take_if(parser, TOKEN_COLON))
        slice->Slice.step = parse_optional_bound(parser);
    return finish_node(parser, slice);
}

static Node *parse_slices(Parser *parser)
{
    const Token *first = parser->token;
    Node *item = parse_slice(parser);

    if (item->kind == AST_Starred && at_comprehension(parser))
        parse_error(parser, item->span, "iterable unpacking cannot be used in comprehension");
    if (!at(parser, TOKEN_COMMA) && item->kind != AST_Starred)
        return item;

    size_t mark = begin_items(parser);
    add_item(parser, item);
    while (take_if(parser, TOKEN_COMMA) && !at(parser, TOKEN_CLOSE_BRACKET))
        add_item(parser, parse_slice(parser));

    Node *tuple = make_node(parser, AST_Tuple, first);
    tuple->Tuple.elts = end_nodes(parser, mark);
    return tuple;
}

/* ---- Arguments ---- */

typedef struct {
    const Token *open;
    bool is_call;
    size_t count, keyword_count;
    bool has_double_star;
    const char *misplaced; /* what the first positional argument that follows a keyword follows */
} ArgumentList;

static bool at_keyword_argument(Parser *parser)
{
    bool is_word_like =
        at(parser, TOKEN_NAME) || at(parser, TOKEN_TRUE) || at(parser, TOKEN_FALSE) || at(parser, TOKEN_NONE);
    return is_word_like && next_is(parser, TOKEN_EQUAL);
}

static Node *parse_keyword_argument(Parser *parser)
{
    const Token *name = parser->token;
    SourceSpan head = span_between(name->span, name->next->span);
    Node *node = make_node(parser, AST_keyword, name);

    if (name->kind != TOKEN_NAME)
        parse_error(parser, head, "cannot assign to %.*s", (int)name->size, name->text);
    node->keyword.arg = parse_identifier(parser);
    take(parser);
    if (at(parser, TOKEN_COMMA) || at(parser, TOKEN_CLOSE_PAREN))
        parse_error(parser, head, "expected argument value expression");
    node->keyword.value = parse_expression(parser);
    if (at_comprehension(parser)) {
        parser_stick_at(parser, parser->token);
        parse_comprehension_clauses(parser);
        parse_error(parser, head, "invalid syntax. Maybe you meant '==' or ':=' instead of '='?");
    }
    return finish_node(parser, node);
}

static Node *parse_unpacked_keywords(Parser *parser)
{
    const Token *stars = take(parser);
    Node *node = make_node(parser, AST_keyword, stars);

    node->keyword.value = parse_expression(parser);
    refuse_assignment_to_unpacking(parser, stars);
    return finish_node(parser, node);
}

static Node *parse_generator_argument(Parser *parser, const ArgumentList *list, Node *element)
{
    if (!list->is_call || list->count > 0 || element->kind == AST_Starred)
        parser_stick_at(parser, parser->token);

    NodeList *clauses = parse_comprehension_clauses(parser);
    if (list->count == 0 && element->kind == AST_Starred)
        parse_error(parser, element->span, "iterable unpacking cannot be used in comprehension");
    if (list->count > 0 || at(parser, TOKEN_COMMA)) {
        const Node *clause = clauses->items[clauses->len - 1];
        const NodeList *conditions = clause->comprehension.ifs;
        const Node *last = conditions->len ? conditions->items[conditions->len - 1] : clause->comprehension.iter;

        if (take_if(parser, TOKEN_COMMA))
            parser_skim(parser, parse_expression); /* the text may break off there, which is the greater mistake */
        parse_error(parser, span_between(element->span, last->span), "Generator expression must be parenthesized");
    }
    if (!list->is_call)
        parse_fail(parser);

    Node *node = node_new(&parser->nodes, AST_GeneratorExp, span_between(list->open->span, parser->token->span));
    node->GeneratorExp.elt = element;
    node->GeneratorExp.generators = clauses;
    return node;
}

static Node *parse_positional_argument(Parser *parser, ArgumentList *list)
{
    bool is_walrus = at(parser, TOKEN_NAME) && next_is(parser, TOKEN_WALRUS);
    Node *value = is_walrus ? parse_named_expression(parser) : parse_expression(parser);

    if (at(parser, TOKEN_EQUAL))
        parse_error(parser, span_between(value->span, parser->token->span),
                    "expression cannot contain assignment, perhaps you meant \"==\"?");
    if (list->keyword_count > 0 && !list->misplaced) {
        parser_stick_at(parser, parser->token);
        list->misplaced = list->has_double_star ? "keyword argument unpacking" : "keyword argument";
    }
    return value;
}

static Node *parse_argument(Parser *parser, ArgumentList *list)
{
    if (at(parser, TOKEN_DOUBLE_STAR)) {
        list->has_double_star = true;
        return parse_unpacked_keywords(parser);
    }
    if (at_keyword_argument(parser))
        return parse_keyword_argument(parser);

    const Token *comma = parser->previous;
    Node *value = at(parser, TOKEN_STAR) ? parse_unpacked(parser) : parse_positional_argument(parser, list);

    if (value->kind == AST_Starred && list->has_double_star && !list->misplaced)
        parse_error(parser, parser_span_onward(parser, comma->span),
                    "iterable argument unpacking follows keyword argument unpacking");
    return at_comprehension(parser) ? parse_generator_argument(parser, list, value) : value;
}

void parse_arguments(Parser *parser, bool is_call, NodeList **positional, NodeList **keywords)
{
    ArgumentList list = {take(parser), is_call};
    size_t mark = begin_items(parser);

    while (!at(parser, TOKEN_CLOSE_PAREN)) {
        Node *argument = parse_argument(parser, &list);

        add_item(parser, argument);
        list.count++;
        list.keyword_count += argument->kind == AST_keyword;
        if (!take_if(parser, TOKEN_COMMA))
            break;
    }
    if (list.misplaced)
        parse_error(parser, parser_last_span(parser), "positional argument follows %s", list.misplaced);
    expect(parser, TOKEN_CLOSE_PAREN);

    /* The two kinds may be mixed, as in f(a=1, *b). The keywords are taken out, and the rest closed up. */
    void **items = parser->items.items;
    size_t kept = mark, taken = 0;

    *keywords = node_list_new(&parser->nodes, list.keyword_count);
    for (size_t i = mark; i < mark + list.count; i++) {
        if (((Node *)items[i])->kind == AST_keyword)
            (*keywords)->items[taken++] = items[i];
        else
            items[kept++] = items[i];
    }
    parser->items.len = kept;
    *positional = end_nodes(parser, mark);
}

/* ---- Primaries ---- */

Node *parse_primary(Parser *parser)
{
    const Token *first = parser->token;
    Node *node = parse_atom(parser);

    for (;;) {
        Node *value = node;

        parser->operand_ends[first->depth] = parser->previous;
        if (take_if(parser, TOKEN_DOT)) {
            node = make_node(parser, AST_Attribute, first);
            node->Attribute.value = value;
            node->Attribute.attr = parse_identifier(parser);
        } else if (at(parser, TOKEN_OPEN_PAREN)) {
            node = make_node(parser, AST_Call, first);
            node->Call.func = value;
            parse_arguments(parser, true, &node->Call.args, &node->Call.keywords);
        } else if (take_if(parser, TOKEN_OPEN_BRACKET)) {
            node = make_node(parser, AST_Subscript, first);
            node->Subscript.value = value;
            node->Subscript.slice = parse_slices(parser);
            expect(parser, TOKEN_CLOSE_BRACKET);
        } else {
            return node;
        }
        finish_node(parser, node);
    }
}
