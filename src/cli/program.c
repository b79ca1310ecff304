#include "cli/program.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bytecode/marshal.h"
#include "cli/confine.h"
#include "cli/python2_hint.h"
#include "compiler/compiler.h"
#include "compiler/source.h"
#include "interp/frame.h"
#include "object/codec.h"
#include "runtime/import.h"
#include "runtime/report.h"
#include "runtime/sys.h"

typedef struct Run {
    const Options *options;
    Value error; /* what the program didn't catch */
    Span source; /* of the program, while it is being compiled */
    Str *source_name;
    int status;
    bool wants_prompt;
} Run;

static Str *target(Vm *vm, const Run *run)
{
    return str_from_os(vm, run->options->target, strlen(run->options->target));
}

static Dict *main_globals(Vm *vm)
{
    return as_module(import_module(vm, "__main__"))->dict;
}

static void search_first(Vm *vm, Str *folder)
{
    Value path = sys_get(vm, NAME("path"));

    if (path && is_list(path))
        list_replace(vm, as_list(path), 0, 0, &(Value){to_value(folder)}, 1);
}

static void run_as_main(Vm *vm, Code *code)
{
    Dict *globals = main_globals(vm);

    run_code(vm, code, globals, to_value(globals), NULL);
}

static Code *compile_program(Vm *vm, Span source, Str *filename, bool is_text)
{
    CompileOptions options = {filename, COMPILE_EXEC, .optimize = vm->config->optimize, .is_text = is_text};

    if (!is_text)
        source_refuse_null_in_script(vm, filename, source.data, source.size);
    return compile_source(vm, source.data, source.size, &options);
}

static void run_source(Vm *vm, Run *run, Span source, Str *filename, bool is_text)
{
    run->source = source;
    run->source_name = filename;

    Code *code = compile_program(vm, source, filename, is_text);
    run->source_name = NULL;
    run_as_main(vm, code);
}

static void run_module(Vm *vm, Str *name, bool sets_argv)
{
    CALL(vm, import_attribute(vm, "runpy", "_run_module_as_main"), to_value(name), bool_value(sets_argv));
}

/* Lets tracebacks and warnings quote a -c command. linecache looks for it when it is imported. */
static void offer_command_lines(Vm *vm, Str *command)
{
    Value linecache = import_loaded(vm, NAME("linecache"));

    sys_set(vm, NAME("_command"), to_value(command));
    if (linecache)
        call_method(vm, linecache, NAME("_remember_command"), NO_ARGS);
}

static void run_command(Vm *vm, Run *run)
{
    Str *command = str_concat(vm, target(vm, run), NAME("\n"));

    if (!str_is_ascii(command))
        str_encode(vm, command, NULL, NULL); /* refuses bytes that are not UTF-8 */
    if (!vm->dialect)
        offer_command_lines(vm, command);
    run_source(vm, run, (Span){(char *)command->data, command->size}, NAME("<string>"), true);
}

static void run_standard_input(Vm *vm, Run *run)
{
    Span source;

    if (!read_descriptor(vm, STDIN_FILENO, &source)) {
        if (errno == EBADF)
            return;
        raise_os_error(vm, errno, to_value(NAME("<stdin>")), EMPTY);
    }
    dict_set_str(vm, main_globals(vm), NAME("__file__"), to_value(NAME("<stdin>")));
    dict_set_str(vm, main_globals(vm), NAME("__cached__"), NONE);
    run_source(vm, run, source, NAME("<stdin>"), false);
}

/* ---- Files ---- */

/* The directory of a zip file is at its end, before a comment of limited size. */
static bool is_zip(Span contents)
{
    size_t tail = MIN(contents.size, UINT16_MAX + 22);

    return memmem(contents.data + contents.size - tail, tail, "PK\5\6\0\0\0\0", 8);
}

/* No source file has a NUL, and the flags after a magic number always do. */
static bool is_bytecode(const Str *path, Span contents)
{
    if (path->size >= 4 && memcmp(path->data + path->size - 4, ".pyc", 4) == 0)
        return true;
    return contents.size >= PYC_HEADER_SIZE && memcmp(contents.data + 2, "\r\n", 2) == 0 &&
           memcmp(contents.data + 5, "\0\0\0", 3) == 0;
}

static Str *folder_of_script(Vm *vm, Str *path)
{
    char buffer[PATH_MAX];

    if (vm->host->real_path(vm->host, str_to_os(vm, path), buffer, sizeof buffer))
        path = str_from_os(vm, buffer, strlen(buffer));
    return path_parent(vm, path);
}

typedef struct Bytecode {
    Span contents;
    Str *path;
    Code *code;
} Bytecode;

static void load_bytecode(Vm *vm, void *data)
{
    Bytecode *bytecode = data;

    bytecode->code = pyc_load_module(vm, bytecode->contents.data, bytecode->contents.size, bytecode->path);
    code_verify_all(vm, bytecode->code);
}

static void report_damage(Vm *vm, Run *run, const Bytecode *bytecode, Value error)
{
    report_text(vm, bytecode->code ? str_format(vm, "krait: %R is damaged: %S\n", to_value(bytecode->path), error)
                                   : str_format(vm, "krait: %S\n", error));
    run->status = MAX(run->status, EXIT_FAILURE);
}

static void report_unreadable(Vm *vm, Run *run, Str *path, int error)
{
    report_text(vm,
                str_format(vm, "krait: can't open file %R: [Errno %d] %s\n", to_value(path), error, strerror(error)));
    run->status = EXIT_USAGE;
}

/* A damaged file is refused whole, in one line, before any of it runs. */
static void run_bytecode(Vm *vm, Run *run, Span contents, Str *path)
{
    Bytecode bytecode = {contents, path};
    Value error = protect(vm, load_bytecode, &bytecode);

    if (error)
        report_damage(vm, run, &bytecode, error);
    else
        run_as_main(vm, bytecode.code);
}

static void describe_main(Vm *vm, Str *path, bool is_compiled)
{
    Dict *globals = main_globals(vm);

    dict_set_str(vm, globals, NAME("__file__"), to_value(path));
    if (vm->dialect) /* which has no importlib */
        return;
    dict_set_str(vm, globals, NAME("__cached__"), NONE);
    dict_set_str(vm, globals, NAME("__loader__"), import_loader_for_file(vm, NAME("__main__"), path, is_compiled));
}

static void run_file(Vm *vm, Run *run)
{
    Str *path = path_absolute(vm, target(vm, run));
    Span contents;
    int error = read_file(vm, path, &contents) ? 0 : errno;

    if (error == EISDIR || (!error && is_zip(contents))) {
        search_first(vm, path);
        run_module(vm, NAME("__main__"), false);
        return;
    }
    if (error) {
        report_unreadable(vm, run, path, error);
        return;
    }

    bool is_compiled = is_bytecode(path, contents);
    if (!vm->config->safe_path)
        search_first(vm, folder_of_script(vm, path));
    describe_main(vm, path, is_compiled);
    if (is_compiled) {
        run_bytecode(vm, run, contents, path);
        return;
    }
    /* The newline stays, so that lines keep their numbers. */
    while (run->options->skips_first_line && contents.size && *contents.data != '\n')
        contents = (Span){contents.data + 1, contents.size - 1};
    run_source(vm, run, contents, path, false);
}

typedef struct Examined {
    Bytecode file;
    Examination examination;
} Examined;

static void examine_file(Vm *vm, void *data)
{
    Examined *examined = data;
    Bytecode *file = &examined->file;

    file->code = is_bytecode(file->path, file->contents)
                     ? pyc_load(vm, file->contents.data, file->contents.size, file->path)
                     : compile_program(vm, file->contents, file->path, false);
    examine(vm, examined->examination, file->code, file->path);
}

/* One bad file does not stop the rest. */
static void examine_files(Vm *vm, Run *run)
{
    const Words *names = &vm->config->arguments;

    for (size_t i = 0; i < names->count; i++) {
        Examined examined = {{.path = str_from_os(vm, names->items[i], strlen(names->items[i]))},
                             run->options->examination};

        if (!read_file(vm, examined.file.path, &examined.file.contents)) {
            report_unreadable(vm, run, examined.file.path, errno);
            continue;
        }
        Value error = protect(vm, examine_file, &examined);
        if (fflush(stdout) != 0 || ferror(stdout))
            run->status = EXIT_UNFLUSHED;
        if (error && !exception_is(vm, error, EXC_Exception))
            rethrow(vm, error);
        if (error && exception_is(vm, error, EXC_SyntaxError)) {
            display_exception(vm, error);
            run->status = MAX(run->status, EXIT_FAILURE);
        } else if (error) {
            report_damage(vm, run, &examined.file, error);
        }
    }
}

/* ---- The whole run ---- */

static bool input_is_interactive(Vm *vm)
{
    return vm->config->interactive || vm->host->is_terminal(vm->host, STDIN_FILENO);
}

static void run_program(Vm *vm, void *data)
{
    Run *run = data;
    Program program = run->options->program;

    if (program != PROGRAM_FILE && !vm->config->safe_path)
        search_first(vm, program == PROGRAM_MODULE ? path_absolute(vm, vm->roots.empty_str) : vm->roots.empty_str);
    if (run->options->examination)
        examine_files(vm, run);
    else if (program == PROGRAM_FILE)
        run_file(vm, run);
    else if (program == PROGRAM_COMMAND)
        run_command(vm, run);
    else if (program == PROGRAM_MODULE)
        run_module(vm, target(vm, run), true);
    else if (input_is_interactive(vm))
        run->wants_prompt = true;
    else
        run_standard_input(vm, run);
}

static void run_prompt(Vm *vm, void *data)
{
    const Run *run = data;

    CALL(vm, import_attribute(vm, "_krait.prompt", "interact"), bool_value(run->options->program == PROGRAM_STDIN));
}

static void take_exit_status(Vm *vm, void *data)
{
    Run *run = data;
    Value code = get_attr(vm, run->error, NAME("code"));
    int64_t number;

    sys_flush(vm, NAME("stdout"));
    if (code == NONE)
        run->status = EXIT_SUCCESS;
    else if (is_int(code))
        run->status = int_to_int64(code, &number) ? (uint8_t)number : UINT8_MAX;
    else
        report_text(vm, str_format(vm, "%S\n", code));
}

static void add_hint(Vm *vm, void *data)
{
    const Run *run = data;

    hint_at_python2(vm, run->error, run->source, run->source_name);
}

static void handle_error(Vm *vm, void *data)
{
    Run *run = data;

    run->status = exception_is(vm, run->error, EXC_KeyboardInterrupt) ? EXIT_INTERRUPTED : EXIT_FAILURE;
    if (!exception_is(vm, run->error, EXC_SystemExit) || run->wants_prompt) {
        Value exit_request = report_uncaught(vm, run->error);
        protect(vm, add_hint, run);
        run->error = exit_request;
    }
    if (run->error)
        take_exit_status(vm, run);
}

int program_run(Vm *vm, const Options *options)
{
    Run run = {options};

    run.error = protect(vm, run_program, &run);
    exit_if_stopped(vm, run.error);
    if (options->program != PROGRAM_STDIN && (options->config.inspect || environment_setting(vm, "PYTHONINSPECT")))
        run.wants_prompt = input_is_interactive(vm);
    if (run.error)
        protect(vm, handle_error, &run);
    if (!run.wants_prompt)
        return run.status;

    run = (Run){options};
    run.error = protect(vm, run_prompt, &run);
    exit_if_stopped(vm, run.error);
    if (run.error)
        protect(vm, handle_error, &run);
    return run.status;
}
