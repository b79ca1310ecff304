/* Finds where numbers, strings and the text of f-strings end. literal.c works out their values. */
#include "compiler/scanner.h"
#include "object/object.h"

/* ---- Numbers ---- */

static bool is_digit_in_base(char byte, int base)
{
    if (base == 16 && (uint8_t)((byte | 0x20) - 'a') < 6)
        return true;
    return (uint8_t)(byte - '0') < MIN(base, 10);
}

/* Digits with single underscores between them. False if there is no digit at the start or after an underscore. */
static bool scan_digits(Tokenizer *tokenizer, int base)
{
    for (;; tokenizer->cursor++) {
        if (!is_digit_in_base(*tokenizer->cursor, base))
            return false;
        while (is_digit_in_base(*tokenizer->cursor, base))
            tokenizer->cursor++;
        if (*tokenizer->cursor != '_')
            return true;
    }
}

/* The keywords that old code writes against a number, as in `1if x else 2`. */
static bool starts_tolerated_keyword(const char *at)
{
    static const char *const words[] = {"and", "else", "for", "or", "not"};

    if (at[0] == 'i')
        return at[1] == 'f' || at[1] == 'n' || at[1] == 's';
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t size = strlen(words[i]);
        if (strncmp(at, words[i], size) == 0 && !is_name_part(at[size]))
            return true;
    }
    return false;
}

static TokenKind end_number(Tokenizer *tokenizer, const char *kind)
{
    const char *at = tokenizer->cursor;

    if (!is_name_part(*at) || (uint8_t)*at >= 0x80 || tokenizer->options & TOKENIZE_EVERYTHING)
        return TOKEN_NUMBER;
    if (!starts_tolerated_keyword(at))
        return scanner_fail(tokenizer, "invalid %s literal", kind);

    int32_t column = scanner_column(tokenizer, at) - 1;
    SourceSpan span = {tokenizer->line, column, tokenizer->line, column};
    syntax_warning(tokenizer->vm, &tokenizer->source, span, "invalid %s literal", kind);
    return TOKEN_NUMBER;
}

static TokenKind scan_prefixed_integer(Tokenizer *tokenizer, int base, const char *kind)
{
    tokenizer->cursor += tokenizer->cursor[2] == '_' ? 3 : 2;

    bool is_complete = scan_digits(tokenizer, base);
    if (is_decimal_digit(*tokenizer->cursor)) {
        char digit = *tokenizer->cursor++;
        return scanner_fail(tokenizer, "invalid digit '%c' in %s literal", digit, kind);
    }
    return is_complete ? end_number(tokenizer, kind) : scanner_fail(tokenizer, "invalid %s literal", kind);
}

/* The digits, point and exponent of a decimal number. */
static bool scan_decimal_parts(Tokenizer *tokenizer, const char **integer_end)
{
    if (*tokenizer->cursor != '.' && !scan_digits(tokenizer, 10))
        return false;
    *integer_end = tokenizer->cursor;
    if (*tokenizer->cursor == '.' && is_decimal_digit(*++tokenizer->cursor) && !scan_digits(tokenizer, 10))
        return false;

    const char *at = tokenizer->cursor;
    if ((at[0] | 0x20) != 'e' || !(at[1] == '+' || at[1] == '-' || is_decimal_digit(at[1])))
        return true;
    tokenizer->cursor += is_decimal_digit(at[1]) ? 1 : 2;
    return scan_digits(tokenizer, 10);
}

static TokenKind scan_decimal(Tokenizer *tokenizer)
{
    const char *start = tokenizer->cursor, *integer_end;

    if (!scan_decimal_parts(tokenizer, &integer_end))
        return scanner_fail(tokenizer, "invalid decimal literal");
    if ((*tokenizer->cursor | 0x20) == 'j') {
        tokenizer->cursor++;
        return end_number(tokenizer, "imaginary");
    }
    if (*start == '0' && tokenizer->cursor == integer_end && !(tokenizer->options & TOKENIZE_EVERYTHING)) {
        const char *zeros_end = start + strspn(start, "0_");
        SourceSpan zeros = {tokenizer->line, scanner_column(tokenizer, start), tokenizer->line,
                            scanner_column(tokenizer, zeros_end)};

        if (zeros_end < integer_end)
            return scanner_fail_at(tokenizer, zeros,
                                   str_from_text(tokenizer->vm, "leading zeros in decimal integer literals are not "
                                                                "permitted; use an 0o prefix for octal integers"));
    }
    return end_number(tokenizer, "decimal");
}

TokenKind scan_number(Tokenizer *tokenizer)
{
    switch (tokenizer->cursor[0] == '0' ? tokenizer->cursor[1] | 0x20 : 0) {
    case 'x':
        return scan_prefixed_integer(tokenizer, 16, "hexadecimal");
    case 'o':
        return scan_prefixed_integer(tokenizer, 8, "octal");
    case 'b':
        return scan_prefixed_integer(tokenizer, 2, "binary");
    default:
        return scan_decimal(tokenizer);
    }
}

/* ---- Strings ---- */

bool is_string_prefix(const char *text, size_t size)
{
    char first = (char)(text[0] | 0x20);

    if (size == 1)
        return first == 'r' || first == 'b' || first == 'f' || first == 'u';

    char second = (char)(text[1] | 0x20), other = (char)(first == 'r' ? second : first);
    return size == 2 && (first == 'r' || second == 'r') && (other == 'b' || other == 'f');
}

static bool prefix_has(const Tokenizer *tokenizer, char letter)
{
    for (const char *at = tokenizer->token_start; at < tokenizer->cursor; at++) {
        if ((*at | 0x20) == letter)
            return true;
    }
    return false;
}

static bool at_quotes(const char *at, char quote, int count)
{
    return at[0] == quote && (count == 1 || (at[1] == quote && at[2] == quote));
}

/* Steps over one byte, or one line break, of a string. */
static void scan_string_byte(Tokenizer *tokenizer)
{
    int size = line_break_size(tokenizer->cursor);

    tokenizer->cursor += MAX(size, 1);
    if (size > 0)
        scanner_enter_line(tokenizer);
}

static TokenKind fail_unterminated(Tokenizer *tokenizer, const OpenFString *string, const char *noun, const char *hint)
{
    Str *message = str_format(tokenizer->vm, "unterminated %s%s literal (detected at line %d)%s",
                              string->quote_size == 3 ? "triple-quoted " : "", noun, tokenizer->line, hint);

    scanner_fail_at(tokenizer, (SourceSpan){string->line, string->column, string->line, string->column}, message);
    tokenizer->error.at_end = !*tokenizer->cursor;
    return TOKEN_ERROR;
}

static TokenKind fail_unterminated_string(Tokenizer *tokenizer, const OpenFString *string, bool has_escaped_quote)
{
    const OpenFString *outer = scanner_fstring(tokenizer);

    /* The quote was most likely meant to end the f-string whose field it is in. */
    if (outer && outer->quote == string->quote && outer->quote_size == string->quote_size)
        return scanner_fail_at(tokenizer, (SourceSpan){string->line, string->column, string->line, string->column},
                               str_from_text(tokenizer->vm, "f-string: expecting '}'"));
    return fail_unterminated(tokenizer, string, "string",
                             has_escaped_quote && string->quote_size == 1 ? "; perhaps you escaped the end quote?"
                                                                          : "");
}

static TokenKind scan_string_body(Tokenizer *tokenizer, const OpenFString *string)
{
    const char *stops = string->quote == '"' ? "\"\\\n" : "'\\\n";
    bool has_escaped_quote = false;

    for (;;) {
        const char *at = tokenizer->cursor += strcspn(tokenizer->cursor, stops);

        if (at_quotes(at, string->quote, string->quote_size)) {
            tokenizer->cursor += string->quote_size;
            return TOKEN_STRING;
        }
        if (!*at || (*at == '\n' && string->quote_size == 1))
            return fail_unterminated_string(tokenizer, string, has_escaped_quote);
        if (at[0] == '\\' && at[1]) {
            has_escaped_quote |= at[1] == string->quote;
            tokenizer->cursor++;
        }
        scan_string_byte(tokenizer);
    }
}

TokenKind scan_string(Tokenizer *tokenizer, const Token *token)
{
    char quote = *tokenizer->cursor;
    bool is_formatted = prefix_has(tokenizer, 'f');
    OpenFString string = {
        .quote = quote,
        .quote_size = at_quotes(tokenizer->cursor, quote, 3) ? 3 : 1,
        .is_raw = prefix_has(tokenizer, 'r'),
        .in_text = true,
        .line = token->span.line,
        .column = token->span.column,
    };

    tokenizer->cursor += string.quote_size;
    if (!is_formatted)
        return scan_string_body(tokenizer, &string);
    if (tokenizer->fstring_depth + 1 == MAX_FSTRING_DEPTH)
        return scanner_fail(tokenizer, "too many nested f-strings");
    tokenizer->fstrings[tokenizer->fstring_depth++] = string;
    return TOKEN_FSTRING_START;
}

/* Steps over a backslash and what it escapes, which is never a brace. True if that opened a \N{...}. */
static bool scan_fstring_escape(Tokenizer *tokenizer, const OpenFString *fstring)
{
    const char *at = ++tokenizer->cursor;

    if (!fstring->is_raw && at[0] == 'N' && at[1] == '{') {
        tokenizer->cursor += 2;
        return true;
    }
    if (*at && *at != '{' && *at != '}')
        scan_string_byte(tokenizer);
    return false;
}

/* Text ends at every brace. It takes in the first of a doubled pair, and steps over the second. */
static TokenKind end_text_at_brace(Tokenizer *tokenizer, OpenFString *fstring, Token *token)
{
    const char *at = tokenizer->cursor;

    if (at[1] == at[0] && fstring->open_fields == 0) {
        token->size = (uint32_t)(at + 1 - tokenizer->token_start);
        tokenizer->cursor += 2;
    } else if (*at == '}') {
        fstring->in_text = false;
    }
    return TOKEN_FSTRING_MIDDLE;
}

TokenKind scan_fstring_text(Tokenizer *tokenizer, Token *token)
{
    OpenFString *fstring = scanner_fstring(tokenizer);
    bool in_character_name = false;

    if (at_quotes(tokenizer->cursor, fstring->quote, fstring->quote_size)) {
        tokenizer->cursor += fstring->quote_size;
        tokenizer->fstring_depth--;
        return TOKEN_FSTRING_END;
    }
    while (!at_quotes(tokenizer->cursor, fstring->quote, fstring->quote_size)) {
        char byte = *tokenizer->cursor;

        if (byte == '\n' && fstring->quote_size == 1 && fstring->open_fields > 0) {
            fstring->in_text = false; /* A format spec ends with its line, and the field may close on a later one. */
            break;
        }
        if (!byte || (byte == '\n' && fstring->quote_size == 1))
            return fail_unterminated(tokenizer, fstring, "f-string", "");
        if (byte == '}' && in_character_name) {
            tokenizer->cursor++;
            break;
        }
        if (byte == '{' || byte == '}')
            return end_text_at_brace(tokenizer, fstring, token);
        if (byte == '\\')
            in_character_name |= scan_fstring_escape(tokenizer, fstring);
        else
            scan_string_byte(tokenizer);
    }
    return TOKEN_FSTRING_MIDDLE;
}
