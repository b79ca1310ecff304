/* Construction, comparison and the methods that bytes and bytearray have and str does not. */
#include "object/bytes/common.h"

#include "object/buffer.h"
#include "object/codec.h"

static const char *kind_name(Kind kind)
{
    return kind == KIND_BYTES ? "bytes" : "bytearray";
}

static Value copy_as(Vm *vm, Kind kind, const char *data, size_t size)
{
    return kind == KIND_BYTES ? to_value(bytes_new(vm, data, size)) : to_value(bytearray_new(vm, data, size));
}

void bytes_add_items(Vm *vm, Builder *builder, Value iterable, const char *complaint)
{
    if (is_exact_list(iterable)) {
        for (size_t i = 0; i < as_list(iterable)->len; i++)
            builder_add_byte(vm, builder, to_byte(vm, as_list(iterable)->items[i], complaint));
        return;
    }
    FOR_EACH(vm, item, iterable)
    builder_add_byte(vm, builder, to_byte(vm, item, complaint));
}

static Value convert(Vm *vm, Kind kind, Value source)
{
    if (has_buffer(vm, source)) {
        Loans loans = {0};
        Span span = loans_take_flat(vm, &loans, source);
        Value copy = copy_as(vm, kind, span.data, span.size);

        loans_end(vm, &loans);
        return copy;
    }
    if (is_str(source) || !is_iterable(vm, source))
        raise_error(vm, EXC_TypeError, "cannot convert '%T' object to %s", source, kind_name(kind));

    Builder builder;
    builder_start(&builder);
    bytes_add_items(vm, &builder, source,
                    kind == KIND_BYTES ? "bytes must be in range(0, 256)" : "byte must be in range(0, 256)");
    return text_from_builder(vm, kind, &builder);
}

Bytes *bytes_from_value(Vm *vm, Value value)
{
    return as_bytes(is_exact_bytes(value) ? value : convert(vm, KIND_BYTES, value));
}

Value bytes_by_method(Vm *vm, Value value)
{
    Value bytes = call_special(vm, value, NAME("__bytes__"), NO_ARGS);

    if (bytes && !is_bytes(bytes))
        raise_error(vm, EXC_TypeError, "__bytes__ returned non-bytes (type %T)", bytes);
    return bytes;
}

static void take_index(Vm *vm, void *data)
{
    Value *value = data;
    *value = to_index(vm, *value);
}

/* The source as a count of zeros, or EMPTY if it is to be read some other way. */
static Value count_from(Vm *vm, Value source)
{
    if (is_int(source))
        return source;
    if (!has_index(vm, source))
        return EMPTY;
    Value error = protect(vm, take_index, &source);
    if (error && !exception_is(vm, error, EXC_TypeError))
        rethrow(vm, error);
    return error ? EMPTY : source;
}

Value bytes_from_arguments(Vm *vm, Kind kind, const Arg *arg)
{
    Value source = arg[0].value;
    const char *encoding = arg[1].text, *errors = arg[2].text;

    if (source && is_str(source)) {
        Value own = kind == KIND_BYTES && !encoding && !errors ? bytes_by_method(vm, source) : EMPTY;
        if (own)
            return own;
        if (!encoding)
            raise_error(vm, EXC_TypeError, "string argument without an encoding");
        Bytes *encoded = str_encode(vm, as_str(source), encoding, errors);
        return kind == KIND_BYTES ? to_value(encoded) : copy_as(vm, kind, encoded->data, encoded->size);
    }
    if (encoding || errors)
        raise_error(vm, EXC_TypeError, "%s without a string argument", encoding ? "encoding" : "errors");
    if (!source)
        return copy_as(vm, kind, NULL, 0);

    Value own = kind != KIND_BYTES ? EMPTY : is_exact_bytes(source) ? source : bytes_by_method(vm, source);
    if (own)
        return own;
    Value count = count_from(vm, source);
    if (!count)
        return convert(vm, kind, source);
    ptrdiff_t size = to_ptrdiff(vm, count);
    if (size < 0)
        raise_error(vm, EXC_ValueError, "negative count");
    return copy_as(vm, kind, NULL, (size_t)size);
}

typedef struct SpanRequest {
    Value exporter;
    Span span;
} SpanRequest;

static void take_span(Vm *vm, void *data)
{
    SpanRequest *request = data;
    request->span = buffer_span(vm, request->exporter);
}

/* False if the value has no contiguous buffer to give. */
static bool try_span(Vm *vm, Value value, Span *span)
{
    SpanRequest request = {value};

    if (is_exact_bytes(value) || is_exact_bytearray(value))
        take_span(vm, &request);
    else if (!has_buffer(vm, value) || protect(vm, take_span, &request))
        return false;
    *span = request.span;
    return true;
}

Span bytes_operand(Vm *vm, Value self, Value other)
{
    Span span;

    if (!try_span(vm, other, &span))
        raise_error(vm, EXC_TypeError, "can't concat %T to %T", other, self);
    return span;
}

Value bytes_concat(Vm *vm, Value self, Value other)
{
    Span right = bytes_operand(vm, self, other);
    Text left = text_of(self);
    char *out;

    if (right.size == 0)
        return text_whole(vm, &left);
    if (left.size == 0 && left.kind == KIND_BYTES && is_exact_bytes(other))
        return other;
    Value result = text_allocate(vm, left.kind, left.size + right.size, 0, &out);
    copy_bytes(copy_bytes(out, left.data, left.size), right.data, right.size);
    return result;
}

Value bytes_remainder(Vm *vm, Value left, Value right)
{
    return is_bytes(left) || is_bytearray(left) ? text_remainder(vm, left, right) : NOT_IMPLEMENTED;
}

static Value decline_comparison(Vm *vm, Value self, Value other, CompareOp op)
{
    bool is_suspect = is_str(other) || (is_int(other) && is_bytes(self));

    if (is_suspect && (op == COMPARE_EQ || op == COMPARE_NE) && bytes_warnings_enabled(vm))
        warn(vm, EXC_BytesWarning, 1, "Comparison between %s and %s", kind_name(text_of(self).kind),
             is_str(other) ? "string" : "int");
    return NOT_IMPLEMENTED;
}

Value bytes_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    Span right;

    if (is_bytes(other))
        right = (Span){as_bytes(other)->data, as_bytes(other)->size};
    else if (is_bytes(self) || !try_span(vm, other, &right))
        return decline_comparison(vm, self, other, op);

    Text left = text_of(self);
    if (left.size != right.size && (op == COMPARE_EQ || op == COMPARE_NE))
        return bool_value(op == COMPARE_NE);
    return bool_value(order_satisfies(order_bytes(left.data, left.size, right.data, right.size), op));
}

/* Replaces each item that is not exactly bytes with a copy that is, so that the join itself runs no Python code. */
static Args settle_items(Vm *vm, Args items)
{
    Tuple *settled = tuple_from_array(vm, items.values, items.count);

    for (size_t i = 0; i < settled->len; i++) {
        Value item = settled->items[i];
        Span span;
        if (is_exact_bytes(item))
            continue;
        if (!try_span(vm, item, &span))
            raise_error(vm, EXC_TypeError, "sequence item %zu: expected a bytes-like object, %T found", i, item);
        tuple_set(vm, settled, i, to_value(bytes_new(vm, span.data, span.size)));
    }
    return (Args){settled->items, settled->len, NULL};
}

Value bytes_join(Vm *vm, Value self, const Arg *arg)
{
    size_t own_size = text_of(self).size;
    Args items = items_to_join(vm, arg[0].value);

    for (size_t i = 0; i < items.count; i++) {
        if (!is_exact_bytes(items.values[i]) && !is_exact_bytearray(items.values[i])) {
            items = settle_items(vm, items);
            break;
        }
    }
    if (items.count == 1 && is_bytes(self) && is_exact_bytes(items.values[0]))
        return items.values[0];

    Text separator = text_of(self);
    if (separator.size != own_size)
        raise_error(vm, EXC_BufferError, "the separator was resized during the join");

    size_t size = items.count && separator.size ? heap_array_size(vm, items.count - 1, separator.size) : 0;
    for (size_t i = 0; i < items.count; i++) {
        if (__builtin_add_overflow(size, text_of(items.values[i]).size, &size))
            raise_error(vm, EXC_OverflowError, "join() result is too long");
    }

    char *out;
    Value result = text_allocate(vm, separator.kind, size, size, &out);
    for (size_t i = 0; i < items.count; i++) {
        Text item = text_of(items.values[i]);
        out = copy_bytes(copy_bytes(out, separator.data, i ? separator.size : 0), item.data, item.size);
    }
    return result;
}

Value bytes_decode(Vm *vm, Value self, const Arg *arg)
{
    Text text = text_of(self);

    if (is_bytearray(self) && as_bytearray(self)->exports && vm->threads->next) /* one may be receiving into it */
        text.data = bytes_new(vm, text.data, text.size)->data;
    return to_value(str_decode(vm, text.data, text.size, arg[0].text, arg[1].text));
}

static char hex_separator(Vm *vm, Value separator)
{
    if (value_len(vm, separator) != 1)
        raise_error(vm, EXC_ValueError, "sep must be length 1.");
    if (!is_str(separator) && !is_bytes(separator))
        raise_error(vm, EXC_TypeError, "sep must be str or bytes.");
    Text text = text_of(separator);
    if (text.size != 1 || (uint8_t)*text.data >= 0x80)
        raise_error(vm, EXC_ValueError, "sep must be ASCII.");
    return *text.data;
}

Str *bytes_to_hex(Vm *vm, const char *data, size_t size, Value separator, ptrdiff_t bytes_per_group)
{
    static const char digits[] = "0123456789abcdef";
    char mark = (char)(separator ? hex_separator(vm, separator) : 0);

    if (size == 0)
        return vm->roots.empty_str;
    size_t group = separator && bytes_per_group ? (size_t)MAX(bytes_per_group, -bytes_per_group) : size;
    size_t left_in_group = bytes_per_group > 0 ? (size - 1) % group + 1 : group;
    size_t length = size * 2 + (size - 1) / group;
    Str *hex = str_allocate(vm, length, length);
    char *out = str_storage(hex);

    for (size_t i = 0; i < size; i++, left_in_group--) {
        if (left_in_group == 0) {
            *out++ = mark;
            left_in_group = group;
        }
        *out++ = digits[(uint8_t)data[i] >> 4];
        *out++ = digits[data[i] & 15];
    }
    return hex;
}

Value bytes_hex(Vm *vm, Value self, const Arg *arg)
{
    Text text = text_of(self);
    return to_value(bytes_to_hex(vm, text.data, text.size, arg[0].value, arg[1].index));
}

static NORETURN void raise_not_hexadecimal(Vm *vm, size_t position)
{
    raise_error(vm, EXC_ValueError, "non-hexadecimal number found in fromhex() arg at position %zu", position);
}

Value bytes_fromhex(Vm *vm, Value class, const Arg *arg)
{
    const Str *hex = arg[0].str;
    const Text as_bytes = {.kind = KIND_BYTES};
    Builder builder;

    if (!str_is_ascii(hex))
        raise_not_hexadecimal(vm, utf8_ascii_prefix(hex->data, hex->size));
    builder_start(&builder);
    for (size_t at = 0; at < hex->size; at++) {
        if (text_is_space(&as_bytes, (uint8_t)hex->data[at]))
            continue;
        int high = hex_digit_value(hex->data[at]);
        if (high < 0)
            raise_not_hexadecimal(vm, at);
        int low = ++at < hex->size ? hex_digit_value(hex->data[at]) : -1;
        if (low < 0)
            raise_not_hexadecimal(vm, at);
        builder_add_byte(vm, &builder, high << 4 | low);
    }
    Kind kind = type_is_subtype(as_type(class), CORE_TYPE(vm, BYTES)) ? KIND_BYTES : KIND_BYTEARRAY;
    Value result = text_from_builder(vm, kind, &builder);
    return as_type(class) == vm->roots.types[kind] ? result : CALL(vm, class, result);
}

Value bytes_translate(Vm *vm, Value self, const Arg *arg)
{
    Span table = arg[0].value == NONE ? (Span){0} : buffer_span(vm, arg[0].value);

    if (arg[0].value != NONE && table.size != 256)
        raise_error(vm, EXC_ValueError, "translation table must be 256 characters long");

    Span deleted = buffer_span(vm, arg[1].value);
    bool is_deleted[256] = {0};
    Text text = text_of(self);
    size_t size = text.size;
    for (size_t i = 0; i < deleted.size; i++)
        is_deleted[(uint8_t)deleted.data[i]] = true;
    for (size_t i = 0; deleted.size && i < text.size; i++)
        size -= is_deleted[(uint8_t)text.data[i]];

    char *out;
    Value result = text_allocate(vm, text.kind, size, size, &out);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (!is_deleted[byte])
            *out++ = (char)(table.data ? table.data[byte] : byte);
    }
    return result;
}

Value bytes_maketrans(Vm *vm, Value self, const Arg *arg)
{
    const Span *from = arg[0].span, *to = arg[1].span;

    if (from->size != to->size)
        raise_error(vm, EXC_ValueError, "maketrans arguments must have same length");
    Bytes *table = bytes_new(vm, NULL, 256);
    for (size_t i = 0; i < table->size; i++)
        table->data[i] = (char)i;
    for (size_t i = 0; i < from->size; i++)
        table->data[(uint8_t)from->data[i]] = to->data[i];
    return to_value(table);
}
