/* Runs a program by backtracking, without recursion.
 *
 * Each choice and each change to a register goes on the trail, so a failed attempt leaves the registers as it found
 * them. Positions are pointers into the subject, and always between characters. */
#include "heap/interrupt.h"
#include "modules/regex/program.h"

#define RESTORE UINT32_MAX /* as TrailEntry.step: register `extra` held `position` */

enum { LONG_SEARCH = 32 };

/* ---- Characters ---- */

ALWAYS_INLINE bool may_go_on(const RegexStep *step, const char *at, const char *end)
{
    return at == end ? step->ahead.end : step->ahead.bytes[(uint8_t)*at / 64] >> (uint8_t)*at % 64 & 1;
}

static const char *ask_class(const Matcher *matcher, const CharacterClass *class, const char *at)
{
    uint32_t character = text_next(&matcher->subject, &at);
    return test_accepts(matcher->program->words + class->test, character) ? at : NULL;
}

/* The position after one character of the class, or NULL. */
ALWAYS_INLINE const char *take_one(const Matcher *matcher, const CharacterClass *class, const char *at)
{
    Verdict verdict = at < matcher->end ? class->verdicts[(uint8_t)*at] : VERDICT_NO;
    return verdict == VERDICT_YES ? at + 1 : verdict == VERDICT_NO ? NULL : ask_class(matcher, class, at);
}

ALWAYS_INLINE const char *take_exactly(const Matcher *matcher, const CharacterClass *class, const char *at,
                                       size_t count)
{
    if (count > (size_t)(matcher->end - at))
        return NULL;
    while (count-- && at)
        at = take_one(matcher, class, at);
    return at;
}

ALWAYS_INLINE const char *take_up_to(const Matcher *matcher, const CharacterClass *class, const char *at, size_t count)
{
    const char *end = matcher->end, *after;

    if (count < (size_t)(end - at)) {
        for (; count && (after = take_one(matcher, class, at)); count--)
            at = after;
        return at;
    }
    if (class->stop != STOP_VARIOUSLY) {
        after = class->stop == STOP_NEVER ? NULL : memchr(at, class->stop, (size_t)(end - at));
        return after ? after : end;
    }
    for (;; at = after) {
        while (at < end && class->verdicts[(uint8_t)*at] == VERDICT_YES)
            at++;
        if (!(after = take_one(matcher, class, at)))
            return at;
    }
}

ALWAYS_INLINE size_t optional_count(const RegexStep *step)
{
    return step->most == UNBOUNDED ? SIZE_MAX : step->most - step->least;
}

ALWAYS_INLINE const char *take_text(const char *at, const char *end, const char *text, size_t size)
{
    if (size > (size_t)(end - at))
        return NULL;
    for (size_t i = 0; i < size; i++) {
        if (at[i] != text[i])
            return NULL;
    }
    return at + size;
}

static const char *step_back(const Matcher *matcher, const char *at, size_t count)
{
    if (count > (size_t)(at - matcher->subject.data))
        return NULL;
    if (!matcher->subject.wide)
        return at - count;
    for (; count && at > matcher->subject.data; count--)
        text_previous(&matcher->subject, &at);
    return count ? NULL : at;
}

static bool at_word_edge(const Matcher *matcher, const char *at, Category word)
{
    const char *before = at, *after = at;
    bool ends = at > matcher->subject.data && category_has(word, text_previous(&matcher->subject, &before));

    return ends != (at < matcher->end && category_has(word, text_next(&matcher->subject, &after)));
}

static bool anchor_holds(const Matcher *matcher, Anchor anchor, const char *at)
{
    const char *beginning = matcher->subject.data, *end = matcher->end;

    switch (anchor) {
    case ANCHOR_BEGINNING:
    case ANCHOR_BEGINNING_STRING:
        return at == beginning;
    case ANCHOR_BEGINNING_LINE:
        return at == beginning || at[-1] == '\n';
    case ANCHOR_END:
        return at == end || (at + 1 == end && *at == '\n');
    case ANCHOR_END_LINE:
        return at == end || *at == '\n';
    case ANCHOR_END_STRING:
        return at == end;
    case ANCHOR_BOUNDARY:
    case ANCHOR_NON_BOUNDARY:
        return beginning != end && at_word_edge(matcher, at, CATEGORY_WORD) == (anchor == ANCHOR_BOUNDARY);
    case ANCHOR_LOCALE_BOUNDARY:
    case ANCHOR_LOCALE_NON_BOUNDARY:
        return beginning != end &&
               at_word_edge(matcher, at, CATEGORY_LOCALE_WORD) == (anchor == ANCHOR_LOCALE_BOUNDARY);
    default:
        return beginning != end &&
               at_word_edge(matcher, at, CATEGORY_UNICODE_WORD) == (anchor == ANCHOR_UNICODE_BOUNDARY);
    }
}

static const char *take_group_again(const Matcher *matcher, const char *const *group, Folding folding, const char *at)
{
    const Text *subject = &matcher->subject;

    if (!group_is_captured(group))
        return NULL;
    for (const char *wanted = group[0]; wanted < group[1];) {
        if (at == matcher->end ||
            fold_character(text_next(subject, &at), folding) != fold_character(text_next(subject, &wanted), folding))
            return NULL;
    }
    return at;
}

/* ---- The trail ---- */

static TrailEntry *trail_grow(Vm *vm, Matcher *matcher)
{
    size_t count = (size_t)(matcher->trail_limit - matcher->trail);
    TrailEntry *larger = heap_payload(vm, heap_array_size(vm, 2 * count, sizeof *larger));

    matcher->trail = memcpy(larger, matcher->trail, count * sizeof *larger);
    matcher->trail_limit = larger + 2 * count;
    return larger + count;
}

ALWAYS_INLINE TrailEntry *trail_push(Vm *vm, Matcher *matcher, TrailEntry *top, uint32_t step, const char *at,
                                     size_t extra)
{
    if (UNLIKELY(top == matcher->trail_limit))
        top = trail_grow(vm, matcher);
    *top = (TrailEntry){step, matcher->last_group, at, extra};
    return top + 1;
}

ALWAYS_INLINE TrailEntry *set_register(Vm *vm, Matcher *matcher, TrailEntry *top, uint32_t index, const char *value)
{
    top = trail_push(vm, matcher, top, RESTORE, matcher->registers[index], index);
    matcher->registers[index] = value;
    return top;
}

static TrailEntry *forget_choices(TrailEntry *from, const TrailEntry *top)
{
    TrailEntry *kept = from;

    for (; from < top; from++) {
        if (from->step == RESTORE)
            *kept++ = *from;
    }
    return kept;
}

/* A register can hold a number in place of a position. */
ALWAYS_INLINE const char *as_register(size_t number)
{
    return (const char *)number;
}

/* The last place in floor..at, or the first after at most *count more characters, where `next` may go on; else NULL. */

ALWAYS_INLINE const char *give_back(const Matcher *matcher, const RegexStep *next, const char *floor, const char *at)
{
    while (!may_go_on(next, at, matcher->end)) {
        if (at == floor)
            return NULL;
        text_previous(&matcher->subject, &at);
    }
    return at;
}

ALWAYS_INLINE const char *take_more(const Matcher *matcher, const RegexStep *run, const char *at, size_t *count)
{
    const CharacterClass *class = &matcher->program->classes[run->operand];

    while (at && !may_go_on(&matcher->program->steps[run->next], at, matcher->end))
        at = (*count)-- ? take_one(matcher, class, at) : NULL;
    return at;
}

/* ---- One attempt ---- */

/* Gives the end of a match that starts at `at`, or NULL. A step fails by making `at` NULL. */
static const char *attempt(Vm *vm, Matcher *matcher, const char *at)
{
    const RegexProgram *program = matcher->program;
    const RegexStep *steps = program->steps, *step;
    const char *const end = matcher->end, *floor;
    const char **registers = matcher->registers;
    TrailEntry *top = matcher->trail;
    uint32_t index = program->entry;
    size_t count;

    for (;;) {
        step = &steps[index];
        switch (step->kind) {
        case STEP_JUMP:
        case STEP_FAIL:
            goto fail;
        case STEP_MATCH:
            if ((matcher->must_reach_end && at != end) || (matcher->must_advance && at == matcher->start))
                goto fail;
            return at;
        case STEP_TEXT:
            at = take_text(at, end, program->text + step->operand, step->most);
            break;
        case STEP_ONE:
            at = take_one(matcher, &program->classes[step->operand], at);
            break;
        case STEP_POSSESSIVE_RUN:
            if ((at = take_exactly(matcher, &program->classes[step->operand], at, step->least)))
                at = take_up_to(matcher, &program->classes[step->operand], at, optional_count(step));
            break;
        case STEP_GREEDY_RUN:
            if (!(floor = take_exactly(matcher, &program->classes[step->operand], at, step->least)))
                goto fail;
            at = take_up_to(matcher, &program->classes[step->operand], floor, optional_count(step));
        shorten:
            at = give_back(matcher, &steps[step->next], floor, at);
            if (at && at > floor)
                top = trail_push(vm, matcher, top, index, at, (size_t)(at - floor));
            break;
        case STEP_LAZY_RUN:
            at = take_exactly(matcher, &program->classes[step->operand], at, step->least);
            count = optional_count(step);
        lengthen:
            at = take_more(matcher, step, at, &count);
            if (at && count)
                top = trail_push(vm, matcher, top, index, at, count);
            break;
        case STEP_ANCHOR:
            if (!anchor_holds(matcher, step->operand, at))
                goto fail;
            break;
        case STEP_MARK:
            top = set_register(vm, matcher, top, step->operand, at);
            if (step->operand % 2)
                matcher->last_group = step->operand / 2;
            break;
        case STEP_REFERENCE:
            at = take_group_again(matcher, &registers[step->operand], step->least, at);
            break;
        case STEP_IF_CAPTURED:
            index = group_is_captured(&registers[step->operand]) ? step->next : step->other;
            continue;
        case STEP_CHOICE:
            if (!may_go_on(&steps[step->next], at, end)) {
                index = step->other;
                continue;
            }
            if (may_go_on(&steps[step->other], at, end))
                top = trail_push(vm, matcher, top, index, at, 0);
            break;
        case STEP_START_LOOP:
            top = set_register(vm, matcher, top, step->operand, as_register(0));
            top = set_register(vm, matcher, top, step->operand + 1, NULL);
            break;
        case STEP_GREEDY_LOOP:
        case STEP_LAZY_LOOP:
            vm_poll_signals(vm);
            count = (size_t)registers[step->operand];
            if (count < step->least)
                goto count_round;
            /* A round that took nothing is the last. */
            bool may_repeat = count - step->least < optional_count(step) && at != registers[step->operand + 1];
            if (may_repeat)
                top = trail_push(vm, matcher, top, index, at, 0);
            if (!may_repeat || step->kind == STEP_LAZY_LOOP) {
                index = step->other;
                continue;
            }
        optional_round:
            top = set_register(vm, matcher, top, step->operand + 1, at);
        count_round:
            top = set_register(vm, matcher, top, step->operand, as_register((size_t)registers[step->operand] + 1));
            break;
        case STEP_ENCLOSE:
        case STEP_ENCLOSE_NEGATIVE:
            registers[step->operand] = as_register((size_t)(top - matcher->trail));
            registers[step->operand + 1] = at;
            if (step->kind == STEP_ENCLOSE_NEGATIVE)
                top = trail_push(vm, matcher, top, index, at, 0);
            at = step_back(matcher, at, step->least);
            break;
        case STEP_COMMIT:
        case STEP_COMMIT_AND_RETURN:
        case STEP_REFUTE:
            top = forget_choices(matcher->trail + (size_t)registers[step->operand], top);
            if (step->kind != STEP_COMMIT)
                at = step->kind == STEP_REFUTE ? NULL : registers[step->operand + 1];
            break;
        }
        index = step->next;
        if (at)
            continue;

    fail:
        for (;;) {
            if (top == matcher->trail)
                return NULL;
            top--;
            matcher->last_group = top->last_group;
            if (top->step != RESTORE)
                break;
            registers[top->extra] = top->position;
        }
        vm_poll_signals(vm);
        index = top->step;
        step = &steps[index];
        at = top->position;
        if (step->kind == STEP_GREEDY_RUN) {
            floor = at - top->extra;
            text_previous(&matcher->subject, &at);
            goto shorten;
        }
        if (step->kind == STEP_LAZY_RUN) {
            at = take_one(matcher, &program->classes[step->operand], at);
            count = top->extra - 1;
            goto lengthen;
        }
        if (step->kind == STEP_LAZY_LOOP)
            goto optional_round;
        index = step->other;
    }
}

/* ---- Searching ---- */

/* Shift-and: bit n of the state says that the last n + 1 bytes could open a match. */
static const char *find_opening(const Opening *opening, const char *at, const char *end)
{
    unsigned state = 0, whole = 1U << (opening->length - 1);

    while (at < end) {
        state = (2 * state + 1) & opening->places[(uint8_t)*at++];
        if (state & whole)
            return at - opening->length;
    }
    return NULL;
}

/* The first place from `at` where a match may start, or NULL. */
ALWAYS_INLINE const char *next_candidate(const Matcher *matcher, const RegexStep *first, const char *at)
{
    const char *end = matcher->end;

    if (first->kind == STEP_TEXT)
        return search_forward(at, (size_t)(end - at), matcher->program->text + first->operand, first->most);
    if (first->kind == STEP_ANCHOR && (first->operand == ANCHOR_BEGINNING || first->operand == ANCHOR_BEGINNING_STRING))
        return at == matcher->subject.data ? at : NULL;
    if (matcher->program->opening.length > 1)
        return find_opening(&matcher->program->opening, at, end);
    while (at < end && !may_go_on(first, at, end))
        at++;
    return at < end || first->ahead.end ? at : NULL;
}

static bool match_at(Vm *vm, Matcher *matcher, const char *at)
{
    const char *after = attempt(vm, matcher, at);

    if (!after)
        return false;
    matcher->registers[0] = at;
    matcher->registers[1] = matcher->start = after;
    matcher->must_advance = after == at;
    return true;
}

static bool search(Vm *vm, Matcher *matcher)
{
    const RegexStep *steps = matcher->program->steps, *first = &steps[matcher->program->entry];
    const char *at = matcher->start;

    if (UNLIKELY(!matcher->program->opening.is_known) && matcher->end - at >= LONG_SEARCH)
        regex_find_opening(vm, (RegexProgram *)matcher->program);
    while (first->kind == STEP_MARK)
        first = &steps[first->next];
    while ((at = next_candidate(matcher, first, at))) {
        if (match_at(vm, matcher, at))
            return true;
        if (at == matcher->end)
            break;
        text_next(&matcher->subject, &at);
        vm_poll_signals(vm);
    }
    return false;
}

bool matcher_run(Vm *vm, Matcher *matcher, MatchMode mode)
{
    if (matcher->start > matcher->end)
        return false;
    memset(matcher->registers, 0, matcher->program->register_count * sizeof *matcher->registers);
    matcher->last_group = 0;
    matcher->must_reach_end = mode == MODE_FULL_MATCH;
    return mode == MODE_SEARCH ? search(vm, matcher) : match_at(vm, matcher, matcher->start);
}

void matcher_start(Vm *vm, Matcher *matcher, const RegexProgram *program, const Text *subject, size_t start, size_t end)
{
    matcher->program = program;
    matcher->subject = *subject;
    matcher->start = subject->data + start;
    matcher->end = subject->data + end;
    matcher->must_advance = false;
    matcher->registers = matcher->few_registers;
    if (program->register_count > COUNT_OF(matcher->few_registers))
        matcher->registers = heap_payload(vm, program->register_count * sizeof *matcher->registers);
    matcher->trail = matcher->short_trail;
    matcher->trail_limit = matcher->short_trail + COUNT_OF(matcher->short_trail);
}
