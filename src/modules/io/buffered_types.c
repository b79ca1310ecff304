/* BufferedReader, BufferedWriter, BufferedRandom and BufferedRWPair: the Python face of buffered.c. */
#include "modules/io/buffered.h"

#include <unistd.h>

static Buffered *attached(Vm *vm, Value self)
{
    buffered_raw(vm, (Buffered *)self);
    return (Buffered *)self;
}

/* Whatever was buffered is lost. */
static void forget_raw(Vm *vm, Buffered *stream)
{
    layer_let_go(vm, &stream->layer);
    gc_set(vm, &stream->layer, inner, EMPTY);
    gc_set(vm, stream, file, NULL);
    stream->start = stream->end = 0;
    stream->writing = false;
}

static void initialize(Vm *vm, Buffered *stream, const TypeSpec *spec, Value raw, ptrdiff_t size)
{
    forget_raw(vm, stream);
    stream->layer.detached = false;
    stream->readable = spec != &buffered_writer_spec;
    stream->writable = spec != &buffered_reader_spec;
    if (stream->readable && stream->writable)
        stream_require_seekable(vm, raw);
    if (stream->readable)
        stream_require_readable(vm, raw);
    if (stream->writable)
        stream_require_writable(vm, raw);
    if (size <= 0)
        raise_error(vm, EXC_ValueError, "buffer size must be strictly positive");

    if (!stream->data)
        os_mutex_init(&stream->lock);

    bool is_deferred = !stream->writable && size <= DEFAULT_BUFFER_SIZE;
    char *data = heap_payload(vm, is_deferred ? 1 : heap_array_size(vm, (size_t)size, 1));
    forget_raw(vm, stream); /* The calls above may have used the stream. */
    gc_set(vm, stream, data, data);
    stream->is_deferred = is_deferred;
    gc_set(vm, stream, file, as_native_file(vm, raw));
    stream->capacity = (size_t)size;
    stream->raw_position = -1;
    layer_attach(vm, &stream->layer, raw);
}

Buffered *buffered_new(Vm *vm, const TypeSpec *spec, Value raw, ptrdiff_t size)
{
    Buffered *stream = object_new(vm, type_from_spec(vm, spec));

    initialize(vm, stream, spec, raw, size);
    return stream;
}

static Value reader_init(Vm *vm, Value self, const Arg *arg)
{
    initialize(vm, (Buffered *)self, &buffered_reader_spec, arg[0].value, arg[1].index);
    return NONE;
}

static Value writer_init(Vm *vm, Value self, const Arg *arg)
{
    initialize(vm, (Buffered *)self, &buffered_writer_spec, arg[0].value, arg[1].index);
    return NONE;
}

static Value random_init(Vm *vm, Value self, const Arg *arg)
{
    initialize(vm, (Buffered *)self, &buffered_random_spec, arg[0].value, arg[1].index);
    return NONE;
}

static Value method_read(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t size = stream_size_argument(vm, arg[0].value);
    Buffered *stream = attached(vm, self);

    if (size < -1)
        raise_error(vm, EXC_ValueError, "read length must be non-negative or -1");
    return size < 0 ? buffered_read_all(vm, stream) : buffered_read(vm, stream, (size_t)size);
}

static Value method_read1(Vm *vm, Value self, const Arg *arg)
{
    Buffered *stream = (Buffered *)self;
    return to_value(buffered_read_once(vm, stream, arg[0].index < 0 ? stream->capacity : (size_t)arg[0].index));
}

static Value method_readinto(Vm *vm, Value self, const Arg *arg)
{
    return buffered_read_into(vm, (Buffered *)self, *arg[0].span, false);
}

static Value method_readinto1(Vm *vm, Value self, const Arg *arg)
{
    return buffered_read_into(vm, (Buffered *)self, *arg[0].span, true);
}

static Value method_readline(Vm *vm, Value self, const Arg *arg)
{
    return to_value(buffered_read_line(vm, (Buffered *)self, (size_t)stream_size_argument(vm, arg[0].value)));
}

static Value method_peek(Vm *vm, Value self, const Arg *arg)
{
    return to_value(buffered_peek(vm, (Buffered *)self));
}

static Value buffered_next(Vm *vm, Value self)
{
    Buffered *stream = attached(vm, self);
    Value line = as_native_buffered(vm, self) ? to_value(buffered_read_line(vm, stream, SIZE_MAX))
                                              : in_bytes_layout(vm, ASK(vm, self, "readline"));

    if (!is_bytes(line))
        raise_error(vm, EXC_OSError, "readline() should have returned a bytes object, not '%T'", line);
    return as_bytes(line)->size ? line : EMPTY;
}

static Value method_write(Vm *vm, Value self, const Arg *arg)
{
    buffered_write(vm, (Buffered *)self, arg[0].span->data, arg[0].span->size);
    return small_int((int64_t)arg[0].span->size);
}

static Value method_flush(Vm *vm, Value self, const Arg *arg)
{
    Buffered *stream = attached(vm, self);

    if (!stream->writable)
        return ASK(vm, stream->layer.inner, "flush");
    buffered_flush(vm, stream);
    return NONE;
}

static Value method_seek(Vm *vm, Value self, const Arg *arg)
{
    Buffered *stream = attached(vm, self);
    int whence = (int)arg[1].index;
    int64_t offset;

    if (whence < SEEK_SET || whence > SEEK_HOLE)
        raise_error(vm, EXC_ValueError, "whence value %d unsupported", whence);
    if (!int_to_int64(to_index(vm, arg[0].value), &offset))
        raise_error(vm, EXC_ValueError, "cannot fit '%T' into an offset-sized integer", arg[0].value);
    return int_from_int64(vm, buffered_seek(vm, stream, offset, whence));
}

static Value method_tell(Vm *vm, Value self, const Arg *arg)
{
    return int_from_int64(vm, buffered_tell(vm, (Buffered *)self));
}

static Value method_truncate(Vm *vm, Value self, const Arg *arg)
{
    Buffered *stream = (Buffered *)self;

    if (buffered_is_closed(vm, stream))
        raise_error(vm, EXC_ValueError, "truncate of closed file");
    if (!stream->writable)
        raise_unsupported_operation(vm, "truncate");
    buffered_flush(vm, stream);
    stream->raw_position = -1;
    return call_method(vm, buffered_raw(vm, stream), NAME("truncate"), ARGS(arg[0].value));
}

static void close_layer(Vm *vm, void *layer)
{
    layer_close(vm, layer);
}

static Value method_close(Vm *vm, Value self, const Arg *arg)
{
    Buffered *stream = (Buffered *)self;

    if (buffered_is_closed(vm, stream))
        return NONE;
    buffered_raw(vm, stream);
    Value error = protect(vm, close_layer, stream);
    stream->start = stream->end = 0;
    stream->writing = false;
    raise_in_turn(vm, error, EMPTY);
    return NONE;
}

static Value method_detach(Vm *vm, Value self, const Arg *arg)
{
    Buffered *stream = attached(vm, self);
    Value raw = layer_detach(vm, &stream->layer);

    forget_raw(vm, stream);
    return raw;
}

static Value method_dealloc_warn(Vm *vm, Value self, const Arg *arg)
{
    Value raw = ((Buffered *)self)->layer.inner, ignored;

    if (raw)
        stream_try(vm, raw, NAME("_dealloc_warn"), ARGS(arg[0].value), &ignored);
    return NONE;
}

static Value method_sizeof(Vm *vm, Value self, const Arg *arg)
{
    Buffered *stream = (Buffered *)self;
    return small_int((int64_t)(sizeof *stream + stream->capacity));
}

#define RAW_METHOD(name)                                           \
    static Value method_##name(Vm *vm, Value self, const Arg *arg) \
    {                                                              \
        return ASK(vm, buffered_raw(vm, (Buffered *)self), #name); \
    }

RAW_METHOD(readable)
RAW_METHOD(writable)
RAW_METHOD(seekable)
RAW_METHOD(fileno)
RAW_METHOD(isatty)

#define RAW_ATTRIBUTE(name)                                                   \
    static Value get_##name(Vm *vm, Value self)                               \
    {                                                                         \
        return get_attr(vm, buffered_raw(vm, (Buffered *)self), NAME(#name)); \
    }

RAW_ATTRIBUTE(closed)
RAW_ATTRIBUTE(name)
RAW_ATTRIBUTE(mode)

static Value write_repr(Vm *vm, Value self)
{
    Value name = stream_optional_name(vm, self);
    return to_value(name ? str_format(vm, "<%T name=%R>", self, name) : str_format(vm, "<%T>", self));
}

static Value buffered_repr(Vm *vm, Value self)
{
    return stream_repr(vm, self, write_repr);
}

// clang-format off
#define SHARED_METHODS \
    {"flush()", method_flush, "Write out whatever is buffered."}, \
    {"close()", method_close, "Flush, and close the raw stream."}, \
    {"detach()", method_detach, "Flush, give up the raw stream and return it."}, \
    {"seek(target, whence: int = 0, /)", method_seek, "Move to target, counted as whence says."}, \
    {"tell()", method_tell, "Return the present position."}, \
    {"truncate(pos = None, /)", method_truncate, "Cut the file at pos, by default the present position."}, \
    {"seekable()", method_seekable}, \
    {"fileno()", method_fileno}, \
    {"isatty()", method_isatty}, \
    {"_dealloc_warn(source, /)", method_dealloc_warn}, \
    {"__sizeof__()", method_sizeof}, \
    {"__getstate__()", stream_refuse_pickling}

#define READER_METHODS \
    {"read(size = -1, /)", method_read, "Read size bytes, or fewer at the end; everything if size is -1."}, \
    {"read1(size: index = -1, /)", method_read1, "Read up to size bytes, with at most one raw read."}, \
    {"readinto(buffer: writable, /)", method_readinto, "Fill buffer as read would, and return the count."}, \
    {"readinto1(buffer: writable, /)", method_readinto1, "Fill buffer as read1 would, and return the count."}, \
    {"readline(size = -1, /)", method_readline, "Read up to the end of a line, or size bytes."}, \
    {"peek(size: index = 0, /)", method_peek, "Return some of the coming bytes without moving past them."}, \
    {"readable()", method_readable}

#define WRITER_METHODS \
    {"write(buffer: buffer, /)", method_write, "Write all of buffer and return its size."}, \
    {"writable()", method_writable}

#define SHARED_FIELDS \
    .base = &buffered_base_spec, \
    .size = sizeof(Buffered), \
    .flags = FILE_FLAGS, \
    .traced = TRACED(Layer, inner, inner) | TRACED(Buffered, data, file), \
    .accessors = buffered_accessors, \
    .members = buffered_members
// clang-format on

static const Accessor buffered_accessors[] = {{"closed", get_closed}, {"name", get_name}, {"mode", get_mode}, {0}};
static const Member buffered_members[] = {{"raw", offsetof(Layer, inner)}, {0}};

const TypeSpec buffered_reader_spec = {
    .name = "_io.BufferedReader",
    SHARED_FIELDS,
    .init = {"BufferedReader(raw, buffer_size: index = 8192)", reader_init, "Reads a raw stream in large pieces."},
    .slots = {.repr = buffered_repr, .next = buffered_next, .finalize = layer_finalize},
    .methods = (const Method[]){SHARED_METHODS, READER_METHODS, {0}},
};

const TypeSpec buffered_writer_spec = {
    .name = "_io.BufferedWriter",
    SHARED_FIELDS,
    .init = {"BufferedWriter(raw, buffer_size: index = 8192)", writer_init, "Writes to a raw stream in large pieces."},
    .slots = {.repr = buffered_repr, .finalize = layer_finalize},
    .methods = (const Method[]){SHARED_METHODS, WRITER_METHODS, {0}},
};

const TypeSpec buffered_random_spec = {
    .name = "_io.BufferedRandom",
    SHARED_FIELDS,
    .init = {"BufferedRandom(raw, buffer_size: index = 8192)", random_init,
             "Reads and writes a seekable raw stream in large pieces."},
    .slots = {.repr = buffered_repr, .next = buffered_next, .finalize = layer_finalize},
    .methods = (const Method[]){SHARED_METHODS, READER_METHODS, WRITER_METHODS, {0}},
};

/* ---- BufferedRWPair ---- */

typedef struct Pair {
    Object object;
    Field reader, writer;
} Pair;

static Value pair_init(Vm *vm, Value self, const Arg *arg)
{
    stream_require_readable(vm, arg[0].value);
    stream_require_writable(vm, arg[1].value);
    Buffered *reader = buffered_new(vm, &buffered_reader_spec, arg[0].value, arg[2].index);
    Buffered *writer = buffered_new(vm, &buffered_writer_spec, arg[1].value, arg[2].index);
    gc_set(vm, (Pair *)self, reader, to_value(reader));
    gc_set(vm, (Pair *)self, writer, to_value(writer));
    return NONE;
}

static Pair *ready_pair(Vm *vm, Value self)
{
    if (!((Pair *)self)->writer)
        raise_error(vm, EXC_ValueError, "I/O operation on uninitialized object");
    return (Pair *)self;
}

#define PAIR_METHOD(side, name)                                                       \
    static Value pair_##name(Vm *vm, Value self, const Arg *arg)                      \
    {                                                                                 \
        return call_method(vm, ready_pair(vm, self)->side, NAME(#name), arg[0].rest); \
    }

PAIR_METHOD(reader, read)
PAIR_METHOD(reader, peek)
PAIR_METHOD(reader, read1)
PAIR_METHOD(reader, readinto)
PAIR_METHOD(reader, readinto1)
PAIR_METHOD(reader, readable)
PAIR_METHOD(writer, write)
PAIR_METHOD(writer, flush)
PAIR_METHOD(writer, writable)

static Value pair_close(Vm *vm, Value self, const Arg *arg)
{
    Pair *pair = ready_pair(vm, self);
    Value writer_error, reader_error;

    stream_try(vm, pair->writer, NAME("close"), NO_ARGS, &writer_error);
    stream_try(vm, pair->reader, NAME("close"), NO_ARGS, &reader_error);
    raise_in_turn(vm, writer_error, reader_error);
    return NONE;
}

static Value pair_isatty(Vm *vm, Value self, const Arg *arg)
{
    Pair *pair = ready_pair(vm, self);
    Value answer = ASK(vm, pair->writer, "isatty");
    return answer == FALSE ? ASK(vm, pair->reader, "isatty") : answer;
}

static Value pair_closed(Vm *vm, Value self)
{
    return get_attr(vm, ready_pair(vm, self)->writer, NAME("closed"));
}

static const Method pair_methods[] = {
    {"read(*args)", pair_read},
    {"peek(*args)", pair_peek},
    {"read1(*args)", pair_read1},
    {"readinto(*args)", pair_readinto},
    {"readinto1(*args)", pair_readinto1},
    {"readable(*args)", pair_readable},
    {"write(*args)", pair_write},
    {"flush(*args)", pair_flush},
    {"writable(*args)", pair_writable},
    {"close()", pair_close},
    {"isatty()", pair_isatty},
    {0},
};

const TypeSpec buffered_pair_spec = {
    .name = "_io.BufferedRWPair",
    .base = &buffered_base_spec,
    .size = sizeof(Pair),
    .flags = STREAM_FLAGS,
    .traced = TRACED(Pair, reader, writer),
    .init = {"BufferedRWPair(reader, writer, buffer_size: index = 8192, /)", pair_init,
             "Reads one raw stream and writes another, as with the two ends of a connection."},
    .methods = pair_methods,
    .accessors = (const Accessor[]){{"closed", pair_closed}, {0}},
};
