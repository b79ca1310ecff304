/* The values of 2.7's numbers and strings. A VM that doesn't speak 2.7 only checks the grammar, and gets None. */
#include "base/utf8.h"
#include "compiler/scanner.h"
#include "object/builder.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/codec/native.h"
#include "py2/compiler/reading.h"
#include "py2/numbers/numbers.h"
#include "py2/text/strings.h"

/* ---- Numbers ---- */

static Value integer_of(Vm *vm, Value number, bool has_suffix)
{
    int64_t fitting;

    return !has_suffix && int_to_int64(number, &fitting) ? plain_int_new(vm, fitting) : long_new(vm, number);
}

static void evaluate_number(Vm *vm, Node *node, const char *text, size_t size)
{
    char last = (char)(text[size - 1] | 0x20);
    bool has_prefix = size > 2 && text[0] == '0' && strchr("xXoObB", text[1]);

    size -= last == 'l' || last == 'j';
    if (last == 'j') {
        node->Constant.value = complex_new(vm, 0, as_float(float_parse(vm, text, size)));
    } else if (has_prefix || strspn(text, "0123456789") >= size) {
        int base = has_prefix ? 0 : text[0] == '0' ? 8 : 10;

        node->Constant.value = integer_of(vm, int_parse(vm, text, size, base), last == 'l');
        node->Constant.kind = last == 'l' ? NAME("L") : NULL;
    } else {
        node->Constant.value = float_parse(vm, text, size);
    }
}

Node *read_number(Parser *parser)
{
    const Token *token = take(parser);
    Node *node = make_node(parser, AST_Constant, token);

    node->Constant.value = NONE;
    if (parser->vm->dialect)
        evaluate_number(parser->vm, node, token->text, token->size);
    return node;
}

Value negative_literal(Vm *vm, const Node *number)
{
    Value value = number->Constant.value;

    if (is_complex(value))
        return complex_new(vm, 0, -as_complex(value)->imaginary);
    value = unary_op(vm, UNARY_NEGATIVE, value);
    return is_int(value) ? integer_of(vm, value, number->Constant.kind != NULL) : value;
}

/* ---- Strings ---- */

/* Adjacent strings, joined. One unicode among them makes the whole a unicode. */
typedef struct Joining {
    const SourceText *text;
    const Token *first, *last;
    bool defaults_to_unicode;
    Value result;
} Joining;

typedef struct Piece {
    const char *data; /* between the quotes */
    size_t size;
    bool is_raw, wants_unicode;
} Piece;

static Piece piece_of(const Joining *joining, const Token *token)
{
    const char *quote = token->text + strcspn(token->text, "'\""), *end = token->text + token->size;
    size_t quote_size = end - quote >= 6 && quote[1] == quote[0] ? 3 : 1;
    char first = (char)(token->text[0] | 0x20);

    return (Piece){quote + quote_size, (size_t)(end - quote) - 2 * quote_size,
                   .is_raw = quote > token->text && (quote[-1] | 0x20) == 'r',
                   .wants_unicode = first == 'u' || (joining->defaults_to_unicode && first != 'b')};
}

/* In some encodings, a character of several bytes may have a backslash among them. */
static Span with_inner_backslashes_doubled(Vm *vm, const SourceText *text, Piece piece)
{
    Builder out;

    builder_start(&out);
    for (const char *at = piece.data, *next = at; at < piece.data + piece.size; at = next) {
        bool is_ascii = utf8_decode(&next) < 0x80;
        Span character = is_ascii ? (Span){(char *)at, 1} : text_original(vm, text, at, (size_t)(next - at));

        for (size_t i = 0; i < character.size; i++) {
            if (character.data[i] == '\\' && !is_ascii)
                builder_add_byte(vm, &out, '\\');
            builder_add_byte(vm, &out, character.data[i]);
        }
    }

    Bytes *bytes = builder_to_bytes(vm, &out);
    return (Span){bytes->data, bytes->size};
}

static Span bytes_of_piece(Vm *vm, const SourceText *text, Piece piece)
{
    if (piece.is_raw || !memchr(piece.data, '\\', piece.size))
        return text_original(vm, text, piece.data, piece.size);

    Bytes *bytes = decode_byte_escapes(vm, with_inner_backslashes_doubled(vm, text, piece), NULL);
    return (Span){bytes->data, bytes->size};
}

/* The codecs for escapes read Latin-1, so they are given one run of ASCII at a time. */
static void add_unescaped(Vm *vm, Builder *out, const Str *text, bool is_raw)
{
    for (const char *at = text->data, *end = at + text->size; at < end;) {
        const char *stop = at, *next;
        bool ends_in_backslash = false;
        Decoder decoder;

        for (; stop < end && (uint8_t)*stop < 0x80; stop++)
            ends_in_backslash = *stop == '\\' && !ends_in_backslash;
        for (next = stop; next < end && (uint8_t)*next >= 0x80;)
            next++;
        stop -= ends_in_backslash;
        decoder_start(&decoder, is_raw ? "rawunicodeescape" : "unicodeescape", (Span){(char *)at, (size_t)(stop - at)},
                      NULL, true);
        builder_add_str(vm, out, (is_raw ? decode_raw_unicode_escape : decode_unicode_escape)(vm, &decoder));
        builder_add(vm, out, stop, (size_t)(next - stop));
        at = next;
    }
}

static void add_as_unicode(Vm *vm, Builder *out, const SourceText *text, Piece piece)
{
    if (!piece.wants_unicode) {
        Span bytes = bytes_of_piece(vm, text, piece);
        builder_add_str(vm, out, str_decode(vm, bytes.data, bytes.size, "ascii", NULL));
    } else if (text->is_utf8) {
        Span bytes = text_original(vm, text, piece.data, piece.size);
        add_unescaped(vm, out, str_decode_utf8(vm, bytes.data, bytes.size, "surrogatepass", NULL), piece.is_raw);
    } else {
        add_unescaped(vm, out, str_from_utf8(vm, piece.data, piece.size), piece.is_raw);
    }
}

static bool looks_like_name(const Str *text)
{
    for (size_t i = 0; i < text->size; i++) {
        if (!is_name_part(text->data[i]))
            return false;
    }
    return true;
}

static void join(Vm *vm, void *data)
{
    Joining *joining = data;
    bool wants_unicode = false;
    Builder out;

    builder_start(&out);
    for (const Token *token = joining->first; token != joining->last->next; token = token->next)
        wants_unicode |= piece_of(joining, token).wants_unicode;
    for (const Token *token = joining->first; token != joining->last->next; token = token->next) {
        if (wants_unicode) {
            add_as_unicode(vm, &out, joining->text, piece_of(joining, token));
        } else {
            Span bytes = bytes_of_piece(vm, joining->text, piece_of(joining, token));
            builder_add(vm, &out, bytes.data, bytes.size);
        }
    }
    joining->result = wants_unicode ? unicode_new(vm, builder_to_str(vm, &out)) : string_new(vm, out.data, out.size);
    if (is_exact_str(joining->result) && looks_like_name(as_str(joining->result)))
        joining->result = to_value(str_intern(vm, as_str(joining->result)));
}

Node *read_strings(Parser *parser)
{
    Vm *vm = parser->vm;
    Joining joining = {&reader_of(parser)->text, parser->token, NULL, parser->flags & FUTURE_UNICODE_LITERALS, NONE};

    while (at(parser, TOKEN_STRING))
        joining.last = take(parser);

    Node *node = make_node(parser, AST_Constant, joining.first);
    Value error = vm->dialect ? protect(vm, join, &joining) : EMPTY;
    if (error && exception_is(vm, error, EXC_UnicodeError))
        refuse_node(parser, node, "(unicode error) %S", error);
    if (error)
        rethrow(vm, error);
    node->Constant.value = joining.result;
    return node;
}
