/* Which language a run speaks: by --lang, the name of the command, or what a .pyc file says of itself. Each choice
 * gives a complaint, or NULL. */
#pragma once

#include "cli/options.h"

enum { OPTION_LANGUAGE = 'P' << 8 };

/* Applies --lang. */
const char *language_choose(Config *config, const char *version);

/* Chooses 2.7 if the command's name ends in 2 or 2.7, as that of the link `krait2` does. */
const char *language_follow_name(Config *config, const char *name);

/* Chooses 2.7 if the file is its bytecode. */
const char *language_follow_file(Config *config, const char *path);

/* In 2.7 mode, makes that link sys.executable if it is there, so that a child process speaks 2.7 too. */
void language_choose_executable(Config *config);
