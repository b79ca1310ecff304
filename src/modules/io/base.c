/* The abstract stream classes, whose methods are written in terms of each other, and the helpers of every stream. */
#include "modules/io/buffered.h"
#include "object/shape.h"

#include <errno.h>

typedef struct IoState {
    Type *unsupported_operation;
} IoState;

VM_STATE(IoState, io_state)

Type *unsupported_operation_type(Vm *vm)
{
    IoState *state = io_state(vm);

    if (!state->unsupported_operation) {
        Value bases =
            TUPLE(vm, to_value(exception_type(vm, EXC_OSError)), to_value(exception_type(vm, EXC_ValueError)));
        state->unsupported_operation = type_new_class(vm, "io.UnsupportedOperation", as_tuple(bases), NULL);
    }
    return state->unsupported_operation;
}

void raise_unsupported_operation(Vm *vm, const char *message)
{
    raise_error_of(vm, unsupported_operation_type(vm), "%s", message);
}

void raise_closed_file(Vm *vm)
{
    raise_error(vm, EXC_ValueError, "I/O operation on closed file.");
}

ptrdiff_t stream_size_argument(Vm *vm, Value size)
{
    if (size == NONE)
        return -1;
    if (!is_small_int(size) && !has_index(vm, size))
        raise_error(vm, EXC_TypeError, "argument should be integer or None, not '%T'", size);
    return to_ptrdiff(vm, size);
}

typedef struct Request {
    Value stream, result;
    Str *name;
    const Args *args; /* NULL to read an attribute */
} Request;

static void send_request(Vm *vm, void *data)
{
    Request *request = data;
    request->result = request->args ? call_method(vm, request->stream, request->name, request->args)
                                    : get_attr(vm, request->stream, request->name);
}

Value stream_try(Vm *vm, Value stream, Str *method, const Args *args, Value *error)
{
    Request request = {stream, EMPTY, method, args};

    *error = protect(vm, send_request, &request);
    return request.result;
}

Value stream_call_patiently(Vm *vm, Value stream, Str *method, const Args *args)
{
    Value result, error;

    while (!(result = stream_try(vm, stream, method, args, &error))) {
        if (!exception_is(vm, error, EXC_OSError) || get_attr(vm, error, NAME("errno")) != small_int(EINTR))
            rethrow(vm, error);
        vm_poll(vm);
    }
    return result;
}

void raise_in_turn(Vm *vm, Value first, Value second)
{
    if (first && second && first != second)
        gc_set(vm, as_exception(second), context, first);
    if (first || second)
        rethrow(vm, second ? second : first);
}

bool stream_is_closed(Vm *vm, Value stream)
{
    return value_truth(vm, get_attr(vm, stream, NAME("closed")));
}

static void require_open(Vm *vm, Value stream)
{
    Value closed = get_attr_optional(vm, stream, NAME("closed"));
    if (closed && value_truth(vm, closed))
        raise_closed_file(vm);
}

Value stream_ability(Vm *vm, Value stream, Ability ability)
{
    static const char *const methods[] = {[CAN_READ] = "readable", [CAN_WRITE] = "writable", [CAN_SEEK] = "seekable"};
    Str *method = static_name(vm, methods[ability]);
    FileIo *file = as_native_file(vm, stream);
    const Buffered *buffered = as_native_buffered(vm, stream);

    if (!(file || (buffered && buffered->file)) || instance_get(vm, as_object(stream), method))
        return call_method(vm, stream, method, NO_ARGS);
    if (file)
        return bool_value(file_io_can(vm, file, ability));
    if ((ability == CAN_READ && !buffered->readable) || (ability == CAN_WRITE && !buffered->writable))
        return FALSE;
    return stream_ability(vm, to_value(buffered->file), ability);
}

void stream_require_readable(Vm *vm, Value stream)
{
    if (stream_ability(vm, stream, CAN_READ) != TRUE)
        raise_unsupported_operation(vm, "File or stream is not readable.");
}

void stream_require_writable(Vm *vm, Value stream)
{
    if (stream_ability(vm, stream, CAN_WRITE) != TRUE)
        raise_unsupported_operation(vm, "File or stream is not writable.");
}

void stream_require_seekable(Vm *vm, Value stream)
{
    if (stream_ability(vm, stream, CAN_SEEK) != TRUE)
        raise_unsupported_operation(vm, "File or stream is not seekable.");
}

Value stream_optional_name(Vm *vm, Value stream)
{
    Value error, name = stream_try(vm, stream, NAME("name"), NULL, &error);

    if (error && !exception_is(vm, error, EXC_AttributeError) && !exception_is(vm, error, EXC_ValueError))
        rethrow(vm, error);
    return name;
}

Value stream_repr(Vm *vm, Value stream, UnarySlot *write)
{
    Value text = repr_guarded(vm, stream, write, "");

    if (as_str(text)->size == 0)
        raise_error(vm, EXC_RuntimeError, "reentrant call inside %T.__repr__", stream);
    return text;
}

Value stream_refuse_pickling(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_TypeError, "cannot pickle '%U' instances", type_of(vm, self)->name);
}

Value memory_stream_new(Vm *vm, Value class, const Arg *arg)
{
    Object *stream = object_new(vm, as_type(class));

    if ((as_type(class)->flags & TYPE_IS_CLASS) && !(stream->gc_flags & GC_FINALIZABLE))
        gc_register_finalizer(vm, stream, STAKE_ACTION);
    return to_value(stream);
}

Value stream_copy_attributes(Vm *vm, Value stream)
{
    Dict *attributes = as_dict(object_get_attr(vm, stream, NAME("__dict__"), false));
    return dict_len(attributes) ? to_value(dict_copy(vm, attributes)) : NONE;
}

void stream_restore_attributes(Vm *vm, Value stream, Value attributes, const char *ordinal)
{
    if (attributes == NONE)
        return;
    if (!is_dict(attributes))
        raise_error(vm, EXC_TypeError, "%s item of state should be a dict, got a %T", ordinal, attributes);
    dict_update(vm, as_dict(object_get_attr(vm, stream, NAME("__dict__"), false)), attributes);
}

/* ---- _IOBase ---- */

#define UNSUPPORTED(name)                                               \
    static Value unsupported_##name(Vm *vm, Value self, const Arg *arg) \
    {                                                                   \
        raise_unsupported_operation(vm, #name);                         \
    }

UNSUPPORTED(detach)
UNSUPPORTED(fileno)
UNSUPPORTED(read)
UNSUPPORTED(read1)
UNSUPPORTED(readline)
UNSUPPORTED(seek)
UNSUPPORTED(truncate)
UNSUPPORTED(write)

static Value base_closed(Vm *vm, Value self)
{
    return bool_value(get_attr_optional(vm, self, NAME("__IOBase_closed")));
}

Value stream_close(Vm *vm, Value self, const Arg *arg)
{
    Value error;

    if (base_closed(vm, self) == TRUE)
        return NONE;
    stream_try(vm, self, NAME("flush"), NO_ARGS, &error);
    set_attr(vm, self, NAME("__IOBase_closed"), TRUE);
    raise_in_turn(vm, error, EMPTY);
    return NONE;
}

static Value base_flush(Vm *vm, Value self, const Arg *arg)
{
    if (base_closed(vm, self) == TRUE)
        raise_closed_file(vm);
    return NONE;
}

static Value base_cannot(Vm *vm, Value self, const Arg *arg)
{
    return FALSE;
}

static Value base_isatty(Vm *vm, Value self, const Arg *arg)
{
    require_open(vm, self);
    return FALSE;
}

static Value base_tell(Vm *vm, Value self, const Arg *arg)
{
    return call_method(vm, self, NAME("seek"), ARGS(small_int(0), small_int(1)));
}

static Value base_check_closed(Vm *vm, Value self, const Arg *arg)
{
    require_open(vm, self);
    return NONE;
}

static Value base_check_readable(Vm *vm, Value self, const Arg *arg)
{
    stream_require_readable(vm, self);
    return TRUE;
}

static Value base_check_writable(Vm *vm, Value self, const Arg *arg)
{
    stream_require_writable(vm, self);
    return TRUE;
}

static Value base_check_seekable(Vm *vm, Value self, const Arg *arg)
{
    stream_require_seekable(vm, self);
    return TRUE;
}

static Value base_iter(Vm *vm, Value self)
{
    require_open(vm, self);
    return self;
}

static Value base_enter(Vm *vm, Value self, const Arg *arg)
{
    return base_iter(vm, self);
}

static Value base_exit(Vm *vm, Value self, const Arg *arg)
{
    return ASK(vm, self, "close");
}

static Value base_next(Vm *vm, Value self)
{
    Value line = ASK(vm, self, "readline");
    return value_len(vm, line) ? line : EMPTY;
}

static Bytes *read_bytes(Vm *vm, Value stream, Str *method, size_t size)
{
    Value data = in_bytes_layout(vm, stream_call_patiently(vm, stream, method, ARGS(int_from_uint64(vm, size))));

    if (!is_bytes(data))
        raise_error(vm, EXC_OSError, "%U() should have returned a bytes object, not '%T'", method, data);
    return as_bytes(data);
}

static Value base_readline(Vm *vm, Value self, const Arg *arg)
{
    size_t limit = (size_t)stream_size_argument(vm, arg[0].value);
    bool can_peek = get_attr_optional(vm, self, NAME("peek"));
    Builder line;

    builder_start(&line);
    while (line.size < limit && !(line.size && line.data[line.size - 1] == '\n')) {
        size_t wanted = 1;
        if (can_peek) {
            Bytes *ahead = read_bytes(vm, self, NAME("peek"), 1);
            const char *newline = memchr(ahead->data, '\n', ahead->size);
            wanted = newline ? (size_t)(newline - ahead->data) + 1 : MAX(ahead->size, 1);
        }
        Bytes *piece = read_bytes(vm, self, NAME("read"), MIN(wanted, limit - line.size));
        if (!piece->size)
            break;
        builder_add(vm, &line, piece->data, piece->size);
    }
    return to_value(builder_to_bytes(vm, &line));
}

static Value base_readlines(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t hint = stream_size_argument(vm, arg[0].value);
    List *lines = list_new(vm, 0);
    size_t total = 0;

    FOR_EACH(vm, line, self)
    {
        list_append(vm, lines, line);
        if (hint > 0 && (total += value_len(vm, line)) > (size_t)hint)
            break;
    }
    return to_value(lines);
}

static Value base_writelines(Vm *vm, Value self, const Arg *arg)
{
    require_open(vm, self);
    FOR_EACH(vm, line, arg[0].value)
    stream_call_patiently(vm, self, NAME("write"), ARGS(line));
    return NONE;
}

static Value base_new(Vm *vm, Value class, const Arg *arg)
{
    return to_value(object_new(vm, as_type(class)));
}

static const Method base_methods[] = {
    {"seek(offset: index, whence: int = 0, /)", unsupported_seek,
     "Move to offset, counted from the start (0), the present position (1) or the end (2)."},
    {"tell()", base_tell, "Return the present position."},
    {"truncate(size = None, /)", unsupported_truncate,
     "Cut the file to size bytes, by default at the present position."},
    {"flush()", base_flush, "Write out whatever is buffered."},
    {"close()", stream_close, "Flush and close the stream. Closing it again does nothing."},
    {"seekable()", base_cannot, "Return whether seek, tell and truncate work."},
    {"readable()", base_cannot, "Return whether the stream can be read."},
    {"writable()", base_cannot, "Return whether the stream can be written."},
    {"fileno()", unsupported_fileno, "Return the file descriptor, if there is one."},
    {"isatty()", base_isatty, "Return whether the stream is a terminal."},
    {"readline(size = -1, /)", base_readline, "Read up to the end of a line, or size bytes."},
    {"readlines(hint = -1, /)", base_readlines, "Return a list of the lines, stopping once their size passes hint."},
    {"writelines(lines, /)", base_writelines, "Write each item, adding no line ends."},
    {"_checkClosed(*args)", base_check_closed},
    {"_checkReadable(*args)", base_check_readable},
    {"_checkWritable(*args)", base_check_writable},
    {"_checkSeekable(*args)", base_check_seekable},
    {"__enter__()", base_enter},
    {"__exit__(*args)", base_exit},
    {0},
};

const TypeSpec io_base_spec = {
    .name = "_io._IOBase",
    .doc = "The base of every stream.",
    .size = sizeof(Object),
    .flags = STREAM_FLAGS,
    .create = {"_IOBase(*args, **)", base_new},
    .slots = {.iter = base_iter, .next = base_next, .finalize = stream_finalize},
    .methods = base_methods,
    .accessors = (const Accessor[]){{"closed", base_closed}, {0}},
};

/* ---- _RawIOBase ---- */

static Value raw_read(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].index < 0)
        return ASK(vm, self, "readall");

    ByteArray *room = bytearray_new(vm, NULL, (size_t)arg[0].index);
    Value result = call_method(vm, self, NAME("readinto"), ARGS(to_value(room)));
    if (result == NONE)
        return NONE;
    ptrdiff_t count = to_ptrdiff_clamped(vm, result);
    if (count < 0 || (size_t)count > room->size)
        raise_error(vm, EXC_ValueError, "readinto returned %zd outside buffer size %zu", count, room->size);
    return to_value(bytes_new(vm, room->data, (size_t)count));
}

static Value raw_readall(Vm *vm, Value self, const Arg *arg)
{
    Builder all;

    builder_start(&all);
    for (;;) {
        Value piece =
            in_bytes_layout(vm, stream_call_patiently(vm, self, NAME("read"), ARGS(small_int(DEFAULT_BUFFER_SIZE))));
        if (piece == NONE && !all.size)
            return NONE;
        if (piece != NONE && !is_bytes(piece))
            raise_error(vm, EXC_TypeError, "read() should return bytes");
        if (piece == NONE || !as_bytes(piece)->size)
            return to_value(builder_to_bytes(vm, &all));
        builder_add(vm, &all, as_bytes(piece)->data, as_bytes(piece)->size);
    }
}

static Value raw_not_implemented(Vm *vm, Value self, const Arg *arg)
{
    raise_value(vm, exception_new(vm, EXC_NotImplementedError, NO_ARGS));
}

static const Method raw_methods[] = {
    {"read(size: index = -1, /)", raw_read, "Read up to size bytes with one call, or everything if size is negative."},
    {"readall()", raw_readall, "Read to the end of the file."},
    {"readinto(*args)", raw_not_implemented},
    {"write(*args)", raw_not_implemented},
    {0},
};

const TypeSpec raw_base_spec = {
    .name = "_io._RawIOBase",
    .doc = "The base of binary streams that have no buffer.",
    .base = &io_base_spec,
    .flags = STREAM_FLAGS,
    .methods = raw_methods,
};

/* ---- _BufferedIOBase ---- */

static Value read_into(Vm *vm, Value self, Str *method, const Span *room)
{
    Value data = in_bytes_layout(vm, call_method(vm, self, method, ARGS(small_int((int64_t)room->size))));

    if (!is_bytes(data))
        raise_error(vm, EXC_TypeError, "read() should return bytes");
    size_t size = as_bytes(data)->size;
    if (size > room->size)
        raise_error(vm, EXC_ValueError, "read() returned too much data: %zu bytes requested, %zu returned", room->size,
                    size);
    memcpy(room->data, as_bytes(data)->data, size);
    return small_int((int64_t)size);
}

static Value buffered_base_readinto(Vm *vm, Value self, const Arg *arg)
{
    return read_into(vm, self, NAME("read"), arg[0].span);
}

static Value buffered_base_readinto1(Vm *vm, Value self, const Arg *arg)
{
    return read_into(vm, self, NAME("read1"), arg[0].span);
}

static const Method buffered_base_methods[] = {
    {"detach()", unsupported_detach, "Give up the raw stream and return it."},
    {"read(size: index = -1, /)", unsupported_read,
     "Read size bytes, or fewer at the end; everything if size is negative."},
    {"read1(size: index = -1, /)", unsupported_read1,
     "Read up to size bytes, with at most one read of the raw stream."},
    {"readinto(buffer: writable, /)", buffered_base_readinto, "Fill buffer as read would, and return the count."},
    {"readinto1(buffer: writable, /)", buffered_base_readinto1, "Fill buffer as read1 would, and return the count."},
    {"write(b: buffer, /)", unsupported_write, "Write all of b and return its size."},
    {0},
};

const TypeSpec buffered_base_spec = {
    .name = "_io._BufferedIOBase",
    .doc = "The base of binary streams that read and write as much as they are asked to.",
    .base = &io_base_spec,
    .flags = STREAM_FLAGS,
    .methods = buffered_base_methods,
};

/* ---- _TextIOBase ---- */

static Value text_base_unknown(Vm *vm, Value self)
{
    return NONE;
}

static const Method text_base_methods[] = {
    {"detach()", unsupported_detach, "Give up the binary stream and return it."},
    {"read(size: index = -1, /)", unsupported_read,
     "Read size characters, or fewer at the end; all if size is negative."},
    {"readline(size: index = -1, /)", unsupported_readline, "Read up to the end of a line, or size characters."},
    {"write(s: str, /)", unsupported_write, "Write s and return its length."},
    {0},
};

static const Accessor text_base_accessors[] = {
    {"encoding", text_base_unknown, NULL, "The name of the codec."},
    {"errors", text_base_unknown, NULL, "The name of the codec's error handler."},
    {"newlines", text_base_unknown, NULL, "The kinds of line end that have been read so far."},
    {0},
};

const TypeSpec text_base_spec = {
    .name = "_io._TextIOBase",
    .doc = "The base of streams of text.",
    .base = &io_base_spec,
    .flags = STREAM_FLAGS,
    .methods = text_base_methods,
    .accessors = text_base_accessors,
};
