/* StringIO: a text file in memory.
 *
 * Positions count characters, and any may be overwritten, so each has the same width: one byte while the text is
 * ASCII, and four from the first character that is not. */
#include "modules/io/newline.h"

#include "base/utf8.h"
#include "object/growth.h"

#include <unistd.h>

typedef struct StringIo {
    Object object;
    REF(char) data;
    size_t length, capacity, position; /* in characters */
    Newline newline;
    NewlineFilter filter;
    bool wide, ready, closed;
} StringIo;

static StringIo *ready_stream(Vm *vm, Value self)
{
    if (!((StringIo *)self)->ready)
        raise_error(vm, EXC_ValueError, "I/O operation on uninitialized object");
    return (StringIo *)self;
}

static StringIo *open_stream(Vm *vm, Value self)
{
    if (ready_stream(vm, self)->closed)
        raise_error(vm, EXC_ValueError, "I/O operation on closed file");
    return (StringIo *)self;
}

static uint32_t character_at(const StringIo *stream, size_t index)
{
    return stream->wide ? ((const uint32_t *)stream->data)[index] : (uint8_t)stream->data[index];
}

static void reallocate(Vm *vm, StringIo *stream, size_t needed, bool wide)
{
    if (needed > PTRDIFF_MAX)
        raise_error(vm, EXC_OverflowError, "new buffer size too large");

    size_t width = wide ? sizeof(uint32_t) : 1, size = heap_array_size(vm, needed, width);
    size_t room = stream->data && wide == stream->wide ? storage_extend(vm, stream->data, size) : 0;
    if (room) {
        stream->capacity = room / width;
        return;
    }

    size_t capacity = storage_next_capacity(stream->length * width, size) / width;
    char *data = heap_payload(vm, capacity * width);
    if (wide != stream->wide) {
        for (size_t i = 0; i < stream->length; i++)
            ((uint32_t *)data)[i] = character_at(stream, i);
    } else if (stream->length) {
        memcpy(data, stream->data, stream->length * width);
    }
    gc_set(vm, stream, data, data);
    stream->capacity = capacity;
    stream->wide = wide;
}

/* Writes at the position, with no change to line ends. */
static void put(Vm *vm, StringIo *stream, const Str *text)
{
    size_t end = stream->position + text->length;
    bool wide = stream->wide || !str_is_ascii(text);
    size_t width = wide ? sizeof(uint32_t) : 1;

    if (!text->length)
        return;
    if (end > stream->capacity || wide != stream->wide)
        reallocate(vm, stream, end, wide);
    if (stream->position > stream->length)
        memset(stream->data + stream->length * width, 0, (stream->position - stream->length) * width);
    if (wide) {
        const char *at = text->data;
        for (size_t i = stream->position; i < end; i++)
            ((uint32_t *)stream->data)[i] = utf8_decode(&at);
    } else {
        memcpy(stream->data + stream->position, text->data, text->size);
    }
    stream->position = end;
    stream->length = MAX(stream->length, end);
}

static void write_text(Vm *vm, StringIo *stream, Str *text)
{
    if (stream->newline != NEWLINE_LF)
        text = newline_is_universal(stream->newline) ? newline_filter(vm, &stream->filter, text, true)
                                                     : newline_expand(vm, stream->newline, text);
    put(vm, stream, text);
}

static Value cut(Vm *vm, const StringIo *stream, size_t start, size_t count)
{
    Builder text;

    if (!count)
        return to_value(vm->roots.empty_str);
    if (!stream->wide)
        return to_value(str_from_utf8(vm, stream->data + start, count));
    builder_start(&text);
    for (size_t i = start; i < start + count; i++)
        text.size += utf8_encode(builder_reserve(vm, &text, UTF8_MAX_WIDTH), character_at(stream, i));
    return to_value(builder_to_str(vm, &text));
}

static void clear(Vm *vm, StringIo *stream)
{
    gc_set(vm, stream, data, NULL);
    stream->length = stream->capacity = stream->position = 0;
    stream->wide = false;
}

static void initialize(Vm *vm, StringIo *stream, Value initial, Value newline_argument)
{
    Newline newline;

    if (newline_argument != NONE && !is_str(newline_argument))
        raise_error(vm, EXC_TypeError, "newline must be str or None, not %T", newline_argument);
    if (!newline_parse(newline_argument, &newline))
        raise_error(vm, EXC_ValueError, "illegal newline value: %R", newline_argument);
    if (initial != NONE && !is_str(initial))
        raise_error(vm, EXC_TypeError, "initial_value must be str or None, not %T", initial);
    clear(vm, stream);
    stream->newline = newline;
    stream->filter = (NewlineFilter){.translates = newline == NEWLINE_TRANSLATE};
    if (initial != NONE)
        write_text(vm, stream, as_str(initial));
    stream->position = 0;
    stream->ready = true;
    stream->closed = false;
}

static Value string_io_init(Vm *vm, Value self, const Arg *arg)
{
    initialize(vm, (StringIo *)self, arg[0].value, arg[1].value);
    return NONE;
}

static Value string_io_write(Vm *vm, Value self, const Arg *arg)
{
    if (!is_str(arg[0].value))
        raise_error(vm, EXC_TypeError, "string argument expected, got '%T'", arg[0].value);
    write_text(vm, open_stream(vm, self), as_str(arg[0].value));
    return small_int((int64_t)as_str(arg[0].value)->length);
}

static size_t unread(const StringIo *stream, size_t limit)
{
    return stream->position < stream->length ? MIN(stream->length - stream->position, limit) : 0;
}

static Value take(Vm *vm, StringIo *stream, size_t count)
{
    Value text = cut(vm, stream, stream->position, count);

    stream->position += count;
    return text;
}

static size_t line_length(const StringIo *stream, size_t limit)
{
    size_t available = unread(stream, limit), start = stream->position;
    Newline newline = stream->newline;

    if (available && !stream->wide && (newline == NEWLINE_LF || newline == NEWLINE_TRANSLATE)) {
        const char *found = memchr(stream->data + start, '\n', available);
        return found ? (size_t)(found - stream->data) - start + 1 : available;
    }
    for (size_t count = 1; count <= available; count++) {
        uint32_t character = character_at(stream, start + count - 1);
        bool is_pair = character == '\r' && count < available && character_at(stream, start + count) == '\n';

        if (is_pair && (newline == NEWLINE_ANY || newline == NEWLINE_CRLF))
            return count + 1;
        if (character == '\r' && (newline == NEWLINE_ANY || newline == NEWLINE_CR))
            return count;
        if (character == '\n' && newline <= NEWLINE_LF)
            return count;
    }
    return available;
}

static Value string_io_read(Vm *vm, Value self, const Arg *arg)
{
    size_t limit = (size_t)stream_size_argument(vm, arg[0].value);
    StringIo *stream = open_stream(vm, self);
    return take(vm, stream, unread(stream, limit));
}

static Value string_io_readline(Vm *vm, Value self, const Arg *arg)
{
    size_t limit = (size_t)stream_size_argument(vm, arg[0].value);
    StringIo *stream = open_stream(vm, self);
    return take(vm, stream, line_length(stream, limit));
}

static Value string_io_next(Vm *vm, Value self)
{
    StringIo *stream = open_stream(vm, self);
    Value line = has_exact_spec(vm, self, &string_io_spec) ? take(vm, stream, line_length(stream, SIZE_MAX))
                                                           : ASK(vm, self, "readline");

    if (!is_str(line))
        raise_error(vm, EXC_OSError, "readline() should have returned a str object, not '%T'", line);
    return as_str(line)->size ? line : EMPTY;
}

static Value string_io_getvalue(Vm *vm, Value self, const Arg *arg)
{
    StringIo *stream = open_stream(vm, self);
    return cut(vm, stream, 0, stream->length);
}

static Value string_io_tell(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, open_stream(vm, self)->position);
}

static Value string_io_seek(Vm *vm, Value self, const Arg *arg)
{
    StringIo *stream = open_stream(vm, self);
    ptrdiff_t position = arg[0].index;
    int whence = (int)arg[1].index;

    if (whence < SEEK_SET || whence > SEEK_END)
        raise_error(vm, EXC_ValueError, "Invalid whence (%d, should be 0, 1 or 2)", whence);
    if (whence == SEEK_SET && position < 0)
        raise_error(vm, EXC_ValueError, "Negative seek position %zd", position);
    if (whence != SEEK_SET && position)
        raise_error(vm, EXC_OSError, "Can't do nonzero cur-relative seeks");
    if (whence != SEEK_CUR)
        stream->position = whence == SEEK_END ? stream->length : (size_t)position;
    return int_from_uint64(vm, stream->position);
}

static Value string_io_truncate(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t length =
        arg[0].value == NONE ? (ptrdiff_t)((StringIo *)self)->position : stream_size_argument(vm, arg[0].value);
    StringIo *stream = open_stream(vm, self);

    if (length < 0)
        raise_error(vm, EXC_ValueError, "Negative size value %zd", length);
    stream->length = MIN(stream->length, (size_t)length);
    return int_from_int64(vm, length);
}

static Value string_io_close(Vm *vm, Value self, const Arg *arg)
{
    clear(vm, (StringIo *)self);
    ((StringIo *)self)->closed = true;
    return NONE;
}

static Value string_io_flush(Vm *vm, Value self, const Arg *arg)
{
    return NONE;
}

static Value string_io_can(Vm *vm, Value self, const Arg *arg)
{
    open_stream(vm, self);
    return TRUE;
}

static Value string_io_getstate(Vm *vm, Value self, const Arg *arg)
{
    const char *newline = newline_text(open_stream(vm, self)->newline);

    return TUPLE(vm, string_io_getvalue(vm, self, NULL), newline ? to_value(static_name(vm, newline)) : NONE,
                 string_io_tell(vm, self, NULL), stream_copy_attributes(vm, self));
}

static Value string_io_setstate(Vm *vm, Value self, const Arg *arg)
{
    StringIo *stream = (StringIo *)self;

    if (stream->closed)
        open_stream(vm, self);
    if (!is_tuple(arg[0].value) || as_tuple(arg[0].value)->len < 4)
        raise_error(vm, EXC_TypeError, "%T.__setstate__ argument should be 4-tuple, got %T", self, arg[0].value);
    Field *state = as_tuple(arg[0].value)->items;

    initialize(vm, stream, state[0], state[1]);
    /* The line ends in the state have been translated once already. */
    stream->length = 0;
    if (state[0] != NONE)
        put(vm, stream, as_str(state[0]));
    if (!is_int(state[2]))
        raise_error(vm, EXC_TypeError, "third item of state must be an integer, got %T", state[2]);
    if (int_sign(state[2]) < 0)
        raise_error(vm, EXC_ValueError, "position value cannot be negative");
    stream->position = (size_t)to_ptrdiff(vm, state[2]);
    stream_restore_attributes(vm, self, state[3], "fourth");
    return NONE;
}

static Value string_io_closed(Vm *vm, Value self)
{
    return bool_value(ready_stream(vm, self)->closed);
}

static Value string_io_newlines(Vm *vm, Value self)
{
    return newline_filter_seen(vm, &open_stream(vm, self)->filter);
}

static Value string_io_line_buffering(Vm *vm, Value self)
{
    open_stream(vm, self);
    return FALSE;
}

static const Method string_io_methods[] = {
    {"read(size = -1, /)", string_io_read, "Read size characters, or fewer at the end; all if size is negative."},
    {"readline(size = -1, /)", string_io_readline, "Read up to the end of a line, or size characters."},
    {"write(s, /)", string_io_write, "Write s and return its length."},
    {"getvalue()", string_io_getvalue, "Return all of the text."},
    {"seek(pos: index, whence: int = 0, /)", string_io_seek, "Move to a character, or with whence 2 to the end."},
    {"tell()", string_io_tell, "Return the present position, in characters."},
    {"truncate(pos = None, /)", string_io_truncate, "Cut the text at pos, by default the present position."},
    {"close()", string_io_close, "Throw the text away."},
    {"flush()", string_io_flush},
    {"readable()", string_io_can},
    {"writable()", string_io_can},
    {"seekable()", string_io_can},
    {"__getstate__()", string_io_getstate},
    {"__setstate__(state, /)", string_io_setstate},
    {0},
};

static const Accessor string_io_accessors[] = {
    {"closed", string_io_closed},
    {"newlines", string_io_newlines},
    {"line_buffering", string_io_line_buffering},
    {0},
};

const TypeSpec string_io_spec = {
    .name = "_io.StringIO",
    .base = &text_base_spec,
    .size = sizeof(StringIo),
    .flags = STREAM_FLAGS | TYPE_FINALIZES_ON_REQUEST,
    .traced = TRACED(StringIo, data, data),
    .create = {"StringIO(*args, **)", memory_stream_new},
    .init = {"StringIO(initial_value = '', newline = '\\n')", string_io_init, "A text file in memory."},
    .slots = {.next = string_io_next},
    .methods = string_io_methods,
    .accessors = string_io_accessors,
};
