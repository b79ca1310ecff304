/* The budget: how much time may go on noticing deaths promptly.
 *
 * It is counted in units of work, each about the time that marking takes for one word. No clock is read, so that two
 * runs of a program under a fuel limit finalize at the same places. Work adds to a debt, and allocating or waiting
 * pays that off, at a rate that comes to about a hundredth of a program's time.
 *
 * A hot loop would use all of it and make the rest of the program late. So each place in the code has a *heat* for each
 * type, and a place that has asked often is refused at a lower debt than one that has not. */
#include "heap/collector.h"

enum {
    HOT_DEBT_LIMIT = 2500000,
    COOL_DEBT_LIMIT = 2 * HOT_DEBT_LIMIT,
    COLD_DEBT_LIMIT = 2 * COOL_DEBT_LIMIT,
    FULL_DEBT_LIMIT = 1000000,      /* Full collections have an account of their own. */
    FULL_COLLECTIONS_ON_CREDIT = 4, /* beyond that; a notice gets one, unless the heap is large */
    COOL = 8,                       /* in looks that were asked for */
    HOT = 48,
    STRESS_DISCOUNT = 64,

    /* Looks use the budget up sooner once so many in a row have found no death. */
    LONG_WITHOUT_DEATH = 32,
    FRUITLESS_FACTOR = 4,
    COLLECTIONS_PER_COOLING = 256,

    BYTES_PER_UNIT_EARNED = 128,
    NANOSECONDS_PER_UNIT_EARNED = 32,
    SAVINGS_PER_FULL_COLLECTION = 4, /* times its cost */

    COLLECTIONS_PER_CATCHING_UP = 16,

    /* Opening a file costs more than following it does, so a resource pays for its own looks. In a hot place only one
     * with output does. */
    PREPAID_PER_RESOURCE = 2000,
    PREPAID_PER_OUTPUT = 6000,
    MOST_PREPAID = 1000000,

    /* One that is in a cycle waits for a collection, which must come well before descriptors run out. */
    BYTES_PER_RESOURCE = 2048,
};

size_t budget_cost_of_full(const Vm *vm)
{
    return vm->heap.collector->old_bytes / sizeof(Value);
}

/* The stress mode makes every object old at once, which no budget was made for. */
static int64_t discounted(const Vm *vm, size_t work)
{
    return (int64_t)(vm->heap.collector->stress_interval ? work / STRESS_DISCOUNT : work);
}

bool budget_has_room(const Vm *vm)
{
    return ledger_of(vm)->debt < HOT_DEBT_LIMIT;
}

bool budget_has_reserve(const Vm *vm)
{
    return ledger_of(vm)->debt < COLD_DEBT_LIMIT;
}

/* Offsets in the arena stand for the place and the type, as addresses would differ from run to run. */
static uint8_t *heat_of(Vm *vm, const Object *object)
{
    Collector *collector = vm->heap.collector;
    const void *place = execution_place(&vm->run);
    uint64_t key = arena_offset(&collector->arena, shape_of(object)->type) * 31 +
                   (place ? arena_offset(&collector->arena, place) : 0);

    return &collector->ledger.heat[(key * 0x9e3779b97f4a7c15U >> 40) % HEAT_BUCKETS];
}

static Payer find_payer(Vm *vm, const Object *object, Stake stake)
{
    const Ledger *ledger = ledger_of(vm);
    uint8_t *heat = heat_of(vm, object);
    int64_t limit = *heat == HOT ? HOT_DEBT_LIMIT : *heat >= COOL ? COOL_DEBT_LIMIT : COLD_DEBT_LIMIT;
    Stake prepaid_from = *heat == HOT ? STAKE_OUTPUT : STAKE_RESOURCE;

    *heat += *heat < HOT;
    if (ledger->debt < limit)
        return PAYER_PROGRAM;
    return stake >= prepaid_from && ledger->prepaid > 0 ? PAYER_RESOURCES : PAYER_NOBODY;
}

/* Each import makes and drops several mortals that no program can see, and would use up the budget before it starts. */
bool budget_allows_look(Vm *vm, const Object *object, Stake stake)
{
    Ledger *ledger = ledger_of(vm);

    if (vm->is_interrupted && ledger->payer != PAYER_NOBODY) /* One look serves all that an instruction drops. */
        return true;

    Payer payer = find_payer(vm, object, stake);
    if (payer == PAYER_NOBODY || execution_is_in_importlib(&vm->run))
        return false;
    ledger->payer = MAX(ledger->payer, payer);
    return true;
}

bool budget_allows_reading(Vm *vm, const Object *reference)
{
    uint8_t *heat = heat_of(vm, reference);

    if (*heat == HOT || execution_is_in_importlib(&vm->run))
        return false;
    ++*heat;
    return true;
}

bool budget_allows_catching_up(Vm *vm, bool is_urgent)
{
    if (is_urgent && ledger_of(vm)->debt < COOL_DEBT_LIMIT) {
        ledger_of(vm)->payer = PAYER_PROGRAM;
        return true;
    }
    return vm->heap.collector->statistics.minor_collections % COLLECTIONS_PER_CATCHING_UP == 0;
}

bool budget_allows_full(const Vm *vm, Stake stake)
{
    int64_t cost = (int64_t)budget_cost_of_full(vm);
    int64_t credit = stake > STAKE_NOTICE ? FULL_COLLECTIONS_ON_CREDIT * cost : MIN(cost, (int64_t)COOL_DEBT_LIMIT);

    return ledger_of(vm)->full_debt + cost < FULL_DEBT_LIMIT + credit;
}

void budget_spend_on_full(Vm *vm)
{
    Ledger *ledger = ledger_of(vm);

    if (!budget_has_saved_for_full(vm) && budget_allows_full(vm, STAKE_RESOURCE))
        ledger->full_debt += discounted(vm, budget_cost_of_full(vm));
    ledger->savings = 0;
}

void budget_spend(Vm *vm, size_t work)
{
    ledger_of(vm)->debt += discounted(vm, work);
}

void gc_spend_on_anchor(Vm *vm, size_t steps)
{
    budget_spend(vm, WORK_OF_RECORD + WORK_OF_STEP * steps);
}

void budget_forgive(Vm *vm, int64_t debt)
{
    Ledger *ledger = ledger_of(vm);

    ledger->debt = MIN(ledger->debt, MAX(debt, (int64_t)HOT_DEBT_LIMIT + HOT_DEBT_LIMIT / 16));
}

Payer budget_choose_payer(Vm *vm, bool is_forced)
{
    Ledger *ledger = ledger_of(vm);
    Payer payer = is_forced ? PAYER_NOBODY : ledger->payer;

    ledger->payer = PAYER_NOBODY;
    return payer;
}

void budget_charge(Vm *vm, Payer payer, int64_t debt, bool has_found_death)
{
    Ledger *ledger = ledger_of(vm);

    ledger->fruitless_looks = has_found_death ? 0 : ledger->fruitless_looks + 1;
    if (ledger->fruitless_looks > LONG_WITHOUT_DEATH)
        ledger->debt += (FRUITLESS_FACTOR - 1) * MAX(ledger->debt - debt, 0);
    if (payer == PAYER_RESOURCES)
        ledger->prepaid -= MAX(ledger->debt - debt, 0);
    if (payer != PAYER_PROGRAM)
        budget_forgive(vm, debt);
}

void budget_prepay_resource(Vm *vm, Stake stake)
{
    Ledger *ledger = ledger_of(vm);

    ledger->prepaid = MIN(ledger->prepaid + (stake == STAKE_OUTPUT ? PREPAID_PER_OUTPUT : PREPAID_PER_RESOURCE),
                          (int64_t)MOST_PREPAID);
    vm->heap.collector->budget -= BYTES_PER_RESOURCE;
}

/* While there are doubts, the program also saves up for the full collection that will end them. */
static void earn(Vm *vm, int64_t work)
{
    Ledger *ledger = ledger_of(vm);

    ledger->debt = MAX(ledger->debt - work, 0);
    ledger->full_debt = MAX(ledger->full_debt - work / 4, 0);
    ledger->savings = gc_has_doubts(vm, STAKE_NOTICE) && !vm->heap.collector->shuns_full ? ledger->savings + work : 0;
}

bool budget_has_saved_for_full(const Vm *vm)
{
    return ledger_of(vm)->savings > SAVINGS_PER_FULL_COLLECTION * (int64_t)budget_cost_of_full(vm);
}

void budget_earn_by_allocating(Vm *vm, size_t bytes)
{
    Collector *collector = vm->heap.collector;

    earn(vm, (int64_t)(bytes / BYTES_PER_UNIT_EARNED));
    if (collector->statistics.minor_collections % COLLECTIONS_PER_COOLING == COLLECTIONS_PER_COOLING - 1)
        for (size_t index = 0; index < HEAT_BUCKETS; index++)
            collector->ledger.heat[index] /= 2;
}

void budget_earn_by_waiting(Vm *vm, int64_t nanoseconds)
{
    if (!(__atomic_load_n(&vm->poll, __ATOMIC_RELAXED) & POLL_METERED))
        earn(vm, nanoseconds / NANOSECONDS_PER_UNIT_EARNED);
}
