/* Buffered reading, writing and seeking. What the buffer alone can serve takes no lock. */
#include "modules/io/buffered.h"

#include "runtime/runtime.h"
#include "runtime/threads.h"

#include <errno.h>
#include <unistd.h>

enum { WOULD_BLOCK = -1 };

Value buffered_raw(Vm *vm, Buffered *stream)
{
    if (!stream->layer.inner)
        raise_error(vm, EXC_ValueError,
                    stream->layer.detached ? "raw stream has been detached" : "I/O operation on uninitialized object");
    return stream->layer.inner;
}

bool buffered_is_closed(Vm *vm, Buffered *stream)
{
    Value raw = buffered_raw(vm, stream);
    return stream->file ? !stream->file->is_open : stream_is_closed(vm, raw);
}

static void require_open(Vm *vm, Buffered *stream, const char *operation)
{
    if (buffered_is_closed(vm, stream) && !buffered_ahead(stream))
        raise_error(vm, EXC_ValueError, "%s closed file", operation);
}

/* ---- The lock ---- */

typedef struct Turn {
    Cleanup cleanup;
    Buffered *stream;
} Turn;

static void end_turn(Vm *vm, Cleanup *cleanup)
{
    Buffered *stream = ((Turn *)cleanup)->stream;

    stream->owner = NULL;
    os_mutex_unlock(&stream->lock);
}

static void wait_for_lock(void *lock)
{
    os_mutex_lock(lock);
}

static void begin_turn(Vm *vm, Turn *turn, Buffered *stream)
{
    if (stream->owner == vm->thread)
        raise_error(vm, EXC_RuntimeError, "reentrant call inside %R", to_value(stream));
    /* After a fork, or at exit, a thread that holds the lock will never run again. */
    if (stream->fork_count != threads_fork_count(vm) || vm_is_finalizing(vm))
        os_mutex_init(&stream->lock);
    stream->fork_count = threads_fork_count(vm);
    if (!os_mutex_try_lock(&stream->lock))
        vm_blocking(vm, wait_for_lock, &stream->lock);
    stream->owner = vm->thread;
    turn->stream = stream;
    cleanup_push(vm, &turn->cleanup, end_turn);
}

/* ---- The raw stream ---- */

/* Calls readinto or write. Python code may keep its argument, so it gets a copy and never the buffer itself. */
static ssize_t transfer_through_method(Vm *vm, Buffered *stream, Str *method, Value exporter, size_t size)
{
    Value result = stream_call_patiently(vm, buffered_raw(vm, stream), method, ARGS(memoryview_new(vm, exporter)));

    if (result == NONE)
        return WOULD_BLOCK;
    if (!has_index(vm, result)) {
        Value error = exception_format(vm, EXC_OSError, "raw %U() failed", method);
        exception_set_cause(
            vm, error, exception_format(vm, EXC_TypeError, "'%T' object cannot be interpreted as an integer", result));
        raise_value(vm, error);
    }
    ptrdiff_t count = to_ptrdiff_clamped(vm, result);
    if (count < 0 || (size_t)count > size)
        raise_error(vm, EXC_OSError, "raw %U() returned invalid length %zd (should have been between 0 and %zu)",
                    method, count, size);
    return count;
}

static ssize_t advance(Buffered *stream, ssize_t count)
{
    if (count > 0 && stream->raw_position >= 0)
        stream->raw_position += count;
    return count;
}

static ssize_t raw_read(Vm *vm, Buffered *stream, char *data, size_t size)
{
    if (stream->file)
        return advance(stream, file_io_read(vm, stream->file, data, size));

    ByteArray *room = bytearray_new(vm, NULL, size);
    const char *contents = room->data;
    ssize_t count = transfer_through_method(vm, stream, NAME("readinto"), to_value(room), size);
    memcpy(data, contents, (size_t)MAX(count, 0));
    return advance(stream, count);
}

static ssize_t raw_write(Vm *vm, Buffered *stream, const char *data, size_t size)
{
    stream->raw_position = -1; /* A file that appends may go anywhere. */
    if (stream->file)
        return file_io_write(vm, stream->file, data, size);
    return transfer_through_method(vm, stream, NAME("write"), to_value(bytes_new(vm, data, size)), size);
}

static int64_t accept_position(Vm *vm, Buffered *stream, Value result)
{
    int64_t position = to_int64(vm, result);

    if (position < 0)
        raise_error(vm, EXC_OSError, "Raw stream returned invalid position %lld", (long long)position);
    return stream->raw_position = position;
}

static int64_t raw_seek(Vm *vm, Buffered *stream, int64_t offset, int whence)
{
    if (stream->file)
        return stream->raw_position = file_io_seek(vm, stream->file, offset, whence);
    Value raw = buffered_raw(vm, stream);
    return accept_position(vm, stream,
                           call_method(vm, raw, NAME("seek"), ARGS(int_from_int64(vm, offset), small_int(whence))));
}

static int64_t raw_tell(Vm *vm, Buffered *stream)
{
    Value raw = buffered_raw(vm, stream);
    return stream->file ? raw_seek(vm, stream, 0, SEEK_CUR) : accept_position(vm, stream, ASK(vm, raw, "tell"));
}

/* ---- Writing ---- */

static void empty_buffer(Buffered *stream)
{
    stream->start = stream->end = 0;
    stream->writing = false;
}

/* False if the raw stream would block before all was written. */
static bool try_drain(Vm *vm, Buffered *stream)
{
    while (stream->writing && stream->start < stream->end) {
        ssize_t count = raw_write(vm, stream, stream->data + stream->start, stream->end - stream->start);
        if (count == WOULD_BLOCK)
            return false;
        stream->start = MIN(stream->start + (size_t)count, stream->end);
        if (stream->start < stream->end)
            vm_poll(vm); /* A signal may be what cut the write short, and the next could block for ever. */
    }
    if (stream->writing)
        empty_buffer(stream);
    return true;
}

static NORETURN void raise_would_block(Vm *vm, size_t written)
{
    Value message = to_value(NAME("write could not complete without blocking"));
    raise_value(vm,
                exception_new(vm, EXC_BlockingIOError, ARGS(small_int(EAGAIN), message, small_int((int64_t)written))));
}

static void drain(Vm *vm, Buffered *stream)
{
    if (!try_drain(vm, stream))
        raise_would_block(vm, 0);
}

/* Moves the raw stream back to where the reader is. */
static void forget_read_ahead(Vm *vm, Buffered *stream)
{
    if (stream->writing)
        return;
    if (buffered_ahead(stream))
        raw_seek(vm, stream, -(int64_t)buffered_ahead(stream), SEEK_CUR);
    empty_buffer(stream);
}

/* Adds as much as fits to what is to be written, and gives the count. */
static size_t store(Buffered *stream, const char *data, size_t size)
{
    size_t count = MIN(size, stream->capacity - stream->end);

    memcpy(stream->data + stream->end, data, count);
    stream->end += count;
    stream->writing = true;
    return count;
}

static void write_slowly(Vm *vm, Buffered *stream, const char *data, size_t size)
{
    size_t done = 0;

    require_open(vm, stream, "write to");
    forget_read_ahead(vm, stream);
    if (size > stream->capacity - stream->end && !try_drain(vm, stream)) {
        memmove(stream->data, stream->data + stream->start, stream->end - stream->start);
        stream->end -= stream->start;
        stream->start = 0;
    } else {
        while (size - done > stream->capacity) {
            ssize_t count = raw_write(vm, stream, data + done, size - done);
            if (count == WOULD_BLOCK)
                break;
            done += (size_t)count;
            if (done < size)
                vm_poll(vm);
        }
    }
    done += store(stream, data + done, size - done);
    if (done < size)
        raise_would_block(vm, done);
}

void buffered_write(Vm *vm, Buffered *stream, const char *data, size_t size)
{
    Turn turn;

    if (stream->writing && !stream->owner && stream->file && stream->file->is_open &&
        size <= stream->capacity - stream->end) {
        store(stream, data, size);
        return;
    }
    buffered_raw(vm, stream);
    begin_turn(vm, &turn, stream);
    write_slowly(vm, stream, data, size);
    cleanup_run(vm, &turn.cleanup);
}

void buffered_flush(Vm *vm, Buffered *stream)
{
    Turn turn;

    require_open(vm, stream, "flush of");
    begin_turn(vm, &turn, stream);
    drain(vm, stream);
    forget_read_ahead(vm, stream);
    cleanup_run(vm, &turn.cleanup);
}

/* ---- Reading ---- */

static size_t take(Buffered *stream, char *out, size_t size)
{
    size_t count = MIN(size, buffered_ahead(stream));

    memcpy(out, stream->data + stream->start, count);
    stream->start += count;
    return count;
}

static Bytes *take_bytes(Vm *vm, Buffered *stream, size_t size)
{
    Bytes *bytes = bytes_new(vm, stream->data + stream->start, size);

    stream->start += size;
    return bytes;
}

/* Reads once into the buffer, which has nothing left. */
static ssize_t refill(Vm *vm, Buffered *stream)
{
    if (stream->is_deferred)
        gc_set(vm, stream, data, (char *)heap_payload(vm, stream->capacity));
    stream->is_deferred = false;

    char *data = stream->data;
    empty_buffer(stream);
    ssize_t count = raw_read(vm, stream, data, stream->capacity);
    if (data == stream->data) /* Else the raw stream's method has called __init__ again. */
        stream->end = (size_t)MAX(count, 0);
    return count;
}

static void begin_reading(Vm *vm, Turn *turn, Buffered *stream, const char *operation)
{
    require_open(vm, stream, operation);
    begin_turn(vm, turn, stream);
    drain(vm, stream);
}

/* Gives the count, or WOULD_BLOCK if there was nothing at all. What exceeds the buffer is read straight into `out`. */
static ssize_t read_into(Vm *vm, Buffered *stream, char *out, size_t size, bool once)
{
    size_t done = take(stream, out, size);
    ssize_t count = 0;

    while (done < size) {
        if (size - done > stream->capacity) {
            empty_buffer(stream);
            count = raw_read(vm, stream, out + done, size - done);
            done += (size_t)MAX(count, 0);
        } else if (!once || !done) {
            count = refill(vm, stream);
            done += take(stream, out + done, size - done);
        }
        if (count <= 0 || once)
            break;
    }
    return count == WOULD_BLOCK && !done ? WOULD_BLOCK : (ssize_t)done;
}

Value buffered_read_into(Vm *vm, Buffered *stream, Span room, bool once)
{
    Turn turn;

    begin_reading(vm, &turn, stream, "readinto of");
    ssize_t count = read_into(vm, stream, room.data, room.size, once);
    cleanup_run(vm, &turn.cleanup);
    return count == WOULD_BLOCK ? NONE : small_int(count);
}

Value buffered_read(Vm *vm, Buffered *stream, size_t size)
{
    Turn turn;

    if (size && size <= buffered_ahead(stream) && !stream->owner)
        return to_value(take_bytes(vm, stream, size));
    begin_reading(vm, &turn, stream, "read of");
    Bytes *room = bytes_new(vm, NULL, size);
    ssize_t count = read_into(vm, stream, room->data, size, false);
    cleanup_run(vm, &turn.cleanup);
    return count == WOULD_BLOCK ? NONE : to_value(bytes_truncate(vm, room, (size_t)count));
}

Bytes *buffered_read_once(Vm *vm, Buffered *stream, size_t size)
{
    Turn turn;
    Bytes *result;

    begin_reading(vm, &turn, stream, "read of");
    if (buffered_ahead(stream) || !size) {
        result = take_bytes(vm, stream, MIN(size, buffered_ahead(stream)));
    } else {
        empty_buffer(stream);
        Bytes *room = bytes_new(vm, NULL, size);
        ssize_t count = raw_read(vm, stream, room->data, size);
        result = bytes_truncate(vm, room, (size_t)MAX(count, 0));
    }
    cleanup_run(vm, &turn.cleanup);
    return result;
}

static Value read_rest(Vm *vm, Buffered *stream)
{
    Value raw = buffered_raw(vm, stream), readall = get_attr_optional(vm, raw, NAME("readall")), piece;
    Builder all;

    builder_start(&all);
    builder_add(vm, &all, stream->data + stream->start, buffered_ahead(stream));
    empty_buffer(stream);
    stream->raw_position = -1;
    do {
        piece = in_bytes_layout(vm, readall ? call(vm, readall, NO_ARGS) : ASK(vm, raw, "read"));
        if (piece != NONE && !is_bytes(piece))
            raise_error(vm, EXC_TypeError, "%s() should return bytes", readall ? "readall" : "read");
        if (!all.size && (readall || piece == NONE))
            return piece;
        if (piece != NONE)
            builder_add(vm, &all, as_bytes(piece)->data, as_bytes(piece)->size);
    } while (!readall && piece != NONE && as_bytes(piece)->size);
    return to_value(builder_to_bytes(vm, &all));
}

Value buffered_read_all(Vm *vm, Buffered *stream)
{
    Turn turn;

    begin_reading(vm, &turn, stream, "read of");
    Value all = read_rest(vm, stream);
    cleanup_run(vm, &turn.cleanup);
    return all;
}

Bytes *buffered_peek(Vm *vm, Buffered *stream)
{
    Turn turn;

    begin_reading(vm, &turn, stream, "peek of");
    if (!buffered_ahead(stream))
        refill(vm, stream);
    cleanup_run(vm, &turn.cleanup);
    return bytes_new(vm, stream->data + stream->start, buffered_ahead(stream));
}

/* Sets *size to how much of the buffer belongs to the line, and gives whether that ends it. */
static bool measure_line(const Buffered *stream, size_t limit, size_t *size)
{
    const char *start = stream->data + stream->start;
    size_t available = MIN(buffered_ahead(stream), limit);
    const char *newline = memchr(start, '\n', available);

    *size = newline ? (size_t)(newline - start) + 1 : available;
    return newline || available == limit;
}

Bytes *buffered_read_line(Vm *vm, Buffered *stream, size_t limit)
{
    Turn turn;
    Builder line;
    size_t size;

    if (buffered_ahead(stream) && !stream->owner && measure_line(stream, limit, &size))
        return take_bytes(vm, stream, size);
    begin_reading(vm, &turn, stream, "readline of");
    builder_start(&line);
    for (bool ended = false; !ended;) {
        ended = measure_line(stream, limit - line.size, &size);
        builder_add(vm, &line, stream->data + stream->start, size);
        stream->start += size;
        ended = ended || refill(vm, stream) <= 0;
    }
    cleanup_run(vm, &turn.cleanup);
    return builder_to_bytes(vm, &line);
}

/* ---- Seeking ---- */

int64_t buffered_tell(Vm *vm, Buffered *stream)
{
    int64_t position = raw_tell(vm, stream), held = (int64_t)(stream->end - stream->start);
    return stream->writing ? position + held : MAX(position - held, 0);
}

/* Gives the new position if it is among the bytes that were read into the buffer, else -1. */
static int64_t seek_within_buffer(Vm *vm, Buffered *stream, int64_t offset, int whence)
{
    if (!buffered_ahead(stream) || (whence != SEEK_SET && whence != SEEK_CUR))
        return -1;
    int64_t after = stream->raw_position >= 0 ? stream->raw_position : raw_tell(vm, stream);
    int64_t first = after - (int64_t)stream->end;
    int64_t index = whence == SEEK_SET ? offset - first : (int64_t)stream->start + offset;

    if (first < 0 || index < 0 || index > (int64_t)stream->end)
        return -1;
    stream->start = (size_t)index;
    return first + index;
}

int64_t buffered_seek(Vm *vm, Buffered *stream, int64_t offset, int whence)
{
    Turn turn;

    require_open(vm, stream, "seek of");
    if (!stream->file || stream->file->seekable <= 0)
        stream_require_seekable(vm, buffered_raw(vm, stream));
    begin_turn(vm, &turn, stream);
    int64_t position = seek_within_buffer(vm, stream, offset, whence);
    if (position < 0) {
        drain(vm, stream);
        position = raw_seek(vm, stream, whence == SEEK_CUR ? offset - (int64_t)buffered_ahead(stream) : offset, whence);
        empty_buffer(stream);
    }
    cleanup_run(vm, &turn.cleanup);
    return position;
}
