/* Works out what can come next at each step. A lookahead may allow too much, but never too little. */
#include "modules/regex/program.h"

static const Lookahead anything = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}, true};

static Lookahead only_byte(uint8_t byte, bool or_end)
{
    Lookahead ahead = {.end = or_end};

    ahead.bytes[byte / 64] = 1ULL << byte % 64;
    return ahead;
}

Lookahead class_lookahead(const CharacterClass *class)
{
    Lookahead ahead = {0};

    for (unsigned byte = 0; byte < 256; byte++)
        ahead.bytes[byte / 64] |= (uint64_t)(class->verdicts[byte] != VERDICT_NO) << byte % 64;
    return ahead;
}

static Lookahead either(Lookahead left, const Lookahead *right)
{
    for (size_t i = 0; i < COUNT_OF(left.bytes); i++)
        left.bytes[i] |= right->bytes[i];
    left.end |= right->end;
    return left;
}

static bool share_a_byte(Lookahead left, const Lookahead *right)
{
    uint64_t shared = 0;

    for (size_t i = 0; i < COUNT_OF(left.bytes); i++)
        shared |= left.bytes[i] & right->bytes[i];
    return shared;
}

static Lookahead lookahead_of(const RegexStep *steps, const RegexStep *step, const CharacterClass *classes,
                              const char *text)
{
    switch (step->kind) {
    case STEP_FAIL:
        return (Lookahead){0};
    case STEP_TEXT:
        return only_byte((uint8_t)text[step->operand], false);
    case STEP_ONE:
        return classes[step->operand].ahead;
    case STEP_GREEDY_RUN:
    case STEP_LAZY_RUN:
    case STEP_POSSESSIVE_RUN:
        return either(classes[step->operand].ahead, step->least ? &(Lookahead){0} : &steps[step->next].ahead);
    case STEP_ANCHOR:
        if (step->operand == ANCHOR_END || step->operand == ANCHOR_END_LINE || step->operand == ANCHOR_END_STRING)
            return only_byte('\n', true);
        return steps[step->next].ahead;
    case STEP_MARK:
        return steps[step->next].ahead;
    case STEP_START_LOOP:
        return steps[steps[step->next].least ? steps[step->next].next : step->next].ahead;
    case STEP_IF_CAPTURED:
    case STEP_CHOICE:
    case STEP_GREEDY_LOOP:
    case STEP_LAZY_LOOP:
        return either(steps[step->next].ahead, &steps[step->other].ahead);
    case STEP_ENCLOSE:
        return steps[step->least ? step->other : step->next].ahead;
    case STEP_ENCLOSE_NEGATIVE:
        return steps[step->other].ahead;
    default: /* What follows an enclosure must not steer the choices inside it. */
        return anything;
    }
}

static uint32_t past_jumps(const RegexStep *steps, uint32_t index)
{
    while (steps[index].kind == STEP_JUMP)
        index = steps[index].next;
    return index;
}

uint32_t regex_optimize(RegexStep *steps, size_t count, const CharacterClass *classes, const char *text)
{
    steps[count - 1].ahead = anything;
    for (size_t i = count - 1; i-- > 0;) {
        steps[i].next = past_jumps(steps, steps[i].next);
        steps[i].other = past_jumps(steps, steps[i].other);
        steps[i].ahead = anything;
    }
    /* The second pass tells the end of a loop what its head learnt in the first. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = count; i-- > 0;)
            steps[i].ahead = lookahead_of(steps, &steps[i], classes, text);
    }
    for (RegexStep *run = steps; run < steps + count; run++) {
        if (run->kind != STEP_GREEDY_RUN && run->kind != STEP_LAZY_RUN)
            continue;
        if (run->least == run->most || !share_a_byte(classes[run->operand].ahead, &steps[run->next].ahead))
            run->kind = STEP_POSSESSIVE_RUN;
    }
    return past_jumps(steps, 0);
}
