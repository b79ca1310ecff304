/* Operators. Small ints and small floats are done here; all else goes to operate(). */

#define LEFT reg[pc->b]
#define RIGHT reg[pc->c]
#define KONSTANT EXTENSION(pc, Constant)->value

#define ON_INTS(name, left_operand, right_operand, on_ints)                        \
    HANDLER(name)                                                                  \
    {                                                                              \
        Value left = left_operand, right = right_operand, result;                  \
                                                                                   \
        if (LIKELY(both_small_ints(left, right) && on_ints(left, right, &result))) \
            PRODUCE(name, result);                                                 \
        FINISH(name, operate(vm, pc->x, left, right));                             \
    }

/* `on_floats` is an expression of x and y, to be used where `is_defined`. */
#define ON_NUMBERS(name, left_operand, right_operand, on_ints, is_defined, on_floats)          \
    HANDLER(name)                                                                              \
    {                                                                                          \
        Value left = left_operand, right = right_operand, result;                              \
        double x, y;                                                                           \
                                                                                               \
        if (both_small_ints(left, right)) {                                                    \
            if (on_ints(left, right, &result))                                                 \
                PRODUCE(name, result);                                                         \
        } else if (LIKELY(small_number(left, &x) && small_number(right, &y) && (is_defined) && \
                          try_small_float(on_floats, &result))) {                              \
            PRODUCE(name, result);                                                             \
        }                                                                                      \
        FINISH(name, operate(vm, pc->x, left, right));                                         \
    }

#define INT_OPERATOR(name, on_ints)     \
    ON_INTS(name, LEFT, RIGHT, on_ints) \
    ON_INTS(name##_K, LEFT, KONSTANT, on_ints)

#define NUMBER_OPERATOR(name, ...)                    \
    ON_NUMBERS(name, LEFT, RIGHT, __VA_ARGS__)        \
    ON_NUMBERS(name##_K, LEFT, KONSTANT, __VA_ARGS__) \
    ON_NUMBERS(K_##name, KONSTANT, RIGHT, __VA_ARGS__)

/* clang-format off */
NUMBER_OPERATOR(ADD,       add_ints,      true,   x + y)
NUMBER_OPERATOR(SUBTRACT,  subtract_ints, true,   x - y)
NUMBER_OPERATOR(MULTIPLY,  multiply_ints, true,   x * y)
NUMBER_OPERATOR(DIVIDE,    divide_ints,   y != 0, x / y)
INT_OPERATOR(FLOOR_DIVIDE, floor_divide_ints)
INT_OPERATOR(REMAINDER,    remainder_ints)
INT_OPERATOR(AND,          and_ints)
INT_OPERATOR(OR,           or_ints)
INT_OPERATOR(XOR,          xor_ints)
INT_OPERATOR(LEFT_SHIFT,   left_shift_ints)
INT_OPERATOR(RIGHT_SHIFT,  right_shift_ints)
ON_INTS(K_LEFT_SHIFT, KONSTANT, RIGHT, left_shift_ints)
/* clang-format on */

HANDLER(BINARY)
{
    FINISH(BINARY, operate(vm, pc->x, LEFT, RIGHT));
}

HANDLER(UNARY)
{
    Value operand = reg[pc->b], result;

    if (pc->x == UNARY_NEGATIVE) {
        if (is_small_int(operand) && subtract_ints(small_int(0), operand, &result))
            PRODUCE(UNARY, result);
        if (is_small_float(operand) && try_small_float(-as_small_float(operand), &result))
            PRODUCE(UNARY, result);
    }
    SAVE_PC();
    PRODUCE(UNARY, unary_op(vm, pc->x, operand));
}

HANDLER(TRUTH)
{
    int truth = quick_truth(reg[pc->b]);

    if (truth < 0) {
        SAVE_PC();
        truth = value_truth_slow(vm, reg[pc->b]);
    }
    PRODUCE(TRUTH, bool_value(truth != pc->x));
}

HANDLER(COMPARE)
{
    Value left = LEFT, right = RIGHT;

    if (both_small_ints(left, right))
        PRODUCE(COMPARE,
                bool_value(order_satisfies((tagged(left) > tagged(right)) - (tagged(left) < tagged(right)), pc->x)));
    SAVE_PC();
    PRODUCE(COMPARE, compare_op(vm, pc->x, left, right));
}

HANDLER(IS)
{
    PRODUCE(IS, bool_value((LEFT == RIGHT) != pc->x));
}

HANDLER(IN)
{
    SAVE_PC();
    PRODUCE(IN, bool_value(test_membership(vm, LEFT, RIGHT) != pc->x));
}
