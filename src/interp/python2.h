/* What the instructions of Python 2.7 do that Python 3's don't. src/py2 fills the table, as vm->dialect->operations.
 *
 * The operands are whatever the bytecode pushed, so each function checks their types. */
#pragma once

#include "interp/frame.h"

typedef struct ExceptionTriple {
    Value type, value, traceback;
} ExceptionTriple;

typedef struct Python2Operations {
    Value (*divide)(Vm *vm, Value left, Value right, bool in_place); /* not called for most ints and floats */
    Value (*repr)(Vm *vm, Value value);

    /* A bound that was left out is EMPTY, and so is the item to delete the slice. */
    Value (*get_slice)(Vm *vm, Value container, Value start, Value stop);
    void (*set_slice)(Vm *vm, Value container, Value start, Value stop, Value item);

    /* The stream is None for sys.stdout. */
    void (*print_item)(Vm *vm, Value stream, Value item);
    void (*print_newline)(Vm *vm, Value stream);

    void (*exec)(Vm *vm, Frame *frame, Value program, Value globals, Value locals);
    Value (*build_class)(Vm *vm, Value name, Value bases, Value namespace);
    Value (*import_from)(Vm *vm, Value module, Str *name);

    /* The arguments of a call. The operands of * and ** may be EMPTY; `pairs` has a name and a value in turn. */
    Tuple *(*gather_positional)(Vm *vm, Value callable, const Args *positional, Value star);
    Dict *(*gather_keywords)(Vm *vm, Value callable, const Args *pairs, Value double_star);

    /* Starts a with statement: gives what __enter__ returned, and sets *exit to the bound __exit__. */
    Value (*enter)(Vm *vm, Value manager, Value *exit);

    /* The Exception that `raise type, value, traceback` throws, with that traceback or none. What was left out is
     * EMPTY; a bare raise leaves out all three. A clause that raises again passes what exception_triple gave it. */
    Value (*exception_to_raise)(Vm *vm, Value type, Value value, Value traceback);
    ExceptionTriple (*exception_triple)(Vm *vm, Value exception); /* as an except or finally clause is entered */
    bool (*exception_matches)(Vm *vm, Value type, Value clause);
} Python2Operations;
