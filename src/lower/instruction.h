/* Register code: the instruction set that the interpreter runs.
 *
 * An instruction is one word, then an extension (a constant, a branch, an inline cache), then for some a list of
 * registers. A handler reads all its sources before it writes a destination, and writes none if it raises, so any
 * register may be both, and a named variable may be either. Indented rows are specialised forms, which the interpreter
 * writes over the row above them and which keep its operands and extension. */
#pragma once

#include "interp/frame.h"

/* clang-format off */
#define OPCODES(X)                                                                                                   \
    /* name               extension */                                                                               \
    X(MOVE,               NoExtension)    /* a = b */                                                                \
    X(MOVE_TWO,           FourRegisters)  /* a = b, then c = the first register */                                   \
    X(CONSTANT,           Constant)       /* a = constant, which may be EMPTY */                                     \
    X(CHECK_BOUND,        NoExtension)    /* raise if variable a is EMPTY */                                         \
    X(MAKE_CELL,          NoExtension)    /* a = a cell holding a */                                                 \
    X(COPY_CLOSURE,       NoExtension)    /* registers from a on = the function's c cells */                         \
    X(GET_CELL,           NoExtension)    /* a = contents of b */                                                    \
    X(SET_CELL,           NoExtension)    /* contents of a = b */                                                    \
    X(GET_GLOBAL,         GlobalCache)    /* a = global or builtin */                                                \
    X(SET_GLOBAL,         GlobalCache)    /* global = b */                                                           \
    X(GET_NAME,           GlobalCache)    /* a = name in namespace c, or global or builtin */                        \
    X(SET_NAME,           GlobalCache)    /* name in namespace c = b */                                              \
                                                                                                                     \
    /* a = b op c; _K takes c, and K_ takes b, from the constant. x is BINARY_OP's argument. */                      \
    X(BINARY,             NoExtension)                                                                               \
    X(ADD,                NoExtension)    X(ADD_K,          Constant)    X(K_ADD,      Constant)                     \
    X(SUBTRACT,           NoExtension)    X(SUBTRACT_K,     Constant)    X(K_SUBTRACT, Constant)                     \
    X(MULTIPLY,           NoExtension)    X(MULTIPLY_K,     Constant)    X(K_MULTIPLY, Constant)                     \
    X(DIVIDE,             NoExtension)    X(DIVIDE_K,       Constant)    X(K_DIVIDE,   Constant)                     \
    X(FLOOR_DIVIDE,       NoExtension)    X(FLOOR_DIVIDE_K, Constant)                                                \
    X(REMAINDER,          NoExtension)    X(REMAINDER_K,    Constant)                                                \
    X(AND,                NoExtension)    X(AND_K,          Constant)                                                \
    X(OR,                 NoExtension)    X(OR_K,           Constant)                                                \
    X(XOR,                NoExtension)    X(XOR_K,          Constant)                                                \
    X(LEFT_SHIFT,         NoExtension)    X(LEFT_SHIFT_K,   Constant)    X(K_LEFT_SHIFT, Constant)                   \
    X(RIGHT_SHIFT,        NoExtension)    X(RIGHT_SHIFT_K,  Constant)                                                \
    X(UNARY,              NoExtension)    /* a = op b; x is a UnaryOp */                                             \
    X(TRUTH,              NoExtension)    /* a = bool(b), negated if x */                                            \
    X(COMPARE,            NoExtension)    /* a = b op c; x is a CompareOp */                                         \
    X(IS,                 NoExtension)    /* a = b is c, negated if x */                                             \
    X(IN,                 NoExtension)    /* a = b in c, negated if x */                                             \
                                                                                                                     \
    /* A comparing jump is named for when it is taken on ints; x has the real CompareOp and JUMP_WHEN_FALSE. */      \
    X(JUMP,               Branch)                                                                                    \
    X(JUMP_IF_TRUE,       Branch)         X(JUMP_IF_FALSE,    Branch)                                                \
    X(JUMP_IF_IS,         Branch)         X(JUMP_IF_IS_K,     ConstantBranch)                                        \
    X(JUMP_IF_IS_NOT,     Branch)         X(JUMP_IF_IS_NOT_K, ConstantBranch)                                        \
    X(JUMP_IF_LT,         Branch)         X(JUMP_IF_LT_K,     ConstantBranch)                                        \
    X(JUMP_IF_LE,         Branch)         X(JUMP_IF_LE_K,     ConstantBranch)                                        \
    X(JUMP_IF_EQ,         Branch)         X(JUMP_IF_EQ_K,     ConstantBranch)                                        \
    X(JUMP_IF_NE,         Branch)         X(JUMP_IF_NE_K,     ConstantBranch)                                        \
    X(JUMP_IF_GT,         Branch)         X(JUMP_IF_GT_K,     ConstantBranch)                                        \
    X(JUMP_IF_GE,         Branch)         X(JUMP_IF_GE_K,     ConstantBranch)                                        \
    X(JUMP_IF_IN,         Branch)         /* when b in c; when it is not, if x */                                    \
                                                                                                                     \
    X(GET_ATTR,           AttributeCache) /* a = b.name */                                                           \
      X(GET_ATTR_INLINE,  AttributeCache)                                                                            \
      X(GET_ATTR_OVERFLOW, AttributeCache)                                                                           \
      X(GET_ATTR_CLASS,   AttributeCache)                                                                            \
      X(GET_ATTR_TYPE,    AttributeCache)                                                                            \
      X(GET_ATTR_MODULE,  AttributeCache)                                                                            \
      X(GET_ATTR_PROPERTY, AttributeCache)                                                                           \
    X(GET_METHOD,         AttributeCache) /* a = b.name, unbound if it can be; c = b if so, else EMPTY */            \
      X(GET_METHOD_CLASS, AttributeCache)                                                                            \
      X(GET_METHOD_TYPE,  AttributeCache)                                                                            \
      X(GET_METHOD_MODULE, AttributeCache)                                                                           \
    X(SET_ATTR,           AttributeCache) /* b.name = c */                                                           \
      X(SET_ATTR_INLINE,  AttributeCache)                                                                            \
      X(SET_ATTR_ADD,     AttributeCache)                                                                            \
    X(GET_SUPER,          SuperCache)     /* as GET_METHOD on super(class, b) if x has SUPER_METHOD, else GET_ATTR */ \
                                                                                                                     \
    X(GET_ITEM,           NoExtension)    /* a = b[c] */                                                             \
    X(GET_ITEM_K,         Constant)       /* a = b[constant] */                                                      \
    X(SET_ITEM,           NoExtension)    /* b[c] = a */                                                             \
    X(SET_ITEM_K,         Constant)       /* b[constant] = a */                                                      \
    X(GET_SLICE,          FourRegisters)  /* a = b[c:the first register] */                                          \
    X(BUILD_PAIR,         NoExtension)    /* a = (b, c) */                                                           \
    X(BUILD_TUPLE,        NoExtension)    /* a = tuple of the c listed registers */                                  \
    X(BUILD_LIST,         NoExtension)    /* a = list of the c listed registers */                                   \
    X(LIST_APPEND,        NoExtension)    /* a.append(b) */                                                          \
    X(UNPACK_PAIR,        NoExtension)    /* a, c = b */                                                             \
    X(UNPACK,             NoExtension)    /* the c listed registers = b */                                           \
                                                                                                                     \
    X(GET_ITER,           NoExtension)    /* a = an iterator over b; x is an Iteration */                            \
    X(FOR_ITER,           Fork)           /* a = next(b) and go on, or exit; x if an UNPACK_PAIR of a follows */     \
      X(FOR_RANGE,        Fork)                                                                                      \
      X(FOR_LIST,         Fork)                                                                                      \
      X(FOR_TUPLE,        Fork)                                                                                      \
      X(FOR_GENERATOR,    Fork)                                                                                      \
      X(FOR_OTHER,        Fork)                                                                                      \
      X(FOR_PAIR,         Fork)                                                                                      \
    X(LEAVE_LOOP,         NoExtension)    /* close b if it is a generator that only this loop has seen */            \
                                                                                                                     \
    /* a = b(the registers); CALL_METHOD puts c first unless it is EMPTY. */                                         \
    X(CALL_0,             FourRegisters)  X(CALL_METHOD_0, FourRegisters)                                            \
    X(CALL_1,             FourRegisters)  X(CALL_METHOD_1, FourRegisters)                                            \
    X(CALL_2,             FourRegisters)  X(CALL_METHOD_2, FourRegisters)                                            \
    X(CALL_3,             FourRegisters)  X(CALL_METHOD_3, FourRegisters)                                            \
    X(CALL_4,             FourRegisters)  X(CALL_METHOD_4, FourRegisters)                                            \
    /* CALL_1, CALL_2 and CALL_METHOD_1 where the callee has the name of that builtin, and so likely is it. */       \
    X(CALL_LEN,           FourRegisters)  X(CALL_ISINSTANCE, FourRegisters)                                          \
    X(CALL_TYPE,          FourRegisters)  X(CALL_APPEND,   FourRegisters)                                            \
    X(CALL_LISTED,        KeywordCache)   /* a = b(the c listed registers); if x, the first may be EMPTY */          \
    X(CALL_UNPACKED,      FourRegisters)  /* a = b(*c, **the first register if x) */                                 \
    X(RETURN,             NoExtension)    /* return b */                                                             \
    X(RETURN_K,           Constant)                                                                                  \
    X(MAKE_FUNCTION,      FunctionCache)  /* a = a function of the code, with the c listed cells if x */             \
                                                                                                                     \
    X(MAKE_GENERATOR,     NoExtension)    /* move the frame to a new generator and return that; a = what is sent */  \
    X(YIELD,              NoExtension)    /* a = yield b; x has YIELD_ flags; c is the delegate */                   \
    X(SEND,               Fork)           /* a = b.send(c), and go on if it yielded or exit if it returned */        \
    X(GET_AWAITABLE,      NoExtension)    /* a = what `await b` sends to; x is GET_AWAITABLE's argument */           \
    X(GET_ASYNC_NEXT,     NoExtension)    /* a = what `async for` over b sends to for its next item */               \
                                                                                                                     \
    X(ARM,                NoExtension)    /* be ready to catch; if x, take up the exception being handled again */   \
    X(PAUSE_HANDLING,     NoExtension)    /* before a yield: put the exception being handled aside */                \
    X(BEGIN_HANDLING,     NoExtension)    /* start to handle b; a = what this frame was handling, or None */         \
    X(END_HANDLING,       NoExtension)    /* go back to handling b */                                                \
    X(RAISE,              NoExtension)    /* raise b from c; x of them are given */                                  \
    X(END_ASYNC_FOR,      NoExtension)    /* raise b again unless it is StopAsyncIteration */                        \
    X(END_THROW,          NoExtension)    /* a = the value of b if it is StopIteration; else raise b again */        \
    X(RERAISE,            NoExtension)    /* raise b as it is; if x, c is the site where it was first raised */      \
                                                                                                                     \
    X(TRACE_GENERATOR,    NoExtension)    /* MAKE_GENERATOR, and tell the observer */                                \
    X(TRACE,              TracePoint)     /* tell the hooks of the step that follows; x has TRACE_ flags */          \
    X(LEAVE_ROUTINE,      NoExtension)    /* written over a retired routine: move to the traced one */               \
    X(HELPER,             HelperCall)     /* the c listed registers are b inputs, then the outputs, of helper x */

/* Operations too rare or too slow to gain from a handler of their own. Each is a function in interp/helpers.c. */
#define HELPERS(X)                                                                                                   \
    X(delete_name) X(delete_global) X(delete_cell) X(delete_attribute) X(delete_item) X(set_slice)                   \
    X(name_from_mapping) X(cell_from_mapping) X(load_namespace) X(load_build_class) X(load_assertion_error)          \
    X(setup_annotations) X(import_name) X(import_from) X(set_function_attribute) X(intrinsic) X(intrinsic_pair)      \
    X(build_set) X(build_dict) X(build_keyed_dict) X(build_slice) X(build_string) X(format) X(convert)               \
    X(list_extend) X(set_add) X(set_update) X(dict_add) X(dict_update) X(merge_keywords) X(unpack_starred)           \
    X(enter_context) X(enter_async_context) X(exit_context) X(match_exception) X(match_exception_group)              \
    X(unfold_exceptions) X(match_exception_class) X(raise_site) X(stop_value) X(store_annotation)                    \
    X(awaited_async_iterator) X(dict_without_keys) X(new_namespace) X(python2_divide) X(python2_divide_in_place)     \
    X(build_from_tuple)                                                                                              \
    X(python2_repr) X(python2_get_slice) X(python2_set_slice) X(python2_delete_slice) X(python2_print_item)          \
    X(python2_print_newline) X(python2_exec) X(python2_build_class) X(python2_import_from) X(python2_enter)          \
    X(python2_arguments) X(python2_exception) X(python2_unfold_exception) X(python2_match_exception)                 \
    X(length) X(is_mapping) X(is_sequence) X(match_keys) X(match_class)                                              \
    X(load_special) X(build_interpolation) X(build_template) X(defer_annotations) X(read_annotations)                \
    X(write_annotate) X(import_lazily) X(import_as_listed) X(prepare_binding)
/* clang-format on */

typedef enum Opcode {
#define X(name, extension) OP_##name,
    OPCODES(X)
#undef X
        OPCODE_COUNT,
} Opcode;

typedef enum Helper {
#define X(name) HELPER_##name,
    HELPERS(X)
#undef X
} Helper;

typedef uint16_t Register;

struct Instruction {
    uint8_t op, x;
    Register a, b, c;
};

typedef enum Iteration {
    ITERATE_PLAINLY,
    ITERATE_AND_OWN, /* a call's result that only a loop will see */
    ITERATE_BY_DELEGATING,
    ITERATE_ASYNCHRONOUSLY,
} Iteration;

enum { JUMP_WHEN_FALSE = 0x8, COMPARE_OP_MASK = 0x7 };
enum { BINARY_IN_PLACE = 13 }; /* added to a BinaryOp in x */
enum { YIELD_DELEGATES = 1, YIELD_ASYNC_ITEM = 2 };
enum { FORK_UNPACKS_PAIR = 1, FORK_KEEPS_RESULT = 2 };
enum { CALL_HAS_STAR = 1, CALL_HAS_DOUBLE_STAR = 2 };
enum { SUPER_METHOD = 1, SUPER_EXPLICIT = 2 };

enum {
    TRACE_STARTS_LINE = 1 << 0,
    TRACE_ENTERS = 1 << 1,
    TRACE_LEAVES = 1 << 2,
    TRACE_SUSPENDS = 1 << 3, /* leaves by yielding */
    TRACE_LOOPS = 1 << 4,
    TRACE_STARTS_INSTRUCTION = 1 << 5,
    TRACE_IN_PROLOGUE = 1 << 6, /* which only the observer hears of */
};

/* In c, where a _K form has its constant instead. */
enum { NO_REGISTER = UINT16_MAX };

typedef struct NoExtension {
} NoExtension;

typedef struct FourRegisters {
    Register at[4];
} FourRegisters;

typedef struct Constant {
    Value value;
} Constant;

/* Distances are in bytes from the start of the instruction. */
typedef struct Branch {
    int32_t distance, unused;
} Branch;

typedef struct ConstantBranch {
    Branch branch;
    Value value;
} ConstantBranch;

/* The step of a loop has both its ways out in it, so a jump back to the top can be a copy of the step. */
typedef struct Fork {
    int32_t exit, onward;
} Fork;

typedef struct GlobalCache {
    Field *cell; /* never NULL; holds EMPTY when the cache is cold or stale */
    Str *name;
} GlobalCache;

/* One shape's answer. Pointers in it are borrowed from the type, and only followed when the stamp matches. */
typedef struct AttributeEntry {
    uint32_t stamp;
    uint32_t offset; /* in bytes, into the instance or its Attributes */
    union {
        Field *slot;  /* in a class's or a module's dict */
        Value value;  /* a function or other descriptor */
        Shape *shape; /* after the attribute is added */
    };
} AttributeEntry;

enum { STAMP_NEVER = UINT32_MAX };

typedef struct AttributeCache {
    AttributeEntry first;
    union {
        AttributeEntry second;
        Value module; /* in the _MODULE forms, which keep it and first.slot alive */
    };
    Str *name;
} AttributeCache;

typedef struct SuperCache {
    Register super, class;
    uint32_t stamp; /* of the instance's shape */
    Value cached_super, cached_class, method;
    Str *name;
} SuperCache;

enum { KEYWORD_CACHE_LIMIT = 16 };

/* Where each argument went the last time this site called a Python function. */
typedef struct KeywordCache {
    Tuple *keywords;  /* or NULL */
    Code *code;       /* of that function; kept alive */
    uint32_t count;   /* of arguments, with self */
    uint32_t missing; /* bit n: parameter n takes its default */
    uint8_t parameter[KEYWORD_CACHE_LIMIT];
} KeywordCache;

typedef struct FunctionCache {
    GlobalCache module_name;
    Code *code;
    Value qualified_name; /* EMPTY if it is the code's */
} FunctionCache;

typedef struct TracePoint {
    Value result; /* what the frame leaves with, if it is not in b */
    int line, offset;
    uint32_t first_slot, depth; /* the bytecode's stack, among the routine's slots */
} TracePoint;

typedef struct HelperCall {
    Value operand; /* a name, or the bytecode's argument as an int */
} HelperCall;

#define X(name, extension) SIZE_OF_##name = sizeof(Instruction) + sizeof(extension),
enum { OPCODES(X) };
#undef X

#define EXTENSION(pc, Struct) ((Struct *)((pc) + 1))

ALWAYS_INLINE const Instruction *instruction_after(const Instruction *pc, ptrdiff_t bytes)
{
    return (const Instruction *)((const char *)pc + bytes);
}

ALWAYS_INLINE size_t register_list_size(size_t count)
{
    return (count + 3) / 4 * sizeof(Instruction);
}

size_t opcode_size(Opcode op); /* without a list of registers */
size_t instruction_size(const Instruction *pc);
