/* Register code: the instruction set that the interpreter runs.
 *
 * An instruction is one word, then an extension (a constant, a branch, an inline cache), then for some a list of
 * registers. A handler reads all its sources before it writes a destination, and writes none if it raises, so any
 * register may be both, and a named variable may be either. Indented rows are specialised forms, which the interpreter
 * writes over the row above them and which keep its operands and extension.
 *
 * A row's operands are letters, in the order in which a listing shows them. A capital is a register that is written.
 *
 *     a b c      the register in that field           l      the c registers listed after the extension
 *     0 1 2 3    one of the FourRegisters             i, O   the first b of those, and the rest
 *     n, h       c as a number, x as a helper         H      the routine's registers for the exception being handled */
#pragma once

#include "interp/frame.h"

/* clang-format off */
#define OPCODES(X)                                                                                                     \
    /* name                extension       operands   flow */                                                          \
    X(MOVE,                NoExtension,    "Ab",      MOVES) /* a = b */                                               \
    X(MOVE_TWO,            FourRegisters,  "AbC0",    MOVES) /* a = b, then c = the first register */                  \
    X(CONSTANT,            Constant,       "A",       MOVES) /* a = constant, which may be EMPTY */                    \
    X(CHECK_BOUND,         NoExtension,    "a",       ON)    /* raise if variable a is EMPTY */                        \
    X(MAKE_CELL,           NoExtension,    "A",       ON)    /* a = a cell holding a */                                \
    X(COPY_CLOSURE,        NoExtension,    "An",      ON)    /* registers from a on = the function's c cells */        \
    X(GET_CELL,            NoExtension,    "Ab",      ON)    /* a = contents of b */                                   \
    X(SET_CELL,            NoExtension,    "ab",      ON)    /* contents of a = b */                                   \
    X(GET_GLOBAL,          GlobalCache,    "A",       ON)    /* a = global or builtin */                               \
    X(SET_GLOBAL,          GlobalCache,    "b",       ON)    /* global = b */                                          \
    X(GET_NAME,            GlobalCache,    "A",       ON)    /* a = name in namespace c, or global or builtin */       \
    X(SET_NAME,            GlobalCache,    "b",       ON)    /* name in namespace c = b */                             \
                                                                                                                       \
    /* a = b op c; _K takes c, and K_ takes b, from the constant. x is BINARY_OP's argument. */                        \
    X(BINARY,              NoExtension,    "Abc",     ON)                                                              \
    X(ADD,                 NoExtension,    "Abc",     ON)                                                              \
    X(ADD_K,               Constant,       "Ab",      ON)                                                              \
    X(K_ADD,               Constant,       "Ac",      ON)                                                              \
    X(SUBTRACT,            NoExtension,    "Abc",     ON)                                                              \
    X(SUBTRACT_K,          Constant,       "Ab",      ON)                                                              \
    X(K_SUBTRACT,          Constant,       "Ac",      ON)                                                              \
    X(MULTIPLY,            NoExtension,    "Abc",     ON)                                                              \
    X(MULTIPLY_K,          Constant,       "Ab",      ON)                                                              \
    X(K_MULTIPLY,          Constant,       "Ac",      ON)                                                              \
    X(DIVIDE,              NoExtension,    "Abc",     ON)                                                              \
    X(DIVIDE_K,            Constant,       "Ab",      ON)                                                              \
    X(K_DIVIDE,            Constant,       "Ac",      ON)                                                              \
    X(FLOOR_DIVIDE,        NoExtension,    "Abc",     ON)                                                              \
    X(FLOOR_DIVIDE_K,      Constant,       "Ab",      ON)                                                              \
    X(REMAINDER,           NoExtension,    "Abc",     ON)                                                              \
    X(REMAINDER_K,         Constant,       "Ab",      ON)                                                              \
    X(AND,                 NoExtension,    "Abc",     ON)                                                              \
    X(AND_K,               Constant,       "Ab",      ON)                                                              \
    X(OR,                  NoExtension,    "Abc",     ON)                                                              \
    X(OR_K,                Constant,       "Ab",      ON)                                                              \
    X(XOR,                 NoExtension,    "Abc",     ON)                                                              \
    X(XOR_K,               Constant,       "Ab",      ON)                                                              \
    X(LEFT_SHIFT,          NoExtension,    "Abc",     ON)                                                              \
    X(LEFT_SHIFT_K,        Constant,       "Ab",      ON)                                                              \
    X(K_LEFT_SHIFT,        Constant,       "Ac",      ON)                                                              \
    X(RIGHT_SHIFT,         NoExtension,    "Abc",     ON)                                                              \
    X(RIGHT_SHIFT_K,       Constant,       "Ab",      ON)                                                              \
    X(UNARY,               NoExtension,    "Ab",      ON)    /* a = op b; x is a UnaryOp */                            \
    X(TRUTH,               NoExtension,    "Ab",      ON)    /* a = bool(b), negated if x */                           \
    X(COMPARE,             NoExtension,    "Abc",     ON)    /* a = b op c; x is a CompareOp */                        \
    X(IS,                  NoExtension,    "Abc",     ON)    /* a = b is c, negated if x */                            \
    X(IN,                  NoExtension,    "Abc",     ON)    /* a = b in c, negated if x */                            \
                                                                                                                       \
    /* A comparing jump is named for when it is taken on ints; x has the real CompareOp and JUMP_WHEN_FALSE. */        \
    X(JUMP,                Branch,         "",        JUMPS)                                                           \
    X(JUMP_IF_TRUE,        Branch,         "b",       BRANCHES)                                                        \
    X(JUMP_IF_FALSE,       Branch,         "b",       BRANCHES)                                                        \
    X(JUMP_IF_IS,          Branch,         "bc",      BRANCHES)                                                        \
    X(JUMP_IF_IS_K,        ConstantBranch, "b",       BRANCHES)                                                        \
    X(JUMP_IF_IS_NOT,      Branch,         "bc",      BRANCHES)                                                        \
    X(JUMP_IF_IS_NOT_K,    ConstantBranch, "b",       BRANCHES)                                                        \
    X(JUMP_IF_LT,          Branch,         "bc",      BRANCHES)                                                        \
    X(JUMP_IF_LT_K,        ConstantBranch, "b",       BRANCHES)                                                        \
    X(JUMP_IF_LE,          Branch,         "bc",      BRANCHES)                                                        \
    X(JUMP_IF_LE_K,        ConstantBranch, "b",       BRANCHES)                                                        \
    X(JUMP_IF_EQ,          Branch,         "bc",      BRANCHES)                                                        \
    X(JUMP_IF_EQ_K,        ConstantBranch, "b",       BRANCHES)                                                        \
    X(JUMP_IF_NE,          Branch,         "bc",      BRANCHES)                                                        \
    X(JUMP_IF_NE_K,        ConstantBranch, "b",       BRANCHES)                                                        \
    X(JUMP_IF_GT,          Branch,         "bc",      BRANCHES)                                                        \
    X(JUMP_IF_GT_K,        ConstantBranch, "b",       BRANCHES)                                                        \
    X(JUMP_IF_GE,          Branch,         "bc",      BRANCHES)                                                        \
    X(JUMP_IF_GE_K,        ConstantBranch, "b",       BRANCHES)                                                        \
    X(JUMP_IF_IN,          Branch,         "bc",      BRANCHES) /* when b in c; when it is not, if x */                \
                                                                                                                       \
    X(GET_ATTR,            AttributeCache, "Ab",      ON)    /* a = b.name */                                          \
      X(GET_ATTR_INLINE,   AttributeCache, "Ab",      ON)                                                              \
      X(GET_ATTR_OVERFLOW, AttributeCache, "Ab",      ON)                                                              \
      X(GET_ATTR_CLASS,    AttributeCache, "Ab",      ON)                                                              \
      X(GET_ATTR_TYPE,     AttributeCache, "Ab",      ON)                                                              \
      X(GET_ATTR_MODULE,   AttributeCache, "Ab",      ON)                                                              \
      X(GET_ATTR_PROPERTY, AttributeCache, "Ab",      ON)                                                              \
    X(GET_METHOD,          AttributeCache, "AbC",     ON)    /* a = b.name, unbound if it can be; c = b or EMPTY */    \
      X(GET_METHOD_CLASS,  AttributeCache, "AbC",     ON)                                                              \
      X(GET_METHOD_TYPE,   AttributeCache, "AbC",     ON)                                                              \
      X(GET_METHOD_MODULE, AttributeCache, "AbC",     ON)                                                              \
    X(SET_ATTR,            AttributeCache, "bc",      ON)    /* b.name = c */                                          \
      X(SET_ATTR_INLINE,   AttributeCache, "bc",      ON)                                                              \
      X(SET_ATTR_ADD,      AttributeCache, "bc",      ON)                                                              \
    X(GET_SUPER,           SuperCache,     "AbC",     ON)    /* GET_METHOD or GET_ATTR, by x, on super(class, b) */    \
                                                                                                                       \
    X(GET_ITEM,            NoExtension,    "Abc",     ON)    /* a = b[c] */                                            \
    X(GET_ITEM_K,          Constant,       "Ab",      ON)    /* a = b[constant] */                                     \
    X(SET_ITEM,            NoExtension,    "abc",     ON)    /* b[c] = a */                                            \
    X(SET_ITEM_K,          Constant,       "ab",      ON)    /* b[constant] = a */                                     \
    X(GET_SLICE,           FourRegisters,  "Abc0",    ON)    /* a = b[c:the first register] */                         \
    X(BUILD_PAIR,          NoExtension,    "Abc",     ON)    /* a = (b, c) */                                          \
    X(BUILD_TUPLE,         NoExtension,    "Al",      LISTS) /* a = tuple of the c listed registers */                 \
    X(BUILD_LIST,          NoExtension,    "Al",      LISTS) /* a = list of the c listed registers */                  \
    X(LIST_APPEND,         NoExtension,    "ab",      ON)    /* a.append(b) */                                         \
    X(UNPACK_PAIR,         NoExtension,    "ACb",     ON)    /* a, c = b */                                            \
    X(UNPACK,              NoExtension,    "Lb",      LISTS) /* the c listed registers = b */                          \
                                                                                                                       \
    X(GET_ITER,            NoExtension,    "Ab",      ON)    /* a = an iterator over b; x is an Iteration */           \
    X(FOR_ITER,            Fork,           "Ab",      FORKS) /* a = next(b) and go on, or exit; x has FORK_ flags */   \
      X(FOR_RANGE,         Fork,           "Ab",      FORKS)                                                           \
      X(FOR_LIST,          Fork,           "Ab",      FORKS)                                                           \
      X(FOR_TUPLE,         Fork,           "Ab",      FORKS)                                                           \
      X(FOR_GENERATOR,     Fork,           "Ab",      FORKS)                                                           \
      X(FOR_OTHER,         Fork,           "Ab",      FORKS)                                                           \
      X(FOR_PAIR,          Fork,           "Ab",      FORKS)                                                           \
                                                                                                                       \
    /* a = b(the registers); CALL_METHOD puts c first unless it is EMPTY. */                                           \
    X(CALL_0,              FourRegisters,  "Ab",      ON)                                                              \
    X(CALL_METHOD_0,       FourRegisters,  "Abc",     ON)                                                              \
    X(CALL_1,              FourRegisters,  "Ab0",     ON)                                                              \
    X(CALL_METHOD_1,       FourRegisters,  "Abc0",    ON)                                                              \
    X(CALL_2,              FourRegisters,  "Ab01",    ON)                                                              \
    X(CALL_METHOD_2,       FourRegisters,  "Abc01",   ON)                                                              \
    X(CALL_3,              FourRegisters,  "Ab012",   ON)                                                              \
    X(CALL_METHOD_3,       FourRegisters,  "Abc012",  ON)                                                              \
    X(CALL_4,              FourRegisters,  "Ab0123",  ON)                                                              \
    X(CALL_METHOD_4,       FourRegisters,  "Abc0123", ON)                                                              \
    /* CALL_1, CALL_2 and CALL_METHOD_1 where the callee has the name of that builtin, and so likely is it. */         \
    X(CALL_LEN,            FourRegisters,  "Ab0",     ON)                                                              \
    X(CALL_ISINSTANCE,     FourRegisters,  "Ab01",    ON)                                                              \
    X(CALL_TYPE,           FourRegisters,  "Ab0",     ON)                                                              \
    X(CALL_APPEND,         FourRegisters,  "Abc0",    ON)                                                              \
    X(CALL_LISTED,         KeywordCache,   "Abl",     LISTS) /* a = b(the c listed); if x, the first may be EMPTY */   \
    X(CALL_UNPACKED,       FourRegisters,  "Abc0",    ON)    /* a = b(*c, **the first register if x) */                \
    X(RETURN,              NoExtension,    "b",       ENDS)  /* return b */                                            \
    X(RETURN_K,            Constant,       "",        ENDS)                                                            \
    X(MAKE_FUNCTION,       FunctionCache,  "Al",      LISTS) /* a = a function, with the c listed cells if x */        \
                                                                                                                       \
    X(MAKE_GENERATOR,      NoExtension,    "A",       ON)    /* return the frame as a generator; a = what is sent */   \
    X(YIELD,               NoExtension,    "Ab",      ON)    /* a = yield b; x has YIELD_ flags; c is the delegate */  \
    X(SEND,                Fork,           "Abc",     FORKS) /* a = b.send(c); go on if it yielded, else exit */       \
    X(GET_AWAITABLE,       NoExtension,    "Ab",      ON)    /* a = what `await b` sends to; x is the bytecode's */    \
    X(GET_ASYNC_NEXT,      NoExtension,    "Ab",      ON)    /* a = what `async for` over b sends to for an item */    \
                                                                                                                       \
    X(ARM,                 NoExtension,    "H",       ON)    /* be ready to catch; if x, undo PAUSE_HANDLING */        \
    X(PAUSE_HANDLING,      NoExtension,    "H",       ON)    /* before a yield: put the handled exception aside */     \
    X(BEGIN_HANDLING,      NoExtension,    "AbH",     ON)    /* start to handle b; a = what was handled, or None */    \
    X(END_HANDLING,        NoExtension,    "bH",      ON)    /* go back to handling b */                               \
    X(RAISE,               NoExtension,    "bc",      ENDS)  /* raise b from c; x of them are given */                 \
    X(END_ASYNC_FOR,       NoExtension,    "b",       ON)    /* raise b again unless it is StopAsyncIteration */       \
    X(END_THROW,           NoExtension,    "Ab",      ON)    /* a = the value of StopIteration b, or raise b again */  \
    X(RERAISE,             NoExtension,    "bc",      ENDS)  /* raise b as it is; if x, c is the site of its raise */  \
                                                                                                                       \
    X(TRACE_GENERATOR,     NoExtension,    "A",       ON)    /* MAKE_GENERATOR, and tell the observer */               \
    X(TRACE,               TracePoint,     "b",       ON)    /* tell the hooks of the next step; x has TRACE_ flags */ \
    X(LEAVE_ROUTINE,       NoExtension,    "",        MOVES) /* written over a retired routine: move to its twin */    \
    X(TRAP,                NoExtension,    "",        ON)    /* written over another: see lower/traps.c */             \
    X(HELPER,              HelperCall,     "hiO",     LISTS) /* of the c listed registers, b are helper x's inputs */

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
#define X(name, extension, operands, flow) OP_##name,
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

#define X(name, extension, operands, flow) SIZE_OF_##name = sizeof(Instruction) + sizeof(extension),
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

/* ---- operands.c. Each function takes the opcode apart from the instruction, as a trap may cover it there. ---- */

/* Where an instruction leads, unless it raises. */
typedef enum Flows {
    FLOW_ON,       /* to the next */
    FLOW_LISTS,    /* to the next, which comes after a list of c registers */
    FLOW_MOVES,    /* to the next; it can't raise or call, and so it has no site */
    FLOW_BRANCHES, /* to the next, or to its Branch's target */
    FLOW_JUMPS,    /* to its Branch's target */
    FLOW_FORKS,    /* to either way of its Fork */
    FLOW_ENDS,
} Flows;

typedef struct OpcodeFacts {
    uint8_t size; /* without a list of registers */
    uint8_t flow;
    char operands[8];
} OpcodeFacts;

extern const OpcodeFacts opcode_facts[OPCODE_COUNT];

typedef struct Registers {
    const Register *at;
    size_t count;
} Registers;

ALWAYS_INLINE bool operand_is_written(char operand)
{
    return operand >= 'A' && operand <= 'Z';
}

size_t instruction_size(Opcode op, const Instruction *pc);

/* The operands of its row, less any that its x rules out. */
const char *instruction_operands(Opcode op, const Instruction *pc);

/* Those that one operand stands for, if any. */
Registers instruction_registers(Opcode op, const Instruction *pc, char operand);

bool instruction_writes(Opcode op, const Instruction *pc, Register number);
