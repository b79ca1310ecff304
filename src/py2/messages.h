/* The core's error messages, in 2.7's words. As the Dialect describes them. */
#pragma once

#include "heap/error.h"
#include "object/object.h"

const char *python2_reword(const char *format);
ExceptionId python2_error_class(ExceptionId id, const char *format);

/* The setter of what is a read-only member in 2.7, but computed here. */
void refuse_assignment(Vm *vm, Value self, Value value);

Str *python2_message(Vm *vm, const char *format, va_list arguments);
void python2_refuse_call(Vm *vm, const Function *function, const Code *code, size_t given, bool too_many);
