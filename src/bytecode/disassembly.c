/* See disassembly.h. There are two layouts: up to 3.12 each line has its offset, and from 3.13 targets have labels. */
#include "bytecode/disassembly.h"

#include "bytecode/argument_text.h"
#include "heap/interrupt.h"
#include "object/bytes.h"
#include "object/object.h"

static bool uses_labels(const Code *code)
{
    return code->version->number >= 313;
}

static bool next_instruction(const Code *code, BytecodeInstruction *at)
{
    return bytecode_next(code->version, code->bytecode->data, code->bytecode->size, at);
}

/* ---- Labels ---- */

static int label_at(const Disassembly *disassembly, int offset)
{
    return (size_t)offset <= disassembly->code->bytecode->size ? disassembly->labels[offset] : 0;
}

static void mark_label(Disassembly *disassembly, int offset)
{
    if ((size_t)offset <= disassembly->code->bytecode->size)
        disassembly->labels[offset] = 1;
}

static void find_labels(Vm *vm, Disassembly *disassembly)
{
    const Code *code = disassembly->code;
    ExceptionRange range;

    disassembly->labels = heap_payload(vm, (code->bytecode->size + 1) * sizeof(int));
    for (BytecodeInstruction at = {0}; next_instruction(code, &at);)
        mark_label(disassembly, at.target);
    for (size_t position = 0; code_next_exception_range(code, &position, &range);) {
        mark_label(disassembly, range.target);
        if (uses_labels(code)) {
            mark_label(disassembly, range.start);
            mark_label(disassembly, range.end);
        }
    }
    for (size_t offset = 0; offset <= code->bytecode->size; offset++) {
        if (disassembly->labels[offset])
            disassembly->labels[offset] = ++disassembly->label_count;
    }
}

/* ---- Instructions ---- */

static Str *detail_of(Vm *vm, const Disassembly *disassembly, const BytecodeInstruction *at)
{
    const Code *code = disassembly->code;

    if (at->kind == ARGUMENT_JUMP && uses_labels(code) && label_at(disassembly, at->target))
        return str_format(vm, "%s L%d", at->opcode == BC_END_ASYNC_FOR ? "from" : "to",
                          label_at(disassembly, at->target));
    if (at->kind != ARGUMENT_CONSTANT)
        return instruction_argument_text(vm, code, at);
    if ((size_t)at->argument >= code->constants->len || (at->opcode == BC_KW_NAMES && code->version->number == 311))
        return NULL;
    return value_repr(vm, code->constants->items[at->argument]);
}

/* Before 3.13, bytecode that has no line continues the line before it. */
static void find_lines(Disassembly *disassembly)
{
    const Code *code = disassembly->code;
    LocationCursor cursor = {.line = code->first_line};
    int64_t last_line = INT64_MIN;

    for (size_t i = 0; i < disassembly->instructions.len; i++) {
        ListedInstruction *listed = &disassembly->instructions.items[i];

        while (cursor.end <= listed->at.offset && code_next_location(code, &cursor))
            continue;
        bool is_covered = listed->at.offset < cursor.end;
        listed->location = is_covered ? cursor.location : (Location){-1, -1, -1, -1};

        int line = listed->location.line;
        listed->starts_line = is_covered && line != last_line && (line != -1 || uses_labels(code));
        if (listed->starts_line)
            last_line = line;
    }
}

Disassembly disassemble(Vm *vm, Code *code)
{
    Disassembly disassembly = {code};

    code_load(vm, code);
    find_labels(vm, &disassembly);
    for (BytecodeInstruction at = {0}; next_instruction(code, &at);) {
        Str *name =
            at.opcode == BC_UNKNOWN ? str_format(vm, "<%d>", at.number) : static_name(vm, opcode_name(at.opcode));

        vector_push(vm, &disassembly.instructions,
                    (ListedInstruction){at, name, detail_of(vm, &disassembly, &at),
                                        .label = label_at(&disassembly, at.offset)});
    }
    find_lines(&disassembly);
    return disassembly;
}

/* ---- Printing ---- */

enum { NAME_WIDTH = 20, ARGUMENT_WIDTH = 5 };

typedef struct Layout {
    int line_width;  /* 0 if there is no such column */
    int place_width; /* of the offset or the label */
} Layout;

static int digit_count(int64_t number)
{
    int count = 1;

    for (; number >= 10; number /= 10)
        count++;
    return count;
}

static Layout layout_of(const Disassembly *disassembly)
{
    const Code *code = disassembly->code;
    int last_line = uses_labels(code) ? 0 : -1, least_width = 3;
    bool has_lines = false;

    if (code->version->number < 307)
        return (Layout){3, 4};
    for (size_t i = 0; i < disassembly->instructions.len; i++) {
        const ListedInstruction *listed = &disassembly->instructions.items[i];

        if (listed->starts_line && listed->location.line == -1)
            least_width = 4;
        if (listed->location.line > last_line) {
            last_line = listed->location.line;
            has_lines = true;
        }
    }
    return (Layout){
        has_lines ? MAX(least_width, digit_count(last_line)) : 0,
        uses_labels(code) ? 4 + digit_count(disassembly->label_count)
                          : MAX(4, digit_count((int64_t)code->bytecode->size - 2)),
    };
}

static void add_spaces(Vm *vm, Builder *out, int count)
{
    builder_add_repeated(vm, out, ' ', (size_t)MAX(count, 0));
}

static void add_right_aligned(Vm *vm, Builder *out, const Str *text, int width)
{
    add_spaces(vm, out, width - (int)text->length);
    builder_add_str(vm, out, text);
}

static void print_line_number(Vm *vm, Builder *out, const ListedInstruction *listed, int width)
{
    int line = listed->location.line;

    if (listed->starts_line && listed->at.offset)
        builder_add_byte(vm, out, '\n');
    add_right_aligned(vm, out,
                      !listed->starts_line ? NAME("")
                      : line == -1         ? NAME("--")
                                           : str_format(vm, "%d", line),
                      width);
    builder_add_byte(vm, out, ' ');
}

static void print_place(Vm *vm, Builder *out, const Code *code, const ListedInstruction *listed, int width, int current)
{
    const char *arrow = current >= listed->at.offset && current < listed->at.end ? "-->" : "   ";

    if (uses_labels(code)) {
        add_right_aligned(vm, out, listed->label ? str_format(vm, "L%d:", listed->label) : NAME(""), width);
        builder_add_format(vm, out, " %s ", arrow);
    } else {
        builder_add_format(vm, out, "%s %s ", arrow, listed->label ? ">>" : "  ");
        add_right_aligned(vm, out, str_format(vm, "%d ", listed->at.offset), width + 1);
    }
}

static void print_operation(Vm *vm, Builder *out, const Code *code, const ListedInstruction *listed)
{
    int room = NAME_WIDTH - (int)listed->name->length;
    bool has_argument = listed->at.kind != ARGUMENT_NONE;

    builder_add_str(vm, out, listed->name);
    if (has_argument || code->version->family == FAMILY_27)
        add_spaces(vm, out, room);
    if (has_argument) {
        builder_add_byte(vm, out, ' ');
        add_right_aligned(vm, out, str_format(vm, "%d", listed->at.argument),
                          ARGUMENT_WIDTH + (uses_labels(code) ? MIN(room, 0) : 0));
    }
    if (listed->detail && (listed->detail->size || code->version->family == FAMILY_27))
        builder_add_format(vm, out, " (%U)", listed->detail);
    builder_add_byte(vm, out, '\n');
}

static void print_exception_table(Vm *vm, Builder *out, const Disassembly *disassembly)
{
    const Code *code = disassembly->code;
    ExceptionRange range;
    size_t position = 0;

    for (bool is_first = true; code_next_exception_range(code, &position, &range); is_first = false) {
        if (is_first)
            builder_add_text(vm, out, "ExceptionTable:\n");
        if (uses_labels(code))
            builder_add_format(vm, out, "  L%d to L%d -> L%d", label_at(disassembly, range.start),
                               label_at(disassembly, range.end), label_at(disassembly, range.target));
        else
            builder_add_format(vm, out, "  %d to %d -> %d", range.start, range.end - 2, range.target);
        builder_add_format(vm, out, " [%d]%s\n", range.depth, range.pushes_offset ? " lasti" : "");
    }
}

void disassembly_print(Vm *vm, Builder *out, const Disassembly *disassembly, int current)
{
    Layout layout = layout_of(disassembly);

    for (size_t i = 0; i < disassembly->instructions.len; i++) {
        const ListedInstruction *listed = &disassembly->instructions.items[i];

        if (layout.line_width)
            print_line_number(vm, out, listed, layout.line_width);
        print_place(vm, out, disassembly->code, listed, layout.place_width, current);
        print_operation(vm, out, disassembly->code, listed);
    }
    print_exception_table(vm, out, disassembly);
}

/* ---- Nested code ---- */

/* marshal's references let a small file name the same code any number of times. */
static void gather_code(Vm *vm, Numbering *found, Code *code)
{
    if (numbering_find(vm, found, to_value(code)) >= 0)
        return;
    vm_descend(vm);
    code_load(vm, code);
    numbering_add(vm, found, to_value(code));
    for (size_t i = 0; i < code->constants->len; i++) {
        if (is_code(code->constants->items[i]))
            gather_code(vm, found, as_code(code->constants->items[i]));
    }
}

Numbering code_number_descendants(Vm *vm, Code *code)
{
    Numbering found = {0};

    gather_code(vm, &found, code);
    return found;
}
