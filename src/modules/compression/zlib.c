/* zlib: DEFLATE streams and their checksums. */
#include "modules/compression/stream.h"
#include "object/arithmetic.h"

#include <zlib.h>

enum { DEFAULT_MEMORY_LEVEL = 8, DEFAULT_BUFFER_SIZE = 16 * 1024 };

typedef struct ZlibStream {
    Stream stream;
    Field dictionary; /* the buffer to give inflate when it asks, or EMPTY */
    bool is_compressor;
    z_stream z;
} ZlibStream;

#define ZLIB_FIELDS (STREAM_FIELDS | TRACED(ZlibStream, dictionary, dictionary))

static const ErrorClassSpec zlib_error = {"zlib.error", EXC_Exception};

static const TypeSpec compressor_spec, decompressor_spec;

/* ---- Streams ---- */

static NORETURN void raise_zlib_error(Vm *vm, const ZlibStream *stream, int status, const char *activity)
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

static void check_creation(Vm *vm, const ZlibStream *stream, int status, const char *activity)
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

static void give_inflate_dictionary(Vm *vm, ZlibStream *stream)
{
    Span dictionary = dictionary_span(vm, stream->dictionary);
    int status = inflateSetDictionary(&stream->z, (const Bytef *)dictionary.data, (uInt)dictionary.size);

    if (status != Z_OK)
        raise_zlib_error(vm, stream, status, "setting zdict");
}

static bool zlib_step(Vm *vm, Stream *base, Span *input, Span *room, int flush)
{
    ZlibStream *stream = (ZlibStream *)base;
    z_stream *z = &stream->z;

    z->next_in = (Bytef *)input->data;
    z->avail_in = (uInt)input->size;
    z->next_out = (Bytef *)room->data;
    z->avail_out = (uInt)room->size;
    base->status = (stream->is_compressor ? deflate : inflate)(z, flush);
    base->at_end |= base->status == Z_STREAM_END;
    span_advance(input, z->avail_in);
    span_advance(room, z->avail_out);
    if (base->status != Z_NEED_DICT || !stream->dictionary)
        return base->status == Z_OK || base->status == Z_BUF_ERROR;
    give_inflate_dictionary(vm, stream);
    return zlib_step(vm, base, input, room, flush);
}

static void check_inflation(Vm *vm, const Stream *base)
{
    if (!is_progress(base->status))
        raise_zlib_error(vm, (const ZlibStream *)base, base->status, "decompressing data");
}

static voidpf zlib_allocate(voidpf opaque, uInt count, uInt size)
{
    return stream_allocate(opaque, count, size);
}

static ZlibStream *zlib_stream_new(Vm *vm, Type *type)
{
    static const StreamEngine engine = {zlib_step, check_inflation};
    ZlibStream *stream = stream_new(vm, type, &engine);

    stream->z = (z_stream){.zalloc = zlib_allocate, .zfree = stream_free, .opaque = stream};
    return stream;
}

static Value zlib_stream_copy(Vm *vm, Value self, const Arg *arg)
{
    ZlibStream *stream = (ZlibStream *)self, *copy = zlib_stream_new(vm, type_of(vm, self));

    /* The copy inherits `opaque` before it allocates. */
    stream->z.opaque = copy;
    int status = (stream->is_compressor ? deflateCopy : inflateCopy)(&copy->z, &stream->z);
    stream->z.opaque = stream;
    if (status == Z_STREAM_ERROR)
        raise_error(vm, EXC_ValueError, "Inconsistent stream state");
    if (status != Z_OK)
        raise_zlib_error(vm, stream, status, "copying the stream");
    gc_set(vm, copy, dictionary, stream->dictionary);
    gc_set(vm, copy, stream.unused_data, stream->stream.unused_data);
    gc_set(vm, copy, stream.pending, stream->stream.pending);
    copy->is_compressor = stream->is_compressor;
    copy->stream.at_end = stream->stream.at_end;
    return to_value(copy);
}

/* ---- Compression ---- */

static ZlibStream *compressor_new(Vm *vm)
{
    ZlibStream *stream = zlib_stream_new(vm, type_from_spec(vm, &compressor_spec));
    stream->is_compressor = true;
    return stream;
}

static Value deflate_all(Vm *vm, ZlibStream *stream, Span input, int flush, const char *activity)
{
    Value output = stream_run(vm, &stream->stream, &input, SIZE_MAX, flush);
    int status = stream->stream.status;

    if (!is_progress(status))
        raise_zlib_error(vm, stream, status, activity);
    if (status == Z_STREAM_END)
        deflateEnd(&stream->z);
    return output;
}

static Value zlib_compress(Vm *vm, Value self, const Arg *arg)
{
    ZlibStream *stream = compressor_new(vm);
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
    ZlibStream *stream = compressor_new(vm);
    int status = deflateInit2(&stream->z, (int)arg[0].index, (int)arg[1].index, (int)arg[2].index, (int)arg[3].index,
                              (int)arg[4].index);

    check_creation(vm, stream, status, "creating compression object");
    if (arg[5].value && deflateSetDictionary(&stream->z, (const Bytef *)dictionary.data, (uInt)dictionary.size) != Z_OK)
        raise_error(vm, EXC_ValueError, "Invalid dictionary");
    return to_value(stream);
}

static Value compressor_compress(Vm *vm, Value self, const Arg *arg)
{
    return deflate_all(vm, (ZlibStream *)self, *arg[0].span, Z_NO_FLUSH, "compressing data");
}

static Value compressor_flush(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].index == Z_NO_FLUSH)
        return to_value(bytes_new(vm, NULL, 0));
    return deflate_all(vm, (ZlibStream *)self, (Span){0}, (int)arg[0].index, "flushing");
}

static const Method compressor_methods[] = {
    {"compress(data: buffer, /)", compressor_compress, "Take more data, and return whatever output is ready."},
    {"flush(mode: int = 4, /)", compressor_flush,
     "Return the output held back. The default, Z_FINISH, ends the stream."},
    {"copy()", zlib_stream_copy, "A compressor that carries on from the same point."},
    {"__copy__()", zlib_stream_copy, "A compressor that carries on from the same point."},
    {"__deepcopy__(memo, /)", zlib_stream_copy, "A compressor that carries on from the same point."},
    {0},
};

static const TypeSpec compressor_spec = {
    .name = "zlib.Compress",
    .size = sizeof(ZlibStream),
    .traced = ZLIB_FIELDS,
    .methods = compressor_methods,
};

/* ---- Decompression ---- */

static Value zlib_decompress(Vm *vm, Value self, const Arg *arg)
{
    ZlibStream *stream = zlib_stream_new(vm, type_from_spec(vm, &decompressor_spec));
    Span input = *arg[0].span;

    if (arg[2].index < 0)
        raise_error(vm, EXC_ValueError, "bufsize must be non-negative");
    int status = inflateInit2(&stream->z, (int)arg[1].index);
    if (status != Z_OK)
        raise_zlib_error(vm, stream, status, "preparing to decompress data");
    Value output = stream_run(vm, &stream->stream, &input, SIZE_MAX, Z_FINISH);
    if (!stream->stream.at_end)
        raise_zlib_error(vm, stream, stream->stream.status, "decompressing data");
    return output;
}

static ZlibStream *decompressor_new(Vm *vm, Type *type, int window_bits, Value dictionary)
{
    if (dictionary && !has_buffer(vm, dictionary))
        raise_error(vm, EXC_TypeError, "zdict argument must support the buffer protocol");
    ZlibStream *stream = zlib_stream_new(vm, type);
    check_creation(vm, stream, inflateInit2(&stream->z, window_bits), "creating decompression object");
    gc_set(vm, stream, dictionary, dictionary);

    /* A raw stream has no header to ask for its dictionary. */
    if (dictionary && window_bits < 0)
        give_inflate_dictionary(vm, stream);
    return stream;
}

static Value zlib_decompressobj(Vm *vm, Value self, const Arg *arg)
{
    return to_value(decompressor_new(vm, type_from_spec(vm, &decompressor_spec), (int)arg[0].index, arg[1].value));
}

static Value decompressor_decompress(Vm *vm, Value self, const Arg *arg)
{
    if (arg[1].index < 0)
        raise_error(vm, EXC_ValueError, "max_length must be non-negative");

    size_t limit = arg[1].index ? (size_t)arg[1].index : SIZE_MAX;
    Value output = stream_run_keeping(vm, (Stream *)self, *arg[0].span, limit, Z_SYNC_FLUSH);
    check_inflation(vm, (Stream *)self);
    return output;
}

static Value decompressor_flush(Vm *vm, Value self, const Arg *arg)
{
    Stream *base = (Stream *)self;

    if (arg[0].index <= 0)
        raise_error(vm, EXC_ValueError, "length must be greater than zero");

    Value output = stream_run_keeping(vm, base, buffer_span(vm, base->pending), SIZE_MAX, Z_FINISH);
    if (base->status == Z_STREAM_END)
        inflateEnd(&((ZlibStream *)self)->z);
    return output;
}

static const Method decompressor_methods[] = {
    {"decompress(data: buffer, /, max_length: index = 0)", decompressor_decompress,
     "Take more data and return the output. If max_length stops it early, the rest is left in unconsumed_tail."},
    {"flush(length: index = 16384, /)", decompressor_flush, "Return all the output that is left."},
    {"copy()", zlib_stream_copy, "A decompressor that carries on from the same point."},
    {"__copy__()", zlib_stream_copy, "A decompressor that carries on from the same point."},
    {"__deepcopy__(memo, /)", zlib_stream_copy, "A decompressor that carries on from the same point."},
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
    .size = sizeof(ZlibStream),
    .traced = ZLIB_FIELDS,
    .methods = decompressor_methods,
    .members = decompressor_members,
};

/* ---- The decompressor that gzip uses, which keeps unconsumed input itself ---- */

static Value buffering_create(Vm *vm, Value self, const Arg *arg)
{
    return to_value(decompressor_new(vm, as_type(self), (int)arg[0].index, arg[1].value));
}

static const TypeSpec buffering_spec = {
    .name = "zlib._ZlibDecompressor",
    .size = sizeof(ZlibStream),
    .traced = ZLIB_FIELDS,
    .create = {"_ZlibDecompressor(wbits: int = 15, zdict = ?)", buffering_create,
               "A decompressor that works as those of bz2 and lzma do."},
    .methods = stream_decompressor_methods,
    .members = stream_decompressor_members,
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
