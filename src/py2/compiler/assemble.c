/* A unit's tables of names, and its code object. */
#include "object/builder.h"
#include "object/bytes.h"
#include "py2/compiler/generating.h"

enum { CODE_NO_CELLS = 0x40, MAX_SHORT_ARGUMENT = 0xffff, MAX_LINE_STEP = 255 };

/* ---- Names ---- */

static void add_sorted(Vm *vm, Numbering *numbering, List *names)
{
    list_sort(vm, names, NONE, false);
    for (size_t i = 0; i < names->len; i++)
        numbering_add(vm, numbering, names->items[i]);
}

void unit_begin(Unit *unit, Program *program, const Scope *scope)
{
    Vm *vm = program->compilation.vm;
    List *cells = list_new(vm, 0), *captured = list_new(vm, 0);

    *unit = (Unit){vm, program, scope, .constants = {.by_content = true}};
    for (size_t i = 0; i < scope->symbols.len && scope->symbols.items[i]->flags & SYMBOL_PARAMETER; i++)
        numbering_add(vm, &unit->variables, to_value(scope->symbols.items[i]->name));
    for (size_t i = 0; i < scope->cells.len; i++)
        list_append(vm, cells, scope->cells.values[i]);
    for (size_t i = 0; i < scope->captured.len; i++)
        list_append(vm, captured, to_value(((const Symbol *)scope->captured.values[i])->name));
    add_sorted(vm, &unit->cells, cells);
    add_sorted(vm, &unit->cells, captured);
}

/* ---- Jumps ---- */

static bool is_plain_jump(int opcode)
{
    return opcode == BC_JUMP_FORWARD || opcode == BC_JUMP_ABSOLUTE;
}

static bool jumps_if_true(int opcode)
{
    return opcode == BC_JUMP_IF_TRUE_OR_POP || opcode == BC_POP_JUMP_IF_TRUE;
}

static bool keeps_condition(int opcode)
{
    return opcode == BC_JUMP_IF_TRUE_OR_POP || opcode == BC_JUMP_IF_FALSE_OR_POP;
}

static bool tests_condition(int opcode)
{
    return keeps_condition(opcode) || opcode == BC_POP_JUMP_IF_TRUE || opcode == BC_POP_JUMP_IF_FALSE;
}

/* `and` and `or` ask for the truth of a value once, though its jump leads to another test. */
static void skip_second_tests(Unit *unit, Operation *jump)
{
    for (const Operation *next; keeps_condition(jump->opcode) &&
                                tests_condition((next = &unit->operations.items[jump->target->index])->opcode);) {
        if (jumps_if_true(jump->opcode) == jumps_if_true(next->opcode)) {
            jump->opcode = next->opcode;
            jump->target = next->target;
        } else {
            Label *after = label_new(unit);

            after->index = jump->target->index + 1;
            jump->opcode = jumps_if_true(jump->opcode) ? BC_POP_JUMP_IF_TRUE : BC_POP_JUMP_IF_FALSE;
            jump->target = after;
        }
    }
}

static void shorten_jump(Unit *unit, Operation *jump)
{
    skip_second_tests(unit, jump);

    const Operation *next = &unit->operations.items[jump->target->index];
    bool may_go_back = is_plain_jump(jump->opcode) || tests_condition(jump->opcode) || jump->opcode == BC_CONTINUE_LOOP;

    if (is_plain_jump(jump->opcode) && next->opcode == BC_RETURN_VALUE) {
        *jump = (Operation){BC_RETURN_VALUE, .line = jump->line};
    } else if (is_plain_jump(next->opcode) && (may_go_back || next->target->index > jump - unit->operations.items)) {
        jump->opcode = is_plain_jump(jump->opcode) ? BC_JUMP_ABSOLUTE : jump->opcode;
        jump->target = next->target;
    }
}

/* ---- Bytes ---- */

typedef struct Encoding {
    const BytecodeVersion *version;
    uint8_t numbers[BC_COUNT];
} Encoding;

static const OpcodeRow *row_of(const Encoding *encoding, const Operation *operation)
{
    return &encoding->version->opcodes[encoding->numbers[operation->opcode]];
}

static int size_of(const Encoding *encoding, const Operation *operation)
{
    return row_of(encoding, operation)->argument == ARGUMENT_NONE ? 1
           : operation->argument > MAX_SHORT_ARGUMENT             ? 6
                                                                  : 3;
}

/* One pass. True if a jump has grown, so that another is needed. */
static bool place_operations(Unit *unit, const Encoding *encoding)
{
    Operation *operations = unit->operations.items, *end = operations + unit->operations.len;
    bool has_grown = false;
    int offset = 0;

    for (Operation *operation = operations; operation < end; offset += size_of(encoding, operation++))
        operation->offset = offset;
    for (Operation *jump = operations; jump < end; jump++) {
        if (jump->target) {
            int size = size_of(encoding, jump),
                base = row_of(encoding, jump)->jump == JUMP_FORWARD ? jump->offset + size : 0;

            jump->argument = operations[jump->target->index].offset - base;
            has_grown |= size_of(encoding, jump) != size;
        }
    }
    return has_grown;
}

static void add_instruction(Vm *vm, Builder *out, int number, int argument)
{
    builder_add(vm, out, (uint8_t[]){(uint8_t)number, (uint8_t)argument, (uint8_t)(argument >> 8)}, 3);
}

static Bytes *encode_operations(Unit *unit, const BytecodeVersion *version)
{
    Vm *vm = unit->vm;
    Encoding encoding = {version};
    Builder out;

    for (int number = 0; number < 256; number++) {
        if (version->opcodes[number].exists)
            encoding.numbers[version->opcodes[number].opcode] = (uint8_t)number;
    }
    while (place_operations(unit, &encoding))
        vm_poll(vm);
    builder_start(&out);
    for (size_t i = 0; i < unit->operations.len; i++) {
        const Operation *operation = &unit->operations.items[i];

        if (operation->argument > MAX_SHORT_ARGUMENT)
            add_instruction(vm, &out, encoding.numbers[BC_EXTENDED_ARG], operation->argument >> 16);
        if (size_of(&encoding, operation) == 1)
            builder_add_byte(vm, &out, encoding.numbers[operation->opcode]);
        else
            add_instruction(vm, &out, encoding.numbers[operation->opcode], operation->argument);
    }
    return builder_to_bytes(vm, &out);
}

/* co_lnotab: pairs of steps in the offset and in the line, which can only go forwards. */
static Bytes *encode_lines(const Unit *unit, int line)
{
    Vm *vm = unit->vm;
    int offset = 0;
    Builder out;

    builder_start(&out);
    for (size_t i = 0; i < unit->operations.len; i++) {
        const Operation *start = &unit->operations.items[i];

        while (start->line && (offset < start->offset || line < start->line)) {
            int bytes = MIN(start->offset - offset, MAX_LINE_STEP);
            int lines = offset + bytes < start->offset ? 0 : MIN(MAX(start->line - line, 0), MAX_LINE_STEP);

            builder_add(vm, &out, (uint8_t[]){(uint8_t)bytes, (uint8_t)lines}, 2);
            offset += bytes;
            line += lines;
        }
    }
    return builder_to_bytes(vm, &out);
}

/* ---- The code object ---- */

static int flags_of(const Unit *unit, const Node *parameters)
{
    const Scope *scope = unit->scope;
    int flags = (unit->program->compilation.flags & FUTURE_FLAGS) | (unit->cells.len ? 0 : CODE_NO_CELLS);

    if (scope->kind != SCOPE_MODULE)
        flags |= CODE_NEW_LOCALS;
    if (scope->kind == SCOPE_FUNCTION)
        flags |= (scope->opening_reasons ? 0 : CODE_OPTIMIZED) | (scope->is_nested ? CODE_NESTED : 0) |
                 (scope->is_generator ? CODE_GENERATOR : 0);
    if (parameters)
        flags |= (parameters->arguments.vararg ? CODE_VARIADIC : 0) |
                 (parameters->arguments.kwarg ? CODE_VARIADIC_KEYWORDS : 0);
    return flags;
}

static int first_line_of(const Unit *unit)
{
    if (unit->scope->kind != SCOPE_MODULE)
        return unit->scope->node->span.line;
    return MAX(unit->operations.items[0].line, 1);
}

static Tuple *tuple_of(Vm *vm, const Numbering *numbering, size_t start, size_t end)
{
    Tuple *tuple = tuple_new(vm, end - start);

    for (size_t i = start; i < end; i++)
        tuple_set(vm, tuple, i - start, numbering->values[i]);
    return tuple;
}

Code *unit_assemble(Unit *unit, Str *name, const Node *parameters)
{
    Vm *vm = unit->vm;
    size_t own_cells = unit->scope->cells.len;

    emit_end(unit);
    for (Operation *operation = unit->operations.items; operation < unit->operations.items + unit->operations.len;
         operation++) {
        if (operation->target)
            shorten_jump(unit, operation);
        else if (operation->opcode == BC_LOAD_CONST)
            operation->argument = numbering_add(vm, &unit->constants, operation->constant);
    }

    const BytecodeVersion *version = version_numbered(207);
    Bytes *bytecode = encode_operations(unit, version);
    Code parts = {
        .name = name,
        .qualified_name = name,
        .filename = unit->program->text->source.filename,
        .bytecode = bytecode,
        .constants = tuple_of(vm, &unit->constants, 0, unit->constants.len),
        .names = tuple_of(vm, &unit->names, 0, unit->names.len),
        .line_table = encode_lines(unit, first_line_of(unit)),
        .exception_table = bytes_new(vm, NULL, 0),
        .version = version,
        .argument_count = parameters ? (int)parameters->arguments.args->len : unit->scope->kind == SCOPE_FUNCTION,
        .stack_size = unit->max_depth,
        .flags = flags_of(unit, parameters),
        .first_line = first_line_of(unit),
    };

    code_set_variables(vm, &parts, tuple_of(vm, &unit->variables, 0, unit->variables.len),
                       tuple_of(vm, &unit->cells, 0, own_cells),
                       tuple_of(vm, &unit->cells, own_cells, unit->cells.len));
    return code_new(vm, &parts);
}
