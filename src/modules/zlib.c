/* zlib: DEFLATE streams and their checksums.
 *
 * The library takes its memory from our heap, so a stream counts towards the next collection and needs no release. It
 * is called for a bounded amount of work at a time, and holds no pointer to input or output between calls. */
#include "modules/error_class.h"
#include "object/arithmetic.h"
#include "object/buffer.h"
#include "object/builder.h"
#include "object/bytes.h"
#include "object/module.h"
#include "object/object.h"

#include <zlib.h>

enum {
    DEFAULT_MEMORY_LEVEL = 8,
    DEFAULT_BUFFER_SIZE = 16 * 1024,
    BYTES_PER_CALL = 4 << 20,
    MAX_BLOCKS = 8, /* deflate allocates five, and inflate two */
};

typedef struct Stream {
    Object object;
    Field dictionary;  /* the buffer to give inflate when it asks, or EMPTY */
    Field unused_data; /* bytes that followed the end of the stream */
    Field pending;     /* bytes of input that are not yet consumed */
    REF(void) blocks[MAX_BLOCKS];
    size_t block_count;
    size_t pending_start; /* _ZlibDecompressor's position in `pending` */
    bool is_compressor, at_end, needs_input;
    Vm *vm;
    z_stream z;
} Stream;

#define STREAM_FIELDS TRACED(Stream, dictionary, blocks[MAX_BLOCKS - 1])

static const ErrorClassSpec zlib_error = {"zlib.error", EXC_Exception};

static const TypeSpec compressor_spec, decompressor_spec;

/* ---- Streams ---- */

typedef struct BlockRequest {
    size_t size;
    void *block;
} BlockRequest;

static void allocate_block(Vm *vm, void *data)
{
    BlockRequest *request = data;
    request->block = heap_payload(vm, request->size);
}

static voidpf stream_allocate(voidpf opaque, uInt count, uInt size)
{
    Stream *stream = opaque;
    BlockRequest request = {(size_t)count * size};

    if (stream->block_count == MAX_BLOCKS || protect(stream->vm, allocate_block, &request))
        return Z_NULL;
    size_t index = stream->block_count++;
    gc_set(stream->vm, stream, blocks[index], request.block);
    return request.block;
}

static void stream_free(voidpf opaque, voidpf block)
{
    Stream *stream = opaque;

    for (size_t i = 0; i < stream->block_count; i++) {
        if (stream->blocks[i] == block)
            gc_set(stream->vm, stream, blocks[i], NULL);
    }
}

static Stream *stream_new(Vm *vm, Type *type)
{
    Stream *stream = object_new(vm, type);
    Value nothing = to_value(bytes_new(vm, NULL, 0));

    gc_set(vm, stream, unused_data, nothing);
    gc_set(vm, stream, pending, nothing);
    stream->vm = vm;
    stream->z = (z_stream){.zalloc = stream_allocate, .zfree = stream_free, .opaque = stream};
    return stream;
}

static NORETURN void raise_zlib_error(Vm *vm, const Stream *stream, int status, const char *activity)
{
    const char *reason = stream->z.msg;

    if (status == Z_MEM_ERROR)
        raise_no_memory(vm);
    if (!reason)
        reason = status == Z_BUF_ERROR      ? "incomplete or truncated stream"
                 : status == Z_STREAM_ERROR ? "inconsistent stream state"
                 : status == Z_DATA_ERROR   ? "invalid input data"
                                            : NULL;
    raise_error_of(vm, error_class(vm, &zlib_error), "Error %d while %s%s%s", status, activity, reason ? ": " : "",
                   reason ? reason : "");
}

static void check_creation(Vm *vm, const Stream *stream, int status, const char *activity)
{
    if (status == Z_STREAM_ERROR)
        raise_error(vm, EXC_ValueError, "Invalid initialization option");
    if (status != Z_OK)
        raise_zlib_error(vm, stream, status, activity);
}

/* Whether the stream ended, or has stopped only for want of input or room. */
static bool is_progress(int status)
{
    return status == Z_OK || status == Z_BUF_ERROR || status == Z_STREAM_END;
}

static Span dictionary_span(Vm *vm, Value dictionary)
{
    Span span = buffer_span(vm, dictionary);

    if (span.size > UINT32_MAX)
        raise_error(vm, EXC_OverflowError, "zdict length does not fit in an unsigned int");
    return span;
}

static void give_inflate_dictionary(Vm *vm, Stream *stream)
{
    Span dictionary = dictionary_span(vm, stream->dictionary);
    int status = inflateSetDictionary(&stream->z, (const Bytef *)dictionary.data, (uInt)dictionary.size);

    if (status != Z_OK)
        raise_zlib_error(vm, stream, status, "setting zdict");
}

/* Consumes *input until it is used up, the stream ends or fails, or `limit` bytes have come out. */
static Bytes *stream_run(Vm *vm, Stream *stream, Span *input, size_t limit, int flush, int *status)
{
    z_stream *z = &stream->z;
    Builder output;

    builder_start(&output);
    for (;; vm_poll(vm)) {
        size_t given = MIN(input->size, BYTES_PER_CALL),
               room = MIN(MAX(output.size, DEFAULT_BUFFER_SIZE), BYTES_PER_CALL);
        bool is_last = given == input->size;

        room = MIN(room, limit - output.size);
        z->next_out = (Bytef *)builder_reserve(vm, &output, room);
        z->avail_out = (uInt)room;
        z->next_in = (Bytef *)input->data;
        z->avail_in = (uInt)given;
        *status = (stream->is_compressor ? deflate : inflate)(z, is_last ? flush : Z_NO_FLUSH);
        output.size += room - z->avail_out;
        *input = (Span){(char *)z->next_in, input->size - (given - z->avail_in)};

        if (*status == Z_NEED_DICT && stream->dictionary)
            give_inflate_dictionary(vm, stream);
        else if ((*status != Z_OK && *status != Z_BUF_ERROR) || (is_last && z->avail_out) || output.size == limit)
            return builder_to_bytes(vm, &output);
    }
}

static Value stream_copy(Vm *vm, Value self, const Arg *arg)
{
    Stream *stream = (Stream *)self, *copy = stream_new(vm, type_of(vm, self));

    /* The copy inherits `opaque` before it allocates. */
    stream->z.opaque = copy;
    int status = (stream->is_compressor ? deflateCopy : inflateCopy)(&copy->z, &stream->z);
    stream->z.opaque = stream;
    if (status == Z_STREAM_ERROR)
        raise_error(vm, EXC_ValueError, "Inconsistent stream state");
    if (status != Z_OK)
        raise_zlib_error(vm, stream, status, "copying the stream");
    gc_set(vm, copy, dictionary, stream->dictionary);
    gc_set(vm, copy, unused_data, stream->unused_data);
    gc_set(vm, copy, pending, stream->pending);
    copy->is_compressor = stream->is_compressor;
    copy->at_end = stream->at_end;
    return to_value(copy);
}

/* ---- Compression ---- */

static Stream *compressor_new(Vm *vm)
{
    Stream *stream = stream_new(vm, type_from_spec(vm, &compressor_spec));
    stream->is_compressor = true;
    return stream;
}

static Value deflate_all(Vm *vm, Stream *stream, Span input, int flush, const char *activity)
{
    int status;
    Bytes *output = stream_run(vm, stream, &input, SIZE_MAX, flush, &status);

    if (!is_progress(status))
        raise_zlib_error(vm, stream, status, activity);
    if (status == Z_STREAM_END)
        deflateEnd(&stream->z);
    return to_value(output);
}

static Value zlib_compress(Vm *vm, Value self, const Arg *arg)
{
    Stream *stream = compressor_new(vm);
    int status = deflateInit2(&stream->z, (int)arg[1].index, Z_DEFLATED, (int)arg[2].index, DEFAULT_MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY);

    if (status == Z_STREAM_ERROR)
        raise_error_of(vm, error_class(vm, &zlib_error), "Bad compression level");
    check_creation(vm, stream, status, "compressing data");
    return deflate_all(vm, stream, *arg[0].span, Z_FINISH, "compressing data");
}

static Value zlib_compressobj(Vm *vm, Value self, const Arg *arg)
{
    Span dictionary = arg[5].value ? dictionary_span(vm, arg[5].value) : (Span){0};
    Stream *stream = compressor_new(vm);
    int status = deflateInit2(&stream->z, (int)arg[0].index, (int)arg[1].index, (int)arg[2].index, (int)arg[3].index,
                              (int)arg[4].index);

    check_creation(vm, stream, status, "creating compression object");
    if (arg[5].value && deflateSetDictionary(&stream->z, (const Bytef *)dictionary.data, (uInt)dictionary.size) != Z_OK)
        raise_error(vm, EXC_ValueError, "Invalid dictionary");
    return to_value(stream);
}

static Value compressor_compress(Vm *vm, Value self, const Arg *arg)
{
    return deflate_all(vm, (Stream *)self, *arg[0].span, Z_NO_FLUSH, "compressing data");
}

static Value compressor_flush(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].index == Z_NO_FLUSH)
        return to_value(bytes_new(vm, NULL, 0));
    return deflate_all(vm, (Stream *)self, (Span){0}, (int)arg[0].index, "flushing");
}

static const Method compressor_methods[] = {
    {"compress(data: buffer, /)", compressor_compress, "Take more data, and return whatever output is ready."},
    {"flush(mode: int = 4, /)", compressor_flush,
     "Return the output held back. The default, Z_FINISH, ends the stream."},
    {"copy()", stream_copy, "A compressor that carries on from the same point."},
    {"__copy__()", stream_copy, "A compressor that carries on from the same point."},
    {"__deepcopy__(memo, /)", stream_copy, "A compressor that carries on from the same point."},
    {0},
};

static const TypeSpec compressor_spec = {
    .name = "zlib.Compress",
    .size = sizeof(Stream),
    .traced = STREAM_FIELDS,
    .methods = compressor_methods,
};

/* ---- Decompression ---- */

static Value zlib_decompress(Vm *vm, Value self, const Arg *arg)
{
    Stream *stream = stream_new(vm, type_from_spec(vm, &decompressor_spec));
    Span input = *arg[0].span;

    if (arg[2].index < 0)
        raise_error(vm, EXC_ValueError, "bufsize must be non-negative");
    int status = inflateInit2(&stream->z, (int)arg[1].index);
    if (status != Z_OK)
        raise_zlib_error(vm, stream, status, "preparing to decompress data");
    Bytes *output = stream_run(vm, stream, &input, SIZE_MAX, Z_FINISH, &status);
    if (status != Z_STREAM_END)
        raise_zlib_error(vm, stream, status, "decompressing data");
    return to_value(output);
}

static Stream *decompressor_new(Vm *vm, Type *type, int window_bits, Value dictionary)
{
    if (dictionary && !has_buffer(vm, dictionary))
        raise_error(vm, EXC_TypeError, "zdict argument must support the buffer protocol");
    Stream *stream = stream_new(vm, type);
    check_creation(vm, stream, inflateInit2(&stream->z, window_bits), "creating decompression object");
    gc_set(vm, stream, dictionary, dictionary);
    stream->needs_input = true;

    /* A raw stream has no header to ask for its dictionary. */
    if (dictionary && window_bits < 0)
        give_inflate_dictionary(vm, stream);
    return stream;
}

static Value zlib_decompressobj(Vm *vm, Value self, const Arg *arg)
{
    return to_value(decompressor_new(vm, type_from_spec(vm, &decompressor_spec), (int)arg[0].index, arg[1].value));
}

static Value join_spans(Vm *vm, Span first, Span second)
{
    Bytes *both = bytes_new(vm, NULL, first.size + second.size);

    memcpy(both->data, first.data, first.size);
    memcpy(both->data + first.size, second.data, second.size);
    return to_value(both);
}

/* Input that is left over at the end of the stream moves to unused_data. */
static Value inflate_some(Vm *vm, Stream *stream, Span *input, size_t limit, int flush, int *status)
{
    Bytes *output = stream_run(vm, stream, input, limit, flush, status);

    if (*status == Z_STREAM_END) {
        stream->at_end = true;
        gc_set(vm, stream, unused_data, join_spans(vm, buffer_span(vm, stream->unused_data), *input));
        input->size = 0;
    }
    return to_value(output);
}

static void keep_pending(Vm *vm, Stream *stream, Span input)
{
    gc_set(vm, stream, pending, to_value(bytes_new(vm, input.data, input.size)));
    stream->pending_start = 0;
}

static Value decompressor_decompress(Vm *vm, Value self, const Arg *arg)
{
    Stream *stream = (Stream *)self;
    Span input = *arg[0].span;
    int status;

    if (arg[1].index < 0)
        raise_error(vm, EXC_ValueError, "max_length must be non-negative");
    Value output =
        inflate_some(vm, stream, &input, arg[1].index ? (size_t)arg[1].index : SIZE_MAX, Z_SYNC_FLUSH, &status);
    keep_pending(vm, stream, input);
    if (!is_progress(status))
        raise_zlib_error(vm, stream, status, "decompressing data");
    return output;
}

static Value decompressor_flush(Vm *vm, Value self, const Arg *arg)
{
    Stream *stream = (Stream *)self;
    Span input = buffer_span(vm, stream->pending);
    int status;

    if (arg[0].index <= 0)
        raise_error(vm, EXC_ValueError, "length must be greater than zero");
    Value output = inflate_some(vm, stream, &input, SIZE_MAX, Z_FINISH, &status);
    keep_pending(vm, stream, input);
    if (status == Z_STREAM_END)
        inflateEnd(&stream->z);
    return output;
}

static const Method decompressor_methods[] = {
    {"decompress(data: buffer, /, max_length: index = 0)", decompressor_decompress,
     "Take more data and return the output. If max_length stops it early, the rest is left in unconsumed_tail."},
    {"flush(length: index = 16384, /)", decompressor_flush, "Return all the output that is left."},
    {"copy()", stream_copy, "A decompressor that carries on from the same point."},
    {"__copy__()", stream_copy, "A decompressor that carries on from the same point."},
    {"__deepcopy__(memo, /)", stream_copy, "A decompressor that carries on from the same point."},
    {0},
};

static const Member decompressor_members[] = {
    {"unused_data", offsetof(Stream, unused_data), 0, "The bytes that followed the end of the stream."},
    {"unconsumed_tail", offsetof(Stream, pending), 0, "The input to pass again, after max_length was reached."},
    {"eof", offsetof(Stream, at_end), MEMBER_BOOL, "Whether the end of the stream was reached."},
    {0},
};

static const TypeSpec decompressor_spec = {
    .name = "zlib.Decompress",
    .size = sizeof(Stream),
    .traced = STREAM_FIELDS,
    .methods = decompressor_methods,
    .members = decompressor_members,
};

/* ---- The decompressor that gzip uses, which keeps unconsumed input itself ---- */

static Value buffering_create(Vm *vm, Value self, const Arg *arg)
{
    return to_value(decompressor_new(vm, as_type(self), (int)arg[0].index, arg[1].value));
}

static Value buffering_decompress(Vm *vm, Value self, const Arg *arg)
{
    Stream *stream = (Stream *)self;
    Bytes *pending = as_bytes(stream->pending);
    Span input = {pending->data + stream->pending_start, pending->size - stream->pending_start};
    size_t limit = arg[1].index < 0 ? SIZE_MAX : (size_t)arg[1].index;
    int status;

    if (stream->at_end)
        raise_error(vm, EXC_EOFError, "End of stream already reached");
    if (arg[0].span->size) {
        pending = as_bytes(join_spans(vm, input, *arg[0].span));
        input = (Span){pending->data, pending->size};
    }
    Value output = inflate_some(vm, stream, &input, limit, Z_SYNC_FLUSH, &status);
    gc_set(vm, stream, pending, to_value(pending));
    stream->pending_start = pending->size - (is_progress(status) ? input.size : 0);
    if (!is_progress(status))
        raise_zlib_error(vm, stream, status, "decompressing data");
    stream->needs_input = !stream->at_end && !input.size && as_bytes(output)->size != limit;
    return output;
}

static const Method buffering_methods[] = {
    {"decompress(data: buffer, max_length: index = -1)", buffering_decompress,
     "Take more data and return up to max_length bytes of output; all of it if that is negative."},
    {0},
};

static const Member buffering_members[] = {
    {"unused_data", offsetof(Stream, unused_data), 0, "The bytes that followed the end of the stream."},
    {"needs_input", offsetof(Stream, needs_input), MEMBER_BOOL, "Whether more output needs more input."},
    {"eof", offsetof(Stream, at_end), MEMBER_BOOL, "Whether the end of the stream was reached."},
    {0},
};

static const TypeSpec buffering_spec = {
    .name = "zlib._ZlibDecompressor",
    .size = sizeof(Stream),
    .traced = STREAM_FIELDS,
    .create = {"_ZlibDecompressor(wbits: int = 15, zdict = ?)", buffering_create,
               "A decompressor that works as those of bz2 and lzma do."},
    .methods = buffering_methods,
    .members = buffering_members,
};

/* ---- The module ---- */

static Value checksum(Vm *vm, const Arg *arg, uLong (*update)(uLong, const Bytef *, z_size_t))
{
    uint32_t start = (uint32_t)int_low_bits(to_index(vm, arg[1].value));
    return small_int((int64_t)update(start, (const Bytef *)arg[0].span->data, arg[0].span->size));
}

static Value zlib_adler32(Vm *vm, Value self, const Arg *arg)
{
    return checksum(vm, arg, adler32_z);
}

static Value zlib_crc32(Vm *vm, Value self, const Arg *arg)
{
    return checksum(vm, arg, crc32_z);
}

static const Method zlib_functions[] = {
    {"adler32(data: buffer, value = 1, /)", zlib_adler32, "The Adler-32 of the data, carrying on from value."},
    {"crc32(data: buffer, value = 0, /)", zlib_crc32, "The CRC-32 of the data, carrying on from value."},
    {"compress(data: buffer, /, level: int = -1, wbits: int = 15)", zlib_compress,
     "The data as one compressed stream. level is 0 (none) to 9 (smallest), or -1 for the default."},
    {"decompress(data: buffer, /, wbits: int = 15, bufsize: index = 16384)", zlib_decompress,
     "The contents of one whole compressed stream."},
    {"compressobj(level: int = -1, method: int = 8, wbits: int = 15, memLevel: int = 8, strategy: int = 0, zdict = ?)",
     zlib_compressobj, "An object that compresses data piece by piece."},
    {"decompressobj(wbits: int = 15, zdict = ?)", zlib_decompressobj, "An object that decompresses piece by piece."},
    {0},
};

// clang-format off
#define ZLIB_CONSTANTS(X) \
    X(MAX_WBITS) X(Z_NO_COMPRESSION) X(Z_BEST_SPEED) X(Z_BEST_COMPRESSION) X(Z_DEFAULT_COMPRESSION) \
    X(Z_FILTERED) X(Z_HUFFMAN_ONLY) X(Z_RLE) X(Z_FIXED) X(Z_DEFAULT_STRATEGY) \
    X(Z_NO_FLUSH) X(Z_PARTIAL_FLUSH) X(Z_SYNC_FLUSH) X(Z_FULL_FLUSH) X(Z_FINISH) X(Z_BLOCK) X(Z_TREES)
// clang-format on

static void zlib_populate(Vm *vm, Module *module)
{
    module_add(vm, module, "error", to_value(error_class(vm, &zlib_error)));
#define X(name) module_add_int(vm, module, #name, name);
    ZLIB_CONSTANTS(X)
#undef X
    module_add_int(vm, module, "DEFLATED", Z_DEFLATED);
    module_add_int(vm, module, "DEF_MEM_LEVEL", DEFAULT_MEMORY_LEVEL);
    module_add_int(vm, module, "DEF_BUF_SIZE", DEFAULT_BUFFER_SIZE);
    module_add(vm, module, "ZLIB_VERSION", to_value(str_from_text(vm, ZLIB_VERSION)));
    module_add(vm, module, "ZLIB_RUNTIME_VERSION", to_value(str_from_text(vm, zlibVersion())));
    module_add(vm, module, "__version__", to_value(NAME("1.0")));
}

const ModuleSpec zlib_module = {
    .name = "zlib",
    .doc = "Compression in the DEFLATE format.\n\n"
           "wbits is the logarithm of the window size, 9 to 15, for a zlib stream; its negation for a raw stream; 16\n"
           "more for a gzip stream; and, to decompress, 32 more for either zlib or gzip.",
    .functions = zlib_functions,
    .types = (const TypeSpec *const[]){&buffering_spec, NULL},
    .populate = zlib_populate,
};
