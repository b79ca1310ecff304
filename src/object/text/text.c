/* Making the results of text algorithms, and text as a sequence: length, subscripts, repetition and quoting. */
#include "object/text/text.h"

#include "object/buffer.h"
#include "object/slice.h"

typedef struct TextOptions {
    bool known, bytes_warnings, development_mode;
} TextOptions;

VM_STATE(TextOptions, text_options_state)

static const TextOptions *text_options(Vm *vm)
{
    TextOptions *options = text_options_state(vm);
    Value flags = options->known || !vm->roots.sys ? EMPTY : dict_get_str(vm, vm->roots.sys, NAME("flags"));

    if (flags) {
        options->known = true;
        options->bytes_warnings = value_truth(vm, get_attr(vm, flags, NAME("bytes_warning")));
        options->development_mode = !vm->dialect && value_truth(vm, get_attr(vm, flags, NAME("dev_mode")));
    }
    return options;
}

bool bytes_warnings_enabled(Vm *vm)
{
    return text_options(vm)->bytes_warnings;
}

bool development_mode_enabled(Vm *vm)
{
    return text_options(vm)->development_mode;
}

Text text_argument_slow(Vm *vm, Value self, Value argument, const char *complaint)
{
    if (is_str(self))
        raise_error(vm, EXC_TypeError, complaint, argument);
    Span span = buffer_span(vm, argument);
    return (Text){span.data, span.size, span.size, EMPTY, KIND_BYTES, false};
}

Value text_allocate(Vm *vm, Kind kind, size_t size, size_t length, char **storage)
{
    if (kind == KIND_STR) {
        Str *str = str_allocate(vm, size, length);
        *storage = str_storage(str);
        return to_value(str);
    }
    if (kind == KIND_BYTES) {
        Bytes *bytes = bytes_new(vm, NULL, size);
        *storage = bytes->data;
        return to_value(bytes);
    }
    ByteArray *array = bytearray_new(vm, NULL, size);
    *storage = array->data;
    return to_value(array);
}

Value text_from_builder(Vm *vm, Kind kind, Builder *builder)
{
    if (kind == KIND_STR)
        return to_value(builder_to_str(vm, builder));
    if (kind == KIND_BYTES)
        return to_value(builder_to_bytes(vm, builder));
    return to_value(bytearray_new(vm, builder->data, builder->size));
}

Value text_piece(Vm *vm, const Text *text, const char *start, const char *end)
{
    size_t size = (size_t)(end - start);

    if (text->kind == KIND_BYTEARRAY)
        return to_value(bytearray_new(vm, start, size));
    if (size == text->size && text->owner && has_exact_kind(text->owner, text->kind))
        return text->owner;
    if (text->kind == KIND_BYTES)
        return to_value(bytes_new(vm, start, size));
    return to_value(text->wide ? str_from_utf8(vm, start, size) : str_from_ascii(vm, start, size));
}

uint8_t to_byte(Vm *vm, Value value, const char *complaint)
{
    ptrdiff_t number = is_small_int(value) ? as_small_int(value) : to_ptrdiff_clamped(vm, value);

    if (number < 0 || number > UINT8_MAX)
        raise_error(vm, EXC_ValueError, "%s", complaint);
    return (uint8_t)number;
}

Args items_to_join(Vm *vm, Value iterable)
{
    if (is_exact_tuple(iterable))
        return (Args){as_tuple(iterable)->items, as_tuple(iterable)->len, NULL};
    if (!is_exact_list(iterable) && !is_iterable(vm, iterable))
        raise_error(vm, EXC_TypeError, "can only join an iterable");
    const List *list = is_exact_list(iterable) ? as_list(iterable) : list_from_iterable(vm, iterable);
    return (Args){list->items, list->len, NULL};
}

size_t text_len(Vm *vm, Value self)
{
    return text_of(self).length;
}

static Value item_at(Vm *vm, Value self, ptrdiff_t index)
{
    Text text = text_of(self);

    if (UNLIKELY(!index_resolve(&index, text.length))) {
        const char *name = text.kind == KIND_STR ? "string " : text.kind == KIND_BYTES ? "" : "bytearray ";
        raise_error(vm, EXC_IndexError, "%sindex out of range", name);
    }
    if (text.kind != KIND_STR)
        return small_int((uint8_t)text.data[index]);
    if (!text.wide)
        return to_value(vm->roots.ascii_characters[(uint8_t)text.data[index]]);
    return to_value(str_from_code_point(vm, str_code_point_at(vm, as_str(self), (size_t)index)));
}

static Value stepped_wide_slice(Vm *vm, Str *str, SliceBounds bounds, size_t count)
{
    Builder builder;

    builder_start(&builder);
    for (size_t i = 0; i < count; i++) {
        size_t index = (size_t)(bounds.start + (ptrdiff_t)i * bounds.step);
        builder_add_code_point(vm, &builder, str_code_point_at(vm, str, index));
    }
    return to_value(builder_to_str(vm, &builder));
}

static Value slice_of(Vm *vm, Value self, const Slice *slice)
{
    SliceBounds bounds = slice_unpack(vm, slice);
    Text text = text_of(self);
    size_t count = slice_fit(&bounds, text.length);

    if (count == 0)
        return text_piece(vm, &text, text.data, text.data);
    if (text.wide && bounds.step != 1)
        return stepped_wide_slice(vm, as_str(self), bounds, count);
    if (text.wide)
        return to_value(str_slice(vm, as_str(self), (size_t)bounds.start, (size_t)bounds.start + count));
    if (bounds.step == 1 || count == 1)
        return text_piece(vm, &text, text.data + bounds.start, text.data + bounds.start + count);

    char *out;
    Value result = text_allocate(vm, text.kind, count, count, &out);
    for (size_t i = 0; i < count; i++)
        out[i] = text.data[bounds.start + (ptrdiff_t)i * bounds.step];
    return result;
}

Value text_get_item(Vm *vm, Value self, Value key)
{
    if (is_small_int(key))
        return item_at(vm, self, as_small_int(key));
    if (is_slice(key))
        return slice_of(vm, self, as_slice(key));
    if (has_index(vm, key))
        return item_at(vm, self, to_subscript(vm, key));
    if (is_str(self))
        raise_error(vm, EXC_TypeError, "string indices must be integers, not '%T'", key);
    raise_error(vm, EXC_TypeError, "%s indices must be integers or slices, not %T",
                is_bytes(self) ? "byte" : "bytearray", key);
}

Value text_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    Text text = text_of(self);
    ptrdiff_t size;

    if (count <= 1)
        return text_piece(vm, &text, text.data, count == 1 ? text_end(&text) : text.data);
    if (__builtin_mul_overflow(count, text.size, &size)) {
        if (text.kind == KIND_BYTEARRAY)
            raise_no_memory(vm);
        raise_error(vm, EXC_OverflowError, "repeated %s too long", text.kind == KIND_STR ? "string is" : "bytes are");
    }
    char *out;
    Value result = text_allocate(vm, text.kind, (size_t)size, text.length * (size_t)count, &out);
    fill_bytes(out, (size_t)size, text.data, text.size);
    return result;
}

static void add_quoted_character(Vm *vm, Builder *builder, const Text *text, uint32_t character)
{
    static const char letters[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\''] = '\'', ['"'] = '"', ['\\'] = '\\'};

    if (character < sizeof letters && letters[character])
        builder_add(vm, builder, (char[]){'\\', letters[character]}, 2);
    else if (text_classes(text, character) & UNICODE_PRINTABLE)
        builder_add_code_point(vm, builder, character);
    else
        builder_add_escape(vm, builder, character);
}

void text_add_quoted(Vm *vm, Builder *builder, const Text *text)
{
    char quote = memchr(text->data, '\'', text->size) && !memchr(text->data, '"', text->size) ? '"' : '\'';
    const char *at = text->data, *end = text_end(text);

    /* A bytearray escapes apostrophes even between double quotes. */
    char escaped_quote = text->kind == KIND_BYTEARRAY ? '\'' : quote;

    builder_add_byte(vm, builder, quote);
    while (at < end) {
        const char *plain = at;
        while (at < end && (uint8_t)(*at - ' ') <= '~' - ' ' && *at != escaped_quote && *at != '\\')
            at++;
        builder_add(vm, builder, plain, (size_t)(at - plain));
        if (at < end)
            add_quoted_character(vm, builder, text, text_next(text, &at));
    }
    builder_add_byte(vm, builder, quote);
}
