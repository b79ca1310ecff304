/* See watch_options.h. */
#include "cli/watch_options.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

static const char *choose_format(WatchOptions *options, WatchFormat format)
{
    if (options->format && (options->format == WATCH_PAGE) != (format == WATCH_PAGE))
        return "--trace and --explore can't be used together";
    options->format = format;
    return NULL;
}

static const char *choose_path(WatchOptions *options, const char *path)
{
    if (options->path)
        return "only one of --trace-output and --explore can name a file, and only once";
    options->path = path;
    return NULL;
}

/* If the page's name is left out, the program's takes its place, and must not be written over. */
static const char *choose_page(WatchOptions *options, const char *path)
{
    const char *suffix = strrchr(path, '.'), *problem = choose_format(options, WATCH_PAGE);

    if (!suffix || (strcasecmp(suffix, ".html") != 0 && strcasecmp(suffix, ".htm") != 0))
        return "--explore takes the page to write, whose name ends in .html, and then the program";
    return problem ? problem : choose_path(options, path);
}

const char *watch_option_read(WatchOptions *options, int option, const char *text)
{
    char *end;

    switch (option) {
    case OPTION_TRACE:
        if (text && strcmp(text, "text") != 0 && strcmp(text, "json") != 0)
            return "--trace= takes text or json";
        return choose_format(options, text && strcmp(text, "json") == 0 ? WATCH_JSON : WATCH_TEXT);
    case OPTION_EXPLORE:
        return choose_page(options, text);
    case OPTION_TRACE_OUTPUT:
        return choose_path(options, text);
    case OPTION_TRACE_LIMIT:
        errno = 0;
        options->step_limit = (uint64_t)strtoll(text, &end, 10);
        return *text < '1' || *text > '9' || *end || errno ? "--trace-limit takes a number of steps, from 1 up" : NULL;
    default:
        options->shows_library = true;
        return NULL;
    }
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat first, second;

    return stat(one, &first) == 0 && stat(other, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool names_program(const char *path)
{
    const char *suffix = strrchr(path, '.');

    return suffix && (strcmp(suffix, ".py") == 0 || strcmp(suffix, ".pyc") == 0);
}

const char *watch_options_finish(WatchOptions *options)
{
    if (!options->format &&
        (options->path || options->functions.count || options->shows_library || options->step_limit))
        return "the --trace-... options need --trace or --explore";
    if (options->path &&
        (names_program(options->path) || (options->program && is_same_file(options->path, options->program))))
        return "the record would be written over a program: give it a file of its own";
    if (options->format == WATCH_PAGE && !options->step_limit)
        options->step_limit = DEFAULT_PAGE_STEPS;
    return NULL;
}
