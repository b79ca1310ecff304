/* The methods that look for one text in another: find, count, startswith, replace and their kin. */
#include "heap/interrupt.h"
#include "object/buffer.h"
#include "object/text/text.h"

typedef struct Window {
    const char *data;
    size_t size;
} Window;

/* text[start:end]. False if start is past end, where even an empty text is not found. */
ALWAYS_INLINE bool window_of(Vm *vm, const Text *text, ptrdiff_t start, ptrdiff_t end, Window *window)
{
    ptrdiff_t length = (ptrdiff_t)text->length;

    end = end < 0 ? MAX(end + length, 0) : MIN(end, length);
    start = start < 0 ? MAX(start + length, 0) : start;
    if (start > end)
        return false;
    if (text->wide) {
        start = start ? (ptrdiff_t)str_offset_of(vm, as_str(text->owner), (size_t)start) : 0;
        end = (ptrdiff_t)(end == length ? text->size : str_offset_of(vm, as_str(text->owner), (size_t)end));
    }
    *window = (Window){text->data + start, (size_t)(end - start)};
    return true;
}

static NOINLINE Window unusual_needle(Vm *vm, Value self, Value needle, const char *method, char *byte)
{
    if (is_str(self) && needle == NONE)
        raise_error(vm, EXC_TypeError, "%s() argument 1 must be str, not None", method);
    if (is_str(self))
        raise_error(vm, EXC_TypeError, "%s() argument 1 must be str, not %T", method, needle);
    if (has_buffer(vm, needle)) {
        Span span = buffer_span(vm, needle);
        return (Window){span.data, span.size};
    }
    if (!has_index(vm, needle))
        raise_error(vm, EXC_TypeError, "argument should be integer or bytes-like object, not '%T'", needle);
    *byte = (char)to_byte(vm, needle, "byte must be in range(0, 256)");
    return (Window){byte, 1};
}

/* In bytes, an int stands for one byte, which is put in *byte. */
ALWAYS_INLINE Window needle_of(Vm *vm, Value self, Value needle, const char *method, char *byte)
{
    if (LIKELY(is_str(self) && is_str(needle)))
        return (Window){as_str(needle)->data, as_str(needle)->size};
    return unusual_needle(vm, self, needle, method, byte);
}

ALWAYS_INLINE ptrdiff_t locate(Vm *vm, Value self, const Arg *arg, const char *method, bool backward)
{
    char byte;
    Window needle = needle_of(vm, self, arg[0].value, method, &byte), window;
    Text text = text_of(self);

    if (!window_of(vm, &text, arg[1].index, arg[2].index, &window))
        return -1;
    const char *found =
        (backward ? search_backward : search_forward)(window.data, window.size, needle.data, needle.size);
    if (!found)
        return -1;
    return text.wide ? (ptrdiff_t)str_index_of(vm, as_str(self), (size_t)(found - text.data)) : found - text.data;
}

static Value require_found(Vm *vm, Value self, ptrdiff_t index)
{
    if (index < 0)
        raise_error(vm, EXC_ValueError, is_str(self) ? "substring not found" : "subsection not found");
    return small_int(index);
}

Value text_find(Vm *vm, Value self, const Arg *arg)
{
    return small_int(locate(vm, self, arg, "find", false));
}

Value text_rfind(Vm *vm, Value self, const Arg *arg)
{
    return small_int(locate(vm, self, arg, "rfind", true));
}

Value text_index(Vm *vm, Value self, const Arg *arg)
{
    return require_found(vm, self, locate(vm, self, arg, "index", false));
}

Value text_rindex(Vm *vm, Value self, const Arg *arg)
{
    return require_found(vm, self, locate(vm, self, arg, "rindex", true));
}

Value text_count(Vm *vm, Value self, const Arg *arg)
{
    char byte;
    Window needle = needle_of(vm, self, arg[0].value, "count", &byte), window;
    Text text = text_of(self);

    if (!window_of(vm, &text, arg[1].index, arg[2].index, &window))
        return small_int(0);
    if (needle.size == 0)
        return small_int((int64_t)(text.wide ? utf8_count(window.data, window.size) : window.size) + 1);
    return small_int((int64_t)search_count(window.data, window.size, needle.data, needle.size, SIZE_MAX));
}

bool text_contains(Vm *vm, Value self, Value item)
{
    if (!is_str(self) && has_index(vm, item)) {
        uint8_t byte = to_byte(vm, item, "byte must be in range(0, 256)");
        Text text = text_of(self);
        return memchr(text.data, byte, text.size);
    }
    Text needle = text_argument(vm, self, item, "'in <string>' requires string as left operand, not %T");
    Text text = text_of(self);
    return search_forward(text.data, text.size, needle.data, needle.size);
}

ALWAYS_INLINE bool has_affix(Window window, const Text *affix, bool at_end)
{
    if (affix->size > window.size)
        return false;
    const char *at = at_end ? window.data + window.size - affix->size : window.data;
    return affix->size == 0 || (*at == *affix->data && (affix->size == 1 || memcmp(at, affix->data, affix->size) == 0));
}

ALWAYS_INLINE bool window_has_affix(Vm *vm, Value self, const Arg *arg, Text affix, bool at_end)
{
    Text text = text_of(self);
    Window window;

    return window_of(vm, &text, arg[1].index, arg[2].index, &window) && has_affix(window, &affix, at_end);
}

static NOINLINE bool has_any_affix(Vm *vm, Value self, const Arg *arg, bool at_end)
{
    Value affixes = arg[0].value;

    if (is_tuple(affixes)) {
        const char *complaint = at_end ? "tuple for endswith must only contain str, not %T"
                                       : "tuple for startswith must only contain str, not %T";
        for (size_t i = 0; i < as_tuple(affixes)->len; i++) {
            if (window_has_affix(vm, self, arg, text_argument(vm, self, as_tuple(affixes)->items[i], complaint),
                                 at_end))
                return true;
            vm_poll_signals(vm);
        }
        return false;
    }
    if (is_str(self) || !has_buffer(vm, affixes)) {
        const char *wanted = is_str(self) ? "str" : "bytes";
        raise_error(vm, EXC_TypeError, "%s first arg must be %s or a tuple of %s, not %T",
                    at_end ? "endswith" : "startswith", wanted, wanted, affixes);
    }
    return window_has_affix(vm, self, arg, text_argument(vm, self, affixes, NULL), at_end);
}

ALWAYS_INLINE Value test_affix(Vm *vm, Value self, const Arg *arg, bool at_end)
{
    if (LIKELY(is_str(self) && is_str(arg[0].value)))
        return bool_value(window_has_affix(vm, self, arg, text_of(arg[0].value), at_end));
    return bool_value(has_any_affix(vm, self, arg, at_end));
}

Value text_startswith(Vm *vm, Value self, const Arg *arg)
{
    return test_affix(vm, self, arg, false);
}

Value text_endswith(Vm *vm, Value self, const Arg *arg)
{
    return test_affix(vm, self, arg, true);
}

Value text_removeprefix(Vm *vm, Value self, const Arg *arg)
{
    Text prefix = text_argument(vm, self, arg[0].value, "removeprefix() argument must be str, not %T");
    Text text = text_of(self);
    size_t removed = has_affix((Window){text.data, text.size}, &prefix, false) ? prefix.size : 0;

    return text_piece(vm, &text, text.data + removed, text_end(&text));
}

Value text_removesuffix(Vm *vm, Value self, const Arg *arg)
{
    Text suffix = text_argument(vm, self, arg[0].value, "removesuffix() argument must be str, not %T");
    Text text = text_of(self);
    size_t removed = has_affix((Window){text.data, text.size}, &suffix, true) ? suffix.size : 0;

    return text_piece(vm, &text, text.data, text_end(&text) - removed);
}

/* Writes the text with its first `count` occurrences of `old` replaced. An empty `old` occurs around each character. */
static void write_replaced(char *out, const Text *text, const Text *old, const Text *new, size_t count)
{
    const char *at = text->data, *end = text_end(text);

    for (size_t i = 0; i < count; i++) {
        const char *found = at;
        if (old->size)
            found = search_forward(at, (size_t)(end - at), old->data, old->size);
        else if (i)
            text_next(text, &found);
        out = copy_bytes(copy_bytes(out, at, (size_t)(found - at)), new->data, new->size);
        at = found + old->size;
    }
    copy_bytes(out, at, (size_t)(end - at));
}

Value text_replace(Vm *vm, Value self, const Arg *arg)
{
    Text old = text_argument(vm, self, arg[0].value, "replace() argument 1 must be str, not %T");
    Text new = text_argument(vm, self, arg[1].value, "replace() argument 2 must be str, not %T");
    Text text = text_of(self);
    size_t limit = arg[2].index < 0 ? SIZE_MAX : (size_t)arg[2].index;
    size_t count =
        old.size ? search_count(text.data, text.size, old.data, old.size, limit) : MIN(text.length + 1, limit);
    ptrdiff_t size;

    if (count == 0 || arg[0].value == arg[1].value)
        return text_whole(vm, &text);
    if (__builtin_mul_overflow(count, new.size, &size) ||
        __builtin_add_overflow(size, text.size - count * old.size, &size))
        raise_error(vm, EXC_OverflowError, "replace %s is too long", text.kind == KIND_STR ? "string" : "bytes");

    char *out;
    Value result = text_allocate(vm, text.kind, (size_t)size, text.length + count * (new.length - old.length), &out);
    if (old.size == 1 && new.size == 1 && count < limit && count > text.size / 16) {
        char from = *old.data, to = *new.data;
        for (size_t i = 0; i < text.size; i++)
            out[i] = (char)(text.data[i] == from ? to : text.data[i]);
    } else {
        write_replaced(out, &text, &old, &new, count);
    }
    return result;
}
