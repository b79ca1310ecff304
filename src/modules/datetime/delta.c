/* timedelta. Whatever may overflow a Duration is worked out in Python's ints. */
#include "modules/datetime/datetime.h"

#include <math.h>

enum { MOST_DAYS = 999999999 };

typedef struct Delta {
    Object object;
    int days, seconds, microseconds; /* only days can be negative */
} Delta;

static Value delta_of_type(Vm *vm, Type *type, Duration duration)
{
    /* Division of 128 bits is slow, and seldom needed. */
    Duration days = duration == (int64_t)duration ? (int64_t)duration / DAY - ((int64_t)duration % DAY < 0)
                                                  : floor_divide(duration, DAY);

    if (days != (int)days)
        raise_error(vm, EXC_OverflowError, "Python int too large to convert to C int");
    if (days < -MOST_DAYS || days > MOST_DAYS)
        raise_error(vm, EXC_OverflowError, "days=%d; must have magnitude <= %d", (int)days, MOST_DAYS);

    Delta *delta = object_new(vm, type);
    int64_t rest = (int64_t)(duration - days * DAY);
    delta->days = (int)days;
    delta->seconds = (int)(rest / SECOND);
    delta->microseconds = (int)(rest % SECOND);
    return to_value(delta);
}

Value delta_new(Vm *vm, Duration duration)
{
    return delta_of_type(vm, type_from_spec(vm, &delta_spec), duration);
}

Duration delta_duration(Value value)
{
    const Delta *delta = (Delta *)value;

    return (Duration)delta->days * DAY + delta->seconds * SECOND + delta->microseconds;
}

static Value duration_to_int(Vm *vm, Duration duration)
{
    if (duration == (int64_t)duration)
        return int_from_int64(vm, (int64_t)duration);
    return int_from_bytes(vm, (const uint8_t *)&duration, sizeof duration, true, true);
}

static Value microseconds_of(Vm *vm, Value delta)
{
    return duration_to_int(vm, delta_duration(delta));
}

static Duration duration_from_int(Vm *vm, Value number)
{
    Duration duration;

    if (is_small_int(number))
        return as_small_int(number);
    if (int_bit_length(number) > 120 || !int_to_bytes(number, (uint8_t *)&duration, sizeof duration, true, true))
        raise_error(vm, EXC_OverflowError, "Python int too large to convert to C int");
    return duration;
}

/* ---- Making one ---- */

/* The whole microseconds in so many of a unit. What a float has beyond them is added to *leftover. */
static Value scaled(Vm *vm, Value count, int64_t unit, const char *name, double *leftover)
{
    double whole, more = 0;

    if (is_float(count)) {
        *leftover += modf(modf(as_float(count), &whole) * (double)unit, &more);
        count = int_from_double(vm, whole);
    } else if (!is_int(count)) {
        raise_error(vm, EXC_TypeError, "unsupported type for timedelta %s component: %T", name, count);
    }

    Value product = binary_op(vm, BINARY_MULTIPLY, to_index(vm, count), small_int(unit));
    return more == 0 ? product : binary_op(vm, BINARY_ADD, product, small_int((int64_t)more));
}

static Value delta_create(Vm *vm, Value class, const Arg *arg)
{
    /* From the smallest unit up, as that is the order in which CPython sums the leftovers. */
    static const struct {
        const char *name;
        size_t position;
        int64_t unit;
    } parts[] = {{"microseconds", 2, 1}, {"milliseconds", 3, 1000}, {"seconds", 1, SECOND}, {"minutes", 4, MINUTE},
                 {"hours", 5, HOUR},     {"days", 0, DAY},          {"weeks", 6, 7 * DAY}};
    Value total = small_int(0);
    double leftover = 0;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        Value count = arg[parts[i].position].value;
        if (count != small_int(0))
            total = binary_op(vm, BINARY_ADD, total, scaled(vm, count, parts[i].unit, parts[i].name, &leftover));
    }

    /* A tie goes to the even total. */
    Duration duration = duration_from_int(vm, total);
    int parity = (int)(duration & 1);
    double rounded = fabs(round(leftover) - leftover) == 0.5 ? nearbyint(leftover + parity) - parity : round(leftover);
    return delta_of_type(vm, as_type(class), duration + (int)rounded);
}

/* ---- Arithmetic ---- */

static Value delta_add(Vm *vm, Value left, Value right)
{
    if (!is_delta(vm, left) || !is_delta(vm, right))
        return NOT_IMPLEMENTED;
    return delta_new(vm, delta_duration(left) + delta_duration(right));
}

static Value delta_subtract(Vm *vm, Value left, Value right)
{
    if (!is_delta(vm, left) || !is_delta(vm, right))
        return NOT_IMPLEMENTED;
    return delta_new(vm, delta_duration(left) - delta_duration(right));
}

/* delta * numerator / denominator, to the nearest microsecond and in a tie to the even one. */
static Value delta_scale(Vm *vm, Value delta, Value numerator, Value denominator)
{
    Value product = binary_op(vm, BINARY_MULTIPLY, microseconds_of(vm, delta), to_index(vm, numerator));
    Value divisor = to_index(vm, denominator);
    const Tuple *parts = as_tuple(binary_op(vm, BINARY_DIVMOD, product, divisor));
    Duration quotient = duration_from_int(vm, parts->items[0]);
    Value doubled = binary_op(vm, BINARY_ADD, parts->items[1], parts->items[1]);
    int excess = int_sign(binary_op(vm, BINARY_SUBTRACT, doubled, divisor)) * int_sign(divisor);

    return delta_new(vm, quotient + (excess > 0 || (excess == 0 && quotient & 1)));
}

/* By an int or a float, or by its inverse. */
static Value delta_scale_by(Vm *vm, Value delta, Value factor, bool is_inverse)
{
    if (!is_int(factor) && !is_float(factor))
        return NOT_IMPLEMENTED;

    Value ratio =
        is_int(factor) ? TUPLE(vm, factor, small_int(1)) : call_method(vm, factor, NAME("as_integer_ratio"), NO_ARGS);
    if (!is_tuple(ratio))
        raise_error(vm, EXC_TypeError, "unexpected return type from as_integer_ratio(): expected tuple, got '%T'",
                    ratio);
    if (as_tuple(ratio)->len != 2)
        raise_error(vm, EXC_ValueError, "as_integer_ratio() must return a 2-tuple");
    return delta_scale(vm, delta, as_tuple(ratio)->items[is_inverse], as_tuple(ratio)->items[!is_inverse]);
}

static Value delta_multiply(Vm *vm, Value left, Value right)
{
    return is_delta(vm, left) ? delta_scale_by(vm, left, right, false) : delta_scale_by(vm, right, left, false);
}

/* The operation on the microseconds of two deltas. */
static Value between_deltas(Vm *vm, BinaryOp op, Value left, Value right)
{
    if (!is_delta(vm, left) || !is_delta(vm, right))
        return NOT_IMPLEMENTED;
    return binary_op(vm, op, microseconds_of(vm, left), microseconds_of(vm, right));
}

static Value delta_from_int(Vm *vm, Value microseconds)
{
    return microseconds == NOT_IMPLEMENTED ? microseconds : delta_new(vm, duration_from_int(vm, microseconds));
}

static Value delta_true_divide(Vm *vm, Value left, Value right)
{
    if (is_delta(vm, left) && !is_delta(vm, right))
        return delta_scale_by(vm, left, right, true);
    return between_deltas(vm, BINARY_TRUE_DIVIDE, left, right);
}

static Value delta_floor_divide(Vm *vm, Value left, Value right)
{
    if (is_delta(vm, left) && is_int(right))
        return delta_from_int(vm, binary_op(vm, BINARY_FLOOR_DIVIDE, microseconds_of(vm, left), to_index(vm, right)));
    return between_deltas(vm, BINARY_FLOOR_DIVIDE, left, right);
}

static Value delta_remainder(Vm *vm, Value left, Value right)
{
    return delta_from_int(vm, between_deltas(vm, BINARY_REMAINDER, left, right));
}

static Value delta_divmod(Vm *vm, Value left, Value right)
{
    Value parts = between_deltas(vm, BINARY_DIVMOD, left, right);

    if (parts == NOT_IMPLEMENTED)
        return parts;
    return TUPLE(vm, as_tuple(parts)->items[0], delta_from_int(vm, as_tuple(parts)->items[1]));
}

static Value delta_negative(Vm *vm, Value self)
{
    return delta_new(vm, -delta_duration(self));
}

static Value delta_positive(Vm *vm, Value self)
{
    return delta_new(vm, delta_duration(self));
}

static Value delta_absolute(Vm *vm, Value self)
{
    return ((Delta *)self)->days < 0 ? delta_negative(vm, self) : delta_positive(vm, self);
}

static bool delta_truth(Vm *vm, Value self)
{
    return delta_duration(self) != 0;
}

static Value delta_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!is_delta(vm, other))
        return NOT_IMPLEMENTED;

    Duration difference = delta_duration(self) - delta_duration(other);
    return bool_value(order_satisfies((difference > 0) - (difference < 0), op));
}

static Value delta_total_seconds(Vm *vm, Value self, const Arg *arg)
{
    return binary_op(vm, BINARY_TRUE_DIVIDE, microseconds_of(vm, self), small_int(SECOND));
}

/* ---- Other forms ---- */

static Value delta_fields(Vm *vm, Value self)
{
    const Delta *delta = (Delta *)self;

    return TUPLE(vm, small_int(delta->days), small_int(delta->seconds), small_int(delta->microseconds));
}

static Hash delta_hash(Vm *vm, Value self)
{
    return value_hash(vm, delta_fields(vm, self));
}

static Value delta_reduce(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, to_value(type_of(vm, self)), delta_fields(vm, self));
}

static const Member delta_members[] = {
    {"days", offsetof(Delta, days), MEMBER_INT, "Whole days; the only field that can be negative."},
    {"seconds", offsetof(Delta, seconds), MEMBER_INT, "Whole seconds beyond the days."},
    {"microseconds", offsetof(Delta, microseconds), MEMBER_INT, "Microseconds beyond the seconds."},
    {0},
};

static Value delta_repr(Vm *vm, Value self)
{
    const Tuple *fields = as_tuple(delta_fields(vm, self));
    const char *separator = "";
    Builder out;

    builder_start(&out);
    builder_add_format(vm, &out, "%T(", self);
    for (size_t i = 0; i < fields->len; i++) {
        if (fields->items[i] == small_int(0))
            continue;
        builder_add_format(vm, &out, "%s%s=%S", separator, delta_members[i].name, fields->items[i]);
        separator = ", ";
    }
    builder_add_text(vm, &out, *separator ? ")" : "0)");
    return to_value(builder_to_str(vm, &out));
}

static Value delta_str(Vm *vm, Value self)
{
    const Delta *delta = (Delta *)self;
    Builder out;

    builder_start(&out);
    if (delta->days)
        builder_add_format(vm, &out, "%d day%s, ", delta->days, delta->days == 1 || delta->days == -1 ? "" : "s");
    builder_add_format(vm, &out, "%d:%02d:%02d", delta->seconds / 3600, delta->seconds / 60 % 60, delta->seconds % 60);
    if (delta->microseconds)
        builder_add_format(vm, &out, ".%06d", delta->microseconds);
    return to_value(builder_to_str(vm, &out));
}

static void delta_populate(Vm *vm, Type *type, Dict *dict)
{
    dict_set_str(vm, dict, NAME("min"), delta_of_type(vm, type, -MOST_DAYS * (Duration)DAY));
    dict_set_str(vm, dict, NAME("max"), delta_of_type(vm, type, (MOST_DAYS + 1) * (Duration)DAY - 1));
    dict_set_str(vm, dict, NAME("resolution"), delta_of_type(vm, type, 1));
}

static const Method delta_methods[] = {
    {"total_seconds()", delta_total_seconds, "The whole span in seconds, as a float."},
    {"__reduce__()", delta_reduce, "How to pickle this span."},
    {0},
};

const TypeSpec delta_spec = {
    .name = "datetime.timedelta",
    .size = sizeof(Delta),
    .flags = TYPE_SUBCLASSABLE,
    .create =
        {"timedelta(days = 0, seconds = 0, microseconds = 0, milliseconds = 0, minutes = 0, hours = 0, weeks = 0)",
         delta_create, "A span of time: the sum of the arguments, to the nearest microsecond."},
    .slots =
        {
            .repr = delta_repr,
            .str = delta_str,
            .hash = delta_hash,
            .compare = delta_compare,
            .truth = delta_truth,
            .binary[BINARY_ADD] = delta_add,
            .binary[BINARY_SUBTRACT] = delta_subtract,
            .binary[BINARY_MULTIPLY] = delta_multiply,
            .binary[BINARY_TRUE_DIVIDE] = delta_true_divide,
            .binary[BINARY_FLOOR_DIVIDE] = delta_floor_divide,
            .binary[BINARY_REMAINDER] = delta_remainder,
            .binary[BINARY_DIVMOD] = delta_divmod,
            .unary[UNARY_NEGATIVE] = delta_negative,
            .unary[UNARY_POSITIVE] = delta_positive,
            .unary[UNARY_ABSOLUTE] = delta_absolute,
        },
    .methods = delta_methods,
    .members = delta_members,
    .populate = delta_populate,
};
