/* Jumps. One that goes backwards is a safe point. */

#define TAKE_BRANCH()                             \
    do {                                          \
        if (vm_poll_requested(vm))                \
            goto poll_and_branch;                 \
        ADVANCE(EXTENSION(pc, Branch)->distance); \
    } while (0)

#define BRANCH_IF(name, condition) \
    do {                           \
        if (condition)             \
            TAKE_BRANCH();         \
        NEXT(name);                \
    } while (0)

#define BRANCH_CONSTANT EXTENSION(pc, ConstantBranch)->value

/* A small float is never NaN, so for these too `not a < b` is `a >= b`. */
#define ORDER_BRANCH(name, right_operand, relation)                                                         \
    HANDLER(name)                                                                                           \
    {                                                                                                       \
        Value left = reg[pc->b], right = right_operand;                                                     \
                                                                                                            \
        if (LIKELY(both_small_ints(left, right)))                                                           \
            BRANCH_IF(name, tagged(left) relation tagged(right));                                           \
        if (both_small_floats(left, right))                                                                 \
            BRANCH_IF(name, as_small_float(left) relation as_small_float(right));                           \
        SAVE_PC();                                                                                          \
        BRANCH_IF(name, test_order(vm, pc->x &COMPARE_OP_MASK, left, right) == !(pc->x & JUMP_WHEN_FALSE)); \
    }

#define ORDER_BRANCHES(name, relation)       \
    ORDER_BRANCH(name, reg[pc->c], relation) \
    ORDER_BRANCH(name##_K, BRANCH_CONSTANT, relation)

/* clang-format off */
ORDER_BRANCHES(JUMP_IF_LT, <)
ORDER_BRANCHES(JUMP_IF_LE, <=)
ORDER_BRANCHES(JUMP_IF_EQ, ==)
ORDER_BRANCHES(JUMP_IF_NE, !=)
ORDER_BRANCHES(JUMP_IF_GT, >)
ORDER_BRANCHES(JUMP_IF_GE, >=)
/* clang-format on */

/* One that lets in no signal or thread can still close a loop, so it answers to the limits. */
HANDLER(JUMP)
{
    if (pc->x)
        TAKE_BRANCH();
    if (EXTENSION(pc, Branch)->distance <= 0 && vm_limit_reached(vm)) {
        SAVE_PC();
        limits_enforce(vm);
    }
    ADVANCE(EXTENSION(pc, Branch)->distance);
}

HANDLER(JUMP_IF_TRUE)
{
    int truth = quick_truth(reg[pc->b]);

    if (LIKELY(truth >= 0))
        BRANCH_IF(JUMP_IF_TRUE, truth);
    SAVE_PC();
    BRANCH_IF(JUMP_IF_TRUE, value_truth_slow(vm, reg[pc->b]));
}

HANDLER(JUMP_IF_FALSE)
{
    int truth = quick_truth(reg[pc->b]);

    if (LIKELY(truth >= 0))
        BRANCH_IF(JUMP_IF_FALSE, !truth);
    SAVE_PC();
    BRANCH_IF(JUMP_IF_FALSE, !value_truth_slow(vm, reg[pc->b]));
}

HANDLER(JUMP_IF_IS)
{
    BRANCH_IF(JUMP_IF_IS, reg[pc->b] == reg[pc->c]);
}

HANDLER(JUMP_IF_IS_K)
{
    BRANCH_IF(JUMP_IF_IS_K, reg[pc->b] == BRANCH_CONSTANT);
}

HANDLER(JUMP_IF_IS_NOT)
{
    BRANCH_IF(JUMP_IF_IS_NOT, reg[pc->b] != reg[pc->c]);
}

HANDLER(JUMP_IF_IS_NOT_K)
{
    BRANCH_IF(JUMP_IF_IS_NOT_K, reg[pc->b] != BRANCH_CONSTANT);
}

HANDLER(JUMP_IF_IN)
{
    SAVE_PC();
    BRANCH_IF(JUMP_IF_IN, test_membership(vm, reg[pc->b], reg[pc->c]) != pc->x);
}

poll_and_branch : if (EXTENSION(pc, Branch)->distance <= 0) POLL();
ADVANCE(EXTENSION(pc, Branch)->distance);
