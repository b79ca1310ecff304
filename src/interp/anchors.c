/* Anchors: watching the register that keeps a mortal alive, at no cost to any other.
 *
 * An anchor follows the routine's flow from where its frame stands, and sets a trap (lower/traps.c) at each instruction
 * before which the register may have been overwritten or have died. A frame that meets a trap checks its anchors. Its
 * end, and an exception that it catches, break them all. */
#include "interp/anchors.h"

#include "interp/call.h"

#include <stdlib.h>

enum {
    /* In place of a register. */
    WHOLE_FRAME = NO_REGISTER,       /* the frame holds the object for as long as it lasts, as it does its function */
    CALLED_NATIVE = NO_REGISTER - 1, /* the native code that the frame is calling holds it */

    NEARBY_FRAMES = 4,
};

struct Anchor {
    Anchor *next; /* of the same frame, in the order in which CPython would let go */
    Frame *frame;
    Routine *routine;
    Record *record;
    Value value;
    Register number;
    uint32_t trap_count;
    const Site *traps[];
};

static bool is_live(const Routine *routine, uint32_t temporaries, Register number)
{
    return number < routine->fixed_count || temporaries >> MIN(number - routine->fixed_count, LAST_LIVE_BIT) & 1;
}

/* ---- Finding where a register may change ---- */

/* A place in the routine that the walk has yet to go on from. */
typedef struct Way {
    uint32_t position;
    bool may_have_changed; /* since the last instruction that could have had a trap */
} Way;

typedef struct Walk {
    const Routine *routine;
    Register number;
    uint8_t *seen; /* for each word: bit 0 or 1 if a way has passed with may_have_changed so, and SEEN_TRAP */
    Way *ways;
    size_t way_count;
    const Site **traps;
    size_t trap_count;
} Walk;

enum { SEEN_TRAP = 4 };

static void add_way(Walk *walk, const Instruction *pc, ptrdiff_t bytes, bool may_have_changed)
{
    size_t position = (size_t)(instruction_after(pc, bytes) - walk->routine->instructions);

    if (position >= walk->routine->word_count || walk->seen[position] & 1 << may_have_changed)
        return;
    walk->seen[position] |= 1 << may_have_changed;
    walk->ways[walk->way_count++] = (Way){(uint32_t)position, may_have_changed};
}

static bool changes(const Walk *walk, Opcode op, const Instruction *pc)
{
    const Routine *routine = walk->routine;

    if (routine->handles && (walk->number == routine->handling || walk->number == routine->handling + 1))
        return strchr(opcode_facts[op].operands, 'H');
    return walk->number == CALLED_NATIVE || instruction_writes(op, pc, walk->number);
}

static void add_ways_after(Walk *walk, const Instruction *pc, bool may_have_changed)
{
    Opcode op = routine_opcode(walk->routine, pc);
    Flows flow = opcode_facts[op].flow;

    may_have_changed |= changes(walk, op, pc);
    if (flow == FLOW_BRANCHES || flow == FLOW_JUMPS || flow == FLOW_FORKS)
        add_way(walk, pc, EXTENSION(pc, Branch)->distance, may_have_changed);
    if (flow == FLOW_FORKS)
        add_way(walk, pc, EXTENSION(pc, Fork)->onward, may_have_changed);
    else if (flow != FLOW_JUMPS && flow != FLOW_ENDS)
        add_way(walk, pc, (ptrdiff_t)instruction_size(op, pc), may_have_changed);
}

static void follow_way(Walk *walk, Way way)
{
    const Routine *routine = walk->routine;
    const Instruction *pc = routine->instructions + way.position;
    bool is_variable = walk->number < routine->fixed_count;

    if (opcode_facts[routine_opcode(routine, pc)].flow == FLOW_MOVES || (is_variable && !way.may_have_changed))
        return add_ways_after(walk, pc, way.may_have_changed);

    const Site *site = routine_site(routine, pc);
    bool ends = walk->number == CALLED_NATIVE || !is_live(routine, site->live & site->kept, walk->number);
    if ((ends || way.may_have_changed) && !(walk->seen[way.position] & SEEN_TRAP)) {
        walk->seen[way.position] |= SEEN_TRAP;
        walk->traps[walk->trap_count++] = site;
    }
    if (!ends)
        add_ways_after(walk, pc, false);
}

/* A frame that has started the instruction at its pc will not meet a trap there before it has gone on. */
static Anchor *anchor_with_traps(Vm *vm, const Frame *frame, Register number, bool has_started)
{
    const Routine *routine = frame->routine;
    size_t words = number == WHOLE_FRAME || routine->replacement ? 0 : routine->word_count;
    Walk walk = {routine, number, .traps = malloc(words * (sizeof(Site *) + 2 * sizeof(Way) + 1) + 1)};
    size_t steps = 0;

    if (!walk.traps)
        return NULL;
    walk.ways = (Way *)(walk.traps + words);
    walk.seen = memset(walk.ways + 2 * words, 0, words);
    if (words && has_started)
        add_ways_after(&walk, frame->pc, false);
    else if (words)
        add_way(&walk, frame->pc, 0, false);
    for (; walk.way_count; steps++)
        follow_way(&walk, walk.ways[--walk.way_count]);
    gc_spend_on_anchor(vm, steps + words / 64);

    Anchor *anchor = malloc(sizeof *anchor + walk.trap_count * sizeof(Site *));
    if (anchor) {
        anchor->trap_count = (uint32_t)walk.trap_count;
        memcpy(anchor->traps, walk.traps, walk.trap_count * sizeof(Site *));
    }
    free(walk.traps);
    return anchor;
}

/* ---- Making and freeing ---- */

static void set_has_anchors(Frame *frame, bool has_anchors)
{
    if (frame_is_generators(frame))
        frame_generator(frame)->has_anchors = has_anchors;
    else
        frame->flags = has_anchors ? frame->flags | FRAME_HAS_ANCHORS : frame->flags & ~FRAME_HAS_ANCHORS;
}

/* Temporaries go from the top of the stack down, and then variables from the first on. */
static bool goes_before(const Anchor *first, const Anchor *second)
{
    return MAX(first->number, second->number) < first->routine->fixed_count ? first->number < second->number
                                                                            : first->number > second->number;
}

static bool join_frame(Vm *vm, Anchor *anchor)
{
    Anchor *first = pointer_table_get(&vm->anchors, anchor->frame), **link = &first;

    while (*link && goes_before(*link, anchor))
        link = &(*link)->next;
    anchor->next = *link;
    *link = anchor;
    if (!pointer_table_set(&vm->anchors, anchor->frame, first))
        return false;
    set_has_anchors(anchor->frame, true);
    return true;
}

static Anchor *anchor_new(Vm *vm, Frame *frame, Register number, Record *record)
{
    Anchor *anchor = anchor_with_traps(vm, frame, number, !(frame->flags & FRAME_IS_STOPPED));

    if (!anchor)
        return NULL;
    anchor->frame = frame;
    anchor->routine = frame->routine;
    anchor->record = record;
    anchor->value = number < CALLED_NATIVE ? frame->registers[number] : EMPTY;
    anchor->number = number;
    if (!join_frame(vm, anchor)) {
        free(anchor);
        return NULL;
    }
    for (size_t index = 0; index < anchor->trap_count; index++)
        routine_set_trap(anchor->routine, anchor->traps[index]);
    return anchor;
}

void anchor_free(Vm *vm, Anchor *anchor)
{
    Anchor *first = pointer_table_get(&vm->anchors, anchor->frame), **link = &first;

    while (*link != anchor)
        link = &(*link)->next;
    *link = anchor->next;
    if (first) {
        pointer_table_set(&vm->anchors, anchor->frame, first);
    } else {
        pointer_table_remove(&vm->anchors, anchor->frame);
        set_has_anchors(anchor->frame, false);
    }
    for (size_t index = 0; index < anchor->trap_count; index++)
        routine_lift_trap(anchor->routine, anchor->traps[index]);
    free(anchor);
}

bool anchor_is_in(const Anchor *anchor, const Object *generator)
{
    return anchor->frame == generator_frame((const Generator *)generator);
}

/* ---- Finding an object in a frame ---- */

/* A Python function takes over the arguments of its call, as in CPython, so deleting a parameter can end its value. */
uint32_t frame_holding_temporaries(const Frame *frame, const Frame *callee)
{
    const Site *site = routine_site(frame->routine, frame->pc);
    bool has_handed_over = callee && (callee->continuation == CONTINUE_PLAIN || callee->continuation == CONTINUE_INIT);

    return has_handed_over ? site->kept : site->live;
}

/* A variable is likely to last longer than a temporary, and comes first. */
static Anchor *anchor_among(Vm *vm, Frame *frame, uint32_t temporaries, const Object *object, Record *record)
{
    const Routine *routine = frame->routine;

    if (object == &frame->function->object || object == (const Object *)frame->object)
        return anchor_new(vm, frame, WHOLE_FRAME, record);
    for (Register number = 0; number < routine->register_count; number++)
        if (frame->registers[number] == to_value(object) && is_live(routine, temporaries, number))
            return anchor_new(vm, frame, number, record);
    return NULL;
}

/* NULL if the frame is not calling, or is far from the innermost. */
static const Frame *callee_of(const Vm *vm, const Frame *frame)
{
    const Frame *callee = vm->run.frame;

    for (int depth = 0; callee && callee->caller != frame; callee = callee->caller)
        if (++depth == 4 * NEARBY_FRAMES)
            return NULL;
    return callee;
}

Anchor *anchor_in_frame(Vm *vm, Frame *frame, const Object *object, Record *record)
{
    return anchor_among(vm, frame, frame_holding_temporaries(frame, callee_of(vm, frame)), object, record);
}

Anchor *anchor_in_generator(Vm *vm, Object *owner, const Object *object, Record *record)
{
    const Generator *generator = (Generator *)owner;
    Value value = to_value(object);

    if (value == generator->extra || value == generator->name || value == generator->qualified_name)
        return anchor_new(vm, generator_frame(generator), WHOLE_FRAME, record);
    return generator->state == GENERATOR_FINISHED ? NULL
                                                  : anchor_in_frame(vm, generator_frame(generator), object, record);
}

/* A generator that has no record must be found by a survey, which gives it one. */
Anchor *anchor_nearby(Vm *vm, const Object *object, Record *record, Object **generator)
{
    Frame *frame = vm->run.frame, *callee = NULL;

    if (object_is_running_frame(object) && !object_viewed(object))
        return anchor_new(vm, ((const FrameObject *)object)->frame, WHOLE_FRAME, record);
    for (int depth = 0; frame && depth < NEARBY_FRAMES; depth++, callee = frame, frame = frame->caller) {
        Object *owner = frame_is_generators(frame) ? &frame_generator(frame)->object : NULL;
        if (owner && (!(owner->gc_flags & GC_FOLLOWED) || object == (const Object *)frame->object))
            continue;

        Anchor *anchor = anchor_among(vm, frame, frame_holding_temporaries(frame, callee), object, record);
        if (anchor) {
            *generator = owner;
            return anchor;
        }
    }
    return NULL;
}

Anchor *anchor_in_native(Vm *vm, Frame *frame, Record *record)
{
    return anchor_new(vm, frame, CALLED_NATIVE, record);
}

/* ---- Breaking ---- */

typedef bool AnchorTest(const Anchor *anchor, uint32_t temporaries);

static void break_unless(Vm *vm, Frame *frame, AnchorTest *holds, uint32_t temporaries)
{
    for (Anchor *anchor = pointer_table_get(&vm->anchors, frame), *next; anchor; anchor = next) {
        Record *record = anchor->record;
        bool is_cut = anchor->number != CALLED_NATIVE;

        next = anchor->next;
        if (holds && holds(anchor, temporaries))
            continue;
        anchor_free(vm, anchor);
        gc_anchor_broke(vm, record, is_cut);
    }
}

void anchors_break_all(Vm *vm, Frame *frame)
{
    break_unless(vm, frame, NULL, 0);
}

static bool is_not_in_native(const Anchor *anchor, uint32_t temporaries)
{
    return anchor->number != CALLED_NATIVE;
}

void anchors_leave_native(Vm *vm)
{
    break_unless(vm, vm->run.frame, is_not_in_native, 0);
}

static bool still_holds(const Anchor *anchor, uint32_t temporaries)
{
    if (anchor->number >= CALLED_NATIVE)
        return anchor->number == WHOLE_FRAME;
    return is_live(anchor->routine, temporaries, anchor->number) &&
           anchor->frame->registers[anchor->number] == anchor->value;
}

/* ---- Stopping between instructions ---- */

/* A move has no site to say which temporaries are live, and a YIELD's leaves out the value that it yields. Neither can
 * do anything that a finalizer could change, so the settling waits for the next instruction. */
Opcode stop_before(Vm *vm, Frame *frame, const Instruction *pc, const void *floor)
{
    const Routine *routine = frame->routine;
    Opcode op = routine_opcode(routine, pc);

    if (opcode_facts[op].flow == FLOW_MOVES) {
        gc_note_missed_move(vm);
        return op;
    }

    const Site *site = routine_site(routine, pc);
    frame->pc = pc;
    if (frame_has_anchors(frame))
        break_unless(vm, frame, still_holds, site->live);
    if (vm->is_interrupted && op != OP_YIELD) {
        frame->flags |= FRAME_IS_STOPPED;
        gc_settle_between_instructions(vm, floor);
        frame->flags &= ~FRAME_IS_STOPPED;
        if (frame_has_anchors(frame))
            anchors_leave_native(vm);
    }
    if (frame_has_anchors(frame) && site->kept != site->live)
        break_unless(vm, frame, still_holds, site->kept);
    return routine_opcode(routine, pc);
}
