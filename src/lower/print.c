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
#define X(name, extension, operands, flow)           \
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

static void add_field(Printer *printer, char operand)
{
#define X(name) #name,
    static const char *const helpers[] = {HELPERS(X)};
#undef X
    const Instruction *pc = printer->pc;
    Registers registers = instruction_registers(pc->op, pc, operand);

    for (size_t index = 0; index < registers.count; index++)
        add_register(printer, registers.at[index]);
    if (operand == 'n')
        add_value(printer, small_int(pc->c));
    else if (operand == 'h')
        add_operand(printer, static_name(printer->vm, helpers[pc->x]));
}

static void print_instruction(Vm *vm, Builder *out, const Routine *routine, const Instruction *pc)
{
    enum { NAME_WIDTH = 20 };
    Printer printer = {vm, out, routine, pc, " "};
    const char *name = opcodes[pc->op].name;
    Str *title = pc->x && pc->op != OP_HELPER ? str_format(vm, "%s.%d", name, pc->x) : static_name(vm, name);

    builder_add_str(vm, out, title);
    builder_add_repeated(vm, out, ' ', NAME_WIDTH - MIN(title->size, NAME_WIDTH));
    for (const char *field = instruction_operands(pc->op, pc); *field; field++)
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
        position += instruction_size(pc->op, pc) / sizeof(Instruction);
    }
}
