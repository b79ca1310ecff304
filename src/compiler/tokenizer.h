/* The tokenizer: source text to tokens, one at a time.
 *
 * It never raises a syntax error. A fault comes out as TOKEN_ERROR, again and again, and its reader decides whether
 * that is the thing to report. */
#pragma once

#include "compiler/source.h"
#include "compiler/syntax_error.h"

/* clang-format off */

#define KEYWORDS(K)                                                                                                    \
    K(FALSE, "False") K(NONE, "None") K(TRUE, "True") K(AND, "and") K(AS, "as") K(ASSERT, "assert")                    \
    K(ASYNC, "async") K(AWAIT, "await") K(BREAK, "break") K(CLASS, "class") K(CONTINUE, "continue") K(DEF, "def")      \
    K(DEL, "del") K(ELIF, "elif") K(ELSE, "else") K(EXCEPT, "except") K(FINALLY, "finally") K(FOR, "for")              \
    K(FROM, "from") K(GLOBAL, "global") K(IF, "if") K(IMPORT, "import") K(IN, "in") K(IS, "is") K(LAMBDA, "lambda")    \
    K(NONLOCAL, "nonlocal") K(NOT, "not") K(OR, "or") K(PASS, "pass") K(RAISE, "raise") K(RETURN, "return")            \
    K(TRY, "try") K(WHILE, "while") K(WITH, "with") K(YIELD, "yield")

/* Up to TOKEN_ERROR, these have the numbers that the `token` module gives them. */
typedef enum {
    TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_NEWLINE, TOKEN_INDENT, TOKEN_DEDENT,

    TOKEN_OPEN_PAREN, TOKEN_CLOSE_PAREN, TOKEN_OPEN_BRACKET, TOKEN_CLOSE_BRACKET, TOKEN_COLON, TOKEN_COMMA,
    TOKEN_SEMICOLON, TOKEN_PLUS, TOKEN_MINUS, TOKEN_STAR, TOKEN_SLASH, TOKEN_BAR, TOKEN_AMPERSAND, TOKEN_LESS,
    TOKEN_GREATER, TOKEN_EQUAL, TOKEN_DOT, TOKEN_PERCENT, TOKEN_OPEN_BRACE, TOKEN_CLOSE_BRACE, TOKEN_EQUAL_EQUAL,
    TOKEN_NOT_EQUAL, TOKEN_LESS_EQUAL, TOKEN_GREATER_EQUAL, TOKEN_TILDE, TOKEN_CARET, TOKEN_LEFT_SHIFT,
    TOKEN_RIGHT_SHIFT, TOKEN_DOUBLE_STAR, TOKEN_PLUS_EQUAL, TOKEN_MINUS_EQUAL, TOKEN_STAR_EQUAL, TOKEN_SLASH_EQUAL,
    TOKEN_PERCENT_EQUAL, TOKEN_AMPERSAND_EQUAL, TOKEN_BAR_EQUAL, TOKEN_CARET_EQUAL, TOKEN_LEFT_SHIFT_EQUAL,
    TOKEN_RIGHT_SHIFT_EQUAL, TOKEN_DOUBLE_STAR_EQUAL, TOKEN_DOUBLE_SLASH, TOKEN_DOUBLE_SLASH_EQUAL, TOKEN_AT,
    TOKEN_AT_EQUAL, TOKEN_ARROW, TOKEN_ELLIPSIS, TOKEN_WALRUS, TOKEN_EXCLAMATION,
    TOKEN_OTHER_OPERATOR, /* printable ASCII that means nothing, such as $ */

    TOKEN_TYPE_IGNORE, TOKEN_TYPE_COMMENT, TOKEN_FSTRING_START = 59, TOKEN_FSTRING_MIDDLE, TOKEN_FSTRING_END,
    TOKEN_COMMENT, TOKEN_BLANK_NEWLINE, TOKEN_ERROR,

#define K(name, text) TOKEN_##name,
    KEYWORDS(K)
#undef K
    TOKEN_KIND_COUNT,
    TOKEN_FIRST_KEYWORD = TOKEN_FALSE,
} TokenKind;

/* clang-format on */

/* The limits on nesting. Source that goes past one is refused where it does. */
enum { MAX_INDENT_DEPTH = 100, MAX_BRACKET_DEPTH = 200, MAX_FSTRING_DEPTH = 150, MAX_FIELD_DEPTH = 3 };

typedef struct Token {
    uint8_t kind;
    uint8_t depth;           /* how many brackets are open before it */
    bool starts_format_spec; /* of a colon */
    bool touches_end;        /* more text could have made it another token */
    uint32_t size;
    const char *text; /* Text before "{{" or "}}" in an f-string ends with one brace, though its span has both. */
    SourceSpan span;
    struct Token *next; /* for the parser to link */
} Token;

typedef struct {
    SyntaxErrorKind kind;
    SourceSpan span;
    Str *message;
    bool is_lexical; /* a malformed token, rather than bad layout or an early end */
    bool at_end;     /* the text stopped too soon */
} TokenError;

typedef struct {
    char character;
    bool opens_field; /* of an f-string */
    int32_t line, column;
} OpenBracket;

typedef struct {
    char quote;
    uint8_t quote_size;
    uint8_t open_fields; /* literal text inside one is a format spec */
    bool is_raw;
    bool in_text; /* rather than in a field's expression */
    int32_t line, column;
} OpenFString;

/* Two lines are indented alike only if they are whether a tab is eight columns wide or one. */
typedef struct {
    int wide, narrow;
} Indent;

enum {
    TOKENIZE_TYPE_COMMENTS = 1 << 0,
    TOKENIZE_EVERYTHING = 1 << 1, /* for tools: comments and blank lines are tokens, and fewer things are errors */
    TOKENIZE_MIXED_TABS = 1 << 2, /* only the wide measure of indentation counts */
};

typedef struct Tokenizer {
    Vm *vm;
    Source source;
    int options;

    /* If not NULL, called at the end of the text to add a line with tokenizer_extend. */
    void (*read_line)(struct Tokenizer *tokenizer);

    /* If not NULL, stands in for scan_code (scanner.h), to scan the tokens of a dialect. */
    TokenKind (*scan_own)(struct Tokenizer *tokenizer, Token *token);
    int own_state;

    const char *cursor, *line_start, *token_start;
    int32_t line;
    bool after_line_break; /* line and line_start are still those of the line that ended */
    bool wants_indent;     /* the next line starts a statement */
    bool line_is_blank;
    int pending_indents; /* negative for dedents */

    int indent_depth, bracket_depth, fstring_depth;
    Indent indents[MAX_INDENT_DEPTH];
    OpenBracket brackets[MAX_BRACKET_DEPTH];
    OpenFString fstrings[MAX_FSTRING_DEPTH];

    TokenError error; /* message is NULL until there is one */
} Tokenizer;

/* Lines may also end in "\r\n". The caller keeps the source alive. */
void tokenizer_start(Tokenizer *tokenizer, Vm *vm, const Source *source, int options);

void tokenizer_next(Tokenizer *tokenizer, Token *token);

/* Carries on in text that starts with all the text so far. */
void tokenizer_extend(Tokenizer *tokenizer, const char *text, size_t len);

/* "'(' was never closed", for the innermost open bracket. */
TokenError tokenizer_unclosed_bracket(const Tokenizer *tokenizer);

NORETURN void tokenizer_raise(const Tokenizer *tokenizer, const TokenError *error);
