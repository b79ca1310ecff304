/* What the files of the parser share.
 *
 * The parser is recursive descent, with precedence climbing for operators, and reads valid source once without backing
 * up. A rule returns a node or unwinds. It unwinds with parse_error if it can say what is wrong, and otherwise with
 * parse_fail, which the nearest parse_attempt catches so that an outer rule can offer its own explanation. What nobody
 * explains is "invalid syntax" at the token where the parser first got stuck. */
#pragma once

#include "compiler/parser.h"
#include "compiler/tokenizer.h"
#include "object/object.h"

/* How deep operators, lambdas and conditional expressions may nest. */
enum { MAX_EXPRESSION_DEPTH = 6000 };

typedef struct {
    Vm *vm;
    const struct Grammar *grammar; /* a dialect's, or NULL */
    ParseMode mode;
    int flags, feature_version;
    Arena nodes, tokens;

    Token *token;    /* the next to be taken */
    Token *previous; /* the last taken, not counting newlines and indentation */
    int depth;

    /* The items of all the lists being built, the innermost last. */
    VECTOR(void *) items;
    VECTOR(Node *) type_ignores;

    /* For interactive input, whose end can stand for a newline and close open blocks. */
    bool has_unended_line;
    int implied_dedents;

    Token *stuck;    /* where the source was first known to be wrong */
    Token *furthest; /* the last token examined since */
    bool has_failed; /* the exception on its way out is parse_fail's */
    bool is_quiet;   /* parse_error acts as parse_fail */

    /* The last token of the latest whole operand, for each depth of brackets. */
    Token *operand_ends[MAX_BRACKET_DEPTH + 1];

    Tokenizer tokenizer;
} Parser;

typedef Node *Rule(Parser *parser);

/* Where a dialect's grammar parts from Python 3's. It shares the operators, the blocks and the plainer statements. */
typedef struct Grammar {
    Rule *primary, *lambda;
    Rule *simple_statement, *compound_statement; /* NULL from these leaves it to the shared rule */
    void (*refuse)(Parser *parser);              /* raises its own error in place of each of Python 3's */
} Grammar;

/* What parse_source does once it has filled in the first fields. */
void parser_start(Parser *parser, const Source *source, int tokenizer_options);
Node *parse_root(Parser *parser);

/* ---- Tokens ---- */

Token *parser_read_token(Parser *parser, Token *last);

static inline Token *token_after(Parser *parser, Token *token)
{
    return token->next ? token->next : parser_read_token(parser, token);
}

static inline bool at(const Parser *parser, TokenKind kind)
{
    return parser->token->kind == kind;
}

static inline bool next_is(Parser *parser, TokenKind kind)
{
    return token_after(parser, parser->token)->kind == kind;
}

static inline bool is_word(const Token *token, const char *word)
{
    return token->kind == TOKEN_NAME && token->size == strlen(word) && memcmp(token->text, word, token->size) == 0;
}

static inline Token *take(Parser *parser)
{
    Token *token = parser->token;

    if (token->kind < TOKEN_NEWLINE || token->kind > TOKEN_DEDENT)
        parser->previous = token;
    parser->token = token_after(parser, token);
    return token;
}

static inline Token *take_if(Parser *parser, TokenKind kind)
{
    return at(parser, kind) ? take(parser) : NULL;
}

/* ---- Errors ---- */

NORETURN void parse_fail(Parser *parser);
NORETURN void parse_error(Parser *parser, SourceSpan span, const char *format, ...);
NORETURN void parse_error_of_kind(Parser *parser, SyntaxErrorKind kind, SourceSpan span, Str *message);

/* Records that the source is wrong at this token, unless it is known to be wrong sooner. */
void parser_stick_at(Parser *parser, Token *token);

/* Runs a rule. If it fails with no explanation, gives NULL and goes back to the end of the longest expression that the
 * rule read, or to where it started. */
Node *parse_attempt(Parser *parser, Rule *rule);

/* For explaining an error: steps over as much of a rule as is valid, and says whether that was anything. */
bool parser_skim(Parser *parser, Rule *rule);

/* The last token examined, and a span from some start up to it. */
SourceSpan parser_last_span(Parser *parser);
SourceSpan parser_span_onward(Parser *parser, SourceSpan start);

/* Refuses a feature that is newer than the grammar asked for. `feature` ends with its verb: "Pattern matching is". */
void parser_require_version(Parser *parser, int minor, const char *feature);

static inline Token *expect(Parser *parser, TokenKind kind)
{
    if (!at(parser, kind))
        parse_fail(parser);
    return take(parser);
}

/* ---- Nodes ---- */

static inline SourceSpan span_between(SourceSpan first, SourceSpan last)
{
    return (SourceSpan){first.line, first.column, last.end_line, last.end_column};
}

/* From a token to the last one taken. */
static inline SourceSpan span_since(const Parser *parser, const Token *first)
{
    return span_between(first->span, parser->previous->span);
}

static inline Node *make_node(Parser *parser, NodeKind kind, const Token *first)
{
    return node_new(&parser->nodes, kind, span_since(parser, first));
}

/* Stretches a node made early to the last token taken. */
static inline Node *finish_node(const Parser *parser, Node *node)
{
    node->span = span_between(node->span, parser->previous->span);
    return node;
}

/* A list is built on top of those that are still open: mark = begin_items, add_item..., end_nodes(mark). */
static inline size_t begin_items(const Parser *parser)
{
    return parser->items.len;
}

static inline void add_item(Parser *parser, void *item)
{
    Vm *vm = parser->vm;
    vector_push(vm, &parser->items, item);
}

NodeList *end_nodes(Parser *parser, size_t mark);
NameList *end_names(Parser *parser, size_t mark);

/* Of items that were added in pairs: the first of each, and the second of each. */
void end_node_pairs(Parser *parser, size_t mark, NodeList **firsts, NodeList **seconds);

/* Takes a name, and gives it normalised and interned. */
Str *parse_identifier(Parser *parser);

/* Takes a type comment if there is one, else gives NULL. */
Str *parse_type_comment(Parser *parser);

/* ---- expression.c ---- */

bool starts_expression(const Token *token);
bool starts_starred_or_expression(const Token *token);

Rule parse_expression;
Rule parse_disjunction;
Rule parse_bitwise_or;
Rule parse_named_expression;      /* or `name := value` */
Rule parse_star_expression;       /* or `*value` */
Rule parse_star_named_expression; /* or either */
Rule parse_star_expressions;      /* with commas, a tuple */
Rule parse_yield_or_star_expressions;

/* One of `rule`, or a tuple of them if there is a comma. */
Node *parse_bare_tuple(Parser *parser, Rule *rule);

/* At an "=" after an expression that starts at `first`: raises if that looks like a mistake for "==". */
void explain_equal_sign(Parser *parser, const Token *first, const Node *left);

/* At an expression that follows the one that starts at `first`, which nothing in the grammar allows. */
NORETURN void explain_adjacent_expression(Parser *parser, const Token *first, const Node *left);

/* ---- primary.c ---- */

Rule parse_primary;
Rule parse_name;
Rule parse_singleton; /* None, True, False or ... */

/* From the opening parenthesis. A lone generator expression needs none of its own if the list is a call's. */
void parse_arguments(Parser *parser, bool is_call, NodeList **positional, NodeList **keywords);

/* ---- display.c ---- */

Rule parse_parenthesized;
Rule parse_list_display;
Rule parse_brace_display;

bool at_comprehension(Parser *parser);
NodeList *parse_comprehension_clauses(Parser *parser);

/* ---- literal.c and string.c ---- */

Rule parse_number;
Rule parse_strings;

/* The value of a whole string token, and that of a piece of an f-string's text. */
Value string_token_value(Parser *parser, const Token *token);
Str *fstring_text_value(Parser *parser, const Token *token, bool is_raw);

/* ---- target.c ---- */

/* The part of an expression that can't be assigned to, or deleted; NULL if there is none. */
const Node *find_invalid_target(const Node *target, AstContext context);

/* Gives an expression the context Store or Del, or raises. */
Node *make_target(Parser *parser, Node *target, AstContext context);

/* What is between `for` and `in`, not yet made a target. */
Rule parse_loop_variables;

/* ---- parameters.c ---- */

/* Up to, but not including, the ")" of a def or the ":" of a lambda. */
Node *parse_parameters(Parser *parser, TokenKind closer);

/* An empty list if there is no "[". */
NodeList *parse_type_parameters(Parser *parser);

/* The "(int, str) -> int" of a function's type comment. */
Rule parse_function_type;

/* ---- statement.c, compound.c and pattern.c ---- */

/* Adds the statements of one line to the open list. */
void parse_simple_statements(Parser *parser);

Rule parse_import, parse_import_from;

/* False if the token is not such as "+=". */
bool augmented_operator(const Token *token, AstBinaryOperator *op);

/* From just after the colon. `owner` describes the statement that `keyword` starts. */
NodeList *parse_block(Parser *parser, const Token *keyword, const char *owner);

/* A clause that is only a keyword, or an empty list if that keyword is not next. */
NodeList *parse_plain_clause(Parser *parser, TokenKind kind, const char *owner);

/* NULL if the next statement is not compound. */
Rule parse_compound_statement;

/* Adds statements to the open list until the closer, which it leaves. */
void parse_statements(Parser *parser, TokenKind closer);

/* What follows `case`, up to the guard. */
Rule parse_case_pattern;
