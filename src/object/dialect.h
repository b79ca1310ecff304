/* A dialect: another language that a whole VM speaks in place of Python 3. There is one, Python 2.7, in src/py2.
 *
 * This table is all that the core knows of it, and vm->dialect is NULL otherwise. No fast path consults it: the dialect
 * edits the slots and dicts of the VM's own types, and is asked again only where Python 3 would have given up. */
#pragma once

#include "heap/error.h"
#include "object/type.h"

struct CompileOptions;

typedef struct Dialect {
    /* ---- Constants, for marshal and the compiler. A `str` is any Bytes or exact Str; any other Str is `unicode`. ----
     */

    Value (*str_new)(Vm *vm, const char *data, size_t size); /* an exact Str if it is ASCII, else Bytes */
    Value (*unicode_new)(Vm *vm, Str *text);
    Value (*int_new)(Vm *vm, int64_t number);
    Value (*long_new)(Vm *vm, Value number);
    bool (*is_long)(Vm *vm, Value number);

    /* ---- Types ---- */

    void (*adapt_core_types)(Vm *vm);                   /* follows types_create */
    void (*adapt_type)(Vm *vm, Type *type);             /* any other native type, just made */
    void (*adapt_dict)(Vm *vm, Type *type, Dict *dict); /* a native type's, just filled */
    void (*adapt_class)(Vm *vm, Type *type);            /* its slots have just been worked out */

    /* ---- Last resorts ---- */

    Value (*compare)(Vm *vm, CompareOp op, Value left, Value right); /* both operands have declined */
    Str *(*bytes_as_text)(Vm *vm, const Bytes *bytes);               /* where a str is required */
    const char *(*reword)(const char *format);                       /* an error's; the arguments stay the same */

    /* For an error that the core would make of this format. */
    Str *(*message)(Vm *vm, const char *format, va_list arguments);
    ExceptionId (*error_class)(ExceptionId id, const char *format);

    /* Raises for a call with too many or too few arguments; `given` counts the parameters that it did fill. */
    void (*refuse_call)(Vm *vm, const Function *function, const Code *code, size_t given, bool too_many);

    /* ---- For the layers above ---- */

    const struct Python2Operations *operations; /* what its bytecode does that Python 3's doesn't */
    Code *(*compile)(Vm *vm, const char *source, size_t size, const struct CompileOptions *options);
    void (*start)(Vm *vm);              /* makes sys, the builtins, __main__ and the standard streams */
    Value (*import)(Vm *vm, Str *name); /* for C code, by Python 3's name for the module */
    void (*warn)(Vm *vm, ExceptionId category, Str *message, Str *filename, int line); /* no file: so many frames out */
    void (*report_unraisable)(Vm *vm, Value exception, Value object);
    Value (*report_uncaught)(Vm *vm, Value exception); /* as runtime/report.h's */
    void (*exit)(Vm *vm, void *unused);                /* runs the program's exit handlers */
} Dialect;

/* The value as a str, or NULL if it is not one. */
ALWAYS_INLINE Str *str_or_null(Vm *vm, Value value)
{
    if (LIKELY(has_kind(value, KIND_STR)))
        return (Str *)value;
    return vm->dialect && has_kind(value, KIND_BYTES) ? vm->dialect->bytes_as_text(vm, (Bytes *)value) : NULL;
}
