/* _operator: Python's operators as functions. */
#include "object/module.h"

#include "modules/hash/hash.h"
#include "modules/operator/getters.h"
#include "object/buffer.h"

/* Each function that is one expression of its arguments a and b: its name, what it stands for, and how. */
#define UNARY_FUNCTIONS(X)                              \
    X(truth, "bool(a)", bool_value(value_truth(vm, a))) \
    X(not_, "not a", bool_value(!value_truth(vm, a)))   \
    X(index, "a.__index__()", to_index(vm, a))          \
    X(neg, "-a", unary_op(vm, UNARY_NEGATIVE, a))       \
    X(pos, "+a", unary_op(vm, UNARY_POSITIVE, a))       \
    X(inv, "~a", unary_op(vm, UNARY_INVERT, a))         \
    X(invert, "~a", unary_op(vm, UNARY_INVERT, a))      \
    X(abs, "abs(a)", unary_op(vm, UNARY_ABSOLUTE, a))

#define ARITHMETIC(X, name, in_place_name, symbol, OP)          \
    X(name, "a " symbol " b", binary_op(vm, BINARY_##OP, a, b)) \
    X(in_place_name, "a " symbol "= b", in_place_op(vm, BINARY_##OP, a, b))

// clang-format off
#define BINARY_FUNCTIONS(X)                                                       \
    ARITHMETIC(X, add, iadd, "+", ADD)                                            \
    ARITHMETIC(X, sub, isub, "-", SUBTRACT)                                       \
    ARITHMETIC(X, mul, imul, "*", MULTIPLY)                                       \
    ARITHMETIC(X, matmul, imatmul, "@", MATRIX_MULTIPLY)                          \
    ARITHMETIC(X, floordiv, ifloordiv, "//", FLOOR_DIVIDE)                        \
    ARITHMETIC(X, truediv, itruediv, "/", TRUE_DIVIDE)                            \
    ARITHMETIC(X, mod, imod, "%", REMAINDER)                                      \
    ARITHMETIC(X, pow, ipow, "**", POWER)                                         \
    ARITHMETIC(X, lshift, ilshift, "<<", LEFT_SHIFT)                              \
    ARITHMETIC(X, rshift, irshift, ">>", RIGHT_SHIFT)                             \
    ARITHMETIC(X, and_, iand, "&", AND)                                           \
    ARITHMETIC(X, or_, ior, "|", OR)                                              \
    ARITHMETIC(X, xor, ixor, "^", XOR)                                            \
    X(lt, "a < b", compare_op(vm, COMPARE_LT, a, b))                              \
    X(le, "a <= b", compare_op(vm, COMPARE_LE, a, b))                             \
    X(eq, "a == b", compare_op(vm, COMPARE_EQ, a, b))                             \
    X(ne, "a != b", compare_op(vm, COMPARE_NE, a, b))                             \
    X(gt, "a > b", compare_op(vm, COMPARE_GT, a, b))                              \
    X(ge, "a >= b", compare_op(vm, COMPARE_GE, a, b))                             \
    X(is_, "a is b", bool_value(a == b))                                          \
    X(is_not, "a is not b", bool_value(a != b))                                   \
    X(contains, "b in a", bool_value(value_contains(vm, a, b)))                   \
    X(getitem, "a[b]", get_item(vm, a, b))                                        \
    X(delitem, "del a[b]", (set_item(vm, a, b, EMPTY), NONE))                     \
    X(concat, "a + b, for sequences", concatenate(vm, a, b, binary_op))           \
    X(iconcat, "a += b, for sequences", concatenate(vm, a, b, in_place_op))
// clang-format on

static Value concatenate(Vm *vm, Value left, Value right, Value (*operate)(Vm *, BinaryOp, Value, Value))
{
    if (!type_of(vm, left)->slots.concat && !(is_sequence(vm, left) && is_sequence(vm, right)))
        raise_error(vm, EXC_TypeError, "'%T' object can't be concatenated", left);
    return operate(vm, BINARY_ADD, left, right);
}

#define DEFINE_UNARY(name, meaning, expression)                        \
    static Value operator_##name(Vm *vm, Value module, const Arg *arg) \
    {                                                                  \
        Value a = arg[0].value;                                        \
        return expression;                                             \
    }

#define DEFINE_BINARY(name, meaning, expression)                       \
    static Value operator_##name(Vm *vm, Value module, const Arg *arg) \
    {                                                                  \
        Value a = arg[0].value, b = arg[1].value;                      \
        return expression;                                             \
    }

UNARY_FUNCTIONS(DEFINE_UNARY)
BINARY_FUNCTIONS(DEFINE_BINARY)

static Value operator_setitem(Vm *vm, Value module, const Arg *arg)
{
    set_item(vm, arg[0].value, arg[1].value, arg[2].value);
    return NONE;
}

static Value operator_count_of(Vm *vm, Value module, const Arg *arg)
{
    int64_t count = 0;

    for (Value iterator = get_search_iter(vm, arg[0].value), item; (item = iter_next(vm, iterator));)
        count += values_equal(vm, item, arg[1].value);
    return small_int(count);
}

static Value operator_index_of(Vm *vm, Value module, const Arg *arg)
{
    int64_t index = 0;

    for (Value iterator = get_search_iter(vm, arg[0].value), item; (item = iter_next(vm, iterator));) {
        if (values_equal(vm, item, arg[1].value))
            return small_int(index);
        index++;
    }
    raise_error(vm, EXC_ValueError, "sequence.index(x): x not in sequence");
}

static Value operator_length_hint(Vm *vm, Value module, const Arg *arg)
{
    size_t hint = value_length_hint(vm, arg[0].value, SIZE_MAX);
    return int_from_int64(vm, hint == SIZE_MAX ? arg[1].index : (int64_t)hint);
}

static Value operator_call(Vm *vm, Value module, const Arg *arg)
{
    return call(vm, arg[0].value, arg[1].rest);
}

/* The time taken depends only on the size of `right`. */
static bool equal_in_constant_time(Span left, Span right)
{
    const volatile char *compared = left.size == right.size ? left.data : right.data;
    volatile unsigned difference = left.size != right.size;

    for (size_t i = 0; i < right.size; i++)
        difference |= (unsigned char)(compared[i] ^ right.data[i]);
    return !difference;
}

static Span ascii_span(Vm *vm, const Str *text)
{
    if (!str_is_ascii(text))
        raise_error(vm, EXC_TypeError, "comparing strings with non-ASCII characters is not supported");
    return (Span){(char *)text->data, text->size};
}

Value operator_compare_digest(Vm *vm, Value module, const Arg *arg)
{
    Value left = arg[0].value, right = arg[1].value;

    if (is_str(left) && is_str(right))
        return bool_value(equal_in_constant_time(ascii_span(vm, as_str(left)), ascii_span(vm, as_str(right))));
    if (!has_buffer(vm, left) && !has_buffer(vm, right))
        raise_error(vm, EXC_TypeError, "unsupported operand types(s) or combination of types: '%T' and '%T'", left,
                    right);

    Span first = buffer_span(vm, left);
    return bool_value(equal_in_constant_time(first, buffer_span(vm, right)));
}

#define UNARY_ROW(name, meaning, expression) {#name "(a, /)", operator_##name, "The operation " meaning "."},
#define BINARY_ROW(name, meaning, expression) {#name "(a, b, /)", operator_##name, "The operation " meaning "."},

static const Method operator_functions[] = {
    {"setitem(a, b, c, /)", operator_setitem, "The operation a[b] = c."},
    {"countOf(a, b, /)", operator_count_of, "Count the items of a that equal b."},
    {"indexOf(a, b, /)", operator_index_of, "Give the position of the first item of a that equals b."},
    {"length_hint(obj, default: index = 0, /)", operator_length_hint,
     "Give the object's length, or its estimate of it, or else default."},
    {"call(obj, /, *args, **)", operator_call, "The operation obj(*args, **kwargs)."},
    {"_compare_digest(a, b, /)", operator_compare_digest,
     "Return a == b for bytes or ASCII text, in a time that does not tell where they differ."},
    UNARY_FUNCTIONS(UNARY_ROW) BINARY_FUNCTIONS(BINARY_ROW){0},
};

const ModuleSpec operator_module = {
    .name = "_operator",
    .doc = "Python's operators as functions: operator.add(x, y) is x + y.",
    .functions = operator_functions,
    .types = (const TypeSpec *const[]){&item_getter_spec, &attribute_getter_spec, &method_caller_spec, NULL},
};
