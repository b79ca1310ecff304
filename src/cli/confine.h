/* The command's limits: their options, and how a run ends when it reaches one. */
#pragma once

#include "runtime/limits.h"

enum { EXIT_LIMIT = 3 };

enum { OPTION_TIMEOUT = 'L' << 8, OPTION_MAX_MEMORY, OPTION_FUEL, OPTION_MAX_DEPTH };

/* Rows for getopt_long. */
#define LIMIT_OPTIONS                                                                                                 \
    {"timeout", required_argument, NULL, OPTION_TIMEOUT}, {"max-memory", required_argument, NULL, OPTION_MAX_MEMORY}, \
        {"fuel", required_argument, NULL, OPTION_FUEL},                                                               \
    {                                                                                                                 \
        "max-depth", required_argument, NULL, OPTION_MAX_DEPTH                                                        \
    }

ALWAYS_INLINE bool is_limit_option(int option)
{
    return option >= OPTION_TIMEOUT && option <= OPTION_MAX_DEPTH;
}

/* NULL, or what the option's argument should have been. */
const char *limit_read(Limits *limits, int option, const char *text);

/* Exits if they can't be applied. */
void limits_apply(Vm *vm, const Limits *limits);

/* If a limit has ended the run, says where and which, and exits. `error` is what came out of the run, or EMPTY. */
void exit_if_stopped(Vm *vm, Value error);
