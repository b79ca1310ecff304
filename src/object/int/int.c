/* The int and bool types: their slots and methods, over the arithmetic in this folder. */
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/int/limbs.h"
#include "object/number_text.h"
#include "object/object.h"

/* ---- Slots ---- */

static Value int_divmod_pair(Vm *vm, Value left, Value right)
{
    Value remainder, quotient = int_divmod(vm, left, right, &remainder);
    return TUPLE(vm, quotient, remainder);
}

#define INT_OPERATORS(X)                     \
    X(BINARY_ADD, int_add)                   \
    X(BINARY_SUBTRACT, int_subtract)         \
    X(BINARY_MULTIPLY, int_multiply)         \
    X(BINARY_FLOOR_DIVIDE, int_floor_divide) \
    X(BINARY_TRUE_DIVIDE, int_true_divide)   \
    X(BINARY_REMAINDER, int_remainder)       \
    X(BINARY_DIVMOD, int_divmod_pair)        \
    X(BINARY_POWER, int_power)               \
    X(BINARY_LEFT_SHIFT, int_left_shift)     \
    X(BINARY_RIGHT_SHIFT, int_right_shift)   \
    X(BINARY_AND, int_and)                   \
    X(BINARY_OR, int_or)                     \
    X(BINARY_XOR, int_xor)

#define DEFINE_SLOT(op, function)                                                           \
    static Value function##_slot(Vm *vm, Value left, Value right)                           \
    {                                                                                       \
        return is_int(left) && is_int(right) ? function(vm, left, right) : NOT_IMPLEMENTED; \
    }
#define SLOT_ENTRY(op, function) [op] = function##_slot,

INT_OPERATORS(DEFINE_SLOT)

static Value int_modular_power_slot(Vm *vm, Value base, Value exponent, Value modulus)
{
    if (modulus == NONE)
        return int_power_slot(vm, base, exponent);
    if (!is_int(base) || !is_int(exponent) || !is_int(modulus))
        return NOT_IMPLEMENTED;
    return int_modular_power(vm, base, exponent, modulus);
}

static Value int_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    return is_int(other) ? bool_value(order_satisfies(int_order(self, other), op)) : NOT_IMPLEMENTED;
}

static Value int_repr(Vm *vm, Value self)
{
    return to_value(int_to_str(vm, self, 10));
}

static Hash int_hash_slot(Vm *vm, Value self)
{
    return int_hash(self);
}

static bool int_truth(Vm *vm, Value self)
{
    return int_sign(self) != 0;
}

static Value int_to_float(Vm *vm, Value self)
{
    return float_new(vm, int_to_double(vm, self));
}

/* ---- Construction ---- */

static Value read_in_base(Vm *vm, Value text, Value base_object)
{
    if (!text)
        raise_error(vm, EXC_TypeError, "int() missing string argument");
    ptrdiff_t base = to_ptrdiff_clamped(vm, base_object);
    if ((base != 0 && base < 2) || base > 36)
        raise_error(vm, EXC_ValueError, "int() base must be >= 2 and <= 36, or 0");
    if (!is_str(text) && !is_bytes(text) && !is_bytearray(text))
        raise_error(vm, EXC_TypeError, "int() can't convert non-string with explicit base");
    return int_from_text_object(vm, text, (int)base);
}

static Value int_create(Vm *vm, Value self, const Arg *arg)
{
    Value source = arg[0].value, base = arg[1].value;
    Value number = base ? read_in_base(vm, source, base) : source ? to_int(vm, source) : small_int(0);

    if (as_type(self) == CORE_TYPE(vm, INT))
        return number;
    INT_VIEW(view, number);
    BigInt *instance = object_new_sized(vm, as_type(self), sizeof(BigInt) + view.count * sizeof(Limb));
    memcpy(instance->limbs, view.limbs, view.count * sizeof(Limb));
    instance->signed_count = view.negative ? -(ptrdiff_t)view.count : (ptrdiff_t)view.count;
    return to_value(instance);
}

/* ---- Methods ---- */

static bool is_little_endian(Vm *vm, const Str *byte_order)
{
    if (str_equals_text(byte_order, "little"))
        return true;
    if (!str_equals_text(byte_order, "big"))
        raise_error(vm, EXC_ValueError, "byteorder must be either 'little' or 'big'");
    return false;
}

static Value int_to_bytes_method(Vm *vm, Value self, const Arg *arg)
{
    bool little_endian = is_little_endian(vm, arg[1].str), is_signed = arg[2].flag;

    if (arg[0].index < 0)
        raise_error(vm, EXC_ValueError, "length argument must be non-negative");
    if (!is_signed && int_sign(self) < 0)
        raise_error(vm, EXC_OverflowError, "can't convert negative int to unsigned");
    Bytes *bytes = bytes_new(vm, NULL, (size_t)arg[0].index);
    if (!int_to_bytes(self, (uint8_t *)bytes->data, bytes->size, little_endian, is_signed))
        raise_error(vm, EXC_OverflowError, "int too big to convert");
    return to_value(bytes);
}

/* As bytes(source), except that an int is not taken as a length. */
static Span bytes_of(Vm *vm, Value source)
{
    if (!is_exact_bytes(source) && !is_exact_bytearray(source)) {
        bool converts = has_buffer(vm, source) || lookup_special(vm, source, NAME("__bytes__"));
        if (!converts && (is_str(source) || !is_iterable(vm, source)))
            raise_error(vm, EXC_TypeError, "cannot convert '%T' object to bytes", source);
        source = CALL(vm, to_value(CORE_TYPE(vm, BYTES)), converts ? source : get_iter(vm, source));
    }
    return buffer_span(vm, source);
}

static Value int_from_bytes_method(Vm *vm, Value self, const Arg *arg)
{
    bool little_endian = is_little_endian(vm, arg[1].str);
    Span bytes = bytes_of(vm, arg[0].value);
    Value number = int_from_bytes(vm, (const uint8_t *)bytes.data, bytes.size, little_endian, arg[2].flag);

    return as_type(self) == CORE_TYPE(vm, INT) ? number : CALL(vm, self, number);
}

static Value int_bit_length_method(Vm *vm, Value self, const Arg *arg)
{
    return small_int((int64_t)int_bit_length(self));
}

static Value int_bit_count(Vm *vm, Value self, const Arg *arg)
{
    INT_VIEW(view, self);
    return small_int((int64_t)mpn_popcount(view.limbs, (mp_size_t)MAX(view.count, 1)));
}

static Value int_itself(Vm *vm, Value self, const Arg *arg)
{
    return int_exact(vm, self);
}

static Value int_is_integer(Vm *vm, Value self, const Arg *arg)
{
    return TRUE;
}

static Value int_as_integer_ratio(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, int_exact(vm, self), small_int(1));
}

static Value int_round(Vm *vm, Value self, const Arg *arg)
{
    Value places = arg[0].value == NONE ? small_int(0) : to_index(vm, arg[0].value), rest;

    if (int_sign(places) >= 0)
        return int_exact(vm, self);
    Value zeroes = int_negate(vm, places);
    if (int_order(zeroes, small_int((int64_t)int_bit_length(self))) > 0)
        return small_int(0);
    Value unit = int_power(vm, small_int(10), zeroes), units = int_divmod(vm, self, unit, &rest);
    int past_half = int_order(int_add(vm, rest, rest), unit);
    if (past_half > 0 || (past_half == 0 && (int_low_bits(units) & 1)))
        units = int_add(vm, units, small_int(1));
    return int_multiply(vm, units, unit);
}

static Value int_new_arguments(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, int_exact(vm, self));
}

static Value int_size(Vm *vm, Value self, const Arg *arg)
{
    INT_VIEW(view, self);
    return small_int((int64_t)(sizeof(BigInt) + MAX(view.count, 1) * sizeof(Limb)));
}

static Value int_imaginary(Vm *vm, Value self)
{
    return small_int(0);
}

static Value int_denominator(Vm *vm, Value self)
{
    return small_int(1);
}

static const Method int_methods[] = {
    {"as_integer_ratio()", int_as_integer_ratio, "The number as a fraction.\n\n>>> (-7).as_integer_ratio()\n(-7, 1)"},
    {"bit_count()", int_bit_count,
     "The number of ones in the binary form of abs(self).\n\n>>> (0b1101).bit_count()\n3"},
    {"bit_length()", int_bit_length_method,
     "The number of digits in the binary form of abs(self); 0 for zero.\n\n>>> (255).bit_length()\n8"},
    {"conjugate()", int_itself, "The number itself, as it has no imaginary part."},
    {"is_integer()", int_is_integer, "Always True; float has a method of the same name."},
    {"to_bytes(length: index = 1, byteorder: str = 'big', *, signed: bool = False)", int_to_bytes_method,
     "The number as length bytes, in two's complement if signed. OverflowError if it does not fit."},
    {"@classmethod from_bytes(bytes, byteorder: str = 'big', *, signed: bool = False)", int_from_bytes_method,
     "The number that the bytes stand for, in two's complement if signed."},
    {"__ceil__()", int_itself, "The number itself."},
    {"__floor__()", int_itself, "The number itself."},
    {"__trunc__()", int_itself, "The number itself."},
    {"__round__(ndigits = None, /)", int_round, "The nearest multiple of 10 ** -ndigits; a tie goes to the even one."},
    {"__format__(format_spec: str, /)", int_format_method, "The number as text, laid out as format_spec says."},
    {"__getnewargs__()", int_new_arguments, "What pickle passes to the constructor."},
    {"__sizeof__()", int_size, "The size in memory, in bytes."},
    {0},
};

static const Accessor int_accessors[] = {
    {"real", int_exact, NULL, "The number itself."},
    {"imag", int_imaginary, NULL, "Always 0."},
    {"numerator", int_exact, NULL, "The number itself."},
    {"denominator", int_denominator, NULL, "Always 1."},
    {0},
};

const TypeSpec int_spec = {
    .name = "int",
    .size = sizeof(BigInt),
    .flags = TYPE_SUBCLASSABLE | TYPE_VARIABLE_SIZE | TYPE_MATCHES_SELF,
    .create = {"int(x = ?, /, base = ?)", int_create,
               "A whole number of any size, made by truncating a number or by reading text.\n\n"
               "base is 2 to 36, or 0 to follow the prefixes of Python's literals. It is 10 if left out.\n\n"
               ">>> int('0x1f', 0)\n31"},
    .slots =
        {
            .repr = int_repr,
            .hash = int_hash_slot,
            .compare = int_compare,
            .truth = int_truth,
            .binary = {INT_OPERATORS(SLOT_ENTRY)},
            .modular_power = int_modular_power_slot,
            .unary = {[UNARY_NEGATIVE] = int_negate,
                      [UNARY_POSITIVE] = int_exact,
                      [UNARY_INVERT] = int_invert,
                      [UNARY_ABSOLUTE] = int_absolute},
            .to_index = int_exact,
            .to_int = int_exact,
            .to_float = int_to_float,
        },
    .methods = int_methods,
    .accessors = int_accessors,
};

/* ---- bool ---- */

static Value bool_create(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(value_truth(vm, arg[0].value));
}

static Value bool_repr(Vm *vm, Value self)
{
    return to_value(self == TRUE ? NAME("True") : NAME("False"));
}

static Value bool_and(Vm *vm, Value left, Value right)
{
    return is_bool(left) && is_bool(right) ? bool_value(left == TRUE && right == TRUE) : int_and_slot(vm, left, right);
}

static Value bool_or(Vm *vm, Value left, Value right)
{
    return is_bool(left) && is_bool(right) ? bool_value(left == TRUE || right == TRUE) : int_or_slot(vm, left, right);
}

static Value bool_xor(Vm *vm, Value left, Value right)
{
    return is_bool(left) && is_bool(right) ? bool_value(left != right) : int_xor_slot(vm, left, right);
}

static Value bool_invert(Vm *vm, Value self)
{
    warn(vm, EXC_DeprecationWarning, 1,
         "Bitwise inversion '~' on bool is deprecated and will be removed in Python 3.16. This returns the bitwise "
         "inversion of the underlying int object and is usually not what you expect from negating a bool. Use the "
         "'not' operator for boolean negation or ~int(x) if you really want the bitwise inversion of the underlying "
         "int.");
    return int_invert(vm, self);
}

const TypeSpec bool_spec = {
    .name = "bool",
    .base = &int_spec,
    .flags = TYPE_VARIABLE_SIZE | TYPE_MATCHES_SELF,
    .create = {"bool(object = False, /)", bool_create, "The truth of an object: True or False, which equal 1 and 0."},
    .slots =
        {
            .repr = bool_repr,
            .binary = {[BINARY_AND] = bool_and, [BINARY_OR] = bool_or, [BINARY_XOR] = bool_xor},
            .unary = {[UNARY_INVERT] = bool_invert},
        },
};
