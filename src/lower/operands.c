/* What the table of opcodes says about an instruction: its size, its registers and where it leads. */
#include "lower/instruction.h"

const OpcodeFacts opcode_facts[OPCODE_COUNT] = {
#define X(name, extension, operands, flow) {SIZE_OF_##name, FLOW_##flow, operands},
    OPCODES(X)
#undef X
};

size_t instruction_size(Opcode op, const Instruction *pc)
{
    return opcode_facts[op].size + (opcode_facts[op].flow == FLOW_LISTS ? register_list_size(pc->c) : 0);
}

const char *instruction_operands(Opcode op, const Instruction *pc)
{
    switch (op) {
    case OP_RAISE:
        return pc->x == 0 ? "" : pc->x == 1 ? "b" : "bc";
    case OP_RERAISE:
        return pc->x ? "bc" : "b";
    case OP_CALL_UNPACKED:
        return pc->x ? "Abc0" : "Abc";
    case OP_GET_SUPER:
        return pc->x & SUPER_METHOD ? "AbC" : "Ab";
    default:
        return opcode_facts[op].operands;
    }
}

Registers instruction_registers(Opcode op, const Instruction *pc, char operand)
{
    const Register *list = (const Register *)instruction_after(pc, opcode_facts[op].size);

    switch (operand) {
    case 'a':
    case 'A':
        return (Registers){&pc->a, 1};
    case 'b':
        return (Registers){&pc->b, 1};
    case 'c':
    case 'C':
        return (Registers){&pc->c, 1};
    case 'l':
    case 'L':
        return (Registers){list, pc->c};
    case 'i':
        return (Registers){list, pc->b};
    case 'O':
        return (Registers){list + pc->b, pc->c - pc->b};
    case '0' ... '3':
        return (Registers){&EXTENSION(pc, FourRegisters)->at[operand - '0'], 1};
    default:
        return (Registers){0};
    }
}

bool instruction_writes(Opcode op, const Instruction *pc, Register number)
{
    for (const char *operand = instruction_operands(op, pc); *operand; operand++) {
        if (!operand_is_written(*operand))
            continue;

        Registers written = instruction_registers(op, pc, *operand);
        for (size_t index = 0; index < written.count; index++)
            if (written.at[index] == number)
                return true;
    }
    return op == OP_COPY_CLOSURE && number >= pc->a && number - pc->a < pc->c;
}
