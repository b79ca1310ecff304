/* --dis and --check: looking at a file's code without running it. */
#pragma once

#include "bytecode/code.h"

typedef enum Examination { EXAMINE_NOTHING, EXAMINE_CHECK, EXAMINE_DIS, EXAMINE_JSON, EXAMINE_LOWERED } Examination;

enum { OPTION_DIS = 'D' << 8, OPTION_CHECK };

/* By the argument of --dis, which may be NULL. EXAMINE_NOTHING if there is no such form. */
Examination examination_of_dis(const char *form);

/* Writes to standard output. */
void examine(Vm *vm, Examination examination, Code *code, Str *path);
