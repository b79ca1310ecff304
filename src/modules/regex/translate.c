/* Turns the Lib's words into steps, checking them as it goes: _sre.compile can be given anything.
 *
 * A new step leads to the one after it. Functions that translate give whether their part can match no text. */
#include "modules/regex/program.h"

typedef struct Translation {
    Vm *vm;
    RegexProgram *program;
    const uint32_t *words;
    size_t at;
    VECTOR(RegexStep) steps;
    VECTOR(CharacterClass) classes;
    Dict *class_numbers; /* by the bytes of their tests */
    Builder text;
} Translation;

static bool translate_items(Translation *translation, size_t end);
static bool translate_sequence(Translation *translation, size_t end);

static void require(Translation *translation, bool condition)
{
    if (!condition)
        raise_error(translation->vm, EXC_RuntimeError, "invalid SRE code");
}

static uint32_t read_word(Translation *translation, size_t end)
{
    require(translation, translation->at < end);
    return translation->words[translation->at++];
}

/* Reads a distance that counts from its own word, and gives where it leads. */
static size_t read_target(Translation *translation, size_t end)
{
    size_t from = translation->at, target = from + read_word(translation, end);

    require(translation, target > from && target <= end);
    return target;
}

static void expect_word(Translation *translation, Word word, size_t end)
{
    require(translation, read_word(translation, end) == word);
}

static uint32_t next_step(const Translation *translation)
{
    return (uint32_t)translation->steps.len;
}

static RegexStep *step_at(Translation *translation, uint32_t index)
{
    return &translation->steps.items[index];
}

static uint32_t add_step(Translation *translation, RegexStep step)
{
    step.next = step.other = next_step(translation) + 1;
    vector_push(translation->vm, &translation->steps, step);
    return step.next - 1;
}

static uint32_t add_register_pair(Translation *translation)
{
    return (translation->program->register_count += 2) - 2;
}

/* ---- Characters ---- */

static int class_stop(const uint32_t *test)
{
    if (test[0] == WORD_ANY_ALL)
        return STOP_NEVER;
    if (test[0] == WORD_ANY)
        return '\n';
    return test[0] == WORD_NOT_LITERAL && test[1] < 0x80 ? (int)test[1] : STOP_VARIOUSLY;
}

static void add_class(Translation *translation, const uint32_t *test, bool uses_locale)
{
    CharacterClass class = {.test = (uint32_t)translation->at, .stop = class_stop(test)};
    uint32_t known = uses_locale ? 0 : translation->program->alphabet == ALPHABET_BYTES ? 256 : 0x80;

    for (uint32_t byte = 0; byte < 256; byte++)
        class.verdicts[byte] = byte < known ? test_accepts(test, byte) : VERDICT_ASK;
    vector_push(translation->vm, &translation->classes, class);
}

static uint32_t read_class(Translation *translation, size_t end)
{
    Vm *vm = translation->vm;
    const uint32_t *test = translation->words + translation->at;
    bool uses_locale;
    size_t size = test_measure(test, end - translation->at, &uses_locale);

    require(translation, size > 0);
    Value fresh = small_int((int64_t)translation->classes.len);
    Value key = to_value(bytes_new(vm, test, size * sizeof *test));
    Value number = dict_set_default(vm, translation->class_numbers, key, fresh);
    if (number == fresh)
        add_class(translation, test, uses_locale);
    translation->at += size;
    return (uint32_t)as_small_int(number);
}

/* Whether a literal comes next whose bytes are the same in every subject. */
static bool at_plain_literal(const Translation *translation, size_t end)
{
    static const uint32_t highest[] = {
        [ALPHABET_STR] = MAX_CODE_POINT, [ALPHABET_BYTES] = 0xFF, [ALPHABET_EITHER] = 0x7F};
    const uint32_t *words = translation->words + translation->at;

    return end - translation->at >= 2 && words[0] == WORD_LITERAL &&
           words[1] <= highest[translation->program->alphabet];
}

static void translate_characters(Translation *translation, size_t end)
{
    Builder *text = &translation->text;
    uint32_t start = (uint32_t)text->size;

    for (; at_plain_literal(translation, end); translation->at += 2) {
        uint32_t character = translation->words[translation->at + 1];
        if (translation->program->alphabet == ALPHABET_STR)
            builder_add_code_point(translation->vm, text, character);
        else
            builder_add_byte(translation->vm, text, (int)character);
    }
    if (text->size > start)
        add_step(translation, (RegexStep){STEP_TEXT, .operand = start, .most = (uint32_t)text->size - start});
    else
        add_step(translation, (RegexStep){STEP_ONE, .operand = read_class(translation, end)});
}

/* ---- Repeats ---- */

static RegexStep read_bounds(Translation *translation, StepKind kind, size_t end)
{
    RegexStep step = {kind, .least = read_word(translation, end)};

    step.most = read_word(translation, end);
    require(translation, step.least <= step.most);
    return step;
}

static bool translate_run(Translation *translation, StepKind kind, size_t end)
{
    size_t after = read_target(translation, end);
    RegexStep run = read_bounds(translation, kind, after);

    run.operand = read_class(translation, after);
    expect_word(translation, WORD_SUCCESS, after);
    require(translation, translation->at == after);
    add_step(translation, run);
    return run.least == 0;
}

/* ?, * and + need no count, unless an empty round could repeat for ever. */
static void simplify_loop(RegexStep *start, RegexStep *head)
{
    start->kind = STEP_JUMP;
    if (head->least == 1)
        start->next = head->next;
    if (head->kind == STEP_LAZY_LOOP)
        *head = (RegexStep){.next = head->other, .other = head->next};
    head->kind = STEP_CHOICE;
}

static bool translate_loop(Translation *translation, size_t end)
{
    size_t closer = read_target(translation, end);
    RegexStep loop = read_bounds(translation, STEP_GREEDY_LOOP, closer);
    uint32_t start = add_step(translation, (RegexStep){STEP_START_LOOP}), head = add_step(translation, loop);
    bool may_be_empty = translate_sequence(translation, closer), optional = loop.least == 0 && loop.most == 1;
    uint32_t word = read_word(translation, end);

    require(translation, word == WORD_MAX_UNTIL || word == WORD_MIN_UNTIL || word == WORD_SUCCESS);
    if (!optional) {
        uint32_t again = add_step(translation, (RegexStep){STEP_JUMP});
        step_at(translation, again)->next = head;
    }
    step_at(translation, head)->other = next_step(translation);
    if (word == WORD_MIN_UNTIL)
        step_at(translation, head)->kind = STEP_LAZY_LOOP;
    if (optional || (!may_be_empty && loop.least <= 1 && loop.most == UNBOUNDED))
        simplify_loop(step_at(translation, start), step_at(translation, head));
    else
        step_at(translation, start)->operand = step_at(translation, head)->operand = add_register_pair(translation);
    return may_be_empty || loop.least == 0;
}

/* ---- Groups ---- */

static bool translate_enclosed(Translation *translation, Word word, size_t end)
{
    RegexStep open = {word == WORD_ASSERT_NOT ? STEP_ENCLOSE_NEGATIVE : STEP_ENCLOSE,
                      .operand = add_register_pair(translation)};
    StepKind close = word == WORD_ASSERT ? STEP_COMMIT_AND_RETURN : word == WORD_ASSERT_NOT ? STEP_REFUTE : STEP_COMMIT;
    uint32_t opening = add_step(translation, open);
    bool may_be_empty;

    if (word == WORD_POSSESSIVE_REPEAT) {
        may_be_empty = translate_loop(translation, end);
    } else {
        size_t after = read_target(translation, end);
        if (close != STEP_COMMIT)
            step_at(translation, opening)->least = read_word(translation, after);
        may_be_empty = translate_sequence(translation, after - 1);
        expect_word(translation, WORD_SUCCESS, after);
    }
    add_step(translation, (RegexStep){close, .operand = open.operand});
    step_at(translation, opening)->other = next_step(translation);
    return may_be_empty || close != STEP_COMMIT;
}

static bool translate_alternatives(Translation *translation, size_t end)
{
    VECTOR(uint32_t) exits = {0};
    bool may_be_empty = false;

    while (translation->at < end && translation->words[translation->at] != WORD_FAILURE) {
        size_t after = read_target(translation, end - 1);
        uint32_t choice = add_step(translation, (RegexStep){translation->words[after] ? STEP_CHOICE : STEP_JUMP});

        may_be_empty |= translate_sequence(translation, after - 2);
        expect_word(translation, WORD_JUMP, after);
        read_word(translation, after);
        vector_push(translation->vm, &exits, add_step(translation, (RegexStep){STEP_JUMP}));
        step_at(translation, choice)->other = next_step(translation);
    }
    expect_word(translation, WORD_FAILURE, end);
    require(translation, exits.len > 0);
    for (size_t i = 0; i < exits.len; i++)
        step_at(translation, exits.items[i])->next = next_step(translation);
    return may_be_empty;
}

/* The Lib counts groups from 0 here. Gives the register of the group's start. */
static uint32_t read_group(Translation *translation, size_t end)
{
    uint32_t group = read_word(translation, end);

    require(translation, group < translation->program->group_count);
    return 2 * group + 2;
}

/* The first part ends with a JUMP over the second, if there is one. */
static bool translate_conditional(Translation *translation, size_t end)
{
    uint32_t test = add_step(translation, (RegexStep){STEP_IF_CAPTURED, .operand = read_group(translation, end)});
    size_t otherwise = read_target(translation, end + 1) - 1;
    bool may_be_empty = translate_items(translation, otherwise), has_second = translation->at < otherwise;
    uint32_t exit = add_step(translation, (RegexStep){STEP_JUMP});

    step_at(translation, test)->other = next_step(translation);
    if (!has_second)
        return true;
    expect_word(translation, WORD_JUMP, otherwise);
    may_be_empty |= translate_sequence(translation, read_target(translation, end));
    step_at(translation, exit)->next = next_step(translation);
    return may_be_empty;
}

static void add_with_operand(Translation *translation, StepKind kind, size_t limit, uint32_t bias, size_t end)
{
    uint32_t operand = read_word(translation, end);

    require(translation, operand < limit);
    add_step(translation, (RegexStep){kind, .operand = operand + bias});
}

static bool translate_item(Translation *translation, size_t end)
{
    Folding folding;
    Word word = word_unfolded(read_word(translation, end), &folding);

    switch (word) {
    case WORD_FAILURE:
        add_step(translation, (RegexStep){STEP_FAIL});
        return false;
    case WORD_INFO: /* The lookaheads say more. */
        translation->at = read_target(translation, end);
        return true;
    case WORD_AT:
        add_with_operand(translation, STEP_ANCHOR, ANCHOR_COUNT, 0, end);
        return true;
    case WORD_MARK:
        add_with_operand(translation, STEP_MARK, 2 * (size_t)translation->program->group_count, 2, end);
        return true;
    case WORD_GROUPREF:
        add_step(translation, (RegexStep){STEP_REFERENCE, .operand = read_group(translation, end), .least = folding});
        return true;
    case WORD_GROUPREF_EXISTS:
        return translate_conditional(translation, end);
    case WORD_BRANCH:
        return translate_alternatives(translation, end);
    case WORD_REPEAT:
        return translate_loop(translation, end);
    case WORD_REPEAT_ONE:
        return translate_run(translation, STEP_GREEDY_RUN, end);
    case WORD_MIN_REPEAT_ONE:
        return translate_run(translation, STEP_LAZY_RUN, end);
    case WORD_POSSESSIVE_REPEAT_ONE:
        return translate_run(translation, STEP_POSSESSIVE_RUN, end);
    case WORD_ASSERT:
    case WORD_ASSERT_NOT:
    case WORD_ATOMIC_GROUP:
    case WORD_POSSESSIVE_REPEAT:
        return translate_enclosed(translation, word, end);
    default:
        translation->at--;
        translate_characters(translation, end);
        return false;
    }
}

/* Up to the end or a JUMP. */
static bool translate_items(Translation *translation, size_t end)
{
    bool may_be_empty = true;

    stack_check(translation->vm);
    while (translation->at < end && translation->words[translation->at] != WORD_JUMP)
        may_be_empty &= translate_item(translation, end);
    return may_be_empty;
}

static bool translate_sequence(Translation *translation, size_t end)
{
    bool may_be_empty = translate_items(translation, end);

    require(translation, translation->at == end);
    return may_be_empty;
}

static void *keep(Vm *vm, const void *items, size_t size)
{
    return size ? memcpy(heap_payload(vm, size), items, size) : NULL;
}

void regex_translate(Vm *vm, RegexProgram *program)
{
    Translation translation = {vm, program, program->words, .class_numbers = dict_new(vm)};

    require(&translation, program->word_count > 0 && program->word_count < INT32_MAX / 4);
    builder_start(&translation.text);
    program->register_count = 2 * program->group_count + 2;
    translate_sequence(&translation, program->word_count - 1);
    expect_word(&translation, WORD_SUCCESS, program->word_count);
    add_step(&translation, (RegexStep){STEP_MATCH});

    for (size_t i = 0; i < translation.classes.len; i++)
        translation.classes.items[i].ahead = class_lookahead(&translation.classes.items[i]);
    program->step_count = (uint32_t)translation.steps.len;
    program->classes = keep(vm, translation.classes.items, translation.classes.len * sizeof(CharacterClass));
    program->text = keep(vm, translation.text.data, translation.text.size);
    program->entry = regex_optimize(translation.steps.items, translation.steps.len, program->classes, program->text);
    program->steps = keep(vm, translation.steps.items, translation.steps.len * sizeof(RegexStep));
}
