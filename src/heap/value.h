/* A value is one 64-bit word, and `is` is word equality.
 *
 *     ...xx1   a 63-bit int
 *     ...x10   a float, its bits rotated so that two exponent bits serve as the tag
 *     ...100   None, False, True, NotImplemented or Ellipsis
 *     ...000   a pointer to an Object, or EMPTY
 *
 * An int that fits 63 bits is never boxed, nor is a float that can tag itself, except as an instance of a subclass. */
#pragma once

#include "base/compiler.h"

typedef struct OpaqueValue *Value;

typedef struct Vm Vm;
typedef struct Shape Shape;
typedef struct Type Type;
typedef struct Tracer Tracer;
typedef struct Str Str;
typedef struct Bytes Bytes;
typedef struct Tuple Tuple;
typedef struct List List;
typedef struct Dict Dict;
typedef struct Code Code;
typedef struct Function Function;
typedef struct Module Module;
typedef struct Frame Frame;

/* Fields of heap objects are const, so a store that skips the write barrier (gc_store, gc_set) does not compile. */
typedef const Value Field;
#define REF(Struct) Struct *const

#define VALUE_FROM_BITS(bits) ((Value)(uintptr_t)(bits))

/* Not a Python value: an unbound variable, an absent argument, a missing key, the end of an iteration. */
#define EMPTY ((Value)0)
#define NONE VALUE_FROM_BITS(0x04)
#define FALSE VALUE_FROM_BITS(0x0c)
#define TRUE VALUE_FROM_BITS(0x1c)
#define NOT_IMPLEMENTED VALUE_FROM_BITS(0x14)
#define ELLIPSIS VALUE_FROM_BITS(0x24)

#define SMALL_INT_MAX (INT64_MAX >> 1)
#define SMALL_INT_MIN (INT64_MIN >> 1)

/* The types that every VM makes at once. Each has a `name_spec`, and a kind that its instances carry. */
#define CORE_TYPES(X)                   \
    X(OBJECT, object)                   \
    X(TYPE, type)                       \
    X(SHAPE, shape)                     \
    X(ATTRIBUTES, attributes)           \
    X(NONE, none)                       \
    X(NOT_IMPLEMENTED, not_implemented) \
    X(ELLIPSIS, ellipsis)               \
    X(INT, int)                         \
    X(BOOL, bool)                       \
    X(FLOAT, float)                     \
    X(COMPLEX, complex)                 \
    X(STR, str)                         \
    X(BYTES, bytes)                     \
    X(BYTEARRAY, bytearray)             \
    X(TUPLE, tuple)                     \
    X(LIST, list)                       \
    X(DICT, dict)                       \
    X(SET, set)                         \
    X(FROZENSET, frozenset)             \
    X(RANGE, range)                     \
    X(SLICE, slice)                     \
    X(LIST_ITERATOR, list_iterator)     \
    X(TUPLE_ITERATOR, tuple_iterator)   \
    X(RANGE_ITERATOR, range_iterator)   \
    X(ENUMERATE, enumerate)             \
    X(ZIP, zip)                         \
    X(CODE, code)                       \
    X(CELL, cell)                       \
    X(FUNCTION, function)               \
    X(BOUND_METHOD, bound_method)       \
    X(NATIVE, native)                   \
    X(NATIVE_METHOD, native_method)     \
    X(PROPERTY, property)               \
    X(MODULE, module)                   \
    X(GENERATOR, generator)             \
    X(COROUTINE, coroutine)             \
    X(ASYNC_GENERATOR, async_generator) \
    X(EXCEPTION, base_exception)

typedef enum Kind {
#define X(NAME, name) KIND_##NAME,
    CORE_TYPES(X)
#undef X
        KIND_COUNT,
    KIND_DERIVED = 0x80, /* added to the kind of the nearest core base in instances of every other type */
} Kind;

/* Every object opens with one word: its kind, the collector's flags, and its shape in the upper 48 bits. */
typedef union Object {
    uint64_t header;
    struct {
        uint8_t kind;
        uint8_t gc_flags;
    };
} Object;

ALWAYS_INLINE uint64_t value_bits(Value value)
{
    return (uintptr_t)value;
}

/* Also true of EMPTY. */
ALWAYS_INLINE bool is_object(Value value)
{
    return (value_bits(value) & 7) == 0;
}

ALWAYS_INLINE Object *as_object(Value value)
{
    return (Object *)value;
}

/* NULL gives EMPTY. */
ALWAYS_INLINE Value to_value(const void *object)
{
    return (Value)object;
}

ALWAYS_INLINE Value to_value_or_none(const void *object)
{
    return object ? to_value(object) : NONE;
}

ALWAYS_INLINE Shape *shape_of(const void *object)
{
    return (Shape *)(uintptr_t)(((const Object *)object)->header >> 16);
}

/* An instance of the core type or of a subclass. */
ALWAYS_INLINE bool has_kind(Value value, Kind kind)
{
    return is_object(value) && (as_object(value)->kind & ~KIND_DERIVED) == kind;
}

ALWAYS_INLINE bool has_exact_kind(Value value, Kind kind)
{
    return is_object(value) && as_object(value)->kind == kind;
}

/* Defines is_name (subclasses too), is_exact_name and as_name. */
#define DEFINE_KIND(name, Struct, kind)             \
    ALWAYS_INLINE bool is_##name(Value value)       \
    {                                               \
        return has_kind(value, kind);               \
    }                                               \
    ALWAYS_INLINE bool is_exact_##name(Value value) \
    {                                               \
        return has_exact_kind(value, kind);         \
    }                                               \
    ALWAYS_INLINE Struct *as_##name(Value value)    \
    {                                               \
        assert(is_##name(value));                   \
        return (Struct *)value;                     \
    }

ALWAYS_INLINE Value bool_value(bool flag)
{
    return VALUE_FROM_BITS(value_bits(FALSE) | (uint64_t)flag << 4);
}

ALWAYS_INLINE bool is_bool(Value value)
{
    return (value_bits(value) | 0x10) == value_bits(TRUE);
}

ALWAYS_INLINE bool is_small_int(Value value)
{
    return value_bits(value) & 1;
}

ALWAYS_INLINE bool both_small_ints(Value left, Value right)
{
    return value_bits(left) & value_bits(right) & 1;
}

ALWAYS_INLINE bool fits_small_int(int64_t number)
{
    return number >= SMALL_INT_MIN && number <= SMALL_INT_MAX;
}

/* The number must fit; int_from_int64 takes any. */
ALWAYS_INLINE Value small_int(int64_t number)
{
    return VALUE_FROM_BITS((uint64_t)number << 1 | 1);
}

ALWAYS_INLINE int64_t as_small_int(Value value)
{
    return (int64_t)value_bits(value) >> 1;
}

/* Moves the exponents of zero, infinity and about 1e-38 to 1e38 to where their second and third bits read 10. */
#define SMALL_FLOAT_BIAS (5ULL << 59)

ALWAYS_INLINE bool is_small_float(Value value)
{
    return ((value_bits(value) - 2) & 3) == 0;
}

ALWAYS_INLINE bool both_small_floats(Value left, Value right)
{
    return (((value_bits(left) - 2) | (value_bits(right) - 2)) & 3) == 0;
}

ALWAYS_INLINE double as_small_float(Value value)
{
    uint64_t bits = (value_bits(value) >> 4 | value_bits(value) << 60) - SMALL_FLOAT_BIAS;
    double number;

    memcpy(&number, &bits, sizeof number);
    return number;
}

/* False if the number needs a box. A NaN always does, because each has an identity. */
ALWAYS_INLINE bool try_small_float(double number, Value *result)
{
    uint64_t bits;

    memcpy(&bits, &number, sizeof bits);
    bits += SMALL_FLOAT_BIAS;
    *result = VALUE_FROM_BITS(bits << 4 | bits >> 60);
    return LIKELY(is_small_float(*result)) && LIKELY(!__builtin_isnan(number));
}
