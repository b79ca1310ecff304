/* Operators and subscripts past their handlers' common cases: first the other frequent built-in types, then
 * a class's Python method as a frame, then the abstract operation. */
#include "interp/slow_paths.h"

#include "object/arithmetic.h"
#include "object/bytes.h"
#include "object/keys.h"
#include "object/set.h"
#include "object/slice.h"

enum { GROWING_TEXT = 4096 }; /* from this size, `text = text + more` shares a buffer as += does */

static const struct {
    const char *forward, *reflected;
    BinarySlot *on_ints;
} operators[BINARY_IN_PLACE] = {
#define ROW(OP, name, on_ints) [BINARY_##OP] = {"__" name "__", "__r" name "__", on_ints}
    ROW(ADD, "add", int_add),
    ROW(SUBTRACT, "sub", int_subtract),
    ROW(MULTIPLY, "mul", int_multiply),
    ROW(TRUE_DIVIDE, "truediv", int_true_divide),
    ROW(FLOOR_DIVIDE, "floordiv", int_floor_divide),
    ROW(REMAINDER, "mod", int_remainder),
    ROW(POWER, "pow", int_power),
    ROW(AND, "and", int_and),
    ROW(OR, "or", int_or),
    ROW(XOR, "xor", int_xor),
    ROW(LEFT_SHIFT, "lshift", int_left_shift),
    ROW(RIGHT_SHIFT, "rshift", int_right_shift),
    ROW(MATRIX_MULTIPLY, "matmul", NULL),
#undef ROW
};

static bool is_class_instance(Value value)
{
    return is_object(value) && shape_of(value)->type->flags & TYPE_IS_CLASS;
}

/* Whether left's method goes first, and only right's reflected method could follow it. */
static bool left_method_leads(Vm *vm, Value left, Value right)
{
    const Type *left_type = shape_of(left)->type, *right_type = type_of(vm, right);

    if (left_type->spec != &object_spec)
        return false;
    return right_type == left_type || !is_object(right) ||
           (right_type->spec == &object_spec && !type_is_subtype(right_type, left_type));
}

Value operate(Vm *vm, int argument, Value left, Value right)
{
    bool in_place = argument >= BINARY_IN_PLACE;
    BinaryOp op = argument - in_place * BINARY_IN_PLACE;

    if (is_exact_int(left) && is_exact_int(right) && operators[op].on_ints &&
        !vm->dialect) /* which may have long too */
        return operators[op].on_ints(vm, left, right);
    if (op == BINARY_ADD && is_exact_str(left) && is_exact_str(right))
        return to_value((in_place || as_str(left)->size >= GROWING_TEXT ? str_append : str_concat)(vm, as_str(left),
                                                                                                   as_str(right)));
    if (op == BINARY_POWER && is_small_float(left) &&
        (is_small_int(right) || (is_small_float(right) && as_small_float(left) >= 0)))
        return double_power(vm, as_small_float(left),
                            is_small_int(right) ? (double)as_small_int(right) : as_small_float(right));
    if (is_class_instance(left) && !(in_place && shape_of(left)->type->slots.in_place[op]) &&
        left_method_leads(vm, left, right) &&
        push_special_method(vm, left, static_name(vm, operators[op].forward), ARGS(right), CONTINUE_OPERATOR))
        return EMPTY;
    return in_place ? in_place_op(vm, op, left, right) : binary_op(vm, op, left, right);
}

/* The left operand was a class's instance, so not a constant. */
Value operate_after_refusal(Vm *vm, const Frame *frame)
{
    const Instruction *pc = frame->pc;
    bool in_place = pc->x >= BINARY_IN_PLACE;
    BinaryOp op = pc->x - in_place * BINARY_IN_PLACE;
    Value left = frame->registers[pc->b], result = EMPTY;
    Value right = pc->c == NO_REGISTER ? EXTENSION(pc, Constant)->value : frame->registers[pc->c];

    if (type_of(vm, left) != type_of(vm, right))
        result = call_special(vm, right, static_name(vm, operators[op].reflected), ARGS(left));
    if (!result || result == NOT_IMPLEMENTED)
        raise_unsupported_operands(vm, op, left, right, in_place);
    return result;
}

bool test_order(Vm *vm, CompareOp op, Value left, Value right)
{
    bool is_equality = op == COMPARE_EQ || op == COMPARE_NE;

    if (is_exact_str(left) && is_exact_str(right)) {
        if (is_equality)
            return str_equal(as_str(left), as_str(right)) == (op == COMPARE_EQ);
        return order_satisfies(str_order(as_str(left), as_str(right)), op);
    }
    if (is_equality && is_exact_tuple(left) && is_exact_tuple(right) && as_tuple(left)->len == as_tuple(right)->len)
        return keys_equal_slow(vm, left, right) == (op == COMPARE_EQ);
    if (is_small_float(left) && is_small_int(right) && (uint64_t)as_small_int(right) + (1U << 31) < 1ULL << 32) {
        double x = as_small_float(left), y = (double)as_small_int(right);
        return order_satisfies((x > y) - (x < y), op);
    }
    return compare_truth(vm, op, left, right);
}

bool test_membership(Vm *vm, Value item, Value container)
{
    if (is_exact_dict(container))
        return dict_get(vm, as_dict(container), item) != EMPTY;
    if (has_exact_kind(container, KIND_SET) && !has_kind(item, KIND_SET))
        return set_contains(vm, (Set *)container, item);
    return value_contains(vm, container, item);
}

Value subscript(Vm *vm, Value container, Value key)
{
    ptrdiff_t index = as_small_int(key);

    if (is_exact_dict(container)) {
        Value value = dict_get(vm, as_dict(container), key);
        if (!value)
            raise_key_error(vm, key);
        return value;
    }
    if (is_small_int(key) && is_exact_str(container)) {
        const Str *str = as_str(container);
        if (str_is_ascii(str) && index_resolve(&index, str->size))
            return to_value(vm->roots.ascii_characters[(uint8_t)str->data[index]]);
    } else if (is_class_instance(container) && shape_of(container)->type->spec == &object_spec &&
               push_special_method(vm, container, NAME("__getitem__"), ARGS(key), CONTINUE_PLAIN)) {
        return EMPTY;
    }
    return get_item(vm, container, key);
}

bool store_subscript(Vm *vm, Value container, Value key, Value item)
{
    if (is_exact_dict(container))
        dict_set(vm, as_dict(container), key, item);
    else if (is_class_instance(container) && shape_of(container)->type->spec == &object_spec &&
             push_special_method(vm, container, NAME("__setitem__"), ARGS(key, item), CONTINUE_DISCARD))
        return false;
    else
        set_item(vm, container, key, item);
    return true;
}

static bool is_plain_bound(Value bound)
{
    return is_small_int(bound) || bound == NONE;
}

Value subscript_slice(Vm *vm, Value container, Value start, Value stop)
{
    bool is_text = is_exact_str(container) && str_is_ascii(as_str(container));

    if (!is_plain_bound(start) || !is_plain_bound(stop) || !(is_text || is_exact_list(container)))
        return get_item(vm, container, to_value(slice_new(vm, start, stop, NONE)));

    size_t len = is_text ? as_str(container)->size : as_list(container)->len;
    size_t from = start == NONE ? 0 : index_clamp(as_small_int(start), len);
    size_t to = stop == NONE ? len : index_clamp(as_small_int(stop), len);
    if (is_text)
        return to_value(str_cut(vm, as_str(container), from, MAX(from, to)));
    return to_value(list_slice(vm, as_list(container), from, MAX(from, to)));
}
