/* The table that ties each __dunder__ to a slot. It works both ways: a native type's slot is shown to Python by a
 * wrapper, and a class's method is reached from C by a dispatcher. */
#pragma once

#include "object/descriptor.h"
#include "object/type/private.h"

typedef void AnySlot(void);
typedef struct SlotRow SlotRow;

/* Calls a slot of the native type `owner`. The type of self and the number of arguments have been checked. */
typedef Value SlotWrapper(Vm *vm, const SlotRow *row, Type *owner, Value self, const Args *args);

/* How one kind of slot looks from Python. */
typedef struct SlotForm {
    SlotWrapper *wrapper;
    const char *text_signature;
    int least, most; /* arguments; `most` is -1 if it takes any, and keywords too */
} SlotForm;

struct SlotRow {
    const char *name;
    size_t offset;        /* in Slots. Rows for the same slot are next to each other. */
    AnySlot *dispatcher;  /* NULL if another slot serves classes */
    const SlotForm *form; /* NULL if native types don't show the slot under this name */
    const char *doc;
    int operation; /* a CompareOp */
};

/* Each BinaryOp that has an in-place form: the middle of its methods' names, and its symbol. */
#define BINARY_OPERATORS(X)         \
    X(ADD, add, "+")                \
    X(AND, and, "&")                \
    X(FLOOR_DIVIDE, floordiv, "//") \
    X(LEFT_SHIFT, lshift, "<<")     \
    X(MATRIX_MULTIPLY, matmul, "@") \
    X(MULTIPLY, mul, "*")           \
    X(REMAINDER, mod, "%")          \
    X(OR, or, "|")                  \
    X(POWER, pow, "**")             \
    X(RIGHT_SHIFT, rshift, ">>")    \
    X(SUBTRACT, sub, "-")           \
    X(TRUE_DIVIDE, truediv, "/")    \
    X(XOR, xor, "^")

/* Ends with a row that has no name. */
extern const SlotRow slot_rows[];

ALWAYS_INLINE AnySlot *slot_at(const Slots *slots, size_t offset)
{
    return *(AnySlot *const *)((const char *)slots + offset);
}

/* wrapper_descriptor. */
typedef struct WrapperDescriptor {
    Object object;
    REF(Type) owner;
    const SlotRow *row;
} WrapperDescriptor;

extern const TypeSpec wrapper_descriptor_spec;

extern const SlotForm form_unary, form_binary, form_reflected, form_power, form_reflected_power, form_compare,
    form_hash, form_truth, form_len, form_call, form_init, form_get_attr, form_set_attr, form_delete_attr,
    form_descriptor_get, form_descriptor_set, form_descriptor_delete, form_get_item, form_set_item, form_delete_item,
    form_contains, form_next, form_repeat, form_get_buffer, form_release_buffer, form_finalize;

Value wrapper_descriptor_new(Vm *vm, Type *owner, const SlotRow *row);
Value wrapper_descriptor_call(Vm *vm, WrapperDescriptor *wrapper, Value self, const Args *args);

/* NULL if the value is anything else. */
ALWAYS_INLINE WrapperDescriptor *as_wrapper_descriptor(Value value)
{
    return is_object(value) && shape_of(value)->type->spec == &wrapper_descriptor_spec ? (WrapperDescriptor *)value
                                                                                       : NULL;
}

/* The hash slot of a type whose __hash__ is None. */
Hash hash_refused(Vm *vm, Value self);

/* The get_attr slot of a class with __getattribute__ or __getattr__. */
Value dispatch_get_attr(Vm *vm, Value self, Str *name, bool optional);

/* Gives a native type the slots of its spec and its base. */
void slots_inherit(Type *type);
void slots_add_wrappers(Vm *vm, Type *type, const TypeSpec *spec, Dict *dict);

/* Set a class's slots from its MRO: in a new class; all of them; and those that depend on one name. The last two
 * reach its subclasses too. */
void slots_initialize(Vm *vm, Type *type);
void slots_update_all(Vm *vm, Type *type);
void slots_update(Vm *vm, Type *type, Str *name);

ALWAYS_INLINE bool is_dunder(const Str *name)
{
    return name->size > 4 && memcmp(name->data, "__", 2) == 0 && memcmp(name->data + name->size - 2, "__", 2) == 0;
}
