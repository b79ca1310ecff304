/* The core's error messages, in 2.7's words. As the Dialect describes them. */
#pragma once

#include "object/object.h"

const char *python2_reword(const char *format);
Str *python2_message(Vm *vm, const char *format, va_list arguments);
void python2_refuse_call(Vm *vm, const Function *function, const Code *code, size_t given, bool too_many);
