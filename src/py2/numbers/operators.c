/* Classic division, which no slot stands for, and coercion. */
#include "object/arithmetic.h"
#include "py2/classes/classes.h"
#include "py2/numbers/numbers.h"

/* Each takes those before it. */
typedef enum Rank { RANK_INT, RANK_LONG, RANK_FLOAT, RANK_COMPLEX, RANK_NONE } Rank;

static Rank rank_of(Vm *vm, Value value)
{
    if (is_int(value))
        return is_long(vm, value) ? RANK_LONG : RANK_INT;
    return is_float(value) ? RANK_FLOAT : is_complex(value) ? RANK_COMPLEX : RANK_NONE;
}

Value operator_declined(Vm *vm, Value left, Value right)
{
    return NOT_IMPLEMENTED;
}

/* ---- Division ---- */

static Value divide_as(Vm *vm, Rank rank, Value left, Value right)
{
    if (rank_of(vm, left) > rank || rank_of(vm, right) > rank)
        return NOT_IMPLEMENTED;
    if (rank > RANK_LONG)
        return (rank == RANK_FLOAT ? float_spec : complex_spec).slots.binary[BINARY_TRUE_DIVIDE](vm, left, right);
    return (rank == RANK_LONG ? long_new : integer_fit)(vm, int_floor_divide(vm, left, right));
}

Value number_div(Vm *vm, Value self, const Arg *arg)
{
    return divide_as(vm, rank_of(vm, self), self, arg[0].value);
}

Value number_rdiv(Vm *vm, Value self, const Arg *arg)
{
    return divide_as(vm, rank_of(vm, self), arg[0].value, self);
}

static Value divide_plainly(Vm *vm, Value left, Value right)
{
    return classic_divide(vm, left, right, false);
}

static Value divide_in_place(Vm *vm, Value left, Value right)
{
    return classic_divide(vm, left, right, true);
}

static Value ask(Vm *vm, Value self, Value other, Str *name, BinarySlot *operation, bool reflected)
{
    if (is_classic_instance(vm, self))
        return instance_operate(vm, self, other, name, operation, reflected);

    Value result = call_special(vm, self, name, ARGS(other));
    return result ? result : NOT_IMPLEMENTED;
}

Value classic_divide(Vm *vm, Value left, Value right, bool in_place)
{
    Type *left_type = type_of(vm, left), *right_type = type_of(vm, right);
    Rank rank = MAX(rank_of(vm, left), rank_of(vm, right));

    if (rank != RANK_NONE && !((left_type->flags | right_type->flags) & TYPE_IS_CLASS))
        return divide_as(vm, rank, left, right);

    BinarySlot *again = in_place ? divide_in_place : divide_plainly;
    Str *reflected = NAME("__rdiv__");
    bool asks_right = left_type != right_type || is_classic_class(vm, to_value(left_type));
    Value result = in_place ? ask(vm, left, right, NAME("__idiv__"), again, false) : NOT_IMPLEMENTED;

    if (result == NOT_IMPLEMENTED && type_is_subtype(right_type, left_type) && !is_classic_instance(vm, right) &&
        type_lookup(vm, right_type, reflected) != type_lookup(vm, left_type, reflected)) {
        result = ask(vm, right, left, reflected, again, true);
        asks_right = false;
    }
    if (result == NOT_IMPLEMENTED)
        result = ask(vm, left, right, NAME("__div__"), again, false);
    if (result == NOT_IMPLEMENTED && asks_right)
        result = ask(vm, right, left, reflected, again, true);
    if (result == NOT_IMPLEMENTED)
        raise_error(vm, EXC_TypeError, "unsupported operand type(s) for /%s: '%T' and '%T'", in_place ? "=" : "", left,
                    right);
    return result;
}

/* ---- Coercion ---- */

Value number_long(Vm *vm, Value self, const Arg *arg)
{
    if (is_complex(self))
        raise_error(vm, EXC_TypeError, "can't convert complex to long");
    return long_new(vm, is_int(self) ? self : int_from_double(vm, as_float(self)));
}

Value number_coerce(Vm *vm, Value self, const Arg *arg)
{
    Value other = arg[0].value;
    Rank rank = rank_of(vm, self), other_rank = rank_of(vm, other);

    if (other_rank >= rank)
        return other_rank == rank ? TUPLE(vm, self, other) : NOT_IMPLEMENTED;
    if (rank == RANK_LONG)
        return TUPLE(vm, self, long_new(vm, other));

    double real = is_int(other) ? int_to_double(vm, other) : as_float(other);
    return TUPLE(vm, self, rank == RANK_FLOAT ? float_new(vm, real) : complex_new(vm, real, 0));
}

bool coerce_by_method(Vm *vm, Value *self, Value *other)
{
    Value method = special_method(vm, *self, NAME("__coerce__"));
    Value pair = method ? CALL(vm, method, *other) : NOT_IMPLEMENTED;

    if (pair == NOT_IMPLEMENTED || (pair == NONE && is_classic_instance(vm, *self)))
        return false;
    if (!is_tuple(pair) || as_tuple(pair)->len != 2)
        raise_error(vm, EXC_TypeError, "coercion should return None or 2-tuple");
    *self = as_tuple(pair)->items[0];
    *other = as_tuple(pair)->items[1];
    return true;
}

bool numbers_coerce(Vm *vm, Value *left, Value *right)
{
    const Type *type = type_of(vm, *left);

    if (type == type_of(vm, *right) && !(type->flags & TYPE_IS_CLASS))
        return true;
    return coerce_by_method(vm, left, right) || coerce_by_method(vm, right, left);
}
