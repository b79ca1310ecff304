/* Adjacent string literals, and the fields of f-strings.
 *
 * The pieces go on the open list as Constant and FormattedValue nodes; each run of constants then becomes one. */
#include "compiler/parse/parsing.h"
#include "object/builder.h"
#include "object/bytes.h"

static Node *add_constant(Parser *parser, Value value, SourceSpan span)
{
    Node *node = node_new(&parser->nodes, AST_Constant, span);

    node->Constant.value = value;
    add_item(parser, node);
    return node;
}

/* Makes the first of some constants, all str or all bytes, stand for them all. */
static Node *join_constants(Vm *vm, void *const *constants, size_t count)
{
    Node *first = constants[0], *last = constants[count - 1];
    bool are_bytes = is_bytes(first->Constant.value);
    Builder text;

    if (count == 1)
        return first;
    builder_start(&text);
    for (size_t i = 0; i < count; i++) {
        Value piece = ((Node *)constants[i])->Constant.value;

        if (are_bytes)
            builder_add(vm, &text, as_bytes(piece)->data, as_bytes(piece)->size);
        else
            builder_add_str(vm, &text, as_str(piece));
    }
    first->Constant.value = are_bytes ? to_value(builder_to_bytes(vm, &text)) : to_value(builder_to_str(vm, &text));
    first->span = span_between(first->span, last->span);
    return first;
}

static Node *end_joined_string(Parser *parser, size_t mark, const Token *first)
{
    void **pieces = parser->items.items;
    size_t count = parser->items.len, kept = mark;

    for (size_t start = mark, end; start < count; start = end) {
        Node *piece = pieces[start];

        end = start + 1;
        if (piece->kind == AST_Constant) {
            while (end < count && ((Node *)pieces[end])->kind == AST_Constant)
                end++;
            if (as_str(join_constants(parser->vm, pieces + start, end - start)->Constant.value)->size == 0)
                continue;
        }
        pieces[kept++] = piece;
    }
    parser->items.len = kept;

    Node *node = make_node(parser, AST_JoinedStr, first);
    node->JoinedStr.values = end_nodes(parser, mark);
    return node;
}

/* ---- Fields ---- */

static void parse_fstring_pieces(Parser *parser, bool is_raw);

static bool at_field_punctuation(const Parser *parser)
{
    return at(parser, TOKEN_EQUAL) || at(parser, TOKEN_EXCLAMATION) || at(parser, TOKEN_COLON) ||
           at(parser, TOKEN_CLOSE_BRACE);
}

static Node *parse_field_expression(Parser *parser)
{
    const Token *first = parser->token;

    if (at_field_punctuation(parser))
        parse_error(parser, first->span, "f-string: valid expression required before '%c'", first->text[0]);

    Node *value = parse_attempt(parser, parse_yield_or_star_expressions);
    if (parser->token == first)
        parse_error(parser, first->span, "f-string: expecting a valid expression after '{'");
    if (!value || !at_field_punctuation(parser))
        parse_error(parser, parser->token->span, "f-string: expecting '=', or '!', or ':', or '}'");
    return value;
}

/* Adds the text that f"{x = }" prints before the value: all that is between `open` and here, less comments. */
static void add_field_source(Parser *parser, const Token *open)
{
    Vm *vm = parser->vm;
    SourceSpan end = parser->token->span;
    Builder text;

    builder_start(&text);
    for (const Token *token = open; token != parser->token; token = token->next) {
        if (token != open)
            builder_add(vm, &text, token->text, token->size);
        for (const char *gap = token->text + token->size; gap < token->next->text; gap++) {
            gap = *gap == '#' ? strchr(gap, '\n') : gap;
            builder_add_byte(vm, &text, *gap);
        }
    }
    add_constant(parser, to_value(builder_to_str(vm, &text)),
                 (SourceSpan){open->span.end_line, open->span.end_column, end.line, end.column});
}

static int parse_conversion(Parser *parser)
{
    const Token *sign = take(parser), *name = parser->token;

    if (at(parser, TOKEN_COLON) || at(parser, TOKEN_CLOSE_BRACE))
        parse_error(parser, name->span, "f-string: missing conversion character");
    if (!at(parser, TOKEN_NAME))
        parse_error(parser, name->span, "f-string: invalid conversion character");
    if (name->text != sign->text + 1)
        parse_error(parser, span_between(sign->span, name->span),
                    "f-string: conversion type must come right after the exclamanation mark");

    Str *letter = parse_identifier(parser);
    if (!at(parser, TOKEN_COLON) && !at(parser, TOKEN_CLOSE_BRACE))
        parse_error(parser, parser->token->span, "f-string: expecting ':' or '}'");
    if (letter->size != 1 || !strchr("sra", letter->data[0]))
        parse_error(parser, name->span, "f-string: invalid conversion character %R: expected 's', 'r', or 'a'",
                    to_value(letter));
    return letter->data[0];
}

static Node *parse_format_spec(Parser *parser, bool is_raw)
{
    const Token *colon = take(parser);
    size_t mark = begin_items(parser);

    parse_fstring_pieces(parser, is_raw);
    if (!at(parser, TOKEN_CLOSE_BRACE))
        parse_error(parser, parser->token->span, "f-string: expecting '}', or format specs");
    return end_joined_string(parser, mark, colon);
}

static void parse_field(Parser *parser, bool is_raw)
{
    const Token *open = take(parser);
    Node *node = make_node(parser, AST_FormattedValue, open);

    node->FormattedValue.value = parse_field_expression(parser);
    node->FormattedValue.conversion = -1;
    if (take_if(parser, TOKEN_EQUAL)) {
        if (!at_field_punctuation(parser) || at(parser, TOKEN_EQUAL))
            parse_error(parser, parser->token->span, "f-string: expecting '!', or ':', or '}'");
        add_field_source(parser, open);
        if (at(parser, TOKEN_CLOSE_BRACE))
            node->FormattedValue.conversion = 'r';
    }
    if (at(parser, TOKEN_EXCLAMATION))
        node->FormattedValue.conversion = parse_conversion(parser);
    if (at(parser, TOKEN_COLON))
        node->FormattedValue.format_spec = parse_format_spec(parser, is_raw);
    take(parser);
    add_item(parser, finish_node(parser, node));
}

static void parse_fstring_pieces(Parser *parser, bool is_raw)
{
    while (at(parser, TOKEN_OPEN_BRACE) || at(parser, TOKEN_FSTRING_MIDDLE)) {
        if (at(parser, TOKEN_OPEN_BRACE)) {
            parse_field(parser, is_raw);
            continue;
        }

        const Token *token = take(parser);
        Str *text = fstring_text_value(parser, token, is_raw);
        if (text->size > 0)
            add_constant(parser, to_value(text), token->span);
    }
}

/* ---- Whole literals ---- */

static void parse_fstring(Parser *parser)
{
    const char *prefix = take(parser)->text;

    parse_fstring_pieces(parser, (prefix[0] | 0x20) == 'r' || (prefix[1] | 0x20) == 'r');
    expect(parser, TOKEN_FSTRING_END);
}

/* Says whether it is a bytes literal. */
static bool parse_plain_string(Parser *parser)
{
    const Token *token = parser->token;
    Node *node = add_constant(parser, string_token_value(parser, token), token->span);

    take(parser);
    if (token->text[0] == 'u')
        node->Constant.kind = static_name(parser->vm, "u");
    return is_bytes(node->Constant.value);
}

Node *parse_strings(Parser *parser)
{
    const Token *first = parser->token;
    size_t mark = begin_items(parser), count = 0, bytes_count = 0;
    bool is_formatted = false;

    for (; at(parser, TOKEN_STRING) || at(parser, TOKEN_FSTRING_START); count++) {
        if (at(parser, TOKEN_STRING)) {
            bytes_count += parse_plain_string(parser);
        } else {
            parse_fstring(parser);
            is_formatted = true;
        }
    }
    if (bytes_count > 0 && bytes_count < count)
        parse_error(parser, parser_last_span(parser), "cannot mix bytes and nonbytes literals");
    if (is_formatted)
        return end_joined_string(parser, mark, first);

    Node *node = join_constants(parser->vm, parser->items.items + mark, count);
    parser->items.len = mark;
    return node;
}
