/* What 3.14 and 3.15 do otherwise than 3.13.
 *
 * 3.15 keeps an index or a NULL above each iterator, so that it can walk a list without one. Here the iterator is
 * always real, and the slot above it always NULL. */
#include "lower/decode.h"

#include "object/object.h"

/* What the code compares with a global, to see whether it may inline the call. A replaced builtin must not match. */
static Value original_builtin(Vm *vm, Str *name)
{
    Value found = dict_get_str(vm, vm->roots.builtins, name);
    bool is_original =
        found && has_exact_kind(found, KIND_NATIVE) && get_attr(vm, found, NAME("__name__")) == to_value(name);

    return is_original ? found : to_value(cell_new(vm, EMPTY));
}

static Value common_constant(const Decoder *decoder, int which)
{
    Vm *vm = decoder->flow->vm;
    const Value constants[] = {
        to_value(exception_type(vm, EXC_AssertionError)),
        to_value(exception_type(vm, EXC_NotImplementedError)),
        to_value(CORE_TYPE(vm, TUPLE)),
        EMPTY, /* all */
        EMPTY, /* any */
        to_value(CORE_TYPE(vm, LIST)),
        to_value(CORE_TYPE(vm, SET)),
        NONE,
        to_value(vm->roots.empty_str),
        TRUE,
        FALSE,
        small_int(-1),
    };

    if ((size_t)which >= COUNT_OF(constants))
        flow_refuse(decoder->flow, decoder->at.offset, "the argument is out of range");
    return constants[which] ? constants[which] : original_builtin(vm, which == 3 ? NAME("all") : NAME("any"));
}

/* The keywords are always on the stack: a dict just built, or a NULL, which may have come with a global. */
static void add_unpacked_call(Decoder *decoder)
{
    bool has_keywords = decoder->previous != BC_PUSH_NULL && decoder->previous != BC_LOAD_GLOBAL;

    if (!has_keywords)
        add_step(decoder, BC_POP_TOP, 0);
    add_step(decoder, BC_CALL_FUNCTION_EX, has_keywords);
}

static bool has_name(const Decoder *decoder, size_t index, const char *text)
{
    const Tuple *names = decoder->flow->code->names;
    return index < names->len && str_equals_text(as_str(names->items[index]), text);
}

/* Objects keep their annotations as 3.13's library expects, so this code's uses of the attributes are adapted. */
static bool decode_annotation_access(Decoder *decoder)
{
    int opcode = decoder->at.opcode, n = decoder->at.argument;

    if (opcode == BC_STORE_NAME && has_name(decoder, n, "__annotate_func__")) {
        add_step(decoder, STEP_DEFER_ANNOTATIONS, 0);
    } else if (opcode == BC_STORE_NAME && has_name(decoder, n, "__annotate__")) {
        add_step(decoder, BC_COPY, 1);
        add_step(decoder, STEP_DEFER_ANNOTATIONS, 0);
        add_step(decoder, opcode, n);
    } else if (opcode == BC_STORE_ATTR && has_name(decoder, n, "__annotate__")) {
        add_step(decoder, STEP_WRITE_ANNOTATE, 0);
    } else if (opcode == BC_LOAD_ATTR &&
               (has_name(decoder, n >> 1, "__annotate__") || has_name(decoder, n >> 1, "__annotations__"))) {
        add_step(decoder, STEP_READ_ANNOTATIONS, n >> 1);
        if (n & 1)
            add_step(decoder, BC_PUSH_NULL, 0);
    } else {
        return false;
    }
    return true;
}

/* A generator expression takes its iterator before it becomes a generator. A frame moves with its variables alone, so
 * the iterator crosses in the one that held the iterable. */
static void add_generator_start(Decoder *decoder)
{
    bool has_index = decoder->previous == BC_GET_ITER, has_iterator = has_index || decoder->previous == BC_GET_AITER;

    if (has_index)
        add_step(decoder, BC_POP_TOP, 0);
    if (has_iterator)
        add_step(decoder, BC_STORE_FAST, 0);
    add_step(decoder, BC_RETURN_GENERATOR, 0);
    if (has_iterator) {
        add_step(decoder, BC_LOAD_FAST, 0);
        add_step(decoder, BC_SWAP, 2);
    }
    if (has_index) {
        add_step(decoder, BC_PUSH_NULL, 0);
        add_step(decoder, BC_SWAP, 2);
    }
}

static void add_drop_second(Decoder *decoder)
{
    add_step(decoder, BC_SWAP, 2);
    add_step(decoder, BC_POP_TOP, 0);
}

/* Only the top level of a module can import lazily: where it says so, or where __lazy_modules__ may. */
static void add_import(Decoder *decoder, int argument)
{
    enum { LAZY = 1, EAGER = 2 };

    if (argument & EAGER || decoder->flow->code->flags & CODE_OPTIMIZED)
        add_step(decoder, BC_IMPORT_NAME, argument >> 2);
    else
        add_step(decoder, argument & LAZY ? STEP_IMPORT_LAZILY : STEP_IMPORT_AS_LISTED, argument >> 2);
}

static bool binds_import(const Decoder *decoder)
{
    return (decoder->previous == BC_IMPORT_NAME || decoder->previous == BC_IMPORT_FROM) &&
           !(decoder->flow->code->flags & CODE_OPTIMIZED);
}

static bool decode_315_only(Decoder *decoder)
{
    enum { RESUME_PLACE = 7, AT_EXPRESSION_START = 4 };
    int opcode = decoder->at.opcode, n = decoder->at.argument;

    switch (opcode) {
    case BC_RESUME:
        add_marker(decoder, (n & RESUME_PLACE) == AT_EXPRESSION_START ? BC_NOP : BC_RESUME, n & 3);
        break;
    case BC_RETURN_GENERATOR:
        add_generator_start(decoder);
        break;
    case BC_GET_ITER:
        add_step(decoder, n ? BC_GET_YIELD_FROM_ITER : BC_GET_ITER, 0);
        add_step(decoder, BC_PUSH_NULL, 0);
        break;
    case BC_FOR_ITER:
    case BC_SEND:
        add_jump(decoder, opcode)->argument = ITERATOR_HAS_INDEX;
        break;
    case BC_POP_ITER:
        add_step(decoder, BC_POP_TOP, 0);
        add_step(decoder, BC_POP_TOP, 0);
        break;
    case BC_YIELD_VALUE:
        add_step(decoder, opcode, n ? 2 : 0);
        break;
    case BC_END_SEND:
        add_drop_second(decoder);
        add_step(decoder, opcode, 0);
        break;
    case BC_CLEANUP_THROW:
        add_drop_second(decoder);
        add_step(decoder, opcode, 0);
        add_step(decoder, BC_PUSH_NULL, 0);
        add_step(decoder, BC_SWAP, 2);
        break;
    case BC_IMPORT_NAME:
        add_import(decoder, n);
        break;
    case BC_STORE_NAME:
    case BC_STORE_GLOBAL:
        if (binds_import(decoder))
            add_step(decoder, STEP_PREPARE_BINDING, n);
        add_step(decoder, opcode, n);
        break;
    default:
        return false;
    }
    return true;
}

bool decode_314_instruction(Decoder *decoder)
{
    enum { SUBSCRIPT = 26 };
    int opcode = decoder->at.opcode, n = decoder->at.argument;

    if (decode_annotation_access(decoder) || (decoder->version >= 315 && decode_315_only(decoder)))
        return true;
    switch (opcode) {
    case BC_NOT_TAKEN:
        add_marker(decoder, BC_NOP, 0);
        break;
    case BC_POP_ITER:
        add_step(decoder, BC_POP_TOP, 0);
        break;
    case BC_LOAD_SMALL_INT:
        add_constant(decoder, small_int(n));
        break;
    case BC_LOAD_COMMON_CONSTANT:
        add_constant(decoder, common_constant(decoder, n));
        break;
    case BC_LOAD_FAST_BORROW:
        add_step(decoder, BC_LOAD_FAST, n);
        break;
    case BC_LOAD_FAST_BORROW_LOAD_FAST_BORROW:
        add_pair(decoder, BC_LOAD_FAST, BC_LOAD_FAST);
        break;
    case BC_BINARY_OP:
        add_step(decoder, n == SUBSCRIPT ? BC_BINARY_SUBSCR : opcode, n);
        break;
    case BC_CALL_FUNCTION_EX:
        add_unpacked_call(decoder);
        break;
    case BC_LOAD_SPECIAL: /* the method comes bound */
        add_step(decoder, opcode, n);
        add_step(decoder, BC_PUSH_NULL, 0);
        break;
    case BC_WITH_EXCEPT_START: /* so that NULL lies above __exit__ */
        add_step(decoder, opcode, 1);
        break;
    case BC_END_ASYNC_FOR: /* its argument points back at the loop, but it does not jump */
        add_step(decoder, opcode, 0);
        break;
    default:
        return false;
    }
    return true;
}
