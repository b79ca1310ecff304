/* Surveys: tracing that frees nothing and promotes nothing, so that a mortal's holders stay young.
 *
 * A survey goes breadth first. It *sights* each recorded object at the first reference to it that it meets, and the
 * roots are taken in the order in which they can be watched best, so the first sighting is the best support. The
 * arena's previous marks, which are zero between collections, say which cells it has reached. */
#include "heap/collector.h"

#include <stdlib.h>

enum {
    FEW_WORDS = 256, /* a survey that goes through no more than this is no reason to promote */
    BYTES_SIFTED_PER_WORK = 64,
    WANTED = 1, /* in Record.sighted: a wide survey is looking for it. Surveys have even numbers. */
};

typedef struct Survey {
    Tracer tracer;
    Vm *vm;
    Arena *arena;
    Ledger *ledger;
    uint32_t current; /* the stop whose references are being traced */
    size_t next;      /* the first stop that has yet to be scanned */
    size_t first;     /* the first stop of this survey */
    Object *viewed;   /* by the current stop, which is not to sight it yet */
    size_t wanted;    /* for a wide survey: how many records it has yet to sight */
    Pointers cells;   /* payloads and scratch memory that have been reached */
    size_t cells_read;
    bool is_wakeful; /* it takes in the sleeping frames and threads */
    bool enters_old, has_failed;
} Survey;

static uint32_t add_stop(Survey *survey, StopKind kind, void *place, uint32_t parent)
{
    Ledger *ledger = survey->ledger;

    if (ledger->stop_count == ledger->stop_capacity) {
        size_t capacity = MAX(2 * ledger->stop_capacity, (size_t)64);
        SurveyStop *stops = capacity < NO_STOP ? realloc(ledger->stops, capacity * sizeof *stops) : NULL;

        survey->has_failed |= !stops;
        if (!stops)
            return NO_STOP;
        ledger->stops = stops;
        ledger->stop_capacity = capacity;
    }
    ledger->stops[ledger->stop_count] = (SurveyStop){place, parent, kind, .is_scanned = true};
    return (uint32_t)ledger->stop_count++;
}

static void enter(Survey *survey, StopKind kind, void *place, uint32_t parent)
{
    survey->current = add_stop(survey, kind, place, parent);
    survey->tracer.owner = kind == STOP_OBJECT ? place : NULL;
    survey->viewed = kind == STOP_OBJECT ? object_viewed(place) : NULL;
}

/* False if the cell had been reached before. */
static bool reach(Survey *survey, size_t offset)
{
    if (granule_bit(survey->arena->previous_marks, offset))
        return false;
    granule_toggle(survey->arena->previous_marks, offset);
    return true;
}

static void schedule(Survey *survey, Object *object, uint32_t parent)
{
    size_t offset = arena_offset(survey->arena, object);

    if (granule_bit(survey->arena->previous_marks, offset) || !shape_of(object))
        return;

    uint32_t stop = add_stop(survey, STOP_OBJECT, object, parent);
    if (stop != NO_STOP && reach(survey, offset))
        survey->ledger->stops[stop].is_scanned = false;
}

static void note_sighting(Survey *survey, const Object *object, uint32_t stop)
{
    Record *record = object->gc_flags & GC_FOLLOWED ? record_find(survey->vm, object) : NULL;

    if (!record || record->sighted == survey->ledger->survey_number)
        return;
    survey->wanted -= record->sighted == WANTED;
    record->sighted = survey->ledger->survey_number;
    record->sighter = stop;
}

static void sight(Survey *survey, Object *object)
{
    const Object *owner = survey->tracer.owner;

    if (object == survey->viewed || object->gc_flags & GC_DEAD || (owner && is_own_view(owner, object)))
        return;
    note_sighting(survey, object, survey->current);
    if (survey->enters_old ? object->kind != KIND_CODE && object->kind != KIND_STR : !is_marked(survey->arena, object))
        schedule(survey, object, survey->current);
}

ALWAYS_INLINE bool is_of_no_interest(const Survey *survey, size_t offset)
{
    return granule_bit(survey->arena->marks, offset) && !granule_bit(survey->arena->followed, offset) &&
           !survey->enters_old;
}

static void visit_reference(Tracer *tracer, const void *reference)
{
    Survey *survey = (Survey *)tracer;
    const Arena *arena = survey->arena;
    size_t offset = arena_offset(arena, reference);

    if (offset >= arena->extent || is_of_no_interest(survey, offset))
        return;

    const Block *block = arena_find_cell(arena, &offset);
    if (block->space == SPACE_OBJECT && block->cell_size && cell_is_allocated(arena, block, offset))
        sight(survey, (Object *)(arena->base + offset));
}

/* C code may be filling a young payload that has no owner yet. */
static void visit_word(Tracer *tracer, const void *word)
{
    Survey *survey = (Survey *)tracer;
    const Arena *arena = survey->arena;
    size_t offset = arena_offset(arena, word);

    if (offset >= arena->extent)
        return;

    const Block *block = arena_find_cell(arena, &offset);
    if (block->space == SPACE_OBJECT)
        return visit_reference(tracer, word);
    if (!cell_is_allocated(arena, block, offset) || granule_bit(arena->previous_marks, offset) ||
        (block->space == SPACE_PAYLOAD && granule_bit(arena->marks, offset)))
        return;
    if (pointers_push(&survey->cells, arena->base + offset))
        reach(survey, offset);
    else
        survey->has_failed = true;
}

/* Most words are to no cell, or to an old one without a record. */
__attribute__((no_sanitize("address"))) static void sift_words(Survey *survey, const void *start, const void *end)
{
    const Arena *arena = survey->arena;

    for (const AnyWord *word = first_word(start); (const void *)(word + 1) <= end; word++) {
        size_t offset = *word - (uintptr_t)arena->base;
        if (offset < arena->extent &&
            (!is_of_no_interest(survey, offset) || arena->blocks[offset / BLOCK_SIZE].space == SPACE_SCRATCH))
            visit_word(&survey->tracer, (const void *)*word);
    }
}

static void read_cells(Survey *survey)
{
    while (survey->cells_read < survey->cells.len) {
        const char *cell = survey->cells.items[survey->cells_read++];
        size_t size = heap_cell_size(survey->vm, cell);

        survey->tracer.work += size / BYTES_SIFTED_PER_WORK;
        sift_words(survey, cell, cell + size);
    }
}

/* A C stack's length varies from run to run, so it must not count as work. */
static void read_words(Survey *survey, const void *start, const void *end)
{
    sift_words(survey, start, end);
    read_cells(survey);
}

static void scan_scheduled(Survey *survey)
{
    Ledger *ledger = survey->ledger;

    read_cells(survey);
    for (; survey->next < ledger->stop_count && survey->tracer.work < survey->tracer.limit && survey->wanted;
         survey->next++) {
        if (ledger->stops[survey->next].is_scanned)
            continue;

        Object *object = ledger->stops[survey->next].place;
        survey->current = (uint32_t)survey->next;
        survey->viewed = object_viewed(object);
        survey->tracer.work += OBJECT_WORK;
        visit_object(&survey->tracer, object);
        visit_reference(&survey->tracer, shape_of(object)); /* It leads to the class. */
        read_cells(survey);
    }
}

/* ---- Roots ---- */

void survey_enter_frame(Tracer *tracer, Frame *frame)
{
    enter((Survey *)tracer, STOP_FRAME, frame, NO_STOP);
}

void survey_enter_native(Tracer *tracer, Frame *caller)
{
    enter((Survey *)tracer, STOP_NATIVE, caller, NO_STOP);
}

void survey_enter_generator(Tracer *tracer, Object *generator, Frame *resumer)
{
    Survey *survey = (Survey *)tracer;

    enter(survey, STOP_OBJECT, generator, add_stop(survey, STOP_NATIVE, resumer, NO_STOP));
    if (survey->current != NO_STOP)
        reach(survey, arena_offset(survey->arena, generator));
}

void survey_words(Tracer *tracer, const void *start, const void *end)
{
    read_words((Survey *)tracer, start, end);
}

static const Execution *execution_of(const Vm *vm, const Thread *thread)
{
    return thread == vm->thread ? &vm->run : &thread->parked;
}

/* What a survey takes in, of the threads and their frames. */
static bool includes_sleeping(const Survey *survey)
{
    return survey->is_wakeful || survey->vm->heap.frames_are_stirred;
}

#define FOR_EACH_THREAD(thread, survey)                                                                          \
    for (const Thread *thread = includes_sleeping(survey) ? (survey)->vm->threads : (survey)->vm->awake; thread; \
         thread = includes_sleeping(survey) ? thread->next : thread->next_awake)

static void survey_frames(Survey *survey)
{
    FOR_EACH_THREAD(thread, survey)
    execution_survey_frames(&survey->tracer, execution_of(survey->vm, thread), includes_sleeping(survey));
    for (const Thread *thread = survey->vm->vanished; thread && includes_sleeping(survey); thread = thread->next)
        execution_survey_frames(&survey->tracer, &thread->parked, true);
}

static void survey_card(Object *owner, const Value *words, size_t count, void *data)
{
    Survey *survey = data;

    if (owner->gc_flags & GC_DEAD || !(owner->gc_flags & GC_WATCHED) || survey->tracer.work >= survey->tracer.limit)
        return;
    enter(survey, STOP_OBJECT, owner, NO_STOP);
    trace_values(&survey->tracer, words, count);
}

static void survey_remembered(Survey *survey)
{
    Collector *collector = survey->tracer.collector;

    for (size_t index = 0; index < collector->remembered.len; index++) {
        Object *object = collector->remembered.items[index];
        if (!(object->gc_flags & GC_DEAD))
            schedule(survey, object, NO_STOP);
    }
    each_card(collector, survey_card, survey);
}

static void survey_thread_fields(Survey *survey)
{
    enter(survey, STOP_STATIC, NULL, NO_STOP);
    FOR_EACH_THREAD(thread, survey)
    {
        const Execution *run = execution_of(survey->vm, thread);

        read_words(survey, run, run + 1);
        read_words(survey, &thread->parked + 1, thread + 1);
        for (const Finalizing *finalizing = run->finalizing; finalizing; finalizing = finalizing->outer)
            trace_pointer(&survey->tracer, finalizing->object);
    }
}

static void survey_statics(Survey *survey)
{
    Vm *vm = survey->vm;
    const Pointers *states = &vm->heap.collector->states;

    enter(survey, STOP_STATIC, NULL, NO_STOP);
    for (size_t index = 0; index < states->len; index += 2)
        read_words(survey, states->items[index], states->items[index + 1]);
    read_words(survey, &vm->roots.builtins, &vm->roots.modules + 1);
    due_trace(vm->heap.collector, &survey->tracer);
}

/* If no Python code has started since the innermost hole was made, all that lies below it is in the hole too. */
static void survey_c_stack(Survey *survey, const Execution *run, const char *top)
{
    const Hole *hole = run->hole;

    if (hole && hole->frame == run->frame) {
        enter(survey, STOP_NATIVE, hole->caller, NO_STOP);
        top = hole->floor;
        hole = hole->outer;
    } else {
        enter(survey, STOP_NATIVE, run->frame, NO_STOP);
    }
    for (; hole; top = hole->floor, hole = hole->outer)
        execution_survey_c_stack(&survey->tracer, run, top, (const char *)hole);
    if (top && run->c_stack_base)
        execution_survey_c_stack(&survey->tracer, run, top, run->c_stack_base);
}

/* The thread that settles has made a hole, so its own top is not needed. */
static void survey_natives(Survey *survey)
{
    FOR_EACH_THREAD(thread, survey)
    {
        const Execution *run = execution_of(survey->vm, thread);

        execution_survey_gaps(&survey->tracer, run, includes_sleeping(survey));
        survey_c_stack(survey, run, thread->parked_stack_top);
        survey->tracer.work += thread == survey->vm->thread ? 0 : FEW_WORDS;
    }
}

/* A dead mortal's finalizer can still use what it refers to, and a weak reference can bring it back. */
static void survey_unreached_mortals(Survey *survey)
{
    const Ring *recent = &survey->ledger->recent;

    for (const Ring *link = recent->next; link != recent; link = link->next) {
        const Record *record = RING_MEMBER(link, Record, age);

        survey->tracer.work++;
        if (!record->is_dead && !is_marked(survey->arena, record->object) && is_mortal(survey->vm, record->object))
            schedule(survey, record->object, NO_STOP);
    }
}

static Object *viewed_from(const Survey *survey, size_t index)
{
    const SurveyStop *stop = &survey->ledger->stops[index];
    return stop->kind == STOP_OBJECT ? object_viewed(stop->place) : NULL;
}

/* What a view shows is sighted last, so that any other reference to it is met first. */
static void survey_viewed(Survey *survey)
{
    Object *viewed;

    for (size_t index = survey->first; index < survey->ledger->stop_count; index++) {
        if ((viewed = viewed_from(survey, index)) && !is_marked(survey->arena, viewed)) {
            schedule(survey, viewed, (uint32_t)index);
            scan_scheduled(survey);
        }
    }
    for (size_t index = survey->first; index < survey->ledger->stop_count; index++)
        if ((viewed = viewed_from(survey, index)))
            note_sighting(survey, viewed, (uint32_t)index);
}

/* ---- The three kinds of survey ---- */

static Survey survey_start(Vm *vm, bool is_new)
{
    Collector *collector = vm->heap.collector;
    Ledger *ledger = &collector->ledger;
    Survey survey = {VISITOR(collector, visit_reference, NULL), vm, &collector->arena, ledger, .wanted = SIZE_MAX};

    if (is_new) {
        ledger->stop_count = 0;
        ledger->survey_number += ledger->survey_number == UINT32_MAX - 1 ? 4 : 2;
    }
    survey.first = survey.next = ledger->stop_count;
    survey.tracer.visit_word = visit_word;
    return survey;
}

static void unreach(Arena *arena, const void *cell)
{
    arena->previous_marks[arena_offset(arena, cell) / HEAP_GRANULE / 64] = 0;
}

static bool survey_end(Survey *survey)
{
    const Ledger *ledger = survey->ledger;

    for (size_t index = survey->first; index < ledger->stop_count; index++)
        if (ledger->stops[index].kind == STOP_OBJECT)
            unreach(survey->arena, ledger->stops[index].place);
    for (size_t index = 0; index < survey->cells.len; index++)
        unreach(survey->arena, survey->cells.items[index]);
    free(survey->cells.items);
    budget_spend(survey->vm, WORK_OF_SURVEY + WORK_OF_REFERENCE * survey->tracer.work);
    return !survey->has_failed;
}

bool survey_young(Vm *vm, size_t limit)
{
    Survey survey = survey_start(vm, true);

    survey.tracer.limit = limit;
    survey_frames(&survey);
    survey_remembered(&survey);
    scan_scheduled(&survey);
    survey_statics(&survey);
    scan_scheduled(&survey);
    survey_natives(&survey);
    survey_thread_fields(&survey);
    scan_scheduled(&survey);
    survey_unreached_mortals(&survey);
    scan_scheduled(&survey);
    survey_viewed(&survey);
    survey.ledger->resurveyed += survey.tracer.work - MIN(survey.tracer.work, (size_t)FEW_WORDS);
    return survey_end(&survey) && survey.tracer.work < limit;
}

bool survey_sleeping(Vm *vm)
{
    Survey survey = survey_start(vm, false);

    survey.is_wakeful = true;
    survey_frames(&survey);
    survey_natives(&survey);
    survey_thread_fields(&survey);
    survey.ledger->sleeping_work = survey.tracer.work;
    return survey_end(&survey);
}

bool survey_widely(Vm *vm, const Ring *wanted, size_t limit)
{
    Survey survey = survey_start(vm, true);

    survey.enters_old = survey.is_wakeful = true;
    survey.tracer.limit = limit;
    survey.wanted = 0;
    for (const Ring *link = wanted->next; link != wanted; link = link->next, survey.wanted++)
        RING_MEMBER(link, Record, business)->sighted = WANTED;
    survey_frames(&survey);
    survey_statics(&survey);
    survey_thread_fields(&survey);
    scan_scheduled(&survey);
    return survey_end(&survey);
}
