/* marshal, and the .pyc files made of it. */
#pragma once

#include "bytecode/code.h"

enum { MARSHAL_VERSION = 4, PYC_HEADER_SIZE = 16 };

Bytes *marshal_dump(Vm *vm, Value value, int version);

/* EOFError or ValueError for damaged data. `consumed` may be NULL. */
Value marshal_load(Vm *vm, const char *data, size_t size, size_t *consumed);

/* The same in the format of one CPython. 2.7's str, unicode and long are bytes, str and int. */
Bytes *marshal_dump_as(Vm *vm, const BytecodeVersion *python, Value value, int version);
Value marshal_load_as(Vm *vm, const BytecodeVersion *python, const char *data, size_t size, size_t *consumed);

/* For the marshal module, which can refuse code objects. Reading from a file takes no byte past the value's end. */
Bytes *marshal_dump_checked(Vm *vm, const BytecodeVersion *python, Value value, int version, bool allow_code);
Value marshal_load_checked(Vm *vm, const BytecodeVersion *python, const char *data, size_t size, bool allow_code);
Value marshal_load_file(Vm *vm, const BytecodeVersion *python, Value file, bool allow_code);

/* The form in which the library is packed. Loading it leaves function bodies until code_load, so the data must outlive
 * the VM. */
Bytes *marshal_pack_code(Vm *vm, Code *code);
Code *marshal_unpack_code(Vm *vm, const char *data, size_t size, Str *filename);

/* A whole .pyc file of any version that Krait runs. ImportError, in one line that names `path` and the cause, if it
 * is truncated, damaged or something else. */
Code *pyc_load(Vm *vm, const char *data, size_t size, Str *path);

/* The same for an import, which can't mix Python 2 and Python 3. */
Code *pyc_load_module(Vm *vm, const char *data, size_t size, Str *path);

/* By the magic number alone; NULL if it is not that of a version that Krait runs. */
const BytecodeVersion *pyc_version(const char *data, size_t size);

/* In the format of the code's version. */
Bytes *pyc_dump(Vm *vm, Code *code, uint32_t source_time, uint32_t source_size);

/* Whether the header is 3.13's and was made from a source file with this time and size. */
bool pyc_is_fresh(const char *data, size_t size, uint32_t source_time, uint32_t source_size);
