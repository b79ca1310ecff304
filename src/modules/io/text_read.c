/* TextIOWrapper: reading, and positions.
 *
 * Input is decoded a chunk at a time, so the binary stream is ahead of the reader. To tell where the reader is, the
 * chunk is decoded again from its snapshot, up to the last point before the reader where the decoder holds no bytes. */
#include "modules/io/text.h"

#include "base/utf8.h"
#include "object/codec.h"

#include <unistd.h>

/* ---- The decoder, with the newline filter after it ---- */

static Str *decode_utf8(Vm *vm, Text *text, const char *data, size_t size, bool final)
{
    size_t consumed;

    if (text->undecoded) {
        size_t held = text->undecoded->size;
        char *joined = heap_payload(vm, held + size);
        memcpy(joined, text->undecoded->data, held);
        memcpy(joined + held, data, size);
        data = joined;
        size += held;
    }
    Str *str = str_decode_utf8(vm, data, size, str_text(vm, text->errors), final ? NULL : &consumed);
    Bytes *rest = !final && consumed < size ? bytes_new(vm, data + consumed, size - consumed) : NULL;
    gc_set(vm, text, undecoded, rest);
    return str;
}

static Str *decode(Vm *vm, Text *text, const char *data, size_t size, bool final)
{
    Str *str;

    if (text->decoder) {
        Value input = to_value(bytes_new(vm, data, size));
        str = decoder_result(vm, call_method(vm, text->decoder, NAME("decode"), ARGS(input, bool_value(final))));
    } else if (text->codec == TEXT_UTF8) {
        str = decode_utf8(vm, text, data, size, final);
    } else {
        str = str_decode(vm, data, size, str_text(vm, text->encoding), str_text(vm, text->errors));
    }
    return newline_is_universal(text->newline) ? newline_filter(vm, &text->filter, str, final) : str;
}

static DecoderState get_state(Vm *vm, Text *text)
{
    DecoderState state = text->decoder ? decoder_state_parse(vm, ASK(vm, text->decoder, "getstate"))
                                       : (DecoderState){text->undecoded ? text->undecoded : bytes_new(vm, NULL, 0), 0};

    if (newline_is_universal(text->newline))
        state.flags = state.flags << 1 | text->filter.holds_return;
    return state;
}

static void set_state(Vm *vm, Text *text, DecoderState state)
{
    if (newline_is_universal(text->newline)) {
        text->filter.holds_return = state.flags & 1;
        state.flags >>= 1;
    }
    if (text->decoder)
        call_method(vm, text->decoder, NAME("setstate"),
                    ARGS(TUPLE(vm, to_value(state.undecoded), int_from_uint64(vm, state.flags))));
    else
        gc_set(vm, text, undecoded, state.undecoded->size ? state.undecoded : NULL);
}

void text_reset_decoder(Vm *vm, Text *text)
{
    text->filter = (NewlineFilter){.translates = text->filter.translates};
    gc_set(vm, text, undecoded, NULL);
    if (text->decoder)
        ASK(vm, text->decoder, "reset");
}

/* ---- Reading ---- */

static void set_decoded(Vm *vm, Text *text, Str *decoded)
{
    gc_set(vm, text, decoded, decoded);
    text->used = 0;
}

static void set_snapshot(Vm *vm, Text *text, DecoderState before, Span input)
{
    size_t held = before.undecoded->size;
    Bytes *snapshot = bytes_new(vm, NULL, held + input.size);

    memcpy(snapshot->data, before.undecoded->data, held);
    memcpy(snapshot->data + held, input.data, input.size);
    gc_set(vm, text, snapshot, snapshot);
    text->snapshot_flags = before.flags;
}

static Span input_span(Vm *vm, Value input, Str *method)
{
    if (!has_buffer(vm, input))
        raise_error(vm, EXC_TypeError, "underlying %U() should have returned a bytes-like object, not '%T'", method,
                    input);
    return buffer_steady_span(vm, input);
}

/* Replaces `decoded` with the next chunk, which may be empty. False at the end of the file. */
static bool read_chunk(Vm *vm, Text *text, size_t size_hint)
{
    if (!text->readable)
        raise_unsupported_operation(vm, "not readable");

    bool telling = text->telling;
    DecoderState before = telling ? get_state(vm, text) : (DecoderState){0};
    size_t size = MAX(text->chunk_size, size_hint);
    Str *method = text->has_read1 ? NAME("read1") : NAME("read");
    Value chunk = text->buffered && text->buffered->readable
                      ? to_value(buffered_read_once(vm, text->buffered, size))
                      : stream_call_patiently(vm, text_buffer(vm, text), method, ARGS(int_from_uint64(vm, size)));
    Span input = input_span(vm, chunk, method);
    Str *decoded = decode(vm, text, input.data, input.size, !input.size);

    if (telling)
        set_snapshot(vm, text, before, input);
    set_decoded(vm, text, decoded);
    return input.size || decoded->size;
}

/* What is left of the chunk, up to `limit` characters. */
static Span unread(Vm *vm, Text *text, size_t limit)
{
    Str *decoded = text->decoded;

    if (!decoded)
        return (Span){(char *)"", 0};
    const char *start = decoded->data + text->used;
    size_t size = decoded->size - text->used;
    if (limit < size && !str_is_ascii(decoded)) {
        const char *at = start;
        for (; limit && at < start + size; limit--)
            at += utf8_lead_width(*at);
        limit = (size_t)(at - start);
    }
    return (Span){(char *)start, MIN(size, limit)};
}

static Value take(Vm *vm, Text *text, size_t size)
{
    text->used += size;
    return to_value(size ? str_cut(vm, text->decoded, text->used - size, text->used) : vm->roots.empty_str);
}

/* Moves a piece of the chunk to the result, and counts it against *limit unless that is SIZE_MAX. */
static void gather(Vm *vm, Text *text, Builder *result, Span piece, size_t *limit)
{
    builder_add(vm, result, piece.data, piece.size);
    text->used += piece.size;
    if (*limit != SIZE_MAX)
        *limit -= utf8_count(piece.data, piece.size);
}

static Value read_rest(Vm *vm, Text *text)
{
    Value input = ASK(vm, text_buffer(vm, text), "read");

    if (input == NONE)
        raise_error(vm, EXC_BlockingIOError, "Read returned None.");
    Span span = buffer_steady_span(vm, input);
    Str *rest = decode(vm, text, span.data, span.size, true);
    Str *all = str_concat(vm, as_str(take(vm, text, unread(vm, text, SIZE_MAX).size)), rest);

    if (text->snapshot)
        text_forget_decoded(vm, text);
    gc_set(vm, text, snapshot, NULL);
    return to_value(all);
}

Value text_read(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t wanted = stream_size_argument(vm, arg[0].value);
    Text *text = text_require_open(vm, self);
    size_t left = (size_t)wanted;
    Builder result;

    if (!text->readable)
        raise_unsupported_operation(vm, "not readable");
    text_pass_on_pending(vm, text);
    if (wanted < 0)
        return read_rest(vm, text);
    builder_start(&result);
    do
        gather(vm, text, &result, unread(vm, text, left), &left);
    while (left && read_chunk(vm, text, MIN(left, 1 << 20)));
    return to_value(builder_to_str(vm, &result));
}

/* The size of the line that ends in `piece`, or 0 if none does. after_return: the line so far ends in "\r". */
static size_t find_line_end(Newline newline, Span piece, bool after_return)
{
    const char *start = piece.data, *end = start + piece.size, *found;

    if (newline == NEWLINE_ANY) {
        for (found = start; found < end; found++) {
            if (*found == '\n' || *found == '\r')
                return (size_t)(found - start) + 1 + (*found == '\r' && found + 1 < end && found[1] == '\n');
        }
        return 0;
    }
    if (newline == NEWLINE_CRLF) {
        if (after_return && piece.size && *start == '\n')
            return 1;
        found = memmem(start, piece.size, "\r\n", 2);
        return found ? (size_t)(found - start) + 2 : 0;
    }
    found = memchr(start, newline == NEWLINE_CR ? '\r' : '\n', piece.size);
    return found ? (size_t)(found - start) + 1 : 0;
}

static Value read_line(Vm *vm, Text *text, size_t limit)
{
    Builder line;

    text_pass_on_pending(vm, text);
    builder_start(&line);
    for (;;) {
        Span piece = unread(vm, text, limit);
        size_t size = find_line_end(text->newline, piece, line.size && line.data[line.size - 1] == '\r');

        if (size && !line.size)
            return take(vm, text, size);
        gather(vm, text, &line, (Span){piece.data, size ? size : piece.size}, &limit);
        if (size || !limit)
            break;
        if (!read_chunk(vm, text, 0)) {
            text_forget_decoded(vm, text);
            gc_set(vm, text, snapshot, NULL);
            break;
        }
    }
    return to_value(builder_to_str(vm, &line));
}

Value text_readline(Vm *vm, Value self, const Arg *arg)
{
    return read_line(vm, text_require_open(vm, self), arg[0].index < 0 ? SIZE_MAX : (size_t)arg[0].index);
}

Value text_next(Vm *vm, Value self)
{
    Text *text = (Text *)self;

    text_buffer(vm, text);
    text->telling = false;
    Value line = has_exact_spec(vm, self, &text_wrapper_spec) ? read_line(vm, text_require_open(vm, self), SIZE_MAX)
                                                              : ASK(vm, self, "readline");
    if (!is_str(line))
        raise_error(vm, EXC_OSError, "readline() should have returned a str object, not '%T'", line);
    if (as_str(line)->size)
        return line;
    gc_set(vm, text, snapshot, NULL);
    text->telling = text->seekable;
    return EMPTY;
}

/* ---- Positions ---- */

/* What tell packs into an int, least significant first. Usually all but the position is zero. */
typedef struct Cookie {
    uint64_t position; /* in the binary stream, where the decoder holds no bytes */
    uint64_t flags;    /* the rest of its state there */
    uint64_t input;    /* the bytes to decode from there */
    uint64_t skip;     /* the bytes of the decoded text that were already read */
    uint64_t final;    /* whether the decoder must be told that the input ends */
} Cookie;

static void rewind_decoder(Vm *vm, Text *text, const Cookie *cookie)
{
    /* A codec such as UTF-16 has flags that are not zero at the start of a file. */
    if (cookie->position == 0 && cookie->flags == 0) {
        uint8_t seen = text->filter.seen;
        text_reset_decoder(vm, text);
        text->filter.seen = seen;
    } else {
        set_state(vm, text, (DecoderState){bytes_new(vm, NULL, 0), cookie->flags});
    }
}

/* Moves the cookie over `input` bytes that decode to `output`, if the decoder holds none after them. */
static bool try_advance(Vm *vm, Text *text, Cookie *cookie, size_t input, size_t output)
{
    DecoderState state = get_state(vm, text);

    if (state.undecoded->size || output > cookie->skip)
        return false;
    *cookie = (Cookie){cookie->position + input, state.flags, 0, cookie->skip - output};
    return true;
}

/* Covers most of the way in one step, guessed from the chunk's proportions. Gives the bytes that it passed. */
static size_t leap(Vm *vm, Text *text, Cookie *cookie, Bytes *input, size_t decoded_size)
{
    size_t guess = (size_t)((double)cookie->skip * (double)input->size / (double)decoded_size + 0.5);

    for (size_t step = 1; guess; guess -= MIN(step, guess), step *= 2) {
        rewind_decoder(vm, text, cookie);
        if (try_advance(vm, text, cookie, guess, decode(vm, text, input->data, guess, false)->size))
            return guess;
    }
    rewind_decoder(vm, text, cookie);
    return 0;
}

typedef struct Search {
    Text *text;
    Cookie cookie;
} Search;

static void find_reader(Vm *vm, void *data)
{
    Text *text = ((Search *)data)->text;
    Cookie *cookie = &((Search *)data)->cookie;
    Bytes *input = text->snapshot;
    size_t at = leap(vm, text, cookie, input, text->decoded->size), output = 0;

    for (; output < cookie->skip && at < input->size; at++) {
        output += decode(vm, text, input->data + at, 1, false)->size;
        if (try_advance(vm, text, cookie, ++cookie->input, output))
            output = 0;
    }
    if (output < cookie->skip) {
        cookie->final = true;
        if (output + decode(vm, text, "", 0, true)->size < cookie->skip)
            raise_error(vm, EXC_OSError, "can't reconstruct logical file position");
    }
}

static Text *require_seekable(Vm *vm, Value self)
{
    Text *text = text_require_open(vm, self);

    if (!text->seekable)
        raise_unsupported_operation(vm, "underlying stream is not seekable");
    return text;
}

Value text_tell(Vm *vm, Value self, const Arg *arg)
{
    Text *text = require_seekable(vm, self);

    if (!text->telling)
        raise_error(vm, EXC_OSError, "telling position disabled by next() call");
    text_pass_on_pending(vm, text);
    ASK(vm, self, "flush");
    Value position = ASK(vm, text_buffer(vm, text), "tell");
    uint64_t offset = (uint64_t)to_int64(vm, position);
    DecoderState saved = get_state(vm, text);
    if (!text->snapshot)
        return position;

    Search search = {text, {offset - text->snapshot->size, text->snapshot_flags, .skip = text->used}};
    if (text->used) {
        Value error = protect(vm, find_reader, &search);
        set_state(vm, text, saved);
        raise_in_turn(vm, error, EMPTY);
    }
    return int_from_bytes(vm, (const uint8_t *)&search.cookie, sizeof(Cookie), true, false);
}

static Value seek_to_end(Vm *vm, Text *text)
{
    ASK(vm, to_value(text), "flush");
    text_forget_decoded(vm, text);
    gc_set(vm, text, snapshot, NULL);
    text_reset_decoder(vm, text);
    Value position = call_method(vm, text_buffer(vm, text), NAME("seek"), ARGS(small_int(0), small_int(SEEK_END)));
    text_place_encoder(vm, text, values_equal(vm, position, small_int(0)));
    return position;
}

static void seek_to_cookie(Vm *vm, Text *text, const Cookie *cookie)
{
    DecoderState state = {bytes_new(vm, NULL, 0), cookie->flags};
    Span input = {state.undecoded->data, 0};
    bool at_start = cookie->position == 0 && cookie->flags == 0;

    call_method(vm, text_buffer(vm, text), NAME("seek"), ARGS(int_from_uint64(vm, cookie->position)));
    text_forget_decoded(vm, text);
    if (at_start)
        text_reset_decoder(vm, text);
    else
        set_state(vm, text, state);
    if (cookie->skip) {
        Value bytes = call_method(vm, text_buffer(vm, text), NAME("read"), ARGS(int_from_uint64(vm, cookie->input)));
        input = input_span(vm, bytes, NAME("read"));
        Str *decoded = decode(vm, text, input.data, input.size, cookie->final);
        if (decoded->size < cookie->skip ||
            (decoded->size > cookie->skip && utf8_is_continuation(decoded->data[cookie->skip])))
            raise_error(vm, EXC_OSError, "can't restore logical file position");
        set_decoded(vm, text, decoded);
        text->used = cookie->skip;
    }
    set_snapshot(vm, text, state, input);
    text_place_encoder(vm, text, at_start);
}

Value text_seek(Vm *vm, Value self, const Arg *arg)
{
    Text *text = require_seekable(vm, self);
    Value target = arg[0].value;
    int whence = (int)arg[1].index;
    Cookie cookie;

    if (whence < SEEK_SET || whence > SEEK_END)
        raise_error(vm, EXC_ValueError, "invalid whence (%d, should be 0, 1 or 2)", whence);
    if (whence != SEEK_SET && !values_equal(vm, target, small_int(0)))
        raise_unsupported_operation(vm, whence == SEEK_CUR ? "can't do nonzero cur-relative seeks"
                                                           : "can't do nonzero end-relative seeks");
    if (whence == SEEK_END)
        return seek_to_end(vm, text);
    if (whence == SEEK_CUR)
        target = ASK(vm, self, "tell");
    if (compare_truth(vm, COMPARE_LT, target, small_int(0)))
        raise_error(vm, EXC_ValueError, "negative seek position %R", target);
    ASK(vm, self, "flush");
    if (!int_to_bytes(to_int(vm, target), (uint8_t *)&cookie, sizeof cookie, true, false))
        raise_error(vm, EXC_OverflowError, "int too big to convert");
    seek_to_cookie(vm, text, &cookie);
    return target;
}
