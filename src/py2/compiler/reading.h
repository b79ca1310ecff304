/* From 2.7's source to a tree. The tokenizer, the tree and much of the parser are Python 3's
 * (compiler/parse/parsing.h).
 *
 * Tokens that Python 3 has no kind for borrow one: backquotes are the two ends of an f-string, and `print`, `exec` and
 * "@" are TOKEN_OTHER_OPERATOR. In the tree, None, True and False are names, and a parameter that unpacks is called
 * ".N" and has its target as its annotation. Every node starts on the line that 2.7 gives it. */
#pragma once

#include "compiler/parse/parsing.h"
#include "py2/compiler/compiler.h"

/* The tokenizer reads UTF-8, but a str literal keeps the bytes of the file. */
typedef struct SourceText {
    Source source;
    const char *encoding; /* between those bytes and `source`, or NULL if they are the same */
    bool is_utf8;         /* the bytes should be, but need not: they were read as Latin-1 */
} SourceText;

typedef struct Reader {
    Parser parser;
    SourceText text;
    bool is_past_futures, has_statements;
    bool is_in_names; /* of a `from` statement */
} Reader;

static inline Reader *reader_of(Parser *parser)
{
    return (Reader *)parser;
}

/* ---- text.c ---- */

SourceText text_decode(Vm *vm, const char *bytes, size_t size, const CompileOptions *options);

/* The bytes that a part of the source came from. */
Span text_original(Vm *vm, const SourceText *text, const char *part, size_t size);

/* The error has no offset if the column is COLUMN_UNKNOWN. */
Value text_error(Vm *vm, const SourceText *text, ExceptionId class, int line, int column, Str *message);

#define refuse_at_line(vm, text, line, ...) \
    raise_value(vm, text_error(vm, text, EXC_SyntaxError, line, COLUMN_UNKNOWN, str_format(vm, __VA_ARGS__)))

#define refuse_node(parser, node, ...) \
    refuse_at_line((parser)->vm, &reader_of(parser)->text, (node)->span.line, __VA_ARGS__)

/* ---- tokens.c ---- */

/* Bits of Tokenizer.own_state. */
enum { PRINT_IS_NAME = 1, AFTER_OPERAND = 2, HAS_OWN_ERROR = 4 };

TokenKind scan_python2(Tokenizer *tokenizer, Token *token);

/* Whether `print` is a keyword from now on. */
void scan_print_as_keyword(Tokenizer *tokenizer, bool is_keyword);

static inline bool at_spelling(const Parser *parser, const char *text)
{
    const Token *token = parser->token;

    return token->kind == TOKEN_OTHER_OPERATOR && token->size == strlen(text) &&
           !memcmp(token->text, text, token->size);
}

/* ---- literals.c ---- */

Rule read_number, read_strings;

static inline bool is_bare_number(const Node *node)
{
    return node->kind == AST_Constant && !node->parenthesized &&
           (is_int(node->Constant.value) || is_float(node->Constant.value) || is_complex(node->Constant.value));
}

/* The value of "-" directly before a number, which may be an int though the number alone is a long. */
Value negative_literal(Vm *vm, const Node *number);

/* ---- read_expression.c ---- */

Rule read_primary, read_lambda;
Rule read_expressions, read_yield_or_expressions;

/* What `for` and `del` take: it stops short of comparisons. */
Node *read_targets(Parser *parser, AstContext context);

/* Gives an expression the context Store or Del, or raises. */
Node *as_target(Parser *parser, Node *target, AstContext context);
void refuse_reserved_name(Parser *parser, const Node *node, const Str *name);

/* Up to, but not including, the closer. */
Node *read_parameters(Parser *parser, TokenKind closer);

/* From the opening parenthesis. */
Node *read_call(Parser *parser, Node *function);
Node *read_attribute(Parser *parser, Node *value);

/* ---- read_statement.c ---- */

/* Adds to *flags the features that the source imports from __future__. */
Node *read_source(Vm *vm, const SourceText *text, ParseMode mode, int *flags);
