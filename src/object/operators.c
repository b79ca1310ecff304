/* Arithmetic, comparison, truth and hashing of any value, by its type's slots. */
#include "heap/interrupt.h"
#include "object/dialect.h"
#include "object/type/slots.h"

static const char *const binary_symbols[BINARY_COUNT] = {
#define X(OP, name, symbol) [BINARY_##OP] = symbol,
    BINARY_OPERATORS(X)
#undef X
        [BINARY_DIVMOD] = "divmod()",
};

/* The left operand goes first, unless the right is an instance of a subclass with a slot of its own. */
ALWAYS_INLINE Value try_binary(Vm *vm, BinaryOp op, Value left, Value right)
{
    const Type *left_type = type_of(vm, left), *right_type = type_of(vm, right);
    BinarySlot *first = left_type->slots.binary[op], *second = right_type->slots.binary[op];

    if (first == second || !second)
        return first ? first(vm, left, right) : NOT_IMPLEMENTED;
    if (!first)
        return second(vm, left, right);
    if (type_is_subtype(right_type, left_type)) {
        second = first;
        first = right_type->slots.binary[op];
    }

    Value result = first(vm, left, right);
    return result != NOT_IMPLEMENTED ? result : second(vm, left, right);
}

static Value repeat_by(Vm *vm, Value (*repeat)(Vm *, Value, ptrdiff_t), Value sequence, Value times)
{
    int64_t count;

    if (is_small_int(times))
        return repeat(vm, sequence, as_small_int(times));
    if (!has_index(vm, times))
        raise_error(vm, EXC_TypeError, "can't multiply sequence by non-int of type '%T'", times);
    if (!int_to_int64(to_index(vm, times), &count))
        raise_error(vm, EXC_OverflowError, "cannot fit '%T' into an index-sized integer", times);
    return repeat(vm, sequence, count);
}

static bool is_builtin_print(Value value)
{
    return has_exact_kind(value, KIND_NATIVE) && strncmp(((Native *)value)->method->signature, "print(", 6) == 0;
}

void raise_unsupported_operands(Vm *vm, BinaryOp op, Value left, Value right, bool in_place)
{
    const char *suffix = in_place ? "=" : op == BINARY_POWER ? " or pow()" : "";
    bool old_print = op == BINARY_RIGHT_SHIFT && !in_place && is_builtin_print(left);

    raise_error(vm, EXC_TypeError, "unsupported operand type(s) for %s%s: '%T' and '%T'%s", binary_symbols[op], suffix,
                left, right, old_print ? ". Did you mean \"print(<message>, file=<output_stream>)\"?" : "");
}

/* When the numeric slots have declined. */
static Value sequence_op(Vm *vm, BinaryOp op, Value left, Value right, bool in_place)
{
    const Slots *slots = &type_of(vm, left)->slots;

    if (op == BINARY_ADD) {
        if (in_place && slots->in_place_concat)
            return slots->in_place_concat(vm, left, right);
        if (slots->concat)
            return slots->concat(vm, left, right);
    } else if (op == BINARY_MULTIPLY) {
        if (in_place && slots->in_place_repeat)
            return repeat_by(vm, slots->in_place_repeat, left, right);
        if (slots->repeat)
            return repeat_by(vm, slots->repeat, left, right);
        if (type_of(vm, right)->slots.repeat)
            return repeat_by(vm, type_of(vm, right)->slots.repeat, right, left);
    }
    raise_unsupported_operands(vm, op, left, right, in_place);
}

Value binary_op(Vm *vm, BinaryOp op, Value left, Value right)
{
    Value result = try_binary(vm, op, left, right);
    return result != NOT_IMPLEMENTED ? result : sequence_op(vm, op, left, right, false);
}

Value in_place_op(Vm *vm, BinaryOp op, Value left, Value right)
{
    BinarySlot *slot = type_of(vm, left)->slots.in_place[op];
    Value result = slot ? slot(vm, left, right) : NOT_IMPLEMENTED;

    if (result == NOT_IMPLEMENTED)
        result = try_binary(vm, op, left, right);
    return result != NOT_IMPLEMENTED ? result : sequence_op(vm, op, left, right, true);
}

Value power_op(Vm *vm, Value base, Value exponent, Value modulus)
{
    if (modulus == NONE)
        return binary_op(vm, BINARY_POWER, base, exponent);

    const Type *types[] = {type_of(vm, base), type_of(vm, exponent), type_of(vm, modulus)};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        Value (*slot)(Vm *, Value, Value, Value) = types[i]->slots.modular_power;
        bool tried =
            (i > 0 && slot == types[0]->slots.modular_power) || (i > 1 && slot == types[1]->slots.modular_power);
        Value result = slot && !tried ? slot(vm, base, exponent, modulus) : NOT_IMPLEMENTED;

        if (result != NOT_IMPLEMENTED)
            return result;
    }
    raise_error(vm, EXC_TypeError, "unsupported operand type(s) for ** or pow(): '%T', '%T', '%T'", base, exponent,
                modulus);
}

Value unary_op(Vm *vm, UnaryOp op, Value operand)
{
    static const char *const names[UNARY_COUNT] = {"unary -", "unary +", "unary ~", "abs()"};
    UnarySlot *slot = type_of(vm, operand)->slots.unary[op];

    if (!slot)
        raise_error(vm, EXC_TypeError, "bad operand type for %s: '%T'", names[op], operand);
    return slot(vm, operand);
}

/* ---- Comparison ---- */

Value compare_op(Vm *vm, CompareOp op, Value left, Value right)
{
    static const CompareOp mirrored[] = {COMPARE_GT, COMPARE_GE, COMPARE_EQ, COMPARE_NE, COMPARE_LT, COMPARE_LE};
    static const char *const symbols[] = {"<", "<=", "==", "!=", ">", ">="};
    const Type *left_type = type_of(vm, left), *right_type = type_of(vm, right);
    bool right_first = left_type != right_type && type_is_subtype(right_type, left_type);
    Value result = NOT_IMPLEMENTED;

    stack_check(vm);
    if (right_first)
        result = right_type->slots.compare(vm, right, left, mirrored[op]);
    if (result == NOT_IMPLEMENTED)
        result = left_type->slots.compare(vm, left, right, op);
    if (result == NOT_IMPLEMENTED && !right_first)
        result = right_type->slots.compare(vm, right, left, mirrored[op]);
    if (result != NOT_IMPLEMENTED)
        return result;
    if (UNLIKELY(vm->dialect))
        return vm->dialect->compare(vm, op, left, right);
    if (op != COMPARE_EQ && op != COMPARE_NE)
        raise_error(vm, EXC_TypeError, "'%s' not supported between instances of '%T' and '%T'", symbols[op], left,
                    right);
    return bool_value((left == right) == (op == COMPARE_EQ));
}

bool compare_truth(Vm *vm, CompareOp op, Value left, Value right)
{
    if (both_small_ints(left, right))
        return order_satisfies((as_small_int(left) > as_small_int(right)) - (as_small_int(left) < as_small_int(right)),
                               op);
    return value_truth(vm, compare_op(vm, op, left, right));
}

/* One comparison may read megabytes, so this is the safe point of every search of a container. */
bool values_equal_slow(Vm *vm, Value left, Value right)
{
    vm_poll_signals(vm);
    if (is_exact_str(left) && is_exact_str(right))
        return str_equal(as_str(left), as_str(right));
    return value_truth(vm, compare_op(vm, COMPARE_EQ, left, right));
}

/* ---- Truth, identity and hashes ---- */

bool value_truth_slow(Vm *vm, Value value)
{
    if (is_small_int(value))
        return value != small_int(0);

    const Slots *slots = &type_of(vm, value)->slots;
    return slots->truth ? slots->truth(vm, value) : !slots->len || slots->len(vm, value);
}

/* An object's is a multiple of 16, and no other value's bits are. */
uint64_t value_identity(Vm *vm, Value value)
{
    return is_object(value) ? heap_identity(vm, value) : value_bits(value);
}

Hash identity_hash(Vm *vm, Value value)
{
    uint64_t identity = value_identity(vm, value);
    return (Hash)(is_object(value) ? identity / HEAP_GRANULE : identity / 4);
}

Hash value_hash(Vm *vm, Value value)
{
    if (is_exact_str(value))
        return str_hash(vm, as_str(value));
    if (is_small_int(value))
        return int_hash(value);
    stack_check(vm);
    return type_of(vm, value)->slots.hash(vm, value);
}
