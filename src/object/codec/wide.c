/* UTF-16 and UTF-32. With no byte order mark they are little-endian, as every machine that Krait runs on is. */
#include "base/utf8.h"
#include "object/codec/native.h"
#include "object/codec/surrogates.h"
#include "object/str.h"

enum { BYTE_ORDER_MARK = 0xFEFF };

static void put_unit(Vm *vm, Encoder *encoder, uint32_t unit)
{
    size_t size = encoder->encoding->unit_size;
    char *out = builder_reserve(vm, &encoder->out, size);

    for (size_t i = 0; i < size; i++)
        out[encoder->big_endian ? size - 1 - i : i] = (char)(unit >> 8 * i);
    encoder->out.size += size;
}

static bool put_wide(Vm *vm, Encoder *encoder, uint32_t character)
{
    if (is_surrogate(character))
        return false;
    if (encoder->encoding->unit_size == 2 && character > UINT16_MAX) {
        put_unit(vm, encoder, high_surrogate(character));
        character = low_surrogate(character);
    }
    put_unit(vm, encoder, character);
    return true;
}

static const Encoding *wide_encoding(size_t unit_size, ByteOrder order)
{
    static const char reason[] = "surrogates not allowed";
    static const Encoding encodings[2][3] = {
        {{"utf-16-le", put_wide, reason, 2}, {"utf-16", put_wide, reason, 2}, {"utf-16-be", put_wide, reason, 2}},
        {{"utf-32-le", put_wide, reason, 4}, {"utf-32", put_wide, reason, 4}, {"utf-32-be", put_wide, reason, 4}},
    };

    return &encodings[unit_size == 4][order - ORDER_LITTLE];
}

Bytes *encode_wide(Vm *vm, Str *text, const char *errors, size_t unit_size, ByteOrder order)
{
    Encoder encoder;

    encoder_start(&encoder, wide_encoding(unit_size, order), errors);
    encoder.big_endian = order == ORDER_BIG;
    if (order == ORDER_MARKED)
        put_unit(vm, &encoder, BYTE_ORDER_MARK);
    return encoder_run(vm, &encoder, text);
}

static uint32_t read_unit(const uint8_t *at, size_t size, bool big_endian)
{
    uint32_t unit = 0;

    for (size_t i = 0; i < size; i++)
        unit = unit << 8 | at[big_endian ? i : size - 1 - i];
    return unit;
}

/* Decodes the pair that opens with `first`. False if it is incomplete and must wait. */
static bool decode_pair(Vm *vm, Decoder *decoder, uint32_t first, bool big_endian)
{
    if (!is_high_surrogate(first)) {
        decoder_fail(vm, decoder, decoder->position + 2, "illegal encoding");
    } else if (decoder->size - decoder->position < 4) {
        if (!decoder->is_final)
            return false;
        decoder_fail(vm, decoder, decoder->size, "unexpected end of data");
    } else {
        uint32_t second = read_unit(decoder->data + decoder->position + 2, 2, big_endian);
        if (is_low_surrogate(second)) {
            builder_add_code_point(vm, &decoder->out, join_surrogates(first, second));
            decoder->position += 4;
        } else {
            decoder_fail(vm, decoder, decoder->position + 2, "illegal UTF-16 surrogate");
        }
    }
    return true;
}

/* Decodes one character. False if it is incomplete and must wait. */
static bool decode_character(Vm *vm, Decoder *decoder, size_t unit_size, bool big_endian)
{
    if (decoder->size - decoder->position < unit_size) {
        if (decoder->is_final)
            decoder_fail(vm, decoder, decoder->size, "truncated data");
        return decoder->is_final;
    }
    uint32_t unit = read_unit(decoder->data + decoder->position, unit_size, big_endian);

    if (is_surrogate(unit) && unit_size == 2)
        return decode_pair(vm, decoder, unit, big_endian);
    if (is_surrogate(unit)) {
        decoder_fail(vm, decoder, decoder->position + 4, "code point in surrogate code point range(0xd800, 0xe000)");
    } else if (unit > MAX_CODE_POINT) {
        decoder_fail(vm, decoder, decoder->position + 4, "code point not in range(0x110000)");
    } else {
        builder_add_code_point(vm, &decoder->out, unit);
        decoder->position += unit_size;
    }
    return true;
}

Str *decode_wide(Vm *vm, Decoder *decoder, size_t unit_size, ByteOrder *order)
{
    if (*order == ORDER_MARKED && decoder->size >= unit_size) {
        if (read_unit(decoder->data, unit_size, false) == BYTE_ORDER_MARK)
            *order = ORDER_LITTLE;
        else if (read_unit(decoder->data, unit_size, true) == BYTE_ORDER_MARK)
            *order = ORDER_BIG;
        decoder->position = *order == ORDER_MARKED ? 0 : unit_size;
    }
    decoder->encoding = wide_encoding(unit_size, *order == ORDER_BIG ? ORDER_BIG : ORDER_LITTLE)->name;
    while (decoder->position < decoder->size && decode_character(vm, decoder, unit_size, *order == ORDER_BIG))
        ;
    return builder_to_str(vm, &decoder->out);
}
