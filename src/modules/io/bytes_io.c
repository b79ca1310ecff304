/* BytesIO: a binary file in memory.
 *
 * The contents are kept in a bytes object. One that the stream was made from, or has given out, is shared, and is
 * copied before the next change. */
#include "modules/io/stream.h"

#include "object/growth.h"

#include <unistd.h>

typedef struct BytesIo {
    Object object;
    REF(Bytes) store; /* NULL, or the contents and then room for more; capacity is 0 unless it is the stream's own */
    size_t size, capacity, position;
    size_t exports;
    bool closed;
} BytesIo;

static BytesIo *open_stream(Vm *vm, Value self)
{
    if (((BytesIo *)self)->closed)
        raise_closed_file(vm);
    return (BytesIo *)self;
}

static BytesIo *unexported(Vm *vm, Value self)
{
    BytesIo *stream = (BytesIo *)self;

    if (stream->exports)
        buffer_require_no_exports(vm, stream, &stream->exports, "Existing exports of data: object cannot be re-sized");
    return stream;
}

static char *data_of(const BytesIo *stream)
{
    return stream->store ? stream->store->data : (char *)"";
}

/* Makes the data the stream's own, with room for `needed` bytes. */
static void reserve(Vm *vm, BytesIo *stream, size_t needed)
{
    if (needed <= stream->capacity && stream->capacity)
        return;
    if (needed > PTRDIFF_MAX)
        raise_error(vm, EXC_OverflowError, "new buffer size too large");

    Bytes *store;
    if (stream->capacity) {
        store = bytes_grow(vm, stream->store, stream->size, needed);
    } else {
        store = bytes_new(vm, NULL, storage_next_capacity(stream->size, needed));
        memcpy(store->data, data_of(stream), stream->size);
    }
    gc_set(vm, stream, store, store);
    stream->capacity = store->size;
}

static void set_contents(Vm *vm, BytesIo *stream, Bytes *contents)
{
    gc_set(vm, stream, store, contents);
    stream->size = contents ? contents->size : 0;
    stream->capacity = stream->position = 0;
}

static void write_span(Vm *vm, BytesIo *stream, Span span)
{
    if (!span.size)
        return;
    reserve(vm, stream, stream->position + span.size);
    if (stream->position > stream->size)
        memset(data_of(stream) + stream->size, 0, stream->position - stream->size);
    memcpy(data_of(stream) + stream->position, span.data, span.size);
    stream->position += span.size;
    stream->size = MAX(stream->size, stream->position);
}

static size_t write_value(Vm *vm, Value self, Value bytes)
{
    Loans loans = {0};
    Span span = loans_take(vm, &loans, bytes);

    write_span(vm, open_stream(vm, to_value(unexported(vm, self))), span);
    loans_end(vm, &loans);
    return span.size;
}

static void replace_contents(Vm *vm, Value self, Value initial)
{
    if (initial != NONE && !is_exact_bytes(initial)) {
        Span span = buffer_span(vm, initial);
        initial = to_value(bytes_new(vm, span.data, span.size));
    }
    set_contents(vm, unexported(vm, self), initial == NONE ? NULL : as_bytes(initial));
}

static Value bytes_io_init(Vm *vm, Value self, const Arg *arg)
{
    replace_contents(vm, self, arg[0].value);
    ((BytesIo *)self)->closed = false;
    return NONE;
}

/* What can be read, up to `limit` bytes. */
static Span unread(BytesIo *stream, size_t limit)
{
    if (stream->position >= stream->size)
        return (Span){(char *)"", 0};
    return (Span){data_of(stream) + stream->position, MIN(stream->size - stream->position, limit)};
}

/* All of a large stream is given out without a copy, if the store has little room to spare. */
static Value contents_of(Vm *vm, BytesIo *stream, Span span)
{
    bool fills_store = span.size >= LARGE_STORAGE && span.size >= stream->capacity / 4 * 3;

    if (stream->capacity && span.size == stream->size && fills_store && !stream->exports) {
        gc_set(vm, stream, store, bytes_truncate(vm, stream->store, span.size));
        stream->capacity = 0;
    }
    if (stream->store && !stream->capacity && span.size == stream->store->size)
        return to_value(stream->store);
    return to_value(bytes_new(vm, span.data, span.size));
}

static Value take(Vm *vm, BytesIo *stream, Span span)
{
    Value bytes = contents_of(vm, stream, span);

    stream->position += span.size;
    return bytes;
}

static Span next_line(BytesIo *stream, size_t limit)
{
    Span span = unread(stream, limit);
    const char *newline = memchr(span.data, '\n', span.size);

    return newline ? (Span){span.data, (size_t)(newline - span.data) + 1} : span;
}

static Value bytes_io_read(Vm *vm, Value self, const Arg *arg)
{
    size_t limit = (size_t)stream_size_argument(vm, arg[0].value);
    BytesIo *stream = open_stream(vm, self);
    return take(vm, stream, unread(stream, limit));
}

static Value bytes_io_readline(Vm *vm, Value self, const Arg *arg)
{
    size_t limit = (size_t)stream_size_argument(vm, arg[0].value);
    BytesIo *stream = open_stream(vm, self);
    return take(vm, stream, next_line(stream, limit));
}

static Value bytes_io_next(Vm *vm, Value self)
{
    BytesIo *stream = open_stream(vm, self);
    Span line = next_line(stream, SIZE_MAX);
    return line.size ? take(vm, stream, line) : EMPTY;
}

static Value bytes_io_readlines(Vm *vm, Value self, const Arg *arg)
{
    size_t hint = (size_t)stream_size_argument(vm, arg[0].value), total = 0;
    List *lines = list_new(vm, 0);

    for (Value line; (!hint || total < hint) && (line = bytes_io_next(vm, self)); total += as_bytes(line)->size)
        list_append(vm, lines, line);
    return to_value(lines);
}

static Value bytes_io_readinto(Vm *vm, Value self, const Arg *arg)
{
    BytesIo *stream = open_stream(vm, self);
    Span span = unread(stream, arg[0].span->size);

    memmove(arg[0].span->data, span.data, span.size);
    stream->position += span.size;
    return small_int((int64_t)span.size);
}

static Value bytes_io_write(Vm *vm, Value self, const Arg *arg)
{
    open_stream(vm, self);
    return small_int((int64_t)write_value(vm, self, arg[0].value));
}

static Value bytes_io_writelines(Vm *vm, Value self, const Arg *arg)
{
    open_stream(vm, self);
    FOR_EACH(vm, line, arg[0].value)
    write_value(vm, self, line);
    return NONE;
}

static Value bytes_io_getvalue(Vm *vm, Value self, const Arg *arg)
{
    BytesIo *stream = open_stream(vm, self);
    return contents_of(vm, stream, (Span){data_of(stream), stream->size});
}

static Value bytes_io_tell(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, open_stream(vm, self)->position);
}

static Value bytes_io_seek(Vm *vm, Value self, const Arg *arg)
{
    BytesIo *stream = open_stream(vm, self);
    ptrdiff_t position = arg[0].index;
    int whence = (int)arg[1].index;

    if (whence < SEEK_SET || whence > SEEK_END)
        raise_error(vm, EXC_ValueError, "invalid whence (%d, should be 0, 1 or 2)", whence);
    if (whence == SEEK_SET && position < 0)
        raise_error(vm, EXC_ValueError, "negative seek value %zd", position);
    if (whence != SEEK_SET &&
        __builtin_add_overflow(position, whence == SEEK_CUR ? stream->position : stream->size, &position))
        raise_error(vm, EXC_OverflowError, "new position too large");
    stream->position = (size_t)MAX(position, 0);
    return int_from_uint64(vm, stream->position);
}

static Value bytes_io_truncate(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t size =
        arg[0].value == NONE ? (ptrdiff_t)((BytesIo *)self)->position : stream_size_argument(vm, arg[0].value);
    BytesIo *stream = open_stream(vm, to_value(unexported(vm, self)));

    if (size < 0)
        raise_error(vm, EXC_ValueError, "negative size value %zd", size);
    stream->size = MIN(stream->size, (size_t)size);
    return int_from_int64(vm, size);
}

static Value bytes_io_close(Vm *vm, Value self, const Arg *arg)
{
    set_contents(vm, unexported(vm, self), NULL);
    ((BytesIo *)self)->closed = true;
    return NONE;
}

static Value bytes_io_flush(Vm *vm, Value self, const Arg *arg)
{
    open_stream(vm, self);
    return NONE;
}

static Value bytes_io_can(Vm *vm, Value self, const Arg *arg)
{
    open_stream(vm, self);
    return TRUE;
}

static Value bytes_io_sizeof(Vm *vm, Value self, const Arg *arg)
{
    return small_int((int64_t)(sizeof(BytesIo) + ((BytesIo *)self)->capacity));
}

static Value bytes_io_getstate(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, bytes_io_getvalue(vm, self, NULL), bytes_io_tell(vm, self, NULL),
                 stream_copy_attributes(vm, self));
}

static Value bytes_io_setstate(Vm *vm, Value self, const Arg *arg)
{
    if (!is_tuple(arg[0].value) || as_tuple(arg[0].value)->len < 3)
        raise_error(vm, EXC_TypeError, "%T.__setstate__ argument should be 3-tuple, got %T", self, arg[0].value);
    Field *state = as_tuple(arg[0].value)->items;

    open_stream(vm, self);
    buffer_span(vm, state[0]);
    replace_contents(vm, self, state[0]);
    if (!is_int(state[1]))
        raise_error(vm, EXC_TypeError, "second item of state must be an integer, not %T", state[1]);
    if (int_sign(state[1]) < 0)
        raise_error(vm, EXC_ValueError, "position value cannot be negative");
    ((BytesIo *)self)->position = (size_t)to_ptrdiff(vm, state[1]);
    stream_restore_attributes(vm, self, state[2], "third");
    return NONE;
}

/* The exporter behind getbuffer. The stream itself is not bytes-like. */
typedef struct Window {
    Object object;
    REF(BytesIo) stream;
} Window;

static void window_get_buffer(Vm *vm, Value self, Buffer *buffer, int flags)
{
    BytesIo *stream = ((Window *)self)->stream;

    reserve(vm, stream, stream->size);
    *buffer = (Buffer){.data = data_of(stream), .size = stream->size};
    stream->exports++;
}

static void window_release_buffer(Vm *vm, Value self, Buffer *buffer)
{
    ((Window *)self)->stream->exports--;
}

static const TypeSpec window_spec = {
    .name = "_io._BytesIOBuffer",
    .size = sizeof(Window),
    .traced = TRACED(Window, stream, stream),
    .slots = {.get_buffer = window_get_buffer, .release_buffer = window_release_buffer},
};

static Value bytes_io_getbuffer(Vm *vm, Value self, const Arg *arg)
{
    BytesIo *stream = open_stream(vm, self);
    Window *window = NEW(vm, window_spec);

    gc_set(vm, window, stream, stream);
    return memoryview_new(vm, to_value(window));
}

static void bytes_io_finalize(Vm *vm, Value self)
{
    if (!((BytesIo *)self)->exports)
        stream_finalize(vm, self);
}

static const Method bytes_io_methods[] = {
    {"read(size = -1, /)", bytes_io_read, "Read size bytes, or fewer at the end; everything if size is negative."},
    {"read1(size = -1, /)", bytes_io_read, "The same as read."},
    {"readinto(buffer: writable, /)", bytes_io_readinto, "Fill buffer, and return the count."},
    {"readline(size = -1, /)", bytes_io_readline, "Read up to the end of a line, or size bytes."},
    {"readlines(size = None, /)", bytes_io_readlines,
     "Return a list of the lines, stopping once they reach size bytes."},
    {"write(b, /)", bytes_io_write, "Write b and return its size."},
    {"writelines(lines, /)", bytes_io_writelines, "Write each item, adding no line ends."},
    {"getvalue()", bytes_io_getvalue, "Return all of the contents."},
    {"getbuffer()", bytes_io_getbuffer, "Return a writable view of the contents."},
    {"seek(pos: index, whence: int = 0, /)", bytes_io_seek, "Move to pos, counted as whence says."},
    {"tell()", bytes_io_tell, "Return the present position."},
    {"truncate(size = None, /)", bytes_io_truncate,
     "Cut the contents to size bytes, by default at the present position."},
    {"close()", bytes_io_close, "Throw the contents away."},
    {"flush()", bytes_io_flush},
    {"readable()", bytes_io_can},
    {"writable()", bytes_io_can},
    {"seekable()", bytes_io_can},
    {"__sizeof__()", bytes_io_sizeof},
    {"__getstate__()", bytes_io_getstate},
    {"__setstate__(state, /)", bytes_io_setstate},
    {0},
};

const TypeSpec bytes_io_spec = {
    .name = "_io.BytesIO",
    .base = &buffered_base_spec,
    .size = sizeof(BytesIo),
    .flags = STREAM_FLAGS | TYPE_FINALIZES_ON_REQUEST,
    .traced = TRACED(BytesIo, store, store),
    .create = {"BytesIO(*args, **)", memory_stream_new},
    .init = {"BytesIO(initial_bytes = b'')", bytes_io_init, "A binary file in memory."},
    .slots = {.iter = iter_self, .next = bytes_io_next, .finalize = bytes_io_finalize},
    .methods = bytes_io_methods,
    .members = (const Member[]){{"closed", offsetof(BytesIo, closed), MEMBER_BOOL}, {0}},
};
