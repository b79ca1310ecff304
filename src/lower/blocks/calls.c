/* Calls and functions. These versions have no slot for self, and mostly no special way to call a method: the steps add
 * both, so that they run as 3.13's do. */
#include "lower/blocks/normaliser.h"

#include "object/bytes.h"
#include "object/object.h"

static bool is_traced(const Normaliser *normaliser)
{
    return normaliser->flow->lowering == LOWERING_TRACED;
}

void refresh_constant(Normaliser *normaliser)
{
    Value constant = slot_constant(normaliser, 1);

    if (constant && is_traced(normaliser)) {
        put(normaliser, BC_POP_TOP, 0);
        put_constant(normaliser, constant);
    }
}

/* ---- Methods ---- */

/* A tracer sees the bound method, so there the step after it is kept free for the padding that stands for self. */
void expand_attribute(Normaliser *normaliser)
{
    put_checked(normaliser, BC_LOAD_ATTR, normaliser->decoder->at.argument << 1);
    if (is_traced(normaliser))
        put(normaliser, BC_NOP, 0);
}

static bool loads_plain_attribute(const Step *step)
{
    return step && (step->opcode == BC_LOAD_ATTR || step->opcode == BC_LOAD_SUPER_ATTR) && !(step->argument & 1);
}

/* Makes the step that loaded the callable push self too, if it can. No step since has reached that far down. */
static bool load_as_method(Normaliser *normaliser, int distance)
{
    Step *load = slot_origin(normaliser, distance);
    int pending = 0;

    if (!loads_plain_attribute(load))
        return false;
    for (; distance <= normaliser->depth; distance++)
        pending += loads_plain_attribute(slot_origin(normaliser, distance));
    normaliser->most_pending_methods = MAX(normaliser->most_pending_methods, pending);
    if (is_traced(normaliser)) {
        load[1].opcode = STEP_PUSH_PADDING;
        load[1].argument = true;
    } else {
        load->argument |= 1;
    }
    normaliser->depth++;
    return true;
}

/* ---- super().name ---- */

static int class_variable(const Normaliser *normaliser)
{
    Vm *vm = normaliser->vm;
    const Code *code = normaliser->flow->code;
    int count = normaliser->flow->variable_count;

    for (int i = count - code->free_count; i < count; i++) {
        if (code->local_names->items[i] == to_value(NAME("__class__")))
            return i;
    }
    return -1;
}

static bool put_super_arguments(Normaliser *normaliser)
{
    const Code *code = normaliser->flow->code;
    int class = class_variable(normaliser);

    if (class < 0 || code->argument_count == 0)
        return false;
    put(normaliser, BC_LOAD_DEREF, class);
    put(normaliser, code->local_kinds->data[0] & LOCAL_CELL ? BC_LOAD_DEREF : BC_LOAD_FAST, 0);
    return true;
}

/* Takes the next instruction too, if this one calls the global `super` and that one loads an attribute. */
static bool expand_super(Normaliser *normaliser, int count)
{
    Vm *vm = normaliser->vm;
    const Step *load = slot_origin(normaliser, count + 1);

    if (!load || load->opcode != BC_LOAD_GLOBAL || is_traced(normaliser) ||
        normaliser->flow->code->names->items[load->argument >> 1] != to_value(NAME("super")))
        return false;

    const Place *next = &normaliser->places.items[normaliser->place + 1];
    bool is_method = next->at.opcode == BC_LOAD_METHOD;
    if (next->is_target || next->fold.count || (!is_method && next->at.opcode != BC_LOAD_ATTR))
        return false;

    int argument = next->at.argument << 2 | (count ? SUPER_EXPLICIT : 0) | (is_method ? SUPER_METHOD : 0);
    if (count != 2 && (count != 0 || !put_super_arguments(normaliser)))
        return false;
    put_checked(normaliser, BC_LOAD_SUPER_ATTR, argument);
    normaliser->place++;
    return true;
}

/* ---- Calls ---- */

void expand_call(Normaliser *normaliser, int opcode, int count)
{
    int operand_count = count + (opcode == BC_CALL_KW);

    if (opcode == BC_CALL && expand_super(normaliser, count))
        return;
    if (opcode == BC_CALL_KW)
        refresh_constant(normaliser);
    if (!load_as_method(normaliser, operand_count + 1)) {
        put(normaliser, BC_PUSH_NULL, 0);
        put_sink(normaliser, operand_count + 1);
    }
    put(normaliser, opcode, count);
}

void expand_unpacked_call(Normaliser *normaliser, bool has_keywords)
{
    put(normaliser, BC_PUSH_NULL, 0);
    put_sink(normaliser, 2 + has_keywords);
    put(normaliser, BC_CALL_FUNCTION_EX, has_keywords);
}

/* The qualified name is on the stack, not in the code. It becomes the constant of the MAKE_FUNCTION step. */
void expand_make_function(Normaliser *normaliser)
{
    Value name = slot_constant(normaliser, 1);

    if (normaliser->is_writing && (!name || !is_str(name)))
        refuse_instruction(normaliser, "a function's name is not a constant str");
    if (!name || !retract_step(normaliser, BC_LOAD_CONST, slot_origin(normaliser, 1)->argument))
        put(normaliser, BC_POP_TOP, 0);
    refresh_constant(normaliser);

    size_t make = normaliser->flow->steps.len;
    decode_older_instruction(normaliser->decoder);
    follow_steps(normaliser);
    normaliser->flow->steps.items[make].constant = name;
}
