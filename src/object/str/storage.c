/* Making, joining, hashing and comparing strs. */
#include "object/str/storage.h"

#include "base/hash.h"
#include "base/utf8.h"
#include "object/bytes.h"
#include "object/growth.h"
#include "object/object.h"
#include "object/text/search.h"

/* The payload behind a series of +=. Each str in the series is a prefix of it, and only the longest may add to it. */
typedef struct AppendBuffer {
    size_t used, capacity;
    char text[];
} AppendBuffer;

/* Below this size a copy is as cheap as sharing. */
enum { APPEND_BUFFER_MINIMUM = 128 };

ALWAYS_INLINE Str *allocate_inline(Vm *vm, size_t size, size_t length)
{
    bool ascii = size == length;
    size_t offset = ascii ? sizeof(Str) : sizeof(IndexedStr);

    if (UNLIKELY(size > PTRDIFF_MAX))
        raise_no_memory(vm);
    Str *str = heap_object(vm, KIND_STR, offset + size + 1);
    gc_init(str->data, (const char *)str + offset);
    str->size = size;
    str->length = length;
    str->flags = STR_INLINE | (ascii ? STR_ASCII : 0);
    str->hash = 0;
    return str;
}

Str *str_allocate(Vm *vm, size_t size, size_t length)
{
    return size ? allocate_inline(vm, size, length) : vm->roots.empty_str;
}

static Str *share_text(Str *str, const char *text, size_t size, size_t length)
{
    gc_init(str->data, text);
    str->size = size;
    str->length = length;
    str->flags = size == length ? STR_ASCII : 0;
    return str;
}

Str *str_sharing(Vm *vm, const char *text, size_t size, size_t length)
{
    return share_text(heap_object(vm, KIND_STR, sizeof(IndexedStr)), text, size, length);
}

Str *str_of_class(Vm *vm, Type *class, const Str *str)
{
    Str *instance = share_text(object_new(vm, class), str->data, str->size, str->length);

    gc_touch(vm, instance);
    return instance;
}

void str_trace(Tracer *tracer, Object *object)
{
    const IndexedStr *indexed = (IndexedStr *)object;

    if (!(indexed->str.flags & STR_INLINE))
        trace_pointer(tracer, indexed->str.data);
    if (!str_is_ascii(&indexed->str))
        trace_pointer(tracer, indexed->index);
}

void strings_create(Vm *vm)
{
    intern_table_create(vm);
    vm->roots.empty_str = str_intern(vm, allocate_inline(vm, 0, 0));
    for (size_t character = 0; character < COUNT_OF(vm->roots.ascii_characters); character++) {
        Str *str = allocate_inline(vm, 1, 1);
        *str_storage(str) = (char)character;
        vm->roots.ascii_characters[character] = str_intern(vm, str);
    }
}

ALWAYS_INLINE Str *copy_text(Vm *vm, const char *text, size_t size, size_t length)
{
    if (size <= 1)
        return size ? vm->roots.ascii_characters[*text & 0x7F] : vm->roots.empty_str;
    Str *str = allocate_inline(vm, size, length);
    copy_bytes(str_storage(str), text, size);
    return str;
}

Str *str_from_ascii(Vm *vm, const char *text, size_t size)
{
    return copy_text(vm, text, size, size);
}

Str *str_from_utf8(Vm *vm, const char *text, size_t size)
{
    return copy_text(vm, text, size, utf8_count(text, size));
}

Str *str_from_text(Vm *vm, const char *text)
{
    return str_from_utf8(vm, text, strlen(text));
}

Str *str_from_code_point(Vm *vm, uint32_t code_point)
{
    if (code_point < 0x80)
        return vm->roots.ascii_characters[code_point];
    Str *str = allocate_inline(vm, utf8_width(code_point), 1);
    utf8_encode(str_storage(str), code_point);
    return str;
}

Str *str_exact(Vm *vm, Str *str)
{
    return is_exact_str(to_value(str)) ? str : copy_text(vm, str->data, str->size, str->length);
}

Str *str_cut(Vm *vm, Str *str, size_t start, size_t end)
{
    size_t size = end - start;

    if (size == str->size)
        return str_exact(vm, str);
    return copy_text(vm, str->data + start, size, str_is_ascii(str) ? size : utf8_count(str->data + start, size));
}

Str *str_slice(Vm *vm, Str *str, size_t start, size_t stop)
{
    if (stop <= start)
        return vm->roots.empty_str;
    if (stop - start == str->length)
        return str_exact(vm, str);
    if (str_is_ascii(str))
        return copy_text(vm, str->data + start, stop - start, stop - start);
    size_t from = str_offset_of(vm, str, start);
    return copy_text(vm, str->data + from, str_offset_of(vm, str, stop) - from, stop - start);
}

Str *str_concat(Vm *vm, Str *left, Str *right)
{
    if (left->size == 0 || right->size == 0)
        return str_exact(vm, left->size ? left : right);
    Str *str = allocate_inline(vm, left->size + right->size, left->length + right->length);
    copy_bytes(copy_bytes(str_storage(str), left->data, left->size), right->data, right->size);
    return str;
}

static bool extend_append_buffer(Vm *vm, AppendBuffer *buffer, size_t needed)
{
    size_t capacity = storage_extend(vm, buffer->text, needed);

    if (capacity)
        buffer->capacity = capacity;
    return capacity;
}

/* A buffer that ends with this str's text and has room for `extra` more bytes. */
static AppendBuffer *append_buffer_for(Vm *vm, const Str *str, size_t extra)
{
    size_t needed = str->size + extra, capacity = storage_next_capacity(needed, needed) + APPEND_BUFFER_MINIMUM;

    if (str->flags & STR_GROWABLE) {
        AppendBuffer *buffer = (AppendBuffer *)(str->data - offsetof(AppendBuffer, text));
        if (buffer->used != str->size)
            capacity = needed + APPEND_BUFFER_MINIMUM; /* one of many branches from a common prefix */
        else if (needed <= buffer->capacity || extend_append_buffer(vm, buffer, needed))
            return buffer;
    }
    AppendBuffer *buffer = heap_payload(vm, sizeof *buffer + capacity);
    buffer->used = str->size;
    buffer->capacity = capacity;
    memcpy(buffer->text, str->data, str->size);
    return buffer;
}

Str *str_append(Vm *vm, Str *left, Str *right)
{
    size_t size = left->size + right->size;

    if (size < APPEND_BUFFER_MINIMUM || left->size == 0 || right->size == 0)
        return str_concat(vm, left, right);
    if (!(left->flags & STR_APPENDED)) {
        Str *first = str_concat(vm, left, right);
        first->flags |= STR_APPENDED;
        return first;
    }
    AppendBuffer *buffer = append_buffer_for(vm, left, right->size);
    Str *str = str_sharing(vm, buffer->text, size, left->length + right->length);
    copy_bytes(buffer->text + buffer->used, right->data, right->size);
    buffer->used = size;
    str->flags |= STR_APPENDED | STR_GROWABLE;
    if (str->data == left->data && !str_is_ascii(left))
        gc_init(((IndexedStr *)str)->index, ((IndexedStr *)left)->index);
    return str;
}

Str *str_join(Vm *vm, Str *separator, const Value *items, size_t count)
{
    if (count == 0)
        return vm->roots.empty_str;
    if (count == 1 && is_exact_str(items[0]))
        return as_str(items[0]);
    if (!separator)
        separator = vm->roots.empty_str;

    size_t size = separator->size ? heap_array_size(vm, count - 1, separator->size) : 0;
    size_t length = (count - 1) * separator->length;
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(!is_str(items[i])))
            raise_error(vm, EXC_TypeError, "sequence item %zu: expected str instance, %T found", i, items[i]);
        if (__builtin_add_overflow(size, as_str(items[i])->size, &size))
            raise_error(vm, EXC_OverflowError, "join() result is too long for a Python string");
        length += as_str(items[i])->length;
    }

    Str *joined = str_allocate(vm, size, length);
    char *out = str_storage(joined);
    for (size_t i = 0; i < count; i++) {
        if (i && separator->size)
            out = copy_bytes(out, separator->data, separator->size);
        out = copy_bytes(out, as_str(items[i])->data, as_str(items[i])->size);
    }
    return joined;
}

Hash hash_of_bytes(Vm *vm, const char *data, size_t size)
{
    if (size == 0)
        return 0;
    Hash hash = (Hash)(hash_bytes((const HashKey *)vm->hash_key, data, size) >> 8);
    return hash ? hash : 1;
}

Hash str_compute_hash(Vm *vm, Str *str)
{
    Hash hash = hash_of_bytes(vm, str->data, str->size);

    str->hash = (uint64_t)hash;
    return hash;
}

bool str_equals_text(const Str *str, const char *text)
{
    return strlen(text) == str->size && memcmp(str->data, text, str->size) == 0;
}

/* UTF-8 sorts as its code points do. */
int str_order(const Str *left, const Str *right)
{
    return order_bytes(left->data, left->size, right->data, right->size);
}

const char *str_text(Vm *vm, Str *str)
{
    if (memchr(str->data, 0, str->size))
        raise_error(vm, EXC_ValueError, "embedded null character");
    if (str->flags & STR_INLINE)
        return str->data;
    return memcpy(heap_payload(vm, str->size + 1), str->data, str->size);
}
