/* Types: the const description of a native one, and the object that each VM makes of it.
 *
 * Slots are the operations that C calls directly. A native type's slots appear in its dict as __dunder__ wrappers; a
 * class that defines a __dunder__ gets a slot that calls it. A NULL slot in a spec is inherited. */
#pragma once

#include "heap/heap.h"
#include "object/binder.h"

/* In the order of BINARY_OP's argument. */
typedef enum BinaryOp {
    BINARY_ADD,
    BINARY_AND,
    BINARY_FLOOR_DIVIDE,
    BINARY_LEFT_SHIFT,
    BINARY_MATRIX_MULTIPLY,
    BINARY_MULTIPLY,
    BINARY_REMAINDER,
    BINARY_OR,
    BINARY_POWER,
    BINARY_RIGHT_SHIFT,
    BINARY_SUBTRACT,
    BINARY_TRUE_DIVIDE,
    BINARY_XOR,
    BINARY_DIVMOD, /* has no in-place form */
    BINARY_COUNT,
} BinaryOp;

typedef enum UnaryOp { UNARY_NEGATIVE, UNARY_POSITIVE, UNARY_INVERT, UNARY_ABSOLUTE, UNARY_COUNT } UnaryOp;

typedef enum CompareOp { COMPARE_LT, COMPARE_LE, COMPARE_EQ, COMPARE_NE, COMPARE_GT, COMPARE_GE } CompareOp;

typedef int64_t Hash; /* never -1 */
typedef struct Buffer Buffer;

typedef Value UnarySlot(Vm *vm, Value self);
typedef Value BinarySlot(Vm *vm, Value left, Value right);

typedef struct Slots {
    UnarySlot *repr, *str; /* the operations check that the result is a str */
    Hash (*hash)(Vm *vm, Value self);
    Value (*compare)(Vm *vm, Value self, Value other, CompareOp op); /* or NOT_IMPLEMENTED */
    bool (*truth)(Vm *vm, Value self);
    Value (*call)(Vm *vm, Value self, const Args *args);

    /* For a missing attribute, raises AttributeError, or may give EMPTY if `optional`. Names are interned. */
    Value (*get_attr)(Vm *vm, Value self, Str *name, bool optional);
    void (*set_attr)(Vm *vm, Value self, Str *name, Value value);             /* EMPTY deletes */
    Value (*descriptor_get)(Vm *vm, Value self, Value instance, Value owner); /* either may be EMPTY */
    void (*descriptor_set)(Vm *vm, Value self, Value instance, Value value);  /* EMPTY deletes */

    size_t (*len)(Vm *vm, Value self);
    BinarySlot *get_item;
    void (*set_item)(Vm *vm, Value self, Value key, Value value); /* EMPTY deletes */
    bool (*contains)(Vm *vm, Value self, Value item);

    UnarySlot *iter;
    UnarySlot *next; /* EMPTY at the end: a class's StopIteration is caught by its slot, a native type raises none */
    UnarySlot *await, *async_iter, *async_next;

    /* Either operand may be the instance. NOT_IMPLEMENTED if the other doesn't suit. */
    BinarySlot *binary[BINARY_COUNT];
    BinarySlot *in_place[BINARY_COUNT];
    Value (*modular_power)(Vm *vm, Value base, Value exponent, Value modulus);
    UnarySlot *unary[UNARY_COUNT];
    UnarySlot *to_index, *to_int, *to_float;

    /* A sequence's + and *, tried when the numeric slots decline. */
    BinarySlot *concat, *in_place_concat;
    Value (*repeat)(Vm *vm, Value self, ptrdiff_t count);
    Value (*in_place_repeat)(Vm *vm, Value self, ptrdiff_t count);

    void (*get_buffer)(Vm *vm, Value self, Buffer *buffer, int flags); /* see object/buffer.h */
    void (*release_buffer)(Vm *vm, Value self, Buffer *buffer);

    void (*finalize)(Vm *vm, Value self); /* __del__; an exception is reported as unraisable */
} Slots;

/* A computed attribute. Without `set` it is read-only; `set` gets EMPTY to delete. */
typedef struct Accessor {
    const char *name;
    UnarySlot *get;
    void (*set)(Vm *vm, Value self, Value value);
    const char *doc;
} Accessor;

/* An attribute that is a field of the struct. By default a read-only Field or REF, which reads as None while EMPTY. */
typedef struct Member {
    const char *name;
    size_t offset;
    unsigned flags;
    const char *doc;
} Member;

enum {
    MEMBER_WRITABLE = 1 << 0,
    MEMBER_REQUIRED = 1 << 1, /* AttributeError while EMPTY, as with __slots__ */
    MEMBER_INT = 1 << 2,      /* a C int */
    MEMBER_INDEX = 1 << 3,    /* a ptrdiff_t or size_t */
    MEMBER_BOOL = 1 << 4,     /* a C bool */
    MEMBER_DOUBLE = 1 << 5,   /* a C double, read-only */
};

enum {
    TYPE_SUBCLASSABLE = 1 << 0,
    TYPE_UNHASHABLE = 1 << 1,       /* __hash__ is None */
    TYPE_MATCHES_SEQUENCE = 1 << 2, /* in a match statement */
    TYPE_MATCHES_MAPPING = 1 << 3,
    TYPE_MATCHES_SELF = 1 << 4, /* `case int(x)` binds the subject */
    TYPE_HAS_DICT = 1 << 5,     /* instances take any attribute; the room is added after the struct */
    TYPE_WEAKLY_REFERABLE = 1 << 6,
    TYPE_VARIABLE_SIZE = 1 << 7,
    TYPE_FINALIZES_ON_REQUEST = 1 << 8, /* instances are not registered for `finalize` until they ask */
    TYPE_MAPPING_ONLY = 1 << 9,         /* its get_item does not make it a sequence to iter() and reversed() */
    TYPE_GENERIC = 1 << 10,             /* gets a __class_getitem__ that makes a GenericAlias */
    TYPE_IS_CLASS = 1 << 11,            /* made by a class statement or type(), and so mutable */
    TYPE_ABSTRACT = 1 << 12,
    TYPE_BINDS_AS_METHOD = 1 << 13, /* calling what its __get__ gives is calling it with the instance put first */
    TYPE_INTERNAL = 1 << 14,        /* Python code never sees its instances, nor the type in __subclasses__() */
    TYPE_OWNS_DICT = 1 << 15,       /* its struct has the __dict__: type and module */
    TYPE_NOT_INSTANTIABLE = 1 << 16,
    TYPE_OVERRIDES_CLASS = 1 << 17, /* its __class__ attribute is not object's */
    TYPE_INSTANTIATED = 1 << 18,    /* it may have instances */
    TYPE_STORES_PLAINLY = 1 << 19, /* its set_attr is object's for names that are neither __dunders__ nor descriptors */
    TYPE_IS_RELIED_ON = 1 << 20,   /* a cache may count on whether an instance is a descriptor */
};

typedef struct TypeSpec {
    const char *name;            /* "list", "collections.deque" */
    const char *doc;             /* if NULL, that of create or init */
    const struct TypeSpec *base; /* NULL for object. Its struct must open this one's. */
    size_t size;                 /* 0 for the base's */
    unsigned flags;
    uint64_t traced;                               /* TRACED(...) of the fields that this type adds */
    void (*trace)(Tracer *tracer, Object *object); /* replaces the base's */

    /* Frees what is outside the heap once the object is dead, or with the VM. It can't raise, allocate or follow a
     * reference. */
    void (*release)(Vm *vm, Object *object);

    /* __new__, with the class as self, and __init__, which returns NONE. With an init but no create of its own or from
     * a base other than object, __new__ is object_new. With neither, Python code can't make instances. */
    Method create, init;

    Slots slots;
    const Method *methods;
    const Accessor *accessors;
    const Member *members;
    void (*populate)(Vm *vm, Type *type, Dict *dict); /* adds any other class attributes */
} TypeSpec;

struct Type {
    Object object;
    REF(Shape) shape; /* of a new instance. Its stamp also stands for the type's own attributes. */
    REF(Str) name;
    REF(Str) qualified_name;
    REF(Type) base; /* the one whose layout this extends; NULL for object */
    REF(Tuple) bases;
    REF(Tuple) mro;
    REF(Dict) dict; /* a native type's is filled at first use: read it through type_dict */
    REF(struct Native) creator;
    REF(struct Native) initializer; /* the native __new__ and __init__; NULL where a class has its own */
    REF(Tuple) slot_names;          /* what its __slots__ added to the layout, or NULL */
    REF(Shape) shapes;              /* all of them, linked by `sibling` */
    REF(Shape) dictionary_shape;    /* or NULL */
    REF(Field) subclasses;          /* weak: EMPTY where one has died */
    REF(struct Lookup) lookups;     /* type_lookup's cache, or NULL */
    Function *plain_initializer;    /* the interpreter's cache, borrowed from a dict of the MRO; or NULL */
    uint32_t subclass_count, subclass_capacity;
    uint32_t lookup_count, lookup_mask;
    Type *next_in_family; /* scratch for walks over subclasses */
    bool in_family;
    uint32_t shape_count;
    unsigned flags;
    const TypeSpec *spec; /* its own, or that of the nearest native base */
    Slots slots;
};

DEFINE_KIND(type, Type, KIND_TYPE)

#define X(NAME, name) extern const TypeSpec name##_spec;
CORE_TYPES(X)
#undef X

#define CORE_TYPE(vm, NAME) ((vm)->roots.types[KIND_##NAME])

/* Makes the core types: the first thing after heap_create. */
void types_create(Vm *vm);

Type *type_of_special(Vm *vm, Value value);

ALWAYS_INLINE Type *type_of(Vm *vm, Value value)
{
    if (LIKELY(is_object(value)))
        return shape_of(value)->type;
    if (is_small_int(value))
        return CORE_TYPE(vm, INT);
    return is_small_float(value) ? CORE_TYPE(vm, FLOAT) : type_of_special(vm, value);
}

Type *type_create_native(Vm *vm, const TypeSpec *spec);

/* This VM's type for a spec, made at first use. */
ALWAYS_INLINE Type *type_from_spec(Vm *vm, const TypeSpec *spec)
{
    Type *type = static_find(vm, spec);
    return LIKELY(type) ? type : type_create_native(vm, spec);
}

/* By the MRO alone. */
bool type_is_subtype(const Type *type, const Type *base);

/* Whether the value is an instance of this native type or a subclass, and so has its struct. */
bool has_spec(Vm *vm, Value value, const TypeSpec *spec);

Dict *type_dict(Vm *vm, Type *type);

/* Searches the MRO for an interned name, through a cache. EMPTY if absent. */
Value type_lookup(Vm *vm, Type *type, Str *name);

/* The same, but gives the dict's own slot, or NULL. While the stamps of the type's shapes stand, the slot stays valid;
 * its value can change, but only from one that is not a descriptor to another that is not. */
Field *type_lookup_slot(Vm *vm, Type *type, Str *name);

/* Sets an attribute in the type's own dict, or deletes it given EMPTY, even if the type is immutable. Once a type is in
 * use, this is the only way to change its dict. */
void type_store(Vm *vm, Type *type, Str *name, Value value);

/* A class, as `type(name, bases, namespace)` makes it; a dotted name sets __module__. namespace may be NULL. */
Type *type_new_class(Vm *vm, const char *name, Tuple *bases, Dict *namespace);

/* The most derived of `metaclass` and the bases' metaclasses, or TypeError. */
Type *type_choose_metaclass(Vm *vm, Type *metaclass, Tuple *bases);

/* The name that error messages use: "int", "collections.deque", and a class's plain __name__. */
Str *type_display_name(Vm *vm, Type *type);

/* "module.QualifiedName", without the module if it is builtins. */
Str *type_full_name(Vm *vm, Type *type);

/* A zeroed instance of a type or any subclass, registered for finalization if it needs to be. */
void *object_new(Vm *vm, Type *type);

/* For TYPE_VARIABLE_SIZE: `size` is the struct with its items. */
void *object_new_sized(Vm *vm, Type *type, size_t size);

/* For an instance of a type that finalizes on request: it has nothing left to finalize, unless its class has __del__.
 */
void object_note_closed(Vm *vm, Object *object);

#define NEW(vm, spec) object_new(vm, type_from_spec(vm, &(spec)))
