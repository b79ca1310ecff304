/* The parser's entry point, its supply of tokens, and the choice of which error to report. */
#include "base/unicode.h"
#include "base/utf8.h"
#include "compiler/parse/parsing.h"
#include "object/builder.h"

/* ---- Tokens ---- */

static void record_type_ignore(Parser *parser, const Token *token)
{
    Vm *vm = parser->vm;
    Node *node = node_new(&parser->nodes, AST_TypeIgnore, token->span);

    node->TypeIgnore.lineno = token->span.line;
    node->TypeIgnore.tag = str_from_utf8(vm, token->text, token->size);
    vector_push(vm, &parser->type_ignores, node);
}

/* What the end of interactive input stands for: the end of the line, then of each open block, then a blank line. */
static TokenKind interactive_end(Parser *parser)
{
    if (parser->implied_dedents > 0) {
        parser->implied_dedents--;
        parser->has_unended_line = true;
        return TOKEN_DEDENT;
    }
    if (!parser->has_unended_line)
        return TOKEN_END;
    parser->has_unended_line = false;
    if (!(parser->flags & PARSE_DONT_IMPLY_DEDENT)) {
        parser->implied_dedents = parser->tokenizer.indent_depth;
        parser->tokenizer.indent_depth = 0;
    }
    return TOKEN_NEWLINE;
}

Token *parser_read_token(Parser *parser, Token *last)
{
    Token *token = arena_allocate(&parser->tokens, sizeof *token);

    for (tokenizer_next(&parser->tokenizer, token); UNLIKELY(token->kind == TOKEN_TYPE_IGNORE);
         tokenizer_next(&parser->tokenizer, token))
        record_type_ignore(parser, token);
    if (token->kind != TOKEN_END)
        parser->has_unended_line = true;
    else if (parser->mode == PARSE_SINGLE)
        token->kind = interactive_end(parser);
    return last->next = token;
}

static Str *normalize_identifier(Vm *vm, const char *text, size_t size)
{
    size_t room = unicode_normalize_room(text, size, FORM_NFKC);
    uint32_t *code_points = heap_payload(vm, heap_array_size(vm, room, sizeof *code_points));
    size_t count = unicode_normalize(text, size, FORM_NFKC, UNICODE_CURRENT, code_points);
    Builder name;

    builder_start(&name);
    for (size_t i = 0; i < count; i++)
        builder_add_code_point(vm, &name, code_points[i]);
    return str_intern_utf8(vm, name.data, name.size);
}

Str *parse_identifier(Parser *parser)
{
    const Token *token = expect(parser, TOKEN_NAME);
    Str *name = str_intern_utf8(parser->vm, token->text, token->size);

    if (LIKELY(str_is_ascii(name)))
        return name;
    name = normalize_identifier(parser->vm, token->text, token->size);
    if (str_equals_text(name, "None") || str_equals_text(name, "True") || str_equals_text(name, "False"))
        raise_error(parser->vm, EXC_ValueError, "identifier field can't represent '%U' constant", name);
    return name;
}

Str *parse_type_comment(Parser *parser)
{
    const Token *token = take_if(parser, TOKEN_TYPE_COMMENT);
    return token ? str_from_utf8(parser->vm, token->text, token->size) : NULL;
}

/* ---- Lists ---- */

NodeList *end_nodes(Parser *parser, size_t mark)
{
    NodeList *list = node_list_new(&parser->nodes, parser->items.len - mark);

    for (size_t i = 0; i < list->len; i++)
        list->items[i] = parser->items.items[mark + i];
    parser->items.len = mark;
    return list;
}

NameList *end_names(Parser *parser, size_t mark)
{
    size_t len = parser->items.len - mark;
    NameList *list = arena_allocate(&parser->nodes, sizeof *list + len * sizeof(Str *));

    for (list->len = 0; list->len < len; list->len++)
        list->items[list->len] = parser->items.items[mark + list->len];
    parser->items.len = mark;
    return list;
}

void end_node_pairs(Parser *parser, size_t mark, NodeList **firsts, NodeList **seconds)
{
    size_t len = (parser->items.len - mark) / 2;

    *firsts = node_list_new(&parser->nodes, len);
    *seconds = node_list_new(&parser->nodes, len);
    for (size_t i = 0; i < len; i++) {
        (*firsts)->items[i] = parser->items.items[mark + 2 * i];
        (*seconds)->items[i] = parser->items.items[mark + 2 * i + 1];
    }
    parser->items.len = mark;
}

/* ---- Errors ---- */

void parser_stick_at(Parser *parser, Token *token)
{
    if (!parser->stuck)
        parser->stuck = parser->furthest = token;
    if (token->text > parser->furthest->text || token->kind == TOKEN_ERROR)
        parser->furthest = token;
}

/* Indentation and the end of the text have no characters of their own to point at. */
static bool is_invisible(const Token *token)
{
    return token->size == 0;
}

SourceSpan parser_last_span(Parser *parser)
{
    parser_stick_at(parser, parser->token);

    SourceSpan span = parser->furthest->span;
    if (!is_invisible(parser->furthest))
        return span;
    return (SourceSpan){span.line, span.column - 1, span.line, COLUMN_ABSENT};
}

SourceSpan parser_span_onward(Parser *parser, SourceSpan start)
{
    parser_stick_at(parser, parser->token);

    SourceSpan span = span_between(start, parser->furthest->span);
    span.end_column--;
    return span;
}

/* Raises if the parser was stopped by the end of incomplete input, or by a fault that the tokenizer found. */
static void report_stoppage(Parser *parser)
{
    if (parser->flags & PARSE_ALLOW_INCOMPLETE_INPUT && parser->stuck->touches_end)
        syntax_error_of_kind(parser->vm, INCOMPLETE_INPUT_ERROR, &parser->tokenizer.source, parser_last_span(parser),
                             str_from_text(parser->vm, "incomplete input"));
    if (parser->furthest->kind == TOKEN_ERROR)
        tokenizer_raise(&parser->tokenizer, &parser->tokenizer.error);
}

/* A stray quote or a bracket left open is more likely the real mistake than whatever the parser tripped over. */
static void report_later_fault(Parser *parser)
{
    Tokenizer *tokenizer = &parser->tokenizer;
    Token token;

    do
        tokenizer_next(tokenizer, &token);
    while (token.kind != TOKEN_END && token.kind != TOKEN_ERROR);
    if (token.kind == TOKEN_END || tokenizer->fstring_depth > 0)
        return;
    if (tokenizer->error.is_lexical)
        tokenizer_raise(tokenizer, &tokenizer->error);
    if (tokenizer->bracket_depth > 0) {
        TokenError unclosed = tokenizer_unclosed_bracket(tokenizer);
        if (parser->furthest->span.line > unclosed.span.line)
            tokenizer_raise(tokenizer, &unclosed);
    }
}

void parse_fail(Parser *parser)
{
    parser_stick_at(parser, parser->token);
    if (parser->grammar)
        parser->grammar->refuse(parser);
    report_stoppage(parser);

    Value signal = exception_new(parser->vm, EXC_SyntaxError, NO_ARGS);
    parser->has_failed = true;
    rethrow(parser->vm, signal);
}

void parse_error_of_kind(Parser *parser, SyntaxErrorKind kind, SourceSpan span, Str *message)
{
    if (parser->is_quiet)
        parse_fail(parser);
    parser_stick_at(parser, parser->token);
    report_stoppage(parser);
    report_later_fault(parser);
    syntax_error_of_kind(parser->vm, kind, &parser->tokenizer.source, span, message);
}

void parse_error(Parser *parser, SourceSpan span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Str *message = str_format_list(parser->vm, format, arguments);
    va_end(arguments);

    parse_error_of_kind(parser, SYNTAX_ERROR, span, message);
}

static NORETURN void report_unexplained(Parser *parser)
{
    const Token *token = parser->stuck;
    SourceSpan span = token->span;

    if (token->kind == TOKEN_INDENT || token->kind == TOKEN_DEDENT) {
        const char *message = token->kind == TOKEN_INDENT ? "unexpected indent" : "unexpected unindent";
        syntax_error_of_kind(parser->vm, INDENTATION_ERROR, &parser->tokenizer.source, parser_last_span(parser),
                             str_from_text(parser->vm, message));
    }
    if (is_invisible(token))
        span.column = span.end_column = COLUMN_UNKNOWN;
    parse_error(parser, span, "invalid syntax");
}

void parser_require_version(Parser *parser, int minor, const char *feature)
{
    if (UNLIKELY(parser->feature_version < minor))
        parse_error(parser, parser_last_span(parser), "%s only supported in Python 3.%d and greater", feature, minor);
}

typedef struct {
    Parser *parser;
    Rule *rule;
    Node *result;
} Attempt;

static void run_attempt(Vm *vm, void *data)
{
    Attempt *attempt = data;
    attempt->result = attempt->rule(attempt->parser);
}

Node *parse_attempt(Parser *parser, Rule *rule)
{
    Attempt attempt = {parser, rule, NULL};
    Token *first = parser->token, *previous = parser->previous;
    size_t mark = begin_items(parser);
    int depth = parser->depth;
    bool was_quiet = parser->is_quiet;
    Value error = protect(parser->vm, run_attempt, &attempt);

    if (LIKELY(!error))
        return attempt.result;
    if (!parser->has_failed)
        rethrow(parser->vm, error);

    Token *last = parser->operand_ends[first->depth];
    bool has_operand = last && last->text >= first->text;
    parser->previous = has_operand ? last : previous;
    parser->token = has_operand ? last->next : first;
    parser->items.len = mark;
    parser->depth = depth;
    parser->is_quiet = was_quiet;
    parser->has_failed = false;
    return NULL;
}

bool parser_skim(Parser *parser, Rule *rule)
{
    const Token *first = parser->token;
    Token *operand_end = parser->operand_ends[first->depth];
    bool was_quiet = parser->is_quiet;

    parser_stick_at(parser, parser->token);
    parser->operand_ends[first->depth] = NULL;
    parser->is_quiet = true;
    parse_attempt(parser, rule);
    parser->is_quiet = was_quiet;
    parser->operand_ends[first->depth] = operand_end;
    parser_stick_at(parser, parser->token);
    return parser->token != first;
}

/* ---- The four kinds of input ---- */

static Node *parse_module(Parser *parser)
{
    Node *module = make_node(parser, AST_Module, parser->token);
    size_t mark = begin_items(parser);

    parse_statements(parser, TOKEN_END);
    module->Module.body = end_nodes(parser, mark);
    for (size_t i = 0; i < parser->type_ignores.len; i++)
        add_item(parser, parser->type_ignores.items[i]);
    module->Module.type_ignores = end_nodes(parser, mark);
    return module;
}

static void expect_end(Parser *parser)
{
    while (at(parser, TOKEN_NEWLINE))
        take(parser);
    expect(parser, TOKEN_END);
}

static Node *parse_evaluated(Parser *parser)
{
    Node *root = make_node(parser, AST_Expression, parser->token);

    root->Expression.body = parse_bare_tuple(parser, parse_expression);
    expect_end(parser);
    return root;
}

static Node *parse_signature(Parser *parser)
{
    Node *root = parse_function_type(parser);

    expect_end(parser);
    return root;
}

static bool is_only_comments(const char *text)
{
    while (*(text += strspn(text, " \t\n\f")) == '#')
        text = strchrnul(text, '\n');
    return !*text;
}

static Node *parse_interactive(Parser *parser)
{
    Node *root = make_node(parser, AST_Interactive, parser->token);
    size_t mark = begin_items(parser);
    Node *compound = parse_compound_statement(parser);

    if (compound) {
        add_item(parser, compound);
        expect(parser, TOKEN_NEWLINE);
    } else {
        parse_simple_statements(parser);

        const Token *line_end = parser->previous->next;
        if (!parser->grammar && !is_only_comments(line_end->text + line_end->size))
            syntax_error(parser->vm, &parser->tokenizer.source, line_end->span,
                         "multiple statements found while compiling a single statement");
    }
    root->Interactive.body = end_nodes(parser, mark);
    return root;
}

static Source with_final_line_break(Vm *vm, const Source *source)
{
    if (source->len == 0 || source->text[source->len - 1] == '\n')
        return *source;

    char *text = heap_payload(vm, source->len + 2);
    memcpy(text, source->text, source->len);
    text[source->len] = '\n';
    return (Source){source->filename, text, source->len + 1};
}

void parser_start(Parser *parser, const Source *source, int tokenizer_options)
{
    Source text = parser->mode == PARSE_EXEC ? with_final_line_break(parser->vm, source) : *source;

    parser->nodes = parser->tokens = (Arena){.vm = parser->vm};
    parser->previous = arena_allocate(&parser->tokens, sizeof(Token));
    parser->previous->text = text.text;
    tokenizer_start(&parser->tokenizer, parser->vm, &text, tokenizer_options);
}

Node *parse_root(Parser *parser)
{
    static Rule *const roots[] = {
        [PARSE_EXEC] = parse_module,
        [PARSE_EVAL] = parse_evaluated,
        [PARSE_SINGLE] = parse_interactive,
        [PARSE_FUNC_TYPE] = parse_signature,
    };

    parser->token = parser_read_token(parser, parser->previous);

    Node *root = parse_attempt(parser, roots[parser->mode]);
    if (!root)
        report_unexplained(parser);
    return root;
}

Node *parse_source(Vm *vm, const Source *source, ParseMode mode, int flags, int feature_version)
{
    Parser parser = {vm, .mode = mode, .flags = flags,
                     .feature_version = feature_version > 0 ? feature_version : INT32_MAX};

    parser_start(&parser, source, flags & PARSE_TYPE_COMMENTS ? TOKENIZE_TYPE_COMMENTS : 0);
    return parse_root(&parser);
}
