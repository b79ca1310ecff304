/* Converts any value to an int or a float, through __index__, __int__ and __float__. */
#include "object/arithmetic.h"
#include "object/number_text.h"
#include "object/object.h"

#include <limits.h>

static const Slots *slots_of(Vm *vm, Value value)
{
    return &type_of(vm, value)->slots;
}

bool has_index(Vm *vm, Value value)
{
    return is_small_int(value) || slots_of(vm, value)->to_index;
}

/* What __index__ or __int__ returned, as an exact int. */
static Value checked_int_result(Vm *vm, Value result, const char *method)
{
    if (LIKELY(is_exact_int(result)))
        return result;
    if (!is_int(result))
        raise_error(vm, EXC_TypeError, "%s returned non-int (type %T)", method, result);
    warn(vm, EXC_DeprecationWarning, 1,
         "%s returned non-int (type %T).  The ability to return an instance of a strict subclass of int is "
         "deprecated, and may be removed in a future version of Python.",
         method, result);
    return int_exact(vm, result);
}

Value to_index(Vm *vm, Value value)
{
    if (LIKELY(is_small_int(value)))
        return value;
    if (is_int(value))
        return int_exact(vm, value);
    UnarySlot *convert = slots_of(vm, value)->to_index;
    if (!convert)
        raise_error(vm, EXC_TypeError, "'%T' object cannot be interpreted as an integer", value);
    return checked_int_result(vm, convert(vm, value), "__index__");
}

static Value int_by_truncation(Vm *vm, Value truncate)
{
    warn(vm, EXC_DeprecationWarning, 1, "The delegation of int() to __trunc__ is deprecated.");
    Value result = call(vm, truncate, NO_ARGS);
    if (!has_index(vm, result))
        raise_error(vm, EXC_TypeError, "__trunc__ returned non-Integral (type %T)", result);
    return to_index(vm, result);
}

Value to_int(Vm *vm, Value value)
{
    if (is_exact_int(value))
        return value;
    if (is_small_float(value))
        return int_from_double(vm, as_small_float(value));
    const Slots *slots = slots_of(vm, value);
    if (slots->to_int)
        return checked_int_result(vm, slots->to_int(vm, value), "__int__");
    if (slots->to_index)
        return to_index(vm, value);

    Value truncate = is_exact_str(value) ? EMPTY : lookup_special(vm, value, NAME("__trunc__"));
    Value number = truncate ? int_by_truncation(vm, truncate) : int_from_text_object(vm, value, 10);
    if (!number)
        raise_error(vm, EXC_TypeError,
                    "int() argument must be a string, a bytes-like object or a real number, not '%T'", value);
    return number;
}

/* An exact float, by __float__ or __index__; EMPTY if the value has neither. */
static Value float_by_slots(Vm *vm, Value value)
{
    const Slots *slots = slots_of(vm, value);

    if (!slots->to_float)
        return slots->to_index ? float_new(vm, int_to_double(vm, to_index(vm, value))) : EMPTY;
    Value result = slots->to_float(vm, value);
    if (LIKELY(is_exact_float(result)))
        return result;
    if (!is_float(result))
        raise_error(vm, EXC_TypeError, "%T.__float__ returned non-float (type %T)", value, result);
    warn(vm, EXC_DeprecationWarning, 1,
         "%T.__float__ returned non-float (type %T).  The ability to return an instance of a strict subclass of float "
         "is deprecated, and may be removed in a future version of Python.",
         value, result);
    return float_new(vm, as_float(result));
}

Value to_float(Vm *vm, Value value)
{
    if (is_small_int(value))
        return float_new(vm, (double)as_small_int(value));
    Value number = is_exact_float(value) ? value : float_by_slots(vm, value);
    if (!number)
        number = float_from_text_object(vm, value);
    if (!number)
        raise_error(vm, EXC_TypeError, "float() argument must be a string or a real number, not '%T'", value);
    return number;
}

double to_double(Vm *vm, Value value)
{
    if (LIKELY(is_float(value)))
        return as_float(value);
    if (is_small_int(value))
        return (double)as_small_int(value);
    Value number = float_by_slots(vm, value);
    if (!number)
        raise_error(vm, EXC_TypeError, "must be real number, not %T", value);
    return as_float(number);
}

int to_c_int(Vm *vm, Value value)
{
    int64_t number;

    if (!int_to_int64(to_index(vm, value), &number) || number < INT_MIN || number > INT_MAX)
        raise_error(vm, EXC_OverflowError, "Python int too large to convert to C int");
    return (int)number;
}

static ptrdiff_t to_ptrdiff_or_raise(Vm *vm, Value value, ExceptionId overflow)
{
    int64_t number;

    if (!int_to_int64(to_index(vm, value), &number))
        raise_error(vm, overflow, "cannot fit '%T' into an index-sized integer", value);
    return number;
}

ptrdiff_t to_ptrdiff(Vm *vm, Value value)
{
    return LIKELY(is_small_int(value)) ? as_small_int(value) : to_ptrdiff_or_raise(vm, value, EXC_OverflowError);
}

ptrdiff_t to_subscript(Vm *vm, Value value)
{
    return LIKELY(is_small_int(value)) ? as_small_int(value) : to_ptrdiff_or_raise(vm, value, EXC_IndexError);
}

ptrdiff_t to_ptrdiff_clamped(Vm *vm, Value value)
{
    Value index = to_index(vm, value);
    int64_t number;

    if (LIKELY(int_to_int64(index, &number)))
        return number;
    return int_sign(index) < 0 ? PTRDIFF_MIN : PTRDIFF_MAX;
}
