/* UTF-8, ASCII and Latin-1, and the choice between them and the registry. */
#include "object/buffer.h"
#include "object/codec.h"
#include "object/codec/native.h"
#include "object/codec/registry.h"
#include "object/text/text.h"

/* How many bytes at `at` begin a sequence that could still turn out valid. */
static size_t utf8_plausible_prefix(const uint8_t *at, size_t available)
{
    uint8_t lead = at[0];
    uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;

    if (lead < 0xC2 || lead > 0xF4)
        return 0;
    if (available < 2 || at[1] < low || at[1] > high)
        return 1;
    return available > 2 && utf8_is_continuation((char)at[2]) ? 3 : 2;
}

Str *decode_utf8(Vm *vm, Decoder *decoder)
{
    for (;;) {
        const char *start = (const char *)decoder->data + decoder->position;
        size_t valid = utf8_valid_prefix(start, decoder->size - decoder->position, false);

        decoder->position += valid;
        const uint8_t *at = decoder->data + decoder->position;
        size_t left = decoder->size - decoder->position, plausible = left ? utf8_plausible_prefix(at, left) : 0;
        bool may_be_surrogate = left == 2 && at[0] == 0xED && utf8_is_continuation((char)at[1]); /* for surrogatepass */
        bool is_done = left == 0 || (!decoder->is_final && (plausible == left || may_be_surrogate));

        if (is_done && decoder->out.size == 0)
            return str_from_utf8(vm, start, valid);
        builder_add(vm, &decoder->out, start, valid);
        if (is_done)
            return builder_to_str(vm, &decoder->out);
        if (plausible == 0)
            decoder_fail(vm, decoder, decoder->position + 1, "invalid start byte");
        else
            decoder_fail(vm, decoder, decoder->position + plausible,
                         plausible == left ? "unexpected end of data" : "invalid continuation byte");
    }
}

Str *decode_ascii(Vm *vm, Decoder *decoder)
{
    while (decoder_copy_ascii(vm, decoder))
        decoder_fail(vm, decoder, decoder->position + 1, "ordinal not in range(128)");
    return builder_to_str(vm, &decoder->out);
}

Str *decode_latin1(Vm *vm, Decoder *decoder)
{
    size_t size = decoder->size;

    for (size_t i = 0; i < decoder->size; i++)
        size += decoder->data[i] >> 7;
    Str *text = str_allocate(vm, size, decoder->size);
    for (char *out = str_storage(text); decoder->position < decoder->size;)
        out += utf8_encode(out, decoder->data[decoder->position++]);
    return text;
}

static bool put_utf8(Vm *vm, Encoder *encoder, uint32_t character)
{
    if (is_surrogate(character))
        return false;
    builder_add_code_point(vm, &encoder->out, character);
    return true;
}

static bool put_latin1(Vm *vm, Encoder *encoder, uint32_t character)
{
    if (character > UINT8_MAX)
        return false;
    builder_add_byte(vm, &encoder->out, (int)character);
    return true;
}

static bool put_ascii(Vm *vm, Encoder *encoder, uint32_t character)
{
    return character < 0x80 && put_latin1(vm, encoder, character);
}

static Bytes *encode_as(Vm *vm, Str *text, const Encoding *encoding, const char *errors)
{
    Encoder encoder;

    encoder_start(&encoder, encoding, errors);
    return encoder_run(vm, &encoder, text);
}

Bytes *encode_utf8(Vm *vm, Str *text, const char *errors)
{
    static const Encoding utf8 = {"utf-8", put_utf8, "surrogates not allowed", 1, true};

    if (str_is_ascii(text) || utf8_find_surrogate(text->data, text->size) == text->size)
        return bytes_new(vm, text->data, text->size);
    return encode_as(vm, text, &utf8, errors);
}

Bytes *encode_ascii(Vm *vm, Str *text, const char *errors)
{
    static const Encoding ascii = {"ascii", put_ascii, "ordinal not in range(128)", 0, true};
    return encode_as(vm, text, &ascii, errors);
}

Bytes *encode_latin1(Vm *vm, Str *text, const char *errors)
{
    static const Encoding latin1 = {"latin-1", put_latin1, "ordinal not in range(256)", 0, true};
    return encode_as(vm, text, &latin1, errors);
}

typedef struct CoreCodec {
    const char *name, *spellings[2];
    Bytes *(*encode)(Vm *vm, Str *text, const char *errors);
    DecodeFunction *decode;
} CoreCodec;

static const CoreCodec core_codecs[] = {
    {"utf-8", {"utf8", "u8"}, encode_utf8, decode_utf8},
    {"ascii", {"ascii", "usascii"}, encode_ascii, decode_ascii},
    {"latin-1", {"latin1", "iso88591"}, encode_latin1, decode_latin1},
};

/* NULL if it takes the registry. */
static const CoreCodec *core_codec(const char *encoding)
{
    if (!encoding || strcmp(encoding, "utf-8") == 0)
        return &core_codecs[0];
    for (const CoreCodec *codec = core_codecs; codec < core_codecs + COUNT_OF(core_codecs); codec++) {
        if (encoding_is(encoding, codec->spellings[0]) || encoding_is(encoding, codec->spellings[1]))
            return codec;
    }
    return NULL;
}

/* In development mode, a misspelt name is an error even if this input would never need it. */
static void check_names(Vm *vm, const CoreCodec *core, const char *encoding, const char *errors)
{
    bool has_odd_errors = error_mode_named(errors) == ERRORS_OTHER;

    if ((core && !has_odd_errors) || !development_mode_enabled(vm))
        return;
    if (!core)
        codec_lookup(vm, encoding);
    if (has_odd_errors)
        codec_error_handler(vm, errors);
}

Bytes *str_encode(Vm *vm, Str *str, const char *encoding, const char *errors)
{
    const CoreCodec *core = core_codec(encoding);

    check_names(vm, core, encoding, errors);
    if (core)
        return core->encode(vm, str, errors);

    Value codec = codec_lookup_text(vm, encoding, "codecs.encode()");
    Value result = codec_apply(vm, codec, CODEC_ENCODE, to_value(str), encoding, errors);
    if (is_bytes(result))
        return as_bytes(result);
    if (!is_bytearray(result))
        raise_error(vm, EXC_TypeError,
                    "'%s' encoder returned '%T' instead of 'bytes'; use codecs.encode() to encode to arbitrary types",
                    encoding, result);
    warn(vm, EXC_RuntimeWarning, 1,
         "encoder %s returned bytearray instead of bytes; use codecs.encode() to encode to arbitrary types", encoding);
    return bytes_from_value(vm, result);
}

Str *str_decode(Vm *vm, const char *data, size_t size, const char *encoding, const char *errors)
{
    const CoreCodec *core = core_codec(encoding);

    check_names(vm, core, encoding, errors);
    if (size == 0 || (core && utf8_is_ascii(data, size)))
        return str_from_ascii(vm, data, size);
    if (core) {
        Decoder decoder;
        decoder_start(&decoder, core->name, (Span){(char *)data, size}, errors, true);
        return core->decode(vm, &decoder);
    }

    Value codec = codec_lookup_text(vm, encoding, "codecs.decode()");
    Value input = memoryview_new(vm, to_value(bytes_new(vm, data, size)));
    Value result = codec_apply(vm, codec, CODEC_DECODE, input, encoding, errors);
    if (!is_str(result))
        raise_error(vm, EXC_TypeError,
                    "'%s' decoder returned '%T' instead of 'str'; use codecs.decode() to decode to arbitrary types",
                    encoding, result);
    return as_str(result);
}

Str *str_decode_utf8(Vm *vm, const char *data, size_t size, const char *errors, size_t *consumed)
{
    Decoder decoder;

    decoder_start(&decoder, "utf-8", (Span){(char *)(data ? data : ""), size}, errors, !consumed);
    Str *text = decode_utf8(vm, &decoder);
    if (consumed)
        *consumed = MIN(decoder.position, size);
    return text;
}

Str *str_from_os(Vm *vm, const char *data, size_t size)
{
    return str_decode_utf8(vm, data, size, "surrogateescape", NULL);
}

const char *str_to_os(Vm *vm, Str *str)
{
    if (memchr(str->data, 0, str->size))
        raise_error(vm, EXC_ValueError, "embedded null byte");
    return str_is_ascii(str) ? str_text(vm, str) : encode_utf8(vm, str, "surrogateescape")->data;
}
