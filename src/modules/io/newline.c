/* Line ends in text streams, and IncrementalNewlineDecoder. */
#include "modules/io/newline.h"

enum { SEEN_CR = 1, SEEN_LF = 2, SEEN_CRLF = 4 };

static const char *const newline_texts[] = {NULL, "", "\n", "\r", "\r\n"};

bool newline_parse(Value argument, Newline *newline)
{
    for (*newline = NEWLINE_CRLF; *newline != NEWLINE_TRANSLATE; (*newline)--) {
        if (argument != NONE && str_equals_text(as_str(argument), newline_texts[*newline]))
            return true;
    }
    return argument == NONE;
}

const char *newline_text(Newline newline)
{
    return newline_texts[newline];
}

Str *newline_expand(Vm *vm, Newline newline, Str *text)
{
    if (newline < NEWLINE_CR)
        return text;

    const char *at = text->data, *end = at + text->size;
    Builder expanded;
    builder_start(&expanded);
    for (const char *found; (found = memchr(at, '\n', (size_t)(end - at))); at = found + 1) {
        builder_add(vm, &expanded, at, (size_t)(found - at));
        builder_add_text(vm, &expanded, newline_texts[newline]);
    }
    builder_add(vm, &expanded, at, (size_t)(end - at));
    return builder_to_str(vm, &expanded);
}

/* The slow case of the filter: there is a "\r" in the text. */
static Str *filter_returns(Vm *vm, NewlineFilter *filter, Str *text)
{
    const char *at = text->data, *end = at + text->size;
    Builder translated;

    builder_start(&translated);
    while (at < end) {
        const char *found = memchr(at, '\r', (size_t)(end - at));
        size_t size = (size_t)((found ? found : end) - at);

        if (memchr(at, '\n', size))
            filter->seen |= SEEN_LF;
        if (filter->translates)
            builder_add(vm, &translated, at, size);
        if (!found)
            break;
        bool is_pair = found + 1 < end && found[1] == '\n';
        filter->seen |= is_pair ? SEEN_CRLF : SEEN_CR;
        if (filter->translates)
            builder_add_byte(vm, &translated, '\n');
        at = found + 1 + is_pair;
    }
    return filter->translates ? builder_to_str(vm, &translated) : text;
}

Str *newline_filter(Vm *vm, NewlineFilter *filter, Str *text, bool final)
{
    if (filter->holds_return && (text->size || final)) {
        text = str_concat(vm, NAME("\r"), text);
        filter->holds_return = false;
    }
    if (!final && text->size && text->data[text->size - 1] == '\r') {
        text = str_cut(vm, text, 0, text->size - 1);
        filter->holds_return = true;
    }
    if (memchr(text->data, '\r', text->size))
        return filter_returns(vm, filter, text);
    if (!(filter->seen & SEEN_LF) && memchr(text->data, '\n', text->size))
        filter->seen |= SEEN_LF;
    return text;
}

Value newline_filter_seen(Vm *vm, const NewlineFilter *filter)
{
    Value kinds[3];
    size_t count = 0;

    if (filter->seen & SEEN_CR)
        kinds[count++] = to_value(NAME("\r"));
    if (filter->seen & SEEN_LF)
        kinds[count++] = to_value(NAME("\n"));
    if (filter->seen & SEEN_CRLF)
        kinds[count++] = to_value(NAME("\r\n"));
    return count == 0 ? NONE : count == 1 ? kinds[0] : to_value(tuple_from_array(vm, kinds, count));
}

DecoderState decoder_state_parse(Vm *vm, Value state)
{
    if (!is_tuple(state) || as_tuple(state)->len != 2)
        raise_error(vm, EXC_TypeError, "illegal decoder state");
    Value undecoded = in_bytes_layout(vm, as_tuple(state)->items[0]);
    if (!is_bytes(undecoded))
        raise_error(vm, EXC_TypeError, "illegal decoder state: the first item should be a bytes object, not '%T'",
                    undecoded);
    return (DecoderState){as_bytes(undecoded), (uint64_t)to_int64(vm, as_tuple(state)->items[1])};
}

Str *decoder_result(Vm *vm, Value result)
{
    if (!is_str(result))
        raise_error(vm, EXC_TypeError, "decoder should return a string result, not '%T'", result);
    return as_str(result);
}

/* ---- IncrementalNewlineDecoder ---- */

typedef struct NewlineDecoder {
    Object object;
    Field decoder; /* NONE if the input is already text */
    NewlineFilter filter;
} NewlineDecoder;

static Value decoder_init(Vm *vm, Value self, const Arg *arg)
{
    NewlineDecoder *decoder = (NewlineDecoder *)self;

    gc_set(vm, decoder, decoder, arg[0].value);
    decoder->filter = (NewlineFilter){.translates = arg[1].flag};
    return NONE;
}

static NewlineDecoder *ready_decoder(Vm *vm, Value self)
{
    if (!((NewlineDecoder *)self)->decoder)
        raise_error(vm, EXC_ValueError, "IncrementalNewlineDecoder.__init__() not called");
    return (NewlineDecoder *)self;
}

static Value decoder_decode(Vm *vm, Value self, const Arg *arg)
{
    NewlineDecoder *decoder = ready_decoder(vm, self);
    Value text = arg[0].value;

    if (decoder->decoder != NONE)
        text = call_method(vm, decoder->decoder, NAME("decode"), ARGS(text, bool_value(arg[1].flag)));
    return to_value(newline_filter(vm, &decoder->filter, decoder_result(vm, text), arg[1].flag));
}

static Value decoder_getstate(Vm *vm, Value self, const Arg *arg)
{
    NewlineDecoder *decoder = ready_decoder(vm, self);
    DecoderState state = decoder->decoder == NONE ? (DecoderState){bytes_new(vm, NULL, 0), 0}
                                                  : decoder_state_parse(vm, ASK(vm, decoder->decoder, "getstate"));

    return TUPLE(vm, to_value(state.undecoded), int_from_uint64(vm, state.flags << 1 | decoder->filter.holds_return));
}

static Value decoder_setstate(Vm *vm, Value self, const Arg *arg)
{
    NewlineDecoder *decoder = ready_decoder(vm, self);

    if (!is_tuple(arg[0].value))
        raise_error(vm, EXC_TypeError, "state argument must be a tuple");
    DecoderState state = decoder_state_parse(vm, arg[0].value);
    decoder->filter.holds_return = state.flags & 1;
    if (decoder->decoder == NONE)
        return NONE;
    Value inner = TUPLE(vm, to_value(state.undecoded), int_from_uint64(vm, state.flags >> 1));
    return call_method(vm, decoder->decoder, NAME("setstate"), ARGS(inner));
}

static Value decoder_reset(Vm *vm, Value self, const Arg *arg)
{
    NewlineDecoder *decoder = ready_decoder(vm, self);

    decoder->filter = (NewlineFilter){.translates = decoder->filter.translates};
    return decoder->decoder == NONE ? NONE : ASK(vm, decoder->decoder, "reset");
}

static Value decoder_newlines(Vm *vm, Value self)
{
    return newline_filter_seen(vm, &ready_decoder(vm, self)->filter);
}

static const Method decoder_methods[] = {
    {"decode(input, final: bool = False)", decoder_decode, "Decode some more input."},
    {"getstate()", decoder_getstate,
     "Return the input that is not decoded yet, and a number for the rest of the state."},
    {"setstate(state, /)", decoder_setstate, "Go back to a state that getstate returned."},
    {"reset()", decoder_reset, "Go back to the first state."},
    {0},
};

const TypeSpec newline_decoder_spec = {
    .name = "_io.IncrementalNewlineDecoder",
    .size = sizeof(NewlineDecoder),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(NewlineDecoder, decoder, decoder),
    .init = {"IncrementalNewlineDecoder(decoder, translate: bool, errors = 'strict')", decoder_init,
             "Wraps an incremental decoder: notes the line ends, never splits one, and may translate them."},
    .methods = decoder_methods,
    .accessors = (const Accessor[]){{"newlines", decoder_newlines}, {0}},
};
