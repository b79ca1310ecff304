/* _krait_bytecode: what dis and the import system need for the bytecode of other versions. */
#include "bytecode/argument_text.h"
#include "bytecode/disassembly.h"
#include "bytecode/marshal.h"
#include "object/module.h"
#include "object/object.h"

static Value bytecode_version(Vm *vm, Value self, const Arg *arg)
{
    int number = arg[0].code->version->number;

    return TUPLE(vm, small_int(number / 100), small_int(number % 100));
}

static Value bytecode_load(Vm *vm, Value self, const Arg *arg)
{
    return to_value(pyc_load_module(vm, arg[0].span->data, arg[0].span->size, arg[1].str));
}

static Value bytecode_listing(Vm *vm, Value self, const Arg *arg)
{
    Disassembly disassembly = disassemble(vm, arg[0].code);
    Builder out;

    builder_start(&out);
    disassembly_print(vm, &out, &disassembly, (int)arg[1].index);
    return to_value(builder_to_str(vm, &out));
}

/* What dis calls argval. */
static Value argument_value(Vm *vm, const Code *code, const ListedInstruction *listed)
{
    const BytecodeInstruction *at = &listed->at;

    if (at->kind == ARGUMENT_NONE)
        return NONE;
    if (at->kind == ARGUMENT_JUMP)
        return small_int(at->target);
    if (at->kind == ARGUMENT_CONSTANT && (size_t)at->argument < code->constants->len)
        return code->constants->items[at->argument];

    Value names = instruction_names(vm, code, at);
    return names ? names : small_int(at->argument);
}

static Value bytecode_instructions(Vm *vm, Value self, const Arg *arg)
{
    Disassembly disassembly = disassemble(vm, arg[0].code);
    Tuple *rows = tuple_new(vm, disassembly.instructions.len);

    for (size_t i = 0; i < rows->len; i++) {
        const ListedInstruction *listed = &disassembly.instructions.items[i];
        const BytecodeInstruction *at = &listed->at;

        tuple_set(vm, rows, i,
                  TUPLE(vm, to_value(listed->name), small_int(at->number),
                        at->kind == ARGUMENT_NONE ? NONE : small_int(at->argument),
                        argument_value(vm, arg[0].code, listed), to_value(listed->detail ? listed->detail : NAME("")),
                        small_int(at->offset), bool_value(listed->starts_line),
                        listed->label ? small_int(listed->label) : NONE, small_int(at->end),
                        at->kind == ARGUMENT_JUMP ? small_int(at->target) : NONE));
    }
    return to_value(rows);
}

static const Method bytecode_functions[] = {
    {"version(code: code, /)", bytecode_version, "The major and minor version of the code's bytecode."},
    {"load(data: buffer, path: str, /)", bytecode_load, "The code of a .pyc file, or ImportError with the cause."},
    {"listing(code: code, current: int, /)", bytecode_listing, "The code in the layout of its version's dis."},
    {"instructions(code: code, /)", bytecode_instructions,
     "For each: opname, opcode, arg, argval, argrepr, offset, starts_line, label, end_offset and jump_target."},
    {0},
};

const ModuleSpec krait_bytecode_module = {
    .name = "_krait_bytecode",
    .doc = "Private support for the bytecode of other versions of CPython.",
    .functions = bytecode_functions,
};
