/* Calls, the making of functions, and helpers. Arguments are read from wherever they are, with no moves. */
#include "lower/translate.h"

#include "object/object.h"

Register *pop_registers(Emitter *emitter, int count, int spare)
{
    Register *registers = heap_payload(emitter->vm, (count + spare + 1) * sizeof(Register));

    stack_load(emitter, count);
    while (count > 0)
        registers[--count] = stack_pop(emitter).in;
    return registers;
}

static bool are_distinct_names(const Tuple *names)
{
    for (size_t i = 0; i < names->len; i++) {
        if (!is_exact_str(names->items[i]))
            return false;
        for (size_t j = 0; j < i; j++) {
            if (str_equal(as_str(names->items[i]), as_str(names->items[j])))
                return false;
        }
    }
    return true;
}

static Tuple *pop_keywords(Emitter *emitter, int argument_count)
{
    Operand names = stack_pop(emitter);

    if (!names.is_constant || !is_exact_tuple(names.constant) ||
        as_tuple(names.constant)->len > (size_t)argument_count || !are_distinct_names(as_tuple(names.constant)))
        flow_refuse(emitter->flow, emitter->step->offset, "the keywords are not a constant tuple of distinct names");
    return as_tuple(names.constant)->len ? as_tuple(names.constant) : NULL;
}

void translate_callee_order(Emitter *emitter)
{
    int distance = emitter->step->argument;

    if (emitter->facts.of[emitter->flow->variable_count + emitter->depth - distance] & FACT_MAYBE_EMPTY) {
        stack_swap(emitter, distance - 1);
        stack_swap(emitter, distance);
        stack_swap(emitter, distance - 1);
    }
}

/* Takes the hint that the callable's register has. */
static Opcode call_form(Emitter *emitter, Register callable, int count, bool has_self)
{
    Vm *vm = emitter->vm;
    const Str *name = emitter->loaded_as[callable];

    emitter->loaded_as[callable] = NULL;
    if (count == 1 && has_self && name == NAME("append"))
        return OP_CALL_APPEND;
    if (count == 1 && !has_self && name == NAME("len"))
        return OP_CALL_LEN;
    if (count == 1 && !has_self && name == NAME("type") && !vm->dialect) /* whose classic instances claim another */
        return OP_CALL_TYPE;
    if (count == 2 && !has_self && name == NAME("isinstance"))
        return OP_CALL_ISINSTANCE;
    return OP_CALL_0 + 2 * count + has_self;
}

/* For the call that was just emitted. Before 3.11, the caller holds the arguments until the call returns. */
static void hand_over_arguments(Emitter *emitter, uint32_t kept)
{
    if (emitter->flow->code->version->family == FAMILY_311)
        emitter->sites.items[emitter->sites.len - 1].kept = kept;
}

void translate_call(Emitter *emitter)
{
    int count = emitter->step->argument;
    Tuple *keywords = emitter->step->opcode == BC_CALL_KW ? pop_keywords(emitter, count) : NULL;
    const Operand *self = stack_at(emitter, count + 1);
    bool has_self = !self->is_constant || self->constant != EMPTY;
    Register callable = stack_register(emitter, count + 2);
    const Register *arguments = pop_registers(emitter, count + has_self, 0);

    stack_drop(emitter, 2 - has_self);

    uint32_t kept = emitter->live;
    Register result = result_register(emitter);
    if (keywords || count > 4 || !may_fuse(emitter)) { /* the profiler sees only this form */
        Instruction *call =
            emit_listed(emitter, OP_CALL_LISTED, has_self, result, callable, arguments, count + has_self);
        EXTENSION(call, KeywordCache)->keywords = keywords;
    } else {
        Instruction *call =
            emit(emitter, call_form(emitter, callable, count, has_self), count, result, callable, arguments[0]);
        memcpy(EXTENSION(call, FourRegisters)->at, arguments + has_self, count * sizeof(Register));
    }
    hand_over_arguments(emitter, kept);
}

bool translate_forwarded_keywords(Emitter *emitter)
{
    const Step *load = peek_step(emitter, BC_LOAD_FAST);

    if (emitter->step->argument != 0 || !load || emitter->facts.of[load->argument] & FACT_MAYBE_EMPTY ||
        load[1].opcode != BC_DICT_MERGE || load[1].argument != 1 || load[1].is_target ||
        load[2].opcode != BC_CALL_FUNCTION_EX || !(load[2].argument & 1) || load[2].is_target)
        return false;
    take_step(emitter);
    take_step(emitter);
    stack_push_register(emitter, load->argument);
    return true;
}

void translate_unpacked_call(Emitter *emitter)
{
    int has_keywords = emitter->step->argument & 1;
    Register callable = stack_register(emitter, 3 + has_keywords);
    const Register *operands = pop_registers(emitter, 1 + has_keywords, 0);

    stack_drop(emitter, 2);

    uint32_t kept = emitter->live;
    Instruction *call = emit(emitter, OP_CALL_UNPACKED, has_keywords, result_register(emitter), callable, operands[0]);
    EXTENSION(call, FourRegisters)->at[0] = operands[1];
    hand_over_arguments(emitter, kept);
}

static void emit_function(Emitter *emitter, const Step *step, Value code, bool has_closure, int cell_count)
{
    Vm *vm = emitter->vm;
    const Register *cells = pop_registers(emitter, cell_count, 0);
    Str *name = NAME("__name__");
    Instruction *make =
        emit_listed(emitter, OP_MAKE_FUNCTION, has_closure, result_register(emitter), 0, cells, cell_count);

    *EXTENSION(make, FunctionCache) = (FunctionCache){{&cold_cell, name}, as_code(code), step->constant};
}

void translate_make_function(Emitter *emitter)
{
    Operand code = stack_pop(emitter);

    if (!code.is_constant || !is_code(code.constant))
        flow_refuse(emitter->flow, emitter->step->offset, "a function is made of something other than constant code");
    emit_function(emitter, emitter->step, code.constant, false, 0);
}

bool translate_closure(Emitter *emitter, int count)
{
    const Step *load = peek_step(emitter, BC_LOAD_CONST);

    if (!load || load[1].opcode != BC_MAKE_FUNCTION || load[1].is_target ||
        load[2].opcode != BC_SET_FUNCTION_ATTRIBUTE || load[2].is_target || load[2].argument != 8)
        return false;

    Value code = load->constant;
    if (!is_code(code) || as_code(code)->free_count != count)
        return false;
    while (emitter->step < load + 2)
        take_step(emitter);
    emit_function(emitter, load + 1, code, true, count);
    return true;
}

/* The inputs are the slots that the step reads, deepest first. The outputs are listed from the top down. */
void translate_helper(Emitter *emitter, Helper helper)
{
    const Step *step = emitter->step;
    Effect effect = step_effect(step);
    int input_count = 0;
    Register *list = heap_payload(emitter->vm, (effect.pops + effect.keeps + effect.pushes + 1) * sizeof(Register));
    bool has_name = step_argument_kind(step->opcode) == ARGUMENT_NAME;

    if (effect.peek)
        list[input_count++] = stack_register(emitter, effect.pops + effect.peek);
    for (int distance = effect.pops + effect.keeps; distance > 0; distance--)
        list[input_count++] = stack_register(emitter, distance);
    stack_drop(emitter, effect.pops);

    Value operand = has_name ? to_value(step_name(emitter, 0)) : small_int(step->argument);
    result_registers(emitter, list + input_count, effect.pushes);

    Instruction *call = emit_listed(emitter, OP_HELPER, helper, 0, input_count, list, input_count + effect.pushes);
    EXTENSION(call, HelperCall)->operand = operand;
}
