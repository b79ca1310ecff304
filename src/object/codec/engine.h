/* What every native codec is built on: the state of one encoding or decoding, and its error handling.
 *
 * A codec reports bad input with decoder_fail, or by refusing a character. The engine then raises, or writes a
 * replacement and says where to go on. */
#pragma once

#include "object/builder.h"

typedef struct Decoder {
    const char *encoding, *errors;
    const uint8_t *data; /* an error handler may replace the input */
    size_t size;
    size_t position; /* of the next byte; at the end, how many were consumed */
    bool is_final;   /* else an incomplete character at the end is left for later */
    Value exception; /* reused for each error */
    Builder out;
} Decoder;

typedef struct Encoder Encoder;

/* Adds a character to encoder->out, or gives false. */
typedef bool EncodeCharacter(Vm *vm, Encoder *encoder, uint32_t character);

typedef struct Encoding {
    const char *name;
    EncodeCharacter *put;
    const char *reason; /* why a character is refused */
    size_t unit_size;   /* of a Unicode transformation format; else 0 */
    bool keeps_ascii;   /* each ASCII character is its own byte */
} Encoding;

struct Encoder {
    const Encoding *encoding;
    const char *errors;
    Value table;     /* for charmap */
    bool big_endian; /* for UTF-16 and UTF-32 */
    Value exception;
    Builder out;
};

void decoder_start(Decoder *decoder, const char *encoding, Span input, const char *errors, bool is_final);

/* The bytes from `position` to `end` are bad. Raises, or adds their replacement and sets `position`. */
void decoder_fail(Vm *vm, Decoder *decoder, size_t end, const char *reason);

/* Copies ASCII bytes up to the first other one, and gives whether there is one. */
bool decoder_copy_ascii(Vm *vm, Decoder *decoder);

void encoder_start(Encoder *encoder, const Encoding *encoding, const char *errors);
Bytes *encoder_run(Vm *vm, Encoder *encoder, Str *text);

/* ---- The standard error handlers ---- */

typedef enum ErrorMode {
    ERRORS_STRICT,
    ERRORS_IGNORE,
    ERRORS_REPLACE,
    ERRORS_SURROGATE_ESCAPE,
    ERRORS_SURROGATE_PASS,
    ERRORS_BACKSLASH_REPLACE,
    ERRORS_XML_REPLACE,
    ERRORS_NAME_REPLACE,
    ERRORS_OTHER,
} ErrorMode;

ErrorMode error_mode_named(const char *name);

/* Adds the text that stands for input[start:*end], and may move *end. False if this mode has none. */
bool replace_undecodable(Vm *vm, Builder *out, ErrorMode mode, const char *encoding, Span input, size_t start,
                         size_t *end);

/* The str or bytes that stands for some UTF-8 text. EMPTY if this mode has none. */
Value replace_unencodable(Vm *vm, ErrorMode mode, const char *encoding, const char *text, size_t size);

/* A new dict of the standard handlers, as functions of an exception. */
Dict *standard_error_handlers(Vm *vm);
