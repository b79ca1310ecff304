/* What bytes and bytearray share beyond the methods of all text. */
#pragma once

#include "object/text/text.h"

/* What the constructors make of (source, encoding, errors), as an object of this kind. For bytes it may be an instance
 * of a subclass that the source supplied. */
Value bytes_from_arguments(Vm *vm, Kind kind, const Arg *arg);

/* Adds each int of an iterable. */
void bytes_add_items(Vm *vm, Builder *builder, Value iterable, const char *complaint);

/* The buffer of the right operand of + or +=. */
Span bytes_operand(Vm *vm, Value self, Value other);

Value bytes_concat(Vm *vm, Value self, Value other);
Value bytes_remainder(Vm *vm, Value left, Value right);
Value bytes_compare(Vm *vm, Value self, Value other, CompareOp op);

NativeFunction bytes_join, bytes_decode, bytes_hex, bytes_fromhex, bytes_translate, bytes_maketrans;

// clang-format off
#define BYTES_METHODS                                                                                                  \
    TEXT_METHODS("b' '"),                                                                                              \
    {"replace(old, new, count: index = -1, /)", text_replace, "A copy with new for each old, or the first count."},    \
    {"join(iterable_of_bytes, /)", bytes_join, "The items of an iterable, with these bytes between each two."},        \
    {"decode(encoding: text = 'utf-8', errors: text = 'strict')", bytes_decode,                                        \
     "The bytes as text. errors names the handler for bytes that the encoding forbids."},                              \
    {"hex(sep = ?, bytes_per_sep: int = 1)", bytes_hex,                                                                \
     "Two hexadecimal digits a byte, with sep between groups counted from the end, or the start if negative.\n\n"      \
     ">>> b'\\xca\\xfe\\x01'.hex(':', 2)\n'ca:fe01'"},                                                                 \
    {"@classmethod fromhex(string: str, /)", bytes_fromhex, "Read pairs of hexadecimal digits, ignoring space."},      \
    {"translate(table, /, delete = b'')", bytes_translate,                                                     \
     "A copy without the bytes in delete, and with the rest looked up in table unless it is None."},                   \
    {"@staticmethod maketrans(frm: buffer, to: buffer, /)", bytes_maketrans,                                           \
     "A table for translate that maps each byte of frm to that of to."}
// clang-format on
