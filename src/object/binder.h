/* The one argument binder, for native and Python functions.
 *
 * A native function is a row: a signature in Python's syntax, a C function and a docstring.
 *
 *     {"split(sep = None, maxsplit: index = -1)", str_split, "..."}
 *     {"@classmethod fromkeys(iterable, value = None, /)", ...}      self is the class; also @staticmethod
 *     {"print(*values, sep = ' ', file = None)", ...}
 *
 * The function gets one Arg for each parameter, in order. A default is an int, float, str or bytes literal, None, True,
 * False, (), or `?` for "may be left out", which gives EMPTY, NULL or 0. An annotation picks the conversion:
 *
 *     (none)                 .value
 *     index                  .index   by __index__; OverflowError past ptrdiff_t
 *     bound                  .index   as a slice bound: clamped, and None gives the default; MAX is PTRDIFF_MAX
 *     int                    .index   by __index__; OverflowError past a C int
 *     bool                   .flag    its truth
 *     float                  .real    by __float__ or __index__
 *     str bytes tuple list dict type code       the pointer, checked; with `str | None` and so on, None gives NULL
 *     text                   .text    a str as a C string of valid UTF-8; `text | None` gives NULL for None
 *     buffer                 .span    a contiguous bytes-like object, which can't be resized or closed during the call
 *     writable               .span    a writable one
 *     *name                  .rest    the other positional arguments
 *     **name                 .dict    the other keyword arguments in a new dict, or NULL if there are none
 *     *name, **              .rest    the other positional and all keyword arguments, untouched, to pass on
 *
 * self is the instance for a method (its type already checked), the class for a constructor or class method, and the
 * module for a module's function. */
#pragma once

#include "heap/value.h"

/* The arguments of a call: `count` positional values, then one value for each name in `keywords`. */
typedef struct Args {
    const Value *values;
    size_t count;
    Tuple *keywords; /* of distinct strs; NULL, never empty, if there are none */
} Args;

#define ARGS(...) \
    (&(const Args){(const Value[]){__VA_ARGS__}, sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value), NULL})
#define NO_ARGS (&(const Args){NULL, 0, NULL})

/* Bytes that someone else owns. If they are in the heap, the pointer keeps them even if their owner is resized. */
typedef struct Span {
    char *data;
    size_t size;
} Span;

typedef union Arg {
    Value value;
    ptrdiff_t index;
    bool flag;
    double real;
    Str *str;
    Bytes *bytes;
    Tuple *tuple;
    List *list;
    Dict *dict;
    Type *type;
    Code *code;
    const char *text;
    const Span *span;
    const Args *rest;
} Arg;

typedef Value NativeFunction(Vm *vm, Value self, const Arg *arg);

/* Tables of these end with {0}. */
typedef struct Method {
    const char *signature;
    NativeFunction *function;
    const char *doc;
} Method;

/* A parsed row. Each VM parses a row at its first call. */
typedef struct Signature Signature;

/* Binds and calls. `owner` (or NULL) qualifies the name in error messages. */
Value method_call(Vm *vm, const Method *method, Type *owner, Value self, const Args *args);

/* Fills a Python function's parameters, locals[0..code_parameter_count), which start out EMPTY and which the collector
 * can see. If `first` is not EMPTY it goes before the arguments. */
void bind_function(Vm *vm, Function *function, Value first, const Args *args, Value *locals);
