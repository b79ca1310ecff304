/* See examine.h. docs/versions.md describes the JSON, to which later releases may only add. */
#include "cli/examine.h"

#include <stdio.h>

#include "bytecode/disassembly.h"
#include "lower/print.h"
#include "modules/json/json.h"
#include "object/codec.h"

Examination examination_of_dis(const char *form)
{
    if (!form)
        return EXAMINE_DIS;
    return strcmp(form, "json") == 0 ? EXAMINE_JSON : strcmp(form, "lowered") == 0 ? EXAMINE_LOWERED : EXAMINE_NOTHING;
}

/* ---- JSON ---- */

static Str *json_text(Vm *vm, Str *text)
{
    return text ? as_str(json_quote_ascii(vm, NONE, &(Arg){.str = text})) : NAME("null");
}

static Str *json_number(Vm *vm, int number)
{
    return number < 0 ? NAME("null") : str_format(vm, "%d", number);
}

static void add_texts(Vm *vm, Builder *out, const char *key, const Tuple *items, Str *(*text_of)(Vm *, Value))
{
    builder_add_format(vm, out, ",\n  \"%s\": [", key);
    for (size_t i = 0; i < items->len; i++)
        builder_add_format(vm, out, "%s%U", i ? ", " : "", json_text(vm, text_of(vm, items->items[i])));
    builder_add_byte(vm, out, ']');
}

static void add_instructions(Vm *vm, Builder *out, Code *code)
{
    Disassembly disassembly = disassemble(vm, code);

    builder_add_text(vm, out, ",\n  \"instructions\": [");
    for (size_t i = 0; i < disassembly.instructions.len; i++) {
        const ListedInstruction *listed = &disassembly.instructions.items[i];
        const BytecodeInstruction *at = &listed->at;

        builder_add_format(vm, out,
                           "%s\n   {\"offset\": %d, \"opcode\": %d, \"opname\": \"%U\", \"arg\": %U, \"argrepr\": %U, "
                           "\"line\": %U, \"target\": %U}",
                           i ? "," : "", at->offset, at->number, listed->name,
                           json_number(vm, at->kind == ARGUMENT_NONE ? -1 : at->argument),
                           json_text(vm, listed->detail), json_number(vm, listed->location.line),
                           json_number(vm, at->target));
    }
    builder_add_byte(vm, out, ']');
}

static void add_exception_table(Vm *vm, Builder *out, const Code *code)
{
    ExceptionRange range;
    size_t position = 0;

    builder_add_text(vm, out, ",\n  \"exception_table\": [");
    for (const char *comma = ""; code_next_exception_range(code, &position, &range); comma = ",")
        builder_add_format(vm, out, "%s\n   {\"start\": %d, \"end\": %d, \"target\": %d, \"depth\": %d, \"lasti\": %s}",
                           comma, range.start, range.end, range.target, range.depth,
                           range.pushes_offset ? "true" : "false");
    builder_add_byte(vm, out, ']');
}

static void add_children(Vm *vm, Builder *out, const Code *code, const Numbering *numbers)
{
    const char *comma = "";

    builder_add_text(vm, out, ",\n  \"children\": [");
    for (size_t i = 0; i < code->constants->len; i++) {
        if (!is_code(code->constants->items[i]))
            continue;
        builder_add_format(vm, out, "%s{\"const\": %zu, \"code\": %d}", comma, i,
                           numbering_find(vm, numbers, code->constants->items[i]));
        comma = ", ";
    }
    builder_add_byte(vm, out, ']');
}

static void add_json(Vm *vm, Builder *out, Code *code, const Numbering *numbers)
{
    builder_add_format(vm, out,
                       " {\"name\": %U, \"qualname\": %U, \"filename\": %U, \"firstlineno\": %d, \"flags\": %d,\n"
                       "  \"argcount\": %d, \"posonlyargcount\": %d, \"kwonlyargcount\": %d, \"stacksize\": %d",
                       json_text(vm, code->name), json_text(vm, code->qualified_name), json_text(vm, code->filename),
                       code->first_line, code->flags, code->argument_count, code->positional_only_count,
                       code->keyword_only_count, code->stack_size);
    add_texts(vm, out, "varnames", code_variables_of_kind(vm, code, LOCAL_PLAIN), value_str);
    add_texts(vm, out, "cellvars", code_variables_of_kind(vm, code, LOCAL_CELL), value_str);
    add_texts(vm, out, "freevars", code_variables_of_kind(vm, code, LOCAL_FREE), value_str);
    add_texts(vm, out, "names", code->names, value_str);
    add_texts(vm, out, "consts", code->constants, value_repr);
    add_children(vm, out, code, numbers);
    add_instructions(vm, out, code);
    add_exception_table(vm, out, code);
    builder_add_byte(vm, out, '}');
}

/* ---- Each form ---- */

static void write_and_clear(Builder *out)
{
    fwrite(out->data, 1, out->size, stdout);
    out->size = 0;
}

static void write_json(Vm *vm, Builder *out, Code *code)
{
    Numbering all = code_number_descendants(vm, code);

    builder_add_format(vm, out, "{\"python\": \"%s\", \"code\": [\n", code->version->name);
    for (size_t i = 0; i < all.len; i++) {
        add_json(vm, out, as_code(all.values[i]), &all);
        builder_add_text(vm, out, i + 1 < all.len ? ",\n" : "\n]}\n");
        write_and_clear(out);
    }
}

static void write_listings(Vm *vm, Builder *out, Code *root, bool lowered)
{
    Numbering all = code_number_descendants(vm, root);

    for (size_t i = 0; i < all.len; i++) {
        Code *code = as_code(all.values[i]);

        if (i)
            builder_add_format(vm, out, "\nDisassembly of %R:\n", to_value(code));
        if (lowered) {
            routine_print(vm, out, routine_lower(vm, code, NULL, LOWERING_MAPPED));
        } else {
            Disassembly disassembly = disassemble(vm, code);
            disassembly_print(vm, out, &disassembly, -1);
        }
        write_and_clear(out);
    }
}

void examine(Vm *vm, Examination examination, Code *code, Str *path)
{
    Builder out;

    builder_start(&out);
    if (examination == EXAMINE_CHECK) {
        code_verify_all(vm, code);
        printf("%s: valid Python %s bytecode\n", str_to_os(vm, path), code->version->name);
    } else if (examination == EXAMINE_JSON) {
        write_json(vm, &out, code);
    } else {
        write_listings(vm, &out, code, examination == EXAMINE_LOWERED);
    }
}
