/* The built-in functions that ask something of one or two objects, where 2.7's differ from the core's. */
#include <math.h>

#include "heap/interrupt.h"
#include "py2/adapt.h"
#include "py2/builtins/builtins.h"
#include "py2/classes/classes.h"
#include "py2/numbers/numbers.h"
#include "py2/text/strings.h"

static Value builtin_apply(Vm *vm, Value self, const Arg *arg)
{
    if (!is_sequence(vm, arg[1].value))
        raise_error(vm, EXC_TypeError, "apply() arg 2 expected sequence, found %T", arg[1].value);

    const Tuple *positional = tuple_from_iterable(vm, arg[1].value);
    return call_with_dict(vm, arg[0].value, positional->items, positional->len, arg[2].dict);
}

static Value builtin_callable(Vm *vm, Value self, const Arg *arg)
{
    Value value = arg[0].value;
    return bool_value(is_classic_instance(vm, value) ? special_method(vm, value, NAME("__call__")) != EMPTY
                                                     : is_callable(vm, value));
}

static Value builtin_chr(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].index < 0 || arg[0].index > UINT8_MAX)
        raise_error(vm, EXC_ValueError, "chr() arg not in range(256)");
    return string_new(vm, &(char){(char)arg[0].index}, 1);
}

static Value builtin_unichr(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].index < 0 || arg[0].index > MAX_CODE_POINT)
        raise_error(vm, EXC_ValueError, "unichr() arg not in range(0x110000) (wide Python build)");
    return unicode_new(vm, str_from_code_point(vm, (uint32_t)arg[0].index));
}

static Value builtin_cmp(Vm *vm, Value self, const Arg *arg)
{
    return small_int(compare_three_ways(vm, arg[0].value, arg[1].value));
}

static Value builtin_coerce(Vm *vm, Value self, const Arg *arg)
{
    Value left = arg[0].value, right = arg[1].value;

    if (!numbers_coerce(vm, &left, &right))
        raise_error(vm, EXC_TypeError, "number coercion failed");
    return TUPLE(vm, left, right);
}

static Value builtin_format(Vm *vm, Value self, const Arg *arg)
{
    return format_of(vm, arg[0].value, arg[1].value);
}

/* A name that is unicode is encoded first. */
static Value builtin_getattr(Vm *vm, Value self, const Arg *arg)
{
    if (!is_basestring(arg[1].value))
        raise_error(vm, EXC_TypeError, "getattr(): attribute name must be string");

    Str *name = attribute_name(vm, is_unicode(arg[1].value) ? string_of(vm, arg[1].value) : arg[1].value);
    Value value = (arg[2].value ? get_attr_optional : get_attr)(vm, arg[0].value, name);
    return value ? value : arg[2].value;
}

static void look_up(Vm *vm, void *data)
{
    Value *pair = data;
    pair[0] = get_attr_optional(vm, pair[0], as_str(pair[1]));
}

static Value builtin_hasattr(Vm *vm, Value self, const Arg *arg)
{
    if (!is_basestring(arg[1].value))
        raise_error(vm, EXC_TypeError, "hasattr(): attribute name must be string");

    Value pair[] = {arg[0].value, to_value(attribute_name(vm, string_of(vm, arg[1].value)))};
    Value error = protect(vm, look_up, pair);
    if (error && !exception_is(vm, error, EXC_Exception))
        rethrow(vm, error);
    return bool_value(!error && pair[0]);
}

static Value builtin_hash(Vm *vm, Value self, const Arg *arg)
{
    return plain_int_new(vm, value_hash(vm, arg[0].value));
}

static Value text_by_method(Vm *vm, Value value, Str *name, const char *function)
{
    Value method = is_classic_instance(vm, value) ? get_attr(vm, value, name) : lookup_special(vm, value, name);

    if (!method)
        raise_error(vm, EXC_TypeError, "%s() argument can't be converted to %s", function, function);

    Value text = call(vm, method, NO_ARGS);
    if (!is_string(text))
        raise_error(vm, EXC_TypeError, "%U returned non-string (type %T)", name, text);
    return text;
}

static Value builtin_hex(Vm *vm, Value self, const Arg *arg)
{
    return text_by_method(vm, arg[0].value, NAME("__hex__"), "hex");
}

static Value builtin_oct(Vm *vm, Value self, const Arg *arg)
{
    return text_by_method(vm, arg[0].value, NAME("__oct__"), "oct");
}

static Value builtin_intern(Vm *vm, Value self, const Arg *arg)
{
    if (!is_string(arg[0].value))
        raise_error(vm, EXC_TypeError, "intern() argument 1 must be string, not %T", arg[0].value);
    if (type_of(vm, arg[0].value) != string_type(vm))
        raise_error(vm, EXC_TypeError, "can't intern subclass of string");

    Value string = string_canonical(vm, arg[0].value);
    return is_str(string) ? to_value(str_intern(vm, as_str(string))) : string;
}

/* A classic instance is also an instance of the type `instance`, and so of object. */
static bool names_type_of_instances(Vm *vm, Value classes)
{
    vm_descend(vm);
    for (size_t i = 0; is_tuple(classes) && i < as_tuple(classes)->len; i++) {
        if (names_type_of_instances(vm, as_tuple(classes)->items[i]))
            return true;
    }
    return is_type(classes) && type_is_subtype(type_from_spec(vm, &classic_instance_spec), as_type(classes));
}

static Value builtin_isinstance(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_instance(vm, arg[0].value, arg[1].value) ||
                      (is_classic_instance(vm, arg[0].value) && names_type_of_instances(vm, arg[1].value)));
}

static Value builtin_repr(Vm *vm, Value self, const Arg *arg)
{
    return repr_of(vm, arg[0].value);
}

/* Whether the number lies exactly between two multiples of 10 ** -digits. */
static bool is_tie(double number, ptrdiff_t digits)
{
    enum { EXACT_POWERS_OF_TEN = 22, MOST_FRACTION_BITS = 1074 };

    if (digits >= 0)
        return digits < MOST_FRACTION_BITS && fmod(ldexp(fabs(number), (int)digits + 1), 2) == 1;

    double unit = pow(10, (double)-digits);
    return digits >= -EXACT_POWERS_OF_TEN && fmod(fabs(number), unit) == unit / 2;
}

/* The core rounds a tie to even, so one is first moved a hair away from zero. */
static Value builtin_round(Vm *vm, Value self, const Arg *arg)
{
    double number = arg[0].real;
    ptrdiff_t digits = MAX(MIN(to_ptrdiff_clamped(vm, arg[1].value), INT32_MAX), -INT32_MAX);

    if (digits == 0 || !isfinite(number))
        return float_new(vm, round(number));
    if (is_tie(number, digits))
        number = nextafter(number, copysign(INFINITY, number));
    return core_call(vm, &float_spec, "__round__", float_new(vm, number), ARGS(small_int(digits)));
}

const Method python2_object_functions[] = {
    {"apply(function, args = (), kwargs: dict = ?, /)", builtin_apply, "Return function(*args, **kwargs)."},
    {"callable(object, /)", builtin_callable, "Whether the object can be called."},
    {"chr(i: index, /)", builtin_chr, "The str of one byte with this value."},
    {"cmp(x, y, /)", builtin_cmp, "Negative if x < y, zero if x == y, and positive if x > y."},
    {"coerce(x, y, /)", builtin_coerce, "Two numbers, brought to one type."},
    {"format(value, format_spec = '', /)", builtin_format, "The value as text, as format_spec describes."},
    {"getattr(object, name, default = ?, /)", builtin_getattr,
     "The attribute with this name, or the default, if one is given, when there is none."},
    {"hasattr(object, name, /)", builtin_hasattr, "Whether getattr(object, name) succeeds."},
    {"hash(object, /)", builtin_hash, "The integer by which dicts and sets file the object."},
    {"hex(number, /)", builtin_hex, "An integer in hexadecimal, with the prefix 0x."},
    {"intern(string, /)", builtin_intern, "The one shared string with this text."},
    {"isinstance(object, class_or_tuple, /)", builtin_isinstance,
     "Whether the object is an instance of the class, or of any in a tuple."},
    {"oct(number, /)", builtin_oct, "An integer in octal, with the prefix 0."},
    {"repr(object, /)", builtin_repr, "Text that shows the object, as source code where that is possible."},
    {"round(number: float, ndigits = 0)", builtin_round,
     "The float nearest to the number rounded to ndigits decimal places. Ties go away from zero."},
    {"unichr(i: int, /)", builtin_unichr, "The unicode of one character with this code point."},
    {0},
};
