/* What marshal's reader and writer agree on. Each value opens with a tag; numbers are little-endian.
 *
 * The layout of a code object depends on a version of CPython that the data does not name. So that code of another
 * version survives dumps and loads, Krait puts TAG_VERSION and the version's number in front of it.
 *
 * The packed form is Krait's own too, and differs so that a function's body can be read alone, long after its module:
 *
 *     module   offset of the string table, root code, strings, string table (a count, then the offset of each)
 *     code     as in marshal, but with no file name and with the body last, behind its size
 *     str      TAG_PACKED_STR and an index into the table; there are no other references */
#pragma once

enum {
    TAG_NULL = '0',
    TAG_NONE = 'N',
    TAG_FALSE = 'F',
    TAG_TRUE = 'T',
    TAG_STOP_ITERATION = 'S',
    TAG_ELLIPSIS = '.',
    TAG_INT32 = 'i',
    TAG_INT64 = 'I',
    TAG_LONG = 'l',
    TAG_FLOAT_TEXT = 'f',
    TAG_FLOAT = 'g',
    TAG_COMPLEX_TEXT = 'x',
    TAG_COMPLEX = 'y',
    TAG_BYTES = 's',
    TAG_STR = 'u',
    TAG_INTERNED = 't',
    TAG_ASCII = 'a',
    TAG_ASCII_INTERNED = 'A',
    TAG_SHORT_ASCII = 'z',
    TAG_SHORT_ASCII_INTERNED = 'Z',
    TAG_TUPLE = '(',
    TAG_SHORT_TUPLE = ')',
    TAG_LIST = '[',
    TAG_DICT = '{',
    TAG_SET = '<',
    TAG_FROZENSET = '>',
    TAG_CODE = 'c',
    TAG_REFERENCE = 'r',
    TAG_SLICE = ':',        /* from 3.14 on */
    TAG_STRING_AGAIN = 'R', /* 2.7's: the number of an earlier TAG_INTERNED */
    TAG_VERSION = 'V',
    TAG_PACKED_STR = 'p',
    TAG_REFERABLE = 0x80, /* added to a tag: the value takes the next reference number */
};

enum { MARSHAL_MAX_DEPTH = 2000, LONG_DIGIT_BITS = 15 };
