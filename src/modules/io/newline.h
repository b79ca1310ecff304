/* Line ends in text streams: the `newline` argument, and the filter behind universal newlines. */
#pragma once

#include "modules/io/stream.h"

typedef enum Newline {
    NEWLINE_TRANSLATE, /* None: any line end is read as "\n" */
    NEWLINE_ANY,       /* "": any ends a line, and is kept */
    NEWLINE_LF,
    NEWLINE_CR,
    NEWLINE_CRLF,
} Newline;

/* From None or a str; false if it is not one of the five. */
bool newline_parse(Value argument, Newline *newline);

/* The argument that means `newline`, or NULL for None. */
const char *newline_text(Newline newline);

static inline bool newline_is_universal(Newline newline)
{
    return newline <= NEWLINE_ANY;
}

/* The text as it is to be written. */
Str *newline_expand(Vm *vm, Newline newline, Str *text);

typedef struct NewlineFilter {
    bool translates;
    bool holds_return; /* a "\r" is kept back until it is known whether "\n" follows */
    uint8_t seen;
} NewlineFilter;

Str *newline_filter(Vm *vm, NewlineFilter *filter, Str *text, bool final);

/* A stream's `newlines` attribute. */
Value newline_filter_seen(Vm *vm, const NewlineFilter *filter);

/* A decoder's state, as getstate gives it: the bytes that it has not decoded yet, and a number. */
typedef struct DecoderState {
    Bytes *undecoded;
    uint64_t flags;
} DecoderState;

DecoderState decoder_state_parse(Vm *vm, Value state);

/* Checks what a decoder returned. */
Str *decoder_result(Vm *vm, Value result);
