/* float and complex. str() shows twelve digits, and a complex still has // and %. */
#include <math.h>

#include "base/float_text.h"
#include "object/arithmetic.h"
#include "object/format_spec.h"
#include "object/number_text.h"
#include "py2/adapt.h"
#include "py2/classes/classes.h"
#include "py2/numbers/numbers.h"
#include "py2/text/strings.h"

enum { STR_DIGITS = 12 };

static Str *with_twelve_digits(Vm *vm, double number, unsigned flags)
{
    char text[STR_DIGITS + 330];
    return str_from_ascii(vm, text, float_format(text, number, 'g', STR_DIGITS, flags));
}

/* ---- float ---- */

static void refuse_underscores(Vm *vm, Value value, const char *complaint)
{
    if (is_basestring(value) && memchr(text_of(value).data, '_', text_of(value).size))
        raise_error(vm, EXC_ValueError, complaint, value);
}

static Value float_create(Vm *vm, Value class, const Arg *arg)
{
    refuse_underscores(vm, arg[0].value, "invalid literal for float(): %S");
    if (as_type(class) != CORE_TYPE(vm, FLOAT) || !(type_of(vm, arg[0].value)->flags & TYPE_IS_CLASS) ||
        !type_of(vm, arg[0].value)->slots.to_float)
        return float_spec.create.function(vm, class, arg);

    Value number = type_of(vm, arg[0].value)->slots.to_float(vm, arg[0].value); /* which may be of a subclass */
    if (!is_float(number))
        raise_error(vm, EXC_TypeError, "__float__ returned non-float (type %T)", number);
    return number;
}

static Value float_str(Vm *vm, Value self)
{
    return to_value(with_twelve_digits(vm, as_float(self), FLOAT_ADD_DOT_ZERO));
}

static Hash float_hash_as_before(Vm *vm, Value self)
{
    return as_float(self) == -INFINITY ? -271828 : isnan(as_float(self)) ? 0 : float_hash(vm, self);
}

static Value float_power(Vm *vm, Value base, Value exponent)
{
    Value result = float_spec.slots.binary[BINARY_POWER](vm, base, exponent);

    if (is_complex(result))
        raise_error(vm, EXC_ValueError, "negative number cannot be raised to a fractional power");
    return result;
}

static Value float_truncate(Vm *vm, Value self)
{
    return integer_fit(vm, int_from_double(vm, as_float(self)));
}

static Value float_truncate_method(Vm *vm, Value self, const Arg *arg)
{
    return float_truncate(vm, self);
}

/* With neither a type nor a precision, the digits are str()'s. */
static Value format_like_str(Vm *vm, Value self, Str *specification, NativeFunction *format)
{
    FormatSpec spec = format_spec_parse(vm, specification, self, 0, '>');

    if (spec.no_negative_zero || spec.grouping == '_') /* They came with Python 3. */
        raise_error(vm, EXC_ValueError, "Invalid conversion specification");
    if (spec.alternate)
        raise_error(vm, EXC_ValueError, "Alternate form (#) not allowed in %T format specifier", self);
    if (specification->size && !spec.type && spec.precision < 0)
        specification = str_format(vm, "%U.%d", specification, STR_DIGITS);
    return specification->size ? format(vm, self, &(Arg){.str = specification}) : string_of(vm, self);
}

static Value float_format_as_before(Vm *vm, Value self, const Arg *arg)
{
    return format_like_str(vm, self, arg[0].str, float_format_method);
}

/* ---- complex ---- */

static Value complex_create(Vm *vm, Value class, const Arg *arg)
{
    const Args *args = arg[0].rest;
    Value first = args->count ? args->values[0] : NONE;
    Value method = is_classic_instance(vm, first) ? special_method(vm, first, NAME("__complex__")) : EMPTY;

    refuse_underscores(vm, first, "complex() arg is a malformed string");
    if (!method && !is_bytes(first))
        return method_call(vm, &complex_spec.create, NULL, class, args);

    Args rest = args_after_first(args);
    first = method ? call(vm, method, NO_ARGS) : to_value(string_as_text(vm, as_bytes(first)));
    return call_with_first(vm, native_new(vm, &complex_spec.create, class), first, &rest);
}

static Value complex_str(Vm *vm, Value self)
{
    const Complex *number = as_complex(self);

    if (number->real == 0 && !signbit(number->real))
        return to_value(str_format(vm, "%Uj", with_twelve_digits(vm, number->imaginary, 0)));
    return to_value(str_format(vm, "(%U%Uj)", with_twelve_digits(vm, number->real, 0),
                               with_twelve_digits(vm, number->imaginary, FLOAT_SIGN)));
}

static Value complex_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (op != COMPARE_EQ && op != COMPARE_NE && (is_int(other) || is_float(other) || is_complex(other)))
        raise_error(vm, EXC_TypeError, "no ordering relation is defined for complex numbers");
    return complex_spec.slots.compare(vm, self, other, op);
}

static Value complex_floor_divide(Vm *vm, Value left, Value right)
{
    Value quotient = complex_spec.slots.binary[BINARY_TRUE_DIVIDE](vm, left, right);
    return is_complex(quotient) ? complex_new(vm, floor(as_complex(quotient)->real), 0) : quotient;
}

static Value complex_remainder(Vm *vm, Value left, Value right)
{
    BinarySlot *const *arithmetic = complex_spec.slots.binary;
    Value quotient = complex_floor_divide(vm, left, right);

    if (quotient == NOT_IMPLEMENTED)
        return quotient;
    return arithmetic[BINARY_SUBTRACT](vm, left, arithmetic[BINARY_MULTIPLY](vm, right, quotient));
}

static Value complex_divmod(Vm *vm, Value left, Value right)
{
    Value quotient = complex_floor_divide(vm, left, right);
    return quotient == NOT_IMPLEMENTED ? quotient : TUPLE(vm, quotient, complex_remainder(vm, left, right));
}

static Value complex_refuse_int(Vm *vm, Value self)
{
    raise_error(vm, EXC_TypeError, "can't convert complex to int");
}

static Value complex_refuse_float(Vm *vm, Value self)
{
    raise_error(vm, EXC_TypeError, "can't convert complex to float");
}

static Value complex_format_as_before(Vm *vm, Value self, const Arg *arg)
{
    return format_like_str(vm, self, arg[0].str, complex_format_method);
}

static const Method float_methods[] = {
    NUMBER_METHODS,
    {"__trunc__()", float_truncate_method, "The integer that is left without the fraction."},
    {"__format__(format_spec: str, /)", float_format_as_before, "The number as text, laid out as format_spec says."},
    {0},
};

static const Method complex_methods[] = {
    NUMBER_METHODS,
    {"__format__(format_spec: str, /)", complex_format_as_before, "The number as text, laid out as format_spec says."},
    {0},
};

const Adaptation real_adaptations[] = {
    {
        "float",
        {
            .create = {"float(x = 0.0)", float_create, "A floating-point number, from a number or from text."},
            .slots = {.str = float_str,
                      .hash = float_hash_as_before,
                      .binary = {[BINARY_POWER] = float_power},
                      .to_int = float_truncate},
            .methods = float_methods,
        },
        .removed = "__ceil__ __floor__ __round__",
    },
    {
        "complex",
        {
            .create = {"complex(*args, **)", complex_create, "A complex number, from its two parts or from text."},
            .slots = {.str = complex_str,
                      .compare = complex_compare,
                      .binary = {[BINARY_FLOOR_DIVIDE] = complex_floor_divide,
                                 [BINARY_REMAINDER] = complex_remainder,
                                 [BINARY_DIVMOD] = complex_divmod},
                      .to_int = complex_refuse_int,
                      .to_float = complex_refuse_float},
            .methods = complex_methods,
        },
    },
    {0},
};
