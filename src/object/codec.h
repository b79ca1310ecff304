/* Between text and bytes. UTF-8, ASCII and Latin-1 need no import. A NULL encoding is UTF-8; NULL errors is "strict".
 */
#pragma once

#include "object/type.h"

Bytes *str_encode(Vm *vm, Str *str, const char *encoding, const char *errors);
Str *str_decode(Vm *vm, const char *data, size_t size, const char *encoding, const char *errors);

/* If `consumed` is not NULL, an incomplete character at the end is left for the next call. */
Str *str_decode_utf8(Vm *vm, const char *data, size_t size, const char *errors, size_t *consumed);

/* File names, arguments and the environment: UTF-8 with surrogateescape. */
Str *str_from_os(Vm *vm, const char *data, size_t size);
const char *str_to_os(Vm *vm, Str *str); /* ValueError for an embedded NUL */

/* codecs.lookup */
Value codec_lookup(Vm *vm, const char *encoding);

/* The same, but LookupError unless the codec is between str and bytes. `alternative` is what the message suggests. */
Value codec_lookup_text(Vm *vm, const char *encoding, const char *alternative);
