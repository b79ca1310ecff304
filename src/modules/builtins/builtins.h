/* The built-in functions, by topic. */
#pragma once

#include "object/module.h"
#include "object/object.h"

extern const Method builtin_object_functions[], builtin_iteration_functions[], builtin_code_functions[],
    builtin_console_functions[];
