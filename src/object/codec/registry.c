/* The codec registry. The `encodings` package, which registers the standard search function, is imported at first need.
 */
#include "object/codec/registry.h"

#include "object/codec.h"
#include "object/codec/engine.h"
#include "object/object.h"

typedef struct Registry {
    List *search_functions;
    Dict *cache, *error_handlers;
    bool has_encodings;
} Registry;

VM_STATE(Registry, registry_state)

static Registry *registry_of(Vm *vm)
{
    Registry *registry = registry_state(vm);

    if (!registry->error_handlers) {
        registry->search_functions = list_new(vm, 1);
        registry->cache = dict_new(vm);
        registry->error_handlers = standard_error_handlers(vm);
    }
    return registry;
}

/* `encodings` registers while it is being imported, which brings it back here to find itself half made. */
static Registry *complete_registry(Vm *vm)
{
    Registry *registry = registry_of(vm);

    if (!registry->has_encodings) {
        import_module(vm, "encodings");
        registry->has_encodings = true;
    }
    return registry;
}

/* The character in lower case, or 0 if it is punctuation. */
static char name_character(char character)
{
    if (character >= 'A' && character <= 'Z')
        return (char)(character - 'A' + 'a');
    bool is_kept = (character >= 'a' && character <= 'z') || (character >= '0' && character <= '9') || character == '.';
    return (char)(is_kept ? character : 0);
}

bool encoding_is(const char *name, const char *plain)
{
    for (; *name; name++) {
        char character = name_character(*name);
        if (character && character != *plain++)
            return false;
    }
    return !*plain;
}

/* Lower case, with one underscore for each inner run of punctuation. */
static Str *normalize(Vm *vm, const char *name)
{
    Builder builder;
    bool follows_punctuation = false;

    builder_start(&builder);
    for (; *name; name++) {
        char character = name_character(*name);
        if (character && follows_punctuation && builder.size)
            builder_add_byte(vm, &builder, '_');
        if (character)
            builder_add_byte(vm, &builder, character);
        follows_punctuation = !character;
    }
    return builder_to_str(vm, &builder);
}

void codec_register(Vm *vm, Value search_function)
{
    if (!is_callable(vm, search_function))
        raise_error(vm, EXC_TypeError, "argument must be callable");
    list_append(vm, complete_registry(vm)->search_functions, search_function);
}

void codec_unregister(Vm *vm, Value search_function)
{
    Registry *registry = registry_of(vm);

    for (size_t i = 0; i < registry->search_functions->len; i++) {
        if (registry->search_functions->items[i] == search_function) {
            dict_clear(vm, registry->cache);
            list_replace(vm, registry->search_functions, i, i + 1, NULL, 0);
            return;
        }
    }
}

Value codec_lookup(Vm *vm, const char *encoding)
{
    Registry *registry = complete_registry(vm);
    Str *name = normalize(vm, encoding ? encoding : "utf-8");
    Value codec = dict_get_str(vm, registry->cache, name);

    if (codec)
        return codec;
    for (size_t i = 0; i < registry->search_functions->len; i++) {
        codec = CALL(vm, registry->search_functions->items[i], to_value(name));
        if (codec == NONE)
            continue;
        if (!is_tuple(codec) || as_tuple(codec)->len != 4)
            raise_error(vm, EXC_TypeError, "codec search functions must return 4-tuples");
        dict_set_str(vm, registry->cache, name, codec);
        return codec;
    }
    raise_error(vm, EXC_LookupError, "unknown encoding: %s", encoding ? encoding : "utf-8");
}

Value codec_lookup_text(Vm *vm, const char *encoding, const char *alternative)
{
    Value codec = codec_lookup(vm, encoding);
    Value is_text = get_attr_optional(vm, codec, NAME("_is_text_encoding"));

    if (is_text && !value_truth(vm, is_text))
        raise_error(vm, EXC_LookupError, "'%s' is not a text encoding; use %s to handle arbitrary codecs", encoding,
                    alternative);
    return codec;
}

Value codec_apply(Vm *vm, Value codec, CodecDirection direction, Value input, const char *encoding, const char *errors)
{
    Value arguments[] = {input, errors ? to_value(str_from_text(vm, errors)) : EMPTY}, error;
    Value result = try_call(vm, as_tuple(codec)->items[direction], &(Args){arguments, errors ? 2 : 1, NULL}, &error);

    if (!result) {
        exception_add_note(
            vm, error,
            str_format(vm, "%s with '%s' codec failed", direction == CODEC_ENCODE ? "encoding" : "decoding", encoding));
        rethrow(vm, error);
    }
    if (!is_tuple(result) || as_tuple(result)->len != 2)
        raise_error(vm, EXC_TypeError,
                    direction == CODEC_ENCODE ? "encoder must return a tuple (object, integer)"
                                              : "decoder must return a tuple (object,integer)");
    return as_tuple(result)->items[0];
}

void codec_register_error_handler(Vm *vm, Str *name, Value handler)
{
    if (!is_callable(vm, handler))
        raise_error(vm, EXC_TypeError, "handler must be callable");
    dict_set_str(vm, registry_of(vm)->error_handlers, name, handler);
}

Value codec_error_handler(Vm *vm, const char *name)
{
    Value handler = dict_get_str(vm, registry_of(vm)->error_handlers, str_from_text(vm, name));

    if (!handler)
        raise_error(vm, EXC_LookupError, "unknown error handler name '%s'", name);
    return handler;
}
