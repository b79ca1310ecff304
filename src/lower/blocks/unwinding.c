/* Blocks, and every way of leaving them, as jumps and static handlers.
 *
 * A clause starts with a *record* on the stack, of one width however it is entered:
 *
 *     by an exception    the traceback, value and type that were being handled (not in 2.7); then the new three
 *     otherwise          padding; the value being returned, or padding; then None, or an int that says why
 *
 * END_FINALLY is then a switch over the few ways in which its clause is ever entered. */
#include "lower/blocks/normaliser.h"

#include "object/exception.h"

enum { TRIPLE = 3, MAX_BLOCK_NESTING = 64 };

/* One way of entering a finally clause, and so of going on after it. */
typedef struct Entry {
    Reason why;
    int target; /* the place to continue or return to */
    bool has_value;
    bool has_left_handler; /* the clause unbinds an `except ... as` name, and POP_EXCEPT came first */
} Entry;

typedef struct Clause {
    Block body;
    int base; /* the depth under its record */
    int end;  /* the place of its END_FINALLY, once that is known */
    bool is_finally;
    VECTOR(Entry) entries;
} Clause;

static int record_width(const Normaliser *normaliser)
{
    return normaliser->version == 207 ? TRIPLE : 2 * TRIPLE;
}

static Place *present_place(const Normaliser *normaliser)
{
    return &normaliser->places.items[normaliser->place];
}

static bool is_clause_body(const Block *block)
{
    return block && block->opcode == BLOCK_CLAUSE;
}

static Block *require_clause_body(const Normaliser *normaliser)
{
    if (!is_clause_body(normaliser->block))
        refuse_instruction(normaliser, "this is not in an except or finally clause");
    return normaliser->block;
}

static bool has_record_on_top(const Normaliser *normaliser)
{
    const Block *block = normaliser->block;
    return is_clause_body(block) && normaliser->depth == block->clause->base + record_width(normaliser);
}

static Block *require_record(const Normaliser *normaliser)
{
    if (!has_record_on_top(normaliser))
        refuse_instruction(normaliser, "the stack is not as its clause found it");
    return normaliser->block;
}

/* ---- Opening and closing ---- */

static Clause *clause_at(Normaliser *normaliser, int number, int base, bool is_finally)
{
    Place *place = &normaliser->places.items[number];

    if (!place->clause) {
        Clause *clause = heap_scratch(normaliser->vm, sizeof(Clause));
        Block body = {normaliser->block, clause, BLOCK_CLAUSE, place->at.offset, base, number, NO_HANDLER};

        *clause = (Clause){body, base, NO_PLACE, is_finally};
        place->clause = clause;
    }
    return place->clause;
}

/* Both passes must see the same block. */
static Block *open_block(Normaliser *normaliser, Block block)
{
    Place *place = present_place(normaliser);
    int nesting = 0;

    for (const Block *outer = block.parent; outer; outer = outer->parent)
        nesting++;
    if (nesting == MAX_BLOCK_NESTING)
        refuse_instruction(normaliser, "the blocks are nested too deeply");
    if (block.level < 0)
        refuse_instruction(normaliser, "the stack underflows");
    if (!place->opened) {
        place->opened = heap_scratch(normaliser->vm, sizeof(Block));
        *place->opened = block;
        place->opened->handler = NO_HANDLER;
    }
    return place->opened;
}

static void expand_setup(Normaliser *normaliser, int opcode, int level)
{
    int target = target_place(normaliser);
    bool has_clause = opcode != BC_SETUP_LOOP && !(opcode == BC_SETUP_EXCEPT && normaliser->version == 207);
    Clause *clause = has_clause ? clause_at(normaliser, target, level, opcode != BC_SETUP_EXCEPT) : NULL;
    int offset = normaliser->places.items[target].at.offset;
    Block *block = open_block(normaliser, (Block){normaliser->block, clause, opcode, offset, level, target});

    if (clause && (clause->base != level || clause->body.parent != block->parent))
        refuse_instruction(normaliser, "paths meet in different blocks");
    if (opcode != BC_SETUP_LOOP) {
        normaliser->block = clause ? &clause->body : block->parent;
        reach_place(normaliser, target, level + record_width(normaliser));
    }
    normaliser->run_start = (int)normaliser->flow->steps.len;
    normaliser->block = block;
    normaliser->sets_exception_info |=
        normaliser->version == 207 && (opcode == BC_SETUP_EXCEPT || opcode == BC_SETUP_WITH);
}

static void expand_pop_block(Normaliser *normaliser)
{
    const Block *block = normaliser->block;

    if (!block || is_clause_body(block))
        refuse_instruction(normaliser, "there is no block to pop");
    normaliser->block = block->parent;
    if (normaliser->version < 308)
        put_drop(normaliser, block->level, false);
}

/* From 3.8 on, a value being returned may have been moved under the saved exception. */
static void expand_pop_except(Normaliser *normaliser)
{
    const Block *block = require_clause_body(normaliser);

    normaliser->block = block->parent;
    if (normaliser->version < 308)
        put_drop(normaliser, block->clause->base + TRIPLE, false);
    put(normaliser, BC_POP_TOP, 0);
    put(normaliser, BC_POP_EXCEPT, 0);
    put(normaliser, BC_POP_TOP, 0);
}

static void put_jump_on_padding(Normaliser *normaliser, int distance, int jump, int label)
{
    put(normaliser, BC_COPY, distance);
    put(normaliser, STEP_PUSH_PADDING, false);
    put(normaliser, BC_IS_OP, 0);
    put_jump(normaliser, jump, label);
}

/* Goes back to handling what the clause's record saved, if it saved anything. The record stays. */
static void put_restore(Normaliser *normaliser, const Clause *clause)
{
    int distance = normaliser->depth - clause->base - 1, done = new_label(normaliser);

    if (normaliser->version == 207)
        return;
    if (distance < 1)
        refuse_instruction(normaliser, "the stack underflows");
    if (normaliser->version < 309)
        put_jump_on_padding(normaliser, distance, BC_POP_JUMP_IF_TRUE, done);
    put(normaliser, BC_COPY, distance);
    put(normaliser, BC_POP_EXCEPT, 0);
    put_label(normaliser, done);
}

/* Leaves the innermost block for good, as break and return do. */
static const Block *put_leave(Normaliser *normaliser, bool keeps_top)
{
    const Block *block = normaliser->block;

    normaliser->block = block->parent;
    if (is_clause_body(block))
        put_restore(normaliser, block->clause);
    put_drop(normaliser, block->level, keeps_top);
    return block;
}

/* ---- Into a finally clause ---- */

static Value entry_tag(const Normaliser *normaliser, const Entry *entry)
{
    if (entry->why == WHY_CALLED)
        return small_int(normaliser->places.items[entry->target].at.offset);
    return entry->why == WHY_FINISHED ? NONE : small_int(entry->why);
}

/* The place after a CALL_FINALLY is reached from there, so only the other kinds give END_FINALLY more to survey. */
static void note_entry(Normaliser *normaliser, Clause *clause, Entry entry)
{
    if (normaliser->is_writing)
        return;
    for (size_t i = 0; entry.why != WHY_CALLED && i < clause->entries.len; i++) {
        const Entry *known = &clause->entries.items[i];

        if (known->why != entry.why)
            continue;
        if (known->target != entry.target || known->has_left_handler != entry.has_left_handler)
            refuse_instruction(normaliser, "a finally clause has two ways to go on");
        return;
    }
    vector_push(normaliser->vm, &clause->entries, entry);
    if (entry.why != WHY_CALLED && clause->end != NO_PLACE)
        revisit_place(normaliser, clause->end);
}

/* Fills the stack up to a record, with the value on top, if there is one, in its place. */
static void put_record(Normaliser *normaliser, const Clause *clause, const Entry *entry)
{
    int count = clause->base + record_width(normaliser) - 1 - normaliser->depth;

    for (int i = 0; i < count; i++)
        put(normaliser, STEP_PUSH_PADDING, false);
    if (entry->has_value)
        put(normaliser, BC_SWAP, count + 1);
    put_constant(normaliser, entry_tag(normaliser, entry));
}

static void enter_clause(Normaliser *normaliser, Clause *clause, Reason why, int target)
{
    const Block *outer = clause->body.parent;
    bool has_left_handler = normaliser->block != outer;
    int value_count = normaliser->depth - (clause->base - has_left_handler * TRIPLE);
    Entry entry = {why, target, value_count == 1, has_left_handler};

    if (has_left_handler &&
        (normaliser->version == 207 || !is_clause_body(outer) || outer->parent != normaliser->block))
        refuse_instruction(normaliser, "paths meet in different blocks");
    if (value_count != (why == WHY_RETURN || why == WHY_CONTINUE) && !(why == WHY_CALLED && entry.has_value))
        refuse_instruction(normaliser, "paths meet with different stack depths");
    note_entry(normaliser, clause, entry);
    put_record(normaliser, clause, &entry);
    normaliser->block = &clause->body;
}

/* Before 3.8, a try block that finishes just pushes None. */
void prepare_arrival(Normaliser *normaliser, int place)
{
    Clause *clause = normaliser->places.items[place].clause;

    if (normaliser->version >= 308 || !clause || !clause->is_finally || normaliser->block == &clause->body)
        return;
    put(normaliser, BC_POP_TOP, 0);
    enter_clause(normaliser, clause, WHY_FINISHED, NO_PLACE);
}

void put_goto(Normaliser *normaliser, int place)
{
    prepare_arrival(normaliser, place);
    put_jump(normaliser, place <= normaliser->place ? BC_JUMP_BACKWARD : BC_JUMP_FORWARD, place);
}

static int following_place(const Normaliser *normaliser)
{
    if (normaliser->place + 1 == normaliser->instruction_count)
        refuse_instruction(normaliser, "execution runs off the end");
    return normaliser->place + 1;
}

/* A way out of a with statement has a clause of its own, which no exception leads to. */
static void expand_begin_finally(Normaliser *normaliser)
{
    Clause *clause = clause_at(normaliser, following_place(normaliser), normaliser->depth, true);

    open_block(normaliser, clause->body);
    enter_clause(normaliser, clause, WHY_FINISHED, NO_PLACE);
}

static void expand_call_finally(Normaliser *normaliser)
{
    int target = target_place(normaliser), next = following_place(normaliser);
    Clause *clause = normaliser->places.items[target].clause;

    if (!clause)
        refuse_instruction(normaliser, "there is no finally clause to call");
    reach_place(normaliser, next, normaliser->depth);
    enter_clause(normaliser, clause, WHY_CALLED, next);
    put_goto(normaliser, target);
}

/* ---- Out of blocks ---- */

void put_forgetting(Normaliser *normaliser)
{
    if (normaliser->sets_exception_info) {
        put_constant(normaliser, NONE);
        put(normaliser, BC_POP_EXCEPT, 0);
    }
}

static void put_return(Normaliser *normaliser)
{
    put_forgetting(normaliser);
    put(normaliser, BC_RETURN_VALUE, 0);
}

/* Before 3.8: return, break and continue, as far as the next finally clause. */
static void put_unwinding(Normaliser *normaliser, Reason why, int target)
{
    while (normaliser->block) {
        if (normaliser->block->opcode == BC_SETUP_LOOP && why == WHY_CONTINUE)
            return put_goto(normaliser, target);

        const Block *block = put_leave(normaliser, why == WHY_RETURN);
        if (block->opcode == BC_SETUP_LOOP && why == WHY_BREAK)
            return put_goto(normaliser, block->target);
        if (is_clause_body(block) || !block->clause || !block->clause->is_finally)
            continue;
        if (why == WHY_CONTINUE)
            put_constant(normaliser, small_int(normaliser->places.items[target].at.offset));
        enter_clause(normaliser, block->clause, why, target);
        return put_goto(normaliser, block->target);
    }
    if (why != WHY_RETURN)
        refuse_instruction(normaliser, "there is no loop to leave");
    put_return(normaliser);
}

/* Raises the three on top again. 3.10 may ask for f_lasti to be as it was. */
static void put_reraise(Normaliser *normaliser, bool restores_offset)
{
    if (normaliser->version == 207) {
        put(normaliser, BC_SWAP, TRIPLE);
        put_helper(normaliser, HELPER_python2_exception, TRIPLE, 1);
    } else {
        put(normaliser, BC_POP_TOP, 0);
    }
    if (restores_offset) {
        put(normaliser, BC_COPY, 1);
        put_helper(normaliser, HELPER_raise_site, 1, 1);
        put(normaliser, BC_SWAP, 2);
    }
    put(normaliser, BC_RERAISE, restores_offset);
}

static void put_resumption(Normaliser *normaliser, const Entry *entry)
{
    const Block *body = normaliser->block;

    normaliser->block = entry->has_left_handler ? body->parent->parent : body->parent;
    put(normaliser, BC_POP_TOP, 0);
    put_drop(normaliser, body->level - entry->has_left_handler * TRIPLE,
             entry->has_value && entry->why != WHY_CONTINUE);
    if (entry->why == WHY_CALLED)
        put_goto(normaliser, entry->target);
    else if (entry->why != WHY_FINISHED)
        put_unwinding(normaliser, entry->why, entry->target);
}

static void put_tag_test(Normaliser *normaliser, const Entry *entry, int jump, int label)
{
    put(normaliser, BC_COPY, 1);
    put_constant(normaliser, entry_tag(normaliser, entry));
    put(normaliser, BC_IS_OP, 0);
    put_jump(normaliser, jump, label);
}

static void expand_end_finally(Normaliser *normaliser)
{
    if (normaliser->version == 207 && !has_record_on_top(normaliser))
        return put_reraise(normaliser, false); /* no except clause matched */

    Clause *clause = require_record(normaliser)->clause;
    const Entry *finished = NULL, *end = clause->entries.items + clause->entries.len;
    int onward = new_label(normaliser);

    clause->end = normaliser->place;
    for (const Entry *entry = clause->entries.items; entry < end; entry++) {
        if (entry->why == WHY_FINISHED)
            put_tag_test(normaliser, finished = entry, BC_POP_JUMP_IF_TRUE, onward);
    }
    for (const Entry *entry = clause->entries.items; entry < end; entry++) {
        if (entry == finished)
            continue;

        int other = new_label(normaliser);
        put_tag_test(normaliser, entry, BC_POP_JUMP_IF_FALSE, other);
        put_resumption(normaliser, entry);
        put_label(normaliser, other);
    }
    put_reraise(normaliser, false);
    if (finished) {
        put_label(normaliser, onward);
        put_resumption(normaliser, finished);
    }
}

static void expand_end_async_for(Normaliser *normaliser)
{
    require_record(normaliser);
    put(normaliser, BC_POP_TOP, 0);
    put(normaliser, BC_END_ASYNC_FOR, 0);
    expand_pop_except(normaliser);
    put(normaliser, BC_POP_TOP, 0);
}

/* ---- with ---- */

/* Calls the top slot with the exception whose type is this far from the top. */
static void put_exit_call(Normaliser *normaliser, int distance)
{
    put(normaliser, BC_PUSH_NULL, 0);
    for (int i = 0; i < TRIPLE; i++)
        put(normaliser, BC_COPY, distance + 1 + 2 * i);
    put(normaliser, BC_CALL, TRIPLE);
}

/* Takes __exit__ from under the record, leaving padding, and pushes the exception's type or None and its result. */
static void expand_cleanup_start(Normaliser *normaliser)
{
    Block body = *require_record(normaliser);
    int raised = new_label(normaliser), done = new_label(normaliser);

    body.level = body.clause->base - 1;
    normaliser->block = open_block(normaliser, body);
    put(normaliser, STEP_PUSH_PADDING, false);
    put(normaliser, BC_SWAP, record_width(normaliser) + 2);
    put_jump_on_padding(normaliser, 1 + TRIPLE, BC_POP_JUMP_IF_FALSE, raised);
    put_constant(normaliser, NONE);
    put(normaliser, BC_SWAP, 2);
    put(normaliser, BC_PUSH_NULL, 0);
    for (int i = 0; i < TRIPLE; i++)
        put_constant(normaliser, NONE);
    put(normaliser, BC_CALL, TRIPLE);
    put_jump(normaliser, BC_JUMP_FORWARD, done);

    put_label(normaliser, raised);
    put(normaliser, BC_COPY, 2);
    put(normaliser, BC_SWAP, 2);
    put_exit_call(normaliser, 3);
    put_label(normaliser, done);
}

/* If __exit__ swallowed the exception, the record becomes that of a block that finished. */
static void expand_cleanup_finish(Normaliser *normaliser)
{
    Clause *clause = require_clause_body(normaliser)->clause;
    const Entry finished = {WHY_FINISHED, NO_PLACE};
    int ignored = new_label(normaliser), done = new_label(normaliser);

    put(normaliser, BC_SWAP, 2);
    put_jump(normaliser, BC_POP_JUMP_IF_NONE, ignored);
    put_jump(normaliser, BC_POP_JUMP_IF_FALSE, done);
    require_record(normaliser);
    put_restore(normaliser, clause);
    put_drop(normaliser, clause->base, false);
    note_entry(normaliser, clause, finished);
    put_record(normaliser, clause, &finished);
    put_jump(normaliser, BC_JUMP_FORWARD, done);
    put_label(normaliser, ignored);
    put(normaliser, BC_POP_TOP, 0);
    put_label(normaliser, done);
}

static void expand_with(Normaliser *normaliser)
{
    if (normaliser->version == 207)
        put_helper(normaliser, HELPER_python2_enter, 1, 2);
    else
        put(normaliser, BC_BEFORE_WITH, 0);
    expand_setup(normaliser, BC_SETUP_WITH, normaliser->depth - 1);
}

bool expand_block_instruction(Normaliser *normaliser)
{
    int opcode = normaliser->decoder->at.opcode, n = normaliser->decoder->at.argument;

    switch (opcode) {
    case BC_SETUP_LOOP:
    case BC_SETUP_EXCEPT:
    case BC_SETUP_FINALLY:
    case BC_SETUP_ASYNC_WITH:
        expand_setup(normaliser, opcode, normaliser->depth - (opcode == BC_SETUP_ASYNC_WITH));
        break;
    case BC_SETUP_WITH:
        expand_with(normaliser);
        break;
    case BC_POP_BLOCK:
        expand_pop_block(normaliser);
        break;
    case BC_POP_EXCEPT:
        expand_pop_except(normaliser);
        break;
    case BC_BREAK_LOOP:
        put_unwinding(normaliser, WHY_BREAK, NO_PLACE);
        break;
    case BC_CONTINUE_LOOP:
        put_unwinding(normaliser, WHY_CONTINUE, target_place(normaliser));
        break;
    case BC_RETURN_VALUE:
        if (normaliser->version < 308)
            put_unwinding(normaliser, WHY_RETURN, NO_PLACE);
        else
            put_return(normaliser);
        break;
    case BC_BEGIN_FINALLY:
        expand_begin_finally(normaliser);
        break;
    case BC_CALL_FINALLY:
        expand_call_finally(normaliser);
        break;
    case BC_POP_FINALLY:
        require_clause_body(normaliser);
        put_leave(normaliser, n != 0);
        break;
    case BC_END_FINALLY:
        expand_end_finally(normaliser);
        break;
    case BC_RERAISE:
        put_reraise(normaliser, n != 0);
        break;
    case BC_END_ASYNC_FOR:
        expand_end_async_for(normaliser);
        break;
    case BC_WITH_EXCEPT_START:
        put(normaliser, BC_COPY, 2 * TRIPLE + 1);
        put_exit_call(normaliser, 2);
        break;
    case BC_WITH_CLEANUP_START:
        expand_cleanup_start(normaliser);
        break;
    case BC_WITH_CLEANUP_FINISH:
        expand_cleanup_finish(normaliser);
        break;
    case BC_WITH_CLEANUP:
        expand_cleanup_start(normaliser);
        expand_cleanup_finish(normaliser);
        break;
    default:
        return false;
    }
    return true;
}

/* ---- Handlers ---- */

int add_handler(Normaliser *normaliser, int label, int depth, bool wants_site)
{
    Place *place = &normaliser->places.items[label];

    place->depth = depth + wants_site + 1;
    place->block = normaliser->block;
    place->is_target = true;
    if (!normaliser->is_writing)
        return NO_HANDLER;
    vector_push(normaliser->vm, &normaliser->flow->handlers, (FlowHandler){label, depth, wants_site});
    return (int)normaliser->flow->handlers.len - 1;
}

int add_stub(Normaliser *normaliser, Block *block, int depth, bool wants_site)
{
    int label = new_label(normaliser);

    vector_push(normaliser->vm, &normaliser->stubs, (Stub){block, label});
    return add_handler(normaliser, label, depth, wants_site);
}

/* An exception that leaves a clause only needs the saved value, which is the second slot of the record. */
int present_handler(Normaliser *normaliser)
{
    Block *block = normaliser->block;

    while (block && (block->opcode == BC_SETUP_LOOP || (is_clause_body(block) && normaliser->version == 207)))
        block = block->parent;
    if (!block)
        return normaliser->outer_handler;
    if (block->handler == NO_HANDLER && is_clause_body(block))
        block->handler = add_stub(normaliser, block, block->clause->base + 2, true);
    else if (block->handler == NO_HANDLER)
        block->handler = add_stub(normaliser, block, block->level, false);
    return block->handler;
}

/* 2.7 sets sys.exc_info for an except clause or __exit__ alone, and keeps it until the frame ends. */
static void put_landing(Normaliser *normaliser, const Block *block)
{
    if (normaliser->version != 207 || block->opcode != BC_SETUP_FINALLY)
        put(normaliser, BC_PUSH_EXC_INFO, 0);
    if (normaliser->version == 207) {
        put_drop(normaliser, block->level, true);
        put_helper(normaliser, HELPER_python2_unfold_exception, 1, TRIPLE);
    } else {
        put_helper(normaliser, HELPER_unfold_exceptions, 2, 2 * TRIPLE);
    }
    if (block->clause)
        normaliser->block = &block->clause->body;

    /* 3.9 tells a tracer of the line again, as after a jump backwards. A cycle through here has one elsewhere. */
    bool repeats_line = normaliser->version == 309 && normaliser->flow->lowering == LOWERING_TRACED;
    put_jump(normaliser, repeats_line ? BC_JUMP_BACKWARD : BC_JUMP_FORWARD, block->target);
}

static void put_generator_stop(Normaliser *normaliser)
{
    int other = new_label(normaliser);

    normaliser->outer_handler = NO_HANDLER;
    put_constant(normaliser, to_value(exception_type(normaliser->vm, EXC_StopIteration)));
    put(normaliser, BC_CHECK_EXC_MATCH, 0);
    put_jump(normaliser, BC_POP_JUMP_IF_FALSE, other);
    put_helper(normaliser, HELPER_stop_value, 1, 1);
    put_return(normaliser);
    put_label(normaliser, other);
}

void put_stub(Normaliser *normaliser, Stub stub)
{
    const Block *block = stub.block;
    int outer_handler = normaliser->outer_handler;

    normaliser->decoder->at.offset = block ? block->target_offset : -1;
    normaliser->decoder->part = 1;
    normaliser->places.items[stub.label].block = block ? block->parent : NULL;
    put_label(normaliser, stub.label);
    if (block && !is_clause_body(block))
        return put_landing(normaliser, block);
    if (block)
        put_restore(normaliser, block->clause);
    else
        put_generator_stop(normaliser);
    put(normaliser, BC_RERAISE, 1);
    normaliser->outer_handler = outer_handler;
}
