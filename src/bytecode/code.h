/* A code object: CPython's own bytecode, as co_code, dis and marshal show it. It is never run as it stands, and never
 * trusted: lowering verifies it. */
#pragma once

#include "bytecode/version.h"
#include "object/type.h"

enum {
    CODE_OPTIMIZED = 0x1,
    CODE_NEW_LOCALS = 0x2,
    CODE_VARIADIC = 0x4,
    CODE_VARIADIC_KEYWORDS = 0x8,
    CODE_NESTED = 0x10,
    CODE_GENERATOR = 0x20,
    CODE_COROUTINE = 0x80,
    CODE_ITERABLE_COROUTINE = 0x100,
    CODE_ASYNC_GENERATOR = 0x200,
    CODE_FUTURE_ANNOTATIONS = 0x1000000,
    CODE_HAS_DOCSTRING = 0x4000000, /* from 3.14 on */
};

/* Bits of a byte of Code.local_kinds. */
enum { LOCAL_HIDDEN = 0x10, LOCAL_PLAIN = 0x20, LOCAL_CELL = 0x40, LOCAL_FREE = 0x80 };

struct Code {
    Object object;
    REF(struct Routine) routine; /* the latest lowering, or NULL */
    REF(Str) name;
    REF(Str) qualified_name;
    REF(Str) filename;
    REF(Tuple) local_names;    /* interned: parameters, other locals, cells, then free variables */
    REF(Bytes) local_kinds;    /* one byte for each */
    REF(Tuple) cell_variables; /* before 3.11: for each of co_cellvars, its index in local_names */

    /* The body. Call code_load before reading these: code from the packed library leaves them for first use. */
    REF(Bytes) bytecode;
    REF(Tuple) constants;
    REF(Tuple) names;           /* interned */
    REF(Bytes) line_table;      /* in the format of its version: co_lnotab before 3.10 */
    REF(Bytes) exception_table; /* empty before 3.11 */
    REF(Tuple) packed_strings;  /* while the body waits: the strings of its module, each EMPTY until it is needed */
    const char *packed_module, *packed_body;

    const BytecodeVersion *version; /* code_new takes NULL for 3.13 */
    int argument_count;             /* positional, including the positional-only */
    int positional_only_count, keyword_only_count;
    int free_count;
    int stack_size, flags, first_line;
};

DEFINE_KIND(code, Code, KIND_CODE)

/* A code object with the names, body and counts of `parts`, which is usually a compound literal. Interns the names and
 * counts the free variables. Raises if the parts contradict each other; the instructions are not looked at. */
Code *code_new(Vm *vm, const Code *parts);

/* The same for a code object that was allocated and filled in place. */
Code *code_finish(Vm *vm, Code *code);

/* Whether it is of the two modules that do the work of an import. */
bool code_is_importlib(const Code *code);

/* Sets local_names, local_kinds and cell_variables, given the version, from co_varnames, co_cellvars and co_freevars.
 * A cell shares the place of a plain variable with its name. */
void code_set_variables(Vm *vm, Code *code, Tuple *plain, Tuple *cells, Tuple *frees);

/* co_varnames, co_cellvars or co_freevars, by a LOCAL_ bit. */
Tuple *code_variables_of_kind(Vm *vm, const Code *code, int kind);

/* The variable that the argument of LOAD_DEREF and its like stands for. It may be out of range. */
int code_cell_variable(const Code *code, int argument);

void code_load(Vm *vm, Code *code);

/* With *args and **kwargs. Every code object has at least this many local_names, besides its free variables. */
ALWAYS_INLINE int code_parameter_count(const Code *code)
{
    return code->argument_count + code->keyword_only_count + !!(code->flags & CODE_VARIADIC) +
           !!(code->flags & CODE_VARIADIC_KEYWORDS);
}

/* The line of the instruction at a byte offset, or -1. The body must be loaded. */
int code_line_at(const Code *code, int offset);

/* Offsets are in bytes. */
typedef struct ExceptionRange {
    int start, end, target, depth;
    bool pushes_offset;
} ExceptionRange;

/* Reads the next entry of the exception table; start with *position = 0. False at its end, or if it is cut short. */
bool code_next_exception_range(const Code *code, size_t *position, ExceptionRange *range);
