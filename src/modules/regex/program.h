/* A regular expression as the matcher runs it: a graph of steps over bytes.
 *
 * Each step knows which bytes can come next in a match that passes through it. So a search skips hopeless places, a
 * choice tries only the ways that can work, and a run that can't usefully give anything back leaves nothing to retry.
 */
#pragma once

#include "modules/regex/words.h"
#include "object/text/text.h"

typedef enum StepKind {
    STEP_JUMP, /* never reached: the links are made to pass over it */
    STEP_FAIL,
    STEP_MATCH,
    STEP_TEXT,           /* `most` bytes, from text[operand] */
    STEP_ONE,            /* a character of classes[operand] */
    STEP_GREEDY_RUN,     /* least to most of them */
    STEP_LAZY_RUN,       /* the same, fewest first */
    STEP_POSSESSIVE_RUN, /* the same, giving none back */
    STEP_ANCHOR,
    STEP_MARK,        /* the position goes in register `operand` */
    STEP_REFERENCE,   /* the text between registers operand and operand + 1, by the Folding in `least` */
    STEP_IF_CAPTURED, /* next if there is such text, else other */
    STEP_CHOICE,      /* next, and failing that, other */
    STEP_START_LOOP,  /* registers operand and operand + 1 hold the rounds, and where the last optional one began */
    STEP_GREEDY_LOOP, /* next is the body, other the way out */
    STEP_LAZY_LOOP,
    STEP_ENCLOSE, /* registers operand and operand + 1 hold the trail's height and the position; goes `least` back */
    STEP_ENCLOSE_NEGATIVE, /* the same, and goes on at other if what it encloses fails */
    STEP_COMMIT,           /* forgets the choices since its STEP_ENCLOSE */
    STEP_COMMIT_AND_RETURN,
    STEP_REFUTE, /* ends a STEP_ENCLOSE_NEGATIVE, which fails */
} StepKind;

typedef struct Lookahead {
    uint64_t bytes[4];
    bool end; /* of the subject */
} Lookahead;

typedef struct RegexStep {
    StepKind kind;
    uint32_t next, other;
    uint32_t operand, least, most;
    Lookahead ahead;
} RegexStep;

typedef enum Verdict { VERDICT_NO, VERDICT_YES, VERDICT_ASK } Verdict;

enum { STOP_NEVER = 256, STOP_VARIOUSLY };

typedef struct CharacterClass {
    uint8_t verdicts[256]; /* by a character's first byte */
    uint32_t test;         /* where in the words to ask */
    Lookahead ahead;       /* the bytes whose verdict is not no */
    int stop;              /* the one ASCII character that is not in the class, or a STOP_ value */
} CharacterClass;

/* What a pattern may be matched against. One that re.Scanner made has no source, and takes either. */
typedef enum Alphabet { ALPHABET_STR, ALPHABET_BYTES, ALPHABET_EITHER } Alphabet;

enum { LONGEST_OPENING = 8 };

/* What the first bytes of any match look like. */
typedef struct Opening {
    bool is_known;
    uint8_t length;      /* every match has at least this many */
    uint8_t places[256]; /* bit n: the byte can be a match's nth */
} Opening;

/* The pointers are to payloads. */
typedef struct RegexProgram {
    const RegexStep *steps;
    const CharacterClass *classes;
    const char *text;
    const uint32_t *words;
    size_t word_count;
    uint32_t step_count, entry;
    uint32_t group_count;
    uint32_t register_count; /* first a start and an end for the whole match and for each group */
    Alphabet alphabet;
    Opening opening; /* worked out at the first long search */
} RegexProgram;

/* Fills in the rest from words, word_count, group_count and alphabet. RuntimeError if the words are not sound. */
void regex_translate(Vm *vm, RegexProgram *program);

/* Shortens the links and works out each step's lookahead. Gives the first step. */
uint32_t regex_optimize(RegexStep *steps, size_t count, const CharacterClass *classes, const char *text);
Lookahead class_lookahead(const CharacterClass *class);

void regex_find_opening(Vm *vm, RegexProgram *program);

typedef enum MatchMode { MODE_MATCH, MODE_FULL_MATCH, MODE_SEARCH } MatchMode;

/* A way back: a choice to retry, or a register to restore. */
typedef struct TrailEntry {
    uint32_t step;
    uint32_t last_group;
    const char *position;
    size_t extra;
} TrailEntry;

/* Lives on the C stack, and can make any number of attempts. Don't copy it. */
typedef struct Matcher {
    const RegexProgram *program;
    Text subject;
    const char *start, *end; /* where the next attempt begins; pos and endpos at first */
    bool must_advance;       /* an empty match at start won't do */
    bool must_reach_end;
    uint32_t last_group; /* the one that closed last, or 0 */
    const char **registers;
    TrailEntry *trail, *trail_limit;
    const char *few_registers[32];
    TrailEntry short_trail[48];
} Matcher;

/* Takes the two registers of a group. */
ALWAYS_INLINE bool group_is_captured(const char *const *group)
{
    return group[0] && group[1] && group[0] <= group[1];
}

/* start and end are byte offsets. */
void matcher_start(Vm *vm, Matcher *matcher, const RegexProgram *program, const Text *subject, size_t start,
                   size_t end);

/* After a match the registers hold its groups, NULL where one took no part, and start has moved to its end. */
bool matcher_run(Vm *vm, Matcher *matcher, MatchMode mode);
