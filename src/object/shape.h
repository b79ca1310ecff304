/* Instance attributes: shapes (heap/layout.h) name the slots, and __dict__ is a view of them.
 *
 * While an instance has a shape with slots, its __dict__ (if anyone asked for it) holds nothing itself: Dict.owner
 * points back here. A deletion, a key that is not a str or too many attributes move them all into that dict's hash
 * table for good, and the instance to a SHAPE_DICTIONARY shape. A slot below attribute_count is never EMPTY. */
#pragma once

#include "object/type.h"

/* What didn't fit in the instance. Made at first need, and replaced to grow. */
typedef struct Attributes {
    Object object;
    REF(Dict) dict; /* NULL until __dict__ is asked for */
    size_t capacity;
    Field slots[]; /* attribute n is at n - inline_count */
} Attributes;

/* The slot number of an interned name, or -1. */
int shape_find(const Shape *shape, const Str *name);

/* The shape's stamp, given to it now if it has none. 0 if it can't be cached. */
uint32_t shape_stamp(Vm *vm, Shape *shape);

ALWAYS_INLINE void object_set_shape(Vm *vm, Object *object, Shape *shape)
{
    object->header = shape->instance_header | (object->header & 0xff00);
    gc_touch(vm, object);
}

/* These are for objects whose shape has SHAPE_HAS_ATTRIBUTES. They ignore the type and its descriptors. */

Value instance_get(Vm *vm, Object *object, Str *name); /* EMPTY if absent */
void instance_set(Vm *vm, Object *object, Str *name, Value value);
bool instance_delete(Vm *vm, Object *object, Str *name); /* false if absent */
Dict *instance_dict(Vm *vm, Object *object);
void instance_set_dict(Vm *vm, Object *object, Dict *dict);

/* For the dict that is a view: attribute number `index` in order of insertion, and the move to a hash table. The move
 * keeps that order, so a position in the view is also a position in the table. */
Value instance_slot(Object *object, size_t index);
void instance_use_dictionary(Vm *vm, Object *object);
