/* Builder: text or bytes that grow at the end. */
#include "object/builder.h"

#include "base/utf8.h"
#include "object/bytes.h"
#include "object/growth.h"
#include "object/object.h"
#include "object/str/storage.h"
#include "object/text/search.h"

/* From this size, a str takes over a builder's payload that it nearly fills. */
enum { SHARED_PAYLOAD_SIZE = 4096 };

void builder_grow(Vm *vm, Builder *builder, size_t extra)
{
    if (extra > (size_t)PTRDIFF_MAX - builder->size)
        raise_no_memory(vm);
    size_t needed = builder->size + extra;
    size_t capacity = builder->data == builder->small ? 0 : storage_extend(vm, builder->data, needed);

    if (!capacity) {
        capacity = needed < LARGE_STORAGE ? MAX(needed, builder->capacity * 2) : needed + needed / 4;
        builder->data = memcpy(heap_payload(vm, capacity), builder->data, builder->size);
    }
    builder->capacity = capacity;
}

void builder_add(Vm *vm, Builder *builder, const void *data, size_t size)
{
    copy_bytes(builder_reserve(vm, builder, size), data, size);
    builder->size += size;
}

void builder_add_text(Vm *vm, Builder *builder, const char *text)
{
    builder_add(vm, builder, text, strlen(text));
}

void builder_add_str(Vm *vm, Builder *builder, const Str *str)
{
    builder_add(vm, builder, str->data, str->size);
}

void builder_add_code_point(Vm *vm, Builder *builder, uint32_t code_point)
{
    char *out = builder_reserve(vm, builder, UTF8_MAX_WIDTH);
    builder->size += utf8_encode(out, code_point);
}

void builder_add_repeated(Vm *vm, Builder *builder, uint32_t code_point, size_t count)
{
    if (count == 0)
        return;
    char unit[UTF8_MAX_WIDTH];
    size_t width = utf8_encode(unit, code_point);
    size_t size = heap_array_size(vm, count, width);

    fill_bytes(builder_reserve(vm, builder, size), size, unit, width);
    builder->size += size;
}

void builder_add_escape(Vm *vm, Builder *builder, uint32_t code_point)
{
    size_t digits = code_point < 0x100 ? 2 : code_point < 0x10000 ? 4 : 8;
    char *out = builder_reserve(vm, builder, 2 + digits);

    out[0] = '\\';
    out[1] = "xuU"[digits / 4];
    for (size_t i = digits; i > 0; i--, code_point >>= 4)
        out[1 + i] = "0123456789abcdef"[code_point & 15];
    builder->size += 2 + digits;
}

Str *builder_to_str(Vm *vm, Builder *builder)
{
    if (builder->size >= SHARED_PAYLOAD_SIZE && builder->capacity - builder->size <= builder->size / 4)
        return str_sharing(vm, builder->data, builder->size, utf8_count(builder->data, builder->size));
    return str_from_utf8(vm, builder->data, builder->size);
}

Bytes *builder_to_bytes(Vm *vm, Builder *builder)
{
    return bytes_new(vm, builder->data, builder->size);
}
