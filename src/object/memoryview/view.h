/* memoryview: what its life cycle (export.c), its items (items.c) and its type (view.c) share.
 *
 * Any call into Python may release a view, so code that touches its memory calls view_live again after one. */
#pragma once

#include "object/buffer.h"
#include "object/machine_number.h"
#include "object/object.h"

enum { VIEW_MAX_DIMENSIONS = 64 };

/* A struct format of one native item. */
typedef struct ItemFormat {
    char text[3]; /* '@' and the code */
    uint8_t size;
    MachineClass class;
} ItemFormat;

typedef struct MemoryView {
    Object object;
    REF(struct Export) export; /* NULL once released */
    Buffer buffer;             /* its shape and strides are `extents` */
    const ItemFormat *item;    /* NULL if only the exporter understands the format */
    Hash hash;                 /* 0 until computed */
    size_t exports;
    ptrdiff_t extents[]; /* the shape, then the strides */
} MemoryView;

NORETURN void raise_view_released(Vm *vm);

ALWAYS_INLINE MemoryView *view_live(Vm *vm, Value self)
{
    if (UNLIKELY(!((MemoryView *)self)->export))
        raise_view_released(vm);
    return (MemoryView *)self;
}

/* Another view under the same export. It has the base's extents if it has as many dimensions. */
MemoryView *view_derive(Vm *vm, const MemoryView *base, int dimensions);

/* Works out the strides of C order from the shape. */
void view_pack_strides(MemoryView *view);

void view_get_buffer(Vm *vm, Value self, Buffer *buffer, int flags);
void view_release_buffer(Vm *vm, Value self, Buffer *buffer);

/* What a PickleBuffer covers, or ValueError once it is released. */
MemoryView *pickle_buffer_view(Vm *vm, Value self);

/* NULL unless the text is a native code, with or without '@'. */
const ItemFormat *item_format_find(const char *text);

ALWAYS_INLINE bool item_is_byte(const ItemFormat *item)
{
    return item && item->size == 1 && item->text[1] != '?';
}

Value view_get_item(Vm *vm, Value self, Value key);
void view_set_item(Vm *vm, Value self, Value key, Value value);
Value view_compare(Vm *vm, Value self, Value other, CompareOp op);
Value view_iter(Vm *vm, Value self);
NativeFunction view_to_list;
