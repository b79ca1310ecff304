/* array.array: a growable sequence of machine numbers or characters.
 *
 * Converting a value to an item may run Python code that resizes the array, so an item is converted first, into an
 * Item, and len and data are read afterwards. */
#pragma once

#include "object/machine_number.h"
#include "object/object.h"

typedef struct ItemType {
    char code[2];
    uint8_t size;
    MachineClass class;
    bool is_character;
    const char *too_low, *too_high; /* OverflowError's messages */
} ItemType;

typedef struct Array {
    Object object;
    REF(char) data; /* never NULL */
    size_t len, capacity;
    size_t exports;
    const ItemType *type;
} Array;

/* An item's bytes, at the start. */
typedef uint64_t Item;

extern const TypeSpec array_spec;
extern const ItemType array_item_types[]; /* ends with an empty code */

/* NULL if there is no such code. */
const ItemType *array_item_type(uint32_t code);

/* The code in a str of one character, or TypeError about `argument`. */
uint32_t array_code_argument(Vm *vm, Value code, const char *argument);

/* With zeroed items. */
Array *array_new(Vm *vm, Type *class, const ItemType *type, size_t len);

Value array_load(Vm *vm, const Array *array, size_t index);
Item array_convert(Vm *vm, const ItemType *type, Value value);

/* Replaces `removed` items at `start` by `count` items, which may be the array's own only if they go at its end. */
void array_splice(Vm *vm, Array *array, size_t start, size_t removed, const void *items, size_t count);

void array_append_all(Vm *vm, Array *array, Value iterable);

/* Fills an empty array as the constructor does. */
void array_initialize(Vm *vm, Array *array, Value initializer);

Value array_repr(Vm *vm, Value self);

NativeFunction array_from_bytes, array_from_file, array_from_list, array_from_unicode;
NativeFunction array_to_bytes, array_to_file, array_to_list, array_to_unicode;
NativeFunction array_reduce, array_reconstruct;
