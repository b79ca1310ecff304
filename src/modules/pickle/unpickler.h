/* The reading side of _pickle. An Unpickler has the settings and the memo; a Load, on the C stack, is one pickle being
 * read. No number in a pickle is trusted: memory is taken only for data that has really arrived. */
#pragma once

#include "modules/pickle/pickle.h"

typedef struct Unpickler {
    Object object;
    Field read, read_line, peek; /* the file's methods; EMPTY for loads, and peek may be anyway */
    Field buffers;               /* an iterator, or EMPTY */
    Field persistent_load;
    REF(Str) encoding;
    REF(Str) errors;

    /* The memo: numbers from 0 up, as picklers give them out, and after the first gap any number. */
    REF(List) memo;
    REF(Dict) sparse_memo; /* or NULL */

    int protocol;
    bool fixes_imports;
} Unpickler;

/* The bytes at hand. Those of a file were either read or only peeked at; of the latter, the ones that were used must
 * be read before the file is touched again. */
typedef struct Input {
    const char *at, *end;
    const char *peeked; /* their start, or NULL */
} Input;

typedef struct Load {
    Unpickler *unpickler;
    Input input;
    VECTOR(Value) stack;
    VECTOR(size_t) marks;
    size_t floor; /* the last mark, or 0 */
} Load;

/* EMPTY if there is no such number. */
Value memo_fetch(Vm *vm, const Unpickler *unpickler, size_t number);
void memo_store(Vm *vm, Unpickler *unpickler, size_t number, Value object);

static inline size_t memo_len(const Unpickler *unpickler)
{
    return unpickler->memo->len + (unpickler->sparse_memo ? dict_len(unpickler->sparse_memo) : 0);
}

/* Brings `size` bytes to hand, or gives false if the input ends before. */
bool input_fill(Vm *vm, Load *load, size_t size);

/* The next line, without its end. */
Span input_line(Vm *vm, Load *load);

/* Leaves the file just after what was used. */
void input_settle(Vm *vm, Load *load);

NORETURN void raise_truncated(Vm *vm);

Value load_run(Vm *vm, Load *load);
