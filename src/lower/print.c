/* See print.h. Each line has the source line, the offset in the bytecode, the position, and the instruction. */
#include "lower/print.h"

#include "bytecode/tables.h"
#include "object/bytes.h"
#include "object/object.h"

typedef struct Printer {
    Vm *vm;
    Builder *out;
    const Routine *routine;
    const Instruction *pc;
    const char *separator;
} Printer;

static void add_operand(Printer *printer, Str *text)
{
    builder_add_format(printer->vm, printer->out, "%s%U", printer->separator, text);
    printer->separator = ", ";
}

static Str *register_name(Vm *vm, const Routine *routine, Register number)
{
    const Tuple *variables = routine->code->local_names;

    if (number < variables->len)
        return as_str(variables->items[number]);
    if (number >= routine->fixed_count)
        return str_format(vm, "%%%d", number - (int)routine->fixed_count);
    if (routine->has_namespace && number == routine->namespace)
        return NAME("%namespace");
    return str_format(vm, "%%fixed%d", number - (int)variables->len);
}

static void add_register(Printer *printer, Register number)
{
    if (number != NO_REGISTER)
        add_operand(printer, register_name(printer->vm, printer->routine, number));
}

static void add_value(Printer *printer, Value value)
{
    add_operand(printer, value ? value_repr(printer->vm, value) : static_name(printer->vm, "<empty>"));
}

static void add_target(Printer *printer, const char *role, int32_t distance)
{
    ptrdiff_t position = instruction_after(printer->pc, distance) - printer->routine->instructions;

    add_operand(printer, str_format(printer->vm, "%s @%td", role, position));
}

/* ---- Extensions ---- */

static void add_nothing(Printer *printer)
{
}

static void add_constant(Printer *printer)
{
    add_value(printer, EXTENSION(printer->pc, Constant)->value);
}

static void add_branch(Printer *printer)
{
    add_target(printer, "to", EXTENSION(printer->pc, Branch)->distance);
}

static void add_constant_branch(Printer *printer)
{
    add_value(printer, EXTENSION(printer->pc, ConstantBranch)->value);
    add_branch(printer);
}

static void add_fork(Printer *printer)
{
    add_target(printer, "on", EXTENSION(printer->pc, Fork)->onward);
    add_target(printer, "exit", EXTENSION(printer->pc, Fork)->exit);
}

static void add_global(Printer *printer)
{
    add_value(printer, to_value(EXTENSION(printer->pc, GlobalCache)->name));
}

static void add_attribute(Printer *printer)
{
    add_value(printer, to_value(EXTENSION(printer->pc, AttributeCache)->name));
}

static void add_super(Printer *printer)
{
    add_value(printer, to_value(EXTENSION(printer->pc, SuperCache)->name));
}

static void add_keywords(Printer *printer)
{
    if (EXTENSION(printer->pc, KeywordCache)->keywords)
        add_value(printer, to_value(EXTENSION(printer->pc, KeywordCache)->keywords));
}

static void add_function(Printer *printer)
{
    add_operand(printer, str_format(printer->vm, "<code %U>", EXTENSION(printer->pc, FunctionCache)->code->name));
}

static void add_helper_operand(Printer *printer)
{
    add_value(printer, EXTENSION(printer->pc, HelperCall)->operand);
}

static const struct {
    const char *name;
    void (*add_extension)(Printer *printer);
} opcodes[] = {
#define X(name, extension)                           \
    {#name, _Generic((extension *)NULL, Constant *   \
                     : add_constant, Branch *        \
                     : add_branch, ConstantBranch *  \
                     : add_constant_branch, Fork *   \
                     : add_fork, GlobalCache *       \
                     : add_global, AttributeCache *  \
                     : add_attribute, SuperCache *   \
                     : add_super, KeywordCache *     \
                     : add_keywords, FunctionCache * \
                     : add_function, HelperCall *    \
                     : add_helper_operand, default   \
                     : add_nothing)},
    OPCODES(X)
#undef X
};

/* ---- Operands ---- */

/* The fields that an instruction uses, where they are not "abc". Digits are the registers of its extension, `l` is its
 * list of registers, `n` is c as a number, and `h` is x as a helper. */
/* clang-format off */
static const char *const fields[OPCODE_COUNT] = {
    [OP_MOVE] = "ab", [OP_MOVE_TWO] = "abc0", [OP_CONSTANT] = "a", [OP_CHECK_BOUND] = "a", [OP_MAKE_CELL] = "a",
    [OP_COPY_CLOSURE] = "an", [OP_GET_CELL] = "ab", [OP_SET_CELL] = "ab", [OP_GET_GLOBAL] = "a", [OP_SET_GLOBAL] = "b",
    [OP_GET_NAME] = "a", [OP_SET_NAME] = "b", [OP_UNARY] = "ab", [OP_TRUTH] = "ab",
    [OP_JUMP] = "", [OP_JUMP_IF_TRUE] = "b", [OP_JUMP_IF_FALSE] = "b",
    [OP_GET_ATTR] = "ab", [OP_SET_ATTR] = "bc", [OP_GET_SLICE] = "abc0",
    [OP_BUILD_TUPLE] = "al", [OP_BUILD_LIST] = "al", [OP_LIST_APPEND] = "ab", [OP_UNPACK_PAIR] = "acb",
    [OP_UNPACK] = "lb", [OP_GET_ITER] = "ab", [OP_FOR_ITER] = "ab", [OP_LEAVE_LOOP] = "b",
    [OP_CALL_0] = "ab", [OP_CALL_1] = "ab0", [OP_CALL_2] = "ab01", [OP_CALL_3] = "ab012", [OP_CALL_4] = "ab0123",
    [OP_CALL_METHOD_1] = "abc0", [OP_CALL_METHOD_2] = "abc01", [OP_CALL_METHOD_3] = "abc012",
    [OP_CALL_METHOD_4] = "abc0123", [OP_CALL_LISTED] = "abl", [OP_RETURN] = "b", [OP_RETURN_K] = "",
    [OP_MAKE_FUNCTION] = "al", [OP_MAKE_GENERATOR] = "a", [OP_YIELD] = "ab", [OP_GET_AWAITABLE] = "ab",
    [OP_ARM] = "", [OP_PAUSE_HANDLING] = "", [OP_BEGIN_HANDLING] = "ab", [OP_END_HANDLING] = "b",
    [OP_CALL_LEN] = "ab0", [OP_CALL_TYPE] = "ab0", [OP_CALL_ISINSTANCE] = "ab01", [OP_CALL_APPEND] = "abc0",
    [OP_GET_ASYNC_NEXT] = "ab", [OP_END_ASYNC_FOR] = "b", [OP_END_THROW] = "ab", [OP_HELPER] = "hl",
};
/* clang-format on */

static const char *fields_of(const Instruction *pc)
{
    const char *name = opcodes[pc->op].name;
    bool is_jump = strncmp(name, "JUMP", 4) == 0;

    if (fields[pc->op])
        return fields[pc->op];
    if (pc->op == OP_RAISE)
        return pc->x == 0 ? "" : pc->x == 1 ? "b" : "bc";
    if (pc->op == OP_RERAISE)
        return pc->x ? "bc" : "b";
    if (pc->op == OP_CALL_UNPACKED)
        return pc->x ? "abc0" : "abc";
    if (strncmp(name, "K_", 2) == 0)
        return "ac";
    if (strcmp(name + strlen(name) - 2, "_K") == 0)
        return is_jump ? "b" : "ab";
    return is_jump ? "bc" : "abc";
}

static void add_field(Printer *printer, char field)
{
#define X(name) #name,
    static const char *const helpers[] = {HELPERS(X)};
#undef X
    const Instruction *pc = printer->pc;
    const Register *list = (const Register *)instruction_after(pc, (ptrdiff_t)opcode_size(pc->op));

    if (field >= 'a' && field <= 'c') {
        add_register(printer, field == 'a' ? pc->a : field == 'b' ? pc->b : pc->c);
    } else if (field == 'l') {
        for (int i = 0; i < pc->c; i++)
            add_register(printer, list[i]);
    } else if (field == 'n') {
        add_value(printer, small_int(pc->c));
    } else if (field == 'h') {
        add_operand(printer, static_name(printer->vm, helpers[pc->x]));
    } else {
        add_register(printer, EXTENSION(pc, FourRegisters)->at[field - '0']);
    }
}

static void print_instruction(Vm *vm, Builder *out, const Routine *routine, const Instruction *pc)
{
    enum { NAME_WIDTH = 20 };
    Printer printer = {vm, out, routine, pc, " "};
    const char *name = opcodes[pc->op].name;
    Str *title = pc->x && pc->op != OP_HELPER ? str_format(vm, "%s.%d", name, pc->x) : static_name(vm, name);

    builder_add_str(vm, out, title);
    builder_add_repeated(vm, out, ' ', NAME_WIDTH - MIN(title->size, NAME_WIDTH));
    for (const char *field = fields_of(pc); *field; field++)
        add_field(&printer, *field);
    opcodes[pc->op].add_extension(&printer);
    while (out->data[out->size - 1] == ' ')
        out->size--;
}

static const int *lines_by_offset(Vm *vm, const Code *code)
{
    int size = (int)code->bytecode->size, *lines = heap_payload(vm, (size + 1) * sizeof(int));
    LocationCursor cursor = {.line = code->first_line};

    for (int offset = 0; offset <= size; offset++) {
        while (cursor.end <= offset && code_next_location(code, &cursor))
            continue;
        lines[offset] = offset < cursor.end ? cursor.location.line : -1;
    }
    return lines;
}

void routine_print(Vm *vm, Builder *out, const Routine *routine)
{
    const Boundary *boundary = routine->boundaries, *last = boundary + routine->boundary_count - 1;
    const int *lines = lines_by_offset(vm, routine->code);
    int last_line = -1;

    builder_add_format(vm, out, "line offset  position  (%u registers)\n", routine->register_count);
    for (uint32_t position = 0; position < routine->word_count;) {
        const Instruction *pc = &routine->instructions[position];
        const Site *site = routine->site_count ? routine_site(routine, pc) : NULL;

        while (boundary < last && boundary[1].position <= position)
            boundary++;
        int line = lines[boundary->offset];
        builder_add_format(vm, out, line != last_line && line >= 0 ? "%4d" : "    ", line);
        last_line = line;
        builder_add_format(vm, out, " %6d  %8u  ", boundary->offset, position);
        print_instruction(vm, out, routine, pc);
        if (site && site->position == position && site->handler >= 0)
            builder_add_format(vm, out, "  ; handler @%u", routine->handlers[site->handler].position);
        builder_add_byte(vm, out, '\n');
        position += instruction_size(pc) / sizeof(Instruction);
    }
}
