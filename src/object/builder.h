/* Builds a str or bytes piece by piece. Start with builder_start; nothing needs freeing. Don't copy a Builder. */
#pragma once

#include "object/type.h"

typedef struct Builder {
    char *data; /* `small`, or a payload */
    size_t size, capacity;
    char small[200];
} Builder;

ALWAYS_INLINE void builder_start(Builder *builder)
{
    builder->data = builder->small;
    builder->size = 0;
    builder->capacity = sizeof builder->small;
}

void builder_grow(Vm *vm, Builder *builder, size_t extra);

/* Room for `extra` more bytes. The caller adds what it writes to size. */
ALWAYS_INLINE char *builder_reserve(Vm *vm, Builder *builder, size_t extra)
{
    if (UNLIKELY(extra > builder->capacity - builder->size))
        builder_grow(vm, builder, extra);
    return builder->data + builder->size;
}

ALWAYS_INLINE void builder_add_byte(Vm *vm, Builder *builder, int byte)
{
    *builder_reserve(vm, builder, 1) = (char)byte;
    builder->size++;
}

void builder_add(Vm *vm, Builder *builder, const void *data, size_t size);
void builder_add_text(Vm *vm, Builder *builder, const char *text);
void builder_add_str(Vm *vm, Builder *builder, const Str *str);
void builder_add_code_point(Vm *vm, Builder *builder, uint32_t code_point);
void builder_add_format(Vm *vm, Builder *builder, const char *format, ...); /* as str_format */
void builder_add_format_list(Vm *vm, Builder *builder, const char *format, va_list arguments);
void builder_add_repeated(Vm *vm, Builder *builder, uint32_t code_point, size_t count);

/* The shortest of \xhh, \uhhhh and \Uhhhhhhhh. */
void builder_add_escape(Vm *vm, Builder *builder, uint32_t code_point);

/* The str may take over the builder's memory, so start again before adding more. */
Str *builder_to_str(Vm *vm, Builder *builder);
Bytes *builder_to_bytes(Vm *vm, Builder *builder);
