#include "py2/file.h"

#include <errno.h>
#include <unistd.h>

#include "modules/io/io.h"
#include "object/buffer.h"
#include "object/builder.h"
#include "os/os.h"
#include "py2/numbers/numbers.h"
#include "py2/text/strings.h"
#include "runtime/runtime.h"
#include "runtime/sys.h"

enum { SEEN_RETURN = 1, SEEN_NEWLINE = 2, SEEN_BOTH = 4 };

/* ---- Opening and closing ---- */

static Value close_stream(Vm *vm, File *file)
{
    Value stream = file->stream, closer = file->closer;

    gc_set(vm, file, stream, EMPTY);
    gc_set(vm, file, closer, EMPTY);
    if (stream)
        call_method(vm, stream, NAME("close"), NO_ARGS);
    return closer ? call(vm, closer, NO_ARGS) : NONE;
}

/* Notes what the mode allows, and gives the mode of the binary stream. */
static Str *apply_mode(Vm *vm, File *file, const char *mode)
{
    const char *first = mode + strspn(mode, "U");
    bool universal = strchr(mode, 'U'), updates = strchr(mode, '+');
    int access = universal && (!*first || !strchr("rwa", *first)) ? 'r' : *first;

    if (!*mode)
        raise_error(vm, EXC_ValueError, "empty mode string");
    if (universal && access != 'r')
        raise_error(vm, EXC_ValueError, "universal newline mode can only be used with modes starting with 'r'");
    if (!strchr("rwa", access))
        raise_error(vm, EXC_ValueError, "mode string must begin with one of 'r', 'w', 'a' or 'U', not '%s'", mode);
    gc_set(vm, file, mode, string_from_text(vm, mode));
    file->universal = universal;
    file->readable = access == 'r' || updates;
    file->writable = access != 'r' || updates;
    return str_format(vm, "%cb%s", access, updates ? "+" : "");
}

static void open_stream(Vm *vm, File *file, Value source, const char *mode, int buffering, bool owns_descriptor)
{
    Value stream_mode = to_value(apply_mode(vm, file, mode));
    Value size = small_int(buffering > 1 ? buffering : buffering == 0 && !file->writable ? 0 : -1);
    Value stream = method_call(vm, io_open_function, NULL, NONE,
                               ARGS(source, stream_mode, size, NONE, NONE, NONE, bool_value(owns_descriptor)));

    gc_set(vm, file, stream, stream);
    file->flushes_always = buffering == 0;
    file->flushes_lines = buffering == 1 || (buffering < 0 && call_method(vm, stream, NAME("isatty"), NO_ARGS) == TRUE);
}

File *file_from_descriptor(Vm *vm, int fd, Value name, const char *mode, int buffering, bool owns_descriptor)
{
    File *file = NEW(vm, file_spec);

    gc_set(vm, file, name, name);
    open_stream(vm, file, small_int(fd), mode, buffering, owns_descriptor);
    return file;
}

static Value file_init(Vm *vm, Value self, const Arg *arg)
{
    File *file = (File *)self;

    if (!is_basestring(arg[0].value))
        raise_error(vm, EXC_TypeError, "coercing to Unicode: need string or buffer, %T found", arg[0].value);
    if (memchr(text_of(arg[0].value).data, 0, text_of(arg[0].value).size))
        raise_error(vm, EXC_TypeError, "file() argument 1 must be encoded string without null bytes, not %T",
                    arg[0].value);
    close_stream(vm, file);
    gc_set(vm, file, name, arg[0].value);
    open_stream(vm, file, arg[0].value, arg[1].text, (int)arg[2].index, true);
    return NONE;
}

static Value standard_file(Vm *vm, int fd, const char *name)
{
    const char *setting = vm->config->io_encoding ? vm->config->io_encoding : "", *colon = strchrnul(setting, ':');
    bool unbuffered = fd == STDERR_FILENO || (fd == STDOUT_FILENO && vm->config->unbuffered);
    struct stat status;

    if (vm->host->fstat(vm->host, fd, &status) != 0)
        return NONE;

    File *file = file_from_descriptor(vm, fd, to_value(str_format(vm, "<%s>", name)), fd ? "w" : "r",
                                      unbuffered ? 0 : -1, false);
    gc_cancel_finalizer(vm, as_object(file->stream)); /* A __del__ may still print at exit. */
    if (colon > setting)
        gc_set(vm, file, encoding, string_new(vm, setting, (size_t)(colon - setting)));
    else if (vm->host->is_terminal(vm->host, fd))
        gc_set(vm, file, encoding, to_value(NAME(LOCALE_ENCODING)));
    if (*colon && colon[1])
        gc_set(vm, file, errors, string_from_text(vm, colon + 1));
    return to_value(file);
}

void files_open_standard(Vm *vm)
{
    static const char *const names[][2] = {{"stdin", "__stdin__"}, {"stdout", "__stdout__"}, {"stderr", "__stderr__"}};

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        Value file = standard_file(vm, fd, names[fd][0]);

        sys_set(vm, static_name(vm, names[fd][0]), file);
        sys_set(vm, static_name(vm, names[fd][1]), file);
    }
}

static Value file_close(Vm *vm, Value self, const Arg *arg)
{
    return close_stream(vm, (File *)self);
}

static Value ask(Vm *vm, const File *file, Str *method, const Args *args)
{
    if (!file->stream)
        raise_error(vm, EXC_ValueError, "I/O operation on closed file");
    return call_method(vm, file->stream, method, args);
}

static File *opened_for(Vm *vm, Value self, bool writing)
{
    File *file = (File *)self;

    if (!file->stream)
        raise_error(vm, EXC_ValueError, "I/O operation on closed file");
    if (!(writing ? file->writable : file->readable))
        raise_error(vm, EXC_OSError, "File not open for %s", writing ? "writing" : "reading");
    return file;
}

/* ---- Reading ---- */

static Span read_piece(Vm *vm, const File *file, Str *method, ptrdiff_t size)
{
    Value piece = ask(vm, file, method, ARGS(small_int(size < 0 ? -1 : MIN(size, SMALL_INT_MAX))));

    if (piece == NONE)
        raise_os_error(vm, EAGAIN, EMPTY, EMPTY);
    return string_span(vm, piece);
}

/* Adds what was read, with each line end as \n. */
static void add_translated(Vm *vm, File *file, Builder *text, Span piece)
{
    for (size_t i = 0; i < piece.size; i++) {
        char byte = piece.data[i];

        if (file->after_return || byte == '\n')
            file->line_ends_seen |= !file->after_return ? SEEN_NEWLINE : byte == '\n' ? SEEN_BOTH : SEEN_RETURN;
        if (byte != '\n' || !file->after_return)
            builder_add_byte(vm, text, byte == '\r' ? '\n' : byte);
        file->after_return = byte == '\r';
    }
    if (!piece.size && file->after_return)
        file->line_ends_seen |= SEEN_RETURN;
}

/* How much can be read without passing the end of a line. */
static ptrdiff_t size_within_line(Vm *vm, const File *file, ptrdiff_t limit)
{
    Span ahead = file->flushes_always ? (Span){0} : read_piece(vm, file, NAME("peek"), 1);
    size_t size = 0;

    while (size + 1 < ahead.size && ahead.data[size] != '\n' && ahead.data[size] != '\r')
        size++;
    return limit < 0 ? (ptrdiff_t)size + 1 : MIN(limit, (ptrdiff_t)size + 1);
}

static Value read_universally(Vm *vm, File *file, ptrdiff_t size, bool one_line)
{
    Builder text;

    builder_start(&text);
    while (text.size != (size_t)size && !(one_line && text.size && text.data[text.size - 1] == '\n')) {
        ptrdiff_t left = size < 0 ? -1 : size - (ptrdiff_t)text.size;
        Span piece = read_piece(vm, file, NAME("read"), one_line ? size_within_line(vm, file, left) : left);

        add_translated(vm, file, &text, piece);
        if (!piece.size)
            break;
    }
    return string_new(vm, text.data, text.size);
}

static Value read_some(Vm *vm, Value self, ptrdiff_t size, bool one_line)
{
    File *file = opened_for(vm, self, false);

    if (file->universal)
        return read_universally(vm, file, size, one_line);

    Span piece = read_piece(vm, file, one_line ? NAME("readline") : NAME("read"), size);
    return string_new(vm, piece.data, piece.size);
}

static Value file_read(Vm *vm, Value self, const Arg *arg)
{
    return read_some(vm, self, arg[0].index, false);
}

static Value file_read_line(Vm *vm, Value self, const Arg *arg)
{
    return read_some(vm, self, arg[0].index, true);
}

static Value file_next(Vm *vm, Value self)
{
    Value line = read_some(vm, self, -1, true);
    return text_of(line).size ? line : EMPTY;
}

static Value file_read_lines(Vm *vm, Value self, const Arg *arg)
{
    List *lines = list_new(vm, 0);
    size_t total = 0;

    for (Value line; (arg[0].index <= 0 || total < (size_t)arg[0].index) && (line = file_next(vm, self));) {
        list_append(vm, lines, line);
        total += text_of(line).size;
        vm_poll(vm);
    }
    return to_value(lines);
}

static Value file_read_into(Vm *vm, Value self, const Arg *arg)
{
    return ask(vm, opened_for(vm, self, false), NAME("readinto"), ARGS(arg[0].value));
}

static Value file_iter(Vm *vm, Value self)
{
    if (!((File *)self)->stream)
        raise_error(vm, EXC_ValueError, "I/O operation on closed file");
    return self;
}

static Value file_itself(Vm *vm, Value self, const Arg *arg)
{
    return file_iter(vm, self);
}

/* ---- Writing ---- */

void file_write_text(Vm *vm, File *file, Value text)
{
    opened_for(vm, to_value(file), true);
    if (is_unicode(text))
        text = unicode_to_string(vm, text, file->encoding ? str_text(vm, value_str(vm, file->encoding)) : NULL,
                                 file->errors ? str_text(vm, value_str(vm, file->errors)) : NULL);

    Span bytes = string_argument(vm, text);
    file->softspace = 0;
    ask(vm, file, NAME("write"), ARGS(text));
    if (file->flushes_always || (file->flushes_lines && memchr(bytes.data, '\n', bytes.size)))
        ask(vm, file, NAME("flush"), NO_ARGS);
}

static Value file_method_write(Vm *vm, Value self, const Arg *arg)
{
    file_write_text(vm, (File *)self, arg[0].value);
    return NONE;
}

static Value file_write_lines(Vm *vm, Value self, const Arg *arg)
{
    File *file = opened_for(vm, self, true);

    if (!is_iterable(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "writelines() requires an iterable argument");
    FOR_EACH(vm, line, arg[0].value)
    {
        if (!has_buffer(vm, line))
            raise_error(vm, EXC_TypeError, "writelines() argument must be a sequence of strings");
        file_write_text(vm, file, line);
    }
    return NONE;
}

static Value file_truncate(Vm *vm, Value self, const Arg *arg)
{
    ask(vm, opened_for(vm, self, true), NAME("truncate"), ARGS(arg[0].value));
    return NONE;
}

/* ---- The rest ---- */

static Value file_seek(Vm *vm, Value self, const Arg *arg)
{
    ask(vm, (File *)self, NAME("seek"),
        ARGS(is_float(arg[0].value) ? to_int(vm, arg[0].value) : arg[0].value, arg[1].value));
    ((File *)self)->after_return = false;
    return NONE;
}

#define FORWARD(method)                                            \
    static Value file_##method(Vm *vm, Value self, const Arg *arg) \
    {                                                              \
        return ask(vm, (File *)self, NAME(#method), NO_ARGS);      \
    }

FORWARD(flush)
FORWARD(fileno)
FORWARD(isatty)

/* After half of a \r\n, the position is past the other half. */
static Value file_tell(Vm *vm, Value self, const Arg *arg)
{
    File *file = (File *)self;
    Span ahead = file->after_return && !file->flushes_always ? read_piece(vm, file, NAME("peek"), 1) : (Span){0};

    if (ahead.size && *ahead.data == '\n') {
        read_piece(vm, file, NAME("read"), 1);
        file->after_return = false;
        file->line_ends_seen |= SEEN_BOTH;
    }
    return ask(vm, file, NAME("tell"), NO_ARGS);
}

static Value file_exit(Vm *vm, Value self, const Arg *arg)
{
    call_method(vm, self, NAME("close"), NO_ARGS);
    return NONE;
}

static Value file_closed(Vm *vm, Value self)
{
    return bool_value(!((File *)self)->stream);
}

static Value file_newlines(Vm *vm, Value self)
{
    static const char *const ends[] = {"\r", "\n", "\r\n"};
    Value seen[COUNT_OF(ends)];
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (((File *)self)->line_ends_seen >> i & 1)
            seen[count++] = to_value(static_name(vm, ends[i]));
    }
    return count == 0 ? NONE : count == 1 ? seen[0] : to_value(tuple_from_array(vm, seen, count));
}

static Value file_repr(Vm *vm, Value self)
{
    const File *file = (File *)self;

    return to_value(str_format(vm, "<%s file %R, mode %R at 0x%zx>", file->stream ? "open" : "closed",
                               to_value_or_none(file->name), to_value_or_none(file->mode), shown_address(vm, self)));
}

static const Method file_methods[] = {
    {"read(size: index = -1, /)", file_read, "At most size bytes, or all that is left."},
    {"readline(size: index = -1, /)", file_read_line, "The next line with its end, but at most size bytes."},
    {"readlines(size: index = 0, /)", file_read_lines, "The lines that are left, or about size bytes of them."},
    {"readinto(buffer, /)", file_read_into, "Read into a buffer, and give the number of bytes."},
    {"write(text, /)", file_method_write, "Write a string."},
    {"writelines(lines, /)", file_write_lines, "Write each string, adding no line ends."},
    {"truncate(size = None, /)", file_truncate, "Cut the file at size, or at the current position."},
    {"seek(offset, whence = 0, /)", file_seek, "Move to an offset from the start (0), from here (1) or the end (2)."},
    {"tell()", file_tell, "The current position."},
    {"flush()", file_flush, "Write out what is buffered."},
    {"fileno()", file_fileno, "The file's descriptor."},
    {"isatty()", file_isatty, "Whether the file is a terminal."},
    {"close()", file_close, "Close the file. Closing it again does nothing."},
    {"xreadlines()", file_itself, "The file itself, which iterates over its lines."},
    {"__enter__()", file_itself, "The file itself."},
    {"__exit__(*details)", file_exit, "Close the file."},
    {0},
};

static const Member file_members[] = {
    {"name", offsetof(File, name)},
    {"mode", offsetof(File, mode)},
    {"encoding", offsetof(File, encoding)},
    {"errors", offsetof(File, errors)},
    {"softspace", offsetof(File, softspace), MEMBER_INT | MEMBER_WRITABLE, "Whether print owes a space."},
    {0},
};

const TypeSpec file_spec = {
    .name = "file",
    .size = sizeof(File),
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE,
    .traced = TRACED(File, stream, closer),
    .init = {"file(name, mode: text = 'r', buffering: int = -1)", file_init,
             "An open file. mode is 'r', 'w' or 'a', with '+' to update and 'U' to read any line end as a newline."},
    .slots = {.repr = file_repr, .iter = file_iter, .next = file_next},
    .methods = file_methods,
    .accessors = (const Accessor[]){{"closed", file_closed}, {"newlines", file_newlines}, {0}},
    .members = file_members,
};
