/* Works out a program's Opening, by following every path for its first few bytes at once.
 *
 * A set of places is a word whose bit n stands for "n bytes into the match". */
#include "modules/regex/program.h"

typedef struct Survey {
    Opening *opening;
    uint8_t *reached; /* the places at which each step can start */
    unsigned unknown; /* places from which a path can't be followed */
    bool changed;
} Survey;

enum { ALL_PLACES = (1 << LONGEST_OPENING) - 1 };

static void reach(Survey *survey, uint32_t step, unsigned places)
{
    survey->changed |= (places & ALL_PLACES & ~survey->reached[step]) != 0;
    survey->reached[step] |= (uint8_t)places;
}

/* Gives the places after one character of the class. One that takes asking about may be of any length. */
static unsigned take_character(Survey *survey, const CharacterClass *class, unsigned places)
{
    for (unsigned byte = 0; byte < 256; byte++)
        survey->opening->places[byte] |= class->verdicts[byte] == VERDICT_NO ? 0 : (uint8_t)places;
    if (memchr(class->verdicts, VERDICT_ASK, sizeof class->verdicts))
        survey->unknown |= places << 1;
    return places << 1 & ALL_PLACES;
}

static unsigned take_run(Survey *survey, const RegexStep *run, const CharacterClass *class, unsigned places)
{
    unsigned ends = 0;

    for (uint32_t count = 0; places; count++) {
        ends |= count >= run->least ? places : 0;
        places = count < run->most ? take_character(survey, class, places) : 0;
    }
    return ends;
}

static unsigned take_text(Survey *survey, const char *text, size_t size, unsigned places)
{
    for (size_t i = 0; i < size && places; i++, places = places << 1 & ALL_PLACES)
        survey->opening->places[(uint8_t)text[i]] |= (uint8_t)places;
    return places;
}

static void follow(Survey *survey, const RegexProgram *program, const RegexStep *step, unsigned places)
{
    switch (step->kind) {
    case STEP_FAIL:
        return;
    case STEP_TEXT:
        return reach(survey, step->next, take_text(survey, program->text + step->operand, step->most, places));
    case STEP_ONE:
        return reach(survey, step->next, take_character(survey, &program->classes[step->operand], places));
    case STEP_GREEDY_RUN:
    case STEP_LAZY_RUN:
    case STEP_POSSESSIVE_RUN:
        return reach(survey, step->next, take_run(survey, step, &program->classes[step->operand], places));
    case STEP_IF_CAPTURED:
    case STEP_CHOICE:
    case STEP_GREEDY_LOOP:
    case STEP_LAZY_LOOP:
        reach(survey, step->other, places);
        return reach(survey, step->next, places);
    case STEP_ANCHOR:
    case STEP_MARK:
    case STEP_START_LOOP:
        return reach(survey, step->next, places);
    default:
        survey->unknown |= places;
    }
}

void regex_find_opening(Vm *vm, RegexProgram *program)
{
    Survey survey = {&program->opening, heap_payload(vm, program->step_count), 1 << LONGEST_OPENING};

    reach(&survey, program->entry, 1);
    while (survey.changed) {
        survey.changed = false;
        for (uint32_t i = 0; i < program->step_count; i++) {
            if (survey.reached[i])
                follow(&survey, program, &program->steps[i], survey.reached[i]);
        }
    }
    program->opening.length = (uint8_t)__builtin_ctz(survey.unknown);
    program->opening.is_known = true;
}
