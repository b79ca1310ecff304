/* Exceptions and tracebacks. heap/error.h has the basic ways to raise. */
#pragma once

#include "heap/error.h"
#include "object/type.h"

typedef struct Traceback {
    Object object;
    REF(struct Traceback) next; /* towards the raise */
    Field frame;                /* a frame object */
    REF(Code) code;
    int offset; /* tb_lasti */
    int line;   /* -1 until it is worked out from the offset */
} Traceback;

typedef struct Exception {
    Object object;
    REF(Tuple) args;
    REF(Traceback) traceback;
    Field context, cause; /* EMPTY for None */
    bool suppress_context;
} Exception;

DEFINE_KIND(exception, Exception, KIND_EXCEPTION)

extern const TypeSpec traceback_spec;

/* Sets aside what raising needs when memory or stack has run out. Follows types_create. */
void exceptions_create(Vm *vm);

Type *exception_type(Vm *vm, ExceptionId id);
bool exception_is(Vm *vm, Value exception, ExceptionId id);
bool is_exception_class(Vm *vm, Value value);

Value exception_new(Vm *vm, ExceptionId id, const Args *args);
Value exception_format(Vm *vm, ExceptionId id, const char *format, ...);

/* Sets __context__ to the exception being handled, without making a cycle. */
void exception_link_context(Vm *vm, Value exception);

/* As `raise exception from cause` does, and makes it the context too. */
void exception_set_cause(Vm *vm, Value exception, Value cause);

void exception_add_note(Vm *vm, Value exception, Str *note);

Value stop_iteration_new(Vm *vm, Value result);
Value stop_iteration_value(Value exception);

/* For a module's own exception class. */
NORETURN void raise_error_of(Vm *vm, Type *type, const char *format, ...);
NORETURN void raise_key_error(Vm *vm, Value key);

/* The subclass of OSError for an errno value. The file names may be EMPTY. */
NORETURN void raise_os_error(Vm *vm, int number, Value filename, Value second_filename);

/* `except*`: splits an exception by a class or tuple of classes. Either part may be NONE. */
void exception_group_match(Vm *vm, Value exception, Value classes, Value *match, Value *rest);

/* What leaves a try statement with `except*` clauses, given what it caught and what each clause raised; or NONE. */
Value exception_group_recombine(Vm *vm, Value caught, List *raised);
