/* UTF-7 (RFC 2152): ASCII, with other characters as UTF-16 in base 64 between '+' and '-'. */
#include "base/utf8.h"
#include "object/codec/native.h"
#include "object/codec/surrogates.h"
#include "object/str.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Bits on their way between 16-bit units and 6-bit digits. */
typedef struct BitQueue {
    uint32_t bits;
    int count;
} BitQueue;

static void queue_put(BitQueue *queue, uint32_t bits, int count)
{
    queue->bits = queue->bits << count | bits;
    queue->count += count;
}

static uint32_t queue_take(BitQueue *queue, int count)
{
    queue->count -= count;
    uint32_t taken = queue->bits >> queue->count;
    queue->bits &= (1U << queue->count) - 1;
    return taken;
}

/* 0 to 63, or -1. */
static int digit_value(uint32_t character)
{
    const char *found = character < 0x80 ? memchr(alphabet, (int)character, sizeof alphabet - 1) : NULL;
    return found ? (int)(found - alphabet) : -1;
}

static bool is_written_directly(uint32_t character)
{
    if (character < ' ')
        return character == '\t' || character == '\n' || character == '\r';
    return character < '~' && character != '+' && character != '\\';
}

static void put_unit(Vm *vm, Builder *out, BitQueue *queue, uint32_t unit)
{
    queue_put(queue, unit, 16);
    while (queue->count >= 6)
        builder_add_byte(vm, out, alphabet[queue_take(queue, 6)]);
}

/* Writes characters in base 64 up to the next that needs no shift, and gives its position. */
static const char *encode_shifted(Vm *vm, Builder *out, const char *at, const char *end)
{
    BitQueue queue = {0};

    builder_add_byte(vm, out, '+');
    while (at < end && !is_written_directly(utf8_peek(at))) {
        uint32_t character = utf8_decode(&at);
        if (character > UINT16_MAX)
            put_unit(vm, out, &queue, high_surrogate(character));
        put_unit(vm, out, &queue, character > UINT16_MAX ? low_surrogate(character) : character);
    }
    if (queue.count)
        builder_add_byte(vm, out, alphabet[queue.bits << (6 - queue.count)]);
    if (at == end || *at == '-' || digit_value((uint8_t)*at) >= 0)
        builder_add_byte(vm, out, '-');
    return at;
}

Bytes *encode_utf7(Vm *vm, Str *text, const char *errors)
{
    const char *at = text->data, *end = at + text->size;
    Builder out;

    builder_start(&out);
    while (at < end) {
        if (*at == '+' || is_written_directly((uint8_t)*at)) {
            builder_add_byte(vm, &out, *at);
            if (*at++ == '+')
                builder_add_byte(vm, &out, '-');
        } else {
            at = encode_shifted(vm, &out, at, end);
        }
    }
    return builder_to_bytes(vm, &out);
}

/* Adds a unit, unless it opens a pair: then it waits in *pending. */
static void add_unit(Vm *vm, Builder *out, uint32_t *pending, uint32_t unit)
{
    if (*pending && is_low_surrogate(unit))
        unit = join_surrogates(*pending, unit);
    else if (*pending)
        builder_add_code_point(vm, out, *pending);
    *pending = is_high_surrogate(unit) ? unit : 0;
    if (!*pending)
        builder_add_code_point(vm, out, unit);
}

/* Decodes from a '+'. False if the shift has not ended yet and must wait. */
static bool decode_shifted(Vm *vm, Decoder *decoder)
{
    size_t first = decoder->position + 1, end = first;
    BitQueue queue = {0};
    uint32_t pending = 0;

    while (end < decoder->size && digit_value(decoder->data[end]) >= 0)
        end++;
    if (end == decoder->size && !decoder->is_final)
        return false;
    for (size_t at = first; at < end; at++) {
        queue_put(&queue, (uint32_t)digit_value(decoder->data[at]), 6);
        if (queue.count >= 16)
            add_unit(vm, &decoder->out, &pending, queue_take(&queue, 16));
    }

    if (end == decoder->size) {
        if (pending || queue.count >= 6 || queue.bits)
            decoder_fail(vm, decoder, end, "unterminated shift sequence");
        else
            decoder->position = end;
    } else if (end == first && decoder->data[end] != '-') {
        decoder_fail(vm, decoder, end + 1, "ill-formed sequence");
    } else if (queue.count >= 6) {
        decoder_fail(vm, decoder, end + 1, "partial character in shift sequence");
    } else if (queue.bits) {
        decoder_fail(vm, decoder, end + 1, "non-zero padding bits in shift sequence");
    } else {
        if (end == first || (pending && decoder->data[end] < 0x80))
            builder_add_code_point(vm, &decoder->out, end == first ? '+' : pending);
        decoder->position = end + (decoder->data[end] == '-');
    }
    return true;
}

Str *decode_utf7(Vm *vm, Decoder *decoder)
{
    while (decoder->position < decoder->size) {
        uint8_t byte = decoder->data[decoder->position];
        if (byte >= 0x80)
            decoder_fail(vm, decoder, decoder->position + 1, "unexpected special character");
        else if (byte != '+')
            builder_add_byte(vm, &decoder->out, decoder->data[decoder->position++]);
        else if (!decode_shifted(vm, decoder))
            break;
    }
    return builder_to_str(vm, &decoder->out);
}
