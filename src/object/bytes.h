/* bytes and bytearray. */
#pragma once

#include "object/type.h"

struct Bytes {
    Object object;
    size_t size;
    Hash hash;   /* 0 until computed */
    char data[]; /* followed by a NUL */
};

typedef struct ByteArray {
    Object object;
    REF(char) data; /* into a payload; never NULL */
    size_t size, capacity;
    size_t exports;
} ByteArray;

DEFINE_KIND(bytes, Bytes, KIND_BYTES)
DEFINE_KIND(bytearray, ByteArray, KIND_BYTEARRAY)

/* With NULL data, zeroes for the caller to fill. */
Bytes *bytes_new(Vm *vm, const void *data, size_t size);
ByteArray *bytearray_new(Vm *vm, const void *data, size_t size);

/* Cuts short a bytes object that nobody else has seen. */
Bytes *bytes_truncate(Vm *vm, Bytes *bytes, size_t size);

void bytearray_resize(Vm *vm, ByteArray *array, size_t size);
