/* The codecs and error handlers that Python code has registered. */
#pragma once

#include "object/type.h"

/* Whether a name is `plain`, such as "utf8", once case and punctuation are set aside. */
bool encoding_is(const char *name, const char *plain);

void codec_register(Vm *vm, Value search_function);
void codec_unregister(Vm *vm, Value search_function);

void codec_register_error_handler(Vm *vm, Str *name, Value handler);
Value codec_error_handler(Vm *vm, const char *name); /* LookupError if there is none */

typedef enum CodecDirection { CODEC_ENCODE, CODEC_DECODE } CodecDirection;

/* Runs one direction of a codec that codec_lookup gave. errors may be NULL. */
Value codec_apply(Vm *vm, Value codec, CodecDirection direction, Value input, const char *encoding, const char *errors);
