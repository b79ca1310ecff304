/* The command's limits and its sandbox: their options, and how a run ends when it reaches one. */
#pragma once

#include "cli/options.h"

enum { EXIT_LIMIT = 3 };

enum {
    OPTION_TIMEOUT = 'L' << 8,
    OPTION_MAX_MEMORY,
    OPTION_FUEL,
    OPTION_MAX_DEPTH,
    OPTION_SANDBOX = 'S' << 8, /* plus a Grant */
};

/* Rows for getopt_long. */
// clang-format off
#define LIMIT_OPTIONS                                                          \
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},                      \
    {"max-memory", required_argument, NULL, OPTION_MAX_MEMORY},                \
    {"fuel", required_argument, NULL, OPTION_FUEL},                            \
    {"max-depth", required_argument, NULL, OPTION_MAX_DEPTH},                  \
    {"sandbox", no_argument, NULL, OPTION_SANDBOX},                            \
    {"allow-read", required_argument, NULL, OPTION_SANDBOX + GRANT_READ},      \
    {"allow-write", required_argument, NULL, OPTION_SANDBOX + GRANT_WRITE},    \
    {"allow-net", no_argument, NULL, OPTION_SANDBOX + GRANT_NET},              \
    {"allow-env", no_argument, NULL, OPTION_SANDBOX + GRANT_ENV},              \
    {"allow-threads", no_argument, NULL, OPTION_SANDBOX + GRANT_THREADS},      \
    {"allow-all", no_argument, NULL, OPTION_SANDBOX + GRANT_ALL}
// clang-format on

ALWAYS_INLINE bool is_limit_option(int option)
{
    return option >= OPTION_TIMEOUT && option <= OPTION_MAX_DEPTH;
}

ALWAYS_INLINE bool is_sandbox_option(int option)
{
    return option >= OPTION_SANDBOX && option <= OPTION_SANDBOX + GRANT_ALL;
}

/* NULL, or what the option's argument should have been. */
const char *limit_read(Limits *limits, int option, const char *text);

/* Puts the sandbox in front of the config's host table, if the options ask for it. Exits if a grant leads nowhere. */
void sandbox_apply(Options *options);

/* Exits if they can't be applied. */
void limits_apply(Vm *vm, const Limits *limits);

/* If a limit has ended the run, says where and which, and exits. `error` is what came out of the run, or EMPTY. */
void exit_if_stopped(Vm *vm, Value error);
