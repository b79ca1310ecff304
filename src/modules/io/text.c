/* TextIOWrapper: its settings, writing, and the type. text_read.c has reading and positions. */
#include "modules/io/text.h"

#include "base/utf8.h"
#include "object/codec.h"
#include "runtime/runtime.h"

#include <strings.h>

static Text *initialized(Vm *vm, Value self)
{
    Text *text = (Text *)self;

    if (!text->layer.inner && !text->layer.detached)
        raise_error(vm, EXC_ValueError, "I/O operation on uninitialized object");
    return text;
}

Value text_buffer(Vm *vm, Text *text)
{
    if (!initialized(vm, to_value(text))->layer.inner)
        raise_error(vm, EXC_ValueError, "underlying buffer has been detached");
    return text->layer.inner;
}

Text *text_require_open(Vm *vm, Value self)
{
    Text *text = (Text *)self;
    bool is_class = type_of(vm, self)->flags & TYPE_IS_CLASS;

    if (LIKELY(text->buffered && text->buffered->file && text->buffered->file->is_open && !is_class))
        return text;
    Value buffer = text_buffer(vm, text);
    if (stream_is_closed(vm, is_class ? self : buffer))
        raise_closed_file(vm);
    return text;
}

/* ---- Settings ---- */

static TextCodec classify_codec(const char *encoding)
{
    static const struct {
        const char *name;
        TextCodec codec;
    } known[] = {
        {"utf-8", TEXT_UTF8},    {"utf8", TEXT_UTF8},         {"utf_8", TEXT_UTF8},
        {"ascii", TEXT_ASCII},   {"us-ascii", TEXT_ASCII},    {"latin-1", TEXT_LATIN1},
        {"latin1", TEXT_LATIN1}, {"iso-8859-1", TEXT_LATIN1}, {"iso8859-1", TEXT_LATIN1},
    };

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcasecmp(encoding, known[i].name) == 0)
            return known[i].codec;
    }
    return TEXT_OTHER;
}

/* A name must be text that C can hold. */
static const char *name_text(Vm *vm, Str *name)
{
    if (!str_is_ascii(name))
        str_encode(vm, name, NULL, NULL);
    return str_text(vm, name);
}

static Value lookup_text_codec(Vm *vm, const char *encoding)
{
    Value codec = codec_lookup(vm, encoding), is_text = get_attr_optional(vm, codec, NAME("_is_text_encoding"));

    if (is_text && !value_truth(vm, is_text))
        raise_error(vm, EXC_LookupError, "'%s' is not a text encoding; use codecs.open() to handle arbitrary codecs",
                    encoding);
    return codec;
}

void text_place_encoder(Vm *vm, Text *text, bool at_start)
{
    if (text->encoder)
        call_method(vm, text->encoder, at_start ? NAME("reset") : NAME("setstate"),
                    at_start ? NO_ARGS : ARGS(small_int(0)));
}

/* Changes nothing unless the codec can be had. */
static void set_codec(Vm *vm, Text *text, Value buffer, Str *encoding, Str *errors)
{
    Value encoder = EMPTY, decoder = EMPTY;

    if (str_equals_text(encoding, "locale"))
        encoding = NAME(LOCALE_ENCODING);
    name_text(vm, errors);
    if (vm->config->dev_mode && !str_equals_text(errors, "strict"))
        CALL(vm, import_attribute(vm, "_codecs", "lookup_error"), to_value(errors));
    TextCodec kind = classify_codec(name_text(vm, encoding));
    if (kind == TEXT_OTHER) {
        Value codec = lookup_text_codec(vm, str_text(vm, encoding));
        if (text->readable)
            decoder = call_method(vm, codec, NAME("incrementaldecoder"), ARGS(to_value(errors)));
        if (text->writable)
            encoder = call_method(vm, codec, NAME("incrementalencoder"), ARGS(to_value(errors)));
    }
    text->codec = kind;
    gc_set(vm, text, encoding, encoding);
    gc_set(vm, text, errors, errors);
    gc_set(vm, text, encoder, encoder);
    gc_set(vm, text, decoder, decoder);
    gc_set(vm, text, undecoded, NULL);
    if (encoder && text->seekable && !values_equal(vm, ASK(vm, buffer, "tell"), small_int(0)))
        text_place_encoder(vm, text, false);
}

static Newline parse_newline(Vm *vm, Value argument)
{
    Newline newline;

    if (!newline_parse(argument, &newline))
        raise_error(vm, EXC_ValueError, "illegal newline value: %s", name_text(vm, as_str(argument)));
    return newline;
}

static void set_newline(Text *text, Newline newline)
{
    text->newline = newline;
    text->filter = (NewlineFilter){.translates = newline == NEWLINE_TRANSLATE};
}

void text_forget_decoded(Vm *vm, Text *text)
{
    gc_set(vm, text, decoded, NULL);
    text->used = 0;
}

static Str *default_encoding(Vm *vm)
{
    if (vm->config->warn_default_encoding)
        warn(vm, EXC_EncodingWarning, 1, "'encoding' argument not specified");
    return vm->config->utf8_mode ? NAME("utf-8") : NAME(LOCALE_ENCODING);
}

static void initialize(Vm *vm, Text *text, Value buffer, const TextOptions *options)
{
    layer_let_go(vm, &text->layer);
    gc_set(vm, &text->layer, inner, EMPTY);
    gc_set(vm, text, buffered, NULL);
    gc_set(vm, text, snapshot, NULL);
    text_forget_decoded(vm, text);
    text->layer.detached = false;
    text->pending_size = 0;

    Str *encoding = options->encoding ? options->encoding : default_encoding(vm);
    set_newline(text, parse_newline(vm, options->newline));
    text->line_buffering = options->line_buffering;
    text->write_through = options->write_through;
    text->chunk_size = DEFAULT_BUFFER_SIZE;
    text->readable = value_truth(vm, stream_ability(vm, buffer, CAN_READ));
    text->writable = value_truth(vm, stream_ability(vm, buffer, CAN_WRITE));
    text->seekable = text->telling = value_truth(vm, stream_ability(vm, buffer, CAN_SEEK));
    text->has_read1 =
        as_native_buffered(vm, buffer) || (!as_native_file(vm, buffer) && get_attr_optional(vm, buffer, NAME("read1")));
    set_codec(vm, text, buffer, encoding, options->errors ? options->errors : NAME("strict"));
    gc_set(vm, text, buffered, as_native_buffered(vm, buffer));
    layer_attach(vm, &text->layer, buffer);
}

Text *text_wrapper_new(Vm *vm, Value buffer, const TextOptions *options)
{
    Text *text = NEW(vm, text_wrapper_spec);

    initialize(vm, text, buffer, options);
    return text;
}

static Value text_init(Vm *vm, Value self, const Arg *arg)
{
    TextOptions options = {arg[1].str, arg[2].str, to_value_or_none(arg[3].str), arg[4].flag, arg[5].flag};

    initialize(vm, (Text *)self, arg[0].value, &options);
    return NONE;
}

static bool changed_flag(Vm *vm, Value argument, bool present)
{
    return argument == NONE ? present : to_int64(vm, argument) != 0;
}

static Value text_reconfigure(Vm *vm, Value self, const Arg *arg)
{
    Text *text = (Text *)self;
    Value buffer = text_buffer(vm, text), newline_argument = arg[2].value;
    Str *encoding = arg[0].str, *errors = arg[1].str;
    bool changes_codec = encoding || errors || newline_argument;

    if (newline_argument && newline_argument != NONE && !is_str(newline_argument))
        raise_error(vm, EXC_TypeError, "reconfigure() argument 'newline' must be str or None, not %T",
                    newline_argument);
    if (changes_codec && text->decoded)
        raise_unsupported_operation(vm,
                                    "It is not possible to set the encoding or newline of stream after the first read");
    Newline newline = newline_argument ? parse_newline(vm, newline_argument) : text->newline;
    bool line_buffering = changed_flag(vm, arg[3].value, text->line_buffering);
    bool write_through = changed_flag(vm, arg[4].value, text->write_through);

    ASK(vm, self, "flush");
    if (changes_codec) {
        set_codec(vm, text, buffer, encoding ? encoding : text->encoding,
                  errors     ? errors
                  : encoding ? NAME("strict")
                             : text->errors);
        set_newline(text, newline);
    }
    text->line_buffering = line_buffering;
    text->write_through = write_through;
    return NONE;
}

/* ---- Writing ---- */

static void write_to_buffer(Vm *vm, Text *text, const char *data, size_t size)
{
    if (text->buffered && text->buffered->writable)
        buffered_write(vm, text->buffered, data, size);
    else
        stream_call_patiently(vm, text_buffer(vm, text), NAME("write"), ARGS(to_value(bytes_new(vm, data, size))));
}

void text_pass_on_pending(Vm *vm, Text *text)
{
    char *data = text->pending;
    size_t size = text->pending_size, capacity = text->pending_capacity;

    if (!size)
        return;
    /* Other writers may run meanwhile, and must not share the array. */
    gc_set(vm, text, pending, NULL);
    text->pending_size = text->pending_capacity = 0;
    write_to_buffer(vm, text, data, size);
    if (!text->pending) {
        gc_set(vm, text, pending, data);
        text->pending_capacity = capacity;
    }
}

static void add_pending(Vm *vm, Text *text, const char *data, size_t size)
{
    if (size >= text->chunk_size) {
        while (text->pending_size)
            text_pass_on_pending(vm, text);
        write_to_buffer(vm, text, data, size);
        return;
    }
    if (!text->pending || size > text->pending_capacity - text->pending_size) {
        size_t capacity = MAX(2 * (text->pending_size + size), 128);
        char *larger = heap_payload(vm, capacity);
        if (text->pending)
            memcpy(larger, text->pending, text->pending_size);
        gc_set(vm, text, pending, larger);
        text->pending_capacity = capacity;
    }
    memcpy(text->pending + text->pending_size, data, size);
    text->pending_size += size;
}

static Span encode(Vm *vm, Text *text, Str *str)
{
    Value encoded;

    if (text->codec == TEXT_OTHER) {
        if (!text->encoder)
            raise_unsupported_operation(vm, "not writable");
        encoded = in_bytes_layout(vm, call_method(vm, text->encoder, NAME("encode"), ARGS(to_value(str))));
        if (!is_bytes(encoded))
            raise_error(vm, EXC_TypeError, "encoder should return a bytes object, not '%T'", encoded);
    } else if (str_is_ascii(str) ||
               (text->codec == TEXT_UTF8 && utf8_find_surrogate(str->data, str->size) == str->size)) {
        return (Span){(char *)str->data, str->size};
    } else {
        encoded = to_value(str_encode(vm, str, str_text(vm, text->encoding), str_text(vm, text->errors)));
    }
    return (Span){as_bytes(encoded)->data, as_bytes(encoded)->size};
}

static Value text_write(Vm *vm, Value self, const Arg *arg)
{
    Text *text = text_require_open(vm, self);
    Str *str = arg[0].str;

    if (!text->writable)
        raise_unsupported_operation(vm, "not writable");
    Span encoded = encode(vm, text, newline_expand(vm, text->newline, str));
    bool ends_line = text->line_buffering && (memchr(str->data, '\n', str->size) || memchr(str->data, '\r', str->size));

    add_pending(vm, text, encoded.data, encoded.size);
    if (text->pending_size >= text->chunk_size || ends_line || text->write_through)
        text_pass_on_pending(vm, text);
    if (ends_line)
        ASK(vm, text_buffer(vm, text), "flush");
    if (text->readable && text->seekable) { /* Else what is read and what is written are two streams. */
        text_forget_decoded(vm, text);
        gc_set(vm, text, snapshot, NULL);
        text_reset_decoder(vm, text);
    }
    return small_int((int64_t)str->length);
}

static Value text_flush(Vm *vm, Value self, const Arg *arg)
{
    Text *text = text_require_open(vm, self);

    text->telling = text->seekable;
    text_pass_on_pending(vm, text);
    return ASK(vm, text_buffer(vm, text), "flush");
}

static Value text_truncate(Vm *vm, Value self, const Arg *arg)
{
    Value buffer = text_buffer(vm, (Text *)self);

    ASK(vm, self, "flush");
    return call_method(vm, buffer, NAME("truncate"), ARGS(arg[0].value));
}

/* ---- The rest of the type ---- */

static Value text_close(Vm *vm, Value self, const Arg *arg)
{
    Text *text = (Text *)self;

    if (!stream_is_closed(vm, text_buffer(vm, text)) && text->layer.inner)
        layer_close(vm, &text->layer);
    return NONE;
}

static Value text_detach(Vm *vm, Value self, const Arg *arg)
{
    Text *text = (Text *)self;

    text_buffer(vm, text);
    Value buffer = layer_detach(vm, &text->layer);
    gc_set(vm, text, buffered, NULL);
    return buffer;
}

#define BUFFER_METHOD(name)                                      \
    static Value text_##name(Vm *vm, Value self, const Arg *arg) \
    {                                                            \
        return ASK(vm, text_buffer(vm, (Text *)self), #name);    \
    }

BUFFER_METHOD(readable)
BUFFER_METHOD(writable)
BUFFER_METHOD(seekable)
BUFFER_METHOD(fileno)
BUFFER_METHOD(isatty)

static Value text_name(Vm *vm, Value self)
{
    return get_attr(vm, text_buffer(vm, (Text *)self), NAME("name"));
}

static Value text_closed(Vm *vm, Value self)
{
    return get_attr(vm, text_buffer(vm, (Text *)self), NAME("closed"));
}

static Value text_newlines(Vm *vm, Value self)
{
    return newline_filter_seen(vm, &initialized(vm, self)->filter);
}

static Value text_errors(Vm *vm, Value self)
{
    return to_value(initialized(vm, self)->errors);
}

static Value text_chunk_size(Vm *vm, Value self)
{
    text_buffer(vm, (Text *)self);
    return int_from_uint64(vm, ((Text *)self)->chunk_size);
}

static void text_set_chunk_size(Vm *vm, Value self, Value value)
{
    text_buffer(vm, (Text *)self);
    if (!value)
        raise_error(vm, EXC_AttributeError, "cannot delete attribute");
    ptrdiff_t size = to_ptrdiff(vm, value);
    if (size <= 0)
        raise_error(vm, EXC_ValueError, "a strictly positive integer is required");
    ((Text *)self)->chunk_size = (size_t)size;
}

static Value write_repr(Vm *vm, Value self)
{
    Text *text = initialized(vm, self);
    Value name = stream_optional_name(vm, self), mode = get_attr_optional(vm, self, NAME("mode"));
    Builder repr;

    builder_start(&repr);
    builder_add_format(vm, &repr, "<%T", self);
    if (name)
        builder_add_format(vm, &repr, " name=%R", name);
    if (mode)
        builder_add_format(vm, &repr, " mode=%R", mode);
    builder_add_format(vm, &repr, " encoding=%R>", to_value(text->encoding));
    return to_value(builder_to_str(vm, &repr));
}

static Value text_repr(Vm *vm, Value self)
{
    return stream_repr(vm, self, write_repr);
}

static const Method text_methods[] = {
    {"write(text: str, /)", text_write, "Write text and return its length."},
    {"read(size = -1, /)", text_read, "Read size characters, or fewer at the end; all if size is negative."},
    {"readline(size: index = -1, /)", text_readline, "Read up to the end of a line, or size characters."},
    {"flush()", text_flush, "Write out whatever is buffered."},
    {"close()", text_close, "Flush, and close the binary stream."},
    {"detach()", text_detach, "Flush, give up the binary stream and return it."},
    {"seek(cookie, whence: int = 0, /)", text_seek, "Go to the start, the end, or a position that tell returned."},
    {"tell()", text_tell, "Return a number that stands for the present position."},
    {"truncate(pos = None, /)", text_truncate, "Cut the file at pos, by default the binary stream's position."},
    {"reconfigure(*, encoding: str | None = None, errors: str | None = None, newline = ?, line_buffering = None, "
     "write_through = None)",
     text_reconfigure, "Flush, then change the settings that are given."},
    {"fileno()", text_fileno},
    {"seekable()", text_seekable},
    {"readable()", text_readable},
    {"writable()", text_writable},
    {"isatty()", text_isatty},
    {"__getstate__()", stream_refuse_pickling},
    {0},
};

static const Accessor text_accessors[] = {
    {"name", text_name},
    {"closed", text_closed},
    {"newlines", text_newlines},
    {"errors", text_errors},
    {"_CHUNK_SIZE", text_chunk_size, text_set_chunk_size},
    {0},
};

static const Member text_members[] = {
    {"buffer", offsetof(Layer, inner)},
    {"encoding", offsetof(Text, encoding)},
    {"line_buffering", offsetof(Text, line_buffering), MEMBER_BOOL},
    {"write_through", offsetof(Text, write_through), MEMBER_BOOL},
    {0},
};

const TypeSpec text_wrapper_spec = {
    .name = "_io.TextIOWrapper",
    .base = &text_base_spec,
    .size = sizeof(Text),
    .flags = FILE_FLAGS,
    .traced = TRACED(Layer, inner, inner) | TRACED(Text, buffered, snapshot),
    .init =
        {"TextIOWrapper(buffer, encoding: str | None = None, errors: str | None = None, newline: str | None = None, "
         "line_buffering: bool = False, write_through: bool = False)",
         text_init, "Text over a buffered binary stream: decodes, encodes and translates line ends."},
    .slots = {.repr = text_repr, .next = text_next, .finalize = layer_finalize},
    .methods = text_methods,
    .accessors = text_accessors,
    .members = text_members,
};
