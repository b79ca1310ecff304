/* Records and holds, and the two events that make suspects: the birth of a mortal, and the cut of a reference.
 *
 * Nothing here raises or collects. When memory is short a record is not made or is left incomplete, which can make a
 * death late but never early. */
#include "heap/collector.h"

#include <stdlib.h>

/* The flags of an entry in Ledger.newborn. */
enum { BORN_STAKE = 3, BORN_LATE = 4, BORN_YOUNG = 8 };

enum { NEVER_NEGLECTED = 16 }; /* the latest births, which the program is likely to be looking at */

void ledger_create(Ledger *ledger)
{
    Ring *const rings[] = {&ledger->recent, &ledger->seasoned, &ledger->suspects,
                           &ledger->loose,  &ledger->unneeded, &ledger->doubtful_holders};

    for (size_t index = 0; index < COUNT_OF(rings); index++)
        ring_init(rings[index]);
    for (size_t stake = 0; stake < STAKE_COUNT; stake++)
        ring_init(&ledger->doubts[stake]);
    ledger->pending_stake = ledger->neglected_stake = -1;
}

static void free_record(Record *record)
{
    ring_leave(&record->business);
    ring_leave(&record->age);
    if (record->holds != record->first_holds)
        free(record->holds);
    free(record);
}

void record_drop_anchor(Vm *vm, Record *record)
{
    if (record->anchor)
        anchor_free(vm, record->anchor);
    record->anchor = NULL;
}

void ledger_destroy(Vm *vm)
{
    Ledger *ledger = ledger_of(vm);

    ring_take_all(&ledger->seasoned, &ledger->recent);
    while (!ring_is_empty(&ledger->seasoned)) {
        Record *record = RING_MEMBER(ledger->seasoned.next, Record, age);
        record_drop_anchor(vm, record);
        free_record(record);
    }
    pointer_table_free(&ledger->records);
    pointer_table_free(&vm->anchors);
    free(ledger->newborn.items);
    free(ledger->references.items);
    free(ledger->stops);
}

size_t ledger_size(const Ledger *ledger)
{
    return pointer_table_size(&ledger->records) + ledger->records.count * sizeof(Record) +
           (ledger->newborn.capacity + ledger->references.capacity) * sizeof(void *) +
           ledger->stop_capacity * sizeof(SurveyStop);
}

/* ---- Records ---- */

bool is_mortal(const Vm *vm, const Object *object)
{
    return (object->gc_flags & (GC_FINALIZABLE | GC_LISTED)) == (GC_FINALIZABLE | GC_LISTED) ||
           weak_concerns(vm->heap.collector, object) || object_is_running_frame(object);
}

Record *record_find(const Vm *vm, const void *pointer)
{
    const Collector *collector = vm->heap.collector;
    size_t offset = arena_offset(&collector->arena, pointer);

    if (offset >= collector->arena.extent || !granule_bit(collector->arena.followed, offset))
        return NULL;
    return pointer_table_get(&collector->ledger.records, pointer);
}

static void toggle_followed(Vm *vm, Object *object)
{
    Arena *arena = &vm->heap.collector->arena;

    granule_toggle(arena->followed, arena_offset(arena, object));
    object->gc_flags ^= GC_FOLLOWED;
}

void record_suspect(Vm *vm, Record *record)
{
    Ledger *ledger = ledger_of(vm);

    ring_move_last(&ledger->suspects, &record->business);
    ledger->pending_stake = MAX(ledger->pending_stake, record->stake);
}

void ledger_suspect_all(Vm *vm, Ring *records)
{
    while (!ring_is_empty(records))
        record_suspect(vm, first_in_business(records));
}

Record *record_make(Vm *vm, Object *object, Stake stake, bool is_complete)
{
    Ledger *ledger = ledger_of(vm);
    Record *record = malloc(sizeof *record);

    if (!record || !pointer_table_set(&ledger->records, object, record)) {
        free(record);
        return NULL;
    }
    *record = (Record){.object = object, .holds = record->first_holds, .stake = stake, .is_complete = is_complete};
    record->drop = (Drop){vm->heap.collector->dead_since, vm->thread->number, .is_late = true};
    ring_init(&record->business);
    ring_init(&record->age);
    ring_move_last(&ledger->recent, &record->age);
    toggle_followed(vm, object);
    record_suspect(vm, record);
    budget_spend(vm, WORK_OF_RECORD);
    return record;
}

/* A holder that was hard to find is likely to be used again, so its record stays for as long as it has support. */
static bool is_needed(const Vm *vm, const Record *record)
{
    if (record->dependents || record->is_dead)
        return record->dependents;
    return is_mortal(vm, record->object) || (record->was_sought && record_has_support(record));
}

static void review(Vm *vm, Record *record)
{
    if (!is_needed(vm, record))
        ring_move_last(&ledger_of(vm)->unneeded, &record->business);
}

void record_retire(Vm *vm, Record *record)
{
    record_drop_anchor(vm, record);
    while (record->hold_count)
        hold_remove(vm, record, &record->holds[record->hold_count - 1]);
    pointer_table_remove(&ledger_of(vm)->records, record->object);
    toggle_followed(vm, record->object);
    record->object->gc_flags &= ~GC_HOLDS;
    record->is_dead = true;
    ring_leave(&record->business);
    review(vm, record);
}

void ledger_review(Vm *vm, const Object *object)
{
    if (object->gc_flags & GC_FOLLOWED)
        review(vm, record_find(vm, object));
}

/* A record may have been put on the list before it was needed again. */
void ledger_tidy(Vm *vm)
{
    for (Record *record; (record = first_in_business(&ledger_of(vm)->unneeded));) {
        if (record->is_dead)
            free_record(record);
        else if (is_needed(vm, record))
            record_suspect(vm, record);
        else
            record_retire(vm, record);
    }
}

void gc_note_no_finalizer(Vm *vm, Object *object)
{
    ledger_review(vm, object);
    ledger_tidy(vm);
}

void ledger_note_finalized(Vm *vm, const Object *object, Drop drop)
{
    Record *record = object->gc_flags & GC_FOLLOWED ? record_find(vm, object) : NULL;

    if (!record)
        return;
    record->drop = drop;
    record_suspect(vm, record);
    review(vm, record);
    ledger_tidy(vm);
}

/* ---- Holds ---- */

static bool is_support(Hold hold)
{
    return !(hold & HOLD_UNSURE) && !hold_holder(hold)->is_dead && !hold_holder(hold)->is_doubtful;
}

bool record_has_support(const Record *record)
{
    for (size_t index = 0; index < record->hold_count; index++)
        if (is_support(record->holds[index]))
            return true;
    return record->anchor || record->object->gc_flags & GC_LASTING;
}

Hold *hold_find(const Record *record, const Object *holder)
{
    for (Hold *hold = record->holds; hold < record->holds + record->hold_count; hold++)
        if (hold_holder(*hold)->object == holder)
            return hold;
    return NULL;
}

static bool make_room_for_hold(Record *record)
{
    if (record->hold_count < INLINE_HOLDS || record->holds != record->first_holds)
        return record->hold_count < MOST_HOLDS;

    Hold *holds = malloc(MOST_HOLDS * sizeof *holds);
    if (holds)
        record->holds = memcpy(holds, record->first_holds, sizeof record->first_holds);
    return holds;
}

/* Those that hold a mortal have as much at stake as it has. Past a depth that only chains reach, they are not told. */
static void raise_stake(Vm *vm, Record *record, Stake stake, int depth)
{
    enum { DEEPEST = 64 };

    if (record->stake >= stake || record->is_dead || depth == DEEPEST)
        return;
    record->stake = stake;
    if (!ring_is_empty(&record->business))
        record_suspect(vm, record);
    for (size_t index = 0; index < record->hold_count; index++)
        raise_stake(vm, hold_holder(record->holds[index]), stake, depth + 1);
}

/* A generator's registers change with no barrier, so only an anchor can vouch for its hold. A view's is no support. */
static Hold fresh_hold(const Record *holder, const Record *record)
{
    bool is_unsure = object_is_generator(holder->object) || object_viewed(holder->object) == record->object;

    return (Hold)holder | (is_unsure ? HOLD_UNSURE : 0);
}

bool hold_add(Vm *vm, Record *holder, Record *record)
{
    Hold *hold = hold_find(record, holder->object);

    if (hold && hold_holder(*hold) != holder) { /* It names a dead record of the same object. */
        hold_remove(vm, record, hold);
        hold = NULL;
    }
    if (!hold) {
        if (!make_room_for_hold(record))
            return record->is_complete = false;
        hold = &record->holds[record->hold_count++];
        holder->dependents++;
        holder->object->gc_flags |= GC_HOLDS;
        ring_move_last(&ledger_of(vm)->recent, &record->age);
    }
    *hold = fresh_hold(holder, record);
    raise_stake(vm, holder, record->stake, 0);
    return true;
}

void hold_remove(Vm *vm, Record *record, Hold *hold)
{
    Record *holder = hold_holder(*hold);

    *hold = record->holds[--record->hold_count];
    if (record->anchor && anchor_is_in(record->anchor, holder->object))
        record_drop_anchor(vm, record);
    if (--holder->dependents == 0 && !holder->is_dead)
        holder->object->gc_flags &= ~GC_HOLDS;
    review(vm, holder);
}

/* ---- Births ---- */

/* Gives whether the interpreter will settle before its next instruction. */
static bool ask_for_look(Vm *vm, const Object *object, Stake stake)
{
    Ledger *ledger = ledger_of(vm);

    ledger->pending_stake = MAX(ledger->pending_stake, (int)stake);
    if (!budget_allows_look(vm, object, stake))
        return false;
    vm_interrupt(vm, true);
    return true;
}

void ledger_neglect(Vm *vm, Stake stake)
{
    ledger_of(vm)->neglected_stake = MAX(ledger_of(vm)->neglected_stake, (int)stake);
}

/* Most mortals are closed or finished while they are young, so until the next settle a birth is one word in a list. */
void ledger_note_birth(Vm *vm, Object *mortal, Stake stake)
{
    Collector *collector = vm->heap.collector;

    if (mortal->gc_flags & GC_LASTING)
        return;

    int flags = (int)stake | (ask_for_look(vm, mortal, stake) ? 0 : BORN_LATE) |
                (is_marked(&collector->arena, mortal) ? 0 : BORN_YOUNG);
    if (!pointers_push(&collector->ledger.newborn, entry_make(mortal, vm->thread->number, flags)))
        ledger_neglect(vm, stake);
}

void gc_follow_frame_object(Tracer *marker, Object *object)
{
    Collector *collector = marker->collector;
    size_t offset = arena_offset(&collector->arena, object);

    if (marker->visit || granule_bit(marker->marks, offset) || granule_bit(collector->arena.previous_marks, offset))
        return;
    if (pointers_push(&collector->ledger.newborn, entry_make(object, NO_THREAD, BORN_YOUNG | BORN_LATE)))
        marker->listing = MAX(marker->listing, LIST_CHANGED);
}

static void admit(Vm *vm, const void *entry, bool may_neglect)
{
    Object *mortal = entry_object(entry);
    int flags = entry_flags(entry);
    Stake stake = flags & BORN_STAKE;
    Record *record = record_find(vm, mortal);

    if (record)
        return raise_stake(vm, record, stake, 0);
    if (!is_mortal(vm, mortal))
        return;
    if (!may_neglect || stake > STAKE_NOTICE || !(flags & BORN_LATE) || budget_has_room(vm) ||
        object_is_running_frame(mortal))
        record = record_make(vm, mortal, stake, flags & BORN_YOUNG);
    if (!record)
        return ledger_neglect(vm, stake);
    record->drop = (Drop){ledger_of(vm)->admitted_at, entry_thread(entry), flags & BORN_LATE};
}

/* A newborn that is dead already was mostly dropped before the other suspects, so it goes in front of them. */
void ledger_admit_newborn(Vm *vm, bool is_collecting)
{
    Collector *collector = vm->heap.collector;
    Pointers *newborn = &collector->ledger.newborn;
    Ring others;

    ring_init(&others);
    ring_take_all(&others, &collector->ledger.suspects);
    for (size_t index = 0; index < newborn->len; index++)
        if (!is_collecting || is_marked(&collector->arena, entry_object(newborn->items[index])))
            admit(vm, newborn->items[index], is_collecting && index + NEVER_NEGLECTED < newborn->len);
    ring_take_all(&collector->ledger.suspects, &others);
    newborn->len = 0;
    collector->ledger.admitted_at = ++collector->clock;
}

/* ---- Cuts ---- */

static void note_cut(Vm *vm, Record *record, bool is_cut)
{
    if (record_has_support(record))
        return;
    record->drop = (Drop){++vm->heap.collector->clock, vm->thread->number, .is_cut = is_cut};
    record->drop.is_late = !ask_for_look(vm, record->object, record->stake);
    record_suspect(vm, record);
}

/* The owner may have a second reference to the same object, so the hold only becomes unsure. */
void gc_note_drop(Vm *vm, const Object *owner, Value dropped)
{
    Record *record = record_find(vm, dropped);
    Hold *hold = record ? hold_find(record, owner) : NULL;

    if (!hold)
        return;
    *hold |= HOLD_UNSURE;
    note_cut(vm, record, true);
}

static void drop_reference(Tracer *visitor, const void *reference)
{
    gc_note_drop(visitor->data, visitor->owner, (Value)reference);
}

void gc_note_drop_all(Vm *vm, Object *owner)
{
    visit_object(&VISITOR(vm->heap.collector, drop_reference, vm), owner);
}

void gc_drop_root(Vm *vm, Value dropped)
{
    Record *record = record_find(vm, dropped);

    if (record)
        note_cut(vm, record, true);
}

void gc_note_missed_move(Vm *vm)
{
    ledger_of(vm)->has_missed_move = true;
}

void gc_anchor_broke(Vm *vm, Record *record, bool is_cut)
{
    record->anchor = NULL;
    note_cut(vm, record, is_cut);
}

void gc_note_end_of_view(Vm *vm, Object *view)
{
    note_cut(vm, record_find(vm, view), true);
}
