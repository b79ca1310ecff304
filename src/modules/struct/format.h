/* A struct format, parsed, and the conversion of records by it. */
#pragma once

#include "modules/error_class.h"

/* A run of items with one code. */
typedef struct StructRun {
    size_t offset;
    size_t size;  /* of one item; for 's' and 'p', of the whole string */
    size_t count; /* of items */
    char code;
} StructRun;

/* A payload that holds no references, and never changes. */
typedef struct StructFormat {
    size_t size; /* of a record, in bytes */
    size_t item_count, run_count;
    bool is_native, big_endian;
    StructRun runs[];
} StructFormat;

extern const ErrorClassSpec struct_error;

#define RAISE_STRUCT_ERROR(vm, ...) raise_error_of(vm, error_class(vm, &struct_error), __VA_ARGS__)

const StructFormat *struct_format_parse(Vm *vm, const char *text, size_t size);

/* Takes one value for each item. The record starts out zeroed. */
void struct_pack_record(Vm *vm, const StructFormat *format, char *record, const Value *values);

Value struct_unpack_record(Vm *vm, const StructFormat *format, const char *record);
