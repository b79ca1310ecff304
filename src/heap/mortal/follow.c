/* What a collection tells the ledger.
 *
 * Once an object is old, nothing but a full collection can find out who refers to it. So before the survivors are
 * promoted, each that leads to a mortal gets a record. For that the marker lists the references of the young and the
 * remembered objects, as pairs of a holder and what it holds. It lists an object's holder before the object's own
 * references, so one pass backwards climbs a whole chain of holders. */
#include "heap/collector.h"

#include <stdlib.h>

enum {
    MOST_PASSES = 6,
    LONGEST_KEPT_LIST = 1 << 16,

    /* In a graph whose every node leads to a mortal, the climb ends after this many new records. */
    RECORDS_PER_SUSPECT = 16,
    SPARE_RECORDS = 2048,

    FEW_TO_READMIT = 8192,
};

typedef struct Climb {
    Vm *vm;
    size_t room; /* for new records */
    bool has_all_references;
} Climb;

bool follow_wants_references(const Ledger *ledger)
{
    return ledger->records.count || ledger->newborn.len;
}

#define FOR_EACH_RECORD(record, ring)                                                     \
    for (Record *record = RING_MEMBER((ring)->next, Record, age); &record->age != (ring); \
         record = RING_MEMBER(record->age.next, Record, age))

void follow_mark_suspects(Vm *vm, Tracer *marker)
{
    const Ledger *ledger = ledger_of(vm);

    for (const Ring *link = ledger->suspects.next; ledger->keeps_suspects && link != &ledger->suspects;
         link = link->next)
        trace_pointer(marker, RING_MEMBER(link, Record, business)->object);
}

/* ---- The dead ---- */

static void forget_dead_holders(Vm *vm, Record *record)
{
    size_t count = record->hold_count;

    for (size_t index = count; index-- > 0;)
        if (hold_holder(record->holds[index])->is_dead)
            hold_remove(vm, record, &record->holds[index]);
    if (record->hold_count < count && !record_has_support(record)) {
        record->drop = (Drop){vm->heap.collector->dead_since, record->drop.thread, .is_late = true};
        record_suspect(vm, record);
    }
}

static void forget_dead(Vm *vm)
{
    Collector *collector = vm->heap.collector;

    FOR_EACH_RECORD(record, &collector->ledger.recent)
    if (!record->is_dead && !is_marked(&collector->arena, record->object))
        record_retire(vm, record);
    FOR_EACH_RECORD(record, &collector->ledger.recent)
    forget_dead_holders(vm, record);
    ledger_tidy(vm);
}

/* ---- The living ---- */

static void readmit(Vm *vm, Object *mortal, Stake stake)
{
    if (!(mortal->gc_flags & (GC_FOLLOWED | GC_LASTING)) && !record_make(vm, mortal, stake, true))
        ledger_neglect(vm, stake);
}

/* With every reference at hand, all records can be complete again, and the neglected can have one. */
static void start_afresh(Vm *vm)
{
    Collector *collector = vm->heap.collector;
    Ledger *ledger = &collector->ledger;

    FOR_EACH_RECORD(record, &ledger->recent)
    {
        record->is_complete = true;
        record->is_doubtful = false;
    }
    ledger_suspect_all(vm, &ledger->doubtful_holders);
    for (size_t stake = 0; stake < STAKE_COUNT; stake++)
        ledger_suspect_all(vm, &ledger->doubts[stake]);
    if (ledger->neglected_stake < 0 || (ledger->neglected_stake == STAKE_NOTICE && !ledger->readmits_all &&
                                        collector->finalizable.len + collector->weak_references.len > FEW_TO_READMIT))
        return;

    Stake stake = ledger->neglected_stake;
    ledger->neglected_stake = -1;
    for (size_t index = 0; index < collector->finalizable.len; index++)
        readmit(vm, entry_object(collector->finalizable.items[index]), stake);
    for (size_t index = 0; index < collector->weak_references.len; index++) {
        WeakReference *reference = entry_object(collector->weak_references.items[index]);
        if (is_object(reference->target))
            readmit(vm, as_object(reference->target), stake);
        if (reference->callback)
            readmit(vm, &reference->object, stake);
    }
}

/* Whether a new holder of the record's object is worth a record of its own. */
static bool deserves_holder(Climb *climb, const Record *record)
{
    if (!climb->room || (record->hold_count >= INLINE_HOLDS && !record->is_complete))
        return false;
    if (record->hold_count == MOST_HOLDS)
        return false;
    return record->stake > STAKE_NOTICE || !record->drop.is_late || climb->has_all_references ||
           ledger_of(climb->vm)->keeps_suspects || budget_has_room(climb->vm);
}

static void note_reference(Climb *climb, const void *source, Object *held)
{
    Vm *vm = climb->vm;
    Object *object = entry_object(source);

    if (held->gc_flags & GC_LASTING || object->gc_flags & GC_DEAD || is_own_view(object, held) ||
        !is_marked(&vm->heap.collector->arena, object))
        return;

    Record *record = record_find(vm, held), *holder = record_find(vm, object);
    if (!holder && deserves_holder(climb, record)) {
        holder =
            record_make(vm, object, record->stake, entry_flags(source) & SOURCE_YOUNG || climb->has_all_references);
        climb->room--;
        if (holder)
            holder->drop.is_late = record->drop.is_late;
    }
    if (holder)
        hold_add(vm, holder, record);
    else
        record->is_complete = false;
    budget_spend(vm, WORK_OF_RECORD / 4);
}

/* Notes the references to recorded objects, and strikes them from the list. Gives whether that made new records. */
static bool climb_once(Climb *climb)
{
    Collector *collector = climb->vm->heap.collector;
    const Arena *arena = &collector->arena;
    void **pairs = collector->ledger.references.items;
    size_t room = climb->room;

    for (size_t index = collector->ledger.references.len; index > 0; index -= 2) {
        if (UNLIKELY(granule_bit(arena->followed, arena_offset(arena, pairs[index - 1]))) && pairs[index - 2]) {
            note_reference(climb, pairs[index - 2], pairs[index - 1]);
            pairs[index - 2] = NULL;
        }
    }
    return climb->room < room;
}

/* The last pass makes no records, so none is left complete with a reference to it unread. */
static void climb_to_holders(Vm *vm, size_t suspects, bool has_all_references)
{
    Climb climb = {vm, RECORDS_PER_SUSPECT * suspects + SPARE_RECORDS, has_all_references};

    for (int pass = 1; climb_once(&climb); pass++)
        if (pass == MOST_PASSES)
            climb.room = 0;
}

static void forget_references(Ledger *ledger)
{
    ledger->references.len = 0;
    if (ledger->references.capacity > LONGEST_KEPT_LIST) {
        free(ledger->references.items);
        ledger->references = (Pointers){0};
    }
    if (!ledger->lost_references)
        return;
    ledger->lost_references = false;
    ring_take_all(&ledger->recent, &ledger->seasoned);
    FOR_EACH_RECORD(record, &ledger->recent)
    record->is_complete = false;
}

/* The new records are all suspects, though most have just been given a holder. The rest call for a settle. */
static void sift_suspects(Vm *vm)
{
    Ledger *ledger = ledger_of(vm);
    bool is_urgent = false;

    ledger->pending_stake = -1;
    for (Ring *link = ledger->suspects.next, *next; link != &ledger->suspects; link = next) {
        Record *record = RING_MEMBER(link, Record, business);

        next = link->next;
        if (record_has_support(record)) {
            record->is_doubtful = false;
            ring_leave(link);
        } else {
            ledger->pending_stake = MAX(ledger->pending_stake, record->stake);
            is_urgent |= !record->drop.is_late;
        }
    }
    if ((ledger->pending_stake >= 0 && budget_allows_catching_up(vm, is_urgent)) || budget_has_saved_for_full(vm))
        vm_interrupt(vm, true);
}

void follow_collection(Vm *vm, bool full, bool has_all_references)
{
    Ledger *ledger = ledger_of(vm);
    int64_t debt = ledger->debt;

    if (full)
        ring_take_all(&ledger->recent, &ledger->seasoned);
    forget_dead(vm);

    size_t known = has_all_references ? 0 : ledger->records.count;
    ledger_admit_newborn(vm, true);
    if (has_all_references)
        start_afresh(vm);
    if (ledger->records.count)
        climb_to_holders(vm, ledger->records.count - known, has_all_references);
    forget_references(ledger);
    ledger_tidy(vm);
    sift_suspects(vm);
    ring_take_all(&ledger->seasoned, &ledger->recent);
    ledger->resurveyed = 0;
    budget_forgive(vm, debt);
}
