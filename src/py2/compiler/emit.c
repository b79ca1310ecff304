/* Adds instructions to a unit, follows the depth of the stack, and merges each with those before it where 2.7 would. */
#include "object/bytes.h"
#include "py2/compiler/generating.h"
#include "py2/text/strings.h"

enum { MAX_FOLDED_LEN = 20, COMPARE_IN = 6, COMPARE_IS_NOT = 9 };

/* ---- The stack ---- */

static int call_effect(int opcode, int argument)
{
    int extra = opcode == BC_CALL_FUNCTION ? 0 : opcode == BC_CALL_FUNCTION_VAR_KW ? 2 : 1;

    return -((argument & 0xff) + 2 * (argument >> 8) + extra);
}

/* On the way to the next instruction. A `finally` block counts as having three values, however it was entered. */
static int stack_effect(int opcode, int argument)
{
    /* clang-format off */
    switch (opcode) {
    case BC_DUP_TOP: case BC_LOAD_CONST: case BC_LOAD_NAME: case BC_LOAD_GLOBAL: case BC_LOAD_FAST: case BC_LOAD_DEREF:
    case BC_LOAD_CLOSURE: case BC_LOAD_LOCALS: case BC_BUILD_MAP: case BC_IMPORT_FROM: case BC_FOR_ITER:
    case BC_SETUP_WITH:
        return 1;
    case BC_ROT_TWO: case BC_ROT_THREE: case BC_ROT_FOUR: case BC_UNARY_POSITIVE: case BC_UNARY_NEGATIVE:
    case BC_UNARY_NOT: case BC_UNARY_INVERT: case BC_UNARY_CONVERT: case BC_LOAD_ATTR: case BC_SLICE_0:
    case BC_GET_ITER: case BC_YIELD_VALUE: case BC_PRINT_NEWLINE: case BC_DELETE_NAME: case BC_DELETE_GLOBAL:
    case BC_DELETE_FAST: case BC_JUMP_FORWARD: case BC_JUMP_ABSOLUTE: case BC_BREAK_LOOP: case BC_CONTINUE_LOOP:
    case BC_SETUP_LOOP: case BC_SETUP_EXCEPT: case BC_SETUP_FINALLY: case BC_POP_BLOCK:
        return 0;
    case BC_STORE_ATTR: case BC_DELETE_SUBSCR: case BC_STORE_MAP: case BC_MAP_ADD: case BC_PRINT_ITEM_TO:
    case BC_BUILD_CLASS: case BC_SLICE_3: case BC_STORE_SLICE_0: case BC_DELETE_SLICE_1: case BC_DELETE_SLICE_2:
        return -2;
    case BC_STORE_SUBSCR: case BC_EXEC_STMT: case BC_END_FINALLY: case BC_STORE_SLICE_1: case BC_STORE_SLICE_2:
    case BC_DELETE_SLICE_3:
        return -3;
    case BC_STORE_SLICE_3:
        return -4;
    case BC_DUP_TOPX:
        return argument;
    case BC_UNPACK_SEQUENCE:
        return argument - 1;
    case BC_BUILD_TUPLE: case BC_BUILD_LIST: case BC_BUILD_SET: case BC_BUILD_SLICE:
        return 1 - argument;
    case BC_RAISE_VARARGS: case BC_MAKE_FUNCTION:
        return -argument;
    case BC_MAKE_CLOSURE:
        return -argument - 1;
    case BC_CALL_FUNCTION: case BC_CALL_FUNCTION_VAR: case BC_CALL_FUNCTION_KW: case BC_CALL_FUNCTION_VAR_KW:
        return call_effect(opcode, argument);
    default:
        return -1;
    }
    /* clang-format on */
}

static int jump_effect(int opcode)
{
    if (opcode == BC_SETUP_EXCEPT || opcode == BC_SETUP_FINALLY || opcode == BC_SETUP_WITH)
        return 3;
    return opcode == BC_FOR_ITER || opcode == BC_POP_JUMP_IF_FALSE || opcode == BC_POP_JUMP_IF_TRUE ? -1 : 0;
}

static void set_depth(Unit *unit, int depth)
{
    unit->depth = depth;
    unit->max_depth = MAX(unit->max_depth, depth);
}

/* ---- Instructions ---- */

static void add(Unit *unit, Operation operation)
{
    operation.line = unit->starts_line ? unit->line : 0;
    unit->starts_line = false;
    set_depth(unit, unit->depth + stack_effect(operation.opcode, operation.argument));
    vector_push(unit->vm, &unit->operations, operation);
}

void emit_op(Unit *unit, int opcode, int argument)
{
    add(unit, (Operation){opcode, argument});
}

void emit_constant(Unit *unit, Value constant)
{
    add(unit, (Operation){BC_LOAD_CONST, .constant = constant});
}

void emit_named(Unit *unit, int opcode, Str *name)
{
    emit_op(unit, opcode, numbering_add(unit->vm, &unit->names, to_value(scope_mangle(unit->vm, unit->scope, name))));
}

/* The operation that is so many from the end, if it has this opcode and every path here runs it and those after it. */
static Operation *recent(const Unit *unit, size_t back, int opcode)
{
    Operation *operation =
        unit->operations.len >= unit->run_start + back ? &unit->operations.items[unit->operations.len - back] : NULL;

    return operation && operation->opcode == opcode ? operation : NULL;
}

/* The next operation starts the line that the first of them did. */
static void take_back(Unit *unit, size_t count)
{
    while (count--) {
        const Operation *last = &unit->operations.items[--unit->operations.len];

        unit->depth -= stack_effect(last->opcode, last->argument);
        unit->starts_line |= last->line != 0;
    }
}

void emit_end(Unit *unit)
{
    if (recent(unit, 1, BC_RETURN_VALUE))
        return;
    emit_constant(unit, NONE);
    emit_plain(unit, BC_RETURN_VALUE);
}

/* ---- Jumps ---- */

Label *label_new(Unit *unit)
{
    return arena_allocate(&unit->program->compilation.arena, sizeof(Label));
}

void label_place(Unit *unit, Label *label)
{
    bool falls_through = !recent(unit, 1, BC_JUMP_FORWARD) && !recent(unit, 1, BC_JUMP_ABSOLUTE);

    label->index = (int)unit->operations.len;
    if (!label->is_used)
        return;
    set_depth(unit, falls_through ? MAX(unit->depth, label->depth) : label->depth);
    unit->run_start = unit->operations.len;
}

Label *label_here(Unit *unit)
{
    Label *label = label_new(unit);

    *label = (Label){.depth = unit->depth, .is_used = true};
    label_place(unit, label);
    return label;
}

void emit_jump(Unit *unit, int opcode, Label *target)
{
    const Operation *constant = recent(unit, 1, BC_LOAD_CONST);

    if (opcode == BC_POP_JUMP_IF_FALSE && recent(unit, 1, BC_UNARY_NOT)) {
        take_back(unit, 1);
        opcode = BC_POP_JUMP_IF_TRUE;
    }
    target->is_used = true;
    target->depth = MAX(target->depth, unit->depth + jump_effect(opcode));
    if (opcode == BC_POP_JUMP_IF_FALSE && constant && value_truth(unit->vm, constant->constant))
        take_back(unit, 1);
    else if (!recent(unit, 1, BC_RETURN_VALUE) || (opcode != BC_JUMP_FORWARD && opcode != BC_JUMP_ABSOLUTE))
        add(unit, (Operation){opcode, .target = target});
}

/* ---- Constant operands ---- */

static bool ends_with_constants(const Unit *unit, size_t count, size_t skipped)
{
    for (size_t back = 1; back <= count; back++) {
        if (!recent(unit, skipped + back, BC_LOAD_CONST))
            return false;
    }
    return true;
}

static Value constant_from_end(const Unit *unit, size_t back)
{
    return unit->operations.items[unit->operations.len - back].constant;
}

typedef struct Folding {
    int opcode;
    BinaryOp op;
    Value left, right; /* `right` is EMPTY for a unary operator */
    Value result;
} Folding;

static void evaluate(Vm *vm, void *data)
{
    Folding *folding = data;

    if (folding->opcode == BC_BINARY_SUBSCR)
        folding->result = get_item(vm, folding->left, folding->right);
    else if (folding->right)
        folding->result = binary_op(vm, folding->op, folding->left, folding->right);
    else
        folding->result =
            unary_op(vm, folding->opcode == BC_UNARY_INVERT ? UNARY_INVERT : UNARY_NEGATIVE, folding->left);
}

static size_t constant_len(Value value)
{
    return is_str(value)     ? as_str(value)->length
           : is_bytes(value) ? as_bytes(value)->size
           : is_tuple(value) ? as_tuple(value)->len
                             : 0;
}

/* What raises, or gives something long, is left for run time. */
static void emit_folded(Unit *unit, Folding folding)
{
    Value error = protect(unit->vm, evaluate, &folding);

    if (error && !exception_is(unit->vm, error, EXC_Exception))
        rethrow(unit->vm, error);
    if (error || constant_len(folding.result) > MAX_FOLDED_LEN)
        return emit_plain(unit, folding.opcode);
    take_back(unit, folding.right ? 2 : 1);
    emit_constant(unit, folding.result);
}

void emit_unary(Unit *unit, int opcode)
{
    Operation *comparison = recent(unit, 1, BC_COMPARE_OP);

    if (opcode == BC_UNARY_NOT && comparison && comparison->argument >= COMPARE_IN &&
        comparison->argument <= COMPARE_IS_NOT)
        comparison->argument ^= 1;
    else if ((opcode == BC_UNARY_NEGATIVE || opcode == BC_UNARY_INVERT) && ends_with_constants(unit, 1, 0))
        emit_folded(unit, (Folding){opcode, .left = constant_from_end(unit, 1)});
    else
        emit_plain(unit, opcode);
}

void emit_binary(Unit *unit, AstBinaryOperator op, bool in_place)
{
#define BOTH(name)                          \
    {                                       \
        BC_BINARY_##name, BC_INPLACE_##name \
    }
    static const uint16_t
        classic_division[] = BOTH(DIVIDE),
        opcodes[][2] = {
            [AST_Add] = BOTH(ADD),         [AST_Sub] = BOTH(SUBTRACT),  [AST_Mult] = BOTH(MULTIPLY),
            [AST_Div] = BOTH(TRUE_DIVIDE), [AST_Mod] = BOTH(MODULO),    [AST_Pow] = BOTH(POWER),
            [AST_LShift] = BOTH(LSHIFT),   [AST_RShift] = BOTH(RSHIFT), [AST_BitOr] = BOTH(OR),
            [AST_BitXor] = BOTH(XOR),      [AST_BitAnd] = BOTH(AND),    [AST_FloorDiv] = BOTH(FLOOR_DIVIDE),
        };
#undef BOTH

    if (op == AST_Div && !(unit->program->compilation.flags & FUTURE_DIVISION))
        return emit_plain(unit, classic_division[in_place]);
    if (in_place || !ends_with_constants(unit, 2, 0) ||
        !is_worth_folding(op, constant_from_end(unit, 2), constant_from_end(unit, 1)))
        return emit_plain(unit, opcodes[op][in_place]);
    emit_folded(unit,
                (Folding){opcodes[op][0], binary_operator(op), constant_from_end(unit, 2), constant_from_end(unit, 1)});
}

/* An item of a unicode depends on the width of the CPython that runs the code. */
void emit_subscript(Unit *unit)
{
    Value container = ends_with_constants(unit, 2, 0) ? constant_from_end(unit, 2) : EMPTY;

    if (container && !is_unicode(container))
        emit_folded(unit, (Folding){BC_BINARY_SUBSCR, .left = container, .right = constant_from_end(unit, 1)});
    else
        emit_plain(unit, BC_BINARY_SUBSCR);
}

void emit_tuple(Unit *unit, size_t count)
{
    if (!ends_with_constants(unit, count, 0))
        return emit_op(unit, BC_BUILD_TUPLE, (int)count);

    Tuple *tuple = tuple_new(unit->vm, count);
    for (size_t i = 0; i < count; i++)
        tuple_set(unit->vm, tuple, i, constant_from_end(unit, count - i));
    take_back(unit, count);
    emit_constant(unit, to_value(tuple));
}

/* ---- Sequences that need not be built ---- */

void emit_compare(Unit *unit, AstComparison op)
{
    static const uint8_t numbers[] = {[AST_Lt] = 0,  [AST_LtE] = 1, [AST_Eq] = 2,    [AST_NotEq] = 3, [AST_Gt] = 4,
                                      [AST_GtE] = 5, [AST_In] = 6,  [AST_NotIn] = 7, [AST_Is] = 8,    [AST_IsNot] = 9};
    const Operation *list = recent(unit, 1, BC_BUILD_LIST);

    if (op >= AST_In && list && ends_with_constants(unit, (size_t)list->argument, 1)) {
        size_t count = (size_t)list->argument;

        take_back(unit, 1);
        emit_tuple(unit, count);
    }
    emit_op(unit, BC_COMPARE_OP, numbers[op]);
}

void emit_unpacking(Unit *unit, size_t count)
{
    const Operation *built =
        recent(unit, 1, BC_BUILD_TUPLE) ? recent(unit, 1, BC_BUILD_TUPLE) : recent(unit, 1, BC_BUILD_LIST);

    if (!built || (size_t)built->argument != count || count == 0 || count > 3)
        return emit_op(unit, BC_UNPACK_SEQUENCE, (int)count);
    take_back(unit, 1);
    if (count == 3)
        emit_plain(unit, BC_ROT_THREE);
    if (count >= 2)
        emit_plain(unit, BC_ROT_TWO);
}
