/* _codecs: the registry and the native codecs, for the `codecs` and `encodings` modules.
 *
 * Each codec function gives its result and how much of the input it used. */
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/codec/native.h"
#include "object/codec/registry.h"
#include "object/module.h"
#include "object/object.h"

static Value codecs_register(Vm *vm, Value module, const Arg *arg)
{
    codec_register(vm, arg[0].value);
    return NONE;
}

static Value codecs_unregister(Vm *vm, Value module, const Arg *arg)
{
    codec_unregister(vm, arg[0].value);
    return NONE;
}

static Value codecs_lookup(Vm *vm, Value module, const Arg *arg)
{
    return codec_lookup(vm, arg[0].text);
}

static Value codecs_encode(Vm *vm, Value module, const Arg *arg)
{
    return codec_apply(vm, codec_lookup(vm, arg[1].text), CODEC_ENCODE, arg[0].value, arg[1].text, arg[2].text);
}

static Value codecs_decode(Vm *vm, Value module, const Arg *arg)
{
    return codec_apply(vm, codec_lookup(vm, arg[1].text), CODEC_DECODE, arg[0].value, arg[1].text, arg[2].text);
}

static Value codecs_register_error(Vm *vm, Value module, const Arg *arg)
{
    codec_register_error_handler(vm, str_from_text(vm, arg[0].text), arg[1].value);
    return NONE;
}

static Value codecs_lookup_error(Vm *vm, Value module, const Arg *arg)
{
    return codec_error_handler(vm, arg[0].text);
}

static Value outcome(Vm *vm, const void *result, size_t used)
{
    return TUPLE(vm, to_value(result), small_int((int64_t)used));
}

static ByteOrder byte_order(ptrdiff_t sign)
{
    return sign < 0 ? ORDER_LITTLE : sign > 0 ? ORDER_BIG : ORDER_MARKED;
}

/* The escape codecs take a str too, as its UTF-8. */
static Span text_or_bytes(Vm *vm, Value value)
{
    return buffer_steady_span(vm, is_str(value) ? to_value(encode_utf8(vm, as_str(value), NULL)) : value);
}

static Value run_decoder(Vm *vm, DecodeFunction *decode, const char *name, Span input, const char *errors,
                         bool is_final)
{
    Decoder decoder;

    decoder_start(&decoder, name, input, errors, is_final);
    Str *text = decode(vm, &decoder);
    return outcome(vm, text, is_final ? input.size : decoder.position);
}

static Value run_wide_decoder(Vm *vm, const Arg *arg, size_t unit_size, ByteOrder order, bool is_final, bool tell_order)
{
    Span input = buffer_steady_span(vm, arg[0].value);
    Decoder decoder;

    decoder_start(&decoder, NULL, input, arg[1].text, is_final);
    Str *text = decode_wide(vm, &decoder, unit_size, &order);
    size_t used = is_final ? input.size : decoder.position;
    return tell_order ? TUPLE(vm, to_value(text), small_int((int64_t)used), small_int(order)) : outcome(vm, text, used);
}

/* Each defines a native function from the one expression that sets it apart. */
#define ENCODER(name, bytes)                                          \
    static Value name##_encoder(Vm *vm, Value module, const Arg *arg) \
    {                                                                 \
        return outcome(vm, bytes, arg[0].str->length);                \
    }

#define DECODER(name, result)                                         \
    static Value name##_decoder(Vm *vm, Value module, const Arg *arg) \
    {                                                                 \
        return result;                                                \
    }

ENCODER(utf_8, encode_utf8(vm, arg[0].str, arg[1].text))
ENCODER(utf_7, encode_utf7(vm, arg[0].str, arg[1].text))
ENCODER(ascii, encode_ascii(vm, arg[0].str, arg[1].text))
ENCODER(latin_1, encode_latin1(vm, arg[0].str, arg[1].text))
ENCODER(unicode_escape, encode_unicode_escape(vm, arg[0].str, arg[1].text))
ENCODER(raw_unicode_escape, encode_raw_unicode_escape(vm, arg[0].str, arg[1].text))
ENCODER(charmap, encode_charmap(vm, arg[0].str, arg[1].text, arg[2].value))
ENCODER(utf_16, encode_wide(vm, arg[0].str, arg[1].text, 2, byte_order(arg[2].index)))
ENCODER(utf_16_le, encode_wide(vm, arg[0].str, arg[1].text, 2, ORDER_LITTLE))
ENCODER(utf_16_be, encode_wide(vm, arg[0].str, arg[1].text, 2, ORDER_BIG))
ENCODER(utf_32, encode_wide(vm, arg[0].str, arg[1].text, 4, byte_order(arg[2].index)))
ENCODER(utf_32_le, encode_wide(vm, arg[0].str, arg[1].text, 4, ORDER_LITTLE))
ENCODER(utf_32_be, encode_wide(vm, arg[0].str, arg[1].text, 4, ORDER_BIG))

DECODER(utf_8, run_decoder(vm, decode_utf8, "utf-8", buffer_steady_span(vm, arg[0].value), arg[1].text, arg[2].flag))
DECODER(utf_7, run_decoder(vm, decode_utf7, "utf7", buffer_steady_span(vm, arg[0].value), arg[1].text, arg[2].flag))
DECODER(ascii, run_decoder(vm, decode_ascii, "ascii", buffer_steady_span(vm, arg[0].value), arg[1].text, true))
DECODER(latin_1, run_decoder(vm, decode_latin1, "latin-1", buffer_steady_span(vm, arg[0].value), arg[1].text, true))
DECODER(unicode_escape, run_decoder(vm, decode_unicode_escape, "unicodeescape", text_or_bytes(vm, arg[0].value),
                                    arg[1].text, arg[2].flag))
DECODER(raw_unicode_escape, run_decoder(vm, decode_raw_unicode_escape, "rawunicodeescape",
                                        text_or_bytes(vm, arg[0].value), arg[1].text, arg[2].flag))
DECODER(utf_16, run_wide_decoder(vm, arg, 2, ORDER_MARKED, arg[2].flag, false))
DECODER(utf_16_le, run_wide_decoder(vm, arg, 2, ORDER_LITTLE, arg[2].flag, false))
DECODER(utf_16_be, run_wide_decoder(vm, arg, 2, ORDER_BIG, arg[2].flag, false))
DECODER(utf_16_ex, run_wide_decoder(vm, arg, 2, byte_order(arg[2].index), arg[3].flag, true))
DECODER(utf_32, run_wide_decoder(vm, arg, 4, ORDER_MARKED, arg[2].flag, false))
DECODER(utf_32_le, run_wide_decoder(vm, arg, 4, ORDER_LITTLE, arg[2].flag, false))
DECODER(utf_32_be, run_wide_decoder(vm, arg, 4, ORDER_BIG, arg[2].flag, false))
DECODER(utf_32_ex, run_wide_decoder(vm, arg, 4, byte_order(arg[2].index), arg[3].flag, true))

static Value charmap_decoder(Vm *vm, Value module, const Arg *arg)
{
    Span input = buffer_steady_span(vm, arg[0].value);
    Decoder decoder;

    decoder_start(&decoder, "charmap", input, arg[1].text, true);
    return outcome(vm, decode_charmap(vm, &decoder, arg[2].value), input.size);
}

static Value charmap_build(Vm *vm, Value module, const Arg *arg)
{
    return charmap_invert(vm, arg[0].str);
}

static Value escape_encoder(Vm *vm, Value module, const Arg *arg)
{
    return outcome(vm, encode_byte_escapes(vm, arg[0].bytes), arg[0].bytes->size);
}

static Value escape_decoder(Vm *vm, Value module, const Arg *arg)
{
    Span input = text_or_bytes(vm, arg[0].value);
    return outcome(vm, decode_byte_escapes(vm, input, arg[1].text), input.size);
}

static Value readbuffer_encoder(Vm *vm, Value module, const Arg *arg)
{
    Span input = text_or_bytes(vm, arg[0].value);
    return outcome(vm, bytes_new(vm, input.data, input.size), input.size);
}

// clang-format off
#define ENCODE_ROW(name, more) \
    {#name "_encode(str: str, errors: text | None = None" more ", /)", name##_encoder, "Encode text as " #name "."}
#define DECODE_ROW(name, more) \
    {#name "_decode(data, errors: text | None = None" more ", /)", name##_decoder, "Decode bytes as " #name "."}
// clang-format on
#define FINAL ", final: bool = False"
#define ORDER ", byteorder: int = 0"

static const Method codecs_functions[] = {
    {"register(search_function, /)", codecs_register, "Add a function that gives the codec for a name, or None."},
    {"unregister(search_function, /)", codecs_unregister, "Remove a search function, and forget what was found."},
    {"lookup(encoding: text, /)", codecs_lookup, "The CodecInfo for an encoding."},
    {"encode(obj, encoding: text = 'utf-8', errors: text = ?)", codecs_encode, "Encode an object with any codec."},
    {"decode(obj, encoding: text = 'utf-8', errors: text = ?)", codecs_decode, "Decode an object with any codec."},
    {"register_error(errors: text, handler, /)", codecs_register_error,
     "Name a function that takes a Unicode error and gives a replacement and a position."},
    {"lookup_error(name: text, /)", codecs_lookup_error, "The error handler of this name."},
    {"charmap_build(map: str, /)", charmap_build, "The encoding table that reverses a decoding table."},
    {"escape_encode(data: bytes, errors: text | None = None, /)", escape_encoder, "Escape bytes as in a literal."},
    {"readbuffer_encode(data, errors: text | None = None, /)", readbuffer_encoder, "Copy a buffer as bytes."},
    ENCODE_ROW(utf_8, ""),
    ENCODE_ROW(utf_7, ""),
    ENCODE_ROW(ascii, ""),
    ENCODE_ROW(latin_1, ""),
    ENCODE_ROW(unicode_escape, ""),
    ENCODE_ROW(raw_unicode_escape, ""),
    ENCODE_ROW(charmap, ", mapping = None"),
    ENCODE_ROW(utf_16, ORDER),
    ENCODE_ROW(utf_16_le, ""),
    ENCODE_ROW(utf_16_be, ""),
    ENCODE_ROW(utf_32, ORDER),
    ENCODE_ROW(utf_32_le, ""),
    ENCODE_ROW(utf_32_be, ""),
    DECODE_ROW(utf_8, FINAL),
    DECODE_ROW(utf_7, FINAL),
    DECODE_ROW(ascii, ""),
    DECODE_ROW(latin_1, ""),
    DECODE_ROW(escape, ""),
    DECODE_ROW(unicode_escape, ", final: bool = True"),
    DECODE_ROW(raw_unicode_escape, ", final: bool = True"),
    DECODE_ROW(charmap, ", mapping = None"),
    DECODE_ROW(utf_16, FINAL),
    DECODE_ROW(utf_16_le, FINAL),
    DECODE_ROW(utf_16_be, FINAL),
    DECODE_ROW(utf_16_ex, ORDER FINAL),
    DECODE_ROW(utf_32, FINAL),
    DECODE_ROW(utf_32_le, FINAL),
    DECODE_ROW(utf_32_be, FINAL),
    DECODE_ROW(utf_32_ex, ORDER FINAL),
    {0},
};

const ModuleSpec codecs_module = {
    .name = "_codecs",
    .doc = "The codec registry, and the codecs that are built in.",
    .functions = codecs_functions,
};
