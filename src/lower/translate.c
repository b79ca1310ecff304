/* Picks the instruction for each step, and translates those that work on variables, attributes and containers. */
#include "lower/translate.h"

#include "object/object.h"

Str *step_name(const Emitter *emitter, int shift)
{
    return as_str(emitter->flow->code->names->items[emitter->site_step->argument >> shift]);
}

static Register pop_register(Emitter *emitter)
{
    stack_load(emitter, 1);
    return stack_pop(emitter).in;
}

/* ---- Variables ---- */

static void check_bound(Emitter *emitter, Register variable)
{
    if (emitter->facts.of[variable] & FACT_MAYBE_EMPTY)
        emit(emitter, OP_CHECK_BOUND, 0, variable, 0, 0);
}

static void store_variable(Emitter *emitter, Register variable)
{
    const Operand *top = stack_at(emitter, 1);

    if (top->is_constant || top->in != variable)
        stack_release_variable(emitter, variable);
    emit_move(emitter, variable, stack_pop(emitter));
}

static void clear_variable(Emitter *emitter, Register variable)
{
    stack_push_constant(emitter, EMPTY);
    store_variable(emitter, variable);
}

static void copy_closure(Emitter *emitter, int count)
{
    stack_settle(emitter, emitter->depth);
    emit(emitter, OP_COPY_CLOSURE, 0, emitter->flow->variable_count - count, 0, count);
}

static void emit_global(Emitter *emitter, Opcode op, Register result, Register value, int shift)
{
    Str *name = step_name(emitter, shift);

    *EXTENSION(emit(emitter, op, 0, result, value, emitter->namespace), GlobalCache) = (GlobalCache){&cold_cell, name};
    emitter->loaded_as[result] = name;
}

static void load_global(Emitter *emitter)
{
    if (!(emitter->step->argument & 1))
        return emit_global(emitter, OP_GET_GLOBAL, result_register(emitter), 0, 1);
    emit_global(emitter, OP_GET_GLOBAL, stack_push_temporary(emitter), 0, 1);
    stack_push_constant(emitter, EMPTY);
}

/* ---- Operators ---- */

/* An instruction on registers, and whether the next one or two opcodes are its _K and K_ forms. */
typedef struct Forms {
    Opcode op;
    int constant_forms;
} Forms;

/* Pops two operands, of which one may stay a constant, and writes the form that suits them. */
static void emit_binary(Emitter *emitter, Forms forms, int x)
{
    int constant_at = 0;

    if (forms.constant_forms >= 1 && stack_at(emitter, 1)->is_constant)
        constant_at = 1;
    else if (forms.constant_forms == 2 && stack_at(emitter, 2)->is_constant)
        constant_at = 2;

    Value constant = constant_at ? stack_at(emitter, constant_at)->constant : EMPTY;
    Register left = constant_at == 2 ? 0 : stack_register(emitter, 2);
    Register right = constant_at == 1 ? NO_REGISTER : stack_register(emitter, 1);

    stack_drop(emitter, 2);

    Instruction *instruction = emit(emitter, forms.op + constant_at, x, result_register(emitter), left, right);
    if (constant_at)
        EXTENSION(instruction, Constant)->value = constant;
}

static void translate_binary(Emitter *emitter, int argument)
{
    static const Forms forms[BINARY_IN_PLACE] = {
        [BINARY_ADD] = {OP_ADD, 2},
        [BINARY_SUBTRACT] = {OP_SUBTRACT, 2},
        [BINARY_MULTIPLY] = {OP_MULTIPLY, 2},
        [BINARY_TRUE_DIVIDE] = {OP_DIVIDE, 2},
        [BINARY_FLOOR_DIVIDE] = {OP_FLOOR_DIVIDE, 1},
        [BINARY_REMAINDER] = {OP_REMAINDER, 1},
        [BINARY_AND] = {OP_AND, 1},
        [BINARY_OR] = {OP_OR, 1},
        [BINARY_XOR] = {OP_XOR, 1},
        [BINARY_LEFT_SHIFT] = {OP_LEFT_SHIFT, 2},
        [BINARY_RIGHT_SHIFT] = {OP_RIGHT_SHIFT, 1},
        [BINARY_POWER] = {OP_BINARY},
        [BINARY_MATRIX_MULTIPLY] = {OP_BINARY},
    };
    emit_binary(emitter, forms[argument % BINARY_IN_PLACE], argument);
}

static void emit_unary(Emitter *emitter, Opcode op, int x)
{
    Register operand = pop_register(emitter);
    emit(emitter, op, x, result_register(emitter), operand, 0);
}

/* ---- Attributes and items ---- */

static void emit_attribute(Emitter *emitter, Opcode op, Register a, Register b, Register c, int shift)
{
    Str *name = step_name(emitter, shift);

    *EXTENSION(emit(emitter, op, 0, a, b, c), AttributeCache) =
        (AttributeCache){.first.stamp = STAMP_NEVER, .second.stamp = STAMP_NEVER, .name = name};
}

static void load_attribute(Emitter *emitter)
{
    Register object = pop_register(emitter);

    if (!(emitter->step->argument & 1))
        return emit_attribute(emitter, OP_GET_ATTR, result_register(emitter), object, 0, 1);

    Register method = stack_push_temporary(emitter);
    emit_attribute(emitter, OP_GET_METHOD, method, object, stack_push_temporary(emitter), 1);
    emitter->loaded_as[method] = step_name(emitter, 1);
}

static void store_attribute(Emitter *emitter)
{
    const Register *operands = pop_registers(emitter, 2, 0);
    emit_attribute(emitter, OP_SET_ATTR, 0, operands[1], operands[0], 0);
}

static void load_super_attribute(Emitter *emitter)
{
    int flags = emitter->step->argument & 3;
    Str *name = step_name(emitter, 2);
    const Register *operands = pop_registers(emitter, 3, 0);
    Register result = stack_push_temporary(emitter);
    Register self = flags & SUPER_METHOD ? stack_push_temporary(emitter) : 0;

    *EXTENSION(emit(emitter, OP_GET_SUPER, flags, result, operands[2], self), SuperCache) =
        (SuperCache){.super = operands[0], .class = operands[1], .stamp = STAMP_NEVER, .name = name};
}

static void store_item(Emitter *emitter)
{
    Operand key = *stack_at(emitter, 1);
    Register value = stack_register(emitter, 3), container = stack_register(emitter, 2);

    if (key.is_constant)
        EXTENSION(emit(emitter, OP_SET_ITEM_K, 0, value, container, 0), Constant)->value = key.constant;
    else
        emit(emitter, OP_SET_ITEM, 0, value, container, key.in);
    stack_drop(emitter, 3);
}

static void load_slice(Emitter *emitter)
{
    const Register *operands = pop_registers(emitter, 3, 0);
    Instruction *slice = emit(emitter, OP_GET_SLICE, 0, result_register(emitter), operands[0], operands[1]);

    EXTENSION(slice, FourRegisters)->at[0] = operands[2];
}

/* Before 3.12, a[b:c] made a slice object. */
static void build_slice(Emitter *emitter, int count)
{
    if (count != 2 || !peek_step(emitter, BC_BINARY_SUBSCR) || emitter->step[1].handler != emitter->step->handler)
        return translate_helper(emitter, HELPER_build_slice);
    emitter->site_step = take_step(emitter);
    load_slice(emitter);
}

static void build_sequence(Emitter *emitter, Opcode op, int count)
{
    const Register *items = pop_registers(emitter, count, 0);

    if (op == OP_BUILD_TUPLE && count == 2)
        emit(emitter, OP_BUILD_PAIR, 0, result_register(emitter), items[0], items[1]);
    else
        emit_listed(emitter, op, 0, result_register(emitter), 0, items, count);
}

static void append_to_list(Emitter *emitter, int distance)
{
    Register list = stack_register(emitter, distance + 1);
    emit(emitter, OP_LIST_APPEND, 0, list, pop_register(emitter), 0);
}

static void unpack(Emitter *emitter, int count)
{
    Register *registers = pop_registers(emitter, 1, count), *targets = registers + 1;

    result_registers(emitter, targets, count);
    if (count == 2)
        emit(emitter, OP_UNPACK_PAIR, 0, targets[0], registers[0], targets[1]);
    else
        emit_listed(emitter, OP_UNPACK, 0, 0, registers[0], targets, count);
}

/* ---- Leaving and catching ---- */

static void emit_return(Emitter *emitter, Operand result)
{
    if (result.is_constant)
        EXTENSION(emit(emitter, OP_RETURN_K, 0, 0, 0, 0), Constant)->value = result.constant;
    else
        emit(emitter, OP_RETURN, 0, 0, result.in, 0);
}

static void emit_raise(Emitter *emitter, int count)
{
    const Register *operands = pop_registers(emitter, count, 2);
    emit(emitter, OP_RAISE, count, 0, operands[0], operands[1]);
}

static void emit_reraise(Emitter *emitter, int distance)
{
    Register site = stack_register(emitter, distance + 1);
    emit(emitter, OP_RERAISE, distance != 0, 0, pop_register(emitter), site);
}

static void begin_handling(Emitter *emitter)
{
    Register exception = stack_register(emitter, 1);

    emit(emitter, OP_BEGIN_HANDLING, 0, stack_push_temporary(emitter), exception, 0);
    stack_swap(emitter, 2);
}

static void end_throw(Emitter *emitter)
{
    Register exception = pop_register(emitter);

    stack_drop(emitter, 2);
    stack_push_constant(emitter, NONE);
    emit(emitter, OP_END_THROW, 0, stack_push_temporary(emitter), exception, 0);
}

static void translate_intrinsic(Emitter *emitter, int intrinsic)
{
    if (intrinsic == INTRINSIC_UNARY_POSITIVE)
        emit_unary(emitter, OP_UNARY, UNARY_POSITIVE);
    else if (intrinsic == INTRINSIC_ASYNC_GEN_WRAP && peek_step(emitter, BC_YIELD_VALUE))
        translate_yield(emitter);
    else
        translate_helper(emitter, HELPER_intrinsic);
}

static void translate_by_table(Emitter *emitter)
{
#define USE(name) (HELPER_##name + 1)
    static const uint8_t helpers[STEP_COUNT] = {
        [BC_BEFORE_ASYNC_WITH] = USE(enter_async_context),
        [BC_BEFORE_WITH] = USE(enter_context),
        [BC_BUILD_CONST_KEY_MAP] = USE(build_keyed_dict),
        [BC_BUILD_SET] = USE(build_set),
        [BC_BUILD_STRING] = USE(build_string),
        [BC_CALL_INTRINSIC_2] = USE(intrinsic_pair),
        [BC_CHECK_EG_MATCH] = USE(match_exception_group),
        [BC_CHECK_EXC_MATCH] = USE(match_exception),
        [BC_CONVERT_VALUE] = USE(convert),
        [BC_DELETE_ATTR] = USE(delete_attribute),
        [BC_DELETE_DEREF] = USE(delete_cell),
        [BC_DELETE_GLOBAL] = USE(delete_global),
        [BC_DELETE_NAME] = USE(delete_name),
        [BC_DELETE_SUBSCR] = USE(delete_item),
        [BC_DICT_MERGE] = USE(merge_keywords),
        [BC_DICT_UPDATE] = USE(dict_update),
        [BC_FORMAT_SIMPLE] = USE(format),
        [BC_FORMAT_WITH_SPEC] = USE(format),
        [BC_GET_LEN] = USE(length),
        [BC_IMPORT_FROM] = USE(import_from),
        [BC_IMPORT_NAME] = USE(import_name),
        [BC_LIST_EXTEND] = USE(list_extend),
        [BC_LOAD_ASSERTION_ERROR] = USE(load_assertion_error),
        [BC_LOAD_BUILD_CLASS] = USE(load_build_class),
        [BC_LOAD_FROM_DICT_OR_DEREF] = USE(cell_from_mapping),
        [BC_LOAD_FROM_DICT_OR_GLOBALS] = USE(name_from_mapping),
        [BC_LOAD_LOCALS] = USE(load_namespace),
        [BC_MAP_ADD] = USE(dict_add),
        [BC_MATCH_CLASS] = USE(match_class),
        [BC_MATCH_KEYS] = USE(match_keys),
        [BC_MATCH_MAPPING] = USE(is_mapping),
        [BC_MATCH_SEQUENCE] = USE(is_sequence),
        [BC_SETUP_ANNOTATIONS] = USE(setup_annotations),
        [BC_SET_ADD] = USE(set_add),
        [BC_SET_FUNCTION_ATTRIBUTE] = USE(set_function_attribute),
        [BC_SET_UPDATE] = USE(set_update),
        [BC_STORE_SLICE] = USE(set_slice),
        [BC_UNPACK_EX] = USE(unpack_starred),
        [BC_WITH_EXCEPT_START] = USE(exit_context),
        [BC_BUILD_INTERPOLATION] = USE(build_interpolation),
        [BC_BUILD_TEMPLATE] = USE(build_template),
        [BC_LOAD_SPECIAL] = USE(load_special),
        [STEP_DEFER_ANNOTATIONS] = USE(defer_annotations),
        [STEP_READ_ANNOTATIONS] = USE(read_annotations),
        [STEP_WRITE_ANNOTATE] = USE(write_annotate),
        [STEP_IMPORT_LAZILY] = USE(import_lazily),
        [STEP_IMPORT_AS_LISTED] = USE(import_as_listed),
        [STEP_PREPARE_BINDING] = USE(prepare_binding),
    };
#undef USE
    int helper = helpers[emitter->step->opcode];

    if (!helper)
        flow_refuse(emitter->flow, emitter->step->offset, "this opcode does not belong in a code object");
    translate_helper(emitter, helper - 1);
}

void translate_step(Emitter *emitter)
{
    const Step *step = emitter->step;
    int n = step->argument;

    switch (step->opcode) {
    case BC_NOP:
    case BC_RESUME:
        return;
    case BC_LOAD_CONST:
        return stack_push_constant(emitter, step->constant);
    case BC_PUSH_NULL:
        return stack_push_constant(emitter, EMPTY);
    case STEP_PUSH_PADDING:
        return stack_push_constant(emitter, n ? EMPTY : PADDING);
    case STEP_HELPER:
        return translate_helper(emitter, n & 0xff);
    case BC_POP_TOP:
        return stack_drop(emitter, 1);
    case BC_COPY:
        return stack_push(emitter, *stack_at(emitter, n));
    case BC_SWAP:
        return stack_swap(emitter, n);
    case BC_END_SEND:
        stack_swap(emitter, 2);
        return stack_drop(emitter, 1);

    case BC_LOAD_FAST:
        check_bound(emitter, n);
        return stack_push_register(emitter, n);
    case BC_LOAD_FAST_AND_CLEAR:
        stack_push_register(emitter, n);
        return clear_variable(emitter, n);
    case BC_STORE_FAST:
        return store_variable(emitter, n);
    case BC_DELETE_FAST:
        check_bound(emitter, n);
        return clear_variable(emitter, n);
    case BC_MAKE_CELL:
        stack_release_variable(emitter, n);
        return (void)emit(emitter, OP_MAKE_CELL, 0, n, 0, 0);
    case BC_COPY_FREE_VARS:
        return copy_closure(emitter, n);
    case BC_LOAD_DEREF:
        return (void)emit(emitter, OP_GET_CELL, 0, result_register(emitter), n, 0);
    case BC_STORE_DEREF:
        return (void)emit(emitter, OP_SET_CELL, 0, n, pop_register(emitter), 0);
    case BC_LOAD_GLOBAL:
        return load_global(emitter);
    case BC_STORE_GLOBAL:
        return emit_global(emitter, OP_SET_GLOBAL, 0, pop_register(emitter), 0);
    case BC_LOAD_NAME:
        return emit_global(emitter, OP_GET_NAME, result_register(emitter), 0, 0);
    case BC_STORE_NAME:
        return emit_global(emitter, OP_SET_NAME, 0, pop_register(emitter), 0);

    case BC_BINARY_OP:
        return translate_binary(emitter, n);
    case BC_UNARY_NEGATIVE:
        return emit_unary(emitter, OP_UNARY, UNARY_NEGATIVE);
    case BC_UNARY_INVERT:
        return emit_unary(emitter, OP_UNARY, UNARY_INVERT);
    case BC_CALL_INTRINSIC_1:
        return translate_intrinsic(emitter, n);
    case BC_TO_BOOL:
    case BC_UNARY_NOT:
        return translate_truth(emitter);
    case BC_COMPARE_OP:
    case BC_IS_OP:
    case BC_CONTAINS_OP:
        return translate_comparison(emitter);

    case BC_LOAD_ATTR:
        return load_attribute(emitter);
    case BC_STORE_ATTR:
        return store_attribute(emitter);
    case BC_LOAD_SUPER_ATTR:
        return load_super_attribute(emitter);
    case BC_BINARY_SUBSCR:
        return emit_binary(emitter, (Forms){OP_GET_ITEM, 1}, 0);
    case BC_STORE_SUBSCR:
        return store_item(emitter);
    case BC_BINARY_SLICE:
        return load_slice(emitter);
    case BC_BUILD_SLICE:
        return build_slice(emitter, n);
    case BC_BUILD_TUPLE:
        if (!translate_closure(emitter, n))
            build_sequence(emitter, OP_BUILD_TUPLE, n);
        return;
    case BC_BUILD_MAP:
        if (!translate_forwarded_keywords(emitter))
            translate_helper(emitter, HELPER_build_dict);
        return;
    case BC_BUILD_LIST:
        return build_sequence(emitter, OP_BUILD_LIST, n);
    case BC_LIST_APPEND:
        return append_to_list(emitter, n);
    case BC_UNPACK_SEQUENCE:
        return unpack(emitter, n);

    case BC_JUMP_FORWARD:
    case BC_JUMP_BACKWARD:
        return translate_jump(emitter);
    case BC_POP_JUMP_IF_TRUE:
    case BC_POP_JUMP_IF_FALSE:
    case BC_POP_JUMP_IF_NONE:
    case BC_POP_JUMP_IF_NOT_NONE:
        return translate_conditional_jump(emitter);
    case BC_GET_ITER:
        return emit_unary(emitter, OP_GET_ITER, ITERATE_PLAINLY);
    case BC_GET_YIELD_FROM_ITER:
        return emit_unary(emitter, OP_GET_ITER, ITERATE_BY_DELEGATING);
    case BC_GET_AITER:
        return emit_unary(emitter, OP_GET_ITER, ITERATE_ASYNCHRONOUSLY);
    case BC_GET_ANEXT:
        stack_push(emitter, *stack_at(emitter, 1));
        return emit_unary(emitter, OP_GET_ASYNC_NEXT, 0);
    case BC_FOR_ITER:
        return translate_for(emitter);

    case STEP_ORDER_CALLEE:
        return translate_callee_order(emitter);
    case BC_CALL:
    case BC_CALL_KW:
        return translate_call(emitter);
    case BC_CALL_FUNCTION_EX:
        return translate_unpacked_call(emitter);
    case BC_MAKE_FUNCTION:
        return translate_make_function(emitter);
    case BC_RETURN_VALUE:
        return emit_return(emitter, stack_pop(emitter));
    case BC_RETURN_CONST:
        return emit_return(emitter, (Operand){.is_constant = true, .constant = step->constant});

    case BC_RETURN_GENERATOR:
        emit(emitter, may_fuse(emitter) ? OP_MAKE_GENERATOR : OP_TRACE_GENERATOR, 0, stack_push_temporary(emitter), 0,
             0);
        return emit_arm(emitter, false);
    case BC_YIELD_VALUE:
        return translate_yield(emitter);
    case BC_SEND:
        return translate_send(emitter);
    case BC_GET_AWAITABLE:
        return emit_unary(emitter, OP_GET_AWAITABLE, n);

    case BC_RAISE_VARARGS:
        return emit_raise(emitter, n);
    case BC_RERAISE:
        return emit_reraise(emitter, n);
    case BC_END_ASYNC_FOR:
        return (void)emit(emitter, OP_END_ASYNC_FOR, 0, 0, pop_registers(emitter, 2, 0)[1], 0);
    case BC_CLEANUP_THROW:
        return end_throw(emitter);
    case BC_PUSH_EXC_INFO:
        return begin_handling(emitter);
    case BC_POP_EXCEPT:
        return (void)emit(emitter, OP_END_HANDLING, 0, 0, pop_register(emitter), 0);
    default:
        return translate_by_table(emitter);
    }
}
