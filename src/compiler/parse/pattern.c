/* The patterns of a match statement. */
#include "compiler/parse/parsing.h"

static Rule parse_pattern;

/* ---- Values ---- */

static Node *parse_signed_number(Parser *parser)
{
    const Token *minus = take_if(parser, TOKEN_MINUS);
    Node *number = parse_number(parser);

    if (!minus)
        return number;

    Node *node = make_node(parser, AST_UnaryOp, minus);
    node->UnaryOp.op = AST_USub;
    node->UnaryOp.operand = number;
    return node;
}

/* A signed number, or a real one plus or minus an imaginary one. */
static Node *parse_numeric_literal(Parser *parser)
{
    const Token *first = parser->token;
    Node *left = parse_signed_number(parser);

    if (!at(parser, TOKEN_PLUS) && !at(parser, TOKEN_MINUS))
        return left;

    const Node *real = left->kind == AST_UnaryOp ? left->UnaryOp.operand : left;
    if (is_complex(real->Constant.value))
        parse_error(parser, real->span, "real number required in complex literal");

    Node *node = make_node(parser, AST_BinOp, first);
    node->BinOp.left = left;
    node->BinOp.op = take(parser)->kind == TOKEN_PLUS ? AST_Add : AST_Sub;
    node->BinOp.right = parse_number(parser);
    if (!is_complex(node->BinOp.right->Constant.value))
        parse_error(parser, node->BinOp.right->span, "imaginary number required in complex literal");
    return finish_node(parser, node);
}

static Node *parse_dotted(Parser *parser)
{
    const Token *first = parser->token;
    Node *node = parse_name(parser);

    while (take_if(parser, TOKEN_DOT)) {
        Node *value = node;
        Str *name = parse_identifier(parser);

        node = make_node(parser, AST_Attribute, first);
        node->Attribute.value = value;
        node->Attribute.attr = name;
    }
    return node;
}

static bool at_singleton(const Parser *parser)
{
    return at(parser, TOKEN_NONE) || at(parser, TOKEN_TRUE) || at(parser, TOKEN_FALSE);
}

/* A literal or a dotted name. */
static Node *parse_value(Parser *parser)
{
    if (at(parser, TOKEN_STRING) || at(parser, TOKEN_FSTRING_START))
        return parse_strings(parser);
    if (at_singleton(parser))
        return parse_singleton(parser);
    return at(parser, TOKEN_NAME) ? parse_dotted(parser) : parse_numeric_literal(parser);
}

/* ---- Captures ---- */

static Str *parse_capture(Parser *parser)
{
    if (is_word(parser->token, "_"))
        parse_fail(parser);
    return parse_identifier(parser);
}

/* NULL for the wildcard. */
static Str *parse_capture_or_wildcard(Parser *parser)
{
    if (!is_word(parser->token, "_"))
        return parse_identifier(parser);
    take(parser);
    return NULL;
}

/* ---- Sequences and mappings ---- */

static Node *parse_maybe_star_pattern(Parser *parser)
{
    if (!at(parser, TOKEN_STAR))
        return parse_pattern(parser);

    Node *node = make_node(parser, AST_MatchStar, take(parser));
    node->MatchStar.name = parse_capture_or_wildcard(parser);
    return finish_node(parser, node);
}

/* Patterns with commas, or one that is not starred. */
Node *parse_case_pattern(Parser *parser)
{
    const Token *first = parser->token;
    Node *item = parse_maybe_star_pattern(parser);

    if (!at(parser, TOKEN_COMMA) && item->kind == AST_MatchStar)
        parse_fail(parser);
    if (!at(parser, TOKEN_COMMA))
        return item;

    size_t mark = begin_items(parser);
    add_item(parser, item);
    while (take_if(parser, TOKEN_COMMA) && starts_starred_or_expression(parser->token))
        add_item(parser, parse_maybe_star_pattern(parser));

    Node *node = make_node(parser, AST_MatchSequence, first);
    node->MatchSequence.patterns = end_nodes(parser, mark);
    return node;
}

/* A sequence, or in parentheses with no comma a group. */
static Node *parse_bracketed_pattern(Parser *parser, TokenKind closer)
{
    const Token *open = take(parser);
    size_t mark = begin_items(parser);

    while (!at(parser, closer)) {
        bool is_first = parser->previous == open;
        Node *item = parse_maybe_star_pattern(parser);

        if (is_first && closer == TOKEN_CLOSE_PAREN && !at(parser, TOKEN_COMMA)) {
            if (item->kind == AST_MatchStar)
                parse_fail(parser);
            expect(parser, closer);
            return item;
        }
        add_item(parser, item);
        if (!take_if(parser, TOKEN_COMMA))
            break;
    }
    expect(parser, closer);

    Node *node = make_node(parser, AST_MatchSequence, open);
    node->MatchSequence.patterns = end_nodes(parser, mark);
    return node;
}

static Node *parse_mapping_pattern(Parser *parser)
{
    Node *node = make_node(parser, AST_MatchMapping, take(parser));
    size_t mark = begin_items(parser);

    while (!at(parser, TOKEN_CLOSE_BRACE) && !node->MatchMapping.rest) {
        if (take_if(parser, TOKEN_DOUBLE_STAR)) {
            node->MatchMapping.rest = parse_capture(parser);
        } else {
            Node *key = parse_value(parser);

            if (key->kind == AST_Name)
                parse_fail(parser);
            expect(parser, TOKEN_COLON);
            add_item(parser, key);
            add_item(parser, parse_pattern(parser));
        }
        if (!take_if(parser, TOKEN_COMMA))
            break;
    }
    expect(parser, TOKEN_CLOSE_BRACE);
    end_node_pairs(parser, mark, &node->MatchMapping.keys, &node->MatchMapping.patterns);
    return finish_node(parser, node);
}

/* ---- Classes ---- */

static bool at_keyword_pattern(Parser *parser)
{
    return at(parser, TOKEN_NAME) && next_is(parser, TOKEN_EQUAL);
}

/* After an argument of a class pattern, or before the first. */
static bool continues_class_pattern(Parser *parser)
{
    TokenKind last = parser->previous->kind;
    bool is_separated = last == TOKEN_OPEN_PAREN || last == TOKEN_COMMA || take_if(parser, TOKEN_COMMA);

    return is_separated && !at(parser, TOKEN_CLOSE_PAREN);
}

static NodeList *parse_positional_patterns(Parser *parser)
{
    size_t mark = begin_items(parser);

    while (continues_class_pattern(parser) && !at_keyword_pattern(parser))
        add_item(parser, parse_pattern(parser));
    return end_nodes(parser, mark);
}

static Node *parse_class_pattern(Parser *parser, const Token *first, Node *class)
{
    Vm *vm = parser->vm;
    Node *node = make_node(parser, AST_MatchClass, first);
    size_t mark = begin_items(parser);
    VECTOR(Str *) names = {0};

    take(parser);
    node->MatchClass.cls = class;
    node->MatchClass.patterns = parse_positional_patterns(parser);
    while (continues_class_pattern(parser)) {
        if (!at_keyword_pattern(parser)) {
            parser_stick_at(parser, parser->token);

            const NodeList *late = parse_positional_patterns(parser);
            parse_error(parser, span_between(late->items[0]->span, late->items[late->len - 1]->span),
                        "positional patterns follow keyword patterns");
        }
        vector_push(vm, &names, parse_identifier(parser));
        take(parser);
        add_item(parser, parse_pattern(parser));
    }
    expect(parser, TOKEN_CLOSE_PAREN);
    node->MatchClass.kwd_patterns = end_nodes(parser, mark);
    for (size_t i = 0; i < names.len; i++)
        add_item(parser, names.items[i]);
    node->MatchClass.kwd_attrs = end_names(parser, mark);
    return finish_node(parser, node);
}

/* ---- Whole patterns ---- */

static Node *parse_closed_pattern(Parser *parser)
{
    const Token *first = parser->token;
    bool is_singleton = at_singleton(parser);

    if (at(parser, TOKEN_OPEN_PAREN) || at(parser, TOKEN_OPEN_BRACKET))
        return parse_bracketed_pattern(parser, at(parser, TOKEN_OPEN_PAREN) ? TOKEN_CLOSE_PAREN : TOKEN_CLOSE_BRACKET);
    if (at(parser, TOKEN_OPEN_BRACE))
        return parse_mapping_pattern(parser);
    if (is_word(first, "_"))
        return make_node(parser, AST_MatchAs, take(parser));

    Node *value = parse_value(parser);
    if (first->kind == TOKEN_NAME && at(parser, TOKEN_OPEN_PAREN))
        return parse_class_pattern(parser, first, value);

    Node *node = make_node(parser,
                           is_singleton              ? AST_MatchSingleton
                           : value->kind == AST_Name ? AST_MatchAs
                                                     : AST_MatchValue,
                           first);
    if (is_singleton)
        node->MatchSingleton.value = value->Constant.value;
    else if (value->kind == AST_Name)
        node->MatchAs.name = value->Name.id;
    else
        node->MatchValue.value = value;
    return node;
}

static Node *parse_alternatives(Parser *parser)
{
    const Token *first = parser->token;
    Node *pattern = parse_closed_pattern(parser);

    if (!at(parser, TOKEN_BAR))
        return pattern;

    size_t mark = begin_items(parser);
    add_item(parser, pattern);
    while (take_if(parser, TOKEN_BAR))
        add_item(parser, parse_closed_pattern(parser));

    Node *node = make_node(parser, AST_MatchOr, first);
    node->MatchOr.patterns = end_nodes(parser, mark);
    return node;
}

static Node *parse_pattern(Parser *parser)
{
    stack_check(parser->vm);

    const Token *first = parser->token;
    Node *pattern = parse_alternatives(parser);

    if (!take_if(parser, TOKEN_AS))
        return pattern;
    if (is_word(parser->token, "_"))
        parse_error(parser, parser->token->span, "cannot use '_' as a target");
    if (!at(parser, TOKEN_NAME)) {
        parser_stick_at(parser, parser->token);
        parse_error(parser, parse_expression(parser)->span, "invalid pattern target");
    }

    Node *node = make_node(parser, AST_MatchAs, first);
    node->MatchAs.pattern = pattern;
    node->MatchAs.name = parse_identifier(parser);
    return finish_node(parser, node);
}
