/* A shape says how an object is laid out: its type, its size, which words are references and which attribute sits in
 * which slot. The collector reads the first group of fields; object/shape.h makes shapes and owns the rest.
 *
 *     | header | the type's C struct | __slots__ | Attributes * | inline attribute slots |
 *                                    ^ slots_offset                                      ^ size
 *
 * A type of variable size (tuple, bytes, int) has no fixed place for slots: an instance of a subclass keeps its
 * Attributes pointer in the last word of its heap cell, and its attributes in a dict. */
#pragma once

#include "heap/value.h"

enum {
    SHAPE_FINALIZES = 1 << 0,       /* every instance is registered for finalization when it is made */
    SHAPE_RELEASES = 1 << 1,        /* every instance is registered for its type's release function */
    SHAPE_HAS_ATTRIBUTES = 1 << 2,  /* instances have a __dict__ */
    SHAPE_DICTIONARY = 1 << 3,      /* the attributes are in a hash table, not in slots */
    SHAPE_TAIL_ATTRIBUTES = 1 << 4, /* the Attributes pointer is the cell's last word */
};

struct Shape {
    Object object;
    uint32_t stamp; /* 0, or a number never used before that stands for this shape and its type's present attributes */
    uint32_t flags;
    REF(Type) type;
    uint64_t instance_header;                      /* the first word of a new instance */
    uint64_t traced_words;                         /* bit n: word n is a Value, or a pointer into the heap */
    void (*trace)(Tracer *tracer, Object *object); /* references that traced_words can't describe, or NULL */
    void (*release)(Vm *vm, Object *object);       /* see TypeSpec */
    uint32_t slots_offset;                         /* every word from here up to size is traced */
    uint32_t size;                                 /* bytes */

    uint32_t attributes_offset; /* of the Attributes pointer; the inline slots follow it */
    uint16_t inline_count;      /* attribute n is inline if n < inline_count, else in Attributes.slots */
    uint16_t attribute_count;
    REF(Shape) parent;  /* this shape without its last attribute */
    REF(Tuple) names;   /* interned; attribute n is called names[n], for n < attribute_count */
    Field transitions;  /* the shapes that add one attribute to this one */
    REF(Shape) sibling; /* links all the shapes of a type, so that a change to it can clear their stamps */
};

/* The bits of traced_words for the fields first to last, which must be consecutive and all references. */
#define TRACED(Struct, first, last) ((2ULL << offsetof(Struct, last) / 8) - (1ULL << offsetof(Struct, first) / 8))
