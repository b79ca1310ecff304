/* The _io module: open, which stacks the layers of a file, and the standard streams. */
#include "modules/io/text.h"
#include "object/descriptor.h"
#include "object/shape.h"

#include "runtime/runtime.h"

#include <unistd.h>

typedef struct Opening {
    const char *mode;
    ptrdiff_t buffering;
    TextOptions text;
    Value outermost;
} Opening;

static bool has_letter(const char *mode, char letter)
{
    return strchr(mode, letter) != NULL;
}

static void check_mode(Vm *vm, const Opening *opening)
{
    const char *mode = opening->mode;
    const TextOptions *text = &opening->text;
    int kinds = 0;

    for (const char *at = mode; *at; at++) {
        if (!has_letter("rwxa+tb", *at) || has_letter(at + 1, *at))
            raise_error(vm, EXC_ValueError, "invalid mode: '%s'", mode);
        kinds += has_letter("rwxa", *at);
    }
    if (has_letter(mode, 't') && has_letter(mode, 'b'))
        raise_error(vm, EXC_ValueError, "can't have text and binary mode at once");
    if (kinds > 1)
        raise_error(vm, EXC_ValueError, "must have exactly one of create/read/write/append mode");
    if (!has_letter(mode, 'b'))
        return;
    if (text->encoding || text->errors || text->newline != NONE)
        raise_error(vm, EXC_ValueError, "binary mode doesn't take %s argument",
                    text->encoding ? "an encoding"
                    : text->errors ? "an errors"
                                   : "a newline");
    if (opening->buffering == 1)
        warn(vm, EXC_RuntimeWarning, 1,
             "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used");
}

static bool is_terminal(Vm *vm, const FileIo *file)
{
    return !file->regular && vm->host->is_terminal(vm->host, file->fd);
}

static Value add_buffer(Vm *vm, FileIo *file, ptrdiff_t size)
{
    const TypeSpec *spec = !file->writable  ? &buffered_reader_spec
                           : file->readable ? &buffered_random_spec
                                            : &buffered_writer_spec;
    return to_value(buffered_new(vm, spec, to_value(file), size));
}

static void add_layers(Vm *vm, void *data)
{
    Opening *opening = data;
    FileIo *file = (FileIo *)opening->outermost;
    ptrdiff_t size = opening->buffering;
    bool binary = has_letter(opening->mode, 'b');

    if (size == 0 && !binary)
        raise_error(vm, EXC_ValueError, "can't have unbuffered text I/O");
    if (size == 0)
        return;
    opening->outermost = add_buffer(vm, file, size > 1 ? size : (ptrdiff_t)MAX(file->block_size, DEFAULT_BUFFER_SIZE));
    if (binary)
        return;
    opening->text.line_buffering = size == 1 || (size < 0 && is_terminal(vm, file));
    opening->outermost = to_value(text_wrapper_new(vm, opening->outermost, &opening->text));
    set_attr(vm, opening->outermost, NAME("mode"), to_value(str_from_text(vm, opening->mode)));
}

static Value open_layers(Vm *vm, Value name, Opening *opening, bool closes_fd, Value opener)
{
    char raw_mode[8] = {0};
    Value close_error;

    gc_settle(vm, STAKE_ACTION, name);
    if (!has_index(vm, name))
        name = path_from_value(vm, name);
    check_mode(vm, opening);
    for (size_t from = 0, to = 0; opening->mode[from]; from++) {
        if (opening->mode[from] != 't')
            raw_mode[to++] = opening->mode[from];
    }
    opening->outermost = to_value(file_io_new(vm, name, raw_mode, closes_fd, opener));
    Value error = protect(vm, add_layers, opening);
    if (error) {
        stream_try(vm, opening->outermost, NAME("close"), NO_ARGS, &close_error);
        raise_in_turn(vm, error, close_error);
    }
    return opening->outermost;
}

static Value io_open(Vm *vm, Value module, const Arg *arg)
{
    Opening opening = {arg[1].text, arg[2].index, {arg[3].str, arg[4].str, to_value_or_none(arg[5].str)}};
    return open_layers(vm, arg[0].value, &opening, arg[6].flag, arg[7].value);
}

static Value io_open_code(Vm *vm, Value module, const Arg *arg)
{
    return open_layers(vm, to_value(arg[0].str), &(Opening){"rb", -1, {.newline = NONE}}, true, NONE);
}

static Value io_text_encoding(Vm *vm, Value module, const Arg *arg)
{
    if (arg[0].value != NONE)
        return arg[0].value;
    if (vm->config->warn_default_encoding)
        warn(vm, EXC_EncodingWarning, (int)arg[1].index, "'encoding' argument not specified");
    return to_value(vm->config->utf8_mode ? NAME("utf-8") : NAME("locale"));
}

Value io_standard_stream(Vm *vm, int fd, const char *encoding, const char *errors, bool unbuffered)
{
    static const char *const names[] = {"<stdin>", "<stdout>", "<stderr>"};
    const char *mode = fd == STDIN_FILENO ? "r" : "w";
    struct stat status;

    if (vm->host->fstat(vm->host, fd, &status) < 0)
        return NONE;
    FileIo *file = file_io_new(vm, small_int(fd), mode, false, NONE);
    instance_set(vm, &file->object, NAME("name"), to_value(static_name(vm, names[fd])));
    Value buffer = unbuffered && file->writable ? to_value(file) : add_buffer(vm, file, DEFAULT_BUFFER_SIZE);
    TextOptions options = {
        .encoding = encoding ? str_from_text(vm, encoding) : NAME("utf-8"),
        .errors = errors ? str_from_text(vm, errors) : NULL,
        .newline = to_value(NAME("\n")),
        .line_buffering = !unbuffered && (fd == STDERR_FILENO || is_terminal(vm, file)),
        .write_through = unbuffered,
    };
    Text *text = text_wrapper_new(vm, buffer, &options);
    instance_set(vm, &text->layer.object, NAME("mode"), to_value(static_name(vm, mode)));
    gc_cancel_finalizer(vm, text); /* It must outlast every finalizer; the runtime flushes it after them. */
    return to_value(text);
}

const Method io_open_function[] = {
    {"open(file, mode: text = 'r', buffering: int = -1, encoding: str | None = None, errors: str | None = None, "
     "newline: str | None = None, closefd: bool = True, opener = None)",
     io_open,
     "Open a file, by path or descriptor, and return a stream.\n\n"
     "mode has one of 'r' (read), 'w' (write, emptying it first), 'x' (create) and 'a' (append); '+' to both read and\n"
     "write; and 'b' for bytes in place of text. buffering is 0 for none, 1 for a line at a time, or a size in bytes.\n"
     "encoding and errors choose the codec. With newline=None every line end is read as '\\n'; with '' each is kept;\n"
     "else lines end with that string. closefd=False leaves a descriptor open. opener(path, flags) replaces os.open."},
    {0},
};

static const Method io_functions[] = {
    {"open_code(path: str)", io_open_code, "Open a file whose contents will be run, for reading as bytes."},
    {"text_encoding(encoding, stacklevel: int = 2, /)", io_text_encoding,
     "Return encoding, or the name of the default if it is None."},
    {0},
};

static const TypeSpec *const io_types[] = {
    &io_base_spec,         &raw_base_spec,
    &buffered_base_spec,   &text_base_spec,
    &file_io_spec,         &bytes_io_spec,
    &string_io_spec,       &buffered_reader_spec,
    &buffered_writer_spec, &buffered_random_spec,
    &buffered_pair_spec,   &text_wrapper_spec,
    &newline_decoder_spec, NULL,
};

typedef struct OpenState {
    Native *function;
} OpenState;

VM_STATE(OpenState, open_state)

void module_add_open(Vm *vm, Module *module)
{
    OpenState *state = open_state(vm);

    if (!state->function) {
        state->function = (Native *)native_new(vm, io_open_function, to_value(module));
        gc_set(vm, state->function, module, to_value(NAME("_io")));
    }
    module_add(vm, module, "open", to_value(state->function));
}

static void io_populate(Vm *vm, Module *module)
{
    module_add_open(vm, module);
    module_add_int(vm, module, "DEFAULT_BUFFER_SIZE", DEFAULT_BUFFER_SIZE);
    module_add(vm, module, "UnsupportedOperation", to_value(unsupported_operation_type(vm)));
    module_add(vm, module, "BlockingIOError", to_value(exception_type(vm, EXC_BlockingIOError)));
}

const ModuleSpec io_module = {
    .name = "_io",
    .doc = "Streams: raw files, the buffered and text layers over them, and files in memory.",
    .functions = io_functions,
    .types = io_types,
    .populate = io_populate,
};
