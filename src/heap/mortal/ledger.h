/* The ledger: a record of each mortal and of each object that holds one, directly or through others.
 *
 * A record lists the *holds* on its object, which are the heap objects that were seen to refer to it. It may also have
 * an anchor in a frame. A record that has lost all such support is a *suspect*, which the next settle will judge.
 *
 * A record is *complete* if no old object can refer to its object without being listed, or remembered by the write
 * barrier. That is so if the object was young when the record was made, because each collection reports the references
 * of all that it promotes. Only a complete record can be proved dead without a full collection.
 *
 *     ledger.c   records and holds; births and cuts        survey.c   tracing that marks and promotes nothing
 *     follow.c   what a collection tells the ledger        judge.c    deciding whether a suspect lives
 *     budget.c   how much all of this may cost             settle.c   when to do so */
#pragma once

#include "base/pointer_table.h"
#include "base/ring.h"
#include "heap/mortal.h"
#include "heap/pointers.h"

enum {
    INLINE_HOLDS = 2,
    MOST_HOLDS = 32, /* a record that would need more becomes incomplete */
    HEAT_BUCKETS = 4096,
};

/* The holder's Record, plus HOLD_UNSURE if the reference may have gone since it was seen. */
typedef uintptr_t Hold;
enum { HOLD_UNSURE = 1 };

/* How an object may have come to die. What it alone held has the same. */
typedef struct Drop {
    uint32_t time;   /* on the collector's clock, no later than the object's death */
    uint16_t thread; /* the number of the thread that let go of it, or made it */
    bool is_late;    /* the budget allowed no prompt look */
    bool is_cut;     /* it lost a reference, and is not just new to the ledger */
} Drop;

struct Record {
    Ring business; /* in one of the ledger's lists of work, or in none */
    Ring age;      /* in `recent` or `seasoned` */
    Object *object;
    Anchor *anchor;
    Hold *holds;
    Hold first_holds[INLINE_HOLDS];
    uint32_t dependents; /* how many holds name this record */
    uint32_t sighted;    /* the number of the last survey that met a reference to the object, */
    uint32_t sighter;    /* and the stop of that survey at which it did */
    uint32_t scanned;    /* the number of the last survey after which the object's own references were checked */
    uint32_t judged;     /* the number of the last survey by which it was judged */
    Drop drop;
    uint8_t hold_count;
    uint8_t stake; /* the highest of its own and its dependents' */
    bool is_complete : 1;
    bool is_doubtful : 1; /* it may be dead, so its holds are no support, but no proof of death either */
    bool is_large : 1;    /* a short search did not reach the end of its references */
    bool was_sought : 1;  /* it was old when it became a holder, or is a generator: both take a search to find */
    bool is_dead : 1;     /* it stays only until its dependents have noticed */
};

/* A place that a survey has reached. The stops form a tree, which gives a path from a root to each. */
typedef enum StopKind { STOP_OBJECT, STOP_FRAME, STOP_NATIVE, STOP_STATIC } StopKind;
enum { NO_STOP = UINT32_MAX };

typedef struct SurveyStop {
    void *place; /* the object or the frame; for STOP_NATIVE, the frame that called the native, or NULL */
    uint32_t parent;
    uint8_t kind;
    bool is_scanned;
} SurveyStop;

/* Who pays for a settle. Nobody does for one that can't be refused. */
typedef enum Payer { PAYER_NOBODY, PAYER_RESOURCES, PAYER_PROGRAM } Payer;

typedef struct Ledger {
    PointerTable records; /* by object; Arena.followed has a bit for each */
    Pointers newborn;     /* mortals that have no record yet: see ledger_note_birth */
    uint32_t admitted_at; /* the clock when that list was last emptied */
    bool has_missed_move; /* since the last settle, which may have cut a newborn loose */
    Ring recent;          /* records whose object or one of whose holders is young */
    Ring seasoned;

    Ring suspects;
    Ring doubts[STAKE_COUNT]; /* mortals that can't be judged cheaply */
    Ring doubtful_holders;    /* the same, but not mortal: their doubt has passed to what only they hold */
    Ring loose;               /* held only by a root that can't be watched, so each survey suspects a few */
    Ring unneeded;            /* no longer mortal, and with no dependents */
    int pending_stake;        /* the highest among the newborn and the suspects, or -1 */
    int neglected_stake;      /* the same, of those that got no record for lack of budget or of memory */

    Pointers references; /* those that the marker has met, as pairs: see follow.c */
    bool lost_references;

    SurveyStop *stops;
    size_t stop_count, stop_capacity;
    uint32_t survey_number;
    size_t death_count;   /* that surveys have proved */
    size_t sleeping_work; /* of the last survey of the sleeping frames */
    size_t resurveyed;    /* the work of surveying young objects since the last collection */
    bool keeps_suspects;  /* through the running collection, which is only to make them old */

    bool readmits_all; /* the next collection that follows gives every neglected mortal a record, however many */

    int64_t debt, full_debt, savings, prepaid; /* in units of work: see budget.c */
    Payer payer;                               /* for the look that has been asked for */
    size_t fruitless_looks;
    uint8_t heat[HEAT_BUCKETS];
} Ledger;

ALWAYS_INLINE Record *hold_holder(Hold hold)
{
    return (Record *)(hold & ~(Hold)HOLD_UNSURE);
}

ALWAYS_INLINE Record *first_in_business(const Ring *ring)
{
    return ring_is_empty(ring) ? NULL : RING_MEMBER(ring->next, Record, business);
}

ALWAYS_INLINE bool object_is_generator(const Object *object)
{
    return object->kind == KIND_GENERATOR || object->kind == KIND_COROUTINE || object->kind == KIND_ASYNC_GENERATOR;
}

/* Whether this is the reference of an object to its own view. An instance keeps that in its Attributes. */
ALWAYS_INLINE bool is_own_view(const Object *holder, const Object *held)
{
    if (holder->kind != KIND_ATTRIBUTES && !object_is_generator(holder))
        return false;

    const Object *viewed = object_viewed(held);
    return viewed && (viewed == holder || (holder->kind == KIND_ATTRIBUTES && !object_is_generator(viewed)));
}

/* ---- ledger.c ---- */

void ledger_create(Ledger *ledger);
void ledger_destroy(Vm *vm);
size_t ledger_size(const Ledger *ledger); /* in bytes */

void ledger_note_birth(Vm *vm, Object *mortal, Stake stake);
void ledger_neglect(Vm *vm, Stake stake);

/* Gives the newborn their records. During a collection, that is only those that survived and can be afforded. */
void ledger_admit_newborn(Vm *vm, bool is_collecting);

bool is_mortal(const Vm *vm, const Object *object);

/* NULL unless the pointer, which may be stale, is to an object that has a record. */
Record *record_find(const Vm *vm, const void *pointer);

/* A new record is a suspect. NULL if there is no memory. */
Record *record_make(Vm *vm, Object *object, Stake stake, bool is_complete);

/* Ends the record of an object that is dead. */
void record_retire(Vm *vm, Record *record);

void record_drop_anchor(Vm *vm, Record *record);
bool record_has_support(const Record *record);
void record_suspect(Vm *vm, Record *record);
void ledger_suspect_all(Vm *vm, Ring *records);

/* Notes that `holder` refers to the record's object. If it can't, the record becomes incomplete and this is false. */
bool hold_add(Vm *vm, Record *holder, Record *record);
Hold *hold_find(const Record *record, const Object *holder); /* or NULL */
void hold_remove(Vm *vm, Record *record, Hold *hold);

/* For an object that may have ceased to be mortal. ledger_tidy then ends the records that are not needed. */
void ledger_review(Vm *vm, const Object *object);
void ledger_tidy(Vm *vm);

/* The object's finalizer or callback has run. Unless that saved it, what it holds dies next. */
void ledger_note_finalized(Vm *vm, const Object *object, Drop drop);

/* ---- follow.c ---- */

/* Whether the next collection must report the references of young and remembered objects. */
bool follow_wants_references(const Ledger *ledger);

void follow_mark_suspects(Vm *vm, Tracer *marker);

/* After marking. With `has_all_references`, the marker has reported those of old objects too. */
void follow_collection(Vm *vm, bool full, bool has_all_references);

/* ---- survey.c: each gives false if it ran out of memory, and then its findings prove nothing ---- */

/* Sights every recorded object that a root, a young object or a remembered one refers to, but for sleeping frames.
 * It also gives false if that would take more work than the limit. */
bool survey_young(Vm *vm, size_t limit);

/* Goes on from there to the places that can refer only to old objects. */
bool survey_sleeping(Vm *vm);

/* Sights what it can within so much work, starting from the frames and going through old objects too. It stops once it
 * has sighted all the records in the list. */
bool survey_widely(Vm *vm, const Ring *wanted, size_t limit);

/* ---- judge.c ---- */

/* The occasion for a settle. */
typedef struct Settling {
    Stake least;
    bool is_thorough; /* about the mortals with at least that stake */
    bool is_forced;   /* so the budget can't refuse it */
} Settling;

/* Finds support for the suspects that need no survey. */
void judge_quickly(Vm *vm);

/* Judges the suspects, and queues what their deaths call for. Those that need another survey remain suspects. Gives the
 * highest stake of those that were cut just now and are left in doubt, or -1. */
int judge_suspects(Vm *vm, const Settling *settling);

/* ---- settle.c ---- */

/* Settles whatever is pending. The floor is as for gc_collect_above. Gives whether any finalizer ran. */
bool settle_above_floor(Vm *vm, const void *floor);

/* ---- budget.c ---- */

enum {
    WORK_OF_COLLECTION = 4000,
    WORK_OF_LOOK = 60,
    WORK_OF_SURVEY = 400,
    WORK_OF_RECORD = 80,
    WORK_OF_STEP = 6,
    WORK_OF_REFERENCE = 2
};

/* Whether a birth or a cut may interrupt the program. */
bool budget_allows_look(Vm *vm, const Object *object, Stake stake);

/* Whether reading this weak reference may settle, whatever the debt. */
bool budget_allows_reading(Vm *vm, const Object *reference);

/* Whether there is room for work that no one mortal depends on. */
bool budget_has_room(const Vm *vm);

bool budget_has_reserve(const Vm *vm); /* for a mortal that was allowed a look */
bool budget_allows_full(const Vm *vm, Stake stake);
bool budget_has_saved_for_full(const Vm *vm);
size_t budget_cost_of_full(const Vm *vm);

void budget_spend(Vm *vm, size_t work);

/* Work that can't be refused leaves alone the reserve for mortals that die seldom. `debt` is as it was before. */
void budget_forgive(Vm *vm, int64_t debt);

/* Whether a collection may be followed by a settle. That is urgent if a suspect is not late yet. */
bool budget_allows_catching_up(Vm *vm, bool is_urgent);

/* The work of a settle is first added to the debt. budget_charge moves what was added since `debt` to its payer. */
Payer budget_choose_payer(Vm *vm, bool is_forced);
void budget_charge(Vm *vm, Payer payer, int64_t debt, bool has_found_death);

void budget_spend_on_full(Vm *vm);
void budget_prepay_resource(Vm *vm, Stake stake);
void budget_earn_by_allocating(Vm *vm, size_t bytes);
void budget_earn_by_waiting(Vm *vm, int64_t nanoseconds);
