/* The codecs that are written in C. A decode function runs a started Decoder to its end. */
#pragma once

#include "object/codec/engine.h"

typedef Str *DecodeFunction(Vm *vm, Decoder *decoder);

DecodeFunction decode_utf8, decode_ascii, decode_latin1, decode_utf7, decode_unicode_escape, decode_raw_unicode_escape;

Bytes *encode_utf8(Vm *vm, Str *text, const char *errors);
Bytes *encode_ascii(Vm *vm, Str *text, const char *errors);
Bytes *encode_latin1(Vm *vm, Str *text, const char *errors);
Bytes *encode_utf7(Vm *vm, Str *text, const char *errors);
Bytes *encode_unicode_escape(Vm *vm, Str *text, const char *errors);
Bytes *encode_raw_unicode_escape(Vm *vm, Str *text, const char *errors);

/* UTF-16 and UTF-32, by the size of their unit. ORDER_MARKED writes a byte order mark, or reads one into *order. */
typedef enum ByteOrder { ORDER_LITTLE = -1, ORDER_MARKED, ORDER_BIG } ByteOrder;

Bytes *encode_wide(Vm *vm, Str *text, const char *errors, size_t unit_size, ByteOrder order);
Str *decode_wide(Vm *vm, Decoder *decoder, size_t unit_size, ByteOrder *order);

/* By a table from bytes to characters, or from characters to bytes; None is Latin-1. */
Str *decode_charmap(Vm *vm, Decoder *decoder, Value table);
Bytes *encode_charmap(Vm *vm, Str *text, const char *errors, Value table);

/* The table for encode_charmap that reverses a str of 256 characters. */
Value charmap_invert(Vm *vm, const Str *decoding_table);

/* The escapes of a bytes literal. */
Bytes *encode_byte_escapes(Vm *vm, const Bytes *bytes);
Bytes *decode_byte_escapes(Vm *vm, Span input, const char *errors);
