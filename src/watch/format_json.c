/* The record as JSON Lines. The fields are a promise: more may come, but none may go or change its meaning. */
#include <stdio.h>

#include "base/utf8.h"
#include "object/bytes.h"
#include "object/object.h"
#include "watch/event.h"

const char *event_name(EventKind kind)
{
    static const char *const names[] = {
#define X(NAME, name) #name,
        EVENT_KINDS(X)
#undef X
    };
    return names[kind];
}

char *json_escape(char *out, const char *text, size_t size)
{
    for (const char *end = text + size; text < end;) {
        uint8_t byte = (uint8_t)*text;
        bool starts_surrogate = byte == 0xed && end - text >= 3 && (uint8_t)text[1] >= 0xa0;

        if (byte == '"' || byte == '\\' || byte == '\n') {
            *out++ = '\\';
            *out++ = (char)(byte == '\n' ? 'n' : byte);
            text++;
        } else if (byte < ' ' || starts_surrogate) {
            char escape[MAX_JSON_GROWTH + 1];
            snprintf(escape, sizeof escape, "\\u%04x", (uint16_t)utf8_decode(&text));
            out = mempcpy(out, escape, MAX_JSON_GROWTH);
        } else {
            *out++ = *text++;
        }
    }
    return out;
}

/* ---- Pieces ---- */

static void add_separator(Vm *vm, Builder *out)
{
    if (!strchr("[{:", out->data[out->size - 1]))
        builder_add_byte(vm, out, ',');
}

static void add_key(Vm *vm, Builder *out, const char *key)
{
    add_separator(vm, out);
    builder_add_format(vm, out, "\"%s\":", key);
}

static void add_quoted(Vm *vm, Builder *out, const char *text, size_t size)
{
    add_separator(vm, out);

    char *at = builder_reserve(vm, out, heap_array_size(vm, size + 1, MAX_JSON_GROWTH));
    *at = '"';
    at = json_escape(at + 1, text, size);
    *at = '"';
    out->size = (size_t)(at + 1 - out->data);
}

static void add_item(Vm *vm, Builder *out, const char *json)
{
    add_separator(vm, out);
    builder_add_text(vm, out, json);
}

static void add_str(Vm *vm, Builder *out, const Str *str)
{
    if (str)
        add_quoted(vm, out, str->data, str->size);
    else
        add_item(vm, out, "null");
}

static void put_str(Vm *vm, Builder *out, const char *key, const Str *str)
{
    add_key(vm, out, key);
    add_str(vm, out, str);
}

static void put_text(Vm *vm, Builder *out, const char *key, const char *text)
{
    add_key(vm, out, key);
    add_quoted(vm, out, text, strlen(text));
}

/* A negative number stands for none. */
static void put_number(Vm *vm, Builder *out, const char *key, int64_t number)
{
    add_key(vm, out, key);
    builder_add_format(vm, out, number < 0 ? "null" : "%lld", (long long)number);
}

static void begin_list(Vm *vm, Builder *out, const char *key)
{
    add_key(vm, out, key);
    builder_add_byte(vm, out, '[');
}

static void begin_line(Vm *vm, Builder *out, const char *event)
{
    builder_add_format(vm, out, "{\"event\":\"%s\"", event);
}

static void end_line(Vm *vm, Builder *out)
{
    builder_add_text(vm, out, "}\n");
}

/* ---- Code ---- */

void json_add_start(Vm *vm, Builder *out, const WatchOptions *options)
{
    begin_line(vm, out, "start");
    put_number(vm, out, "format", 1);
    put_text(vm, out, "krait", KRAIT_VERSION);
    put_number(vm, out, "limit", options->step_limit ? (int64_t)options->step_limit : -1);
    end_line(vm, out);
}

static void put_instruction(Vm *vm, Builder *out, const Listed *listed)
{
    const BytecodeInstruction *instruction = &listed->instruction;

    put_number(vm, out, "line", listed->location.line);
    put_number(vm, out, "offset", instruction->offset);
    put_text(vm, out, "opname", opcode_name(instruction->opcode));
    put_number(vm, out, "arg", instruction->kind == ARGUMENT_NONE ? -1 : instruction->argument);
    put_str(vm, out, "argrepr", listed->detail ? listed->detail : vm->roots.empty_str);
}

static const char *variable_kind(const Code *code, size_t index)
{
    int kind = (uint8_t)code->local_kinds->data[index];

    return kind & LOCAL_FREE ? "free" : kind & LOCAL_CELL ? "cell" : "local";
}

static const char *code_kind(const Code *code)
{
    if (code->flags & (CODE_COROUTINE | CODE_ASYNC_GENERATOR))
        return code->flags & CODE_COROUTINE ? "coroutine" : "async generator";
    return code->flags & CODE_GENERATOR ? "generator" : "plain";
}

void json_add_code(Vm *vm, Builder *out, const Listing *listing)
{
    const Code *code = listing->code;

    begin_line(vm, out, "code");
    put_number(vm, out, "code", listing->number);
    put_str(vm, out, "function", code->qualified_name);
    put_str(vm, out, "file", code->filename);
    put_number(vm, out, "line", code->first_line);
    put_text(vm, out, "python", code->version->name);
    put_text(vm, out, "kind", code_kind(code));
    put_number(vm, out, "flags", code->flags);
    begin_list(vm, out, "variables");
    for (size_t i = 0; i < code->local_names->len; i++) {
        add_item(vm, out, "{");
        put_str(vm, out, "name", as_str(code->local_names->items[i]));
        put_text(vm, out, "kind", variable_kind(code, i));
        builder_add_byte(vm, out, '}');
    }
    builder_add_byte(vm, out, ']');
    begin_list(vm, out, "instructions");
    for (size_t i = 0; i < listing->instructions.len; i++) {
        const Listed *listed = &listing->instructions.items[i];

        add_item(vm, out, "{");
        put_instruction(vm, out, listed);
        put_number(vm, out, "target", listed->instruction.target);
        put_number(vm, out, "end_line", listed->location.end_line);
        put_number(vm, out, "column", listed->location.column);
        put_number(vm, out, "end_column", listed->location.end_column);
        builder_add_byte(vm, out, '}');
    }
    builder_add_byte(vm, out, ']');
    end_line(vm, out);
}

void json_add_source(Vm *vm, Builder *out, const Str *filename, Span text)
{
    begin_line(vm, out, "source");
    put_str(vm, out, "file", filename);
    add_key(vm, out, "text");
    add_quoted(vm, out, text.data, text.size);
    end_line(vm, out);
}

/* ---- Events ---- */

static void put_stacks(Vm *vm, Builder *out, const Stacks *stacks)
{
    begin_list(vm, out, "stack");
    for (size_t i = 0; i < stacks->values.len; i++)
        add_str(vm, out, stacks->values.items[i]);
    builder_add_byte(vm, out, ']');
    if (stacks->omitted)
        put_number(vm, out, "omitted", (int64_t)stacks->omitted);
    if (!stacks->has_blocks)
        return;
    begin_list(vm, out, "blocks");
    for (size_t i = 0; i < stacks->blocks.len; i++) {
        add_item(vm, out, "{");
        put_text(vm, out, "kind", stacks->blocks.items[i].kind);
        put_number(vm, out, "handler", stacks->blocks.items[i].handler);
        put_number(vm, out, "level", stacks->blocks.items[i].depth);
        builder_add_byte(vm, out, '}');
    }
    builder_add_byte(vm, out, ']');
}

static void put_names(Vm *vm, Builder *out, const char *key, const Dict *names)
{
    Value name, value;

    add_key(vm, out, key);
    builder_add_byte(vm, out, '{');
    for (size_t at = 0; dict_next(names, &at, &name, &value);) {
        add_str(vm, out, as_str(name));
        builder_add_byte(vm, out, ':');
        add_str(vm, out, value == NONE ? NULL : as_str(value));
    }
    builder_add_byte(vm, out, '}');
}

void json_add_event(Vm *vm, Builder *out, const Event *event)
{
    const Shown *frame = event->frame;

    begin_line(vm, out, event_name(event->kind));
    put_number(vm, out, "frame", (int64_t)frame->number);
    put_str(vm, out, "function", frame->listing->code->qualified_name);
    if (event->kind == EVENT_CALL || event->kind == EVENT_RESUME) {
        put_number(vm, out, "code", frame->listing->number);
        put_number(vm, out, "caller", frame->caller ? (int64_t)frame->caller->number : -1);
        put_number(vm, out, "thread", frame->thread);
    }
    if (event->kind == EVENT_INSTRUCTION) {
        put_instruction(vm, out, event->instruction);
        put_stacks(vm, out, &event->stacks);
    }
    if (event->names)
        put_names(vm, out, event->kind == EVENT_CALL ? "arguments" : "changed", event->names);
    if (event->value)
        put_str(vm, out, "value", event->value);
    if (event->exception)
        put_str(vm, out, "exception", event->exception);
    if (event->kind == EVENT_INSTRUCTION || event->kind == EVENT_RAISE)
        put_number(vm, out, "handler", event->handler);
    end_line(vm, out);
}
