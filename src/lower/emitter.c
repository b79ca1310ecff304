/* See emitter.h. */
#include "lower/emitter.h"

const Step *peek_step(const Emitter *emitter, int opcode)
{
    const Step *next = emitter->step + 1;
    bool follows = step_falls_through(emitter->step) && !next->is_target && next->opcode == opcode;

    /* An async generator's yield is two steps, but has no other form. */
    return follows && (may_fuse(emitter) || opcode == BC_YIELD_VALUE) ? next : NULL;
}

const Step *take_step(Emitter *emitter)
{
    facts_advance(emitter->flow, &emitter->facts, emitter->step);
    return ++emitter->step;
}

/* ---- Instructions ---- */

static Instruction *append(Emitter *emitter, Instruction instruction, size_t size)
{
    size_t position = emitter->words.len, end = position + size / sizeof(Instruction);

    if (end > emitter->words.capacity)
        emitter->words.items =
            heap_scratch_grow(emitter->vm, emitter->words.items, &emitter->words.capacity, end, sizeof(Instruction));
    emitter->words.len = end;
    emitter->words.items[position] = instruction;
    return &emitter->words.items[position];
}

/* The site's live temporaries are those in use before the instruction: its operands, but not its results. */
static void add_site(Emitter *emitter)
{
    const Step *step = emitter->site_step;

    vector_push(
        emitter->vm, &emitter->sites,
        (Site){emitter->words.len, step->offset, emitter->last_effect, emitter->taken, emitter->taken, step->handler});
}

Instruction *emit(Emitter *emitter, Opcode op, int x, Register a, Register b, Register c)
{
    add_site(emitter);
    return append(emitter, (Instruction){op, x, a, b, c}, opcode_facts[op].size);
}

Instruction *emit_listed(Emitter *emitter, Opcode op, int x, Register a, Register b, const Register *list, int count)
{
    add_site(emitter);
    Instruction *instruction =
        append(emitter, (Instruction){op, x, a, b, count}, opcode_facts[op].size + register_list_size(count));
    memcpy((char *)instruction + opcode_facts[op].size, list, count * sizeof(Register));
    return instruction;
}

void emit_move(Emitter *emitter, Register to, Operand from)
{
    if (from.is_constant) {
        EXTENSION(append(emitter, (Instruction){OP_CONSTANT, 0, to}, SIZE_OF_CONSTANT), Constant)->value =
            from.constant;
    } else if (from.in == to) {
        return;
    } else if (emitter->last_move && emitter->last_move == emitter->words.len) {
        Instruction *first = append(emitter, (Instruction){0}, sizeof(FourRegisters)) - 1;
        first->op = OP_MOVE_TWO;
        first->c = to;
        EXTENSION(first, FourRegisters)->at[0] = from.in;
    } else {
        append(emitter, (Instruction){OP_MOVE, 0, to, from.in}, SIZE_OF_MOVE);
        emitter->last_move = emitter->words.len;
    }
}

void emit_target(Emitter *emitter, const Instruction *instruction, int target)
{
    vector_push(emitter->vm, &emitter->patches, (Patch){instruction - emitter->words.items, target});
}

/* ---- The stack ---- */

static uint32_t live_bit(const Emitter *emitter, Register in)
{
    return in < emitter->fixed_count ? 0 : 1U << MIN(in - emitter->fixed_count, LAST_LIVE_BIT);
}

static void retain(Emitter *emitter, Operand operand)
{
    if (operand.is_constant)
        return;
    emitter->uses[operand.in]++;
    emitter->live |= live_bit(emitter, operand.in);
    emitter->register_count = MAX(emitter->register_count, operand.in + 1);
}

/* The bit shared by the highest temporaries is cleared only when the stack is reset. */
static void release(Emitter *emitter, Operand operand)
{
    if (!operand.is_constant && --emitter->uses[operand.in] == 0)
        emitter->live &= ~live_bit(emitter, operand.in) | 1U << LAST_LIVE_BIT;
}

static Register home_of(const Emitter *emitter, int slot)
{
    return emitter->fixed_count + slot;
}

/* Prefers the slot's home, which saves a move when the stack is settled. */
static Register free_temporary(const Emitter *emitter, int slot)
{
    Register candidate = home_of(emitter, slot);

    while (emitter->uses[candidate])
        candidate++;
    return candidate;
}

/* Notes that a slot's value has been put in another register, which the instruction being prepared may rely on. */
static void rehouse(Emitter *emitter, int slot, Register in)
{
    release(emitter, emitter->stack[slot]);
    emitter->stack[slot] = (Operand){.in = in};
    retain(emitter, emitter->stack[slot]);
    emitter->taken = emitter->live;
}

/* Moves a register's value to a free one at or above `slot`'s home. */
static void vacate(Emitter *emitter, Register from, int slot)
{
    Register to = free_temporary(emitter, slot);

    emit_move(emitter, to, (Operand){.in = from});
    for (int i = emitter->depth - 1; emitter->uses[from]; i--) {
        if (!emitter->stack[i].is_constant && emitter->stack[i].in == from)
            rehouse(emitter, i, to);
    }
}

void stack_release_variable(Emitter *emitter, Register variable)
{
    for (int slot = emitter->settled; emitter->uses[variable]; slot++) {
        if (!emitter->stack[slot].is_constant && emitter->stack[slot].in == variable)
            vacate(emitter, variable, slot);
    }
}

void stack_settle(Emitter *emitter, int count)
{
    for (; emitter->settled < count; emitter->settled++) {
        int slot = emitter->settled;
        Register home = home_of(emitter, slot);

        if (!emitter->stack[slot].is_constant && emitter->stack[slot].in == home)
            continue;
        if (emitter->uses[home])
            vacate(emitter, home, slot + 1);
        emit_move(emitter, home, emitter->stack[slot]);
        rehouse(emitter, slot, home);
    }
}

void stack_reset(Emitter *emitter, int depth)
{
    stack_drop(emitter, emitter->depth);
    emitter->live = 0;
    while (emitter->depth < depth)
        stack_push_temporary(emitter);
    emitter->settled = depth;
    emitter->last_move = 0;
}

Operand *stack_at(const Emitter *emitter, int distance)
{
    return &emitter->stack[emitter->depth - distance];
}

void stack_push(Emitter *emitter, Operand operand)
{
    emitter->stack[emitter->depth++] = operand;
    retain(emitter, operand);
}

void stack_push_register(Emitter *emitter, Register in)
{
    stack_push(emitter, (Operand){.in = in});
}

void stack_push_constant(Emitter *emitter, Value constant)
{
    stack_push(emitter, (Operand){.is_constant = true, .constant = constant});
}

Register stack_push_temporary(Emitter *emitter)
{
    Register in = free_temporary(emitter, emitter->depth);

    stack_push_register(emitter, in);
    return in;
}

void stack_swap(Emitter *emitter, int distance)
{
    Operand top = *stack_at(emitter, 1);

    *stack_at(emitter, 1) = *stack_at(emitter, distance);
    *stack_at(emitter, distance) = top;
    emitter->settled = MIN(emitter->settled, emitter->depth - distance);
}

Register stack_register(Emitter *emitter, int distance)
{
    int slot = emitter->depth - distance;

    if (emitter->stack[slot].is_constant) {
        Register in = free_temporary(emitter, slot);
        emit_move(emitter, in, emitter->stack[slot]);
        rehouse(emitter, slot, in);
    }
    return emitter->stack[slot].in;
}

void stack_load(Emitter *emitter, int count)
{
    for (; count > 0; count--)
        stack_register(emitter, count);
}

Operand stack_pop(Emitter *emitter)
{
    Operand operand = emitter->stack[--emitter->depth];

    release(emitter, operand);
    emitter->settled = MIN(emitter->settled, emitter->depth);
    return operand;
}

void stack_drop(Emitter *emitter, int count)
{
    while (count-- > 0)
        stack_pop(emitter);
}

/* Takes the next step if it stores into a variable that no slot names, and gives the variable; else -1. */
static int take_store(Emitter *emitter)
{
    const Step *store = peek_step(emitter, BC_STORE_FAST);

    if (!store || emitter->uses[store->argument])
        return -1;
    return take_step(emitter)->argument;
}

Register result_register(Emitter *emitter)
{
    int variable = take_store(emitter);
    return variable >= 0 ? variable : stack_push_temporary(emitter);
}

void result_registers(Emitter *emitter, Register *registers, int count)
{
    int stored = 0;

    for (int variable; stored < count && (variable = take_store(emitter)) >= 0;)
        registers[stored++] = variable;
    while (count > stored)
        registers[--count] = stack_push_temporary(emitter);
}
