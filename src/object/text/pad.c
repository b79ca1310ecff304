/* The methods that widen text: center, ljust, rjust, zfill and expandtabs. */
#include "object/text/text.h"

static Text fill_argument(Vm *vm, Value self, Value fill, const char *method)
{
    if (!is_str(self)) {
        if ((!is_bytes(fill) && !is_bytearray(fill)) || text_of(fill).size != 1)
            raise_error(vm, EXC_TypeError, "%s() argument 2 must be a byte string of length 1, not %T", method, fill);
    } else if (!is_str(fill)) {
        raise_error(vm, EXC_TypeError, "The fill character must be a unicode character, not %T", fill);
    } else if (as_str(fill)->length != 1) {
        raise_error(vm, EXC_TypeError, "The fill character must be exactly one character long");
    }
    return text_of(fill);
}

static size_t margin_for(const Text *text, ptrdiff_t width)
{
    return width > (ptrdiff_t)text->length ? (size_t)width - text->length : 0;
}

/* `before` fills go after the first `kept` bytes, and `after` fills at the end. */
static Value pad(Vm *vm, const Text *text, const Text *fill, size_t kept, size_t before, size_t after)
{
    if (before + after == 0)
        return text_whole(vm, text);
    size_t size = heap_array_size(vm, before + after, fill->size) + text->size;
    char *out;
    Value result = text_allocate(vm, text->kind, size, text->length + before + after, &out);

    out = fill_bytes(copy_bytes(out, text->data, kept), before * fill->size, fill->data, fill->size);
    fill_bytes(copy_bytes(out, text->data + kept, text->size - kept), after * fill->size, fill->data, fill->size);
    return result;
}

Value text_center(Vm *vm, Value self, const Arg *arg)
{
    Text fill = fill_argument(vm, self, arg[1].value, "center"), text = text_of(self);
    size_t margin = margin_for(&text, arg[0].index);
    size_t before = margin / 2 + (margin & (size_t)arg[0].index & 1);

    return pad(vm, &text, &fill, 0, before, margin - before);
}

Value text_ljust(Vm *vm, Value self, const Arg *arg)
{
    Text fill = fill_argument(vm, self, arg[1].value, "ljust"), text = text_of(self);
    return pad(vm, &text, &fill, 0, 0, margin_for(&text, arg[0].index));
}

Value text_rjust(Vm *vm, Value self, const Arg *arg)
{
    Text fill = fill_argument(vm, self, arg[1].value, "rjust"), text = text_of(self);
    return pad(vm, &text, &fill, 0, margin_for(&text, arg[0].index), 0);
}

Value text_zfill(Vm *vm, Value self, const Arg *arg)
{
    Text zero = {.data = "0", .size = 1}, text = text_of(self);
    bool has_sign = text.size && (*text.data == '+' || *text.data == '-');

    return pad(vm, &text, &zero, has_sign, margin_for(&text, arg[0].index), 0);
}

Value text_expandtabs(Vm *vm, Value self, const Arg *arg)
{
    Text text = text_of(self);
    size_t tab_size = (size_t)MAX(arg[0].index, 0), column = 0;
    Builder builder;

    if (!memchr(text.data, '\t', text.size))
        return text_whole(vm, &text);
    builder_start(&builder);
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '\t') {
            size_t spaces = tab_size ? tab_size - column % tab_size : 0;
            builder_add_repeated(vm, &builder, ' ', spaces);
            column += spaces;
        } else {
            builder_add_byte(vm, &builder, byte);
            column = byte == '\n' || byte == '\r' ? 0 : column + !(text.wide && utf8_is_continuation(byte));
        }
    }
    return text_from_builder(vm, text.kind, &builder);
}
