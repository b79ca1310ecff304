/* _opcode: what the opcode and dis modules ask about instructions.
 *
 * They list some that no code object holds: CPython's instrumented forms and its compiler's pseudo-instructions. */
#include "bytecode/python313.h"
#include "object/module.h"
#include "object/object.h"

enum { FIRST_INSTRUMENTED = 236, LAST_INSTRUMENTED = 254, FIRST_PSEUDO = 256, FIRST_SETUP = 264, SETUP_COUNT = 3 };

typedef struct PseudoRow {
    ArgumentKind argument;
    int effect, effect_on_jump;
} PseudoRow;

static const PseudoRow pseudo_rows[] = {
    {ARGUMENT_JUMP},          /* JUMP */
    {ARGUMENT_JUMP},          /* JUMP_NO_INTERRUPT */
    {ARGUMENT_LOCAL, 1, 1},   /* LOAD_CLOSURE */
    {ARGUMENT_NAME, 1, 1},    /* LOAD_METHOD */
    {ARGUMENT_NAME, -1, -1},  /* LOAD_SUPER_METHOD */
    {ARGUMENT_NAME, -1, -1},  /* LOAD_ZERO_SUPER_ATTR */
    {ARGUMENT_NAME, -1, -1},  /* LOAD_ZERO_SUPER_METHOD */
    {ARGUMENT_NONE},          /* POP_BLOCK */
    {ARGUMENT_NUMBER, 0, 2},  /* SETUP_CLEANUP */
    {ARGUMENT_NUMBER, 0, 1},  /* SETUP_FINALLY */
    {ARGUMENT_NUMBER, 0, 1},  /* SETUP_WITH */
    {ARGUMENT_LOCAL, -1, -1}, /* STORE_FAST_MAYBE_NULL */
};

static const PseudoRow *pseudo_row(ptrdiff_t opcode)
{
    return (size_t)(opcode - FIRST_PSEUDO) < COUNT_OF(pseudo_rows) ? &pseudo_rows[opcode - FIRST_PSEUDO] : NULL;
}

static bool is_valid(ptrdiff_t opcode)
{
    return bytecode_name((int)opcode) || pseudo_row(opcode) ||
           (opcode >= FIRST_INSTRUMENTED && opcode <= LAST_INSTRUMENTED);
}

static ArgumentKind argument_kind(const Arg *arg)
{
    const PseudoRow *pseudo = pseudo_row(arg[0].index);
    return pseudo ? pseudo->argument : bytecode_argument_kind((int)arg[0].index);
}

static Value opcode_is_valid(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_valid(arg[0].index));
}

static Value opcode_has_argument(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(argument_kind(arg) != ARGUMENT_NONE);
}

static Value opcode_has_constant(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(argument_kind(arg) == ARGUMENT_CONSTANT);
}

static Value opcode_has_name(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(argument_kind(arg) == ARGUMENT_NAME);
}

static Value opcode_has_jump(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(argument_kind(arg) == ARGUMENT_JUMP);
}

static Value opcode_has_cell(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(argument_kind(arg) == ARGUMENT_CELL);
}

static Value opcode_has_local(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(argument_kind(arg) == ARGUMENT_LOCAL);
}

static Value opcode_has_handler(Vm *vm, Value self, const Arg *arg)
{
    return bool_value((size_t)(arg[0].index - FIRST_SETUP) < SETUP_COUNT);
}

static Value opcode_stack_effect(Vm *vm, Value self, const Arg *arg)
{
    const PseudoRow *pseudo = pseudo_row(arg[0].index);
    int argument = arg[1].value == NONE ? 0 : to_c_int(vm, arg[1].value);

    if (arg[2].value != NONE && !is_bool(arg[2].value))
        raise_error(vm, EXC_ValueError, "stack_effect: jump must be False, True or None");
    if (!is_valid(arg[0].index) || argument < 0 || argument > INT32_MAX / 2)
        raise_error(vm, EXC_ValueError, "invalid opcode or oparg");
    if (pseudo)
        return small_int(arg[2].value == FALSE ? pseudo->effect : pseudo->effect_on_jump);
    return small_int(bytecode_stack_effect((int)arg[0].index, argument));
}

static Value list_of_names(Vm *vm, const char *const *names, size_t count)
{
    List *list = list_new(vm, count);

    for (size_t i = 0; i < count; i++)
        list_append(vm, list, to_value(static_name(vm, names[i])));
    return to_value(list);
}

#define QUOTED(name) #name,

static Value opcode_unary_intrinsics(Vm *vm, Value self, const Arg *arg)
{
    static const char *const names[] = {PYTHON313_INTRINSICS_1(QUOTED)};
    return list_of_names(vm, names, COUNT_OF(names));
}

static Value opcode_binary_intrinsics(Vm *vm, Value self, const Arg *arg)
{
    static const char *const names[] = {PYTHON313_INTRINSICS_2(QUOTED)};
    return list_of_names(vm, names, COUNT_OF(names));
}

static Value opcode_binary_operators(Vm *vm, Value self, const Arg *arg)
{
    static const char *const operators[][2] = {
        {"ADD", "+"},
        {"AND", "&"},
        {"FLOOR_DIVIDE", "//"},
        {"LSHIFT", "<<"},
        {"MATRIX_MULTIPLY", "@"},
        {"MULTIPLY", "*"},
        {"REMAINDER", "%"},
        {"OR", "|"},
        {"POWER", "**"},
        {"RSHIFT", ">>"},
        {"SUBTRACT", "-"},
        {"TRUE_DIVIDE", "/"},
        {"XOR", "^"},
    };
    List *list = list_new(vm, 2 * COUNT_OF(operators));

    for (int in_place = 0; in_place < 2; in_place++)
        for (size_t i = 0; i < COUNT_OF(operators); i++)
            list_append(vm, list,
                        TUPLE(vm, to_value(str_format(vm, in_place ? "NB_INPLACE_%s" : "NB_%s", operators[i][0])),
                              to_value(str_format(vm, in_place ? "%s=" : "%s", operators[i][1]))));
    return to_value(list);
}

static Value opcode_specialization_statistics(Vm *vm, Value self, const Arg *arg)
{
    return NONE;
}

static Value opcode_executor(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_RuntimeError, "Executors not available in this build");
}

static void opcode_populate(Vm *vm, Module *module)
{
    module_add_int(vm, module, "ENABLE_SPECIALIZATION", 0);
}

static const Method opcode_functions[] = {
    {"stack_effect(opcode: int, oparg = None, /, *, jump = None)", opcode_stack_effect,
     "How much the instruction changes the depth of the stack."},
    {"is_valid(opcode: int)", opcode_is_valid, "Whether the number is an opcode."},
    {"has_arg(opcode: int)", opcode_has_argument, "Whether the instruction uses its argument."},
    {"has_const(opcode: int)", opcode_has_constant, "Whether the argument is a constant."},
    {"has_name(opcode: int)", opcode_has_name, "Whether the argument is a name."},
    {"has_jump(opcode: int)", opcode_has_jump, "Whether the argument is a jump."},
    {"has_free(opcode: int)", opcode_has_cell, "Whether the argument is a cell or a free variable."},
    {"has_local(opcode: int)", opcode_has_local, "Whether the argument is a local variable."},
    {"has_exc(opcode: int)", opcode_has_handler, "Whether the instruction sets up an exception handler."},
    {"get_intrinsic1_descs()", opcode_unary_intrinsics, "The names of CALL_INTRINSIC_1's operations."},
    {"get_intrinsic2_descs()", opcode_binary_intrinsics, "The names of CALL_INTRINSIC_2's operations."},
    {"get_nb_ops()", opcode_binary_operators, "The name and symbol of each of BINARY_OP's operations."},
    {"get_specialization_stats()", opcode_specialization_statistics, "None: bytecode is never specialised."},
    {"get_executor(code, offset: int)", opcode_executor, "Raise RuntimeError: bytecode has no executors."},
    {0},
};

const ModuleSpec opcode_module = {
    .name = "_opcode",
    .doc = "Facts about the instructions of Python 3.13's bytecode.",
    .functions = opcode_functions,
    .populate = opcode_populate,
};
