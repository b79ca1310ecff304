/* Running what the command line names, as the module __main__. */
#pragma once

#include "cli/options.h"

/* Stands for an exit status: the process should end as Ctrl-C ends it, so that its parent knows. */
enum { EXIT_INTERRUPTED = -1 };

/* Runs the program, reports what it didn't catch, shows the prompt if that is wanted, and gives the exit status. */
int program_run(Vm *vm, const Options *options);
