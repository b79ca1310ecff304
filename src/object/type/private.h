/* What the files that implement types share among themselves. */
#pragma once

#include "object/function.h"
#include "object/object.h"
#include "object/shape.h"

/* ---- Layout (object/shape.c) ---- */

/* A shape for the instances of a native type. Needs only the shape of shapes, so the core types can use it. */
Shape *shape_for_spec(Vm *vm, const TypeSpec *spec, const Shape *base, Kind kind);

/* Makes `shape` the one that the type's new instances start with. */
void shape_install(Vm *vm, Type *type, Shape *shape);

/* Lays out a class whose base, flags and slot_names are set. */
void shape_create_for_class(Vm *vm, Type *type, size_t expected_attributes);

/* The two types' layouts must be interchangeable. */
void instance_set_class(Vm *vm, Object *object, Type *type);

/* ---- The hierarchy (hierarchy.c) ---- */

void type_add_subclass(Vm *vm, Type *base, Type *subclass);
List *type_subclasses(Vm *vm, Type *type);

/* Links the type and all its descendants, each once, through next_in_family, and gives the first. It can't fail. The
 * links are good until the next allocation. */
Type *type_link_family(Type *type);

/* The same types, in a list. */
List *type_family(Vm *vm, Type *type);

/* The base whose layout a class with these bases must extend, or TypeError. */
Type *type_best_base(Vm *vm, Tuple *bases);

List *type_linearize(Vm *vm, Type *type);

/* Sets the MRO, by the metaclass's mro() if it has one. False if that call itself set a newer one. */
bool type_compute_mro(Vm *vm, Type *type);

void type_set_bases(Vm *vm, Type *type, Value bases);

/* TypeError, naming the attribute being assigned, unless instances of one type can become instances of the other. */
void type_require_same_layout(Vm *vm, Type *old, Type *new, const char *attribute);

/* The type itself, or the nearest base that is not a class. */
ALWAYS_INLINE Type *type_native_base(Type *type)
{
    while (type->flags & TYPE_IS_CLASS)
        type = type->base;
    return type;
}

/* ---- Lookup (lookup.c) ---- */

typedef struct Lookup {
    Str *name;   /* NULL in a free entry */
    Field *slot; /* NULL if the MRO has no such attribute */
} Lookup;

/* Searches the MRO from position `start`, with no cache. */
Value type_search(Vm *vm, Type *type, size_t start, Str *name);

/* Forgets what is cached about the type and its subclasses. */
void type_modified(Vm *vm, Type *type);

/* The type of a class attribute, for a cache that will count on whether that makes it a descriptor. */
Type *type_relied_on(Vm *vm, Value attribute);

/* Whether its instances have __get__, and whether __set__ or __delete__; 0 for neither. */
unsigned type_descriptor_kind(const Type *type);

/* Instances of `old`, which was of that kind, are now of `new`, which may be the same type with other methods. */
void type_note_descriptor_change(Vm *vm, Type *old, unsigned old_kind, Type *new);

/* ---- Classes (class.c) and native types (native_type.c) ---- */

Value class_create(Vm *vm, Type *metaclass, const Args *args);

/* The same without checks of the arguments, __set_name__ or __init_subclass__. The class keeps `namespace`. */
Type *class_build(Vm *vm, Type *metaclass, Str *name, Tuple *bases, Dict *namespace);
void class_check_name(Vm *vm, Str *name);

/* Puts a spec's methods, members and accessors in a native type's dict. */
void type_add_attributes(Vm *vm, Type *type, const TypeSpec *spec, Dict *dict);

unsigned type_inherited_flags(const Type *base);
const char *spec_doc(const TypeSpec *spec);

/* Whether the value is the __new__ of a native type. */
bool is_native_new(Value value);

/* The __dict__ of instances that have SHAPE_HAS_ATTRIBUTES, and their __weakref__. */
extern const Accessor instance_dict_accessor, instance_weakref_accessor;

/* ---- type's own slots (type.c), and object's pickling (reduce.c) ---- */

Value type_get_attr(Vm *vm, Value self, Str *name, bool optional);

/* Calls the type's __new__. */
Value type_instantiate(Vm *vm, Type *type, const Args *args);

/* __module__, or EMPTY if a class has none. */
Value type_module(Vm *vm, Type *type);

/* The name that the default reprs show. */
Str *type_repr_name(Vm *vm, Type *type);

/* isinstance and issubclass, without asking the metaclass. */
bool is_instance_by_bases(Vm *vm, Value value, Value class);
bool is_subclass_by_bases(Vm *vm, Value derived, Value class);

/* Adds the attribute names of a class and its bases to `names`, as keys. */
void type_collect_names(Vm *vm, Value class, Dict *names);

Value object_reduce(Vm *vm, Value self, const Arg *arg);
Value object_reduce_ex(Vm *vm, Value self, const Arg *arg);
Value object_getstate(Vm *vm, Value self, const Arg *arg);
