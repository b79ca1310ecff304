/* The tokens in which 2.7 differs from Python 3. reading.h says which kinds they are given. */
#include "base/utf8.h"
#include "compiler/scanner.h"
#include "py2/compiler/reading.h"

void scan_print_as_keyword(Tokenizer *tokenizer, bool is_keyword)
{
    tokenizer->own_state = (tokenizer->own_state & ~PRINT_IS_NAME) | (is_keyword ? 0 : PRINT_IS_NAME);
}

/* Records an error at the cursor, in 2.7's words. */
static TokenKind fail(Tokenizer *tokenizer, const char *message)
{
    int32_t column = scanner_column(tokenizer, tokenizer->cursor);

    tokenizer->own_state |= HAS_OWN_ERROR;
    return scanner_fail_at(tokenizer, (SourceSpan){tokenizer->line, column, tokenizer->line, column},
                           str_from_text(tokenizer->vm, message));
}

/* ---- Numbers ---- */

static bool skip_digits(Tokenizer *tokenizer, const char *digits)
{
    size_t count = strspn(tokenizer->cursor, digits);

    tokenizer->cursor += count;
    return count > 0;
}

static bool skip_letter(Tokenizer *tokenizer, char letter)
{
    bool is_there = (*tokenizer->cursor | 0x20) == letter;

    tokenizer->cursor += is_there;
    return is_there;
}

static TokenKind scan_prefixed(Tokenizer *tokenizer, const char *digits)
{
    tokenizer->cursor += 2;
    if (!skip_digits(tokenizer, digits))
        return fail(tokenizer, "invalid token");
    skip_letter(tokenizer, 'l');
    return TOKEN_NUMBER;
}

static TokenKind scan_unprefixed(Tokenizer *tokenizer)
{
    static const char digits[] = "0123456789";
    const char *start = tokenizer->cursor;

    skip_digits(tokenizer, digits);

    const char *whole_end = tokenizer->cursor, *at;
    if (*tokenizer->cursor == '.') {
        tokenizer->cursor++;
        skip_digits(tokenizer, digits);
    }
    at = tokenizer->cursor;
    if ((at[0] | 0x20) == 'e' && (at[1] == '+' || at[1] == '-' || is_decimal_digit(at[1]))) {
        tokenizer->cursor += is_decimal_digit(at[1]) ? 1 : 2;
        if (!skip_digits(tokenizer, digits))
            return fail(tokenizer, "invalid token");
    }
    if (skip_letter(tokenizer, 'j') || tokenizer->cursor != whole_end)
        return TOKEN_NUMBER;
    if (*start == '0' && start + strspn(start, "01234567") != whole_end)
        return fail(tokenizer, "invalid token");
    skip_letter(tokenizer, 'l');
    return TOKEN_NUMBER;
}

static TokenKind scan_old_number(Tokenizer *tokenizer)
{
    switch (tokenizer->cursor[0] == '0' ? tokenizer->cursor[1] | 0x20 : 0) {
    case 'x':
        return scan_prefixed(tokenizer, "0123456789abcdefABCDEF");
    case 'o':
        return scan_prefixed(tokenizer, "01234567");
    case 'b':
        return scan_prefixed(tokenizer, "01");
    default:
        return scan_unprefixed(tokenizer);
    }
}

/* ---- Strings and words ---- */

static bool skip_to_quote(Tokenizer *tokenizer)
{
    const char *start = tokenizer->cursor;

    if (!skip_letter(tokenizer, 'u'))
        skip_letter(tokenizer, 'b');
    skip_letter(tokenizer, 'r');
    if (*tokenizer->cursor == '"' || *tokenizer->cursor == '\'')
        return true;
    tokenizer->cursor = start;
    return false;
}

/* A string is on the line where it ends. */
static TokenKind scan_old_string(Tokenizer *tokenizer, Token *token)
{
    const char *quote = tokenizer->cursor;
    bool is_long = quote[1] == quote[0] && quote[2] == quote[0];

    if (scan_string(tokenizer, token) == TOKEN_ERROR)
        return fail(tokenizer,
                    is_long ? "EOF while scanning triple-quoted string literal" : "EOL while scanning string literal");
    if (token->span.line != tokenizer->line)
        token->span = (SourceSpan){tokenizer->line, COLUMN_UNKNOWN};
    return TOKEN_STRING;
}

static bool is_word_part(char byte)
{
    return is_name_part(byte) && (uint8_t)byte < 0x80;
}

static TokenKind scan_word(Tokenizer *tokenizer)
{
    const char *start = tokenizer->cursor;

    while (is_word_part(*tokenizer->cursor))
        tokenizer->cursor++;

    size_t size = (size_t)(tokenizer->cursor - start);
    if ((size == 4 && memcmp(start, "exec", 4) == 0) ||
        (size == 5 && memcmp(start, "print", 5) == 0 && !(tokenizer->own_state & PRINT_IS_NAME)))
        return TOKEN_OTHER_OPERATOR;

    TokenKind kind = classify_name(start, size);
    bool is_newer = kind == TOKEN_NONE || kind == TOKEN_TRUE || kind == TOKEN_FALSE || kind == TOKEN_ASYNC ||
                    kind == TOKEN_AWAIT || kind == TOKEN_NONLOCAL;
    return is_newer ? TOKEN_NAME : kind;
}

/* ---- Any token ---- */

static TokenKind single(Tokenizer *tokenizer, TokenKind kind)
{
    tokenizer->cursor++;
    return kind;
}

static TokenKind scan_any(Tokenizer *tokenizer, Token *token)
{
    const char *at = tokenizer->cursor;

    if (is_decimal_digit(at[0]) || (at[0] == '.' && is_decimal_digit(at[1])))
        return scan_old_number(tokenizer);
    if (skip_to_quote(tokenizer))
        return scan_old_string(tokenizer, token);
    if (is_word_part(*at))
        return scan_word(tokenizer);
    if ((uint8_t)*at >= 0x80) {
        utf8_decode(&tokenizer->cursor);
        return TOKEN_OTHER_OPERATOR;
    }
    switch (*at) {
    case '`':
        return single(tokenizer, tokenizer->own_state & AFTER_OPERAND ? TOKEN_FSTRING_END : TOKEN_FSTRING_START);
    case '@':
        return single(tokenizer, TOKEN_OTHER_OPERATOR);
    case ':':
        return single(tokenizer, TOKEN_COLON);
    case '.':
        return single(tokenizer, TOKEN_DOT);
    case '-':
        return at[1] == '>' ? single(tokenizer, TOKEN_MINUS) : scan_code(tokenizer, token);
    default:
        return scan_code(tokenizer, token);
    }
}

TokenKind scan_python2(Tokenizer *tokenizer, Token *token)
{
    static const bool ends_operand[TOKEN_KIND_COUNT] = {
        [TOKEN_NAME] = true,        [TOKEN_NUMBER] = true,        [TOKEN_STRING] = true,
        [TOKEN_CLOSE_PAREN] = true, [TOKEN_CLOSE_BRACKET] = true, [TOKEN_CLOSE_BRACE] = true,
        [TOKEN_FSTRING_END] = true,
    };
    TokenKind kind = scan_any(tokenizer, token);

    if (kind < TOKEN_KIND_COUNT)
        tokenizer->own_state = (tokenizer->own_state & ~AFTER_OPERAND) | (ends_operand[kind] ? AFTER_OPERAND : 0);
    return kind;
}
