/* int and long: the core's arithmetic, with each result given its type. */
#include "object/arithmetic.h"
#include "object/buffer.h"
#include "object/int/limbs.h"
#include "object/number_text.h"
#include "object/type/slots.h"
#include "py2/adapt.h"
#include "py2/classes/classes.h"
#include "py2/numbers/numbers.h"
#include "py2/text/strings.h"

static Type *long_type(Vm *vm)
{
    return type_from_spec(vm, &long_spec);
}

void integers_divide(Vm *vm)
{
    Type *plain = CORE_TYPE(vm, INT), *wide = long_type(vm);
    Shape *exact = plain->shape;

    shape_install(vm, plain, shape_for_spec(vm, &int_spec, exact, KIND_INT | KIND_DERIVED));
    gc_set(vm, exact, type, wide);
    type_reparent(vm, wide, CORE_TYPE(vm, OBJECT));
    vm->max_str_digits = 0;
}

bool is_long(Vm *vm, Value value)
{
    return has_kind(value, KIND_INT) && type_is_subtype(shape_of(value)->type, long_type(vm));
}

static Value box(Vm *vm, Type *type, Value number)
{
    INT_VIEW(view, number);
    BigInt *boxed = object_new_sized(vm, type, sizeof(BigInt) + view.count * sizeof(Limb));

    memcpy(boxed->limbs, view.limbs, view.count * sizeof(Limb));
    boxed->signed_count = view.negative ? -(ptrdiff_t)view.count : (ptrdiff_t)view.count;
    return to_value(boxed);
}

Value long_new(Vm *vm, Value number)
{
    Type *type = long_type(vm);
    return type_of(vm, number) == type ? number : box(vm, type, number);
}

Value plain_int_new(Vm *vm, int64_t number)
{
    return fits_small_int(number) ? small_int(number) : box(vm, CORE_TYPE(vm, INT), int_from_int64(vm, number));
}

Value integer_fit(Vm *vm, Value number)
{
    int64_t plain;
    return int_to_int64(number, &plain) ? plain_int_new(vm, plain) : long_new(vm, number);
}

/* ---- Slots. Those of int decline a long, whose own then serve. ---- */

static bool is_plain(Vm *vm, Value value)
{
    return is_int(value) && !is_long(vm, value);
}

static Value typed(Vm *vm, Value result, bool wide)
{
    if (is_tuple(result))
        return TUPLE(vm, typed(vm, as_tuple(result)->items[0], wide), typed(vm, as_tuple(result)->items[1], wide));
    return !is_int(result) ? result : wide ? long_new(vm, result) : integer_fit(vm, result);
}

static Value operate_on_integers(Vm *vm, BinaryOp op, Value left, Value right, bool wide)
{
    if (wide ? !is_int(left) || !is_int(right) : !is_plain(vm, left) || !is_plain(vm, right))
        return NOT_IMPLEMENTED;
    return typed(vm, int_spec.slots.binary[op](vm, left, right), wide);
}

#define OPERATORS(X) \
    X(ADD)           \
    X(SUBTRACT)      \
    X(MULTIPLY)      \
    X(FLOOR_DIVIDE) X(TRUE_DIVIDE) X(REMAINDER) X(DIVMOD) X(POWER) X(LEFT_SHIFT) X(RIGHT_SHIFT) X(AND) X(OR) X(XOR)

#define X(OP)                                                            \
    static Value plain_##OP(Vm *vm, Value left, Value right)             \
    {                                                                    \
        return operate_on_integers(vm, BINARY_##OP, left, right, false); \
    }                                                                    \
    static Value long_##OP(Vm *vm, Value left, Value right)              \
    {                                                                    \
        return operate_on_integers(vm, BINARY_##OP, left, right, true);  \
    }
OPERATORS(X)
#undef X

#define PLAIN_SLOT(OP) [BINARY_##OP] = plain_##OP,
#define LONG_SLOT(OP) [BINARY_##OP] = long_##OP,

static Value integer_modular_power(Vm *vm, Value base, Value exponent, Value modulus)
{
    if (!is_int(base) || !is_int(exponent) || !is_int(modulus))
        return NOT_IMPLEMENTED;
    if (int_sign(exponent) < 0)
        raise_error(vm, EXC_TypeError, "pow() 2nd argument cannot be negative when 3rd argument specified");
    return typed(vm, int_modular_power(vm, base, exponent, modulus),
                 is_long(vm, base) || is_long(vm, exponent) || is_long(vm, modulus));
}

#define UNARY(name, function)                                    \
    static Value integer_##name(Vm *vm, Value self)              \
    {                                                            \
        return typed(vm, function(vm, self), is_long(vm, self)); \
    }

UNARY(negative, int_negate)
UNARY(itself, int_exact)
UNARY(invert, int_invert)
UNARY(absolute, int_absolute)

/* A subclass's __cmp__ comes first, as 2.7's integers have no rich comparisons. */
static Value integer_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!is_int(other) || (is_object(other) && shape_of(other)->type->slots.compare == compare_declined))
        return NOT_IMPLEMENTED;
    return bool_value(order_satisfies(int_order(self, other), op));
}

static Value integer_str(Vm *vm, Value self)
{
    return to_value(int_to_str(vm, self, 10));
}

static Value long_repr(Vm *vm, Value self)
{
    return to_value(str_concat(vm, int_to_str(vm, self, 10), NAME("L")));
}

static Value bool_str(Vm *vm, Value self)
{
    return bool_spec.slots.repr(vm, self);
}

/* ---- Conversion ---- */

bool is_number(Vm *vm, Value value)
{
    const Slots *slots = &type_of(vm, value)->slots;
    return slots->to_int || slots->to_float;
}

static Value integer_by_method(Vm *vm, Value value, Str *name)
{
    Value method = special_method(vm, value, name);
    Value result = method ? call(vm, method, NO_ARGS) : EMPTY;

    if (!result || is_int(result))
        return result;
    if (name != NAME("__trunc__"))
        raise_error(vm, EXC_TypeError, "%U returned non-%s (type %T)", name, name == NAME("__int__") ? "int" : "long",
                    result);

    Value convert = get_attr_optional(vm, result, NAME("__int__"));
    Value number = convert ? call(vm, convert, NO_ARGS) : result;
    if (!is_int(number))
        raise_error(vm, EXC_TypeError, "__trunc__ returned non-Integral (type %T)", number);
    return number;
}

/* EMPTY if it is no number. A classic instance's __int__ stands in for __long__. */
static Value integer_by_methods(Vm *vm, Value value, bool wide)
{
    Value result = integer_by_method(vm, value, wide ? NAME("__long__") : NAME("__int__"));

    if (!result && wide && is_classic_instance(vm, value))
        result = integer_by_method(vm, value, NAME("__int__"));
    return result ? result : integer_by_method(vm, value, NAME("__trunc__"));
}

Value number_as_integer(Vm *vm, Value value)
{
    Value result = integer_by_methods(vm, value, false);

    if (!result && !(result = integer_by_methods(vm, value, true)))
        raise_error(vm, EXC_TypeError, "a number is required, not %T", value);
    return result;
}

static Value parse(Vm *vm, Value string, int base, bool wide)
{
    if (is_unicode(string) && !str_is_ascii(as_str(string))) {
        Span plain = numeric_text(vm, string);
        if (!utf8_is_ascii(plain.data, plain.size) || memchr(plain.data, '?', plain.size))
            unicode_to_string(vm, string, "ascii", NULL);
        string = string_new(vm, plain.data, plain.size);
    }

    Span whole = string_argument(vm, string), text = numeric_text_trim(whole.data, whole.size);
    bool negative = text.size && *text.data == '-', signed_ = negative || (text.size && *text.data == '+');
    Span digits = numeric_text_trim(text.data + signed_, text.size - signed_);
    if (wide && digits.size && (digits.data[digits.size - 1] | 0x20) == 'l' && base < 22)
        digits.size--;

    bool is_octal = !base && digits.size > 1 && *digits.data == '0' && digit_value(digits.data[1]) < 10;
    bool plausible = digits.size && digit_value(*digits.data) < 36 && digit_value(digits.data[digits.size - 1]) < 36 &&
                     !memchr(digits.data, '_', digits.size);
    Value number = plausible ? int_parse(vm, digits.data, digits.size, is_octal ? 8 : base) : EMPTY;
    if (!number)
        raise_error(vm, EXC_ValueError, "invalid literal for %s() with base %d: %R", wide ? "long" : "int", base,
                    string_new(vm, whole.data, MIN(whole.size, 200)));
    return typed(vm, negative ? int_negate(vm, number) : number, wide);
}

static Value convert(Vm *vm, const Arg *arg, bool wide)
{
    const char *name = wide ? "long" : "int";
    Value value = arg[0].value;

    if (arg[1].value) {
        int base = to_c_int(vm, arg[1].value);
        if (!value)
            raise_error(vm, EXC_TypeError, "%s() missing string argument", name);
        if (!is_basestring(value))
            raise_error(vm, EXC_TypeError, "%s() can't convert non-string with explicit base", name);
        if ((base && base < 2) || base > 36)
            raise_error(vm, EXC_ValueError, "%s() base must be >= 2 and <= 36, or 0", name);
        return parse(vm, value, base, wide);
    }
    if (!value || is_small_int(value) || is_small_float(value))
        return typed(vm, value ? to_int(vm, value) : small_int(0), wide);

    Value number = is_exact_str(value) ? EMPTY : integer_by_methods(vm, value, wide);
    if (number)
        return wide && !is_long(vm, number) ? long_new(vm, number) : number;
    if (is_classic_instance(vm, value))
        get_attr(vm, value, NAME("__trunc__"));
    if (!has_buffer(vm, value))
        raise_error(vm, EXC_TypeError, "%s() argument must be a string or a number, not '%T'", name, value);
    return parse(vm, value, 10, wide);
}

static Value plain_create(Vm *vm, Value class, const Arg *arg)
{
    Value number = convert(vm, arg, false);
    int64_t plain;

    if (as_type(class) == CORE_TYPE(vm, INT))
        return number;
    if (!int_to_int64(number, &plain))
        raise_error(vm, EXC_OverflowError, "Python int too large to convert to C long");
    return box(vm, as_type(class), number);
}

static Value long_create(Vm *vm, Value class, const Arg *arg)
{
    Value number = convert(vm, arg, true);
    return as_type(class) == long_type(vm) ? number : box(vm, as_type(class), number);
}

/* ---- Methods ---- */

static Value in_base(Vm *vm, Value self, int base, const char *prefix)
{
    return to_value(str_format(vm, "%s%s%U%s", int_sign(self) < 0 ? "-" : "", prefix,
                               int_to_str(vm, int_absolute(vm, self), base), is_long(vm, self) ? "L" : ""));
}

static Value integer_hex(Vm *vm, Value self, const Arg *arg)
{
    return in_base(vm, self, 16, "0x");
}

static Value integer_oct(Vm *vm, Value self, const Arg *arg)
{
    return in_base(vm, self, 8, int_sign(self) ? "0" : "");
}

static Value integer_format(Vm *vm, Value self, const Arg *arg)
{
    const Str *specification = arg[0].str;

    if (!specification->size)
        return string_of(vm, self);
    if (specification->data[specification->size - 1] == 'c' && (int_sign(self) < 0 || int_bit_length(self) > 8))
        raise_error(vm, EXC_OverflowError, "%%c arg not in range(0x100)");

    Value text = core_call(vm, &int_spec, "__format__", self, ARGS(arg[0].value));
    return specification->data[specification->size - 1] == 'c' ? string_narrow(vm, as_str(text)) : text;
}

static Value integer_copy(Vm *vm, Value self, const Arg *arg)
{
    return integer_itself(vm, self);
}

static Value integer_new_arguments(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, integer_itself(vm, self));
}

static Value integer_zero(Vm *vm, Value self)
{
    return typed(vm, small_int(0), is_long(vm, self));
}

static Value integer_one(Vm *vm, Value self)
{
    return typed(vm, small_int(1), is_long(vm, self));
}

static const Method integer_methods[] = {
    NUMBER_METHODS,
    CMP_METHOD,
    {"__format__(format_spec: str, /)", integer_format, "The number as text, laid out as format_spec says."},
    {"__hex__()", integer_hex, "Return hex(self)."},
    {"__oct__()", integer_oct, "Return oct(self)."},
    {"__trunc__()", integer_copy, "The number itself."},
    {"conjugate()", integer_copy, "The number itself, as it has no imaginary part."},
    {"__getnewargs__()", integer_new_arguments, "What pickle passes to the constructor."},
    {0},
};

static const Accessor integer_accessors[] = {
    {"real", integer_itself}, {"imag", integer_zero}, {"numerator", integer_itself}, {"denominator", integer_one}, {0},
};

static void add_core_methods(Vm *vm, Type *type, Dict *dict)
{
    const char *names = "bit_length __sizeof__";

    slots_add_wrappers(vm, type, &int_spec, dict);
    for (Str *name; (name = names_next(vm, &names));)
        dict_set_str(vm, dict, name,
                     method_descriptor_new(vm, type, core_method(int_spec.methods, str_text(vm, name))));
}

#define SHARED_SLOTS                                                                                           \
    .str = integer_str, .compare = integer_compare, .modular_power = integer_modular_power,                    \
    .unary = {integer_negative, integer_itself, integer_invert, integer_absolute}, .to_index = integer_itself, \
    .to_int = integer_fit

const TypeSpec long_spec = {
    .name = "long",
    .base = &int_spec, /* for the layout alone */
    .flags = TYPE_SUBCLASSABLE,
    .create = {"long(x = ?, base = ?)", long_create, "A whole number of any size, from a number or from text."},
    .slots = {SHARED_SLOTS, .repr = long_repr, .binary = {OPERATORS(LONG_SLOT)}},
    .methods = integer_methods,
    .accessors = integer_accessors,
};

#define BOOL_OPERATOR(OP)                                                                                             \
    static Value bool_##OP(Vm *vm, Value left, Value right)                                                           \
    {                                                                                                                 \
        return (is_bool(left) && is_bool(right) ? bool_spec.slots.binary[BINARY_##OP] : plain_##OP)(vm, left, right); \
    }

BOOL_OPERATOR(AND)
BOOL_OPERATOR(OR)
BOOL_OPERATOR(XOR)

const Adaptation integer_adaptations[] = {
    {
        "int",
        {
            .create = {"int(x = ?, base = ?)", plain_create, "A whole number of 64 bits, or else a long."},
            .slots = {SHARED_SLOTS, .binary = {OPERATORS(PLAIN_SLOT)}},
            .methods = integer_methods,
            .accessors = integer_accessors,
            .populate = add_core_methods,
        },
        .starts_afresh = true,
    },
    {"long", {.populate = add_core_methods}},
    {"bool",
     {.slots = {.str = bool_str,
                .binary = {[BINARY_AND] = bool_AND, [BINARY_OR] = bool_OR, [BINARY_XOR] = bool_XOR},
                .unary = {[UNARY_INVERT] = integer_invert}}}},
    {0},
};
