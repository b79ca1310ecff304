/* The record as lines for a person to read. */
#include "object/object.h"
#include "watch/event.h"

enum { MAX_INDENT = 20, INSTRUCTION_WIDTH = 44 };

static void add_offset(Vm *vm, Builder *out, const char *before, int offset)
{
    if (offset != NO_OFFSET)
        builder_add_format(vm, out, "%s%d", before, offset);
}

static void add_stacks(Vm *vm, Builder *out, const Stacks *stacks)
{
    builder_add_text(vm, out, stacks->omitted ? "[..., " : "[");
    for (size_t i = 0; i < stacks->values.len; i++) {
        const Str *value = stacks->values.items[i];
        builder_add_format(vm, out, "%s%U", i ? ", " : "", value ? value : NAME("NULL"));
    }
    builder_add_byte(vm, out, ']');
    for (size_t i = 0; i < stacks->blocks.len; i++) {
        builder_add_format(vm, out, "%s%s", i ? ", " : "  blocks: ", stacks->blocks.items[i].kind);
        add_offset(vm, out, " to ", stacks->blocks.items[i].handler);
    }
}

static void add_instruction(Vm *vm, Builder *out, const Event *event)
{
    const Listed *listed = event->instruction;
    const BytecodeInstruction *instruction = &listed->instruction;

    if (listed->location.line >= 0)
        builder_add_format(vm, out, "%4d %4d ", listed->location.line, instruction->offset);
    else
        builder_add_format(vm, out, "  -- %4d ", instruction->offset);

    size_t start = out->size;
    builder_add_text(vm, out, opcode_name(instruction->opcode));
    if (instruction->kind != ARGUMENT_NONE)
        builder_add_format(vm, out, " %d", instruction->argument);
    if (listed->detail)
        builder_add_format(vm, out, " (%U)", listed->detail);
    builder_add_repeated(vm, out, ' ', INSTRUCTION_WIDTH - MIN(out->size - start, INSTRUCTION_WIDTH - 1));
    add_stacks(vm, out, &event->stacks);
}

static void add_call(Vm *vm, Builder *out, const Event *event)
{
    const Code *code = event->frame->listing->code;
    Value name, value;

    builder_add_format(vm, out, " %U(", code->qualified_name);
    for (size_t at = 0, i = 0; dict_next(event->names, &at, &name, &value); i++)
        builder_add_format(vm, out, "%s%U=%U", i ? ", " : "", as_str(name), as_str(value));
    builder_add_format(vm, out, ") at %U:%d", code->filename, code->first_line);
}

static void add_transfer(Vm *vm, Builder *out, const Event *event)
{
    bool enters = event->kind == EVENT_CALL || event->kind == EVENT_RESUME;

    builder_add_format(vm, out, "%s %s",
                       enters                       ? "->"
                       : event->kind == EVENT_RAISE ? "!!"
                                                    : "<-",
                       event_name(event->kind));
    if (event->kind == EVENT_CALL)
        add_call(vm, out, event);
    if (event->value)
        builder_add_format(vm, out, " %U", event->value);
    if (event->exception)
        builder_add_format(vm, out, "%s %U", enters ? " by throwing" : "", event->exception);
    if (event->kind == EVENT_RAISE)
        add_offset(vm, out, ", to the handler at ", event->handler);
    if (enters && event->frame->thread > 1)
        builder_add_format(vm, out, " in thread %d", event->frame->thread);
}

/* A name may hold anything, and must not move the cursor or start a line. */
static void add_printable(Vm *vm, Builder *out, const Builder *line)
{
    for (size_t i = 0; i < line->size; i++) {
        uint8_t byte = (uint8_t)line->data[i];

        if (byte < ' ' || byte == 0x7f)
            builder_add_escape(vm, out, byte);
        else
            builder_add_byte(vm, out, byte);
    }
}

void text_add_event(Vm *vm, Builder *out, const Event *event)
{
    const Shown *frame = event->frame;
    Builder line;

    builder_start(&line);
    builder_add_repeated(vm, &line, ' ', 2 * (size_t)MIN(frame->depth, MAX_INDENT));
    builder_add_format(vm, &line, "%U #%llu ", frame->listing->code->name, (unsigned long long)frame->number);
    if (event->kind == EVENT_INSTRUCTION)
        add_instruction(vm, &line, event);
    else
        add_transfer(vm, &line, event);
    add_printable(vm, out, &line);
    builder_add_byte(vm, out, '\n');
}
