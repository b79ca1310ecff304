/* Judging suspects: finding each a new support, or proving that it has none.
 *
 * The rule is that of reference counts. Any object that refers to a suspect keeps it alive, without a search for a
 * root beyond that one; a cycle is left to the collector. A dead object is finalized first and suspected again, as its
 * finalizer may have saved it. Only then are its weak references cleared and its own holds given up. So objects die
 * from the outside in, each after the one before has finished. */
#include "heap/collector.h"

enum {
    /* How much work may go on one search when the budget has no room, or the stake is low. */
    SHORT_SEARCH = 2048,
    LONG_SEARCH = 65536,

    LOOSE_PER_SURVEY = 8,

    /* Past this much work, promoting the young costs less than surveying them, once or again and again. */
    LONGEST_SURVEY = 2048,
    MOST_RESURVEYED = 16384,
};

typedef enum Verdict { VERDICT_HELD, VERDICT_UNHELD, VERDICT_LATER, VERDICT_DOUBT, VERDICT_HOLDER_FIRST } Verdict;

typedef struct Court {
    Vm *vm;
    Ledger *ledger;
    const Settling *settling;
    Ring later;   /* those that need another survey */
    Ring unknown; /* incomplete, and with no support that is known */
    Record *current;
    Ring *last_heir; /* where the next of the current record's dependents goes among the suspects */
    int unexplained; /* the highest stake of a mortal that was cut just now and is left in doubt, or -1 */
    bool has_seen_sleeping;
} Court;

static void acquit(Record *record)
{
    ring_leave(&record->business);
    record->drop.is_cut = record->is_doubtful = false;
}

/* The suspicion passes from one record to another, which will be judged next. */
static void implicate(Court *court, Record *record, const Record *cause, Ring *place)
{
    record->drop = cause->drop;
    ring_move_after(place, &record->business);
}

/* ---- Without a survey ---- */

static bool is_held_nearby(Vm *vm, Record *record)
{
    Object *generator = NULL;

    record->anchor = anchor_nearby(vm, record->object, record, &generator);
    if (record->anchor && generator && !hold_add(vm, record_find(vm, generator), record)) {
        record_drop_anchor(vm, record);
    }
    return record->anchor;
}

void judge_quickly(Vm *vm)
{
    Ledger *ledger = ledger_of(vm);

    for (Ring *link = ledger->suspects.next, *next; link != &ledger->suspects; link = next) {
        Record *record = RING_MEMBER(link, Record, business);

        budget_spend(vm, WORK_OF_LOOK);
        bool is_held = record_has_support(record) || is_held_nearby(vm, record);
        next = link->next;
        if (is_held)
            acquit(record);
    }
}

/* ---- Sightings ---- */

static bool is_sighted(const Court *court, const Record *record)
{
    return record->sighted == court->ledger->survey_number;
}

/* The record of the object at a stop of the survey, which is made now if there is none. */
static Record *record_at_stop(Court *court, const SurveyStop *stop, const Record *dependent)
{
    Vm *vm = court->vm;
    Record *holder = record_find(vm, stop->place);

    if (!holder) {
        holder = record_make(vm, stop->place, dependent->stake, !is_marked(&vm->heap.collector->arena, stop->place));
        if (holder)
            holder->was_sought = object_is_generator(holder->object);
        if (holder && stop->parent != NO_STOP) {
            holder->sighted = court->ledger->survey_number;
            holder->sighter = stop->parent;
        }
    }
    if (!holder || holder->judged == court->ledger->survey_number)
        return holder;
    if (!record_has_support(holder) && (!holder->dependents || is_sighted(court, holder)))
        implicate(court, holder, dependent, &court->ledger->suspects);
    return holder;
}

static Verdict adopt_holder(Court *court, Record *record, const SurveyStop *stop)
{
    Vm *vm = court->vm;
    Object *object = stop->place;

    if (object->gc_flags & GC_DEAD) /* It died after the survey, which may have passed over other references. */
        return VERDICT_LATER;

    Record *holder = record_at_stop(court, stop, record);
    if (!holder || !hold_add(vm, holder, record))
        return VERDICT_DOUBT;
    if (object_viewed(object) == record->object)
        return VERDICT_UNHELD;
    if (holder->is_doubtful && holder->judged != court->ledger->survey_number &&
        holder == first_in_business(&court->ledger->suspects))
        return VERDICT_HOLDER_FIRST;
    if (object_is_generator(object) && !holder->is_doubtful)
        record->anchor = anchor_in_generator(vm, object, record->object, record);
    return record_has_support(record) ? VERDICT_HELD : VERDICT_DOUBT;
}

/* Makes the reference at which the survey sighted the object its support. */
static Verdict adopt_sighting(Court *court, Record *record)
{
    const SurveyStop *stop = &court->ledger->stops[record->sighter];

    if (stop->kind == STOP_OBJECT)
        return adopt_holder(court, record, stop);
    if (stop->kind == STOP_FRAME)
        record->anchor = anchor_in_frame(court->vm, stop->place, record->object, record);
    else if (stop->place)
        record->anchor = anchor_in_native(court->vm, stop->place, record);
    return VERDICT_HELD;
}

/* ---- Holds that are unsure ---- */

static bool may_take_long(const Court *court, const Record *record)
{
    const Settling *settling = court->settling;

    if (settling->is_thorough && record->stake >= settling->least)
        return true;
    return record->drop.is_late ? budget_has_room(court->vm) : budget_has_reserve(court->vm);
}

static void confirm_reference(Tracer *visitor, const void *reference)
{
    Vm *vm = visitor->data;
    Record *record = record_find(vm, reference);
    Hold *hold = record ? hold_find(record, visitor->owner) : NULL;

    if (hold && object_viewed(visitor->owner) != record->object)
        *hold &= ~(Hold)HOLD_UNSURE;
}

/* One scan of a holder confirms all the holds that it still has. False if it is too large to scan now. */
static bool confirm_holds_of(Court *court, Record *holder, const Record *record)
{
    Vm *vm = court->vm;
    Tracer visitor = VISITOR(vm->heap.collector, confirm_reference, vm);
    uint32_t number = court->ledger->survey_number;

    if (holder->scanned == number)
        return true;
    if (!may_take_long(court, record))
        visitor.limit = SHORT_SEARCH;
    if (holder->is_large && visitor.limit == SHORT_SEARCH)
        return false;
    visit_object(&visitor, holder->object);
    budget_spend(vm, WORK_OF_REFERENCE * visitor.work);
    holder->is_large = visitor.work >= SHORT_SEARCH;
    if (visitor.work < visitor.limit)
        holder->scanned = number;
    return holder->scanned == number;
}

static Verdict check_holds(Court *court, Record *record)
{
    Verdict verdict = VERDICT_UNHELD;

    for (size_t index = record->hold_count; index-- > 0;) {
        Record *holder = hold_holder(record->holds[index]);

        if (holder->is_dead) {
            hold_remove(court->vm, record, &record->holds[index]);
            continue;
        }
        if (object_viewed(holder->object) == record->object)
            continue;
        if (object_is_generator(holder->object))
            record->anchor = anchor_in_generator(court->vm, holder->object, record->object, record);
        else if (!confirm_holds_of(court, holder, record))
            return VERDICT_DOUBT;
        if (!record->anchor && record->holds[index] & HOLD_UNSURE) {
            hold_remove(court->vm, record, &record->holds[index]);
        } else if (holder->is_doubtful) {
            record_drop_anchor(court->vm, record);
            verdict = VERDICT_DOUBT;
        } else {
            return VERDICT_HELD;
        }
    }
    return verdict;
}

static bool has_seen_sleeping(Court *court, const Record *record)
{
    if (!court->has_seen_sleeping && (court->ledger->sleeping_work < SHORT_SEARCH || may_take_long(court, record)))
        court->has_seen_sleeping = survey_sleeping(court->vm);
    return court->has_seen_sleeping;
}

/* Whether anything that is known refers to the object, other than its view. */
static Verdict find_support(Court *court, Record *record)
{
    if (record_has_support(record))
        return VERDICT_HELD;

    Verdict verdict = is_sighted(court, record) ? adopt_sighting(court, record) : VERDICT_UNHELD;
    if (verdict == VERDICT_UNHELD)
        verdict = check_holds(court, record);
    if (verdict != VERDICT_UNHELD || !is_marked(&court->vm->heap.collector->arena, record->object))
        return verdict;
    if (!has_seen_sleeping(court, record))
        return VERDICT_DOUBT;
    return is_sighted(court, record) ? adopt_sighting(court, record) : VERDICT_UNHELD;
}

/* ---- Death ---- */

static void give_up_hold(Tracer *visitor, const void *reference)
{
    Court *court = visitor->data;
    Record *record = record_find(court->vm, reference);
    Hold *hold = record ? hold_find(record, visitor->owner) : NULL;

    if (!hold)
        return;
    hold_remove(court->vm, record, hold);
    if (record_has_support(record))
        return;
    implicate(court, record, court->current, court->last_heir);
    /* CPython lets go of the items of a list or a tuple from the last to the first. */
    if (!has_kind(to_value(visitor->owner), KIND_LIST) && !has_kind(to_value(visitor->owner), KIND_TUPLE))
        court->last_heir = &record->business;
}

static void bury(Court *court, Record *record)
{
    Vm *vm = court->vm;
    Object *object = record->object;
    Tracer visitor = VISITOR(vm->heap.collector, give_up_hold, court);

    court->ledger->death_count++;
    weak_note_death(vm, object, record->drop);
    record_retire(vm, record);
    object->gc_flags |= GC_DEAD;
    court->current = record;
    court->last_heir = &court->ledger->suspects;
    if (record->dependents)
        visit_object(&visitor, object);
    budget_spend(vm, WORK_OF_REFERENCE * visitor.work);
}

static void rest(Court *court, Record *record)
{
    acquit(record);
    if (!record_has_support(record)) {
        record->drop = (Drop){court->vm->heap.collector->clock, NO_THREAD, .is_late = true};
        ring_move_last(&court->ledger->loose, &record->business);
    }
    ledger_review(court->vm, record->object);
}

/* What a view shows must stay for as long as the view is in use, though it has been finalized. */
static Verdict judge_view_of(Court *court, Record *record)
{
    Record *view = record->hold_count ? hold_holder(record->holds[0]) : NULL;
    Verdict verdict = view ? find_support(court, view) : VERDICT_UNHELD;

    if (verdict == VERDICT_HELD)
        rest(court, view);
    else if (verdict != VERDICT_UNHELD || (view && !view->is_complete))
        implicate(court, view, record, verdict == VERDICT_LATER ? &court->later : &court->unknown);
    else
        return VERDICT_UNHELD;
    return VERDICT_HELD;
}

/* The record stays in no list until the finalizer has run: see ledger_note_finalized. */
static void queue_finalizer(Court *court, Record *record)
{
    Collector *collector = court->vm->heap.collector;

    if (!due_reserve(collector, 1))
        return ring_move_last(&court->ledger->doubts[record->stake], &record->business);
    due_add(collector, record->object, 0, record->drop);
    ring_leave(&record->business);
}

static void condemn(Court *court, Record *record)
{
    Vm *vm = court->vm;
    Object *object = record->object, *viewed = object_viewed(object);
    Record *shown = viewed ? record_find(vm, viewed) : NULL;

    if (viewed) {
        if (shown && !record_has_support(shown) && ring_is_empty(&shown->business))
            implicate(court, shown, record, &court->ledger->suspects);
        acquit(record);
    } else if (object->gc_flags & GC_FINALIZABLE) {
        queue_finalizer(court, record);
    } else if (weak_callback_is_due(object)) {
        ring_move_last(&court->later, &record->business);
    } else if (judge_view_of(court, record) == VERDICT_HELD) {
        weak_note_death(vm, object, record->drop);
        acquit(record);
    } else {
        bury(court, record);
    }
}

/* ---- Doubt ---- */

static void pass_on_doubt(Tracer *visitor, const void *reference)
{
    Court *court = visitor->data;
    Record *record = record_find(court->vm, reference);

    if (record && record->anchor && anchor_is_in(record->anchor, visitor->owner))
        record_drop_anchor(court->vm, record);
    if (record && !record->is_doubtful && ring_is_empty(&record->business) && !record_has_support(record))
        implicate(court, record, court->current, &court->later);
}

/* A doubt about a mere holder matters only to those of its dependents that have no other support, and passes to them.
 */
static void doubt(Court *court, Record *record)
{
    Vm *vm = court->vm;
    Tracer visitor = VISITOR(vm->heap.collector, pass_on_doubt, court);
    bool is_news = !record->is_doubtful,
         matters = is_mortal(vm, record->object) && !object_is_running_frame(record->object);

    record->is_doubtful = true;
    ring_move_last(matters ? &court->ledger->doubts[record->stake] : &court->ledger->doubtful_holders,
                   &record->business);
    if (matters && (record->drop.is_cut || court->ledger->has_missed_move) &&
        (!record->drop.is_late || court->settling->is_forced))
        court->unexplained = MAX(court->unexplained, record->stake);
    court->current = record;
    if (is_news && record->dependents)
        visit_object(&visitor, record->object);
    record->drop.is_cut = false;
    budget_spend(vm, WORK_OF_REFERENCE * visitor.work);
}

/* ---- The order of business ---- */

static void seek(Court *court, Record *record)
{
    record->was_sought = record->dependents;
    ring_move_last(&court->unknown, &record->business);
    ledger_review(court->vm, record->object);
}

/* Its holder has just been put at the head of the suspects, and may be cleared of a doubt. */
static void judge_after_holder(Court *court, Record *record)
{
    ring_move_after(court->ledger->suspects.next, &record->business);
}

static void judge(Court *court, Record *record)
{
    record->judged = court->ledger->survey_number;
    switch (find_support(court, record)) {
    case VERDICT_HELD:
        return rest(court, record);
    case VERDICT_LATER:
        return ring_move_last(&court->later, &record->business);
    case VERDICT_HOLDER_FIRST:
        return judge_after_holder(court, record);
    case VERDICT_DOUBT:
        return doubt(court, record);
    case VERDICT_UNHELD:
        return record->is_complete ? condemn(court, record) : seek(court, record);
    }
}

/* An old object that was just stored into is seldom far from a frame. */
static void search_for_unknown(Court *court)
{
    Ledger *ledger = court->ledger;
    bool has_searched =
        survey_widely(court->vm, &court->unknown, court->settling->is_thorough ? LONG_SEARCH : SHORT_SEARCH);

    ring_take_all(&ledger->suspects, &court->unknown);
    for (Record *record; (record = first_in_business(&ledger->suspects));) {
        Verdict verdict = record_has_support(record) ? VERDICT_HELD : VERDICT_DOUBT;

        record->judged = ledger->survey_number;
        if (verdict != VERDICT_HELD && has_searched && is_sighted(court, record))
            verdict = adopt_sighting(court, record);
        if (verdict == VERDICT_HELD)
            rest(court, record);
        else if (verdict == VERDICT_HOLDER_FIRST)
            judge_after_holder(court, record);
        else
            doubt(court, record);
    }
}

/* The suspects are kept through that collection, so that they still die one by one, and in order. */
static bool survey_or_promote(Vm *vm)
{
    Collector *collector = vm->heap.collector;
    Ledger *ledger = &collector->ledger;

    if (ledger->resurveyed < MOST_RESURVEYED && survey_young(vm, LONGEST_SURVEY))
        return true;
    ledger->keeps_suspects = true;
    collect_as_needed(vm);
    ledger->keeps_suspects = false;
    budget_spend(vm, WORK_OF_COLLECTION);
    return ring_is_empty(&ledger->suspects) || survey_young(vm, SIZE_MAX);
}

int judge_suspects(Vm *vm, const Settling *settling)
{
    Ledger *ledger = ledger_of(vm);
    Court court = {vm, ledger, settling, .unexplained = -1};

    ring_init(&court.later);
    ring_init(&court.unknown);
    for (int count = 0; count < LOOSE_PER_SURVEY && !ring_is_empty(&ledger->loose); count++)
        ring_move_last(&ledger->suspects, ledger->loose.next);
    if (!survey_or_promote(vm)) {
        while (!ring_is_empty(&ledger->suspects))
            ring_move_last(&ledger->doubts[STAKE_OUTPUT], ledger->suspects.next);
    }
    for (Record *record; (record = first_in_business(&ledger->suspects));)
        judge(&court, record);
    ledger_tidy(vm);
    ring_take_all(&court.later, &ledger->suspects);
    if (!ring_is_empty(&court.unknown))
        search_for_unknown(&court);
    ledger_tidy(vm);
    ring_take_all(&ledger->suspects, &court.later);
    return court.unexplained;
}
