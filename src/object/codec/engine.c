/* The loops and error handling that the native codecs share. */
#include "object/codec/engine.h"

#include "base/utf8.h"
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/codec/registry.h"
#include "object/object.h"

/* One exception serves all the errors of a call, so that its copy of the input is made once. */
static Value describe_error(Vm *vm, Value exception, size_t start, size_t end, const char *reason)
{
    set_attr(vm, exception, NAME("start"), small_int((int64_t)start));
    set_attr(vm, exception, NAME("end"), small_int((int64_t)end));
    set_attr(vm, exception, NAME("reason"), to_value(str_from_text(vm, reason)));
    return exception;
}

static Value new_error(Vm *vm, ExceptionId id, const char *encoding, Value input, size_t start, size_t end,
                       const char *reason)
{
    return exception_new(vm, id,
                         ARGS(to_value(str_from_text(vm, encoding)), input, small_int((int64_t)start),
                              small_int((int64_t)end), to_value(str_from_text(vm, reason))));
}

static Tuple *call_handler(Vm *vm, const char *errors, Value exception, bool is_encoding)
{
    if (error_mode_named(errors) == ERRORS_STRICT)
        raise_value(vm, exception);
    Value result = CALL(vm, codec_error_handler(vm, errors), exception);
    Tuple *pair = is_tuple(result) && as_tuple(result)->len == 2 ? as_tuple(result) : NULL;

    if (pair && (is_str(pair->items[0]) || (is_encoding && is_bytes(pair->items[0]))))
        return pair;
    raise_error(vm, EXC_TypeError, "%s error handler must return (%s, int) tuple",
                is_encoding ? "encoding" : "decoding", is_encoding ? "str/bytes" : "str");
}

static size_t resume_position(Vm *vm, ptrdiff_t position, size_t length)
{
    if (position < 0)
        position += (ptrdiff_t)length;
    if ((size_t)position > length)
        raise_error(vm, EXC_IndexError, "position %zd from error handler out of bounds", position);
    return (size_t)position;
}

void decoder_start(Decoder *decoder, const char *encoding, Span input, const char *errors, bool is_final)
{
    decoder->encoding = encoding;
    decoder->errors = errors;
    decoder->data = (const uint8_t *)input.data;
    decoder->size = input.size;
    decoder->position = 0;
    decoder->is_final = is_final;
    decoder->exception = EMPTY;
    builder_start(&decoder->out);
}

void decoder_fail(Vm *vm, Decoder *decoder, size_t end, const char *reason)
{
    Span input = {(char *)decoder->data, decoder->size};
    size_t start = decoder->position;

    if (replace_undecodable(vm, &decoder->out, error_mode_named(decoder->errors), decoder->encoding, input, start,
                            &end)) {
        decoder->position = end;
        return;
    }
    if (decoder->exception)
        describe_error(vm, decoder->exception, start, end, reason);
    else
        decoder->exception = new_error(vm, EXC_UnicodeDecodeError, decoder->encoding,
                                       to_value(bytes_new(vm, input.data, input.size)), start, end, reason);

    const Tuple *answer = call_handler(vm, decoder->errors, decoder->exception, false);
    ptrdiff_t position = to_ptrdiff(vm, answer->items[1]);
    Value object = get_attr(vm, decoder->exception, NAME("object"));
    if (!is_bytes(object))
        raise_error(vm, EXC_TypeError, "object attribute must be bytes");
    decoder->data = (const uint8_t *)as_bytes(object)->data;
    decoder->size = as_bytes(object)->size;
    decoder->position = resume_position(vm, position, decoder->size);
    builder_add_str(vm, &decoder->out, as_str(answer->items[0]));
}

bool decoder_copy_ascii(Vm *vm, Decoder *decoder)
{
    const char *start = (const char *)decoder->data + decoder->position;
    size_t count = utf8_ascii_prefix(start, decoder->size - decoder->position);

    builder_add(vm, &decoder->out, start, count);
    decoder->position += count;
    return decoder->position < decoder->size;
}

void encoder_start(Encoder *encoder, const Encoding *encoding, const char *errors)
{
    encoder->encoding = encoding;
    encoder->errors = errors;
    encoder->table = encoder->exception = EMPTY;
    encoder->big_endian = false;
    builder_start(&encoder->out);
}

static Value encoder_error(Vm *vm, Encoder *encoder, Str *text, size_t start, size_t end)
{
    const Encoding *encoding = encoder->encoding;

    start = str_index_of(vm, text, start);
    end = str_index_of(vm, text, end);
    if (encoder->exception)
        return describe_error(vm, encoder->exception, start, end, encoding->reason);
    encoder->exception =
        new_error(vm, EXC_UnicodeEncodeError, encoding->name, to_value(text), start, end, encoding->reason);
    return encoder->exception;
}

/* False if the replacement can't be encoded either. */
static bool put_replacement(Vm *vm, Encoder *encoder, Value replacement)
{
    const Encoding *encoding = encoder->encoding;

    if (is_bytes(replacement)) {
        builder_add(vm, &encoder->out, as_bytes(replacement)->data, as_bytes(replacement)->size);
        return encoding->unit_size == 0 || as_bytes(replacement)->size % encoding->unit_size == 0;
    }
    const Str *str = as_str(replacement);
    if (encoding->unit_size && !str_is_ascii(str))
        return false;
    for (const char *at = str->data; at < str->data + str->size;) {
        if (!encoding->put(vm, encoder, utf8_decode(&at)))
            return false;
    }
    return true;
}

/* The end of the run of refused characters that goes on at `end`. UTF-16 and UTF-32 report one at a time. */
static size_t refused_run_end(Vm *vm, Encoder *encoder, const Str *text, size_t end)
{
    size_t written = encoder->out.size;

    while (encoder->encoding->unit_size <= 1 && end < text->size &&
           !encoder->encoding->put(vm, encoder, utf8_peek(text->data + end)))
        end += utf8_lead_width(text->data[end]);
    encoder->out.size = written;
    return end;
}

/* Deals with the refused characters from offset `start`, and gives the offset to go on from. */
static size_t encoder_fail(Vm *vm, Encoder *encoder, Str *text, size_t start)
{
    size_t end = refused_run_end(vm, encoder, text, start + utf8_lead_width(text->data[start])), resume = end;
    ErrorMode mode = error_mode_named(encoder->errors);
    const char *name = encoder->encoding->name;
    Value replacement = replace_unencodable(vm, mode, name, text->data + start, end - start);

    /* surrogateescape takes what it can, and blames only the rest. */
    for (Value part; !replacement && mode == ERRORS_SURROGATE_ESCAPE && encoder->encoding->keeps_ascii; start += 3) {
        part = replace_unencodable(vm, mode, name, text->data + start, utf8_lead_width(text->data[start]));
        if (!part)
            break;
        put_replacement(vm, encoder, part);
    }
    if (!replacement) {
        const Tuple *answer = call_handler(vm, encoder->errors, encoder_error(vm, encoder, text, start, end), true);
        replacement = answer->items[0];
        resume = str_offset_of(vm, text, resume_position(vm, to_ptrdiff(vm, answer->items[1]), text->length));
    }
    if (!put_replacement(vm, encoder, replacement))
        raise_value(vm, encoder_error(vm, encoder, text, start, end));
    return resume;
}

Bytes *encoder_run(Vm *vm, Encoder *encoder, Str *text)
{
    const Encoding *encoding = encoder->encoding;

    if (encoding->keeps_ascii && str_is_ascii(text))
        return bytes_new(vm, text->data, text->size);
    builder_reserve(vm, &encoder->out, text->length * MAX(encoding->unit_size, 1));
    for (size_t offset = 0; offset < text->size;) {
        const char *at = text->data + offset;
        if (encoding->keeps_ascii && (uint8_t)*at < 0x80) {
            size_t count = utf8_ascii_prefix(at, text->size - offset);
            builder_add(vm, &encoder->out, at, count);
            offset += count;
        } else if (encoding->put(vm, encoder, utf8_decode(&at))) {
            offset = (size_t)(at - text->data);
        } else {
            offset = encoder_fail(vm, encoder, text, offset);
        }
    }
    return builder_to_bytes(vm, &encoder->out);
}
