/* The options of --trace and --explore. */
#pragma once

#include "watch/watch.h"

enum {
    OPTION_TRACE = 'W' << 8,
    OPTION_EXPLORE,
    OPTION_TRACE_OUTPUT,
    OPTION_TRACE_ONLY,
    OPTION_TRACE_ALL,
    OPTION_TRACE_LIMIT,
};

/* Rows for getopt_long. */
/* clang-format off */
#define WATCH_OPTIONS                                                \
    {"trace", optional_argument, NULL, OPTION_TRACE},                \
    {"explore", required_argument, NULL, OPTION_EXPLORE},            \
    {"trace-output", required_argument, NULL, OPTION_TRACE_OUTPUT},  \
    {"trace-only", required_argument, NULL, OPTION_TRACE_ONLY},      \
    {"trace-all", no_argument, NULL, OPTION_TRACE_ALL},              \
    {"trace-limit", required_argument, NULL, OPTION_TRACE_LIMIT}
/* clang-format on */

ALWAYS_INLINE bool is_watch_option(int option)
{
    return option >= OPTION_TRACE && option <= OPTION_TRACE_LIMIT;
}

/* Each gives NULL, or what is wrong. The first leaves --trace-only to the caller. */
const char *watch_option_read(WatchOptions *options, int option, const char *text);
const char *watch_options_finish(WatchOptions *options);
