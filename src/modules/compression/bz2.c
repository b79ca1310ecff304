/* _bz2: bzip2 streams. */
#include "modules/compression/stream.h"
#include "modules/shared_library.h"

#include <bzlib.h>

#define BZIP_FUNCTIONS(X) X(BZ2_bzCompressInit) X(BZ2_bzCompress) X(BZ2_bzDecompressInit) X(BZ2_bzDecompress)

typedef struct Bzip {
    BZIP_FUNCTIONS(LIBRARY_POINTER)
} Bzip;

VM_STATE(Bzip, bzip_of)

typedef struct BzipStream {
    Stream stream;
    bool is_compressor;
    bz_stream state;
} BzipStream;

static bool bzip_step(Vm *vm, Stream *stream, Span *input, Span *room, int action)
{
    BzipStream *own = (BzipStream *)stream;
    bz_stream *state = &own->state;

    /* The library must not be called again after an error, and calls it one to have nothing to compress. */
    if (stream->status < 0)
        return false;
    state->next_in = input->data;
    state->avail_in = (unsigned)input->size;
    state->next_out = room->data;
    state->avail_out = (unsigned)room->size;
    int status = own->is_compressor ? bzip_of(vm)->BZ2_bzCompress(state, action) : bzip_of(vm)->BZ2_bzDecompress(state);
    stream->status = status == BZ_PARAM_ERROR && input->size == 0 ? BZ_OK : status;
    stream->at_end |= status == BZ_STREAM_END;
    span_advance(input, state->avail_in);
    span_advance(room, state->avail_out);
    return stream->status >= 0 && !stream->at_end;
}

static void bzip_check(Vm *vm, const Stream *stream)
{
    if (stream->status == BZ_MEM_ERROR)
        raise_no_memory(vm);
    if (stream->status == BZ_DATA_ERROR || stream->status == BZ_DATA_ERROR_MAGIC)
        raise_error(vm, EXC_OSError, "Invalid data stream");
    if (stream->status < 0)
        raise_error(vm, EXC_OSError, "Unrecognized error from libbzip2: %d", stream->status);
}

static void *bzip_allocate(void *opaque, int count, int size)
{
    return stream_allocate(opaque, (size_t)count, (size_t)size);
}

/* A level of 0 makes a decompressor. */
static Value bzip_new(Vm *vm, Type *type, int level)
{
    static const StreamEngine engine = {bzip_step, bzip_check};
    BzipStream *own = stream_new(vm, type, &engine);

    own->is_compressor = level;
    own->state = (bz_stream){.bzalloc = bzip_allocate, .bzfree = stream_free, .opaque = own};
    own->stream.status = level ? bzip_of(vm)->BZ2_bzCompressInit(&own->state, level, 0, 0)
                               : bzip_of(vm)->BZ2_bzDecompressInit(&own->state, 0, 0);
    bzip_check(vm, &own->stream);
    return to_value(own);
}

static Value compressor_create(Vm *vm, Value class, const Arg *arg)
{
    if (arg[0].index < 1 || arg[0].index > 9)
        raise_error(vm, EXC_ValueError, "compresslevel must be between 1 and 9");
    return bzip_new(vm, as_type(class), (int)arg[0].index);
}

static Value compressor_flush(Vm *vm, Value self, const Arg *arg)
{
    return stream_finish(vm, self, BZ_FINISH);
}

static const Method compressor_methods[] = {
    {"compress(data: buffer, /)", stream_compress, "Take more data, and return whatever output is ready."},
    {"flush()", compressor_flush, "End the stream, and return the output held back."},
    {0},
};

static const TypeSpec compressor_spec = {
    .name = "_bz2.BZ2Compressor",
    .size = sizeof(BzipStream),
    .traced = STREAM_FIELDS,
    .create = {"BZ2Compressor(compresslevel: int = 9, /)", compressor_create, "Compresses data piece by piece."},
    .methods = compressor_methods,
};

static Value decompressor_create(Vm *vm, Value class, const Arg *arg)
{
    return bzip_new(vm, as_type(class), 0);
}

static const TypeSpec decompressor_spec = {
    .name = "_bz2.BZ2Decompressor",
    .size = sizeof(BzipStream),
    .traced = STREAM_FIELDS,
    .create = {"BZ2Decompressor()", decompressor_create, "Decompresses one stream piece by piece."},
    .methods = stream_decompressor_methods,
    .members = stream_decompressor_members,
};

static void bz2_populate(Vm *vm, Module *module)
{
    shared_library_bind(vm, "_bz2", "libbz2.so.1", (const char *const[]){BZIP_FUNCTIONS(LIBRARY_NAME) NULL},
                        bzip_of(vm));
}

const ModuleSpec bz2_module = {
    .name = "_bz2",
    .doc = "Compression in the bzip2 format.",
    .types = (const TypeSpec *const[]){&compressor_spec, &decompressor_spec, NULL},
    .populate = bz2_populate,
};
