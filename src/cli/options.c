#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/confine.h"
#include "cli/language.h"
#include "cli/watch_options.h"
#include "runtime/library.h"

static const char usage[] = "usage: krait [option] ... [-c command | -m module | file | -] [argument] ...\n";

static const char help[] =
    "\nRuns Python 3.13 programs.\n"
    "\nWhat to run (the arguments after it go to the program, in sys.argv):\n"
    "  file        a .py or .pyc file, or a folder or zip file that has a __main__.py\n"
    "  -c command  the statements in this string\n"
    "  -m module   a module on sys.path\n"
    "  -           standard input, which is the default; at a terminal, a prompt\n"
    "\nOptions:\n"
    "  -b          warn when bytes are compared with str or passed to str(); -bb makes it an error\n"
    "  -B          write no .pyc files on import (PYTHONDONTWRITEBYTECODE)\n"
    "  -E          ignore the PYTHON* variables\n"
    "  -h, --help  show this text\n"
    "  -i          show a prompt after the program ends (PYTHONINSPECT)\n"
    "  -I          isolate: -E, -P and -s together\n"
    "  --lang 2.7  run Python 2.7 source; its .pyc files need no option\n"
    "  -O          drop assert statements; -OO drops docstrings too (PYTHONOPTIMIZE)\n"
    "  -P          keep the program's folder off sys.path (PYTHONSAFEPATH)\n"
    "  -q          show no banner before the prompt\n"
    "  -s          keep the user's site-packages off sys.path (PYTHONNOUSERSITE)\n"
    "  -S          skip the site module\n"
    "  -u          do not buffer standard output and error (PYTHONUNBUFFERED)\n"
    "  -v          report each import (PYTHONVERBOSE)\n"
    "  -V, --version  show the version\n"
    "  -W filter   add a warning filter, action:message:category:module:line (PYTHONWARNINGS)\n"
    "  -x          skip the first line of the file\n"
    "  -X option   dev, faulthandler, importtime, utf8, warn_default_encoding, cpu_count=N,\n"
    "              int_max_str_digits=N or pycache_prefix=FOLDER\n"
    "\nLooking at source or bytecode without running it:\n"
    "  --dis FILE           list the bytecode as its own version's dis does\n"
    "  --dis=json FILE      the same for tools\n"
    "  --dis=lowered FILE   list the register code that Krait runs\n"
    "  --check FILE...      verify the bytecode\n"
    "\nWatching a run:\n"
    "  --trace[=json]       show each instruction, call, return, yield and raise on standard error\n"
    "  --explore OUT.html   write a page that steps through the run\n"
    "  --trace-output FILE  write the trace to a file\n"
    "  --trace-only NAME    record only this function; may be repeated\n"
    "  --trace-all          record the standard library and installed packages too\n"
    "  --trace-limit N      record no more than N steps; for a page, 20000 by default\n"
    "\nLimits (a run that reaches one exits with status 3):\n"
    "  --timeout SECONDS  wall time\n"
    "  --max-memory SIZE  memory, such as 64M or 2G\n"
    "  --fuel N           calls, jumps and loop steps; the same program always stops at the same place\n"
    "  --max-depth N      nested calls, past which the program gets a RecursionError\n"
    "\nThe sandbox (each --allow option implies it):\n"
    "  --sandbox          deny files, the network, processes, the environment and threads\n"
    "  --allow-read DIR   read this folder or file; may be repeated\n"
    "  --allow-write DIR  read and write it\n"
    "  --allow-net, --allow-env, --allow-threads\n"
    "  --allow-all        lift the sandbox; other programs can be run only so\n"
    "\nOther variables:\n"
    "  PYTHONPATH        folders to search for modules, between colons\n"
    "  PYTHONSTARTUP     a file to run before the first prompt\n"
    "  PYTHONIOENCODING  encoding[:errors] for the standard streams\n"
    "  PYTHONHASHSEED    0 to 4294967295, to hash str and bytes the same way in each run\n"
    "  PYTHONBREAKPOINT  the function that breakpoint() calls, or 0 for none\n";

static NORETURN __attribute__((format(printf, 1, 2))) void refuse(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\n%sTry `krait -h' for more information.\n", usage);
    exit(EXIT_USAGE);
}

static void refuse_if(const char *problem)
{
    if (problem)
        refuse("%s", problem);
}

static NORETURN void finish_with(const char *first, const char *second)
{
    printf("%s%s", first, second);
    exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_UNFLUSHED);
}

/* What is allocated here lasts as long as the process. */
static void *checked(void *allocation)
{
    if (!allocation) {
        fputs("krait: not enough memory to start\n", stderr);
        exit(EXIT_FAILURE);
    }
    return allocation;
}

static void words_add(Words *words, const char *word)
{
    const char **items = checked(realloc((void *)words->items, (words->count + 1) * sizeof *items));

    items[words->count] = word;
    *words = (Words){items, words->count + 1};
}

static uint64_t number_in_range(const char *text, uint64_t low, uint64_t high, const char *complaint)
{
    char *end;

    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno || number > high || (number && number < low)) {
        fprintf(stderr, "krait: %s\n", complaint);
        exit(EXIT_FAILURE);
    }
    return number;
}

/* ---- The command line ---- */

static void apply_flag(Options *options, int flag)
{
    Config *config = &options->config;

    config->bytes_warning += flag == 'b';
    config->debug += flag == 'd';
    config->inspect += flag == 'i';
    config->interactive += flag == 'i';
    config->optimize += flag == 'O' && config->optimize < 2;
    config->quiet += flag == 'q';
    config->verbose += flag == 'v';
    config->dont_write_bytecode |= flag == 'B';
    config->isolated |= flag == 'I';
    config->ignore_environment |= flag == 'E' || flag == 'I';
    config->safe_path |= flag == 'P' || flag == 'I';
    config->no_user_site |= flag == 's' || flag == 'I';
    config->no_site |= flag == 'S';
    config->unbuffered |= flag == 'u';
    options->skips_first_line |= flag == 'x';
    options->randomizes_hashes |= flag == 'R';
}

/* A grant means nothing without the sandbox, so it implies it. */
static void read_grant(Options *options, Grant grant)
{
    options->is_sandboxed = true;
    options->grants |= grant;
    if (grant == GRANT_READ || grant == GRANT_WRITE)
        words_add(grant == GRANT_READ ? &options->readable : &options->writable, optarg);
}

/* Leaves optind at the first argument that is not for the interpreter. */
static void read_flags(Options *options, Words *filters, int count, char **arguments)
{
    static const struct option long_options[] = {
        {"help", no_argument, NULL, 'h'},
        {"help-all", no_argument, NULL, 'h'},
        {"help-env", no_argument, NULL, 'h'},
        {"help-xoptions", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {"dis", optional_argument, NULL, OPTION_DIS},
        {"check", no_argument, NULL, OPTION_CHECK},
        {"lang", required_argument, NULL, OPTION_LANGUAGE},
        LIMIT_OPTIONS,
        WATCH_OPTIONS,
        {0},
    };
    int flag, row;

    while (!options->target &&
           (flag = getopt_long(count, arguments, "+:bBc:dEhiIm:OPqRsStuvVW:xX:", long_options, &row)) >= 0) {
        if (flag == 'h' || (flag == '?' && optopt == '?'))
            finish_with(usage, help);
        if (flag == 'V')
            finish_with(options->config.dialect ? "Python 2.7.18 " : "Python " PYTHON_RELEASE " ",
                        "(Krait " KRAIT_VERSION ")\n");
        if (flag == ':' && optopt > UCHAR_MAX)
            refuse("Argument expected for the %s option", arguments[optind - 1]);
        if (flag == ':')
            refuse("Argument expected for the -%c option", optopt);
        if (flag == '?' && optopt)
            refuse("Unknown option: -%c", optopt);
        if (flag == '?')
            refuse("unknown option %s", arguments[optind - 1]);
        if (flag == 'c' || flag == 'm') {
            options->program = flag == 'c' ? PROGRAM_COMMAND : PROGRAM_MODULE;
            options->target = optarg;
        } else if (flag == 'W' || flag == 'X') {
            words_add(flag == 'W' ? filters : &options->config.extra_options, optarg);
        } else if (flag == OPTION_DIS || flag == OPTION_CHECK) {
            options->examination = flag == OPTION_CHECK ? EXAMINE_CHECK : examination_of_dis(optarg);
            if (!options->examination)
                refuse("--dis takes json or lowered, not '%s'", optarg);
        } else if (flag == OPTION_LANGUAGE) {
            refuse_if(language_choose(&options->config, optarg));
        } else if (is_limit_option(flag)) {
            const char *wanted = limit_read(&options->limits, flag, optarg);
            if (wanted)
                refuse("--%s takes %s, not '%s'", long_options[row].name, wanted, optarg);
        } else if (flag == OPTION_TRACE_ONLY) {
            words_add(&options->watch.functions, optarg);
        } else if (is_watch_option(flag)) {
            refuse_if(watch_option_read(&options->watch, flag, optarg));
        } else if (is_sandbox_option(flag)) {
            read_grant(options, (Grant)(flag - OPTION_SANDBOX));
        } else {
            apply_flag(options, flag);
        }
    }
}

static void read_program(Options *options, int count, char **arguments)
{
    Words *words = &options->config.arguments;

    if (options->target) {
        words_add(words, options->program == PROGRAM_COMMAND ? "-c" : "-m");
    } else if (optind < count && strcmp(arguments[optind], "-") != 0) {
        options->program = PROGRAM_FILE;
        options->target = arguments[optind];
    }
    for (int i = optind; i < count; i++)
        words_add(words, arguments[i]);
    if (options->examination == EXAMINE_CHECK && options->program != PROGRAM_FILE)
        refuse("--check takes one or more files");
    if (options->examination > EXAMINE_CHECK && (options->program != PROGRAM_FILE || words->count != 1))
        refuse("--dis takes one file");
}

/* Symbolic links are kept: a virtual environment is found from the link that was run. */
static const char *find_executable(const char *name)
{
    if (strchr(name, '/'))
        return strncmp(name, "./", 2) == 0 ? name + 2 : name;
    for (const char *folder = getenv("PATH"); folder && *name;) {
        const char *end = strchrnul(folder, ':');
        char path[PATH_MAX];

        if (snprintf(path, sizeof path, "%.*s/%s", (int)(end - folder), folder, name) < PATH_MAX &&
            access(path, X_OK) == 0)
            return checked(strdup(path));
        folder = *end ? end + 1 : NULL;
    }
    return NULL;
}

/* ---- The environment, and -X ---- */

static const char *variable(const Config *config, const char *name)
{
    const char *value = config->ignore_environment ? NULL : getenv(name);

    return value && *value ? value : NULL;
}

/* A number, or 1 for any other text. */
static int level(const Config *config, const char *name)
{
    const char *value = variable(config, name);
    char *end;

    if (!value)
        return 0;

    long number = strtol(value, &end, 10);
    return *end || number < 0 || number > INT_MAX ? 1 : (int)number;
}

/* The value of -X name=value, "" for a plain -X name, or else the variable's. */
static const char *setting(const Config *config, const char *name, const char *variable_name)
{
    size_t size = strlen(name);

    for (size_t i = config->extra_options.count; i-- > 0;) {
        const char *option = config->extra_options.items[i];
        if (strncmp(option, name, size) == 0 && (!option[size] || option[size] == '='))
            return option + size + (option[size] == '=');
    }
    return variable(config, variable_name);
}

static void read_levels(Config *config)
{
    config->debug = config->debug || level(config, "PYTHONDEBUG");
    config->inspect = MAX(config->inspect, level(config, "PYTHONINSPECT"));
    config->verbose = MAX(config->verbose, level(config, "PYTHONVERBOSE"));
    config->optimize = MIN(MAX(config->optimize, level(config, "PYTHONOPTIMIZE")), 2);
    config->dont_write_bytecode |= level(config, "PYTHONDONTWRITEBYTECODE") > 0;
    config->no_user_site |= level(config, "PYTHONNOUSERSITE") > 0;
    config->unbuffered |= level(config, "PYTHONUNBUFFERED") > 0;
    config->safe_path |= variable(config, "PYTHONSAFEPATH") != NULL;
}

static void read_settings(Options *options)
{
    Config *config = &options->config;
    const char *seed = variable(config, "PYTHONHASHSEED"), *utf8 = setting(config, "utf8", "PYTHONUTF8");
    const char *digits = setting(config, "int_max_str_digits", "PYTHONINTMAXSTRDIGITS");
    const char *cache = setting(config, "pycache_prefix", "PYTHONPYCACHEPREFIX");
    const char *processors = setting(config, "cpu_count", "PYTHON_CPU_COUNT");

    config->search_path = variable(config, "PYTHONPATH");
    config->io_encoding = variable(config, "PYTHONIOENCODING");
    config->cache_prefix = cache && *cache ? cache : NULL;
    config->dev_mode = setting(config, "dev", "PYTHONDEVMODE");
    config->warn_default_encoding = setting(config, "warn_default_encoding", "PYTHONWARNDEFAULTENCODING");
    config->handles_faults = config->dev_mode || setting(config, "faulthandler", "PYTHONFAULTHANDLER");
    config->times_imports = setting(config, "importtime", "PYTHONPROFILEIMPORTTIME");
    config->utf8_mode = utf8 && strcmp(utf8, "0") != 0;
    if (processors && strcmp(processors, "default") != 0)
        config->cpu_count = (int)number_in_range(processors, 0, INT_MAX, "-X cpu_count takes a number, or default");
    config->has_hash_seed = seed && strcmp(seed, "random") != 0 && !options->randomizes_hashes;
    if (config->has_hash_seed)
        config->hash_seed = number_in_range(seed, 0, UINT32_MAX,
                                            "PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]");
    config->has_max_str_digits = digits;
    if (digits)
        config->max_str_digits = (int)number_in_range(
            digits, 640, INT_MAX, "int_max_str_digits: invalid limit; must be >= 640 or 0 for unlimited.");
}

/* Later filters win. */
static void gather_filters(Config *config, Words from_flags)
{
    const char *listed = variable(config, "PYTHONWARNINGS");

    if (config->dev_mode)
        words_add(&config->warning_options, "default");
    while (listed && *listed) {
        size_t size = strcspn(listed, ",");

        if (size)
            words_add(&config->warning_options, checked(strndup(listed, size)));
        listed += size + (listed[size] == ',');
    }
    for (size_t i = 0; i < from_flags.count; i++)
        words_add(&config->warning_options, from_flags.items[i]);
    if (config->bytes_warning)
        words_add(&config->warning_options,
                  config->bytes_warning > 1 ? "error::BytesWarning" : "default::BytesWarning");
    free((void *)from_flags.items);
}

void options_read(Options *options, int count, char **arguments)
{
    Config *config = &options->config;
    Words filters = {0};

    *options = (Options){.config = {.host = &library_host, .owns_signals = true}};
    config->original_arguments = (Words){(const char *const *)arguments, (size_t)count};
    config->executable = count ? find_executable(arguments[0]) : NULL;
    refuse_if(count ? language_follow_name(config, arguments[0]) : NULL);
    read_flags(options, &filters, count, arguments);
    read_program(options, count, arguments);
    /* Only the 3.13 runtime reads the files of every version, as --check may have to. */
    if (options->program == PROGRAM_FILE && !(options->examination && config->arguments.count > 1))
        refuse_if(language_follow_file(config, options->target));
    language_choose_executable(config);
    options->watch.program = options->program == PROGRAM_FILE ? options->target : NULL;
    options->watch.command = options->program == PROGRAM_COMMAND ? options->target : NULL;
    refuse_if(watch_options_finish(&options->watch));
    read_levels(config);
    read_settings(options);
    gather_filters(config, filters);

    /* The order of a set of strs must not change where the fuel runs out. */
    config->has_hash_seed |= options->limits.fuel > 0;
}
