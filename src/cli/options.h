/* The command line and the PYTHON* variables. */
#pragma once

#include "cli/examine.h"
#include "runtime/limits.h"
#include "runtime/runtime.h"
#include "watch/watch.h"

typedef enum Program { PROGRAM_STDIN, PROGRAM_FILE, PROGRAM_COMMAND, PROGRAM_MODULE } Program;

typedef struct Options {
    Config config;
    Limits limits;
    bool is_sandboxed;
    unsigned grants;
    Words readable, writable;
    WatchOptions watch;
    Examination examination; /* of the files in config.arguments, which are then not run */
    Program program;
    const char *target; /* the file, the command or the module */
    bool skips_first_line, randomizes_hashes;
} Options;

enum { EXIT_USAGE = 2, EXIT_UNFLUSHED = 120 };

/* Exits after --help, --version or a mistake. */
void options_read(Options *options, int count, char **arguments);
