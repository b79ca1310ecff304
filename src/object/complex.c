/* complex: a pair of doubles. The arithmetic is spelled out, because C's treats infinities differently. */
#include "base/float_text.h"
#include "object/arithmetic.h"
#include "object/number_text.h"
#include "object/object.h"

#include <math.h>

Value complex_new(Vm *vm, double real, double imaginary)
{
    Complex *number = heap_object(vm, KIND_COMPLEX, sizeof(Complex));
    number->real = real;
    number->imaginary = imaginary;
    return to_value(number);
}

static Value complex_from_parts(Vm *vm, ComplexParts parts)
{
    return complex_new(vm, parts.real, parts.imaginary);
}

static ComplexParts parts_of(Value number)
{
    return (ComplexParts){as_complex(number)->real, as_complex(number)->imaginary};
}

static bool is_zero(ComplexParts z)
{
    return z.real == 0 && z.imaginary == 0;
}

/* ---- Arithmetic ---- */

static ComplexParts multiply(ComplexParts x, ComplexParts y)
{
    return (ComplexParts){x.real * y.real - x.imaginary * y.imaginary, x.real * y.imaginary + x.imaginary * y.real};
}

/* Smith's method: scaling by the divisor's larger part avoids needless overflow. */
static ComplexParts divide(Vm *vm, ComplexParts x, ComplexParts y, const char *zero_message)
{
    if (is_zero(y))
        raise_error(vm, EXC_ZeroDivisionError, "%s", zero_message);
    if (fabs(y.real) >= fabs(y.imaginary)) {
        double ratio = y.imaginary / y.real, scale = y.real + y.imaginary * ratio;
        return (ComplexParts){(x.real + x.imaginary * ratio) / scale, (x.imaginary - x.real * ratio) / scale};
    }
    double ratio = y.real / y.imaginary, scale = y.real * ratio + y.imaginary;
    return (ComplexParts){(x.real * ratio + x.imaginary) / scale, (x.imaginary * ratio - x.real) / scale};
}

static const char zero_power_message[] = "0.0 to a negative or complex power";

static ComplexParts whole_power(Vm *vm, ComplexParts base, int exponent)
{
    const ComplexParts one = {1, 0};
    ComplexParts result = one;

    for (int bits = exponent < 0 ? -exponent : exponent; bits; bits >>= 1) {
        if (bits & 1)
            result = multiply(result, base);
        base = multiply(base, base);
    }
    return exponent < 0 ? divide(vm, one, result, zero_power_message) : result;
}

static ComplexParts polar_power(Vm *vm, ComplexParts base, ComplexParts exponent)
{
    if (is_zero(base)) {
        if (exponent.imaginary != 0 || exponent.real < 0)
            raise_error(vm, EXC_ZeroDivisionError, zero_power_message);
        return (ComplexParts){0, 0};
    }
    double radius = hypot(base.real, base.imaginary), angle = atan2(base.imaginary, base.real);
    double length = pow(radius, exponent.real), phase = angle * exponent.real;
    if (exponent.imaginary != 0) {
        length /= exp(angle * exponent.imaginary);
        phase += exponent.imaginary * log(radius);
    }
    return (ComplexParts){length * cos(phase), length * sin(phase)};
}

Value complex_power(Vm *vm, ComplexParts base, ComplexParts exponent)
{
    bool is_small_whole =
        exponent.imaginary == 0 && fabs(exponent.real) <= 100 && exponent.real == floor(exponent.real);
    ComplexParts result = is_small_whole ? whole_power(vm, base, (int)exponent.real) : polar_power(vm, base, exponent);

    if (isinf(result.real) || isinf(result.imaginary))
        raise_error(vm, EXC_OverflowError, "complex exponentiation");
    return complex_from_parts(vm, result);
}

/* ---- Slots ---- */

ALWAYS_INLINE bool read_operand(Vm *vm, Value operand, ComplexParts *z)
{
    if (is_complex(operand))
        *z = parts_of(operand);
    else if (is_float(operand))
        *z = (ComplexParts){as_float(operand), 0};
    else if (is_int(operand))
        *z = (ComplexParts){int_to_double(vm, operand), 0};
    else
        return false;
    return true;
}

/* A slot whose result is an expression of the ComplexParts x and y. */
#define COMPLEX_SLOT(name, result)                                                                     \
    static Value name(Vm *vm, Value left, Value right)                                                 \
    {                                                                                                  \
        ComplexParts x, y;                                                                             \
        return read_operand(vm, left, &x) && read_operand(vm, right, &y) ? (result) : NOT_IMPLEMENTED; \
    }

COMPLEX_SLOT(complex_add, complex_new(vm, x.real + y.real, x.imaginary + y.imaginary))
COMPLEX_SLOT(complex_subtract, complex_new(vm, x.real - y.real, x.imaginary - y.imaginary))
COMPLEX_SLOT(complex_multiply, complex_from_parts(vm, multiply(x, y)))
COMPLEX_SLOT(complex_divide, complex_from_parts(vm, divide(vm, x, y, "complex division by zero")))
COMPLEX_SLOT(complex_power_slot, complex_power(vm, x, y))

static Value complex_modular_power(Vm *vm, Value base, Value exponent, Value modulus)
{
    ComplexParts x, y;

    if (!read_operand(vm, base, &x) || !read_operand(vm, exponent, &y))
        return NOT_IMPLEMENTED;
    if (modulus != NONE)
        raise_error(vm, EXC_ValueError, "complex modulo");
    return complex_power(vm, x, y);
}

static Value complex_exact(Vm *vm, Value self)
{
    return is_exact_complex(self) ? self : complex_from_parts(vm, parts_of(self));
}

static Value complex_negate(Vm *vm, Value self)
{
    return complex_new(vm, -as_complex(self)->real, -as_complex(self)->imaginary);
}

static Value complex_absolute(Vm *vm, Value self)
{
    ComplexParts z = parts_of(self);
    double length = hypot(z.real, z.imaginary);

    if (isinf(length) && isfinite(z.real) && isfinite(z.imaginary))
        raise_error(vm, EXC_OverflowError, "absolute value too large");
    return float_new(vm, length);
}

static bool complex_truth(Vm *vm, Value self)
{
    return !is_zero(parts_of(self));
}

static Value complex_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    ComplexParts z = parts_of(self), w;
    bool equal;

    if (op != COMPARE_EQ && op != COMPARE_NE)
        return NOT_IMPLEMENTED;
    if (is_int(other))
        equal = z.imaginary == 0 && !isnan(z.real) && int_order_double(other, z.real) == 0;
    else if (read_operand(vm, other, &w))
        equal = z.real == w.real && z.imaginary == w.imaginary;
    else
        return NOT_IMPLEMENTED;
    return bool_value(equal == (op == COMPARE_EQ));
}

static uint64_t part_hash(Vm *vm, Value self, double part)
{
    return (uint64_t)(isnan(part) ? identity_hash(vm, self) : double_hash(part));
}

static Hash complex_hash(Vm *vm, Value self)
{
    enum { IMAGINARY_WEIGHT = 1000003 }; /* sys.hash_info.imag */
    ComplexParts z = parts_of(self);
    Hash hash = (Hash)(part_hash(vm, self, z.real) + IMAGINARY_WEIGHT * part_hash(vm, self, z.imaginary));

    return hash == -1 ? -2 : hash;
}

static Value complex_repr(Vm *vm, Value self)
{
    ComplexParts z = parts_of(self);
    char real[FLOAT_REPR_SIZE], imaginary[FLOAT_REPR_SIZE];

    if (z.real == 0 && !signbit(z.real)) {
        float_format(imaginary, z.imaginary, 'r', 0, 0);
        return to_value(str_format(vm, "%sj", imaginary));
    }
    float_format(real, z.real, 'r', 0, 0);
    float_format(imaginary, z.imaginary, 'r', 0, FLOAT_SIGN);
    return to_value(str_format(vm, "(%s%sj)", real, imaginary));
}

/* ---- Construction ---- */

/* Reads a float with or without a j after it, or a j with at most a sign before it. False if there is neither. */
static bool read_term(Span *text, double *number, bool *is_imaginary)
{
    size_t size = float_scan(text->data, text->size, number);
    bool has_digits = size != 0;

    if (!has_digits && text->size) {
        size = *text->data == '+' || *text->data == '-';
        *number = *text->data == '-' ? -1 : 1;
    }
    *is_imaginary = size < text->size && (text->data[size] | 0x20) == 'j';
    size += *is_imaginary;
    *text = (Span){text->data + size, text->size - size};
    return has_digits || *is_imaginary;
}

static bool read_terms(Span text, ComplexParts *z)
{
    double first;
    bool is_imaginary;

    if (!read_term(&text, &first, &is_imaginary))
        return false;
    *z = is_imaginary ? (ComplexParts){0, first} : (ComplexParts){first, 0};
    if (!text.size)
        return true;
    if (is_imaginary || (*text.data != '+' && *text.data != '-'))
        return false;
    return read_term(&text, &z->imaginary, &is_imaginary) && is_imaginary && !text.size;
}

static ComplexParts complex_from_str(Vm *vm, Value str)
{
    Span text = numeric_text_without_underscores(vm, numeric_text(vm, str));
    ComplexParts z;

    if (!text.data)
        raise_error(vm, EXC_ValueError, "could not convert string to complex: %R", str);
    text = numeric_text_trim(text.data, text.size);
    if (text.size >= 2 && text.data[0] == '(' && text.data[text.size - 1] == ')')
        text = numeric_text_trim(text.data + 1, text.size - 2);
    if (!read_terms(text, &z))
        raise_error(vm, EXC_ValueError, "complex() arg is a malformed string");
    return z;
}

/* The result of __complex__, or the value itself if it has none. */
static Value apply_complex_method(Vm *vm, Value value)
{
    if (!is_object(value) || is_exact_complex(value))
        return value;
    Value result = call_special(vm, value, NAME("__complex__"), NO_ARGS);
    if (!result)
        return value;
    if (!is_complex(result))
        raise_error(vm, EXC_TypeError, "__complex__ returned non-complex (type %T)", result);
    if (!is_exact_complex(result))
        warn(vm, EXC_DeprecationWarning, 1,
             "__complex__ returned non-complex (type %T).  The ability to return an instance of a strict subclass of "
             "complex is deprecated, and may be removed in a future version of Python.",
             result);
    return result;
}

ComplexParts to_complex(Vm *vm, Value value)
{
    value = apply_complex_method(vm, value);
    return is_complex(value) ? parts_of(value) : (ComplexParts){to_double(vm, value), 0};
}

static bool is_number(Vm *vm, Value value)
{
    return is_complex(value) || type_of(vm, value)->slots.to_float || has_index(vm, value);
}

/* real + imaginary * 1j. A part that is absent adds nothing, not even a zero, which would lose the sign of -0.0. */
static ComplexParts complex_from_numbers(Vm *vm, Value real, Value imaginary)
{
    real = apply_complex_method(vm, real);
    if (!is_number(vm, real))
        raise_error(vm, EXC_TypeError, "complex() first argument must be a string or a number, not '%T'", real);
    if (imaginary && !is_number(vm, imaginary))
        raise_error(vm, EXC_TypeError, "complex() second argument must be a number, not '%T'", imaginary);

    ComplexParts z = is_complex(real) ? parts_of(real) : (ComplexParts){as_float(to_float(vm, real)), 0};
    if (!imaginary)
        return z;
    ComplexParts w = is_complex(imaginary) ? parts_of(imaginary) : (ComplexParts){as_float(to_float(vm, imaginary)), 0};
    return (ComplexParts){is_complex(imaginary) ? z.real - w.imaginary : z.real,
                          is_complex(real) ? z.imaginary + w.real : w.real};
}

static Value complex_create(Vm *vm, Value self, const Arg *arg)
{
    Value real = arg[0].value, imaginary = arg[1].value;

    if (is_exact_complex(real) && !imaginary && as_type(self) == CORE_TYPE(vm, COMPLEX))
        return real;
    if (is_str(real) && imaginary)
        raise_error(vm, EXC_TypeError, "complex() can't take second arg if first is a string");
    if (imaginary && is_str(imaginary))
        raise_error(vm, EXC_TypeError, "complex() second arg can't be a string");

    ComplexParts z = is_str(real) ? complex_from_str(vm, real) : complex_from_numbers(vm, real, imaginary);
    Complex *instance = object_new(vm, as_type(self));
    instance->real = z.real;
    instance->imaginary = z.imaginary;
    return to_value(instance);
}

/* ---- Methods ---- */

static Value complex_conjugate(Vm *vm, Value self, const Arg *arg)
{
    return complex_new(vm, as_complex(self)->real, -as_complex(self)->imaginary);
}

static Value complex_itself(Vm *vm, Value self, const Arg *arg)
{
    return complex_exact(vm, self);
}

static Value complex_new_arguments(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, float_new(vm, as_complex(self)->real), float_new(vm, as_complex(self)->imaginary));
}

static const Method complex_methods[] = {
    {"conjugate()", complex_conjugate, "The number with the sign of its imaginary part reversed."},
    {"__complex__()", complex_itself, "The number as a plain complex."},
    {"__format__(format_spec: str, /)", complex_format_method, "The number as text, laid out as format_spec says."},
    {"__getnewargs__()", complex_new_arguments, "What pickle passes to the constructor."},
    {0},
};

static const Member complex_members[] = {
    {"real", offsetof(Complex, real), MEMBER_DOUBLE, "The real part, a float."},
    {"imag", offsetof(Complex, imaginary), MEMBER_DOUBLE, "The imaginary part, a float."},
    {0},
};

const TypeSpec complex_spec = {
    .name = "complex",
    .size = sizeof(Complex),
    .flags = TYPE_SUBCLASSABLE,
    .create = {"complex(real = 0, imag = ?)", complex_create, "The number real + imag * 1j, or one read from text."},
    .slots =
        {
            .repr = complex_repr,
            .hash = complex_hash,
            .compare = complex_compare,
            .truth = complex_truth,
            .binary = {[BINARY_ADD] = complex_add,
                       [BINARY_SUBTRACT] = complex_subtract,
                       [BINARY_MULTIPLY] = complex_multiply,
                       [BINARY_TRUE_DIVIDE] = complex_divide,
                       [BINARY_POWER] = complex_power_slot},
            .modular_power = complex_modular_power,
            .unary = {[UNARY_NEGATIVE] = complex_negate,
                      [UNARY_POSITIVE] = complex_exact,
                      [UNARY_ABSOLUTE] = complex_absolute},
        },
    .methods = complex_methods,
    .members = complex_members,
};
