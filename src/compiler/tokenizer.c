/* Lines, indentation, names, operators and brackets. Literals are scanned in scan_literal.c.
 *
 * The text ends with a null and has no other, so looking one byte past any other byte is safe. */
#include <stdio.h>

#include "base/unicode.h"
#include "base/utf8.h"
#include "compiler/scanner.h"
#include "object/object.h"

enum { TAB_WIDTH = 8 };

/* Stands for whitespace or a comment that makes no token. */
#define NO_TOKEN TOKEN_KIND_COUNT

void tokenizer_start(Tokenizer *tokenizer, Vm *vm, const Source *source, int options)
{
    *tokenizer = (Tokenizer){
        .vm = vm,
        .source = *source,
        .options = options,
        .cursor = source->text,
        .line_start = source->text,
        .token_start = source->text,
        .after_line_break = true,
        .wants_indent = true,
    };
}

void tokenizer_extend(Tokenizer *tokenizer, const char *text, size_t len)
{
    const char *old = tokenizer->source.text;

    tokenizer->cursor = text + (tokenizer->cursor - old);
    tokenizer->line_start = text + (tokenizer->line_start - old);
    tokenizer->token_start = text + (tokenizer->token_start - old);
    tokenizer->source.text = text;
    tokenizer->source.len = len;
}

void scanner_enter_line(Tokenizer *tokenizer)
{
    tokenizer->after_line_break = false;
    if (!*tokenizer->cursor && tokenizer->read_line)
        tokenizer->read_line(tokenizer);
    if (*tokenizer->cursor) {
        tokenizer->line++;
        tokenizer->line_start = tokenizer->cursor;
    }
}

/* ---- Errors ---- */

static SourceSpan point_at(const Tokenizer *tokenizer, int32_t column, int32_t end_column)
{
    return (SourceSpan){tokenizer->line, column, tokenizer->line, end_column};
}

TokenKind scanner_fail_at(Tokenizer *tokenizer, SourceSpan span, Str *message)
{
    tokenizer->error = (TokenError){SYNTAX_ERROR, span, message, .is_lexical = true};
    return TOKEN_ERROR;
}

TokenKind scanner_fail(Tokenizer *tokenizer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Str *message = str_format_list(tokenizer->vm, format, arguments);
    va_end(arguments);

    int32_t column = scanner_column(tokenizer, utf8_back(tokenizer->cursor));
    return scanner_fail_at(tokenizer, point_at(tokenizer, column, column), message);
}

static TokenKind fail_layout(Tokenizer *tokenizer, SyntaxErrorKind kind, SourceSpan span, const char *message)
{
    tokenizer->error = (TokenError){kind, span, str_from_text(tokenizer->vm, message)};
    return TOKEN_ERROR;
}

TokenError tokenizer_unclosed_bracket(const Tokenizer *tokenizer)
{
    const OpenBracket *open = &tokenizer->brackets[tokenizer->bracket_depth - 1];
    Str *message = str_format(tokenizer->vm, "'%c' was never closed", open->character);

    return (TokenError){SYNTAX_ERROR, {open->line, open->column, open->line, COLUMN_UNKNOWN}, message};
}

static TokenKind fail_at_end(Tokenizer *tokenizer)
{
    SourceSpan span = point_at(tokenizer, scanner_column(tokenizer, tokenizer->cursor) - 1, COLUMN_ABSENT);

    if (tokenizer->bracket_depth > 0)
        tokenizer->error = tokenizer_unclosed_bracket(tokenizer);
    else
        fail_layout(tokenizer, SYNTAX_ERROR, span, "unexpected EOF while parsing");
    tokenizer->error.at_end = true;
    return TOKEN_ERROR;
}

static TokenKind fail_on_character(Tokenizer *tokenizer, uint32_t code_point)
{
    char number[16];

    snprintf(number, sizeof number, "U+%04X", code_point);
    if (!unicode_is(code_point, UNICODE_PRINTABLE))
        return scanner_fail(tokenizer, "invalid non-printable character %s", number);
    return scanner_fail(tokenizer, "invalid character '%c' (%s)", code_point, number);
}

void tokenizer_raise(const Tokenizer *tokenizer, const TokenError *error)
{
    Vm *vm = tokenizer->vm;
    bool with_line_break = !error->is_lexical;

    raise_value(vm,
                syntax_error_new(vm, error->kind, &tokenizer->source, error->span, error->message, with_line_break));
}

/* ---- Lines ---- */

/* From a backslash to the start of the next line. */
static TokenKind scan_continuation(Tokenizer *tokenizer)
{
    int size = line_break_size(++tokenizer->cursor);

    if (size == 0) {
        int32_t column = scanner_column(tokenizer, tokenizer->cursor) - (*tokenizer->cursor ? 0 : 1);
        return fail_layout(tokenizer, SYNTAX_ERROR, point_at(tokenizer, column, COLUMN_UNKNOWN),
                           "unexpected character after line continuation character");
    }
    tokenizer->cursor += size;
    scanner_enter_line(tokenizer);
    return *tokenizer->cursor ? NO_TOKEN : fail_at_end(tokenizer);
}

/* Sets pending_indents for a statement that starts at this indent. */
static TokenKind change_indent(Tokenizer *tokenizer, Indent indent)
{
    const Indent *indents = tokenizer->indents;
    int depth = tokenizer->indent_depth;
    SourceSpan line = point_at(tokenizer, 0, COLUMN_UNKNOWN);
    bool is_consistent;

    if (indent.wide > indents[depth].wide) {
        if (depth + 1 == MAX_INDENT_DEPTH)
            return fail_layout(tokenizer, INDENTATION_ERROR, line, "too many levels of indentation");
        is_consistent = indent.narrow > indents[depth].narrow;
        tokenizer->indents[++depth] = indent;
    } else {
        while (indent.wide < indents[depth].wide)
            depth--;
        if (indent.wide != indents[depth].wide) {
            const char *end = strchrnul(tokenizer->cursor, '\n');
            line = point_at(tokenizer, scanner_column(tokenizer, *end ? end : end - 1), COLUMN_ABSENT);
            return fail_layout(tokenizer, INDENTATION_ERROR, line,
                               "unindent does not match any outer indentation level");
        }
        is_consistent = indent.narrow == indents[depth].narrow;
    }
    if (!is_consistent && !(tokenizer->options & TOKENIZE_MIXED_TABS))
        return fail_layout(tokenizer, TAB_ERROR, line, "inconsistent use of tabs and spaces in indentation");
    tokenizer->pending_indents = depth - tokenizer->indent_depth;
    tokenizer->indent_depth = depth;
    return NO_TOKEN;
}

static TokenKind scan_indent(Tokenizer *tokenizer)
{
    Indent indent = {0, 0};
    int before_backslash = 0; /* Indentation can't be continued: the first that is not empty counts. */

    for (;;) {
        char byte = *tokenizer->cursor;

        if (byte == '\\') {
            before_backslash = before_backslash ? before_backslash : indent.wide;
            if (scan_continuation(tokenizer) == TOKEN_ERROR)
                return TOKEN_ERROR;
            continue;
        }
        if (byte == ' ')
            indent = (Indent){indent.wide + 1, indent.narrow + 1};
        else if (byte == '\t')
            indent =
                (Indent){MIN(indent.wide / TAB_WIDTH + 1, INT32_MAX / 2 / TAB_WIDTH) * TAB_WIDTH, indent.narrow + 1};
        else if (byte == '\f')
            indent = (Indent){0, 0};
        else
            break;
        tokenizer->cursor++;
    }
    tokenizer->wants_indent = false;
    tokenizer->line_is_blank = *tokenizer->cursor == '#' || *tokenizer->cursor == '\n' || *tokenizer->cursor == '\r';
    if (tokenizer->line_is_blank)
        return NO_TOKEN;
    return change_indent(tokenizer, before_backslash ? (Indent){before_backslash, before_backslash} : indent);
}

static TokenKind take_pending_indent(Tokenizer *tokenizer)
{
    if (tokenizer->pending_indents < 0) {
        tokenizer->pending_indents++;
        return TOKEN_DEDENT;
    }
    tokenizer->pending_indents--;
    return TOKEN_INDENT;
}

static TokenKind scan_line_break(Tokenizer *tokenizer)
{
    tokenizer->cursor += line_break_size(tokenizer->cursor);
    tokenizer->after_line_break = true;
    tokenizer->wants_indent = tokenizer->bracket_depth == 0;
    if (tokenizer->wants_indent && !tokenizer->line_is_blank)
        return TOKEN_NEWLINE;
    return tokenizer->options & TOKENIZE_EVERYTHING ? TOKEN_BLANK_NEWLINE : NO_TOKEN;
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

/* The comment has been scanned. Narrows the token to what follows "# type:" or "# type: ignore". */
static TokenKind classify_type_comment(Tokenizer *tokenizer)
{
    const char *at = skip_blanks(tokenizer->token_start + 1);

    if (strncmp(at, "type:", 5) != 0)
        return NO_TOKEN;
    at = skip_blanks(at + 5);
    if (strncmp(at, "ignore", 6) == 0 && (!is_name_part(at[6]) || at[6] == '_')) {
        tokenizer->token_start = at + 6;
        return TOKEN_TYPE_IGNORE;
    }
    tokenizer->token_start = at;
    tokenizer->line_is_blank = false;
    return TOKEN_TYPE_COMMENT;
}

static TokenKind scan_comment(Tokenizer *tokenizer)
{
    tokenizer->cursor += strcspn(tokenizer->cursor, "\r\n");
    if (tokenizer->options & TOKENIZE_EVERYTHING)
        return TOKEN_COMMENT;

    TokenKind kind = tokenizer->options & TOKENIZE_TYPE_COMMENTS ? classify_type_comment(tokenizer) : NO_TOKEN;

    /* An error at the end of a statement points at its comment, so that is where the NEWLINE starts. */
    return kind == NO_TOKEN && *tokenizer->cursor == '\n' ? scan_line_break(tokenizer) : kind;
}

/* ---- Names ---- */

TokenKind classify_name(const char *text, size_t size)
{
#define K(name, word)                                                                                  \
    if (size == sizeof(word) - 1 && text[0] == (word)[0] && memcmp(text, word, sizeof(word) - 1) == 0) \
        return TOKEN_##name;
    KEYWORDS(K)
#undef K
    return TOKEN_NAME;
}

static TokenKind check_unicode_name(Tokenizer *tokenizer)
{
    unsigned wanted = UNICODE_XID_START;

    for (const char *at = tokenizer->token_start; at < tokenizer->cursor; wanted = UNICODE_XID_CONTINUE) {
        uint32_t code_point = utf8_decode(&at);

        if (code_point != '_' && !unicode_is(code_point, wanted)) {
            tokenizer->cursor = at;
            return fail_on_character(tokenizer, code_point);
        }
    }
    return TOKEN_NAME;
}

static TokenKind scan_name(Tokenizer *tokenizer, const Token *token)
{
    const char *start = tokenizer->cursor, *at = start;
    uint8_t seen = 0;

    while (is_name_part(*at))
        seen |= (uint8_t)*at++;
    tokenizer->cursor = at;
    if ((*at == '"' || *at == '\'') && is_string_prefix(start, at - start))
        return scan_string(tokenizer, token);
    if (seen >= 0x80 && !(tokenizer->options & TOKENIZE_EVERYTHING))
        return check_unicode_name(tokenizer);
    return classify_name(start, at - start);
}

/* ---- Brackets and operators ---- */

static TokenKind scan_open_bracket(Tokenizer *tokenizer, TokenKind kind, bool opens_field)
{
    const char *at = tokenizer->cursor++;

    if (tokenizer->bracket_depth == MAX_BRACKET_DEPTH)
        return scanner_fail(tokenizer, "too many nested parentheses");
    tokenizer->brackets[tokenizer->bracket_depth++] =
        (OpenBracket){*at, opens_field, tokenizer->line, scanner_column(tokenizer, at)};
    return kind;
}

static TokenKind fail_on_mismatch(Tokenizer *tokenizer, const OpenBracket *open, char close)
{
    if (open->opens_field && tokenizer->fstring_depth > 0)
        return scanner_fail(tokenizer, "f-string: unmatched '%c'", close);
    if (open->line == tokenizer->line)
        return scanner_fail(tokenizer, "closing parenthesis '%c' does not match opening parenthesis '%c'", close,
                            open->character);
    return scanner_fail(tokenizer, "closing parenthesis '%c' does not match opening parenthesis '%c' on line %d", close,
                        open->character, open->line);
}

static TokenKind scan_close_bracket(Tokenizer *tokenizer, TokenKind kind, char partner)
{
    char close = *tokenizer->cursor++;
    bool is_lenient = tokenizer->options & TOKENIZE_EVERYTHING;
    OpenFString *fstring = scanner_fstring(tokenizer);

    if (fstring && fstring->open_fields == 0)
        return scanner_fail(tokenizer, "f-string: single '}' is not allowed");
    if (tokenizer->bracket_depth == 0)
        return is_lenient ? kind : scanner_fail(tokenizer, "unmatched '%c'", close);

    const OpenBracket *open = &tokenizer->brackets[--tokenizer->bracket_depth];
    if (open->character != partner && !is_lenient)
        return fail_on_mismatch(tokenizer, open, close);
    if (open->opens_field && fstring) {
        fstring->open_fields--;
        fstring->in_text = true;
    }
    return kind;
}

static TokenKind scan_field_start(Tokenizer *tokenizer, OpenFString *fstring)
{
    if (fstring->open_fields == MAX_FIELD_DEPTH)
        return scanner_fail(tokenizer, "f-string: expressions nested too deeply");
    fstring->open_fields++;
    fstring->in_text = false;
    return scan_open_bracket(tokenizer, TOKEN_OPEN_BRACE, true);
}

static bool scan_byte(Tokenizer *tokenizer, char byte)
{
    if (*tokenizer->cursor != byte)
        return false;
    tokenizer->cursor++;
    return true;
}

static TokenKind scan_colon(Tokenizer *tokenizer, Token *token)
{
    OpenFString *fstring = scanner_fstring(tokenizer);
    int depth = tokenizer->bracket_depth;

    tokenizer->cursor++;
    if (fstring && depth > 0 && tokenizer->brackets[depth - 1].opens_field) {
        fstring->in_text = token->starts_format_spec = true;
        return TOKEN_COLON;
    }
    return scan_byte(tokenizer, '=') ? TOKEN_WALRUS : TOKEN_COLON;
}

/* The tokens that start with each character. Zero where that spelling is not one. */
static const struct {
    uint8_t alone, with_equal, doubled, doubled_with_equal;
} operators[128] = {
    ['+'] = {TOKEN_PLUS, TOKEN_PLUS_EQUAL},
    ['-'] = {TOKEN_MINUS, TOKEN_MINUS_EQUAL},
    ['*'] = {TOKEN_STAR, TOKEN_STAR_EQUAL, TOKEN_DOUBLE_STAR, TOKEN_DOUBLE_STAR_EQUAL},
    ['/'] = {TOKEN_SLASH, TOKEN_SLASH_EQUAL, TOKEN_DOUBLE_SLASH, TOKEN_DOUBLE_SLASH_EQUAL},
    ['<'] = {TOKEN_LESS, TOKEN_LESS_EQUAL, TOKEN_LEFT_SHIFT, TOKEN_LEFT_SHIFT_EQUAL},
    ['>'] = {TOKEN_GREATER, TOKEN_GREATER_EQUAL, TOKEN_RIGHT_SHIFT, TOKEN_RIGHT_SHIFT_EQUAL},
    ['%'] = {TOKEN_PERCENT, TOKEN_PERCENT_EQUAL},
    ['&'] = {TOKEN_AMPERSAND, TOKEN_AMPERSAND_EQUAL},
    ['|'] = {TOKEN_BAR, TOKEN_BAR_EQUAL},
    ['^'] = {TOKEN_CARET, TOKEN_CARET_EQUAL},
    ['@'] = {TOKEN_AT, TOKEN_AT_EQUAL},
    ['='] = {TOKEN_EQUAL, TOKEN_EQUAL_EQUAL},
    ['!'] = {TOKEN_EXCLAMATION, TOKEN_NOT_EQUAL},
    ['~'] = {TOKEN_TILDE},
    [','] = {TOKEN_COMMA},
    [';'] = {TOKEN_SEMICOLON},
    ['.'] = {TOKEN_DOT},
};

static TokenKind scan_operator(Tokenizer *tokenizer)
{
    uint8_t first = (uint8_t)*tokenizer->cursor++;

    if (!operators[first].alone)
        return unicode_is(first, UNICODE_PRINTABLE) ? TOKEN_OTHER_OPERATOR : fail_on_character(tokenizer, first);
    if (operators[first].with_equal && scan_byte(tokenizer, '='))
        return operators[first].with_equal;
    if (operators[first].doubled && scan_byte(tokenizer, (char)first))
        return scan_byte(tokenizer, '=') ? operators[first].doubled_with_equal : operators[first].doubled;
    if ((first == '-' || first == '<') && scan_byte(tokenizer, '>'))
        return first == '-' ? TOKEN_ARROW : TOKEN_NOT_EQUAL;
    if (first == '.' && tokenizer->cursor[0] == '.' && tokenizer->cursor[1] == '.') {
        tokenizer->cursor += 2;
        return TOKEN_ELLIPSIS;
    }
    return operators[first].alone;
}

/* ---- Tokens ---- */

TokenKind scan_code(Tokenizer *tokenizer, Token *token)
{
    const char *at = tokenizer->cursor;

    if (is_name_start(*at))
        return scan_name(tokenizer, token);
    switch (*at) {
    case '\0':
        return tokenizer->bracket_depth > 0 ? fail_at_end(tokenizer) : TOKEN_END;
    case '\r':
    case '\n':
        if (line_break_size(at))
            return scan_line_break(tokenizer);
        tokenizer->cursor++;
        return NO_TOKEN;
    case '#':
        return scan_comment(tokenizer);
    case '\\':
        return scan_continuation(tokenizer);
    case '0' ... '9':
        return scan_number(tokenizer);
    case '.':
        return is_decimal_digit(at[1]) ? scan_number(tokenizer) : scan_operator(tokenizer);
    case '"':
    case '\'':
        return scan_string(tokenizer, token);
    case ':':
        return scan_colon(tokenizer, token);
    case '(':
        return scan_open_bracket(tokenizer, TOKEN_OPEN_PAREN, false);
    case '[':
        return scan_open_bracket(tokenizer, TOKEN_OPEN_BRACKET, false);
    case '{':
        return scan_open_bracket(tokenizer, TOKEN_OPEN_BRACE, false);
    case ')':
        return scan_close_bracket(tokenizer, TOKEN_CLOSE_PAREN, '(');
    case ']':
        return scan_close_bracket(tokenizer, TOKEN_CLOSE_BRACKET, '[');
    case '}':
        return scan_close_bracket(tokenizer, TOKEN_CLOSE_BRACE, '{');
    default:
        return scan_operator(tokenizer);
    }
}

static void start_token(Tokenizer *tokenizer, Token *token)
{
    tokenizer->token_start = tokenizer->cursor;
    token->span.line = tokenizer->line;
    token->span.column = scanner_column(tokenizer, tokenizer->cursor);
}

static TokenKind scan(Tokenizer *tokenizer, Token *token)
{
    if (tokenizer->after_line_break)
        scanner_enter_line(tokenizer);
    if (tokenizer->wants_indent && scan_indent(tokenizer) == TOKEN_ERROR)
        return TOKEN_ERROR;

    OpenFString *fstring = scanner_fstring(tokenizer);
    if (fstring && fstring->in_text) {
        const char *at = tokenizer->cursor;
        bool starts_field = at[0] == '{' && (at[1] != '{' || fstring->open_fields > 0);

        start_token(tokenizer, token);
        return starts_field ? scan_field_start(tokenizer, fstring) : scan_fstring_text(tokenizer, token);
    }
    while (*tokenizer->cursor == ' ' || *tokenizer->cursor == '\t' || *tokenizer->cursor == '\f')
        tokenizer->cursor++;
    start_token(tokenizer, token);
    if (tokenizer->pending_indents)
        return take_pending_indent(tokenizer);
    return tokenizer->scan_own ? tokenizer->scan_own(tokenizer, token) : scan_code(tokenizer, token);
}

void tokenizer_next(Tokenizer *tokenizer, Token *token)
{
    TokenKind kind;

    *token = (Token){.depth = (uint8_t)tokenizer->bracket_depth};
    do
        kind = tokenizer->error.message ? TOKEN_ERROR : scan(tokenizer, token);
    while (kind == NO_TOKEN);

    token->kind = kind;
    token->text = tokenizer->token_start;
    if (token->size == 0)
        token->size = (uint32_t)(tokenizer->cursor - tokenizer->token_start);
    token->span.end_line = tokenizer->line;
    token->span.end_column = scanner_column(tokenizer, tokenizer->cursor);
    token->touches_end = !*tokenizer->cursor && kind != TOKEN_NEWLINE;
    if (UNLIKELY(kind == TOKEN_ERROR)) {
        token->span = tokenizer->error.span;
        token->touches_end = tokenizer->error.at_end;
    }
}
