/* The built-in functions that ask something of one object. */
#include "base/utf8.h"
#include "interp/runtime_services.h"
#include "modules/builtins/builtins.h"
#include "object/bytes.h"

static Value builtin_abs(Vm *vm, Value self, const Arg *arg)
{
    return unary_op(vm, UNARY_ABSOLUTE, arg[0].value);
}

static Value builtin_ascii(Vm *vm, Value self, const Arg *arg)
{
    return to_value(value_ascii(vm, arg[0].value));
}

static Value with_prefix(Vm *vm, Value value, int base, const char *prefix)
{
    Str *digits = int_to_str(vm, to_index(vm, value), base);

    if (digits->data[0] == '-')
        return to_value(str_format(vm, "-%s%U", prefix, str_cut(vm, digits, 1, digits->size)));
    return to_value(str_concat(vm, static_name(vm, prefix), digits));
}

static Value builtin_bin(Vm *vm, Value self, const Arg *arg)
{
    return with_prefix(vm, arg[0].value, 2, "0b");
}

static Value builtin_oct(Vm *vm, Value self, const Arg *arg)
{
    return with_prefix(vm, arg[0].value, 8, "0o");
}

static Value builtin_hex(Vm *vm, Value self, const Arg *arg)
{
    return with_prefix(vm, arg[0].value, 16, "0x");
}

static Value builtin_callable(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_callable(vm, arg[0].value));
}

static Value builtin_chr(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t code_point =
        is_small_int(arg[0].value) ? as_small_int(arg[0].value) : to_ptrdiff_clamped(vm, arg[0].value);

    if (code_point < 0 || code_point > MAX_CODE_POINT)
        raise_error(vm, EXC_ValueError, "chr() arg not in range(0x110000)");
    return to_value(str_from_code_point(vm, (uint32_t)code_point));
}

static Value builtin_ord(Vm *vm, Value self, const Arg *arg)
{
    Value value = arg[0].value;
    size_t length;

    if (is_str(value)) {
        if ((length = as_str(value)->length) == 1)
            return small_int(utf8_peek(as_str(value)->data));
    } else if (is_bytes(value)) {
        if ((length = as_bytes(value)->size) == 1)
            return small_int((uint8_t)as_bytes(value)->data[0]);
    } else if (is_bytearray(value)) {
        if ((length = as_bytearray(value)->size) == 1)
            return small_int((uint8_t)as_bytearray(value)->data[0]);
    } else {
        raise_error(vm, EXC_TypeError, "ord() expected string of length 1, but %T found", value);
    }
    raise_error(vm, EXC_TypeError, "ord() expected a character, but string of length %zu found", length);
}

static Value builtin_getattr(Vm *vm, Value self, const Arg *arg)
{
    Str *name = attribute_name(vm, arg[1].value);

    if (!arg[2].value)
        return get_attr(vm, arg[0].value, name);

    Value value = get_attr_optional(vm, arg[0].value, name);
    return value ? value : arg[2].value;
}

static Value builtin_hasattr(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(get_attr_optional(vm, arg[0].value, attribute_name(vm, arg[1].value)));
}

static Value builtin_setattr(Vm *vm, Value self, const Arg *arg)
{
    set_attr(vm, arg[0].value, attribute_name(vm, arg[1].value), arg[2].value);
    return NONE;
}

static Value builtin_delattr(Vm *vm, Value self, const Arg *arg)
{
    set_attr(vm, arg[0].value, attribute_name(vm, arg[1].value), EMPTY);
    return NONE;
}

static Value builtin_divmod(Vm *vm, Value self, const Arg *arg)
{
    return binary_op(vm, BINARY_DIVMOD, arg[0].value, arg[1].value);
}

static Value builtin_pow(Vm *vm, Value self, const Arg *arg)
{
    return power_op(vm, arg[0].value, arg[1].value, arg[2].value);
}

static Value builtin_round(Vm *vm, Value self, const Arg *arg)
{
    Value result =
        call_special(vm, arg[0].value, NAME("__round__"), &(Args){&arg[1].value, arg[1].value != NONE, NULL});

    if (!result)
        raise_error(vm, EXC_TypeError, "type %T doesn't define __round__ method", arg[0].value);
    return result;
}

static Value builtin_format(Vm *vm, Value self, const Arg *arg)
{
    return to_value(value_format(vm, arg[0].value, arg[1].str));
}

static Value builtin_hash(Vm *vm, Value self, const Arg *arg)
{
    return int_from_int64(vm, value_hash(vm, arg[0].value));
}

static Value builtin_id(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, value_identity(vm, arg[0].value));
}

Value builtin_isinstance(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_instance(vm, arg[0].value, arg[1].value));
}

static Value builtin_issubclass(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_subclass(vm, arg[0].value, arg[1].value));
}

Value builtin_len(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, value_len(vm, arg[0].value));
}

static Value builtin_repr(Vm *vm, Value self, const Arg *arg)
{
    return to_value(value_repr(vm, arg[0].value));
}

const Method builtin_object_functions[] = {
    {"abs(x, /)", builtin_abs, "The magnitude of a number."},
    {"ascii(obj, /)", builtin_ascii, "Like repr, with an escape for each character that is not ASCII."},
    {"bin(number, /)", builtin_bin, "An integer in binary, with the prefix 0b.\n\n>>> bin(-5)\n'-0b101'"},
    {"callable(obj, /)", builtin_callable, "Whether the object can be called."},
    {"chr(i, /)", builtin_chr, "The character with this code point."},
    {"delattr(obj, name, /)", builtin_delattr, "Delete the attribute with this name."},
    {"divmod(x, y, /)", builtin_divmod, "The pair x // y and x % y."},
    {"format(value, format_spec: str = '', /)", builtin_format, "The value as text, as format_spec describes."},
    {"getattr(object, name, default = ?, /)", builtin_getattr,
     "The attribute with this name, or the default, if one is given, when there is none."},
    {"hasattr(obj, name, /)", builtin_hasattr, "Whether the object has an attribute with this name."},
    {"hash(obj, /)", builtin_hash, "The integer by which dicts and sets file the object."},
    {"hex(number, /)", builtin_hex, "An integer in hexadecimal, with the prefix 0x.\n\n>>> hex(255)\n'0xff'"},
    {"id(obj, /)", builtin_id, "An integer that no other living object has."},
    {"isinstance(obj, class_or_tuple, /)", builtin_isinstance,
     "Whether the object is an instance of the class, or of any in a tuple or union."},
    {"issubclass(cls, class_or_tuple, /)", builtin_issubclass,
     "Whether cls derives from the class, or from any in a tuple or union."},
    {"len(obj, /)", builtin_len, "The number of items that the object holds."},
    {"oct(number, /)", builtin_oct, "An integer in octal, with the prefix 0o.\n\n>>> oct(493)\n'0o755'"},
    {"ord(c, /)", builtin_ord, "The code point of a single character."},
    {"pow(base, exp, mod = None)", builtin_pow, "base ** exp, reduced modulo mod if that is given."},
    {"repr(obj, /)", builtin_repr, "Text that shows the object, as source code where that is possible."},
    {"round(number, ndigits = None)", builtin_round,
     "The number rounded to ndigits decimal places, or to an int. Ties go to the even side."},
    {"setattr(obj, name, value, /)", builtin_setattr, "Assign to the attribute with this name."},
    {0},
};
