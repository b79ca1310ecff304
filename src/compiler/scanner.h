/* What the files of the tokenizer share. A scan_ function starts at the cursor and leaves it after the token. */
#pragma once

#include "compiler/tokenizer.h"

/* Every non-ASCII character passes here; a name that has one is then checked as a whole. */
static inline bool is_name_start(char byte)
{
    return (uint8_t)((byte | 0x20) - 'a') < 26 || byte == '_' || (uint8_t)byte >= 0x80;
}

static inline bool is_decimal_digit(char byte)
{
    return (uint8_t)(byte - '0') < 10;
}

static inline bool is_name_part(char byte)
{
    return is_name_start(byte) || is_decimal_digit(byte);
}

/* The size of the line break at `at`, or 0. */
static inline int line_break_size(const char *at)
{
    return at[0] == '\n' ? 1 : at[0] == '\r' && at[1] == '\n' ? 2 : 0;
}

static inline int32_t scanner_column(const Tokenizer *tokenizer, const char *at)
{
    return (int32_t)(at - tokenizer->line_start);
}

static inline OpenFString *scanner_fstring(Tokenizer *tokenizer)
{
    return tokenizer->fstring_depth ? &tokenizer->fstrings[tokenizer->fstring_depth - 1] : NULL;
}

/* Call with the cursor just past a line break. The text may move. At its end, the last line stays the current one. */
void scanner_enter_line(Tokenizer *tokenizer);

/* These record a malformed token, at a span or at the character before the cursor, and give TOKEN_ERROR. */
TokenKind scanner_fail_at(Tokenizer *tokenizer, SourceSpan span, Str *message);
TokenKind scanner_fail(Tokenizer *tokenizer, const char *format, ...);

/* Any token after the indentation. It may also step over a comment or a line break, and give no kind of token. */
TokenKind scan_code(Tokenizer *tokenizer, Token *token);

/* TOKEN_NAME, or a keyword's. */
TokenKind classify_name(const char *text, size_t size);

TokenKind scan_number(Tokenizer *tokenizer);

/* From the opening quote, which may follow a prefix. Of an f-string it scans only that much. */
TokenKind scan_string(Tokenizer *tokenizer, const Token *token);
bool is_string_prefix(const char *text, size_t size);

/* Inside an f-string's text or format spec, but not at the start of a field. */
TokenKind scan_fstring_text(Tokenizer *tokenizer, Token *token);
