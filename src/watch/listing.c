/* See listing.h. */
#include "watch/listing.h"

#include "bytecode/argument_text.h"
#include "object/bytes.h"
#include "object/object.h"
#include "watch/describe.h"

/* A constant can be any object, whose repr must not be asked for. */
static Str *detail_of(Vm *vm, Code *code, const BytecodeInstruction *instruction)
{
    if (instruction->kind == ARGUMENT_CONSTANT)
        return (size_t)instruction->argument < code->constants->len
                   ? describe(vm, code->constants->items[instruction->argument])
                   : NULL;
    return instruction_argument_text(vm, code, instruction);
}

Listing *listing_new(Vm *vm, Code *code, int number)
{
    Listing *listing = heap_scratch(vm, sizeof *listing);
    LocationCursor lines = {.line = code->first_line};
    bool has_line = true;

    *listing = (Listing){code, number, .blocks = code->version->family == FAMILY_311 ? NULL : code_blocks(vm, code)};
    for (BytecodeInstruction at = {0}; bytecode_next(code->version, code->bytecode->data, code->bytecode->size, &at);) {
        while (has_line && lines.end <= at.offset)
            has_line = code_next_location(code, &lines);
        vector_push(vm, &listing->instructions,
                    (Listed){at, has_line ? lines.location : (Location){-1, -1, -1, -1}, detail_of(vm, code, &at)});
    }
    return listing;
}

const Listed *listing_find(const Listing *listing, int offset)
{
    const Listed *listed = listing->instructions.items;

    for (size_t count = listing->instructions.len; count > 1; count -= count / 2) {
        if (listed[count / 2].instruction.offset <= offset)
            listed += count / 2;
    }
    return listed->instruction.offset == offset ? listed : NULL;
}
