/* The codec behind the one-byte encodings, which looks each byte or character up in a table. */
#include "object/codec/native.h"
#include "object/str/translate.h"
#include "object/text/text.h"

enum { UNDEFINED = 0xFFFE }; /* in a decoding table */

static const char undefined_reason[] = "character maps to <undefined>";

/* What a byte becomes: a code point as a small int, or a str. */
static Value decoding_of(Vm *vm, Value table, uint8_t byte)
{
    if (is_exact_str(table))
        return small_int(byte < as_str(table)->length ? str_code_point_at(vm, as_str(table), byte) : UNDEFINED);
    Value found = character_map_get(vm, table, byte);

    if (!found || found == NONE)
        return small_int(UNDEFINED);
    if (is_str(found))
        return as_str(found)->length == 1 ? small_int(utf8_peek(as_str(found)->data)) : found;
    if (!is_int(found))
        raise_error(vm, EXC_TypeError, "character mapping must return integer, None or str");
    ptrdiff_t character = to_ptrdiff_clamped(vm, found);
    if (character < 0 || character > MAX_CODE_POINT)
        raise_error(vm, EXC_TypeError, "character mapping must be in range(0x110000)");
    return small_int(character);
}

Str *decode_charmap(Vm *vm, Decoder *decoder, Value table)
{
    Value known[256] = {0}; /* only a str's entries are kept, because an error handler may change any other table */

    if (table == NONE)
        return decode_latin1(vm, decoder);
    while (decoder->position < decoder->size) {
        uint8_t byte = decoder->data[decoder->position];
        Value decoded = known[byte] ? known[byte] : decoding_of(vm, table, byte);

        if (decoded == small_int(UNDEFINED)) {
            decoder_fail(vm, decoder, decoder->position + 1, undefined_reason);
            continue;
        }
        if (is_exact_str(table))
            known[byte] = decoded;
        if (is_small_int(decoded))
            builder_add_code_point(vm, &decoder->out, (uint32_t)as_small_int(decoded));
        else
            builder_add_str(vm, &decoder->out, as_str(decoded));
        decoder->position++;
    }
    return builder_to_str(vm, &decoder->out);
}

static bool put_mapped(Vm *vm, Encoder *encoder, uint32_t character)
{
    Value found = character_map_get(vm, encoder->table, character);

    if (!found || found == NONE)
        return false;
    if (is_bytes(found)) {
        builder_add(vm, &encoder->out, as_bytes(found)->data, as_bytes(found)->size);
        return true;
    }
    if (!is_int(found))
        raise_error(vm, EXC_TypeError, "character mapping must return integer, bytes or None, not %T", found);
    ptrdiff_t byte = to_ptrdiff_clamped(vm, found);
    if (byte < 0 || byte > UINT8_MAX)
        raise_error(vm, EXC_TypeError, "character mapping must be in range(256)");
    builder_add_byte(vm, &encoder->out, (int)byte);
    return true;
}

Bytes *encode_charmap(Vm *vm, Str *text, const char *errors, Value table)
{
    static const Encoding charmap = {"charmap", put_mapped, undefined_reason};
    Encoder encoder;

    if (table == NONE)
        return encode_latin1(vm, text, errors);
    encoder_start(&encoder, &charmap, errors);
    encoder.table = table;
    return encoder_run(vm, &encoder, text);
}

Value charmap_invert(Vm *vm, const Str *decoding_table)
{
    Dict *table = dict_new_sized(vm, 256);
    const char *at = decoding_table->data;

    if (decoding_table->length == 0)
        raise_error(vm, EXC_TypeError, "bad argument type for built-in operation");
    for (size_t byte = 0; byte < MIN(decoding_table->length, 256); byte++) {
        uint32_t character = utf8_decode(&at);
        if (character != UNDEFINED)
            dict_set(vm, table, small_int(character), small_int((int64_t)byte));
    }
    return to_value(table);
}
