/* Driving a compression library: its memory, and the loop that feeds it. */
#include "modules/compression/stream.h"

#include "object/builder.h"

enum {
    FIRST_ROOM = 16 << 10,
    INPUT_PER_STEP = 64 << 10, /* xz at its slowest takes about a tenth of a second over this */
    ROOM_PER_STEP = 1 << 20,
};

void *stream_new(Vm *vm, Type *type, const StreamEngine *engine)
{
    Stream *stream = object_new(vm, type);
    Value nothing = to_value(bytes_new(vm, NULL, 0));

    gc_set(vm, stream, unused_data, nothing);
    gc_set(vm, stream, pending, nothing);
    stream->engine = engine;
    stream->vm = vm;
    stream->needs_input = true;
    return stream;
}

/* ---- Memory ---- */

typedef struct BlockRequest {
    size_t count, size;
    void *block;
} BlockRequest;

static void allocate_block(Vm *vm, void *data)
{
    BlockRequest *request = data;
    request->block = heap_payload(vm, heap_array_size(vm, request->count, request->size));
}

/* STREAM_MAX_BLOCKS if the stream doesn't have it. */
static size_t find_block(const Stream *stream, const void *block)
{
    size_t index = 0;

    while (index < STREAM_MAX_BLOCKS && stream->blocks[index] != block)
        index++;
    return index;
}

void *stream_allocate(void *opaque, size_t count, size_t size)
{
    Stream *stream = opaque;
    BlockRequest request = {count, size};
    size_t index = find_block(stream, NULL);

    if (index == STREAM_MAX_BLOCKS || protect(stream->vm, allocate_block, &request))
        return NULL;
    gc_set(stream->vm, stream, blocks[index], request.block);
    return request.block;
}

void stream_free(void *opaque, void *block)
{
    Stream *stream = opaque;
    size_t index = find_block(stream, block);

    if (index < STREAM_MAX_BLOCKS)
        gc_init(stream->blocks[index], NULL);
}

/* ---- Data ---- */

Value stream_run(Vm *vm, Stream *stream, Span *input, size_t limit, int action)
{
    Builder output;

    builder_start(&output);
    for (;; vm_poll(vm)) {
        size_t given = MIN(input->size, INPUT_PER_STEP);
        size_t offered = MIN(MIN(MAX(output.size, FIRST_ROOM), ROOM_PER_STEP), limit - output.size);
        Span piece = {input->data, given}, room = {builder_reserve(vm, &output, offered), offered};
        bool goes_on = stream->engine->step(vm, stream, &piece, &room, given == input->size ? action : 0);

        output.size += offered - room.size;
        span_advance(input, input->size - given + piece.size);
        if (!goes_on || (input->size == 0 && room.size) || output.size == limit)
            return to_value(builder_to_bytes(vm, &output));
    }
}

static Span bytes_span(Value bytes)
{
    return (Span){as_bytes(bytes)->data, as_bytes(bytes)->size};
}

static Value join_spans(Vm *vm, Span first, Span second)
{
    Bytes *both = bytes_new(vm, NULL, first.size + second.size);

    memcpy(both->data, first.data, first.size);
    if (second.size)
        memcpy(both->data + first.size, second.data, second.size);
    return to_value(both);
}

static void keep_input(Vm *vm, Stream *stream, Span input)
{
    if (stream->at_end) {
        gc_set(vm, stream, unused_data, join_spans(vm, bytes_span(stream->unused_data), input));
        input.size = 0;
    }
    gc_set(vm, stream, pending, to_value(bytes_new(vm, input.data, input.size)));
    stream->pending_start = 0;
}

Value stream_run_keeping(Vm *vm, Stream *stream, Span input, size_t limit, int action)
{
    Value output = stream_run(vm, stream, &input, limit, action);

    keep_input(vm, stream, input);
    return output;
}

static Value compress(Vm *vm, Stream *stream, Span input, int action, const char *if_ended)
{
    if (stream->at_end)
        raise_error(vm, EXC_ValueError, "%s", if_ended);

    Value output = stream_run(vm, stream, &input, SIZE_MAX, action);
    stream->engine->check(vm, stream);
    return output;
}

Value stream_compress(Vm *vm, Value self, const Arg *arg)
{
    return compress(vm, (Stream *)self, *arg[0].span, 0, "Compressor has been flushed");
}

Value stream_finish(Vm *vm, Value self, int action)
{
    return compress(vm, (Stream *)self, (Span){0}, action, "Repeated call to flush()");
}

static Value stream_decompress(Vm *vm, Value self, const Arg *arg)
{
    Stream *stream = (Stream *)self;
    Value pending = stream->pending;
    Span input = bytes_span(pending), more = *arg[0].span;
    size_t limit = arg[1].index < 0 ? SIZE_MAX : (size_t)arg[1].index;

    if (stream->at_end)
        raise_error(vm, EXC_EOFError, "End of stream already reached");
    span_advance(&input, input.size - stream->pending_start);
    if (more.size)
        input = input.size ? bytes_span(join_spans(vm, input, more)) : more;

    /* Draining what is pending, a little at a time, must not copy the rest each time. */
    Value output = stream_run(vm, stream, &input, limit, 0);
    if (more.size || stream->at_end || stream->pending != pending)
        keep_input(vm, stream, input);
    else
        stream->pending_start = as_bytes(pending)->size - input.size;
    stream->engine->check(vm, stream);
    stream->needs_input = !stream->at_end && input.size == 0 && as_bytes(output)->size != limit;
    return output;
}

const Method stream_decompressor_methods[] = {
    {"decompress(data: buffer, max_length: index = -1)", stream_decompress,
     "Take more data and return up to max_length bytes of output; all of it if that is negative."},
    {0},
};

const Member stream_decompressor_members[] = {
    {"unused_data", offsetof(Stream, unused_data), 0, "The bytes that followed the end of the stream."},
    {"needs_input", offsetof(Stream, needs_input), MEMBER_BOOL, "Whether more output needs more input."},
    {"eof", offsetof(Stream, at_end), MEMBER_BOOL, "Whether the end of the stream was reached."},
    {0},
};
