/* _lzma: streams in the .xz and .lzma formats, and raw ones with a chain of filters. */
#include "modules/compression/stream.h"
#include "modules/shared_library.h"
#include "modules/system.h"

#include <lzma.h>

// clang-format off
#define LZMA_FUNCTIONS(X) \
    X(lzma_code) X(lzma_get_check) X(lzma_check_is_supported) X(lzma_lzma_preset) \
    X(lzma_stream_encoder) X(lzma_alone_encoder) X(lzma_raw_encoder) \
    X(lzma_auto_decoder) X(lzma_stream_decoder) X(lzma_alone_decoder) X(lzma_raw_decoder) \
    X(lzma_properties_size) X(lzma_properties_encode) X(lzma_properties_decode)
// clang-format on

typedef struct Lzma {
    LZMA_FUNCTIONS(LIBRARY_POINTER)
} Lzma;

VM_STATE(Lzma, lzma_of)

enum { FORMAT_AUTO, FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW };
enum { CHECK_UNKNOWN = LZMA_CHECK_ID_MAX + 1 };

static const ErrorClassSpec lzma_error = {"_lzma.LZMAError", EXC_Exception};

#define RAISE_LZMA_ERROR(vm, ...) raise_error_of(vm, error_class(vm, &lzma_error), __VA_ARGS__)

static void check_status(Vm *vm, lzma_ret status)
{
    static const char *const reasons[] = {
        [LZMA_UNSUPPORTED_CHECK] = "Unsupported integrity check",
        [LZMA_MEMLIMIT_ERROR] = "Memory usage limit exceeded",
        [LZMA_FORMAT_ERROR] = "Input format not supported by decoder",
        [LZMA_OPTIONS_ERROR] = "Invalid or unsupported options",
        [LZMA_DATA_ERROR] = "Corrupt input data",
    };

    if (status == LZMA_MEM_ERROR)
        raise_no_memory(vm);
    if (status != LZMA_OK && status != LZMA_STREAM_END)
        RAISE_LZMA_ERROR(vm, "%s", status < COUNT_OF(reasons) && reasons[status] ? reasons[status] : "Internal error");
}

static uint64_t to_unsigned(Vm *vm, Value value, uint64_t largest)
{
    uint64_t number;

    if (!is_int(value))
        raise_error(vm, EXC_TypeError, "an integer is required");
    if (int_sign(value) < 0)
        raise_error(vm, EXC_OverflowError, "can't convert negative int to unsigned");
    if (!int_to_uint64(value, &number) || number > largest)
        raise_error(vm, EXC_OverflowError, "int too big to convert");
    return number;
}

/* ---- Filters ---- */

typedef union FilterOptions {
    lzma_options_lzma lzma;
    lzma_options_delta delta;
    lzma_options_bcj branch;
} FilterOptions;

/* A key of a filter's dict, and the 32-bit field that it sets. */
typedef struct FilterKey {
    const char *name;
    size_t offset;
} FilterKey;

// clang-format off
#define LZMA_KEY(field) {#field, offsetof(lzma_options_lzma, field)}
static const FilterKey lzma_keys[] = {
    LZMA_KEY(dict_size), LZMA_KEY(lc), LZMA_KEY(lp), LZMA_KEY(pb),
    LZMA_KEY(mode), LZMA_KEY(nice_len), LZMA_KEY(mf), LZMA_KEY(depth), {0},
};
// clang-format on
static const FilterKey delta_keys[] = {{"dist", offsetof(lzma_options_delta, dist)}, {0}};
static const FilterKey branch_keys[] = {{"start_offset", offsetof(lzma_options_bcj, start_offset)}, {0}};

static const FilterKey *keys_of_filter(Vm *vm, lzma_vli id)
{
    if (id == LZMA_FILTER_LZMA1 || id == LZMA_FILTER_LZMA2)
        return lzma_keys;
    if (id != LZMA_FILTER_DELTA && (id < LZMA_FILTER_X86 || id > LZMA_FILTER_SPARC))
        raise_error(vm, EXC_ValueError, "Invalid filter ID: %llu", (unsigned long long)id);
    return id == LZMA_FILTER_DELTA ? delta_keys : branch_keys;
}

static lzma_filter filter_from_preset(Vm *vm, lzma_vli id, Value preset)
{
    FilterOptions *options = heap_payload(vm, sizeof *options);
    uint32_t number = preset ? (uint32_t)to_unsigned(vm, preset, UINT32_MAX) : LZMA_PRESET_DEFAULT;

    if (lzma_of(vm)->lzma_lzma_preset(&options->lzma, number))
        RAISE_LZMA_ERROR(vm, "Invalid compression preset: %u", number);
    return (lzma_filter){id, options};
}

static lzma_filter filter_from_mapping(Vm *vm, Value mapping)
{
    if (!type_of(vm, mapping)->slots.get_item)
        raise_error(vm, EXC_TypeError, "Filter specifier must be a dict or dict-like object");
    Value id = get_item_optional(vm, mapping, to_value(NAME("id")));
    if (!id)
        raise_error(vm, EXC_ValueError, "Filter specifier must have an \"id\" entry");

    lzma_filter filter = {to_unsigned(vm, id, UINT64_MAX), heap_payload(vm, sizeof(FilterOptions))};
    const FilterKey *keys = keys_of_filter(vm, filter.id);
    size_t understood = 1;
    if (keys == lzma_keys) {
        Value preset = get_item_optional(vm, mapping, to_value(NAME("preset")));
        filter = filter_from_preset(vm, filter.id, preset);
        understood += preset != EMPTY;
    } else if (keys == delta_keys) {
        *(lzma_options_delta *)filter.options = (lzma_options_delta){.type = LZMA_DELTA_TYPE_BYTE, .dist = 1};
    }
    for (const FilterKey *key = keys; key->name; key++) {
        Value value = get_item_optional(vm, mapping, to_value(static_name(vm, key->name)));
        if (value && is_small_int(value) && (uint64_t)as_small_int(value) <= UINT32_MAX) {
            *(uint32_t *)((char *)filter.options + key->offset) = (uint32_t)as_small_int(value);
            understood++;
        }
    }
    if (understood != value_len(vm, mapping))
        raise_error(vm, EXC_ValueError, "Invalid filter specifier for %s filter",
                    keys == lzma_keys    ? "LZMA"
                    : keys == delta_keys ? "delta"
                                         : "BCJ");
    return filter;
}

typedef struct FilterChain {
    lzma_filter filters[LZMA_FILTERS_MAX + 1];
} FilterChain;

static FilterChain chain_from_sequence(Vm *vm, Value sequence)
{
    FilterChain chain;

    if (!is_sequence(vm, sequence))
        raise_error(vm, EXC_TypeError, "%T is not a sequence", sequence);
    size_t count = value_len(vm, sequence);
    if (count > LZMA_FILTERS_MAX)
        raise_error(vm, EXC_ValueError, "Too many filters - liblzma supports a maximum of %d", LZMA_FILTERS_MAX);
    for (size_t i = 0; i < count; i++)
        chain.filters[i] = filter_from_mapping(vm, get_item(vm, sequence, small_int((int64_t)i)));
    chain.filters[count] = (lzma_filter){LZMA_VLI_UNKNOWN};
    return chain;
}

/* ---- Streams ---- */

typedef struct LzmaStream {
    Stream stream;
    int check;
    lzma_allocator allocator;
    lzma_stream state;
} LzmaStream;

static bool lzma_step(Vm *vm, Stream *stream, Span *input, Span *room, int action)
{
    LzmaStream *own = (LzmaStream *)stream;
    lzma_stream *state = &own->state;
    lzma_ret status;

    state->next_in = (const uint8_t *)input->data;
    state->avail_in = input->size;
    state->next_out = (uint8_t *)room->data;
    state->avail_out = room->size;
    while ((status = lzma_of(vm)->lzma_code(state, action)) == LZMA_GET_CHECK || status == LZMA_NO_CHECK)
        own->check = (int)lzma_of(vm)->lzma_get_check(state);
    stream->status = (int)(status == LZMA_BUF_ERROR ? LZMA_OK : status); /* it only says that there was nothing to do */
    stream->at_end |= status == LZMA_STREAM_END;
    span_advance(input, state->avail_in);
    span_advance(room, state->avail_out);
    return stream->status == LZMA_OK;
}

static void lzma_stream_check(Vm *vm, const Stream *stream)
{
    check_status(vm, (lzma_ret)stream->status);
}

static LzmaStream *lzma_stream_new(Vm *vm, Type *type)
{
    static const StreamEngine engine = {lzma_step, lzma_stream_check};
    LzmaStream *own = stream_new(vm, type, &engine);

    own->allocator = (lzma_allocator){stream_allocate, stream_free, own};
    own->state.allocator = &own->allocator;
    return own;
}

static NORETURN void raise_bad_format(Vm *vm, ptrdiff_t format)
{
    raise_error(vm, EXC_ValueError, "Invalid container format: %td", format);
}

static lzma_ret start_encoder(Vm *vm, lzma_stream *state, ptrdiff_t format, ptrdiff_t check, const lzma_filter *filters)
{
    const Lzma *lzma = lzma_of(vm);

    if (format == FORMAT_XZ)
        return lzma->lzma_stream_encoder(state, filters, check == -1 ? LZMA_CHECK_CRC64 : (lzma_check)check);
    if (format == FORMAT_RAW)
        return lzma->lzma_raw_encoder(state, filters);
    if (format != FORMAT_ALONE)
        raise_bad_format(vm, format);
    if (filters[0].id != LZMA_FILTER_LZMA1 || filters[1].id != LZMA_VLI_UNKNOWN)
        raise_error(vm, EXC_ValueError, "Invalid filter chain for FORMAT_ALONE - must be a single LZMA1 filter");
    return lzma->lzma_alone_encoder(state, filters[0].options);
}

static Value compressor_create(Vm *vm, Value class, const Arg *arg)
{
    ptrdiff_t format = arg[0].index, check = arg[1].index;
    Value preset = arg[2].value, filters = arg[3].value;
    FilterChain chain = {{[1] = {LZMA_VLI_UNKNOWN}}};

    if (format != FORMAT_XZ && check != -1 && check != LZMA_CHECK_NONE)
        RAISE_LZMA_ERROR(vm, "Integrity checks are only supported by FORMAT_XZ");
    if (preset != NONE && filters != NONE)
        raise_error(vm, EXC_ValueError, "Cannot specify both preset and filter chain");
    if (format == FORMAT_RAW && filters == NONE)
        raise_error(vm, EXC_ValueError, "Must specify filters for FORMAT_RAW");
    if (filters != NONE)
        chain = chain_from_sequence(vm, filters);
    else
        chain.filters[0] = filter_from_preset(vm, format == FORMAT_XZ ? LZMA_FILTER_LZMA2 : LZMA_FILTER_LZMA1,
                                              preset == NONE ? EMPTY : preset);

    LzmaStream *own = lzma_stream_new(vm, as_type(class));
    check_status(vm, start_encoder(vm, &own->state, format, check, chain.filters));
    return to_value(own);
}

static Value compressor_flush(Vm *vm, Value self, const Arg *arg)
{
    return stream_finish(vm, self, LZMA_FINISH);
}

static const Method compressor_methods[] = {
    {"compress(data: buffer, /)", stream_compress, "Take more data, and return whatever output is ready."},
    {"flush()", compressor_flush, "End the stream, and return the output held back."},
    {0},
};

static const TypeSpec compressor_spec = {
    .name = "_lzma.LZMACompressor",
    .size = sizeof(LzmaStream),
    .traced = STREAM_FIELDS,
    .create = {"LZMACompressor(format: int = 1, check: int = -1, preset = None, filters = None)", compressor_create,
               "Compresses data piece by piece, by a preset from 0 to 9 or a chain of filters."},
    .methods = compressor_methods,
};

static lzma_ret start_decoder(Vm *vm, lzma_stream *state, ptrdiff_t format, uint64_t memory_limit, Value filters)
{
    const Lzma *lzma = lzma_of(vm);
    const uint32_t flags = LZMA_TELL_ANY_CHECK | LZMA_TELL_NO_CHECK;

    if (format == FORMAT_AUTO)
        return lzma->lzma_auto_decoder(state, memory_limit, flags);
    if (format == FORMAT_XZ)
        return lzma->lzma_stream_decoder(state, memory_limit, flags);
    if (format == FORMAT_ALONE)
        return lzma->lzma_alone_decoder(state, memory_limit);
    if (format != FORMAT_RAW)
        raise_bad_format(vm, format);

    FilterChain chain = chain_from_sequence(vm, filters);
    return lzma->lzma_raw_decoder(state, chain.filters);
}

static Value decompressor_create(Vm *vm, Value class, const Arg *arg)
{
    ptrdiff_t format = arg[0].index;
    Value memory_limit = arg[1].value, filters = arg[2].value;

    if (format == FORMAT_RAW && memory_limit != NONE)
        raise_error(vm, EXC_ValueError, "Cannot specify memory limit with FORMAT_RAW");
    uint64_t limit = memory_limit == NONE ? UINT64_MAX : to_unsigned(vm, memory_limit, UINT64_MAX);
    if (format == FORMAT_RAW && filters == NONE)
        raise_error(vm, EXC_ValueError, "Must specify filters for FORMAT_RAW");
    if (format != FORMAT_RAW && filters != NONE)
        raise_error(vm, EXC_ValueError, "Cannot specify filters except with FORMAT_RAW");

    LzmaStream *own = lzma_stream_new(vm, as_type(class));
    own->check = format == FORMAT_AUTO || format == FORMAT_XZ ? CHECK_UNKNOWN : LZMA_CHECK_NONE;
    check_status(vm, start_decoder(vm, &own->state, format, limit, filters));
    return to_value(own);
}

static Value decompressor_check(Vm *vm, Value self)
{
    return small_int(((LzmaStream *)self)->check);
}

static const Accessor decompressor_accessors[] = {
    {"check", decompressor_check, NULL, "The stream's integrity check; CHECK_UNKNOWN until its header is read."},
    {0},
};

static const TypeSpec decompressor_spec = {
    .name = "_lzma.LZMADecompressor",
    .size = sizeof(LzmaStream),
    .traced = STREAM_FIELDS,
    .create = {"LZMADecompressor(format: int = 0, memlimit = None, filters = None)", decompressor_create,
               "Decompresses one stream piece by piece."},
    .methods = stream_decompressor_methods,
    .accessors = decompressor_accessors,
    .members = stream_decompressor_members,
};

/* ---- The module ---- */

static Value is_check_supported(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(lzma_of(vm)->lzma_check_is_supported((lzma_check)arg[0].index));
}

static Value encode_properties(Vm *vm, Value self, const Arg *arg)
{
    lzma_filter filter = filter_from_mapping(vm, arg[0].value);
    uint32_t size;

    check_status(vm, lzma_of(vm)->lzma_properties_size(&size, &filter));
    Bytes *encoded = bytes_new(vm, NULL, size);
    check_status(vm, lzma_of(vm)->lzma_properties_encode(&filter, (uint8_t *)encoded->data));
    return to_value(encoded);
}

static Value decode_properties(Vm *vm, Value self, const Arg *arg)
{
    lzma_filter filter = {to_unsigned(vm, arg[0].value, UINT64_MAX)};
    LzmaStream *owner = lzma_stream_new(vm, type_from_spec(vm, &decompressor_spec)); /* of the options */
    const Span *encoded = arg[1].span;
    Dict *result = dict_new(vm);

    check_status(vm, lzma_of(vm)->lzma_properties_decode(&filter, &owner->allocator, (const uint8_t *)encoded->data,
                                                         encoded->size));
    const FilterKey *keys = keys_of_filter(vm, filter.id);
    size_t stored = filter.id == LZMA_FILTER_LZMA1 ? 4 : filter.options != NULL; /* the first of its keys */
    dict_set_str(vm, result, NAME("id"), int_from_uint64(vm, filter.id));
    for (size_t i = 0; i < stored; i++)
        dict_set_str(vm, result, static_name(vm, keys[i].name),
                     small_int(*(uint32_t *)((char *)filter.options + keys[i].offset)));
    return to_value(result);
}

static const Method lzma_functions[] = {
    {"is_check_supported(check_id: int, /)", is_check_supported, "Whether the library has this integrity check."},
    {"_encode_filter_properties(filter, /)", encode_properties, "A filter's options, as a zip file stores them."},
    {"_decode_filter_properties(filter_id, encoded_props: buffer, /)", decode_properties, "The reverse."},
    {0},
};

// clang-format off
#define LZMA_CONSTANT(name) {#name, (int64_t)LZMA_##name}
static const IntConstant lzma_constants[] = {
    INT_CONSTANT(FORMAT_AUTO), INT_CONSTANT(FORMAT_XZ), INT_CONSTANT(FORMAT_ALONE), INT_CONSTANT(FORMAT_RAW),
    LZMA_CONSTANT(CHECK_NONE), LZMA_CONSTANT(CHECK_CRC32), LZMA_CONSTANT(CHECK_CRC64), LZMA_CONSTANT(CHECK_SHA256),
    LZMA_CONSTANT(CHECK_ID_MAX), INT_CONSTANT(CHECK_UNKNOWN),
    LZMA_CONSTANT(FILTER_LZMA1), LZMA_CONSTANT(FILTER_LZMA2), LZMA_CONSTANT(FILTER_DELTA), LZMA_CONSTANT(FILTER_X86),
    LZMA_CONSTANT(FILTER_IA64), LZMA_CONSTANT(FILTER_ARM), LZMA_CONSTANT(FILTER_ARMTHUMB),
    LZMA_CONSTANT(FILTER_POWERPC), LZMA_CONSTANT(FILTER_SPARC),
    LZMA_CONSTANT(MF_HC3), LZMA_CONSTANT(MF_HC4), LZMA_CONSTANT(MF_BT2), LZMA_CONSTANT(MF_BT3), LZMA_CONSTANT(MF_BT4),
    LZMA_CONSTANT(MODE_FAST), LZMA_CONSTANT(MODE_NORMAL), LZMA_CONSTANT(PRESET_DEFAULT), LZMA_CONSTANT(PRESET_EXTREME),
    {0},
};
// clang-format on

static void lzma_populate(Vm *vm, Module *module)
{
    shared_library_bind(vm, "_lzma", "liblzma.so.5", (const char *const[]){LZMA_FUNCTIONS(LIBRARY_NAME) NULL},
                        lzma_of(vm));
    module_add(vm, module, "LZMAError", to_value(error_class(vm, &lzma_error)));
    module_add_constants(vm, module, lzma_constants);
}

const ModuleSpec lzma_module = {
    .name = "_lzma",
    .doc = "Compression in the xz and lzma formats.",
    .functions = lzma_functions,
    .types = (const TypeSpec *const[]){&compressor_spec, &decompressor_spec, NULL},
    .populate = lzma_populate,
};
