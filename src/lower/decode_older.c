/* Instructions that several versions before 3.13 share, as the steps that 3.13 has for them. */
#include "lower/decode.h"

static void add_format(Decoder *decoder, int flags)
{
    enum { CONVERSION = 3, HAS_SPECIFICATION = 4 };
    bool swaps = flags & CONVERSION && flags & HAS_SPECIFICATION;

    if (swaps)
        add_step(decoder, BC_SWAP, 2);
    if (flags & CONVERSION)
        add_step(decoder, BC_CONVERT_VALUE, flags & CONVERSION);
    if (swaps)
        add_step(decoder, BC_SWAP, 2);
    add_step(decoder, flags & HAS_SPECIFICATION ? BC_FORMAT_WITH_SPEC : BC_FORMAT_SIMPLE, 0);
}

/* Each bit of the flags stands for an attribute under the code, the highest uppermost. */
static void add_make_function(Decoder *decoder, int flags)
{
    add_step(decoder, BC_MAKE_FUNCTION, 0);
    for (int attribute = 8; attribute; attribute >>= 1) {
        if (flags & attribute)
            add_step(decoder, BC_SET_FUNCTION_ATTRIBUTE, attribute);
    }
}

static void add_jump_or_pop(Decoder *decoder, int jump)
{
    add_step(decoder, BC_COPY, 1);
    add_jump(decoder, jump);
    add_step(decoder, BC_POP_TOP, 0);
}

static void add_intrinsic_statement(Decoder *decoder, int intrinsic)
{
    add_step(decoder, BC_CALL_INTRINSIC_1, intrinsic);
    add_step(decoder, BC_POP_TOP, 0);
}

bool decode_older_instruction(Decoder *decoder)
{
    int opcode = decoder->at.opcode, n = decoder->at.argument;

    if (decoder->at.kind == ARGUMENT_CELL)
        n = code_cell_variable(decoder->flow->code, n);
    switch (opcode) {
    case BC_UNARY_POSITIVE:
        add_step(decoder, BC_CALL_INTRINSIC_1, INTRINSIC_UNARY_POSITIVE);
        break;
    case BC_LIST_TO_TUPLE:
        add_step(decoder, BC_CALL_INTRINSIC_1, INTRINSIC_LIST_TO_TUPLE);
        break;
    case BC_PRINT_EXPR:
        add_intrinsic_statement(decoder, INTRINSIC_PRINT);
        break;
    case BC_IMPORT_STAR:
        add_intrinsic_statement(decoder, INTRINSIC_IMPORT_STAR);
        break;
    case BC_JUMP_IF_FALSE_OR_POP:
        add_jump_or_pop(decoder, BC_POP_JUMP_IF_FALSE);
        break;
    case BC_JUMP_IF_TRUE_OR_POP:
        add_jump_or_pop(decoder, BC_POP_JUMP_IF_TRUE);
        break;
    case BC_FORMAT_VALUE:
        add_format(decoder, n);
        break;
    case BC_MAKE_FUNCTION: /* as in 3.11, with the code on top */
        add_make_function(decoder, n);
        break;
    case BC_LOAD_METHOD:
        add_step(decoder, BC_LOAD_ATTR, n << 1 | 1);
        break;
    case BC_LOAD_CLOSURE:
        add_step(decoder, BC_LOAD_FAST, n);
        break;
    case BC_LOAD_CLASSDEREF:
        add_step(decoder, BC_LOAD_LOCALS, 0);
        add_step(decoder, BC_LOAD_FROM_DICT_OR_DEREF, n);
        break;
    case BC_LOAD_DEREF:
    case BC_STORE_DEREF:
    case BC_DELETE_DEREF:
        add_step(decoder, opcode, n);
        break;
    default:
        return false;
    }
    return true;
}
