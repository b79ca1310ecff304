/* Settling: rounds of judging the suspects and running the finalizers of the dead, and the occasions for it. */
#include "heap/collector.h"

#include "os/os.h"
#include "os/semaphore.h"

#include <errno.h>

enum {
    MOST_NEWBORN = 128, /* a minor collection deals with more than this sooner than the ledger does */
    SPARE_ROUNDS = 16,

    NANOSECONDS_PER_WORK = 2,
    SHORTEST_PATIENCE = 1000000,
    WAIT_PER_IDLE_COLLECTION = 50, /* times its cost, when only notices are in doubt */
};

bool gc_has_doubts(const Vm *vm, Stake least)
{
    const Ledger *ledger = ledger_of(vm);

    for (size_t stake = least; stake < STAKE_COUNT; stake++)
        if (!ring_is_empty(&ledger->doubts[stake]))
            return true;
    return ledger->neglected_stake >= (int)least;
}

bool gc_is_unsettled(const Vm *vm, Stake least)
{
    return ledger_of(vm)->pending_stake >= (int)least || vm->thread->has_finalizers;
}

static void collect_many_newborn(Vm *vm)
{
    if (ledger_of(vm)->newborn.len <= MOST_NEWBORN)
        return;
    collect_as_needed(vm);
    budget_spend(vm, WORK_OF_COLLECTION);
}

/* Whether the suspects are few, and all have less at stake than that. */
static bool can_wait(Ledger *ledger, Stake least)
{
    enum { FEW = 32 };
    int highest = -1, count = 0;

    for (const Ring *link = ledger->suspects.next; link != &ledger->suspects; link = link->next) {
        highest = MAX(highest, RING_MEMBER(link, Record, business)->stake);
        if (highest >= (int)least || ++count > FEW)
            return false;
    }
    ledger->pending_stake = highest;
    return true;
}

/* Gives the highest stake of a pressing cut that is left in doubt, or -1. */
static int judge_round(Vm *vm, const Settling *settling)
{
    Ledger *ledger = ledger_of(vm);

    if (vm->heap.collector->needs_full)
        collect_as_needed(vm);
    ledger_admit_newborn(vm, false);
    judge_quickly(vm);
    if (settling->is_forced && !settling->is_thorough && !vm->is_interrupted && can_wait(ledger, settling->least))
        return -1;

    int unexplained = ring_is_empty(&ledger->suspects) ? -1 : judge_suspects(vm, settling);
    if (ring_is_empty(&ledger->suspects))
        ledger->pending_stake = -1;
    vm_interrupt(vm, false);
    return unexplained;
}

static void suspect_doubts(Vm *vm, Stake least)
{
    Ledger *ledger = ledger_of(vm);

    if (gc_has_doubts(vm, least))
        ring_take_all(&ledger->suspects, &ledger->doubtful_holders);
    for (size_t stake = least; stake < STAKE_COUNT; stake++)
        ring_take_all(&ledger->suspects, &ledger->doubts[stake]);
}

/* Gives whether that ended the doubts with at least this stake. The holders come first, then what they hold. */
static bool search_longer(Vm *vm, Stake least)
{
    for (int round = 0; round < 2; round++) {
        suspect_doubts(vm, least);
        judge_round(vm, &(Settling){least, .is_thorough = round == 0});
    }
    return !gc_has_doubts(vm, least);
}

static bool calls_for_full(Vm *vm, const Settling *settling, int unexplained)
{
    if (budget_has_saved_for_full(vm))
        return true;
    if (settling->is_thorough && gc_has_doubts(vm, settling->least))
        return ring_is_empty(&ledger_of(vm)->suspects) && !search_longer(vm, settling->least);
    return unexplained >= 0 && budget_allows_full(vm, unexplained) && !search_longer(vm, unexplained);
}

/* What is still in doubt after a full collection is alive, but held in a way that the ledger can't follow. */
static void collect_to_end_doubts(Vm *vm, const Settling *settling)
{
    Ledger *ledger = ledger_of(vm);
    int64_t debt = ledger->debt;

    ledger->readmits_all = settling->is_thorough && settling->least == STAKE_NOTICE;
    collect(vm, COLLECT_AND_FOLLOW);
    budget_spend_on_full(vm);
    judge_round(vm, &(Settling){STAKE_NOTICE, .is_thorough = true});
    for (size_t stake = 0; stake < STAKE_COUNT; stake++)
        while (!ring_is_empty(&ledger->doubts[stake]))
            ring_leave(ledger->doubts[stake].next);
    budget_forgive(vm, debt);
}

/* A settle inside a finalizer takes the C stack of this one for a native's, though it holds only stale words. */
static bool run_finalizers(Vm *vm, uint32_t start)
{
    if (!vm->heap.collector->due.waiting)
        return vm->thread->has_finalizers = false;
    vm_interrupt(vm, false);
    clear_stale_stack();

    bool has_run = finalizers_run(vm, start);
    if (has_run && vm->run.frame)
        anchors_leave_native(vm);
    return has_run;
}

static bool is_unfinished(const Vm *vm, const Settling *settling)
{
    const Ledger *ledger = ledger_of(vm);

    return !ring_is_empty(&ledger->suspects) &&
           (ledger->pending_stake >= (int)settling->least || settling->is_thorough || vm->is_interrupted);
}

/* Finalizers may make new mortals without end, so there are only as many rounds as the present ones could need. */
static bool run_rounds(Vm *vm, const Settling *settling)
{
    Collector *collector = vm->heap.collector;
    Ledger *ledger = &collector->ledger;
    size_t rounds = SPARE_ROUNDS + 2 * (ledger->records.count + ledger->newborn.len);
    bool has_run = false, has_collected = false;
    Payer payer = budget_choose_payer(vm, settling->is_forced);

    do {
        uint32_t start = ++collector->clock;
        int64_t debt = ledger->debt;
        size_t deaths = ledger->death_count;

        collect_many_newborn(vm);
        if (collector->due.waiting > MOST_NEWBORN) /* A survey would have to go through them all. */
            has_run |= run_finalizers(vm, start);

        int unexplained = judge_round(vm, settling);
        if (!has_collected && calls_for_full(vm, settling, unexplained)) {
            collect_to_end_doubts(vm, settling);
            has_collected = true;
        }
        budget_charge(vm, payer, debt, ledger->death_count > deaths || collector->due.waiting);
        has_run |= run_finalizers(vm, start);
    } while (is_unfinished(vm, settling) && --rounds && !vm_is_stopped(vm));
    return has_run;
}

/* With no floor, all of the caller's C stack counts, and only this function's own is a hole. */
static NOINLINE bool settle_in_hole(Vm *vm, const Settling *settling, const void *floor)
{
    Hole hole = {vm->run.hole, floor ? floor : __builtin_frame_address(0), vm->run.frame,
                 floor ? execution_outer_frame(&vm->run) : vm->run.frame};
    int error = errno;

    vm->run.hole = &hole;
    bool has_run = run_rounds(vm, settling);
    ledger_of(vm)->has_missed_move = false;
    vm->run.hole = hole.outer;
    errno = error;
    return has_run;
}

static bool settle(Vm *vm, Settling settling, const void *floor)
{
    if (vm_is_stopped(vm) || !vm->roots.builtins)
        return false;
    __builtin_unwind_init(); /* Spills the registers to this frame, which is above the hole. */
    bool has_run = settle_in_hole(vm, &settling, floor);
    clear_stale_stack();
    return has_run;
}

void gc_settle_between_instructions(Vm *vm, const void *floor)
{
    vm_interrupt(vm, false);
    settle(vm, (Settling){STAKE_NOTICE}, floor);
}

bool settle_above_floor(Vm *vm, const void *floor)
{
    return gc_is_unsettled(vm, STAKE_NOTICE) && settle(vm, (Settling){STAKE_NOTICE, .is_forced = true}, floor);
}

bool gc_settle(Vm *vm, Stake least, Value subject)
{
    return UNLIKELY(gc_is_unsettled(vm, least)) &&
           settle(vm, (Settling){least, .is_forced = true}, execution_floor(&vm->run, subject));
}

bool gc_settle_thoroughly(Vm *vm, Stake least, Value subject)
{
    Ledger *ledger = ledger_of(vm);

    ring_take_all(&ledger->suspects, &ledger->loose);
    return settle(vm, (Settling){least, .is_thorough = true, .is_forced = true}, execution_floor(&vm->run, subject));
}

void gc_settle_before_reading(Vm *vm, Value reference)
{
    if (UNLIKELY(ledger_of(vm)->pending_stake >= 0) && budget_allows_reading(vm, as_object(reference)))
        gc_settle(vm, STAKE_NOTICE, reference);
}

void gc_settle_temporaries(Vm *vm, Value subject)
{
    const void *floor = ledger_of(vm)->records.count ? execution_floor(&vm->run, subject) : NULL;

    if (floor)
        anchors_leave_native(vm);
    if (floor && vm->is_interrupted)
        gc_settle_between_instructions(vm, floor);
}

/* ---- Waiting ---- */

int64_t gc_end_of_patience(const Vm *vm)
{
    int64_t cost = MAX((int64_t)budget_cost_of_full(vm) * NANOSECONDS_PER_WORK, (int64_t)SHORTEST_PATIENCE);
    bool is_pressing = gc_has_doubts(vm, STAKE_ACTION) || budget_has_saved_for_full(vm);

    if (!gc_has_doubts(vm, STAKE_NOTICE) || (!is_pressing && vm->heap.collector->shuns_full))
        return OS_NEVER;
    return os_monotonic_time() + (is_pressing ? cost : cost * WAIT_PER_IDLE_COLLECTION);
}

void gc_wait(Vm *vm, Value subject, void (*work)(void *data), void *data)
{
    Collector *collector = vm->heap.collector;
    const void *floor = execution_floor(&vm->run, subject);
    Hole hole = {vm->run.hole, floor, vm->run.frame, floor ? execution_outer_frame(&vm->run) : NULL};
    int64_t start = collector->ledger.debt || collector->ledger.full_debt || gc_has_doubts(vm, STAKE_NOTICE)
                        ? os_monotonic_time()
                        : 0;

    if (floor)
        vm->run.hole = &hole;
    vm->thread->idle_from = gc_has_doubts(vm, STAKE_ACTION) ? 0 : ++collector->clock;
    vm_blocking(vm, work, data);
    vm->thread->idle_from = 0;
    vm->run.hole = hole.outer;
    if (start)
        budget_earn_by_waiting(vm, os_monotonic_time() - start);
}
