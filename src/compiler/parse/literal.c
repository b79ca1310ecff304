/* The values of number and string tokens, whose form the tokenizer has already checked. */
#include "base/unicode.h"
#include "base/utf8.h"
#include "compiler/parse/parsing.h"
#include "object/builder.h"
#include "object/bytes.h"

/* ---- Numbers ---- */

typedef struct {
    const Token *token;
    Value value;
} IntegerReading;

static void read_integer(Vm *vm, void *data)
{
    IntegerReading *reading = data;
    reading->value = int_parse(vm, reading->token->text, reading->token->size, 0);
}

static Value integer_value(Parser *parser, const Token *token)
{
    IntegerReading reading = {token};
    Value error = protect(parser->vm, read_integer, &reading);

    if (error && exception_is(parser->vm, error, EXC_ValueError))
        parse_error(parser, (SourceSpan){token->span.line, COLUMN_UNKNOWN, token->span.line, COLUMN_UNKNOWN},
                    "%S - Consider hexadecimal for huge integer literals to avoid decimal conversion limits.", error);
    if (error)
        rethrow(parser->vm, error);
    return reading.value;
}

static Value number_value(Parser *parser, const Token *token)
{
    Vm *vm = parser->vm;
    const char *text = token->text;
    size_t digits = strspn(text, "0123456789_");

    if (parser->feature_version < 6 && memchr(text, '_', token->size))
        parser_require_version(parser, 6, "Underscores in numeric literals are");
    if (digits >= token->size || (digits == 1 && strchr("xXoObB", text[1])))
        return integer_value(parser, token);
    if ((text[token->size - 1] | 0x20) == 'j')
        return complex_new(vm, 0, as_float(float_parse(vm, text, token->size - 1)));
    return float_parse(vm, text, token->size);
}

Node *parse_number(Parser *parser)
{
    const Token *token = expect(parser, TOKEN_NUMBER);
    Node *node = make_node(parser, AST_Constant, token);

    node->Constant.value = number_value(parser, token);
    return node;
}

/* ---- Escapes ---- */

typedef struct {
    Parser *parser;
    const Token *token;
    const char *start, *at, *end;
    bool is_bytes, has_warned;
    Builder out;
} Unescaper;

static void emit(Unescaper *unescaper, uint32_t code)
{
    if (unescaper->is_bytes)
        builder_add_byte(unescaper->parser->vm, &unescaper->out, (uint8_t)code);
    else
        builder_add_code_point(unescaper->parser->vm, &unescaper->out, code);
}

/* Only a literal's first doubtful escape is reported. */
static void warn_of_escape(Unescaper *unescaper, const char *adjective, const char *escape, int size)
{
    Parser *parser = unescaper->parser;

    if (!unescaper->has_warned && !parser->stuck)
        syntax_warning(parser->vm, &parser->tokenizer.source, unescaper->token->span,
                       "invalid %sescape sequence '%.*s'", adjective, size, escape);
    unescaper->has_warned = true;
}

/* The message is the unicode_escape codec's, in whose input a non-ASCII character takes the ten bytes of a \U. */
static size_t codec_position(const Unescaper *unescaper, const char *place)
{
    size_t position = 0;

    for (const char *at = unescaper->start; at < place;)
        position += utf8_decode(&at) < 0x80 ? 1 : 10;
    return position;
}

static NORETURN void refuse_escape(const Unescaper *unescaper, const char *escape, const char *reason)
{
    if (unescaper->is_bytes)
        parse_error(unescaper->parser, unescaper->token->span, "(value error) invalid \\x escape at position %td",
                    escape - unescaper->start);
    parse_error(unescaper->parser, unescaper->token->span,
                "(unicode error) 'unicodeescape' codec can't decode bytes in position %zu-%zu: %s",
                codec_position(unescaper, escape), codec_position(unescaper, unescaper->at) - 1, reason);
}

static int hex_digit_value(char byte)
{
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'f' ? (byte | 0x20) - 'a' + 10 : -1;
}

static uint32_t read_hex_escape(Unescaper *unescaper, const char *escape, int digits, const char *if_truncated)
{
    uint32_t code = 0;

    for (int i = 0; i < digits; i++, unescaper->at++) {
        if (unescaper->at == unescaper->end || hex_digit_value(*unescaper->at) < 0)
            refuse_escape(unescaper, escape, if_truncated);
        code = code << 4 | (uint32_t)hex_digit_value(*unescaper->at);
    }
    if (code > MAX_CODE_POINT)
        refuse_escape(unescaper, escape, "illegal Unicode character");
    return code;
}

static uint32_t read_octal_escape(Unescaper *unescaper, const char *escape)
{
    const char *at = escape + 1;
    uint32_t code = 0;

    while (at < unescaper->end && at < escape + 4 && *at >= '0' && *at <= '7')
        code = code << 3 | (uint32_t)(*at++ - '0');
    unescaper->at = at;
    if (code > 0377)
        warn_of_escape(unescaper, "octal ", escape, 4);
    return code;
}

static uint32_t read_named_escape(Unescaper *unescaper, const char *escape)
{
    static const char malformed[] = "malformed \\N character escape";
    uint32_t code;

    if (unescaper->at == unescaper->end || *unescaper->at != '{')
        refuse_escape(unescaper, escape, malformed);

    const char *name = ++unescaper->at, *close = memchr(name, '}', unescaper->end - name);
    unescaper->at = close ? close : unescaper->end;
    if (!close || close == name)
        refuse_escape(unescaper, escape, malformed);
    unescaper->at++;
    if (!unicode_lookup(name, close - name, &code))
        refuse_escape(unescaper, escape, "unknown Unicode character name");
    return code;
}

static void read_escape(Unescaper *unescaper)
{
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const char *escape = unescaper->at;
    char letter = escape[1]; /* A backslash that ends an f-string's text has a brace after it. */
    const char *simple = strchr(letters, letter);

    unescaper->at += 2;
    if (letter == '\n')
        return;
    if (simple) {
        emit(unescaper, (uint8_t)meanings[simple - letters]);
    } else if (letter >= '0' && letter <= '7') {
        emit(unescaper, read_octal_escape(unescaper, escape));
    } else if (letter == 'x') {
        emit(unescaper, read_hex_escape(unescaper, escape, 2, "truncated \\xXX escape"));
    } else if (letter == 'u' && !unescaper->is_bytes) {
        emit(unescaper, read_hex_escape(unescaper, escape, 4, "truncated \\uXXXX escape"));
    } else if (letter == 'U' && !unescaper->is_bytes) {
        emit(unescaper, read_hex_escape(unescaper, escape, 8, "truncated \\UXXXXXXXX escape"));
    } else if (letter == 'N' && !unescaper->is_bytes) {
        emit(unescaper, read_named_escape(unescaper, escape));
    } else {
        if ((uint8_t)letter < 0x80)
            warn_of_escape(unescaper, "", escape, 2);
        emit(unescaper, '\\');
        unescaper->at--;
    }
}

static Value text_value(Parser *parser, const Token *token, const char *text, size_t size, bool is_raw, bool is_bytes)
{
    Vm *vm = parser->vm;

    if (is_raw || !memchr(text, '\\', size))
        return is_bytes ? to_value(bytes_new(vm, text, size)) : to_value(str_from_utf8(vm, text, size));

    Unescaper unescaper = {parser, token, text, text, text + size, is_bytes};
    builder_start(&unescaper.out);
    for (const char *escape; (escape = memchr(unescaper.at, '\\', unescaper.end - unescaper.at));) {
        builder_add(vm, &unescaper.out, unescaper.at, escape - unescaper.at);
        unescaper.at = escape;
        read_escape(&unescaper);
    }
    builder_add(vm, &unescaper.out, unescaper.at, unescaper.end - unescaper.at);
    return is_bytes ? to_value(builder_to_bytes(vm, &unescaper.out)) : to_value(builder_to_str(vm, &unescaper.out));
}

Value string_token_value(Parser *parser, const Token *token)
{
    const char *quote = token->text, *end = token->text + token->size;
    bool is_raw = false, is_bytes = false;

    for (; *quote != '"' && *quote != '\''; quote++) {
        is_raw |= (*quote | 0x20) == 'r';
        is_bytes |= (*quote | 0x20) == 'b';
    }
    if (is_bytes && !utf8_is_ascii(token->text, token->size))
        parse_error(parser, token->span, "bytes can only contain ASCII literal characters");

    size_t quote_size = end - quote >= 6 && quote[1] == quote[0] ? 3 : 1;
    return text_value(parser, token, quote + quote_size, end - quote - 2 * quote_size, is_raw, is_bytes);
}

Str *fstring_text_value(Parser *parser, const Token *token, bool is_raw)
{
    return as_str(text_value(parser, token, token->text, token->size, is_raw, false));
}
