#include "cli/language.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bytecode/marshal.h"
#include "py2/python2.h"

const char *language_choose(Config *config, const char *version)
{
    bool is_python2 = strcmp(version, "2.7") == 0 || strcmp(version, "2") == 0;

    if (!is_python2 && strcmp(version, "3.13") != 0 && strcmp(version, "3") != 0)
        return "--lang takes 2.7 or 3.13";
    config->dialect = is_python2 ? &python2_dialect : NULL;
    return is_python2 && !config->dialect ? "this build of Krait leaves Python 2.7 out" : NULL;
}

const char *language_follow_name(Config *config, const char *name)
{
    bool is_python2 = fnmatch("*[!0-9.]2", name, 0) == 0 || fnmatch("*2.7", name, 0) == 0;
    return is_python2 ? language_choose(config, "2.7") : NULL;
}

void language_choose_executable(Config *config)
{
    char *link;

    if (!config->dialect || !config->executable || asprintf(&link, "%s2", config->executable) < 0)
        return;
    if (access(link, X_OK) == 0)
        config->executable = link;
    else
        free(link);
}

const char *language_follow_file(Config *config, const char *path)
{
    struct stat status;
    char magic[4];

    /* A pipe can be opened only once. */
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;

    bool is_python2 =
        read(fd, magic, sizeof magic) == sizeof magic && pyc_version(magic, sizeof magic) == version_numbered(207);
    close(fd);
    return is_python2 ? language_choose(config, "2.7") : NULL;
}
