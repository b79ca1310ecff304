/* A debugger's jump to another line. The stack there must be what lies at the bottom of the stack here. */
#include "interp/tracing.h"

#include "interp/call.h"
#include "lower/blocks/blocks.h"

static const Instruction *trace_point(const Routine *routine, const Boundary *boundary)
{
    const Instruction *pc = routine->instructions + boundary->position;
    return routine_opcode(routine, pc) == OP_TRACE && !(pc->x & TRACE_IN_PROLOGUE) ? pc : NULL;
}

/* The first line with code at or after `line`, or -1. */
static int line_with_code(const Routine *routine, int line)
{
    int found = -1;

    for (size_t i = 0; i < routine->boundary_count; i++) {
        int candidate = routine->boundaries[i].line;
        if (candidate >= line && (found < 0 || candidate < found) && trace_point(routine, &routine->boundaries[i]))
            found = candidate;
    }
    return found;
}

static const char *complaint_about(int role)
{
    if (role & FACT_EXCEPTION)
        return "can't jump into an 'except' block as there's no exception";
    if (role & FACT_SITE)
        return "can't jump into a re-raising block as there's no location";
    return role & FACT_ITERATOR ? "can't jump into the body of a for loop" : "incompatible stacks";
}

static bool is_within(const Block *inner, const Block *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner == outer;
}

static bool leaves_clause(const Block *from, const Block *to)
{
    for (; from && !is_within(to, from); from = from->parent) {
        if (from->opcode == BLOCK_CLAUSE)
            return true;
    }
    return false;
}

/* Before 3.9 a jump may only leave blocks, and never the body of a clause, whose record says how to go on. */
static const char *block_obstacle(const Block *from, const Block *to)
{
    if (leaves_clause(from, to) || leaves_clause(to, from))
        return "can't jump into or out of an 'except' or 'finally' block";
    return is_within(from, to) ? NULL : "can't jump into the middle of a block";
}

/* Why the frame can't go from one boundary to the other, or NULL. */
static const char *obstacle(const Frame *frame, const Boundary *from, const Boundary *to)
{
    const Routine *routine = frame->routine;
    const Operand *have = routine->slots + from->first_slot, *want = routine->slots + to->first_slot;

    for (size_t i = 0; i < to->depth; i++) {
        int role = want[i].facts & FACT_ROLES;
        bool fits = i < from->depth && (!role || role == (have[i].facts & FACT_ROLES)) &&
                    (frame->registers[routine->fixed_count + i] || want[i].facts & FACT_MAYBE_EMPTY);
        if (!fits)
            return complaint_about(want[to->depth - 1].facts);
    }
    return NULL;
}

static const Boundary *choose_target(Vm *vm, const Frame *frame, const Boundary *from, int line)
{
    const Routine *routine = frame->routine;
    const Boundary *best = NULL;
    const char *complaint = NULL;
    const Block *const *blocks = routine->code->version->number < 309 ? code_blocks(vm, routine->code) : NULL;

    for (const Boundary *to = routine->boundaries; to < routine->boundaries + routine->boundary_count; to++) {
        const Instruction *pc = trace_point(routine, to);
        if (to->line != line || !pc ||
            (to > routine->boundaries && to[-1].line == line &&
             !(trace_point(routine, to - 1) && trace_point(routine, to - 1)->x & TRACE_ENTERS)))
            continue;

        const char *problem = blocks ? block_obstacle(blocks[from->offset], blocks[to->offset]) : NULL;
        if (!problem)
            problem = obstacle(frame, from, to);
        if (!problem && (!best || to->depth > best->depth))
            best = to;
        if (!complaint)
            complaint = problem;
    }
    if (!best)
        raise_error(vm, EXC_ValueError, "%s", complaint ? complaint : "cannot find bytecode for specified line");
    return best;
}

/* The code at the target may have been verified to find them bound. */
static void bind_all_variables(Vm *vm, Frame *frame)
{
    size_t count = frame_code(frame)->local_names->len, unbound = 0;

    for (size_t i = 0; i < count; i++)
        unbound += !frame->registers[i];
    if (unbound)
        warn(vm, EXC_RuntimeWarning, 0, "assigning None to %zu unbound local%s", unbound, unbound == 1 ? "" : "s");
    for (size_t i = 0; i < count; i++) {
        if (!frame->registers[i])
            frame->registers[i] = NONE;
    }
}

static void check_event(Vm *vm, const FrameObject *object)
{
    if (!object->event)
        raise_error(vm, EXC_ValueError, "f_lineno can only be set in a trace function");
    if (object->event == NAME("call"))
        raise_error(vm, EXC_ValueError, "can't jump from the 'call' trace event of a new frame");
    if (object->event != NAME("line"))
        raise_error(vm, EXC_ValueError, "can only jump from a 'line' trace event");
}

void tracing_jump(Vm *vm, FrameObject *object, int line)
{
    Frame *frame = object->frame;
    const Routine *routine = frame->routine;

    check_event(vm, object);
    if (line < routine->code->first_line)
        raise_error(vm, EXC_ValueError, "line %d comes before the current code block", line);

    int found = line_with_code(routine, line);
    const Boundary *from = routine_boundary_at(routine, frame_offset(frame), 0);
    if (found < 0)
        raise_error(vm, EXC_ValueError, "line %d comes after the current code block", line);
    if (trace_point(routine, from) != frame->pc)
        raise_error(vm, EXC_ValueError, "can't jump from the middle of a call");

    const Boundary *to = choose_target(vm, frame, from, found);
    bind_all_variables(vm, frame);
    frame_let_go(vm, frame);
    for (size_t i = from->depth; i-- > to->depth;) {
        Value dropped = frame->registers[routine->fixed_count + i];
        if (routine->handles && routine->slots[from->first_slot + i].facts & FACT_EXCEPTION)
            handling_set(vm, frame, dropped && is_exception(dropped) ? dropped : EMPTY);
    }
    frame->pc = trace_point(routine, to);
    object->traced_line = found;
}
