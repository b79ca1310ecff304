/* _pickle: what its files share. The format is documented in the Lib's pickletools. */
#pragma once

#include "object/buffer.h"
#include "object/builder.h"
#include "object/bytes.h"
#include "object/object.h"

enum { DEFAULT_PROTOCOL = 4, HIGHEST_PROTOCOL = 5 };

// clang-format off
typedef enum PickleOpcode {
    /* Protocols 0 and 1 */
    PICKLE_MARK = '(', PICKLE_STOP = '.', PICKLE_POP = '0', PICKLE_POP_MARK = '1', PICKLE_DUP = '2',
    PICKLE_NONE = 'N', PICKLE_FLOAT = 'F', PICKLE_BINFLOAT = 'G',
    PICKLE_INT = 'I', PICKLE_BININT = 'J', PICKLE_BININT1 = 'K', PICKLE_BININT2 = 'M', PICKLE_LONG = 'L',
    PICKLE_STRING = 'S', PICKLE_BINSTRING = 'T', PICKLE_SHORT_BINSTRING = 'U',
    PICKLE_UNICODE = 'V', PICKLE_BINUNICODE = 'X',
    PICKLE_EMPTY_TUPLE = ')', PICKLE_TUPLE = 't',
    PICKLE_EMPTY_LIST = ']', PICKLE_LIST = 'l', PICKLE_APPEND = 'a', PICKLE_APPENDS = 'e',
    PICKLE_EMPTY_DICT = '}', PICKLE_DICT = 'd', PICKLE_SETITEM = 's', PICKLE_SETITEMS = 'u',
    PICKLE_GET = 'g', PICKLE_BINGET = 'h', PICKLE_LONG_BINGET = 'j',
    PICKLE_PUT = 'p', PICKLE_BINPUT = 'q', PICKLE_LONG_BINPUT = 'r',
    PICKLE_GLOBAL = 'c', PICKLE_REDUCE = 'R', PICKLE_BUILD = 'b', PICKLE_INST = 'i', PICKLE_OBJ = 'o',
    PICKLE_PERSID = 'P', PICKLE_BINPERSID = 'Q',
    /* 2 */
    PICKLE_PROTO = 0x80, PICKLE_NEWOBJ, PICKLE_EXT1, PICKLE_EXT2, PICKLE_EXT4, PICKLE_TUPLE1, PICKLE_TUPLE2,
    PICKLE_TUPLE3, PICKLE_NEWTRUE, PICKLE_NEWFALSE, PICKLE_LONG1, PICKLE_LONG4,
    /* 3 */
    PICKLE_BINBYTES = 'B', PICKLE_SHORT_BINBYTES = 'C',
    /* 4 */
    PICKLE_SHORT_BINUNICODE = 0x8c, PICKLE_BINUNICODE8, PICKLE_BINBYTES8, PICKLE_EMPTY_SET, PICKLE_ADDITEMS,
    PICKLE_FROZENSET, PICKLE_NEWOBJ_EX, PICKLE_STACK_GLOBAL, PICKLE_MEMOIZE, PICKLE_FRAME,
    /* 5 */
    PICKLE_BYTEARRAY8, PICKLE_NEXT_BUFFER, PICKLE_READONLY_BUFFER,
} PickleOpcode;
// clang-format on

/* ---- module.c ---- */

Type *pickling_error(Vm *vm);
Type *unpickling_error(Vm *vm);

#define RAISE_PICKLING(vm, ...) raise_error_of(vm, pickling_error(vm), __VA_ARGS__)
#define RAISE_UNPICKLING(vm, ...) raise_error_of(vm, unpickling_error(vm), __VA_ARGS__)

/* The tables of copyreg. */
typedef struct Registries {
    Value reducers, extension_codes, extension_names, extension_cache;
} Registries;

const Registries *pickle_registries(Vm *vm);

/* ---- names.c: objects that are pickled as a module's name and their own ---- */

typedef struct GlobalName {
    Value module, name;
} GlobalName;

/* Where unpickling will find this very object, or PicklingError. `name` may be EMPTY. */
GlobalName global_name_of(Vm *vm, Value object, Value name);

/* Imports the module. A dotted name is followed only if `nested`. */
Value global_find(Vm *vm, GlobalName global, bool nested);

GlobalName global_to_python2(Vm *vm, GlobalName global);
GlobalName global_from_python2(Vm *vm, GlobalName global);

List *global_name_parts(Vm *vm, Value name);

/* ---- pickler.c and unpickler.c ---- */

extern const TypeSpec pickler_spec, unpickler_spec;
NativeFunction pickle_dump, pickle_dumps, pickle_load, pickle_loads;
